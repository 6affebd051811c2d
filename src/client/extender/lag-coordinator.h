/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/extender/lag-listing.h"

G_BEGIN_DECLS

/* The network behind a coordinator: one lagsight-server, a fleet, the demo or URnetwork. Its
 * endpoints are extenders. */

#define LAG_TYPE_COORDINATOR (lag_coordinator_get_type ())
G_DECLARE_FINAL_TYPE (LagCoordinator, lag_coordinator, LAG, COORDINATOR, LagNetwork)

/* Contacts nothing. `name` is what the recording calls the network, and `access_token` may be NULL.
 * A `thrifty` network is other people's, and keeps its guest token on disk from run to run. */
LagNetwork *lag_coordinator_new (LagContext *context,
                                 const char *name,
                                 const LagAddress *address,
                                 const char *origin,
                                 const char *access_token,
                                 gboolean thrifty);

/* What list() chooses from, whatever the test. It is valid until the next call of either. */
const LagListing *
lag_coordinator_fetch_listing (LagCoordinator *self, GCancellable *cancellable, GError **error);

G_END_DECLS
