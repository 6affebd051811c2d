/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-ledger.h"

#include <syslog.h>

#define SAVE_DELAY_US (2 * G_TIME_SPAN_SECOND)
#define RETRY_DELAY_US (30 * G_TIME_SPAN_SECOND)

struct _LagLedger
{
  LagServer *server;
  char *path;
  LagReactor *reactor;
  LagTimer timer;
  atomic_bool unsaved;
  gboolean failing;
};

static void
save_cb (gpointer data, gint64 now_us)
{
  LagLedger *self = data;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;
  gboolean saved;

  self->unsaved = FALSE;
  text = lag_quota_serialize (self->server->quota);
  saved =
      g_file_set_contents_full (self->path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error);

  if (!saved && !self->failing)
    lag_server_log (self->server, LOG_WARNING, "The budget is counted in memory only: %s",
                    error->message);
  else if (saved && self->failing)
    lag_server_log (self->server, LOG_NOTICE, "The budget is being saved again");

  self->failing = !saved;
  if (self->failing)
    lag_reactor_set_timer (self->reactor, &self->timer, now_us + RETRY_DELAY_US);
}

static void
schedule_cb (gpointer data)
{
  LagLedger *self = data;

  lag_reactor_set_timer (self->reactor, &self->timer, g_get_monotonic_time () + SAVE_DELAY_US);
}

void
lag_ledger_touch (LagLedger *self)
{
  if (!self->unsaved && !atomic_exchange (&self->unsaved, TRUE))
    lag_reactor_post (self->reactor, schedule_cb, self);
}

static void
restore (LagLedger *self)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;

  if (g_file_get_contents (self->path, &text, NULL, &error))
    lag_quota_restore (self->server->quota, text, &error);

  if (error != NULL && !g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    lag_server_log (self->server, LOG_WARNING, "Today's use was not restored from %s: %s",
                    self->path, error->message);
}

LagLedger *
lag_ledger_new (LagServer *server, GError **error)
{
  LagReactor *reactor = lag_reactor_new ("lag-ledger", error);
  LagLedger *self;

  if (reactor == NULL)
    return NULL;

  self = g_new0 (LagLedger, 1);
  self->server = server;
  self->path = g_build_filename (server->config->state_dir, "budget", NULL);
  self->reactor = reactor;
  self->timer = (LagTimer){ save_cb, self };
  restore (self);

  if (!lag_reactor_start (reactor, error))
    g_clear_pointer (&self, lag_ledger_free);

  return self;
}

void
lag_ledger_free (LagLedger *self)
{
  lag_reactor_stop (self->reactor);
  if (self->unsaved || self->failing)
    save_cb (self, 0);

  lag_reactor_free (self->reactor);
  g_free (self->path);
  g_free (self);
}
