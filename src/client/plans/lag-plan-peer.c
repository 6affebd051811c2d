/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-plan-private.h"

#include "measure/lag-text.h"

/* A dial gives up after 8 s. When all that time has brought only errors, spares are no help. */
#define CONNECT_MS 8500.0

/* After a suspend or a change of route, the network may take this long to come back. */
#define COMEBACK_MS 30000.0
#define COMEBACK_RETRY_MS 3000.0

#define PING_INTERVAL_MS 250
#define THRIFTY_PING_INTERVAL_MS 1000
#define MAX_HOST_CHARS 300

LagPlanPeer *
lag_plan_peer_new (const LagCandidate *candidate, LagEndpoint *endpoint, gboolean far)
{
  LagPlanPeer *peer = g_new0 (LagPlanPeer, 1);

  peer->endpoint = g_object_ref (endpoint);
  peer->candidate = g_memdup2 (candidate, sizeof *candidate);
  peer->candidate->id = g_strdup (candidate->id);
  peer->candidate->host = lag_text_clean (candidate->host, MAX_HOST_CHARS);
  peer->candidate->public_key = g_strdup (candidate->public_key);
  peer->far = far;
  return peer;
}

static gboolean
has_session (const LagPlanPeer *peer)
{
  return peer->state == LAG_PEER_OPENING || peer->state == LAG_PEER_OPEN;
}

void
lag_plan_peer_free (LagPlanPeer *peer)
{
  if (has_session (peer))
    lag_endpoint_close (peer->endpoint);
  g_object_unref (peer->endpoint);
  lag_candidate_free (peer->candidate);
  g_clear_object (&peer->remote);
  g_clear_error (&peer->error);
  g_clear_error (&peer->refusal);
  g_free (peer);
}

const char *
lag_plan_peer_get_name (const LagPlanPeer *peer)
{
  const LagCandidate *candidate = peer->candidate;

  return candidate->place.city[0] != '\0' ? candidate->place.city : candidate->host;
}

gboolean
lag_plan_peer_can (const LagPlanPeer *peer, LagAbilities abilities)
{
  return peer->state == LAG_PEER_OPEN && (peer->abilities & abilities) == abilities;
}

void
lag_plan_peer_probe (LagPlanPeer *peer, LagRole role, guint interval_ms)
{
  if (!lag_plan_peer_can (peer, LAG_CAN_PROBE) || peer->probe_interval_ms[role] == interval_ms)
    return;

  peer->probe_interval_ms[role] = interval_ms;
  lag_endpoint_set_probes (peer->endpoint, role, interval_ms);
}

void
lag_plan_keep_pinging (LagPlan *self, LagPlanPeer *peer)
{
  /* The world method needs its four a second; elsewhere these pings are only context. */
  gboolean sparing =
      self->setup.thrifty && (self->options->test != LAG_TEST_WORLD || lag_plan_is_finished (self));
  guint interval_ms = sparing ? THRIFTY_PING_INTERVAL_MS : PING_INTERVAL_MS;

  lag_plan_peer_probe (peer, LAG_ROLE_NONE,
                       lag_plan_peer_can (peer, LAG_CAN_SERVER_PING) ? 0 : interval_ms);
}

void
lag_plan_peer_ask_lease (LagPlanPeer *peer)
{
  if (!lag_plan_peer_can (peer, LAG_CAN_TRANSFER) || peer->lease != LAG_LEASE_NONE)
    return;

  peer->lease = LAG_LEASE_ASKED;
  lag_endpoint_lease (peer->endpoint);
}

void
lag_plan_peer_blame (LagPlanPeer *peer, const GError *error)
{
  if (peer->record->error == NULL)
    peer->record->error = g_error_copy (error);
}

LagPlanPeer *
lag_plan_find_peer (const LagPlan *self, const LagEndpoint *endpoint)
{
  for (guint i = 0; i < self->peers->len; i++)
    if (lag_plan_get_peer (self, i)->endpoint == endpoint)
      return lag_plan_get_peer (self, i);
  return NULL;
}

void
lag_plan_set_lan (LagPlan *self, LagEndpoint *endpoint, gboolean lan)
{
  LagPlanPeer *peer = lag_plan_find_peer (self, endpoint);

  if (peer != NULL)
    peer->record->lan = lan;
}

guint
lag_plan_index_of (const LagPlan *self, const LagPlanPeer *peer)
{
  guint index = 0;

  g_ptr_array_find (self->peers, peer, &index);
  return index;
}

