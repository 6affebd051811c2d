/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* base64url has no padding here, and decoding refuses anything outside its alphabet. */
char *lag_base64url_encode (gconstpointer data, gsize size);
GBytes *lag_base64url_decode (const char *text, gssize length);

/* Hex is written in lower case and read in either. */
char *lag_hex_encode (gconstpointer data, gsize size);

/* Both fail unless `text`, which may be NULL, holds exactly `size` bytes. */
gboolean lag_base64url_decode_exact (const char *text, guint8 *data, gsize size);
gboolean lag_hex_decode_exact (const char *text, guint8 *data, gsize size);

/* Unpredictable bytes. Aborts if the system has none. */
void lag_random_bytes (gpointer data, gsize size);

G_END_DECLS
