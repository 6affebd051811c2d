/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-http-stream-private.h"

#include <math.h>

#include "client/http/lag-http-refusal-private.h"
#include "client/transport/lag-deadline.h"

/* A stream idles for a round trip between requests, so they are made to last a few seconds. */
#define REQUEST_MS 4000.0
#define MAX_GROWTH 8.0
#define FIRST_DOWNLOAD_BYTES (8 * 1024 * 1024)
#define MIN_REQUEST_BYTES 16384

/* Only the server decides when a download's bytes leave, so a paced one comes in short pieces. */
#define PACED_DOWNLOAD_MS 100.0

/* Uncounted, and so small that even the slowest line learns at once whether uploads are taken. */
#define TRIAL_UPLOAD_BYTES 512

#define BLOCK_BYTES 65536
#define NOISE_BYTES (4 * BLOCK_BYTES)
#define ACK_SAMPLE_MS 5
#define ANSWER_TIMEOUT_MS 5000
#define LATE_ANSWER_MS 2000
#define MAX_ATTEMPTS 3
#define RETRY_PAUSE_MS 100

struct _LagHttpStream
{
  LagHttpSession *session;
  guint index;
  LagHttpCountFunc count;
  gpointer user_data;
  GCancellable *cancellable;
  GThread *thread;

  GMutex lock; /* For the next three. */
  LagTransferSpec next_spec;
  LagTcpInfo tcp_info;
  LagHttpStreamState state;

  LagTransferSpec spec;
  LagConnection *connection;
  GError *error;
  gboolean is_void;
  gboolean capped;
  gboolean tried_upload;
  gsize wanted_bytes;  /* The size of the next request, if nothing else limits it. */
  gsize booked_bytes;  /* Allowed by the data limit, and not yet moved. */
  gsize counted_bytes; /* Of the current request. */
  double due_ms;       /* When a paced stream may go on; NAN before it starts. */
};

typedef struct
{
  gsize size;
  gsize written;
  gsize acked;
  guint64 acked_before; /* By the socket, before this body. */
  double progress_ms;   /* When `acked` last grew. */
  LagHttpReply reply;
  gboolean accepted;
} Upload;

static double
now_ms (LagHttpStream *self)
{
  return lag_context_now_ms (self->session->context);
}

static const char *
get_host (LagHttpStream *self)
{
  return lag_http_server_get_host (self->session->server);
}

static void
sleep_ms (LagHttpStream *self, double ms)
{
  if (ms > 0)
    lag_deadline_sleep ((int) ceil (ms), self->cancellable);
}

/* NAN when it runs flat out. */
static double
get_pace_bytes_per_ms (LagHttpStream *self)
{
  return self->spec.pace_mbps * 1000 / 8 / self->spec.streams;
}

/* A stream that was held up makes good at most a second, as a player refills its buffer. */
static void
advance_pace (LagHttpStream *self, gsize bytes)
{
  double since_ms =
      isnan (self->due_ms) ? now_ms (self) : fmax (self->due_ms, now_ms (self) - 1000);

  self->due_ms = since_ms + (double) bytes / get_pace_bytes_per_ms (self);
}

static gboolean
book (LagHttpStream *self, gsize bytes)
{
  if (self->booked_bytes < bytes)
    self->booked_bytes += lag_context_spend (self->session->context, bytes - self->booked_bytes);

  self->capped = self->booked_bytes < bytes;
  return !self->capped;
}

static void
use_booked (LagHttpStream *self, gsize bytes)
{
  self->booked_bytes -= MIN (bytes, self->booked_bytes);
}

static void
count (LagHttpStream *self, gsize bytes)
{
  self->counted_bytes += bytes;
  if (bytes > 0)
    self->count (self->index, bytes, self->user_data);
}

/* INFINITY without a data limit. */
static double
get_allowance_bytes (LagHttpStream *self)
{
  LagContext *context = self->session->context;
  guint64 limit = lag_context_get_options (context)->max_data_bytes;

  return limit != 0 ? (double) (limit - lag_context_get_spent_bytes (context)) : (double) INFINITY;
}

