/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/transport/lag-pace.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "client/transport/lag-deadline.h"
#include "client/transport/lag-socket-info.h"

/* What fits one packet, with TLS, on any usual path. Smaller writes would spend the margin between
 * the pace and the line on headers. */
#define PACKET_BYTES 1400.0
#define TLS_RECORD_OVERHEAD_BYTES 22.0
#define WRITE_MS 10.0
#define MAX_WRITE_BYTES 65536.0

/* How much faster than its pace a sender may make good a delay. */
#define CATCH_UP 1.02

/* A sender moves one window each round trip, and its packets follow our acknowledgements, evenly.
 * So the window sets the rate. But it cannot be less than a packet or two: a slower connection gets
 * a buffer of a few packets instead, which is full most of the time, and is read on time. */
#define MIN_STEERED_BYTES (3 * PACKET_BYTES)
#define MIN_BUFFER_BYTES (2.5 * PACKET_BYTES)
#define SLEEP_MS 3.0

/* The window scale is settled on connecting, and lets a window that is set by then grow to 64 KiB.
 * A larger one is set afterwards. */
#define MAX_EARLY_WINDOW_BYTES 16384.0

/* The window makes good a lead or a lag over this many round trips, and at least this long. */
#define STEERING_RTTS 5.0
#define MIN_STEERING_MS 100.0
#define MAX_LAG_MS 1000.0
#define SURE_GAINS 3

/* A longer silence is a stall. A shaper would not make that good, and nor does this. */
#define GAP_RTTS 2.0
#define GAP_MS 40.0

static double
get_window_bytes (const LagPace *self)
{
  return self->receive_bytes_per_ms * fmax (self->rtt_ms, SLEEP_MS);
}

static gboolean
is_steered (const LagPace *self)
{
  return get_window_bytes (self) >= MIN_STEERED_BYTES;
}

gsize
lag_pace_get_write_bytes (double bytes_per_ms)
{
  return (gsize) (fmin (fmax (floor (bytes_per_ms * WRITE_MS / PACKET_BYTES), 1) * PACKET_BYTES,
                        MAX_WRITE_BYTES));
}

void
lag_pace_prepare (const LagPace *self, GSocket *socket)
{
  double window_bytes = get_window_bytes (self);
  double framing =
      1 + TLS_RECORD_OVERHEAD_BYTES / (double) lag_pace_get_write_bytes (self->send_bytes_per_ms);

  if (self->send_bytes_per_ms > 0)
    g_socket_set_option (socket, SOL_SOCKET, SO_MAX_PACING_RATE,
                         (int) fmin (self->send_bytes_per_ms * 1000 * framing * CATCH_UP, G_MAXINT),
                         NULL);

  if (window_bytes > 0 && !is_steered (self))
    g_socket_set_option (socket, SOL_SOCKET, SO_RCVBUF, (int) (MIN_BUFFER_BYTES + window_bytes),
                         NULL);
  else if (window_bytes > 0 && window_bytes <= MAX_EARLY_WINDOW_BYTES)
    g_socket_set_option (socket, IPPROTO_TCP, TCP_WINDOW_CLAMP, (int) window_bytes, NULL);
}

void
lag_receive_pacer_init (LagReceivePacer *self, const LagPace *pace)
{
  *self = (LagReceivePacer){ .pace = *pace, .due_ms = NAN };
}

static void
note_arrivals (LagReceivePacer *self, guint64 received_bytes, double now_ms)
{
  const LagPace *pace = &self->pace;
  double worth_ms = (double) (received_bytes - self->received_bytes) / pace->receive_bytes_per_ms;
  double stall_ms =
      now_ms - fmax (self->arrived_ms, self->due_ms) - GAP_RTTS * pace->rtt_ms - GAP_MS;

  if (received_bytes == self->received_bytes)
    return;

  if (!isnan (self->due_ms))
    self->due_ms = fmax (self->due_ms + worth_ms + fmax (stall_ms, 0), now_ms - MAX_LAG_MS);
  else if ((double) received_bytes > 2 * get_window_bytes (pace))
    self->due_ms = now_ms;
  self->received_bytes = received_bytes;
  self->arrived_ms = now_ms;
}

/* A lag from a slow spell, as while a radio wakes, would be made good at the line's full speed and
 * so fill its queue. A window that is much too wide shows by a rate that stays above the pace. */
static void
forgive_lag (LagReceivePacer *self, double now_ms, double steering_ms)
{
  double lag_ms = now_ms - self->due_ms;
  double since_ms = now_ms - self->checked_ms;

  if (since_ms < steering_ms)
    return;

  self->n_gains = self->checked_lag_ms - lag_ms > (CATCH_UP - 1) * since_ms ? self->n_gains + 1 : 0;
  if (lag_ms > steering_ms / 2 && self->n_gains >= SURE_GAINS)
    self->due_ms += lag_ms / 2;
  self->checked_ms = now_ms;
  self->checked_lag_ms = now_ms - self->due_ms;
}

void
lag_receive_pacer_wait (LagReceivePacer *self, GSocket *socket, GCancellable *cancellable)
{
  double now_ms = (double) g_get_monotonic_time () / 1000;
  double lag_ms = 0;
  LagTcpInfo info;

  if (!lag_tcp_info_read (socket, &info))
    return;
  note_arrivals (self, info.received_bytes, now_ms);
  if (!isnan (self->due_ms))
    lag_ms = now_ms - self->due_ms;

  if (is_steered (&self->pace))
    {
      double steering_ms = fmax (STEERING_RTTS * self->pace.rtt_ms, MIN_STEERING_MS);
      double window_bytes = get_window_bytes (&self->pace) * (1 + lag_ms / steering_ms);

      forgive_lag (self, now_ms, steering_ms);
      /* The kernel's own tuning raises the limit again, so it is set every time. */
      g_socket_set_option (socket, IPPROTO_TCP, TCP_WINDOW_CLAMP,
                           (int) CLAMP (window_bytes, MIN_BUFFER_BYTES, G_MAXINT), NULL);
    }
  else
    {
      /* A delayed acknowledgement would leave half of so small a window unused. */
      g_socket_set_option (socket, IPPROTO_TCP, TCP_QUICKACK, 1, NULL);
      if (lag_ms <= -1)
        lag_deadline_sleep ((int) -lag_ms, cancellable);
    }
}
