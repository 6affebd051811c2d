/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <signal.h>

#include "program.h"
#include "server/limits/lag-health.h"
#include "server/limits/lag-ticket-book.h"
#include "wire/lag-member.h"

#define MINUTE_MS (60 * 1000)
#define DAY_S (24L * 60 * 60)
#define METRICS "--metrics-listen 127.0.0.1:0"
#define CERTIFICATE METRICS " --tls-cert both.pem --tls-key both.pem"

/* Writes a new key and its certificate into one file, and returns the pin. With @issuer it passes
 * for one from a CA, whose signature a server has no way to check. */
static char *
write_certificate (Program *self,
                   const char *name,
                   const char *issuer,
                   long from_days,
                   long until_days)
{
  g_autofree char *path = g_build_filename (self->folder, "both.pem", NULL);
  g_autofree char *dns_name = g_strconcat ("DNS:", name, NULL);
  X509_EXTENSION *names = X509V3_EXT_conf_nid (NULL, NULL, NID_subject_alt_name, dns_name);
  EVP_PKEY *key = EVP_PKEY_Q_keygen (NULL, NULL, "EC", "P-256");
  X509 *certificate = X509_new ();
  FILE *file = fopen (path, "w");
  char *pin = g_malloc (LAG_PIN_SIZE);
  guchar *der = NULL;
  int size;

  X509_set_version (certificate, X509_VERSION_3);
  X509_gmtime_adj (X509_getm_notBefore (certificate), from_days * DAY_S);
  X509_gmtime_adj (X509_getm_notAfter (certificate), until_days * DAY_S);
  X509_NAME_add_entry_by_txt (X509_get_subject_name (certificate), "CN", MBSTRING_ASC,
                              (const guchar *) name, -1, -1, 0);
  X509_NAME_add_entry_by_txt (X509_get_issuer_name (certificate), "CN", MBSTRING_ASC,
                              (const guchar *) (issuer != NULL ? issuer : name), -1, -1, 0);
  X509_set_pubkey (certificate, key);
  X509_add_ext (certificate, names, -1);
  X509_sign (certificate, key, EVP_sha256 ());
  PEM_write_X509 (file, certificate);
  PEM_write_PrivateKey (file, key, NULL, NULL, 0, NULL, NULL);
  fclose (file);

  size = i2d_X509 (certificate, &der);
  g_assert_true (lag_pin_from_certificate (der, size, pin));
  OPENSSL_free (der);
  X509_free (certificate);
  X509_EXTENSION_free (names);
  EVP_PKEY_free (key);
  return pin;
}

static void
assert_presents (const Target *target, const char *expected_pin)
{
  g_autoptr (Caller) caller = caller_connect (target);
  char pin[LAG_PIN_SIZE];
  guchar *der = NULL;
  int size = i2d_X509 (SSL_get0_peer_certificate (caller->ssl), &der);

  g_assert_true (lag_pin_from_certificate (der, size, pin));
  g_assert_cmpstr (pin, ==, expected_pin);
  OPENSSL_free (der);
}

static gboolean
page_holds (const Target *target, const char *path, const char *text)
{
  g_autoptr (Caller) caller = call (target, path, NULL, NULL);
  g_autofree char *body = caller_read_body (caller);

  return strstr (body, text) != NULL;
}

