/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>
#include "base/lag-stats.h"
#include "base/lag-text.h"
#include "report/lag-path-wording.h"
#include "charts/lag-plot.h"

#define MAX_SILENCES_TOLD 10

static void
finalize (LagChart *chart)
{
  LagPlot *self = (LagPlot *) chart;

  for (guint i = 0; i < self->n_panels; i++)
    {
      g_ptr_array_unref (self->panels[i].tracks);
      g_array_unref (self->panels[i].lost);
      g_array_unref (self->panels[i].unmeasured);
    }
  g_array_unref (self->notes);
  g_array_unref (self->event_keys);
}

static const LagChartKind plot_kind = {
  .measure_height = lag_plot_measure_height,
  .draw = lag_plot_draw,
  .inspect = lag_plot_inspect,
  .list_stops = lag_plot_list_stops,
  .get_time_at = lag_plot_get_time_at,
  .finalize = finalize,
};

static void
clear_note (gpointer data)
{
  g_free (((LagNote *) data)->title);
}

LagPlot *
lag_plot_new (const char *name, LagTimeAxis axis)
{
  LagPlot *self = lag_chart_alloc (&plot_kind, sizeof (LagPlot), name);

  self->axis = axis;
  self->axis.end_ms = fmax (axis.end_ms, axis.start_ms + 1000);
  self->notes = g_array_new (FALSE, FALSE, sizeof (LagNote));
  self->event_keys = lag_legend_new ();
  self->placeholder = _ ("Nothing measured yet");
  g_array_set_clear_func (self->notes, clear_note);
  return self;
}

void
lag_plot_set_recorded (LagPlot *self, const LagRecording *recording)
{
  self->recorded = (LagSpan){ 0, recording->duration_ms };
}

LagPanel *
lag_plot_add_panel (LagPlot *self, LagUnit unit)
{
  g_assert (self->n_panels < LAG_PLOT_MAX_PANELS);

  self->panels[self->n_panels] = (LagPanel){
    .unit = unit,
    .tracks = g_ptr_array_new_with_free_func ((GDestroyNotify) lag_track_free),
    .lost = g_array_new (FALSE, FALSE, sizeof (LagSpan)),
    .unmeasured = g_array_new (FALSE, FALSE, sizeof (LagSpan)),
  };
  return &self->panels[self->n_panels++];
}

LagTrack *
lag_panel_add_track (LagPanel *self, const char *title, LagPen pen)
{
  LagTrack *track = lag_track_new (title, pen);

  g_ptr_array_add (self->tracks, track);
  return track;
}

LagTrack *
lag_panel_add_delay (LagPanel *self, const char *title, LagPen pen, double idle_ms)
{
  LagTrack *track = lag_panel_add_track (self, title, pen);

  if (idle_ms > 0)
    track->idle_ms = idle_ms;
  return track;
}

void
lag_plot_add_note (LagPlot *self, LagSpan span, LagPen pen, const char *title, const char *symbol)
{
  LagNote note = { span, pen, NULL, symbol };

  if (isnan (span.end_ms))
    note.span.end_ms = self->recorded.end_ms;
  if (note.span.end_ms >= self->axis.start_ms && note.span.start_ms <= self->axis.end_ms)
    {
      note.title = g_strdup (title);
      g_array_append_val (self->notes, note);
    }
}

void
lag_plot_add_phase (LagPlot *self, LagPhaseKind kind, LagSpan span)
{
  LagPen pen = { LAG_INK_SHADE, LAG_TEXTURE_SOLID };
  const char *symbol = "";

  if (kind == LAG_PHASE_IDLE || kind == LAG_PHASE_RECOVERY || kind == LAG_PHASE_DRAIN)
    pen.texture = LAG_TEXTURE_NONE;
  if (kind == LAG_PHASE_DOWN || kind == LAG_PHASE_UP)
    {
      pen.ink = LAG_INK_STRONG_SHADE;
      symbol = kind == LAG_PHASE_DOWN ? "↓" : "↑";
    }
  if (kind == LAG_PHASE_DOWN_WARMUP || kind == LAG_PHASE_UP_WARMUP)
    symbol = _ ("Warm-up");
  if (lag_phase_is_trial (kind))
    symbol = _ ("Trial");
  if (kind == LAG_PHASE_BOTH)
    symbol = "↓↑";
  lag_plot_add_note (self, span, pen, lag_names_get_title (&lag_phase_names, kind), symbol);
}

