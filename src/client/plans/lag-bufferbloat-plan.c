/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-single-server-plan.h"

#include <glib/gi18n.h>
#include "analysis/lag-saturation.h"
#include "analysis/lag-score.h"
#include "client/plans/lag-calibrator.h"
#include "client/plans/lag-convergence.h"
#include "recording/lag-rates.h"
#include "recording/lag-series.h"

#define PROBE_INTERVAL_MS 50
#define THIRD_PARTY_MAX_STREAMS 8

/* Probes that are whole HTTP requests would be a good share of a slow line's load. */
#define SLOW_LINE_MBPS 2.0
#define SLOW_PROBE_INTERVAL_MS 200

/* Before a trial, the delay is watched without load for this long, once the queue has gone. */
#define PAUSE_MS 1000.0

/* The method's rules for adding a server to a scored load. */
#define HELPER_MIN_STREAMS 5
#define HELPER_MAX_RTT_MS 150.0

static const struct
{
  double min_ms;
  double max_ms;
  const char *activity;
} schedule[] = {
  [LAG_PHASE_IDLE] = { 8000, 12000, N_ ("Measuring the idle delay") },
  [LAG_PHASE_DOWN_WARMUP] = { 8000, 10000, N_ ("Warming up the download") },
  [LAG_PHASE_DOWN] = { 10000, 16000, N_ ("Measuring the delay while downloading") },
  [LAG_PHASE_DOWN_CHECK] = { 5000, 12000,
                             N_ ("Checking with a second server that the line is full") },
  [LAG_PHASE_UP_WARMUP] = { 8000, 10000, N_ ("Warming up the upload") },
  [LAG_PHASE_UP] = { 10000, 16000, N_ ("Measuring the delay while uploading") },
  [LAG_PHASE_UP_CHECK] = { 5000, 12000,
                           N_ ("Checking with a second server that the line is full") },
  [LAG_PHASE_BOTH] = { 10000, 12000, N_ ("Downloading and uploading at once") },
  [LAG_PHASE_DRAIN] = { 500, 8000, N_ ("Letting the queue drain") },
  [LAG_PHASE_DOWN_TRIAL] = { 3000, 3000, N_ ("Trying out the fix") },
  [LAG_PHASE_UP_TRIAL] = { 3000, 3000, N_ ("Trying out the fix") },
  [LAG_PHASE_RECOVERY] = { 3000, 8000, N_ ("Watching the delay recover") },
};

/* A brief test takes about 27 s, since many phones turn their screen off after 30. */
#define BRIEF_MAX_QUIET_MS 3000
static const double brief_min_ms[G_N_ELEMENTS (schedule)] = {
  [LAG_PHASE_IDLE] = 3500,      [LAG_PHASE_DOWN_WARMUP] = 5000, [LAG_PHASE_DOWN] = 5500,
  [LAG_PHASE_UP_WARMUP] = 5000, [LAG_PHASE_UP] = 5500,          [LAG_PHASE_DRAIN] = 500,
  [LAG_PHASE_RECOVERY] = 500,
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
  LagSingleServerPlan single;
  Act act;
  LagPhase idle;
  double idle_low_ms;
  guint probe_interval_ms;
  LagCalibrator calibrators[LAG_N_DIRECTIONS];
  LagPlanTransfer *transfers[LAG_N_DIRECTIONS]; /* The main server's, in this act. */
  LagPlanServer *helper;                        /* Shares this act's scored load. */
  LagPlanTransfer *check_transfer;
  LagCalibrator check_calibrator;
  LagLoad tried; /* This act's load, once `measured`: what is left of the act is its trial. */
} Bufferbloat;

static LagDirection
get_direction (const Bufferbloat *self)
{
  return self->act == ACT_UP ? LAG_UP : LAG_DOWN;
}

static double
get_min_ms (const Bufferbloat *self, LagPhaseKind kind)
{
  return self->single.plan.options->brief ? brief_min_ms[kind] : schedule[kind].min_ms;
}

/* Whether it loads only one server, and no longer than it must. */
static gboolean
is_sparing (const Bufferbloat *self)
{
  return self->single.plan.setup.third_party || self->single.plan.options->brief;
}

static const LagTrace *
get_trace (const Bufferbloat *self)
{
  return &self->single.main->record->trace;
}

static gboolean
is_wanted (const Bufferbloat *self, Act act)
{
  const LagPlan *plan = &self->single.plan;
  const gboolean *directions = plan->options->directions;

  if (act == ACT_DOWN || act == ACT_UP)
    return directions[act == ACT_UP ? LAG_UP : LAG_DOWN];
  if (act == ACT_BOTH)
    return directions[LAG_DOWN] && directions[LAG_UP] &&
           (!plan->setup.third_party || plan->options->two_way);
  return TRUE;
}

