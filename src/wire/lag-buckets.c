/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-buckets-private.h"

#include "wire/lag-message.h"

/* 3.2 Tbit/s. A bound keeps every sum of buckets far from overflowing. */
#define MAX_BUCKET_BYTES 1e11

void
lag_buckets_write (LagJsonWriter *writer, const char *name, const GArray *buckets)
{
  lag_json_begin_array (writer, name);
  for (guint i = 0; i < buckets->len; i++)
    lag_json_put_int (writer, NULL, (gint64) g_array_index (buckets, guint64, i));
  lag_json_end_array (writer);
}

GArray *
lag_buckets_read (JsonArray *array)
{
  g_autoptr (GArray) buckets = g_array_new (FALSE, FALSE, sizeof (guint64));

  if (array == NULL || json_array_get_length (array) > LAG_MESSAGE_MAX_BUCKETS)
    return NULL;

  for (guint i = 0; i < json_array_get_length (array); i++)
    {
      double number = lag_json_number_at (array, i);
      guint64 size;

      if (!(number >= 0 && number <= MAX_BUCKET_BYTES))
        return NULL;

      size = (guint64) number;
      g_array_append_val (buckets, size);
    }

  return g_steal_pointer (&buckets);
}
