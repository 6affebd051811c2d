/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "charts/lag-axis.h"
#include "charts/lag-track.h"

G_BEGIN_DECLS

/* Paints one track. */

/* A rectangle with time running across it and a scale up it. */
typedef struct
{
  LagRect area;
  LagSpan span;
  LagScale scale;
} LagFrame;

/* Values beyond the scale stay at its edge; times beyond the span do not. */
double lag_frame_get_x (const LagFrame *self, double time_ms);
double lag_frame_get_y (const LagFrame *self, double value);
double lag_frame_get_time (const LagFrame *self, double x);
double lag_frame_get_ms_per_unit (const LagFrame *self);

/* The part of the area that a span covers. Its width is negative when the span lies outside. */
LagRect lag_frame_get_column (const LagFrame *self, LagSpan span);

/* `index` tells the tracks of one frame apart, so that their shapes do not cover each other. */
void lag_curve_draw (LagCanvas *canvas, const LagFrame *frame, const LagTrack *track, guint index);

G_END_DECLS