static void
begin_phase (Bufferbloat *self, LagPhaseKind kind)
{
  lag_plan_begin_phase (&self->single.plan, kind, self->single.main);
  lag_plan_say (&self->single.plan, "%s", _ (schedule[kind].activity));
}

static gboolean
may_help (const Bufferbloat *self, const LagPlanServer *server)
{
  const char *country = self->single.plan.recording->place.country;

  if (country[0] == '\0')
    country = self->single.main->record->place.country;

  return lag_probe_percentile_ms (&server->record->trace, 0, INFINITY, 5) < HELPER_MAX_RTT_MS &&
         (get_direction (self) == LAG_DOWN ||
          (country[0] != '\0' && g_str_equal (country, server->record->place.country)));
}

/* Whether a server can take a load beside the main one's, and has no part in it yet. */
static gboolean
is_available (const Bufferbloat *self, const LagPlanServer *server)
{
  return !is_sparing (self) && server != self->single.main && server != self->helper &&
         lag_plan_server_can (server, LAG_CAN_TRANSFER) && server->record->error == NULL &&
         server->refusal == NULL;
}

/* The nearest that is available. It joins after the scored phase, when no queue has built. */
static LagPlanServer *
find_checker (const Bufferbloat *self)
{
  const LagPlan *plan = &self->single.plan;

  for (guint i = 0; i < plan->servers->len; i++)
    if (is_available (self, lag_plan_get_server (plan, i)))
      return lag_plan_get_server (plan, i);
  return NULL;
}

static void
choose_helper (Bufferbloat *self)
{
  const LagPlan *plan = &self->single.plan;

  for (guint i = 0; i < plan->servers->len; i++)
    {
      LagPlanServer *server = lag_plan_get_server (plan, i);

      if (server->refusal != NULL && lag_error_get_retry_after_ms (server->refusal) > 0 &&
          plan->now_ms >= server->load_at_ms)
        g_clear_error (&server->refusal);
      if (self->helper == NULL && is_available (self, server) && may_help (self, server))
        self->helper = server;
    }

  /* The only other server is kept as a witness, and for the check. */
  if (plan->options->streams > 0 || find_checker (self) == NULL)
    self->helper = NULL;
}

static void
begin_load (Bufferbloat *self)
{
  LagPlan *plan = &self->single.plan;
  LagDirection direction = get_direction (self);

  self->single.checkpoint_ms = plan->now_ms;
  if (self->act == ACT_BOTH)
    {
      begin_phase (self, LAG_PHASE_BOTH);
      for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
        self->transfers[i] =
            lag_plan_start_transfer (plan, self->single.main, &self->calibrators[i].spec);
      return;
    }

  begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN_WARMUP : LAG_PHASE_UP_WARMUP);
  lag_calibrator_init (&self->calibrators[direction], direction, plan->options->streams,
                       plan->setup.third_party ? THIRD_PARTY_MAX_STREAMS : LAG_MAX_STREAMS,
                       self->idle_low_ms);
  self->transfers[direction] =
      lag_plan_start_transfer (plan, self->single.main, &self->calibrators[direction].spec);
  choose_helper (self);
}

