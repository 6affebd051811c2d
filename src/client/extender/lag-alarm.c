/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/extender/lag-alarm.h"

struct _LagAlarm
{
  GSource source;
  LagAlarmFunc func;
  gpointer user_data;
  gint64 interval_us;
};

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  LagAlarm *self = (LagAlarm *) source;
  gint64 due_us = g_source_get_ready_time (source);

  /* Another source of the same round may have stopped or moved it. */
  if (due_us < 0 || due_us > g_source_get_time (source))
    return G_SOURCE_CONTINUE;

  due_us += ((g_source_get_time (source) - due_us) / self->interval_us + 1) * self->interval_us;
  g_source_set_ready_time (source, due_us);
  self->func (self->user_data);
  return G_SOURCE_CONTINUE;
}

LagAlarm *
lag_alarm_new (LagContext *context, LagAlarmFunc func, gpointer user_data)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  LagAlarm *self = (LagAlarm *) g_source_new (&funcs, sizeof (LagAlarm));

  self->func = func;
  self->user_data = user_data;
  g_source_attach (&self->source, lag_context_get_ping_loop (context));
  return self;
}

void
lag_alarm_free (LagAlarm *self)
{
  g_source_destroy (&self->source);
  g_source_unref (&self->source);
}

void
lag_alarm_set_interval (LagAlarm *self, guint interval_ms)
{
  self->interval_us = (gint64) interval_ms * 1000;
  g_source_set_ready_time (&self->source,
                           interval_ms > 0 ? g_get_monotonic_time () + self->interval_us : -1);
}
