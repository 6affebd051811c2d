/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-hub.h"

#include "server/lag-server-session.h"

#define SPENT_TICKETS_KEPT 262144
#define SESSIONS_RETRY_MS 30000
#define PLACE_KEPT_MS 1000 /* Beyond twice the suggested wait. */

struct _LagHub
{
  LagServer *server;
  LagTicketBook *tickets;
  GHashTable *by_id;
  GHashTable *by_udp_token;
  GQueue sessions; /* Oldest first. */
  GQueue waiters;  /* Sessions that were told to wait for a load slot, earliest first. */
};

typedef struct
{
  LagPeer *peer;
  LagServerTicket ticket;
} Newcomer;

typedef struct
{
  gint64 in_source;
  gint64 in_server;
} Ahead;

LagHub *
lag_hub_new (LagServer *server)
{
  LagHub *self = g_new0 (LagHub, 1);

  self->server = server;
  self->tickets = lag_ticket_book_new (server->started_unix_ms, SPENT_TICKETS_KEPT);
  self->by_id = g_hash_table_new (lag_secret_hash, lag_secret_equal);
  self->by_udp_token = g_hash_table_new (lag_secret_hash, lag_secret_equal);

  return self;
}

void
lag_hub_free (LagHub *self)
{
  while (self->sessions.length > 0)
    lag_server_session_close (g_queue_peek_head (&self->sessions), LAG_CLOSE_GOING_AWAY, "");

  lag_ticket_book_free (self->tickets);
  g_hash_table_unref (self->by_id);
  g_hash_table_unref (self->by_udp_token);
  g_free (self);
}

void
lag_hub_refuse_session (LagPeer *peer, const char *code, gint64 retry_after_ms)
{
  LagMessage message = { .type = LAG_MESSAGE_ERROR, .retry_after_ms = retry_after_ms };
  g_autoptr (GByteArray) frame = g_byte_array_new ();

  peer->server->refused[LAG_RESOURCE_SESSION]++;
  g_strlcpy (message.word, code, sizeof message.word);
  lag_message_append_frame (&message, frame);
  lag_peer_write (peer, frame->data, frame->len);
  lag_peer_close_websocket (peer, retry_after_ms > 0 ? LAG_CLOSE_SESSIONS : LAG_CLOSE_FORBIDDEN,
                            code);
}

/* The oldest session whose stock load is over, or else the oldest that has only pinged for long. */
static LagServerSession *
choose_to_evict (const LagHub *self, gint64 now_us)
{
  gint64 old_us = now_us - self->server->config->times.reclaim_ms * LAG_US_PER_MS;
  LagServerSession *idle = NULL;

  for (const GList *link = self->sessions.head; link != NULL; link = link->next)
    {
      LagServerSession *session = link->data;

      if (session->holds_slot)
        continue;
      if (session->stock_load_spent)
        return session;
      if (idle == NULL && session->renewed_us <= old_us)
        idle = session;
    }

  return idle;
}

static gboolean
make_room (LagHub *self, LagSource source, gint64 now_us)
{
  LagRoom room = lag_admission_get_room (self->server->admission, source, LAG_RESOURCE_SESSION);
  LagServerSession *evicted;

  if (room.in_source <= 0 || room.in_server > 0)
    return room.in_source > 0;

  evicted = choose_to_evict (self, now_us);
  if (evicted != NULL)
    lag_server_session_close (evicted, LAG_CLOSE_RECLAIMED, "reclaimed");

  return evicted != NULL;
}

static void
admit_cb (gpointer data)
{
  g_autofree Newcomer *newcomer = data;
  LagPeer *peer = newcomer->peer;
  LagHub *self = peer->server->hub;
  LagTicketStanding standing = lag_ticket_book_check (self->tickets, &newcomer->ticket);
  gint64 now_us = g_get_monotonic_time ();
  LagServerSession *session;

  if (standing != LAG_TICKET_FRESH)
    {
      lag_hub_refuse_session (peer, standing == LAG_TICKET_SPENT ? "reused" : "ticket", 0);
      return;
    }
  if (!make_room (self, peer->source, now_us))
    {
      lag_hub_refuse_session (peer, "sessions", SESSIONS_RETRY_MS);
      return;
    }

  lag_ticket_book_spend (self->tickets, &newcomer->ticket, g_get_real_time () / LAG_US_PER_MS);
  lag_admission_take (self->server->admission, peer->source, LAG_RESOURCE_SESSION, now_us);
  self->server->granted[LAG_RESOURCE_SESSION]++;

  session = lag_server_session_new (peer);
  g_hash_table_insert (self->by_id, session->id, session);
  g_hash_table_insert (self->by_udp_token, session->udp_token, session);
  g_queue_push_tail_link (&self->sessions, &session->link);
}

void
lag_hub_post_session (LagPeer *peer, const LagServerTicket *ticket)
{
  Newcomer newcomer = { peer, *ticket };

  lag_reactor_post (peer->server->control, admit_cb, g_memdup2 (&newcomer, sizeof newcomer));
}

