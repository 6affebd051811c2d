/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/instruments/lag-instrument.h"

#include <math.h>
#include "client/transport/lag-host-pinger.h"

/* Pings the next hop, in the first way that it answers. A gateway that answers none is not
 * measured, rather than lossy. */

/* The port to aim at: "discard", which routers keep closed and refuse at once. */
#define PORT 9
#define TRIES_A_WAY 6

/* After every way has failed, the gateway is left in peace for this long. */
#define REST_MS 60000.0

/* Linux sends "port unreachable" to one host once a second at most. */
#define UDP_INTERVAL_MS 1100.0

typedef struct
{
  LagHostPinger *pinger;
  GSocketAddress *address;
  double due_ms;
  LagHostPingWay way;
  guint tries;
  double answering_since_ms; /* NAN while no way has worked. */
  double last_rtt_ms;
} Gateway;

/* A tunnel's next hop is its far end, which is not the user's router. */
static gboolean
start (gpointer state, LagScene *scene)
{
  Gateway *self = state;

  scene->router_is_rationed = FALSE;
  if (scene->route.gateway.size == 0 || scene->interface.medium == LAG_MEDIUM_TUNNEL)
    return FALSE;

  self->pinger = lag_host_pinger_new (scene->context);
  self->address = lag_route_dup_gateway (&scene->route, PORT);
  self->answering_since_ms = NAN;
  self->last_rtt_ms = NAN;
  return TRUE;
}

static void
stop (gpointer state)
{
  Gateway *self = state;

  lag_host_pinger_free (self->pinger);
  g_object_unref (self->address);
}

static void
record (Gateway *self, const LagHostPing *outcome, LagTrace *trace)
{
  LagPing ping = { outcome->sent_ms, outcome->rtt_ms, NAN, LAG_PING_GATEWAY, LAG_FATE_ANSWERED };

  if (isnan (self->answering_since_ms) && !isnan (outcome->rtt_ms))
    {
      self->answering_since_ms = outcome->sent_ms;
      self->way = outcome->way;
    }
  if (outcome->way != self->way || !(outcome->sent_ms >= self->answering_since_ms))
    return;

  /* A queue grows through the values between. A leap to a second is a lost SYN, sent again. */
  if (outcome->way == LAG_HOST_PING_TCP && ping.rtt_ms >= LAG_SYN_RETRY_MS &&
      ping.rtt_ms >= self->last_rtt_ms + LAG_SYN_RETRY_MS * 0.8)
    ping.rtt_ms = NAN;

  if (isnan (ping.rtt_ms))
    ping.fate = LAG_FATE_LOST;
  else
    self->last_rtt_ms = ping.rtt_ms;
  lag_trace_add_ping (trace, &ping);
}

static void
sample (gpointer state, LagScene *scene, double span_ms)
{
  Gateway *self = state;
  double now_ms = scene->now_ms;
  double interval_ms = scene->gateway_interval_ms;
  gboolean sent = FALSE;
  LagHostPing outcome;

  while (lag_host_pinger_pop (self->pinger, &outcome))
    record (self, &outcome, &scene->recording->gateway);

  if (now_ms < self->due_ms)
    return;

  scene->router_is_rationed = self->way == LAG_HOST_PING_UDP;
  sent = lag_host_pinger_send (self->pinger, self->way, self->address, NULL);
  self->due_ms = fmax (self->due_ms + interval_ms, now_ms + interval_ms / 4);
  if (self->way == LAG_HOST_PING_UDP)
    self->due_ms = now_ms + UDP_INTERVAL_MS;

  if (isnan (self->answering_since_ms) && (!sent || ++self->tries == TRIES_A_WAY))
    {
      self->tries = 0;
      self->way = (self->way + 1) % LAG_N_HOST_PING_WAYS;
      self->due_ms = now_ms + (self->way == LAG_HOST_PING_ICMP ? REST_MS : 0);
    }
}

const LagInstrument lag_gateway_instrument = {
  .size = sizeof (Gateway),
  .per_route = TRUE,
  .start = start,
  .sample = sample,
  .stop = stop,
};
