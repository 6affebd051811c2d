/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "demo/lag-line.h"

G_BEGIN_DECLS

/* One direction of a relayed TCP connection: it reads one socket as the flow's window allows and
 * writes to the other when the bytes are due. The sockets do not block, and stay the caller's. */
typedef struct
{
  LagFlow flow;
  int source;
  int sink;
  gint64 read_us;    /* When to read next; LAG_LINE_NEVER while waiting for something else. */
  gint64 write_us;   /* The earliest time to write; LAG_LINE_NEVER while the sink is full. */
  gint64 served_us;  /* When it last sent, so that flows take turns at a full queue. */
  gsize n_written;   /* Of the segment that is being delivered. */
  gboolean starved;  /* The source had nothing to read. */
  gboolean ended;    /* The end of the stream has been sent. */
  gboolean aborted;  /* The source was reset. */
  gboolean finished; /* Nothing more will be delivered. */
} LagPipe;

/* Takes over @flow. Nothing is read before @start_us. */
void lag_pipe_init (LagPipe *self, const LagFlow *flow, int source, int sink, gint64 start_us);

/* When lag_pipe_step() has something to do, or LAG_LINE_NEVER. */
gint64 lag_pipe_get_due_us (LagPipe *self);
void lag_pipe_step (LagPipe *self, gint64 now_us);

void lag_pipe_source_ready (LagPipe *self, gint64 now_us);
void lag_pipe_sink_ready (LagPipe *self, gint64 now_us);

/* The sender reset its connection: what is already on the line arrives, and the rest is dropped. */
void lag_pipe_abort_source (LagPipe *self, gint64 now_us);

/* The receiver is gone: everything is dropped. */
void lag_pipe_purge (LagPipe *self);

G_END_DECLS
