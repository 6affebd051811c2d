/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-place.h"

#include "measure/lag-error.h"
#include "measure/lag-text.h"

#include <math.h>
#include <string.h>

void
lag_place_set_names (LagPlace *self, const char *city, const char *country)
{
  g_autofree char *name = lag_text_clean (city != NULL ? city : "", LAG_CITY_SIZE);
  g_autofree char *code = lag_text_clean (country != NULL ? country : "", 3);
  const char *end = NULL;

  /* A cut may fall inside a character. */
  g_utf8_validate (name, (gssize) MIN (strlen (name), LAG_CITY_SIZE - 1), &end);
  memset (self->city, 0, sizeof self->city);
  memcpy (self->city, name, (gsize) (end - name));

  memset (self->country, 0, sizeof self->country);
  if (g_ascii_isalpha (code[0]) && g_ascii_isalpha (code[1]) && code[2] == '\0')
    {
      self->country[0] = g_ascii_toupper (code[0]);
      self->country[1] = g_ascii_toupper (code[1]);
    }
}

gboolean
lag_place_set_position (LagPlace *self, double latitude_deg, double longitude_deg)
{
  if (!(fabs (latitude_deg) <= 90 && fabs (longitude_deg) <= 180))
    return FALSE;

  self->located = TRUE;
  self->latitude_deg = latitude_deg;
  self->longitude_deg = longitude_deg;
  return TRUE;
}

gboolean
lag_place_parse_position (LagPlace *self, const char *text, GError **error)
{
  g_auto (GStrv) parts = g_strsplit (text, ",", 3);
  double latitude_deg = NAN;
  double longitude_deg = NAN;

  if (g_strv_length (parts) != 2 ||
      !lag_text_parse_number (parts[0], -90, 90, &latitude_deg, NULL) ||
      !lag_text_parse_number (parts[1], -180, 180, &longitude_deg, NULL))
    {
      g_autofree char *shown = lag_text_clean (text, 60);

      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE,
                   "\"%s\" is not a position: write latitude (-90 to 90) and longitude "
                   "(-180 to 180) like 52.52,13.40",
                   shown);
      return FALSE;
    }

  return lag_place_set_position (self, latitude_deg, longitude_deg);
}

double
lag_place_distance_km (const LagPlace *self, const LagPlace *other)
{
  const double radian = G_PI / 180;
  double north, east, haversine;

  if (!self->located || !other->located)
    return NAN;

  north = sin ((other->latitude_deg - self->latitude_deg) * radian / 2);
  east = sin ((other->longitude_deg - self->longitude_deg) * radian / 2);
  haversine = north * north +
              cos (self->latitude_deg * radian) * cos (other->latitude_deg * radian) * east * east;
  return 2 * LAG_EARTH_RADIUS_KM * asin (sqrt (CLAMP (haversine, 0, 1)));
}
