/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/core/lag-context.h"

G_BEGIN_DECLS

/* In a run that may last for days, timers of up to 2 s whose interval is a multiple of this share
 * one beat, and so one wake-up, and those of one interval come together. Their first call may come
 * sooner than asked. The beat itself is 3% longer, or a stall that comes every whole number of
 * seconds could always fall between two. Within each four it is uneven, or the same would hold for
 * stalls a quarter of a second apart, as those of a Wi-Fi scan are. */
#define LAG_BEAT_MS 250

/* The first beat after a monotonic time for a timer of this interval, which comes `phase_ms` into
 * each. */
gint64 lag_beat_find_us (gint64 after_us, guint interval_ms, guint phase_ms);

/* A repeating timer on the context's ping loop, for that thread alone. It keeps its schedule
 * however late a call was, and skips the calls that it missed altogether. */
typedef struct _LagTimerSource LagTimerSource;

typedef void (*LagTimerSourceFunc) (gpointer user_data);

/* It starts out stopped. `func` may free the timer. */
LagTimerSource *
lag_timer_source_new (LagContext *context, LagTimerSourceFunc func, gpointer user_data);

/* The same for another thread's main context, and on the beat in any run. */
LagTimerSource *lag_timer_source_new_frugal (GMainContext *main_context,
                                             LagTimerSourceFunc func,
                                             gpointer user_data);
void lag_timer_source_free (LagTimerSource *self);

/* The first call comes one interval from now. 0 stops it. */
void lag_timer_source_set_interval (LagTimerSource *self, guint interval_ms);

/* The same, with the first call after `first_ms`. */
void lag_timer_source_start (LagTimerSource *self, guint first_ms, guint interval_ms);

/* For whoever keeps a schedule by other means: the time to the next call on the beat that is at
 * least half an interval away. NAN when such a timer would not be on the beat. */
double lag_beat_get_wait_ms (LagContext *context, guint interval_ms);

G_END_DECLS
