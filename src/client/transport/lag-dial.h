/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-context.h"

G_BEGIN_DECLS

/* Every connection of a run is made here, so that one place decides trust, the address family,
 * the interface and the congestion control. Proxies are never used. */

#define LAG_USER_AGENT "Lagsight/" PACKAGE_VERSION
#define LAG_DEFAULT_ORIGIN "https://lagsight.invalid"

typedef enum
{
  LAG_DIAL_PING, /* Small messages that must not wait. */
  LAG_DIAL_LOAD, /* The run's congestion control, little unsent data, and a reset on close. */
} LagDialUse;

typedef struct
{
  GUri *uri;       /* http or https. */
  const char *pin; /* NULL or empty to trust the CAs. */
  LagDialUse use;
  GSocketAddress *remote; /* NULL to look the host up; else the very address to connect to. */
} LagTarget;

/* Connects, racing IPv6 and IPv4, and shakes hands with ALPN http/1.1. Blocks for at most 8 s, and
 * fails with the LAG_ERROR that names the cause. `socket` receives a reference to the TCP socket;
 * close that first, or letting go of a TLS stream may wait for room to write. */
GIOStream *lag_dial (LagContext *context,
                     const LagTarget *target,
                     GSocket **socket,
                     GCancellable *cancellable,
                     GError **error);

/* "host:port", as messages name a server. */
char *lag_dial_dup_name (GUri *uri);

/* A non-blocking UDP socket connected to `remote`, on the run's interface. */
GSocket *lag_dial_udp (LagContext *context, GSocketAddress *remote, GError **error);

typedef struct
{
  double rtt_ms;
  guint64 acked_bytes;
  guint64 received_bytes;
  char congestion[LAG_CONGESTION_SIZE];
} LagTcpInfo;

gboolean lag_tcp_info_read (GSocket *socket, LagTcpInfo *info);

G_END_DECLS
