/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-http-prober.h"

#include <math.h>

#include "client/core/lag-timer-source.h"
#include "client/http/lag-http-refusal.h"
#include "client/transport/lag-deadline.h"
#include "client/transport/lag-resend-watch.h"

/* HTTP/1.1 carries one request at a time, so keeping to a schedule takes several connections:
 * enough at first for this long a round trip, and more whenever all of them are busy. */
#define EXPECTED_RTT_MS 400
#define MAX_LINES 32
#define MAX_DIALS 8
#define REDIAL_PAUSE_MS 250

#define HOUSEKEEPING_MS 250
#define ONE_SHOT_MS 1000

/* TCP resends after 200 ms at the soonest. From about then on, a ping's socket is watched. */
#define LATE_MS 150
#define WATCH_MS 20

/* With no answer for this long beyond the interval, new dials go out however many are waiting. */
#define SILENCE_MS 1000
#define SILENT_DIAL_MS 500

/* How often a silent server's name is looked up again, where that is needed. */
#define LOOKUP_PERIOD_MS 15000

struct _LagHttpProber
{
  LagHttpSession *session;
  LagRole role;
  GSource *timer;
  guint interval_ms; /* Atomic. The rest belongs to the ping loop. */

  GPtrArray *lines;       /* Line, the longest unused first. */
  GSocketAddress *remote; /* Where the server was last found. */
  guint n_dialling;
  guint n_wanted;
  GCancellable *dials; /* Of those that are under way. */
  double dialled_ms;
  double heard_ms;
  double next_probe_ms;
  double next_dial_ms;
  double next_lookup_ms;

  /* When probes were due and had no connection to go on. They are forgotten if the server proves
   * to be there, and count as lost if it does not. */
  GArray *unsent_ms;
  gboolean unreachable;
};

typedef struct
{
  LagHttpProber *prober;
  GSocketAddress *remote;    /* NULL to look the name up. */
  LagConnection *connection; /* NULL when the dial failed. */
  double dialled_ms;
  GCancellable *cancellable; /* Of the dial, */
  GError *error;             /* why that failed, */
  double greeting_rtt_ms;    /* and its untimed request, or NAN. */
  GSource *readable;
  LagResendWatch watch;
  gboolean closed;   /* By the server, and kept only until its ping has been judged. */
  gboolean answered; /* The server has, on this connection. */
  LagHttpReply reply;
  double warmed_ms; /* NAN unless its only request so far was the untimed first one. */
  double sent_ms;   /* NAN while it is free. */
} Line;

static void
line_free (gpointer data)
{
  Line *line = data;

  if (line->readable != NULL)
    g_source_destroy (line->readable);
  g_clear_pointer (&line->readable, g_source_unref);
  g_clear_pointer (&line->connection, lag_connection_free);
  g_clear_object (&line->remote);
  g_object_unref (line->cancellable);
  g_clear_error (&line->error);
  lag_http_reply_clear (&line->reply);
  g_free (line);
}

static void
prober_clear (gpointer data)
{
  LagHttpProber *self = data;

  g_ptr_array_unref (self->lines);
  g_array_unref (self->unsent_ms);
  g_object_unref (self->remote);
  g_object_unref (self->dials);
  g_source_unref (self->timer);
  lag_http_session_unref (self->session);
}

void
lag_http_prober_unref (LagHttpProber *self)
{
  g_atomic_rc_box_release_full (self, prober_clear);
}

static double
now_ms (LagHttpProber *self)
{
  return lag_context_now_ms (self->session->context);
}

static void
emit_ping (LagHttpProber *self, double sent_ms, double rtt_ms, LagFate fate, GError *error)
{
  lag_http_session_emit_ping (
      self->session,
      (LagPing){ sent_ms, rtt_ms, .kind = LAG_PING_HTTP, (guint8) fate, (guint8) self->role },
      error);
}

static void
lose_unsent (LagHttpProber *self, double until_ms)
{
  while (self->unsent_ms->len > 0 && g_array_index (self->unsent_ms, double, 0) <= until_ms)
    {
      emit_ping (self, g_array_index (self->unsent_ms, double, 0), NAN, LAG_FATE_LOST, NULL);
      g_array_remove_index (self->unsent_ms, 0);
      self->unreachable = TRUE;
    }
}

