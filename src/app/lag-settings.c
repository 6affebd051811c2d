/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-settings.h"

#include <math.h>
#include "measure/lag-text.h"

#define BYTES_PER_MB 1000000

static const char *const line_keys[LAG_N_DIRECTIONS] = { "line-download", "line-upload" };
static const char *const shaper_keys[LAG_N_DIRECTIONS] = { "shaper-download", "shaper-upload" };

GSettings *
lag_settings_get (void)
{
  static GSettings *settings;

  if (settings == NULL)
    settings = g_settings_new (APP_ID);
  return settings;
}

static char *
dup_unless_empty (const char *key, const char *format)
{
  g_autofree char *text = NULL;

  g_settings_get (lag_settings_get (), key, format, &text);
  return text[0] != '\0' ? g_steal_pointer (&text) : NULL;
}

char *
lag_settings_dup_geoip_file (void)
{
  return dup_unless_empty ("geoip-file", "^ay");
}

static gboolean
is_choice (const char *key, const char *choice)
{
  g_autofree char *text = g_settings_get_string (lag_settings_get (), key);

  return g_str_equal (text, choice);
}

static double
get_rate_mbps (const char *key)
{
  double mbps = g_settings_get_double (lag_settings_get (), key);

  return mbps > 0 ? mbps : (double) NAN;
}

LagOptions *
lag_settings_dup_options (LagTest test)
{
  GSettings *settings = lag_settings_get ();
  LagOptions *options = lag_options_new (test);

  options->place = lag_settings_get_place ();
  options->geoip_file = lag_settings_dup_geoip_file ();
  options->interface = dup_unless_empty ("interface", "s");
  options->ip_version = is_choice ("ip-version", "ipv4")   ? 4
                        : is_choice ("ip-version", "ipv6") ? 6
                                                           : 0;
  options->max_data_bytes = (guint64) g_settings_get_uint (settings, "data-limit") * BYTES_PER_MB;
  options->keep_pinging = test == LAG_TEST_WORLD;
  options->line.link = lag_settings_get_link ();
  for (guint direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      options->line.line_mbps[direction] = get_rate_mbps (line_keys[direction]);
      options->line.shaper_mbps[direction] = get_rate_mbps (shaper_keys[direction]);
    }

  if (test == LAG_TEST_BUFFERBLOAT)
    {
      options->directions[LAG_DOWN] = !is_choice ("direction", "up");
      options->directions[LAG_UP] = !is_choice ("direction", "down");
      options->two_way = is_choice ("direction", "both");
      options->streams = g_settings_get_uint (settings, "streams");
      options->congestion = is_choice ("congestion", "bbr") ? g_strdup ("bbr") : NULL;
    }
  else if (test == LAG_TEST_MONITOR && !is_choice ("monitor-duration", "endless"))
    {
      g_autofree char *duration = g_settings_get_string (settings, "monitor-duration");

      lag_text_parse_duration (duration, &options->duration_ms, NULL);
    }

  return options;
}

LagPlace
lag_settings_get_place (void)
{
  LagPlace place = { 0 };
  g_autofree char *city = NULL;
  g_autofree char *country = NULL;
  double latitude_deg, longitude_deg;
  gboolean chosen;

  g_settings_get (lag_settings_get (), "location", "m(ssdd)", &chosen, &city, &country,
                  &latitude_deg, &longitude_deg);
  if (chosen && lag_place_set_position (&place, latitude_deg, longitude_deg))
    lag_place_set_names (&place, city, country);
  return place;
}

void
lag_settings_set_place (const LagPlace *place)
{
  if (place == NULL)
    g_settings_reset (lag_settings_get (), "location");
  else
    g_settings_set (lag_settings_get (), "location", "m(ssdd)", TRUE, place->city, place->country,
                    place->latitude_deg, place->longitude_deg);
}

LagLink
lag_settings_get_link (void)
{
  g_autofree char *id = g_settings_get_string (lag_settings_get (), "link");
  guint link;

  return lag_names_parse (&lag_link_names, id, &link, NULL) ? link : LAG_LINK_UNKNOWN;
}

void
lag_settings_set_link (LagLink link)
{
  g_settings_set_string (lag_settings_get (), "link", lag_names_get_id (&lag_link_names, link));
}

void
lag_settings_set_shaper (const double mbps[LAG_N_DIRECTIONS])
{
  for (guint direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    if (!isnan (mbps[direction]))
      g_settings_set_double (lag_settings_get (), shaper_keys[direction], mbps[direction]);
}

static gboolean
choice_to_index (GValue *index, GVariant *choice, gpointer choices)
{
  guint i = 0;

  while (!g_str_equal (((GStrv) choices)[i], g_variant_get_string (choice, NULL)))
    i++;
  g_value_set_uint (index, i);
  return TRUE;
}

static GVariant *
index_to_choice (const GValue *index, const GVariantType *type, gpointer choices)
{
  guint i = g_value_get_uint (index);

  return i < g_strv_length (choices) ? g_variant_new_string (((GStrv) choices)[i]) : NULL;
}

void
lag_settings_bind_choice (const char *key, gpointer widget)
{
  g_autoptr (GSettingsSchema) schema = NULL;
  g_autoptr (GSettingsSchemaKey) schema_key = NULL;
  g_autoptr (GVariant) range = NULL;
  g_autoptr (GVariant) choices = NULL;

  g_object_get (lag_settings_get (), "settings-schema", &schema, NULL);
  schema_key = g_settings_schema_get_key (schema, key);
  range = g_settings_schema_key_get_range (schema_key);
  g_variant_get (range, "(&sv)", NULL, &choices);
  g_settings_bind_with_mapping (lag_settings_get (), key, widget, "selected",
                                G_SETTINGS_BIND_DEFAULT, choice_to_index, index_to_choice,
                                g_variant_dup_strv (choices, NULL), (GDestroyNotify) g_strfreev);
}
