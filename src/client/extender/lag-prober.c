/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/extender/lag-prober.h"

#include <linux/sockios.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>

#include "client/extender/lag-alarm.h"
#include "wire/lag-datagram.h"

#define UPKEEP_MS 100
#define MAX_READS_PER_TURN 64

/* Scouts are UDP probes that are not recorded. They go quickly at first, and then now and again. */
#define SCOUTING_MS 500
#define SCOUT_AGAIN_MS 2000

/* A probe is lost once one of its flow that left this much later has been answered. */
#define OVERTAKEN_MS 250

/* UDP counts as blocked when it has lost this many probes in a row, while TCP answered as many. */
#define BLOCKED_AFTER 8

typedef enum
{
  WAY_UNKNOWN,
  WAY_UDP,
  WAY_WEBSOCKET,
} Way;

/* One role's probes. Its own source port makes it a flow of its own to a fair queue. */
typedef struct
{
  LagProber *prober;
  LagRole role;
  guint interval_ms;
  LagAlarm *alarm;
  GSocket *socket;
  GSource *source;
} Flow;

typedef struct
{
  guint32 seq;
  LagPing ping; /* Its fate is what we would say if no answer came. */
} Probe;

struct _LagProber
{
  const LagRemote *remote;
  Flow flows[LAG_N_ROLES];
  GArray *pending; /* Probe, oldest first. */
  LagAlarm *upkeep;
  gboolean active;
  guint32 next_seq;
  Way way;
  double first_scout_ms;
  double last_scout_ms;
  guint n_lost;  /* UDP probes, since the last UDP answer. */
  guint n_pongs; /* Over TCP, since the last UDP answer. */
};

static void
conclude (LagProber *self, guint index)
{
  LagEvent event = { .kind = LAG_EVENT_PING,
                     .ping = g_array_index (self->pending, Probe, index).ping };

  g_array_remove_index (self->pending, index);
  lag_remote_emit (self->remote, &event);
}

/* Returns the probe as it was sent, or one whose time is NAN if it was no longer awaited. */
static LagPing
conclude_answered (LagProber *self,
                   gint64 seq,
                   LagPingKind kind,
                   double arrived_ms,
                   double stamp_ms)
{
  for (guint i = 0; i < self->pending->len; i++)
    {
      Probe *probe = &g_array_index (self->pending, Probe, i);
      LagPing sent = probe->ping;

      if (probe->seq != seq || sent.kind != kind)
        continue;

      /* Only a step of the wall clock can put the kernel's stamp before the sending. */
      probe->ping.rtt_ms =
          (arrived_ms > sent.sent_ms ? arrived_ms : lag_remote_now_ms (self->remote)) -
          sent.sent_ms;
      probe->ping.stamp_ms = stamp_ms;
      probe->ping.fate = LAG_FATE_ANSWERED;
      conclude (self, i);
      return sent;
    }

  return (LagPing){ .sent_ms = NAN };
}

static void
handle_datagram (LagProber *self, const LagDatagram *answer, double arrived_ms)
{
  LagPing answered = conclude_answered (self, answer->seq, LAG_PING_UDP, arrived_ms,
                                        (double) answer->arrived_us / 1000);

  self->way = WAY_UDP;
  self->n_lost = self->n_pongs = 0;

  for (guint i = 0; i < self->pending->len;)
    {
      Probe *probe = &g_array_index (self->pending, Probe, i);
      gboolean udp = probe->ping.kind == LAG_PING_UDP;
      gboolean arrived;

      if (udp && probe->ping.fate != LAG_FATE_LOST_DOWN &&
          lag_datagram_tells_of (answer, probe->seq, &arrived))
        probe->ping.fate = arrived ? LAG_FATE_LOST_DOWN : LAG_FATE_LOST_UP;

      if (udp && probe->ping.role == answered.role &&
          probe->ping.sent_ms + OVERTAKEN_MS <= answered.sent_ms)
        conclude (self, i);
      else
        i++;
    }
}

/* How long the datagram just read had waited for this thread, which is no part of the path. */
static double
get_wait_ms (GSocket *socket)
{
  struct timespec stamp;
  gint64 stamp_us;

  if (ioctl (g_socket_get_fd (socket), SIOCGSTAMPNS, &stamp) != 0)
    return 0;

  stamp_us = stamp.tv_sec * G_USEC_PER_SEC + stamp.tv_nsec / 1000;
  return fmax ((double) (g_get_real_time () - stamp_us) / 1000, 0);
}

static gboolean
readable_cb (GSocket *socket, GIOCondition condition, gpointer user_data)
{
  LagProber *self = user_data;

  for (guint i = 0; i < MAX_READS_PER_TURN; i++)
    {
      guint8 data[LAG_DATAGRAM_SIZE + 1];
      gssize size = g_socket_receive (socket, (char *) data, sizeof data, NULL, NULL);
      double arrived_ms = lag_remote_now_ms (self->remote);
      LagDatagram answer;

      if (size < 0)
        break;

      lag_context_spend (self->remote->context, (gsize) size);
      if (lag_datagram_parse (&answer, data, (gsize) size) && answer.is_answer &&
          memcmp (answer.token, self->remote->hello.hello.udp_token, sizeof answer.token) == 0)
        handle_datagram (self, &answer, arrived_ms - get_wait_ms (socket));
    }

  return G_SOURCE_CONTINUE;
}

