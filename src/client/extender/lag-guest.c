/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/extender/lag-guest.h"

#include "client/extender/lag-refusal.h"
#include "client/lag-files.h"
#include "measure/lag-error.h"

#define TOKEN_GROUP "guest"

struct _LagGuest
{
  GMutex lock;
  GKeyFile *keys; /* Besides the token's, a group for each route that was refused. */
  char *path;
};

LagGuest *
lag_guest_new (const char *url)
{
  LagGuest *self = g_new0 (LagGuest, 1);

  g_mutex_init (&self->lock);
  self->keys = g_key_file_new ();
  if (url != NULL)
    {
      self->path = lag_files_dup_server_path ("guests", url);
      g_key_file_load_from_file (self->keys, self->path, G_KEY_FILE_NONE, NULL);
    }

  return self;
}

void
lag_guest_free (LagGuest *self)
{
  g_mutex_clear (&self->lock);
  g_key_file_unref (self->keys);
  g_free (self->path);
  g_free (self);
}

static void
save (LagGuest *self)
{
  if (self->path != NULL)
    lag_files_save_keys (self->path, self->keys, NULL);
}

char *
lag_guest_dup_token (LagGuest *self, gint64 valid_until_ms)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (g_key_file_get_int64 (self->keys, TOKEN_GROUP, "expires-ms", NULL) < valid_until_ms)
    return NULL;

  return g_key_file_get_string (self->keys, TOKEN_GROUP, "token", NULL);
}

void
lag_guest_set_token (LagGuest *self, const char *token, gint64 expires_ms)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_key_file_set_string (self->keys, TOKEN_GROUP, "token", token);
  g_key_file_set_int64 (self->keys, TOKEN_GROUP, "expires-ms", expires_ms);
  save (self);
}

GError *
lag_guest_recall_refusal (LagGuest *self, const char *route, gint64 now_ms)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autofree char *code_name = g_key_file_get_string (self->keys, route, "code", NULL);
  g_autofree char *message = g_key_file_get_string (self->keys, route, "message", NULL);
  gint64 until_ms = g_key_file_get_int64 (self->keys, route, "until-ms", NULL);
  LagErrorCode code;
  GError *error;

  /* A refusal from the future means that the clock was set back since. */
  if (now_ms >= until_ms || now_ms < g_key_file_get_int64 (self->keys, route, "since-ms", NULL) ||
      message == NULL || !lag_error_code_from_name (code_name, &code))
    return NULL;

  error = g_error_new_literal (LAG_ERROR, (int) code, message);
  lag_refusal_set_wait (error, (double) (until_ms - now_ms));
  return error;
}

void
lag_guest_note_refusal (LagGuest *self, const char *route, const GError *error, gint64 now_ms)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 wait_ms = lag_error_get_retry_after_ms (error);

  if (wait_ms == 0)
    return;

  g_key_file_set_string (self->keys, route, "code",
                         lag_error_code_get_name (lag_error_get_code (error)));
  g_key_file_set_string (self->keys, route, "message", error->message);
  g_key_file_set_int64 (self->keys, route, "since-ms", now_ms);
  g_key_file_set_int64 (self->keys, route, "until-ms", now_ms + wait_ms);
  save (self);
}
