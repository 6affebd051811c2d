/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-causes.h"
#include "analysis/lag-incidents.h"
#include "analysis/lag-score.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

/* What the delay does by itself. The methods take one idle figure for granted, and on many lines
 * there is none: the path shifts, the radio sleeps, or everything stalls now and then. */

/* A sleeping radio makes each ping wait for another part of the beacon's period. */
#define MIN_SLEEP_STEP_MS 10.0
#define MIN_SLEEP_MS 15.0
#define MIN_SLEEP_STEPS 14
#define WAKING_MS 1500.0

/* A queue grows by degrees. A stall leaps from one ping to the next, and is gone as quickly. */
#define MIN_STALL_MS 40.0
#define STALL_PACKETS 4
#define PACKET_BITS 12000.0
#define STALL_END_MS 300.0
#define STALL_JOIN_MS 1000.0
#define AROUND_MS 3000.0

static void
add_span (GArray *spans, double start_ms, double end_ms)
{
  if (end_ms > start_ms)
    g_array_append_vals (spans, &(LagSpan){ start_ms, end_ms }, 1);
}

/* A queue takes its own length to drain. */
static double
find_drained_ms (const LagTrace *trace, double end_ms)
{
  g_autoptr (GArray) last =
      lag_series_watched (trace, end_ms - 2 * LAG_BUCKET_MS, end_ms + LAG_BUCKET_MS);
  g_autoptr (GArray) earlier = lag_series_watched (trace, end_ms - LAG_PING_TIMEOUT_MS, end_ms);
  double rtt_ms = lag_series_percentile (last, 100);

  return end_ms + (isnan (rtt_ms) ? fmin (lag_series_percentile (earlier, 100), LAG_PING_TIMEOUT_MS)
                                  : rtt_ms);
}

/* What the far end had already written goes on arriving after a transfer has been dropped. */
static double
find_transfer_end_ms (LagAnalysis *self, const LagTransfer *transfer)
{
  GArray *phases = self->recording->phases;
  double end_ms = lag_analysis_end_ms (self, transfer->end_ms);

  for (guint i = phases->len; transfer->dropped && i > 0; i--)
    if (g_array_index (phases, LagPhase, i - 1).start_ms < end_ms - LAG_BUCKET_MS)
      return fmax (end_ms,
                   lag_analysis_end_ms (self, g_array_index (phases, LagPhase, i - 1).end_ms));
  return end_ms;
}

static void
find_quiet_spans (LagAnalysis *self, const LagTrace *trace)
{
  const LagRecording *recording = self->recording;
  g_autoptr (GArray) busy = g_array_new (FALSE, FALSE, sizeof (LagSpan));
  g_autoptr (GArray) own_loads = lag_incidents_select (recording, LAG_MARK_OWN_LOAD);
  double from_ms = fmax (self->idle_start_ms, 0);

  for (guint i = 0; i < recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (recording, i);

      /* Its first bytes are on their way before they are counted. */
      add_span (busy, transfer->start_ms - LAG_BUCKET_MS,
                find_drained_ms (trace, find_transfer_end_ms (self, transfer)));
    }
  /* The probes that go with one of the world test's loads begin before it and outlast it. */
  for (guint i = 0; i < recording->phases->len; i++)
    {
      const LagPhase *phase = &g_array_index (recording->phases, LagPhase, i);

      if (phase->kind == LAG_PHASE_LOAD)
        add_span (busy, phase->start_ms - LAG_BUCKET_MS,
                  lag_analysis_end_ms (self, phase->end_ms) + LAG_BUCKET_MS);
    }
  for (guint i = 0; i < own_loads->len; i++)
    add_span (busy, g_array_index (own_loads, LagMark, i).start_ms,
              find_drained_ms (
                  trace, lag_analysis_end_ms (self, g_array_index (own_loads, LagMark, i).end_ms)));
  /* What a scan or another program's transfer delays or loses is no fault of the line. */
  for (guint i = 0; i < self->result->spikes->len; i++)
    {
      const LagMark *spike = &g_array_index (self->result->spikes, LagMark, i);

      if (lag_culprit_excuses_loss (spike->why.cause))
        add_span (busy, spike->start_ms - 2 * LAG_BUCKET_MS, spike->end_ms + 2 * LAG_BUCKET_MS);
    }
  g_array_sort (busy, lag_stats_compare);

  for (guint i = 0; i < busy->len; i++)
    {
      add_span (self->quiet, from_ms, g_array_index (busy, LagSpan, i).start_ms);
      from_ms = fmax (from_ms, g_array_index (busy, LagSpan, i).end_ms);
    }
  add_span (self->quiet, from_ms, recording->duration_ms);
}

