/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "charts/lag-chart-private.h"
#include "charts/lag-monitor-chart.h"
#include "charts/lag-report.h"
#include "measure/lag-text.h"

/* These keep a picture within what cairo can make, whatever a file holds. */
#define MAX_ROWS_ON_SHEET 20
#define MAX_ROWS_ON_PAGES 500

#define DASH "–"

/* The titles of the columns end with NULL. */
static GPtrArray *G_GNUC_NULL_TERMINATED
new_cells (const char *title, ...)
{
  GPtrArray *cells = g_ptr_array_new_with_free_func (g_free);
  va_list arguments;

  va_start (arguments, title);
  for (; title != NULL; title = va_arg (arguments, const char *))
    g_ptr_array_add (cells, g_strdup (title));
  va_end (arguments);
  return cells;
}

static void
add_word (GPtrArray *cells, const char *word)
{
  g_ptr_array_add (cells, g_strdup (word != NULL ? word : DASH));
}

/* For a column whose title has the unit. */
static char *
dup_number (double value)
{
  if (isnan (value))
    return g_strdup (DASH);
  return g_strdup_printf ("%.*f",
                          fabs (value) < 1 && value != 0 ? 2
                          : fabs (value) < 100           ? 1
                                                         : 0,
                          value);
}

static void
add_spread (GPtrArray *cells, LagSpread spread)
{
  g_autofree char *p50 = dup_number (spread.p50);
  g_autofree char *p95 = dup_number (spread.p95);

  g_ptr_array_add (cells,
                   isnan (spread.p50) ? g_strdup (DASH) : g_strdup_printf ("%s / %s", p50, p95));
}

static void
add_rpm (GPtrArray *cells, double rpm)
{
  g_ptr_array_add (cells, isnan (rpm) ? g_strdup (DASH) : g_strdup_printf ("%.0f", rpm));
}

/* Takes `value`. */
static void
add_figure (GPtrArray *pairs, const char *name, char *value)
{
  add_word (pairs, name);
  g_ptr_array_add (pairs, value);
}

static void
add_headline (LagSheet *sheet, const LagResult *result)
{
  g_autoptr (GPtrArray) pairs = g_ptr_array_new_with_free_func (g_free);
  const char *grade = lag_names_get_id (&lag_grade_names, result->grade);

  if (result->recording->test == LAG_TEST_BUFFERBLOAT)
    add_figure (pairs, "Grade", g_strdup (grade != NULL ? grade : "None"));
  add_figure (pairs, "Idle latency", lag_text_ms (result->headline.idle_ms));
  if (result->recording->test == LAG_TEST_MONITOR)
    {
      add_figure (pairs, "Outages", g_strdup_printf ("%u", result->outages->len));
      add_figure (pairs, "Spikes", g_strdup_printf ("%u", result->spikes->len));
    }
  else
    {
      add_figure (pairs, "Added under load", lag_text_ms (result->headline.added_ms));
      add_figure (pairs, "Download", lag_text_mbps (result->headline.mbps[LAG_DOWN]));
      add_figure (pairs, "Upload", lag_text_mbps (result->headline.mbps[LAG_UP]));
    }
  lag_sheet_add_figures (sheet, pairs);
}

/* Returns how many of `length` rows to list, and says so when that is not all. */
static guint
limit_rows (LagSheet *sheet, guint length)
{
  guint limit = sheet->paged ? MAX_ROWS_ON_PAGES : MAX_ROWS_ON_SHEET;

  if (length > limit)
    lag_sheet_add_text (sheet, LAG_STYLE_NOTE, "The first %u of %u:", limit, length);
  return MIN (length, limit);
}

