/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/lag-request.h"

#include <glib/gi18n.h>
#include <math.h>

#include "cli/lag-operand.h"
#include "client/lag-endpoint.h"
#include "geo/lag-cities.h"
#include "measure/lag-text.h"
#include "wire/lag-address.h"

#define TOKEN_MAX_BYTES 4096

/* Each reads one option's value into the request. */
typedef gboolean (*ReadFunc) (LagRequest *self, const char *value, GError **error);

typedef enum
{
  FOR_WORLD = 1 << LAG_TEST_WORLD,
  FOR_BUFFERBLOAT = 1 << LAG_TEST_BUFFERBLOAT,
  FOR_HOUSEHOLD = 1 << LAG_TEST_HOUSEHOLD,
  FOR_MONITOR = 1 << LAG_TEST_MONITOR,
  FOR_CHECK = 1 << LAG_N_TESTS,
  FOR_LOADS = FOR_WORLD | FOR_BUFFERBLOAT | FOR_HOUSEHOLD,
  FOR_TESTS = FOR_LOADS | FOR_MONITOR,
  FOR_ALL = FOR_TESTS | FOR_CHECK,
} Scope;

static gboolean
refuse (GError **error, const char *message)
{
  g_set_error_literal (error, LAG_ERROR, LAG_ERROR_USAGE, message);
  return FALSE;
}

static gboolean
read_word (char **target, const char *value, GError **error)
{
  *target = lag_text_clean (value, LAG_ADDRESS_MAX_LENGTH);

  return **target != '\0' || refuse (error, "The value is empty");
}

static gboolean
read_server (LagRequest *self, const char *value, GError **error)
{
  g_autoptr (LagAddress) address = lag_address_parse (value, error);

  return address != NULL && read_word (&self->options->server, value, error);
}

static gboolean
read_network (LagRequest *self, const char *value, GError **error)
{
  return read_word (&self->options->network, value, error);
}

static gboolean
read_demo (LagRequest *self, const char *value, GError **error)
{
  self->demo = lag_demo_find_profile (value, error);

  return self->demo != NULL;
}

static gboolean
read_label (LagRequest *self, const char *value, GError **error)
{
  self->options->label = lag_operand_dup_label (value, error);

  return self->options->label != NULL;
}

static gboolean
read_location (LagRequest *self, const char *value, GError **error)
{
  return lag_cities_parse_location (value, &self->options->place, error);
}

static gboolean
read_geoip (LagRequest *self, const char *value, GError **error)
{
  self->options->geoip_file = g_strdup (value);

  return TRUE;
}

static gboolean
read_interface (LagRequest *self, const char *value, GError **error)
{
  return read_word (&self->options->interface, value, error);
}

static gboolean
read_congestion (LagRequest *self, const char *value, GError **error)
{
  g_autofree char *lower = g_ascii_strdown (value, -1);

  return read_word (&self->options->congestion, lower, error) &&
         (g_regex_match_simple ("^[a-z0-9_-]{1,15}$", self->options->congestion, 0, 0) ||
          refuse (error, "Expected a name such as cubic, reno or bbr"));
}

static gboolean
read_max_data (LagRequest *self, const char *value, GError **error)
{
  return lag_text_parse_size (value, &self->options->max_data_bytes, error) &&
         (self->options->max_data_bytes > 0 || refuse (error, "The limit must be above zero"));
}

static gboolean
read_ca_file (LagRequest *self, const char *value, GError **error)
{
  self->options->ca_file = g_strdup (value);

  return g_file_test (value, G_FILE_TEST_IS_REGULAR) || refuse (error, "There is no such file");
}

static gboolean
read_origin (LagRequest *self, const char *value, GError **error)
{
  return read_word (&self->options->origin, value, error);
}

