/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-archive.h"

#include "measure/lag-document.h"
#include "store/lag-audit.h"
#include "store/lag-history.h"
#include "store/lag-result-file.h"

struct _LagArchive
{
  GObject parent_instance;

  GThreadPool *worker;
  GMutex opening;
  LagHistory *history;
};

typedef struct _Request Request;

/* Returns what the task gives: NULL on failure, and any other pointer for a plain success. */
typedef gpointer (*RequestFunc) (Request *request, LagHistory *history, GError **error);

struct _Request
{
  RequestFunc func;
  GDestroyNotify free_answer; /* NULL for a request that writes. */
  gint64 id;
  LagRunId *shared_id;
  char *label;
  char *path;
  GStrv keys;
  char *fleet_path;
  LagRecording *recording;
  LagRecording *chunk;
  double start_ms;
  double end_ms;
};

G_DEFINE_FINAL_TYPE (LagArchive, lag_archive, G_TYPE_OBJECT)

static LagArchive *default_archive;
static guint changed_signal;

static void
request_free (gpointer data)
{
  Request *request = data;

  g_clear_pointer (&request->shared_id, g_atomic_rc_box_release);
  g_clear_pointer (&request->recording, lag_recording_unref);
  g_clear_pointer (&request->chunk, lag_recording_unref);
  g_free (request->label);
  g_free (request->path);
  g_strfreev (request->keys);
  g_free (request->fleet_path);
  g_free (request);
}

/* A history that could not be opened is tried again, since the user may have made room. */
static LagHistory *
get_history (LagArchive *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->opening);

  if (self->history == NULL)
    self->history = lag_history_open (NULL, error);
  return self->history;
}

static void
work_cb (gpointer data, gpointer user_data)
{
  g_autoptr (GTask) task = data;
  Request *request = g_task_get_task_data (task);
  GError *error = NULL;
  LagHistory *history = NULL;
  gpointer answer = NULL;

  if (g_task_return_error_if_cancelled (task))
    return;

  if (request->path == NULL)
    history = get_history (user_data, &error);
  if (error == NULL)
    answer = request->func (request, history, &error);

  if (answer == NULL)
    g_task_return_error (task, error);
  else if (request->free_answer == NULL)
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_pointer (task, answer, request->free_answer);
}

static void
written_cb (LagArchive *self)
{
  g_signal_emit (self, changed_signal, 0);
}

static void
submit (LagArchive *self,
        const Request *request,
        GCancellable *cancellable,
        GAsyncReadyCallback callback,
        gpointer user_data)
{
  GTask *task = g_task_new (self, cancellable, callback, user_data);

  g_task_set_source_tag (task, submit);
  g_task_set_task_data (task, g_memdup2 (request, sizeof *request), request_free);
  if (request->free_answer == NULL)
    g_signal_connect_swapped (task, "notify::completed", G_CALLBACK (written_cb), self);
  g_thread_pool_push (self->worker, task, NULL);
}

static gpointer
save_run (Request *request, LagHistory *history, GError **error)
{
  return lag_history_save (history, request->recording, request->chunk, request->shared_id, error)
             ? request
             : NULL;
}

static gpointer
rename_run (Request *request, LagHistory *history, GError **error)
{
  return lag_history_rename (history, request->id, request->label, error) ? request : NULL;
}

static gpointer
delete_run (Request *request, LagHistory *history, GError **error)
{
  return lag_history_delete (history, request->id, error) ? request : NULL;
}

static gpointer
list_runs (Request *request, LagHistory *history, GError **error)
{
  return lag_history_list (history, error);
}

static gpointer
audit_run (Request *request, LagHistory *history, GError **error)
{
  gsize length = 0;
  g_autofree char *text = NULL;
  g_auto (GStrv) keys =
      lag_audit_collect_keys ((const char *const *) request->keys, request->fleet_path, error);

  if (keys == NULL)
    return NULL;

  if (request->path != NULL)
    text = lag_result_file_read (request->path, &length, error);
  else if ((text = lag_history_dup_document (history, *request->shared_id, error)) != NULL)
    length = strlen (text);

  return text != NULL ? lag_audit_new (text, length, (const char *const *) keys, error) : NULL;
}

static gpointer
load_run (Request *request, LagHistory *history, GError **error)
{
  g_autoptr (LagRecording) recording = NULL;

  if (request->path != NULL)
    {
      gsize length;
      g_autofree char *text = lag_result_file_read (request->path, &length, error);

      if (text != NULL)
        recording = lag_document_read (text, length, error);
    }
  else
    recording = lag_history_load (history, request->id, error);

  return recording != NULL ? lag_result_new (recording) : NULL;
}

