/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-score.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

/* The trial: a load that built a queue is run again, paced at the rate that a shaper would have. If
 * the delay falls, the shaper will work. If it stays, the pace is lowered, twice at most. */

#define IGNORED_MS 1500.0
#define IGNORED_RTTS 5
#define MIN_JUDGED_MS 1500.0
#define MAX_TRIES 3
#define LOWER_SHARE 0.75
#define CARRIED_SHARE 0.9
/* A trial this far below the load, and still with a queue, shows a slower line. */
#define FELL_SHARE 0.8
#define FLAT_MS 10.0

double
lag_trial_get_ignored_ms (double idle_ms)
{
  return fmax (IGNORED_MS, IGNORED_RTTS * idle_ms);
}

static gboolean
is_trial_of (const LagPhase *phase, const LagLoad *load)
{
  return phase->kind == (load->direction == LAG_DOWN ? LAG_PHASE_DOWN_TRIAL : LAG_PHASE_UP_TRIAL) &&
         !phase->dropped && phase->start_ms >= load->end_ms;
}

static double
find_pace_mbps (const LagRecording *recording, LagDirection direction, LagSpan span)
{
  for (guint i = 0; i < recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (recording, i);

      if (transfer->direction == direction && !isnan (transfer->pace_mbps) &&
          lag_transfer_bytes (transfer, span.start_ms, span.end_ms) > 0)
        return transfer->pace_mbps;
    }

  return NAN;
}

/* Where the path shifts, the delay counts from the pause just before. */
static double
measure_added_ms (const LagAnalysis *self,
                  const LagLoad *load,
                  const LagPhase *phase,
                  LagSpan span,
                  GArray *calm)
{
  const LagTrace *trace = lag_analysis_trace (self, load->server);
  const LagResult *result = self->result;
  g_autoptr (GArray) pause =
      lag_series_probes (trace, phase->start_ms - 2 * LAG_BUCKET_MS, phase->start_ms);
  g_autoptr (GArray) large = lag_series_of_kind (trace, LAG_PING_LARGE, span.start_ms, span.end_ms);
  g_autoptr (GArray) idle_large =
      lag_series_of_kind (trace, LAG_PING_LARGE, self->idle_start_ms, self->idle_end_ms);

  if (load->cause == LAG_CAUSE_LARGE_PACKETS)
    return lag_score_added_ms (lag_series_percentile (large, 90),
                               lag_series_percentile (idle_large, 5));

  return lag_score_added_ms (
      lag_series_round_percentile (calm, 90),
      result->baseline.shifts
          ? fmin (lag_series_percentile (pause, 5), result->baseline.high_ms)
          : lag_analysis_get_baseline_ms (self, load->server, result->idle.p5_ms));
}

/* A pace just above the line fills a deep buffer so slowly that a short trial sees little of it. */
static gboolean
keeps_growing (const LagAnalysis *self, const LagLoad *load, LagSpan span)
{
  double third_ms = (span.end_ms - span.start_ms) / 3;
  double before_ms = -INFINITY;

  for (guint i = 0; i < 3; i++)
    {
      g_autoptr (GArray) probes =
          lag_series_probes (lag_analysis_trace (self, load->server), span.start_ms + i * third_ms,
                             span.start_ms + (i + 1) * third_ms);
      double rtt_ms = lag_series_percentile (probes, 50);

      if (!(rtt_ms >= before_ms + FLAT_MS))
        return FALSE;
      before_ms = rtt_ms;
    }

  return TRUE;
}

