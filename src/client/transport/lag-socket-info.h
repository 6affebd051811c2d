/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "recording/lag-recording.h"

G_BEGIN_DECLS

/* What the kernel knows about a socket. */

typedef struct
{
  double rtt_ms;
  double rtt_deviation_ms;
  double min_rtt_ms;
  double receiver_rtt_ms; /* Estimated from the data that arrives; 0 until there has been some. */
  double resend_timeout_ms;
  double since_sent_ms; /* Since data last left, for the first time or again. */
  double since_acked_ms;
  guint64 acked_bytes;
  guint64 sacked_bytes; /* Roughly what has arrived beyond those, behind a lost segment. */
  guint64 received_bytes;
  guint32 segment_bytes;
  guint32 window_segments;
  guint32 resends;
  guint32 duplicates;        /* Resends of which the other end has said that it had them already. */
  gboolean tells_duplicates; /* Both ends and this kernel are able to. */
  char congestion[LAG_CONGESTION_SIZE];
} LagTcpInfo;

gboolean lag_tcp_info_read (GSocket *socket, LagTcpInfo *info);

/* How long the datagram just read had waited for this thread, which is no part of the path. The
 * first call on a socket only turns the kernel's stamps on. */
double lag_datagram_socket_get_wait_ms (GSocket *socket);

G_END_DECLS