static void
test_reload (Program *self, gconstpointer data)
{
  g_autofree char *old_pin = write_certificate (self, "localhost", NULL, -1, 90);
  g_autofree char *own_line = program_describe (self, "--public-host localhost");
  g_autoptr (LagServer) member = start_server (&self->target, NULL);
  g_autofree char *member_line = lag_server_dup_description (member, NULL);
  g_autofree char *both = g_strconcat (own_line, member_line, NULL);
  g_autofree char *new_pin = NULL;
  g_autoptr (Caller) session = NULL;
  g_autoptr (JsonObject) listing = NULL;

  g_free (write_file (self->folder, "fleet", own_line));
  program_start (self, CERTIFICATE " --fleet fleet --health-interval 0");
  session = open_session (&self->target);
  assert_presents (&self->target, old_pin);

  new_pin = write_certificate (self, "localhost", NULL, -1, 90);
  g_free (write_file (self->folder, "fleet", both));
  program_reload (self, new_pin);
  program_await_output (self, "Reloaded\nWarning: The address has changed");

  g_free (write_file (self->folder, "both.pem", "junk"));
  g_free (write_file (self->folder, "fleet", "junk"));
  program_reload (self, "stays as it was");

  assert_presents (&self->target, new_pin);
  listing = list_members (&self->target);
  g_assert_cmpuint (lag_json_length (lag_json_get_array (listing, "extenders")), ==, 2);
  assert_alive (session);
  program_stop (self);
}

static void
test_worse_certificate (Program *self, gconstpointer data)
{
  static const char *const starts[] = { CERTIFICATE, CERTIFICATE " --public-host a.example" };

  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    {
      g_autofree char *working = write_certificate (self, "a.example", "A CA", -1, 90);
      g_autofree char *renewed = NULL;

      program_start (self, starts[i]);
      program_await_output (self, "address: a.example:");

      g_free (write_certificate (self, "a.example", "A CA", -90, -1));
      program_reload (self, "stays as it was: tls-cert both.pem expired on ");
      g_free (write_certificate (self, "a.example", "A CA", 1, 90));
      program_reload (self, "stays as it was: tls-cert both.pem is not valid before ");
      g_free (write_certificate (self, "b.example", "A CA", -1, 90));
      program_reload (self,
                      "stays as it was: tls-cert both.pem is for b.example, not for a.example");
      assert_presents (&self->target, working);

      renewed = write_certificate (self, "a.example", "A CA", -80, 10);
      program_reload (self, "both.pem expires on ");
      assert_presents (&self->target, renewed);
      g_assert_cmpuint (call_status (&self->metrics, "/healthz", NULL, NULL), ==, 200);
      program_stop (self);
    }
}

static void
test_expired_issuer (Program *self, gconstpointer data)
{
  g_autofree char *path = g_build_filename (self->folder, "both.pem", NULL);
  g_autofree char *working = write_certificate (self, "a.example", "A CA", -1, 90);
  g_autofree char *issuer = NULL;
  g_autofree char *own = NULL;
  g_autofree char *chain = NULL;

  program_start (self, CERTIFICATE);
  g_free (write_certificate (self, "A CA", "A root", -90, -1));
  g_assert_true (g_file_get_contents (path, &issuer, NULL, NULL));
  g_free (write_certificate (self, "a.example", "A CA", -1, 90));
  g_assert_true (g_file_get_contents (path, &own, NULL, NULL));
  chain = g_strconcat (own, issuer, NULL);
  g_free (write_file (self->folder, "both.pem", chain));

  program_reload (self, "both.pem holds an issuer's certificate that expired on ");
  assert_presents (&self->target, working);
  program_stop (self);
}

static void
test_stale_own_pin (Program *self, gconstpointer data)
{
  g_autofree char *own_line = program_describe (self, "--public-host localhost");

  g_free (write_file (self->folder, "fleet", own_line));
  g_free (write_certificate (self, "localhost", NULL, -1, 90));
  program_start (self, CERTIFICATE " --fleet fleet --health-interval 100ms");
  program_await_output (self, "no longer listed: its certificate does not match its pin");
  g_assert_true (page_holds (&self->metrics, "/healthz", "no-members: "));
  program_stop (self);
}

