/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-blame-private.h"

#include <gio/gio.h>

#include "measure/lag-error.h"

/* A responsiveness server's small object is up to this many arbitrary bytes. */
#define MAX_SMALL_OBJECT_BYTES 10

gboolean
lag_blame_is_page (gconstpointer data, gsize size)
{
  const char *text = data;

  for (gsize i = 0; i < size && size > MAX_SMALL_OBJECT_BYTES; i++)
    if (g_ascii_isgraph (text[i]))
      return text[i] == '<';

  return FALSE;
}

void
lag_blame_portal (const char *host, GError **error)
{
  g_set_error (error, LAG_ERROR, LAG_ERROR_CAPTIVE_PORTAL,
               "A web page came back in place of an answer from %s, as from a captive portal",
               host);
}
