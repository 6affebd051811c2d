/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-saturation.h"
#include "analysis/lag-score.h"
#include "base/lag-stats.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

/* Where a queue is. A hop's queue delays everything beyond it, so the gateway and the servers that
 * were not loaded are witnesses. */

#define MIN_PLACED_MS 10.0
#define MIN_WITNESS_PINGS 3
#define MIN_ASYMMETRY 1.5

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
    .queue_ms = NAN,
    .shape = { NAN, NAN, NAN },
    .trial = { NAN, NAN, NAN },
  };
}

static gboolean
is_own_bloat (const LagLoad *load)
{
  return load->queue_ms >= LAG_BLOAT_MS &&
         (load->queue == LAG_QUEUE_HOME || load->queue == LAG_QUEUE_ACCESS);
}

gboolean
lag_load_is_worse (const LagLoad *self, const LagLoad *other)
{
  if (is_own_bloat (self) != is_own_bloat (other))
    return is_own_bloat (self);
  return self->queue_ms > other->queue_ms;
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
  g_autoptr (GArray) loaded = (lag_analysis_has (self, LAG_TRAIT_ONE_SERVER)
                                   ? lag_series_probes
                                   : lag_series_pings) (trace, load->start_ms, load->end_ms);

  if (loaded->len - lag_series_count_lost (loaded) < MIN_WITNESS_PINGS ||
      idle->len - lag_series_count_lost (idle) < MIN_WITNESS_PINGS)
    return NAN;
  return lag_score_added_ms (
      lag_series_percentile_by_time (loaded, percent),
      lag_series_percentile (idle, isnan (self->result->baseline.awake_ms) ? percent : 2));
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
      const LagTrace *trace = lag_analysis_trace (self, i);
      GArray *idle = g_ptr_array_index (self->idle, i);
      double added_ms;

      /* A server on the LAN is not behind the line. */
      if (i == load->server || (!lan && lag_recording_get_server (self->recording, i)->lan) ||
          was_loaded (self, i, load) != loaded_ones)
        continue;

      /* On a lossy line, TCP's resends make up the top of a witness's idle pings too. */
      added_ms =
          fmax (rise_ms (self, trace, idle, load, percent), rise_ms (self, trace, idle, load, 50));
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

  /* A path that shifts by itself would be taken for a short queue, wherever it happened to fall. */
  if (!(load->queue_ms >= (self->result->baseline.shifts ? LAG_BLOAT_MS : MIN_PLACED_MS)))
    load->queue = LAG_QUEUE_NONE;
  else if (load->cause == LAG_CAUSE_LARGE_PACKETS)
    load->queue = LAG_QUEUE_UNKNOWN; /* The witnesses' pings are small too. */
  else
    load->queue =
        lag_queue_decide (seen_ms, load->gateway_added_ms, load->n_others, load->n_sharing);

  lag_analysis_ask_hops (self, load);

  /* Without witnesses, a queue that built at the line's own speed is in the line. A remembered
   * speed will not do: it may have come from this very path. */
  if (load->queue == LAG_QUEUE_UNKNOWN && is_near_stated_rate (&self->recording->line, load))
    load->queue = LAG_QUEUE_ACCESS;
}

LagSite
lag_queue_get_site (LagQueue queue, gboolean gateway_heard, LagMedium medium)
{
  if (queue == LAG_QUEUE_HOME)
    return medium == LAG_MEDIUM_WIRELESS ? LAG_SITE_WIFI : LAG_SITE_HOME;
  if (queue == LAG_QUEUE_ACCESS)
    return gateway_heard ? LAG_SITE_LINE : LAG_SITE_HOME_OR_LINE;

  return queue == LAG_QUEUE_REMOTE ? LAG_SITE_REMOTE : LAG_SITE_UNKNOWN;
}

static LagQueue
get_scoped_queue (const LagAnalysis *self, const LagLoad *load)
{
  return self->result->diagnosis.lan && load->queue != LAG_QUEUE_REMOTE ? LAG_QUEUE_HOME
                                                                        : load->queue;
}

