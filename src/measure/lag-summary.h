/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-result.h"

G_BEGIN_DECLS

/* One line of the history: enough to list a run and to draw a trend without its recording. */
typedef struct
{
  gint64 id;
  LagTest test;
  LagStatus status;
  gint64 started_unix_ms;
  gboolean simulated;
  gboolean lan;
  char *label;
  char *network;
  char *connection;
  LagGrade grade;
  LagHeadline headline;
  gboolean counts; /* Real, with a verdict: fit for a trend and for "best overall". */
} LagSummary;

G_END_DECLS
