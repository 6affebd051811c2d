/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-solo-private.h"

#include <glib/gi18n.h>
#include "client/plans/lag-gauge.h"

#define MAX_WITNESSES 3
#define RANKING_MS 1200.0
#define LEASE_MS 10000.0
#define MAX_INTERRUPTIONS 3

#define NEEDED_ABILITIES (LAG_CAN_PROBE | LAG_CAN_TRANSFER)

static gboolean
can_serve (const LagPlanPeer *peer)
{
  return lag_plan_peer_can (peer, NEEDED_ABILITIES) && peer->record->error == NULL;
}

/* Lower is better: the network's own choice, and then the lowest measured round trip. */
static double
rank (const LagPlanPeer *peer)
{
  double rtt_ms = lag_gauge_rtt_ms (&peer->record->trace, 0, INFINITY, 0);

  if (peer->state != LAG_PEER_OPEN)
    return INFINITY;
  if (peer->candidate->preferred && can_serve (peer))
    return -1;
  return isnan (rtt_ms) ? LAG_PING_TIMEOUT_MS : rtt_ms;
}

/* Puts the servers in order of rank, with the best one that can serve first. */
static LagPlanPeer *
pick_main (LagPlan *plan)
{
  for (guint i = 1; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);
      guint place = i;

      while (place > 0 && rank (lag_plan_get_peer (plan, place - 1)) > rank (peer))
        place--;
      lag_plan_move (plan, peer, place);
    }

  for (guint i = 0; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);

      if (can_serve (peer))
        {
          lag_plan_move (plan, peer, 0);
          return peer;
        }
    }

  return NULL;
}

static gboolean
is_ready_to_choose (const LagPlan *plan)
{
  gboolean opening = FALSE;
  gboolean servable = FALSE;

  for (guint i = 0; i < plan->peers->len; i++)
    {
      const LagPlanPeer *peer = lag_plan_get_peer (plan, i);
      gboolean undecided = peer->state == LAG_PEER_WAITING || peer->state == LAG_PEER_OPENING;

      if (peer->candidate->preferred && (undecided || can_serve (peer)))
        return !undecided &&
               (plan->peers->len == 1 || plan->now_ms >= plan->connected_ms + RANKING_MS);
      opening |= undecided;
      servable |= can_serve (peer);
    }

  if (!servable)
    return !opening;
  return plan->peers->len == 1 || plan->now_ms >= plan->connected_ms + RANKING_MS;
}

static void
choose (LagSolo *self)
{
  LagPlan *plan = &self->plan;
  const LagPlanPeer *first = NULL;

  lag_plan_say (plan, "%s", _ ("Finding the nearest server"));
  if (!is_ready_to_choose (plan))
    return;

  self->main = pick_main (plan);
  first = lag_plan_get_peer (plan, 0);
  if (self->main == NULL)
    {
      g_autoptr (GError) error = g_error_new (LAG_ERROR, LAG_ERROR_UNSUPPORTED,
                                              "%s runs only the fixed load of a stock extender, so "
                                              "it serves only the world and monitor tests",
                                              first->record->host);

      lag_plan_finish (plan, LAG_STATUS_FAILED, first->error != NULL ? first->error : error);
      return;
    }

  g_ptr_array_set_size (plan->spares, 0);
  for (guint i = plan->peers->len - 1; i > 0; i--)
    if (i > MAX_WITNESSES || lag_plan_get_peer (plan, i)->state != LAG_PEER_OPEN)
      lag_plan_dismiss (plan, lag_plan_get_peer (plan, i));

  self->pending = LAG_SOLO_RESTART;
  self->wait_began_ms = plan->now_ms;
}

static void
go_back (LagSolo *self, LagSoloVerdict verdict)
{
  if (verdict == LAG_SOLO_RESTART)
    {
      self->checkpoint_ms = 0;
      self->scored = FALSE;
    }
  if (self->pending != LAG_SOLO_RESTART)
    self->pending = verdict;
  self->wait_began_ms = self->plan.now_ms;
  lag_plan_drop_since (&self->plan, self->checkpoint_ms);
}

