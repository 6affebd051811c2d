/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/core/lag-timer-source.h"

#include <math.h>

#define BEAT_US ((gint64) 257000)
#define LONGEST_ON_BEAT_MS 2000

struct _LagTimerSource
{
  GSource source;
  LagTimerSourceFunc func;
  gpointer user_data;
  guint interval_ms;
  guint phase_ms; /* On the beat, which of an interval's beats is this timer's. */
  gboolean frugal;
};

static gboolean
is_frugal (LagContext *context)
{
  return lag_test_has (lag_context_get_options (context)->test, LAG_TRAIT_ENDLESS);
}

static gboolean
is_on_beat (guint interval_ms)
{
  return interval_ms > 0 && interval_ms % LAG_BEAT_MS == 0 && interval_ms <= LONGEST_ON_BEAT_MS;
}

gint64
lag_beat_find_us (gint64 after_us, guint interval_ms, guint phase_ms)
{
  static const gint64 late_us[] = { 0, 70000, 140000, 70000 };

  for (gint64 beat = after_us / BEAT_US;; beat++)
    {
      gint64 time_us = beat * BEAT_US + late_us[(gsize) beat % G_N_ELEMENTS (late_us)];

      if (time_us > after_us && beat % (interval_ms / LAG_BEAT_MS) == phase_ms / LAG_BEAT_MS)
        return time_us;
    }
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer user_data)
{
  LagTimerSource *self = (LagTimerSource *) source;
  gint64 due_us = g_source_get_ready_time (source);
  gint64 now_us = g_source_get_time (source);
  gint64 interval_us = (gint64) self->interval_ms * 1000;

  /* Another source of the same round may have stopped or moved it. */
  if (self->interval_ms == 0 || due_us < 0 || due_us > now_us)
    return G_SOURCE_CONTINUE;

  if (self->frugal && is_on_beat (self->interval_ms))
    due_us = lag_beat_find_us (now_us, self->interval_ms, self->phase_ms);
  else
    due_us += ((now_us - due_us) / interval_us + 1) * interval_us;
  g_source_set_ready_time (source, due_us);
  self->func (self->user_data);
  return G_SOURCE_CONTINUE;
}

static LagTimerSource *
attach_new (GMainContext *main_context,
            gboolean frugal,
            LagTimerSourceFunc func,
            gpointer user_data)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  LagTimerSource *self = (LagTimerSource *) g_source_new (&funcs, sizeof (LagTimerSource));

  self->func = func;
  self->frugal = frugal;
  self->user_data = user_data;
  g_source_attach (&self->source, main_context);
  return self;
}

LagTimerSource *
lag_timer_source_new (LagContext *context, LagTimerSourceFunc func, gpointer user_data)
{
  return attach_new (lag_context_get_ping_loop (context), is_frugal (context), func, user_data);
}

LagTimerSource *
lag_timer_source_new_frugal (GMainContext *main_context,
                             LagTimerSourceFunc func,
                             gpointer user_data)
{
  return attach_new (main_context, TRUE, func, user_data);
}

void
lag_timer_source_free (LagTimerSource *self)
{
  g_source_destroy (&self->source);
  g_source_unref (&self->source);
}

void
lag_timer_source_start (LagTimerSource *self, guint first_ms, guint interval_ms)
{
  gint64 due_us = g_get_monotonic_time () + (gint64) first_ms * 1000;

  self->interval_ms = interval_ms;
  if (self->frugal && is_on_beat (interval_ms))
    {
      self->phase_ms = first_ms % interval_ms;
      due_us = lag_beat_find_us (g_get_monotonic_time (), interval_ms, self->phase_ms);
    }
  g_source_set_ready_time (&self->source, interval_ms > 0 ? due_us : -1);
}

void
lag_timer_source_set_interval (LagTimerSource *self, guint interval_ms)
{
  lag_timer_source_start (self, interval_ms, interval_ms);
}

double
lag_beat_get_wait_ms (LagContext *context, guint interval_ms)
{
  gint64 now_us = g_get_monotonic_time ();

  if (!is_frugal (context) || !is_on_beat (interval_ms))
    return NAN;

  return (double) (lag_beat_find_us (now_us + (gint64) interval_ms * 500, interval_ms, 0) -
                   now_us) /
         1000;
}
