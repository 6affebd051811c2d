/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Holds one TCP connection to an even rate, from this end alone, so that a load just below the
 * line's speed builds no queue. */

typedef struct
{
  double send_bytes_per_ms; /* 0 for no limit. */
  double receive_bytes_per_ms;
  double rtt_ms; /* Of the idle path; for receiving. */
} LagPace;

/* To be called before the socket connects. */
void lag_pace_prepare (const LagPace *self, GSocket *socket);

/* How much a sender should write at a time. The kernel spreads each write out. */
gsize lag_pace_get_write_bytes (double bytes_per_ms);

/* Slows a sender that knows nothing of the pace, through the receive window. */
typedef struct
{
  LagPace pace;
  guint64 received_bytes;
  double arrived_ms; /* When that last grew. */
  double due_ms;     /* When, at the pace, it would have come; NAN while the sender speeds up. */
  double checked_ms; /* When the lag behind that was last compared, and what it was. */
  double checked_lag_ms;
  guint n_gains; /* How often in a row it had shrunk. */
} LagReceivePacer;

void lag_receive_pacer_init (LagReceivePacer *self, const LagPace *pace);

/* To be called before every read. It may sleep until the read is due. */
void lag_receive_pacer_wait (LagReceivePacer *self, GSocket *socket, GCancellable *cancellable);

G_END_DECLS
