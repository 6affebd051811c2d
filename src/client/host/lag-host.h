/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-context.h"

G_BEGIN_DECLS

/* This computer's side of a run: the way out, the gateway, the processor and the interface's
 * counters. A simulated run has only the processor. */
typedef struct _LagHost LagHost;

/* `secret` keys the connection's id. The recording must outlive the host. */
LagHost *lag_host_new (LagContext *context, LagRecording *recording, const char *secret);
void lag_host_free (LagHost *self);

/* Adds to the recording what is due. `remote` is the main server, or NULL while there is none.
 * Returns TRUE, and fills `interruption`, when the computer slept or the route changed. */
gboolean
lag_host_tick (LagHost *self, double now_ms, GSocketAddress *remote, LagMark *interruption);

/* Whether a server is on the user's own network. */
gboolean lag_host_is_lan (LagHost *self, GSocketAddress *remote);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagHost, lag_host_free)

G_END_DECLS
