/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-server-private.h"

G_BEGIN_DECLS

/* Asks every member of the server's roster, from a thread of its own, whether it is alive and has
 * the certificate that clients will expect. The findings go into the roster. */
LagHealth *lag_health_new (LagServer *server);
void lag_health_free (LagHealth *self);

G_END_DECLS
