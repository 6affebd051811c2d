/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-context.h"

G_BEGIN_DECLS

/* A repeating timer on the context's ping loop, for that thread alone. It keeps its schedule
 * however late a call was, and skips the calls that it missed altogether. */
typedef struct _LagAlarm LagAlarm;

typedef void (*LagAlarmFunc) (gpointer user_data);

/* It starts out stopped. `func` may free the alarm. */
LagAlarm *lag_alarm_new (LagContext *context, LagAlarmFunc func, gpointer user_data);
void lag_alarm_free (LagAlarm *self);

/* The first call comes one interval from now. 0 stops it. */
void lag_alarm_set_interval (LagAlarm *self, guint interval_ms);

G_END_DECLS
