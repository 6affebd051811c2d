/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "recording/lag-series.h"

#include "base/lag-stats.h"

#include <math.h>

#define N_KINDS (LAG_PING_GATEWAY + 1)
#define METHOD_INTERVAL_MS 250.0
#define TIMER_SLACK_MS 25.0
#define ROUND_PROBES 4
#define ROUND_MS 175.0 /* Between the fourth probe, at 150 ms, and the next round's first. */
#define FENCE_IQRS 1.5
#define SETTLED_FOR_MS 500.0
#define UDP_HOLDS_MS 3000.0
#define SLICE_MS 10.0
#define MAX_SLICES 32

static const LagPing *
ping_at (GArray *series, guint index)
{
  return &g_array_index (series, LagPing, index);
}

static GArray *
select_series (const LagTrace *trace, double start_ms, double end_ms, gboolean server_first)
{
  GArray *series = g_array_new (FALSE, FALSE, sizeof (LagPing));
  guint first = lag_trace_find (trace, start_ms);
  guint end = lag_trace_find (trace, end_ms);
  guint answered[N_KINDS] = { 0 };
  guint sent[N_KINDS] = { 0 };
  guint kind = LAG_PING_UDP;

  for (guint i = first; i < end; i++)
    {
      if (!lag_ping_is_for_method (ping_at (trace->pings, i)))
        continue;
      sent[ping_at (trace->pings, i)->kind]++;
      if (ping_at (trace->pings, i)->fate == LAG_FATE_ANSWERED)
        answered[ping_at (trace->pings, i)->kind]++;
    }

  for (guint each = LAG_PING_UDP + 1; each < N_KINDS; each++)
    if (answered[each] > answered[kind] || (answered[kind] == 0 && sent[each] > sent[kind]))
      kind = each;
  if (sent[kind] == 0 || (server_first && sent[LAG_PING_SERVER] > 0))
    kind = LAG_PING_SERVER;

  for (guint i = first; i < end; i++)
    if (ping_at (trace->pings, i)->kind == kind &&
        lag_ping_is_for_method (ping_at (trace->pings, i)))
      g_array_append_vals (series, ping_at (trace->pings, i), 1);
  return series;
}

GArray *
lag_series_probes (const LagTrace *trace, double start_ms, double end_ms)
{
  return select_series (trace, start_ms, end_ms, FALSE);
}

GArray *
lag_series_pings (const LagTrace *trace, double start_ms, double end_ms)
{
  return select_series (trace, start_ms, end_ms, TRUE);
}

GArray *
lag_series_of_kind (const LagTrace *trace, LagPingKind kind, double start_ms, double end_ms)
{
  GArray *series = g_array_new (FALSE, FALSE, sizeof (LagPing));

  for (guint i = lag_trace_find (trace, start_ms), end = lag_trace_find (trace, end_ms); i < end;
       i++)
    if (ping_at (trace->pings, i)->kind == kind &&
        ping_at (trace->pings, i)->fate != LAG_FATE_REFUSED)
      g_array_append_vals (series, ping_at (trace->pings, i), 1);

  return series;
}

GArray *
lag_series_watched (const LagTrace *trace, double start_ms, double end_ms)
{
  GArray *series = g_array_new (FALSE, FALSE, sizeof (LagPing));
  double udp_ms = -INFINITY;
  double tried_ms = -INFINITY;

  for (guint i = lag_trace_find (trace, start_ms - UDP_HOLDS_MS),
             end = lag_trace_find (trace, end_ms);
       i < end; i++)
    {
      const LagPing *ping = ping_at (trace->pings, i);

      if (ping->kind == LAG_PING_UDP)
        tried_ms = ping->sent_ms;
      if (ping->kind == LAG_PING_UDP && ping->fate == LAG_FATE_ANSWERED)
        udp_ms = ping->sent_ms;
      /* After a load of the world test they are not lost, but over: only those for loss go on. */
      if (ping->kind == LAG_PING_DENSE && ping->sent_ms > tried_ms + ROUND_MS)
        udp_ms = -INFINITY;
      if (ping->sent_ms >= start_ms && lag_ping_is_for_method (ping) &&
          (ping->kind != LAG_PING_SERVER || ping->sent_ms > udp_ms + UDP_HOLDS_MS))
        g_array_append_vals (series, ping, 1);
    }

  return series;
}

