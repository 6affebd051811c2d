/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "demo/lag-relay.h"

#include <gio/gio.h>
#include <sys/socket.h>

#define RATE_MBPS 8
#define BUFFER_MS 200
#define ROUND_TRIP_MS 20
#define TIMEOUT_S 30

/* A busy computer can only make things later, so every time is checked from below. */

typedef struct
{
  LagRelay *relay;
  GSocket *listener;
  GSocket *client;
  GSocket *server;
  GSocket *udp_client;
  GSocket *udp_server;
} Fixture;

static GSocket *
open_socket (GSocketType type)
{
  GSocket *socket = g_socket_new (G_SOCKET_FAMILY_IPV4, type, 0, NULL);

  g_socket_set_timeout (socket, TIMEOUT_S);
  return socket;
}

static GSocket *
listen_on_free_port (GSocketType type, guint16 *port)
{
  g_autoptr (GSocketAddress) any = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;
  GSocket *socket = open_socket (type);

  g_assert_true (g_socket_bind (socket, any, FALSE, NULL));
  if (type == G_SOCKET_TYPE_STREAM)
    g_assert_true (g_socket_listen (socket, NULL));
  bound = g_socket_get_local_address (socket, NULL);
  *port = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));

  return socket;
}

static GSocket *
connect_through (LagRelay *relay, GSocketType type, GSocket **target)
{
  LagRelayRoute *route = lag_relay_add_route (relay, ROUND_TRIP_MS, NULL);
  g_autoptr (GSocketAddress) address =
      g_inet_socket_address_new_from_string ("127.0.0.1", lag_relay_route_get_port (route));
  GSocket *socket = open_socket (type);
  guint16 port;

  *target = listen_on_free_port (type, &port);
  lag_relay_route_set_target (route, port);
  g_assert_true (g_socket_connect (socket, address, NULL, NULL));

  return socket;
}

static void
set_up (Fixture *self, gconstpointer data)
{
  LagLane lane;

  lag_lane_init (&lane, RATE_MBPS, BUFFER_MS);
  self->relay = lag_relay_new (&lane, &lane, NULL);
  self->client = connect_through (self->relay, G_SOCKET_TYPE_STREAM, &self->listener);
  self->udp_client = connect_through (self->relay, G_SOCKET_TYPE_DATAGRAM, &self->udp_server);
  lag_relay_start (self->relay);
  self->server = g_socket_accept (self->listener, NULL, NULL);
  g_socket_set_timeout (self->server, TIMEOUT_S);
}

static void
tear_down (Fixture *self, gconstpointer data)
{
  g_clear_pointer (&self->relay, lag_relay_free);
  g_clear_object (&self->listener);
  g_clear_object (&self->client);
  g_clear_object (&self->server);
  g_clear_object (&self->udp_client);
  g_clear_object (&self->udp_server);
}

static char
byte_at (gsize offset)
{
  return (char) (offset % 251);
}

/* Sends what the socket takes without blocking, and returns the new offset. */
static gsize
fill (GSocket *socket, gsize offset, gsize limit)
{
  while (offset < limit)
    {
      char block[4096];
      gssize n_sent;

      for (gsize i = 0; i < sizeof block; i++)
        block[i] = byte_at (offset + i);
      n_sent = g_socket_send_with_blocking (socket, block, MIN (sizeof block, limit - offset),
                                            FALSE, NULL, NULL);
      if (n_sent < 0)
        break;
      offset += n_sent;
    }

  return offset;
}

/* Receives one block, checks it and advances @offset. Returns FALSE at the end of the stream. */
static gboolean
take (GSocket *socket, gsize *offset, GError **error)
{
  char block[16384];
  gssize n_read = g_socket_receive (socket, block, sizeof block, NULL, error);

  for (gssize i = 0; i < n_read; i++)
    g_assert_cmpint (block[i], ==, byte_at ((*offset)++));

  return n_read > 0;
}

