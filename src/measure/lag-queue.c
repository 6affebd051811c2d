/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-saturation.h"
#include "measure/lag-score.h"
#include "measure/lag-series.h"
#include "measure/lag-stats.h"

#include <math.h>

/* Where a queue is. A hop's queue delays everything beyond it, so the gateway and the servers that
 * were not loaded are witnesses. */

#define MIN_PLACED_MS 10.0
#define MIN_WITNESS_PINGS 3

void
lag_load_init (LagLoad *self, LagDirection direction)
{
  *self = (LagLoad){
    .direction = direction,
    .start_ms = NAN,
    .end_ms = NAN,
    .mbps = NAN,
    .added_ms = NAN,
    .gateway_added_ms = NAN,
    .others_added_ms = NAN,
    .client_cpu = NAN,
    .server_cpu = NAN,
    .known_mbps = NAN,
    .alone_mbps = NAN,
  };
}

static gboolean
is_own_bloat (const LagLoad *load)
{
  return load->added_ms >= LAG_BLOAT_MS &&
         (load->queue == LAG_QUEUE_HOME || load->queue == LAG_QUEUE_ACCESS);
}

gboolean
lag_load_is_worse (const LagLoad *self, const LagLoad *other)
{
  if (is_own_bloat (self) != is_own_bloat (other))
    return is_own_bloat (self);
  return self->added_ms > other->added_ms;
}

gboolean
lag_queue_is_shared (double seen_ms, double witness_ms)
{
  return witness_ms >= fmin (seen_ms / 2, LAG_BLOAT_MS);
}

LagQueue
lag_queue_decide (double seen_ms, double gateway_ms, guint n_others, guint n_sharing)
{
  /* A router answers its own pings last. Far more delay there than beyond it is its processor, and
   * so is delay there that the other servers escaped. */
  gboolean at_gateway = gateway_ms >= seen_ms / 2 && gateway_ms <= 2 * seen_ms;

  if (n_sharing * 2 < n_others)
    return LAG_QUEUE_REMOTE;
  if (at_gateway)
    return LAG_QUEUE_HOME;
  return n_sharing * 2 > n_others ? LAG_QUEUE_ACCESS : LAG_QUEUE_UNKNOWN;
}

/* The same percentile on both sides, so that a witness's own jitter cancels out. */
static double
rise_ms (const LagAnalysis *self,
         const LagTrace *trace,
         GArray *idle,
         const LagLoad *load,
         double percent)
{
  g_autoptr (GArray) loaded = self->recording->test == LAG_TEST_WORLD
                                  ? lag_series_pings (trace, load->start_ms, load->end_ms)
                                  : lag_series_probes (trace, load->start_ms, load->end_ms);

  if (loaded->len - lag_series_count_lost (loaded) < MIN_WITNESS_PINGS ||
      idle->len - lag_series_count_lost (idle) < MIN_WITNESS_PINGS)
    return NAN;
  return lag_score_added_ms (lag_series_percentile_by_time (loaded, percent),
                             lag_series_percentile (idle, percent));
}

static gboolean
was_loaded (const LagAnalysis *self, guint server, const LagLoad *load)
{
  for (guint i = 0; i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);

      if (transfer->server == server &&
          lag_transfer_bytes (transfer, load->start_ms, load->end_ms) > 0)
        return TRUE;
    }

  return FALSE;
}

static void
ask_other_servers (LagAnalysis *self,
                   LagLoad *load,
                   double seen_ms,
                   double percent,
                   gboolean loaded_ones)
{
  g_autoptr (GArray) rises = g_array_new (FALSE, FALSE, sizeof (double));
  gboolean lan = lag_recording_get_server (self->recording, load->server)->lan;

  for (guint i = 0; i < self->idle->len; i++)
    {
      double added_ms;

      /* A server on the LAN is not behind the line. */
      if (i == load->server || (!lan && lag_recording_get_server (self->recording, i)->lan) ||
          was_loaded (self, i, load) != loaded_ones)
        continue;

      added_ms = rise_ms (self, lag_analysis_trace (self, i), g_ptr_array_index (self->idle, i),
                          load, percent);
      if (isnan (added_ms))
        continue;
      g_array_append_val (rises, added_ms);
      if (lag_queue_is_shared (seen_ms, added_ms))
        load->n_sharing++;
    }

  load->n_others = rises->len;
  load->others_added_ms = lag_stats_percentile (rises, 50);
}

static gboolean
is_near_stated_rate (const LagLine *line, const LagLoad *load)
{
  double stated_mbps = line->shaper_mbps[load->direction];

  if (!line->line_remembered)
    stated_mbps = fmin (stated_mbps, line->line_mbps[load->direction]);
  return load->mbps >= LAG_NEAR_RATE * stated_mbps;
}

void
lag_analysis_place_queue (LagAnalysis *self, LagLoad *load, double percent)
{
  double seen_ms = rise_ms (self, lag_analysis_trace (self, load->server),
                            g_ptr_array_index (self->idle, load->server), load, percent);

  load->gateway_added_ms =
      rise_ms (self, &self->recording->gateway, self->gateway_idle, load, percent);
  seen_ms = fmax (seen_ms, MIN_PLACED_MS);

  /* A loaded server may have a queue of its own, so it is asked only when there is no other. */
  ask_other_servers (self, load, seen_ms, percent, FALSE);
  if (load->n_others == 0)
    ask_other_servers (self, load, seen_ms, percent, TRUE);

  if (!(load->added_ms >= MIN_PLACED_MS))
    load->queue = LAG_QUEUE_NONE;
  else
    load->queue =
        lag_queue_decide (seen_ms, load->gateway_added_ms, load->n_others, load->n_sharing);

  /* Without witnesses, a queue that built at the line's own speed is in the line. A remembered
   * speed will not do: it may have come from this very path. */
  if (load->queue == LAG_QUEUE_UNKNOWN && is_near_stated_rate (&self->recording->line, load))
    load->queue = LAG_QUEUE_ACCESS;
}
