/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <syslog.h>
#include <unistd.h>

#include "server/lag-server-socket.h"

#define ACCEPTS_PER_TURN 16
#define ACCEPT_PAUSE_US (100 * LAG_US_PER_MS)

/* This many connections beyond a limit are still read, so that they can be told when to come back.
 * Any more are closed unheard. */
#define COURTESY_CONNECTIONS 32

struct _LagListener
{
  LagServer *server;
  gboolean is_private;
  LagInboundFunc serve;
  LagWatch watch;
  LagTimer pause;
  gint64 quiet_until_us;
  GQueue arrivals;
};

/* A connection whose request is not yet whole. */
typedef struct
{
  LagListener *listener;
  LagInbound *request;
  LagTimer deadline;
  gboolean has_spoken;
  GList link;
} Arrival;

static LagInbound *
end_arrival (Arrival *arrival)
{
  LagInbound *request = arrival->request;

  g_queue_unlink (&arrival->listener->arrivals, &arrival->link);
  lag_reactor_set_timer (arrival->listener->server->front, &arrival->deadline, LAG_NEVER);
  lag_peer_detach (request->peer);
  g_free (arrival);

  return request;
}

static void
deadline_cb (gpointer data, gint64 now_us)
{
  lag_inbound_free (end_arrival (data));
}

static void
restart_deadline (Arrival *arrival)
{
  LagServer *server = arrival->listener->server;

  lag_reactor_set_timer (server->front, &arrival->deadline,
                         g_get_monotonic_time () +
                             server->config->times.request_ms * LAG_US_PER_MS);
}

static LagSource
identify (const LagServer *server, GInetAddress *address)
{
  return (LagSource){ lag_source_prefix_from_address (address),
                      lag_source_masks_match (server->unlimited, address) };
}

static gboolean
is_allowed (const LagServer *server, GInetAddress *address)
{
  return server->allowed->len == 0 || lag_source_masks_match (server->allowed, address);
}

/* Each proxy appends the address that it saw, and whatever lies left of the last trusted one is the
 * client's own claim. */
static void
look_behind_proxies (const LagServer *server, LagInbound *request)
{
  const char *forwarded = lag_inbound_get_header (request, "X-Forwarded-For");
  g_auto (GStrv) hops = g_strsplit (forwarded != NULL ? forwarded : "", ",", -1);
  g_autoptr (GInetAddress) client = g_object_ref (request->peer->address);

  for (guint i = g_strv_length (hops); i > 0 && lag_source_masks_match (server->proxies, client);
       i--)
    {
      g_autoptr (GInetAddress) hop = lag_source_parse_address (g_strstrip (hops[i - 1]));

      if (hop == NULL)
        break;
      g_set_object (&client, hop);
    }

  lag_peer_set_client (request->peer, client, identify (server, client));
}

static void
admit (LagListener *self, LagInbound *request)
{
  LagServer *server = self->server;
  LagRoom room;

  if (request->peer->proxied)
    look_behind_proxies (server, request);

  if (!is_allowed (server, request->peer->address))
    {
      server->refused[LAG_RESOURCE_CONNECTION]++;
      lag_inbound_refuse (request, SOUP_STATUS_FORBIDDEN, NULL);
      return;
    }

  room = lag_admission_get_room (server->admission, request->peer->source, LAG_RESOURCE_CONNECTION);
  if (room.in_source >= 0 && room.in_server >= 0)
    {
      self->serve (server, request);
      return;
    }

  server->refused[LAG_RESOURCE_CONNECTION]++;
  lag_inbound_refuse_for_now (
      request, room.in_source < 0 ? LAG_HTTP_TOO_MANY_REQUESTS : SOUP_STATUS_SERVICE_UNAVAILABLE,
      server->config->times.busy_retry_ms);
}

static void
readable_cb (gpointer data)
{
  Arrival *arrival = data;
  LagListener *self = arrival->listener;
  guint status = SOUP_STATUS_CONTINUE;
  guint8 buffer[LAG_INBOUND_MAX_HEAD];
  gssize size = 0;

  while (status == SOUP_STATUS_CONTINUE &&
         (size = lag_peer_read (arrival->request->peer, buffer, sizeof buffer)) > 0)
    {
      if (!arrival->has_spoken)
        restart_deadline (arrival);
      arrival->has_spoken = TRUE;
      status = lag_inbound_feed (arrival->request, buffer, (gsize) size);
    }

  if (size < 0)
    lag_inbound_free (end_arrival (arrival));
  else if (status == SOUP_STATUS_OK && self->is_private)
    self->serve (self->server, end_arrival (arrival));
  else if (status == SOUP_STATUS_OK)
    admit (self, end_arrival (arrival));
  else if (status != SOUP_STATUS_CONTINUE)
    lag_inbound_refuse (end_arrival (arrival), status, NULL);
}

