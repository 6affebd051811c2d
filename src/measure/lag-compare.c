/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-compare.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-score.h"
#include "measure/lag-series.h"
#include "measure/lag-stats.h"
#include "measure/lag-text.h"

#include <glib/gi18n.h>
#include <math.h>

/* A queue fills and empties over seconds, so neighbouring samples are alike and are worth far less
 * than their number. The noise of a figure therefore comes from resampling whole blocks of them,
 * each twice as long as the samples stay correlated. */

#define N_RESAMPLES 200
#define MIN_SAMPLES 6
#define MAX_SAMPLES 600
#define MIN_BLOCKS 3
#define MEAN (-1.0)
#define COVERAGE 2.5 /* Student's t for 95% at the handful of blocks that a phase holds. */
#define MIN_IDLE_NOISE_MS 0.5
#define MIN_RATE_NOISE 0.01

typedef enum
{
  IDLE_DELAY,
  ADDED_DELAY,
  RATE,
} Quantity;

typedef struct
{
  const char *key;
  const char *title;
  Quantity quantity;
  LagDirection direction;
} Figure;

typedef struct
{
  double value;
  double error; /* The standard error; NAN with too few samples. */
} Estimate;

static const Figure figures[] = {
  { "idle_ms", N_ ("Idle delay"), IDLE_DELAY, LAG_DOWN },
  { "download_added_ms", N_ ("Added delay, download"), ADDED_DELAY, LAG_DOWN },
  { "upload_added_ms", N_ ("Added delay, upload"), ADDED_DELAY, LAG_UP },
  { "download_mbps", N_ ("Download speed"), RATE, LAG_DOWN },
  { "upload_mbps", N_ ("Upload speed"), RATE, LAG_UP },
};

static double
statistic (GArray *values, double percent)
{
  double sum = 0;

  if (percent != MEAN)
    return lag_stats_percentile (values, percent);
  for (guint i = 0; i < values->len; i++)
    sum += g_array_index (values, double, i);
  return sum / values->len;
}

static guint
block_length (GArray *samples)
{
  const double *values = (const double *) (gpointer) samples->data;
  double mean = statistic (samples, MEAN);
  double variance = 0;
  double correlated = 1;

  for (guint lag = 0; lag < samples->len / MIN_BLOCKS; lag++)
    {
      double covariance = 0;

      for (guint i = lag; i < samples->len; i++)
        covariance += (values[i] - mean) * (values[i - lag] - mean);
      if (covariance <= 0)
        break;
      if (lag == 0)
        variance = covariance;
      else
        correlated += 2 * covariance / variance;
    }

  return MIN ((guint) ceil (2 * correlated), samples->len / MIN_BLOCKS);
}

/* A circular block bootstrap. Its seed is fixed, so the same runs always compare alike. */
static double
standard_error (GArray *samples, double percent)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GArray) resample = NULL;
  double sum = 0;
  double squares = 0;
  guint length;

  if (samples->len < MIN_SAMPLES)
    return NAN;
  if (samples->len > MAX_SAMPLES)
    g_array_remove_range (samples, 0, samples->len - MAX_SAMPLES);

  length = block_length (samples);
  resample = g_array_copy (samples);
  for (guint round = 0; round < N_RESAMPLES; round++)
    {
      guint from = 0;
      double value;

      for (guint i = 0; i < samples->len; i++)
        {
          from = i % length == 0 ? (guint) g_rand_int_range (random, 0, (gint32) samples->len)
                                 : from + 1;
          g_array_index (resample, double, i) =
              g_array_index (samples, double, from % samples->len);
        }
      value = statistic (resample, percent);
      sum += value;
      squares += value * value;
    }

  /* Long blocks overlap so much that resamples vary less than new runs would. */
  return sqrt (fmax (squares - sum * sum / N_RESAMPLES, 0) / (N_RESAMPLES - 1) /
               (1 - (double) length / samples->len));
}

