/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/lag-print-result.h"

#include <glib/gi18n.h>
#include <math.h>

#include "cli/lag-terminal.h"
#include "measure/lag-document.h"
#include "measure/lag-text.h"

#define DASH "–"
#define MOST_SPIKES 20

char *
lag_format_moment (gint64 unix_ms)
{
  g_autoptr (GDateTime) moment = g_date_time_new_from_unix_local (unix_ms / 1000);

  return moment != NULL ? g_date_time_format (moment, "%F %T") : g_strdup (DASH);
}

/* A bare figure, for a column whose header has the unit. */
static char *
format_figure (double value)
{
  if (isnan (value))
    return g_strdup (DASH);

  /* Adding zero turns a rounded -0 into 0. */
  return g_strdup_printf ("%.*f", fabs (value) < 100 ? 1 : 0, round (value * 10) / 10 + 0.0);
}

static char *
format_pair (double first, double second)
{
  g_autofree char *left = format_figure (first);
  g_autofree char *right = format_figure (second);

  return isnan (first) && isnan (second) ? g_strdup (DASH) : g_strjoin ("/", left, right, NULL);
}

static char *
format_rpm (double rpm, LagRating rating)
{
  if (isnan (rpm))
    return g_strdup (DASH);

  return g_strdup_printf ("%.0f %s", rpm, lag_names_get_title (&lag_rating_names, rating));
}

static char *
format_server (const LagServerRecord *server)
{
  const LagPlace *place = &server->place;

  if (place->city[0] == '\0')
    return g_strdup (server->host);

  return g_strconcat (place->city, place->country[0] != '\0' ? ", " : "", place->country, NULL);
}

static char *
format_marks (const LagServerRecord *server, const LagServerResult *figures)
{
  g_autoptr (GStrvBuilder) marks = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;

  if (figures->upload_verified != LAG_MAYBE_UNKNOWN)
    g_strv_builder_add (marks, figures->upload_verified == LAG_MAYBE_YES ? _ ("verified")
                                                                         : _ ("unverified"));
  if (server->signature != LAG_SIGNATURE_NONE)
    g_strv_builder_add (marks, server->signature == LAG_SIGNATURE_VALID ? _ ("signed")
                                                                        : _ ("bad signature"));
  if (figures->capped)
    g_strv_builder_add (marks, _ ("capped"));

  words = g_strv_builder_end (marks);
  return g_strjoinv (", ", words);
}

static void
print_drift (const LagDrift *drift)
{
  g_autofree char *distance = lag_text_km (drift->distance_km);
  g_autofree char *last_mile = lag_text_ms (drift->last_mile_ms);

  lag_print_heading (_ ("Ping drift"));
  if (!drift->place.located)
    {
      lag_print (_ ("Too few servers with a known place answered to fit a position."));
      return;
    }

  lag_printf (_ ("The idle pings fit latitude %.1f, longitude %.1f, with %s for the last mile."),
              drift->place.latitude_deg, drift->place.longitude_deg, last_mile);
  if (!isnan (drift->distance_km))
    lag_printf (_ ("That is %s from your stated position."), distance);
  lag_print (_ ("This is a rough guide to where your traffic enters the network, not a location."));
}

static void
print_world (const LagResult *result)
{
  g_autoptr (LagTable) table = lag_table_new ("<>>>>>>><<");

  lag_print_heading (_ ("Servers"));
  lag_table_add_header (
      table, (const char *[]){ N_ ("Server"), N_ ("km"), N_ ("Idle"), N_ ("Loaded"), N_ ("Added"),
                               N_ ("By side"), N_ ("Download"), N_ ("Upload"), N_ ("RPM"), NULL });
  for (guint i = 0; i < result->servers->len; i++)
    {
      const LagServerRecord *server = lag_recording_get_server (result->recording, i);
      const LagServerResult *figures = lag_result_get_server (result, i);

      lag_table_take (table, format_server (server));
      lag_table_take (table, format_figure (figures->distance_km));
      lag_table_take (table, format_pair (figures->idle_ms.p50, figures->idle_ms.p95));
      lag_table_take (table, format_pair (figures->loaded_ms.p50, figures->loaded_ms.p95));
      lag_table_take (table, format_figure (figures->increase_ms));
      lag_table_take (table, format_pair (figures->direction_increase_ms[LAG_DOWN],
                                          figures->direction_increase_ms[LAG_UP]));
      for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        lag_table_take (table,
                        format_pair (figures->mbps[direction].p50, figures->mbps[direction].p95));
      lag_table_take (table, format_rpm (figures->rpm, figures->rating));
      lag_table_take (table, format_marks (server, figures));
    }
  lag_table_print (table);
  lag_print (_ ("Latency is in ms and speed in Mbit/s, as median/95th percentile. “By side” is the "
                "latency added by the download/upload. RPM is an approximation."));

  print_drift (&result->drift);
}

