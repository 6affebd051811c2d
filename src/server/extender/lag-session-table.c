/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/extender/lag-session-table.h"

#include "server/extender/lag-server-session.h"

#define SPENT_TICKETS_KEPT 262144
#define SESSIONS_RETRY_MS 30000

struct _LagSessionTable
{
  LagExtenderService *extender;
  LagTicketBook *tickets;
  GHashTable *by_id;
  GHashTable *by_udp_token;
  GQueue sessions; /* Oldest first. */
};

typedef struct
{
  LagExtenderService *extender;
  LagServerConnection *connection;
  LagServerTicket ticket;
} Newcomer;

typedef struct
{
  LagExtenderService *extender;
  LagStreamOrder order;
} NewStream;

LagSessionTable *
lag_session_table_new (LagExtenderService *extender)
{
  LagSessionTable *self = g_new0 (LagSessionTable, 1);

  self->extender = extender;
  self->tickets = lag_ticket_book_new (SPENT_TICKETS_KEPT);
  self->by_id = g_hash_table_new (lag_secret_hash, lag_secret_equal);
  self->by_udp_token = g_hash_table_new (lag_secret_hash, lag_secret_equal);

  return self;
}

void
lag_session_table_free (LagSessionTable *self)
{
  while (self->sessions.length > 0)
    lag_server_session_close (g_queue_peek_head (&self->sessions), LAG_CLOSE_GOING_AWAY, "");

  lag_ticket_book_free (self->tickets);
  g_hash_table_unref (self->by_id);
  g_hash_table_unref (self->by_udp_token);
  g_free (self);
}

void
lag_session_table_dismiss_idle (LagSessionTable *self, gint64 now_us)
{
  for (const GList *link = self->sessions.head; link != NULL;)
    {
      LagServerSession *session = link->data;
      /* Every test asks for a report, or like a stock client sends no options at all. */
      gboolean is_monitor = session->wants_status && !session->wants_report;

      link = link->next;
      if (!session->holds_slot &&
          (is_monitor || now_us >= lag_server_session_get_stall_us (session)))
        lag_server_session_close (session, LAG_CLOSE_GOING_AWAY, "");
    }
}

/* The protocol has fewer words than there are reasons. */
static const char *
get_error_code (LagRefusal refusal)
{
  switch (refusal)
    {
    case LAG_REFUSAL_ORIGIN:
      return "origin";
    case LAG_REFUSAL_REUSED:
      return "reused";
    case LAG_REFUSAL_TICKET:
    case LAG_REFUSAL_TRUST:
    case LAG_REFUSAL_CLOCK:
      return "ticket";
    case LAG_REFUSAL_SESSIONS:
    case LAG_REFUSAL_SOURCE_SESSIONS:
    case LAG_REFUSAL_HOURLY_SESSIONS:
      return "sessions";
    case LAG_REFUSAL_BUDGET:
    case LAG_REFUSAL_SOURCE_BUDGET:
      return "budget";
    default:
      return "busy";
    }
}

void
lag_session_table_refuse_session (LagExtenderService *extender,
                                  LagServerConnection *connection,
                                  LagRefusal refusal,
                                  gint64 retry_after_ms)
{
  LagMessage message = { .type = LAG_MESSAGE_ERROR, .retry_after_ms = retry_after_ms };
  g_autoptr (GByteArray) frame = g_byte_array_new ();

  lag_tally_refuse (&extender->limits->tally, refusal);
  g_strlcpy (message.word, get_error_code (refusal), sizeof message.word);
  lag_message_append_frame (&message, frame);
  lag_server_connection_write (connection, frame->data, frame->len);
  lag_server_connection_close_websocket (
      connection, retry_after_ms > 0 ? LAG_CLOSE_SESSIONS : LAG_CLOSE_FORBIDDEN, message.word);
}

