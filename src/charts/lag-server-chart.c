/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>
#include "charts/lag-plot.h"
#include "measure/lag-text.h"

#define WINDOW_MS 60000.0
#define PEN_LOAD ((LagPen){ LAG_INK_SHADE, LAG_TEXTURE_SOLID })
#define PEN_OWN_LOAD ((LagPen){ LAG_INK_STRONG_SHADE, LAG_TEXTURE_SOLID })

/* The last load of a server that ran to its end, or NULL. */
static const LagPhase *
find_load (const LagRecording *recording, guint server)
{
  for (guint i = recording->phases->len; i-- > 0;)
    {
      const LagPhase *phase = &g_array_index (recording->phases, LagPhase, i);

      if (phase->kind == LAG_PHASE_LOAD && phase->server == server && !phase->dropped &&
          !isnan (phase->end_ms))
        return phase;
    }
  return NULL;
}

static gboolean
are_loads_done (const LagRecording *recording)
{
  for (guint i = 0; i < recording->servers->len && recording->status == LAG_STATUS_RUNNING; i++)
    if (find_load (recording, i) == NULL && lag_recording_get_server (recording, i)->error == NULL)
      return FALSE;
  return TRUE;
}

static LagSpan
choose_window (const LagRecording *recording, guint server)
{
  const LagPhase *load = find_load (recording, server);
  double end_ms = recording->duration_ms;

  if (load != NULL && are_loads_done (recording))
    end_ms = MIN (end_ms, (load->start_ms + load->end_ms + WINDOW_MS) / 2);
  end_ms = MAX (end_ms, WINDOW_MS);
  return (LagSpan){ end_ms - WINDOW_MS, end_ms };
}

static void
add_loads (LagPlot *plot, const LagRecording *recording, guint server)
{
  for (guint i = 0; i < recording->phases->len; i++)
    {
      const LagPhase *phase = &g_array_index (recording->phases, LagPhase, i);
      g_autofree char *title = NULL;

      if (phase->kind != LAG_PHASE_LOAD)
        continue;
      title =
          g_strdup_printf (_ ("Load on %s"), lag_chart_get_server_name (recording, phase->server));
      lag_plot_add_note (plot, (LagSpan){ phase->start_ms, phase->end_ms },
                         phase->server == server ? PEN_OWN_LOAD : PEN_LOAD, title, NULL);
    }
}

static void
add_speeds (LagPanel *panel, const LagRecording *recording, guint server, LagSpan window)
{
  for (guint i = 0; i < recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (recording, i);
      LagPen pen = lag_plot_get_rate_pen (transfer->direction);
      LagTrack *track;

      if (transfer->server != server || transfer->dropped)
        continue;

      /* The download always comes first, which tells the two apart. */
      pen.shape = LAG_SHAPE_NONE;
      track = lag_panel_add_track (
          panel, lag_names_get_title (&lag_direction_names, transfer->direction), pen);
      lag_track_add_buckets (track, transfer, window);

      /* The speeds keep to the lower part, clear of the latency that they cause. */
      panel->ceiling = fmax (panel->ceiling, 1.5 * lag_track_get_ceiling (track, 0));
    }
}

static void
describe_levels (LagChart *chart, const LagTrack *track)
{
  g_autofree char *idle = lag_text_ms (track->idle_ms);
  guint counts[LAG_N_LEVELS] = { 0 };

  for (guint i = 0; i < track->data->len; i++)
    counts[lag_level_find (g_array_index (track->data, LagDatum, i).value, track->idle_ms)]++;
  lag_chart_say (chart,
                 _ ("Idle latency is %s. Pings above 1.5 times that: %u; from 2.25 times: %u; from "
                    "3 times: %u."),
                 idle, counts[1] + counts[2] + counts[3], counts[2] + counts[3], counts[3]);
}

LagChart *
lag_chart_new_server (LagResult *result, guint index)
{
  const LagRecording *recording = result->recording;
  LagSpan window = choose_window (recording, index);
  double idle_ms = lag_result_get_server (result, index)->idle_ms.p50;
  g_autofree char *name =
      g_strdup_printf (_ ("Latency to %s"), lag_chart_get_server_name (recording, index));
  LagPlot *plot = lag_plot_new (name, (LagTimeAxis){ window.start_ms, window.end_ms });
  LagPanel *panel = lag_plot_add_panel (plot, LAG_UNIT_MS);
  LagTrack *track = lag_panel_add_track (panel, _ ("Latency"), lag_level_get_pen (0));

  plot->compact = TRUE;
  lag_plot_set_recorded (plot, recording);
  lag_track_add_trace (track, &lag_recording_get_server (recording, index)->trace, recording->test,
                       LAG_ROLE_NONE, window, 0);
  add_loads (plot, recording, index);
  add_speeds (lag_plot_add_panel (plot, LAG_UNIT_MBPS), recording, index, window);

  /* With room up to twice the idle latency, a steady line looks steady. */
  panel->ceiling = 2 * idle_ms;
  if (idle_ms > 0)
    {
      track->idle_ms = idle_ms;
      describe_levels (&plot->chart, track);
    }
  return lag_plot_finish (plot);
}

LagChart *
lag_chart_new_server_legend (void)
{
  static const LagChartKind legend_kind = { 0 };
  LagChart *self = lag_chart_alloc (&legend_kind, sizeof (LagChart), _ ("Legend"));

  lag_legend_add (self->legend, lag_level_get_pen (0), "%s", _ ("Latency"));
  lag_legend_add (self->legend, lag_level_get_pen (1), "%s", _ ("Over 1.5× idle"));
  lag_legend_add (self->legend, lag_level_get_pen (2), "%s", _ ("From 2.25×"));
  lag_legend_add (self->legend, lag_level_get_pen (3), "%s", _ ("From 3×"));
  lag_legend_add (self->legend, LAG_PEN_LOST, "%s", _ ("Lost"));
  lag_legend_add (self->legend, LAG_PEN_NOT_MEASURED, "%s", _ ("Not measured"));
  lag_legend_add (self->legend, PEN_OWN_LOAD, "%s", _ ("Own load"));
  lag_legend_add (self->legend, PEN_LOAD, "%s", _ ("Other loads"));
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    lag_legend_add (self->legend,
                    (LagPen){ lag_plot_get_rate_pen (direction).ink, LAG_TEXTURE_AREA }, "%s",
                    lag_names_get_title (&lag_direction_names, direction));

  lag_chart_say (
      self, "%s",
      _ ("Latency above 1.5 times a server’s idle latency is gold with circles, from 2.25 "
         "times orange with triangles, and from 3 times red with diamonds. Lost pings "
         "are hatched, and time that was not measured is dotted. Loads are shaded."));
  return self;
}
