/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "demo/lag-pipe.h"

#include <errno.h>
#include <sys/socket.h>

/* Enough for a refusal or a closing frame that was written just before a reset. */
#define LAST_WORDS_BYTES 4096

void
lag_pipe_init (LagPipe *self, const LagFlow *flow, int source, int sink, gint64 start_us)
{
  *self = (LagPipe){ .flow = *flow, .source = source, .sink = sink, .read_us = start_us };
}

static gint64
get_delivery_us (LagPipe *self)
{
  const LagSegment *next = lag_flow_peek (&self->flow);

  return next != NULL ? MAX (next->due_us, self->write_us) : LAG_LINE_NEVER;
}

gint64
lag_pipe_get_due_us (LagPipe *self)
{
  return MIN (self->read_us, get_delivery_us (self));
}

static void
stop_reading (LagPipe *self)
{
  self->ended = TRUE;
  self->starved = FALSE;
  self->read_us = LAG_LINE_NEVER;
}

static void
send_end (LagPipe *self, gint64 now_us)
{
  lag_flow_send (&self->flow, now_us, (const guint8 *) "", 0);
  stop_reading (self);
}

static void
read_source (LagPipe *self, gint64 now_us)
{
  guint8 bytes[LAG_LINE_MAX_SEGMENT];
  gsize allowance = lag_flow_admit (&self->flow, now_us, &self->read_us);
  gssize n_read;

  if (allowance == 0)
    return;

  n_read = recv (self->source, bytes, allowance, 0);
  if (n_read > 0)
    {
      lag_flow_send (&self->flow, now_us, bytes, (gsize) n_read);
      self->read_us = self->served_us = now_us;
    }
  else if (n_read < 0 && errno == EAGAIN)
    {
      self->starved = TRUE;
      self->read_us = LAG_LINE_NEVER;
    }
  else
    {
      self->aborted = n_read < 0;
      send_end (self, now_us);
    }
}

static void
write_sink (LagPipe *self, gint64 now_us)
{
  const LagSegment *next = lag_flow_peek (&self->flow);
  gssize n_sent;

  if (next->n_bytes == 0)
    {
      if (!self->aborted)
        shutdown (self->sink, SHUT_WR);
      lag_pipe_purge (self);
      return;
    }

  n_sent = send (self->sink, next->bytes + self->n_written, next->n_bytes - self->n_written,
                 MSG_NOSIGNAL);
  if (n_sent < 0)
    {
      if (errno == EAGAIN)
        self->write_us = LAG_LINE_NEVER;
      else
        lag_pipe_purge (self);
      return;
    }

  self->n_written += (gsize) n_sent;
  if (self->n_written < next->n_bytes)
    return;

  self->n_written = 0;
  lag_flow_deliver (&self->flow, now_us);
  if (self->read_us == LAG_LINE_NEVER && !self->starved && !self->ended)
    self->read_us = now_us;
}

void
lag_pipe_step (LagPipe *self, gint64 now_us)
{
  if (get_delivery_us (self) <= now_us)
    write_sink (self, now_us);
  else
    read_source (self, now_us);
}

void
lag_pipe_source_ready (LagPipe *self, gint64 now_us)
{
  if (self->starved)
    self->read_us = now_us;
  self->starved = FALSE;
}

void
lag_pipe_sink_ready (LagPipe *self, gint64 now_us)
{
  self->write_us = MIN (self->write_us, now_us);
}

void
lag_pipe_abort_source (LagPipe *self, gint64 now_us)
{
  guint8 bytes[LAST_WORDS_BYTES];
  gssize n_read;

  self->aborted = TRUE;
  if (self->ended)
    return;

  n_read = recv (self->source, bytes, sizeof bytes, 0);
  if (n_read > 0)
    lag_flow_send (&self->flow, now_us, bytes, (gsize) n_read);
  send_end (self, now_us);
}

void
lag_pipe_purge (LagPipe *self)
{
  lag_flow_purge (&self->flow);
  stop_reading (self);
  self->finished = TRUE;
}
