/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-http-stream-private.h"

#include <math.h>

#include "client/http/lag-http-refusal.h"

#define NOISE_BYTES (4 * LAG_HTTP_BLOCK_BYTES)
#define ACK_SAMPLE_MS 5
#define ANSWER_TIMEOUT_MS 5000
#define LATE_ANSWER_MS 2000

typedef struct
{
  gsize size;
  gsize written;
  gsize acked;
  gsize arrived;        /* With what waits behind a lost segment, which has crossed the line too. */
  guint64 acked_before; /* By the socket, before this body. */
  double progress_ms;   /* When `acked` last grew. */
  LagHttpReply reply;
  gboolean accepted;
} Upload;

/* Random, so that nothing on the way can compress it. */
static gpointer
make_noise (gpointer unused)
{
  g_autoptr (GRand) generator = g_rand_new ();
  guint32 *noise = g_malloc (NOISE_BYTES);

  for (gsize i = 0; i < NOISE_BYTES / sizeof *noise; i++)
    noise[i] = g_rand_int (generator);

  return noise;
}

/* Returns FALSE without an error at the data limit. */
static gboolean
write_block (LagHttpStream *self, Upload *upload, GError **error)
{
  static GOnce noise = G_ONCE_INIT;
  double bytes_per_ms = self->spec.in_frames ? 0 : lag_transfer_spec_get_bytes_per_ms (&self->spec);
  gsize block_bytes =
      bytes_per_ms > 0 ? lag_pace_get_write_bytes (bytes_per_ms) : self->spec.block_bytes;
  gsize size = MIN (CLAMP (block_bytes, 1, LAG_HTTP_BLOCK_BYTES), upload->size - upload->written);
  const guint8 *data = g_once (&noise, make_noise, NULL);
  gssize written;

  if (!lag_http_stream_book (self, size))
    return FALSE;

  written = lag_connection_send_body (
      self->connection, data + upload->written % (NOISE_BYTES - LAG_HTTP_BLOCK_BYTES), size);
  if (written < 0)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_DROPPED, "%s broke off an upload",
                   lag_http_stream_get_host (self));
      return FALSE;
    }

  if (written > 0)
    {
      upload->written += (gsize) written;
      lag_http_stream_use_booked (self, (gsize) written);
      lag_http_stream_advance_pace (self, (gsize) written);
    }
  return TRUE;
}

/* Acknowledgements are read before the answer and counted after it, so that those which follow a
 * rejection, or the close of a reused connection, are never counted. */
static gboolean
follow_upload (LagHttpStream *self, Upload *upload, GError **error)
{
  g_autoptr (GError) cause = NULL;
  LagTcpInfo info;
  gsize acked = upload->acked;
  gsize arrived = upload->arrived;

  if (lag_tcp_info_read (lag_connection_get_socket (self->connection), &info))
    {
      acked = MIN (info.acked_bytes - upload->acked_before, upload->written);
      arrived = MIN (acked + info.sacked_bytes, upload->written);
    }

  if (!upload->accepted)
    upload->accepted =
        lag_http_reply_read (&upload->reply, self->session->context, self->session->server,
                             self->connection, self->cancellable, &cause);
  if (cause != NULL && !g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }

  if (arrived > upload->arrived)
    {
      lag_http_stream_count (self, self->tried_upload ? arrived - upload->arrived : 0);
      upload->arrived = arrived;
    }
  if (acked > upload->acked)
    {
      upload->acked = acked;
      upload->progress_ms = lag_http_stream_now_ms (self);

      g_mutex_lock (&self->lock);
      self->tcp_info = info;
      g_mutex_unlock (&self->lock);
    }

  return TRUE;
}

static gboolean
is_unanswered (LagHttpStream *self, const Upload *upload, double for_ms)
{
  return upload->acked == upload->size && !upload->accepted &&
         lag_http_stream_now_ms (self) - upload->progress_ms > for_ms;
}