static void
print_phases (const LagResult *result)
{
#define ROW(title, format, member)                                                                 \
  {                                                                                                \
    title, format, G_STRUCT_OFFSET (LagPhaseResult, member)                                        \
  }
  static const struct
  {
    const char *title;
    char *(*format) (double);
    glong offset;
  } rows[] = {
    ROW (N_ ("Added latency"), lag_text_ms, added_ms),
    ROW (N_ ("Speed"), lag_text_mbps, mbps),
    ROW (N_ ("Speed, 10th percentile"), lag_text_mbps, p10_mbps),
    ROW (N_ ("Speed, 90th percentile"), lag_text_mbps, p90_mbps),
    ROW (N_ ("Latency, 5th percentile"), lag_text_ms, p5_ms),
    ROW (N_ ("Latency, median"), lag_text_ms, p50_ms),
    ROW (N_ ("Latency, 90th percentile"), lag_text_ms, p90_ms),
    ROW (N_ ("Latency, 95th percentile"), lag_text_ms, p95_ms),
    ROW (N_ ("Latency, 99th percentile"), lag_text_ms, p99_ms),
    ROW (N_ ("Jitter"), lag_text_ms, jitter_ms),
    ROW (N_ ("Added on the way down"), lag_text_ms, one_way_added_ms[LAG_DOWN]),
    ROW (N_ ("Added on the way up"), lag_text_ms, one_way_added_ms[LAG_UP]),
    ROW (N_ ("Added inside the loading flows"), lag_text_ms, flow_added_ms),
    ROW (N_ ("Added at the router"), lag_text_ms, gateway_added_ms),
    ROW (N_ ("Packet loss"), lag_text_percent, loss_percent),
    ROW (N_ ("Lost on the way down"), lag_text_percent, one_way_loss_percent[LAG_DOWN]),
    ROW (N_ ("Lost on the way up"), lag_text_percent, one_way_loss_percent[LAG_UP]),
  };
#undef ROW
  const LagPhaseResult *phases[] = { &result->idle, &result->loaded[LAG_DOWN],
                                     &result->loaded[LAG_UP], &result->both };
  const gsize n_phases = G_N_ELEMENTS (phases);
  g_autoptr (LagTable) table = lag_table_new ("<>>>>");

  lag_table_add_header (table, (const char *[]){ NULL, N_ ("Idle"), N_ ("Download"), N_ ("Upload"),
                                                 N_ ("Both (not scored)") });
  lag_table_add (table, _ ("Grade"));
  for (gsize i = 0; i < n_phases; i++)
    lag_table_add (table, lag_names_get_id (&lag_grade_names, phases[i]->grade));

  for (gsize row = 0; row < G_N_ELEMENTS (rows); row++)
    {
      lag_table_add (table, _ (rows[row].title));
      for (gsize i = 0; i < n_phases; i++)
        lag_table_take (table,
                        rows[row].format (G_STRUCT_MEMBER (double, phases[i], rows[row].offset)));
    }

  lag_table_add (table, _ ("RPM (approximate)"));
  for (gsize i = 0; i < n_phases; i++)
    lag_table_take (table, format_rpm (phases[i]->rpm, phases[i]->rating));

  lag_table_add (table, _ ("Probes sent/filtered/failed"));
  for (gsize i = 0; i < n_phases; i++)
    lag_table_take (table, g_strdup_printf ("%u/%u/%u", phases[i]->probes,
                                            phases[i]->filtered_probes, phases[i]->failed_probes));

  lag_table_add (table, _ ("Streams, congestion control"));
  for (gsize i = 0; i < n_phases; i++)
    lag_table_take (table, phases[i]->streams > 0 ? g_strdup_printf ("%u %s", phases[i]->streams,
                                                                     phases[i]->congestion)
                                                  : NULL);

  lag_table_print (table);
}

