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

/* Connects to the host and port of an http or https URI, and shakes hands with ALPN http/1.1.
 * `pin` is NULL to trust the CAs. Blocks for at most 8 s, and fails with the LAG_ERROR that names
 * the cause. `socket`, when not NULL, receives a reference to the TCP socket. */
GIOStream *lag_dial (LagContext *context,
                     GUri *uri,
                     const char *pin,
                     LagDialUse use,
                     GSocket **socket,
                     GCancellable *cancellable,
                     GError **error);

/* A non-blocking UDP socket connected to `remote`, on the run's interface. */
GSocket *lag_dial_udp (LagContext *context, GSocketAddress *remote, GError **error);

typedef struct
{
  double rtt_ms;
  guint64 acked_bytes;
  char congestion[LAG_CONGESTION_SIZE];
} LagTcpInfo;

gboolean lag_tcp_info_read (GSocket *socket, LagTcpInfo *info);

G_END_DECLS