GArray *
lag_series_select (GArray *series, GArray *spans, gboolean inside)
{
  GArray *selected = g_array_new (FALSE, FALSE, sizeof (LagPing));
  guint next = 0;

  for (guint i = 0; i < series->len; i++)
    {
      double sent_ms = ping_at (series, i)->sent_ms;

      while (next < spans->len && g_array_index (spans, LagSpan, next).end_ms <= sent_ms)
        next++;
      if ((next < spans->len && g_array_index (spans, LagSpan, next).start_ms <= sent_ms) == inside)
        g_array_append_vals (selected, ping_at (series, i), 1);
    }

  return selected;
}

GArray *
lag_series_rtts (GArray *series)
{
  GArray *rtts = g_array_sized_new (FALSE, FALSE, sizeof (double), series->len);

  for (guint i = 0; i < series->len; i++)
    if (ping_at (series, i)->fate == LAG_FATE_ANSWERED)
      g_array_append_val (rtts, ping_at (series, i)->rtt_ms);

  return rtts;
}

guint
lag_series_count_lost (GArray *series)
{
  guint n_lost = 0;

  for (guint i = 0; i < series->len; i++)
    if (ping_at (series, i)->fate != LAG_FATE_ANSWERED)
      n_lost++;
  return n_lost;
}

double
lag_series_percentile (GArray *series, double percent)
{
  g_autoptr (GArray) rtts = lag_series_rtts (series);

  return lag_stats_percentile (rtts, percent);
}

LagSpread
lag_series_spread (GArray *series)
{
  g_autoptr (GArray) rtts = lag_series_rtts (series);

  return lag_stats_spread (rtts);
}

/* Adds a stretch of time in which the round trip moves evenly from one value to another. */
static void
add_ramp (GArray *weighted, double from_ms, double to_ms, double length_ms)
{
  guint n_slices = (guint) fmin (fmax (round (length_ms / SLICE_MS), 1), MAX_SLICES);

  for (guint i = 0; i < n_slices; i++)
    {
      LagWeighted slice = { from_ms + (to_ms - from_ms) * i / n_slices, length_ms / n_slices };

      g_array_append_val (weighted, slice);
    }
}

double
lag_series_percentile_by_time (GArray *series, double percent)
{
  g_autoptr (GArray) weighted = g_array_new (FALSE, FALSE, sizeof (LagWeighted));
  double gap_ms = METHOD_INTERVAL_MS;

  for (guint i = 0; i < series->len; i++)
    {
      const LagPing *ping = ping_at (series, i);
      const LagPing *next = ping_at (series, MIN (i + 1, series->len - 1));
      /* A longer gap than the ping accounts for is time without pings, which nothing stands for. */
      double reach_ms = ping->rtt_ms + METHOD_INTERVAL_MS;

      /* The last ping has no next, and weighs as much as the one before it. */
      if (next != ping)
        gap_ms = next->sent_ms - ping->sent_ms;
      if (ping->fate != LAG_FATE_ANSWERED)
        continue;
      if (next->fate == LAG_FATE_ANSWERED && gap_ms <= reach_ms)
        add_ramp (weighted, ping->rtt_ms, next->rtt_ms, gap_ms);
      else
        g_array_append_vals (weighted, &(LagWeighted){ ping->rtt_ms, fmin (gap_ms, reach_ms) }, 1);
    }

  return lag_stats_weighted_percentile (weighted, percent);
}

GArray *
lag_series_thin (GArray *series)
{
  GArray *thinned = g_array_new (FALSE, FALSE, sizeof (LagPing));
  double due_ms = -INFINITY;

  for (guint i = 0; i < series->len; i++)
    if (ping_at (series, i)->sent_ms >= due_ms - TIMER_SLACK_MS)
      {
        g_array_append_vals (thinned, ping_at (series, i), 1);
        due_ms = fmax (due_ms, ping_at (series, i)->sent_ms) + METHOD_INTERVAL_MS;
      }

  return thinned;
}

