/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <math.h>
#include "client/plans/lag-plan.h"

G_BEGIN_DECLS

/* Events only update peers and flows. Each test's step function looks at them and at the time. */

/* How long, in all, a run waits for busy servers. */
#define LAG_PATIENCE_MS 180000.0

/* How long a transfer may take to bring its first byte. */
#define LAG_FIRST_BYTE_MS 8000.0

typedef enum
{
  LAG_PEER_WAITING, /* To be opened at open_at_ms. */
  LAG_PEER_OPENING,
  LAG_PEER_OPEN,
  LAG_PEER_CLOSED,
} LagPlanPeerState;

typedef enum
{
  LAG_LEASE_NONE,
  LAG_LEASE_ASKED,
  LAG_LEASE_HELD,
} LagLeaseState;

/* One server, as the plan sees it. */
typedef struct
{
  LagEndpoint *endpoint;
  LagCandidate *candidate;
  gboolean far;
  LagServerRecord *record; /* NULL for a spare. */

  LagPlanPeerState state;
  double since_ms; /* When it entered that state. */
  double open_at_ms;
  GError *error; /* Why it closed. */
  guint sessions;
  guint reconnects;
  LagAbilities abilities;
  GSocketAddress *remote;
  double heard_ms; /* When an answer last came, or the session opened. */
  guint probe_interval_ms[LAG_N_ROLES];

  LagLeaseState lease;
  GError *refusal;   /* Of a lease or a stock load, until the plan takes it. */
  double load_at_ms; /* It asked us to wait until then. */
  gboolean loaded;

  gboolean report_due;
  gboolean sealed; /* Its report is in, so its pings are held back until the result stands. */

  struct
  {
    guint failures;
    double knocked_ms;
    double through_ms; /* When a knock last got through. */
    gboolean cut;      /* A knock sent since then has failed. */
  } watch;             /* A monitor's. */
} LagPlanPeer;

/* One transfer, as the plan sees it. */
typedef struct
{
  guint id;
  LagPlanPeer *peer;
  LagTransfer *record;
  LagTransferSpec spec;
  double asked_ms;
  double stopped_ms; /* NAN until the plan stops it. */
  guint max_buckets;
  gboolean ended;
  GError *error;
} LagPlanFlow;

typedef struct
{
  gsize size; /* Of the test's own struct, which begins with a LagPlan. */
  void (*step) (LagPlan *self);
  void (*interrupt) (LagPlan *self, LagMarkKind kind);
} LagPlanClass;

struct _LagPlan
{
  const LagPlanClass *klass;
  LagPlanSetup setup;
  const LagOptions *options;
  LagRecording *recording;

  double now_ms;
  double began_ms;
  double connected_ms;   /* When the first server opened; NAN until then. */
  double interrupted_ms; /* When the last suspend or change of route ended. */

  GPtrArray *peers;  /* LagPlanPeer, parallel to the recording's servers. */
  GPtrArray *spares; /* LagPlanPeer */
  GPtrArray *flows;  /* LagPlanFlow, parallel to the recording's transfers. */
  guint next_flow_id;
  GError *open_error; /* Why the first server failed to open. */

  LagStatus outcome; /* LAG_STATUS_RUNNING until the plan starts to wind up. */
  double deadline_ms;
  gboolean reports_asked;
  double finished_ms;
  LagRecording *chunk;
  LagProgress progress;
};

extern const LagPlanClass lag_world_class, lag_bufferbloat_class, lag_household_class,
    lag_monitor_class;

/* lag-plan.c */

/* Winds the test up. `error` is copied, and may be NULL. */
void lag_plan_finish (LagPlan *self, LagStatus status, const GError *error);