static void
test_expired_at_start (Program *self, gconstpointer data)
{
  g_free (write_certificate (self, "a.example", "A CA", -90, -1));
  program_spawn (self, CERTIFICATE " --check-config");
  g_assert_cmpint (program_await_exit (self), ==, 1);

  program_start (self, CERTIFICATE);
  program_await_output (self, "UTC, so clients refuse it");
  g_assert_cmpuint (call_status (&self->metrics, "/healthz", NULL, NULL), ==, 503);
  g_assert_true (page_holds (&self->metrics, "/healthz", "certificate: "));
  g_assert_true (page_holds (&self->metrics, "/metrics", "\nlagsight_healthy 0\n"));

  g_free (write_certificate (self, "a.example", "A CA", -1, 90));
  program_reload (self, "Reloaded\n");
  g_assert_cmpuint (call_status (&self->metrics, "/healthz", NULL, NULL), ==, 200);
  program_stop (self);

  /* A pin has no dates. */
  g_free (write_certificate (self, "a.example", NULL, -90, -1));
  program_start (self, CERTIFICATE);
  program_await_output (self, "only clients that have its pin");
  g_assert_cmpuint (call_status (&self->metrics, "/healthz", NULL, NULL), ==, 200);
  program_stop (self);
}

static void
assert_probe_finds (const Target *target,
                    const LagKey *issuer,
                    const char *member_key,
                    gint64 lead_ms,
                    const char *health)
{
  g_autofree char *ticket = lag_server_ticket_issue (
      issuer, member_key, g_get_real_time () / 1000 + lead_ms, 2 * MINUTE_MS);
  g_autofree char *header = g_strdup_printf (LAG_HEADER_PROBE ": %s\r\n", ticket);
  g_autofree char *expected = g_strdup_printf ("\r\n" LAG_HEADER_HEALTH ": %s\r\n", health);
  g_autoptr (Caller) probe = call (target, LAG_PATH_SESSION, header, NULL);

  g_assert_cmpuint (probe->status, ==, 400);
  if (strstr (probe->head, expected) == NULL)
    g_assert_cmpstr (probe->head, ==, expected);
}

static void
test_probe (void)
{
  g_autoptr (LagKey) trusted = lag_key_generate ();
  g_autoptr (LagKey) stranger = lag_key_generate ();
  Target target;
  g_autoptr (LagServer) member = start_server (&target, "trust", lag_key_get_hex (trusted), NULL);
  const char *own = lag_server_get_public_key (member);

  assert_probe_finds (&target, trusted, own, 0, "ok");
  assert_probe_finds (&target, trusted, own, 4 * MINUTE_MS, "ok");
  assert_probe_finds (&target, stranger, own, 0, "trust");
  assert_probe_finds (&target, trusted, lag_key_get_hex (stranger), 0, "key");
  assert_probe_finds (&target, trusted, own, 20 * MINUTE_MS, "clock");
  assert_probe_finds (&target, trusted, own, -20 * MINUTE_MS, "clock");
  /* From before it started. */
  assert_probe_finds (&target, trusted, own, -MINUTE_MS, "clock");

  lag_server_wind_down (member);
  assert_probe_finds (&target, trusted, own, 0, "stopping");
  g_assert_cmpuint (get_stats (member).sessions_total + get_stats (member).refused_sessions_total,
                    ==, 0);
}

static void
test_probe_is_logged (Program *self, gconstpointer data)
{
  g_autoptr (LagKey) stranger = lag_key_generate ();

  program_start (self, "");
  assert_probe_finds (&self->target, stranger, lag_key_get_hex (stranger), 0, "trust");
  program_await_output (self, "check of this server failed: its trust does not hold");
  program_stop (self);
}

static void
spend_budget (const Target *target)
{
  g_autoptr (Caller) session = open_leased_session (target);
  g_autoptr (Caller) stream = open_stream (target, session, LAG_PATH_DOWN, 0, 0, NULL);
  g_auto (LagMessage) message = { 0 };

  caller_await (session, LAG_MESSAGE_STOPPED, &message);
}