static void
begin_act (Bufferbloat *self, Act act)
{
  LagPlan *plan = &self->single.plan;
  gboolean from_baseline = self->act == ACT_BASELINE;

  while (!is_wanted (self, act))
    act++;

  lag_plan_stop_transfers (plan);
  memset (self->transfers, 0, sizeof self->transfers);
  self->helper = NULL;
  self->check_transfer = NULL;
  self->tried.measured = FALSE;
  self->act = act;
  self->single.checkpoint_ms = plan->now_ms;
  self->single.scored = act >= ACT_BOTH;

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

/* A trial must not use up what the rest of the test needs. A direction that is still to come is
 * taken to be as fast as this one. */
static gboolean
can_afford_trial (const Bufferbloat *self, double mbps)
{
  const LagPlan *plan = &self->single.plan;
  double ms = lag_trial_get_ignored_ms (self->idle_low_ms) + schedule[LAG_PHASE_DOWN_TRIAL].max_ms;
  double down_mbps = fmax (lag_rates_mean_mbps (plan->recording, LAG_DOWN, 0, INFINITY), mbps);
  double bytes = mbps * ms * 125;

  if (self->act == ACT_DOWN && is_wanted (self, ACT_UP))
    bytes += mbps * 125 * (schedule[LAG_PHASE_UP_WARMUP].max_ms + schedule[LAG_PHASE_UP].max_ms);
  if (is_wanted (self, ACT_BOTH))
    bytes += (down_mbps + mbps) * 125 * schedule[LAG_PHASE_BOTH].max_ms;
  return plan->options->max_data_bytes == 0 ||
         (double) plan->recording->data_bytes + bytes <= (double) plan->options->max_data_bytes;
}

/* The pace of the next trial, or NAN. The analysis chooses it, as it does the shaper's rate. */
static double
plan_trial (Bufferbloat *self)
{
  const LagPlan *plan = &self->single.plan;
  g_autoptr (LagResult) result = lag_result_new (plan->recording);
  double pace_mbps = lag_result_get_trial_pace_mbps (result, get_direction (self));

  self->tried = result->loads[get_direction (self)];
  if (plan->options->no_trial || !can_afford_trial (self, self->tried.mbps))
    pace_mbps = NAN;
  self->tried.measured = !isnan (pace_mbps);
  return pace_mbps;
}

static void
begin_pause (Bufferbloat *self)
{
  lag_plan_stop_transfers (&self->single.plan);
  memset (self->transfers, 0, sizeof self->transfers);
  self->single.checkpoint_ms = self->single.plan.now_ms;
  begin_phase (self, LAG_PHASE_DRAIN);
}

/* The pause may have shown that the rise was no queue. */
static void
end_pause (Bufferbloat *self)
{
  LagDirection direction = get_direction (self);
  LagTransferSpec spec = self->calibrators[direction].spec;

  spec.pace_mbps = plan_trial (self);
  if (isnan (spec.pace_mbps))
    {
      begin_act (self, self->act + 1);
      return;
    }
  begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN_TRIAL : LAG_PHASE_UP_TRIAL);
  self->transfers[direction] =
      lag_plan_start_transfer (&self->single.plan, self->single.main, &spec);
}

static void
calibrate (LagCalibrator *calibrator, LagPlanTransfer *transfer)
{
  lag_calibrator_update (calibrator, transfer->record, &transfer->server->record->trace);
  lag_plan_transfer_change (transfer, &calibrator->spec);
}

static double
get_added_ms (const Bufferbloat *self, double start_ms)
{
  return lag_probe_percentile_ms (get_trace (self), start_ms, INFINITY, 90) - self->idle_low_ms;
}

static double
get_mbps (const Bufferbloat *self, double start_ms)
{
  return lag_rates_mean_mbps (self->single.plan.recording, get_direction (self), start_ms,
                              INFINITY);
}

static gboolean
has_converged (const Bufferbloat *self, const LagPhase *phase)
{
  const LagPlan *plan = &self->single.plan;
  LagDirection direction = get_direction (self);
  double start_ms = phase->start_ms;

  switch (phase->kind)
    {
    case LAG_PHASE_IDLE:
      return lag_rtt_has_converged (get_trace (self), start_ms, plan->now_ms, 5) &&
             lag_rtt_has_converged (get_trace (self), start_ms, plan->now_ms, 50) &&
             lag_loss_has_converged (plan->recording, start_ms, plan->now_ms);
    case LAG_PHASE_DOWN_WARMUP:
    case LAG_PHASE_UP_WARMUP:
      return lag_calibrator_converged (&self->calibrators[direction],
                                       self->transfers[direction]->record);
    case LAG_PHASE_DOWN_CHECK:
    case LAG_PHASE_UP_CHECK:
      /* When the second server finds more room, the check runs long enough to be graded. */
      return get_added_ms (self, start_ms) < LAG_BLOAT_MS &&
             lag_saturation_check (plan->recording, direction) != LAG_MAYBE_NO;
    case LAG_PHASE_DRAIN:
    case LAG_PHASE_RECOVERY:
      return !lag_plan_has_running_transfers (plan) &&
             !isnan (lag_trace_settled_ms (get_trace (self), self->idle.start_ms, self->idle.end_ms,
                                           start_ms));
    default:
      return lag_rtt_has_converged (get_trace (self), start_ms, plan->now_ms, 90) &&
             lag_rate_has_converged (plan->recording, direction, start_ms, plan->now_ms) &&
             lag_loss_has_converged (plan->recording, start_ms, plan->now_ms);
    }
}

/* An allowance that runs out late in a phase needs a few seconds more to show the rate that lasts.
 */
static gboolean
is_slowing (const Bufferbloat *self, const LagPhase *phase)
{
  double recent_ms = self->single.plan.now_ms - 2000;

  return (phase->kind == LAG_PHASE_DOWN || phase->kind == LAG_PHASE_UP) &&
         get_mbps (self, recent_ms) < 0.8 * get_mbps (self, phase->start_ms);
}