static GArray *
list_delays (const LagResult *result, guint server, double start_ms, double end_ms)
{
  const LagTrace *trace = &lag_recording_get_server (result->recording, server)->trace;
  gboolean by_rounds = !isnan (result->idle.start_ms);
  g_autoptr (GArray) series =
      (by_rounds ? lag_series_probes : lag_series_pings) (trace, start_ms, end_ms);
  g_autoptr (GArray) samples =
      by_rounds ? lag_series_rounds (series, NULL) : lag_series_thin (series);
  GArray *delays =
      by_rounds ? g_array_new (FALSE, FALSE, sizeof (double)) : lag_series_rtts (samples);

  for (guint i = 0; by_rounds && i < samples->len; i++)
    g_array_append_val (delays, g_array_index (samples, LagSample, i).value);
  return delays;
}

static GArray *
list_idle_delays (const LagResult *result)
{
  const LagTrace *trace = &lag_recording_get_server (result->recording, result->main_server)->trace;
  double end_ms = INFINITY;
  GArray *medians = NULL;

  if (!isnan (result->idle.start_ms))
    return list_delays (result, result->main_server, result->idle.start_ms, result->idle.end_ms);

  for (guint i = 0; i < result->recording->transfers->len; i++)
    end_ms = fmin (end_ms, lag_recording_get_transfer (result->recording, i)->start_ms);
  if (trace->rollups->len < MIN_SAMPLES)
    return list_delays (result, result->main_server, 0, end_ms);

  medians = g_array_new (FALSE, FALSE, sizeof (double));
  for (guint i = 0; i < trace->rollups->len; i++)
    if (!isnan (g_array_index (trace->rollups, LagRollup, i).p50_ms))
      g_array_append_val (medians, g_array_index (trace->rollups, LagRollup, i).p50_ms);
  return medians;
}

static Estimate
estimate (const LagResult *result, const Figure *figure)
{
  const LagLoad *load = &result->loads[figure->direction];
  gboolean world = result->recording->test == LAG_TEST_WORLD;
  g_autoptr (GArray) samples = NULL;

  if (figure->quantity == IDLE_DELAY && !isnan (result->headline.idle_ms))
    {
      samples = list_idle_delays (result);
      return (Estimate){ lag_result_get_server (result, result->main_server)->idle_ms.p50,
                         standard_error (samples, 50) };
    }
  if (figure->quantity == IDLE_DELAY || !load->measured)
    return (Estimate){ NAN, NAN };

  if (figure->quantity == RATE)
    {
      samples = lag_stats_rates (result->recording, load->direction, load->start_ms, load->end_ms,
                                 LAG_BUCKET_MS);
      return (Estimate){ result->headline.mbps[load->direction],
                         standard_error (samples, world ? 50 : MEAN) };
    }

  samples = list_delays (result, load->server, load->start_ms, load->end_ms);
  return (Estimate){ load->added_ms, standard_error (samples, world ? 50 : 90) };
}

static LagDifference
compare_figure (const LagResult *before, const LagResult *after, const Figure *figure)
{
  Estimate old = estimate (before, figure);
  Estimate new = estimate (after, figure);
  double noise = COVERAGE * hypot (old.error, new.error);
  double least = figure->quantity == ADDED_DELAY ? LAG_NOISE_MS : MIN_IDLE_NOISE_MS;
  LagDifference difference = { figure->key, _ (figure->title), figure->quantity == RATE,
                               old.value,   new.value,         NAN };

  if (difference.is_rate)
    least = MIN_RATE_NOISE * fmax (old.value, new.value);
  if (!isnan (noise + old.value + new.value))
    {
      difference.noise = fmax (noise, least);
      difference.beyond_noise =
          fabs (new.value - old.value) > difference.noise ? LAG_MAYBE_YES : LAG_MAYBE_NO;
    }
  return difference;
}

/* The largest real rise, or with a `sign` of -1 fall, among the delays or among the rates, the
 * latter by share. */
static const LagDifference *
find_largest (GArray *differences, gboolean rates, int sign)
{
  const LagDifference *largest = NULL;
  double largest_size = 0;

  for (guint i = 0; i < differences->len; i++)
    {
      const LagDifference *difference = &g_array_index (differences, LagDifference, i);
      double size =
          sign * (difference->after - difference->before) / (rates ? difference->before : 1);

      if (difference->is_rate == rates && difference->beyond_noise == LAG_MAYBE_YES &&
          size > largest_size)
        {
          largest = difference;
          largest_size = size;
        }
    }

  return largest;
}