void
lag_plan_enlist (LagPlan *self, LagPlanPeer *peer)
{
  peer->record = lag_recording_add_server (self->recording, peer->candidate->host);
  peer->record->place = peer->candidate->place;
  peer->record->far = peer->far;
  peer->record->plain_http = peer->candidate->plain_http;
  peer->record->public_key = g_strdup (peer->candidate->public_key);
  g_ptr_array_add (self->peers, peer);
}

static guint
renumber (guint index, guint from, guint to)
{
  if (index == from)
    return to;
  index -= index > from;
  return index + (index >= to);
}

void
lag_plan_move (LagPlan *self, LagPlanPeer *peer, guint index)
{
  LagRecording *recording = self->recording;
  guint from = lag_plan_index_of (self, peer);

  g_ptr_array_insert (self->peers, (int) index, g_ptr_array_steal_index (self->peers, from));
  g_ptr_array_insert (recording->servers, (int) index,
                      g_ptr_array_steal_index (recording->servers, from));

  for (guint i = 0; i < recording->transfers->len; i++)
    {
      LagTransfer *transfer = lag_recording_get_transfer (recording, i);

      transfer->server = renumber (transfer->server, from, index);
    }
  for (guint i = 0; i < recording->phases->len; i++)
    {
      LagPhase *phase = &g_array_index (recording->phases, LagPhase, i);

      phase->server = renumber (phase->server, from, index);
    }
}

void
lag_plan_dismiss (LagPlan *self, LagPlanPeer *peer)
{
  guint last = self->peers->len - 1;

  lag_plan_move (self, peer, last);
  g_ptr_array_remove_index (self->peers, last);
  g_ptr_array_remove_index (self->recording->servers, last);
}

void
lag_plan_close (LagPlan *self, LagPlanPeer *peer, const GError *error)
{
  GError *copy = error != NULL ? g_error_copy (error) : NULL;

  if (has_session (peer))
    lag_endpoint_close (peer->endpoint);
  g_clear_error (&peer->error);
  g_clear_error (&peer->refusal);
  peer->error = copy;
  peer->state = LAG_PEER_CLOSED;
  peer->since_ms = self->now_ms;
  peer->lease = LAG_LEASE_NONE;
  peer->report_due = FALSE;
  memset (peer->probe_interval_ms, 0, sizeof peer->probe_interval_ms);

  for (guint i = 0; i < self->flows->len; i++)
    {
      LagPlanFlow *flow = g_ptr_array_index (self->flows, i);

      if (flow->peer == peer)
        lag_plan_end_flow (self, flow, peer->error);
    }
}

void
lag_plan_reopen (LagPlan *self, LagPlanPeer *peer, double delay_ms)
{
  if (has_session (peer))
    lag_plan_close (self, peer, NULL);
  peer->state = LAG_PEER_WAITING;
  peer->open_at_ms = self->now_ms + delay_ms;
}

/* A server that took its slot back, or sent us away, is left alone. */
static gboolean
is_dismissal (const GError *error)
{
  return g_error_matches (error, LAG_ERROR, LAG_ERROR_RECLAIMED) ||
         g_error_matches (error, LAG_ERROR, LAG_ERROR_FORBIDDEN) ||
         g_error_matches (error, LAG_ERROR, LAG_ERROR_RATE_LIMITED) ||
         g_error_matches (error, LAG_ERROR, LAG_ERROR_BUDGET);
}

gboolean
lag_plan_reconnect (LagPlan *self, LagPlanPeer *peer)
{
  double hint_ms = 0;

  if (peer->state != LAG_PEER_CLOSED)
    return TRUE;
  if (peer->sessions == 0 || is_dismissal (peer->error))
    return FALSE;

  if (peer->error != NULL)
    hint_ms = (double) lag_error_get_retry_after_ms (peer->error);
  if (hint_ms > LAG_PATIENCE_MS)
    return FALSE;

  if (self->now_ms < self->interrupted_ms + COMEBACK_MS)
    lag_plan_reopen (self, peer, fmax (hint_ms, COMEBACK_RETRY_MS));
  else if (peer->reconnects == 0)
    {
      peer->reconnects++;
      lag_plan_reopen (self, peer, hint_ms);
    }

  return peer->state != LAG_PEER_CLOSED;
}

void
lag_plan_open_due (LagPlan *self)
{
  for (guint i = 0; i < self->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (self, i);

      if (peer->state != LAG_PEER_WAITING || self->now_ms < peer->open_at_ms)
        continue;
      peer->state = LAG_PEER_OPENING;
      peer->since_ms = self->now_ms;
      lag_endpoint_open (peer->endpoint);
    }
}