static gboolean
is_over (const Bufferbloat *self, const LagPhase *phase)
{
  const LagPlan *plan = &self->single.plan;
  double elapsed_ms = plan->now_ms - phase->start_ms;
  gboolean loads = phase->kind != LAG_PHASE_DRAIN && phase->kind != LAG_PHASE_RECOVERY;

  if (lag_phase_is_trial (phase->kind))
    elapsed_ms -= lag_trial_get_ignored_ms (self->idle_low_ms);
  if (elapsed_ms < get_min_ms (self, phase->kind) || (loads && lag_plan_is_in_doubt (plan)))
    return FALSE;
  if (elapsed_ms >=
      (plan->options->brief && !loads ? BRIEF_MAX_QUIET_MS : schedule[phase->kind].max_ms))
    return TRUE;

  /* A queue takes its own length to drain, and a path that has shifted never settles. */
  if (self->tried.measured)
    return !lag_plan_has_running_transfers (plan) &&
           elapsed_ms >= PAUSE_MS + self->tried.queue_ms * (has_converged (self, phase) ? 1 : 3);
  return !is_slowing (self, phase) && ((is_sparing (self) && loads) || has_converged (self, phase));
}

static gboolean
holds_lease (const LagPlanServer *server)
{
  return server != NULL && server->lease == LAG_LEASE_HELD;
}

static void
end_warmup (Bufferbloat *self, const LagPhase *phase)
{
  LagDirection direction = get_direction (self);
  LagTransferSpec spec = self->calibrators[direction].spec;

  if (get_mbps (self, phase->start_ms) < SLOW_LINE_MBPS &&
      !lag_plan_server_can (self->single.main, LAG_CAN_SERVER_PING))
    self->probe_interval_ms = SLOW_PROBE_INTERVAL_MS;

  begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN : LAG_PHASE_UP);
  if (holds_lease (self->helper) && spec.streams >= HELPER_MIN_STREAMS)
    {
      spec.streams /= 3;
      spec.streams = MAX (spec.streams, 2);
      lag_plan_start_transfer (&self->single.plan, self->helper, &spec);
    }
}

