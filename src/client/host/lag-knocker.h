/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-context.h"

G_BEGIN_DECLS

/* Single round trips to a host that runs nothing for us, without privileges. Each has a socket of
 * its own, on the run's interface, and is timed on the ping thread. */
typedef struct _LagKnocker LagKnocker;

typedef enum
{
  LAG_KNOCK_ICMP, /* An echo request, where the system allows ICMP datagram sockets. */
  LAG_KNOCK_TCP,  /* A connection, reset as soon as it is made. */
  LAG_KNOCK_UDP,  /* A datagram, which a closed port refuses. */
  LAG_N_KNOCK_WAYS
} LagKnockWay;

typedef struct
{
  LagKnockWay way;
  gpointer tag;
  double sent_ms;
  double rtt_ms;    /* NAN when the host said nothing within LAG_PING_TIMEOUT_MS. */
  gboolean refused; /* Its answer was that the port is closed. */
} LagKnock;

LagKnocker *lag_knocker_new (LagContext *context);
void lag_knocker_free (LagKnocker *self);

/* FALSE when this way is not allowed here. Otherwise there will be one outcome. */
gboolean lag_knocker_send (LagKnocker *self, LagKnockWay way, GSocketAddress *remote, gpointer tag);

/* Takes the oldest outcome, if there is one. */
gboolean lag_knocker_pop (LagKnocker *self, LagKnock *knock);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagKnocker, lag_knocker_free)

G_END_DECLS