static gboolean
is_silent (LagHttpProber *self)
{
  return now_ms (self) > self->heard_ms + g_atomic_int_get (&self->interval_ms) + SILENCE_MS;
}

/* Behind a queue, answers keep their order. One that passes a much older ping shows a cut. */
static gboolean
has_overtaken (LagHttpProber *self, double sent_ms)
{
  for (guint i = 0; i < self->lines->len; i++)
    if (((Line *) self->lines->pdata[i])->sent_ms < sent_ms - SILENCE_MS)
      return TRUE;
  return FALSE;
}

/* Something that left at `sent_ms` got through. Returns whether that ends a cut. */
static gboolean
note_sign_of_life (LagHttpProber *self, double sent_ms)
{
  gboolean was_cut = self->unreachable || (is_silent (self) && has_overtaken (self, sent_ms));

  if (was_cut)
    {
      lose_unsent (self, sent_ms - WATCH_MS);
      g_cancellable_cancel (self->dials);
      g_object_unref (self->dials);
      self->dials = g_cancellable_new ();
      self->n_wanted = 0;
    }
  g_array_set_size (self->unsent_ms, 0);
  self->unreachable = FALSE;
  self->heard_ms = now_ms (self);
  return was_cut;
}

/* The server's host answered a dial, though not as the server would. */
static void
refuse_unsent (LagHttpProber *self, const Line *line)
{
  lose_unsent (self, line->dialled_ms - SILENCE_MS);
  for (guint i = 0; i < self->unsent_ms->len; i++)
    emit_ping (self, g_array_index (self->unsent_ms, double, i), NAN, LAG_FATE_REFUSED,
               line->error);
  g_array_set_size (self->unsent_ms, 0);
}

static void dial_more (LagHttpProber *self);

static void
drop_line (Line *line, GError *error)
{
  LagHttpProber *self = line->prober;

  if (lag_http_refusal_matches (error))
    lag_http_session_fail (self->session, error);
  else if (!isnan (line->sent_ms) && lag_error_get_code (error) != LAG_ERROR_DROPPED)
    emit_ping (self, line->sent_ms, NAN,
               lag_endpoint_error_is_answer (error) ? LAG_FATE_REFUSED : LAG_FATE_LOST, error);
  else if (!isnan (line->sent_ms))
    g_array_append_val (self->unsent_ms, line->sent_ms); /* It crossed with a routine close. */

  if (now_ms (self) - line->warmed_ms < ONE_SHOT_MS)
    g_atomic_int_set (&self->session->one_shot, TRUE);

  /* A forwarder whose server is gone accepts connections, and closes them at once. */
  if (!line->answered)
    self->next_dial_ms = now_ms (self) + REDIAL_PAUSE_MS;
  if (!line->answered && lag_error_get_code (error) == LAG_ERROR_DROPPED && is_silent (self) &&
      now_ms (self) < line->dialled_ms + 2 * ONE_SHOT_MS)
    {
      line->error = g_error_copy (error);
      refuse_unsent (self, line);
    }

  g_ptr_array_remove (self->lines, line);
}

static LagTcpInfo
read_socket (Line *line)
{
  LagTcpInfo info;

  lag_tcp_info_read (lag_connection_get_socket (line->connection), &info);
  return info;
}

static gboolean
is_answered (const Line *line)
{
  return !isnan (line->sent_ms) && !isnan (line->watch.rtt_ms);
}

/* Ends the line's ping, if its fate is known. */
static void
judge (Line *line)
{
  LagHttpProber *self = line->prober;
  LagFate fate;

  if (!lag_resend_watch_judge (&line->watch, now_ms (self), &fate))
    return;

  note_sign_of_life (self, fate == LAG_FATE_ANSWERED ? line->sent_ms : line->watch.resent_ms);
  emit_ping (self, line->sent_ms, line->watch.rtt_ms, fate, NULL);
  line->sent_ms = NAN;
  if (line->closed)
    drop_line (line, NULL);
}