void
lag_plot_add_dropouts (LagPlot *self, LagPanel *panel, const LagResult *result)
{
  for (guint i = 0; i < result->dropouts->len; i++)
    {
      const LagMark *dropout = &g_array_index (result->dropouts, LagMark, i);
      LagSpan span = { dropout->start_ms, fmin (dropout->end_ms, result->recording->duration_ms) };
      g_autofree char *length = NULL;
      g_autofree char *title = NULL;

      if (span.end_ms < self->axis.start_ms || span.start_ms > self->axis.end_ms)
        continue;
      length = lag_text_duration (span.end_ms - span.start_ms);
      title = g_strdup_printf (_ ("Dropout of %s"), length);
      g_array_append_val (panel->lost, span);
      lag_plot_add_note (self, span, LAG_PEN_NONE, title, NULL);
    }
}

LagPen
lag_plot_get_line_pen (guint index)
{
  static const LagInk inks[] = { LAG_INK_BLUE, LAG_INK_PURPLE, LAG_INK_GREEN, LAG_INK_BROWN };
  static const LagShape shapes[] = { LAG_SHAPE_CIRCLE, LAG_SHAPE_SQUARE, LAG_SHAPE_DIAMOND,
                                     LAG_SHAPE_TRIANGLE };

  return (LagPen){ inks[index % G_N_ELEMENTS (inks)],
                   index < G_N_ELEMENTS (shapes) ? LAG_TEXTURE_LINE : LAG_TEXTURE_DASHES,
                   shapes[index % G_N_ELEMENTS (shapes)] };
}

LagPen
lag_plot_get_rate_pen (LagDirection direction)
{
  return direction == LAG_DOWN
             ? (LagPen){ LAG_INK_GREEN, LAG_TEXTURE_AREA, LAG_SHAPE_TRIANGLE_DOWN }
             : (LagPen){ LAG_INK_PURPLE, LAG_TEXTURE_AREA, LAG_SHAPE_TRIANGLE };
}

char *
lag_unit_format (LagUnit unit, double value)
{
  if (unit == LAG_UNIT_DBM)
    return lag_wording_dbm (value + LAG_PLOT_FLOOR_DBM);
  return unit == LAG_UNIT_MS ? lag_text_ms (value) : lag_text_mbps (value);
}

static void
describe_track (LagPlot *self, const LagTrack *track, LagUnit unit)
{
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));
  g_autofree char *low_text = NULL, *high_text = NULL, *median = NULL, *moment = NULL;
  const LagDatum *peak = NULL;
  double low = NAN;

  for (guint i = 0; i < track->data->len; i++)
    {
      const LagDatum *datum = &g_array_index (track->data, LagDatum, i);

      if (isnan (datum->value))
        continue;
      g_array_append_val (values, datum->value);
      low = fmin (low, datum->low);
      if (peak == NULL || datum->high > peak->high)
        peak = datum;
    }
  if (peak == NULL || track->derived)
    return;

  low_text = lag_unit_format (unit, low);
  high_text = lag_unit_format (unit, peak->high);
  median = lag_unit_format (unit, lag_stats_percentile (values, 50));
  moment = lag_time_axis_dup_moment (&self->axis, peak->time_ms);
  /* Translators: the name of a line in a chart, three figures and a time. */
  lag_chart_say (&self->chart, _ ("%s: median %s, lowest %s, highest %s at %s."), track->title,
                 median, low_text, high_text, moment);
}

