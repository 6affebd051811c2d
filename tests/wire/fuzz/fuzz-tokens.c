/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "fuzz.h"
#include "server/limits/lag-ticket-book.h"
#include "wire/lag-jws.h"
#include "wire/lag-signed-report.h"

#define NOW_MS G_GINT64_CONSTANT (1800000000000)

static void
open_report (const char *jws)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (LagSignedReport) report = lag_signed_report_open (jws, &error);

  g_assert_true ((report == NULL) == (error != NULL));
}

/* @keys are a member's own and its coordinator's. */
static void
read_ticket (const char *text, GPtrArray *keys, const LagKey *issuer)
{
  g_autoptr (LagTicketBook) book = lag_ticket_book_new (1);
  g_autofree char *payload =
      g_strdup_printf ("{\"iss\":\"%s\",\"aud\":\"%s\",%s", lag_key_get_hex (issuer),
                       lag_key_get_hex (keys->pdata[0]), text);
  g_autofree char *jws = lag_jws_sign (issuer, LAG_JWS_TYPE_TICKET, payload);
  LagServerTicket ticket;

  if (lag_server_ticket_read (&ticket, jws, keys, NOW_MS) != LAG_REFUSAL_NONE)
    return;

  g_assert_cmpint (ticket.expires_ms, >, NOW_MS);
  g_assert_cmpint (lag_ticket_book_check (book, &ticket), ==, LAG_TICKET_FRESH);
  lag_ticket_book_spend (book, &ticket, NOW_MS);
  g_assert_cmpint (lag_ticket_book_check (book, &ticket), ==, LAG_TICKET_SPENT);
}

/* The input is tried as a token, and as the rest of a report or a ticket that is duly signed. */
int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  static LagKey *key;
  static GPtrArray *keys;
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autofree char *payload = NULL;
  g_autofree char *jws = NULL;
  LagServerTicket ticket;

  fuzz_make_warnings_fatal ();
  if (key == NULL)
    {
      key = lag_key_generate ();
      keys = g_ptr_array_new ();
      g_ptr_array_add (keys, key);
      g_ptr_array_add (keys, lag_key_generate ());
    }

  g_assert_null (lag_jws_verify (text, key, LAG_JWS_TYPE_TICKET, NULL));
  g_assert_cmpint (lag_server_ticket_read (&ticket, text, keys, NOW_MS), !=, LAG_REFUSAL_NONE);
  read_ticket (text, keys, keys->pdata[size % keys->len]);
  open_report (text);

  payload = g_strdup_printf ("{\"publicKey\":\"%s\",%s", lag_key_get_hex (key), text);
  jws = lag_jws_sign (key, LAG_JWS_TYPE_REPORT, payload);
  open_report (jws);
  return 0;
}
