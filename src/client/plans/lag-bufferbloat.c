/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-solo-private.h"

#include <glib/gi18n.h>
#include "client/plans/lag-gauge.h"
#include "measure/lag-saturation.h"
#include "measure/lag-score.h"
#include "measure/lag-series.h"
#include "measure/lag-stats.h"

#define PROBE_INTERVAL_MS 50
#define THRIFTY_MAX_STREAMS 8

/* Probes that are whole HTTP requests would be a good share of a slow line's load. */
#define SLOW_LINE_MBPS 2.0
#define SLOW_PROBE_INTERVAL_MS 200

/* The method's rules for adding a server to a scored load. */
#define HELPER_MIN_STREAMS 5
#define HELPER_MAX_RTT_MS 150.0

static const struct
{
  double min_ms;
  double max_ms;
  const char *activity;
} schedule[] = {
  [LAG_PHASE_IDLE] = { 8000, 12000, N_ ("Measuring idle latency") },
  [LAG_PHASE_DOWN_WARMUP] = { 8000, 10000, N_ ("Warming up the download") },
  [LAG_PHASE_DOWN] = { 10000, 16000, N_ ("Measuring latency while downloading") },
  [LAG_PHASE_DOWN_CHECK] = { 5000, 12000,
                             N_ ("Checking with a second server that the line is full") },
  [LAG_PHASE_UP_WARMUP] = { 8000, 10000, N_ ("Warming up the upload") },
  [LAG_PHASE_UP] = { 10000, 16000, N_ ("Measuring latency while uploading") },
  [LAG_PHASE_UP_CHECK] = { 5000, 12000,
                           N_ ("Checking with a second server that the line is full") },
  [LAG_PHASE_BOTH] = { 10000, 12000, N_ ("Downloading and uploading at once") },
  [LAG_PHASE_DRAIN] = { 500, 8000, N_ ("Letting the queue drain") },
  [LAG_PHASE_RECOVERY] = { 3000, 8000, N_ ("Watching latency recover") },
};

/* The test is a row of acts. An interruption runs the current one again. */
typedef enum
{
  ACT_BASELINE,
  ACT_DOWN,
  ACT_UP,
  ACT_BOTH,
  ACT_RECOVERY,
} Act;

typedef struct
{
  LagSolo solo;
  Act act;
  LagPhase idle;
  double idle_low_ms;
  guint probe_interval_ms;
  LagCalibrator calibrators[LAG_N_DIRECTIONS];
  LagPlanFlow *flows[LAG_N_DIRECTIONS]; /* The main server's, in this act. */
  LagPlanPeer *helper;                  /* Shares this act's scored load. */
  LagPlanFlow *check_flow;
  LagCalibrator check_calibrator;
} Bufferbloat;

static LagDirection
get_direction (const Bufferbloat *self)
{
  return self->act == ACT_UP ? LAG_UP : LAG_DOWN;
}

static const LagTrace *
get_trace (const Bufferbloat *self)
{
  return &self->solo.main->record->trace;
}

static gboolean
is_wanted (const Bufferbloat *self, Act act)
{
  const LagPlan *plan = &self->solo.plan;
  const gboolean *directions = plan->options->directions;

  if (act == ACT_DOWN || act == ACT_UP)
    return directions[act == ACT_UP ? LAG_UP : LAG_DOWN];
  if (act == ACT_BOTH)
    return directions[LAG_DOWN] && directions[LAG_UP] &&
           (!plan->setup.thrifty || plan->options->two_way);
  return TRUE;
}

static void
begin_phase (Bufferbloat *self, LagPhaseKind kind)
{
  lag_plan_begin_phase (&self->solo.plan, kind, self->solo.main);
  lag_plan_say (&self->solo.plan, "%s", _ (schedule[kind].activity));
}

static gboolean
may_help (const Bufferbloat *self, const LagPlanPeer *peer)
{
  const char *country = self->solo.plan.recording->place.country;

  if (country[0] == '\0')
    country = self->solo.main->record->place.country;

  return lag_gauge_rtt_ms (&peer->record->trace, 0, INFINITY, 5) < HELPER_MAX_RTT_MS &&
         (get_direction (self) == LAG_DOWN ||
          (country[0] != '\0' && g_str_equal (country, peer->record->place.country)));
}

