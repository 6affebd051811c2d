/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-drift.h"
#include "analysis/lag-saturation.h"
#include "analysis/lag-score.h"
#include "base/lag-stats.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

#define MIN_SCORED_CHECK_MS 4000.0
#define LOSS_REPAIR_RTTS 2
#define REPAIR_STEPS 20
#define MIN_FLOW_QUEUE_MS 3.0

/* Real routes are up to twice as long as the straight line. */
#define ROUTE_KM_PER_MS (LAG_DRIFT_KM_PER_MS / 2)
#define DISTANT_KM 1500.0

static const struct
{
  LagPhaseKind warmup;
  LagPhaseKind scored;
  LagPhaseKind check;
} kinds[LAG_N_DIRECTIONS] = {
  [LAG_DOWN] = { LAG_PHASE_DOWN_WARMUP, LAG_PHASE_DOWN, LAG_PHASE_DOWN_CHECK },
  [LAG_UP] = { LAG_PHASE_UP_WARMUP, LAG_PHASE_UP, LAG_PHASE_UP_CHECK },
};

/* Fills in what the transfers say about a span, and returns when the last of them ended. */
static double
describe_transfers (const LagAnalysis *self,
                    LagPhaseResult *phase,
                    LagDirection direction,
                    double start_ms,
                    double end_ms)
{
  double loaded_until_ms = start_ms;

  for (guint i = 0; i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);

      if (transfer->direction != direction || transfer->dropped ||
          lag_transfer_bytes (transfer, start_ms, end_ms) <= 0)
        continue;

      loaded_until_ms = fmax (loaded_until_ms, lag_analysis_end_ms (self, transfer->end_ms));
      phase->streams += transfer->streams;
      if (transfer->server != self->result->main_server)
        continue;
      phase->block_bytes = transfer->block_bytes;
      g_strlcpy (phase->congestion, transfer->congestion, sizeof phase->congestion);
      phase->flow_added_ms = lag_score_added_ms (
          lag_stats_sample_percentile (transfer->flow_rtt_ms, start_ms, end_ms, 90),
          self->result->idle.p5_ms);
      phase->flow_median_ms =
          lag_stats_sample_percentile (transfer->flow_rtt_ms, start_ms, end_ms, 50) -
          self->result->idle.p5_ms;
    }

  return fmin (loaded_until_ms, end_ms);
}

/* Without load there is no loaded latency, so a phase counts only for as long as data moved. */
static LagPhaseResult
measure_loaded (LagAnalysis *self, LagDirection direction, double start_ms, double end_ms)
{
  g_autoptr (GArray) rates = NULL;
  LagPhaseResult phase;

  lag_phase_result_init (&phase);
  end_ms =
      describe_transfers (self, &phase, direction, start_ms, lag_analysis_end_ms (self, end_ms));
  if (end_ms <= start_ms)
    return phase;

  rates = lag_rates_list (self->recording, direction, start_ms, end_ms, LAG_BUCKET_MS);

  phase.p10_mbps = lag_stats_percentile (rates, 10);
  phase.p50_mbps = lag_stats_percentile (rates, 50);
  phase.p90_mbps = lag_stats_percentile (rates, 90);
  lag_analysis_measure_probes (self, &phase, start_ms, end_ms);
  phase.mbps = lag_rates_sustained_mbps (self->recording, direction, start_ms, end_ms,
                                         fmax (LOSS_REPAIR_RTTS * phase.p90_ms, 0));
  phase.grade = lag_score_grade (phase.added_ms);
  return phase;
}

/* When a second server finds more room, the first never loaded the line, and the phase in which
 * both did is the one to score. */
static void
prefer_check_phase (LagAnalysis *self, LagDirection direction)
{
  const LagPhase *check = lag_recording_find_phase (self->recording, kinds[direction].check);
  LagPhaseResult *phase = &self->result->loaded[direction];
  LagPhaseResult together =
      measure_loaded (self, direction, check->start_ms + LAG_CHECK_IGNORED_MS, check->end_ms);

  if (together.end_ms - together.start_ms >= MIN_SCORED_CHECK_MS && !isnan (together.added_ms))
    {
      self->result->loads[direction].alone_mbps = phase->mbps;
      *phase = together;
    }
}

static gboolean
check_found_bloat (LagAnalysis *self, LagDirection direction)
{
  const LagPhase *check = lag_recording_find_phase (self->recording, kinds[direction].check);

  return check != NULL && self->result->loaded[direction].added_ms < LAG_BLOAT_MS &&
         measure_loaded (self, direction, check->start_ms + LAG_CHECK_IGNORED_MS, check->end_ms)
                 .added_ms >= 2 * LAG_BLOAT_MS;
}

/* A managed queue stays short, and a policer keeps none, so a full line need not show bloat. It
 * still holds the flows back: they wait where the probes do not, or all wait a little, or packets
 * are lost that were not when idle. */