static gboolean
readable_cb (GObject *stream, gpointer data)
{
  Line *line = data;
  LagHttpProber *self = line->prober;
  const LagHttpServer *server = self->session->server;
  g_autoptr (GError) error = NULL;
  double rtt_ms;

  if (lag_http_reply_read (&line->reply, self->session->context, server, line->connection, NULL,
                           &error) &&
      !isnan (line->sent_ms) && !is_answered (line) &&
      lag_http_reply_time_ping (&line->reply, server, line->sent_ms, &rtt_ms, &error))
    {
      LagTcpInfo info = read_socket (line);

      rtt_ms =
          lag_server_time_correct (&self->session->server_time, rtt_ms,
                                   lag_server_time_read_ms (line->reply.headers), info.min_rtt_ms);
      lag_http_session_note_rtt (self->session, info.min_rtt_ms);
      lag_resend_watch_answer (&line->watch, &info, now_ms (self), rtt_ms);
      lag_http_reply_clear (&line->reply);
      line->warmed_ms = NAN;
      line->answered = TRUE;
      judge (line);
    }
  else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_WOULD_BLOCK))
    return G_SOURCE_CONTINUE;
  else if (is_answered (line))
    {
      line->closed = TRUE;
      return G_SOURCE_REMOVE;
    }
  else
    {
      drop_line (line, error);
      dial_more (self);
    }
  return G_SOURCE_CONTINUE;
}

static gboolean
dialled_cb (gpointer data)
{
  Line *line = data;
  LagHttpProber *self = line->prober;

  self->n_dialling--;
  if (line->connection == NULL || self->lines->len >= MAX_LINES ||
      g_cancellable_is_cancelled (self->session->cancellable))
    {
      if (line->error != NULL && line->error->domain == LAG_ERROR && self->lines->len == 0)
        {
          self->unreachable = TRUE;
          if (line->error->code == LAG_ERROR_REFUSED &&
              lag_endpoint_refusal_is_nearby (now_ms (self) - line->dialled_ms,
                                              lag_http_session_get_least_rtt_ms (self->session)))
            lose_unsent (self, line->dialled_ms);
          else if (lag_endpoint_error_is_answer (line->error) ||
                   line->error->code == LAG_ERROR_DROPPED)
            refuse_unsent (self, line);
        }
      /* One that timed out has paused already, and the next may be the one to find the line back.
       */
      if (!g_cancellable_is_cancelled (line->cancellable) &&
          lag_error_get_code (line->error) != LAG_ERROR_TIMEOUT)
        self->next_dial_ms = now_ms (self) + REDIAL_PAUSE_MS;
      line_free (line);
    }
  else
    {
      /* The first answer after a cut says when it ended, which is worth a slightly slow ping, but
       * not one that may have been resent. */
      if (!isnan (line->greeting_rtt_ms) &&
          note_sign_of_life (self, fmax (line->dialled_ms, line->warmed_ms - SILENCE_MS)) &&
          line->greeting_rtt_ms < read_socket (line).min_rtt_ms + LATE_MS)
        emit_ping (self, line->warmed_ms - line->greeting_rtt_ms, line->greeting_rtt_ms,
                   LAG_FATE_ANSWERED, NULL);
      if (line->remote != NULL)
        g_set_object (&self->remote, line->remote);
      line->readable = lag_connection_watch (line->connection);
      g_source_set_callback (line->readable, G_SOURCE_FUNC (readable_cb), line, NULL);
      g_source_attach (line->readable, lag_context_get_ping_loop (self->session->context));
      g_ptr_array_add (self->lines, line);
    }

  lag_http_prober_unref (self);
  return G_SOURCE_REMOVE;
}

static Line *
begin_line (LagHttpProber *self)
{
  Line *line = g_new (Line, 1);

  *line = (Line){
    .prober = g_atomic_rc_box_acquire (self),
    .dialled_ms = now_ms (self),
    .cancellable = g_object_ref (self->dials),
    .greeting_rtt_ms = NAN,
    .warmed_ms = NAN,
    .sent_ms = NAN,
  };
  self->n_dialling++;

  return line;
}

