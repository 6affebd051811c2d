/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-plan-private.h"

#include <glib/gi18n.h>
#include "client/plans/lag-gauge.h"
#include "measure/lag-series.h"

/* The schedule of lag.dev's method, version 3. */
#define FIRST_LOAD_MS 5000.0
#define LOAD_PERIOD_MS 15000.0
#define WINDOW_MS 5000.0
#define DRAIN_MS 3500.0
#define STREAMS 4

/* A server's own pings take turns, and on a long or bloated path are too few to follow a load. */
#define LOAD_PROBE_INTERVAL_MS 40

#define MAX_DRAIN_MS 12000.0
#define MAX_START_MS 10000.0
#define MAX_LOAD_MS 30000.0
#define LOAD_AND_DRAIN_MS (2 * WINDOW_MS + DRAIN_MS + 500)

typedef struct
{
  LagPlan plan;

  LagPlanPeer *peer; /* The one under load, or NULL. */
  double asked_ms;
  LagPlanFlow *flows[LAG_N_DIRECTIONS];
  LagCalibrator calibrator;

  LagPlanPeer *last_peer; /* Of the last load that moved anything, with its start and end. */
  double last_start_ms;
  double last_end_ms;
  double first_start_ms;
  double free_ms;  /* Since when a load could have run, had a server been ready. */
  guint n_started; /* The servers whose place in the order is settled. */
} World;

static gboolean
is_pending (const LagPlanPeer *peer)
{
  return !peer->loaded && peer->record->error == NULL;
}

static gboolean
has_begun (const World *self)
{
  return self->flows[LAG_DOWN] != NULL && !isnan (self->flows[LAG_DOWN]->record->start_ms);
}

/* A load that moved nothing leaves no trace, and does not hold up the next one. */
static void
end_load (World *self)
{
  LagPlan *plan = &self->plan;
  GArray *phases = plan->recording->phases;

  lag_plan_stop_flows (plan);
  lag_plan_end_phase (plan, plan->now_ms);
  if (has_begun (self))
    {
      if (self->last_peer == NULL)
        self->first_start_ms = self->asked_ms;
      self->last_peer = self->peer;
      self->last_start_ms = self->asked_ms;
      self->last_end_ms = plan->now_ms;
    }
  else if (self->flows[LAG_DOWN] != NULL)
    {
      g_array_set_size (phases, phases->len - 1);
      for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
        if (self->flows[i] != NULL)
          lag_plan_remove_flow (plan, self->flows[i]);
    }

  self->peer = NULL;
  memset (self->flows, 0, sizeof self->flows);
}

/* A session has one stock load, so running it again takes a new one. */
static void
fail_load (World *self, const GError *cause)
{
  g_autoptr (GError) error = g_error_copy (cause);
  LagPlan *plan = &self->plan;
  LagPlanPeer *peer = self->peer;
  LagErrorCode code = lag_error_get_code (error);
  gboolean transient =
      code == LAG_ERROR_DROPPED || code == LAG_ERROR_TIMEOUT || peer->state == LAG_PEER_CLOSED;
  LagPlanFlow *down = self->flows[LAG_DOWN];

  if (transient)
    lag_plan_close (plan, peer, error);

  if (transient && lag_plan_reconnect (plan, peer))
    lag_plan_drop_since (plan, self->asked_ms);
  else
    {
      /* A whole download still counts when only the upload failed. */
      if (down == NULL || !down->ended || down->error != NULL)
        lag_plan_drop_since (plan, self->asked_ms);
      else if (self->flows[LAG_UP] != NULL)
        self->flows[LAG_UP]->record->dropped = TRUE;
      lag_plan_peer_blame (peer, error);
    }

  end_load (self);
}

static void
time_out (World *self, LagErrorCode code, const char *what)
{
  g_autoptr (GError) error =
      g_error_new (LAG_ERROR, (int) code, "%s %s", self->peer->record->host, what);
  LagPlanPeer *peer = self->peer;

  /* Only the end of its session stops a stock load. */
  fail_load (self, error);
  if (peer->state == LAG_PEER_OPEN)
    lag_plan_close (&self->plan, peer, error);
}

static void
take_refusal (World *self)
{
  LagPlanPeer *peer = self->peer;
  g_autoptr (GError) refusal = g_steal_pointer (&peer->refusal);

  if (lag_error_get_retry_after_ms (refusal) == 0 ||
      peer->load_at_ms > self->free_ms + LAG_PATIENCE_MS)
    lag_plan_peer_blame (peer, refusal);
  end_load (self);
}