LagSite
lag_analysis_get_load_site (const LagAnalysis *self, const LagLoad *load)
{
  /* Acknowledgements wait in the upload's queue, and may crowd out the witnesses' pings. */
  if (load->cause == LAG_CAUSE_ACKS && load->queue == LAG_QUEUE_UNKNOWN &&
      self->result->loads[LAG_UP].queue_ms >= LAG_BLOAT_MS)
    load = &self->result->loads[LAG_UP];
  if (load->site != LAG_SITE_UNKNOWN)
    return load->site;

  return lag_queue_get_site (get_scoped_queue (self, load), !isnan (load->gateway_added_ms),
                             self->recording->medium);
}

/* Nothing between two providers is slower one way than the other, and no server receives more
 * slowly than it sends. So without witnesses, a slower upload that queues beyond the router is the
 * line's, and a download that queues as well has met the same line. */
static void
place_by_asymmetry (LagLoad *loads)
{
  if (!(loads[LAG_DOWN].mbps >= MIN_ASYMMETRY * loads[LAG_UP].mbps))
    return;

  for (LagDirection direction = LAG_N_DIRECTIONS; direction-- > 0;)
    {
      LagLoad *load = &loads[direction];

      if (load->queue != LAG_QUEUE_UNKNOWN || load->n_others > 0 || load->queue_ms < LAG_BLOAT_MS ||
          load->line_full != LAG_MAYBE_YES || !(load->gateway_added_ms < load->queue_ms / 2) ||
          load->cause == LAG_CAUSE_LARGE_PACKETS)
        return;
      load->queue = LAG_QUEUE_ACCESS;
    }
}

/* A queue in the user's own link matters more than a deeper one on somebody's path. */
void
lag_analysis_decide_queue (LagAnalysis *self)
{
  LagResult *result = self->result;
  LagDiagnosis *diagnosis = &result->diagnosis;
  const LagLoad *worst = NULL;
  gboolean room_left = FALSE;

  place_by_asymmetry (result->loads);

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &result->loads[direction];

      room_left |= load->line_full == LAG_MAYBE_NO;
      diagnosis->bloated[direction] =
          result->has_verdict && !self->withheld[direction] && load->queue_ms >= LAG_BLOAT_MS;
      if (diagnosis->bloated[direction] && (worst == NULL || lag_load_is_worse (load, worst)))
        worst = load;
    }

  if (worst != NULL)
    {
      diagnosis->queue = get_scoped_queue (self, worst);
      diagnosis->span = worst->span;
    }
  else
    diagnosis->queue = result->has_verdict && !room_left ? LAG_QUEUE_NONE : LAG_QUEUE_UNKNOWN;
}

gboolean
lag_queue_spares_gateway (double seen_ms, double gateway_ms)
{
  return gateway_ms < seen_ms / 4;
}

LagSite
lag_analysis_place (const LagAnalysis *self,
                    double (*measure_ms) (const LagAnalysis *self, const LagTrace *trace))
{
  const LagRecording *recording = self->recording;
  guint main_server = self->result->main_server;
  double seen_ms = measure_ms (self, lag_analysis_trace (self, main_server));
  double gateway_ms = measure_ms (self, &recording->gateway);
  guint n_sharing = 0;

  for (guint i = 0; i < recording->servers->len; i++)
    {
      double witness_ms =
          i != main_server ? measure_ms (self, lag_analysis_trace (self, i)) : (double) NAN;

      n_sharing += lag_queue_is_shared (seen_ms, witness_ms) ? 1 : 0;
    }

  if (self->result->diagnosis.lan)
    return lag_queue_get_site (LAG_QUEUE_HOME, TRUE, recording->medium);

  /* The witnesses have fewer pings, so their silence does not clear the line. */
  return lag_queue_get_site (lag_queue_decide (seen_ms, gateway_ms, n_sharing, n_sharing),
                             lag_queue_spares_gateway (seen_ms, gateway_ms), recording->medium);
}
