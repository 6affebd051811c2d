/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* Nearest rank, as both methods use. Sorts the array of doubles in place; NAN when it is empty. */
double lag_stats_percentile (GArray *values, double percent);

/* The round trips, as doubles, of the answered pings sent in [start_ms, end_ms). */
GArray *lag_stats_rtts (const LagTrace *trace, double start_ms, double end_ms);

/* The mean rate over [start_ms, end_ms) of all counted transfers in one direction, or NAN when
 * none has a bucket there. */
double lag_stats_mbps (const LagRecording *recording,
                       LagDirection direction,
                       double start_ms,
                       double end_ms);

/* The same as a curve: LagSample of Mbit/s for each LAG_BUCKET_MS from the start of the run, NAN
 * where nothing was loading. */
GArray *lag_stats_rate_curve (const LagRecording *recording, LagDirection direction);

static inline double
lag_bucket_mbps (guint64 bytes)
{
  return (double) bytes * 8 / (LAG_BUCKET_MS * 1000);
}

G_END_DECLS
