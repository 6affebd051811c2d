/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-server-transfer.h"
#include "server/lag-ticket-book.h"

G_BEGIN_DECLS

/* Every session of a server, and the queue for its load slots. It lives on the control thread. */
LagHub *lag_hub_new (LagServer *server);

/* Closes every session with 1001. */
void lag_hub_free (LagHub *self);

/* From the front thread. Each takes the connection. */
void lag_hub_post_session (LagPeer *peer, const LagServerTicket *ticket);
void lag_hub_post_stream (const LagStreamOrder *order);

/* Sends a fatal `error` on a new WebSocket and closes it. From the thread that has @peer. */
void lag_hub_refuse_session (LagPeer *peer, const char *code, gint64 retry_after_ms);

LagServerSession *lag_hub_find_by_udp_token (LagHub *self, const guint8 *token);
void lag_hub_forget (LagHub *self, LagServerSession *session);

/* Gives the session a load slot, or else tells its client when to ask again. */
gboolean lag_hub_claim_slot (LagHub *self, LagServerSession *session, gint64 now_us);
void lag_hub_release_slot (LagHub *self, LagServerSession *session);

/* Whether anyone waits who could use the slot of @holder. */
gboolean lag_hub_has_waiters (LagHub *self, const LagServerSession *holder, gint64 now_us);

G_END_DECLS