/* Whether a server can take a load beside the main one's, and has no part in it yet. */
static gboolean
is_available (const Bufferbloat *self, const LagPlanPeer *peer)
{
  return !self->solo.plan.setup.thrifty && peer != self->solo.main && peer != self->helper &&
         lag_plan_peer_can (peer, LAG_CAN_TRANSFER) && peer->record->error == NULL &&
         peer->refusal == NULL;
}

/* The nearest that is available. It joins after the scored phase, when no queue has built. */
static LagPlanPeer *
find_checker (const Bufferbloat *self)
{
  const LagPlan *plan = &self->solo.plan;

  for (guint i = 0; i < plan->peers->len; i++)
    if (is_available (self, lag_plan_get_peer (plan, i)))
      return lag_plan_get_peer (plan, i);
  return NULL;
}

static void
choose_helper (Bufferbloat *self)
{
  const LagPlan *plan = &self->solo.plan;

  for (guint i = 0; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);

      if (peer->refusal != NULL && lag_error_get_retry_after_ms (peer->refusal) > 0 &&
          plan->now_ms >= peer->load_at_ms)
        g_clear_error (&peer->refusal);
      if (self->helper == NULL && is_available (self, peer) && may_help (self, peer))
        self->helper = peer;
    }

  /* The only other server is kept as a witness, and for the check. */
  if (plan->options->streams > 0 || find_checker (self) == NULL)
    self->helper = NULL;
}

static void
begin_load (Bufferbloat *self)
{
  LagPlan *plan = &self->solo.plan;
  LagDirection direction = get_direction (self);

  self->solo.checkpoint_ms = plan->now_ms;
  if (self->act == ACT_BOTH)
    {
      begin_phase (self, LAG_PHASE_BOTH);
      for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
        self->flows[i] = lag_plan_start_flow (plan, self->solo.main, &self->calibrators[i].spec);
      return;
    }

  begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN_WARMUP : LAG_PHASE_UP_WARMUP);
  lag_calibrator_init (&self->calibrators[direction], direction, plan->options->streams,
                       plan->setup.thrifty ? THRIFTY_MAX_STREAMS : LAG_MAX_STREAMS,
                       self->idle_low_ms);
  self->flows[direction] =
      lag_plan_start_flow (plan, self->solo.main, &self->calibrators[direction].spec);
  choose_helper (self);
}

static void
begin_act (Bufferbloat *self, Act act)
{
  LagPlan *plan = &self->solo.plan;
  gboolean from_baseline = self->act == ACT_BASELINE;

  while (!is_wanted (self, act))
    act++;

  lag_plan_stop_flows (plan);
  memset (self->flows, 0, sizeof self->flows);
  self->helper = NULL;
  self->check_flow = NULL;
  self->act = act;
  self->solo.checkpoint_ms = plan->now_ms;
  self->solo.scored = act >= ACT_BOTH;

  if (act == ACT_BASELINE)
    {
      self->probe_interval_ms = PROBE_INTERVAL_MS;
      begin_phase (self, LAG_PHASE_IDLE);
    }
  else if (act == ACT_RECOVERY)
    begin_phase (self, LAG_PHASE_RECOVERY);
  else if (from_baseline)
    begin_load (self);
  else
    begin_phase (self, LAG_PHASE_DRAIN);
}

static void
calibrate (LagCalibrator *calibrator, LagPlanFlow *flow)
{
  lag_calibrator_update (calibrator, flow->record, &flow->peer->record->trace);
  lag_plan_flow_change (flow, &calibrator->spec);
}

static double
get_added_ms (const Bufferbloat *self, double start_ms)
{
  return lag_gauge_rtt_ms (get_trace (self), start_ms, INFINITY, 90) - self->idle_low_ms;
}

static double
get_mbps (const Bufferbloat *self, double start_ms)
{
  return lag_stats_mbps (self->solo.plan.recording, get_direction (self), start_ms, INFINITY);
}