static void
hand_to_loop (Line *line)
{
  g_autoptr (LagContext) context = lag_context_ref (line->prober->session->context);

  lag_context_post (context, dialled_cb, line);
}

/* A connection's first request is not timed, since it also pays for the server's setting up. With
 * a server that answers only once, the most that can be left out is the handshake. */
static gpointer
dial_thread (gpointer data)
{
  Line *line = data;
  LagHttpSession *session = line->prober->session;
  LagHttpServer *server = session->server;
  const LagTarget target = lag_http_server_get_target (server, LAG_DIAL_PING, line->remote);
  LagDeadline *deadline =
      lag_deadline_new (session->context, (guint) LAG_PING_TIMEOUT_MS * 2, line->cancellable);
  GCancellable *cancellable = lag_deadline_get_cancellable (deadline);

  if (line->remote != NULL && g_atomic_int_get (&session->one_shot))
    line->connection = lag_connection_open (session->context, &target, cancellable, &line->error);
  else
    {
      line->connection = lag_http_server_greet (server, session->context, line->remote,
                                                &line->greeting_rtt_ms, cancellable, &line->error);
      line->warmed_ms = now_ms (line->prober);
      line->answered = line->connection != NULL;
    }

  /* Only a lookup tells the prober where to go from now on. */
  if (line->remote != NULL)
    g_clear_object (&line->remote);
  else if (line->connection != NULL)
    line->remote = g_socket_get_remote_address (lag_connection_get_socket (line->connection), NULL);

  if (lag_http_refusal_matches (line->error))
    lag_http_session_fail (session, line->error);
  lag_deadline_explain (deadline, lag_http_server_get_host (server), &line->error);
  lag_deadline_free (deadline);
  hand_to_loop (line);

  return NULL;
}

static void
dial (LagHttpProber *self)
{
  Line *line = NULL;

  if (now_ms (self) < self->next_dial_ms || g_cancellable_is_cancelled (self->session->cancellable))
    return;

  /* Over days a server moves, or its address family stops working. Other tests keep to the
   * address that carries their loads. */
  line = begin_line (self);
  self->dialled_ms = line->dialled_ms;
  if ((self->session->needs & LAG_NEEDS_FOLLOWING) && self->unreachable &&
      now_ms (self) >= self->next_lookup_ms)
    self->next_lookup_ms = now_ms (self) + LOOKUP_PERIOD_MS;
  else
    line->remote = g_object_ref (self->remote);

  g_thread_unref (g_thread_new ("lag-http-dial", dial_thread, line));
}

static void
dial_more (LagHttpProber *self)
{
  guint interval_ms = (guint) g_atomic_int_get (&self->interval_ms);

  if (interval_ms == 0)
    return;

  self->n_wanted = CLAMP (EXPECTED_RTT_MS / interval_ms + 1, self->n_wanted, MAX_LINES);
  for (guint n = self->lines->len + self->n_dialling; n < (self->unreachable ? 1 : self->n_wanted);
       n++)
    dial (self);
}

static void
probe (LagHttpProber *self)
{
  double due_ms = now_ms (self);

  for (guint i = 0; i < self->lines->len; i++)
    {
      Line *line = self->lines->pdata[i];
      LagTcpInfo info;

      if (!isnan (line->sent_ms))
        continue;
      if (lag_context_spend (self->session->context, LAG_HTTP_EXCHANGE_BYTES) <
          LAG_HTTP_EXCHANGE_BYTES)
        return;

      g_ptr_array_add (self->lines, g_ptr_array_steal_index (self->lines, i));
      info = read_socket (line);
      lag_resend_watch_begin (&line->watch, &info, TRUE);
      line->sent_ms = now_ms (self);
      if (!lag_http_server_send_ping (self->session->server, line->connection, NULL, NULL))
        g_socket_shutdown (lag_connection_get_socket (line->connection), TRUE, TRUE, NULL);
      return;
    }

  g_array_append_val (self->unsent_ms, due_ms);
  if (self->n_dialling >= MAX_DIALS &&
      (!is_silent (self) || due_ms < self->dialled_ms + SILENT_DIAL_MS))
    return;

  /* A dial that is already waiting backs off, and would be slow to notice the end of an outage. */
  if (self->unreachable || is_silent (self))
    dial (self);
  else
    self->n_wanted = MIN (self->n_wanted + 1, MAX_LINES);
}

