/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/lag-inbound.h"

G_BEGIN_DECLS

/* The coordinator's routes, which the protocol calls the operator API. They keep no state: a guest
 * token and a ticket are signed statements, so any copy of the coordinator can go on from them. */

/* The method that a route takes, or NULL if @path is not one of them. */
const char *lag_server_api_get_method (const char *path);

/* Answers and frees the request. */
void lag_server_api_serve (LagServer *server, LagInbound *request);

/* What stands for an access token in memory and in guest tokens. */
char *lag_server_api_digest_access_token (const LagKey *key, const char *token);

G_END_DECLS