/* What has been asked for crosses the line whether or not it is read, so it is booked in advance.
 * A booking that fails ends the run at once; a stream that only looks lets the others finish. */
static gboolean
book_download (LagHttpStream *self, gsize size)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  double allowance_bytes = get_allowance_bytes (self);

  self->capped = allowance_bytes < (double) (size + LAG_HTTP_EXCHANGE_BYTES);

  return isinf (allowance_bytes) || (!self->capped && book (self, size + LAG_HTTP_EXCHANGE_BYTES));
}

static gsize
choose_size (LagHttpStream *self)
{
  double paced_ms = self->spec.direction == LAG_DOWN ? PACED_DOWNLOAD_MS : REQUEST_MS;
  double size = fmin ((double) self->wanted_bytes, get_pace_bytes_per_ms (self) * paced_ms);

  /* Requests shrink towards the limit, so that the streams reach it together. */
  size = fmin (size, get_allowance_bytes (self) / 2 / self->spec.streams);

  return lag_http_server_fit_size (self->session->server, self->spec.direction,
                                   MAX ((gsize) size, MIN_REQUEST_BYTES));
}

static gboolean
send_head (LagHttpStream *self, gsize size, GError **error)
{
  if (!book (self, LAG_HTTP_EXCHANGE_BYTES))
    return FALSE;

  use_booked (self, LAG_HTTP_EXCHANGE_BYTES);
  return lag_http_server_send_load (self->session->server, self->connection, self->spec.direction,
                                    size, self->cancellable, error);
}

/* An HTTP/1.0 server closes without a word, and may first acknowledge part of the next upload. */
static void
close_if_spent (LagHttpStream *self, SoupMessageHeaders *headers)
{
  if (soup_message_headers_header_contains (headers, "Connection", "close") ||
      g_atomic_int_get (&self->session->one_shot))
    g_clear_pointer (&self->connection, lag_connection_free);
}

static gboolean
read_download (LagHttpStream *self, gsize size, GError **error)
{
  for (;;)
    {
      guint8 *data = NULL;
      gssize piece;

      if (!book (self, size == 0 ? BLOCK_BYTES
                                 : MIN (BLOCK_BYTES, size - MIN (size, self->counted_bytes))))
        return FALSE;
      if (size == 0)
        sleep_ms (self, self->due_ms - now_ms (self));

      piece = lag_connection_read_body (self->connection, &data, self->cancellable, error);
      if (piece <= 0)
        return piece == 0;

      /* More than was asked for has to be paid for too. */
      if (!book (self, (gsize) piece))
        return FALSE;
      use_booked (self, (gsize) piece);
      advance_pace (self, (gsize) piece);
      count (self, (gsize) piece);
    }
}

