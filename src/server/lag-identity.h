/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <openssl/ssl.h>

#include "server/lag-server-config.h"
#include "wire/lag-address.h"
#include "wire/lag-key.h"

G_BEGIN_DECLS

/* What the server presents in a TLS handshake. */
typedef struct
{
  SSL_CTX *context;
  char pin[LAG_PIN_SIZE]; /* Empty unless the certificate is self-signed. */
} LagCredentials;

/* The Ed25519 key from the state folder, where it is created if need be. */
LagKey *lag_identity_load_key (const LagServerConfig *config, GError **error);

/* Reads the configured certificate. Without one, it makes a certificate for a P-256 key that is
 * kept in the state folder, so that the pin never changes. */
LagCredentials *lag_credentials_load (const LagServerConfig *config, GError **error);
void lag_credentials_free (LagCredentials *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagCredentials, lag_credentials_free)

G_END_DECLS
