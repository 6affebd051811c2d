/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <gio/gio.h>
#include <signal.h>
#include <sys/resource.h>

#include "caller.h"
#include "server/lag-identity.h"
#include "wire/lag-member.h"

/* The installed program, in a state folder of its own. */
typedef struct
{
  char *folder;
  GSubprocess *process;
  GDataInputStream *output; /* Standard output and error together. */
  GString *log;
  Target target;
} Program;

static void
set_up (Program *self, gconstpointer data)
{
  self->folder = g_dir_make_tmp (NULL, NULL);
  self->log = g_string_new (NULL);
}

static void
tear_down (Program *self, gconstpointer data)
{
  g_assert_null (self->process);
  g_string_free (self->log, TRUE);
  remove_folder (self->folder);
}

static void
spawn (Program *self, const char *arguments)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_autofree char *program =
      g_test_build_filename (G_TEST_BUILT, "../src/server/lagsight-server", NULL);
  g_autofree char *absolute = g_canonicalize_filename (program, NULL);
  g_autofree char *line = g_strdup_printf ("x --state-dir . --listen 127.0.0.1:0 %s", arguments);
  g_auto (GStrv) argv = g_strsplit (g_strchomp (line), " ", -1);

  g_free (argv[0]);
  argv[0] = g_steal_pointer (&absolute);
  g_subprocess_launcher_set_cwd (launcher, self->folder);
  self->process = g_subprocess_launcher_spawnv (launcher, (const char *const *) argv, NULL);
  g_assert_nonnull (self->process);
  self->output = g_data_input_stream_new (g_subprocess_get_stdout_pipe (self->process));
  g_string_truncate (self->log, 0);
}

/* Reads until the output holds @text, and returns what follows it. With NULL it reads to the end.
 */
static const char *
await_output (Program *self, const char *text)
{
  while (text == NULL || strstr (self->log->str, text) == NULL)
    {
      g_autofree char *line = g_data_input_stream_read_line (self->output, NULL, NULL, NULL);

      if (line == NULL)
        {
          g_assert_null (text);
          return self->log->str;
        }
      g_string_append_printf (self->log, "%s\n", line);
    }

  return strstr (self->log->str, text) + strlen (text);
}

static int
await_exit (Program *self)
{
  g_autoptr (GSubprocess) process = g_steal_pointer (&self->process);

  await_output (self, NULL);
  g_clear_object (&self->output);
  g_assert_true (g_subprocess_wait (process, NULL, NULL));
  g_assert_true (g_subprocess_get_if_exited (process));

  return g_subprocess_get_exit_status (process);
}

static void
start (Program *self, const char *arguments)
{
  spawn (self, arguments);
  self->target.port = g_ascii_strtoull (await_output (self, "address: 127.0.0.1:"), NULL, 10);
}

static void
stop (Program *self)
{
  g_subprocess_send_signal (self->process, SIGTERM);
  if (await_exit (self) != 0)
    g_test_fail_printf ("It did not stop cleanly: %s", self->log->str);
}

static char *
describe (Program *self, const char *arguments)
{
  g_autofree char *all = g_strconcat ("--describe ", arguments, NULL);

  spawn (self, all);
  g_assert_cmpint (await_exit (self), ==, 0);

  return g_strdup (self->log->str);
}

static void
lower_limit (Program *self, int resource, rlim_t value)
{
  pid_t pid = (pid_t) g_ascii_strtoll (g_subprocess_get_identifier (self->process), NULL, 10);
  struct rlimit limit;

  g_assert_no_errno (prlimit (pid, resource, NULL, &limit));
  limit.rlim_cur = value;
  g_assert_no_errno (prlimit (pid, resource, &limit, NULL));
}

static void
assert_alive (Caller *session)
{
  g_auto (LagMessage) answer = { 0 };

  caller_say (session, "{'type':'probe','seq':1}");
  caller_await (session, LAG_MESSAGE_PROBE_ANSWER, &answer);
}

static void
test_describe (Program *self, gconstpointer data)
{
  g_autofree char *first = NULL;
  g_autofree char *second = NULL;
  g_autoptr (GPtrArray) fleet = NULL;
  const LagMember *member;

  g_free (write_file (self->folder, "conf", "city=Bergen\npublic-host=a.example:443\n"));
  first = describe (self, "--city Tromsø --config conf --location -33.9,18.4");
  second = describe (self, "--city Tromsø --config conf --location=-33.9,18.4");
  g_assert_cmpstr (first, ==, second);

  fleet = lag_fleet_parse (first, strlen (first), NULL);
  member = fleet->pdata[0];
  g_assert_cmpstr (member->address->host, ==, "a.example");
  g_assert_cmpstr (member->place.city, ==, "Tromsø");
  g_assert_cmpfloat (member->place.latitude_deg, ==, -33.9);

  start (self, "");
  g_assert_nonnull (strstr (self->log->str, member->address->pin));
  stop (self);
}

static void
test_failures (Program *self, gconstpointer data)
{
  static const struct
  {
    const char *arguments;
    int status;
    const char *message;
  } cases[] = {
    { "--max-loads none", 2, "max-loads: \"none\"" },
    { "--frobnicate", 2, "--frobnicate" },
    { "start", 2, "\"start\" is not an option" },
    { "--config absent", 2, "config: " },
    { "--describe", 1, "listen: port 0" },
    { "--fleet junk", 1, "fleet: " },
    { "--geoip junk", 1, "geoip: " },
    { "--tls-cert junk --tls-key junk", 1, "tls-cert junk" },
    { "--state-dir junk/state", 1, "state-dir junk/state" },
  };
  g_autoptr (LagServer) other = start_server (&self->target, NULL);
  g_autofree char *taken = g_strdup_printf ("--listen 127.0.0.1:%u", self->target.port);

  g_free (write_file (self->folder, "junk", "junk\n"));
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      spawn (self, cases[i].arguments);
      await_output (self, cases[i].message);
      g_assert_cmpint (await_exit (self), ==, cases[i].status);
    }

  spawn (self, taken);
  await_output (self, "Address already in use");
  g_assert_cmpint (await_exit (self), ==, 1);
}

