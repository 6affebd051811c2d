/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "charts/lag-legend.h"

#define SAMPLE_WIDTH 18
#define KEY_INDENT 24
#define KEY_SPACING 16
#define BUBBLE_PADDING 7

static void
clear_key (gpointer data)
{
  g_free (((LagKey *) data)->text);
}

GArray *
lag_legend_new (void)
{
  GArray *legend = g_array_new (FALSE, FALSE, sizeof (LagKey));

  g_array_set_clear_func (legend, clear_key);
  return legend;
}

void
lag_legend_add (GArray *legend, LagPen pen, const char *format, ...)
{
  LagKey key = { pen };
  va_list arguments;

  va_start (arguments, format);
  key.text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  for (guint i = 0; i < legend->len; i++)
    {
      const LagKey *other = &g_array_index (legend, LagKey, i);

      if (memcmp (&other->pen, &pen, sizeof pen) == 0 && g_str_equal (other->text, key.text))
        {
          g_free (key.text);
          return;
        }
    }
  g_array_append_val (legend, key);
}

static double
get_indent (const LagKey *key, const LagCanvas *canvas)
{
  gboolean plain = key->pen.texture == LAG_TEXTURE_NONE && key->pen.shape == LAG_SHAPE_NONE;

  return plain ? 0 : KEY_INDENT * canvas->unit;
}

static void
draw_sample (LagCanvas *canvas, LagPen pen, double x, double middle)
{
  double unit = canvas->unit;
  LagRect box = { round (x), round (middle - 6 * unit), SAMPLE_WIDTH * unit, 12 * unit };

  if (pen.texture >= LAG_TEXTURE_AREA)
    lag_canvas_fill (canvas, pen, box);
  if (pen.texture != LAG_TEXTURE_NONE && pen.texture <= LAG_TEXTURE_AREA)
    {
      cairo_move_to (canvas->cr, box.x, pen.texture == LAG_TEXTURE_AREA ? box.y : middle);
      cairo_rel_line_to (canvas->cr, box.width, 0);
      lag_canvas_stroke (canvas, pen, 1.6);
    }
  lag_canvas_draw_shape (canvas, pen, box.x + box.width / 2, middle);
}

/* Draws only when `y` is a number. */
static double
flow (GArray *legend, LagCanvas *canvas, double y)
{
  double row_height = round (20 * canvas->unit);
  double x = 0;
  guint row = 0;

  for (guint i = 0; i < legend->len; i++)
    {
      const LagKey *key = &g_array_index (legend, LagKey, i);
      double indent = get_indent (key, canvas);
      LagRect size = lag_canvas_set_text (canvas, LAG_FONT_SMALL (LAG_INK_DIM), key->text,
                                          canvas->view.width - indent, FALSE);

      if (x > 0 && x + indent + size.width > canvas->view.width)
        {
          x = 0;
          row++;
        }
      if (!isnan (y))
        {
          double middle = y + (row + 0.5) * row_height;

          lag_canvas_show_text (canvas, x + indent, middle - size.height / 2);
          draw_sample (canvas, key->pen, x + canvas->unit, middle);
        }
      x += indent + size.width + KEY_SPACING * canvas->unit;
    }
  return legend->len > 0 ? (row + 1) * row_height : 0;
}

double
lag_legend_measure_height (GArray *legend, LagCanvas *canvas)
{
  return flow (legend, canvas, (double) NAN);
}

void
lag_legend_draw (GArray *legend, LagCanvas *canvas, double y)
{
  flow (legend, canvas, y);
}

static LagRect
set_bubble_text (GArray *legend, guint index, LagCanvas *canvas)
{
  const LagKey *key = &g_array_index (legend, LagKey, index);
  double indent = get_indent (key, canvas);
  LagRect size = lag_canvas_set_text (
      canvas, (LagFont){ 0.8, LAG_INK_TEXT, index == 0 }, key->text,
      canvas->view.width - indent - 2 * (BUBBLE_PADDING + 1) * canvas->unit, FALSE);

  size.x = indent;
  return size;
}

void
lag_legend_draw_bubble (GArray *legend, LagCanvas *canvas, LagPoint anchor)
{
  const LagChartView *view = &canvas->view;
  double pad = BUBBLE_PADDING * canvas->unit;
  double row_height = round (17 * canvas->unit);
  guint n_rows = (guint) CLAMP ((view->height - 2 * pad) / row_height, 1, legend->len);
  LagRect box = { .height = n_rows * row_height + 1.5 * pad };

  for (guint i = 0; i < n_rows; i++)
    {
      LagRect size = set_bubble_text (legend, i, canvas);

      box.width = MAX (box.width, ceil (size.x + size.width + 2 * pad));
    }

  box.x = anchor.x > view->width / 2 ? anchor.x - 2 * pad - box.width : anchor.x + 2 * pad;
  box.x = floor (MAX (0, MIN (box.x, view->width - box.width - 1))) + 0.5;
  box.y = floor (MAX (0, MIN (anchor.y - box.height / 2, view->height - box.height - 1))) + 0.5;

  lag_canvas_trace_rounded (canvas, box, pad);
  lag_canvas_set_ink (canvas, LAG_INK_PAPER, 0.96);
  cairo_fill_preserve (canvas->cr);
  lag_canvas_set_ink (canvas, LAG_INK_DIM, view->high_contrast ? 1 : 0.4);
  cairo_set_line_width (canvas->cr, 1);
  cairo_stroke (canvas->cr);

  for (guint i = 0; i < n_rows; i++)
    {
      LagRect size = set_bubble_text (legend, i, canvas);
      double middle = box.y + 0.75 * pad + (i + 0.5) * row_height;

      lag_canvas_show_text (canvas, box.x + pad + size.x, middle - size.height / 2);
      draw_sample (canvas, g_array_index (legend, LagKey, i).pen, box.x + pad, middle);
    }
}
