/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/transport/lag-deadline.h"

struct _LagDeadline
{
  GCancellable *cancellable;
  GCancellable *parent;
  gulong parent_handler;
  GSource *timer;
  guint timeout_ms;
};

static void
parent_cancelled_cb (GCancellable *parent, gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
}

static gboolean
time_up_cb (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);
  return G_SOURCE_REMOVE;
}

LagDeadline *
lag_deadline_new (LagContext *context, guint timeout_ms, GCancellable *parent)
{
  LagDeadline *self = g_new0 (LagDeadline, 1);

  self->cancellable = g_cancellable_new ();
  self->timeout_ms = timeout_ms;
  self->timer = g_timeout_source_new (timeout_ms);
  g_source_set_callback (self->timer, time_up_cb, g_object_ref (self->cancellable), g_object_unref);
  g_source_attach (self->timer, lag_context_get_ping_loop (context));

  if (g_set_object (&self->parent, parent))
    self->parent_handler = g_cancellable_connect (parent, G_CALLBACK (parent_cancelled_cb),
                                                  g_object_ref (self->cancellable), g_object_unref);

  return self;
}

void
lag_deadline_free (LagDeadline *self)
{
  g_cancellable_disconnect (self->parent, self->parent_handler);
  g_source_destroy (self->timer);
  g_source_unref (self->timer);
  g_clear_object (&self->parent);
  g_object_unref (self->cancellable);
  g_free (self);
}

GCancellable *
lag_deadline_get_cancellable (LagDeadline *self)
{
  return self->cancellable;
}

gboolean
lag_deadline_has_passed (LagDeadline *self)
{
  return g_cancellable_is_cancelled (self->cancellable) &&
         !g_cancellable_is_cancelled (self->parent);
}

void
lag_deadline_explain (LagDeadline *self, const char *host, GError **error)
{
  if (error == NULL || !g_error_matches (*error, G_IO_ERROR, G_IO_ERROR_CANCELLED) ||
      !lag_deadline_has_passed (self))
    return;

  g_clear_error (error);
  g_set_error (error, LAG_ERROR, LAG_ERROR_TIMEOUT, "%s did not answer within %u s", host,
               (self->timeout_ms + 999) / 1000);
}

void
lag_deadline_sleep (int duration_ms, GCancellable *cancellable)
{
  GPollFD fd;
  gboolean watched = g_cancellable_make_pollfd (cancellable, &fd);

  g_poll (&fd, watched ? 1 : 0, duration_ms);
  if (watched)
    g_cancellable_release_fd (cancellable);
}