/* `size` is 0 when the server chooses. */
static gboolean
download (LagHttpStream *self, gsize size, GError **error)
{
  g_autoptr (SoupMessageHeaders) headers = NULL;
  guint status = 0;

  sleep_ms (self, self->due_ms - now_ms (self));

  if (!book_download (self, size) || !send_head (self, size, error))
    return FALSE;

  headers = lag_connection_read_head (self->connection, &status, self->cancellable, error);
  if (headers == NULL || !lag_http_refusal_check_status (get_host (self), status, headers, error) ||
      !read_download (self, size, error))
    return FALSE;

  if (self->counted_bytes < MIN_REQUEST_BYTES)
    {
      self->is_void = TRUE;
      g_set_error (error, LAG_ERROR, LAG_ERROR_NO_LOAD, "%s sent %zu bytes in place of a download",
                   get_host (self), self->counted_bytes);
      return FALSE;
    }

  close_if_spent (self, headers);
  return TRUE;
}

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
  GOutputStream *out = g_io_stream_get_output_stream (lag_connection_get_stream (self->connection));
  gsize size = MIN (CLAMP (self->spec.block_bytes, 1, BLOCK_BYTES), upload->size - upload->written);
  const guint8 *data = g_once (&noise, make_noise, NULL);
  g_autoptr (GError) cause = NULL;
  gssize written;

  if (!book (self, size))
    return FALSE;

  written = g_pollable_stream_write (out, data + upload->written % (NOISE_BYTES - BLOCK_BYTES),
                                     size, FALSE, NULL, &cause);
  if (written >= 0)
    {
      upload->written += (gsize) written;
      use_booked (self, (gsize) written);
      advance_pace (self, (gsize) written);
    }
  else if (!g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_DROPPED, "%s broke off an upload", get_host (self));
      return FALSE;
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

  if (lag_tcp_info_read (lag_connection_get_socket (self->connection), &info))
    acked = MIN (info.acked_bytes - upload->acked_before, upload->written);

  if (!upload->accepted)
    upload->accepted =
        lag_http_reply_read (&upload->reply, self->session->context, self->session->server,
                             self->connection, self->cancellable, &cause);
  if (cause != NULL && !g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }

  if (acked > upload->acked)
    {
      count (self, self->tried_upload ? acked - upload->acked : 0);
      upload->acked = acked;
      upload->progress_ms = now_ms (self);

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
         now_ms (self) - upload->progress_ms > for_ms;
}

static void
wait_for_socket (LagHttpStream *self, const Upload *upload, gboolean to_write)
{
  GIOCondition condition = (to_write ? G_IO_OUT : 0) | (upload->accepted ? 0 : G_IO_IN);
  double pause_ms =
      upload->written < upload->size && !to_write ? self->due_ms - now_ms (self) : ACK_SAMPLE_MS;

  pause_ms = CLAMP (pause_ms, 1, ACK_SAMPLE_MS);
  if (condition == 0)
    sleep_ms (self, pause_ms);
  else
    g_socket_condition_timed_wait (lag_connection_get_socket (self->connection), condition,
                                   (gint64) (pause_ms * 1000), NULL, NULL);
}

