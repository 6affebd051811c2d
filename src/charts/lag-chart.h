/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <cairo.h>
#include "measure/lag-summary.h"

G_BEGIN_DECLS

/* A picture of a result, for a window or a file. A chart never changes and is cheap to make: a
 * live view makes a new one for each new result. It keeps a reference to what it shows, and paints
 * no background. */
typedef struct _LagChart LagChart;

/* Where a chart is shown. Lengths are in cairo's user units. */
typedef struct
{
  double width;
  double height;
  gboolean dark;
  gboolean high_contrast;
  const char *font_family; /* NULL for the system's sans serif. */
  double font_size;        /* Of body text, the user's text scale included; 14.7 in stock GNOME. */
  double device_scale;     /* Pixels for each unit; 0 keeps everything as vectors. */
} LagChartView;

/* Where the pointer or the keyboard points. It outlives the chart, so the host keeps it. */
typedef struct
{
  gboolean shown;
  double x;
  double y;
} LagChartCursor;

/* One server of the world test: the last minute, or the minute around its own load once all loads
 * are done. The eight plots share one legend; every other chart draws its own. */
LagChart *lag_chart_new_server (LagResult *result, guint index);
LagChart *lag_chart_new_server_legend (void);

/* The servers, the paths to them, and the stated and the fitted position. */
LagChart *lag_chart_new_map (LagResult *result);

/* The phases, latency and throughput of a bufferbloat or household test. */
LagChart *lag_chart_new_timeline (LagResult *result);

/* The span [start_ms, end_ms) of a monitor, which may reach beyond what was recorded. `unfolded`
 * is what lag_monitor_unfold() gave for that span, or NULL for the result's own recording. */
LagChart *
lag_chart_new_monitor (LagResult *result, LagRecording *unfolded, double start_ms, double end_ms);

/* Latency and speed over those LagSummary that count, on the LAN or beyond it. */
LagChart *lag_chart_new_trend (GPtrArray *summaries, gboolean lan);

/* Two runs of one test, overlaid. */
LagChart *lag_chart_new_comparison (LagResult *before, LagResult *after);

void lag_chart_free (LagChart *self);

/* A good height for the view's width; the view's own height is ignored. A legend needs exactly
 * this, and other charts stretch. */
double lag_chart_measure_height (LagChart *self, const LagChartView *view);

/* Draws from the origin, with the read-out under the cursor. `cursor` may be NULL. */
void lag_chart_draw (LagChart *self,
                     cairo_t *cr,
                     const LagChartView *view,
                     const LagChartCursor *cursor);

/* Shows the cursor and moves it to a later or, for negative steps, an earlier stop: G_MININT is the
 * first and G_MAXINT the last. Returns FALSE when there is nothing to point at. */
gboolean
lag_chart_step_cursor (LagChart *self, const LagChartView *view, LagChartCursor *cursor, int steps);

/* The read-out under the cursor as plain text, or NULL where there is none. */
char *lag_chart_read_out (LagChart *self, const LagChartView *view, const LagChartCursor *cursor);

/* The value of the time axis at x, for zooming around the pointer; NAN without such an axis. */
double lag_chart_get_time_at (LagChart *self, const LagChartView *view, double x);

/* For screen readers, as plain text: a few words, and the content in sentences, one a line. */
char *lag_chart_dup_name (LagChart *self);
char *lag_chart_describe (LagChart *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagChart, lag_chart_free)

G_END_DECLS