/* The oldest session whose stock load is over, or else the oldest that has only pinged for long. */
static LagServerSession *
choose_to_evict (const LagSessionTable *self, gint64 now_us)
{
  gint64 old_us = now_us - self->extender->config->times.reclaim_ms * LAG_US_PER_MS;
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

static LagRefusal
make_room (LagSessionTable *self, LagSource source, gint64 now_us)
{
  LagRoom room =
      lag_admission_get_room (self->extender->limits->admission, source, LAG_RESOURCE_SESSION);
  LagServerSession *evicted;

  if (room.in_source <= 0)
    return LAG_REFUSAL_SOURCE_SESSIONS;
  if (room.in_server > 0)
    return LAG_REFUSAL_NONE;

  evicted = choose_to_evict (self, now_us);
  if (evicted == NULL)
    return LAG_REFUSAL_SESSIONS;

  lag_server_session_close (evicted, LAG_CLOSE_RECLAIMED, "reclaimed");
  return LAG_REFUSAL_NONE;
}

LagRefusal
lag_session_table_claim_session (LagSessionTable *self, LagSource source)
{
  LagLimits *limits = self->extender->limits;
  gint64 now_us = g_get_monotonic_time ();
  LagRefusal refusal = make_room (self, source, now_us);

  if (refusal != LAG_REFUSAL_NONE)
    return refusal;

  lag_admission_take (limits->admission, source, LAG_RESOURCE_SESSION, now_us);
  limits->tally.granted[LAG_RESOURCE_SESSION]++;
  return LAG_REFUSAL_NONE;
}

static void
admit_cb (gpointer data)
{
  g_autofree Newcomer *newcomer = data;
  LagServerConnection *connection = newcomer->connection;
  LagSessionTable *self = newcomer->extender->session_table;
  LagTicketStanding standing = lag_ticket_book_check (self->tickets, &newcomer->ticket);
  LagServerSession *session;
  LagRefusal refusal;

  if (standing != LAG_TICKET_FRESH)
    {
      refusal = standing == LAG_TICKET_SPENT ? LAG_REFUSAL_REUSED : LAG_REFUSAL_CLOCK;
      lag_session_table_refuse_session (self->extender, connection, refusal, 0);
      return;
    }

  refusal = lag_session_table_claim_session (self, connection->source);
  if (refusal != LAG_REFUSAL_NONE)
    {
      lag_session_table_refuse_session (self->extender, connection, refusal, SESSIONS_RETRY_MS);
      return;
    }

  lag_ticket_book_spend (self->tickets, &newcomer->ticket, g_get_real_time () / LAG_US_PER_MS);
  session = lag_server_session_new (self->extender, connection);
  g_hash_table_insert (self->by_id, session->id, session);
  g_hash_table_insert (self->by_udp_token, session->udp_token, session);
  g_queue_push_tail_link (&self->sessions, &session->link);
}

void
lag_session_table_post_session (LagExtenderService *extender,
                                LagServerConnection *connection,
                                const LagServerTicket *ticket)
{
  Newcomer newcomer = { extender, connection, *ticket };

  lag_reactor_post (extender->control, admit_cb, g_memdup2 (&newcomer, sizeof newcomer));
}

static void
route_stream_cb (gpointer data)
{
  g_autofree NewStream *stream = data;
  const LagStreamOrder *order = &stream->order;
  LagSessionTable *self = stream->extender->session_table;
  LagServerSession *session = g_hash_table_lookup (self->by_id, order->session_id);

  if (session != NULL)
    lag_server_session_add_stream (session, order);
  else
    lag_http_request_refuse (order->request, SOUP_STATUS_NOT_FOUND, NULL);
}

void
lag_session_table_post_stream (LagExtenderService *extender, const LagStreamOrder *order)
{
  NewStream stream = { extender, *order };

  lag_reactor_post (extender->control, route_stream_cb, g_memdup2 (&stream, sizeof stream));
}

LagServerSession *
lag_session_table_find_by_udp_token (LagSessionTable *self, const guint8 *token)
{
  return g_hash_table_lookup (self->by_udp_token, token);
}

void
lag_session_table_forget (LagSessionTable *self, LagServerSession *session)
{
  lag_limits_leave_queue (self->extender->limits, &session->place);
  g_queue_unlink (&self->sessions, &session->link);
  g_hash_table_remove (self->by_id, session->id);
  g_hash_table_remove (self->by_udp_token, session->udp_token);
  lag_admission_release (self->extender->limits->admission, session->connection->source,
                         LAG_RESOURCE_SESSION);
}

gboolean
lag_session_table_claim_slot (LagSessionTable *self, LagServerSession *session)
{
  gint64 wait_ms;
  LagRefusal refusal = lag_limits_claim_load (self->extender->limits, session->connection->source,
                                              &session->place, &wait_ms);

  session->holds_slot = refusal == LAG_REFUSAL_NONE;
  if (!session->holds_slot)
    lag_server_session_refuse_load (session, get_error_code (refusal),
                                    wait_ms > 0 ? wait_ms
                                                : self->extender->config->times.busy_retry_ms,
                                    session->place.position);
  return session->holds_slot;
}

void
lag_session_table_release_slot (LagSessionTable *self, LagServerSession *session)
{
  session->holds_slot = FALSE;
  lag_limits_release_load (self->extender->limits, session->connection->source);
}
