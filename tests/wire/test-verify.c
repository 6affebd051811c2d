/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include <string.h>

#include "wire/lag-signed-report.h"
#include "wire/lag-verify.h"

#define N_PINGS 6

/* One server with one signed session. */
typedef struct
{
  LagKey *key;
  LagRecording *recording;
  LagServerRecord *server;
  LagTransfer *upload;
  LagVerification verification;
} Fixture;

static void
add_ping (Fixture *fixture, guint8 session, guint t_ms, double rtt_ms)
{
  LagPing ping = { session * 10000 + t_ms,
                   rtt_ms,
                   t_ms,
                   LAG_PING_SERVER,
                   isnan (rtt_ms) ? LAG_FATE_LOST : LAG_FATE_ANSWERED,
                   .session = session };

  lag_trace_add_ping (&fixture->server->trace, &ping);
}

static LagTransfer *
add_upload (Fixture *fixture, guint64 bytes)
{
  LagTransfer *upload = lag_recording_add_transfer (fixture->recording, 0, LAG_UP);

  upload->verified = LAG_MAYBE_YES;
  for (guint i = 0; i < 4; i++)
    lag_transfer_set_bucket (upload, i, bytes + i);

  return upload;
}

static void
set_up (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (LagSignedReport) report = lag_signed_report_new ("session", 1800000000000);

  fixture->key = lag_key_generate ();
  fixture->recording = lag_recording_new (LAG_TEST_WORLD);
  fixture->server = lag_recording_add_server (fixture->recording, "a.example");
  fixture->server->public_key = g_strdup (lag_key_get_hex (fixture->key));

  for (guint i = 0; i < N_PINGS; i++)
    {
      double rtt_ms = i == 3 ? NAN : 1234.56 + i;

      add_ping (fixture, 1, 250 * i, rtt_ms);
      lag_signed_report_add_ping (report, 250 * i, rtt_ms);
    }

  fixture->upload = add_upload (fixture, 1000);
  fixture->upload->start_ms = 10500;
  lag_signed_report_add_upload (report, LAG_WIRE_STOCK_TRANSFER, 500, fixture->upload->bucket_bytes,
                                TRUE);
  g_ptr_array_add (fixture->server->reports, lag_signed_report_sign (report, fixture->key, 2000));
}

static void
tear_down (Fixture *fixture, gconstpointer unused)
{
  lag_recording_unref (fixture->recording);
  lag_key_unref (fixture->key);
}

static void
assert_valid (Fixture *fixture, const char *const *trusted_keys)
{
  g_autoptr (GError) error = NULL;

  lag_verify_server (fixture->recording, 0, trusted_keys, &fixture->verification, &error);
  g_assert_no_error (error);
  g_assert_cmpint (fixture->verification.signature, ==, LAG_SIGNATURE_VALID);
  g_assert_cmpstr (fixture->verification.public_key, ==, lag_key_get_hex (fixture->key));
  g_assert_cmpuint (fixture->verification.n_signed_pings, ==, N_PINGS);
  g_assert_cmpuint (fixture->verification.n_signed_uploads, ==, 1);
}

static void
assert_invalid (Fixture *fixture, const char *const *trusted_keys, const char *reason)
{
  g_autoptr (GError) error = NULL;

  g_assert_false (
      lag_verify_server (fixture->recording, 0, trusted_keys, &fixture->verification, &error));
  g_assert_error (error, LAG_ERROR, LAG_ERROR_SIGNATURE);
  g_assert_nonnull (strstr (error->message, reason));
  g_assert_cmpint (fixture->verification.signature, ==, LAG_SIGNATURE_INVALID);
}

static void
test_counts_what_is_not_covered (Fixture *fixture, gconstpointer unused)
{
  /* A session that dropped before it could sign, and a ping after the report. */
  add_ping (fixture, 0, 0, 20);
  add_upload (fixture, 2000);
  add_ping (fixture, 1, 2250, 20);

  assert_valid (fixture, NULL);
  g_assert_cmpuint (fixture->verification.n_pings, ==, N_PINGS + 2);
  g_assert_cmpuint (fixture->verification.n_uploads, ==, 2);
}

static void
test_without_a_report (Fixture *fixture, gconstpointer unused)
{
  g_ptr_array_set_size (fixture->server->reports, 0);
  g_assert_true (lag_verify_server (fixture->recording, 0, NULL, &fixture->verification, NULL));
  g_assert_cmpint (fixture->verification.signature, ==, LAG_SIGNATURE_NONE);
}

static void
test_notices_edited_pings (Fixture *fixture, gconstpointer unused)
{
  GArray *pings = fixture->server->trace.pings;

  g_array_index (pings, LagPing, 1).rtt_ms -= 0.05;
  assert_invalid (fixture, NULL, "pings differ");
  g_array_index (pings, LagPing, 1).rtt_ms += 0.05;

  g_array_remove_index (pings, 3);
  assert_invalid (fixture, NULL, "pings differ");
  add_ping (fixture, 1, 750, NAN);
  assert_valid (fixture, NULL);

  add_ping (fixture, 1, 800, 1);
  assert_invalid (fixture, NULL, "pings differ");
}

static void
test_notices_an_edited_upload (Fixture *fixture, gconstpointer unused)
{
  lag_transfer_set_bucket (fixture->upload, 4, 1000);
  assert_invalid (fixture, NULL, "upload differs");

  g_array_set_size (fixture->upload->bucket_bytes, 3);
  assert_valid (fixture, NULL);

  fixture->upload->verified = LAG_MAYBE_NO;
  assert_invalid (fixture, NULL, "upload differs");
  fixture->upload->verified = LAG_MAYBE_YES;

  lag_transfer_set_bucket (fixture->upload, 0, 1001);
  assert_invalid (fixture, NULL, "upload differs");

  /* The true figures, kept as a load that was thrown away, do not vouch for the edited ones. */
  add_upload (fixture, 1000)->dropped = TRUE;
  assert_invalid (fixture, NULL, "upload differs");

  g_ptr_array_set_size (fixture->recording->transfers, 0);
  assert_invalid (fixture, NULL, "upload differs");
}

