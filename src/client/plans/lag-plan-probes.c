/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#define G_LOG_DOMAIN "lagsight-plan"

#include "config.h"

#include "client/plans/lag-plan-private.h"

#include <math.h>

#include "analysis/lag-score.h"
#include "recording/lag-rates.h"
#include "wire/lag-datagram.h"

/* The probes beside the methods' own, which measure loss. */

/* All probes together stay within this share of the slower direction. */
#define MAX_SHARE 0.02
#define HEADER_BYTES 28
#define SMALL_BITS (8.0 * (LAG_DATAGRAM_SIZE + HEADER_BYTES))
#define LARGE_BITS (8.0 * (LAG_DATAGRAM_LARGE_SIZE + HEADER_BYTES))
#define ECHO_BITS (8.0 * 36)

#define LARGE_INTERVAL_MS 100
#define LONGEST_LARGE_INTERVAL_MS 500
#define MIN_LARGE_MBPS 1.0
#define ECHO_INTERVAL_MS 20

#define PLANNING_MS 250.0
#define ENOUGH_LARGE_ANSWERS 3

/* Dense probes do harm when this share of them is lost between answers: some networks limit UDP by
 * the packet. So much loss needs no more probes to be measured. */
#define HARMFUL_SHARE 0.2
#define HARM_WINDOW_MS 1500.0
#define MIN_HARM_PROBES 50
#define STALL_MS 250.0

/* A host rations its echoes when TCP should have met this many losses too, and met a quarter. */
#define RATIONING_LOSSES 8.0
#define ECHO_PATIENCE_MS 3000.0
#define ECHO_TRIES 4.0
#define JUDGING_MS 1000.0

static const LagPing *
get_ping (const LagPlanServer *server, guint index)
{
  return &g_array_index (server->record->trace.pings, LagPing, index);
}

gboolean
lag_plan_can_echo (const LagPlan *self, const LagPlanServer *server)
{
  return self->setup.host != NULL && server->state == LAG_PLAN_SERVER_OPEN &&
         server->remote != NULL && !lag_plan_server_can (server, LAG_CAN_DENSE) &&
         server->loss.echoes != LAG_MAYBE_NO;
}

static gboolean
can_probe (const LagPlan *self, const LagPlanServer *server, LagPingKind kind)
{
  static const LagAbilities needed[LAG_N_PING_KINDS] = {
    [LAG_PING_DENSE] = LAG_CAN_DENSE,
    [LAG_PING_LARGE] = LAG_CAN_LARGE,
    [LAG_PING_FOREIGN] = LAG_CAN_IETF,
    [LAG_PING_SELF] = LAG_CAN_IETF,
  };

  if (kind == LAG_PING_ICMP)
    return lag_plan_can_echo (self, server);
  return needed[kind] != 0 && lag_plan_server_can (server, needed[kind]);
}

void
lag_plan_probe_extra (LagPlan *self, LagPlanServer *server, LagPingKind kind, guint interval_ms)
{
  if (!can_probe (self, server, kind))
    interval_ms = 0;
  if (server->extra_interval_ms[kind] == interval_ms)
    return;

  g_debug ("%.0f ms: %s probes to %s every %u ms", self->now_ms,
           lag_names_get_id (&lag_ping_kind_names, kind), server->record->host, interval_ms);
  server->extra_interval_ms[kind] = interval_ms;
  if (kind != LAG_PING_ICMP)
    lag_endpoint_set_extra_probes (server->endpoint, kind, interval_ms);
  else if (self->setup.host->echo (server->endpoint, server->remote, interval_ms,
                                   self->setup.user_data))
    server->loss.echo_since_ms = self->now_ms;
  else
    server->loss.echoes = LAG_MAYBE_NO;
}

void
lag_plan_stop_extra_probes (LagPlan *self, LagPlanServer *server)
{
  for (LagPingKind kind = LAG_PING_DENSE; kind < LAG_N_PING_KINDS; kind++)
    lag_plan_probe_extra (self, server, kind, 0);
}

