/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-solo-private.h"

#include <glib/gi18n.h>

/* LibreQoS's Virtual Household: 30 s in all, pings alone and then four roles together. */
#define IDLE_MS 6000.0
#define BUSY_MS 24000.0
#define PROBE_INTERVAL_MS 150
#define BURST_MS 2500.0
#define BURST_PERIOD_MS 6000.0

/* Lets the last probes come back before the sessions close. */
#define TAIL_MS 1500.0

/* A paced block is one frame: 20 ms of the game or the call. */
static const LagTransferSpec traffic[LAG_N_ROLES] = {
  [LAG_ROLE_GAMER] = { LAG_UP, 1, 640, 0.256 },
  [LAG_ROLE_CALL] = { LAG_UP, 1, 6250, 2.5 },
  [LAG_ROLE_STREAM] = { LAG_DOWN, 1, 65536, 25 },
  [LAG_ROLE_DOWNLOAD] = { LAG_DOWN, 4, 65536, NAN },
};

typedef struct
{
  LagSolo solo;
  LagPlanFlow *flows[LAG_N_ROLES];
} Household;

static void
start_role (Household *self, LagRole role)
{
  LagPlan *plan = &self->solo.plan;
  LagTransferSpec spec = traffic[role];

  if (role == LAG_ROLE_DOWNLOAD && plan->options->streams > 0)
    spec.streams = MIN (plan->options->streams, LAG_MAX_STREAMS - 1);
  self->flows[role] = lag_plan_start_flow (plan, self->solo.main, &spec);
  self->flows[role]->record->role = role;
}

static void
step_busy (Household *self, double elapsed_ms)
{
  LagPlan *plan = &self->solo.plan;
  LagPlanFlow *burst = self->flows[LAG_ROLE_STREAM];
  gboolean capped = FALSE;

  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    {
      if (self->flows[role]->error != NULL)
        {
          lag_solo_fail (&self->solo, self->flows[role]->error);
          return;
        }
      capped |= self->flows[role]->record->capped;
    }

  if (elapsed_ms >= BUSY_MS || capped)
    {
      lag_plan_stop_flows (plan);
      lag_plan_begin_phase (plan, LAG_PHASE_DRAIN, self->solo.main);
      self->solo.checkpoint_ms = plan->now_ms;
      self->solo.scored = TRUE;
    }
  else if (plan->now_ms >= burst->asked_ms + BURST_PERIOD_MS)
    {
      lag_plan_stop_flow (plan, burst);
      start_role (self, LAG_ROLE_STREAM);
    }
  else if (plan->now_ms >= burst->record->start_ms + BURST_MS)
    lag_plan_stop_flow (plan, burst);
}

static void
step (LagPlan *plan)
{
  Household *self = (Household *) plan;
  LagSoloVerdict verdict = lag_solo_step (&self->solo);
  const LagPhase *phase = NULL;
  double elapsed_ms = 0;

  if (verdict == LAG_SOLO_WAIT)
    return;

  /* The baseline is short, so an interruption runs both halves again. */
  if (verdict != LAG_SOLO_GO)
    lag_plan_begin_phase (plan, self->solo.scored ? LAG_PHASE_DRAIN : LAG_PHASE_IDLE,
                          self->solo.main);

  lag_plan_peer_probe (self->solo.main, LAG_ROLE_NONE, 0);
  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    lag_plan_peer_probe (self->solo.main, role, PROBE_INTERVAL_MS);

  phase = lag_plan_get_phase (plan);
  elapsed_ms = plan->now_ms - phase->start_ms;
  if (phase->kind == LAG_PHASE_HOUSEHOLD)
    {
      lag_plan_say (plan, "%s", _ ("Gaming, calling, streaming and downloading at once"));
      lag_plan_expect (plan, BUSY_MS + TAIL_MS - elapsed_ms);
      step_busy (self, elapsed_ms);
    }
  else if (phase->kind == LAG_PHASE_DRAIN)
    {
      lag_plan_expect (plan, TAIL_MS - elapsed_ms);
      if (elapsed_ms >= TAIL_MS)
        lag_plan_finish (plan, LAG_STATUS_COMPLETE, NULL);
    }
  else if (elapsed_ms < IDLE_MS)
    {
      lag_plan_say (plan, "%s", _ ("Measuring idle latency"));
      lag_plan_expect (plan, IDLE_MS + BUSY_MS + TAIL_MS - elapsed_ms);
    }
  else
    {
      lag_plan_begin_phase (plan, LAG_PHASE_HOUSEHOLD, self->solo.main);
      for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
        start_role (self, role);
    }
}

const LagPlanClass lag_household_class = { sizeof (Household), step, lag_solo_interrupt };
