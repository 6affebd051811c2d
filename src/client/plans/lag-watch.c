/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-plan-private.h"

#include <glib/gi18n.h>
#include "measure/lag-monitor.h"

/* The monitor test.
 *
 * A session cannot tell when a cut ends, because TCP backs off for many seconds, and a new session
 * costs a ticket. So a silent server gets a knock, a bare connection, each second. Knocks that fail
 * are lost pings, and the first that gets through after them opens a new session. */

#define FOLD_PERIOD_MS 60000.0
#define RAW_MS 300000.0

#define KNOCK_PERIOD_MS 1000.0
#define FIRST_RETRY_MS 1000.0
#define MAX_RETRY_MS 30000.0
#define MAX_THRIFTY_RETRY_MS 120000.0

/* The wait after a refusal that names none, and the age at which a session counts as healthy. */
#define REFUSAL_WAIT_MS 60000.0
#define HEALTHY_MS 60000.0

typedef struct
{
  LagPlan plan;
  double folded_ms;
} Watch;

/* Whether the server answered, and said no. That is not silence. */
static gboolean
is_refusal (const GError *error)
{
  static const LagErrorCode codes[] = {
    LAG_ERROR_ORIGIN, LAG_ERROR_TOKEN,  LAG_ERROR_FORBIDDEN, LAG_ERROR_RATE_LIMITED,
    LAG_ERROR_BUSY,   LAG_ERROR_BUDGET, LAG_ERROR_RECLAIMED,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (codes); i++)
    if (g_error_matches (error, LAG_ERROR, (int) codes[i]))
      return TRUE;
  return FALSE;
}

static void
add_lost_ping (LagPlanPeer *peer, double sent_ms)
{
  LagPing ping = {
    .sent_ms = sent_ms,
    .rtt_ms = NAN,
    .stamp_ms = NAN,
    .kind = peer->record->plain_http ? LAG_PING_HTTP : LAG_PING_WEBSOCKET,
    .fate = LAG_FATE_LOST,
  };

  lag_trace_add_ping (&peer->record->trace, &ping);
}

static void
schedule_retry (LagPlan *plan, LagPlanPeer *peer)
{
  double limit_ms = plan->setup.thrifty ? MAX_THRIFTY_RETRY_MS : MAX_RETRY_MS;
  double delay_ms = fmin (FIRST_RETRY_MS * exp2 (peer->watch.failures++), limit_ms);
  double hint_ms = (double) lag_error_get_retry_after_ms (peer->error);

  if (is_refusal (peer->error) && hint_ms == 0)
    hint_ms = REFUSAL_WAIT_MS;
  if (!is_refusal (peer->error) && !peer->watch.cut && peer->sessions > 0)
    add_lost_ping (peer, plan->now_ms);
  if (peer->sessions == 0)
    lag_plan_peer_blame (peer, peer->error);

  /* While knocks fail, they will say when to try. The odd attempt finds a server that has moved. */
  lag_plan_reopen (plan, peer, fmax (peer->watch.cut ? limit_ms : delay_ms, hint_ms));
}

static gboolean
is_silent (const LagPlan *plan, const LagPlanPeer *peer)
{
  return plan->now_ms >= peer->heard_ms + KNOCK_PERIOD_MS + peer->probe_interval_ms[LAG_ROLE_NONE];
}

/* Returns whether it is answering. */
static gboolean
tend (LagPlan *plan, LagPlanPeer *peer)
{
  if (peer->state == LAG_PEER_CLOSED)
    schedule_retry (plan, peer);
  lag_plan_keep_pinging (plan, peer);

  if (peer->state == LAG_PEER_OPEN && !is_silent (plan, peer))
    {
      if (plan->now_ms > peer->since_ms + HEALTHY_MS)
        peer->watch.failures = 0;
      peer->watch.cut = FALSE;
      g_clear_error (&peer->record->error);
      return TRUE;
    }

  /* Probes are knocks already: each ends as a ping, and they redial by themselves. */
  if (peer->probe_interval_ms[LAG_ROLE_NONE] == 0 && plan->setup.knock != NULL &&
      peer->remote != NULL && is_silent (plan, peer) && !is_refusal (peer->error) &&
      plan->now_ms >= peer->watch.knocked_ms + KNOCK_PERIOD_MS)
    {
      peer->watch.knocked_ms = plan->now_ms;
      plan->setup.knock (peer->endpoint, peer->remote, plan->setup.user_data);
    }
  return FALSE;
}

void
lag_plan_knocked (LagPlan *self, LagEndpoint *endpoint, double sent_ms, gboolean connected)
{
  LagPlanPeer *peer = lag_plan_find_peer (self, endpoint);

  if (peer == NULL || self->outcome != LAG_STATUS_RUNNING || sent_ms < self->interrupted_ms)
    return;

  if (!connected)
    {
      add_lost_ping (peer, sent_ms);
      peer->watch.cut |= sent_ms > fmax (peer->heard_ms, peer->watch.through_ms);
    }
  else
    {
      /* Knocks sent before this moment go on failing for a while, which is no new cut. */
      if (peer->watch.cut && !is_refusal (peer->error))
        lag_plan_reopen (self, peer, 0);
      peer->watch.cut = FALSE;
      peer->watch.through_ms = self->now_ms;
    }
}

static void
fold (Watch *self)
{
  LagPlan *plan = &self->plan;
  double before_ms = plan->now_ms - RAW_MS;

  self->folded_ms = plan->now_ms;
  g_clear_pointer (&plan->chunk, lag_recording_unref);
  plan->chunk = lag_monitor_fold (plan->recording, before_ms);
  lag_samples_remove (plan->recording->host_samples, -INFINITY, before_ms);
  for (guint i = 0; i < plan->peers->len; i++)
    {
      lag_samples_remove (lag_plan_get_peer (plan, i)->record->cpu, -INFINITY, before_ms);
      lag_samples_remove (lag_plan_get_peer (plan, i)->record->loads, -INFINITY, before_ms);
    }
}

static void
step (LagPlan *plan)
{
  Watch *self = (Watch *) plan;
  double remaining_ms = plan->connected_ms + plan->options->duration_ms - plan->now_ms;
  guint n_answering = 0;

  for (guint i = 0; i < plan->peers->len; i++)
    n_answering += tend (plan, lag_plan_get_peer (plan, i)) ? 1 : 0;

  if (n_answering > 0)
    lag_plan_say (plan, ngettext ("Watching %u server", "Watching %u servers", n_answering),
                  n_answering);
  else
    lag_plan_say (plan, "%s", _ ("No server is answering; trying again"));
  lag_plan_expect (plan, remaining_ms);

  if (remaining_ms <= 0)
    lag_plan_finish (plan, LAG_STATUS_COMPLETE, NULL);
  else if (plan->now_ms >= self->folded_ms + FOLD_PERIOD_MS)
    fold (self);
}

static void
interrupt (LagPlan *plan, LagMarkKind kind)
{
  for (guint i = 0; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);

      peer->heard_ms = plan->now_ms;
      peer->watch.failures = 0;
      if (peer->sessions > 0 && !is_refusal (peer->error))
        lag_plan_reopen (plan, peer, 0);
    }
}

const LagPlanClass lag_monitor_class = { sizeof (Watch), step, interrupt };
