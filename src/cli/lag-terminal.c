/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "cli/lag-terminal.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "measure/lag-error.h"
#include "measure/lag-text.h"

#define WIDEST_PARAGRAPH 100
#define COLUMN_GAP 2

struct _LagTable
{
  const char *alignments;
  GPtrArray *cells;
};

/* 0 for anything but a terminal. */
static guint
count_columns (int fd)
{
  struct winsize size;

  return ioctl (fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static guint
measure_width (const char *text)
{
  guint width = 0;

  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      width += g_unichar_iszerowidth (c) ? 0U : 1U + (guint) g_unichar_iswide (c);
    }

  return width;
}

/* Cleaning trims, so the indent is put back. */
static char *
clean_indented (const char *text)
{
  g_autofree char *clean = lag_text_clean (text, LAG_LINE_MAX_CHARS);

  return g_strdup_printf ("%*s%s", (int) strspn (text, " "), "", clean);
}

void
lag_print (const char *text)
{
  g_autofree char *clean = lag_text_clean (text, LAG_LINE_MAX_CHARS);
  g_auto (GStrv) words = g_strsplit (clean, " ", 0);
  guint limit = MIN (count_columns (STDOUT_FILENO), WIDEST_PARAGRAPH);
  guint hanging = g_str_has_prefix (clean, "- ") ? 2 : 0;
  guint column = 0;

  for (guint i = 0; words[i] != NULL; i++)
    {
      guint width = measure_width (words[i]);

      if (i > 0 && limit > 0 && column + 1 + width > limit)
        {
          printf ("\n%*s", (int) hanging, "");
          column = hanging;
        }
      else if (i > 0)
        {
          putchar (' ');
          column++;
        }

      fputs (words[i], stdout);
      column += width;
    }

  putchar ('\n');
}

void
lag_printf (const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list arguments;

  va_start (arguments, format);
  text = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  lag_print (text);
}

void
lag_print_heading (const char *text)
{
  g_autofree char *clean = lag_text_clean (text, LAG_LINE_MAX_CHARS);

  printf (g_log_writer_supports_color (STDOUT_FILENO) ? "\n\033[1m%s\033[0m\n" : "\n%s\n", clean);
}

void
lag_print_block (const char *text)
{
  g_autofree char *trimmed = g_strchomp (g_strdup (text));
  g_auto (GStrv) lines = g_strsplit (trimmed, "\n", 0);

  for (guint i = 0; lines[i] != NULL; i++)
    {
      g_autofree char *line = clean_indented (lines[i]);

      printf ("    %s\n", line);
    }
}

void
lag_print_document (char *json)
{
  puts (g_strchomp (json));
  g_free (json);
}

void
lag_print_note (const char *text)
{
  g_autofree char *clean = lag_text_clean (text, LAG_LINE_MAX_CHARS);

  /* When both streams go to one file, a note must not land inside the result. */
  fflush (stdout);
  lag_print_status ("");
  fprintf (stderr, "%s\n", clean);
}

void
lag_print_error (const GError *error)
{
  g_autofree char *message = g_strconcat ("lagsight-cli: ", error->message, NULL);
  const char *pinned = lag_error_get_pinned_address (error);
  LagErrorCode code = lag_error_get_code (error);

  lag_print_note (message);
  if (code != LAG_ERROR_USAGE && code != LAG_ERROR_NOT_FOUND)
    lag_print_note (lag_error_code_explain (code));

  if (pinned != NULL)
    {
      g_autofree char *hint = g_strdup_printf (
          _ ("If this is the address that the server printed, use it: %s"), pinned);

      lag_print_note (hint);
    }
}

void
lag_print_status (const char *text)
{
  guint columns = count_columns (STDERR_FILENO);

  if (columns > 1)
    {
      g_autofree char *clean = lag_text_clean (text, columns - 1);

      fprintf (stderr, "\r%s\033[K", clean);
    }
}

LagTable *
lag_table_new (const char *alignments)
{
  LagTable *self = g_new (LagTable, 1);

  self->alignments = alignments;
  self->cells = g_ptr_array_new_with_free_func (g_free);

  return self;
}

void
lag_table_add (LagTable *self, const char *cell)
{
  g_ptr_array_add (self->cells, clean_indented (cell != NULL ? cell : ""));
}

void
lag_table_take (LagTable *self, char *cell)
{
  lag_table_add (self, cell);
  g_free (cell);
}

void
lag_table_add_header (LagTable *self, const char *const *messages)
{
  for (gsize i = 0; self->alignments[i] != '\0'; i++)
    lag_table_add (self, messages[i] != NULL ? _ (messages[i]) : NULL);
}

void
lag_table_print (const LagTable *self)
{
  gsize n_columns = strlen (self->alignments);
  g_autofree guint *widths = g_new0 (guint, n_columns);
  g_autoptr (GString) line = g_string_new (NULL);

  for (guint i = 0; i < self->cells->len; i++)
    widths[i % n_columns] = MAX (widths[i % n_columns], measure_width (self->cells->pdata[i]));

  for (guint i = 0; i < self->cells->len; i++)
    {
      const char *cell = self->cells->pdata[i];
      gsize column = i % n_columns;
      int slack = (int) (widths[column] - measure_width (cell));
      int before = self->alignments[column] == '>' ? slack : 0;

      g_string_append_printf (line, "%*s%s%*s", before, "", cell, slack - before + COLUMN_GAP, "");
      if (column == n_columns - 1)
        {
          puts (g_strchomp (line->str));
          g_string_truncate (line, 0);
        }
    }
}

void
lag_table_free (LagTable *self)
{
  g_ptr_array_unref (self->cells);
  g_free (self);
}
