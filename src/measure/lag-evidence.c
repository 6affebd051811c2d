/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-incidents-private.h"
#include "measure/lag-score.h"
#include "measure/lag-text.h"

#include <glib/gi18n.h>
#include <math.h>

/* The figures that a verdict rests on, in a short paragraph for each direction. */

#define STUTTER_REACTION_MS 15000.0

static void
note_delay (LagAnalysis *self, const LagLoad *load, char **paragraph)
{
  const char *name = lag_analysis_name (self, load->server);
  const char *added = lag_analysis_ms (self, load->added_ms);
  gboolean down = load->direction == LAG_DOWN;

  if (self->recording->test == LAG_TEST_BUFFERBLOAT)
    lag_paragraph_add (
        paragraph,
        down ? _ ("Downloading at %s took the delay to %s from %s (idle p5) to %s (loaded p90).")
             : _ ("Uploading at %s took the delay to %s from %s (idle p5) to %s (loaded p90)."),
        lag_analysis_mbps (self, load->mbps), name,
        lag_analysis_ms (self, self->result->idle.p5_ms),
        lag_analysis_ms (self, self->result->loaded[load->direction].p90_ms));
  else if (self->recording->test == LAG_TEST_HOUSEHOLD)
    lag_paragraph_add (paragraph, _ ("With everyone online, the delay to %s rose by %s."), name,
                       added);
  else
    lag_paragraph_add (paragraph,
                       down ? _ ("The download from %s added %s to its delay.")
                            : _ ("The upload to %s added %s to its delay."),
                       name, added);

  if (!isnan (load->alone_mbps))
    lag_paragraph_add (paragraph,
                       _ ("That server alone reached only %s, so the figures are from when a "
                          "second one joined it."),
                       lag_analysis_mbps (self, load->alone_mbps));
}

static void
note_witnesses (LagAnalysis *self, const LagLoad *load, char **paragraph)
{
  if (load->n_others == 0)
    lag_paragraph_add (paragraph, _ ("There was no other server to compare with."));
  else if (load->n_sharing == 0)
    lag_paragraph_add (paragraph, _ ("The delay to the other servers did not rise with it."));
  else if (load->n_others == 1)
    lag_paragraph_add (paragraph, _ ("The delay to the other server rose too, by %s."),
                       lag_analysis_ms (self, load->others_added_ms));
  else
    lag_paragraph_add (
        paragraph,
        ngettext ("The delay also rose to %u of %u other servers; the median rise was %s.",
                  "The delay also rose to %u of %u other servers; their median rise was %s.",
                  load->n_sharing),
        load->n_sharing, load->n_others, lag_analysis_ms (self, load->others_added_ms));

  if (load->queue == LAG_QUEUE_REMOTE || self->result->diagnosis.lan)
    return;
  if (isnan (load->gateway_added_ms))
    lag_paragraph_add (paragraph,
                       _ ("Your router’s delay was not measured, so your home network and "
                          "your line cannot be told apart."));
  else if (load->queue == LAG_QUEUE_HOME)
    lag_paragraph_add (
        paragraph,
        _ ("The delay to your router rose as well, by %s, so the queue comes before it."),
        lag_analysis_ms (self, load->gateway_added_ms));
  else if (load->gateway_added_ms > load->added_ms)
    lag_paragraph_add (paragraph,
                       _ ("Your router was slow to answer its own pings, but passed traffic "
                          "on without that delay."));
  else if (load->gateway_added_ms < LAG_NOISE_MS)
    lag_paragraph_add (paragraph,
                       _ ("The delay to your router did not rise, so the queue is beyond it."));
  else
    lag_paragraph_add (
        paragraph,
        _ ("The delay to your router rose by only %s, so most of the queue is beyond it."),
        lag_analysis_ms (self, load->gateway_added_ms));
}

static void
note_fullness (LagAnalysis *self, const LagLoad *load, char **paragraph)
{
  if (load->line_full != LAG_MAYBE_YES)
    return;

  if (load->proof == LAG_PROOF_KNOWN_RATE)
    lag_paragraph_add (paragraph, _ ("The link was full: %s is near its known rate of %s."),
                       lag_analysis_mbps (self, load->mbps),
                       lag_analysis_mbps (self, load->known_mbps));
  else if (load->proof == LAG_PROOF_SECOND_SERVER)
    lag_paragraph_add (paragraph, _ ("The link was full: a second server added no speed."));
  else if (load->proof == LAG_PROOF_SAME_CEILING)
    lag_paragraph_add (paragraph, _ ("The link was full: several servers stopped at about %s."),
                       lag_analysis_mbps (self, load->mbps));
  else if (load->added_ms < LAG_BLOAT_MS)
    lag_paragraph_add (paragraph, _ ("The link was full: a short queue built in it."));
}