static gboolean
read_token_file (LagRequest *self, const char *value, GError **error)
{
  g_autoptr (GFile) file = g_file_new_for_path (value);
  g_autoptr (GError) failure = NULL;
  g_autoptr (GFileInputStream) input = g_file_read (file, NULL, &failure);
  char text[TOKEN_MAX_BYTES + 1] = "";
  const char *start = text;
  gsize size = 0;

  if (input == NULL || !g_input_stream_read_all (G_INPUT_STREAM (input), text, TOKEN_MAX_BYTES,
                                                 &size, NULL, &failure))
    return refuse (error, failure->message);

  if (g_str_has_prefix (start, "\xEF\xBB\xBF"))
    start += 3;
  self->options->access_token = g_strstrip (g_strdup (start));

  return (size < TOKEN_MAX_BYTES && strlen (text) == size &&
          g_regex_match_simple ("^[!-~]+$", self->options->access_token, G_REGEX_RAW, 0)) ||
         refuse (error, "The file must hold one token in plain ASCII, and nothing else");
}

static gboolean
read_direction (LagRequest *self, const char *value, GError **error)
{
  g_autofree char *word = g_strstrip (g_ascii_strdown (value, -1));
  LagOptions *options = self->options;

  options->two_way = g_str_equal (word, "both");
  options->directions[LAG_DOWN] = options->two_way || g_str_equal (word, "down");
  options->directions[LAG_UP] = options->two_way || g_str_equal (word, "up");

  return options->directions[LAG_DOWN] || options->directions[LAG_UP] ||
         refuse (error, "Expected down, up or both");
}

static gboolean
read_streams (LagRequest *self, const char *value, GError **error)
{
  double streams;

  if (!lag_text_parse_number (value, 1, LAG_MAX_STREAMS, &streams, error))
    return FALSE;

  self->options->streams = (guint) streams;
  return self->options->streams == streams || refuse (error, "Expected a whole number");
}

static gboolean
read_line (LagRequest *self, const char *value, GError **error)
{
  double *mbps = self->options->line.line_mbps;

  return lag_text_parse_rates (value, &mbps[LAG_DOWN], &mbps[LAG_UP], error);
}

static gboolean
read_shaper (LagRequest *self, const char *value, GError **error)
{
  double *mbps = self->options->line.shaper_mbps;

  return lag_text_parse_rates (value, &mbps[LAG_DOWN], &mbps[LAG_UP], error);
}

static gboolean
read_link (LagRequest *self, const char *value, GError **error)
{
  return lag_names_parse (&lag_link_names, value, &self->options->line.link, error);
}

static gboolean
read_min_grade (LagRequest *self, const char *value, GError **error)
{
  return lag_names_parse (&lag_grade_names, value, &self->min_grade, error);
}

static gboolean
read_max_added (LagRequest *self, const char *value, GError **error)
{
  return lag_text_parse_number (value, 0, 1e6, &self->max_added_ms, error);
}

static gboolean
read_duration (LagRequest *self, const char *value, GError **error)
{
  return lag_text_parse_duration (value, &self->options->duration_ms, error);
}

static const struct
{
  const char *name;
  const char *value;
  Scope scope;
  ReadFunc read;
  const char *help;
} settings[] = {
  { "server", "ADDRESS", FOR_TESTS, read_server,
    N_ ("Use this server or fleet: host[:port][#PIN], or a URL") },
  { "network", "NAME", FOR_TESTS, read_network,
    N_ ("Use “public”, “urnetwork” or a saved network") },
  { "demo", "PROFILE", FOR_TESTS, read_demo,
    N_ ("Measure a simulated line; --demo alone is a bloated cable line") },
  { "label", "TEXT", FOR_TESTS, read_label, N_ ("Name the run in the history") },
  { "location", "LAT,LON|CITY", FOR_TESTS, read_location, N_ ("Say where you are") },
  { "geoip", "FILE", FOR_TESTS, read_geoip, N_ ("Look places up in this MaxMind DB file") },
  { "interface", "NAME", FOR_ALL, read_interface, N_ ("Send everything through this interface") },
  { "congestion", "NAME", FOR_TESTS, read_congestion,
    N_ ("Load with this congestion control, such as bbr") },
  { "max-data", "SIZE", FOR_TESTS, read_max_data, N_ ("Never move more than this, such as 500MB") },
  { "ca-file", "FILE", FOR_ALL, read_ca_file,
    N_ ("Trust the certificate authorities in this file") },
  { "origin", "URL", FOR_ALL, read_origin, N_ ("Send this Origin to extenders") },
  { "token-file", "FILE", FOR_ALL, read_token_file,
    N_ ("Read a private server’s access token from this file") },
  { "direction", "down|up|both", FOR_BUFFERBLOAT, read_direction,
    N_ ("Load one side only, or ask for the two-way phase") },
  { "streams", "N", FOR_BUFFERBLOAT, read_streams, N_ ("Use this many streams, from 1 to 16") },
  { "line", "DOWN/UP", FOR_LOADS, read_line, N_ ("Your line’s speeds in Mbit/s") },
  { "shaper", "DOWN/UP", FOR_LOADS, read_shaper,
    N_ ("The rates that your router shapes to, in Mbit/s") },
  { "link", "TYPE", FOR_LOADS, read_link,
    N_ ("The kind of line, such as fibre or cable, for the advice") },
  { "min-grade", "G", FOR_BUFFERBLOAT, read_min_grade, N_ ("Exit with status 4 below this grade") },
  { "max-added-ms", "N", FOR_BUFFERBLOAT, read_max_added,
    N_ ("Exit with status 4 above this added latency") },
  { "duration", "90s|15m|24h", FOR_MONITOR, read_duration, N_ ("Stop after this long") },
};