static void
print_bufferbloat (const LagResult *result)
{
  g_autoptr (LagTable) table = lag_table_new ("<><");
  g_autofree char *added = lag_text_ms (result->headline.added_ms);
  g_autofree char *recovery = lag_text_ms (result->recovery_ms);
  g_autofree char *heading =
      result->grade == LAG_GRADE_NONE
          ? g_strdup (_ ("No grade"))
          : g_strdup_printf (_ ("Grade %s, from %s of added latency"),
                             lag_names_get_id (&lag_grade_names, result->grade), added);

  lag_print_heading (heading);
  print_phases (result);
  lag_print (_ ("Added latency is the loaded 90th percentile less the idle 5th. A dash is a figure "
                "that was not measured."));
  if (!isnan (result->recovery_ms))
    lag_printf (_ ("Latency settled %s after the load stopped."), recovery);

  lag_print_heading (_ ("Application scores, out of 100"));
  for (LagApp app = 0; app < LAG_N_APPS; app++)
    {
      const LagQoo *qoo = &result->qoo[app];

      lag_table_add (table, lag_names_get_title (&lag_app_names, app));
      lag_table_take (table,
                      isnan (qoo->score) ? g_strdup (DASH) : g_strdup_printf ("%.0f", qoo->score));
      lag_table_add (table, qoo->note);
    }
  lag_table_print (table);
}

static void
print_household (const LagResult *result)
{
  g_autoptr (LagTable) table = lag_table_new ("<>>>>");

  lag_print_heading (_ ("Everyone at once"));
  lag_table_add_header (table,
                        (const char *[]){ NULL, N_ ("Speed"), N_ ("Idle"),
                                          N_ ("Loaded, 90th percentile"), N_ ("Late or lost") });
  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    {
      const LagRoleResult *figures = &result->roles[role];

      lag_table_add (table, lag_names_get_title (&lag_role_names, role));
      lag_table_take (table, lag_text_mbps (figures->mbps));
      lag_table_take (table, lag_text_ms (figures->idle_ms));
      lag_table_take (table, lag_text_ms (figures->p90_ms));
      lag_table_take (table, lag_text_percent (figures->late_percent));
    }
  lag_table_print (table);

  lag_print ("");
  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    if (result->roles[role].verdict != NULL)
      lag_printf ("- %s: %s", lag_names_get_title (&lag_role_names, role),
                  result->roles[role].verdict);
}

/* Prints the marks of one kind, or the last `most` of them. */
static void
print_marks (const LagRecording *recording,
             GArray *marks,
             LagMarkKind kind,
             guint most,
             const char *heading)
{
  g_autoptr (LagTable) table = lag_table_new ("<>><");
  guint count = 0;
  guint left;

  for (guint i = 0; i < marks->len; i++)
    count += g_array_index (marks, LagMark, i).kind == kind;
  if (count == 0)
    return;

  lag_print_heading (heading);
  left = count;
  for (guint i = 0; i < marks->len; i++)
    {
      const LagMark *mark = &g_array_index (marks, LagMark, i);
      gboolean spike = kind == LAG_MARK_SPIKE;

      if (mark->kind != kind || left-- > most)
        continue;

      lag_table_take (table,
                      lag_format_moment (recording->started_unix_ms + (gint64) mark->start_ms));
      lag_table_take (table, kind != LAG_MARK_STUTTER
                                 ? lag_text_duration (mark->end_ms - mark->start_ms)
                                 : NULL);
      lag_table_take (table, spike ? lag_text_ms (mark->peak_ms) : NULL);
      if (spike && mark->place == LAG_QUEUE_REMOTE)
        lag_table_take (table, format_server (lag_recording_get_server (recording, mark->server)));
      else
        lag_table_add (table, spike ? lag_names_get_title (&lag_queue_names, mark->place) : NULL);
    }
  lag_table_print (table);

  if (count > most)
    lag_printf (_ ("These are the last %u of %u; --json has them all."), most, count);
}

