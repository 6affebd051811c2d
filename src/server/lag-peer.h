/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-server-private.h"
#include "wire/lag-frame.h"

G_BEGIN_DECLS

/* An accepted TCP connection, with TLS or without, that never blocks. It belongs to one thread at
 * a time, and moves between threads while it is detached.
 *
 * Writing cannot fail: output is queued, and a broken connection shows as the end of input. */
typedef struct
{
  LagServer *server;
  GInetAddress *address; /* The client's, even behind a proxy. */
  LagSource source;
  gboolean proxied;

  /* Private. */
  SSL *ssl;
  LagReactor *reactor;
  LagWatch watch;
  LagTaskFunc ready;
  gpointer ready_data;
  GByteArray *output;
  gsize output_sent;
  gsize backlog_bytes; /* The output that was still held after the last flush. */
  gboolean may_receive;
  gboolean wants_room;
  gboolean is_bulk;
  gboolean broken;
  LagTimer linger;
  GList link;
} LagPeer;

/* Takes @fd, and counts as one of the source's connections. @tls is NULL for plain HTTP. */
LagPeer *
lag_peer_new (LagServer *server, int fd, GInetAddress *address, LagSource source, SSL_CTX *tls);

/* Counts the connection for another client, once a proxy has said whose it is. */
void lag_peer_set_client (LagPeer *self, GInetAddress *address, LagSource source);

/* Each of these frees the peer. Closing delivers the queued output and then waits up to two seconds
 * for the client's end, so that a reset does not destroy the last words. Aborting resets the
 * connection, which discards what the kernel has not sent. */
void lag_peer_free (LagPeer *self);
void lag_peer_close (LagPeer *self);
void lag_peer_close_websocket (LagPeer *self, guint code, const char *reason);
void lag_peer_abort (LagPeer *self);

/* @ready is called when there may be something to read, or room that was asked for. */
void lag_peer_attach (LagPeer *self, LagReactor *reactor, LagTaskFunc ready, gpointer data);
void lag_peer_detach (LagPeer *self);
void lag_peer_want_room (LagPeer *self, gboolean wanted);

/* Returns a number of bytes, 0 for none now, or -1 at the end. Call it until it returns no more.
 * The socket is read once for each call of @ready, so a fast sender cannot hold the thread. */
gssize lag_peer_read (LagPeer *self, guint8 *data, gsize size);

/* One write is one TLS record, or several full ones. */
void lag_peer_write (LagPeer *self, gconstpointer data, gsize size);
void lag_peer_write_frame (LagPeer *self, LagOpcode opcode, gconstpointer payload, gsize size);
void lag_peer_write_close (LagPeer *self, guint code, const char *reason);
void lag_peer_flush (LagPeer *self);
gboolean lag_peer_has_output (const LagPeer *self);

/* Trades memory for speed: buffers are large, and are kept between calls. */
void lag_peer_set_bulk (LagPeer *self);

int lag_peer_get_fd (const LagPeer *self);

G_END_DECLS
