/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/extender/lag-server-session.h"

#include <math.h>

#include "server/extender/lag-bulk.h"
#include "server/extender/lag-server-lease.h"
#include "server/extender/lag-stock-load.h"

#define HOLD_US (2 * G_TIME_SPAN_SECOND)
#define MAX_HELD_STREAMS (2 * LAG_WIRE_MAX_STREAMS)
#define STATUS_US (LAG_WIRE_INTERVAL_MS * LAG_US_PER_MS)

/* A stock client opens its streams without waiting to hear that their phase has begun. */
typedef struct
{
  LagStreamOrder order;
  gint64 until_us;
} HeldStream;

LagTransferProgress
lag_server_session_observe (LagServerSession *self, LagServerTransfer *transfer)
{
  LagTransferProgress progress = lag_server_transfer_get_progress (transfer);

  self->heard_us = MAX (self->heard_us, progress.moved_us);
  /* A download's acknowledgements can crowd every pong out of a thin uplink. */
  self->pings.alive_us = MAX (self->pings.alive_us, progress.moved_us);

  return progress;
}

gint64
lag_server_session_get_stall_us (const LagServerSession *self)
{
  return self->heard_us + self->extender->config->times.stall_ms * LAG_US_PER_MS;
}

static gboolean
is_too_early (const LagServerSession *self, const LagStreamOrder *order)
{
  if (self->stock_load != NULL)
    return order->is_upload && lag_stock_load_awaits_upload (self->stock_load);

  return !self->stock_load_spent;
}

static void
add_stock_stream (LagServerSession *self, const LagStreamOrder *order, gint64 now_us)
{
  LagServerTransfer *transfer = NULL;

  if (self->stock_load != NULL && order->index < LAG_STOCK_STREAMS)
    transfer = lag_stock_load_get_open_phase (self->stock_load, order->is_upload, now_us);

  if (transfer != NULL)
    lag_server_transfer_add_stream (transfer, order);
  else
    lag_http_request_refuse (order->request, SOUP_STATUS_CONFLICT, NULL);
}

/* Returns when the next of those that are still held has waited long enough. */
static gint64
release_held_streams (LagServerSession *self, gint64 now_us)
{
  gint64 due_us = LAG_NEVER;

  for (guint left = self->held_streams.length; left > 0; left--)
    {
      HeldStream *held = g_queue_pop_head (&self->held_streams);

      if (now_us < held->until_us && is_too_early (self, &held->order))
        {
          due_us = MIN (due_us, held->until_us);
          g_queue_push_tail (&self->held_streams, held);
          continue;
        }

      add_stock_stream (self, &held->order, now_us);
      g_free (held);
    }

  return due_us;
}

void
lag_server_session_add_stream (LagServerSession *self, const LagStreamOrder *order)
{
  gint64 now_us = g_get_monotonic_time ();
  gboolean is_stock = order->transfer == LAG_WIRE_STOCK_TRANSFER;
  HeldStream held = { *order, now_us + HOLD_US };

  if (is_stock && self->held_streams.length < MAX_HELD_STREAMS)
    g_queue_push_tail (&self->held_streams, g_memdup2 (&held, sizeof held));
  else if (!is_stock && self->lease != NULL)
    lag_server_lease_add_stream (self->lease, order, now_us);
  else
    lag_http_request_refuse (order->request, SOUP_STATUS_CONFLICT, NULL);

  lag_server_session_advance (self, now_us);
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static void
add_flow_cb (gpointer item, gpointer data)
{
  LagServerTransfer *transfer = item;
  LagMessage *status = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&transfer->lock);
  double rtt_ms[LAG_WIRE_MAX_STREAMS];
  LagMessageFlow *flow;
  gsize count = 0;

  for (guint i = 0; i < LAG_WIRE_MAX_STREAMS; i++)
    if (!isnan (transfer->rtt_ms[i]))
      rtt_ms[count++] = transfer->rtt_ms[i];
  if (count == 0 || status->n_flows == LAG_MESSAGE_MAX_FLOWS)
    return;

  qsort (rtt_ms, count, sizeof rtt_ms[0], compare_doubles);
  flow = &status->flows[status->n_flows++];
  flow->transfer = transfer->number;
  flow->rtt_ms = rtt_ms[(count - 1) / 2];
  g_strlcpy (flow->congestion, transfer->congestion, sizeof flow->congestion);
}

