/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-result.h"

G_BEGIN_DECLS

/* Orders doubles, or structs by the double that is their first member. */
int lag_stats_compare (gconstpointer a, gconstpointer b);

/* Nearest rank, as both methods use. Sorts the array of doubles in place; NAN when it is empty. */
double lag_stats_percentile (GArray *values, double percent);
LagSpread lag_stats_spread (GArray *values);

/* The same for an array of LagWeighted: the lowest value with that share of the weight. */
double lag_stats_weighted_percentile (GArray *values, double percent);

/* The same for the values of the LagSample in [start_ms, end_ms). */
double
lag_stats_sample_percentile (GArray *samples, double start_ms, double end_ms, double percent);

/* The index of the first ping sent at or after time_ms; the number of pings when there is none. */
guint lag_trace_find (const LagTrace *trace, double time_ms);

/* The round trips, as doubles, of the answered pings sent in [start_ms, end_ms). */
GArray *lag_stats_rtts (const LagTrace *trace, double start_ms, double end_ms);

/* The mean rate over [start_ms, end_ms) of all counted transfers in one direction, or NAN when
 * none has a bucket there. */
double lag_stats_mbps (const LagRecording *recording,
                       LagDirection direction,
                       double start_ms,
                       double end_ms);

/* The bytes that one transfer moved in [start_ms, end_ms), sharing out a bucket that lies across
 * an edge. */
double lag_transfer_bytes (const LagTransfer *self, double start_ms, double end_ms);

/* Where its buckets end; NAN when it has none. */
double lag_transfer_counted_until_ms (const LagTransfer *self);

/* The same mean, between ends moved inwards by up to margin_ms. TCP hands bytes over in order, so a
 * loss makes a dip and then a burst, and an end between the two would count bytes that crossed the
 * line at another time. Each end goes to where the count was furthest ahead: no bytes waited there.
 */
double lag_stats_sustained_mbps (const LagRecording *recording,
                                 LagDirection direction,
                                 double start_ms,
                                 double end_ms,
                                 double margin_ms);

/* The rates, as doubles, of each whole step from start_ms on that has a bucket. */
GArray *lag_stats_rates (const LagRecording *recording,
                         LagDirection direction,
                         double start_ms,
                         double end_ms,
                         double step_ms);

/* The rate as a curve: LagSample of Mbit/s for each LAG_BUCKET_MS from the start of the run, NAN
 * where nothing was loading or a load was not counted. */
GArray *lag_stats_rate_curve (const LagRecording *recording, LagDirection direction);

static inline double
lag_bucket_mbps (guint64 bytes)
{
  return (double) bytes * 8 / (LAG_BUCKET_MS * 1000);
}

G_END_DECLS
