/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "charts/lag-sheet.h"

G_BEGIN_DECLS

/* A run on paper. Pages hold the full report; one endless sheet holds the finding, the figures and
 * the charts. Returns the height of that sheet. */
double lag_report_draw (LagResult *result, cairo_t *cr, gboolean paged);

/* Such as "Lagsight bufferbloat test (Simulated)". */
char *lag_report_dup_title (const LagRecording *recording);

/* The part that differs from test to test. */
void lag_report_add_measurements (LagSheet *sheet, LagResult *result);

/* In local time, with its offset from UTC. */
char *lag_report_dup_time (const LagRecording *recording, double time_ms);

G_END_DECLS
