/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "geo/lag-geo-data-private.h"

GStrv
lag_geo_data_dup_lines (const char *name)
{
  g_autofree char *path = g_strconcat ("/geo/data/", name, NULL);
  g_autoptr (GBytes) bytes =
      g_resource_lookup_data (lag_geo_get_resource (), path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
  g_autofree char *text = g_strdup (g_bytes_get_data (bytes, NULL));

  return g_strsplit_set (g_strchomp (text), "\n", -1);
}
