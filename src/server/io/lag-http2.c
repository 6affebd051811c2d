/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/io/lag-http2-private.h"

#include "server/io/lag-server-socket.h"

/* With the default of 64 KiB, flow control and not the line would set an upload's rate. */
#define WINDOW_SIZE (1 << 30)

#define READ_SIZE 65536

/* A probe's answer waits behind what is unsent on its connection. That is two batches at most: the
 * kernel asks for another when less than one is left. */
#define BATCH_US 2000
#define TLS_RECORD_OVERHEAD 22
#define MAX_PACED_BATCH_BYTES 32768 /* About 130 Mbit/s. */
#define RAMP_UP_US G_TIME_SPAN_SECOND

/* A client may send 500 frames a second, and save up for ten seconds. */
#define FRAME_COST_US 2000
#define FRAME_CREDIT_US (10 * G_TIME_SPAN_SECOND)
#define RESET_COST 5
#define CONTINUATION_COST 500

/* A DATA frame from this size up is paid for by the upload that it belongs to. */
#define LEAST_FREE_DATA 256

typedef struct
{
  LagHttp2 *self;
  GBytes *input;
} Start;

static LagHttp2Stream *
find_stream (const LagHttp2 *self, gint32 id)
{
  return nghttp2_session_get_stream_user_data (self->session, id);
}

/* In frames. The body of a refused request costs too: a reset would stop it, but curl 7.88 then
 * drops the answer. */
static gint64
get_cost (LagHttp2 *self, const nghttp2_frame_hd *frame)
{
  const LagHttp2Stream *stream;

  switch (frame->type)
    {
    case NGHTTP2_RST_STREAM:
      return RESET_COST;
    case NGHTTP2_CONTINUATION:
      return CONTINUATION_COST;
    case NGHTTP2_DATA:
      stream = find_stream (self, frame->stream_id);
      return stream == NULL || stream->request == NULL || frame->length < LEAST_FREE_DATA ||
             (frame->flags & NGHTTP2_FLAG_PADDED) != 0;
    case NGHTTP2_WINDOW_UPDATE:
      if (self->free_window_updates == 0)
        return 1;
      self->free_window_updates--;
      return 0;
    default:
      return 1;
    }
}