static void
add_world_table (LagSheet *sheet, const LagResult *result)
{
  g_autoptr (GPtrArray) cells =
      new_cells ("Server", "Distance", "Idle, ms", "Loaded, ms", "Added ↓, ms", "Added ↑, ms",
                 "Download, Mbit/s", "Upload, Mbit/s", "RPM", NULL);
  guint n_columns = cells->len, n_rows = limit_rows (sheet, result->servers->len);

  for (guint i = 0; i < n_rows; i++)
    {
      const LagServerResult *server = lag_result_get_server (result, i);

      add_word (cells, lag_chart_get_server_name (result->recording, i));
      g_ptr_array_add (cells, lag_text_km (server->distance_km));
      add_spread (cells, server->idle_ms);
      add_spread (cells, server->loaded_ms);
      g_ptr_array_add (cells, dup_number (server->direction_increase_ms[LAG_DOWN]));
      g_ptr_array_add (cells, dup_number (server->direction_increase_ms[LAG_UP]));
      add_spread (cells, server->mbps[LAG_DOWN]);
      add_spread (cells, server->mbps[LAG_UP]);
      add_rpm (cells, server->rpm);
    }
  lag_sheet_add_table (sheet, cells, n_columns);
  lag_sheet_add_text (sheet, LAG_STYLE_NOTE,
                      "Pairs are p50 / p95. ↓ is the download and ↑ the upload. RPM, round trips a "
                      "minute under load, is approximate.");
}

static void
add_world (LagSheet *sheet, LagResult *result)
{
  guint n_plots = result->servers->len;
  gboolean located = FALSE;

  if (n_plots == 0)
    return;
  add_world_table (sheet, result);

  for (guint i = 0; i < result->servers->len; i++)
    located |= lag_recording_get_server (result->recording, i)->place.located;
  if (located)
    {
      lag_sheet_add_chart (sheet, lag_chart_new_map (result));
      lag_sheet_add_text (sheet, LAG_STYLE_NOTE, "%s",
                          result->drift.place.located
                              ? "The fitted position is a rough guide to where traffic enters the "
                                "network, not a location."
                              : "There are too few servers with pings to fit a position.");
    }

  lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "The minute around each load");
  for (guint i = 0; i < n_plots; i += 2)
    lag_sheet_add_chart_pair (sheet, lag_chart_new_server (result, i),
                              i + 1 < n_plots ? lag_chart_new_server (result, i + 1) : NULL);
  lag_sheet_add_chart (sheet, lag_chart_new_server_legend ());
}

