/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib-object.h>
#include "client/lag-options.h"
#include "client/lag-progress.h"
#include "measure/lag-result.h"

G_BEGIN_DECLS

/* One test from start to end, on threads of its own. No call blocks, and signals come on the main
 * context of the thread that made it:
 *
 *   "changed"                   four times a second
 *   "chunk" (LagRecording *)    a monitor's older pings, to be stored; once a minute
 *   "finished"                  once, when the result stands, whatever its status
 *
 * With `keep_pinging`, "changed" goes on after "finished" until the run is stopped. */

#define LAG_TYPE_RUN (lag_run_get_type ())
G_DECLARE_FINAL_TYPE (LagRun, lag_run, LAG, RUN, GObject)

/* Adds what earlier runs showed to `line`. It is called on the run's main context, once the
 * connection and the first server are known. */
typedef void (*LagRecallFunc) (const char *connection,
                               const char *host,
                               LagLine *line,
                               gpointer user_data);

LagRun *lag_run_new (const LagOptions *options);
void lag_run_set_recall_func (LagRun *self, LagRecallFunc func, gpointer user_data);
void lag_run_start (LagRun *self);

/* "finished" follows within a moment, unless it has come already. A monitor ends as complete and
 * any other test as cancelled. Dropping the last reference stops a run too, silently. */
void lag_run_stop (LagRun *self);

/* Notes that the user saw a stutter just now. */
void lag_run_mark_stutter (LagRun *self);

void lag_run_get_progress (LagRun *self, LagProgress *progress);

/* A copy of the recording as it stands. */
LagRecording *lag_run_dup_recording (LagRun *self);

/* What to save: NULL until "finished". */
LagRecording *lag_run_get_final (LagRun *self);

/* About how much a test moves on a line of the given speeds. */
guint64 lag_run_estimate_bytes (LagTest test, double down_mbps, double up_mbps);

G_END_DECLS
