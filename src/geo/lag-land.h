/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

#define LAG_LAND_CREDIT "Land outlines from Natural Earth"

typedef enum
{
  LAG_LAND_COARSE, /* 1:110 million, about 5,000 points: the whole world. */
  LAG_LAND_FINE,   /* 1:50 million, about 60,000 points: a continent or less. */
  LAG_N_LAND_DETAILS
} LagLandDetail;

typedef struct
{
  double longitude_deg;
  double latitude_deg;
} LagLandPoint;

/* A closed outline; the last point joins the first. Longitudes stay within -180..180 and no edge
 * jumps the antimeridian: land that crosses it is cut there, and Antarctica is closed along the
 * pole. Lakes are rings too, so fill with the even-odd rule. */
typedef struct
{
  const LagLandPoint *points;
  guint n_points;
  LagLandPoint min; /* The bounding box, for skipping rings out of view. */
  LagLandPoint max;
} LagLandRing;

/* Unpacked on first use, from any thread, and kept for the life of the process. */
const LagLandRing *lag_land_get_rings (LagLandDetail detail, guint *n_rings);

G_END_DECLS