static void
test_fleet (Program *self, gconstpointer data)
{
  g_autofree char *own_line = program_describe (self, "--public-host localhost");
  g_autoptr (GPtrArray) own = lag_fleet_parse (own_line, strlen (own_line), NULL);
  Target wary_target, metered_target;
  g_autoptr (LagServer) wary = start_server (&wary_target, NULL);
  g_autoptr (LagServer) metered =
      start_server (&metered_target, "trust", ((LagMember *) own->pdata[0])->public_key,
                    "daily-budget", "1000B", NULL);
  g_autofree char *wary_line = lag_server_dup_description (wary, NULL);
  g_autofree char *metered_line = lag_server_dup_description (metered, NULL);
  g_autofree char *fleet = g_strjoin ("\n", wary_line, metered_line, NULL);
  g_autofree char *fault = g_strdup_printf (
      "lagsight_member_fault{member=\"127.0.0.1:%u\",key=\"%.16s\",reason=\"trust\"} 1\n",
      wary_target.port, lag_server_get_public_key (wary));
  g_autofree char *ticket = NULL;
  g_autoptr (Caller) session = NULL;

  avoid_midnight ();
  g_free (write_file (self->folder, "fleet", fleet));
  program_start (self, METRICS " --fleet fleet --health-interval 100ms");
  program_await_output (self, "no longer listed: its trust does not hold");
  g_assert_true (page_holds (&self->metrics, "/metrics", fault));
  EVENTUALLY (page_holds (&self->metrics, "/metrics", "\nlagsight_healthy_members 1\n"));

  spend_budget (&metered_target);
  program_await_output (self, "no longer listed: its daily budget is spent");
  g_assert_true (page_holds (&self->metrics, "/metrics", "\nlagsight_healthy_members 0\n"));
  g_assert_true (page_holds (&self->metrics, "/healthz", "no-members: "));

  /* For want of a better member, a monitor can still ping this one. */
  ticket = dup_ticket (&self->target, 0);
  session = present_ticket (&metered_target, ticket);
  g_assert_cmpint (session->hello.type, ==, LAG_MESSAGE_HELLO);
  program_stop (self);
}

static void
test_private_port (void)
{
  static const char head[] = "HEAD /healthz HTTP/1.1\r\n\r\n";
  Target target;
  g_autoptr (LagServer) server =
      start_server (&target, "metrics-listen", "127.0.0.1:0", "daily-budget", "1000B", NULL);
  Target private = { lag_server_get_metrics_port (server), TRUE };
  g_autoptr (Caller) caller = caller_connect (&private);

  caller_write (caller, head, strlen (head));
  caller_read_head (caller);
  g_assert_cmpuint (caller->status, ==, 200);
  g_assert_cmpuint (caller_drain (caller, 1), ==, 0);
  g_assert_true (page_holds (&private, "/metrics",
                             "\nlagsight_build_info{version=\"" PACKAGE_VERSION "\"} 1\n"));
  g_assert_true (
      page_holds (&private, "/metrics", "\nlagsight_certificate_expiry_timestamp_seconds 2"));

  avoid_midnight ();
  spend_budget (&target);
  g_assert_true (page_holds (&private, "/healthz", "budget: "));
}

static void
test_refusal_log (Program *self, gconstpointer data)
{
  g_autofree char *ticket = NULL;
  Target allowed;

  self->environment =
      g_environ_setenv (g_get_environ (), "G_MESSAGES_DEBUG", "lagsight-server", TRUE);
  program_start (self, METRICS " --allow 127.0.41.0/24");
  allowed = (Target){ self->target.port, FALSE, "127.0.41.7" };
  self->target.from = "127.0.42.7";
  for (guint i = 0; i < 5; i++)
    {
      g_assert_cmpuint (call_status (&self->target, "/my-ip-info", NULL, NULL), ==, 403);
      program_await_output (self, "\nRefused 1 (allow): ");
    }

  ticket = dup_ticket (&allowed, 0);
  caller_free (present_ticket (&allowed, ticket));
  caller_free (present_ticket (&allowed, ticket));
  program_await_output (self, "\nRefused 1 (reused): ");
  g_assert_true (
      page_holds (&self->metrics, "/metrics", "\nlagsight_refusals_total{reason=\"allow\"} 5\n"));

  program_stop (self);
  program_await_output (self, "\nRefused 4 (allow): ");
  program_await_output (self, "Connection 1 is answered with 403");
  g_assert_null (strstr (self->log->str, "127.0.4"));
  g_assert_null (strstr (self->log->str, ticket));
}

