/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-incidents-private.h"
#include "measure/lag-saturation.h"
#include "measure/lag-score.h"
#include "measure/lag-series.h"
#include "measure/lag-stats.h"
#include "measure/lag-text.h"

#include <glib/gi18n.h>
#include <math.h>

/* The warnings. Each says what was seen and what to try, and there is at most one for a code. */

#define MIN_ROUNDS 10
#define MIN_IDLE_PINGS 5
#define UNSTEADY_MS 15.0
#define MIN_LOST_PINGS 3
#define GATEWAY_LOSS_PERCENT 2.0
#define OWN_PINGS_MBPS 0.5 /* More than all our pings need. */
#define IDLE_CROSS_SHARE 0.05
#define HEAVY_CROSS_SHARE 0.25

/* Headers, acknowledgements and resent packets stay below this. */
#define LOADED_CROSS_FACTOR 1.3

typedef enum
{
  NOTHING,
  GOOD_VERDICT, /* Bloat that was seen is real all the same. */
  ANY_VERDICT,
} Undermines;

static LagWarning *
warn (LagAnalysis *self, const char *code)
{
  GArray *warnings = self->result->warnings;

  for (guint i = 0; i < warnings->len; i++)
    if (g_str_equal (g_array_index (warnings, LagWarning, i).code, code))
      return &g_array_index (warnings, LagWarning, i);

  g_array_append_vals (warnings, &(LagWarning){ .code = code }, 1);
  return &g_array_index (warnings, LagWarning, warnings->len - 1);
}

static gboolean
is_one_server_test (const LagAnalysis *self)
{
  return self->recording->test == LAG_TEST_BUFFERBLOAT ||
         self->recording->test == LAG_TEST_HOUSEHOLD;
}

static gboolean
is_good (const LagAnalysis *self, const LagLoad *load)
{
  for (LagRole role = 0; role < LAG_N_ROLES; role++)
    if (self->result->roles[role].ok == LAG_MAYBE_NO)
      return FALSE;
  return load->added_ms < LAG_BLOAT_MS;
}

/* The world test has no grade to withhold: its figures describe paths, full or not. */
static void
undermine (LagAnalysis *self,
           LagWarning *warning,
           const LagLoad *load,
           Undermines what,
           const char *reason)
{
  if (!load->measured || what == NOTHING ||
      (what == GOOD_VERDICT && !(is_one_server_test (self) && is_good (self, load))))
    return;

  warning->withholds = TRUE;
  self->withheld[load->direction] = TRUE;
  self->result->has_verdict = FALSE;
  if (self->reason == NULL)
    self->reason = reason;
}

static void
undermine_both (LagAnalysis *self, LagWarning *warning, Undermines what, const char *reason)
{
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    undermine (self, warning, &self->result->loads[direction], what, reason);
}

static const char *
percent (LagAnalysis *self, double share)
{
  return lag_analysis_keep (self, lag_text_percent (100 * share));
}

static void
check_interruptions (LagAnalysis *self)
{
  g_autoptr (GArray) changes = lag_incidents_select (self->recording, LAG_MARK_ROUTE_CHANGE);
  g_autoptr (GArray) suspends = lag_incidents_select (self->recording, LAG_MARK_SUSPEND);

  if (changes->len > 0)
    {
      LagWarning *warning = warn (self, "route_changed");

      lag_paragraph_add (&warning->message,
                         _ ("This computer changed to another connection during the test."));
      if (lag_incidents_touch (changes, self->idle_start_ms + 1, INFINITY) &&
          self->recording->test != LAG_TEST_MONITOR)
        {
          lag_paragraph_add (&warning->message, _ ("The figures mix the two, so run it again."));
          undermine_both (self, warning, ANY_VERDICT, _ ("The connection changed along the way."));
        }
      else if (self->recording->test != LAG_TEST_MONITOR && self->idle->len > 0)
        lag_paragraph_add (&warning->message,
                           _ ("It started again, so all figures are from the new one."));
    }

  if (suspends->len > 0)
    {
      LagWarning *warning = warn (self, "suspended");

      lag_paragraph_add (
          &warning->message,
          _ ("This computer slept during the test, and that time was not measured."));
      for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        {
          const LagLoad *load = &self->result->loads[direction];

          if (lag_incidents_touch (suspends, load->start_ms + 1, load->end_ms - 1))
            undermine (self, warning, load, ANY_VERDICT,
                       _ ("This computer slept in the middle of a load."));
        }
      if (warning->withholds)
        lag_paragraph_add (&warning->message, _ ("Keep it awake, and run the test again."));
    }
}

