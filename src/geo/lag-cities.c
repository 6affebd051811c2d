/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "geo/lag-cities.h"

#include <string.h>

#include "geo/lag-geo-data-private.h"
#include "measure/lag-error.h"

/* How far away a city may be and still lend its name to bare coordinates. */
#define NAMING_RADIUS_KM 50

typedef struct
{
  LagPlace place;
  GStrv names; /* Folded. */
} City;

typedef struct
{
  GArray *cities;        /* Largest first. */
  GHashTable *countries; /* From a folded name or code to the code. */
} Gazetteer;

typedef enum
{
  MATCH_WHOLE,
  MATCH_START,
  MATCH_LATER_WORD,
  MATCH_NONE,
} Match;

/* Lower-case ASCII words with one space between them. */
static char *
fold (const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *decomposed = g_utf8_normalize (valid, -1, G_NORMALIZE_ALL);
  g_autofree char *lower = g_utf8_casefold (decomposed, -1);
  g_autoptr (GString) letters = g_string_new (lower);
  g_autofree char *ascii = NULL;
  GString *folded = g_string_new (NULL);

  /* GLib would spell this one "oe". It turns the accents that have come loose into "?". */
  g_string_replace (letters, "ø", "o", 0);
  ascii = g_str_to_ascii (letters->str, "C");

  for (const char *c = ascii; *c != '\0'; c++)
    if (g_ascii_isalnum (*c))
      g_string_append_c (folded, *c);
    else if (strchr ("'`?", *c) == NULL && !g_str_has_suffix (folded->str, " "))
      g_string_append_c (folded, ' ');

  return g_strstrip (g_string_free (folded, FALSE));
}

static GStrv
fold_names (const char *list)
{
  GStrv names = g_strsplit (list, "|", -1);

  for (guint i = 0; names[i] != NULL; i++)
    {
      g_autofree char *name = names[i];

      names[i] = fold (name);
    }

  return names;
}

static gpointer
load_gazetteer (gpointer unused)
{
  g_auto (GStrv) cities = lag_geo_data_dup_lines ("cities.tsv");
  g_auto (GStrv) countries = lag_geo_data_dup_lines ("countries.tsv");
  Gazetteer *self = g_new (Gazetteer, 1);

  self->cities = g_array_new (FALSE, FALSE, sizeof (City));
  for (guint i = 0; cities[i] != NULL; i++)
    {
      g_auto (GStrv) fields = g_strsplit (cities[i], "\t", 4);
      City city = { .names = fold_names (fields[3]) };

      lag_place_set_names (&city.place, g_strdelimit (fields[3], "|", '\0'), fields[0]);
      lag_place_set_position (&city.place, g_ascii_strtod (fields[1], NULL),
                              g_ascii_strtod (fields[2], NULL));
      g_array_append_val (self->cities, city);
    }

  self->countries = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; countries[i] != NULL; i++)
    {
      g_auto (GStrv) names = fold_names (g_strdelimit (countries[i], "\t", '|'));

      for (guint j = 0; names[j] != NULL; j++)
        g_hash_table_insert (self->countries, g_strdup (names[j]), g_ascii_strup (names[0], -1));
    }

  return self;
}

static const Gazetteer *
get_gazetteer (void)
{
  static GOnce loaded = G_ONCE_INIT;

  return g_once (&loaded, load_gazetteer, NULL);
}

static const char *
find_country (const char *text)
{
  g_autofree char *folded = fold (text);

  return g_hash_table_lookup (get_gazetteer ()->countries, folded);
}

static Match
match_city (const City *city, const char *folded, const char *country)
{
  Match best = MATCH_NONE;

  if (country != NULL && !g_str_equal (country, city->place.country))
    return MATCH_NONE;

  for (guint i = 0; city->names[i] != NULL; i++)
    {
      const char *name = city->names[i];

      if (g_str_has_prefix (name, folded))
        best = MIN (best, g_str_equal (name, folded) ? MATCH_WHOLE : MATCH_START);
      while ((name = strchr (name, ' ')) != NULL)
        if (g_str_has_prefix (++name, folded))
          best = MIN (best, MATCH_LATER_WORD);
    }

  return best;
}

