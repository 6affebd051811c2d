/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "charts/lag-report.h"
#include "geo/lag-land.h"
#include "measure/lag-text.h"

/* Files are the same in every locale, so the report's own words are not translated. */

static const char *const titles[LAG_N_TESTS] = {
  [LAG_TEST_WORLD] = "Latency and speed around the world",
  [LAG_TEST_BUFFERBLOAT] = "Bufferbloat test",
  [LAG_TEST_HOUSEHOLD] = "Household test",
  [LAG_TEST_MONITOR] = "Connection stability",
};

static const char *const methods[LAG_N_TESTS] = {
  [LAG_TEST_WORLD] =
      "Every server was pinged throughout. In turn, each ran a 5-second download and a 5-second "
      "upload over TCP. Idle latency is from pings outside all loads, and loaded latency from "
      "pings "
      "during the server’s own load. Speeds are the bytes received in each 250 ms. The method is "
      "lag.dev’s.",
  [LAG_TEST_BUFFERBLOAT] =
      "Latency was probed while the line was idle, then filled with a download, with an upload, "
      "and "
      "with both. Added latency is the 90th percentile under load minus the 5th percentile at "
      "idle, "
      "and the worse direction gives the grade. Speeds count only bytes that were received. The "
      "method is LibreQoS’s.",
  [LAG_TEST_HOUSEHOLD] =
      "After an idle period, a game, a video call, a 4K stream and a download ran at once, each "
      "with "
      "traffic and latency probes of its own. A probe is late when it is lost or too slow for its "
      "role. Speeds count only bytes that were received.",
  [LAG_TEST_MONITOR] =
      "The servers were pinged without any load. An outage is 30 seconds or more without an answer "
      "from any server, timed at this computer. Time in which this computer slept was not "
      "measured, "
      "and is no outage.",
};

char *
lag_report_dup_title (const LagRecording *recording)
{
  return g_strconcat (titles[recording->test], recording->simulated ? " (Simulated)" : "", NULL);
}

char *
lag_report_dup_time (const LagRecording *recording, double time_ms)
{
  double unix_s = floor (((double) recording->started_unix_ms + time_ms) / 1000);
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local ((gint64) CLAMP (unix_s, 0, 2.5e11));

  return g_date_time_format (time, "%Y-%m-%d %H:%M:%S %:z");
}

/* Takes `value`, and adds nothing for NULL. */
static void
add_fact (GPtrArray *pairs, const char *name, char *value)
{
  if (value == NULL)
    return;
  g_ptr_array_add (pairs, g_strdup (name));
  g_ptr_array_add (pairs, value);
}

static char *
dup_rates (const double *mbps)
{
  g_autofree char *down = lag_text_mbps (mbps[LAG_DOWN]);
  g_autofree char *up = lag_text_mbps (mbps[LAG_UP]);

  if (isnan (mbps[LAG_DOWN]) && isnan (mbps[LAG_UP]))
    return NULL;
  return g_strdup_printf ("%s down, %s up", down, up);
}

static char *
dup_server_facts (const LagServerRecord *server)
{
  GString *text = g_string_new (server->host);

  if (server->place.city[0] != '\0')
    g_string_append_printf (text, ", %s", server->place.city);
  if (server->ip_version != 0)
    g_string_append_printf (text, ", IPv%u", server->ip_version);
  if (server->signature != LAG_SIGNATURE_NONE)
    g_string_append (text, server->signature == LAG_SIGNATURE_VALID ? ", signed its report"
                                                                    : ", INVALID signature");
  if (server->error != NULL)
    g_string_append_printf (text, ". %s", server->error->message);
  return g_string_free (text, FALSE);
}

