/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-score.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

/* A path whose length changes, as a satellite or mobile link's does. */

/* A level is a stretch of quiet time in which the round trip stands still. A queue never does for
 * long, since TCP keeps probing it. */
#define PIECE_MS 3000.0
#define MIN_PIECE_PINGS 7
#define MIN_SPARSE_PINGS 4 /* In twice the time. */
#define FLAT_MS 2.0
#define MIN_SHIFT_MS 10.0
#define MAX_REST_SHIFT_MS 100.0
#define RARE_LEVEL_PERCENT 3.0

/* Under load, a level shows by the step to it. */
#define STEP_MS 125.0
#define SIDE_MS 1000.0
#define SAME_RATE 0.8
#define FALTERING_RATE 0.92
#define MAX_LOAD_MS 120000.0

typedef struct
{
  double floor_ms;
  double spread_ms;
} Piece;

static GArray *
list_pieces (const LagAnalysis *self, const LagTrace *trace, double short_piece_ms)
{
  GArray *pieces = g_array_new (FALSE, FALSE, sizeof (Piece));

  for (guint i = 0; i < trace->rollups->len; i++)
    {
      const LagRollup *rollup = &g_array_index (trace->rollups, LagRollup, i);

      if (rollup->answered >= MIN_PIECE_PINGS)
        g_array_append_vals (pieces,
                             &(Piece){ rollup->min_ms, 2 * (rollup->p50_ms - rollup->min_ms) }, 1);
    }

  for (guint i = 0; i < self->quiet->len; i++)
    {
      const LagSpan *span = &g_array_index (self->quiet, LagSpan, i);
      g_autoptr (GArray) pings = lag_series_watched (trace, span->start_ms, span->end_ms);
      g_autoptr (GArray) rtts = g_array_new (FALSE, FALSE, sizeof (double));
      double piece_ms = span->end_ms - span->start_ms < 2 * PIECE_MS ? short_piece_ms : PIECE_MS;
      double start_ms = NAN;

      for (guint j = 0; j < pings->len; j++)
        {
          const LagPing *ping = &g_array_index (pings, LagPing, j);
          double floor_ms;

          start_ms = fmin (start_ms, ping->sent_ms);
          if (ping->fate == LAG_FATE_ANSWERED)
            g_array_append_val (rtts, ping->rtt_ms);
          if (rtts->len <
                  (ping->sent_ms >= start_ms + 2 * PIECE_MS ? MIN_SPARSE_PINGS : MIN_PIECE_PINGS) ||
              (ping->sent_ms < start_ms + piece_ms && j + 1 < pings->len))
            continue;

          floor_ms = lag_stats_percentile (rtts, 0);
          g_array_append_vals (pieces,
                               &(Piece){ floor_ms, lag_stats_percentile (rtts, 75) - floor_ms }, 1);
          g_array_set_size (rtts, 0);
          start_ms = NAN;
        }
    }

  return pieces;
}

static gboolean
find_levels_among (GArray *pieces, double *low_ms, double *high_ms)
{
  g_autoptr (GArray) spreads = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (double));
  double jitter_ms, flat_ms, least_ms;
  guint n_raised = 0;
  guint n_raised_flat = 0;

  for (guint i = 0; i < pieces->len; i++)
    g_array_append_val (spreads, g_array_index (pieces, Piece, i).spread_ms);
  jitter_ms = lag_stats_percentile (spreads, 25);
  flat_ms = fmax (FLAT_MS, 2.5 * jitter_ms);
  least_ms = fmax (MIN_SHIFT_MS, 3 * jitter_ms);

  for (guint i = 0; i < pieces->len; i++)
    if (g_array_index (pieces, Piece, i).spread_ms <= flat_ms)
      g_array_append_val (levels, g_array_index (pieces, Piece, i).floor_ms);
  *low_ms = lag_stats_percentile (levels, RARE_LEVEL_PERCENT);
  *high_ms = lag_stats_percentile (levels, 100 - RARE_LEVEL_PERCENT);

  for (guint i = 0; i < pieces->len; i++)
    {
      const Piece *piece = &g_array_index (pieces, Piece, i);

      n_raised += piece->floor_ms >= *low_ms + least_ms;
      n_raised_flat += piece->floor_ms >= *low_ms + least_ms && piece->spread_ms <= flat_ms;
    }

  return *high_ms - *low_ms >= least_ms && 2 * n_raised_flat > n_raised;
}

/* The rest between two loads is so short that one step within it can hide both levels, so it is
 * also tried in halves. */
static gboolean
find_quiet_levels (const LagAnalysis *self, const LagTrace *trace, double *low_ms, double *high_ms)
{
  g_autoptr (GArray) whole = list_pieces (self, trace, PIECE_MS);
  g_autoptr (GArray) halves = NULL;
  double half_low_ms, half_high_ms;

  if (find_levels_among (whole, low_ms, high_ms))
    return TRUE;

  halves = list_pieces (self, trace, PIECE_MS / 2);
  if (!find_levels_among (halves, &half_low_ms, &half_high_ms))
    return FALSE;

  *low_ms = half_low_ms;
  *high_ms = half_high_ms;
  return TRUE;
}

/* The graded test's loads may meet a level that lasts only into the short rest after one. A queue
 * of that length would have been gone by then. */
