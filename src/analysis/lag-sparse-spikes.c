/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-sparse-spikes.h"

#include <math.h>

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-score.h"
#include "analysis/lag-slow-pings.h"
#include "recording/lag-series.h"

#define SPARSE_GAP_MS 800.0

/* A little more than the time from one server's ping to the next one's. */
#define JOIN_MS 1500.0

/* A router is often slow with its own answers, so it bears witness only for the same moment. */
#define SAME_MOMENT_MS 300.0
#define SAME_ROUND_MS 50.0

gboolean
lag_pings_are_sparse (const LagRecording *recording)
{
  g_autoptr (GArray) gaps = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < recording->servers->len && recording->servers->len > 1; i++)
    {
      g_autoptr (GArray) pings =
          lag_series_watched (&lag_recording_get_server (recording, i)->trace, -INFINITY, INFINITY);

      for (guint j = 1; j < pings->len; j++)
        g_array_append_vals (gaps,
                             &(double){ g_array_index (pings, LagPing, j).sent_ms -
                                        g_array_index (pings, LagPing, j - 1).sent_ms },
                             1);
    }
  return lag_stats_percentile (gaps, 50) >= SPARSE_GAP_MS * MAX (recording->servers->len, 3);
}

static double
find_usual_at (GArray *hop_pings, guint ttl)
{
  g_autoptr (GArray) rtts = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < hop_pings->len; i++)
    if (g_array_index (hop_pings, LagHopPing, i).ttl == ttl &&
        !isnan (g_array_index (hop_pings, LagHopPing, i).rtt_ms))
      g_array_append_val (rtts, g_array_index (hop_pings, LagHopPing, i).rtt_ms);
  return lag_stats_percentile (rtts, 25);
}

/* A round counts with the lesser rise of its two farthest answers from beyond the router. */
static void
add_hop_rises (const LagRecording *recording, GArray *rises)
{
  GArray *pings = recording->path.hop_pings;
  double usual_ms[LAG_MAX_TTL + 1];

  for (guint ttl = 0; ttl <= LAG_MAX_TTL; ttl++)
    usual_ms[ttl] = ttl >= 2 ? find_usual_at (pings, ttl) : (double) NAN;

  for (guint i = 0; i < pings->len;)
    {
      LagSlowPing rise = { g_array_index (pings, LagHopPing, i).sent_ms, NAN, NAN,
                           recording->servers->len };
      double before_ms = NAN;

      for (; i < pings->len &&
             g_array_index (pings, LagHopPing, i).sent_ms < rise.sent_ms + SAME_ROUND_MS;
           i++)
        {
          const LagHopPing *ping = &g_array_index (pings, LagHopPing, i);
          double added_ms = ping->rtt_ms - usual_ms[MIN (ping->ttl, LAG_MAX_TTL)];

          if (isnan (added_ms))
            continue;
          rise.rtt_ms = ping->rtt_ms;
          rise.added_ms = fmin (added_ms, before_ms);
          before_ms = added_ms;
        }
      if (lag_ping_is_slow (rise.added_ms, rise.rtt_ms - rise.added_ms))
        g_array_append_val (rises, rise);
    }
}

/* The median over the rises of what the router's pings beside each rose by, or NAN. */
static double
measure_gateway_ms (const LagRecording *recording,
                    double usual_ms,
                    const LagSlowPing *rises,
                    guint n_rises)
{
  g_autoptr (GArray) beside = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < n_rises; i++)
    {
      g_autoptr (GArray) rtts =
          lag_trace_rtts (&recording->gateway, rises[i].sent_ms - SAME_MOMENT_MS,
                          rises[i].sent_ms + SAME_MOMENT_MS);

      if (rtts->len > 0)
        g_array_append_vals (beside, &(double){ lag_stats_percentile (rtts, 100) - usual_ms }, 1);
    }
  return lag_stats_percentile (beside, 50);
}

/* The spike is as high as its second witness says. NAN without one. */
static LagMark
judge (const LagRecording *recording,
       const double *usual_ms,
       const LagSlowPing *rises,
       guint n_rises)
{
  LagMark spike = { LAG_MARK_SPIKE, rises[0].sent_ms, rises[0].sent_ms, NAN };
  double gateway_ms =
      measure_gateway_ms (recording, usual_ms[recording->servers->len], rises, n_rises);
  const LagSlowPing *highest = rises;
  guint n_others;

  for (const LagSlowPing *rise = rises; rise < rises + n_rises; rise++)
    {
      spike.end_ms = fmax (spike.end_ms, rise->sent_ms + rise->rtt_ms);
      highest = rise->added_ms > highest->added_ms ? rise : highest;
    }
  for (const LagSlowPing *rise = rises; rise < rises + n_rises; rise++)
    if (rise->witness != highest->witness)
      spike.peak_ms = fmax (spike.peak_ms, rise->added_ms);

  n_others = isnan (spike.peak_ms) ? 0U : 1U;
  if (gateway_ms >= LAG_BLOAT_MS)
    spike.peak_ms = fmax (spike.peak_ms, fmin (gateway_ms, highest->added_ms));
  spike.place = lag_queue_decide (spike.peak_ms, gateway_ms, n_others, n_others);
  spike.site =
      lag_queue_get_site (spike.place, lag_queue_spares_gateway (spike.peak_ms, gateway_ms),
                          lag_recording_get_medium_at (recording, spike.start_ms));
  return spike;
}

GArray *
lag_sparse_spikes_list (const LagRecording *recording, const double *usual_ms)
{
  g_autoptr (GArray) rises = lag_slow_pings_list (recording, usual_ms);
  GArray *spikes = g_array_new (FALSE, FALSE, sizeof (LagMark));

  add_hop_rises (recording, rises);
  g_array_sort (rises, lag_stats_compare);
  for (guint first = 0, end = 1; first < rises->len; first = end++)
    {
      const LagSlowPing *all = &g_array_index (rises, LagSlowPing, 0);
      LagMark spike;

      while (end < rises->len &&
             all[end].sent_ms <= all[end - 1].sent_ms + all[end - 1].added_ms + JOIN_MS)
        end++;
      spike = judge (recording, usual_ms, all + first, end - first);
      if (!isnan (spike.peak_ms))
        g_array_append_val (spikes, spike);
    }
  return spikes;
}

static gboolean
rose (const LagTrace *trace, LagSpan span)
{
  g_autoptr (GArray) rtts = lag_trace_rtts (trace, span.start_ms, span.end_ms);

  return lag_stats_percentile (rtts, 100) - lag_stats_percentile (rtts, 25) >= 2 * LAG_BLOAT_MS;
}

gboolean
lag_sparse_spikes_are_suspected (const LagRecording *recording, LagSpan span)
{
  for (guint i = 0; i < recording->servers->len; i++)
    if (rose (&lag_recording_get_server (recording, i)->trace, span))
      return TRUE;
  return rose (&recording->gateway, span);
}
