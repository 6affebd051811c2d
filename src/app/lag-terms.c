/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-terms.h"

#include <glib/gi18n.h>

static const struct
{
  const char *title;
  const char *explanation;
} terms[LAG_N_TERMS] = {
  [LAG_TERM_IDLE] = { N_ ("Idle"), N_ ("The time to the server and back while the line is quiet. "
                                       "Half of the pings were faster than the first figure, and "
                                       "95 in 100 were faster than p95.") },
  [LAG_TERM_BASELINE] = { N_ ("Idle ping"), N_ ("The typical time to the nearest server and back "
                                                "while the line is quiet.") },
  [LAG_TERM_LOADED] = { N_ ("Loaded"),
                        N_ ("The time to the server and back while the line is busy. Calls and "
                            "games feel this delay whenever someone downloads or uploads.") },
  [LAG_TERM_INCREASE] = { N_ ("Increase"), N_ ("How much longer pings take when the line is busy, "
                                               "overall and during the download (↓) and the upload "
                                               "(↑). A good line adds almost nothing.") },
  [LAG_TERM_DOWNLOAD] = { N_ ("Download"),
                          N_ ("How fast data reached this computer. Only data that arrived is "
                              "counted, without packet headers, so it reads a little under the "
                              "speed you pay for.") },
  [LAG_TERM_UPLOAD] = { N_ ("Upload"), N_ ("How fast data reached the server. Only data that "
                                           "arrived is counted, without packet headers, so it "
                                           "reads a little under the speed you pay for.") },
  /* Translators: Round trips per minute. */
  [LAG_TERM_RPM] = { N_ ("RPM"), N_ ("Round trips per minute on the busy line; more is better. It "
                                     "is worked out from the pings, so it only approximates what "
                                     "other tools call responsiveness.") },
  [LAG_TERM_PINGS] = { N_ ("Pings"), N_ ("How many pings the idle and the loaded figures rest on, "
                                         "and how many got no answer within five seconds.") },
  [LAG_TERM_VERIFIED] = { N_ ("Upload verified"),
                          N_ ("The server checked the content of the upload, so nothing on the way "
                              "can have faked its speed. Not every server can do this.") },
  [LAG_TERM_SIGNED] = { N_ ("Signed"), N_ ("The server signed the pings that it timed and the "
                                           "upload that it counted, so that others can check them. "
                                           "Not every server can do this.") },
  [LAG_TERM_DRIFT] = { N_ ("Ping drift"), N_ ("How far your stated position is from the place that "
                                              "fits your idle pings best.") },
  [LAG_TERM_LAST_MILE] = { N_ ("Last mile"),
                           N_ ("The part of every ping that distance does not explain. It is "
                               "mostly your own line and Wi-Fi.") },
  [LAG_TERM_RESIDUAL] = { N_ ("Misfit"),
                          N_ ("How far the pings typically are from what the fitted place "
                              "predicts. The larger it is, the less the map means.") },
  [LAG_TERM_ADDED] = { N_ ("Added delay"),
                       N_ ("The slow pings on the busy line (p90) less the fast pings on the quiet "
                           "one (p5). The grade comes from the worse of download and upload.") },
  [LAG_TERM_SPEED] = { N_ ("Speed"), N_ ("The data that arrived, divided by the time it took.") },
  [LAG_TERM_SPEED_SPREAD] = { N_ ("Slow, typical and fast moments"),
                              N_ ("The speed at p10, p50 and p90. When they are far apart, the "
                                  "line’s rate is unsteady.") },
  [LAG_TERM_P5] = { N_ ("Fast pings (p5)"),
                    N_ ("Only 5 in 100 round trips were faster than this.") },
  [LAG_TERM_P50] = { N_ ("Typical ping (p50)"),
                     N_ ("Half of the round trips were faster than this.") },
  [LAG_TERM_P90] = { N_ ("Slow pings (p90)"), N_ ("One round trip in 10 was slower than this.") },
  [LAG_TERM_P95] = { N_ ("Slower pings (p95)"), N_ ("One round trip in 20 was slower than this.") },
  [LAG_TERM_P99] = { N_ ("Slowest pings (p99)"),
                     N_ ("One round trip in 100 was slower than this.") },
  [LAG_TERM_JITTER] = { N_ ("Jitter"), N_ ("How much the delay changes from one ping to the next. "
                                           "It makes voices choppy.") },
  [LAG_TERM_LOSS] = { N_ ("Packet loss"),
                      N_ ("The share of probes that never came back. Measuring it needs a Lagsight "
                          "server that can be reached over UDP.") },
  [LAG_TERM_ONE_WAY_LOSS] = { N_ ("Loss by direction"),
                              N_ ("Whether probes were lost on the way to you (↓) or on the way to "
                                  "the server (↑).") },
  [LAG_TERM_ONE_WAY_ADDED] = { N_ ("Added delay by direction"),
                               N_ ("Whether probes waited on the way to you (↓) or on the way to "
                                   "the server (↑).") },
  [LAG_TERM_FLOW_ADDED] = { N_ ("Delay inside the transfer"),
                            N_ ("How long the download or upload itself waited. Far more than the "
                                "added delay means that your router lets small packets go first, "
                                "which is good.") },
  [LAG_TERM_GATEWAY_ADDED] = { N_ ("Added delay to the router"),
                               N_ ("The part of the delay that builds up between this computer and "
                                   "your router, such as on Wi-Fi.") },
  [LAG_TERM_ROUNDS] = { N_ ("Samples"),
                        N_ ("Probes leave in rounds of up to four, and the middle one of each "
                            "round counts. More rounds make the figures surer.") },
  [LAG_TERM_FILTERED] = { N_ ("Probes left out"), N_ ("Outliers that were dropped from their "
                                                      "round, and probes that got no answer.") },
  [LAG_TERM_STREAMS] = { N_ ("Streams"),
                         N_ ("How many connections loaded the line, and the sender’s congestion "
                             "control. BBR keeps queues short, so it can hide bufferbloat.") },
  [LAG_TERM_WARMUP] = { N_ ("Warm-up"), N_ ("The speed found before the scored phase, and the size "
                                            "of the blocks that were chosen to suit it.") },
  [LAG_TERM_LINE_FULL] = { N_ ("Line was full"),
                           N_ ("A queue builds only on a full line, so a good grade counts only if "
                               "the test filled it.") },
  [LAG_TERM_BOTH_WAYS] = { N_ ("Both ways at once"),
                           N_ ("The speeds while downloading and uploading together. This is not "
                               "part of the grade.") },
  [LAG_TERM_RECOVERY] = { N_ ("Recovery"), N_ ("How long the delay took to settle after the load "
                                               "ended. This is not part of the grade.") },
  [LAG_TERM_LATE] = { N_ ("Late"),
                      N_ ("The share of probes that came too late for this use, or not at all.") },
  [LAG_TERM_SPIKES] = { N_ ("Spikes"),
                        N_ ("Moments when pings took much longer than usual, each placed at your "
                            "Wi-Fi, your line or one server’s path.") },
  [LAG_TERM_OUTAGES] = { N_ ("Outages"),
                         N_ ("Times when no server answered for 30 seconds or more.") },
  [LAG_TERM_STUTTERS] = { N_ ("Your marks"), N_ ("The moments when you said that it stuttered.") },
};

const char *
lag_term_get_title (LagTerm term)
{
  return _ (terms[term].title);
}

const char *
lag_term_get_explanation (LagTerm term)
{
  return _ (terms[term].explanation);
}
