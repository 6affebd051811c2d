/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "cli/lag-cli.h"
#include "cli/lag-terminal.h"
#include "client/lag-context.h"
#include "measure/lag-document.h"
#include "measure/lag-json.h"
#include "measure/lag-text.h"

static const struct
{
  const char *name;
  const char *operands;
  const char *summary;
  LagCommandFunc run;
} commands[] = {
  { "world", "", N_ ("Measure latency under load to eight servers, near and far"),
    lag_command_test },
  { "bufferbloat", "", N_ ("Grade the line from A+ to F, and find the cause and the fix"),
    lag_command_test },
  { "household", "", N_ ("Try a game, a call, a 4K stream and a download at once"),
    lag_command_test },
  { "monitor", "", N_ ("Watch for spikes and outages, for minutes or days"), lag_command_test },
  { "history", "", N_ ("List the saved runs"), lag_command_history },
  { "show", "RUN", N_ ("Print a run again"), lag_command_show },
  { "compare", "RUN RUN", N_ ("Show what changed from one run to another"), lag_command_compare },
  { "export", "RUN FILE", N_ ("Write a run as .json, .csv, .png, .svg or .pdf"),
    lag_command_export },
  { "rename", "RUN LABEL", N_ ("Change a saved run’s label"), lag_command_edit },
  { "delete", "RUN", N_ ("Remove a saved run"), lag_command_edit },
  { "verify", "RUN", N_ ("Check a run against its servers’ signatures"), lag_command_verify },
  { "check", "ADDRESS", N_ ("Try each member of a server or fleet"), lag_command_check },
  { "networks", "", N_ ("List the networks that --network takes"), lag_command_networks },
};

static void
print_help (void)
{
  g_autoptr (LagTable) table = lag_table_new ("<<");

  lag_print (_ ("Usage: lagsight-cli COMMAND [OPTION…]"));
  lag_print ("");
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    {
      lag_table_take (table, g_strdup_printf ("  %s %s", commands[i].name, commands[i].operands));
      lag_table_add (table, _ (commands[i].summary));
    }
  lag_table_print (table);
  lag_print ("");
  lag_print (_ ("RUN is an id from the history, “last”, or the path of a JSON result. "
                "“lagsight-cli COMMAND --help” lists a command’s options, and "
                "“lagsight-cli world --demo” needs no network."));
}

static LagExit
dispatch (LagCli *cli, GError **error)
{
  if (cli->command == NULL)
    {
      if (!cli->json)
        print_help ();
      g_set_error_literal (error, LAG_ERROR, LAG_ERROR_USAGE, "A command is needed");
      return LAG_EXIT_USAGE;
    }

  if (g_strv_contains ((const char *[]){ "--help", "-h", "help", NULL }, cli->command))
    {
      print_help ();
      return LAG_EXIT_MEASURED;
    }

  if (g_str_equal (cli->command, "--version"))
    {
      lag_print ("Lagsight " PACKAGE_VERSION);
      return LAG_EXIT_MEASURED;
    }

  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_ascii_strcasecmp (cli->command, commands[i].name) == 0)
      {
        cli->command = commands[i].name;
        cli->operands = commands[i].operands;
        cli->summary = _ (commands[i].summary);
        return commands[i].run (cli, error);
      }

  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE,
               "There is no command \"%s\"; lagsight-cli --help lists them", cli->command);
  return LAG_EXIT_USAGE;
}

/* A test that could not begin still gives a whole result, so that scripts find every key. */
static char *
dup_failure_document (const LagCli *cli, const GError *error)
{
  g_autoptr (LagJsonWriter) json = lag_json_writer_new (TRUE);
  g_autofree char *message = lag_text_clean (error->message, LAG_LINE_MAX_CHARS);
  g_autoptr (GError) clean =
      g_error_new_literal (LAG_ERROR, (int) lag_error_get_code (error), message);
  guint test;

  if (cli->command != NULL && lag_names_parse (&lag_test_names, cli->command, &test, NULL))
    {
      g_autoptr (LagRecording) recording = lag_recording_new ((LagTest) test);

      recording->status = LAG_STATUS_FAILED;
      recording->error = g_steal_pointer (&clean);
      recording->started_unix_ms = g_get_real_time () / 1000;
      return lag_document_write (recording);
    }

  lag_json_begin_object (json, NULL);
  lag_json_put_string (json, "status", "failed");
  lag_json_put_error (json, "error", clean);
  lag_json_end_object (json);

  return lag_json_writer_steal (json);
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;
  LagCli cli = { .command = argv[1], .args = g_strdupv (argv + 1) };
  LagExit status;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);
  signal (SIGPIPE, SIG_IGN);

  /* Known before parsing, since a usage error has to be JSON too. */
  cli.json = g_strv_contains ((const char *const *) argv, "--json");

  status = dispatch (&cli, &error);
  if (error != NULL)
    {
      status = lag_error_get_code (error) == LAG_ERROR_USAGE ? LAG_EXIT_USAGE : LAG_EXIT_FAILED;
      if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        status = LAG_EXIT_CANCELLED;
      else
        lag_print_error (error);
      if (cli.json)
        lag_print_document (dup_failure_document (&cli, error));
    }

  lag_context_await_all ();
  g_strfreev (cli.args);
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      lag_print_note (_ ("Standard output could not be written."));
      return LAG_EXIT_FAILED;
    }

  return (int) status;
}
