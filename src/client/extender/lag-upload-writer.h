/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "wire/lag-keystream.h"

G_BEGIN_DECLS

/* Makes the bytes of one upload stream, masked 64 KiB messages of keystream, and cuts them into
 * writes. A server sees nothing of a TLS record until all of it has arrived, so writes start small
 * and grow only as far as the line carries one in a fraction of a bucket. */
typedef struct _LagUploadWriter LagUploadWriter;

/* `bytes_per_s` is 0 to run flat out. */
LagUploadWriter *
lag_upload_writer_new (const guint8 key[LAG_WIRE_SECRET_SIZE], guint64 number, double bytes_per_s);
void lag_upload_writer_free (LagUploadWriter *self);

/* When the next write is due; in the past for a stream that is not paced. */
double lag_upload_writer_get_due_ms (const LagUploadWriter *self);

/* Lends the next write, of about `block_bytes` at most, until the next call. */
const guint8 *
lag_upload_writer_next (LagUploadWriter *self, double now_ms, gsize block_bytes, gsize *size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagUploadWriter, lag_upload_writer_free)

G_END_DECLS
