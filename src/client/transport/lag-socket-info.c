/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/transport/lag-socket-info.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <math.h>
#include <netinet/in.h>
#include <sys/ioctl.h>

gboolean
lag_tcp_info_read (GSocket *socket, LagTcpInfo *info)
{
  struct tcp_info kernel = { 0 };
  socklen_t size = sizeof kernel;
  socklen_t name_size = sizeof info->congestion - 1;
  int fd = g_socket_get_fd (socket);

  *info = (LagTcpInfo){ 0 };
  if (getsockopt (fd, IPPROTO_TCP, TCP_INFO, &kernel, &size) != 0 ||
      getsockopt (fd, IPPROTO_TCP, TCP_CONGESTION, info->congestion, &name_size) != 0)
    return FALSE;

  info->rtt_ms = kernel.tcpi_rtt / 1000.0;
  info->min_rtt_ms = MIN (kernel.tcpi_min_rtt, kernel.tcpi_rtt) / 1000.0;
  info->rtt_deviation_ms = kernel.tcpi_rttvar / 1000.0;
  info->receiver_rtt_ms = kernel.tcpi_rcv_rtt / 1000.0;
  info->segment_bytes = kernel.tcpi_snd_mss;
  info->window_segments = kernel.tcpi_snd_cwnd;
  info->resend_timeout_ms = kernel.tcpi_rto / 1000.0;
  info->since_sent_ms = kernel.tcpi_last_data_sent;
  info->since_acked_ms = kernel.tcpi_last_ack_recv;
  info->resends = kernel.tcpi_total_retrans;
  info->duplicates = kernel.tcpi_dsack_dups;
  info->tells_duplicates = size > offsetof (struct tcp_info, tcpi_dsack_dups) &&
                           (kernel.tcpi_options & TCPI_OPT_SACK) != 0;
  info->acked_bytes = kernel.tcpi_bytes_acked;
  info->sacked_bytes = (guint64) kernel.tcpi_sacked * kernel.tcpi_snd_mss;
  info->received_bytes = kernel.tcpi_bytes_received;
  return TRUE;
}

double
lag_datagram_socket_get_wait_ms (GSocket *socket)
{
  struct timespec stamp;
  gint64 stamp_us;

  if (ioctl (g_socket_get_fd (socket), SIOCGSTAMPNS, &stamp) != 0)
    return 0;

  stamp_us = stamp.tv_sec * G_USEC_PER_SEC + stamp.tv_nsec / 1000;
  return fmax ((double) (g_get_real_time () - stamp_us) / 1000, 0);
}
