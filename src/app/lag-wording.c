/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-wording.h"

#include <glib/gi18n.h>
#include <math.h>
#include "client/http/lag-saved-networks.h"

#define DAY_MS (24 * 3600 * 1000.0)

static char *
format_time (gint64 unix_ms, const char *format)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (unix_ms / 1000);

  return time != NULL ? g_date_time_format (time, format) : g_strdup ("–");
}

char *
lag_wording_date (gint64 unix_ms)
{
  /* Translators: A date and time, in the format of g_date_time_format(). xgettext:no-c-format */
  return format_time (unix_ms, _ ("%-d %b %Y, %H:%M"));
}

char *
lag_wording_moment (const LagRecording *recording, double time_ms)
{
  return format_time (recording->started_unix_ms + (gint64) time_ms,
                      recording->duration_ms > DAY_MS ? "%a %X" : "%X");
}

char *
lag_wording_place (const LagPlace *place)
{
  if (place->city[0] == '\0')
    return NULL;
  return g_strjoin (", ", place->city, place->country[0] != '\0' ? place->country : NULL, NULL);
}

char *
lag_wording_server (const LagServerRecord *server)
{
  char *place = lag_wording_place (&server->place);

  return place != NULL ? place : g_strdup (server->host);
}

const char *
lag_wording_network (const char *name)
{
  if (g_strcmp0 (name, LAG_NETWORK_PUBLIC) == 0)
    return _ ("Public Servers");
  if (g_strcmp0 (name, LAG_NETWORK_URNETWORK) == 0)
    return "URnetwork";
  if (g_strcmp0 (name, "demo") == 0)
    return _ ("Demo");
  return name;
}

char *
lag_wording_pair (const double values[LAG_N_DIRECTIONS], char *(*format) (double) )
{
  g_autofree char *down = format (values[LAG_DOWN]);
  g_autofree char *up = format (values[LAG_UP]);

  if (isnan (values[LAG_DOWN]) && isnan (values[LAG_UP]))
    return NULL;
  return g_strdup_printf ("↓\u00a0%s\u00a0 ↑\u00a0%s", down, up);
}

const char *
lag_wording_find_unit (const char *text)
{
  const char *space = strchr (text, ' ');
  gboolean lone = space != NULL && space > text && g_ascii_isdigit (space[-1]) &&
                  strchr (space + 1, ' ') == NULL;

  return lone ? space : text + strlen (text);
}

char *
lag_wording_p95 (const LagSpread *spread, char *(*format) (double) )
{
  g_autofree char *value = format (spread->p95);

  return isnan (spread->p95)
             ? NULL
             : g_strdup_printf ("p95 %.*s", (int) (lag_wording_find_unit (value) - value), value);
}

char *
lag_wording_whole (double value)
{
  return isnan (value) ? g_strdup ("–") : g_strdup_printf ("%'ld", lround (value));
}

char *
lag_wording_size (guint64 bytes)
{
  double megabytes = round ((double) bytes / 1e6);

  if (megabytes < 10 || megabytes >= 1000)
    return g_format_size (bytes);
  /* Translators: Megabytes. */
  return g_strdup_printf (_ ("%.0f MB"), megabytes);
}

char *
lag_wording_error (const GError *error)
{
  if (error->domain != LAG_ERROR || error->code == LAG_ERROR_USAGE)
    return g_strdup (error->message);
  return g_strconcat (lag_error_code_explain (lag_error_get_code (error)), "\n\n", error->message,
                      NULL);
}

char *
lag_wording_join (const char *const *parts, gsize n_parts)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < n_parts; i++)
    if (parts[i] != NULL)
      g_string_append_printf (text, "%s%s", text->len > 0 ? "\u00a0· " : "", parts[i]);
  return g_string_free (text, text->len == 0);
}

const char *
lag_wording_grade_tone (LagGrade grade)
{
  if (grade == LAG_GRADE_NONE)
    return NULL;
  return grade >= LAG_GRADE_A ? "success" : grade >= LAG_GRADE_C ? "warning" : "error";
}
