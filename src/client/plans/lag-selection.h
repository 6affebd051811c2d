/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-network.h"

G_BEGIN_DECLS

#define LAG_FAR_KM 1500.0

/* Which servers a run uses. The candidates are borrowed from the list that was given. */
typedef struct
{
  GPtrArray *candidates; /* The chosen, in order, and then the spares. */
  guint n_chosen;
} LagSelection;

typedef struct
{
  LagTest test;
  gboolean thrifty;
  const LagPlace *user;
  const char *const *used_ids; /* Servers of earlier runs, the latest last; may be NULL. */
  guint32 seed;
} LagSelectionRules;

/* The same rules give the same answer, whatever the order of the list. */
void lag_selection_init (LagSelection *self, GPtrArray *listed, const LagSelectionRules *rules);
void lag_selection_clear (LagSelection *self);

/* A server's role in the result. */
gboolean lag_candidate_is_far (const LagCandidate *self, const LagPlace *user);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (LagSelection, lag_selection_clear)

G_END_DECLS
