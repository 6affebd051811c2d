/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-causes.h"
#include "analysis/lag-dropouts.h"
#include "analysis/lag-incidents.h"
#include "analysis/lag-score.h"
#include "recording/lag-series.h"

#include <math.h>

/* What happens without any load of ours: silences, spikes, a shifting path and a sleeping radio. */

#define SERIOUS_SPIKE_MS 150.0
#define RUN_OF_STALLS 5
#define RARE_SPIKE_GAP_MS (30 * 60 * 1000.0)

/* Where most of the marks were. */
static LagSite
find_common_site (GArray *marks, guint *n_there)
{
  guint n_at[LAG_N_SITES] = { 0 };
  LagSite site = LAG_SITE_UNKNOWN;

  for (guint i = 0; i < marks->len; i++)
    if (++n_at[g_array_index (marks, LagMark, i).site] > n_at[site])
      site = g_array_index (marks, LagMark, i).site;

  /* A place that is known for fewer than half is still worth naming, beside its count. */
  for (LagSite each = LAG_SITE_UNKNOWN + 1; each < LAG_N_SITES; each++)
    if (site == LAG_SITE_UNKNOWN && 3 * n_at[each] >= marks->len)
      site = each;
  *n_there = n_at[site];

  return site;
}

/* The hops between which most of the marks at the finding's place were. */
static void
set_common_span (LagFinding *finding, GArray *marks)
{
  guint n_at[LAG_MAX_TTL + 1][LAG_MAX_TTL + 2] = { 0 };

  for (guint i = 0; i < marks->len; i++)
    {
      const LagMark *mark = &g_array_index (marks, LagMark, i);
      LagHopSpan span = mark->why.span;

      if (span.before_ttl != 0 && mark->site == finding->site &&
          2 * ++n_at[span.after_ttl][span.before_ttl] > marks->len)
        {
          lag_values_set (&finding->figures, "after_ttl", span.after_ttl);
          lag_values_set (&finding->figures, "before_ttl", span.before_ttl);
        }
    }
}

static LagFinding *
add_counted (LagAnalysis *self, GArray *marks)
{
  guint n_there;
  LagFinding *finding =
      lag_analysis_add_finding (self, find_common_site (marks, &n_there), LAG_NO_DIRECTION);

  lag_values_set (&finding->figures, "count", marks->len);
  lag_values_set (&finding->figures, "count_there", n_there);
  set_common_span (finding, marks);

  return finding;
}

static void
find_dropout (LagAnalysis *self)
{
  GArray *dropouts = self->result->dropouts;
  LagFinding *finding = NULL;
  double longest_ms = 0;
  guint n_explained = 0;

  if (dropouts->len == 0 || isnan (self->result->headline.idle_ms))
    return;

  for (guint i = 0; i < dropouts->len; i++)
    longest_ms = fmax (longest_ms, g_array_index (dropouts, LagMark, i).end_ms -
                                       g_array_index (dropouts, LagMark, i).start_ms);
  for (guint i = 0; i < dropouts->len; i++)
    n_explained += lag_culprit_is_named (g_array_index (dropouts, LagMark, i).why.cause) ? 1 : 0;
  finding = add_counted (self, dropouts);
  lag_values_set (&finding->figures, "total_ms", lag_incidents_total_ms (dropouts));
  lag_values_set (&finding->figures, "count_explained", n_explained);
  lag_values_set (&finding->figures, "longest_ms", longest_ms);

  /* Their causes speak for them. */
  if (n_explained == dropouts->len)
    {
      finding->tone = LAG_TONE_MILD;
      finding->weight = 0;
    }
  else if (finding->site == LAG_SITE_REMOTE &&
           lag_values_get (&finding->figures, "count_there") == dropouts->len)
    finding->tone = LAG_TONE_DOUBT;
}

static void
find_radio_sleep (LagAnalysis *self)
{
  const LagBaseline *baseline = &self->result->baseline;
  LagFinding *finding = NULL;

  if (isnan (baseline->awake_ms))
    return;

  finding = lag_analysis_add_finding (
      self, lag_analysis_place (self, lag_analysis_measure_sleep_ms), LAG_NO_DIRECTION);
  lag_values_set (&finding->figures, "asleep_ms", baseline->asleep_ms);
  lag_values_set (&finding->figures, "awake_ms", baseline->awake_ms);
}

