/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/lag-operand.h"

#include "measure/lag-document.h"
#include "measure/lag-monitor.h"
#include "measure/lag-text.h"
#include "store/lag-result-file.h"

/* "last" gives 0. */
static gboolean
parse_id (const char *run, gint64 *id)
{
  g_autofree char *word = g_strstrip (g_strdup (run));

  *id = 0;
  return g_ascii_strcasecmp (word, "last") == 0 ||
         g_ascii_string_to_signed (word, 10, 1, G_MAXINT64, id, NULL);
}

LagHistory *
lag_operand_open_saved (const char *run, gint64 *id, GError **error)
{
  g_autoptr (LagHistory) history = NULL;

  if (!parse_id (run, id))
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE,
                   "Expected a saved run's id or \"last\", not \"%s\"", run);
      return NULL;
    }

  history = lag_history_open (NULL, error);
  if (history == NULL || (*id == 0 && !lag_history_find_last (history, id, error)))
    return NULL;

  return g_steal_pointer (&history);
}

char *
lag_operand_dup_document (const char *run, gsize *length, GError **error)
{
  g_autoptr (LagHistory) history = NULL;
  char *document;
  gint64 id;

  if (!parse_id (run, &id))
    return lag_result_file_read (run, length, error);

  history = lag_operand_open_saved (run, &id, error);
  document = history != NULL ? lag_history_dup_document (history, id, error) : NULL;
  if (document != NULL)
    *length = strlen (document);

  return document;
}

static LagRecording *
load_file (const char *path, GError **error)
{
  gsize length;
  g_autofree char *document = lag_result_file_read (path, &length, error);
  LagRecording *recording = document != NULL ? lag_document_read (document, length, error) : NULL;

  if (document != NULL && recording == NULL)
    g_prefix_error (error, "%s: ", path);

  return recording;
}

static LagRecording *
load (const char *run, gboolean raw, GError **error)
{
  g_autoptr (LagHistory) history = NULL;
  g_autoptr (LagRecording) recording = NULL;
  g_autoptr (GPtrArray) chunks = NULL;
  gint64 id;

  if (!parse_id (run, &id))
    return load_file (run, error);

  history = lag_operand_open_saved (run, &id, error);
  recording = history != NULL ? lag_history_load (history, id, error) : NULL;
  if (recording == NULL || !raw || recording->test != LAG_TEST_MONITOR)
    return g_steal_pointer (&recording);

  chunks = lag_history_load_chunks (history, id, 0, recording->duration_ms, error);
  return chunks != NULL ? lag_monitor_unfold (recording, chunks) : NULL;
}

LagRecording *
lag_operand_load (const char *run, GError **error)
{
  return load (run, FALSE, error);
}

LagRecording *
lag_operand_load_raw (const char *run, GError **error)
{
  return load (run, TRUE, error);
}

char *
lag_operand_dup_label (const char *text, GError **error)
{
  g_autofree char *label = lag_text_clean (text, G_MAXINT);

  if (g_utf8_strlen (label, -1) <= LAG_LABEL_MAX_CHARS)
    return g_steal_pointer (&label);

  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "A label has at most %d characters",
               LAG_LABEL_MAX_CHARS);
  return NULL;
}