static void
check_samples (LagAnalysis *self, const LagLoad *load)
{
  const LagResult *result = self->result;
  const LagPhaseResult *phase = self->recording->test == LAG_TEST_HOUSEHOLD
                                    ? &result->both
                                    : &result->loaded[load->direction];
  guint n_idle = lag_result_get_server (result, load->server)->idle_ms.count;
  guint n_rounds = MIN (result->idle.rounds, phase->rounds);
  guint n_samples = is_one_server_test (self) ? n_rounds : n_idle;
  LagWarning *warning = NULL;

  if (n_samples >= (is_one_server_test (self) ? MIN_ROUNDS : MIN_IDLE_PINGS))
    return;

  warning = warn (self, "few_samples");
  if (warning->message == NULL)
    lag_paragraph_add (
        &warning->message,
        ngettext ("A figure rests on only %u latency sample. Let the test run to its end.",
                  "A figure rests on only %u latency samples. Let the test run to its end.",
                  n_samples),
        n_samples);
  undermine (self, warning, load, is_one_server_test (self) ? ANY_VERDICT : NOTHING,
             _ ("There were too few samples."));
}

static double
interface_mbps (const LagAnalysis *self, LagDirection direction, double start_ms, double end_ms)
{
  g_autoptr (GArray) samples = g_array_new (FALSE, FALSE, sizeof (LagSample));

  for (guint i = 0; i < self->recording->host_samples->len; i++)
    {
      const LagHostSample *host = &g_array_index (self->recording->host_samples, LagHostSample, i);

      g_array_append_vals (samples, &(LagSample){ host->time_ms, host->interface_mbps[direction] },
                           1);
    }

  return lag_stats_sample_percentile (samples, start_ms, end_ms, 50);
}

static void
check_cross_traffic (LagAnalysis *self, const LagLoad *load)
{
  double idle_mbps = interface_mbps (self, load->direction, self->idle_start_ms, self->idle_end_ms);
  double loaded_mbps = interface_mbps (self, load->direction, load->start_ms, load->end_ms);
  double other_mbps = 0;
  LagWarning *warning = NULL;

  if (idle_mbps > fmax (OWN_PINGS_MBPS, IDLE_CROSS_SHARE * load->mbps))
    other_mbps = idle_mbps;
  if (loaded_mbps > LOADED_CROSS_FACTOR * load->mbps + OWN_PINGS_MBPS)
    other_mbps = fmax (other_mbps, loaded_mbps - load->mbps);
  if (other_mbps == 0 || self->recording->medium == LAG_MEDIUM_LOOPBACK)
    return;

  warning = warn (self, "cross_traffic");
  lag_paragraph_add (&warning->message,
                     load->direction == LAG_DOWN
                         ? _ ("Other programs on this computer were downloading at about %s. Pause "
                              "them, and test again.")
                         : _ ("Other programs on this computer were uploading at about %s. Pause "
                              "them, and test again."),
                     lag_analysis_mbps (self, other_mbps));
  /* A busy baseline may hold the very queue that the test looks for. */
  if (idle_mbps > fmax (OWN_PINGS_MBPS, HEAVY_CROSS_SHARE * load->mbps))
    undermine (self, warning, load, GOOD_VERDICT, _ ("Other programs were using the connection."));
}

static double
raw_spread_ms (GArray *series)
{
  return lag_series_percentile (series, 90) - lag_series_percentile (series, 5);
}

static double
lost_share (GArray *series)
{
  guint n_lost = lag_series_count_lost (series);

  return n_lost >= MIN_LOST_PINGS ? (double) n_lost / series->len : 0;
}

/* A router may answer its own pings late or ration them, so only what also shows beyond it counts.
 */
static void
check_gateway (LagAnalysis *self)
{
  GArray *beyond = g_ptr_array_index (self->idle, self->result->main_server);
  double spread_ms = raw_spread_ms (self->gateway_idle);
  double lost = lost_share (self->gateway_idle);
  gboolean jitters = spread_ms >= UNSTEADY_MS && raw_spread_ms (beyond) >= spread_ms / 2;
  gboolean loses = 100 * lost >= GATEWAY_LOSS_PERCENT && lost_share (beyond) >= lost / 2;
  LagWarning *warning = NULL;

  if (!jitters && !loses)
    return;

  self->gateway_unsteady = TRUE;
  warning = warn (self, "unsteady_gateway");
  if (jitters)
    lag_paragraph_add (&warning->message,
                       _ ("With no load, the delay to your router already varied by %s."),
                       lag_analysis_ms (self, spread_ms));
  if (loses)
    lag_paragraph_add (&warning->message,
                       _ ("With no load, %s of the pings to your router were lost."),
                       percent (self, lost));
  lag_paragraph_add (
      &warning->message,
      self->recording->medium == LAG_MEDIUM_WIRELESS
          ? _ ("That is your Wi-Fi, not bufferbloat: move closer or plug in, then retest.")
          : _ ("That is your home network, not bufferbloat: check cables, repeaters and powerline "
               "adapters, then retest."));
}

