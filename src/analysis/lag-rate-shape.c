/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-analysis-private.h"
#include "analysis/lag-score.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#include <math.h>

/* Whether a line's rate holds. A shaper must be set below the rate that lasts, not below the mean.
 */

#define RAMP_MS 2000.0 /* While the streams get up to speed. */
#define MIN_WINDOW_MS 1000.0
#define MIN_WINDOWS 6
#define MAX_BUCKETS 14400
#define CEILING_BUCKETS 8

/* One lost packet stalls the count for a round trip or two. */
#define REPAIR_RTTS 4

#define MIN_FALL 1.25
#define MIN_SIDE_WINDOWS 2
#define MIN_EXPLAINED 0.7
#define STEADY_RATE 0.6
#define STANDING_QUEUE_MS 3.0
#define LOSSY_PERCENT 0.25

typedef struct
{
  double mbps;
  double start_ms;
  double rise_ms;
} Window;

/* The highest rate that the line kept up for most of two seconds. */
static double
find_ceiling_mbps (GArray *rates)
{
  g_autoptr (GArray) near = g_array_new (FALSE, FALSE, sizeof (double));
  double ceiling_mbps = NAN;

  for (guint i = 0; i + CEILING_BUCKETS <= rates->len; i++)
    {
      g_array_set_size (near, 0);
      for (guint j = i; j < i + CEILING_BUCKETS; j++)
        g_array_append_vals (near, &(double){ fmax (g_array_index (rates, double, j), 0) }, 1);
      ceiling_mbps = fmax (ceiling_mbps, lag_stats_percentile (near, 30));
    }

  return ceiling_mbps;
}

/* TCP hands over at once what had waited behind a lost packet. So what is above the ceiling crossed
 * the line in the dips before, as far as there were any. */
static void
undo_repairs (GArray *rates)
{
  g_autofree double *late_mbps = g_new0 (double, rates->len);
  double ceiling_mbps = find_ceiling_mbps (rates);
  double short_mbps = 0;
  double waiting_mbps = 0;

  for (guint i = 0; i < rates->len; i++)
    {
      double over_mbps = g_array_index (rates, double, i) - ceiling_mbps;

      late_mbps[i] = fmin (fmax (over_mbps, 0), short_mbps);
      short_mbps += fmax (-over_mbps, 0) - late_mbps[i];
    }

  for (guint i = rates->len; i-- > 0;)
    {
      double *mbps = &g_array_index (rates, double, i);
      double change_mbps = fmin (fmax (ceiling_mbps - *mbps, 0), waiting_mbps) - late_mbps[i];

      *mbps += change_mbps;
      waiting_mbps -= change_mbps;
    }
}

/* The rate of each bucket, and NAN before the first byte. */
static GArray *
list_rates (const LagAnalysis *self, const LagLoad *load, double since_ms)
{
  GArray *rates = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; since_ms + i * LAG_BUCKET_MS < load->end_ms && i < MAX_BUCKETS; i++)
    {
      double start_ms = since_ms + i * LAG_BUCKET_MS;
      double mbps = lag_rates_mean_mbps (self->recording, load->direction, start_ms,
                                         fmin (start_ms + LAG_BUCKET_MS, load->end_ms));

      g_array_append_val (rates, mbps);
    }
  undo_repairs (rates);

  return rates;
}

static GArray *
list_windows (const LagAnalysis *self, const LagLoad *load, double since_ms, double width_ms)
{
  GArray *windows = g_array_new (FALSE, FALSE, sizeof (Window));
  g_autoptr (GArray) rates = list_rates (self, load, since_ms);
  double idle_ms = lag_analysis_get_baseline_ms (self, load->server, self->result->idle.p5_ms);
  guint width = (guint) fmin (width_ms / LAG_BUCKET_MS, MAX_BUCKETS);

  for (guint first = 0; first + width <= rates->len + 1; first += width)
    {
      double start_ms = since_ms + first * LAG_BUCKET_MS;
      g_autoptr (GArray) probes = lag_series_probes (lag_analysis_trace (self, load->server),
                                                     start_ms, start_ms + width_ms);
      Window window = { 0, start_ms, lag_series_percentile (probes, 50) - idle_ms };
      guint n_counted = 0;

      for (guint i = first; i < MIN (first + width, rates->len); i++)
        {
          window.mbps += fmax (g_array_index (rates, double, i), 0);
          n_counted += isnan (g_array_index (rates, double, i)) ? 0 : 1;
        }
      window.mbps /= MAX (n_counted, 1);
      if (n_counted > 0 &&
          !lag_analysis_was_disturbed (self, start_ms - MIN_WINDOW_MS, start_ms + width_ms))
        g_array_append_val (windows, window);
    }

  return windows;
}

static double
mean_mbps (GArray *windows, guint first, guint end)
{
  double sum = 0;

  for (guint i = first; i < end; i++)
    sum += g_array_index (windows, Window, i).mbps;

  return sum / (end - first);
}