static gboolean
send_body (LagHttpStream *self, Upload *upload, GError **error)
{
  g_autoptr (GError) broken = NULL;

  /* The answer is looked for even after a write has failed, because it says why. */
  while (follow_upload (self, upload, error))
    {
      gboolean stopped = g_cancellable_is_cancelled (self->cancellable);
      gboolean to_write = upload->written < upload->size && !(self->due_ms > now_ms (self));
      gsize before = upload->written;

      if (upload->accepted && upload->acked == upload->size)
        return TRUE;

      if (broken == NULL &&
          is_unanswered (self, upload, stopped ? LATE_ANSWER_MS : ANSWER_TIMEOUT_MS))
        broken = g_error_new (LAG_ERROR, LAG_ERROR_TIMEOUT, "%s never answered", get_host (self));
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

static gboolean
upload (LagHttpStream *self, gsize size, GError **error)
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

  done = send_head (self, size, &cause) && send_body (self, &state, &cause);
  if (done)
    close_if_spent (self, state.reply.headers);

  /* Before anything is counted, a close may be routine, and silence may be one busy worker. */
  rejected = cause != NULL && cause->domain == LAG_ERROR && !lag_http_refusal_matches (cause) &&
             (self->counted_bytes > 0 || cause->code != LAG_ERROR_DROPPED);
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

static gboolean
make_request (LagHttpStream *self, GError **error)
{
  gsize size;
  double start_ms;

  g_mutex_lock (&self->lock);
  self->spec = self->next_spec;
  g_mutex_unlock (&self->lock);

  self->counted_bytes = 0;
  if (self->connection == NULL)
    self->connection = lag_http_session_dial (self->session, self->cancellable, error);
  if (self->connection == NULL)
    return FALSE;

  if (self->spec.direction == LAG_UP && !self->tried_upload)
    {
      self->tried_upload = upload (self, TRIAL_UPLOAD_BYTES, error);
      self->due_ms = NAN;
      return self->tried_upload;
    }

  size = choose_size (self);
  start_ms = now_ms (self);
  if (!(self->spec.direction == LAG_DOWN ? download : upload) (self, size, error))
    return FALSE;

  self->wanted_bytes =
      (gsize) ((double) size * fmin (MAX_GROWTH, REQUEST_MS / (now_ms (self) - start_ms)));
  return TRUE;
}

static LagHttpStreamState
make_requests (LagHttpStream *self)
{
  for (guint failures = 0; failures < MAX_ATTEMPTS;)
    {
      gboolean reused = self->connection != NULL;

      g_clear_error (&self->error);
      if (make_request (self, &self->error))
        {
          failures = 0;
          continue;
        }

      g_clear_pointer (&self->connection, lag_connection_free);
      if (lag_http_refusal_matches (self->error))
        lag_http_session_fail (self->session, self->error);
      if (self->is_void || lag_http_refusal_matches (self->error))
        return LAG_HTTP_STREAM_VOID;
      if (self->capped)
        return LAG_HTTP_STREAM_CAPPED;
      if (g_cancellable_is_cancelled (self->cancellable))
        return LAG_HTTP_STREAM_STOPPED;
      if (lag_error_get_code (self->error) == LAG_ERROR_UPLOAD_REJECTED)
        break;

      /* A server may close a connection between two requests without saying so. */
      if (!reused)
        sleep_ms (self, RETRY_PAUSE_MS * ++failures);
    }

  return LAG_HTTP_STREAM_FAILED;
}

static gpointer
stream_thread (gpointer data)
{
  LagHttpStream *self = data;
  LagHttpStreamState state = make_requests (self);

  lag_context_refund (self->session->context, self->booked_bytes);

  g_mutex_lock (&self->lock);
  self->state = state;
  g_mutex_unlock (&self->lock);

  return NULL;
}

LagHttpStream *
lag_http_stream_start (LagHttpSession *session,
                       const LagTransferSpec *spec,
                       guint index,
                       LagHttpCountFunc counted,
                       gpointer user_data)
{
  LagHttpStream *self = g_new (LagHttpStream, 1);

  *self = (LagHttpStream){
    .session = lag_http_session_ref (session),
    .index = index,
    .count = counted,
    .user_data = user_data,
    .cancellable = g_cancellable_new (),
    .next_spec = *spec,
    .wanted_bytes =
        spec->direction == LAG_DOWN ? FIRST_DOWNLOAD_BYTES : LAG_HTTP_SMALL_UPLOAD_BYTES,
    .due_ms = NAN,
  };
  g_mutex_init (&self->lock);
  self->thread = g_thread_new ("lag-http-stream", stream_thread, self);

  return self;
}

void
lag_http_stream_set_spec (LagHttpStream *self, const LagTransferSpec *spec)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->next_spec = *spec;
}

void
lag_http_stream_stop (LagHttpStream *self)
{
  g_cancellable_cancel (self->cancellable);
}

gboolean
lag_http_stream_is_running (LagHttpStream *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->state == LAG_HTTP_STREAM_RUNNING;
}

gboolean
lag_http_stream_get_tcp_info (LagHttpStream *self, LagTcpInfo *info)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *info = self->tcp_info;
  return info->acked_bytes > 0;
}

LagHttpStreamState
lag_http_stream_finish (LagHttpStream *self, GError **error)
{
  LagHttpStreamState state;

  lag_http_stream_stop (self);
  g_thread_join (self->thread);

  state = self->state;
  if (state == LAG_HTTP_STREAM_FAILED || state == LAG_HTTP_STREAM_VOID)
    g_propagate_error (error, g_steal_pointer (&self->error));

  g_clear_error (&self->error);
  g_mutex_clear (&self->lock);
  g_object_unref (self->cancellable);
  lag_http_session_unref (self->session);
  g_free (self);

  return state;
}