/* The median change from one ping to the next, which a stall here and there leaves alone. */
static double
typical_step_ms (GArray *series)
{
  g_autoptr (GArray) rtts = lag_series_rtts (series);
  g_autoptr (GArray) steps = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 1; i < rtts->len; i++)
    g_array_append_vals (
        steps,
        &(double){ fabs (g_array_index (rtts, double, i) - g_array_index (rtts, double, i - 1)) },
        1);

  return steps->len >= MIN_SLEEP_STEPS ? lag_stats_percentile (steps, 50) : (double) NAN;
}

double
lag_analysis_measure_sleep_ms (const LagAnalysis *self, const LagTrace *trace)
{
  g_autoptr (GArray) all = lag_series_watched (trace, -INFINITY, INFINITY);
  g_autoptr (GArray) quiet = lag_series_select (all, self->quiet, TRUE);

  return lag_series_percentile (quiet, 50) - lag_series_percentile (quiet, 2);
}

/* Any other jitter goes on under load, or grows, between pings that are as far apart. */
static void
find_sleep (LagAnalysis *self, GArray *all)
{
  LagBaseline *baseline = &self->result->baseline;
  g_autoptr (GArray) quiet = lag_series_select (all, self->quiet, TRUE);
  g_autoptr (GArray) busy = lag_series_select (all, self->quiet, FALSE);
  g_autoptr (GArray) as_often =
      lag_analysis_has (self, LAG_TRAIT_ONE_SERVER) ? g_array_ref (busy) : lag_series_thin (busy);
  double quiet_step_ms = typical_step_ms (quiet);
  double floor_ms = fmin (lag_series_percentile (quiet, 2), lag_series_percentile (busy, 1));
  double median_ms = lag_series_percentile (quiet, 50);

  if (quiet_step_ms >= MIN_SLEEP_STEP_MS && typical_step_ms (as_often) <= quiet_step_ms / 4 &&
      median_ms >= floor_ms + MIN_SLEEP_MS)
    {
      baseline->awake_ms = floor_ms;
      baseline->asleep_ms = median_ms;
    }
}

/* On a slow line, a few packets of our own load make a leap too. */
static double
get_least_stall_ms (const LagAnalysis *self, double time_ms)
{
  double mbps = NAN;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      double start_ms = time_ms - 2 * AROUND_MS;
      double end_ms = time_ms + 2 * AROUND_MS;

      if (!isnan (lag_rates_mean_mbps (self->recording, direction, time_ms - AROUND_MS / 3,
                                       time_ms + LAG_BUCKET_MS)))
        mbps = fmin (mbps, lag_rates_mean_mbps (self->recording, direction, start_ms, end_ms));
    }

  return fmax (MIN_STALL_MS, STALL_PACKETS * PACKET_BITS / (mbps * 1000));
}

/* A sleeping radio makes leaps of its own, until a load has woken it. */
static gboolean
is_awake (const LagAnalysis *self, double time_ms)
{
  gboolean awake = isnan (self->result->baseline.awake_ms);

  for (guint i = 0; !awake && i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);

      awake = isnan (transfer->pace_mbps) && time_ms >= transfer->start_ms + WAKING_MS &&
              time_ms < lag_analysis_end_ms (self, transfer->end_ms) - WAKING_MS;
    }

  return awake;
}

static gboolean
falls_back (GArray *pings, guint peak, double before_ms)
{
  const LagPing *first = &g_array_index (pings, LagPing, peak);
  double leap_ms = first->rtt_ms - before_ms;

  /* A stall holds up the next ping too. One that passes shows that this one was resent. */
  if (peak + 1 < pings->len && first[1].sent_ms <= first->sent_ms + leap_ms / 3 &&
      first[1].rtt_ms <= before_ms + leap_ms / 3)
    return FALSE;

  for (guint i = peak + 1; i < pings->len && g_array_index (pings, LagPing, i).sent_ms <=
                                                 first->sent_ms + leap_ms + STALL_END_MS;
       i++)
    if (g_array_index (pings, LagPing, i).rtt_ms <= before_ms + leap_ms / 3)
      return TRUE;

  return FALSE;
}