static void
find_shifting_baseline (LagAnalysis *self)
{
  const LagBaseline *baseline = &self->result->baseline;
  double shift_ms = baseline->shifts ? baseline->high_ms - baseline->low_ms : 0;
  LagFinding *finding = NULL;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &self->result->loads[direction];

      if (load->cause == LAG_CAUSE_SHIFT)
        shift_ms = fmax (shift_ms, load->added_ms - load->queue_ms);
    }
  /* A change of route, and perhaps one back, is no path that keeps moving. */
  if (self->result->path.n_events[LAG_PATH_REROUTE] > 0 &&
      lag_analysis_has (self, LAG_TRAIT_ENDLESS) &&
      self->result->path.n_events[LAG_PATH_REROUTE] <= 2)
    return;
  if (shift_ms == 0 || lag_result_find_warning (self->result, "cross_traffic") != NULL ||
      lag_result_find_warning (self->result, "route_changed") != NULL)
    return;

  finding = lag_analysis_add_finding (self,
                                      baseline->shifts
                                          ? lag_analysis_place (self, lag_analysis_measure_shift_ms)
                                          : LAG_SITE_UNKNOWN,
                                      LAG_NO_DIRECTION);
  lag_values_set (&finding->figures, "shift_ms", shift_ms);
  lag_values_set (&finding->figures, "low_ms", baseline->low_ms);
}

/* The spikes that the user's own connection has to answer for. A level of a shifting path is none.
 */
static GArray *
list_own_spikes (const LagAnalysis *self)
{
  const LagResult *result = self->result;
  const LagFinding *shift = lag_result_find (result, "shifting_baseline");
  double least_ms =
      shift != NULL ? lag_values_get (&shift->figures, "shift_ms") + 2 * LAG_BLOAT_MS : 0;
  GArray *own = g_array_new (FALSE, FALSE, sizeof (LagMark));

  for (guint i = 0; i < result->spikes->len; i++)
    {
      LagMark spike = g_array_index (result->spikes, LagMark, i);

      /* Release 1.0 kept only the place. */
      if (spike.site == LAG_SITE_UNKNOWN)
        spike.site =
            lag_queue_get_site (spike.place, self->recording->gateway.rollups->len > 0,
                                lag_recording_get_medium_at (self->recording, spike.start_ms));
      if (spike.place != LAG_QUEUE_REMOTE && spike.peak_ms >= least_ms &&
          lag_spike_is_felt (&spike))
        g_array_append_val (own, spike);
    }

  return own;
}

/* Every line has a small spike now and then. */
static gboolean
are_troublesome (const LagAnalysis *self, GArray *spikes)
{
  for (guint i = 0; i < spikes->len; i++)
    {
      const LagMark *spike = &g_array_index (spikes, LagMark, i);

      if (spike->peak_ms >= SERIOUS_SPIKE_MS || spike->end_ms - spike->start_ms >= LAG_DROPOUT_MS)
        return TRUE;
    }
  return spikes->len >= 2 && spikes->len >= self->result->measured_ms / RARE_SPIKE_GAP_MS;
}

gboolean
lag_analysis_has_troublesome_spikes (const LagAnalysis *self)
{
  g_autoptr (GArray) spikes = list_own_spikes (self);

  return are_troublesome (self, spikes);
}

/* Those with a named cause are left to its finding. */
static GArray *
drop_explained (GArray *marks)
{
  for (guint i = marks->len; i > 0; i--)
    if (lag_culprit_is_named (g_array_index (marks, LagMark, i - 1).why.cause))
      g_array_remove_index (marks, i - 1);
  return marks;
}

static double
measure_ping_gap_ms (const LagAnalysis *self)
{
  g_autoptr (GArray) pings = lag_series_watched (
      lag_analysis_trace (self, self->result->main_server), -INFINITY, INFINITY);

  return lag_series_gap_ms (pings);
}

