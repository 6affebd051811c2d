/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* What we keep about one coordinator: our guest token, and the waits that it has asked for. Times
 * are Unix milliseconds. A file that is missing, damaged or cannot be written is no error. */
typedef struct _LagGuest LagGuest;

/* With a `url` it lives in the user's state folder, and otherwise only in memory. */
LagGuest *lag_guest_new (const char *url);
void lag_guest_free (LagGuest *self);

/* The token, or NULL if none lasts until `valid_until_ms`. */
char *lag_guest_dup_token (LagGuest *self, gint64 valid_until_ms);
void lag_guest_set_token (LagGuest *self, const char *token, gint64 expires_ms);

/* The refusal that still bars `route`, with the wait that is left, or NULL. */
GError *lag_guest_recall_refusal (LagGuest *self, const char *route, gint64 now_ms);

/* Keeps a refusal that names a wait. */
void lag_guest_note_refusal (LagGuest *self, const char *route, const GError *error, gint64 now_ms);

G_END_DECLS
