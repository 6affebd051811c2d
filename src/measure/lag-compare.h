/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-result.h"

G_BEGIN_DECLS

typedef struct
{
  const char *key; /* Such as "download_added_ms". */
  const char *title;
  gboolean is_rate; /* Mbit/s; otherwise ms. */
  double before;
  double after;
  double noise; /* Half the width of the difference's 95% interval. */
  LagMaybe beyond_noise;
} LagDifference;

typedef struct
{
  GArray *differences; /* LagDifference */
  char *summary;       /* Latency gained against speed given up. */
} LagComparison;

/* Fails with LAG_ERROR_USAGE for runs of different tests, or a simulated run and a real one. */
LagComparison *lag_comparison_new (const LagResult *before, const LagResult *after, GError **error);
void lag_comparison_free (LagComparison *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagComparison, lag_comparison_free)

G_END_DECLS
