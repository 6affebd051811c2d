/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/plans/lag-selection.h"

G_BEGIN_DECLS

/* The little that one run leaves for the next, in the user's state folder. Losing it does no harm,
 * so nothing here fails. */

/* This installation's key for connection ids. */
char *lag_memory_dup_secret (void);

/* Ids of the servers that the latest world tests used, the latest last. */
GStrv lag_memory_dup_used_ids (void);
void lag_memory_add_used (const LagSelection *selection);

G_END_DECLS