static void
route_stream_cb (gpointer data)
{
  g_autofree LagStreamOrder *order = data;
  LagHub *self = order->request->peer->server->hub;
  LagServerSession *session = g_hash_table_lookup (self->by_id, order->session_id);

  if (session != NULL)
    lag_server_session_add_stream (session, order);
  else
    lag_inbound_refuse (order->request, SOUP_STATUS_NOT_FOUND, NULL);
}

void
lag_hub_post_stream (const LagStreamOrder *order)
{
  lag_reactor_post (order->request->peer->server->control, route_stream_cb,
                    g_memdup2 (order, sizeof *order));
}

LagServerSession *
lag_hub_find_by_udp_token (LagHub *self, const guint8 *token)
{
  return g_hash_table_lookup (self->by_udp_token, token);
}

static void
leave_queue (LagHub *self, LagServerSession *session)
{
  if (session->waiting_link.data != NULL)
    g_queue_unlink (&self->waiters, &session->waiting_link);
  session->waiting_link.data = NULL;
}

void
lag_hub_forget (LagHub *self, LagServerSession *session)
{
  leave_queue (self, session);
  g_queue_unlink (&self->sessions, &session->link);
  g_hash_table_remove (self->by_id, session->id);
  g_hash_table_remove (self->by_udp_token, session->udp_token);
  lag_admission_release (self->server->admission, session->peer->source, LAG_RESOURCE_SESSION);
}

/* The waiters before @session, or all of them if it is not waiting. Those that have stopped asking
 * lose their place. Of another source, only as many count as its own limit would let in. */
static Ahead
count_ahead (LagHub *self, const LagServerSession *session, gint64 now_us)
{
  g_autoptr (GHashTable) counted = g_hash_table_new (g_int64_hash, g_int64_equal);
  Ahead ahead = { 0 };

  for (GList *link = self->waiters.head; link != NULL && link->data != session;)
    {
      LagServerSession *waiter = link->data;
      LagSource *source = &waiter->peer->source;
      LagRoom room = lag_admission_get_room (self->server->admission, *source, LAG_RESOURCE_LOAD);
      guint earlier = GPOINTER_TO_UINT (g_hash_table_lookup (counted, &source->prefix));
      gboolean is_neighbour = source->prefix == session->peer->source.prefix;

      link = link->next;
      if (waiter->place_kept_until_us < now_us)
        leave_queue (self, waiter);
      else if (is_neighbour || earlier < room.in_source)
        {
          g_hash_table_insert (counted, &source->prefix, GUINT_TO_POINTER (earlier + 1));
          ahead.in_source += is_neighbour;
          ahead.in_server++;
        }
    }

  return ahead;
}

gboolean
lag_hub_has_waiters (LagHub *self, const LagServerSession *holder, gint64 now_us)
{
  return count_ahead (self, holder, now_us).in_server > 0;
}

static gboolean
refuse_load (LagHub *self,
             LagServerSession *session,
             const char *code,
             gint64 wait_ms,
             gint64 position)
{
  self->server->refused[LAG_RESOURCE_LOAD]++;
  if (position == 0)
    leave_queue (self, session);
  lag_server_session_refuse_load (session, code, wait_ms, position);

  return FALSE;
}

static void
join_queue (LagHub *self, LagServerSession *session, gint64 now_us)
{
  gint64 kept_ms = 2 * (gint64) self->server->config->times.busy_retry_ms + PLACE_KEPT_MS;

  session->place_kept_until_us = now_us + kept_ms * LAG_US_PER_MS;
  if (session->waiting_link.data != NULL)
    return;

  session->waiting_link.data = session;
  g_queue_push_tail_link (&self->waiters, &session->waiting_link);
}

gboolean
lag_hub_claim_slot (LagHub *self, LagServerSession *session, gint64 now_us)
{
  LagServer *server = self->server;
  LagQuotaAccount account = { session->peer->source };
  LagRoom room = lag_admission_get_room (server->admission, account.source, LAG_RESOURCE_LOAD);
  gint64 wait_ms = lag_quota_get_wait_ms (server->quota, &account, g_get_real_time ());
  Ahead ahead = count_ahead (self, session, now_us);

  if (wait_ms > 0)
    return refuse_load (self, session, "budget", wait_ms, 0);

  if (room.in_source <= ahead.in_source || room.in_server <= ahead.in_server)
    {
      join_queue (self, session, now_us);
      return refuse_load (self, session, "busy", server->config->times.busy_retry_ms,
                          ahead.in_server + 1);
    }

  wait_ms = lag_admission_spend (server->admission, account.source, LAG_RESOURCE_LOAD, now_us);
  if (wait_ms > 0)
    return refuse_load (self, session, "busy", wait_ms, 0);

  leave_queue (self, session);
  lag_admission_take (server->admission, account.source, LAG_RESOURCE_LOAD, now_us);
  server->granted[LAG_RESOURCE_LOAD]++;
  session->holds_slot = TRUE;

  return TRUE;
}

void
lag_hub_release_slot (LagHub *self, LagServerSession *session)
{
  session->holds_slot = FALSE;
  lag_admission_release (self->server->admission, session->peer->source, LAG_RESOURCE_LOAD);
}
