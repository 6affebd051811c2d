/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gstdio.h>

#include "base/lag-error.h"
#include "program.h"
#include "server/settings/lag-exposure.h"

#define MEMBER                                                                                     \
  "coordinator=false\ntrust=d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"

static LagServerConfig *
load_config (const char *text, GError **error)
{
  g_autoptr (Folder) folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = write_file (folder, "server.conf", text);
  g_autoptr (LagServerConfig) config = lag_server_config_new ();

  if (!lag_server_config_load (config, path, error) || !lag_server_config_check (config, error))
    return NULL;

  return lag_server_config_copy (config);
}

static void
test_untidy_config (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (LagServerConfig) config = load_config (
      "\xef\xbb\xbf[Server]\r\n\r\n# A comment\r\n  City = \"Tromsø\"  \r\ncountry=no\r\n"
      "location=69.65, 18.96\r\nDAILY_BUDGET=1.5 TB\r\nunlimited=10.0.0.0/8; ::1\r\n"
      "unlimited=192.0.2.7\r\nudp=No\r\nfleet=members\r\nstall-timeout=2s",
      &error);

  g_assert_no_error (error);
  g_assert_cmpstr (config->place.city, ==, "Tromsø");
  g_assert_cmpstr (config->place.country, ==, "NO");
  g_assert_cmpfloat_with_epsilon (config->place.longitude_deg, 18.96, 1e-9);
  g_assert_cmpuint (config->limits.daily_bytes, ==, 1500000000000);
  g_assert_cmpuint (g_strv_length (config->unlimited), ==, 3);
  g_assert_false (config->udp);
  g_assert_true (g_path_is_absolute (config->fleet));
  g_assert_cmpuint (config->times.stall_ms, ==, 2000);
}

static void
test_config_errors (void)
{
  static const char *const cases[][2] = {
    { "\nmax-lods=2", "*line 2: \"max-lods\" is not a key*" },
    { "max-loads=0", "*line 1: max-loads: *from 1 to*" },
    { "max-loads=many", "*max-loads: \"many\"*" },
    { "city=A\ncity=B", "*line 2: city: it is set twice" },
    { "listen=example.org:80", "*listen: \"example.org:80\"*" },
    { "listen=:65536", "*listen:*" },
    { "country=Norway", "*country:*" },
    { "location=91,0", "*location:*" },
    { "trust=abc", "*trust:*" },
    { "allow=10.0.0.1/8", "*allow:*" },
    { "allow=0.0.0.0/443", "*allow:*" },
    { "unlimited=::/4294967296", "*unlimited:*" },
    { "origin=example.org", "*origin:*" },
    { "daily-budget=lots", "*daily-budget:*" },
    { "udp=maybe", "*udp:*true or false" },
    { "fleet=", "*fleet: it has no value" },
    { "[client]", "*line 1:*" },
    { "city=Troms\xf8", "*not UTF-8*" },
    { "tls-cert=a.pem", "tls-cert and tls-key go together" },
    { "coordinator=false", "*nobody could get in" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (load_config (cases[i][0], &error));
      g_assert_error (error, LAG_ERROR, LAG_ERROR_USAGE);
      if (!g_pattern_match_simple (cases[i][1], error->message))
        g_assert_cmpstr (error->message, ==, cases[i][1]);
    }
}

static char *
read_source_file (const char *name)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "..", name, NULL);
  char *text = NULL;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));

  return text;
}

static void
test_comments (void)
{
  static const char *const cities[][2] = {
    { "city=Oslo # capital", "Oslo" },
    { "city=Oslo\t#capital", "Oslo" },
    { "city=Rack #3", "Rack #3" },
    { "city=Rack #3 # cellar", "Rack #3" },
    { "city='A # B' # quoted", "A # B" },
    { "city=C#", "C#" },
    { "city='s-Hertogenbosch", "'s-Hertogenbosch" },
    { "[server] # main\ncity=\"Oslo\"", "Oslo" },
  };
  g_autofree char *pin = g_strnfill (64, 'a');
  g_autofree char *text =
      g_strdup_printf ("max-loads=3 # a line each\nallow=::1 # us\npublic-host=a.example #%s # "
                       "ours\nfleet=/list # all",
                       pin);
  g_autoptr (LagServerConfig) others = load_config (text, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (cities); i++)
    {
      g_autoptr (LagServerConfig) config = load_config (cities[i][0], NULL);

      g_assert_cmpstr (config->place.city, ==, cities[i][1]);
    }

  g_assert_cmpuint (others->limits.loads, ==, 3);
  g_assert_cmpuint (g_strv_length (others->allow), ==, 1);
  g_assert_true (g_str_has_suffix (others->public_host, pin));
  g_assert_cmpstr (others->fleet, ==, "/list");
}

