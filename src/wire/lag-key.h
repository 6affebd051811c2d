/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* An Ed25519 key pair, or only its public half. Immutable, so any thread may use it. */
typedef struct _LagKey LagKey;

#define LAG_KEY_SIZE 32
#define LAG_KEY_HEX_SIZE (2 * LAG_KEY_SIZE + 1)
#define LAG_SIGNATURE_SIZE 64

LagKey *lag_key_generate (void);

/* A public key as 64 hex digits, with any spaces around them. Fails with LAG_ERROR_USAGE. */
LagKey *lag_key_new_from_hex (const char *hex, GError **error);

/* Reads a PEM file, or else creates it with mode 0600. Errors name the file. */
LagKey *lag_key_load_or_create (const char *path, GError **error);

LagKey *lag_key_ref (LagKey *self);
void lag_key_unref (LagKey *self);

/* The public key in lower-case hex. */
const char *lag_key_get_hex (const LagKey *self);

void lag_key_sign (const LagKey *self,
                   gconstpointer data,
                   gsize size,
                   guint8 signature[LAG_SIGNATURE_SIZE]);
gboolean lag_key_verify (const LagKey *self,
                         gconstpointer data,
                         gsize size,
                         const guint8 signature[LAG_SIGNATURE_SIZE]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagKey, lag_key_unref)

G_END_DECLS