static void
send_status (LagServerSession *self, gint64 now_us)
{
  LagExtenderService *extender = self->extender;
  LagMessage status = {
    .type = LAG_MESSAGE_STATUS,
    .t_ms = floor (lag_server_session_get_clock_ms (self, now_us)),
    .cpu = lag_bulk_get_cpu_share (extender->bulk, now_us),
    .loads = lag_admission_count (extender->limits->admission, LAG_RESOURCE_LOAD),
  };
  LagServerTransfer *download = NULL;

  if (self->lease != NULL)
    lag_server_lease_foreach_transfer (self->lease, add_flow_cb, &status);
  else if ((download = lag_stock_load_get_open_phase (self->stock_load, FALSE, now_us)) != NULL)
    add_flow_cb (download, &status);

  lag_server_session_send (self, &status);
}

static gint64
advance_status (LagServerSession *self, gint64 now_us)
{
  if (!self->wants_status || !self->holds_slot)
    {
      self->next_status_us = 0;
      return LAG_NEVER;
    }

  /* The first turn only starts the processor reading. */
  if (self->next_status_us == 0)
    lag_bulk_get_cpu_share (self->extender->bulk, now_us);
  else if (now_us >= self->next_status_us)
    send_status (self, now_us);
  else
    return self->next_status_us;

  self->next_status_us = now_us + STATUS_US;

  return self->next_status_us;
}

void
lag_server_session_advance (LagServerSession *self, gint64 now_us)
{
  gint64 stock_due_us = LAG_NEVER;
  gint64 lease_due_us = LAG_NEVER;
  gint64 held_due_us;
  gint64 status_due_us;

  if (self->stock_load != NULL && !lag_stock_load_advance (self->stock_load, now_us, &stock_due_us))
    {
      g_clear_pointer (&self->stock_load, lag_stock_load_free);
      self->stock_load_spent = TRUE;
    }
  if (self->lease != NULL && !lag_server_lease_advance (self->lease, now_us, &lease_due_us))
    g_clear_pointer (&self->lease, lag_server_lease_free);

  held_due_us = release_held_streams (self, now_us);
  status_due_us = advance_status (self, now_us);

  lag_reactor_set_timer (self->extender->control, &self->load_timer,
                         MIN (MIN (stock_due_us, lease_due_us), MIN (held_due_us, status_due_us)));
  lag_server_session_flush (self);
}

/* A session holds one slot, for its stock load or for a lease. */
static gboolean
claim_slot (LagServerSession *self)
{
  if (!self->holds_slot)
    return lag_session_table_claim_slot (self->extender->session_table, self);

  lag_server_session_refuse_load (self, "busy", self->extender->config->times.busy_retry_ms, 0);

  return FALSE;
}

static void
steer_stock_load (LagServerSession *self, const char *phase, gint64 now_us)
{
  if (self->stock_load != NULL)
    lag_stock_load_request (self->stock_load, phase, now_us);
  else if (!g_str_equal (phase, "download"))
    return;
  else if (self->stock_load_spent)
    lag_server_session_refuse_load (self, "busy", 0, 0);
  else if (claim_slot (self))
    self->stock_load = lag_stock_load_new (self, now_us);
}

void
lag_server_session_steer (LagServerSession *self, const LagMessage *message, gint64 now_us)
{
  if (message->type == LAG_MESSAGE_LOAD)
    steer_stock_load (self, message->word, now_us);
  else if (self->lease != NULL)
    lag_server_lease_request (self->lease, message, now_us);
  else if (message->type == LAG_MESSAGE_LEASE && claim_slot (self))
    self->lease = lag_server_lease_new (self, now_us);
  else if (message->type == LAG_MESSAGE_STOP)
    lag_server_lease_confirm_unknown_stop (self, (int) message->transfer);

  lag_server_session_advance (self, now_us);
}

void
lag_server_session_drop_loads (LagServerSession *self)
{
  g_clear_pointer (&self->stock_load, lag_stock_load_free);
  g_clear_pointer (&self->lease, lag_server_lease_free);
  release_held_streams (self, LAG_NEVER);
  lag_reactor_set_timer (self->extender->control, &self->load_timer, LAG_NEVER);
}