gboolean
lag_plan_server_takes_echo (LagPlanServer *server, const LagPing *ping)
{
  if (server->loss.echoes == LAG_MAYBE_UNKNOWN && ping->fate == LAG_FATE_ANSWERED)
    server->loss.echoes = LAG_MAYBE_YES;
  return server->loss.echoes == LAG_MAYBE_YES;
}

/* Loss on the line falls on both alike. Only pings from between two answers over TCP are compared,
 * which leaves out cuts, and those whose fate is still open. */
static gboolean
rations_echoes (const LagPlanServer *server)
{
  double n_echoes = 0, n_lost = 0, n_tcp = 0, n_resent = 0;
  guint n_new_echoes = 0, n_new_lost = 0;
  double answered_ms = NAN;
  double expected;

  for (guint i = 0; i < server->record->trace.pings->len; i++)
    {
      const LagPing *ping = get_ping (server, i);

      if (ping->kind == LAG_PING_ICMP)
        {
          n_new_echoes++;
          n_new_lost += ping->fate != LAG_FATE_ANSWERED;
        }
      else if (ping->kind != LAG_PING_SERVER && ping->fate == LAG_FATE_RESENT)
        n_resent++;
      else if (ping->kind != LAG_PING_SERVER && ping->fate == LAG_FATE_ANSWERED)
        {
          gboolean unbroken = ping->sent_ms + ping->rtt_ms - answered_ms <
                              1.5 * server->probe_interval_ms[LAG_ROLE_NONE] + STALL_MS;

          n_echoes += unbroken ? n_new_echoes : 0;
          n_lost += unbroken ? n_new_lost : 0;
          n_new_echoes = n_new_lost = 0;
          answered_ms = ping->sent_ms + ping->rtt_ms;
          n_tcp++;
        }
    }

  expected = (n_tcp + n_resent) * n_lost / n_echoes;
  return expected >= RATIONING_LOSSES && n_resent <= expected / 4;
}

static void
forget_echoes (LagPlanServer *server)
{
  GArray *pings = server->record->trace.pings;
  guint n_kept = 0;

  for (guint i = 0; i < pings->len; i++)
    if (get_ping (server, i)->kind != LAG_PING_ICMP)
      g_array_index (pings, LagPing, n_kept++) = *get_ping (server, i);
  g_array_set_size (pings, n_kept);
}

void
lag_plan_watch_echoes (LagPlan *self)
{
  for (guint i = 0; i < self->servers->len; i++)
    {
      LagPlanServer *server = lag_plan_get_server (self, i);
      guint interval_ms = server->extra_interval_ms[LAG_PING_ICMP];
      double patience_ms = fmax (ECHO_PATIENCE_MS, ECHO_TRIES * interval_ms);

      if (interval_ms == 0 || self->now_ms < server->loss.echo_judged_ms + JUDGING_MS)
        continue;

      server->loss.echo_judged_ms = self->now_ms;
      if (server->loss.echoes == LAG_MAYBE_UNKNOWN
              ? server->heard_ms > server->loss.echo_since_ms + patience_ms
              : rations_echoes (server))
        {
          server->loss.echoes = LAG_MAYBE_NO;
          lag_plan_probe_extra (self, server, LAG_PING_ICMP, 0);
          forget_echoes (server);
        }
    }
}

/* NAN unless there are at least `enough` answers. */
static double
get_fastest_ms (const LagPlanServer *server,
                LagPingKind kind,
                double start_ms,
                double end_ms,
                guint enough)
{
  double fastest_ms = NAN;
  guint n_answers = 0;

  for (guint i = lag_trace_find (&server->record->trace, start_ms),
             end = lag_trace_find (&server->record->trace, end_ms);
       i < end; i++)
    if (get_ping (server, i)->kind == kind && get_ping (server, i)->fate == LAG_FATE_ANSWERED)
      {
        fastest_ms = fmin (fastest_ms, get_ping (server, i)->rtt_ms);
        n_answers++;
      }
  return n_answers >= enough ? fastest_ms : (double) NAN;
}