static void
add_spikes (LagAnalysis *self, gboolean periodic)
{
  g_autoptr (GArray) spikes = drop_explained (list_own_spikes (self));
  g_autoptr (GArray) starts = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) peaks = g_array_new (FALSE, FALSE, sizeof (double));
  LagFinding *finding = NULL;
  double period_ms;

  if (!are_troublesome (self, spikes))
    return;

  for (guint i = 0; i < spikes->len; i++)
    {
      g_array_append_val (starts, g_array_index (spikes, LagMark, i).start_ms);
      g_array_append_val (peaks, g_array_index (spikes, LagMark, i).peak_ms);
    }
  period_ms =
      lag_incidents_find_period_ms (starts, self->result->measured_ms, measure_ping_gap_ms (self));
  if ((!isnan (period_ms)) != periodic)
    return;

  finding = add_counted (self, spikes);
  lag_values_set (&finding->figures, "peak_ms", lag_stats_percentile (peaks, 50));
  if (periodic)
    lag_values_set (&finding->figures, "period_s", period_ms / 1000);
  if (spikes->len > 2 && lag_stats_percentile (peaks, 50) >= SERIOUS_SPIKE_MS)
    finding->tone = LAG_TONE_SERIOUS;
}

/* The grade looks at the p90, and the scores at the p95. Returns the peak of a rise between the two
 * that fails a score, or NAN. */
static double
find_failing_peak_ms (const LagResult *result)
{
  double peak_ms = NAN;

  for (LagApp app = 0; app < LAG_N_APPS; app++)
    {
      const LagQoo *qoo = &result->qoo[app];
      const LagPhaseResult *phase = &result->loaded[qoo->direction];

      if (qoo->score < LAG_FAILING_SCORE && qoo->limit == LAG_LIMIT_LATENCY &&
          phase->added_ms < LAG_BLOAT_MS && phase->p95_ms >= phase->p90_ms + LAG_BLOAT_MS)
        peak_ms = fmax (peak_ms, phase->p99_ms - result->idle.p50_ms);
    }

  return peak_ms;
}

/* Stalls that follow each other for a while are heard in a call, even where no scored phase met
 * them. In a bloated line they may be the queue's own doing. */
static gboolean
has_run_of_stalls (const LagResult *result)
{
  return result->baseline.most_in_a_row >= RUN_OF_STALLS &&
         result->baseline.stall_ms >= 2 * LAG_BLOAT_MS &&
         !(fmax (result->loads[LAG_DOWN].queue_ms, result->loads[LAG_UP].queue_ms) >= LAG_BLOAT_MS);
}

/* Under load, spikes are told from the queue by their shape. Odd ones matter when they made the
 * rise, fail a score or come in a run. */
static void
add_stalls (LagAnalysis *self, gboolean periodic)
{
  const LagResult *result = self->result;
  const LagBaseline *baseline = &result->baseline;
  g_autoptr (GArray) unexplained = drop_explained (g_array_copy (self->stalls));
  LagFinding *finding = NULL;
  double failing_ms = find_failing_peak_ms (result);
  gboolean made_rise = !isnan (failing_ms) || result->loads[LAG_DOWN].cause == LAG_CAUSE_STALLS ||
                       result->loads[LAG_UP].cause == LAG_CAUSE_STALLS;

  if ((!isnan (baseline->period_ms)) != periodic ||
      (2 * unexplained->len < self->stalls->len && baseline->stall_ms >= 2 * LAG_BLOAT_MS) ||
      !(periodic || ((made_rise || has_run_of_stalls (result)) && !self->gateway_unsteady)))
    return;

  finding = lag_analysis_add_finding (
      self, lag_analysis_place (self, lag_analysis_measure_stall_ms), LAG_NO_DIRECTION);
  lag_values_set (&finding->figures, "count", MAX (baseline->stalls->len, 1));
  lag_values_set (&finding->figures, "peak_ms",
                  baseline->stalls->len > 0 ? baseline->stall_ms : failing_ms);
  if (periodic)
    lag_values_set (&finding->figures, "period_s", baseline->period_ms / 1000);
}

static void
find_periodic_spikes (LagAnalysis *self)
{
  add_spikes (self, TRUE);
  add_stalls (self, TRUE);
}

static void
find_delay_spikes (LagAnalysis *self)
{
  add_spikes (self, FALSE);
  add_stalls (self, FALSE);
}

const LagRule lag_incident_rules[] = {
  { "dropout", LAG_TONE_SERIOUS, 90, find_dropout },
  { "radio_sleep", LAG_TONE_MILD, 58, find_radio_sleep },
  { "shifting_baseline", LAG_TONE_MILD, 59, find_shifting_baseline },
  { "periodic_spikes", LAG_TONE_MILD, 57, find_periodic_spikes },
  { "delay_spikes", LAG_TONE_MILD, 56, find_delay_spikes },
  { NULL },
};
