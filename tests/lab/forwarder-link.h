/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "forwarder-queue.h"

#define N_PATHS 256

/* The way to one server, beyond the line. */
typedef struct
{
  double round_trip_ms;
  Queue queues[N_DIRECTIONS];
} Path;

/* One direction of the line. */
typedef struct
{
  Queue queue;
  double loss_percent;
  double jitter_ms; /* Each packet is held for up to this long, and none overtakes another. */

  double udp_spent; /* What the limit's token bucket lacks. */
  double udp_spent_at_us;
  double released_at_us;             /* When the last packet that was held goes on. */
  double flow_clear_us[N_PORTS];     /* By client port: when its last packet will have left. */
  double flow_throttled_us[N_PORTS]; /* The same, for its throttle. */

  double held_us; /* For how long the last packet was. */
  guint udp_offered;
  guint udp_dropped;
  guint udp_overflowed; /* Those of the dropped that the queue dropped. */
  guint pings_offered;  /* The same for ICMP and small TCP segments, as plain HTTP servers get. */
  guint pings_overflowed;
} Side;

/* What happens to a packet between the two devices. It reads no clock. A setting of 0 is off. */
typedef struct
{
  Side sides[N_DIRECTIONS];
  Path paths[N_PATHS];
  gboolean cut;

  Stalls stalls;
  GArray *shifts_ms; /* Added to the round trip, each in turn, from one period's stalls on. */
  gboolean flow_queueing;
  double priority_bytes; /* Packets up to this size pass the queue. */
  double udp_per_s;      /* In each direction. */
  double flow_mbps;      /* For each TCP connection. */
  double rebind_s;       /* So often, a NAT gives every UDP socket another port. */
  double wake_mbps;      /* With less traffic, a radio receives only at each beacon. */
  double beacon_ms;

  double traffic_mbps;
  double traffic_at_us;
} Link;

/* Takes the packet through its stage, and sets the next with its time. Returns FALSE for a drop. */
gboolean link_advance (Link *self, Packet *packet);
