/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-settings-private.h"

#include "measure/lag-error.h"

gboolean
lag_settings_save (GKeyFile *contents, const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *text = g_key_file_to_data (contents, NULL, NULL);
  g_autoptr (GError) cause = NULL;

  g_mkdir_with_parents (folder, 0700);
  if (g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause))
    return TRUE;

  g_set_error_literal (error, LAG_ERROR, LAG_ERROR_STORAGE, cause->message);
  return FALSE;
}

const char *
lag_settings_get_url (const char *variable, const char *real_url)
{
  const char *url = g_getenv (variable);

  return url != NULL && *url != '\0' ? url : real_url;
}