static gpointer
load_chunks (Request *request, LagHistory *history, GError **error)
{
  return lag_history_load_chunks (history, *request->shared_id, request->start_ms, request->end_ms,
                                  error);
}

static void
lag_archive_finalize (GObject *object)
{
  LagArchive *self = LAG_ARCHIVE (object);

  g_clear_pointer (&self->history, lag_history_close);
  g_mutex_clear (&self->opening);

  G_OBJECT_CLASS (lag_archive_parent_class)->finalize (object);
}

static void
lag_archive_class_init (LagArchiveClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = lag_archive_finalize;

  changed_signal = g_signal_new ("changed", LAG_TYPE_ARCHIVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
}

static void
lag_archive_init (LagArchive *self)
{
  g_mutex_init (&self->opening);
  /* Each new thread would leave a save's megabytes behind in another of malloc's arenas. */
  self->worker = g_thread_pool_new (work_cb, self, 1, TRUE, NULL);
}

LagArchive *
lag_archive_get_default (void)
{
  if (default_archive == NULL)
    default_archive = g_object_new (LAG_TYPE_ARCHIVE, NULL);
  return default_archive;
}

void
lag_archive_shut_down (void)
{
  if (default_archive != NULL)
    g_thread_pool_free (g_steal_pointer (&default_archive->worker), FALSE, TRUE);
  g_clear_object (&default_archive);
}

void
lag_archive_save_async (LagArchive *self,
                        LagRecording *recording,
                        LagRecording *chunk,
                        LagRunId *id,
                        GAsyncReadyCallback callback,
                        gpointer user_data)
{
  Request request = {
    .func = save_run,
    .shared_id = g_atomic_rc_box_acquire (id),
    .recording = lag_recording_ref (recording),
    .chunk = chunk != NULL ? lag_recording_ref (chunk) : NULL,
  };

  submit (self, &request, NULL, callback, user_data);
}

void
lag_archive_rename_async (LagArchive *self,
                          gint64 id,
                          const char *label,
                          GAsyncReadyCallback callback,
                          gpointer user_data)
{
  Request request = { rename_run, .id = id, .label = g_strdup (label) };

  submit (self, &request, NULL, callback, user_data);
}

void
lag_archive_delete_async (LagArchive *self,
                          gint64 id,
                          GAsyncReadyCallback callback,
                          gpointer user_data)
{
  Request request = { delete_run, .id = id };

  submit (self, &request, NULL, callback, user_data);
}

void
lag_archive_list_async (LagArchive *self, GAsyncReadyCallback callback, gpointer user_data)
{
  Request request = { list_runs, (GDestroyNotify) g_ptr_array_unref };

  submit (self, &request, NULL, callback, user_data);
}

void
lag_archive_audit_async (LagArchive *self,
                         LagRunId *id,
                         const char *path,
                         const char *const *keys,
                         const char *fleet_path,
                         GAsyncReadyCallback callback,
                         gpointer user_data)
{
  Request request = {
    .func = audit_run,
    .free_answer = (GDestroyNotify) lag_audit_free,
    .shared_id = g_atomic_rc_box_acquire (id),
    .path = g_strdup (path),
    .keys = g_strdupv ((GStrv) keys),
    .fleet_path = g_strdup (fleet_path),
  };

  submit (self, &request, NULL, callback, user_data);
}

void
lag_archive_load_async (LagArchive *self,
                        gint64 id,
                        const char *path,
                        GAsyncReadyCallback callback,
                        gpointer user_data)
{
  Request request = { load_run, (GDestroyNotify) lag_result_unref, .id = id,
                      .path = g_strdup (path) };

  submit (self, &request, NULL, callback, user_data);
}

void
lag_archive_load_chunks_async (LagArchive *self,
                               LagRunId *id,
                               double start_ms,
                               double end_ms,
                               GCancellable *cancellable,
                               GAsyncReadyCallback callback,
                               gpointer user_data)
{
  Request request = {
    .func = load_chunks,
    .free_answer = (GDestroyNotify) g_ptr_array_unref,
    .shared_id = g_atomic_rc_box_acquire (id),
    .start_ms = start_ms,
    .end_ms = end_ms,
  };

  submit (self, &request, cancellable, callback, user_data);
}

void
lag_archive_recall (const char *connection, const char *host, LagLine *line, gpointer archive)
{
  LagHistory *history = get_history (archive, NULL);

  if (history != NULL)
    lag_history_recall (connection, host, line, history);
}