/* The stock load's shape, for an endpoint that has none: four streams for 5 s, down and then up. */
static void
step_transfers (World *self)
{
  LagPlan *plan = &self->plan;
  LagPlanFlow *down = self->flows[LAG_DOWN];
  LagDirection direction = down != NULL && down->ended ? LAG_UP : LAG_DOWN;
  LagPlanFlow *flow = self->flows[direction];

  if (flow == NULL)
    {
      if (direction == LAG_DOWN)
        lag_plan_begin_phase (plan, LAG_PHASE_LOAD, self->peer);
      lag_calibrator_init (&self->calibrator, direction, STREAMS, STREAMS, NAN);
      flow = lag_plan_start_flow (plan, self->peer, &self->calibrator.spec);
      flow->max_buckets = (guint) (WINDOW_MS / LAG_BUCKET_MS);
      self->flows[direction] = flow;
    }

  lag_calibrator_update (&self->calibrator, flow->record, &self->peer->record->trace);
  lag_plan_flow_change (flow, &self->calibrator.spec);
  if (plan->now_ms >= flow->record->start_ms + WINDOW_MS)
    lag_plan_stop_flow (plan, flow);
}

static const GError *
find_failure (const World *self)
{
  for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
    if (self->flows[i] != NULL && self->flows[i]->error != NULL)
      return self->flows[i]->error;
  return self->peer->error;
}

static void
step_load (World *self)
{
  LagPlan *plan = &self->plan;
  LagPlanPeer *peer = self->peer;
  const LagPlanFlow *up = self->flows[LAG_UP];

  if (has_begun (self) && lag_plan_index_of (plan, peer) >= self->n_started)
    lag_plan_move (plan, peer, self->n_started++);

  if (up != NULL && !isnan (up->record->start_ms))
    /* Translators: %s is a city or a host name. */
    lag_plan_say (plan, _ ("Uploading to %s"), lag_plan_peer_get_name (peer));
  else if (has_begun (self))
    /* Translators: %s is a city or a host name. */
    lag_plan_say (plan, _ ("Downloading from %s"), lag_plan_peer_get_name (peer));

  if (peer->refusal != NULL)
    take_refusal (self);
  else if (up != NULL && up->ended && up->error == NULL && self->flows[LAG_DOWN]->error == NULL)
    {
      /* A server that was run again goes after those that ran in between. */
      lag_plan_move (plan, peer, self->n_started - 1);
      peer->loaded = TRUE;
      end_load (self);
    }
  else if (find_failure (self) != NULL)
    fail_load (self, find_failure (self));
  else if (plan->now_ms > self->asked_ms + MAX_LOAD_MS)
    time_out (self, LAG_ERROR_TIMEOUT, "did not finish its load in time");
  else if (!has_begun (self) && plan->now_ms > self->asked_ms + MAX_START_MS)
    time_out (self, LAG_ERROR_NO_LOAD, "answered pings, but its load did not begin");
  else if (peer->lease == LAG_LEASE_HELD)
    step_transfers (self);
}

static void
start_load (World *self, LagPlanPeer *peer)
{
  LagPlan *plan = &self->plan;

  self->peer = peer;
  self->asked_ms = plan->now_ms;
  if (!lag_plan_peer_can (peer, LAG_CAN_STOCK_LOAD))
    {
      lag_plan_peer_ask_lease (peer);
      return;
    }

  lag_plan_begin_phase (plan, LAG_PHASE_LOAD, peer);
  for (LagDirection i = 0; i < LAG_N_DIRECTIONS; i++)
    {
      self->flows[i] = lag_plan_add_flow (plan, peer, i);
      self->flows[i]->record->streams = STREAMS;
    }
  lag_endpoint_stock_load (peer->endpoint, self->flows[LAG_DOWN]->id, self->flows[LAG_UP]->id);
}

/* The method's 3.5 s, and longer while the queue is visibly still draining. */
static gboolean
has_drained (const World *self)
{
  const LagPlanPeer *peer = self->last_peer;
  double quiet_ms = self->plan.now_ms - self->last_end_ms;

  if (peer == NULL || quiet_ms >= MAX_DRAIN_MS)
    return TRUE;
  if (quiet_ms < DRAIN_MS)
    return FALSE;

  return peer->state != LAG_PEER_OPEN ||
         !isnan (lag_trace_settled_ms (&peer->record->trace, 0, self->first_start_ms,
                                       self->last_end_ms));
}

