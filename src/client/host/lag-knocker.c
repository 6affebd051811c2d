/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/host/lag-knocker.h"

#include <errno.h>
#include <math.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <sys/socket.h>

struct _LagKnocker
{
  LagContext *context;
  GAsyncQueue *outcomes;
  GCancellable *cancellable;
};

/* It may outlive its knocker. */
typedef struct
{
  LagContext *context;
  GAsyncQueue *outcomes;
  LagKnock knock;
} Pending;

LagKnocker *
lag_knocker_new (LagContext *context)
{
  LagKnocker *self = g_new0 (LagKnocker, 1);

  self->context = lag_context_ref (context);
  self->outcomes = g_async_queue_new_full (g_free);
  self->cancellable = g_cancellable_new ();
  return self;
}

void
lag_knocker_free (LagKnocker *self)
{
  g_cancellable_cancel (self->cancellable);
  g_object_unref (self->cancellable);
  g_async_queue_unref (self->outcomes);
  lag_context_unref (self->context);
  g_free (self);
}

static void
pending_free (gpointer data)
{
  Pending *self = data;

  g_async_queue_push (self->outcomes, g_memdup2 (&self->knock, sizeof self->knock));
  g_async_queue_unref (self->outcomes);
  lag_context_unref (self->context);
  g_free (self);
}

static gboolean
answer_cb (GSocket *socket, GIOCondition condition, gpointer user_data)
{
  Pending *self = user_data;
  double now_ms = lag_context_now_ms (self->context);
  GIOCondition wanted = self->knock.way == LAG_KNOCK_TCP ? G_IO_OUT : G_IO_IN;
  int code = 0;

  /* A timeout and a cancellation come here too, and leave the socket itself as it was. */
  GPollFD poll = { g_socket_get_fd (socket), (gushort) wanted, 0 };

  g_poll (&poll, 1, 0);
  g_socket_get_option (socket, SOL_SOCKET, SO_ERROR, &code, NULL);
  self->knock.refused = code == ECONNREFUSED;
  if (self->knock.refused || (code == 0 && poll.revents == wanted))
    self->knock.rtt_ms = now_ms - self->knock.sent_ms;
  return G_SOURCE_REMOVE;
}

static GSocket *
open_socket (LagKnocker *self, LagKnockWay way, GSocketFamily family)
{
  const struct linger reset_on_close = { .l_onoff = 1 };
  const char *interface = lag_context_get_options (self->context)->interface;
  int icmp = family == G_SOCKET_FAMILY_IPV4 ? IPPROTO_ICMP : IPPROTO_ICMPV6;
  int type = way == LAG_KNOCK_TCP ? SOCK_STREAM : SOCK_DGRAM;
  /* GSocketProtocol has no value for ICMP, so g_socket_new() cannot make this one. */
  int fd = socket ((int) family, type | SOCK_CLOEXEC, way == LAG_KNOCK_ICMP ? icmp : 0);
  g_autoptr (GSocket) wrapper = fd >= 0 ? g_socket_new_from_fd (fd, NULL) : NULL;

  if (wrapper == NULL ||
      (interface != NULL && setsockopt (fd, SOL_SOCKET, SO_BINDTODEVICE, interface,
                                        (socklen_t) strlen (interface)) != 0))
    return NULL;

  setsockopt (fd, SOL_SOCKET, SO_LINGER, &reset_on_close, sizeof reset_on_close);
  g_socket_set_blocking (wrapper, FALSE);
  g_socket_set_timeout (wrapper, (guint) (LAG_PING_TIMEOUT_MS / 1000));
  return g_steal_pointer (&wrapper);
}

gboolean
lag_knocker_send (LagKnocker *self, LagKnockWay way, GSocketAddress *remote, gpointer tag)
{
  GSocketFamily family = g_socket_address_get_family (remote);
  g_autoptr (GSocket) socket = open_socket (self, way, family);
  g_autoptr (GSource) source = NULL;
  g_autoptr (GError) error = NULL;
  Pending *pending = NULL;

  /* The kernel fills in an echo request's id and checksum. */
  const char request[16] = { (char) (family == G_SOCKET_FAMILY_IPV4 ? ICMP_ECHO
                                                                    : ICMP6_ECHO_REQUEST) };

  if (socket == NULL)
    return FALSE;

  pending = g_new0 (Pending, 1);
  pending->context = lag_context_ref (self->context);
  pending->outcomes = g_async_queue_ref (self->outcomes);
  pending->knock = (LagKnock){ way, tag, lag_context_now_ms (self->context), NAN, FALSE };

  if (g_socket_connect (socket, remote, NULL, &error) && way != LAG_KNOCK_TCP)
    g_socket_send (socket, request, sizeof request, NULL, &error);
  if (error != NULL && !g_error_matches (error, G_IO_ERROR, G_IO_ERROR_PENDING))
    {
      pending_free (pending);
      return TRUE;
    }

  source =
      g_socket_create_source (socket, way == LAG_KNOCK_TCP ? G_IO_OUT : G_IO_IN, self->cancellable);
  g_source_set_callback (source, G_SOURCE_FUNC (answer_cb), pending, pending_free);
  g_source_attach (source, lag_context_get_ping_loop (self->context));
  return TRUE;
}

gboolean
lag_knocker_pop (LagKnocker *self, LagKnock *knock)
{
  g_autofree LagKnock *outcome = g_async_queue_try_pop (self->outcomes);

  if (outcome != NULL)
    *knock = *outcome;
  return outcome != NULL;
}
