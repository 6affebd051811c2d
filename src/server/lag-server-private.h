/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <stdatomic.h>

#include "geo/lag-geoip.h"
#include "server/lag-admission.h"
#include "server/lag-identity.h"
#include "server/lag-quota.h"
#include "server/lag-reactor.h"
#include "server/lag-roster.h"
#include "server/lag-server.h"

G_BEGIN_DECLS

typedef struct _LagBulk LagBulk;
typedef struct _LagHealth LagHealth;
typedef struct _LagHub LagHub;
typedef struct _LagLedger LagLedger;
typedef struct _LagListener LagListener;
typedef struct _LagUdpEcho LagUdpEcho;

/* What the parts of a server share. A connection begins on the front thread, which does all that
 * is slow: handshakes, signatures and the coordinator's routes. A session moves on to the control
 * thread, which only times pings and steers loads, and a load stream to one of the bulk threads. */
struct _LagServer
{
  /* Fixed before the threads start. */
  LagServerConfig *config;
  LagKey *key;
  GPtrArray *trusted_keys; /* Of LagKey, the server's own first. */
  GPtrArray *unlimited;    /* Of GInetAddressMask, like the next two. */
  GPtrArray *allowed;
  GPtrArray *proxies;
  gint64 started_unix_ms;
  guint16 port;
  guint16 metrics_port;

  LagReactor *front;
  LagReactor *control;
  LagBulk *bulk;
  LagAdmission *admission;
  LagQuota *quota;
  LagLedger *ledger; /* NULL when no budget is saved. */
  LagHealth *health; /* NULL until there are members to check. */

  /* The front thread's. */
  LagListener *listener;
  LagListener *metrics_listener;
  GQueue lingering; /* Of LagPeer. */

  /* The control thread's. */
  LagHub *hub;
  LagUdpEcho *udp; /* NULL without a UDP port. */

  /* What a reload replaces. The control and bulk threads never take this lock. */
  GMutex lock;
  LagCredentials *credentials; /* NULL for plain HTTP. */
  LagRoster *roster;           /* NULL without a fleet. */
  LagGeoip *geoip;
  char *access_digest; /* Of the access token; NULL on a public server. */

  atomic_uint_fast64_t granted[LAG_N_RESOURCES];
  atomic_uint_fast64_t refused[LAG_N_RESOURCES];
  atomic_uint_fast64_t sent_bytes;
  atomic_uint_fast64_t received_bytes;
  atomic_size_t backlog_bytes; /* The sum of every peer's. */
};

/* Writes a line to standard error. @priority is a syslog level, which the journal is told. No
 * message may hold a client's address or a ticket. */
void lag_server_log (const LagServer *self, int priority, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* @public_host, or else the configured one, or else a guess, with the server's scheme and pin. */
LagAddress *lag_server_dup_own_address (LagServer *self, const char *public_host);

/* The part of lag_server_reload() that a description needs too. */
gboolean lag_server_reload_credentials (LagServer *self, GError **error);

G_END_DECLS