static void
test_wind_down (Program *self, gconstpointer data)
{
  g_autoptr (Caller) test = NULL;
  g_autoptr (Caller) monitor = NULL;
  g_autoptr (Caller) late = NULL;
  g_autoptr (Caller) stream = NULL;
  g_auto (LagMessage) answer = { 0 };

  program_start (self, METRICS " --stall-timeout 1m");
  test = open_session (&self->target);
  caller_say (test, "{'type':'options','report':true}");
  monitor = open_session (&self->target);
  caller_say (monitor, "{'type':'options'}");

  g_subprocess_send_signal (self->process, SIGTERM);
  program_await_output (self, "Waiting up to ");
  g_assert_cmpuint (caller_await_close (monitor), ==, LAG_CLOSE_GOING_AWAY);
  late = call_websocket (&self->target, LAG_PATH_SESSION);
  g_assert_cmpuint (late->status, ==, 503);
  g_assert_true (page_holds (&self->metrics, "/healthz", "stopping: "));

  g_assert_true (caller_try_lease (test, &answer));
  stream = open_stream (&self->target, test, LAG_PATH_DOWN, 0, 0, NULL);
  g_assert_cmpuint (caller_drain (stream, 1000000), >=, 1000000);
  g_clear_pointer (&test, caller_free);
  g_assert_cmpint (program_await_exit (self), ==, 0);
  g_assert_null (strstr (self->log->str, "Ending the tests"));
}

static void
test_stop_timeout (Program *self, gconstpointer data)
{
  g_autoptr (Caller) test = NULL;

  program_start (self, "--stop-timeout 300ms --stall-timeout 1m");
  test = open_leased_session (&self->target);
  g_subprocess_send_signal (self->process, SIGTERM);
  g_assert_cmpuint (caller_await_close (test), ==, LAG_CLOSE_GOING_AWAY);
  g_assert_cmpint (program_await_exit (self), ==, 0);
  program_await_output (self, "Ending the tests that are still running");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  PROGRAM_TEST ("/reload/reads-the-files-and-drops-no-session", test_reload);
  PROGRAM_TEST ("/certificate/a-worse-one-is-not-taken", test_worse_certificate);
  PROGRAM_TEST ("/certificate/an-expired-one-is-unhealthy", test_expired_at_start);
  PROGRAM_TEST ("/certificate/an-expired-issuer-is-not-taken", test_expired_issuer);
  PROGRAM_TEST ("/fleet/the-coordinator-checks-its-own-pin", test_stale_own_pin);
  g_test_add_func ("/member/says-what-would-become-of-a-ticket", test_probe);
  PROGRAM_TEST ("/member/logs-why-it-fails-a-check", test_probe_is_logged);
  PROGRAM_TEST ("/fleet/is-healthy-only-where-a-test-can-run", test_fleet);
  g_test_add_func ("/private-port/answers-head-and-knows-the-budget", test_private_port);
  PROGRAM_TEST ("/log/counts-refusals-and-names-no-client", test_refusal_log);
  PROGRAM_TEST ("/stop/lets-a-test-finish-and-admits-no-other", test_wind_down);
  PROGRAM_TEST ("/stop/waits-no-longer-than-it-says", test_stop_timeout);
  return g_test_run ();
}