/* Writes a new key and certificate into one file, and returns the pin. */
static char *
write_certificate (const char *folder)
{
  g_autoptr (LagServerConfig) config = lag_server_config_new ();
  g_autoptr (LagCredentials) made = lag_credentials_load (config, NULL);
  g_autofree char *path = g_build_filename (folder, "both.pem", NULL);
  FILE *file = fopen (path, "w");

  PEM_write_X509 (file, SSL_CTX_get0_certificate (made->context));
  PEM_write_PrivateKey (file, SSL_CTX_get0_privatekey (made->context), NULL, NULL, 0, NULL, NULL);
  fclose (file);

  return g_strdup (made->pin);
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

static void
test_reload (Program *self, gconstpointer data)
{
  g_autofree char *old_pin = write_certificate (self->folder);
  g_autofree char *own_line = describe (self, "--public-host localhost");
  g_autoptr (LagServer) member = start_server (&self->target, NULL);
  g_autofree char *member_line = lag_server_dup_description (member, NULL);
  g_autofree char *both = g_strconcat (own_line, member_line, NULL);
  g_autofree char *new_pin = NULL;
  g_autoptr (Caller) session = NULL;
  g_autoptr (JsonObject) listing = NULL;

  g_free (write_file (self->folder, "fleet", own_line));
  start (self, "--tls-cert both.pem --tls-key both.pem --fleet fleet --health-interval 0");
  session = open_session (&self->target);
  assert_presents (&self->target, old_pin);

  new_pin = write_certificate (self->folder);
  g_free (write_file (self->folder, "fleet", both));
  g_subprocess_send_signal (self->process, SIGHUP);
  await_output (self, "Reloaded\n");

  g_free (write_file (self->folder, "both.pem", "junk"));
  g_free (write_file (self->folder, "fleet", "junk"));
  g_subprocess_send_signal (self->process, SIGHUP);
  await_output (self, "stays as it was");

  assert_presents (&self->target, new_pin);
  listing = list_members (&self->target);
  g_assert_cmpuint (lag_json_length (lag_json_get_array (listing, "extenders")), ==, 2);
  assert_alive (session);
  stop (self);
}

static void
test_stop (Program *self, gconstpointer data)
{
  g_autofree char *ticket = NULL;
  g_autoptr (Caller) session = NULL;

  start (self, "--daily-budget-per-source 1GB");
  self->target.from = "127.0.42.7";
  ticket = dup_ticket (&self->target, 0);
  session = present_ticket (&self->target, ticket);
  caller_free (present_ticket (&self->target, ticket));

  session->mute = TRUE;
  stop (self);
  g_assert_cmpuint (caller_await_close (session), ==, LAG_CLOSE_GOING_AWAY);
  g_assert_null (strstr (self->log->str, "127.0.42"));
  g_assert_null (strstr (self->log->str, ticket));

  start (self, "");
  caller_free (session);
  session = present_ticket (&self->target, ticket);
  g_assert_cmpstr (session->hello.word, ==, "ticket");
  stop (self);
}

static void
test_out_of_descriptors (Program *self, gconstpointer data)
{
  g_autoptr (GPtrArray) crowd = g_ptr_array_new_with_free_func ((GDestroyNotify) caller_free);
  g_autoptr (Caller) session = NULL;

  start (self, "--bulk-threads 1");
  session = open_session (&self->target);
  lower_limit (self, RLIMIT_NOFILE, 40);

  for (guint i = 0; i < 60; i++)
    g_ptr_array_add (crowd, caller_connect (&(Target){ self->target.port, TRUE }));
  await_output (self, "Too many open files");
  assert_alive (session);

  g_ptr_array_set_size (crowd, 0);
  caller_free (open_session (&self->target));
  stop (self);
}

static void
test_full_disk (Program *self, gconstpointer data)
{
  g_autoptr (Caller) session = NULL;
  g_autoptr (Caller) stream = NULL;

  start (self, "--daily-budget 1GB");
  lower_limit (self, RLIMIT_FSIZE, 0);
  session = open_leased_session (&self->target);
  stream = open_stream (&self->target, session, LAG_PATH_DOWN, 0, 0, "&pace=10000");
  await_output (self, "The budget is counted in memory only");

  assert_alive (session);
  caller_free (open_leased_session (&self->target));

  lower_limit (self, RLIMIT_FSIZE, RLIM_INFINITY);
  stop (self);
  g_assert_nonnull (strstr (self->log->str, "The budget is being saved again"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

#define ADD(path, test) g_test_add ("/program/" path, Program, NULL, set_up, test, tear_down)
  ADD ("identity-is-kept-and-options-beat-the-file", test_describe);
  ADD ("failures-name-their-cause", test_failures);
  ADD ("hangup-reloads-and-drops-no-session", test_reload);
  ADD ("terminates-cleanly-and-logs-no-client", test_stop);
  ADD ("serves-on-without-descriptors", test_out_of_descriptors);
  ADD ("serves-on-with-a-full-disk", test_full_disk);

  return g_test_run ();
}
