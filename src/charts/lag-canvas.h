/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <pango/pangocairo.h>
#include "charts/lag-chart.h"

G_BEGIN_DECLS

/* The colours, shapes and lettering that all charts share. */

typedef enum
{
  LAG_INK_TEXT,
  LAG_INK_DIM,
  LAG_INK_GRID,
  LAG_INK_PAPER,
  LAG_INK_SHADE,
  LAG_INK_STRONG_SHADE,
  LAG_INK_BLUE,
  LAG_INK_GOLD,
  LAG_INK_ORANGE,
  LAG_INK_RED,
  LAG_INK_GREEN,
  LAG_INK_PURPLE,
  LAG_INK_BROWN,
  LAG_INK_SEA,
  LAG_INK_LAND,
  LAG_INK_COAST,
  LAG_N_INKS
} LagInk;

typedef enum
{
  LAG_SHAPE_NONE,
  LAG_SHAPE_CIRCLE,
  LAG_SHAPE_TRIANGLE,
  LAG_SHAPE_DIAMOND,
  LAG_SHAPE_SQUARE,
  LAG_SHAPE_TRIANGLE_DOWN,
  LAG_SHAPE_CROSS,
  LAG_SHAPE_HOLE,
  LAG_SHAPE_RING,
  LAG_SHAPE_FLAG,
  LAG_SHAPE_CHEVRON,
} LagShape;

typedef enum
{
  LAG_TEXTURE_NONE,
  LAG_TEXTURE_LINE,
  LAG_TEXTURE_DASHES,
  LAG_TEXTURE_AREA,
  LAG_TEXTURE_SOLID,
  LAG_TEXTURE_HATCH,
  LAG_TEXTURE_DOTS,
} LagTexture;

/* How one thing is drawn. Things that share a chart differ in texture or shape, not only in ink. */
typedef struct
{
  LagInk ink;
  LagTexture texture;
  LagShape shape;
} LagPen;

#define LAG_PEN_LOST ((LagPen){ LAG_INK_RED, LAG_TEXTURE_HATCH, LAG_SHAPE_CROSS })
#define LAG_PEN_NOT_MEASURED ((LagPen){ LAG_INK_DIM, LAG_TEXTURE_DOTS, LAG_SHAPE_NONE })

typedef struct
{
  double x;
  double y;
} LagPoint;

typedef struct
{
  double x;
  double y;
  double width;
  double height;
} LagRect;

/* Sizes are multiples of the view's font size. */
typedef struct
{
  double size;
  LagInk ink;
  gboolean bold;
} LagFont;

#define LAG_FONT_SMALL(ink) ((LagFont){ 0.8, ink, FALSE })
#define LAG_FONT_SMALL_BOLD(ink) ((LagFont){ 0.8, ink, TRUE })

typedef struct
{
  cairo_t *cr; /* NULL when only measuring. */
  LagChartView view;
  double unit; /* One pixel at the stock font size: lines and shapes grow with the text. */
  PangoLayout *layout;
  LagFont font;
} LagCanvas;

/* One line of text where it would have been drawn, in device units. */
typedef struct
{
  char *text;
  LagRect box;
  double baseline;
  double font_size;
  gboolean bold;
  guint32 rgba;
} LagTextRun;

void lag_canvas_init (LagCanvas *self, cairo_t *cr, const LagChartView *view);
void lag_canvas_clear (LagCanvas *self);

guint32 lag_ink_get_rgba (LagInk ink, const LagChartView *view);
void lag_canvas_set_ink (LagCanvas *self, LagInk ink, double opacity);

/* Strokes the current path; `width` is in units. */
void lag_canvas_stroke (LagCanvas *self, LagPen pen, double width);
void lag_canvas_draw_shape (LagCanvas *self, LagPen pen, double x, double y);
void lag_canvas_fill (LagCanvas *self, LagPen pen, LagRect rect);
void lag_canvas_trace_rounded (LagCanvas *self, LagRect rect, double radius);

/* A sharp line of one unit, horizontal or vertical. */
void lag_canvas_draw_rule (LagCanvas *self, LagInk ink, LagPoint from, LagPoint to);

/* Lays out plain text, never markup, and returns its size. What is wider than max_width is wrapped
 * or else shortened. */
LagRect lag_canvas_set_text (LagCanvas *self,
                             LagFont font,
                             const char *text,
                             double max_width,
                             gboolean wrap);

/* Draws the text that was laid out last, from its top left corner. */
void lag_canvas_show_text (LagCanvas *self, double x, double y);

/* The same on a patch of paper, to stay legible over lines. */
void lag_canvas_show_tag (LagCanvas *self, double x, double y);

/* From now on, text is not drawn on `cr` but added to the array of LagTextRun that is returned,
 * which `cr` owns. Cairo would turn an SVG's text into outlines. */
GArray *lag_canvas_divert_text (cairo_t *cr);

gboolean lag_rect_overlaps (LagRect a, LagRect b);
gboolean lag_rect_contains (LagRect rect, LagPoint point);
LagRect lag_rect_grow (LagRect rect, double margin);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (LagCanvas, lag_canvas_clear)

G_END_DECLS
