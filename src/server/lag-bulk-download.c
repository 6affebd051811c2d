/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-bulk-stream.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "wire/lag-encoding.h"

#define FILLER_SIZE (512 * 1024)

/* A client can count a TLS record only when all of it has come, and 16 KiB take half a second at
 * 256 kbit/s. So a batch, and with it a record, is what the stream has lately moved in BATCH_US. */
#define MIN_BATCH_SIZE 2048
#define MAX_BATCH_SIZE (256 * 1024)
#define FULL_RECORD_SIZE 16384
#define BATCH_US 8000.0
#define RATE_MEMORY_US 250000.0

/* The kernel holds this many batches unsent: enough to bridge a late wake-up, and little enough
 * that the budget is not charged for much that an abort throws away. */
#define UNSENT_BATCHES 4

#define PACED_BATCHES_PER_S 100
#define MIN_PACED_BATCH_SIZE 256
#define PACE_CATCH_UP_US (250 * LAG_US_PER_MS)
#define FLOW_SAMPLE_US (125 * LAG_US_PER_MS)

typedef struct
{
  LagBulkStream stream;
  gboolean chunked;
  gboolean started;
  gboolean finished;
  gsize drawn_bytes; /* From the transfer, and not yet written: the rest of a chunk. */
  gsize filler_offset;

  double recent_bytes; /* Decays over RATE_MEMORY_US. */
  gint64 recent_us;
  gsize unsent_limit;

  guint64 pace_bytes_per_s;
  gint64 next_paced_us;
  LagTimer pace_timer;
  LagTimer flow_timer;
} Download;

/* Nobody checks a download, and no compressor on a path looks this far back. The tail repeats the
 * head, so that a batch can begin anywhere. */
static const guint8 *
get_filler (void)
{
  static guint8 filler[FILLER_SIZE + MAX_BATCH_SIZE];
  static gsize filled;

  if (g_once_init_enter (&filled))
    {
      lag_random_bytes (filler, FILLER_SIZE);
      memcpy (filler + FILLER_SIZE, filler, MAX_BATCH_SIZE);
      g_once_init_leave (&filled, TRUE);
    }

  return filler;
}

static void
end_download (Download *self)
{
  lag_reactor_set_timer (self->stream.reactor, &self->pace_timer, LAG_NEVER);
  lag_reactor_set_timer (self->stream.reactor, &self->flow_timer, LAG_NEVER);
  lag_peer_abort (lag_bulk_stream_close (&self->stream, TRUE));
  g_free (self);
}

static void
limit_unsent (Download *self, gsize batch_size)
{
  gsize wanted = UNSENT_BATCHES * batch_size;

  if (wanted < 2 * self->unsent_limit && 2 * wanted > self->unsent_limit)
    return;

  self->unsent_limit = wanted;
  lag_server_socket_set (lag_peer_get_fd (self->stream.peer), IPPROTO_TCP, TCP_NOTSENT_LOWAT,
                         (int) wanted);
}

static gsize
choose_batch_size (Download *self, gint64 now_us)
{
  guint64 pace = self->pace_bytes_per_s;
  gsize size;

  self->recent_bytes *= exp ((double) (self->recent_us - now_us) / RATE_MEMORY_US);
  self->recent_us = now_us;
  size = (gsize) CLAMP (self->recent_bytes * BATCH_US / RATE_MEMORY_US, MIN_BATCH_SIZE,
                        MAX_BATCH_SIZE);
  if (size > FULL_RECORD_SIZE)
    size -= size % FULL_RECORD_SIZE;
  limit_unsent (self, size);

  if (pace > 0)
    size = (gsize) CLAMP (pace / PACED_BATCHES_PER_S, MIN (pace, MIN_PACED_BATCH_SIZE), size);

  return size;
}