static void
assert_upload_is_not_covered (Fixture *fixture)
{
  g_assert_true (lag_verify_server (fixture->recording, 0, NULL, &fixture->verification, NULL));
  g_assert_cmpuint (fixture->verification.n_uploads, ==, 1);
  g_assert_cmpuint (fixture->verification.n_signed_uploads, ==, 0);
}

static void
test_shortened_upload (Fixture *fixture, gconstpointer unused)
{
  g_array_set_size (fixture->upload->bucket_bytes, 2);
  assert_invalid (fixture, NULL, "upload differs");

  fixture->upload->capped = TRUE;
  assert_upload_is_not_covered (fixture);
}

static void
test_unconfirmed_upload (Fixture *fixture, gconstpointer unused)
{
  /* The run was cancelled while the server's final count was on its way. */
  fixture->upload->verified = LAG_MAYBE_UNKNOWN;
  lag_transfer_set_bucket (fixture->upload, 3, 900);
  assert_upload_is_not_covered (fixture);
}

static void
test_draining_upload (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (LagSignedReport) report = lag_signed_report_new ("session", 1800000000000);
  g_autoptr (GArray) counted = NULL;

  /* The client stops after 4 s, and its queue takes another 3 s to drain. */
  g_array_set_size (fixture->server->trace.pings, 0);
  for (guint t_ms = 0; t_ms < 8000; t_ms += t_ms == 4000 ? 3250 : 250)
    {
      add_ping (fixture, 1, t_ms, t_ms == 4000 ? 3000 : 20);
      lag_signed_report_add_ping (report, t_ms, t_ms == 4000 ? 3000 : 20);
    }
  for (guint i = 0; i < 28; i++)
    lag_transfer_set_bucket (fixture->upload, i, 1000);
  counted = g_array_copy (fixture->upload->bucket_bytes);
  lag_signed_report_add_upload (report, 0, 0, counted, TRUE);
  g_ptr_array_set_size (fixture->server->reports, 0);
  g_ptr_array_add (fixture->server->reports, lag_signed_report_sign (report, fixture->key, 8000));

  g_array_set_size (fixture->upload->bucket_bytes, 16);
  g_assert_true (lag_verify_server (fixture->recording, 0, NULL, &fixture->verification, NULL));
  g_assert_cmpuint (fixture->verification.n_signed_uploads, ==, 1);

  g_array_set_size (fixture->upload->bucket_bytes, 8);
  assert_invalid (fixture, NULL, "upload differs");
}

static void
test_notices_moved_pings (Fixture *fixture, gconstpointer unused)
{
  LagPing *first = &g_array_index (fixture->server->trace.pings, LagPing, 0);
  LagPing stranger = { first->sent_ms + 100, 1, 0, LAG_PING_SERVER, .session = 7 };

  /* A first message that was held up makes only that ping late. */
  first->sent_ms += 200;
  assert_valid (fixture, NULL);
  first->sent_ms += 5000;
  assert_invalid (fixture, NULL, "pings differ");
  first->sent_ms -= 5200;

  first[N_PINGS - 1].sent_ms += 5;
  assert_invalid (fixture, NULL, "pings differ");
  first[N_PINGS - 1].sent_ms -= 5;

  lag_trace_add_ping (&fixture->server->trace, &stranger);
  assert_invalid (fixture, NULL, "pings differ");
}

static void
test_rollups_excuse_no_ping (Fixture *fixture, gconstpointer unused)
{
  g_array_append_vals (fixture->server->trace.rollups, &(LagRollup){ 0 }, 1);
  g_array_remove_index (fixture->server->trace.pings, 0);
  assert_invalid (fixture, NULL, "pings differ");
}

static void
test_checks_who_signed (Fixture *fixture, gconstpointer unused)
{
  g_autoptr (LagKey) other = lag_key_generate ();
  const char *const both[] = { lag_key_get_hex (fixture->key), lag_key_get_hex (other), NULL };
  char *jws = fixture->server->reports->pdata[0];

  assert_valid (fixture, both);
  assert_invalid (fixture, both + 1, "trusted key");

  g_strlcpy (fixture->server->public_key, both[1], LAG_KEY_HEX_SIZE);
  assert_invalid (fixture, NULL, "coordinator listed");

  jws[0] = 'f';
  assert_invalid (fixture, NULL, "does not match");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
#define ADD(path, func) g_test_add ("/verify/" path, Fixture, NULL, set_up, func, tear_down)
  ADD ("counts-what-is-not-covered", test_counts_what_is_not_covered);
  ADD ("without-a-report", test_without_a_report);
  ADD ("notices-edited-pings", test_notices_edited_pings);
  ADD ("notices-an-edited-upload", test_notices_an_edited_upload);
  ADD ("notices-moved-pings", test_notices_moved_pings);
  ADD ("rollups-excuse-no-ping", test_rollups_excuse_no_ping);
  ADD ("only-a-limit-shortens-a-stock-upload", test_shortened_upload);
  ADD ("unconfirmed-upload-is-not-covered", test_unconfirmed_upload);
  ADD ("only-the-drain-is-left-out-of-an-upload", test_draining_upload);
  ADD ("checks-who-signed", test_checks_who_signed);
  return g_test_run ();
}