/* A good grade needs a line that is known to be full, so it is followed by the check. */
static void
end_scored (Bufferbloat *self, const LagPhase *phase)
{
  LagDirection direction = get_direction (self);
  double added_ms = get_added_ms (self, phase->start_ms);
  LagPlanServer *checker = find_checker (self);

  if (!(get_mbps (self, phase->start_ms) > 0))
    {
      g_autoptr (GError) error = g_error_new (
          LAG_ERROR, LAG_ERROR_NO_LOAD, "The load on %s stalled: no data moved in the scored phase",
          self->single.main->record->host);

      lag_single_server_fail (&self->single, error);
    }
  else if (!isnan (plan_trial (self)))
    begin_pause (self);
  else if (added_ms < LAG_BLOAT_MS && !(self->tried.queue_ms >= LAG_BLOAT_MS) &&
           holds_lease (checker) && !self->transfers[direction]->ended)
    {
      begin_phase (self, direction == LAG_DOWN ? LAG_PHASE_DOWN_CHECK : LAG_PHASE_UP_CHECK);
      lag_calibrator_init (&self->check_calibrator, direction, 0, LAG_MAX_STREAMS,
                           lag_probe_percentile_ms (&checker->record->trace, 0, INFINITY, 5));
      self->check_calibrator.spec = self->calibrators[direction].spec;
      self->check_transfer =
          lag_plan_start_transfer (&self->single.plan, checker, &self->check_calibrator.spec);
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
      self->idle_low_ms = lag_probe_percentile_ms (get_trace (self), phase->start_ms, INFINITY, 5);
      self->idle = *phase;
      self->idle.end_ms = self->single.plan.now_ms;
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
      if (self->tried.measured)
        end_pause (self);
      else
        begin_load (self);
      break;
    case LAG_PHASE_DOWN_TRIAL:
    case LAG_PHASE_UP_TRIAL:
      if (isnan (plan_trial (self)))
        begin_act (self, self->act + 1);
      else
        begin_pause (self);
      break;
    case LAG_PHASE_RECOVERY:
      lag_plan_finish (&self->single.plan, LAG_STATUS_COMPLETE, NULL);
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
check_transfers (Bufferbloat *self, const LagPhase *phase)
{
  for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
    {
      const LagPlanTransfer *transfer = self->transfers[i];
      g_autoptr (GError) error = NULL;

      if (transfer == NULL || !transfer->ended)
        continue;

      /* A server's byte limit shortens a phase, which the recording shows. A test does without its
       * trial. */
      if ((transfer->record->capped && !is_warmup (phase->kind)) ||
          lag_phase_is_trial (phase->kind))
        {
          begin_act (self, self->act + 1);
          return FALSE;
        }

      error = g_error_new (
          LAG_ERROR, transfer->record->capped ? LAG_ERROR_BUDGET : LAG_ERROR_NO_LOAD,
          "%s ended the load before it could be measured", transfer->server->record->host);
      lag_single_server_fail (&self->single, transfer->error != NULL ? transfer->error : error);
      return FALSE;
    }

  return TRUE;
}

static void
ask_lease (LagPlanServer *server)
{
  if (server != NULL && server->refusal == NULL)
    lag_plan_server_ask_lease (server);
}

/* Others are asked for a load slot only once it is likely to be used. */
static void
prepare_others (Bufferbloat *self, const LagPhase *phase)
{
  LagDirection direction = get_direction (self);

  if (is_warmup (phase->kind) && self->calibrators[direction].spec.streams >= HELPER_MIN_STREAMS)
    ask_lease (self->helper);
  else if ((phase->kind == LAG_PHASE_DOWN || phase->kind == LAG_PHASE_UP) &&
           self->single.plan.now_ms > phase->start_ms + schedule[phase->kind].min_ms / 2 &&
           get_added_ms (self, phase->start_ms) < LAG_BLOAT_MS)
    ask_lease (find_checker (self));
}

static double
estimate_remaining_ms (const Bufferbloat *self, const LagPhase *phase)
{
  double load_ms = get_min_ms (self, LAG_PHASE_DOWN_WARMUP) + get_min_ms (self, LAG_PHASE_DOWN);
  const double act_ms[] = {
    [ACT_DOWN] = load_ms + 1000,
    [ACT_UP] = load_ms + 1000,
    [ACT_BOTH] = get_min_ms (self, LAG_PHASE_BOTH) + 1000,
    [ACT_RECOVERY] = get_min_ms (self, LAG_PHASE_RECOVERY),
  };
  double remaining_ms =
      fmax (phase->start_ms + get_min_ms (self, phase->kind) - self->single.plan.now_ms, 0);

  if (is_warmup (phase->kind))
    remaining_ms += get_min_ms (self, LAG_PHASE_DOWN);
  for (Act act = self->act + (phase->kind != LAG_PHASE_DRAIN || self->tried.measured);
       act <= ACT_RECOVERY; act++)
    remaining_ms += is_wanted (self, act) ? act_ms[act] : 0;
  return remaining_ms;
}

static void
step (LagPlan *plan)
{
  Bufferbloat *self = (Bufferbloat *) plan;
  LagSingleServerStep verdict = lag_single_server_step (&self->single);
  LagDirection direction = get_direction (self);
  LagPhase phase;

  if (verdict == LAG_STEP_WAIT)
    return;
  if (verdict == LAG_STEP_RESUME && self->tried.measured)
    begin_pause (self);
  else if (verdict != LAG_STEP_GO)
    begin_act (self, verdict == LAG_STEP_RESTART ? ACT_BASELINE : self->act);

  phase = *lag_plan_get_phase (plan);
  lag_plan_server_probe (self->single.main, LAG_ROLE_NONE, self->probe_interval_ms);
  lag_plan_expect (plan, estimate_remaining_ms (self, &phase));
  if (!check_transfers (self, &phase))
    return;

  if (is_warmup (phase.kind))
    calibrate (&self->calibrators[direction], self->transfers[direction]);
  if (self->check_transfer != NULL)
    calibrate (&self->check_calibrator, self->check_transfer);
  prepare_others (self, &phase);
  if (is_over (self, &phase))
    end_phase (self, &phase);
}

/* Each direction is full for about 32 s. */
static double
estimate_megabits (double down_mbps, double up_mbps)
{
  return 32 * (down_mbps + up_mbps);
}

const LagPlanClass lag_bufferbloat_class = {
  .needs = LAG_NEEDS_TRANSFERS | LAG_NEEDS_REPORTS,
  .options = LAG_OPTION_DIRECTIONS | LAG_OPTION_STREAMS | LAG_OPTION_LINE | LAG_OPTION_TRIAL,
  .select = LAG_SELECT_NEAREST,
  .gateway_interval_ms = 100,
  .measures_loss = TRUE,
  .estimate_megabits = estimate_megabits,
  .size = sizeof (Bufferbloat),
  .step = step,
  .interrupt = lag_single_server_interrupt,
};
