/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-inbound.h"

G_BEGIN_DECLS

/* Answers and frees a request to the private listener, which has /healthz and /metrics. */
void lag_metrics_serve (LagServer *server, LagInbound *request);

G_END_DECLS
