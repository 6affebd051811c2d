/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "charts/lag-canvas.h"

G_BEGIN_DECLS

/* Made-up recordings to draw, and ways to look at what was drawn. */

/* Eight servers around Oslo, or those of them that a monitor uses, on a line that adds queue_ms
 * under load. A world test cut at until_ms is still running. */
LagRecording *scene_world (double queue_ms, double until_ms);
LagRecording *scene_bufferbloat (double queue_ms, double down_mbps);
LagRecording *scene_household (double queue_ms);

/* It has a 35 s outage from 40% of its length, a suspend from 70%, a spike and a marked stutter. */
LagRecording *scene_monitor (double duration_ms);

/* One server that answers four times a second, in the time that rtt_func gives. That may be
 * SCENE_LOST or SCENE_SILENT. */
#define SCENE_LOST (-1.0)
#define SCENE_SILENT (-2.0)
LagRecording *scene_minute (double (*rtt_func) (double time_ms));

/* LagSummary, one each six hours. */
GPtrArray *scene_history (guint n_runs);

/* Takes the recording. */
LagResult *scene_analyse (LagRecording *recording);

/* Of the chart's own height. */
LagChartView scene_view (LagChart *chart, double width);

/* On paper. */
cairo_surface_t *
scene_paint (LagChart *chart, const LagChartView *view, const LagChartCursor *cursor);

/* The LagTextRun that the chart shows. */
GArray *scene_list_text (LagChart *chart, const LagChartView *view);
const LagTextRun *scene_find_text (GArray *runs, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (cairo_surface_t, cairo_surface_destroy)

G_END_DECLS
