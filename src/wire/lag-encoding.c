/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-encoding.h"

#include <openssl/rand.h>
#include <string.h>

char *
lag_base64url_encode (gconstpointer data, gsize size)
{
  char *text = g_base64_encode (data, size);

  text[strcspn (text, "=")] = '\0';
  return g_strdelimit (g_strdelimit (text, "+", '-'), "/", '_');
}

GBytes *
lag_base64url_decode (const char *text, gssize length)
{
  gsize text_size = length < 0 ? strlen (text) : (gsize) length;
  g_autoptr (GString) padded = g_string_new_len (text, (gssize) text_size);
  g_autofree guint8 *data = NULL;
  g_autofree char *canonical = NULL;
  gsize size;

  while (padded->len % 4 != 0)
    g_string_append_c (padded, '=');
  data = g_base64_decode (g_strdelimit (g_strdelimit (padded->str, "-", '+'), "_", '/'), &size);

  /* GLib skips what it does not understand. Encoding again catches that, and leaves each token
   * with only one spelling. */
  canonical = lag_base64url_encode (data, size);
  if (strlen (canonical) != text_size || memcmp (canonical, text, text_size) != 0)
    return NULL;

  return g_bytes_new_take (g_steal_pointer (&data), size);
}

gboolean
lag_base64url_decode_exact (const char *text, guint8 *data, gsize size)
{
  g_autoptr (GBytes) bytes = text != NULL ? lag_base64url_decode (text, -1) : NULL;

  if (bytes == NULL || g_bytes_get_size (bytes) != size)
    return FALSE;

  memcpy (data, g_bytes_get_data (bytes, NULL), size);
  return TRUE;
}

char *
lag_hex_encode (gconstpointer data, gsize size)
{
  const guint8 *bytes = data;
  GString *text = g_string_sized_new (2 * size);

  for (gsize i = 0; i < size; i++)
    g_string_append_printf (text, "%02x", bytes[i]);

  return g_string_free (text, FALSE);
}

gboolean
lag_hex_decode_exact (const char *text, guint8 *data, gsize size)
{
  if (text == NULL || strlen (text) != 2 * size)
    return FALSE;

  for (gsize i = 0; i < size; i++)
    {
      int high = g_ascii_xdigit_value (text[2 * i]);
      int low = g_ascii_xdigit_value (text[2 * i + 1]);

      if (high < 0 || low < 0)
        return FALSE;
      data[i] = (guint8) (high << 4 | low);
    }

  return TRUE;
}

void
lag_random_bytes (gpointer data, gsize size)
{
  if (RAND_bytes_ex (NULL, data, size, 0) != 1)
    g_error ("The system has no source of random numbers");
}
