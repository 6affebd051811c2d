/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "geo/lag-time-zone.h"

/* Reads ISO 6709's sign, degrees, minutes and optional seconds, and moves past them. */
static double
read_angle (const char **text, gsize degree_digits)
{
  char *end = NULL;
  gint64 digits = g_ascii_strtoll (*text, &end, 10);
  gint64 degrees_minutes_seconds =
      (gsize) (end - *text) > degree_digits + 3 ? digits : digits * 100;
  gint64 seconds = degrees_minutes_seconds / 10000 * 3600 +
                   degrees_minutes_seconds / 100 % 100 * 60 + degrees_minutes_seconds % 100;

  *text = end;

  return (double) seconds / 3600;
}

static gboolean
read_zone_row (const char *row, const char *zone, LagPlace *place)
{
  g_auto (GStrv) fields = g_strsplit (row, "\t", -1);
  g_autofree char *city = NULL;
  const char *position = NULL;
  double latitude_deg;

  if (g_strv_length (fields) < 3 || !g_str_equal (fields[2], zone))
    return FALSE;

  position = fields[1];
  latitude_deg = read_angle (&position, 2);
  if (!lag_place_set_position (place, latitude_deg, read_angle (&position, 3)))
    return FALSE;

  city = g_strdelimit (g_path_get_basename (zone), "_", ' ');
  lag_place_set_names (place, city, fields[0]);

  return TRUE;
}

gboolean
lag_time_zone_find_place (const char *zone, LagPlace *place)
{
  const char *folder = g_getenv ("TZDIR");
  g_autofree char *path =
      g_build_filename (folder != NULL ? folder : "/usr/share/zoneinfo", "zone.tab", NULL);
  g_autofree char *table = NULL;
  g_auto (GStrv) rows = NULL;

  if (!g_file_get_contents (path, &table, NULL, NULL))
    return FALSE;

  rows = g_strsplit_set (table, "\n", -1);
  for (guint i = 0; rows[i] != NULL; i++)
    if (read_zone_row (rows[i], *zone == ':' ? zone + 1 : zone, place))
      return TRUE;

  return FALSE;
}
