/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/io/lag-server-connection.h"

#include <errno.h>
#include <openssl/err.h>
#include <unistd.h>

#include "base/lag-memory.h"
#include "wire/lag-protocol.h"

#define LINGER_US (2 * G_TIME_SPAN_SECOND)
#define BULK_READ_SIZE (256 * 1024)
#define HTTP2_READ_SIZE (64 * 1024)
#define KEPT_OUTPUT_SIZE 512
#define CONNECTIONS_PER_TRIM 100

/* Room for the largest message. A client that lets more pile up has stopped reading. */
#define MAX_OUTPUT_SIZE (LAG_WIRE_MAX_SERVER_MESSAGE + 64 * 1024)

/* While all connections together hold more than the first, none may pile up more than the second.
 */
#define MAX_SERVER_BACKLOG ((gsize) 64 * 1024 * 1024)
#define ASSURED_BACKLOG ((gsize) 16 * 1024)

static gboolean
is_transient (int code)
{
  return code == EAGAIN || code == EINTR;
}

/* Shutting the socket down makes epoll wake the owner, whose next read finds the end. */
static void
set_broken (LagServerConnection *self)
{
  self->broken = TRUE;
  shutdown (self->watch.fd, SHUT_RDWR);
}

static gssize
receive (LagServerConnection *self, gpointer data, gsize size)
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
queue_output (LagServerConnection *self, gconstpointer data, gsize size)
{
  if (self->output->len + size > MAX_OUTPUT_SIZE && !self->is_bulk)
    set_broken (self);
  else
    g_byte_array_append (self->output, data, (guint) size);
}