/* GOption would take the word after a bare --demo for its value. */
static void
spell_out_demo (GStrv args)
{
  for (; *args != NULL; args++)
    if (g_str_equal (*args, "--demo"))
      {
        g_free (*args);
        *args = g_strdup ("--demo=");
      }
}

static gboolean
parse (LagRequest *self, LagCli *cli, Scope scope, GError **error)
{
  GOptionEntry entries[G_N_ELEMENTS (settings) + 1] = { 0 };
  char *values[G_N_ELEMENTS (settings)] = { 0 };
  gboolean ipv4 = FALSE, ipv6 = FALSE, no_save = FALSE, ok;
  const GOptionEntry families[] = {
    LAG_FLAG ("ipv4", '4', &ipv4, N_ ("Use only IPv4")),
    LAG_FLAG ("ipv6", '6', &ipv6, N_ ("Use only IPv6")),
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry saving[] = {
    LAG_FLAG ("no-save", 0, &no_save, N_ ("Leave the run out of the history")),
    G_OPTION_ENTRY_NULL,
  };
  const GOptionEntry *tables[] = { entries, families, scope == FOR_CHECK ? NULL : saving, NULL };

  for (gsize i = 0, n = 0; i < G_N_ELEMENTS (settings); i++)
    if (settings[i].scope & scope)
      entries[n++] = (GOptionEntry) LAG_OPTION (settings[i].name, &values[i], settings[i].help,
                                                settings[i].value);

  spell_out_demo (cli->args);
  self->max_added_ms = (double) NAN;
  ok = lag_cli_parse (cli, tables, error);
  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    {
      if (ok && values[i] != NULL && !settings[i].read (self, values[i], error))
        {
          g_prefix_error (error, "--%s: ", settings[i].name);
          ok = FALSE;
        }
      g_free (values[i]);
    }

  self->save = !no_save;
  self->options->ip_version = ipv4 ? 4 : ipv6 ? 6 : 0;

  return ok && (!(ipv4 && ipv6) || refuse (error, "Give -4 or -6, not both"));
}

gboolean
lag_request_parse_test (LagRequest *self, LagCli *cli, GError **error)
{
  LagTest test;

  if (!lag_names_parse (&lag_test_names, cli->command, &test, error))
    return FALSE;

  self->options = lag_options_new (test);
  if (!parse (self, cli, (Scope) (1 << test), error))
    return FALSE;

  return (self->options->server != NULL) + (self->options->network != NULL) +
                 (self->demo != NULL) <=
             1 ||
         refuse (error, "Give only one of --server, --network and --demo");
}

gboolean
lag_request_parse_check (LagRequest *self, LagCli *cli, GError **error)
{
  self->options = lag_options_new (LAG_TEST_MONITOR);

  return parse (self, cli, FOR_CHECK, error) && read_server (self, cli->args[1], error);
}

void
lag_request_clear (LagRequest *self)
{
  g_clear_pointer (&self->options, lag_options_free);
}