static void
describe_delay (char **summary, const LagDifference *delay)
{
  g_autofree char *before = lag_text_ms (delay->before);
  g_autofree char *after = lag_text_ms (delay->after);

  if (g_str_has_prefix (delay->key, "idle"))
    lag_paragraph_add (summary, _ ("The idle delay went from %s to %s."), before, after);
  else if (g_str_has_prefix (delay->key, "download"))
    lag_paragraph_add (summary, _ ("The delay added by downloading went from %s to %s."), before,
                       after);
  else
    lag_paragraph_add (summary, _ ("The delay added by uploading went from %s to %s."), before,
                       after);
}

static void
describe_rate (char **summary, const LagDifference *rate)
{
  g_autofree char *share = lag_text_percent (100 * fabs (rate->after / rate->before - 1));
  gboolean down = g_str_has_prefix (rate->key, "download");

  if (rate->after < rate->before)
    lag_paragraph_add (
        summary, down ? _ ("The download is %s slower.") : _ ("The upload is %s slower."), share);
  else
    lag_paragraph_add (
        summary, down ? _ ("The download is %s faster.") : _ ("The upload is %s faster."), share);
}

/* A gain never hides a loss: the largest of each is named. Returns whether there was either. */
static gboolean
describe_changes (char **summary, GArray *differences, gboolean rates)
{
  const LagDifference *changes[] = { find_largest (differences, rates, -1),
                                     find_largest (differences, rates, 1) };

  for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
    if (changes[i] != NULL)
      (rates ? describe_rate : describe_delay) (summary, changes[i]);
  return changes[0] != NULL || changes[1] != NULL;
}

static char *
summarise (GArray *differences)
{
  gboolean judged[2] = { FALSE, FALSE }; /* Delays, rates. */
  gboolean changed = FALSE;
  char *summary = NULL;

  for (guint i = 0; i < differences->len; i++)
    {
      const LagDifference *difference = &g_array_index (differences, LagDifference, i);

      judged[difference->is_rate] |= difference->beyond_noise != LAG_MAYBE_UNKNOWN;
      changed |= difference->beyond_noise == LAG_MAYBE_YES;
    }

  if (!judged[FALSE] && !judged[TRUE])
    return g_strdup (_ ("The two runs have too few samples in common to compare."));
  if (!changed)
    return g_strdup (_ ("The two runs differ by no more than the noise of their samples."));

  if (!describe_changes (&summary, differences, FALSE) && judged[FALSE])
    lag_paragraph_add (&summary, _ ("The delay is the same, within the noise."));
  if (!describe_changes (&summary, differences, TRUE) && judged[TRUE])
    lag_paragraph_add (&summary, _ ("The speed is the same, within the noise."));
  return summary;
}

LagComparison *
lag_comparison_new (const LagResult *before, const LagResult *after, GError **error)
{
  LagComparison *self = NULL;

  if (before->recording->test != after->recording->test)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "A %s run cannot be compared with a %s run",
                   lag_names_get_id (&lag_test_names, before->recording->test),
                   lag_names_get_id (&lag_test_names, after->recording->test));
      return NULL;
    }
  if (!before->recording->simulated != !after->recording->simulated)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE,
                   "A simulated run cannot be compared with a real one");
      return NULL;
    }

  self = g_new0 (LagComparison, 1);
  self->differences = g_array_new (FALSE, FALSE, sizeof (LagDifference));
  for (guint i = 0; i < G_N_ELEMENTS (figures); i++)
    {
      LagDifference difference = compare_figure (before, after, &figures[i]);

      if (!isnan (difference.before) || !isnan (difference.after))
        g_array_append_val (self->differences, difference);
    }

  self->summary = summarise (self->differences);
  if (g_strcmp0 (before->recording->network, after->recording->network) != 0 ||
      g_strcmp0 (before->recording->connection, after->recording->connection) != 0)
    lag_paragraph_add (&self->summary, _ ("The runs used different servers or connections."));
  return self;
}

void
lag_comparison_free (LagComparison *self)
{
  g_array_unref (self->differences);
  g_free (self->summary);
  g_free (self);
}