static void
set_backlog (LagServerConnection *self, gsize size)
{
  gsize before = self->backlog_bytes;

  if (size == before)
    return;

  self->backlog_bytes = size;
  self->pool->backlog_bytes += size - before;
  if (size > MAX (before, ASSURED_BACKLOG) && self->pool->backlog_bytes > MAX_SERVER_BACKLOG)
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

/* OpenSSL writes into the connection's queue, so that many records leave in one system call and no
 * write ever has to be tried again. */
static BIO *
create_bio (LagServerConnection *self)
{
  static BIO_METHOD *method;
  BIO *bio;

  if (g_once_init_enter (&method))
    {
      BIO_METHOD *created =
          BIO_meth_new (BIO_get_new_index () | BIO_TYPE_SOURCE_SINK, "connection");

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

static int
select_protocol_cb (SSL *ssl,
                    const guchar **chosen,
                    guchar *chosen_size,
                    const guchar *offered,
                    guint offered_size,
                    void *data)
{
  static const guchar both[] = "\x02h2\x08http/1.1";
  const LagServerConnection *self = BIO_get_data (SSL_get_rbio (ssl));
  guint skipped = self->offers_http2 ? 0 : sizeof "h2";

  if (SSL_select_next_proto ((guchar **) chosen, chosen_size, both + skipped,
                             sizeof both - 1 - skipped, offered,
                             offered_size) != OPENSSL_NPN_NEGOTIATED)
    return SSL_TLSEXT_ERR_ALERT_FATAL;

  /* The buffer can grow only while it is empty, and an upload follows its request without a pause.
   */
  if (*chosen_size == strlen ("h2"))
    SSL_set_default_read_buffer_len (ssl, HTTP2_READ_SIZE);
  return SSL_TLSEXT_ERR_OK;
}

void
lag_server_connection_prepare_tls (SSL_CTX *tls)
{
  SSL_CTX_set_alpn_select_cb (tls, select_protocol_cb, NULL);
}

gboolean
lag_server_connection_speaks_http2 (const LagServerConnection *self)
{
  const guchar *name;
  guint size = 0;

  if (self->ssl != NULL)
    SSL_get0_alpn_selected (self->ssl, &name, &size);
  return size == strlen ("h2");
}

static void
watch_cb (gpointer data, guint32 events)
{
  LagServerConnection *self = data;

  self->may_receive = (events & ~(guint32) EPOLLOUT) != 0;
  self->has_room = (events & EPOLLOUT) != 0;
  if (self->has_room && lag_server_connection_has_output (self))
    lag_server_connection_flush (self);

  self->ready (self->ready_data);
}

static void
update_watch (LagServerConnection *self)
{
  gboolean writing = self->wants_room || lag_server_connection_has_output (self);

  if (self->reactor != NULL)
    lag_reactor_watch (self->reactor, &self->watch, writing ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

guint
lag_connection_pool_get_size (LagConnectionPool *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->connections.length;
}

GStrv
lag_connection_pool_dup_clients (LagConnectionPool *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GPtrArray *clients = g_ptr_array_new ();

  for (const GList *link = self->connections.head; link != NULL; link = link->next)
    {
      g_autofree char *address =
          g_inet_address_to_string (((LagServerConnection *) link->data)->address);

      if (!g_ptr_array_find_with_equal_func (clients, address, g_str_equal, NULL))
        g_ptr_array_add (clients, g_steal_pointer (&address));
    }

  g_ptr_array_add (clients, NULL);
  return (GStrv) g_ptr_array_free (clients, FALSE);
}

gboolean
lag_connection_pool_break_one (LagConnectionPool *self)
{
  LagServerConnection *connection = g_queue_peek_head (&self->connections);

  if (connection == NULL)
    return FALSE;

  set_broken (connection);
  connection->ready (connection->ready_data);
  return TRUE;
}

static void
count_source (const LagServerConnection *self, int change)
{
  if (self->pool->count != NULL)
    self->pool->count (self->pool->data, self->source, change);
}

LagServerConnection *
lag_server_connection_new (LagConnectionPool *pool,
                           int fd,
                           GInetAddress *address,
                           LagSource source,
                           SSL_CTX *tls)
{
  LagServerConnection *self = g_new0 (LagServerConnection, 1);

  self->pool = pool;
  self->address = g_object_ref (address);
  self->source = source;
  self->watch = (LagWatch){ fd, watch_cb, self };
  self->output = g_byte_array_new ();
  self->link.data = self;

  g_mutex_lock (&pool->lock);
  self->number = ++pool->n_opened;
  g_queue_push_tail_link (&pool->connections, &self->link);
  g_mutex_unlock (&pool->lock);
  count_source (self, 1);
  g_debug ("Connection %u is open", self->number);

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
lag_server_connection_set_client (LagServerConnection *self,
                                  GInetAddress *address,
                                  LagSource source)
{
  count_source (self, -1);
  g_mutex_lock (&self->pool->lock);
  g_set_object (&self->address, address);
  g_mutex_unlock (&self->pool->lock);
  self->source = source;
  count_source (self, 1);
}

static void
give_back_memory_cb (gpointer data)
{
  lag_memory_give_back ();
}

/* malloc keeps what clients have used. Giving it back stalls other threads, so that waits until
 * there is no ping to delay. */
static void
leave_pool (LagServerConnection *self)
{
  LagConnectionPool *pool = self->pool;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&pool->lock);

  g_queue_unlink (&pool->connections, &self->link);
  if (pool->connections.length > 0 ||
      pool->n_opened - pool->n_opened_when_trimmed < CONNECTIONS_PER_TRIM || pool->home == NULL)
    return;

  pool->n_opened_when_trimmed = pool->n_opened;
  lag_reactor_post (pool->home, give_back_memory_cb, NULL);
}

void
lag_server_connection_free (LagServerConnection *self)
{
  g_debug ("Connection %u is closed", self->number);
  if (self->linger.fire != NULL)
    lag_reactor_set_timer (self->reactor, &self->linger, LAG_NEVER);

  set_backlog (self, 0);
  lag_server_connection_detach (self);
  close (self->watch.fd);
  count_source (self, -1);
  SSL_free (self->ssl);
  g_byte_array_unref (self->output);
  g_object_unref (self->address);
  leave_pool (self);
  g_free (self);
}

void
lag_server_connection_abort (LagServerConnection *self)
{
  struct linger reset = { .l_onoff = 1, .l_linger = 0 };

  setsockopt (self->watch.fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  lag_server_connection_free (self);
}

static void
linger_over_cb (gpointer data, gint64 now_us)
{
  lag_server_connection_free (data);
}

static void
linger_cb (gpointer data)
{
  LagServerConnection *self = data;
  guint8 unwanted[LAG_WIRE_BLOCK_SIZE];

  /* With MSG_TRUNC, TCP discards without copying. */
  gssize discarded = recv (self->watch.fd, unwanted, sizeof unwanted, MSG_TRUNC);

  if (discarded == 0 || (discarded < 0 && !is_transient (errno)))
    lag_server_connection_free (self);
  else if (!lag_server_connection_has_output (self))
    shutdown (self->watch.fd, SHUT_WR);
}

static void
begin_linger_cb (gpointer data)
{
  LagServerConnection *self = data;
  LagReactor *home = self->pool->home;

  if (self->ssl != NULL && !self->broken)
    {
      SSL_shutdown (self->ssl);
      ERR_clear_error ();
    }

  self->linger = (LagTimer){ linger_over_cb, self };
  lag_reactor_set_timer (home, &self->linger, g_get_monotonic_time () + LINGER_US);

  lag_server_connection_flush (self);
  lag_server_connection_attach (self, home, linger_cb, self);
  linger_cb (self);
}

void
lag_server_connection_close (LagServerConnection *self)
{
  lag_server_connection_detach (self);
  lag_server_connection_flush (self);
  lag_reactor_post (self->pool->home, begin_linger_cb, self);
}

void
lag_server_connection_close_websocket (LagServerConnection *self, guint code, const char *reason)
{
  lag_server_connection_write_close (self, code, reason);
  lag_server_connection_close (self);
}

void
lag_server_connection_attach (LagServerConnection *self,
                              LagReactor *reactor,
                              LagTaskFunc ready,
                              gpointer data)
{
  self->reactor = reactor;
  self->ready = ready;
  self->ready_data = data;
  update_watch (self);
}

void
lag_server_connection_detach (LagServerConnection *self)
{
  if (self->reactor != NULL)
    lag_reactor_watch (g_steal_pointer (&self->reactor), &self->watch, 0);
  self->wants_room = FALSE;
}

void
lag_server_connection_want_room (LagServerConnection *self, gboolean wanted)
{
  self->wants_room = wanted;
  update_watch (self);
}

gboolean
lag_server_connection_has_room (const LagServerConnection *self)
{
  return self->has_room;
}

gssize
lag_server_connection_read (LagServerConnection *self, guint8 *data, gsize size)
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
  if (self->broken && ERR_peek_error () != 0)
    {
      const char *reason = ERR_reason_error_string (ERR_peek_error ());

      g_debug ("Connection %u failed in TLS: %s", self->number,
               reason != NULL ? reason : "unknown");
      ERR_clear_error ();
    }

  /* Reading is what drives a handshake, and it may have an answer or an alert to send. */
  if (lag_server_connection_has_output (self) && (self->watch.events & EPOLLOUT) == 0)
    lag_server_connection_flush (self);

  return self->broken ? -1 : 0;
}

void
lag_server_connection_write (LagServerConnection *self, gconstpointer data, gsize size)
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
lag_server_connection_write_frame (LagServerConnection *self,
                                   LagOpcode opcode,
                                   gconstpointer payload,
                                   gsize size)
{
  guint8 frame[LAG_FRAME_MAX_HEADER + LAG_FRAME_MAX_CONTROL];
  gsize header_size = lag_frame_write_header (frame, opcode, size, NULL);

  g_assert (size <= LAG_FRAME_MAX_CONTROL);

  if (size > 0)
    memcpy (frame + header_size, payload, size);
  lag_server_connection_write (self, frame, header_size + size);
}

void
lag_server_connection_write_close (LagServerConnection *self, guint code, const char *reason)
{
  g_autoptr (GByteArray) frame = g_byte_array_new ();

  lag_frame_append_close (frame, code, reason, FALSE);
  lag_server_connection_write (self, frame->data, frame->len);
}

void
lag_server_connection_flush (LagServerConnection *self)
{
  gsize left = self->output->len - self->output_sent;
  gssize sent = 0;

  self->has_room &= left == 0;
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
lag_server_connection_has_output (const LagServerConnection *self)
{
  return self->output->len > 0;
}

/* OpenSSL keeps both halves of the key exchange, which on a NIST curve are a quarter of a session.
 * It cannot be told to drop them, but they can be emptied, and nothing renegotiates. */
void
lag_server_connection_shrink (LagServerConnection *self)
{
  EVP_PKEY *keys[2] = { NULL };

  if (self->ssl == NULL)
    return;

  SSL_get_tmp_key (self->ssl, &keys[0]);
  SSL_get_peer_tmp_key (self->ssl, &keys[1]);
  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    {
      if (keys[i] != NULL)
        EVP_PKEY_set_type (keys[i], EVP_PKEY_NONE);
      EVP_PKEY_free (keys[i]);
    }

  ERR_clear_error ();
}

void
lag_server_connection_set_bulk (LagServerConnection *self)
{
  self->is_bulk = TRUE;
  if (self->ssl == NULL)
    return;

  SSL_set_default_read_buffer_len (self->ssl, BULK_READ_SIZE);
  SSL_clear_mode (self->ssl, SSL_MODE_RELEASE_BUFFERS);
}

int
lag_server_connection_get_fd (const LagServerConnection *self)
{
  return self->watch.fd;
}
