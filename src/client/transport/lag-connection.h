/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <libsoup/soup.h>

#include "client/transport/lag-dial.h"

G_BEGIN_DECLS

/* HTTP/1.1 on one connection from lag_dial(), for one thread at a time. Calls block until they are
 * done or cancelled; a LagDeadline sets a limit. They fail with LAG_ERROR_DROPPED,
 * LAG_ERROR_PROTOCOL or G_IO_ERROR_CANCELLED. */
typedef struct _LagConnection LagConnection;

LagConnection *lag_connection_open (LagContext *context,
                                    const LagTarget *target,
                                    GCancellable *cancellable,
                                    GError **error);

/* Closes the socket at once, whatever is still unsent. */
void lag_connection_free (LagConnection *self);

GSocket *lag_connection_get_socket (LagConnection *self);
GIOStream *lag_connection_get_stream (LagConnection *self);

/* Sends a request's head with Host and User-Agent. `headers` holds names and values in turn, then
 * NULL, and may be NULL. `body` is text to go with it, or NULL; for any other body, pass a
 * Content-Length and use lag_connection_write(). */
gboolean lag_connection_request (LagConnection *self,
                                 const char *method,
                                 GUri *uri,
                                 const char *const *headers,
                                 const char *body,
                                 GCancellable *cancellable,
                                 GError **error);
gboolean lag_connection_write (LagConnection *self,
                               gconstpointer data,
                               gsize size,
                               GCancellable *cancellable,
                               GError **error);

/* Reads a response's head, of up to 64 KiB, skipping interim ones other than 101. */
SoupMessageHeaders *lag_connection_read_head (LagConnection *self,
                                              guint *status,
                                              GCancellable *cancellable,
                                              GError **error);

/* Lends the next bytes of the body as they arrive, without chunk framing, until the next call.
 * Returns their count, 0 at the body's end, or -1. After a 101 the body is the rest of the stream.
 */
gssize lag_connection_read_body (LagConnection *self,
                                 guint8 **data,
                                 GCancellable *cancellable,
                                 GError **error);

/* Returns a source that is ready when there is something to read, for a GPollableSourceFunc. From
 * then on no call blocks. A read that has to wait fails with G_IO_ERROR_WOULD_BLOCK and can be
 * repeated; read until it does, since bytes in our own buffer do not wake the source. A write that
 * finds no room fails with LAG_ERROR_DROPPED. */
GSource *lag_connection_watch (LagConnection *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagConnection, lag_connection_free)

G_END_DECLS
