/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/host/lag-gateway.h"

#include <math.h>
#include "client/host/lag-knocker.h"

#define TRIES_A_WAY 6

/* After every way has failed, the gateway is left in peace for this long. */
#define REST_MS 60000.0

/* Linux sends "port unreachable" to one host once a second at most. */
#define UDP_INTERVAL_MS 1100.0

/* When TCP sends an unanswered SYN again. */
#define SYN_RETRY_MS 1000.0

struct _LagGateway
{
  LagKnocker *knocker;
  GSocketAddress *address;
  double interval_ms;
  double due_ms;
  LagKnockWay way;
  guint tries;
  double answering_since_ms; /* NAN while no way has worked. */
  double last_rtt_ms;
};

LagGateway *
lag_gateway_new (LagContext *context, GSocketAddress *address, double interval_ms)
{
  LagGateway *self = g_new0 (LagGateway, 1);

  self->knocker = lag_knocker_new (context);
  self->address = g_object_ref (address);
  self->interval_ms = interval_ms;
  self->answering_since_ms = NAN;
  self->last_rtt_ms = NAN;
  return self;
}

void
lag_gateway_free (LagGateway *self)
{
  lag_knocker_free (self->knocker);
  g_object_unref (self->address);
  g_free (self);
}

static void
record (LagGateway *self, const LagKnock *knock, LagTrace *trace)
{
  LagPing ping = { knock->sent_ms, knock->rtt_ms, NAN, LAG_PING_GATEWAY, LAG_FATE_ANSWERED };

  if (isnan (self->answering_since_ms) && !isnan (knock->rtt_ms))
    {
      self->answering_since_ms = knock->sent_ms;
      self->way = knock->way;
    }
  if (knock->way != self->way || !(knock->sent_ms >= self->answering_since_ms))
    return;

  /* A queue grows through the values between. A leap to a second is a lost SYN, sent again. */
  if (knock->way == LAG_KNOCK_TCP && ping.rtt_ms >= SYN_RETRY_MS &&
      ping.rtt_ms >= self->last_rtt_ms + SYN_RETRY_MS * 0.8)
    ping.rtt_ms = NAN;

  if (isnan (ping.rtt_ms))
    ping.fate = LAG_FATE_LOST;
  else
    self->last_rtt_ms = ping.rtt_ms;
  lag_trace_add_ping (trace, &ping);
}

void
lag_gateway_tick (LagGateway *self, double now_ms, LagTrace *trace)
{
  gboolean sent = FALSE;
  LagKnock knock;

  while (lag_knocker_pop (self->knocker, &knock))
    record (self, &knock, trace);

  if (now_ms < self->due_ms)
    return;

  sent = lag_knocker_send (self->knocker, self->way, self->address, NULL);
  self->due_ms = fmax (self->due_ms + self->interval_ms, now_ms + self->interval_ms / 2);
  if (self->way == LAG_KNOCK_UDP)
    self->due_ms = now_ms + UDP_INTERVAL_MS;

  if (isnan (self->answering_since_ms) && (!sent || ++self->tries == TRIES_A_WAY))
    {
      self->tries = 0;
      self->way = (self->way + 1) % LAG_N_KNOCK_WAYS;
      self->due_ms = now_ms + (self->way == LAG_KNOCK_ICMP ? REST_MS : 0);
    }
}
