/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-score.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

/* Why the delay rose during a load. Only a queue that the load itself built is bufferbloat. */

#define MIN_FALL_MS 20.0
#define END_MS 3000.0
#define LAST_MS 400.0
#define SHORT_PATH_MS 100.0
#define SAME_RATE 0.93
#define USUAL_RATE 0.75

/* One acknowledgement of 52 bytes answers two segments. */
#define ACK_SHARE (52.0 / 2896)
#define FULL_SHARE 0.8
#define BLAMED_SHARE 0.25

static double
measure_calm_ms (const LagAnalysis *self, const LagLoad *load, double start_ms, double percent)
{
  g_autoptr (GArray) probes =
      lag_series_probes (lag_analysis_trace (self, load->server), start_ms, load->end_ms);
  g_autoptr (GArray) calm = lag_analysis_dup_calm (self, probes);

  return lag_analysis_has (self, LAG_TRAIT_ONE_SERVER)
             ? lag_series_round_percentile (calm, percent)
             : lag_series_percentile_by_time (calm, percent);
}

/* A queue goes when the load stops: this is the fall from its last `last_ms`. NAN when no quiet
 * time followed. */
static double
measure_fall_ms (const LagAnalysis *self, const LagLoad *load, double last_ms)
{
  for (guint i = 0; i < self->quiet->len; i++)
    {
      const LagSpan *quiet = &g_array_index (self->quiet, LagSpan, i);
      g_autoptr (GArray) after = NULL;

      if (quiet->start_ms < load->end_ms - LAG_BUCKET_MS)
        continue;
      if (quiet->start_ms > load->end_ms + END_MS)
        break;

      after = lag_series_watched (lag_analysis_trace (self, load->server), quiet->start_ms,
                                  fmin (quiet->end_ms, quiet->start_ms + END_MS / 3));
      return measure_calm_ms (self, load, load->end_ms - last_ms, 75) -
             lag_series_percentile (after, 25);
    }

  return NAN;
}

static gboolean
ended_at_its_rate (const LagAnalysis *self, const LagLoad *load, double last_ms, double share)
{
  double mbps =
      lag_rates_mean_mbps (self->recording, load->direction, load->end_ms - last_ms, load->end_ms);

  return fabs (log (mbps / load->mbps)) <= -log (share);
}

/* On a short path, TCP keeps a deep buffer from running empty. So a rise that was gone by the end,
 * at the same rate, was never a queue. */
static gboolean
was_gone_by_the_end (const LagAnalysis *self, const LagLoad *load, double idle_ms)
{
  double from_ms = load->end_ms - END_MS;
  double rise_ms = measure_calm_ms (self, load, from_ms, 90) - idle_ms;

  return lag_analysis_has (self, LAG_TRAIT_GRADED) && idle_ms < SHORT_PATH_MS &&
         rise_ms < fmin (load->queue_ms / 2, LAG_BLOAT_MS) &&
         ended_at_its_rate (self, load, END_MS, SAME_RATE);
}

static void
rule_out_shift (LagAnalysis *self, LagLoad *load, double idle_ms)
{
  const LagBaseline *baseline = &self->result->baseline;
  double fall_ms = measure_fall_ms (self, load, END_MS / 2);
  double queue_ms = load->queue_ms;

  if (baseline->shifts)
    {
      GArray *own_idle = g_ptr_array_index (self->idle, load->server);
      GArray *main_idle = g_ptr_array_index (self->idle, self->result->main_server);
      double high_ms = baseline->high_ms + lag_series_percentile (own_idle, 5) -
                       lag_series_percentile (main_idle, 5);

      queue_ms = fmin (queue_ms, queue_ms + idle_ms - high_ms);
      /* The load may have met a level that was not seen otherwise, and left it only at the last. */
      if (ended_at_its_rate (self, load, 2 * LAST_MS, USUAL_RATE))
        fall_ms = fmin (fall_ms, measure_fall_ms (self, load, LAST_MS));
      if (fall_ms < MIN_FALL_MS &&
          queue_ms < 2 * fmax (baseline->high_ms - baseline->low_ms, LAG_BLOAT_MS) + LAG_BLOAT_MS)
        queue_ms = fmin (queue_ms, fall_ms);
    }
  else if (fall_ms < MIN_FALL_MS && load->queue_ms < 3 * LAG_BLOAT_MS &&
           was_gone_by_the_end (self, load, idle_ms))
    queue_ms = fall_ms;

  if (load->queue_ms >= LAG_BLOAT_MS && queue_ms < LAG_BLOAT_MS)
    {
      load->cause = LAG_CAUSE_SHIFT;
      load->queue_ms = fmax (queue_ms, 0);
    }
}