static void
test_shell_habits (void)
{
  static const char *const cases[][2] = {
    { "state-dir=$HOME/st", "state-dir: using *$HOME/st, since only*" },
    { "state-dir=~lagsight/st", "state-dir: using *~lagsight/st, since only*" },
    { "city=Oslo ; capital", "city: all of \"Oslo ; capital\" is the value*" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (LagServerConfig) config = load_config (cases[i][0], NULL);

      g_assert_true (g_pattern_match_simple (cases[i][1], config->doubts[0]));
    }
}

static void
test_home_folder (void)
{
  g_autoptr (Folder) folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *at_home = g_build_filename (g_get_home_dir (), "st", NULL);
  g_autofree char *tilde = g_build_filename (folder, "~", NULL);
  g_autofree char *literal = g_build_filename (tilde, "st", NULL);
  g_autoptr (LagServerConfig) config = lag_server_config_new ();
  const char *text = "state-dir=~/st";

  g_assert_true (lag_server_config_parse (config, text, strlen (text), folder, NULL));
  g_assert_cmpstr (config->state_dir, ==, at_home);
  g_assert_null (config->doubts);

  /* A server that has its keys in a folder named "~" keeps them. */
  g_assert_no_errno (g_mkdir_with_parents (literal, 0700));
  g_assert_true (lag_server_config_parse (config, text, strlen (text), folder, NULL));
  g_assert_cmpstr (config->state_dir, ==, literal);
  g_assert_true (g_str_has_prefix (config->doubts[0], "state-dir: "));
  g_assert_no_errno (g_rmdir (literal));
}

static void
test_doubts (void)
{
  g_autoptr (LagServerConfig) doubtful = load_config ("daily-budget=30\nmetrics-listen=9443", NULL);
  g_autoptr (LagServerConfig) plain = load_config (
      "daily-budget=30B\ndaily-budget-per-source=None\nmetrics-listen=:9443\nsocket-buffer=65536",
      NULL);

  g_assert_cmpuint (doubtful->limits.daily_bytes, ==, 30);
  g_assert_cmpstr (doubtful->metrics_listen, ==, "9443");
  g_assert_true (g_pattern_match_simple ("daily-budget: 30 *bytes*GB", doubtful->doubts[0]));
  g_assert_true (g_pattern_match_simple ("metrics-listen: *127.0.0.1:9443*", doubtful->doubts[1]));
  g_assert_null (plain->doubts);
}

/* Each key has a row in the manual, and a default that is written there as code can be typed. */
static void
test_documented_keys (void)
{
  g_autofree char *example = read_source_file ("data/server/server.conf");
  g_autofree char *manual = read_source_file ("docs/server.md");
  g_autoptr (LagServerConfig) from_example = load_config (example, NULL);
  g_autoptr (LagServerConfig) defaults = lag_server_config_new ();
  const LagServerKey *key;

  g_assert_nonnull (from_example);
  for (guint i = 0; (key = lag_server_config_get_key (i)) != NULL; i++)
    {
      g_autofree char *quoted = g_strdup_printf ("`%s`", key->name);
      g_autofree char *row = g_strdup_printf ("^\\| %s \\| `([^`]*)` \\|", quoted);
      g_auto (GStrv) parts = g_regex_split_simple (row, manual, G_REGEX_MULTILINE, 0);
      g_autoptr (LagServerConfig) typed = lag_server_config_new ();

      if (strstr (manual, quoted) == NULL)
        g_test_fail_printf ("docs/server.md does not describe %s", quoted);
      if (parts[1] != NULL && (!lag_server_config_set (typed, key->name, parts[1], NULL) ||
                               lag_server_config_differs (typed, defaults, key->name)))
        g_test_fail_printf ("The default of %s is not %s", key->name, parts[1]);
    }
}

static void
test_held_back (void)
{
  static const char direct[] = "public-host=a.example:8443\ntls-cert=/c\ntls-key=/k";
  static const char proxied[] =
      "listen=127.0.0.1:8080\nplain-http=true\nproxy=127.0.0.1\npublic-host=a.example:443";
  static const char moved[] = "listen, public-host, tls-cert, tls-key, proxy, plain-http";
  /* What runs, the new file, what is held back, and what is applied. */
  static const char *const cases[][4] = {
    { "public-host=a.example:8443", "listen=:443\npublic-host=a.example:443\nmax-loads=9",
      "listen, public-host", "max-loads" },
    { direct, proxied, moved, NULL },
    { proxied, direct, moved, NULL },
    { direct, "public-host=a.example:8443\nplain-http=true", "tls-cert, tls-key, plain-http",
      NULL },
    { direct, "listen=:443\npublic-host=b.example:443\ntls-cert=/d\ntls-key=/k",
      "listen, public-host, tls-cert", NULL },
    { direct, "listen=:443\npublic-host=a.example:8443\ntls-cert=/d\ntls-key=/k", "listen",
      "tls-cert" },
    { "public-host=a.example", "public-host=b.example\nudp=false", "udp", "public-host" },
    { "allow=10.0.0.0/8", "listen=10.0.0.1:8443", "listen, allow", NULL },
    { "", "listen=:443\nallow=10.0.0.0/8", "listen", "allow" },
    { "web=:80\naccess-token-file=/t", MEMBER, "trust, coordinator, web, access-token-file", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (LagServerConfig) running = load_config (cases[i][0], NULL);
      g_autoptr (LagServerConfig) file = load_config (cases[i][1], NULL);
      g_autoptr (LagServerConfig) next = lag_server_config_dup_reloadable (file, running);
      g_autofree char *held = lag_server_config_dup_changes (file, next);
      g_autofree char *applied = lag_server_config_dup_changes (next, running);

      g_assert_cmpstr (held, ==, cases[i][2]);
      g_assert_cmpstr (applied, ==, cases[i][3]);
    }
}

static void
test_open_doors (void)
{
  /* A file, and the key that is warned of. */
  static const char *const cases[][2] = {
    { "access-token-file=/t\nweb=:8080", "web: " },
    { "access-token-file=/t\nweb=:8443\nplain-http=true", "plain-http: " },
    { "access-token-file=/t\nweb=:8443", NULL },
    { "access-token-file=/t\nweb=127.0.0.1:8080", NULL },
    { "access-token-file=/t\nweb=:8080\ntls-cert=/c\ntls-key=/k", NULL },
    { "access-token-file=/t\nweb=:8443\nplain-http=true\nproxy=10.0.0.1", NULL },
    { "web=:8080", NULL },
    { "responsiveness=true\norigin=https://a.example", "responsiveness: " },
    { "responsiveness=true\n" MEMBER, "responsiveness: " },
    { "responsiveness=true\nallow=0.0.0.0/0,::/0\n" MEMBER, NULL },
    { "responsiveness=true", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (LagServerConfig) config = load_config (cases[i][0], NULL);
      g_auto (GStrv) warnings = lag_exposure_dup_warnings (config);

      g_test_message ("%s", cases[i][0]);
      g_assert_cmpuint (g_strv_length (warnings), ==, cases[i][1] != NULL);
      g_assert_true (cases[i][1] == NULL || g_str_has_prefix (warnings[0], cases[i][1]));
    }
}

static void
test_check_ports (Program *self, gconstpointer data)
{
  static const char *const cases[][2] = {
    { "--listen 192.0.2.77:8443", "listen: Cannot listen on 192.0.2.77:8443 (TCP)" },
    { "--udp-listen 192.0.2.77:443", "udp-listen: Cannot listen on 192.0.2.77:443 (UDP)" },
    { "--listen :8443 --web 127.0.0.1:8443", "web: 127.0.0.1:8443 needs the port that listen has" },
    { "--metrics-listen 127.0.0.1:80 --web 0.0.0.0:80", "that metrics-listen has" },
    { "--listen 127.0.0.1:80 --metrics-listen localhost:80", "that listen has" },
  };
  g_autoptr (LagServer) running = start_server (&self->target, NULL);
  guint port = self->target.port;
  g_autofree char *usable =
      g_strdup_printf ("--check-config --listen 127.0.0.1:%u --web localhost:%u "
                       "--udp-listen :%u --metrics-listen 127.0.0.2:%u",
                       port, port, port, port);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *arguments = g_strconcat ("--check-config ", cases[i][0], NULL);

      program_spawn (self, arguments);
      g_assert_cmpint (program_await_exit (self), ==, 1);
      program_await_output (self, cases[i][1]);
    }

  program_spawn (self, usable);
  g_assert_cmpint (program_await_exit (self), ==, 0);
}

static void
test_check (Program *self, gconstpointer data)
{
  g_autofree char *identity = g_build_filename (self->folder, "identity.pem", NULL);

  g_free (write_file (self->folder, "token", "sesame"));
  program_spawn (self, "--check-config --access-token-file token --daily-budget 30");
  g_assert_cmpint (program_await_exit (self), ==, 0);
  program_await_output (self, "Warning: daily-budget: 30");
  g_assert_false (g_file_test (identity, G_FILE_TEST_EXISTS));

  program_spawn (
      self, "--check-config --access-token-file a --fleet b --geoip c --tls-cert d --tls-key e");
  g_assert_cmpint (program_await_exit (self), ==, 1);
  g_assert_true (
      g_pattern_match_simple ("*tls-cert d*geoip: *access-token-file: *fleet: *", self->log->str));

  program_spawn (self, "--check-config --state-dir token/state");
  g_assert_cmpint (program_await_exit (self), ==, 1);

  g_free (write_file (self->folder, "identity.pem", "junk"));
  program_spawn (self, "--check-config");
  g_assert_cmpint (program_await_exit (self), ==, 1);
  program_await_output (self, "identity.pem");
}

static void
test_reload (Program *self, gconstpointer data)
{
  g_autoptr (Caller) session = NULL;
  g_autoptr (Caller) second = NULL;
  g_auto (LagMessage) answer = { 0 };
  Target allowed;

  g_free (write_file (self->folder, "conf", ""));
  program_start (self, "--config conf --stall-timeout 1m");
  program_await_output (self, "Its code");
  allowed = (Target){ self->target.port, FALSE, "127.0.1.1" };
  session = open_leased_session (&allowed);

  g_free (write_file (self->folder, "conf",
                      "allow=127.0.1.0/24\nmax-loads=1\nbusy-retry=7s\nudp=false"));
  program_reload (self, "Reloaded\n");
  g_assert_cmpstr (
      self->log->str, ==,
      "Warning: Only a restart can change udp\nChanged allow, max-loads, busy-retry\nReloaded\n");
  g_assert_cmpuint (call_status (&self->target, "/my-ip-info", NULL, NULL), ==, 403);

  g_free (write_file (self->folder, "conf", "alow=::1"));
  program_reload (self, "old configuration");
  program_await_output (self, "stays as it was: conf, line 1");
  g_assert_cmpuint (call_status (&self->target, "/my-ip-info", NULL, NULL), ==, 403);

  /* Half of this would leave the server with neither the list nor a token. */
  g_free (write_file (self->folder, "conf", "access-token-file=absent"));
  program_reload (self, "old configuration");
  g_assert_cmpuint (call_status (&self->target, "/my-ip-info", NULL, NULL), ==, 403);

  assert_alive (session);
  second = open_session (&allowed);
  g_assert_true (second->hello.hello.has_udp);
  g_assert_false (caller_try_lease (second, &answer));
  g_assert_cmpint (answer.retry_after_ms, ==, 7000);
  program_stop (self);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/config/warns-of-shell-habits", test_shell_habits);
  g_test_add_func ("/config/untidy-file-reads-right", test_untidy_config);
  g_test_add_func ("/config/errors-name-line-and-key", test_config_errors);
  g_test_add_func ("/config/a-comment-can-follow-a-value", test_comments);
  g_test_add_func ("/config/tilde-is-home-unless-the-keys-are-elsewhere", test_home_folder);
  g_test_add_func ("/config/likely-slips-are-kept-and-named", test_doubts);
  g_test_add_func ("/config/every-key-and-default-is-documented", test_documented_keys);
  g_test_add_func ("/config/a-key-waits-with-the-one-it-depends-on", test_held_back);
  g_test_add_func ("/config/open-doors-are-named", test_open_doors);
  PROGRAM_TEST ("/config/check-tries-the-addresses-beside-a-running-server", test_check_ports);
  PROGRAM_TEST ("/config/check-reads-every-file-and-creates-none", test_check);
  PROGRAM_TEST ("/config/reload-applies-all-or-nothing", test_reload);
  return g_test_run ();
}
