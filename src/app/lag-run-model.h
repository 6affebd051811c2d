/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "app/lag-archive.h"
#include "client/lag-run.h"
#include "demo/lag-demo.h"

G_BEGIN_DECLS

/* One run as the window shows it, live or reopened. A live one saves itself to the history.
 *
 *   "changed"                there is something new to show
 *   "finished"               once, when a live run's result stands
 *   "save-failed" (GError *) */

#define LAG_TYPE_RUN_MODEL (lag_run_model_get_type ())
G_DECLARE_FINAL_TYPE (LagRunModel, lag_run_model, LAG, RUN_MODEL, GObject)

/* Starts a run, on the demo's line when `profile` is not NULL. Until it has finished it keeps
 * itself and the application alive, so that one cut short by closing the window is still saved. */
LagRunModel *lag_run_model_new_live (const LagOptions *options, const LagDemoProfile *profile);

/* `id` is 0 for a run that is not in the history. */
LagRunModel *lag_run_model_new_saved (LagResult *result, gint64 id);

LagTest lag_run_model_get_test (LagRunModel *self);
LagRunId *lag_run_model_get_id (LagRunModel *self);

/* NULL for a real run. A reopened demo run gives the default profile. */
const LagDemoProfile *lag_run_model_get_profile (LagRunModel *self);

gboolean lag_run_model_is_running (LagRunModel *self);

/* A finished world run goes on pinging for a while. */
gboolean lag_run_model_is_pinging (LagRunModel *self);

void lag_run_model_get_progress (LagRunModel *self, LagProgress *progress);

/* Analyses on demand, so that a run that nobody watches costs nothing. */
LagResult *lag_run_model_get_result (LagRunModel *self);

/* The result as it was saved: the same, but for pings that came after the end. */
LagResult *lag_run_model_get_final (LagRunModel *self);

void lag_run_model_stop (LagRunModel *self);
void lag_run_model_mark_stutter (LagRunModel *self);

/* Works a finished run's advice out again for another kind of line. */
void lag_run_model_set_link (LagRunModel *self, LagLink link);

G_END_DECLS