/* The one-way delays say which direction held the queue. Without them, acknowledgements that took
 * all of the uplink must have filled it, if an upload shows that its buffer is that deep. The
 * interface's counters know best: a computer that merges segments sends far fewer than TCP's rule
 * says, and one that misses some sends more. */
static void
find_direction (LagAnalysis *self, LagLoad *load, const LagPhaseResult *phase)
{
  LagDirection other = load->direction == LAG_DOWN ? LAG_UP : LAG_DOWN;
  const LagPhase *upload = lag_recording_find_phase (self->recording, LAG_PHASE_UP);
  double own_ms = phase->one_way_added_ms[load->direction];
  double acks_share = load->direction == LAG_DOWN ? (double) NAN : 0;
  gboolean uplink_full = FALSE;

  if (upload != NULL && load->direction == LAG_DOWN)
    {
      LagSpan span = { upload->start_ms, lag_analysis_end_ms (self, upload->end_ms) };
      g_autoptr (GArray) probes =
          lag_series_probes (lag_analysis_trace (self, load->server), span.start_ms, span.end_ms);
      double up_mbps = lag_rates_mean_mbps (self->recording, LAG_UP, span.start_ms, span.end_ms);
      double sent_share =
          lag_analysis_get_interface_mbps (self, LAG_UP, load->start_ms, load->end_ms) / up_mbps;

      acks_share = fmin (ACK_SHARE * load->mbps / up_mbps, sent_share);
      uplink_full = acks_share >= (sent_share >= 1 ? BLAMED_SHARE : FULL_SHARE) &&
                    lag_series_percentile (probes, 90) - self->result->idle.p5_ms >=
                        (phase->p50_ms - self->result->idle.p5_ms) / 2;
    }

  if (isnan (own_ms) ? !uplink_full
                     : own_ms >= LAG_BLOAT_MS || phase->one_way_added_ms[other] < 2 * own_ms)
    return;

  load->cause = acks_share < BLAMED_SHARE ? LAG_CAUSE_OTHERS : LAG_CAUSE_ACKS;
  if (load->cause == LAG_CAUSE_OTHERS)
    load->queue_ms = own_ms;
}

void
lag_analysis_explain_rise (LagAnalysis *self,
                           LagLoad *load,
                           const LagPhaseResult *phase,
                           double percent,
                           double idle_ms)
{
  load->loss =
      lag_loss_count_span (self->recording, load->server, (LagSpan){ load->start_ms, load->end_ms },
                           self->result->dropouts);
  load->queue_ms = load->added_ms;

  if (load->queue_ms >= LAG_BLOAT_MS && self->result->baseline.stalls->len > 0)
    {
      double calm_ms =
          lag_score_added_ms (measure_calm_ms (self, load, load->start_ms, percent), idle_ms);

      if (calm_ms < LAG_BLOAT_MS)
        {
          load->cause = LAG_CAUSE_STALLS;
          load->queue_ms = calm_ms;
        }
    }
  if (load->queue_ms >= LAG_BLOAT_MS)
    rule_out_shift (self, load, idle_ms);
  if (phase == NULL || !lag_analysis_has (self, LAG_TRAIT_GRADED))
    return;

  if (load->queue_ms >= LAG_BLOAT_MS)
    find_direction (self, load, phase);
  else if (phase->large_extra_ms >= LAG_BLOAT_MS &&
           phase->large_added_ms >= load->added_ms + LAG_BLOAT_MS)
    {
      load->cause = LAG_CAUSE_LARGE_PACKETS;
      load->queue_ms = phase->large_added_ms;
    }
}
