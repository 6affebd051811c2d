/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-network.h"
#include "wire/lag-address.h"

G_BEGIN_DECLS

/* The network behind a coordinator: one lagsight-server, a fleet, the demo or URnetwork. Its
 * endpoints are extenders. The origin and the access token come from the context's options. */

#define LAG_TYPE_COORDINATOR (lag_coordinator_get_type ())
G_DECLARE_FINAL_TYPE (LagCoordinator, lag_coordinator, LAG, COORDINATOR, LagNetwork)

/* Contacts nothing. `name` is what the recording calls the network. A `thrifty` one is other
 * people's, and keeps its guest token on disk from run to run. */
LagNetwork *lag_coordinator_new (LagContext *context,
                                 const LagAddress *address,
                                 const char *name,
                                 gboolean thrifty);

/* Asks whether a coordinator lives at the address; locate() then needs no request of its own.
 * Fails with LAG_ERROR_PROTOCOL when something else answers there, and otherwise with the cause. */
gboolean
lag_coordinator_recognise (LagCoordinator *self, GCancellable *cancellable, GError **error);

G_END_DECLS
