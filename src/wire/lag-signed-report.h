/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "wire/lag-key.h"
#include "wire/lag-protocol.h"

G_BEGIN_DECLS

/* What a server vouches for: every ping that it timed and every upload bucket that it counted. */

#define LAG_SIGNED_REPORT_MAX_PINGS 16384

typedef struct
{
  guint32 t_ms; /* When it was sent, on the session's clock. */
  float rtt_ms; /* As in the `rtt` message, to 0.01 ms; NAN if it was lost. */
} LagSignedPing;

typedef struct
{
  int transfer;
  double start_ms;
  GArray *buckets; /* Of guint64. */
  gboolean verified;
} LagSignedUpload;

typedef struct
{
  char public_key[LAG_KEY_HEX_SIZE]; /* Set by lag_signed_report_open(). */
  char *session;
  gint64 started_unix_ms;
  gint64 t_ms;     /* When it was signed, on the session's clock. */
  GArray *pings;   /* Of LagSignedPing. */
  GArray *uploads; /* Of LagSignedUpload. */
} LagSignedReport;

LagSignedReport *lag_signed_report_new (const char *session, gint64 started_unix_ms);
void lag_signed_report_free (LagSignedReport *self);

/* Does nothing once there are LAG_SIGNED_REPORT_MAX_PINGS. */
void lag_signed_report_add_ping (LagSignedReport *self, gint64 t_ms, double rtt_ms);

/* Takes a reference to `buckets`. */
void lag_signed_report_add_upload (LagSignedReport *self,
                                   int transfer,
                                   double start_ms,
                                   GArray *buckets,
                                   gboolean verified);

char *lag_signed_report_sign (const LagSignedReport *self, const LagKey *key, gint64 t_ms);

/* Checks the JWS against the key that it names; whether to trust that key is up to the caller.
 * Fails with LAG_ERROR_SIGNATURE. */
LagSignedReport *lag_signed_report_open (const char *jws, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagSignedReport, lag_signed_report_free)

G_END_DECLS