static gboolean
find_level_in_rest (const LagAnalysis *self, const LagTrace *trace, double *low_ms, double *high_ms)
{
  g_autoptr (GArray) idle = lag_series_watched (trace, self->idle_start_ms, self->idle_end_ms);
  double idle_ms = lag_series_percentile (idle, 5);
  double rest_ms = NAN;

  for (guint i = 1; i < self->quiet->len; i++)
    {
      const LagSpan *span = &g_array_index (self->quiet, LagSpan, i);
      g_autoptr (GArray) pings = lag_series_watched (trace, span->start_ms, span->end_ms);
      double floor_ms = lag_series_percentile (pings, 0);

      if (pings->len >= 2 * MIN_PIECE_PINGS && floor_ms >= idle_ms + 2 * MIN_SHIFT_MS &&
          floor_ms < idle_ms + MAX_REST_SHIFT_MS &&
          lag_series_percentile (pings, 75) <= floor_ms + MIN_SHIFT_MS / 2)
        rest_ms = fmax (rest_ms, floor_ms);
    }
  if (isnan (rest_ms))
    return FALSE;

  *low_ms = fmin (*low_ms, idle_ms);
  *high_ms = rest_ms;
  return TRUE;
}

static Piece
measure_side (const LagTrace *trace, double start_ms)
{
  g_autoptr (GArray) pings = lag_series_watched (trace, start_ms, start_ms + SIDE_MS);
  double floor_ms = pings->len >= MIN_PIECE_PINGS ? lag_series_percentile (pings, 5) : (double) NAN;

  return (Piece){ floor_ms, lag_series_percentile (pings, 75) - floor_ms };
}

static double
measure_median_ms (const LagTrace *trace, double start_ms)
{
  g_autoptr (GArray) pings = lag_series_watched (trace, start_ms, start_ms + LAG_BUCKET_MS);

  return lag_series_percentile (pings, 50);
}

/* The level to which the delay leapt at this moment of a load, or NAN. A queue grows by degrees,
 * unless the line slows down, and then it falls again as the speed comes back. A longer path takes
 * a wider window instead: TCP falters, and then runs as fast as before at the new delay. On a path
 * that is not known to shift, that faltering has to show. */
static double
find_step_ms (const LagAnalysis *self,
              const LagTrace *trace,
              LagDirection direction,
              double time_ms,
              double known_ms,
              gboolean shifts)
{
  double after_ms = time_ms + STEP_MS;
  Piece before, after, later;
  double mbps, first_mbps, later_mbps;

  if (!(measure_median_ms (trace, after_ms) - measure_median_ms (trace, time_ms - LAG_BUCKET_MS) >=
        MIN_SHIFT_MS))
    return NAN;

  before = measure_side (trace, time_ms - SIDE_MS);
  after = measure_side (trace, after_ms);
  later = measure_side (trace, after_ms + 2 * SIDE_MS);
  mbps = lag_rates_mean_mbps (self->recording, direction, time_ms - SIDE_MS, time_ms - STEP_MS);
  first_mbps = lag_rates_mean_mbps (self->recording, direction, after_ms, after_ms + SIDE_MS / 2);
  later_mbps = lag_rates_mean_mbps (self->recording, direction, after_ms + 2 * SIDE_MS,
                                    after_ms + 3 * SIDE_MS);

  return before.floor_ms + before.spread_ms < known_ms + LAG_BLOAT_MS &&
                 fmin (after.floor_ms, later.floor_ms) >= before.floor_ms + 2 * MIN_SHIFT_MS &&
                 later.floor_ms + later.spread_ms < after.floor_ms + LAG_BLOAT_MS &&
                 fabs (log (later_mbps / mbps)) <= -log (SAME_RATE) &&
                 (shifts || first_mbps <= FALTERING_RATE * fmin (mbps, later_mbps))
             ? fmin (after.floor_ms, later.floor_ms)
             : (double) NAN;
}

/* The graded test's loads are so long that a level may begin and end within one. */
static gboolean
find_levels_under_load (const LagAnalysis *self,
                        const LagTrace *trace,
                        gboolean shifts,
                        double *high_ms)
{
  for (guint i = 0; i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);
      double length_ms =
          fmin (lag_transfer_counted_until_ms (transfer) - transfer->start_ms, MAX_LOAD_MS);

      for (guint j = 0; transfer->bucket_bytes->len > 0 && j * STEP_MS + 4 * SIDE_MS < length_ms;
           j++)
        {
          double level_ms =
              find_step_ms (self, trace, transfer->direction,
                            transfer->start_ms + SIDE_MS + j * STEP_MS, *high_ms, shifts);

          shifts |= !isnan (level_ms);
          *high_ms = fmax (*high_ms, level_ms);
        }
    }

  return shifts;
}

gboolean
lag_analysis_find_levels (const LagAnalysis *self,
                          const LagTrace *trace,
                          double *low_ms,
                          double *high_ms)
{
  gboolean shifts = find_quiet_levels (self, trace, low_ms, high_ms);

  if (!lag_analysis_has (self, LAG_TRAIT_GRADED))
    return shifts;

  shifts = shifts || find_level_in_rest (self, trace, low_ms, high_ms);
  return find_levels_under_load (self, trace, shifts, high_ms);
}

double
lag_analysis_measure_shift_ms (const LagAnalysis *self, const LagTrace *trace)
{
  double low_ms, high_ms;

  return lag_analysis_find_levels (self, trace, &low_ms, &high_ms) ? high_ms - low_ms
         : isnan (low_ms)                                          ? (double) NAN
                                                                   : 0;
}
