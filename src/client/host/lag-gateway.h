/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-context.h"

G_BEGIN_DECLS

/* Pings the next hop, in the first way that it answers. A gateway that answers none is not
 * measured, rather than lossy. */
typedef struct _LagGateway LagGateway;

/* The port to aim at: "discard", which routers keep closed and refuse at once. */
#define LAG_GATEWAY_PORT 9

LagGateway *lag_gateway_new (LagContext *context, GSocketAddress *address, double interval_ms);
void lag_gateway_free (LagGateway *self);

/* Sends the next ping when it is due, and adds the finished ones to the trace. */
void lag_gateway_tick (LagGateway *self, double now_ms, LagTrace *trace);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagGateway, lag_gateway_free)

G_END_DECLS