/* The grade counts from the idle p5, so whatever the idle delay varies by is in the grade too. A
 * lower delay later in the run shows that the baseline held a queue. */
static void
check_baseline (LagAnalysis *self)
{
  const LagResult *result = self->result;
  g_autoptr (GArray) later = lag_series_probes (lag_analysis_trace (self, result->main_server),
                                                self->idle_end_ms, INFINITY);
  double wander_ms = result->idle.p90_ms - result->idle.p5_ms;
  double raised_ms = result->idle.p5_ms - lag_series_round_percentile (later, 2);
  double spread_ms = wander_ms + fmax (raised_ms, 0);
  /* Rounds filter out short bursts, which spares the grade but hides someone else's traffic. */
  double seen_ms =
      fmax (spread_ms, raw_spread_ms (g_ptr_array_index (self->idle, result->main_server)));
  LagWarning *warning = NULL;

  if (!(seen_ms >= UNSTEADY_MS))
    return;

  warning = warn (self, self->gateway_unsteady ? "unsteady_gateway" : "unsteady_baseline");
  if (!self->gateway_unsteady)
    lag_paragraph_add (&warning->message,
                       _ ("With no load from the test, the delay already varied by %s. Another "
                          "device may be using the connection; test again when it is quiet."),
                       lag_analysis_ms (self, seen_ms));

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &result->loads[direction];
      gboolean mostly_wander = load->added_ms >= LAG_BLOAT_MS && load->added_ms < 2 * wander_ms;

      undermine (self, warning, load,
                 mostly_wander               ? ANY_VERDICT
                 : spread_ms >= LAG_BLOAT_MS ? GOOD_VERDICT
                                             : NOTHING,
                 self->gateway_unsteady ? _ ("The link to your router is unsteady even when idle.")
                                        : _ ("The connection was unsteady even when idle."));
    }
}

static void
check_processors (LagAnalysis *self)
{
  gboolean client = FALSE;
  gboolean server = FALSE;
  gboolean bloat = FALSE;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &self->result->loads[direction];
      gboolean bloated = load->added_ms >= LAG_BLOAT_MS;

      if (!(fmax (load->client_cpu, load->server_cpu) >= LAG_BUSY_CPU) ||
          (load->line_full == LAG_MAYBE_YES && !bloated))
        continue;
      client |= load->client_cpu >= LAG_BUSY_CPU;
      server |= load->server_cpu >= LAG_BUSY_CPU;
      bloat |= bloated;
      undermine (self, warn (self, "cpu_limited"), load, GOOD_VERDICT,
                 _ ("A processor set the speed, not the connection."));
    }

  if (client)
    lag_paragraph_add (&warn (self, "cpu_limited")->message,
                       _ ("This computer’s processor was at its limit. Close other programs, or "
                          "use a faster computer."));
  if (server)
    lag_paragraph_add (&warn (self, "cpu_limited")->message,
                       _ ("The server’s processor was at its limit. Try another server."));
  if (bloat)
    lag_paragraph_add (&warn (self, "cpu_limited")->message,
                       _ ("Some of the delay may come from the processor."));
}

static void
check_contention (LagAnalysis *self, const LagLoad *load)
{
  double n_loads =
      lag_stats_sample_percentile (lag_recording_get_server (self->recording, load->server)->loads,
                                   load->start_ms, load->end_ms, 50);
  LagWarning *warning = n_loads > 1 ? warn (self, "server_contended") : NULL;

  if (warning != NULL && warning->message == NULL)
    lag_paragraph_add (&warning->message, _ ("The server was running other people’s tests at the "
                                             "same time, which may have slowed yours."));
}