static gboolean
has_converged (const Bufferbloat *self, const LagPhase *phase)
{
  const LagPlan *plan = &self->solo.plan;
  LagDirection direction = get_direction (self);
  double start_ms = phase->start_ms;

  switch (phase->kind)
    {
    case LAG_PHASE_IDLE:
      return lag_gauge_rtt_converged (get_trace (self), start_ms, plan->now_ms, 5) &&
             lag_gauge_rtt_converged (get_trace (self), start_ms, plan->now_ms, 50);
    case LAG_PHASE_DOWN_WARMUP:
    case LAG_PHASE_UP_WARMUP:
      return lag_calibrator_converged (&self->calibrators[direction],
                                       self->flows[direction]->record);
    case LAG_PHASE_DOWN_CHECK:
    case LAG_PHASE_UP_CHECK:
      /* When the second server finds more room, the check runs long enough to be graded. */
      return get_added_ms (self, start_ms) < LAG_BLOAT_MS &&
             lag_saturation_check (plan->recording, direction) != LAG_MAYBE_NO;
    case LAG_PHASE_DRAIN:
    case LAG_PHASE_RECOVERY:
      return !lag_plan_has_running_flows (plan) &&
             !isnan (lag_trace_settled_ms (get_trace (self), self->idle.start_ms, self->idle.end_ms,
                                           start_ms));
    default:
      return lag_gauge_rtt_converged (get_trace (self), start_ms, plan->now_ms, 90) &&
             lag_gauge_rate_converged (plan->recording, direction, start_ms, plan->now_ms);
    }
}

static gboolean
is_over (const Bufferbloat *self, const LagPhase *phase)
{
  const LagPlan *plan = &self->solo.plan;
  double elapsed_ms = plan->now_ms - phase->start_ms;
  gboolean loads = phase->kind != LAG_PHASE_DRAIN && phase->kind != LAG_PHASE_RECOVERY;

  if (elapsed_ms < schedule[phase->kind].min_ms)
    return FALSE;
  return elapsed_ms >= schedule[phase->kind].max_ms || (plan->setup.thrifty && loads) ||
         has_converged (self, phase);
}

static gboolean
holds_lease (const LagPlanPeer *peer)
{
  return peer != NULL && peer->lease == LAG_LEASE_HELD;
}

static void
end_warmup (Bufferbloat *self, const LagPhase *phase)
{
  LagDirection direction = get_direction (self);
  LagTransferSpec spec = self->calibrators[direction].spec;

  if (get_mbps (self, phase->start_ms) < SLOW_LINE_MBPS &&
      !lag_plan_peer_can (self->solo.main, LAG_CAN_SERVER_PING))
    self->probe_interval_ms = SLOW_PROBE_INTERVAL_MS;

  begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN : LAG_PHASE_UP);
  if (holds_lease (self->helper) && spec.streams >= HELPER_MIN_STREAMS)
    {
      spec.streams /= 3;
      spec.streams = MAX (spec.streams, 2);
      lag_plan_start_flow (&self->solo.plan, self->helper, &spec);
    }
}

/* A good grade needs a line that is known to be full, so it is followed by the check. */
static void
end_scored (Bufferbloat *self, const LagPhase *phase)
{
  LagDirection direction = get_direction (self);
  double added_ms = get_added_ms (self, phase->start_ms);
  LagPlanPeer *checker = find_checker (self);

  if (!(get_mbps (self, phase->start_ms) > 0))
    {
      g_autoptr (GError) error = g_error_new (
          LAG_ERROR, LAG_ERROR_NO_LOAD, "The load on %s stalled: no data moved in the scored phase",
          self->solo.main->record->host);

      lag_solo_fail (&self->solo, error);
    }
  else if (added_ms < LAG_BLOAT_MS && holds_lease (checker) && !self->flows[direction]->ended)
    {
      begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN_CHECK : LAG_PHASE_UP_CHECK);
      lag_calibrator_init (&self->check_calibrator, direction, 0, LAG_MAX_STREAMS,
                           lag_gauge_rtt_ms (&checker->record->trace, 0, INFINITY, 5));
      self->check_calibrator.spec = self->calibrators[direction].spec;
      self->check_flow =
          lag_plan_start_flow (&self->solo.plan, checker, &self->check_calibrator.spec);
    }
  else
    begin_act (self, self->act + 1);
}

static void
end_phase (Bufferbloat *self, const LagPhase *phase)
{
  switch (phase->kind)
    {
    case LAG_PHASE_IDLE:
      self->idle_low_ms = lag_gauge_rtt_ms (get_trace (self), phase->start_ms, INFINITY, 5);
      self->idle = *phase;
      self->idle.end_ms = self->solo.plan.now_ms;
      begin_act (self, ACT_DOWN);
      break;
    case LAG_PHASE_DOWN_WARMUP:
    case LAG_PHASE_UP_WARMUP:
      end_warmup (self, phase);
      break;
    case LAG_PHASE_DOWN:
    case LAG_PHASE_UP:
      end_scored (self, phase);
      break;
    case LAG_PHASE_DRAIN:
      begin_load (self);
      break;
    case LAG_PHASE_RECOVERY:
      lag_plan_finish (&self->solo.plan, LAG_STATUS_COMPLETE, NULL);
      break;
    default:
      begin_act (self, self->act + 1);
      break;
    }
}