static gboolean
is_held_back (const LagAnalysis *self, const LagLoad *load)
{
  const LagPhaseResult *phase = &self->result->loaded[load->direction];
  const LagPhaseResult *idle = &self->result->idle;
  gboolean flows_queue =
      phase->flow_median_ms >= fmax (MIN_FLOW_QUEUE_MS, 4 * (phase->p50_ms - idle->p5_ms));
  gboolean all_queue =
      load->queue == LAG_QUEUE_UNKNOWN &&
      (!isnan (load->gateway_added_ms) || self->recording->medium != LAG_MEDIUM_WIRELESS);
  gboolean loses =
      lag_loss_get_interval (&phase->loss).low > lag_loss_get_interval (&idle->loss).high;

  return isnan (load->shape.peak_mbps) && load->queue != LAG_QUEUE_REMOTE &&
         load->queue != LAG_QUEUE_HOME && (flows_queue || all_queue || loses);
}

/* A repair that outlasts the phase leaves uncounted what had arrived behind the lost packet. The
 * count never runs ahead of the line, so its best mean since the load began is a safe rate. */
static void
allow_for_long_repair (const LagAnalysis *self,
                       LagPhaseResult *phase,
                       LagDirection direction,
                       double since_ms)
{
  if (phase->p10_mbps != 0 ||
      LOSS_REPAIR_RTTS * phase->p90_ms < (phase->end_ms - phase->start_ms) / 2)
    return;

  for (guint i = 0; i <= REPAIR_STEPS; i++)
    phase->mbps = fmax (
        phase->mbps, lag_rates_mean_mbps (self->recording, direction, since_ms,
                                          phase->start_ms + i * (phase->end_ms - phase->start_ms) /
                                                                REPAIR_STEPS));
}

static void
measure_direction (LagAnalysis *self, LagDirection direction)
{
  const LagRecording *recording = self->recording;
  const LagPhase *warmup = lag_recording_find_phase (recording, kinds[direction].warmup);
  const LagPhase *scored = lag_recording_find_phase (recording, kinds[direction].scored);
  const LagPhase *check = lag_recording_find_phase (recording, kinds[direction].check);
  LagMaybe second_server = lag_saturation_check (recording, direction);
  LagPhaseResult *phase = &self->result->loaded[direction];
  LagLoad *load = &self->result->loads[direction];
  gboolean is_far = self->result->idle.p5_ms >= LAG_FAR_PATH_MS;

  /* Two rates cannot be compared when a dropout or a stall held one of them down. */
  if (scored != NULL && check != NULL &&
      lag_analysis_was_disturbed (self, scored->start_ms,
                                  lag_analysis_end_ms (self, check->end_ms)))
    second_server = LAG_MAYBE_UNKNOWN;

  if (scored != NULL)
    {
      *phase = measure_loaded (self, direction, scored->start_ms, scored->end_ms);
      if (warmup != NULL)
        allow_for_long_repair (self, phase, direction, warmup->start_ms);
      if (second_server == LAG_MAYBE_NO || check_found_bloat (self, direction))
        prefer_check_phase (self, direction);
    }
  if (warmup != NULL)
    phase->warmup_mbps =
        lag_rates_mean_mbps (recording, direction, warmup->start_ms + LAG_WARMUP_IGNORED_MS,
                             lag_analysis_end_ms (self, warmup->end_ms));
  phase->tier = lag_score_tier (phase->warmup_mbps);

  load->server = self->result->main_server;
  load->start_ms = phase->start_ms;
  load->end_ms = phase->end_ms;
  load->mbps = phase->mbps;
  load->added_ms = phase->added_ms;
  load->measured = !isnan (phase->added_ms);
  if (!load->measured)
    return;

  if (lag_analysis_was_disturbed (self, load->start_ms, load->end_ms))
    load->mbps = fmax (load->mbps, phase->p50_mbps);
  lag_analysis_explain_rise (
      self, load, phase, 90,
      lag_analysis_get_baseline_ms (self, load->server, self->result->idle.p5_ms));
  lag_analysis_measure_rate_shape (
      self, load, warmup != NULL && isnan (load->alone_mbps) ? warmup->start_ms : load->start_ms);
  lag_analysis_measure_trial (self, load);
  lag_analysis_place_queue (self, load, 90);
  /* Both servers together kept a queue standing, so whether a third would add more is not known. */
  if (!isnan (load->alone_mbps) && phase->p5_ms >= self->result->idle.p90_ms + LAG_NOISE_MS)
    second_server = LAG_MAYBE_UNKNOWN;
  if (is_far && second_server == LAG_MAYBE_YES)
    second_server = LAG_MAYBE_UNKNOWN;
  lag_saturation_judge (self->result, load, second_server, LAG_PROOF_SECOND_SERVER,
                        !is_far && is_held_back (self, load));
  phase->gateway_added_ms = load->gateway_added_ms;
  phase->line_full = load->line_full;
}

/* A trial builds no queue, so after one the recovery is that of the pause before it. */
static double
find_recovery_start_ms (const LagRecording *recording, const LagPhase *recovery)
{
  const LagPhase *first = &g_array_index (recording->phases, LagPhase, 0);
  double start_ms = recovery->start_ms;

  for (const LagPhase *phase = recovery; phase > first; phase--)
    if (phase[-1].kind == LAG_PHASE_DRAIN)
      start_ms = phase[-1].start_ms;
    else if (!lag_phase_is_trial (phase[-1].kind))
      break;

  return start_ms;
}

