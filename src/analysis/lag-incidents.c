/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-incidents.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-dropouts.h"
#include "analysis/lag-score.h"
#include "analysis/lag-slow-pings.h"
#include "analysis/lag-sparse-spikes.h"
#include "base/lag-stats.h"
#include "recording/lag-series.h"

#include <math.h>

#define SPIKE_JOIN_MS 1000.0
#define LONE_SPIKE_MS 150.0
#define SAME_MOMENT_MS 10.0
#define RECENT_ROLLUPS 120

#define MIN_PERIOD_MS 3000.0
#define MAX_MOMENTS 64U
/* A spike is seen first by whichever ping happens to meet it. */
#define PERIOD_SLACK_MS 700.0
#define TIGHT_SLACK_MS 250.0

GArray *
lag_incidents_select (const LagRecording *recording, LagMarkKind kind)
{
  GArray *marks = g_array_new (FALSE, FALSE, sizeof (LagMark));

  for (guint i = 0; i < recording->marks->len; i++)
    if (g_array_index (recording->marks, LagMark, i).kind == kind)
      g_array_append_vals (marks, &g_array_index (recording->marks, LagMark, i), 1);
  return marks;
}

gboolean
lag_spike_is_felt (const LagMark *spike)
{
  return spike->peak_ms >= 2 * LAG_BLOAT_MS || spike->end_ms - spike->start_ms >= 2 * SPIKE_JOIN_MS;
}

int
lag_incidents_compare (gconstpointer a, gconstpointer b)
{
  return lag_stats_compare (&((const LagMark *) a)->start_ms, &((const LagMark *) b)->start_ms);
}

double
lag_incidents_total_ms (GArray *marks)
{
  double total_ms = 0;

  for (guint i = 0; i < marks->len; i++)
    total_ms +=
        g_array_index (marks, LagMark, i).end_ms - g_array_index (marks, LagMark, i).start_ms;

  return total_ms;
}

gboolean
lag_incidents_touch (GArray *marks, double start_ms, double end_ms)
{
  for (guint i = 0; i < marks->len; i++)
    {
      const LagMark *mark = &g_array_index (marks, LagMark, i);

      if (mark->start_ms <= end_ms && fmax (mark->start_ms, mark->end_ms) >= start_ms)
        return TRUE;
    }

  return FALSE;
}

/* The usual round trip. Recent roll-ups keep it down through a queue that stands for minutes. */
static double
usual_ms (const LagTrace *trace)
{
  g_autoptr (GArray) raw = lag_trace_rtts (trace, -INFINITY, INFINITY);
  g_autoptr (GArray) older = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = trace->rollups->len - MIN (trace->rollups->len, RECENT_ROLLUPS);
       i < trace->rollups->len; i++)
    if (!isnan (g_array_index (trace->rollups, LagRollup, i).p50_ms))
      g_array_append_val (older, g_array_index (trace->rollups, LagRollup, i).p50_ms);
  return fmin (lag_stats_percentile (raw, 25), lag_stats_percentile (older, 25));
}

/* The most that a trace's pings rose within a spike; NAN when it sent none that was answered. */
static double
peak_within (const LagTrace *trace, double usual, const LagMark *spike)
{
  g_autoptr (GArray) pings =
      lag_series_watched (trace, spike->start_ms - LAG_BUCKET_MS / 2, spike->end_ms);

  return fmax (
      lag_series_percentile (pings, 100) - usual,
      lag_slow_pings_get_echo_rise_ms (trace, spike->start_ms - LAG_BUCKET_MS / 2, spike->end_ms));
}

/* A stall lets go of everything at once, so a ping that left late in it barely waited. */
static gboolean
would_have_met (const LagTrace *trace, const LagMark *spike)
{
  g_autoptr (GArray) pings = lag_series_watched (
      trace, spike->start_ms - SAME_MOMENT_MS,
      fmax (spike->end_ms - spike->peak_ms, spike->start_ms + spike->peak_ms / 2));

  return pings->len > lag_series_count_lost (pings);
}

