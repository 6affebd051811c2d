/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-server-private.h"

G_BEGIN_DECLS

/* Keeps the byte budgets in the state folder, from a thread of its own so that a slow or full
 * disk delays nobody. Creating it restores what was saved, and freeing it saves once more. */
LagLedger *lag_ledger_new (LagServer *server, GError **error);
void lag_ledger_free (LagLedger *self);

/* Notes that bytes were drawn, so that they are saved within two seconds. From any thread. */
void lag_ledger_touch (LagLedger *self);

G_END_DECLS
