/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/transport/lag-connection.h"
#include "wire/lag-address.h"

G_BEGIN_DECLS

/* The way in to one extender. It never changes, so any thread may use it. */
typedef struct
{
  LagContext *context;
  LagAddress *address;
  char *name; /* For messages. */
  char *origin;
  GSocketAddress *remote; /* NULL to look the host up. */
} LagDoor;

/* A session's streams must reach the very machine that holds it, over the same path as its pings,
 * so they get a door with that session's `remote`. */
LagDoor *lag_door_new (LagContext *context,
                       const LagAddress *address,
                       const char *origin,
                       GSocketAddress *remote);
LagDoor *lag_door_ref (LagDoor *self);
void lag_door_unref (LagDoor *self);

/* Both block. */
LagConnection *
lag_door_connect (LagDoor *self, LagDialUse use, GCancellable *cancellable, GError **error);

/* Gets `target`, a path with its query, as a plain body or as a WebSocket, and reads the head. */
gboolean lag_door_request (LagDoor *self,
                           LagConnection *connection,
                           const char *target,
                           gboolean websocket,
                           GCancellable *cancellable,
                           GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagDoor, lag_door_unref)

G_END_DECLS