static void
describe_silence (LagPlot *self, GArray *spans, gboolean lost)
{
  for (guint i = 0; i < MIN (spans->len, MAX_SILENCES_TOLD); i++)
    {
      LagSpan span = g_array_index (spans, LagSpan, i);
      g_autofree char *start = lag_time_axis_dup_moment (&self->axis, span.start_ms);
      g_autofree char *length = lag_text_duration (span.end_ms - span.start_ms);

      lag_chart_say (&self->chart,
                     lost ? _ ("Pings were lost for %s from %s.")
                          : _ ("Nothing was measured for %s from %s."),
                     length, start);
    }
}

static gboolean
has_loss (const LagTrack *track)
{
  for (guint i = 0; i < track->data->len; i++)
    if (g_array_index (track->data, LagDatum, i).lost)
      return TRUE;
  return FALSE;
}

void
lag_legend_add_levels (GArray *legend)
{
  /* Translators: These three say how far a delay is above that of the quiet line. */
  const char *titles[LAG_N_LEVELS] = { NULL, C_ ("delay", "Raised"), C_ ("delay", "High"),
                                       C_ ("delay", "Very high") };

  for (guint level = 1; level < LAG_N_LEVELS; level++)
    lag_legend_add (legend, lag_level_get_pen (level), "%s", titles[level]);
}

static void
add_legend (LagPlot *self)
{
  gboolean lost = FALSE, unmeasured = FALSE, levels = FALSE;

  for (guint i = 0; i < self->n_panels; i++)
    {
      const LagPanel *panel = &self->panels[i];

      lost |= panel->lost->len > 0;
      unmeasured |= panel->unmeasured->len > 0;
      for (guint j = 0; j < panel->tracks->len; j++)
        {
          const LagTrack *track = g_ptr_array_index (panel->tracks, j);

          lost |= has_loss (track);
          lag_legend_add (self->chart.legend, track->pen, "%s", track->title);
          levels |= !isnan (track->idle_ms);
        }
      if (levels)
        lag_legend_add_levels (self->chart.legend);
    }
  for (guint i = 0; i < self->event_keys->len; i++)
    {
      const LagKey *key = &g_array_index (self->event_keys, LagKey, i);

      lag_legend_add (self->chart.legend, key->pen, "%s", key->text);
    }
  if (lost)
    lag_legend_add (self->chart.legend, LAG_PEN_LOST, "%s", _ ("Lost"));
  if (unmeasured)
    lag_legend_add (self->chart.legend, LAG_PEN_NOT_MEASURED, "%s", _ ("Not measured"));
}

LagChart *
lag_plot_finish (LagPlot *self)
{
  /* The first pings wait for a connection, and the last for their answers. */
  LagSpan range = { MAX (self->axis.start_ms, self->recorded.start_ms),
                    MIN (self->axis.end_ms, self->recorded.end_ms - LAG_PING_TIMEOUT_MS) };

  for (guint i = 0; i < self->n_panels; i++)
    {
      LagPanel *panel = &self->panels[i];
      double least = panel->ceiling;

      lag_track_find_silence (panel->tracks, range, panel->lost, panel->unmeasured);
      for (guint j = 0; j < panel->tracks->len; j++)
        {
          const LagTrack *track = g_ptr_array_index (panel->tracks, j);

          panel->ceiling = fmax (panel->ceiling, lag_track_get_ceiling (track, least));
          describe_track (self, track, panel->unit);
          if (track->data->len > 0)
            self->placeholder = NULL;
        }
    }

  describe_silence (self, self->panels[0].lost, TRUE);
  describe_silence (self, self->panels[0].unmeasured, FALSE);
  if (self->panels[0].lost->len > 0 || self->panels[0].unmeasured->len > 0)
    self->placeholder = NULL;
  if (self->placeholder != NULL)
    lag_chart_say (&self->chart, "%s", self->placeholder);
  if (!self->compact)
    add_legend (self);
  return &self->chart;
}