double
lag_series_jitter_ms (GArray *series)
{
  g_autoptr (GArray) rtts = lag_series_rtts (series);
  double sum_ms = 0;

  if (rtts->len < 2)
    return NAN;

  for (guint i = 1; i < rtts->len; i++)
    sum_ms += fabs (g_array_index (rtts, double, i) - g_array_index (rtts, double, i - 1));
  return sum_ms / (rtts->len - 1);
}

/* Nearest rank is too coarse for four values: it would make the lowest one a quartile. */
static double
interpolate (const double *sorted, guint n, double fraction)
{
  double position = fraction * (n - 1);
  guint below = (guint) position;

  return sorted[below] + (position - below) * (sorted[MIN (below + 1, n - 1)] - sorted[below]);
}

static double
reduce_round (const double *sorted, guint n, guint *n_filtered)
{
  double lower = interpolate (sorted, n, 0.25);
  double upper = interpolate (sorted, n, 0.75);
  double margin = FENCE_IQRS * (upper - lower);
  guint first = 0;
  guint end = n;

  while (first + 1 < end && sorted[first] < lower - margin)
    first++;
  while (first + 1 < end && sorted[end - 1] > upper + margin)
    end--;
  if (n_filtered != NULL)
    *n_filtered += n - (end - first);
  return interpolate (sorted + first, end - first, 0.5);
}

GArray *
lag_series_rounds (GArray *series, guint *n_filtered)
{
  GArray *rounds = g_array_new (FALSE, FALSE, sizeof (LagSample));

  for (guint i = 0; i < series->len;)
    {
      LagSample round = { .time_ms = ping_at (series, i)->sent_ms };
      guint end = MIN (i + ROUND_PROBES, series->len);
      double sorted[ROUND_PROBES] = { 0 };
      guint n = 0;

      for (; i < end && ping_at (series, i)->sent_ms - round.time_ms < ROUND_MS; i++)
        if (ping_at (series, i)->fate == LAG_FATE_ANSWERED)
          {
            guint slot = n++;

            for (; slot > 0 && sorted[slot - 1] > ping_at (series, i)->rtt_ms; slot--)
              sorted[slot] = sorted[slot - 1];
            sorted[slot] = ping_at (series, i)->rtt_ms;
          }

      if (n > 0)
        {
          round.value = reduce_round (sorted, n, n_filtered);
          g_array_append_val (rounds, round);
        }
    }

  return rounds;
}

double
lag_series_round_percentile (GArray *series, double percent)
{
  g_autoptr (GArray) rounds = lag_series_rounds (series, NULL);

  return lag_stats_sample_percentile (rounds, -INFINITY, INFINITY, percent);
}

double
lag_series_calm_limit_ms (double idle_ms)
{
  return idle_ms + fmax (5, idle_ms / 10);
}

double
lag_trace_settled_ms (const LagTrace *trace,
                      double idle_start_ms,
                      double idle_end_ms,
                      double from_ms)
{
  g_autoptr (GArray) idle = lag_series_probes (trace, idle_start_ms, idle_end_ms);
  /* A probe left over from a load must not displace the kind of ping that the idle span has. */
  g_autoptr (GArray) after = select_series (
      trace, from_ms, INFINITY, idle->len > 0 && ping_at (idle, 0)->kind == LAG_PING_SERVER);
  g_autoptr (GArray) rounds = lag_series_rounds (after, NULL);
  double limit_ms = lag_series_calm_limit_ms (lag_series_round_percentile (idle, 90));
  double calm_since_ms = NAN;

  for (guint i = 0; i < rounds->len; i++)
    {
      const LagSample *round = &g_array_index (rounds, LagSample, i);

      if (!(round->value <= limit_ms))
        calm_since_ms = NAN;
      else if (isnan (calm_since_ms))
        calm_since_ms = round->time_ms;
      else if (round->time_ms - calm_since_ms >= SETTLED_FOR_MS)
        return calm_since_ms;
    }

  return NAN;
}

double
lag_series_gap_ms (GArray *series)
{
  g_autoptr (GArray) gaps = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 1; i < series->len; i++)
    g_array_append_vals (
        gaps, &(double){ ping_at (series, i)->sent_ms - ping_at (series, i - 1)->sent_ms }, 1);

  return lag_stats_percentile (gaps, 50);
}