/* On an idle line a large probe takes longer than a small one by the time that its extra bytes need
 * in both directions. So neither is slower than this. */
static double
estimate_least_mbps (const LagPlan *self, const LagPlanServer *server)
{
  const LagPhase *idle = lag_recording_find_phase (self->recording, LAG_PHASE_IDLE);
  double start_ms = idle != NULL ? idle->start_ms : self->now_ms;
  double end_ms = idle != NULL ? fmin (idle->end_ms, self->now_ms) : self->now_ms;
  double extra_ms =
      get_fastest_ms (server, LAG_PING_LARGE, start_ms, end_ms, ENOUGH_LARGE_ANSWERS) -
      get_fastest_ms (server, LAG_PING_UDP, start_ms, end_ms, 1);

  return extra_ms <= 0 ? (double) INFINITY : (LARGE_BITS - SMALL_BITS) / extra_ms / 1000;
}

/* What has been measured, or else stated, or else estimated; NAN while nothing is known. */
static double
get_slower_mbps (const LagPlan *self, const LagPlanServer *server)
{
  static const LagPhaseKind warmups[] = { LAG_PHASE_DOWN_WARMUP, LAG_PHASE_UP_WARMUP };
  const LagRecording *recording = self->recording;
  double least_mbps = estimate_least_mbps (self, server);
  double known_mbps = NAN;
  guint n_known = 0;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagPhase *warmup = lag_recording_find_phase (recording, warmups[direction]);
      double mbps =
          fmin (recording->line.line_mbps[direction], recording->line.shaper_mbps[direction]);

      if (warmup != NULL && !isnan (warmup->end_ms))
        mbps = lag_rates_mean_mbps (recording, direction, warmup->start_ms + LAG_WARMUP_IGNORED_MS,
                                    warmup->end_ms);
      known_mbps = fmin (known_mbps, mbps);
      n_known += isnan (mbps) ? 0 : 1;
    }

  if (n_known == 0)
    return least_mbps;
  /* What the known direction does not account for is the other's. */
  if (n_known == 1 && known_mbps > least_mbps)
    return fmin (known_mbps, 1 / (1 / least_mbps - 1 / known_mbps));
  return known_mbps;
}

static gboolean
loses_heavily (const LagPlan *self, const LagPlanServer *server)
{
  const LagTrace *trace = &server->record->trace;
  double answered_ms = NAN;
  guint n_probes = 0, n_lost = 0, n_in_a_row = 0;

  for (guint i = lag_trace_find (trace, self->now_ms - 2 * HARM_WINDOW_MS);
       i < lag_trace_find (trace, self->now_ms - HARM_WINDOW_MS / 2); i++)
    {
      const LagPing *ping = get_ping (server, i);

      if (ping->kind != LAG_PING_DENSE && ping->kind != LAG_PING_UDP)
        continue;
      if (ping->fate != LAG_FATE_ANSWERED)
        {
          n_in_a_row++;
          continue;
        }

      if (ping->sent_ms < answered_ms + STALL_MS)
        {
          n_lost += n_in_a_row;
          n_probes += n_in_a_row + 1;
        }
      answered_ms = ping->sent_ms;
      n_in_a_row = 0;
    }
  return n_probes >= MIN_HARM_PROBES && n_lost > HARMFUL_SHARE * n_probes;
}

static gboolean
builds_queue (const LagPlan *self, const LagPlanServer *server, const LagPhase *idle)
{
  return get_fastest_ms (server, LAG_PING_UDP, fmax (self->now_ms - HARM_WINDOW_MS, idle->start_ms),
                         INFINITY, 1) >
         get_fastest_ms (server, LAG_PING_UDP, idle->start_ms, INFINITY, 1) + LAG_BLOAT_MS;
}