static LagTrial
measure_try (const LagAnalysis *self, const LagLoad *load, const LagPhase *phase, LagSpan span)
{
  const LagPhaseResult *idle = &self->result->idle;
  g_autoptr (GArray) probes =
      lag_series_probes (lag_analysis_trace (self, load->server), span.start_ms, span.end_ms);
  g_autoptr (GArray) calm = lag_analysis_dup_calm (self, probes);
  LagTrial trial = {
    .pace_mbps = find_pace_mbps (self->recording, load->direction, span),
    .mbps = lag_rates_mean_mbps (self->recording, load->direction, span.start_ms, span.end_ms),
    .added_ms = measure_added_ms (self, load, phase, span, calm),
    .flat = lag_series_round_percentile (calm, 90) - lag_series_round_percentile (calm, 5) <=
            FLAT_MS + idle->p90_ms - idle->p5_ms,
  };

  trial.carried = trial.mbps >= CARRIED_SHARE * trial.pace_mbps;
  trial.confirms =
      trial.added_ms <= load->queue_ms / 2 &&
      (trial.added_ms < LAG_BLOAT_MS || (trial.carried && !keeps_growing (self, load, span)));
  return trial;
}

static guint
count_tries (const LagRecording *recording, const LagLoad *load)
{
  guint n_tries = 0;

  for (guint i = 0; i < recording->phases->len; i++)
    n_tries += is_trial_of (&g_array_index (recording->phases, LagPhase, i), load) ? 1 : 0;
  return n_tries;
}

/* The line carried every pace with room to spare, and the delay stayed: load was not its cause. */
static void
refute (const LagAnalysis *self, LagLoad *load)
{
  const LagTrial *trial = &load->trial;

  if (!trial->confirms && count_tries (self->recording, load) >= MAX_TRIES && trial->carried &&
      isnan (load->shape.peak_mbps) && load->cause == LAG_CAUSE_QUEUE &&
      load->queue_ms - trial->added_ms < LAG_BLOAT_MS)
    {
      load->cause =
          trial->flat || self->result->baseline.shifts ? LAG_CAUSE_SHIFT : LAG_CAUSE_OTHERS;
      load->queue_ms = fmax (load->queue_ms - trial->added_ms, 0);
    }
}

void
lag_analysis_measure_trial (LagAnalysis *self, LagLoad *load)
{
  const LagRecording *recording = self->recording;

  for (guint i = 0; i < recording->phases->len; i++)
    {
      const LagPhase *phase = &g_array_index (recording->phases, LagPhase, i);
      LagSpan span = { phase->start_ms + lag_trial_get_ignored_ms (self->result->idle.p5_ms),
                       lag_analysis_end_ms (self, phase->end_ms) };
      LagTrial trial;

      if (!is_trial_of (phase, load) || span.end_ms - span.start_ms < MIN_JUDGED_MS)
        continue;

      trial = measure_try (self, load, phase, span);
      if (isnan (trial.pace_mbps + trial.mbps + trial.added_ms))
        continue;

      load->trial = trial;

      /* An allowance may run out only now. */
      if (!trial.confirms && trial.mbps < FELL_SHARE * load->mbps && !trial.carried &&
          isnan (load->shape.peak_mbps) &&
          self->result->loaded[load->direction].p50_ms < IGNORED_MS / 2)
        {
          const LagPhase *warmup = lag_recording_find_phase (
              recording, load->direction == LAG_DOWN ? LAG_PHASE_DOWN_WARMUP : LAG_PHASE_UP_WARMUP);

          load->shape =
              (LagRateShape){ trial.mbps, load->mbps,
                              load->end_ms - (warmup != NULL ? warmup->start_ms : load->start_ms) };
        }
    }
  refute (self, load);
}

double
lag_result_get_trial_pace_mbps (const LagResult *self, LagDirection direction)
{
  const LagLoad *load = &self->loads[direction];
  guint n_tries = count_tries (self->recording, load);

  if (!(load->queue_ms >= LAG_BLOAT_MS) || load->cause == LAG_CAUSE_ACKS || load->trial.confirms ||
      n_tries >= MAX_TRIES || (n_tries > 0 && isnan (load->trial.pace_mbps)))
    return NAN;
  if (n_tries == 0)
    return lag_fix_get_first_pace_mbps (self, load);

  return lag_fix_tidy_mbps (
      fmin (LOWER_SHARE * load->trial.pace_mbps, lag_fix_get_first_pace_mbps (self, load)));
}