static gboolean
is_warmup (LagPhaseKind kind)
{
  return kind == LAG_PHASE_DOWN_WARMUP || kind == LAG_PHASE_UP_WARMUP;
}

/* Returns whether the main server's load still runs. */
static gboolean
check_flows (Bufferbloat *self, const LagPhase *phase)
{
  for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
    {
      const LagPlanFlow *flow = self->flows[i];
      g_autoptr (GError) error = NULL;

      if (flow == NULL || !flow->ended)
        continue;

      /* A server's byte limit shortens a phase, which the recording shows. */
      if (flow->record->capped && !is_warmup (phase->kind))
        {
          begin_act (self, self->act + 1);
          return FALSE;
        }

      error =
          g_error_new (LAG_ERROR, flow->record->capped ? LAG_ERROR_BUDGET : LAG_ERROR_NO_LOAD,
                       "%s ended the load before it could be measured", flow->peer->record->host);
      lag_solo_fail (&self->solo, flow->error != NULL ? flow->error : error);
      return FALSE;
    }

  return TRUE;
}

static void
ask_lease (LagPlanPeer *peer)
{
  if (peer != NULL && peer->refusal == NULL)
    lag_plan_peer_ask_lease (peer);
}

/* Others are asked for a load slot only once it is likely to be used. */
static void
prepare_others (Bufferbloat *self, const LagPhase *phase)
{
  LagDirection direction = get_direction (self);

  if (is_warmup (phase->kind) && self->calibrators[direction].spec.streams >= HELPER_MIN_STREAMS)
    ask_lease (self->helper);
  else if ((phase->kind == LAG_PHASE_DOWN || phase->kind == LAG_PHASE_UP) &&
           self->solo.plan.now_ms > phase->start_ms + schedule[phase->kind].min_ms / 2 &&
           get_added_ms (self, phase->start_ms) < LAG_BLOAT_MS)
    ask_lease (find_checker (self));
}

static double
estimate_remaining_ms (const Bufferbloat *self, const LagPhase *phase)
{
  static const double act_ms[] = {
    [ACT_DOWN] = 19000, [ACT_UP] = 19000, [ACT_BOTH] = 11000, [ACT_RECOVERY] = 3000
  };
  double remaining_ms =
      fmax (phase->start_ms + schedule[phase->kind].min_ms - self->solo.plan.now_ms, 0);

  if (is_warmup (phase->kind))
    remaining_ms += schedule[LAG_PHASE_DOWN].min_ms;
  for (Act act = self->act + (phase->kind != LAG_PHASE_DRAIN); act <= ACT_RECOVERY; act++)
    remaining_ms += is_wanted (self, act) ? act_ms[act] : 0;
  return remaining_ms;
}

static void
step (LagPlan *plan)
{
  Bufferbloat *self = (Bufferbloat *) plan;
  LagSoloVerdict verdict = lag_solo_step (&self->solo);
  LagDirection direction = get_direction (self);
  LagPhase phase;

  if (verdict == LAG_SOLO_WAIT)
    return;
  if (verdict != LAG_SOLO_GO)
    begin_act (self, verdict == LAG_SOLO_RESTART ? ACT_BASELINE : self->act);

  phase = *lag_plan_get_phase (plan);
  lag_plan_peer_probe (self->solo.main, LAG_ROLE_NONE, self->probe_interval_ms);
  lag_plan_expect (plan, estimate_remaining_ms (self, &phase));
  if (!check_flows (self, &phase))
    return;

  if (is_warmup (phase.kind))
    calibrate (&self->calibrators[direction], self->flows[direction]);
  if (self->check_flow != NULL)
    calibrate (&self->check_calibrator, self->check_flow);
  prepare_others (self, &phase);
  if (is_over (self, &phase))
    end_phase (self, &phase);
}

const LagPlanClass lag_bufferbloat_class = { sizeof (Bufferbloat), step, lag_solo_interrupt };
