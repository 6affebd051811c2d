/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "fuzz.h"
#include "wire/lag-jws.h"
#include "wire/lag-signed-report.h"

static void
open_report (const char *jws)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (LagSignedReport) report = lag_signed_report_open (jws, &error);

  g_assert_true ((report == NULL) == (error != NULL));
}

/* The input is tried as a token, and as the rest of a report that its sender has duly signed. */
int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  static LagKey *key;
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autofree char *payload = NULL;
  g_autofree char *jws = NULL;

  fuzz_make_warnings_fatal ();
  if (key == NULL)
    key = lag_key_generate ();

  g_assert_null (lag_jws_verify (text, key, LAG_JWS_TYPE_TICKET, NULL));
  open_report (text);

  payload = g_strdup_printf ("{\"publicKey\":\"%s\",%s", lag_key_get_hex (key), text);
  jws = lag_jws_sign (key, LAG_JWS_TYPE_REPORT, payload);
  open_report (jws);
  return 0;
}
