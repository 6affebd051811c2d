/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>
#include "charts/lag-monitor-chart.h"
#include "charts/lag-plot.h"
#include "measure/lag-text.h"

#define PEN_SPIKE ((LagPen){ LAG_INK_ORANGE, LAG_TEXTURE_NONE, LAG_SHAPE_TRIANGLE_DOWN })
#define PEN_STUTTER ((LagPen){ LAG_INK_PURPLE, LAG_TEXTURE_DASHES, LAG_SHAPE_FLAG })
#define PEN_ROUTE_CHANGE ((LagPen){ LAG_INK_DIM, LAG_TEXTURE_DASHES, LAG_SHAPE_SQUARE })

char *
lag_spike_dup_place (const LagMark *spike, const LagRecording *recording)
{
  if (spike->place == LAG_QUEUE_REMOTE && spike->server < recording->servers->len)
    return g_strdup_printf (_ ("The path to %s"),
                            lag_chart_get_server_name (recording, spike->server));
  return g_strdup (lag_names_get_title (&lag_queue_names, spike->place));
}

/* Returns whether the mark is in view. */
static gboolean
add_event (LagPlot *plot, const LagMark *mark, LagPen pen, const char *title, const char *key)
{
  guint n_before = plot->notes->len;

  lag_plot_add_note (plot, (LagSpan){ mark->start_ms, fmax (mark->start_ms, mark->end_ms) }, pen,
                     title, NULL);
  if (plot->notes->len == n_before)
    return FALSE;
  lag_legend_add (plot->event_keys, pen, "%s", key);
  return TRUE;
}

static void
add_spikes (LagPlot *plot, const LagResult *result)
{
  guint n_spikes = 0;

  for (guint i = 0; i < result->spikes->len; i++)
    {
      const LagMark *spike = &g_array_index (result->spikes, LagMark, i);
      g_autofree char *peak = lag_text_ms (spike->peak_ms);
      g_autofree char *place = lag_spike_dup_place (spike, result->recording);
      /* Translators: a delay, and where it arose. */
      g_autofree char *title = g_strdup_printf (_ ("Spike of %s: %s"), peak, place);

      if (add_event (plot, spike, PEN_SPIKE, title, _ ("Spike")))
        n_spikes++;
    }
  lag_chart_say (&plot->chart,
                 ngettext ("%u spike in this span.", "%u spikes in this span.", n_spikes),
                 n_spikes);
}

static void
add_marks (LagPlot *plot, const LagRecording *recording)
{
  for (guint i = 0; i < recording->marks->len; i++)
    {
      const LagMark *mark = &g_array_index (recording->marks, LagMark, i);
      gboolean stutter = mark->kind == LAG_MARK_STUTTER;
      const char *title = stutter ? _ ("Marked stutter") : _ ("Network changed");

      if ((stutter || mark->kind == LAG_MARK_ROUTE_CHANGE) &&
          add_event (plot, mark, stutter ? PEN_STUTTER : PEN_ROUTE_CHANGE, title, title))
        {
          g_autofree char *moment = lag_time_axis_dup_moment (&plot->axis, mark->start_ms);

          lag_chart_say (&plot->chart, "%s: %s", title, moment);
        }
    }
}

static void
add_outages (LagPlot *plot, LagPanel *panel, const LagResult *result)
{
  for (guint i = 0; i < result->outages->len; i++)
    {
      const LagMark *outage = &g_array_index (result->outages, LagMark, i);
      LagSpan span = { outage->start_ms, fmin (outage->end_ms, result->recording->duration_ms) };
      g_autofree char *length = lag_text_duration (span.end_ms - span.start_ms);
      g_autofree char *title = g_strdup_printf (_ ("Outage of %s"), length);

      if (span.end_ms < plot->axis.start_ms || span.start_ms > plot->axis.end_ms)
        continue;
      g_array_append_val (panel->lost, span);
      lag_plot_add_note (plot, span, LAG_PEN_NONE, title, NULL);
    }
}

LagChart *
lag_chart_new_monitor (LagResult *result, LagRecording *unfolded, double start_ms, double end_ms)
{
  const LagRecording *pings = unfolded != NULL ? unfolded : result->recording;
  LagSpan span = { start_ms, end_ms };
  LagPlot *plot = lag_plot_new (_ ("Latency over time"),
                                (LagTimeAxis){ start_ms, end_ms, TRUE, pings->started_unix_ms });
  LagPanel *panel = lag_plot_add_panel (plot, LAG_UNIT_MS);

  lag_plot_set_recorded (plot, result->recording);
  for (guint i = 0; i < pings->servers->len; i++)
    {
      lag_track_add_trace (lag_panel_add_track (panel, lag_chart_get_server_name (pings, i),
                                                lag_plot_get_line_pen (i)),
                           &lag_recording_get_server (pings, i)->trace, LAG_TEST_MONITOR,
                           LAG_ROLE_NONE, span, 0);
    }
  panel->ceiling = 2 * result->headline.idle_ms;
  add_outages (plot, panel, result);
  add_spikes (plot, result);
  add_marks (plot, result->recording);

  if (pings->gateway.pings->len > 0 || pings->gateway.rollups->len > 0)
    {
      LagTrack *track;

      panel = lag_plot_add_panel (plot, LAG_UNIT_MS);
      panel->title = _ ("Router");
      panel->ceiling = 5;
      track = lag_panel_add_track (panel, _ ("Router"), LAG_PEN_ROUTER);
      lag_track_add_trace (track, &pings->gateway, LAG_TEST_MONITOR, LAG_ROLE_NONE, span, 0);
      lag_track_forgive_losses (track, LAG_PING_TIMEOUT_MS);
    }
  return lag_plot_finish (plot);
}
