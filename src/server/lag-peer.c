/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-peer.h"

#include <errno.h>
#include <openssl/err.h>
#include <unistd.h>

#define LINGER_US (2 * G_TIME_SPAN_SECOND)
#define BULK_READ_SIZE (256 * 1024)
#define KEPT_OUTPUT_SIZE 512

/* Room for the largest message. A client that lets more pile up has stopped reading. */
#define MAX_OUTPUT_SIZE (LAG_WIRE_MAX_SERVER_MESSAGE + 64 * 1024)

/* While all peers together hold more than the first, none may pile up more than the second. */
#define MAX_SERVER_BACKLOG ((gsize) 64 * 1024 * 1024)
#define ASSURED_BACKLOG ((gsize) 16 * 1024)

static gboolean
is_transient (int code)
{
  return code == EAGAIN || code == EINTR;
}

/* Shutting the socket down makes epoll wake the owner, whose next read finds the end. */
static void
set_broken (LagPeer *self)
{
  self->broken = TRUE;
  shutdown (self->watch.fd, SHUT_RDWR);
}

static gssize
receive (LagPeer *self, gpointer data, gsize size)
{
  gssize received;

  if (!self->may_receive)
    return 0;

  self->may_receive = FALSE;
  received = recv (self->watch.fd, data, size, 0);
  if (received < 0 && is_transient (errno))
    return 0;

  return received > 0 ? received : -1;
}

static void
queue_output (LagPeer *self, gconstpointer data, gsize size)
{
  if (self->output->len + size > MAX_OUTPUT_SIZE)
    set_broken (self);
  else
    g_byte_array_append (self->output, data, (guint) size);
}

static void
set_backlog (LagPeer *self, gsize size)
{
  gsize before = self->backlog_bytes;

  if (size == before)
    return;

  self->backlog_bytes = size;
  self->server->backlog_bytes += size - before;
  if (size > MAX (before, ASSURED_BACKLOG) && self->server->backlog_bytes > MAX_SERVER_BACKLOG)
    set_broken (self);
}

static int
bio_read_cb (BIO *bio, char *data, int size)
{
  gssize received = receive (BIO_get_data (bio), data, (gsize) size);

  BIO_clear_retry_flags (bio);
  if (received == 0)
    BIO_set_retry_read (bio);

  return received > 0 ? (int) received : -1;
}

static int
bio_write_cb (BIO *bio, const char *data, int size)
{
  queue_output (BIO_get_data (bio), data, (gsize) size);

  return size;
}

static long
bio_control_cb (BIO *bio, int command, long number, void *pointer)
{
  return command == BIO_CTRL_FLUSH;
}

/* OpenSSL writes into the peer's queue, so that many records leave in one system call and no
 * write ever has to be tried again. */
static BIO *
create_bio (LagPeer *self)
{
  static BIO_METHOD *method;
  BIO *bio;

  if (g_once_init_enter (&method))
    {
      BIO_METHOD *created = BIO_meth_new (BIO_get_new_index () | BIO_TYPE_SOURCE_SINK, "peer");

      BIO_meth_set_read (created, bio_read_cb);
      BIO_meth_set_write (created, bio_write_cb);
      BIO_meth_set_ctrl (created, bio_control_cb);
      g_once_init_leave (&method, created);
    }

  bio = BIO_new (method);
  BIO_set_data (bio, self);
  BIO_set_init (bio, 1);

  return bio;
}

static void
watch_cb (gpointer data, guint32 events)
{
  LagPeer *self = data;

  self->may_receive = (events & ~(guint32) EPOLLOUT) != 0;
  if ((events & EPOLLOUT) != 0 && lag_peer_has_output (self))
    lag_peer_flush (self);

  self->ready (self->ready_data);
}

