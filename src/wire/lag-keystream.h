/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "wire/lag-protocol.h"

G_BEGIN_DECLS

/* The AES-128-CTR keystream that an upload carries. */
typedef struct _LagKeystream LagKeystream;

/* The stream number of index `stream` in a transfer, which may be LAG_WIRE_STOCK_TRANSFER. */
guint64 lag_keystream_number (int transfer, guint stream);

LagKeystream *lag_keystream_new (const guint8 key[LAG_WIRE_SECRET_SIZE], guint64 number);
void lag_keystream_free (LagKeystream *self);

void lag_keystream_seek (LagKeystream *self, guint64 offset);

/* Both move on by `size` bytes, whether or not the data matches. */
void lag_keystream_fill (LagKeystream *self, guint8 *data, gsize size);
gboolean lag_keystream_matches (LagKeystream *self, const guint8 *data, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagKeystream, lag_keystream_free)

G_END_DECLS
