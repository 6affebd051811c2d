/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-run-model.h"

#include <glib/gi18n.h>
#include <math.h>

/* How long a finished world run goes on pinging other people's servers. */
#define AFTERMATH_MS (5 * 60 * 1000)

struct _LagRunModel
{
  GObject parent_instance;

  LagOptions *options; /* NULL for a reopened run. */
  const LagDemoProfile *profile;
  LagDemo *demo;
  LagRun *run;
  GCancellable *starting;
  guint aftermath_source;

  LagRunId *id;
  LagResult *latest; /* NULL when the run has moved on since. */
  LagResult *final;
};

G_DEFINE_FINAL_TYPE (LagRunModel, lag_run_model, G_TYPE_OBJECT)

enum
{
  CHANGED,
  FINISHED,
  SAVE_FAILED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static void
saved_cb (GObject *archive, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (LagRunModel) self = user_data;
  g_autoptr (GError) error = NULL;

  if (!g_task_propagate_boolean (G_TASK (result), &error))
    g_signal_emit (self, signals[SAVE_FAILED], 0, error);
  g_application_release (g_application_get_default ());
}

static void
save (LagRunModel *self, LagRecording *recording, LagRecording *chunk)
{
  g_application_hold (g_application_get_default ());
  lag_archive_save_async (lag_archive_get_default (), recording, chunk, self->id, saved_cb,
                          g_object_ref (self));
}

static void
drop_run (LagRunModel *self)
{
  if (self->run != NULL)
    g_signal_handlers_disconnect_by_data (self->run, self);
  g_clear_object (&self->run);
  g_clear_pointer (&self->demo, lag_demo_stop);
  g_clear_handle_id (&self->aftermath_source, g_source_remove);
}

static void
aftermath_over_cb (gpointer user_data)
{
  LagRunModel *self = user_data;

  self->aftermath_source = 0;
  lag_run_model_stop (self);
}

static void
finish (LagRunModel *self, LagRecording *recording)
{
  gboolean measured =
      recording->status == LAG_STATUS_COMPLETE || recording->status == LAG_STATUS_PARTIAL;

  self->final = lag_result_new (recording);
  g_clear_pointer (&self->latest, lag_result_unref);
  self->latest = lag_result_ref (self->final);
  save (self, recording, NULL);

  if (measured && self->options->keep_pinging && !g_cancellable_is_cancelled (self->starting))
    self->aftermath_source = g_timeout_add_once (AFTERMATH_MS, aftermath_over_cb, self);
  else
    drop_run (self);

  g_signal_emit (self, signals[FINISHED], 0);
  g_signal_emit (self, signals[CHANGED], 0);

  g_application_release (g_application_get_default ());
  g_object_unref (self);
}

static void
run_changed_cb (LagRunModel *self)
{
  g_clear_pointer (&self->latest, lag_result_unref);
  g_signal_emit (self, signals[CHANGED], 0);
}

static void
run_chunk_cb (LagRunModel *self, LagRecording *chunk)
{
  g_autoptr (LagRecording) recording = lag_run_dup_recording (self->run);

  save (self, recording, chunk);
}

static void
run_finished_cb (LagRunModel *self)
{
  g_autoptr (LagRecording) recording = lag_recording_ref (lag_run_get_final (self->run));

  finish (self, recording);
}

static void
start_run (LagRunModel *self)
{
  self->run = lag_run_new (self->options);
  if (self->profile == NULL)
    lag_run_set_recall_func (self->run, lag_archive_recall, lag_archive_get_default ());
  g_signal_connect_swapped (self->run, "changed", G_CALLBACK (run_changed_cb), self);
  g_signal_connect_swapped (self->run, "chunk", G_CALLBACK (run_chunk_cb), self);
  g_signal_connect_swapped (self->run, "finished", G_CALLBACK (run_finished_cb), self);
  lag_run_start (self->run);
}

/* What stands for the run while the demo is being set up, or if that fails. */
static LagRecording *
new_blank_recording (LagRunModel *self)
{
  LagRecording *recording = lag_recording_new (self->options->test);

  recording->simulated = TRUE;
  recording->started_unix_ms = g_get_real_time () / 1000;
  recording->network = g_strdup ("demo");
  return recording;
}

static void
start_demo_in_thread (GTask *task, gpointer source, gpointer profile, GCancellable *cancellable)
{
  GError *error = NULL;
  LagDemo *demo = lag_demo_start (profile, &error);

  if (demo == NULL)
    g_task_return_error (task, error);
  else
    g_task_return_pointer (task, demo, (GDestroyNotify) lag_demo_stop);
}

static void
demo_started_cb (GObject *object, GAsyncResult *result, gpointer user_data)
{
  LagRunModel *self = LAG_RUN_MODEL (object);
  g_autoptr (GError) error = NULL;

  self->demo = g_task_propagate_pointer (G_TASK (result), &error);
  if (self->demo == NULL)
    {
      g_autoptr (LagRecording) recording = new_blank_recording (self);
      gboolean stopped = g_cancellable_is_cancelled (self->starting);

      recording->status = stopped ? LAG_STATUS_CANCELLED : LAG_STATUS_FAILED;
      recording->error = stopped ? NULL : g_steal_pointer (&error);
      finish (self, recording);
      return;
    }

  lag_demo_aim (self->demo, self->options);
  start_run (self);
}

static void
lag_run_model_finalize (GObject *object)
{
  LagRunModel *self = LAG_RUN_MODEL (object);

  drop_run (self);
  g_clear_object (&self->starting);
  g_clear_pointer (&self->options, lag_options_free);
  g_clear_pointer (&self->id, g_atomic_rc_box_release);
  g_clear_pointer (&self->latest, lag_result_unref);
  g_clear_pointer (&self->final, lag_result_unref);

  G_OBJECT_CLASS (lag_run_model_parent_class)->finalize (object);
}

static void
lag_run_model_class_init (LagRunModelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = lag_run_model_finalize;

  signals[CHANGED] = g_signal_new ("changed", LAG_TYPE_RUN_MODEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                   NULL, G_TYPE_NONE, 0);
  signals[FINISHED] = g_signal_new ("finished", LAG_TYPE_RUN_MODEL, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_NONE, 0);
  signals[SAVE_FAILED] = g_signal_new ("save-failed", LAG_TYPE_RUN_MODEL, G_SIGNAL_RUN_LAST, 0,
                                       NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_ERROR);
}

static void
lag_run_model_init (LagRunModel *self)
{
  self->id = g_atomic_rc_box_new0 (LagRunId);
  self->starting = g_cancellable_new ();
}

LagRunModel *
lag_run_model_new_live (const LagOptions *options, const LagDemoProfile *profile)
{
  LagRunModel *self = g_object_new (LAG_TYPE_RUN_MODEL, NULL);

  self->options = lag_options_copy (options);
  self->profile = profile;
  g_application_hold (g_application_get_default ());

  if (profile != NULL)
    {
      g_autoptr (GTask) task = g_task_new (self, self->starting, demo_started_cb, NULL);

      g_task_set_source_tag (task, lag_run_model_new_live);
      g_task_set_task_data (task, (gpointer) profile, NULL);
      g_task_run_in_thread (task, start_demo_in_thread);
    }
  else
    start_run (self);

  return g_object_ref (self);
}

LagRunModel *
lag_run_model_new_saved (LagResult *result, gint64 id)
{
  LagRunModel *self = g_object_new (LAG_TYPE_RUN_MODEL, NULL);

  *self->id = id;
  self->final = lag_result_ref (result);
  self->latest = lag_result_ref (result);
  if (result->recording->simulated)
    self->profile = lag_demo_find_profile (NULL, NULL);
  return self;
}

LagTest
lag_run_model_get_test (LagRunModel *self)
{
  return self->options != NULL ? self->options->test : self->final->recording->test;
}

LagRunId *
lag_run_model_get_id (LagRunModel *self)
{
  return self->id;
}

const LagDemoProfile *
lag_run_model_get_profile (LagRunModel *self)
{
  return self->profile;
}

gboolean
lag_run_model_is_running (LagRunModel *self)
{
  return self->final == NULL;
}

gboolean
lag_run_model_is_pinging (LagRunModel *self)
{
  return self->final != NULL && self->run != NULL;
}

void
lag_run_model_get_progress (LagRunModel *self, LagProgress *progress)
{
  if (self->run != NULL)
    {
      lag_run_get_progress (self->run, progress);
      return;
    }

  *progress = (LagProgress){ .fraction = NAN, .remaining_ms = NAN };
  g_strlcpy (progress->activity, _ ("Setting up the simulated line"), sizeof progress->activity);
}

LagResult *
lag_run_model_get_result (LagRunModel *self)
{
  if (self->latest == NULL)
    {
      g_autoptr (LagRecording) recording =
          self->run != NULL ? lag_run_dup_recording (self->run) : new_blank_recording (self);

      self->latest = lag_result_new (recording);
    }
  return self->latest;
}

LagResult *
lag_run_model_get_final (LagRunModel *self)
{
  return self->final != NULL ? self->final : lag_run_model_get_result (self);
}

void
lag_run_model_stop (LagRunModel *self)
{
  g_cancellable_cancel (self->starting);

  if (lag_run_model_is_pinging (self))
    {
      lag_run_model_get_result (self);
      drop_run (self);
      g_signal_emit (self, signals[CHANGED], 0);
    }
  else if (self->run != NULL)
    lag_run_stop (self->run);
}

void
lag_run_model_mark_stutter (LagRunModel *self)
{
  if (self->run != NULL)
    lag_run_mark_stutter (self->run);
}

void
lag_run_model_set_link (LagRunModel *self, LagLink link)
{
  g_autoptr (LagRecording) recording = NULL;

  g_return_if_fail (self->final != NULL);

  recording = lag_recording_copy (self->final->recording);
  recording->line.link = link;
  lag_result_unref (self->final);
  self->final = lag_result_new (recording);
  if (self->run == NULL)
    {
      lag_result_unref (self->latest);
      self->latest = lag_result_ref (self->final);
    }

  /* An export must give the commands that were on the screen. */
  if (self->options != NULL || *self->id != 0)
    save (self, recording, NULL);
  g_signal_emit (self, signals[CHANGED], 0);
}