static void
update_watch (LagPeer *self)
{
  gboolean writing = self->wants_room || lag_peer_has_output (self);

  if (self->reactor != NULL)
    lag_reactor_watch (self->reactor, &self->watch, writing ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

LagPeer *
lag_peer_new (LagServer *server, int fd, GInetAddress *address, LagSource source, SSL_CTX *tls)
{
  LagPeer *self = g_new0 (LagPeer, 1);

  self->server = server;
  self->address = g_object_ref (address);
  self->source = source;
  self->watch = (LagWatch){ fd, watch_cb, self };
  self->output = g_byte_array_new ();
  lag_admission_take (server->admission, source, LAG_RESOURCE_CONNECTION, g_get_monotonic_time ());

  if (tls != NULL)
    {
      BIO *bio = create_bio (self);

      self->ssl = SSL_new (tls);
      SSL_set_bio (self->ssl, bio, bio);
      SSL_set_accept_state (self->ssl);
    }

  return self;
}

void
lag_peer_set_client (LagPeer *self, GInetAddress *address, LagSource source)
{
  LagAdmission *admission = self->server->admission;

  lag_admission_release (admission, self->source, LAG_RESOURCE_CONNECTION);
  lag_admission_take (admission, source, LAG_RESOURCE_CONNECTION, g_get_monotonic_time ());
  g_set_object (&self->address, address);
  self->source = source;
}

void
lag_peer_free (LagPeer *self)
{
  if (self->link.data != NULL)
    {
      g_queue_unlink (&self->server->lingering, &self->link);
      lag_reactor_set_timer (self->reactor, &self->linger, LAG_NEVER);
    }

  set_backlog (self, 0);
  lag_peer_detach (self);
  close (self->watch.fd);
  lag_admission_release (self->server->admission, self->source, LAG_RESOURCE_CONNECTION);
  SSL_free (self->ssl);
  g_byte_array_unref (self->output);
  g_object_unref (self->address);
  g_free (self);
}

void
lag_peer_abort (LagPeer *self)
{
  struct linger reset = { .l_onoff = 1, .l_linger = 0 };

  setsockopt (self->watch.fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  lag_peer_free (self);
}

static void
linger_over_cb (gpointer data, gint64 now_us)
{
  lag_peer_free (data);
}

static void
linger_cb (gpointer data)
{
  LagPeer *self = data;
  guint8 unwanted[LAG_WIRE_BLOCK_SIZE];

  /* With MSG_TRUNC, TCP discards without copying. */
  gssize discarded = recv (self->watch.fd, unwanted, sizeof unwanted, MSG_TRUNC);

  if (discarded == 0 || (discarded < 0 && !is_transient (errno)))
    lag_peer_free (self);
  else if (!lag_peer_has_output (self))
    shutdown (self->watch.fd, SHUT_WR);
}

static void
begin_linger_cb (gpointer data)
{
  LagPeer *self = data;
  LagServer *server = self->server;

  if (self->ssl != NULL && !self->broken)
    {
      SSL_shutdown (self->ssl);
      ERR_clear_error ();
    }

  self->link.data = self;
  g_queue_push_tail_link (&server->lingering, &self->link);
  self->linger = (LagTimer){ linger_over_cb, self };
  lag_reactor_set_timer (server->front, &self->linger, g_get_monotonic_time () + LINGER_US);

  lag_peer_flush (self);
  lag_peer_attach (self, server->front, linger_cb, self);
  linger_cb (self);
}

void
lag_peer_close (LagPeer *self)
{
  lag_peer_detach (self);
  lag_peer_flush (self);
  lag_reactor_post (self->server->front, begin_linger_cb, self);
}

void
lag_peer_close_websocket (LagPeer *self, guint code, const char *reason)
{
  lag_peer_write_close (self, code, reason);
  lag_peer_close (self);
}

void
lag_peer_attach (LagPeer *self, LagReactor *reactor, LagTaskFunc ready, gpointer data)
{
  self->reactor = reactor;
  self->ready = ready;
  self->ready_data = data;
  update_watch (self);
}

void
lag_peer_detach (LagPeer *self)
{
  if (self->reactor != NULL)
    lag_reactor_watch (g_steal_pointer (&self->reactor), &self->watch, 0);
  self->wants_room = FALSE;
}

void
lag_peer_want_room (LagPeer *self, gboolean wanted)
{
  self->wants_room = wanted;
  update_watch (self);
}

gssize
lag_peer_read (LagPeer *self, guint8 *data, gsize size)
{
  int count;

  if (self->broken)
    return -1;
  if (self->ssl == NULL)
    return receive (self, data, size);
  if (!self->may_receive && !SSL_has_pending (self->ssl))
    return 0;

  count = SSL_read (self->ssl, data, (int) size);
  if (count > 0)
    return count;

  self->broken = SSL_get_error (self->ssl, count) != SSL_ERROR_WANT_READ;
  if (self->broken)
    ERR_clear_error ();

  /* Reading is what drives a handshake, and it may have an answer or an alert to send. */
  if (lag_peer_has_output (self) && (self->watch.events & EPOLLOUT) == 0)
    lag_peer_flush (self);

  return self->broken ? -1 : 0;
}

void
lag_peer_write (LagPeer *self, gconstpointer data, gsize size)
{
  if (self->broken)
    return;

  if (self->ssl == NULL)
    queue_output (self, data, size);
  else if (SSL_write (self->ssl, data, (int) size) <= 0)
    {
      ERR_clear_error ();
      set_broken (self);
    }
}

void
lag_peer_write_frame (LagPeer *self, LagOpcode opcode, gconstpointer payload, gsize size)
{
  guint8 frame[LAG_FRAME_MAX_HEADER + LAG_FRAME_MAX_CONTROL];
  gsize header_size = lag_frame_write_header (frame, opcode, size, NULL);

  g_assert (size <= LAG_FRAME_MAX_CONTROL);

  if (size > 0)
    memcpy (frame + header_size, payload, size);
  lag_peer_write (self, frame, header_size + size);
}

void
lag_peer_write_close (LagPeer *self, guint code, const char *reason)
{
  g_autoptr (GByteArray) frame = g_byte_array_new ();

  lag_frame_append_close (frame, code, reason, FALSE);
  lag_peer_write (self, frame->data, frame->len);
}

void
lag_peer_flush (LagPeer *self)
{
  gsize left = self->output->len - self->output_sent;
  gssize sent = 0;

  if (left > 0)
    sent = send (self->watch.fd, self->output->data + self->output_sent, left, MSG_NOSIGNAL);

  if (sent >= 0)
    self->output_sent += (gsize) sent;
  else if (!is_transient (errno))
    {
      set_broken (self);
      self->output_sent += left;
    }

  if (self->output_sent == self->output->len)
    {
      if (self->output_sent > KEPT_OUTPUT_SIZE && !self->is_bulk)
        g_free (g_byte_array_steal (self->output, NULL));
      g_byte_array_set_size (self->output, 0);
      self->output_sent = 0;
    }

  /* A load stream writes only when it has no output, so it holds one batch or one pong. */
  set_backlog (self, self->is_bulk ? 0 : self->output->len);
  update_watch (self);
}

gboolean
lag_peer_has_output (const LagPeer *self)
{
  return self->output->len > 0;
}

void
lag_peer_set_bulk (LagPeer *self)
{
  self->is_bulk = TRUE;
  if (self->ssl == NULL)
    return;

  SSL_set_default_read_buffer_len (self->ssl, BULK_READ_SIZE);
  SSL_clear_mode (self->ssl, SSL_MODE_RELEASE_BUFFERS);
}

int
lag_peer_get_fd (const LagPeer *self)
{
  return self->watch.fd;
}