static void
reset (GSocket *socket)
{
  struct linger at_once = { .l_onoff = 1 };

  setsockopt (g_socket_get_fd (socket), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  g_socket_close (socket, NULL);
}

static gint64
probe_ms (Fixture *self)
{
  g_autoptr (GSocketAddress) sender = NULL;
  gint64 start_us = g_get_monotonic_time ();
  char bytes[8];

  g_assert_cmpint (g_socket_send (self->udp_client, "probe", 5, NULL, NULL), ==, 5);
  g_assert_cmpint (g_socket_receive_from (self->udp_server, &sender, bytes, 8, NULL, NULL), ==, 5);
  g_socket_send_to (self->udp_server, sender, "answer", 6, NULL, NULL);
  g_assert_cmpint (g_socket_receive (self->udp_client, bytes, 8, NULL, NULL), ==, 6);
  g_assert_cmpmem (bytes, 6, "answer", 6);

  return (g_get_monotonic_time () - start_us) / 1000;
}

static void
test_carries_bytes_no_faster_than_the_line (Fixture *self, gconstpointer data)
{
  const gsize total = 400000;
  g_autoptr (GError) error = NULL;
  gint64 start_us = g_get_monotonic_time ();
  gsize n_sent = 0;
  gsize n_received = 0;

  do
    {
      n_sent = fill (self->server, n_sent, total);
      if (n_sent == total)
        g_socket_shutdown (self->server, FALSE, TRUE, NULL);
    }
  while (take (self->client, &n_received, &error));

  g_assert_no_error (error);
  g_assert_cmpuint (n_received, ==, total);
  g_assert_cmpint (g_get_monotonic_time () - start_us, >=, total * 8 / RATE_MBPS);

  /* The other direction outlives this one. */
  n_received = 0;
  fill (self->client, 0, 1);
  g_assert_true (take (self->server, &n_received, NULL));
}

static void
test_datagrams_take_the_round_trip (Fixture *self, gconstpointer data)
{
  for (int i = 0; i < 3; i++)
    g_assert_cmpint (probe_ms (self), >=, ROUND_TRIP_MS);
}

static void
test_datagrams_wait_behind_a_load (Fixture *self, gconstpointer data)
{
  gsize n_sent = 0;
  gsize n_received = 0;

  while (probe_ms (self) < ROUND_TRIP_MS + BUFFER_MS / 2)
    {
      g_assert_cmpuint (n_received, <, 20000000);
      for (gsize goal = n_received + 300000; n_received < goal;)
        {
          n_sent = fill (self->client, n_sent, n_received + 1000000);
          g_assert_true (take (self->server, &n_received, NULL));
        }
    }
}

static void
test_abort_purges_what_was_not_sent (Fixture *self, gconstpointer data)
{
  g_autoptr (GError) error = NULL;
  gsize n_received = 0;
  gsize n_sent = fill (self->client, 0, G_MAXSIZE);

  reset (self->client);
  while (take (self->server, &n_received, &error))
    ;

  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
  g_assert_cmpuint (n_received, <, n_sent);
}

static void
test_last_words_precede_a_reset (Fixture *self, gconstpointer data)
{
  g_autoptr (GError) error = NULL;
  gsize n_received = 0;

  fill (self->server, 0, 100);
  reset (self->server);
  while (take (self->client, &n_received, &error))
    ;

  g_assert_cmpuint (n_received, ==, 100);
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
}

static void
test_stop_resets_connections (Fixture *self, gconstpointer data)
{
  g_autoptr (GError) error = NULL;
  gsize n_received = 0;

  fill (self->server, 0, G_MAXSIZE);
  g_clear_pointer (&self->relay, lag_relay_free);
  while (take (self->client, &n_received, &error))
    ;

  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CONNECTION_CLOSED);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

#define ADD(path, func) g_test_add ("/relay/" path, Fixture, NULL, set_up, func, tear_down)
  ADD ("carries-bytes-no-faster-than-the-line", test_carries_bytes_no_faster_than_the_line);
  ADD ("datagrams-take-the-round-trip", test_datagrams_take_the_round_trip);
  ADD ("datagrams-wait-behind-a-load", test_datagrams_wait_behind_a_load);
  ADD ("abort-purges-what-was-not-sent", test_abort_purges_what_was_not_sent);
  ADD ("last-words-precede-a-reset", test_last_words_precede_a_reset);
  ADD ("stop-resets-connections", test_stop_resets_connections);

  return g_test_run ();
}
