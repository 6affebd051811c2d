/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "forwarder-link.h"

#include <math.h>
#include <netinet/in.h>

#define UDP_BURST_S 0.5
#define THROTTLE_BUFFER_US 50000
#define TRAFFIC_MEMORY_US 200000

static gboolean
pass_udp_limit (const Link *self, Side *side, const Packet *packet)
{
  if (self->udp_per_s == 0 || packet->protocol != IPPROTO_UDP)
    return TRUE;

  side->udp_spent -= (packet->due_us - side->udp_spent_at_us) / 1e6 * self->udp_per_s;
  side->udp_spent = MAX (0, side->udp_spent);
  side->udp_spent_at_us = packet->due_us;
  if (side->udp_spent > self->udp_per_s * UDP_BURST_S)
    return FALSE;

  side->udp_spent++;
  return TRUE;
}

static gboolean
is_ping (const Packet *packet)
{
  return packet->protocol == IPPROTO_TCP
             ? packet->tcp_payload > 0 && packet->tcp_payload < MIN_LOAD_PAYLOAD
             : packet->protocol != IPPROTO_UDP;
}

static gboolean
pass_line (Link *self, Side *side, Packet *packet)
{
  double *flow_clear_us = &side->flow_clear_us[packet->client_port];

  /* As in fq_codel, a flow with nothing queued goes first. */
  gboolean sparse = *flow_clear_us <= packet->due_us && packet->tcp_payload < MIN_LOAD_PAYLOAD;

  side->pings_offered += is_ping (packet) ? 1 : 0;
  if (self->cut || g_random_double_range (0, 100) < side->loss_percent ||
      !pass_udp_limit (self, side, packet))
    return FALSE;

  if ((self->flow_queueing && sparse) || (double) packet->size <= self->priority_bytes)
    {
      queue_overtake (&side->queue, packet);
      return TRUE;
    }

  if (!queue_pass (&side->queue, packet))
    {
      side->udp_overflowed += packet->protocol == IPPROTO_UDP;
      side->pings_overflowed += is_ping (packet) ? 1 : 0;
      return FALSE;
    }

  *flow_clear_us = packet->due_us;
  return TRUE;
}

static gboolean
pass_throttle (const Link *self, Side *side, Packet *packet)
{
  double *free_at_us = &side->flow_throttled_us[packet->client_port];

  if (self->flow_mbps == 0 || packet->protocol != IPPROTO_TCP)
    return TRUE;
  if (*free_at_us > packet->due_us + THROTTLE_BUFFER_US)
    return FALSE;

  packet->due_us = MAX (packet->due_us, *free_at_us);
  *free_at_us = packet->due_us + (double) packet->size * 8 / self->flow_mbps;
  return TRUE;
}

/* An answer to a port that is no longer bound reaches one on which the client does not listen. */
static void
translate (const Link *self, Packet *packet)
{
  if (self->rebind_s > 0 && packet->protocol == IPPROTO_UDP)
    packet_set_client_port (
        packet, (guint16) (packet->client_port ^ (guint) (packet->due_us / 1e6 / self->rebind_s)));
}

static gboolean
pass_path (Link *self, Side *side, Packet *packet)
{
  translate (self, packet);

  return pass_throttle (self, side, packet) &&
         queue_pass (&self->paths[packet->server].queues[packet->direction], packet);
}

static double
get_shift_us (const Link *self, double now_us)
{
  double n_periods;

  if (self->shifts_ms->len == 0)
    return 0;

  n_periods = ceil ((now_us / 1e6 - self->stalls.first_s) / self->stalls.period_s);
  return 1000 *
         g_array_index (self->shifts_ms, double, (guint) MAX (0, n_periods) % self->shifts_ms->len);
}

static double
get_sleep_us (Link *self, const Packet *packet)
{
  if (self->wake_mbps == 0)
    return 0;

  self->traffic_mbps *= exp ((self->traffic_at_us - packet->due_us) / TRAFFIC_MEMORY_US);
  self->traffic_mbps += (double) packet->size * 8 / TRAFFIC_MEMORY_US;
  self->traffic_at_us = packet->due_us;
  if (packet->direction == UP || self->traffic_mbps >= self->wake_mbps)
    return 0;

  return self->beacon_ms * 1000 - fmod (packet->due_us, self->beacon_ms * 1000);
}

/* The delays that are no queue. */
static void
hold (Link *self, Side *side, Packet *packet)
{
  double hold_us = g_random_double () * side->jitter_ms * 1000 +
                   get_shift_us (self, packet->due_us) / 2 + get_sleep_us (self, packet);

  side->released_at_us = MAX (side->released_at_us, packet->due_us + hold_us);
  side->held_us = side->released_at_us - packet->due_us;
  packet->due_us = side->released_at_us;
}

gboolean
link_advance (Link *self, Packet *packet)
{
  Side *side = &self->sides[packet->direction];
  Stage first = packet->direction == UP ? LINE_QUEUE : PATH_QUEUE;
  guint udp = packet->protocol == IPPROTO_UDP;

  if (packet->stage == HOLD)
    {
      hold (self, side, packet);
      packet->stage = DELIVERY;
      return TRUE;
    }

  side->udp_offered += udp && packet->stage == first;
  if (!(packet->stage == LINE_QUEUE ? pass_line : pass_path) (self, side, packet))
    {
      side->udp_dropped += udp;
      return FALSE;
    }

  if (packet->stage == first)
    {
      packet->stage = first == LINE_QUEUE ? PATH_QUEUE : LINE_QUEUE;
      packet->due_us += self->paths[packet->server].round_trip_ms * 1000 / 2;
    }
  else if (side->jitter_ms > 0 || self->shifts_ms->len > 0 || self->wake_mbps > 0)
    packet->stage = HOLD;
  else
    packet->stage = DELIVERY;

  return TRUE;
}
