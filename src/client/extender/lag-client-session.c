/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/extender/lag-client-session.h"

#include <math.h>

#include "client/extender/lag-alarm.h"
#include "client/extender/lag-refusal.h"

#define WATCH_MS 250
#define SILENCE_MS 15000
#define RENEWAL_MS 60000

/* How fast two clocks may drift apart, and how far a server's times may be off before they lie. */
#define DRIFT 0.0002
#define MAX_SKEW 0.01
#define MAX_SKEW_MS 1000

struct _LagClientSession
{
  LagRemote remote;
  const LagClientSessionFuncs *funcs;
  guint max_ms[LAG_N_DIRECTIONS];
  guint max_streams;
  LagAlarm *watch;
  double requested_ms;
  double silence_due_ms;
  double renewed_ms;
  double origin_ms; /* The start of the server's clock, on ours. */
  double last_stamp_ms;
  gboolean signs;
  guint n_reports_awaited;
  LagClientLoad *load;
  LagClientLease *lease;
  LagProber *prober;
};

static gboolean
is_open (const LagClientSession *self)
{
  return self->load != NULL;
}

static GError *
new_protocol_error (const LagClientSession *self, const char *predicate)
{
  return g_error_new (LAG_ERROR, LAG_ERROR_PROTOCOL, "%s %s", self->remote.door->name, predicate);
}

static GError *
check_hello (const LagClientSession *self, const LagMessage *message)
{
  if (message->hello.interval_ms != LAG_WIRE_INTERVAL_MS || message->hello.max_streams < 1 ||
      MIN (message->hello.download_ms, message->hello.upload_ms) < LAG_WIRE_INTERVAL_MS)
    return new_protocol_error (self, "offers a load that the protocol does not allow");

  if (message->hello.download_ms > self->max_ms[LAG_DOWN] ||
      message->hello.upload_ms > self->max_ms[LAG_UP] ||
      message->hello.max_streams > self->max_streams)
    return new_protocol_error (self,
                               "asks for a longer load or more streams than its ticket allows");

  return NULL;
}

/* A monitor asks for no report, which would make the server keep its pings for days. */
static LagAbilities
begin_extensions (LagClientSession *self)
{
  const LagOptions *options = lag_context_get_options (self->remote.context);
  LagMessage message = { .type = LAG_MESSAGE_OPTIONS, .report = options->test != LAG_TEST_MONITOR };

  if (options->congestion != NULL)
    g_strlcpy (message.word, options->congestion, sizeof message.word);
  g_strcanon (message.word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '_');
  lag_control_send (self->remote.control, &message);

  self->signs = message.report;
  self->lease = lag_client_lease_new (&self->remote);
  self->prober = lag_prober_new (&self->remote);
  return LAG_CAN_PROBE | LAG_CAN_TRANSFER | (self->signs ? LAG_CAN_SIGN : 0);
}

static GError *
handle_hello (LagClientSession *self, const LagMessage *message)
{
  GError *error =
      is_open (self) ? new_protocol_error (self, "said hello twice") : check_hello (self, message);
  LagEvent event = {
    .kind = LAG_EVENT_OPENED,
    .time_ms = lag_remote_now_ms (&self->remote),
    .opened = { LAG_CAN_SERVER_PING | LAG_CAN_STOCK_LOAD, self->remote.door->remote,
                message->hello.proxied },
  };

  if (error != NULL)
    return error;

  self->remote.hello = *message;
  self->origin_ms = self->renewed_ms = event.time_ms;
  self->load = lag_client_load_new (&self->remote);
  if (message->hello.version > 0)
    event.opened.abilities |= begin_extensions (self);

  self->funcs->opened (self->remote.endpoint, &event);
  return NULL;
}

static GError *
handle_rtt (LagClientSession *self, const LagMessage *message)
{
  double now_ms = lag_remote_now_ms (&self->remote);
  gboolean lost = isnan (message->ms);
  double known_ms = message->t_ms + (lost ? 0 : message->ms);
  LagEvent event = {
    .kind = LAG_EVENT_PING,
    .ping = { .rtt_ms = message->ms,
              .stamp_ms = message->t_ms,
              .kind = LAG_PING_SERVER,
              .fate = lost ? LAG_FATE_LOST : LAG_FATE_ANSWERED,
              .session = self->remote.session },
  };

  if (message->t_ms < self->last_stamp_ms + 1 ||
      known_ms > (now_ms - self->requested_ms) * (1 + MAX_SKEW) + MAX_SKEW_MS)
    return new_protocol_error (self, "reports pings at impossible times");

  /* The message that came quickest says best when the server's clock began. Letting that estimate
   * creep later follows a slow clock through a long monitor. */
  self->origin_ms =
      fmin (self->origin_ms + (message->t_ms - self->last_stamp_ms) * DRIFT, now_ms - known_ms);
  self->last_stamp_ms = message->t_ms;
  self->remote.min_rtt_ms = fmin (self->remote.min_rtt_ms, message->ms);
  if (!lost && self->prober != NULL)
    lag_prober_note_pong (self->prober);

  event.ping.sent_ms = self->origin_ms + message->t_ms;
  lag_remote_emit (&self->remote, &event);
  return NULL;
}