static void
wait_for_socket (LagHttpStream *self, const Upload *upload, gboolean to_write)
{
  GIOCondition condition = (to_write ? G_IO_OUT : 0) | (upload->accepted ? 0 : G_IO_IN);
  double pause_ms = upload->written < upload->size && !to_write
                        ? self->due_ms - lag_http_stream_now_ms (self)
                        : ACK_SAMPLE_MS;

  pause_ms = CLAMP (pause_ms, 1, ACK_SAMPLE_MS);
  if (condition == 0)
    lag_http_stream_sleep_ms (self, pause_ms);
  else
    lag_connection_wait (self->connection, condition, pause_ms);
}

static gboolean
send_body (LagHttpStream *self, Upload *upload, GError **error)
{
  g_autoptr (GError) broken = NULL;

  /* The answer is looked for even after a write has failed, because it says why. */
  while (follow_upload (self, upload, error))
    {
      gboolean stopped = g_cancellable_is_cancelled (self->cancellable);
      gboolean to_write =
          upload->written < upload->size && !(self->due_ms > lag_http_stream_now_ms (self));
      gsize before = upload->written;

      if (upload->accepted && upload->acked == upload->size)
        return TRUE;

      if (broken == NULL &&
          is_unanswered (self, upload, stopped ? LATE_ANSWER_MS : ANSWER_TIMEOUT_MS))
        broken = g_error_new (LAG_ERROR, LAG_ERROR_TIMEOUT, "%s never answered",
                              lag_http_stream_get_host (self));
      if (broken != NULL)
        {
          g_propagate_error (error, g_steal_pointer (&broken));
          return FALSE;
        }
      if (stopped || (self->capped && upload->acked == upload->written))
        return FALSE;

      to_write = to_write && !self->capped;
      if (to_write)
        write_block (self, upload, &broken);
      if (upload->written == before && broken == NULL)
        wait_for_socket (self, upload, to_write);
    }

  return FALSE;
}

gboolean
lag_http_stream_upload (LagHttpStream *self, gsize size, GError **error)
{
  Upload state = { .size = size };
  g_autoptr (GError) cause = NULL;
  LagTcpInfo info = { 0 };
  gboolean done;
  gboolean rejected;
  gboolean outgrown;

  /* The head is counted with the body, which only brings its first bytes a little forward. */
  lag_tcp_info_read (lag_connection_get_socket (self->connection), &info);
  state.acked_before = info.acked_bytes;
  g_source_unref (lag_connection_watch (self->connection));

  done = lag_http_stream_send_head (self, self->connection, size, &cause) &&
         send_body (self, &state, &cause);
  if (done)
    lag_http_stream_close_if_spent (self, state.reply.headers);

  /* Before anything is counted, a close may be routine, and silence may be one busy worker. Our own
   * server counts what it takes, and says why it broke off when it is asked again. */
  rejected = cause != NULL && cause->domain == LAG_ERROR && !lag_http_refusal_matches (cause) &&
             ((self->counted_bytes > 0 && self->session->server->admission == NULL) ||
              cause->code != LAG_ERROR_DROPPED);
  self->is_void = rejected && (self->counted_bytes > 0 || cause->code != LAG_ERROR_TIMEOUT);

  /* Some of the refused body may have been counted, so this transfer is void all the same. But a
   * plan runs a dropped load again, and its requests will then fit. */
  outgrown = state.reply.status == SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE &&
             size > LAG_HTTP_SMALL_UPLOAD_BYTES;
  if (outgrown)
    g_atomic_int_set (&self->session->server->small_uploads, TRUE);

  if (rejected)
    g_set_error (error, LAG_ERROR, outgrown ? LAG_ERROR_DROPPED : LAG_ERROR_UPLOAD_REJECTED,
                 "An upload of %zu bytes was not accepted: %s", size, cause->message);
  else if (cause != NULL)
    g_propagate_error (error, g_steal_pointer (&cause));

  lag_http_reply_clear (&state.reply);
  return done;
}