static void
find_stalls (LagAnalysis *self, GArray *pings)
{
  LagBaseline *baseline = &self->result->baseline;
  GArray *stalls = baseline->stalls;
  g_autoptr (GArray) leaps = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) starts = g_array_new (FALSE, FALSE, sizeof (double));
  double before_ms = NAN;
  guint n_in_a_row = 0;

  for (guint i = 0; i < pings->len; i++)
    {
      const LagPing *ping = &g_array_index (pings, LagPing, i);
      LagSpan *last = stalls->len > 0 ? &g_array_index (stalls, LagSpan, stalls->len - 1) : NULL;
      double leap_ms = ping->rtt_ms - before_ms;

      if (leap_ms >= MIN_STALL_MS && is_awake (self, ping->sent_ms) &&
          leap_ms >= get_least_stall_ms (self, ping->sent_ms) && falls_back (pings, i, before_ms) &&
          !lag_loss_is_resend (self->recording, self->result->main_server, ping))
        {
          g_array_append_val (leaps, leap_ms);
          if (last != NULL && ping->sent_ms <= last->end_ms + STALL_JOIN_MS)
            last->end_ms = ping->sent_ms + leap_ms + STALL_END_MS;
          else
            {
              add_span (stalls, ping->sent_ms - STALL_END_MS,
                        ping->sent_ms + leap_ms + STALL_END_MS);
              g_array_append_val (starts, ping->sent_ms);
              n_in_a_row = 0;
            }
          n_in_a_row++;
          baseline->most_in_a_row = MAX (baseline->most_in_a_row, n_in_a_row);
        }
      if (ping->fate == LAG_FATE_ANSWERED)
        before_ms = ping->rtt_ms;
    }

  baseline->stall_ms = lag_stats_percentile (leaps, 75);
  baseline->period_ms = lag_incidents_find_period_ms (starts, self->recording->duration_ms, 0);
}

double
lag_analysis_measure_stall_ms (const LagAnalysis *self, const LagTrace *trace)
{
  GArray *stalls = self->result->baseline.stalls;
  g_autoptr (GArray) rises = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < stalls->len; i++)
    {
      const LagSpan *stall = &g_array_index (stalls, LagSpan, i);
      g_autoptr (GArray) during = lag_series_watched (trace, stall->start_ms, stall->end_ms);
      g_autoptr (GArray) before =
          lag_series_watched (trace, stall->start_ms - AROUND_MS, stall->start_ms);
      /* The very slowest of many pings over TCP was resent. */
      double rise_ms = lag_series_percentile (during, 97) - lag_series_percentile (before, 50);

      if (!isnan (rise_ms))
        g_array_append_val (rises, rise_ms);
    }

  /* A witness is pinged less often, and misses some. */
  return lag_stats_percentile (rises, 75);
}

void
lag_analysis_study_baseline (LagAnalysis *self)
{
  const LagTrace *trace = lag_analysis_trace (self, self->result->main_server);
  LagBaseline *baseline = &self->result->baseline;
  g_autoptr (GArray) pings = lag_series_watched (trace, fmax (self->idle_start_ms, 0), INFINITY);

  find_quiet_spans (self, trace);
  find_sleep (self, pings);
  if (isnan (baseline->awake_ms))
    baseline->shifts =
        lag_analysis_find_levels (self, trace, &baseline->low_ms, &baseline->high_ms);
  /* Without loads, the spikes say the same of all servers at once. */
  if (lag_analysis_has (self, LAG_TRAIT_LOADS))
    find_stalls (self, pings);
}

GArray *
lag_analysis_dup_calm (const LagAnalysis *self, GArray *series)
{
  g_autoptr (GArray) calm = lag_series_select (series, self->result->baseline.stalls, FALSE);

  return 4 * calm->len >= series->len ? g_steal_pointer (&calm) : g_array_copy (series);
}

double
lag_analysis_get_baseline_ms (const LagAnalysis *self, guint server, double idle_ms)
{
  const LagResult *result = self->result;

  if (isnan (result->baseline.awake_ms))
    return idle_ms;

  return server == result->main_server
             ? result->baseline.awake_ms
             : lag_series_percentile (g_ptr_array_index (self->idle, server), 2);
}

gboolean
lag_analysis_was_disturbed (const LagAnalysis *self, double start_ms, double end_ms)
{
  GArray *stalls = self->result->baseline.stalls;

  /* A single short stall costs a transfer next to nothing. */
  for (guint i = 0; i < stalls->len; i++)
    {
      const LagSpan *stall = &g_array_index (stalls, LagSpan, i);

      if (stall->start_ms <= end_ms && stall->end_ms >= start_ms &&
          stall->end_ms - stall->start_ms > STALL_JOIN_MS)
        return TRUE;
    }

  return lag_incidents_touch (self->result->dropouts, start_ms, end_ms);
}