/* Returns how long the lines can do without another look. */
static double
watch_lines (LagHttpProber *self)
{
  double wait_ms = HOUSEKEEPING_MS;

  for (guint i = self->lines->len; i-- > 0;)
    {
      Line *line = self->lines->pdata[i];
      double age_ms = now_ms (self) - line->sent_ms;

      if (!isnan (age_ms))
        wait_ms = fmin (wait_ms, fmax (LATE_MS - age_ms, WATCH_MS));

      if (age_ms >= LAG_PING_TIMEOUT_MS && !is_answered (line))
        {
          self->unreachable |= is_silent (self);
          drop_line (line, NULL);
        }
      else if (age_ms >= LATE_MS)
        {
          LagTcpInfo info = read_socket (line);

          lag_resend_watch_observe (&line->watch, &info, now_ms (self));
          judge (line);
        }
    }
  lose_unsent (self, now_ms (self) - LAG_PING_TIMEOUT_MS);
  return wait_ms;
}

static gboolean
timer_cb (gpointer data)
{
  LagHttpProber *self = data;
  guint interval_ms = (guint) g_atomic_int_get (&self->interval_ms);
  double wait_ms;

  if (g_cancellable_is_cancelled (self->session->cancellable))
    {
      g_cancellable_cancel (self->dials);
      g_ptr_array_set_size (self->lines, 0);
      return G_SOURCE_REMOVE;
    }

  wait_ms = watch_lines (self);
  if (interval_ms > 0 && now_ms (self) >= self->next_probe_ms)
    {
      double beat_ms = lag_beat_get_wait_ms (self->session->context, interval_ms);

      /* After a pause or a suspend the schedule starts afresh; it never catches up. */
      if (now_ms (self) > self->next_probe_ms + interval_ms / 2.0)
        self->next_probe_ms = now_ms (self);
      self->next_probe_ms =
          isnan (beat_ms) ? self->next_probe_ms + interval_ms : now_ms (self) + beat_ms;
      probe (self);
      dial_more (self);
      wait_ms = fmin (wait_ms, LATE_MS);
    }

  if (interval_ms > 0)
    wait_ms = CLAMP (self->next_probe_ms - now_ms (self), 0, wait_ms);
  g_source_set_ready_time (self->timer, g_get_monotonic_time () + (gint64) (wait_ms * 1000));

  return G_SOURCE_CONTINUE;
}

static gboolean
dispatch_timer (GSource *source, GSourceFunc callback, gpointer user_data)
{
  return callback (user_data);
}

LagHttpProber *
lag_http_prober_new (LagHttpSession *session, LagRole role, LagConnection *warm)
{
  static GSourceFuncs timer_funcs = { .dispatch = dispatch_timer };
  LagHttpProber *self = g_atomic_rc_box_new0 (LagHttpProber);

  self->session = lag_http_session_ref (session);
  self->role = role;
  self->dials = g_cancellable_new ();
  self->heard_ms = now_ms (self);
  self->remote = g_object_ref (session->remote);
  self->lines = g_ptr_array_new_with_free_func (line_free);
  self->unsent_ms = g_array_new (FALSE, FALSE, sizeof (double));
  self->timer = g_source_new (&timer_funcs, sizeof (GSource));

  if (warm != NULL)
    {
      Line *line = begin_line (self);

      line->connection = warm;
      line->answered = TRUE;
      hand_to_loop (line);
    }

  g_source_set_callback (self->timer, timer_cb, g_atomic_rc_box_acquire (self),
                         (GDestroyNotify) lag_http_prober_unref);
  g_source_attach (self->timer, lag_context_get_ping_loop (session->context));

  return self;
}

void
lag_http_prober_set_interval (LagHttpProber *self, guint interval_ms)
{
  g_atomic_int_set (&self->interval_ms, interval_ms);
  g_source_set_ready_time (self->timer, 0);
}