static double
get_next_load_ms (const World *self)
{
  if (self->last_peer == NULL)
    return self->plan.connected_ms + FIRST_LOAD_MS;
  return self->last_start_ms + LOAD_PERIOD_MS;
}

/* The nearest server that can take its load now. */
static LagPlanPeer *
find_next (const World *self)
{
  const LagPlan *plan = &self->plan;
  LagPlanPeer *next = NULL;
  double next_km = NAN;

  for (guint i = 0; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);
      double km = lag_place_distance_km (&plan->recording->place, &peer->record->place);

      if (is_pending (peer) && peer->state == LAG_PEER_OPEN && plan->now_ms >= peer->load_at_ms &&
          (next == NULL || km < next_km))
        {
          next = peer;
          next_km = km;
        }
    }

  return next;
}

static void
conclude (World *self)
{
  LagPlan *plan = &self->plan;
  const GError *error = NULL;
  gboolean measured = lag_recording_find_phase (plan->recording, LAG_PHASE_LOAD) != NULL;

  for (guint i = 0; i < plan->peers->len && error == NULL; i++)
    error = lag_plan_get_peer (plan, i)->record->error;

  if (error == NULL)
    lag_plan_finish (plan, LAG_STATUS_COMPLETE, NULL);
  else
    lag_plan_finish (plan, measured ? LAG_STATUS_PARTIAL : LAG_STATUS_FAILED, error);
}

static gboolean
is_any_busy (const LagPlan *plan)
{
  for (guint i = 0; i < plan->peers->len; i++)
    if (is_pending (lag_plan_get_peer (plan, i)) &&
        plan->now_ms < lag_plan_get_peer (plan, i)->load_at_ms)
      return TRUE;
  return FALSE;
}

static void
step_between_loads (World *self, guint n_pending)
{
  LagPlan *plan = &self->plan;
  LagPlanPeer *next = find_next (self);
  gboolean drained = has_drained (self);

  if (drained && n_pending == 0)
    conclude (self);
  else if (!drained || plan->now_ms < get_next_load_ms (self))
    {
      self->free_ms = plan->now_ms;
      lag_plan_say (plan, "%s",
                    drained ? _ ("Measuring idle latency") : _ ("Letting the queue drain"));
    }
  else if (next != NULL)
    start_load (self, next);
  else
    lag_plan_say (plan, "%s",
                  is_any_busy (plan) ? _ ("Waiting for our turn on a busy server")
                                     : _ ("Connecting"));
}

static void
step (LagPlan *plan)
{
  World *self = (World *) plan;
  guint n_pending = 0;
  double next_ms = 0;

  if (self->peer != NULL)
    step_load (self);

  for (guint i = 0; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);

      if (!lag_plan_reconnect (plan, peer) && is_pending (peer))
        lag_plan_peer_blame (peer, peer->error);
      if (peer == self->peer && lag_plan_peer_can (peer, LAG_CAN_SERVER_PING))
        lag_plan_peer_probe (peer, LAG_ROLE_NONE, LOAD_PROBE_INTERVAL_MS);
      else
        lag_plan_keep_pinging (plan, peer);
      n_pending += is_pending (peer) ? 1 : 0;
    }

  if (self->peer != NULL)
    next_ms = self->asked_ms;
  else if (n_pending > 0)
    next_ms = fmax (get_next_load_ms (self), plan->now_ms);
  else
    next_ms = self->last_start_ms + LOAD_PERIOD_MS;
  lag_plan_expect (plan,
                   next_ms + (n_pending - 1.0) * LOAD_PERIOD_MS + LOAD_AND_DRAIN_MS - plan->now_ms);

  if (self->peer == NULL)
    step_between_loads (self, n_pending);
}

static void
interrupt (LagPlan *plan, LagMarkKind kind)
{
  World *self = (World *) plan;

  self->free_ms = plan->now_ms;
  if (self->peer == NULL)
    return;

  lag_plan_drop_since (plan, self->asked_ms);
  lag_plan_reopen (plan, self->peer, 0);
  end_load (self);
}

const LagPlanClass lag_world_class = { sizeof (World), step, interrupt };
