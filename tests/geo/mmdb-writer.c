/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "mmdb-writer.h"

#include <string.h>

#define N_NODES 8

enum
{
  TYPE_STRING = 2,
  TYPE_DOUBLE = 3,
  TYPE_UINT16 = 5,
  TYPE_UINT32 = 6,
  TYPE_MAP = 7,
  TYPE_UINT64 = 9,
  TYPE_ARRAY = 11,
  TYPE_FLOAT = 15,
};

static void
put_big_endian (GString *out, guint64 value, guint size)
{
  while (size-- > 0)
    g_string_append_c (out, (char) (value >> (8 * size)));
}

static void
put_control (GString *out, guint type, gsize size)
{
  g_string_append_c (out, (char) ((type > TYPE_MAP ? 0 : type << 5) | MIN (size, 29)));
  if (type > TYPE_MAP)
    g_string_append_c (out, (char) (type - TYPE_MAP));
  if (size >= 29)
    g_string_append_c (out, (char) (size - 29));
}

static void
put_number (GString *out, guint type, guint64 bits, guint size)
{
  put_control (out, type, size);
  put_big_endian (out, bits, size);
}

static void
put_value (GString *out, GVariant *value, gboolean floats)
{
  union
  {
    double as_double;
    float as_float;
    guint64 bits64;
    guint32 bits32;
  } number;

  switch (g_variant_classify (value))
    {
    case G_VARIANT_CLASS_STRING:
      put_control (out, TYPE_STRING, strlen (g_variant_get_string (value, NULL)));
      g_string_append (out, g_variant_get_string (value, NULL));
      return;
    case G_VARIANT_CLASS_DOUBLE:
      number.as_double = g_variant_get_double (value);
      if (floats)
        number.as_float = (float) g_variant_get_double (value);
      put_number (out, floats ? TYPE_FLOAT : TYPE_DOUBLE, floats ? number.bits32 : number.bits64,
                  floats ? 4 : 8);
      return;
    case G_VARIANT_CLASS_UINT16:
      put_number (out, TYPE_UINT16, g_variant_get_uint16 (value), 2);
      return;
    case G_VARIANT_CLASS_UINT32:
      put_number (out, TYPE_UINT32, g_variant_get_uint32 (value), 4);
      return;
    case G_VARIANT_CLASS_UINT64:
      put_number (out, TYPE_UINT64, g_variant_get_uint64 (value), 8);
      return;
    case G_VARIANT_CLASS_ARRAY:
      put_control (out,
                   g_variant_is_of_type (value, G_VARIANT_TYPE_DICTIONARY) ? TYPE_MAP : TYPE_ARRAY,
                   g_variant_n_children (value));
      break;
    default:
      break;
    }

  for (gsize i = 0; i < g_variant_n_children (value); i++)
    {
      g_autoptr (GVariant) child = g_variant_get_child_value (value, i);

      put_value (out, child, floats);
    }
}

static void
put_text (GString *out, const char *text, gboolean floats)
{
  g_autoptr (GVariant) value = g_variant_parse (NULL, text, NULL, NULL, NULL);

  g_assert_nonnull (value);
  put_value (out, value, floats);
}

GBytes *
mmdb_build (guint8 first_octet, const char *record, gboolean floats)
{
  GString *out = g_string_new (NULL);

  /* A link of N_NODES means "no record", and the data starts 16 further on. */
  for (guint node = 0; node < N_NODES; node++)
    for (guint bit = 0; bit < 2; bit++)
      {
        guint next = node + 1 < N_NODES ? node + 1 : N_NODES + 16;

        put_big_endian (out, ((first_octet >> (7 - node)) & 1) == bit ? next : N_NODES, 3);
      }
  put_big_endian (out, 0, 8);
  put_big_endian (out, 0, 8);
  put_text (out, record, floats);

  g_string_append (out, "\xab\xcd\xefMaxMind.com");
  put_text (out,
            "{'node_count': <uint32 8>, 'record_size': <uint16 24>, 'ip_version': <uint16 4>,"
            " 'database_type': <'Test'>, 'languages': <['en']>, 'description': <{'en': 'Test'}>,"
            " 'binary_format_major_version': <uint16 2>, 'binary_format_minor_version': <uint16 0>,"
            " 'build_epoch': <uint64 1700000000>}",
            FALSE);

  return g_string_free_to_bytes (out);
}

char *
mmdb_save (const char *folder, const char *name, GBytes *contents)
{
  char *path = g_build_filename (folder, name, NULL);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents_full (path, g_bytes_get_data (contents, NULL),
                                           g_bytes_get_size (contents),
                                           G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL));

  return path;
}