static gboolean
is_scored (LagPhaseKind kind)
{
  return kind == LAG_PHASE_IDLE || kind == LAG_PHASE_DOWN || kind == LAG_PHASE_UP ||
         kind == LAG_PHASE_BOTH || kind == LAG_PHASE_DOWN_CHECK || kind == LAG_PHASE_UP_CHECK ||
         lag_phase_is_trial (kind);
}

/* The fewest large probes come first, then the dense ones, and then more large ones. A line of
 * unknown speed gets dense probes, since even at 256 kbit/s each has left before the next comes. */
static void
share_out (LagPlan *self, LagPlanServer *server, double mbps)
{
  static const guint dense_intervals_ms[] = { 10, 17, 25 };
  double method_bits = SMALL_BITS / MAX (server->probe_interval_ms[LAG_ROLE_NONE], 50);
  gboolean large = lag_plan_server_can (server, LAG_CAN_LARGE) && !(mbps < MIN_LARGE_MBPS);
  /* In bits for each millisecond. */
  double room = MAX_SHARE * mbps * 1000 - (large ? LARGE_BITS / LONGEST_LARGE_INTERVAL_MS : 0);
  guint dense_ms = 0;
  double large_ms;

  for (gsize i = G_N_ELEMENTS (dense_intervals_ms); i-- > 0 && !server->loss.dense_harms;)
    if (!(SMALL_BITS / dense_intervals_ms[i] > room))
      dense_ms = dense_intervals_ms[i];
  room -= dense_ms > 0 ? SMALL_BITS / dense_ms : method_bits;

  /* Whole steps, since every change starts the timer anew. */
  large_ms = LARGE_BITS / (LARGE_BITS / LONGEST_LARGE_INTERVAL_MS +
                           (server->loss.dense_harms ? 0 : fmax (room, 0)));
  large_ms = fmin (fmax (ceil (large_ms / LARGE_INTERVAL_MS), 1) * LARGE_INTERVAL_MS,
                   LONGEST_LARGE_INTERVAL_MS);

  lag_plan_probe_extra (self, server, LAG_PING_DENSE, dense_ms);
  lag_plan_probe_extra (self, server, LAG_PING_LARGE, large ? (guint) large_ms : 0);
}

void
lag_plan_measure_loss (LagPlan *self, LagPlanServer *server)
{
  const LagPhase *phase = lag_plan_get_phase (self);
  double mbps;

  if (phase == NULL)
    {
      lag_plan_stop_extra_probes (self, server);
      return;
    }
  if (phase->start_ms == server->loss.phase_ms &&
      self->now_ms < server->loss.planned_ms + PLANNING_MS)
    return;
  server->loss.phase_ms = phase->start_ms;
  server->loss.planned_ms = self->now_ms;
  mbps = get_slower_mbps (self, server);

  /* Pings over TCP take the other half of the share. */
  lag_plan_probe_extra (
      self, server, LAG_PING_ICMP,
      ECHO_INTERVAL_MS *
          (guint) fmin (
              fmax (ceil (ECHO_BITS / (MAX_SHARE / 2 * mbps * 1000) / ECHO_INTERVAL_MS), 1), 10));

  if (server->extra_interval_ms[LAG_PING_DENSE] > 0)
    server->loss.dense_harms |=
        loses_heavily (self, server) ||
        (isnan (mbps) && phase->kind == LAG_PHASE_IDLE && builds_queue (self, server, phase));

  if (is_scored (phase->kind))
    share_out (self, server, mbps);
  else
    {
      lag_plan_probe_extra (self, server, LAG_PING_DENSE, 0);
      lag_plan_probe_extra (self, server, LAG_PING_LARGE, 0);
    }
}