static int
begin_frame_cb (nghttp2_session *session, const nghttp2_frame_hd *frame, void *data)
{
  LagHttp2 *self = data;

  self->frames_paid_until_us =
      MAX (self->frames_paid_until_us, self->now_us) + get_cost (self, frame) * FRAME_COST_US;
  self->overstepped |= self->frames_paid_until_us > self->now_us + FRAME_CREDIT_US;
  return self->overstepped ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

static gboolean
is_request_head (const nghttp2_frame *frame)
{
  return frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
}

static int
begin_headers_cb (nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
  if (is_request_head (frame))
    nghttp2_session_set_stream_user_data (session, frame->hd.stream_id,
                                          lag_http2_stream_new (data, frame->hd.stream_id));
  return 0;
}

static int
header_cb (nghttp2_session *session,
           const nghttp2_frame *frame,
           const guint8 *name,
           size_t name_size,
           const guint8 *value,
           size_t value_size,
           guint8 flags,
           void *data)
{
  LagHttp2Stream *stream = find_stream (data, frame->hd.stream_id);

  if (stream != NULL && is_request_head (frame))
    lag_http2_stream_take_header (stream, (const char *) name, (const char *) value);
  return 0;
}

static int
data_cb (nghttp2_session *session,
         guint8 flags,
         gint32 id,
         const guint8 *bytes,
         size_t size,
         void *data)
{
  LagHttp2Stream *stream = find_stream (data, id);

  if (stream != NULL)
    lag_http2_stream_take_data (stream, bytes, size);
  return 0;
}

static int
frame_received_cb (nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
  LagHttp2Stream *stream = find_stream (data, frame->hd.stream_id);
  gboolean is_last = (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;

  if (stream == NULL || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
    return 0;

  if (is_request_head (frame))
    lag_http2_stream_end_head (stream, is_last);
  if (is_last)
    lag_http2_stream_end_request (stream);
  return 0;
}

static int
stream_closed_cb (nghttp2_session *session, gint32 id, guint32 code, void *data)
{
  LagHttp2Stream *stream = find_stream (data, id);

  if (stream != NULL)
    lag_http2_stream_free (stream);
  return 0;
}

/* Writes all that nghttp2 has to say. Small frames share a TLS record. */
static gboolean
write_frames (LagHttp2 *self)
{
  guint8 record[LAG_TLS_FULL_RECORD];
  const guint8 *frame;
  gsize filled = 0;
  gssize size;

  do
    {
      size = nghttp2_session_mem_send (self->session, &frame);
      if (filled > 0 && (size <= 0 || filled + (gsize) size > sizeof record))
        {
          lag_server_connection_write (self->connection, record, filled);
          filled = 0;
        }

      if (filled == 0 && size > (gssize) sizeof record / 2)
        lag_server_connection_write (self->connection, frame, (gsize) size);
      else if (size > 0)
        {
          memcpy (record + filled, frame, (gsize) size);
          filled += (gsize) size;
        }
    }
  while (size > 0);

  return size == 0;
}

static gboolean
has_waiting_download (const LagHttp2 *self)
{
  for (const GList *link = self->streams.head; link != NULL; link = link->next)
    if (((const LagHttp2Stream *) link->data)->waits_for_room)
      return TRUE;

  return FALSE;
}

/* Connections that share a line take turns in clumps of segments, and an answer then waits for its
 * connection's next turn. Any cap on the rate makes TCP space them out. It fills a queue no less
 * for that. */
static void
pace_if_slow (LagHttp2 *self, gsize batch_size)
{
  if (self->paced || batch_size > MAX_PACED_BATCH_BYTES ||
      self->now_us - self->first_batch_us < RAMP_UP_US)
    return;

  self->paced = TRUE;
  lag_server_socket_set (lag_server_connection_get_fd (self->connection), SOL_SOCKET,
                         SO_MAX_PACING_RATE, G_MAXINT);
}

/* On a slow line a batch is counted in TCP segments, down to one. The last is left a quarter empty,
 * so that an answer can leave in it and not after it. */
static gsize
choose_batch_size (LagHttp2 *self)
{
  int fd = lag_server_connection_get_fd (self->connection);
  gsize size;

  if (self->segment_size == 0)
    {
      self->segment_size = lag_server_socket_get_segment_size (fd);
      self->first_batch_us = self->now_us;
    }

  size = lag_filler_size_batch (&self->filler, BATCH_US, self->segment_size, self->now_us);
  pace_if_slow (self, size);
  if (size >= LAG_TLS_FULL_RECORD)
    {
      lag_filler_limit_unsent (&self->filler, fd, 2 * size);
      return size;
    }

  size -= size % self->segment_size;
  lag_filler_limit_unsent (&self->filler, fd, 2 * (size - self->segment_size) + 1);
  return size - self->segment_size / 4 - TLS_RECORD_OVERHEAD;
}

static gboolean
write_batch (LagHttp2 *self)
{
  gboolean written;

  self->allowance_bytes = choose_batch_size (self);
  for (const GList *link = self->streams.head; link != NULL; link = link->next)
    {
      LagHttp2Stream *stream = link->data;

      if (stream->waits_for_room)
        nghttp2_session_resume_data (self->session, stream->id);
      stream->waits_for_room = FALSE;
    }

  written = write_frames (self);
  self->allowance_bytes = 0;
  return written;
}

/* Answers go first, and then one batch if the kernel has asked for it. */
static gboolean
send_output (LagHttp2 *self)
{
  LagServerConnection *connection = self->connection;

  if (lag_server_connection_has_output (connection))
    return TRUE;

  if (!write_frames (self) || (lag_server_connection_has_room (connection) &&
                               has_waiting_download (self) && !write_batch (self)))
    return FALSE;

  lag_server_connection_flush (connection);
  lag_server_connection_want_room (connection, has_waiting_download (self));
  return nghttp2_session_want_read (self->session) || nghttp2_session_want_write (self->session);
}

static void
free_all (LagHttp2 *self)
{
  lag_reactor_set_timer (self->reactor, &self->timer, LAG_NEVER);
  nghttp2_session_del (self->session);
  while (self->streams.length > 0)
    lag_http2_stream_free (g_queue_peek_head (&self->streams));
  g_free (self);
}

static void
close_with (LagHttp2 *self, guint32 code)
{
  LagServerConnection *connection = self->connection;

  if (code == NGHTTP2_ENHANCE_YOUR_CALM)
    connection->pool->overstepped (connection->pool->data);
  nghttp2_session_terminate_session (self->session, code);
  write_frames (self);
  free_all (self);
  lag_server_connection_close (connection);
}

/* Returns FALSE once the connection has been closed. */
static gboolean
take_input (LagHttp2 *self, const guint8 *data, gsize size)
{
  gssize outcome = nghttp2_session_mem_recv (self->session, data, size);

  if (outcome >= 0 && !self->overstepped)
    return TRUE;

  /* nghttp2 answers other breaches of the protocol itself, and fails only at a limit of its own. */
  close_with (self, outcome == NGHTTP2_ERR_BAD_CLIENT_MAGIC ? NGHTTP2_PROTOCOL_ERROR
                                                            : NGHTTP2_ENHANCE_YOUR_CALM);
  return FALSE;
}

static void
ready_cb (gpointer data)
{
  LagHttp2 *self = data;
  LagServerConnection *connection = self->connection;
  guint8 buffer[READ_SIZE];
  gssize size;

  self->now_us = g_get_monotonic_time ();
  while ((size = lag_server_connection_read (connection, buffer, sizeof buffer)) > 0)
    if (!take_input (self, buffer, (gsize) size))
      return;

  if (size < 0)
    {
      free_all (self);
      lag_server_connection_abort (connection);
    }
  else if (!send_output (self))
    close_with (self, NGHTTP2_NO_ERROR);
}

/* Cuts off the endless bodies that are out of time, and returns the next deadline of the rest. */
static gint64
enforce_deadlines (LagHttp2 *self)
{
  gint64 due_us = LAG_NEVER;

  for (const GList *link = self->streams.head; link != NULL; link = link->next)
    {
      LagHttp2Stream *stream = link->data;
      gint64 deadline_us =
          stream->meter != NULL ? stream->meter->get_deadline_us (stream->meter) : LAG_NEVER;

      if (deadline_us <= self->now_us)
        lag_http2_stream_cut_off (stream);
      else
        due_us = MIN (due_us, deadline_us);
    }

  return due_us;
}

static void
timer_cb (gpointer data, gint64 now_us)
{
  LagHttp2 *self = data;
  gint64 due_us;

  self->now_us = now_us;
  due_us = enforce_deadlines (self);
  if (due_us == LAG_NEVER)
    due_us = self->active_us + self->idle_us;

  if (due_us > now_us && send_output (self))
    lag_reactor_set_timer (self->reactor, &self->timer, MIN (due_us, now_us + self->idle_us));
  else
    close_with (self, NGHTTP2_NO_ERROR);
}

static void
create_session (LagHttp2 *self)
{
  static const nghttp2_settings_entry settings[] = {
    { NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, LAG_HTTP2_MAX_STREAMS },
    { NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, LAG_HTTP_REQUEST_MAX_HEAD },
    { NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_SIZE },
  };
  nghttp2_session_callbacks *callbacks = NULL;
  nghttp2_option *options = NULL;

  if (nghttp2_session_callbacks_new (&callbacks) != 0 || nghttp2_option_new (&options) != 0)
    g_error ("nghttp2 is out of memory");

  nghttp2_session_callbacks_set_on_begin_frame_callback (callbacks, begin_frame_cb);
  nghttp2_session_callbacks_set_on_begin_headers_callback (callbacks, begin_headers_cb);
  nghttp2_session_callbacks_set_on_header_callback (callbacks, header_cb);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback (callbacks, data_cb);
  nghttp2_session_callbacks_set_on_frame_recv_callback (callbacks, frame_received_cb);
  nghttp2_session_callbacks_set_on_stream_close_callback (callbacks, stream_closed_cb);
  nghttp2_option_set_no_closed_streams (options, TRUE);
  if (nghttp2_session_server_new2 (&self->session, callbacks, self, options) != 0)
    g_error ("nghttp2 is out of memory");
  nghttp2_session_callbacks_del (callbacks);
  nghttp2_option_del (options);

  nghttp2_submit_settings (self->session, NGHTTP2_FLAG_NONE, settings, G_N_ELEMENTS (settings));
  nghttp2_session_set_local_window_size (self->session, NGHTTP2_FLAG_NONE, 0, WINDOW_SIZE);
}

static void
start_cb (gpointer data)
{
  g_autofree Start *start = data;
  g_autoptr (GBytes) input = start->input;
  LagHttp2 *self = start->self;

  create_session (self);
  self->now_us = self->active_us = g_get_monotonic_time ();
  self->timer = (LagTimer){ timer_cb, self };
  lag_reactor_set_timer (self->reactor, &self->timer, self->active_us + self->idle_us);
  lag_server_connection_attach (self->connection, self->reactor, ready_cb, self);
  if (take_input (self, g_bytes_get_data (input, NULL), g_bytes_get_size (input)))
    ready_cb (self);
}

void
lag_http2_serve (LagServerConnection *connection,
                 const guint8 *input,
                 gsize size,
                 gint64 idle_us,
                 LagHttpRequestFunc serve)
{
  LagWorkers *workers = connection->pool->workers;
  LagHttp2 *self = g_new0 (LagHttp2, 1);
  Start start = { self, g_bytes_new (input, size) };

  g_debug ("Connection %u speaks HTTP/2", connection->number);
  self->connection = connection;
  self->reactor = workers->reactors[lag_workers_choose (workers)];
  self->serve = serve;
  self->idle_us = idle_us;
  lag_reactor_post (self->reactor, start_cb, g_memdup2 (&start, sizeof start));
}
