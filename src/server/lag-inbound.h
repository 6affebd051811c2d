/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <libsoup/soup.h>

#include "server/lag-peer.h"

G_BEGIN_DECLS

#define LAG_INBOUND_MAX_HEAD 16384
#define LAG_INBOUND_MAX_BODY 8192
#define LAG_HTTP_TOO_MANY_REQUESTS 429 /* libsoup 3.2 has no name for it. */

/* An HTTP/1.1 request and the connection that it came on. A connection carries one request. */
typedef struct
{
  LagPeer *peer;
  char *method;
  char *path;
  GHashTable *query;
  SoupMessageHeaders *headers;
  GBytes *body;
  const char *origin; /* Set once it is known to be admitted, and then echoed. */

  /* Private. */
  GByteArray *input;
  gsize head_size;
  gsize body_size;
} LagInbound;

/* Takes @peer, which may be NULL for a request that is only parsed. */
LagInbound *lag_inbound_new (LagPeer *peer);
void lag_inbound_free (LagInbound *self);

/* Returns SOUP_STATUS_CONTINUE while more is needed, SOUP_STATUS_OK once the request is whole, or
 * the status to refuse it with. */
guint lag_inbound_feed (LagInbound *self, const guint8 *data, gsize size);

const char *lag_inbound_get_header (const LagInbound *self, const char *name);

/* FALSE unless the query has @name as a decimal number of at most @max. */
gboolean
lag_inbound_get_number (const LagInbound *self, const char *name, guint64 max, guint64 *number);

/* Whether it is a valid WebSocket opening handshake. */
gboolean lag_inbound_wants_websocket (const LagInbound *self);

/* All of these answer and free the request. @headers are whole lines with their CRLF, or NULL. */
void lag_inbound_refuse (LagInbound *self, guint status, const char *headers);
void lag_inbound_refuse_for_now (LagInbound *self, guint status, gint64 wait_ms);
void lag_inbound_reply (LagInbound *self, guint status, const char *content_type, const char *body);
LagPeer *lag_inbound_accept_websocket (LagInbound *self);
LagPeer *lag_inbound_accept_download (LagInbound *self, gboolean chunked);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagInbound, lag_inbound_free)

G_END_DECLS