static double
squares (GArray *windows, guint first, guint end)
{
  double mean = mean_mbps (windows, first, end);
  double sum = 0;

  for (guint i = first; i < end; i++)
    sum += pow (g_array_index (windows, Window, i).mbps - mean, 2);

  return sum;
}

static double
median_mbps (GArray *windows, guint first, guint end)
{
  g_autoptr (GArray) rates = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = first; i < end; i++)
    g_array_append_val (rates, g_array_index (windows, Window, i).mbps);

  return lag_stats_percentile (rates, 50);
}

static double
highest_rise_ms (GArray *windows, guint first, guint end)
{
  double rise_ms = NAN;

  for (guint i = first; i < end; i++)
    rise_ms = fmax (rise_ms, g_array_index (windows, Window, i).rise_ms);

  return rise_ms;
}

/* One step down must explain most of how the rate varies, and last. A standing queue then takes
 * longer to pass, which it does not when TCP only repairs a heavy loss. */
static gboolean
find_burst (GArray *windows, double since_ms, LagRateShape *shape)
{
  guint n = windows->len;
  double best = INFINITY;
  guint split = 0;
  double before_mbps, after_mbps, rise_ms;

  for (guint i = MIN_SIDE_WINDOWS; i + MIN_SIDE_WINDOWS <= n; i++)
    {
      double left = squares (windows, 0, i) + squares (windows, i, n);

      if (left < best)
        {
          best = left;
          split = i;
        }
    }

  /* The window with the step in it belongs to neither side. */
  before_mbps = median_mbps (windows, 0, split);
  after_mbps = mean_mbps (windows, split + 1, n);
  if (!(before_mbps >= MIN_FALL * after_mbps && after_mbps > 0 &&
        best <= (1 - MIN_EXPLAINED) * squares (windows, 0, n)))
    return FALSE;

  /* The last fast window may hold the step too, and then has the longer queue. */
  rise_ms = highest_rise_ms (windows, 0, split - 1);
  if (n - split <= MIN_SIDE_WINDOWS ||
      (rise_ms >= 2 * LAG_BLOAT_MS &&
       highest_rise_ms (windows, split, n) < rise_ms * sqrt (before_mbps / after_mbps)))
    return FALSE;

  *shape = (LagRateShape){ after_mbps, before_mbps,
                           g_array_index (windows, Window, split).start_ms - since_ms };

  return TRUE;
}

/* A dip is the line's only while a queue stands in it. When the line slows, that queue also takes
 * longer to pass; when TCP merely repairs a loss, it does not. */
static void
find_swing (GArray *windows, gboolean outlast_repairs, LagRateShape *shape)
{
  guint n = windows->len;
  guint quarter = MAX (n / 4, 1);
  double slow_rise_ms = 0;
  double fast_rise_ms = 0;
  double low_mbps, high_mbps;

  g_array_sort (windows, lag_stats_compare);
  for (guint i = 0; i < quarter; i++)
    {
      slow_rise_ms += g_array_index (windows, Window, i).rise_ms / quarter;
      fast_rise_ms += g_array_index (windows, Window, n - 1 - i).rise_ms / quarter;
    }
  low_mbps = mean_mbps (windows, 0, quarter);
  high_mbps = mean_mbps (windows, n - quarter, n);

  if (low_mbps > 0 && low_mbps < STEADY_RATE * high_mbps && slow_rise_ms >= STANDING_QUEUE_MS &&
      slow_rise_ms >= (outlast_repairs ? 0.8 : 1.3) * fast_rise_ms)
    *shape = (LagRateShape){ mean_mbps (windows, 0, (quarter + 1) / 2), high_mbps, NAN };
}

void
lag_analysis_measure_rate_shape (LagAnalysis *self, LagLoad *load, double since_ms)
{
  double rtt_ms = self->result->loaded[load->direction].p50_ms;
  double width_ms = fmax (MIN_WINDOW_MS, ceil (1.5 * rtt_ms / LAG_BUCKET_MS) * LAG_BUCKET_MS);
  g_autoptr (GArray) windows = list_windows (self, load, since_ms + RAMP_MS, width_ms);

  load->shape.lasting_mbps = load->mbps;
  /* With no queue to feed on, TCP slows down whenever the path gets longer or loses packets. */
  if ((self->result->baseline.shifts ||
       lag_loss_get_interval (&self->result->idle.loss).low > LOSSY_PERCENT) &&
      load->queue_ms < LAG_BLOAT_MS)
    return;
  if (windows->len >= MIN_WINDOWS && !find_burst (windows, since_ms, &load->shape))
    find_swing (windows, width_ms >= REPAIR_RTTS * rtt_ms, &load->shape);
}

double
lag_load_get_usual_mbps (const LagLoad *self)
{
  return isnan (self->shape.burst_ms) ? self->mbps : self->shape.lasting_mbps;
}
