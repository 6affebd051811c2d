/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <json-glib/json-glib.h>

#include "wire/lag-key.h"
#include "wire/lag-protocol.h"

G_BEGIN_DECLS

/* Compact JWS (RFC 7515) with EdDSA. `type` is one of LAG_JWS_TYPE_*, so that a token of one kind
 * never passes for another. */

char *lag_jws_sign (const LagKey *key, const char *type, const char *payload_json);

/* Returns the payload if `key` signed it as `type`. Fails with LAG_ERROR_SIGNATURE. */
JsonObject *lag_jws_verify (const char *jws, const LagKey *key, const char *type, GError **error);

/* The payload of any JWS, unchecked, or NULL. */
JsonObject *lag_jws_peek (const char *jws);

G_END_DECLS
