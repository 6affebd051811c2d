/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-inbound.h"

G_BEGIN_DECLS

/* Takes a request that was read whole, and its detached connection. */
typedef void (*LagInboundFunc) (LagServer *server, LagInbound *request);

/* Accepts connections on the front thread and reads one request from each, within deadlines.
 * Takes @fd. A private listener has no TLS, believes no proxy, and is open to any address. */
LagListener *
lag_listener_new (LagServer *server, int fd, gboolean is_private, LagInboundFunc serve);
void lag_listener_free (LagListener *self);

G_END_DECLS