/* `usual` ends with the gateway's. */
static void
place_spike (const LagRecording *recording, const double *usual, LagMark *spike)
{
  guint n_servers = recording->servers->len;
  g_autoptr (GArray) shared = g_array_new (FALSE, FALSE, sizeof (double));
  double gateway_ms = peak_within (&recording->gateway, usual[n_servers], spike);
  guint n_heard = 0;

  if (!lag_queue_is_shared (spike->peak_ms, gateway_ms) &&
      !would_have_met (&recording->gateway, spike))
    gateway_ms = NAN;

  for (guint i = 0; i < n_servers; i++)
    {
      double added_ms =
          peak_within (&lag_recording_get_server (recording, i)->trace, usual[i], spike);

      if (isnan (added_ms))
        continue;
      n_heard++;
      if (added_ms >= spike->peak_ms)
        spike->server = i;
      if (lag_queue_is_shared (spike->peak_ms, added_ms))
        g_array_append_val (shared, added_ms);
    }

  /* The server with the peak is one of those heard, and one of those that shared it. */
  if (shared->len > 0)
    spike->place = lag_queue_decide (lag_stats_percentile (shared, 50), gateway_ms, n_heard - 1,
                                     shared->len - 1);

  /* The gateway is pinged less often. A spike that fell between its pings may have been there. */
  if (spike->place == LAG_QUEUE_ACCESS && isnan (gateway_ms) && !isnan (usual[n_servers]))
    spike->place = LAG_QUEUE_UNKNOWN;
  spike->site =
      lag_queue_get_site (spike->place, lag_queue_spares_gateway (spike->peak_ms, gateway_ms),
                          lag_recording_get_medium_at (recording, spike->start_ms));
}

static void
add_spike (GArray *spikes, const LagMark *spike)
{
  LagMark *last = spikes->len > 0 ? &g_array_index (spikes, LagMark, spikes->len - 1) : NULL;

  if (last == NULL || spike->start_ms > last->end_ms + SPIKE_JOIN_MS)
    g_array_append_vals (spikes, spike, 1);
  else
    {
      last->end_ms = fmax (last->end_ms, spike->end_ms);
      last->peak_ms = fmax (last->peak_ms, spike->peak_ms);
    }
}

static void
add_sparse_spikes (const LagRecording *recording,
                   const double *usual,
                   double before_ms,
                   GArray *explained,
                   GArray *spikes)
{
  g_autoptr (GArray) found = lag_sparse_spikes_list (recording, usual);

  for (guint i = 0; i < found->len; i++)
    {
      const LagMark *spike = &g_array_index (found, LagMark, i);

      if (spike->start_ms < before_ms &&
          !lag_incidents_touch (explained, spike->start_ms, spike->end_ms))
        add_spike (spikes, spike);
    }
}

