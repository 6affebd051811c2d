/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "demo/lag-line.h"

G_BEGIN_DECLS

/* Carries TCP and UDP between ports on 127.0.0.1 across one simulated line, on its own thread. */
typedef struct _LagRelay LagRelay;

/* The way to one server. It belongs to its relay. */
typedef struct _LagRelayRoute LagRelayRoute;

LagRelay *lag_relay_new (const LagLane *down, const LagLane *up, GError **error);

/* Stops at once, resetting every connection. */
void lag_relay_free (LagRelay *self);

/* Listens on a free port, the same for TCP and UDP. A server has to know that port before it has
 * one of its own, so the target is set in a second step. Both come before lag_relay_start(). */
LagRelayRoute *lag_relay_add_route (LagRelay *self, double round_trip_ms, GError **error);
guint16 lag_relay_route_get_port (const LagRelayRoute *route);
void lag_relay_route_set_target (LagRelayRoute *route, guint16 port);

void lag_relay_start (LagRelay *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagRelay, lag_relay_free)

G_END_DECLS
