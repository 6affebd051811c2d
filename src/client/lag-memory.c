/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/lag-memory.h"

#include <string.h>

#include "client/lag-files.h"

#define MAX_USED_IDS 64U
#define MAX_ID_BYTES 256

static char *
dup_path (const char *name)
{
  return g_build_filename (g_get_user_state_dir (), "lagsight", name, NULL);
}

static char *
load (const char *name)
{
  g_autofree char *path = dup_path (name);
  char *text = NULL;

  return g_file_get_contents (path, &text, NULL, NULL) ? g_strstrip (text) : g_strdup ("");
}

static void
save (const char *name, const char *text)
{
  g_autofree char *path = dup_path (name);

  lag_files_save (path, text, strlen (text), NULL);
}

char *
lag_memory_dup_secret (void)
{
  g_autofree char *secret = load ("connection-key");

  if (g_uuid_string_is_valid (secret))
    return g_steal_pointer (&secret);

  g_free (secret);
  secret = g_uuid_string_random ();
  save ("connection-key", secret);
  return g_steal_pointer (&secret);
}

GStrv
lag_memory_dup_used_ids (void)
{
  g_autofree char *text = load ("used-servers");

  return g_strsplit (text, "\n", MAX_USED_IDS);
}

void
lag_memory_add_used (const LagSelection *selection)
{
  g_auto (GStrv) before = lag_memory_dup_used_ids ();
  g_autoptr (GString) text = g_string_new (NULL);
  guint n_before = g_strv_length (before);

  for (guint i = n_before - MIN (n_before, MAX_USED_IDS - selection->n_chosen); i < n_before; i++)
    g_string_append_printf (text, "%.*s\n", MAX_ID_BYTES, before[i]);
  for (guint i = 0; i < selection->n_chosen; i++)
    g_string_append_printf (text, "%.*s\n", MAX_ID_BYTES,
                            ((LagCandidate *) g_ptr_array_index (selection->candidates, i))->id);
  save ("used-servers", text->str);
}
