/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-incidents-private.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-score.h"
#include "measure/lag-stats.h"

#include <math.h>

/* In silence the client tries again each second, and a try takes ten at most. A longer time without
 * any ping was not measured. */
#define MAX_UNWATCHED_MS 15000.0
#define SPIKE_JOIN_MS 1000.0
#define LONE_SPIKE_MS 150.0
#define SPIKE_SHARE_OF_USUAL 0.25
#define RECENT_ROLLUPS 120

typedef struct
{
  double start_ms;
  double end_ms;
  double added_ms;
  gboolean answered;
} Event;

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

/* Answers at the time they came, losses at the time they were sent, in order. */
static GArray *
list_news (const LagRecording *recording, double before_ms)
{
  GArray *events = g_array_new (FALSE, FALSE, sizeof (Event));

  for (guint server = 0; server < recording->servers->len; server++)
    {
      const LagTrace *trace = &lag_recording_get_server (recording, server)->trace;

      for (guint i = 0, end = lag_trace_find (trace, before_ms); i < end; i++)
        {
          const LagPing *ping = &g_array_index (trace->pings, LagPing, i);
          gboolean answered = ping->fate == LAG_FATE_ANSWERED;

          g_array_append_vals (events,
                               &(Event){ .start_ms = ping->sent_ms + (answered ? ping->rtt_ms : 0),
                                         .answered = answered },
                               1);
        }
    }

  g_array_sort (events, lag_stats_compare);
  return events;
}

static void
close_silence (GArray *outages, double start_ms, double end_ms)
{
  LagMark outage = {
    .kind = LAG_MARK_OUTAGE, .start_ms = start_ms, .end_ms = end_ms, .peak_ms = NAN
  };

  if (end_ms - start_ms >= LAG_OUTAGE_MS)
    g_array_append_val (outages, outage);
}

static gboolean
was_watching (GArray *suspends, double silent_ms, double last_ms, double now_ms)
{
  /* Most of the time there is no silence to speak of, and no need to search the suspends. */
  return now_ms - last_ms <= MAX_UNWATCHED_MS &&
         (now_ms - silent_ms < SPIKE_JOIN_MS || !lag_incidents_touch (suspends, last_ms, now_ms));
}

double
lag_incidents_find_outages (const LagRecording *recording, double before_ms, GArray *outages)
{
  g_autoptr (GArray) events = list_news (recording, before_ms);
  g_autoptr (GArray) suspends = lag_incidents_select (recording, LAG_MARK_SUSPEND);
  double end_ms = fmin (before_ms, recording->duration_ms);
  double silent_ms = recording->silent_ms;
  double last_ms = recording->folded_ms;

  for (guint i = 0; i < events->len; i++)
    {
      const Event *event = &g_array_index (events, Event, i);
      gboolean watching = was_watching (suspends, silent_ms, last_ms, event->start_ms);

      if (!watching || event->answered)
        {
          close_silence (outages, silent_ms, watching ? event->start_ms : last_ms);
          silent_ms = event->start_ms;
        }
      last_ms = event->start_ms;
    }

  if (!was_watching (suspends, silent_ms, last_ms, end_ms))
    {
      close_silence (outages, silent_ms, last_ms);
      return end_ms;
    }
  if (isinf (before_ms))
    close_silence (outages, silent_ms, end_ms);
  return silent_ms;
}

/* The usual round trip. Recent roll-ups keep it down through a queue that stands for minutes. */
static double
usual_ms (const LagTrace *trace)
{
  g_autoptr (GArray) raw = lag_stats_rtts (trace, -INFINITY, INFINITY);
  g_autoptr (GArray) older = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = trace->rollups->len - MIN (trace->rollups->len, RECENT_ROLLUPS);
       i < trace->rollups->len; i++)
    if (!isnan (g_array_index (trace->rollups, LagRollup, i).p50_ms))
      g_array_append_val (older, g_array_index (trace->rollups, LagRollup, i).p50_ms);
  return fmin (lag_stats_percentile (raw, 25), lag_stats_percentile (older, 25));
}

static GArray *
list_high_pings (const LagRecording *recording, const double *usual)
{
  GArray *events = g_array_new (FALSE, FALSE, sizeof (Event));

  for (guint server = 0; server < recording->servers->len; server++)
    {
      GArray *pings = lag_recording_get_server (recording, server)->trace.pings;

      for (guint i = 0; i < pings->len; i++)
        {
          const LagPing *ping = &g_array_index (pings, LagPing, i);
          double added_ms = ping->rtt_ms - usual[server];

          if (added_ms >= fmax (LAG_BLOAT_MS, SPIKE_SHARE_OF_USUAL * usual[server]))
            g_array_append_vals (
                events, &(Event){ ping->sent_ms, ping->sent_ms + ping->rtt_ms, added_ms, TRUE }, 1);
        }
    }

  g_array_sort (events, lag_stats_compare);
  return events;
}

/* The most that a trace's pings rose within a spike; NAN when it sent none that was answered. */
static double
peak_within (const LagTrace *trace, double usual, const LagMark *spike)
{
  g_autoptr (GArray) rtts =
      lag_stats_rtts (trace, spike->start_ms - LAG_BUCKET_MS / 2, spike->end_ms);

  return lag_stats_percentile (rtts, 100) - usual;
}

/* `usual` ends with the gateway's. */
static void
place_spike (const LagRecording *recording, const double *usual, LagMark *spike)
{
  guint n_servers = recording->servers->len;
  g_autoptr (GArray) shared = g_array_new (FALSE, FALSE, sizeof (double));
  double gateway_ms = peak_within (&recording->gateway, usual[n_servers], spike);
  guint n_heard = 0;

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

void
lag_incidents_find_spikes (const LagRecording *recording, double before_ms, GArray *spikes)
{
  guint n_servers = recording->servers->len;
  g_autofree double *usual = g_new (double, n_servers + 1);
  g_autoptr (GArray) explained = lag_incidents_select (recording, LAG_MARK_SUSPEND);
  g_autoptr (GArray) events = NULL;

  for (guint i = 0; i < n_servers; i++)
    usual[i] = usual_ms (&lag_recording_get_server (recording, i)->trace);
  usual[n_servers] = usual_ms (&recording->gateway);
  events = list_high_pings (recording, usual);
  lag_incidents_find_outages (recording, INFINITY, explained);

  for (guint i = 0; i < events->len && g_array_index (events, Event, i).start_ms < before_ms;)
    {
      double start_ms = g_array_index (events, Event, i).start_ms;
      LagMark spike = { .kind = LAG_MARK_SPIKE, .start_ms = start_ms, .end_ms = start_ms };
      guint first = i;

      for (; i < events->len &&
             g_array_index (events, Event, i).start_ms <= spike.end_ms + SPIKE_JOIN_MS;
           i++)
        {
          spike.end_ms = fmax (spike.end_ms, g_array_index (events, Event, i).end_ms);
          spike.peak_ms = fmax (spike.peak_ms, g_array_index (events, Event, i).added_ms);
        }

      /* Late answers at the edge of an outage or a suspend belong to that. */
      if ((i - first < 2 && spike.peak_ms < LONE_SPIKE_MS) ||
          lag_incidents_touch (explained, spike.start_ms, spike.end_ms))
        continue;
      place_spike (recording, usual, &spike);
      add_spike (spikes, &spike);
    }
}
