/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <openssl/ssl.h>

#include "server/settings/lag-server-config.h"
#include "wire/lag-address.h"
#include "wire/lag-key.h"

G_BEGIN_DECLS

/* What the server presents in a TLS handshake. It is counted by reference. */
typedef struct
{
  SSL_CTX *context;
  char pin[LAG_PIN_SIZE];     /* Empty unless the certificate is self-signed. */
  char key_pin[LAG_PIN_SIZE]; /* The same for any certificate. */
  gint64 valid_from_unix_s;
  gint64 valid_until_unix_s;
  gboolean ends_with_issuer; /* Whose certificate, in the same file, ends first. */
} LagCredentials;

/* The Ed25519 key from the state folder, where it is created if need be. */
LagKey *lag_identity_load_key (const LagServerConfig *config, GError **error);

/* Reads whatever keys the state folder has, and sees that the rest could be written. It creates
 * nothing. */
gboolean lag_identity_check_state (const LagServerConfig *config, GError **error);

/* Reads the configured certificate. Without one, it makes a certificate for a P-256 key that is
 * kept in the state folder, so that the pin never changes. */
LagCredentials *lag_credentials_load (const LagServerConfig *config, GError **error);
LagCredentials *lag_credentials_ref (LagCredentials *self);
void lag_credentials_unref (LagCredentials *self);

/* Whether the certificate is for this name or IP address. */
gboolean lag_credentials_cover (const LagCredentials *self, const char *host);

/* The first host name in the certificate that has no wildcard, or NULL. */
char *lag_credentials_dup_name (const LagCredentials *self);

/* Why a client that checks dates and names would refuse the certificate, as a clause that follows
 * its name, or NULL. @host is nullable. */
char *lag_credentials_dup_fault (const LagCredentials *self, const char *host, gint64 unix_s);

/* "2031-05-17 09:30 UTC". */
char *lag_credentials_format_time (gint64 unix_s);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagCredentials, lag_credentials_unref)

G_END_DECLS
