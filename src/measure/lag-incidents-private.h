/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* A monitor's outages and spikes. Each function appends LagMark for the pings sent before
 * before_ms, and follows on from the marks that folding has left. */

#define LAG_OUTAGE_MS 30000.0

/* Returns since when no server has answered. A silence that lasts until before_ms is left open,
 * unless that is INFINITY. */
double
lag_incidents_find_outages (const LagRecording *recording, double before_ms, GArray *outages);

/* `spikes` holds the earlier ones, of which the last may grow. */
void lag_incidents_find_spikes (const LagRecording *recording, double before_ms, GArray *spikes);

/* The recording's marks of one kind. */
GArray *lag_incidents_select (const LagRecording *recording, LagMarkKind kind);

/* Whether any of the marks touches a span. */
gboolean lag_incidents_touch (GArray *marks, double start_ms, double end_ms);

G_END_DECLS
