/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-network.h"
#include "client/lag-options.h"
#include "client/lag-progress.h"

G_BEGIN_DECLS

/* The thread behind a LagRun: it finds the servers, then feeds a plan with the time and events. */
typedef struct _LagRunner LagRunner;

/* What the runner shares with its owner, under its lock. */
typedef struct
{
  LagRecording *recording;
  LagProgress progress;
  GQueue chunks;       /* LagRecording, for the owner to take. */
  LagRecording *final; /* Set once, and never changed. */
  gboolean ended;      /* Nothing more will happen. */
} LagRunState;

LagRunner *lag_runner_new (const LagOptions *options);

/* Abandons the run and waits for its thread, which takes a moment at most. */
void lag_runner_free (LagRunner *self);

/* Makes `wake` ready whenever the result stands or the run ends. It must outlive the runner. */
void lag_runner_start (LagRunner *self, GSource *wake);
void lag_runner_stop (LagRunner *self);

LagRunState *lag_runner_lock (LagRunner *self);
void lag_runner_unlock (LagRunner *self);

G_END_DECLS