void
lag_incidents_find_spikes (const LagRecording *recording, double before_ms, GArray *spikes)
{
  guint n_servers = recording->servers->len;
  g_autofree double *usual = g_new (double, n_servers + 1);
  g_autoptr (GArray) explained = lag_incidents_select (recording, LAG_MARK_SUSPEND);
  g_autoptr (GArray) own_loads = lag_incidents_select (recording, LAG_MARK_OWN_LOAD);
  g_autoptr (GArray) dropouts = lag_dropouts_list (recording, NULL);
  g_autoptr (GArray) slow = NULL;

  for (guint i = 0; i < n_servers; i++)
    usual[i] = usual_ms (&lag_recording_get_server (recording, i)->trace);
  usual[n_servers] = usual_ms (&recording->gateway);
  g_array_append_vals (explained, dropouts->data, dropouts->len);
  g_array_append_vals (explained, own_loads->data, own_loads->len);
  if (lag_pings_are_sparse (recording))
    {
      add_sparse_spikes (recording, usual, before_ms, explained, spikes);
      return;
    }

  slow = lag_slow_pings_list (recording, usual);
  for (guint i = 0; i < slow->len && g_array_index (slow, LagSlowPing, i).sent_ms < before_ms;)
    {
      double start_ms = g_array_index (slow, LagSlowPing, i).sent_ms;
      LagMark spike = { .kind = LAG_MARK_SPIKE, .start_ms = start_ms, .end_ms = start_ms };
      guint first = i;

      for (; i < slow->len &&
             g_array_index (slow, LagSlowPing, i).sent_ms <= spike.end_ms + SPIKE_JOIN_MS;
           i++)
        {
          const LagSlowPing *ping = &g_array_index (slow, LagSlowPing, i);

          spike.end_ms = fmax (spike.end_ms, ping->sent_ms + ping->rtt_ms);
          spike.peak_ms = fmax (spike.peak_ms, ping->added_ms);
        }

      /* Where pings are being resent, one that is late alone was too. Late answers at the edge of a
       * dropout, a suspend or a load of ours belong to that. */
      if ((i - first < 2 &&
           (spike.peak_ms < LONE_SPIKE_MS || lag_loss_has_resends_near (recording, start_ms))) ||
          lag_incidents_touch (explained, spike.start_ms, spike.end_ms))
        continue;
      place_spike (recording, usual, &spike);
      add_spike (spikes, &spike);
    }
}

/* How many moments have another one period later. Sets the mean of those steps. */
static guint
count_repeats (const double *moments_ms,
               guint n,
               double period_ms,
               double slack_ms,
               double *mean_ms)
{
  double sum_ms = 0;
  guint count = 0;

  for (guint i = 0; i < n; i++)
    for (guint j = i + 1; j < n && moments_ms[j] <= moments_ms[i] + period_ms + slack_ms; j++)
      if (moments_ms[j] >= moments_ms[i] + period_ms - slack_ms)
        {
          sum_ms += moments_ms[j] - moments_ms[i];
          count++;
          break;
        }
  *mean_ms = sum_ms / MAX (count, 1);

  return count;
}

double
lag_incidents_find_period_ms (GArray *moments_ms, double watched_ms, double late_ms)
{
  guint n = MIN (moments_ms->len, MAX_MOMENTS);
  const double *moments = NULL;
  double best_ms = NAN;
  guint best_count = 0;
  double span_ms, half_ms;

  if (n < 3)
    return NAN;

  moments = &g_array_index (moments_ms, double, moments_ms->len - n);
  span_ms = moments[n - 1] - moments[0];
  for (guint i = 0; i < n; i++)
    for (guint j = i + 1; j < MIN (i + 4, n); j++)
      {
        double step_ms = moments[j] - moments[i];
        /* Three moments alone prove little, unless they are exact and no fourth was due. */
        double slack_ms = n > 3
                              ? fmax (PERIOD_SLACK_MS + step_ms / 50, late_ms + TIGHT_SLACK_MS / 2)
                              : TIGHT_SLACK_MS;
        double mean_ms;
        guint count = count_repeats (moments, n, step_ms, slack_ms, &mean_ms);
        double by_chance = n * 2 * slack_ms * (n - 1) / span_ms;

        if (step_ms >= MIN_PERIOD_MS && count > best_count && count >= MIN (n - 1, 3) &&
            2 * count >= n - 1 && count >= 2.5 * by_chance && count >= 0.6 * span_ms / step_ms &&
            (n > 3 || watched_ms < 4.5 * step_ms))
          {
            best_ms = mean_ms;
            best_count = count;
          }
      }

  /* One moment that was missed can make twice the period fit as well. */
  if (best_ms >= 2 * MIN_PERIOD_MS &&
      count_repeats (moments, n, best_ms / 2, fmax (PERIOD_SLACK_MS, late_ms), &half_ms) >=
          MAX (best_count, 3))
    return half_ms;
  return best_ms;
}
