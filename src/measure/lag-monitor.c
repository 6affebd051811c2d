/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-incidents-private.h"
#include "measure/lag-stats.h"

#include <math.h>

static void
measure_trace (const LagTrace *trace, LagServerResult *server)
{
  g_autoptr (GArray) rtts = g_array_copy (trace->histogram);

  for (guint i = 0; i < trace->rollups->len; i++)
    {
      server->idle_ms.count += g_array_index (trace->rollups, LagRollup, i).answered;
      server->lost_pings += g_array_index (trace->rollups, LagRollup, i).lost;
    }
  for (guint i = 0; i < trace->pings->len; i++)
    {
      const LagPing *ping = &g_array_index (trace->pings, LagPing, i);

      if (ping->fate != LAG_FATE_ANSWERED)
        server->lost_pings++;
      else
        {
          server->idle_ms.count++;
          g_array_append_vals (rtts, &(LagWeighted){ ping->rtt_ms, 1 }, 1);
        }
    }

  server->idle_ms.p50 = lag_stats_weighted_percentile (rtts, 50);
  server->idle_ms.p95 = lag_stats_weighted_percentile (rtts, 95);
}

void
lag_analyse_monitor (LagAnalysis *self)
{
  LagResult *result = self->result;
  guint n_at[LAG_QUEUE_REMOTE + 1] = { 0 };

  for (guint i = 0; i < self->recording->servers->len; i++)
    {
      LagServerResult *server = lag_analysis_server (self, i);

      measure_trace (lag_analysis_trace (self, i), server);
      if (server->idle_ms.count > 0 &&
          (!result->has_verdict ||
           server->idle_ms.p50 < lag_analysis_server (self, result->main_server)->idle_ms.p50))
        result->main_server = i;
      result->has_verdict |= server->idle_ms.count > 0;
    }

  g_array_unref (result->outages);
  g_array_unref (result->spikes);
  result->outages = lag_incidents_select (self->recording, LAG_MARK_OUTAGE);
  result->spikes = lag_incidents_select (self->recording, LAG_MARK_SPIKE);
  lag_incidents_find_outages (self->recording, INFINITY, result->outages);
  lag_incidents_find_spikes (self->recording, INFINITY, result->spikes);

  result->diagnosis.queue = result->has_verdict ? LAG_QUEUE_NONE : LAG_QUEUE_UNKNOWN;
  for (guint i = 0; i < result->spikes->len; i++)
    {
      LagQueue place = g_array_index (result->spikes, LagMark, i).place;

      if (++n_at[place] > n_at[result->diagnosis.queue])
        result->diagnosis.queue = place;
    }
}
