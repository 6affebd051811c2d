/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "geo/lag-land.h"

#include <math.h>

#include "geo/lag-geo-data-private.h"

#define UNITS_PER_DEGREE 100.0

static LagLandRing
parse_ring (char *line)
{
  GArray *points = g_array_new (FALSE, FALSE, sizeof (LagLandPoint));
  LagLandRing ring = { .min = { 180, 90 }, .max = { -180, -90 } };
  gint64 x = 0;
  gint64 y = 0;

  while (*line != '\0')
    {
      LagLandPoint point;

      x += g_ascii_strtoll (line, &line, 10);
      y += g_ascii_strtoll (line, &line, 10);
      point = (LagLandPoint){ (double) x / UNITS_PER_DEGREE, (double) y / UNITS_PER_DEGREE };
      g_array_append_val (points, point);

      ring.min.longitude_deg = fmin (ring.min.longitude_deg, point.longitude_deg);
      ring.min.latitude_deg = fmin (ring.min.latitude_deg, point.latitude_deg);
      ring.max.longitude_deg = fmax (ring.max.longitude_deg, point.longitude_deg);
      ring.max.latitude_deg = fmax (ring.max.latitude_deg, point.latitude_deg);
    }

  ring.n_points = points->len;
  ring.points = (const LagLandPoint *) g_array_free (points, FALSE);

  return ring;
}

static gpointer
load_rings (gpointer name)
{
  g_auto (GStrv) lines = lag_geo_data_dup_lines (name);
  GArray *rings = g_array_new (FALSE, FALSE, sizeof (LagLandRing));

  for (guint i = 0; lines[i] != NULL; i++)
    {
      LagLandRing ring = parse_ring (lines[i]);

      g_array_append_val (rings, ring);
    }

  return rings;
}

const LagLandRing *
lag_land_get_rings (LagLandDetail detail, guint *n_rings)
{
  static const char *const names[LAG_N_LAND_DETAILS] = { "land-coarse.txt", "land-fine.txt" };
  static GOnce loaded[LAG_N_LAND_DETAILS] = { G_ONCE_INIT, G_ONCE_INIT };
  const GArray *rings = NULL;

  g_return_val_if_fail (detail < LAG_N_LAND_DETAILS, NULL);

  rings = g_once (&loaded[detail], load_rings, (gpointer) names[detail]);
  *n_rings = rings->len;

  return (const LagLandRing *) rings->data;
}