static void
add_phase_row (GPtrArray *cells, const char *title, const LagPhaseResult *phase)
{
  const double numbers[] = {
    phase->mbps,   phase->p5_ms,    phase->p50_ms,    phase->p90_ms,
    phase->p99_ms, phase->added_ms, phase->jitter_ms, phase->loss_percent
  };

  if (isnan (phase->start_ms))
    return;
  add_word (cells, title);
  for (guint i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_ptr_array_add (cells, dup_number (numbers[i]));
  g_ptr_array_add (cells, g_strdup_printf ("%u", phase->probes));
  add_word (cells, phase->congestion[0] != '\0' ? phase->congestion : NULL);
}

static void
add_bufferbloat (LagSheet *sheet, LagResult *result)
{
  g_autoptr (GPtrArray) phases =
      new_cells ("Phase", "Speed, Mbit/s", "p5, ms", "p50, ms", "p90, ms", "p99, ms", "Added, ms",
                 "Jitter, ms", "Loss, %", "Probes", "Congestion control", NULL);
  g_autoptr (GPtrArray) scores = new_cells ("Application", "Score of 100", "Why", NULL);
  guint n_phase_columns = phases->len, n_score_columns = scores->len;

  add_phase_row (phases, "Idle", &result->idle);
  add_phase_row (phases, "Download", &result->loaded[LAG_DOWN]);
  add_phase_row (phases, "Upload", &result->loaded[LAG_UP]);
  add_phase_row (phases, "Both (not graded)", &result->both);

  for (LagApp app = 0; app < LAG_N_APPS; app++)
    if (!isnan (result->qoo[app].score))
      {
        add_word (scores, lag_names_get_title (&lag_app_names, app));
        g_ptr_array_add (scores, g_strdup_printf ("%.0f", result->qoo[app].score));
        add_word (scores, result->qoo[app].note);
      }

  lag_sheet_add_chart (sheet, lag_chart_new_timeline (result));
  lag_sheet_add_table (sheet, phases, n_phase_columns);
  lag_sheet_add_table (sheet, scores, n_score_columns);
}

static void
add_household (LagSheet *sheet, LagResult *result)
{
  g_autoptr (GPtrArray) cells =
      new_cells ("Role", "Speed", "Idle latency", "Loaded p90", "Late or lost", "Works", NULL);
  guint n_columns = cells->len;

  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    {
      const LagRoleResult *figures = &result->roles[role];

      add_word (cells, lag_names_get_title (&lag_role_names, role));
      g_ptr_array_add (cells, lag_text_mbps (figures->mbps));
      g_ptr_array_add (cells, lag_text_ms (figures->idle_ms));
      g_ptr_array_add (cells, lag_text_ms (figures->p90_ms));
      g_ptr_array_add (cells, lag_text_percent (figures->late_percent));
      add_word (cells, figures->ok == LAG_MAYBE_UNKNOWN ? NULL
                       : figures->ok == LAG_MAYBE_YES   ? "Yes"
                                                        : "No");
    }

  lag_sheet_add_chart (sheet, lag_chart_new_timeline (result));
  lag_sheet_add_table (sheet, cells, n_columns);
  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    if (result->roles[role].verdict != NULL)
      lag_sheet_add_text (sheet, LAG_STYLE_ITEM, "%s", result->roles[role].verdict);
}

static void
add_marks (LagSheet *sheet, const LagRecording *recording, GArray *marks, gboolean spikes)
{
  g_autoptr (GPtrArray) cells = spikes ? new_cells ("Start", "Length", "Added delay", "Where", NULL)
                                       : new_cells ("Start", "Length", "End", NULL);
  guint n_columns = cells->len, n_rows;

  if (marks->len == 0)
    return;
  lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "%s", spikes ? "Spikes" : "Outages");
  n_rows = limit_rows (sheet, marks->len);

  for (guint i = 0; i < n_rows; i++)
    {
      const LagMark *mark = &g_array_index (marks, LagMark, i);
      double end_ms = fmin (mark->end_ms, recording->duration_ms);

      g_ptr_array_add (cells, lag_report_dup_time (recording, mark->start_ms));
      g_ptr_array_add (cells, lag_text_duration (end_ms - mark->start_ms));
      if (spikes)
        g_ptr_array_add (cells, lag_text_ms (mark->peak_ms));
      g_ptr_array_add (cells, spikes ? lag_spike_dup_place (mark, recording)
                                     : lag_report_dup_time (recording, end_ms));
    }
  lag_sheet_add_table (sheet, cells, n_columns);
}

static void
add_monitor (LagSheet *sheet, LagResult *result)
{
  const LagRecording *recording = result->recording;
  g_autoptr (GPtrArray) cells =
      new_cells ("Server", "Latency p50 / p95, ms", "Answered pings", "Lost pings", NULL);
  guint n_columns = cells->len, n_rows;

  lag_sheet_add_chart (sheet, lag_chart_new_monitor (result, NULL, 0, recording->duration_ms));

  n_rows = limit_rows (sheet, result->servers->len);
  for (guint i = 0; i < n_rows; i++)
    {
      const LagServerResult *server = lag_result_get_server (result, i);

      add_word (cells, lag_chart_get_server_name (recording, i));
      add_spread (cells, server->idle_ms);
      g_ptr_array_add (cells, g_strdup_printf ("%u", server->idle_ms.count));
      g_ptr_array_add (cells, g_strdup_printf ("%u", server->lost_pings));
    }
  lag_sheet_add_table (sheet, cells, n_columns);
  add_marks (sheet, recording, result->outages, FALSE);
  add_marks (sheet, recording, result->spikes, TRUE);
}

void
lag_report_add_measurements (LagSheet *sheet, LagResult *result)
{
  static void (*const adders[LAG_N_TESTS]) (LagSheet *, LagResult *) = {
    [LAG_TEST_WORLD] = add_world,
    [LAG_TEST_BUFFERBLOAT] = add_bufferbloat,
    [LAG_TEST_HOUSEHOLD] = add_household,
    [LAG_TEST_MONITOR] = add_monitor,
  };

  add_headline (sheet, result);
  adders[result->recording->test](sheet, result);
}