static GError *
handle_error (LagClientSession *self, const LagMessage *message)
{
  g_autoptr (GError) error = lag_refusal_from_message (message, self->remote.door->name);

  if (!is_open (self) || (error->code != LAG_ERROR_BUSY && error->code != LAG_ERROR_BUDGET))
    return g_steal_pointer (&error);

  if (lag_client_load_take_refusal (self->load) ||
      (self->lease != NULL && lag_client_lease_take_refusal (self->lease)))
    lag_remote_emit (&self->remote, &(LagEvent){ .kind = LAG_EVENT_REFUSED, .error = error });

  return NULL;
}

static void
handle_extension (LagClientSession *self, const LagMessage *message)
{
  LagEvent event = { .kind = LAG_EVENT_STATUS };

  lag_client_lease_handle (self->lease, message);
  if (message->type == LAG_MESSAGE_PROBE_ANSWER)
    lag_prober_handle_answer (self->prober, message);
  else if (message->type == LAG_MESSAGE_STATUS)
    {
      event.status.cpu = message->cpu;
      event.status.loads = (guint) MIN (message->loads, G_MAXUINT16);
      lag_remote_emit (&self->remote, &event);
    }
  else if (message->type == LAG_MESSAGE_SIGNED_REPORT && self->n_reports_awaited > 0)
    {
      self->n_reports_awaited--;
      lag_remote_emit (&self->remote,
                       &(LagEvent){ .kind = LAG_EVENT_REPORT, .report_jws = message->jws });
    }
}

static GError *
dispatch (LagClientSession *self, const LagMessage *message)
{
  if (message->type == LAG_MESSAGE_HELLO)
    return handle_hello (self, message);
  if (message->type == LAG_MESSAGE_ERROR)
    return handle_error (self, message);
  if (!is_open (self))
    return new_protocol_error (self, "did not begin with hello");
  if (message->type == LAG_MESSAGE_RTT)
    return handle_rtt (self, message);

  lag_client_load_handle (self->load, message);
  if (self->lease != NULL)
    handle_extension (self, message);

  return NULL;
}

static void
failed_cb (gpointer user_data, GError *error)
{
  LagClientSession *self = user_data;

  self->funcs->failed (self->remote.endpoint, error);
}

static void
message_cb (gpointer user_data, const LagMessage *message)
{
  LagClientSession *self = user_data;
  g_autoptr (GError) error = NULL;

  if (message->type == LAG_MESSAGE_UNKNOWN)
    return;

  self->silence_due_ms = lag_remote_now_ms (&self->remote) + SILENCE_MS;
  error = dispatch (self, message);
  if (error != NULL)
    failed_cb (self, error);
}

static void
watch_cb (gpointer user_data)
{
  LagClientSession *self = user_data;
  double now_ms = lag_remote_now_ms (&self->remote);
  g_autoptr (GError) error = NULL;

  if (now_ms >= self->silence_due_ms)
    {
      error = g_error_new (LAG_ERROR, is_open (self) ? LAG_ERROR_DROPPED : LAG_ERROR_TIMEOUT,
                           is_open (self) ? "%s has been silent for 15 s"
                                          : "%s took the connection, but did not say hello",
                           self->remote.door->name);
      failed_cb (self, error);
    }
  else if (self->lease != NULL && now_ms - self->renewed_ms >= RENEWAL_MS)
    {
      self->renewed_ms = now_ms;
      lag_control_send (self->remote.control, &(LagMessage){ .type = LAG_MESSAGE_RENEW });
    }
}

LagClientSession *
lag_client_session_new (const LagClientSessionSpec *spec, LagConnection *connection)
{
  static const LagControlFuncs control_funcs = { message_cb, failed_cb };
  LagClientSession *self = g_new0 (LagClientSession, 1);

  self->remote = (LagRemote){
    .context = spec->door->context,
    .endpoint = g_object_ref (spec->endpoint),
    .door = lag_door_ref (spec->door),
    .control = lag_control_new (spec->door, connection, &control_funcs, self),
    .session = spec->number,
    .min_rtt_ms = NAN,
  };
  self->funcs = spec->funcs;
  self->max_ms[LAG_DOWN] = spec->ticket->max_ms[LAG_DOWN];
  self->max_ms[LAG_UP] = spec->ticket->max_ms[LAG_UP];
  self->max_streams = spec->ticket->max_streams;
  self->requested_ms = spec->requested_ms;
  self->silence_due_ms = spec->hello_due_ms;
  self->last_stamp_ms = -1;
  self->watch = lag_alarm_new (self->remote.context, watch_cb, self);
  lag_alarm_set_interval (self->watch, WATCH_MS);
  return self;
}

void
lag_client_session_free (LagClientSession *self, GError *reason)
{
  lag_control_close (self->remote.control);
  lag_alarm_free (self->watch);

  if (self->load != NULL)
    lag_client_load_free (self->load, reason);
  if (self->lease != NULL)
    lag_client_lease_free (self->lease, reason);
  if (self->prober != NULL)
    lag_prober_free (self->prober, !g_error_matches (reason, G_IO_ERROR, G_IO_ERROR_CANCELLED));

  lag_door_unref (self->remote.door);
  g_object_unref (self->remote.endpoint);
  g_free (self);
}

LagClientLoad *
lag_client_session_get_load (LagClientSession *self)
{
  return self->load;
}

LagClientLease *
lag_client_session_get_lease (LagClientSession *self)
{
  return self->lease;
}

LagProber *
lag_client_session_get_prober (LagClientSession *self)
{
  return self->prober;
}

void
lag_client_session_request_report (LagClientSession *self)
{
  if (!self->signs)
    return;

  self->n_reports_awaited++;
  lag_control_send (self->remote.control, &(LagMessage){ .type = LAG_MESSAGE_REPORT });
}