static void
add_conditions (LagSheet *sheet, const LagRecording *recording)
{
  g_autoptr (GPtrArray) pairs = g_ptr_array_new_with_free_func (g_free);
  const LagLine *line = &recording->line;

  if (recording->asn != 0)
    add_fact (pairs, "Provider",
              g_strdup_printf ("AS%u %s", recording->asn,
                               recording->asn_name != NULL ? recording->asn_name : ""));
  if (recording->place.city[0] != '\0')
    add_fact (pairs, "Location",
              g_strdup_printf ("%s %s", recording->place.city, recording->place.country));
  if (recording->medium != LAG_MEDIUM_UNKNOWN)
    add_fact (pairs, "Connection",
              g_strdup (lag_names_get_title (&lag_medium_names, recording->medium)));
  if (line->link != LAG_LINK_UNKNOWN)
    add_fact (pairs, "Line type", g_strdup (lag_names_get_title (&lag_link_names, line->link)));
  add_fact (pairs, line->line_remembered ? "Earlier speed" : "Stated speed",
            dup_rates (line->line_mbps));
  add_fact (pairs, "Shaper", dup_rates (line->shaper_mbps));
  add_fact (pairs, "Server network", g_strdup (recording->network));
  if (recording->data_bytes > 0)
    add_fact (pairs, "Data moved", g_format_size (recording->data_bytes));
  for (guint i = 0; i < recording->servers->len; i++)
    add_fact (pairs, i == 0 ? "Servers" : "",
              dup_server_facts (lag_recording_get_server (recording, i)));

  if (pairs->len > 0)
    lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "Conditions");
  lag_sheet_add_facts (sheet, pairs);
}

static void
add_opening (LagSheet *sheet, const LagResult *result)
{
  const LagRecording *recording = result->recording;
  g_autofree char *started = lag_report_dup_time (recording, 0);
  g_autofree char *duration = lag_text_duration (recording->duration_ms);

  lag_sheet_add_text (sheet, LAG_STYLE_TITLE, "%s", titles[recording->test]);
  lag_sheet_add_text (sheet, LAG_STYLE_NOTE, "%s · %s · %s", started, duration,
                      lag_names_get_title (&lag_status_names, recording->status));
  if (recording->label != NULL && recording->label[0] != '\0')
    lag_sheet_add_text (sheet, LAG_STYLE_BODY, "%s", recording->label);
  if (recording->simulated)
    lag_sheet_add_text (sheet, LAG_STYLE_BANNER,
                        "Simulated: measured on a demo link, not on a real connection.");
  if (result->diagnosis.summary != NULL)
    lag_sheet_add_text (sheet, LAG_STYLE_LEAD, "%s", result->diagnosis.summary);
  if (recording->error != NULL)
    lag_sheet_add_text (sheet, LAG_STYLE_NOTE, "%s", recording->error->message);
}

static void
add_warnings (LagSheet *sheet, GArray *warnings)
{
  if (warnings->len > 0)
    lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "Limits of this result");
  for (guint i = 0; i < warnings->len; i++)
    lag_sheet_add_text (sheet, LAG_STYLE_ITEM, "%s",
                        g_array_index (warnings, LagWarning, i).message);
}

static void
add_diagnosis (LagSheet *sheet, const LagDiagnosis *diagnosis)
{
  if (diagnosis->evidence->len > 0)
    lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "Evidence");
  for (guint i = 0; i < diagnosis->evidence->len; i++)
    lag_sheet_add_text (sheet, LAG_STYLE_ITEM, "%s", (const char *) diagnosis->evidence->pdata[i]);

  if (diagnosis->advice == NULL)
    return;
  lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "What would help");
  lag_sheet_add_text (sheet, LAG_STYLE_BODY, "%s", diagnosis->advice);
}

static void
add_method (LagSheet *sheet, const LagRecording *recording)
{
  lag_sheet_add_text (sheet, LAG_STYLE_HEADING, "Method");
  lag_sheet_add_text (sheet, LAG_STYLE_NOTE, "%s", methods[recording->test]);
  lag_sheet_add_text (sheet, LAG_STYLE_NOTE,
                      "p50 is the median; 95 in 100 samples are no higher than p95. A dash stands "
                      "for what was not measured. The JSON export of this run holds the samples, "
                      "and “lagsight-cli verify” checks the servers’ signatures in it.");
}

double
lag_report_draw (LagResult *result, cairo_t *cr, gboolean paged)
{
  const LagRecording *recording = result->recording;
  g_autofree char *footer = g_strdup_printf (
      "%sLagsight %s, analysis version %d%s", recording->simulated ? "Simulated · " : "",
      PACKAGE_VERSION, LAG_ANALYSIS_VERSION,
      recording->test == LAG_TEST_WORLD ? " · " LAG_LAND_CREDIT : "");
  LagSheet sheet;

  lag_sheet_begin (&sheet, cr, paged, footer);
  add_opening (&sheet, result);
  lag_report_add_measurements (&sheet, result);
  add_warnings (&sheet, result->warnings);
  if (paged)
    {
      add_diagnosis (&sheet, &result->diagnosis);
      add_conditions (&sheet, recording);
      add_method (&sheet, recording);
    }
  return lag_sheet_end (&sheet);
}