static void
replace_with_spare (LagPlan *self, LagPlanPeer *dead)
{
  guint index = lag_plan_index_of (self, dead);
  guint best = 0;
  LagPlanPeer *spare = NULL;

  for (guint i = self->spares->len; i > 0; i--)
    if (((LagPlanPeer *) g_ptr_array_index (self->spares, i - 1))->far == dead->far)
      best = i - 1;

  spare = g_ptr_array_steal_index (self->spares, best);
  lag_plan_dismiss (self, dead);
  lag_plan_enlist (self, spare);
  lag_plan_move (self, spare, index);
}

gboolean
lag_plan_connect (LagPlan *self)
{
  gboolean hopeful = FALSE;

  for (guint i = 0; i < self->peers->len; i++)
    {
      LagPlanPeer *peer = lag_plan_get_peer (self, i);

      if (peer->state == LAG_PEER_CLOSED && peer->sessions == 0 && self->spares->len > 0)
        replace_with_spare (self, peer);
      hopeful |= lag_plan_get_peer (self, i)->state != LAG_PEER_CLOSED;
    }

  if (!isnan (self->connected_ms))
    return TRUE;

  if (!hopeful || (self->open_error != NULL && self->now_ms > self->began_ms + CONNECT_MS))
    {
      for (guint i = 0; i < self->peers->len; i++)
        if (lag_plan_get_peer (self, i)->error != NULL)
          lag_plan_peer_blame (lag_plan_get_peer (self, i), lag_plan_get_peer (self, i)->error);
      lag_plan_finish (self, LAG_STATUS_FAILED, self->open_error);
    }
  return FALSE;
}

static void
set_open (LagPlan *self, LagPlanPeer *peer, const LagEvent *event, double received_ms)
{
  GSocketAddress *remote = event->opened.remote;

  peer->state = LAG_PEER_OPEN;
  peer->since_ms = received_ms;
  peer->heard_ms = received_ms;
  peer->sessions++;
  peer->abilities = event->opened.abilities;
  peer->record->proxied = event->opened.proxied;
  g_clear_error (&peer->error);
  if (remote != NULL)
    {
      g_set_object (&peer->remote, remote);
      peer->record->ip_version =
          g_socket_address_get_family (remote) == G_SOCKET_FAMILY_IPV6 ? 6 : 4;
    }
  if (isnan (self->connected_ms))
    self->connected_ms = received_ms;
}

static void
add_status (LagPlanPeer *peer, const LagEvent *event)
{
  LagSample cpu = { event->time_ms, event->status.cpu };
  LagSample loads = { event->time_ms, event->status.loads };

  if (!isnan (cpu.value))
    g_array_append_val (peer->record->cpu, cpu);
  g_array_append_val (peer->record->loads, loads);
}

void
lag_plan_handle_session (LagPlan *self,
                         LagPlanPeer *peer,
                         const LagEvent *event,
                         double received_ms)
{
  if (event->kind == LAG_EVENT_PING)
    {
      if (event->ping.fate == LAG_FATE_ANSWERED)
        peer->heard_ms = received_ms;
      if (!peer->sealed || event->ping.kind != LAG_PING_SERVER)
        lag_trace_add_ping (&peer->record->trace, &event->ping);
      return;
    }

  /* The rest is void when it was already on its way as the plan closed the session. */
  if (!has_session (peer) || received_ms < peer->since_ms)
    return;

  if (event->kind == LAG_EVENT_OPENED)
    set_open (self, peer, event, received_ms);
  else if (event->kind == LAG_EVENT_CLOSED)
    {
      if (self->open_error == NULL)
        self->open_error = g_error_copy (event->error);
      lag_plan_close (self, peer, event->error);
    }
  else if (event->kind == LAG_EVENT_LEASED)
    peer->lease = LAG_LEASE_HELD;
  else if (event->kind == LAG_EVENT_REFUSED)
    {
      g_clear_error (&peer->refusal);
      peer->refusal = g_error_copy (event->error);
      peer->lease = LAG_LEASE_NONE;
      peer->load_at_ms = received_ms + (double) lag_error_get_retry_after_ms (event->error);
    }
  else if (event->kind == LAG_EVENT_STATUS && !lag_plan_is_finished (self))
    add_status (peer, event);
  else if (event->kind == LAG_EVENT_REPORT && peer->report_due)
    {
      g_ptr_array_add (peer->record->reports, g_strdup (event->report_jws));
      peer->report_due = FALSE;
      peer->sealed = TRUE;
    }
}
