/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/plans/lag-plan-private.h"

/* How long a stopped transfer's last buckets may take, behind a deep queue. */
#define END_MS 6000.0

/* No transfer lasts ten minutes, whatever a server says. */
#define MAX_BUCKETS 2400

void
lag_plan_flow_free (LagPlanFlow *flow)
{
  g_clear_error (&flow->error);
  g_free (flow);
}

LagPlanFlow *
lag_plan_add_flow (LagPlan *self, LagPlanPeer *peer, LagDirection direction)
{
  LagPlanFlow *flow = g_new0 (LagPlanFlow, 1);

  flow->id = self->next_flow_id++;
  flow->peer = peer;
  flow->record =
      lag_recording_add_transfer (self->recording, lag_plan_index_of (self, peer), direction);
  flow->asked_ms = self->now_ms;
  flow->stopped_ms = NAN;
  flow->max_buckets = MAX_BUCKETS;
  g_ptr_array_add (self->flows, flow);
  return flow;
}

static gboolean
is_running (const LagPlanFlow *flow)
{
  return !flow->ended && isnan (flow->stopped_ms);
}

void
lag_plan_flow_change (LagPlanFlow *flow, const LagTransferSpec *spec)
{
  if (!is_running (flow) ||
      (spec->streams == flow->spec.streams && spec->block_bytes == flow->spec.block_bytes))
    return;

  flow->spec = *spec;
  flow->record->streams = spec->streams;
  flow->record->block_bytes = spec->block_bytes;
  flow->record->pace_mbps = spec->pace_mbps;
  lag_endpoint_start_transfer (flow->peer->endpoint, flow->id, spec);
}

LagPlanFlow *
lag_plan_start_flow (LagPlan *self, LagPlanPeer *peer, const LagTransferSpec *spec)
{
  LagPlanFlow *flow = lag_plan_add_flow (self, peer, spec->direction);

  lag_plan_flow_change (flow, spec);
  return flow;
}

void
lag_plan_stop_flow (LagPlan *self, LagPlanFlow *flow)
{
  if (!is_running (flow))
    return;

  flow->stopped_ms = self->now_ms;
  if (flow->spec.streams > 0)
    lag_endpoint_stop_transfer (flow->peer->endpoint, flow->id);
  else
    lag_plan_end_flow (self, flow, NULL); /* A stock load ends only with its session. */
}

void
lag_plan_stop_flows (LagPlan *self)
{
  for (guint i = 0; i < self->flows->len; i++)
    lag_plan_stop_flow (self, g_ptr_array_index (self->flows, i));
}

static gboolean
has_data (const LagTransfer *transfer)
{
  for (guint i = 0; i < transfer->bucket_bytes->len; i++)
    if (g_array_index (transfer->bucket_bytes, guint64, i) > 0)
      return TRUE;
  return FALSE;
}

void
lag_plan_end_flow (LagPlan *self, LagPlanFlow *flow, const GError *error)
{
  LagTransfer *record = flow->record;

  if (flow->ended)
    return;

  flow->ended = TRUE;
  if (isnan (record->end_ms))
    record->end_ms = fmin (self->now_ms, flow->stopped_ms);
  record->end_ms = fmax (record->end_ms, record->start_ms);

  /* Reaching a limit, or failing the server's check, is recorded and still counts. */
  if (error != NULL && !record->capped && record->verified != LAG_MAYBE_NO)
    flow->error = g_error_copy (error);
  else if (!has_data (record) && !record->capped && isnan (flow->stopped_ms))
    flow->error = g_error_new (LAG_ERROR, LAG_ERROR_NO_LOAD, "%s answered pings, but no data moved",
                               flow->peer->record->host);
}

void
lag_plan_remove_flow (LagPlan *self, LagPlanFlow *flow)
{
  g_ptr_array_remove (self->recording->transfers, flow->record);
  g_ptr_array_remove (self->flows, flow);
}

void
lag_plan_watch_flows (LagPlan *self)
{
  for (guint i = 0; i < self->flows->len; i++)
    {
      LagPlanFlow *flow = g_ptr_array_index (self->flows, i);
      double first_byte_due_ms = fmax (flow->asked_ms, flow->record->start_ms) + LAG_FIRST_BYTE_MS;

      if (self->now_ms > flow->stopped_ms + END_MS)
        lag_plan_end_flow (self, flow, NULL);
      else if (is_running (flow) && flow->spec.streams > 0 && self->now_ms > first_byte_due_ms &&
               !has_data (flow->record))
        {
          lag_endpoint_stop_transfer (flow->peer->endpoint, flow->id);
          lag_plan_end_flow (self, flow, NULL);
        }
    }
}

gboolean
lag_plan_has_running_flows (const LagPlan *self)
{
  for (guint i = 0; i < self->flows->len; i++)
    if (!((LagPlanFlow *) g_ptr_array_index (self->flows, i))->ended)
      return TRUE;
  return FALSE;
}

static void
handle_end (LagPlan *self, LagPlanFlow *flow, const LagEvent *event)
{
  LagTransfer *record = flow->record;

  if (record->bucket_bytes->len > event->ended.n_buckets)
    g_array_set_size (record->bucket_bytes, event->ended.n_buckets);
  record->end_ms = event->time_ms;
  record->capped = event->ended.capped;
  record->verified = event->ended.verified;
  g_strlcpy (record->congestion, event->ended.congestion, sizeof record->congestion);
  lag_plan_end_flow (self, flow, event->error);
}

void
lag_plan_handle_flow (LagPlan *self, LagPlanPeer *peer, const LagEvent *event)
{
  LagPlanFlow *flow = NULL;

  for (guint i = 0; i < self->flows->len; i++)
    if (((LagPlanFlow *) g_ptr_array_index (self->flows, i))->id == event->transfer)
      flow = g_ptr_array_index (self->flows, i);
  if (flow == NULL || flow->peer != peer || flow->ended)
    return;

  if (event->kind == LAG_EVENT_TRANSFER_STARTED)
    flow->record->start_ms = event->time_ms;
  else if (event->kind == LAG_EVENT_TRANSFER_ENDED)
    handle_end (self, flow, event);
  else if (event->kind == LAG_EVENT_FLOW)
    {
      LagSample sample = { event->time_ms, event->flow_rtt_ms };

      g_array_append_val (flow->record->flow_rtt_ms, sample);
    }
  else if (event->bucket.index < flow->max_buckets)
    lag_transfer_set_bucket (flow->record, event->bucket.index, event->bucket.bytes);
}