static void
measure_diagnostics (LagAnalysis *self)
{
  const LagPhase *both = lag_recording_find_phase (self->recording, LAG_PHASE_BOTH);
  const LagPhase *recovery = lag_recording_find_phase (self->recording, LAG_PHASE_RECOVERY);
  LagResult *result = self->result;

  if (both != NULL)
    {
      double end_ms = lag_analysis_end_ms (self, both->end_ms);

      for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        result->both_mbps[direction] =
            lag_rates_mean_mbps (self->recording, direction, both->start_ms, end_ms);
      result->both.mbps = result->both_mbps[LAG_DOWN] + result->both_mbps[LAG_UP];
      if (result->both.mbps > 0)
        lag_analysis_measure_probes (self, &result->both, both->start_ms, end_ms);
    }

  if (recovery != NULL)
    {
      double start_ms = find_recovery_start_ms (self->recording, recovery);

      result->recovery_ms =
          lag_trace_settled_ms (lag_analysis_trace (self, result->main_server), self->idle_start_ms,
                                self->idle_end_ms, start_ms) -
          start_ms;
    }
}

static void
measure (LagAnalysis *self)
{
  lag_analysis_take_idle_phase (self);
  if (self->idle->len == 0)
    return;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    measure_direction (self, direction);
  measure_diagnostics (self);
}

double
lag_result_get_distance_ms (const LagResult *result)
{
  double km = result->servers->len > 0
                  ? lag_result_get_server (result, result->main_server)->distance_km
                  : (double) NAN;

  if (km >= DISTANT_KM)
    return fmin (2 * km / ROUTE_KM_PER_MS, result->idle.p5_ms);

  return isnan (km) && result->recording->passed_over.host != NULL ? result->idle.p5_ms : 0;
}

static LagQoo
score_direction (const LagResult *result, const LagNeeds *needs, LagDirection direction)
{
  const LagPhaseResult *phase = &result->loaded[direction];
  double distance_ms = lag_result_get_distance_ms (result);
  double latency_ms =
      phase->p95_ms + (needs->video ? fmax (phase->large_extra_ms, 0) : 0) - distance_ms;
  double loss_percent = phase->loss_percent;
  LagQoo qoo;

  /* Loss that chance could have made of a good line costs no points. A limit on UDP says nothing of
   * TCP. */
  if (lag_loss_get_interval (&phase->loss).low <= needs->good_loss_percent)
    loss_percent = fmin (loss_percent, needs->good_loss_percent);
  if (needs->video && needs->udp && phase->large_loss.lost > 0)
    loss_percent = lag_loss_get_percent (&phase->large_loss);
  if (result->udp_limited && !needs->udp)
    loss_percent = NAN;

  qoo = lag_score_qoo (needs, latency_ms, loss_percent, phase->p50_mbps);
  qoo.direction = direction;
  qoo.distance_left_out = distance_ms > 0;

  return qoo;
}

/* An application gets the worst of its directions, and no score unless all of them have a grade. */
static void
score_app (LagResult *result, LagApp app)
{
  const LagNeeds *needs = lag_score_get_needs (app);
  LagQoo worst = { .score = INFINITY };

  gboolean loss_measured = TRUE;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagPhaseResult *phase = &result->loaded[direction];
      LagQoo qoo = score_direction (result, needs, direction);

      if (!needs->directions[direction])
        continue;
      if (phase->grade == LAG_GRADE_NONE || isnan (qoo.score))
        return;
      loss_measured &= qoo.loss_measured;
      if (qoo.score < worst.score)
        worst = qoo;
    }

  worst.loss_measured = loss_measured;

  result->qoo[app] = worst;
}

static void
conclude (LagAnalysis *self)
{
  LagResult *result = self->result;
  LagGrade best_allowed = LAG_GRADE_A_PLUS;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      LagPhaseResult *phase = &result->loaded[direction];

      if (self->withheld[direction])
        phase->grade = LAG_GRADE_NONE;
      if (phase->grade == LAG_GRADE_NONE && self->recording->directions[direction])
        best_allowed =
            MIN (best_allowed, result->loads[direction].measured ? LAG_GRADE_B : LAG_GRADE_C);
      if (phase->grade != LAG_GRADE_NONE &&
          (result->grade == LAG_GRADE_NONE || phase->grade < result->grade))
        result->grade = phase->grade;
    }

  /* Bloat that was seen is real, but a good grade needs every direction, and even a B
   * needs each to have been measured. */
  if (result->grade > best_allowed)
    result->grade = LAG_GRADE_NONE;
  result->has_verdict = result->grade != LAG_GRADE_NONE;

  for (LagApp app = 0; app < LAG_N_APPS; app++)
    score_app (result, app);
  lag_analysis_decide_queue (self);
}

const LagTestAnalysis lag_bufferbloat_analysis = { measure, conclude };