static void
explain_room (LagAnalysis *self, LagWarning *warning, const LagLoad *load)
{
  const LagLine *line = &self->recording->line;
  const char *reached = lag_analysis_mbps (self, load->mbps);
  const char *known = lag_analysis_mbps (self, load->known_mbps);
  gboolean down = load->direction == LAG_DOWN;

  if (load->proof == LAG_PROOF_SECOND_SERVER)
    lag_paragraph_add (
        &warning->message,
        down ? _ ("The download got faster when a second server joined, so the line has room left.")
             : _ ("The upload got faster when a second server joined, so the line has room left."));
  else if (load->known_mbps == line->shaper_mbps[load->direction])
    lag_paragraph_add (&warning->message,
                       down ? _ ("The download reached %s, and your shaper allows %s.")
                            : _ ("The upload reached %s, and your shaper allows %s."),
                       reached, known);
  else if (line->line_remembered)
    lag_paragraph_add (&warning->message,
                       down ? _ ("The download reached %s, and this connection has done %s before.")
                            : _ ("The upload reached %s, and this connection has done %s before."),
                       reached, known);
  else
    lag_paragraph_add (&warning->message,
                       down ? _ ("The download reached %s of your line’s %s.")
                            : _ ("The upload reached %s of your line’s %s."),
                       reached, known);
}

static void
check_saturation (LagAnalysis *self)
{
  gboolean room = FALSE;
  gboolean unconfirmed[LAG_N_DIRECTIONS] = { FALSE };

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &self->result->loads[direction];

      unconfirmed[direction] = load->measured && load->line_full == LAG_MAYBE_UNKNOWN;
      if (load->line_full == LAG_MAYBE_NO && load->proof != LAG_PROOF_CPU)
        {
          LagWarning *warning = warn (self, "not_saturated");

          room = TRUE;
          explain_room (self, warning, load);
          undermine (
              self, warning, load, GOOD_VERDICT,
              _ ("The test could not fill the line, and bufferbloat shows only when it is full."));
        }
    }

  if (room)
    lag_paragraph_add (&warn (self, "not_saturated")->message,
                       _ ("A full line may add more delay. Try a faster or nearer server, or "
                          "correct the line’s speed if it has changed."));
  if (unconfirmed[LAG_DOWN] || unconfirmed[LAG_UP])
    lag_paragraph_add (
        &warn (self, "line_unconfirmed")->message, "%s %s",
        !unconfirmed[LAG_UP]     ? _ ("Nothing shows whether the download filled your line.")
        : !unconfirmed[LAG_DOWN] ? _ ("Nothing shows whether the upload filled your line.")
                                 : _ ("Nothing shows whether the test filled your line."),
        _ ("The result holds for the path that was loaded. Enter your line’s speed to be sure."));
}

/* BBR paces itself to keep queues short, and so hides a deep buffer that other senders would fill.
 */
static void
check_sender (LagAnalysis *self, const LagLoad *load)
{
  const LagServerRecord *server = lag_recording_get_server (self->recording, load->server);
  gboolean unknown = load->direction == LAG_DOWN && server->plain_http;
  gboolean bbr = FALSE;

  for (guint i = 0; i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);

      bbr |= transfer->server == load->server && transfer->direction == load->direction &&
             !transfer->dropped && g_str_has_prefix (transfer->congestion, "bbr");
    }

  if (bbr)
    lag_paragraph_add (&warn (self, "bbr_sender")->message,
                       load->direction == LAG_DOWN
                           ? _ ("The download was sent with BBR, which can hide bloat that other "
                                "downloads would meet.")
                           : _ ("The upload was sent with BBR, which can hide bloat that other "
                                "uploads would meet."));
  else if (unknown)
    lag_paragraph_add (&warn (self, "sender_unknown")->message,
                       _ ("This server does not say how it paces downloads. If it uses BBR, as "
                          "many do, download bloat can stay hidden."));
}

static void
check_servers (LagAnalysis *self)
{
  for (guint i = 0; i < self->recording->servers->len; i++)
    {
      const LagServerRecord *server = lag_recording_get_server (self->recording, i);
      const char *name = lag_analysis_name (self, i);

      if (server->proxied && (!is_one_server_test (self) || i == self->result->main_server))
        lag_paragraph_add (&warn (self, "proxied_server")->message,
                           _ ("A proxy stands in front of %s, and may change how data queues."),
                           name);
      if (server->signature == LAG_SIGNATURE_INVALID)
        lag_paragraph_add (&warn (self, "invalid_signature")->message,
                           _ ("The figures from %s do not match its signed report."), name);
      if (server->error != NULL && self->recording->test == LAG_TEST_WORLD)
        lag_paragraph_add (&warn (self, "server_failed")->message,
                           _ ("%s was not fully measured. %s"), name,
                           lag_error_code_explain (lag_error_get_code (server->error)));
    }
}