/* Draws the next chunk, or just @size bytes when there are no chunks. */
static gboolean
draw (Download *self, gsize size, gint64 now_us)
{
  char line[32];

  self->drawn_bytes =
      lag_server_transfer_draw (self->stream.transfer, self->chunked ? LAG_WIRE_BLOCK_SIZE : size,
                                self->pace_bytes_per_s > 0, now_us);
  self->finished = self->drawn_bytes == 0;

  if (self->chunked)
    {
      g_snprintf (line, sizeof line, "%s%zx\r\n%s", self->started ? "\r\n" : "", self->drawn_bytes,
                  self->finished ? "\r\n" : "");
      lag_peer_write (self->stream.peer, line, strlen (line));
    }
  self->started = TRUE;

  return !self->finished;
}

static gsize
write_batch (Download *self, gsize size, gint64 now_us)
{
  gsize written = 0;

  while (written < size && (self->drawn_bytes > 0 || draw (self, size - written, now_us)))
    {
      gsize piece = MIN (size - written, self->drawn_bytes);

      lag_peer_write (self->stream.peer, get_filler () + self->filler_offset, piece);
      self->filler_offset = (self->filler_offset + piece) % FILLER_SIZE;
      self->drawn_bytes -= piece;
      written += piece;
    }

  return written;
}

/* One batch a turn gives every stream on the thread its share. */
static void
pump (Download *self, gint64 now_us)
{
  LagPeer *peer = self->stream.peer;
  gsize written;

  if (self->finished || lag_peer_has_output (peer) || now_us < self->next_paced_us)
    return;

  written = write_batch (self, choose_batch_size (self, now_us), now_us);
  self->recent_bytes += (double) written;
  peer->server->sent_bytes += written;
  lag_peer_flush (peer);

  if (self->pace_bytes_per_s > 0)
    self->next_paced_us = MAX (self->next_paced_us, now_us - PACE_CATCH_UP_US) +
                          (gint64) ((guint64) written * G_USEC_PER_SEC / self->pace_bytes_per_s);
  if (self->next_paced_us > now_us)
    lag_reactor_set_timer (self->stream.reactor, &self->pace_timer, self->next_paced_us);
  lag_peer_want_room (peer, !self->finished && self->next_paced_us <= now_us);
}

static void
pace_cb (gpointer data, gint64 now_us)
{
  pump (data, now_us);
}

static void
flow_cb (gpointer data, gint64 now_us)
{
  Download *self = data;

  lag_server_transfer_sample_flow (self->stream.transfer, self->stream.index,
                                   lag_peer_get_fd (self->stream.peer));
  lag_reactor_set_timer (self->stream.reactor, &self->flow_timer, now_us + FLOW_SAMPLE_US);
}

static void
ready_cb (gpointer data)
{
  Download *self = data;
  guint8 byte;

  /* A client has nothing more to say on this connection, so any input ends it. */
  if (lag_peer_read (self->stream.peer, &byte, 1) != 0)
    end_download (self);
  else
    pump (self, g_get_monotonic_time ());
}

static void
follow_stage (LagBulkStream *stream)
{
  if (stream->transfer->stage == LAG_TRANSFER_ENDED)
    end_download ((Download *) stream);
}

void
lag_bulk_download_start (const LagBulkStream *common, const LagStreamOrder *order)
{
  Download *self = g_new0 (Download, 1);
  gint64 now_us = g_get_monotonic_time ();
  LagPeer *peer;

  self->stream = *common;
  self->stream.follow_stage = follow_stage;
  self->chunked = order->transfer == LAG_WIRE_STOCK_TRANSFER;
  self->filler_offset = (gsize) order->index * (FILLER_SIZE / LAG_WIRE_MAX_STREAMS);
  self->pace_bytes_per_s = order->pace_bytes_per_s;
  self->next_paced_us = now_us;
  self->pace_timer = (LagTimer){ pace_cb, self };
  self->flow_timer = (LagTimer){ flow_cb, self };

  peer = lag_inbound_accept_download (order->request, self->chunked);
  lag_server_socket_choose_congestion (lag_peer_get_fd (peer), common->transfer->wanted_congestion);
  lag_bulk_stream_open (&self->stream, peer, ready_cb);

  /* Behind a proxy this socket says nothing about the client's path. */
  if (!peer->proxied)
    flow_cb (self, now_us);
  pump (self, now_us);
}