static gboolean
ensure_socket (Flow *flow)
{
  const LagRemote *remote = flow->prober->remote;

  if (flow->socket != NULL)
    return TRUE;

  if (remote->hello.hello.has_udp)
    flow->socket = lag_dial_udp (remote->context, remote->door->remote, NULL);
  if (flow->socket == NULL)
    return FALSE;

  /* The first question turns the kernel's stamps on. */
  get_wait_ms (flow->socket);
  flow->source = g_socket_create_source (flow->socket, G_IO_IN, NULL);
  g_source_set_callback (flow->source, G_SOURCE_FUNC (readable_cb), flow->prober, NULL);
  g_source_attach (flow->source, lag_context_get_ping_loop (remote->context));
  return TRUE;
}

/* A datagram that cannot leave is lost like any other. */
static void
send_datagram (Flow *flow, guint32 seq)
{
  const LagRemote *remote = flow->prober->remote;
  LagDatagram probe = { .seq = seq };
  guint8 data[LAG_DATAGRAM_SIZE];

  memcpy (probe.token, remote->hello.hello.udp_token, sizeof probe.token);
  lag_datagram_write (&probe, data);
  lag_context_spend (remote->context, sizeof data);
  g_socket_send (flow->socket, (const char *) data, sizeof data, NULL, NULL);
}

static void
probe_cb (gpointer user_data)
{
  Flow *flow = user_data;
  LagProber *self = flow->prober;
  gboolean udp = self->way == WAY_UDP && ensure_socket (flow);
  Probe probe = {
    .seq = self->next_seq,
    .ping = { .sent_ms = lag_remote_now_ms (self->remote),
              .rtt_ms = NAN,
              .stamp_ms = NAN,
              .kind = udp ? LAG_PING_UDP : LAG_PING_WEBSOCKET,
              .fate = LAG_FATE_LOST,
              .role = (guint8) flow->role,
              .session = self->remote->session },
  };

  if (self->way == WAY_UNKNOWN)
    return;

  if (udp)
    send_datagram (flow, probe.seq);
  else
    lag_control_send (self->remote->control,
                      &(LagMessage){ .type = LAG_MESSAGE_PROBE, .seq = probe.seq });

  self->next_seq++;
  g_array_append_val (self->pending, probe);
}

static void
scout (LagProber *self, double now_ms)
{
  Flow *flow = &self->flows[LAG_ROLE_NONE];

  if (isnan (self->first_scout_ms))
    self->first_scout_ms = now_ms;

  if (!ensure_socket (flow) ||
      now_ms - self->first_scout_ms > SCOUTING_MS + fmax (self->remote->min_rtt_ms, 0))
    self->way = WAY_WEBSOCKET;

  if (flow->socket != NULL &&
      (self->way == WAY_UNKNOWN || now_ms - self->last_scout_ms >= SCOUT_AGAIN_MS))
    {
      send_datagram (flow, self->next_seq++);
      self->last_scout_ms = now_ms;
    }
}

static void
upkeep_cb (gpointer user_data)
{
  LagProber *self = user_data;
  double now_ms = lag_remote_now_ms (self->remote);
  gboolean probing = FALSE;

  while (self->pending->len > 0 &&
         now_ms - g_array_index (self->pending, Probe, 0).ping.sent_ms >= LAG_PING_TIMEOUT_MS)
    {
      self->n_lost += g_array_index (self->pending, Probe, 0).ping.kind == LAG_PING_UDP;
      conclude (self, 0);
    }

  if (self->n_lost >= BLOCKED_AFTER && self->n_pongs >= BLOCKED_AFTER)
    self->way = WAY_WEBSOCKET;

  for (LagRole role = 0; role < LAG_N_ROLES; role++)
    probing |= self->flows[role].interval_ms > 0;

  if (probing && self->way != WAY_UDP)
    scout (self, now_ms);

  self->active = probing || self->pending->len > 0;
  if (!self->active)
    lag_alarm_set_interval (self->upkeep, 0);
}

LagProber *
lag_prober_new (const LagRemote *remote)
{
  LagProber *self = g_new0 (LagProber, 1);

  self->remote = remote;
  self->pending = g_array_new (FALSE, FALSE, sizeof (Probe));
  self->upkeep = lag_alarm_new (remote->context, upkeep_cb, self);
  self->first_scout_ms = NAN;
  for (LagRole role = 0; role < LAG_N_ROLES; role++)
    self->flows[role] =
        (Flow){ self, role, 0, lag_alarm_new (remote->context, probe_cb, &self->flows[role]) };

  return self;
}

void
lag_prober_free (LagProber *self, gboolean dropped)
{
  while (dropped && self->pending->len > 0)
    conclude (self, 0);

  for (Flow *flow = self->flows; flow < self->flows + LAG_N_ROLES; flow++)
    {
      lag_alarm_free (flow->alarm);
      if (flow->socket == NULL)
        continue;

      g_source_destroy (flow->source);
      g_source_unref (flow->source);
      g_object_unref (flow->socket);
    }

  lag_alarm_free (self->upkeep);
  g_array_unref (self->pending);
  g_free (self);
}

void
lag_prober_set_interval (LagProber *self, LagRole role, guint interval_ms)
{
  Flow *flow = &self->flows[role];

  if (flow->interval_ms == interval_ms)
    return;

  flow->interval_ms = interval_ms;
  lag_alarm_set_interval (flow->alarm, interval_ms);
  if (!self->active)
    {
      lag_alarm_set_interval (self->upkeep, UPKEEP_MS);
      upkeep_cb (self);
    }
}

void
lag_prober_handle_answer (LagProber *self, const LagMessage *answer)
{
  conclude_answered (self, answer->seq, LAG_PING_WEBSOCKET, lag_remote_now_ms (self->remote),
                     answer->at_ms);
}

void
lag_prober_note_pong (LagProber *self)
{
  self->n_pongs++;
}