/* A NULL country stands for any. */
static GArray *
collect (const char *name, const char *country, Match loosest, guint limit)
{
  const GArray *cities = get_gazetteer ()->cities;
  GArray *places = g_array_new (FALSE, FALSE, sizeof (LagPlace));
  g_autofree char *folded = fold (name);

  for (Match match = MATCH_WHOLE; match <= loosest && *folded != '\0'; match++)
    for (guint i = 0; i < cities->len && places->len < limit; i++)
      {
        const City *city = &g_array_index (cities, City, i);

        if (match_city (city, folded, country) == match)
          g_array_append_val (places, city->place);
      }

  return places;
}

static gboolean
find_exactly (const char *name, const char *country, LagPlace *place)
{
  g_autoptr (GArray) places = collect (name, country, MATCH_WHOLE, 1);

  if (places->len > 0)
    *place = g_array_index (places, LagPlace, 0);

  return places->len > 0;
}

GArray *
lag_cities_search (const char *query, guint limit)
{
  g_autofree char *name = g_strdup (query);
  char *comma = strrchr (name, ',');
  const char *country = NULL;

  /* A country that is only half typed narrows nothing yet. */
  if (comma != NULL)
    {
      *comma = '\0';
      country = find_country (comma + 1);
    }

  return collect (name, country, MATCH_LATER_WORD, limit);
}

/* The city called exactly "City" or "City, CC". */
static gboolean
find_city (const char *name, LagPlace *place)
{
  const char *comma = strrchr (name, ',');
  const char *country = comma != NULL ? find_country (comma + 1) : NULL;
  g_autofree char *city = country != NULL ? g_strndup (name, (gsize) (comma - name)) : NULL;

  return find_exactly (city != NULL ? city : name, country, place);
}

gboolean
lag_cities_find_in_text (const char *text, LagPlace *place)
{
  g_auto (GStrv) parts = g_strsplit_set (text, ",()[]/", -1);
  const char *country = NULL;

  /* Two letters are as likely to be a state, as in "Denver, CO", so only names count. */
  for (guint i = 0; parts[i] != NULL && country == NULL; i++)
    if (strlen (g_strstrip (parts[i])) > 2 && i > 0)
      country = find_country (parts[i]);

  /* Whole parts only: too many ordinary words are also the name of a city somewhere. */
  for (guint i = 0; parts[i] != NULL; i++)
    if (find_exactly (parts[i], country, place))
      return TRUE;

  return FALSE;
}

static void
name_after_nearest_city (LagPlace *point)
{
  const GArray *cities = get_gazetteer ()->cities;
  const LagPlace *nearest = NULL;
  double nearest_km = NAMING_RADIUS_KM;

  for (guint i = 0; i < cities->len; i++)
    {
      const LagPlace *each = &g_array_index (cities, City, i).place;
      double distance_km = lag_place_distance_km (point, each);

      if (distance_km < nearest_km)
        {
          nearest = each;
          nearest_km = distance_km;
        }
    }

  if (nearest != NULL)
    lag_place_set_names (point, nearest->city, nearest->country);
}

static void
set_unknown_city_error (const char *text, GError **error)
{
  g_autoptr (GArray) close = lag_cities_search (text, 1);
  g_autofree char *hint = NULL;

  if (close->len > 0)
    hint = g_strdup_printf ("did you mean \"%s, %s\"?", g_array_index (close, LagPlace, 0).city,
                            g_array_index (close, LagPlace, 0).country);

  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "\"%s\" is not in the list of cities; %s", text,
               hint != NULL ? hint : "name a larger city nearby, or give LAT,LON");
}

gboolean
lag_cities_parse_location (const char *text, LagPlace *place, GError **error)
{
  g_autofree char *stripped = g_strstrip (g_utf8_make_valid (text, -1));
  LagPlace point = { 0 };

  if (find_city (stripped, place))
    return TRUE;

  if (strpbrk (stripped, "0123456789") == NULL)
    {
      set_unknown_city_error (stripped, error);
      return FALSE;
    }

  if (!lag_place_parse_position (&point, stripped, error))
    return FALSE;

  name_after_nearest_city (&point);
  *place = point;

  return TRUE;
}