static void
note_phase (LagAnalysis *self, const LagPhaseResult *phase, char **paragraph)
{
  if (phase->flow_added_ms >= fmax (LAG_BLOAT_MS, 2 * phase->added_ms))
    lag_paragraph_add (paragraph,
                       _ ("The transfer’s own packets waited %s while the probes did not, so each "
                          "flow has its own queue and other traffic is spared."),
                       lag_analysis_ms (self, phase->flow_added_ms));
  if (phase->loss_percent >= 1 && !isnan (phase->one_way_loss_percent[LAG_DOWN]))
    lag_paragraph_add (
        paragraph, _ ("Of the probes, %s were lost on the way to you and %s on the way from you."),
        lag_analysis_keep (self, lag_text_percent (phase->one_way_loss_percent[LAG_DOWN])),
        lag_analysis_keep (self, lag_text_percent (phase->one_way_loss_percent[LAG_UP])));
}

static void
note_recovery (LagAnalysis *self)
{
  if (self->result->recovery_ms < LAG_BUCKET_MS)
    lag_analysis_note (self, _ ("After the last load, the delay was back to normal at once."));
  else if (!isnan (self->result->recovery_ms))
    lag_analysis_note (self, _ ("After the last load, the delay was back to normal in %s."),
                       lag_analysis_keep (self, lag_text_duration (self->result->recovery_ms)));
  else if (self->recording->status == LAG_STATUS_COMPLETE &&
           lag_recording_find_phase (self->recording, LAG_PHASE_RECOVERY) != NULL)
    lag_analysis_note (self, _ ("The delay was not yet back to normal when the test ended. That "
                                "does not affect the grade."));
}

static void
note_monitor (LagAnalysis *self)
{
  const LagResult *result = self->result;
  const LagServerResult *quickest = lag_result_get_server (result, result->main_server);
  g_autoptr (GArray) stutters = lag_incidents_select (self->recording, LAG_MARK_STUTTER);
  guint n_at[LAG_QUEUE_REMOTE + 1] = { 0 };
  guint n_matched = 0;

  lag_analysis_note (
      self, _ ("The delay to %s was usually %s, and at most %s for 95 pings in 100."),
      lag_analysis_name (self, result->main_server), lag_analysis_ms (self, quickest->idle_ms.p50),
      lag_analysis_ms (self, quickest->idle_ms.p95));

  for (guint i = 0; i < result->spikes->len; i++)
    n_at[g_array_index (result->spikes, LagMark, i).place]++;
  if (result->spikes->len > 0)
    lag_analysis_note (self,
                       _ ("Spikes by place: %u at the router, %u to most servers at once, %u on "
                          "one path, %u unclear."),
                       n_at[LAG_QUEUE_HOME], n_at[LAG_QUEUE_ACCESS], n_at[LAG_QUEUE_REMOTE],
                       n_at[LAG_QUEUE_UNKNOWN]);
  if (result->spikes->len > 0 && self->recording->gateway.pings->len == 0)
    lag_analysis_note (self, _ ("Your router’s delay was not measured, so your home network and "
                                "your line cannot be told apart."));

  for (guint i = 0; i < stutters->len; i++)
    {
      double marked_ms = g_array_index (stutters, LagMark, i).start_ms;

      if (lag_incidents_touch (result->spikes, marked_ms - STUTTER_REACTION_MS, marked_ms) ||
          lag_incidents_touch (result->outages, marked_ms - STUTTER_REACTION_MS, marked_ms))
        n_matched++;
    }
  if (stutters->len == 1)
    lag_analysis_note (
        self, "%s",
        n_matched > 0 ? _ ("A spike or an outage came just before the stutter that you marked.")
                      : _ ("No spike or outage came just before the stutter that you marked."));
  else if (stutters->len > 1)
    lag_analysis_note (
        self, _ ("A spike or an outage came just before %u of the %u stutters that you marked."),
        n_matched, stutters->len);
}

void
lag_analysis_give_evidence (LagAnalysis *self)
{
  const LagResult *result = self->result;

  if (self->recording->test == LAG_TEST_MONITOR && result->has_verdict)
    note_monitor (self);

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &result->loads[direction];
      char *paragraph = NULL;

      if (!load->measured)
        continue;
      note_delay (self, load, &paragraph);
      if (result->diagnosis.bloated[direction])
        note_witnesses (self, load, &paragraph);
      note_fullness (self, load, &paragraph);
      note_phase (self,
                  self->recording->test == LAG_TEST_HOUSEHOLD ? &result->both
                                                              : &result->loaded[direction],
                  &paragraph);
      g_ptr_array_add (result->diagnosis.evidence, paragraph);
    }

  note_recovery (self);
}
