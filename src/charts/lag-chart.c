/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "charts/lag-chart-private.h"

gpointer
lag_chart_alloc (const LagChartKind *kind, gsize size, const char *name)
{
  LagChart *self = g_malloc0 (size);

  *self = (LagChart){ kind, g_strdup (name), g_string_new (NULL), lag_legend_new () };
  return self;
}

void
lag_chart_free (LagChart *self)
{
  if (self->kind->finalize != NULL)
    self->kind->finalize (self);
  g_free (self->name);
  g_string_free (self->description, TRUE);
  g_array_unref (self->legend);
  g_free (self);
}

void
lag_chart_say (LagChart *self, const char *format, ...)
{
  va_list arguments;

  if (self->description->len > 0)
    g_string_append_c (self->description, '\n');
  va_start (arguments, format);
  g_string_append_vprintf (self->description, format, arguments);
  va_end (arguments);
}

const char *
lag_chart_get_server_name (const LagRecording *recording, guint index)
{
  const LagServerRecord *server = lag_recording_get_server (recording, index);

  if (server->place.city[0] != '\0')
    return server->place.city;
  return server->host != NULL ? server->host : "";
}

char *
lag_chart_dup_name (LagChart *self)
{
  return g_strdup (self->name);
}

char *
lag_chart_describe (LagChart *self)
{
  return g_strdup (self->description->str);
}

static double
get_legend_gap (LagChart *self, const LagCanvas *canvas)
{
  return self->legend->len > 0 && self->kind->draw != NULL ? round (6 * canvas->unit) : 0;
}

/* Sets up the canvas for what lies above the legend, and returns the room that the legend takes. */
static double
open_canvas (LagChart *self, LagCanvas *canvas, cairo_t *cr, const LagChartView *view)
{
  double room;

  lag_canvas_init (canvas, cr, view);
  room = lag_legend_measure_height (self->legend, canvas) + get_legend_gap (self, canvas);
  canvas->view.height = MAX (0, view->height - room);
  return room;
}

double
lag_chart_measure_height (LagChart *self, const LagChartView *view)
{
  g_auto (LagCanvas) canvas = { 0 };
  double height = open_canvas (self, &canvas, NULL, view);

  if (self->kind->measure_height != NULL)
    height += self->kind->measure_height (self, &canvas);
  return ceil (height);
}

static GArray *
inspect (LagChart *self, LagCanvas *canvas, const LagChartCursor *cursor)
{
  GArray *read_out = lag_legend_new ();

  if (cursor != NULL && cursor->shown && self->kind->inspect != NULL)
    self->kind->inspect (self, canvas, (LagPoint){ cursor->x, cursor->y }, read_out);
  return read_out;
}

void
lag_chart_draw (LagChart *self, cairo_t *cr, const LagChartView *view, const LagChartCursor *cursor)
{
  g_auto (LagCanvas) canvas = { 0 };
  g_autoptr (GArray) read_out = NULL;

  open_canvas (self, &canvas, cr, view);
  cairo_save (cr);
  cairo_new_path (cr);
  if (self->kind->draw != NULL)
    self->kind->draw (self, &canvas);
  lag_legend_draw (self->legend, &canvas,
                   self->kind->draw ? canvas.view.height + get_legend_gap (self, &canvas) : 0);

  read_out = inspect (self, &canvas, cursor);
  canvas.view.height = view->height;
  if (read_out->len > 0)
    lag_legend_draw_bubble (read_out, &canvas, (LagPoint){ cursor->x, cursor->y });
  cairo_restore (cr);
}

char *
lag_chart_read_out (LagChart *self, const LagChartView *view, const LagChartCursor *cursor)
{
  g_auto (LagCanvas) canvas = { 0 };
  g_autoptr (GArray) read_out = NULL;
  GString *text;

  open_canvas (self, &canvas, NULL, view);
  read_out = inspect (self, &canvas, cursor);
  if (read_out->len == 0)
    return NULL;

  text = g_string_new (NULL);
  for (guint i = 0; i < read_out->len; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? "\n" : "",
                            g_array_index (read_out, LagKey, i).text);
  return g_string_free (text, FALSE);
}

static guint
find_nearest_stop (GArray *stops, const LagChartCursor *cursor)
{
  double least = INFINITY;
  guint nearest = 0;

  for (guint i = 0; i < stops->len; i++)
    {
      LagPoint stop = g_array_index (stops, LagPoint, i);
      double distance = hypot (stop.x - cursor->x, stop.y - cursor->y);

      if (distance < least)
        {
          least = distance;
          nearest = i;
        }
    }
  return nearest;
}

gboolean
lag_chart_step_cursor (LagChart *self, const LagChartView *view, LagChartCursor *cursor, int steps)
{
  g_auto (LagCanvas) canvas = { 0 };
  g_autoptr (GArray) stops = g_array_new (FALSE, FALSE, sizeof (LagPoint));
  LagPoint stop;
  gint64 index;

  open_canvas (self, &canvas, NULL, view);
  if (self->kind->list_stops != NULL)
    self->kind->list_stops (self, &canvas, stops);
  if (stops->len == 0)
    return FALSE;

  /* A hidden cursor enters from the side that it moves away from. */
  if (cursor->shown)
    index = find_nearest_stop (stops, cursor);
  else
    index = steps > 0 ? -1 : (gint64) stops->len;
  index = CLAMP (index + steps, 0, (gint64) stops->len - 1);

  stop = g_array_index (stops, LagPoint, index);
  *cursor = (LagChartCursor){ TRUE, stop.x, stop.y };
  return TRUE;
}

double
lag_chart_get_time_at (LagChart *self, const LagChartView *view, double x)
{
  g_auto (LagCanvas) canvas = { 0 };

  if (self->kind->get_time_at == NULL)
    return (double) NAN;
  open_canvas (self, &canvas, NULL, view);
  return self->kind->get_time_at (self, &canvas, x);
}
