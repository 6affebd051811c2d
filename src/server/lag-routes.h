/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-inbound.h"

G_BEGIN_DECLS

/* Answers a client's request, or passes it on. */
void lag_routes_serve (LagServer *server, LagInbound *request);

G_END_DECLS
