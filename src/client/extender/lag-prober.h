/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/extender/lag-remote.h"

G_BEGIN_DECLS

/* Probes on our own schedule to one of our servers: over UDP while that gets through, which shows
 * loss and its direction, and otherwise over the control socket. */
typedef struct _LagProber LagProber;

LagProber *lag_prober_new (const LagRemote *remote);

/* With `dropped`, the probes that are still out count as lost; otherwise they are forgotten. */
void lag_prober_free (LagProber *self, gboolean dropped);

void lag_prober_set_interval (LagProber *self, LagRole role, guint interval_ms);

/* Takes a LAG_MESSAGE_PROBE_ANSWER. */
void lag_prober_handle_answer (LagProber *self, const LagMessage *answer);

/* Tells it that one of the server's own pings was answered, so TCP gets through. */
void lag_prober_note_pong (LagProber *self);

G_END_DECLS
