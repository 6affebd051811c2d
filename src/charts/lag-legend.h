/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "charts/lag-canvas.h"

G_BEGIN_DECLS

/* A legend is an array of LagKey: each a sample of a pen, and words. A read-out is one too. */
typedef struct
{
  LagPen pen;
  char *text;
} LagKey;

GArray *lag_legend_new (void);

/* A key that is there already is not added again. */
void lag_legend_add (GArray *legend, LagPen pen, const char *format, ...) G_GNUC_PRINTF (3, 4);

/* Both flow the keys over the view's width. */
double lag_legend_measure_height (GArray *legend, LagCanvas *canvas);
void lag_legend_draw (GArray *legend, LagCanvas *canvas, double y);

/* Draws the keys one below another in a bubble beside `anchor`, inside the view. The first is the
 * title. */
void lag_legend_draw_bubble (GArray *legend, LagCanvas *canvas, LagPoint anchor);

G_END_DECLS
