/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "cli/lag-cli.h"
#include "cli/lag-print-result.h"
#include "cli/lag-operand.h"
#include "cli/lag-terminal.h"
#include "measure/lag-json.h"
#include "measure/lag-text.h"

static void
put_headline (LagJsonWriter *json, const LagHeadline *headline)
{
  lag_json_put_number (json, "idle_ms", headline->idle_ms, 2);
  lag_json_put_number (json, "added_ms", headline->added_ms, 2);
  lag_json_put_number (json, "download_mbps", headline->mbps[LAG_DOWN], 3);
  lag_json_put_number (json, "upload_mbps", headline->mbps[LAG_UP], 3);
}

static void
put_summary (LagJsonWriter *json, const LagSummary *run)
{
  lag_json_begin_object (json, NULL);
  lag_json_put_int (json, "id", run->id);
  lag_json_put_string (json, "test", lag_names_get_id (&lag_test_names, run->test));
  lag_json_put_moment (json, "started", run->started_unix_ms);
  lag_json_put_string (json, "status", lag_names_get_id (&lag_status_names, run->status));
  lag_json_put_boolean (json, "simulated", run->simulated);
  lag_json_put_string (json, "label", run->label);
  lag_json_put_string (json, "network", run->network);
  lag_json_put_string (json, "connection", run->connection);
  lag_json_put_string (json, "scope", run->lan ? "lan" : "internet");
  lag_json_put_string (json, "grade", lag_names_get_id (&lag_grade_names, run->grade));
  put_headline (json, &run->headline);
  lag_json_end_object (json);
}

static void
print_json (GPtrArray *runs)
{
  g_autoptr (LagJsonWriter) json = lag_json_writer_new (TRUE);

  lag_json_begin_object (json, NULL);
  lag_json_begin_array (json, "runs");
  for (guint i = 0; i < runs->len; i++)
    put_summary (json, runs->pdata[i]);
  lag_json_end_array (json);

  for (gboolean lan = FALSE; lan <= TRUE; lan++)
    {
      LagHeadline best = lag_history_best (runs, lan);

      lag_json_begin_object (json, lan ? "best_lan" : "best");
      put_headline (json, &best);
      lag_json_end_object (json);
    }
  lag_json_end_object (json);

  lag_print_document (lag_json_writer_steal (json));
}

static void
print_best (GPtrArray *runs, gboolean lan)
{
  LagHeadline best = lag_history_best (runs, lan);
  g_autofree char *idle = lag_text_ms (best.idle_ms);
  g_autofree char *down = lag_text_mbps (best.mbps[LAG_DOWN]);
  g_autofree char *up = lag_text_mbps (best.mbps[LAG_UP]);

  if (isnan (best.idle_ms))
    return;

  lag_print_heading (lan ? _ ("Best on the local network") : _ ("Best overall"));
  lag_printf (_ ("Idle latency %s, download %s, upload %s"), idle, down, up);
}

static void
print_table (GPtrArray *runs)
{
  g_autoptr (LagTable) table = lag_table_new ("><<<<<>>>><");

  lag_table_add_header (table,
                        (const char *[]){ N_ ("Run"), N_ ("Started"), N_ ("Test"), N_ ("Network"),
                                          N_ ("Status"), N_ ("Grade"), N_ ("Idle"), N_ ("Added"),
                                          N_ ("Download"), N_ ("Upload"), N_ ("Label") });
  /* Oldest first, so that the newest end up beside the prompt. */
  for (guint i = runs->len; i-- > 0;)
    {
      const LagSummary *run = runs->pdata[i];

      lag_table_take (table, g_strdup_printf ("%" G_GINT64_FORMAT, run->id));
      lag_table_take (table, lag_format_moment (run->started_unix_ms));
      lag_table_add (table, lag_names_get_id (&lag_test_names, run->test));
      lag_table_add (table, run->simulated ? _ ("Simulated") : run->network);
      lag_table_add (table, lag_names_get_title (&lag_status_names, run->status));
      lag_table_add (table, lag_names_get_id (&lag_grade_names, run->grade));
      lag_table_take (table, lag_text_ms (run->headline.idle_ms));
      lag_table_take (table, lag_text_ms (run->headline.added_ms));
      lag_table_take (table, lag_text_mbps (run->headline.mbps[LAG_DOWN]));
      lag_table_take (table, lag_text_mbps (run->headline.mbps[LAG_UP]));
      lag_table_add (table, run->label);
    }
  lag_table_print (table);

  print_best (runs, FALSE);
  print_best (runs, TRUE);
}

LagExit
lag_command_history (LagCli *cli, GError **error)
{
  g_autoptr (LagHistory) history = NULL;
  g_autoptr (GPtrArray) runs = NULL;

  if (!lag_cli_parse (cli, NULL, error) || (history = lag_history_open (NULL, error)) == NULL ||
      (runs = lag_history_list (history, error)) == NULL)
    return LAG_EXIT_FAILED;

  if (cli->json)
    print_json (runs);
  else if (runs->len > 0)
    print_table (runs);
  else
    lag_print (_ ("No runs are saved yet."));

  return LAG_EXIT_MEASURED;
}

/* Renames the run when a label follows it, and deletes it otherwise. */
LagExit
lag_command_edit (LagCli *cli, GError **error)
{
  g_autoptr (LagHistory) history = NULL;
  g_autofree char *label = NULL;
  gint64 id;

  if (!lag_cli_parse (cli, NULL, error) ||
      (cli->args[2] != NULL && (label = lag_operand_dup_label (cli->args[2], error)) == NULL) ||
      (history = lag_operand_open_saved (cli->args[1], &id, error)) == NULL)
    return LAG_EXIT_FAILED;

  if (!(label != NULL ? lag_history_rename (history, id, label, error)
                      : lag_history_delete (history, id, error)))
    return LAG_EXIT_FAILED;

  if (cli->json)
    lag_print_document (g_strdup_printf ("{\"id\": %" G_GINT64_FORMAT "}", id));
  else
    lag_printf (label != NULL ? _ ("Renamed run %lld.") : _ ("Deleted run %lld."), (long long) id);

  return LAG_EXIT_MEASURED;
}
