/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/plans/lag-plan-private.h"

G_BEGIN_DECLS

/* What the tests on one main server share: choosing it, holding its lease, reconnecting, and
 * failing over. The main server is the recording's first, and the others are witnesses. */

typedef enum
{
  LAG_SOLO_WAIT,    /* Nothing can run now. */
  LAG_SOLO_RESTART, /* Begin with the baseline. Anything measured before has been dropped. */
  LAG_SOLO_RESUME,  /* Run again what was dropped, from the last checkpoint. */
  LAG_SOLO_GO,
} LagSoloVerdict;

typedef struct
{
  LagPlan plan;
  LagPlanPeer *main;      /* NULL until it is chosen. */
  LagSoloVerdict pending; /* What to answer once the main server is ready again. */
  double checkpoint_ms;   /* The test sets it: an interruption drops what began since. */
  gboolean scored;        /* The test sets it: a failure from now on leaves a partial result. */
  double wait_began_ms;
  guint interruptions;
} LagSolo;

LagSoloVerdict lag_solo_step (LagSolo *self);

/* The main server's load failed: reconnects, fails over, or ends the test. */
void lag_solo_fail (LagSolo *self, const GError *cause);

void lag_solo_interrupt (LagPlan *plan, LagMarkKind kind);

G_END_DECLS