void lag_plan_say (LagPlan *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
void lag_plan_expect (LagPlan *self, double remaining_ms);

/* Ends the running phase, if there is one, and begins another. */
void lag_plan_begin_phase (LagPlan *self, LagPhaseKind kind, LagPlanPeer *peer);
void lag_plan_end_phase (LagPlan *self, double end_ms);

/* The running phase, or NULL. */
LagPhase *lag_plan_get_phase (const LagPlan *self);

/* Aborts and discounts every phase and transfer that began at or after since_ms. */
void lag_plan_drop_since (LagPlan *self, double since_ms);

/* Removes the elements of a time-ordered array, whose first field is a time, in [start, end). */
void lag_samples_remove (GArray *samples, double start_ms, double end_ms);

/* lag-plan-peer.c */

LagPlanPeer *lag_plan_peer_new (const LagCandidate *candidate, LagEndpoint *endpoint, gboolean far);
void lag_plan_peer_free (LagPlanPeer *peer);

/* Its city, or else its host. */
const char *lag_plan_peer_get_name (const LagPlanPeer *peer);

/* Whether it is open and has all of these abilities. */
gboolean lag_plan_peer_can (const LagPlanPeer *peer, LagAbilities abilities);

/* Does nothing when the interval is already in force, or the peer cannot be probed. */
void lag_plan_peer_probe (LagPlanPeer *peer, LagRole role, guint interval_ms);

void lag_plan_peer_ask_lease (LagPlanPeer *peer);

/* Records why the server gave no load or no pings. */
void lag_plan_peer_blame (LagPlanPeer *peer, const GError *error);

static inline LagPlanPeer *
lag_plan_get_peer (const LagPlan *self, guint index)
{
  return g_ptr_array_index (self->peers, index);
}

LagPlanPeer *lag_plan_find_peer (const LagPlan *self, const LagEndpoint *endpoint);
guint lag_plan_index_of (const LagPlan *self, const LagPlanPeer *peer);

/* Takes the peer into the recording, last, and has it opened on the next tick. */
void lag_plan_enlist (LagPlan *self, LagPlanPeer *peer);

/* Frees a peer that has carried no load, and forgets its pings. */
void lag_plan_dismiss (LagPlan *self, LagPlanPeer *peer);

/* Moves a peer within the recording's order. */
void lag_plan_move (LagPlan *self, LagPlanPeer *peer, guint index);

/* Ends its session and its flows. `error` is copied, and may be NULL. */
void lag_plan_close (LagPlan *self, LagPlanPeer *peer, const GError *error);
void lag_plan_reopen (LagPlan *self, LagPlanPeer *peer, double delay_ms);

/* Reopens a closed peer once, or as often as it takes just after an interruption. */
gboolean lag_plan_reconnect (LagPlan *self, LagPlanPeer *peer);

/* Opens the peers that are due. */
void lag_plan_open_due (LagPlan *self);

/* Puts spares in place of servers that never opened. Returns FALSE until one server has opened,
 * and fails the test when none will. */
gboolean lag_plan_connect (LagPlan *self);

/* Keeps about four pings a second going to an open peer, whichever end times them. */
void lag_plan_keep_pinging (LagPlan *self, LagPlanPeer *peer);

void lag_plan_handle_session (LagPlan *self,
                              LagPlanPeer *peer,
                              const LagEvent *event,
                              double received_ms);

/* lag-plan-flow.c */

void lag_plan_flow_free (LagPlanFlow *flow);

/* A flow that the caller starts by other means. */
LagPlanFlow *lag_plan_add_flow (LagPlan *self, LagPlanPeer *peer, LagDirection direction);

LagPlanFlow *lag_plan_start_flow (LagPlan *self, LagPlanPeer *peer, const LagTransferSpec *spec);
void lag_plan_flow_change (LagPlanFlow *flow, const LagTransferSpec *spec);
void lag_plan_stop_flow (LagPlan *self, LagPlanFlow *flow);
void lag_plan_stop_flows (LagPlan *self);

/* Takes the flow as over, without waiting for its endpoint to say so. */
void lag_plan_end_flow (LagPlan *self, LagPlanFlow *flow, const GError *error);

/* Frees a flow that never began, and takes it out of the recording. */
void lag_plan_remove_flow (LagPlan *self, LagPlanFlow *flow);

/* Ends flows that bring no data, or that do not end when stopped. */
void lag_plan_watch_flows (LagPlan *self);

gboolean lag_plan_has_running_flows (const LagPlan *self);
void lag_plan_handle_flow (LagPlan *self, LagPlanPeer *peer, const LagEvent *event);

G_END_DECLS