void
lag_solo_fail (LagSolo *self, const GError *cause)
{
  g_autoptr (GError) error = g_error_copy (cause);
  LagPlan *plan = &self->plan;
  LagPlanPeer *failed = self->main;
  LagPlanPeer *next = NULL;

  if (g_error_matches (error, LAG_ERROR, LAG_ERROR_DROPPED) || failed->state == LAG_PEER_CLOSED)
    {
      lag_plan_close (plan, failed, error);
      if (lag_plan_reconnect (plan, failed))
        {
          go_back (self, LAG_SOLO_RESUME);
          return;
        }
    }

  lag_plan_peer_blame (failed, error);
  lag_plan_drop_since (plan, self->checkpoint_ms);
  next = self->scored ? NULL : pick_main (plan);
  if (next == NULL)
    {
      lag_plan_move (plan, failed, 0);
      lag_plan_finish (plan, self->scored ? LAG_STATUS_PARTIAL : LAG_STATUS_FAILED, error);
      return;
    }

  lag_plan_close (plan, failed, error);
  self->main = next;
  go_back (self, LAG_SOLO_RESTART);
}

static void
wait_for_lease (LagSolo *self)
{
  LagPlan *plan = &self->plan;
  LagPlanPeer *peer = self->main;
  g_autoptr (GError) refusal = g_steal_pointer (&peer->refusal);

  if (refusal != NULL)
    {
      /* Only a busy server is worth waiting for. */
      if (lag_error_get_code (refusal) != LAG_ERROR_BUSY ||
          lag_error_get_retry_after_ms (refusal) == 0 ||
          peer->load_at_ms > self->wait_began_ms + LAG_PATIENCE_MS)
        lag_solo_fail (self, refusal);
      /* Translators: %s is a city or a host name. */
      else
        lag_plan_say (plan, _ ("%s is busy; waiting for our turn"), lag_plan_peer_get_name (peer));
      lag_plan_expect (plan, NAN);
    }
  else if (peer->lease == LAG_LEASE_NONE && plan->now_ms >= peer->load_at_ms)
    {
      peer->load_at_ms = plan->now_ms;
      lag_plan_peer_ask_lease (peer);
    }
  else if (plan->now_ms > peer->load_at_ms + LEASE_MS)
    {
      g_autoptr (GError) error =
          g_error_new (LAG_ERROR, LAG_ERROR_TIMEOUT, "%s did not answer the request for a load",
                       peer->record->host);

      lag_solo_fail (self, error);
    }
}

LagSoloVerdict
lag_solo_step (LagSolo *self)
{
  LagPlan *plan = &self->plan;
  LagSoloVerdict verdict = self->pending;

  for (guint i = 0; i < plan->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (plan, i);

      if (peer == self->main || peer->record->error != NULL)
        continue;
      lag_plan_reconnect (plan, peer);
      lag_plan_keep_pinging (plan, peer);
    }

  if (self->main == NULL)
    choose (self);
  else if (self->main->state == LAG_PEER_CLOSED)
    lag_solo_fail (self, self->main->error);
  else if (self->main->state != LAG_PEER_OPEN)
    /* Translators: %s is a city or a host name. */
    lag_plan_say (plan, _ ("Reconnecting to %s"), lag_plan_peer_get_name (self->main));
  else if (self->main->lease != LAG_LEASE_HELD && verdict == LAG_SOLO_GO)
    go_back (self, LAG_SOLO_RESUME);
  else if (self->main->lease != LAG_LEASE_HELD)
    wait_for_lease (self);
  else if (verdict == LAG_SOLO_GO || !lag_plan_has_running_flows (plan))
    {
      self->pending = LAG_SOLO_GO;
      return verdict;
    }

  return LAG_SOLO_WAIT;
}

void
lag_solo_interrupt (LagPlan *plan, LagMarkKind kind)
{
  LagSolo *self = (LagSolo *) plan;

  if (self->main == NULL)
    return;

  /* A baseline says nothing about another route. */
  go_back (self, kind == LAG_MARK_ROUTE_CHANGE ? LAG_SOLO_RESTART : LAG_SOLO_RESUME);
  lag_plan_reopen (plan, self->main, 0);
  if (++self->interruptions > MAX_INTERRUPTIONS)
    {
      g_autoptr (GError) error = g_error_new_literal (
          LAG_ERROR, LAG_ERROR_ROUTE_CHANGED,
          "The network changed, or the computer slept, too often to finish the test");

      lag_plan_finish (plan, LAG_STATUS_FAILED, error);
    }
}