static LagPeer *
create_peer (LagListener *self, int fd, GInetAddress *address)
{
  LagServer *server = self->server;
  g_autoptr (GMutexLocker) locker = NULL;
  gboolean proxied = lag_source_masks_match (server->proxies, address);
  LagSource source = identify (server, address);
  LagRoom room;
  LagPeer *peer;

  source.unlimited |= proxied || self->is_private;
  if (self->is_private)
    return self->arrivals.length < COURTESY_CONNECTIONS
               ? lag_peer_new (server, fd, address, source, NULL)
               : NULL;

  room = lag_admission_get_room (server->admission, source, LAG_RESOURCE_CONNECTION);
  if (MIN (room.in_source, room.in_server) <= -COURTESY_CONNECTIONS)
    return NULL;

  locker = g_mutex_locker_new (&server->lock);
  peer = lag_peer_new (server, fd, address, source,
                       server->credentials != NULL ? server->credentials->context : NULL);
  peer->proxied = proxied;

  return peer;
}

static void
begin_arrival (LagListener *self, int fd, const struct sockaddr_storage *native)
{
  g_autoptr (GInetAddress) address = lag_source_address_from_native (native);
  LagPeer *peer = create_peer (self, fd, address);
  Arrival *arrival;

  if (peer == NULL)
    {
      self->server->refused[LAG_RESOURCE_CONNECTION]++;
      close (fd);
      return;
    }

  arrival = g_new0 (Arrival, 1);
  arrival->listener = self;
  arrival->request = lag_inbound_new (peer);
  arrival->deadline = (LagTimer){ deadline_cb, arrival };
  arrival->link.data = arrival;
  g_queue_push_tail_link (&self->arrivals, &arrival->link);
  restart_deadline (arrival);
  lag_peer_attach (peer, self->server->front, readable_cb, arrival);
}

static void
resume_cb (gpointer data, gint64 now_us)
{
  LagListener *self = data;

  lag_reactor_watch (self->server->front, &self->watch, EPOLLIN);
}

/* The socket stays readable while accept() fails, so it has to be left alone for a while. New
 * clients wait in the kernel's queue, and everything that is running goes on. */
static void
pause_accepting (LagListener *self, int code)
{
  gint64 now_us = g_get_monotonic_time ();

  lag_reactor_watch (self->server->front, &self->watch, 0);
  lag_reactor_set_timer (self->server->front, &self->pause, now_us + ACCEPT_PAUSE_US);
  if (now_us < self->quiet_until_us)
    return;

  self->quiet_until_us = now_us + G_TIME_SPAN_MINUTE;
  lag_server_log (self->server, LOG_WARNING, "New connections have to wait: %s", g_strerror (code));
}

static void
accept_cb (gpointer data, guint32 events)
{
  LagListener *self = data;

  for (guint i = 0; i < ACCEPTS_PER_TURN; i++)
    {
      struct sockaddr_storage native = { 0 };
      socklen_t size = sizeof native;
      int fd = accept4 (self->watch.fd, (struct sockaddr *) &native, &size,
                        SOCK_NONBLOCK | SOCK_CLOEXEC);

      if (fd < 0)
        {
          if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            pause_accepting (self, errno);
          return;
        }

      begin_arrival (self, fd, &native);
    }
}

LagListener *
lag_listener_new (LagServer *server, int fd, gboolean is_private, LagInboundFunc serve)
{
  LagListener *self = g_new0 (LagListener, 1);
  int buffer_bytes = (int) server->config->socket_buffer_bytes;

  self->server = server;
  self->is_private = is_private;
  self->serve = serve;
  self->watch = (LagWatch){ fd, accept_cb, self };
  self->pause = (LagTimer){ resume_cb, self };

  /* Accepted sockets inherit these. One that began under BBR would keep its pacing afterwards. */
  lag_server_socket_set (fd, IPPROTO_TCP, TCP_NODELAY, TRUE);
  lag_server_socket_choose_congestion (fd, "");
  if (buffer_bytes > 0)
    {
      lag_server_socket_set (fd, SOL_SOCKET, SO_SNDBUF, buffer_bytes);
      lag_server_socket_set (fd, SOL_SOCKET, SO_RCVBUF, buffer_bytes);
    }

  lag_reactor_watch (server->front, &self->watch, EPOLLIN);

  return self;
}

void
lag_listener_free (LagListener *self)
{
  while (self->arrivals.length > 0)
    lag_inbound_free (end_arrival (g_queue_peek_head (&self->arrivals)));

  lag_reactor_set_timer (self->server->front, &self->pause, LAG_NEVER);
  lag_reactor_watch (self->server->front, &self->watch, 0);
  close (self->watch.fd);
  g_free (self);
}