static void
print_monitor (const LagResult *result)
{
  const LagRecording *recording = result->recording;
  g_autoptr (LagTable) table = lag_table_new ("<>>>>");

  lag_print_heading (_ ("Servers"));
  lag_table_add_header (table, (const char *[]){ N_ ("Server"), N_ ("Latency, median"),
                                                 N_ ("Latency, 95th percentile"), N_ ("Answered"),
                                                 N_ ("Lost") });
  for (guint i = 0; i < result->servers->len; i++)
    {
      const LagServerResult *figures = lag_result_get_server (result, i);

      lag_table_take (table, format_server (lag_recording_get_server (recording, i)));
      lag_table_take (table, lag_text_ms (figures->idle_ms.p50));
      lag_table_take (table, lag_text_ms (figures->idle_ms.p95));
      lag_table_take (table, g_strdup_printf ("%u", figures->idle_ms.count));
      lag_table_take (table, g_strdup_printf ("%u", figures->lost_pings));
    }
  lag_table_print (table);

  print_marks (recording, result->outages, LAG_MARK_OUTAGE, G_MAXUINT, _ ("Outages"));
  print_marks (recording, result->spikes, LAG_MARK_SPIKE, MOST_SPIKES, _ ("Spikes"));
  print_marks (recording, recording->marks, LAG_MARK_STUTTER, G_MAXUINT,
               _ ("Stutters that you marked"));
}

static void
print_commands (const char *heading, const char *commands)
{
  if (commands == NULL)
    return;

  lag_print_heading (heading);
  lag_print_block (commands);
}

static void
print_diagnosis (const LagResult *result)
{
  const LagDiagnosis *diagnosis = &result->diagnosis;

  if (result->warnings->len > 0)
    lag_print_heading (_ ("How far to trust this"));
  for (guint i = 0; i < result->warnings->len; i++)
    lag_printf ("- %s", g_array_index (result->warnings, LagWarning, i).message);

  if (diagnosis->evidence->len > 0)
    lag_print_heading (_ ("Evidence"));
  for (guint i = 0; i < diagnosis->evidence->len; i++)
    lag_printf ("- %s", (const char *) diagnosis->evidence->pdata[i]);

  if (diagnosis->advice != NULL)
    {
      lag_print_heading (_ ("What to do"));
      lag_print (diagnosis->advice);
    }
  print_commands (_ ("On OpenWrt"), diagnosis->openwrt_commands);
  print_commands (_ ("On a Linux router"), diagnosis->tc_commands);
  print_commands (_ ("On other routers"), diagnosis->router_settings);
}

static void
print_conditions (const LagRecording *recording)
{
  g_autofree char *moment = lag_format_moment (recording->started_unix_ms);
  g_autofree char *duration = lag_text_duration (recording->duration_ms);
  g_autofree char *data = g_format_size (recording->data_bytes);

  lag_print_heading (_ ("This run"));
  lag_printf (_ ("Started %s, took %s and moved %s."), moment, duration, data);
  if (recording->network != NULL)
    lag_printf (_ ("Network: %s"), recording->network);
  if (recording->interface != NULL)
    lag_printf (_ ("Interface: %s (%s)"), recording->interface,
                lag_names_get_title (&lag_medium_names, recording->medium));
  if (recording->place.city[0] != '\0')
    lag_printf (_ ("Location: %s (%s)"), recording->place.city,
                recording->simulated
                    ? _ ("Simulated")
                    : lag_names_get_title (&lag_located_by_names, recording->located_by));

  for (guint i = 0; i < recording->servers->len; i++)
    {
      const LagServerRecord *server = lag_recording_get_server (recording, i);
      g_autofree char *name = format_server (server);

      if (server->error != NULL)
        lag_printf ("- %s: %s", name, server->error->message);
    }
}

void
lag_print_result (LagRecording *recording, gboolean json)
{
  static void (*const printers[LAG_N_TESTS]) (const LagResult *) = {
    [LAG_TEST_WORLD] = print_world,
    [LAG_TEST_BUFFERBLOAT] = print_bufferbloat,
    [LAG_TEST_HOUSEHOLD] = print_household,
    [LAG_TEST_MONITOR] = print_monitor,
  };
  g_autoptr (LagResult) result = NULL;

  if (json)
    {
      lag_print_document (lag_document_write (recording));
      return;
    }

  result = lag_result_new (recording);
  if (recording->simulated)
    lag_print (_ ("Simulated: these figures are from the demo’s line, not yours."));
  if (recording->label != NULL)
    lag_print (recording->label);
  if (result->diagnosis.summary != NULL)
    lag_print (result->diagnosis.summary);

  if (recording->status == LAG_STATUS_FAILED && isnan (result->headline.idle_ms))
    return;

  printers[recording->test](result);
  print_diagnosis (result);
  print_conditions (recording);
}
