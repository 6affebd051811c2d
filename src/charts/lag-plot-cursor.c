/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>
#include "charts/lag-plot.h"

/* Both in units. */
#define REACH 6
#define STOP_SPACING 5

static gboolean
covers (LagSpan span, double time_ms, double reach_ms)
{
  return time_ms >= span.start_ms - reach_ms && time_ms <= span.end_ms + reach_ms;
}

static gboolean
any_covers (GArray *spans, double time_ms, double reach_ms)
{
  for (guint i = 0; i < spans->len; i++)
    if (covers (g_array_index (spans, LagSpan, i), time_ms, reach_ms))
      return TRUE;
  return FALSE;
}

static void
read_datum (GArray *read_out,
            const LagTrack *track,
            LagPen pen,
            LagUnit unit,
            const LagDatum *datum)
{
  g_autofree char *value = lag_unit_format (unit, datum->value);
  g_autofree char *high = lag_unit_format (unit, datum->high);

  if (isnan (datum->value))
    lag_legend_add (read_out, LAG_PEN_LOST, _ ("%s: lost"), track->title);
  else if (datum->lost)
    lag_legend_add (read_out, pen, _ ("%s: %s, up to %s, some lost"), track->title, value, high);
  else if (datum->high > datum->value)
    lag_legend_add (read_out, pen, _ ("%s: %s, up to %s"), track->title, value, high);
  else
    lag_legend_add (read_out, pen, "%s: %s", track->title, value);
}

static void
read_panel (LagCanvas *canvas,
            const LagFrame *frame,
            const LagPanel *panel,
            double time_ms,
            GArray *read_out)
{
  double reach_ms = REACH * canvas->unit * lag_frame_get_ms_per_unit (frame);

  for (guint i = 0; i < panel->tracks->len; i++)
    {
      const LagTrack *track = g_ptr_array_index (panel->tracks, i);
      const LagDatum *datum = lag_track_find (
          track, time_ms, track->steps ? 0 : MAX (reach_ms, LAG_TRACK_PING_GAP_MS / 4));
      LagPen pen = track->pen;

      if (datum == NULL)
        continue;
      if (!isnan (track->idle_ms))
        pen = lag_level_get_pen (lag_level_find (datum->value, track->idle_ms));
      read_datum (read_out, track, pen, panel->unit, datum);

      if (canvas->cr != NULL && !isnan (datum->value))
        {
          double at_ms = track->steps || datum->high > datum->low ? time_ms : datum->time_ms;

          lag_canvas_draw_shape (
              canvas, (LagPen){ pen.ink, .shape = pen.shape ? pen.shape : LAG_SHAPE_CIRCLE },
              lag_frame_get_x (frame, at_ms), lag_frame_get_y (frame, datum->value));
        }
    }
}

void
lag_plot_inspect (LagChart *chart, LagCanvas *canvas, LagPoint cursor, GArray *read_out)
{
  const LagPlot *self = (LagPlot *) chart;
  LagFrame frames[LAG_PLOT_MAX_PANELS] = { 0 };
  const LagRect *last = &frames[self->n_panels - 1].area;
  g_autofree char *moment = NULL;
  double time_ms, reach_ms;

  if (!lag_plot_lay_out (self, canvas, frames) ||
      !lag_rect_contains ((LagRect){ last->x, 0, last->width, canvas->view.height }, cursor))
    return;

  time_ms = lag_frame_get_time (frames, cursor.x);
  reach_ms = REACH * canvas->unit * lag_frame_get_ms_per_unit (frames);
  if (canvas->cr != NULL)
    lag_canvas_draw_rule (canvas, LAG_INK_DIM, (LagPoint){ cursor.x, frames[0].area.y },
                          (LagPoint){ cursor.x, last->y + last->height });

  moment = lag_time_axis_dup_moment (&self->axis, time_ms);
  lag_legend_add (read_out, LAG_PEN_NONE, "%s", moment);
  for (guint i = 0; i < self->n_panels; i++)
    read_panel (canvas, &frames[i], &self->panels[i], time_ms, read_out);

  if (any_covers (self->panels[0].unmeasured, time_ms, 0))
    lag_legend_add (read_out, LAG_PEN_NOT_MEASURED, "%s", _ ("Not measured"));
  for (guint i = 0; i < self->notes->len; i++)
    {
      const LagNote *note = &g_array_index (self->notes, LagNote, i);

      if (covers (note->span, time_ms, note->pen.shape != LAG_SHAPE_NONE ? reach_ms : 0))
        lag_legend_add (read_out, note->pen, "%s", note->title);
    }
}

typedef struct
{
  double time_ms;
  double rank;
} Stop;

static void
offer_stop (GArray *columns, const LagFrame *frame, double time_ms, double rank)
{
  double share = (time_ms - frame->span.start_ms) / (frame->span.end_ms - frame->span.start_ms);
  Stop *stop;

  if (!(share >= 0 && share < 1))
    return;
  stop = &g_array_index (columns, Stop, (guint) (share * columns->len));
  if (rank > stop->rank)
    *stop = (Stop){ time_ms, rank };
}

/* One stop for each few units of width, at what matters most there: an event, a loss or a peak. */
void
lag_plot_list_stops (LagChart *chart, LagCanvas *canvas, GArray *stops)
{
  const LagPlot *self = (LagPlot *) chart;
  const LagPanel *panel = &self->panels[0];
  g_autoptr (GArray) columns = g_array_new (FALSE, TRUE, sizeof (Stop));
  LagFrame frames[LAG_PLOT_MAX_PANELS] = { 0 };

  if (!lag_plot_lay_out (self, canvas, frames))
    return;
  g_array_set_size (columns, (guint) (frames->area.width / (STOP_SPACING * canvas->unit)));

  for (guint i = 0; i < panel->tracks->len; i++)
    {
      const GArray *data = ((const LagTrack *) g_ptr_array_index (panel->tracks, i))->data;

      for (guint j = 0; j < data->len; j++)
        {
          const LagDatum *datum = &g_array_index (data, LagDatum, j);

          offer_stop (columns, frames, datum->time_ms, datum->lost ? G_MAXINT : 1 + datum->high);
        }
    }
  for (guint i = 0; i < panel->unmeasured->len; i++)
    {
      LagSpan span = g_array_index (panel->unmeasured, LagSpan, i);

      offer_stop (columns, frames, (span.start_ms + span.end_ms) / 2, 1);
    }
  for (guint i = 0; i < self->notes->len; i++)
    {
      const LagNote *note = &g_array_index (self->notes, LagNote, i);

      if (note->pen.shape != LAG_SHAPE_NONE)
        offer_stop (columns, frames, (note->span.start_ms + note->span.end_ms) / 2, G_MAXDOUBLE);
    }

  for (guint i = 0; i < columns->len; i++)
    {
      const Stop *stop = &g_array_index (columns, Stop, i);
      LagPoint point = { lag_frame_get_x (frames, stop->time_ms),
                         frames->area.y + frames->area.height / 2 };

      if (stop->rank > 0)
        g_array_append_val (stops, point);
    }
}

double
lag_plot_get_time_at (LagChart *chart, LagCanvas *canvas, double x)
{
  LagFrame frames[LAG_PLOT_MAX_PANELS] = { 0 };

  if (!lag_plot_lay_out ((LagPlot *) chart, canvas, frames))
    return (double) NAN;
  return lag_frame_get_time (frames,
                             CLAMP (x, frames->area.x, frames->area.x + frames->area.width));
}
