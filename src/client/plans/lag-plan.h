/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-network.h"
#include "client/lag-options.h"
#include "client/lag-progress.h"

G_BEGIN_DECLS

/* What happens when, in one test. A plan reads no clock and opens no socket: it is handed the time
 * and its endpoints' events, calls their methods, and writes the recording. */
typedef struct _LagPlan LagPlan;

/* Tries a fresh connection to `remote`. The outcome goes to lag_plan_knocked(), later. */
typedef void (*LagKnockFunc) (LagEndpoint *endpoint, GSocketAddress *remote, gpointer user_data);

typedef struct
{
  const LagOptions *options; /* These two must outlive the plan. */
  LagRecording *recording;
  gboolean thrifty;
  LagKnockFunc knock; /* May be NULL. */
  gpointer user_data;
} LagPlanSetup;

LagPlan *lag_plan_new (const LagPlanSetup *setup);

/* Closes the endpoints. */
void lag_plan_free (LagPlan *self);

/* Before the first tick: the chosen servers in order, and the spares. */
void lag_plan_add_server (LagPlan *self,
                          const LagCandidate *candidate,
                          LagEndpoint *endpoint,
                          gboolean far,
                          gboolean spare);

/* Moves the test along. Call it every 50 ms or so, after handing over the events so far. */
void lag_plan_tick (LagPlan *self, double now_ms);

void
lag_plan_handle (LagPlan *self, LagEndpoint *endpoint, const LagEvent *event, double received_ms);
void lag_plan_set_lan (LagPlan *self, LagEndpoint *endpoint, gboolean lan);
void lag_plan_knocked (LagPlan *self, LagEndpoint *endpoint, double sent_ms, gboolean connected);

/* A suspend or a change of route: it is marked, and the running load is dropped and run again. */
void lag_plan_interrupt (LagPlan *self, LagMarkKind kind, double start_ms, double end_ms);

/* The user's stop, and the data limit. The result stands a few ticks later. */
void lag_plan_stop (LagPlan *self);
void lag_plan_reach_data_cap (LagPlan *self);

/* Whether the result stands: the recording has its status and its signatures. A world plan with
 * `keep_pinging` goes on recording pings for as long as it is ticked. */
gboolean lag_plan_is_finished (const LagPlan *self);

/* The address of the server that the test depends on most, or NULL until one has connected. */
GSocketAddress *lag_plan_get_remote (const LagPlan *self);

/* The pings that a monitor has shed since the last call, or NULL. */
LagRecording *lag_plan_steal_chunk (LagPlan *self);

/* Fills in all but `data_bytes`. */
void lag_plan_get_progress (const LagPlan *self, LagProgress *progress);

G_END_DECLS
