/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>

#include "charts/lag-export.h"
#include "cli/lag-cli.h"
#include "cli/lag-print-result.h"
#include "cli/lag-operand.h"
#include "cli/lag-terminal.h"
#include "measure/lag-json.h"

LagExit
lag_command_show (LagCli *cli, GError **error)
{
  g_autoptr (LagRecording) recording = NULL;
  g_autofree char *link = NULL;
  const GOptionEntry entries[] = {
    LAG_OPTION ("link", &link, N_ ("The kind of line, such as fibre or cable, for the advice"),
                "TYPE"),
    G_OPTION_ENTRY_NULL,
  };

  if (!lag_cli_parse (cli, (const GOptionEntry *[]){ entries, NULL }, error) ||
      (recording = lag_operand_load (cli->args[1], error)) == NULL ||
      (link != NULL && !lag_names_parse (&lag_link_names, link, &recording->line.link, error)))
    return LAG_EXIT_FAILED;

  lag_print_result (recording, cli->json);
  if (recording->error != NULL)
    lag_print_error (recording->error);

  return LAG_EXIT_MEASURED;
}

LagExit
lag_command_export (LagCli *cli, GError **error)
{
  g_autoptr (LagJsonWriter) json = lag_json_writer_new (TRUE);
  g_autoptr (LagRecording) recording = NULL;
  LagExportFormat format;

  if (!lag_cli_parse (cli, NULL, error) ||
      !lag_export_format_from_path (cli->args[2], &format, error))
    return LAG_EXIT_USAGE;

  recording =
      (format == LAG_EXPORT_CSV ? lag_operand_load_raw : lag_operand_load) (cli->args[1], error);
  if (recording == NULL || !lag_export_write (recording, format, cli->args[2], error))
    return LAG_EXIT_FAILED;

  if (cli->json)
    {
      g_autofree char *name = g_filename_display_name (cli->args[2]);

      lag_json_begin_object (json, NULL);
      lag_json_put_string (json, "file", name);
      lag_json_end_object (json);
      lag_print_document (lag_json_writer_steal (json));
    }

  return LAG_EXIT_MEASURED;
}
