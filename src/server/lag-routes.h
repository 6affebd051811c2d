/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-inbound.h"

G_BEGIN_DECLS

/* Each answers a request or passes it on. The first is for clients; the second has /healthz and
 * /metrics. */
void lag_routes_serve_public (LagServer *server, LagInbound *request);
void lag_routes_serve_private (LagServer *server, LagInbound *request);

/* The form in which origins are compared, or NULL if @text is not an origin. */
char *lag_routes_normalize_origin (const char *text);

G_END_DECLS