static void
check_transfers (LagAnalysis *self)
{
  gboolean capped = FALSE;
  gboolean unverified = FALSE;

  for (guint i = 0; i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);

      capped |= transfer->capped && !transfer->dropped;
      unverified |=
          transfer->verified == LAG_MAYBE_NO && transfer->direction == LAG_UP && !transfer->dropped;
    }

  if (self->recording->data_capped)
    lag_paragraph_add (
        &warn (self, "data_cap")->message,
        _ ("The test stopped at your data limit, so its figures cover less time than usual."));
  else if (capped)
    lag_paragraph_add (
        &warn (self, "data_cap")->message,
        _ ("A load reached the server’s data cap, and is counted over the shorter time."));
  if (unverified)
    lag_paragraph_add (&warn (self, "upload_unverified")->message,
                       _ ("A server received other bytes than were sent, so something on the way "
                          "changed the upload."));
}

static void
check_missing_loads (LagAnalysis *self)
{
  const LagRecording *recording = self->recording;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagPhaseResult *phase = &self->result->loaded[direction];
      gboolean down = direction == LAG_DOWN;
      LagWarning *warning = NULL;

      if (self->result->loads[direction].measured ||
          lag_recording_find_phase (recording, down ? LAG_PHASE_DOWN : LAG_PHASE_UP) == NULL ||
          recording->status == LAG_STATUS_CANCELLED)
        continue;

      warning = warn (self, phase->mbps > 0 ? "few_samples" : "no_load");
      warning->withholds = TRUE;
      if (phase->mbps > 0)
        lag_paragraph_add (
            &warning->message,
            down ? _ ("Too few probes were answered to tell the delay while downloading.")
                 : _ ("Too few probes were answered to tell the delay while uploading."));
      else
        lag_paragraph_add (&warning->message,
                           down ? _ ("No data could be downloaded. Try another server.")
                                : _ ("No data could be uploaded. Try another server."));
      if (self->reason == NULL)
        self->reason = phase->mbps > 0
                           ? _ ("There were too few samples.")
                           : _ ("No data moved in one direction, so it was never loaded.");
    }
}

static void
check_unfinished (LagAnalysis *self)
{
  const LagLoad *loads = self->result->loads;
  LagDirection missing = loads[LAG_DOWN].measured ? LAG_UP : LAG_DOWN;

  if (self->recording->test == LAG_TEST_BUFFERBLOAT &&
      self->recording->status != LAG_STATUS_COMPLETE &&
      loads[LAG_DOWN].measured != loads[LAG_UP].measured && self->recording->directions[missing])
    lag_paragraph_add (
        &warn (self, "unfinished")->message,
        missing == LAG_UP ? _ ("The upload was not measured, and may be worse than the download.")
                          : _ ("The download was not measured, and may be worse than the upload."));
}

static void
check_way_out (LagAnalysis *self)
{
  const LagRecording *recording = self->recording;

  if (recording->medium == LAG_MEDIUM_TUNNEL)
    lag_paragraph_add (&warn (self, "vpn")->message,
                       _ ("The test went through a VPN or tunnel (%s), so it measured that too."),
                       recording->interface != NULL ? recording->interface : "?");
  if (recording->proxy != NULL)
    lag_paragraph_add (&warn (self, "proxy")->message,
                       _ ("The test went direct, not through your proxy (%s), so other programs "
                          "may behave differently."),
                       recording->proxy);
}

static void
check_each_load (LagAnalysis *self, void (*check) (LagAnalysis *self, const LagLoad *load))
{
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    if (self->result->loads[direction].measured)
      check (self, &self->result->loads[direction]);
}

/* In order of cause before effect, since the first reason to withhold leads the summary. */
void
lag_analysis_warn (LagAnalysis *self)
{
  check_interruptions (self);
  check_missing_loads (self);
  check_unfinished (self);
  check_each_load (self, check_samples);
  check_each_load (self, check_cross_traffic);
  if (self->idle->len > 0)
    check_gateway (self);
  if (self->idle->len > 0 && is_one_server_test (self))
    check_baseline (self);
  check_processors (self);
  check_saturation (self);
  check_each_load (self, check_contention);
  check_each_load (self, check_sender);
  check_transfers (self);
  check_servers (self);
  check_way_out (self);
}
