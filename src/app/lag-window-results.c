/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-window-private.h"

#include <glib/gi18n.h>
#include "app/lag-compare-view.h"
#include "app/lag-dialogs.h"
#include "app/lag-run-view.h"
#include "app/lag-verify-dialogs.h"
#include "charts/lag-export.h"

/* What the window does with finished runs: open, compare, export and verify. */

typedef struct
{
  LagWindow *window;
  gint64 id;
  char *path;
  LagResult *first; /* Of two to compare. */
  LagRecording *recording;
  LagExportFormat format;
} Job;

static Job *
job_new (gpointer window, gint64 id, const char *path)
{
  Job *job = g_new0 (Job, 1);

  job->window = g_object_ref (window);
  job->id = id;
  job->path = g_strdup (path);
  return job;
}

static void
job_free (Job *job)
{
  g_clear_pointer (&job->first, lag_result_unref);
  g_clear_pointer (&job->recording, lag_recording_unref);
  g_object_unref (job->window);
  g_free (job->path);
  g_free (job);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Job, job_free)

/* NULL when it failed, which has been shown, or when the window has closed meanwhile. */
static LagResult *
finish_loading (Job *job, GAsyncResult *answer)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (LagResult) result = g_task_propagate_pointer (G_TASK (answer), &error);

  if (result == NULL)
    lag_show_error (GTK_WIDGET (job->window), _ ("Could Not Open This Result"), error);
  return gtk_widget_get_visible (GTK_WIDGET (job->window)) ? g_steal_pointer (&result) : NULL;
}

static void
opened_cb (GObject *archive, GAsyncResult *answer, gpointer user_data)
{
  g_autoptr (Job) job = user_data;
  g_autoptr (LagResult) result = finish_loading (job, answer);
  g_autoptr (LagRunModel) model = NULL;
  const char *label;

  if (result == NULL)
    return;

  model = lag_run_model_new_saved (result, job->id);
  label = result->recording->label;
  lag_window_show_detail (
      job->window, GTK_WIDGET (lag_run_view_new (model, TRUE)),
      label != NULL ? label : lag_names_get_title (&lag_test_names, result->recording->test),
      job->path);
}

void
lag_window_open_file (LagWindow *self, const char *path)
{
  lag_archive_load_async (lag_archive_get_default (), 0, path, opened_cb, job_new (self, 0, path));
}

static void
open_chosen_cb (GtkWidget *widget, const char *path, gpointer user_data)
{
  lag_window_open_file (LAG_WINDOW (widget), path);
}

static void
open_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  lag_choose_file (widget, _ ("Open a Result File"), "json", NULL, open_chosen_cb, NULL, NULL);
}

static void
open_run_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  gint64 id = g_variant_get_int64 (parameter);

  lag_archive_load_async (lag_archive_get_default (), id, NULL, opened_cb,
                          job_new (widget, id, NULL));
}

static void
compared_loaded_cb (GObject *archive, GAsyncResult *answer, gpointer user_data)
{
  g_autoptr (Job) job = user_data;
  g_autoptr (LagResult) result = finish_loading (job, answer);
  g_autoptr (GError) error = NULL;
  LagCompareView *view;

  if (result == NULL)
    return;

  if (job->first == NULL)
    {
      gint64 id = job->id;

      job->first = g_steal_pointer (&result);
      lag_archive_load_async (LAG_ARCHIVE (archive), id, NULL, compared_loaded_cb,
                              g_steal_pointer (&job));
      return;
    }

  if (job->first->recording->started_unix_ms <= result->recording->started_unix_ms)
    view = lag_compare_view_new (job->first, result, &error);
  else
    view = lag_compare_view_new (result, job->first, &error);

  if (view != NULL)
    lag_window_show_detail (job->window, GTK_WIDGET (view), _ ("Comparison"), NULL);
  else
    lag_show_error (GTK_WIDGET (job->window), _ ("Could Not Compare These Runs"), error);
}

static void
compare_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  gint64 first_id, second_id;

  g_variant_get (parameter, "(xx)", &first_id, &second_id);
  lag_archive_load_async (lag_archive_get_default (), first_id, NULL, compared_loaded_cb,
                          job_new (widget, second_id, NULL));
}

static void
export_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  Job *job = data;
  GError *error = NULL;

  if (lag_export_write (job->recording, job->format, job->path, &error))
    g_task_return_boolean (task, TRUE);
  else
    g_task_return_error (task, error);
}

static void
exported_cb (GObject *source, GAsyncResult *answer, gpointer user_data)
{
  g_autoptr (Job) job = user_data;
  g_autoptr (GError) error = NULL;
  g_autofree char *name = g_filename_display_basename (job->path);
  /* Translators: %s is the name of a file. */
  g_autofree char *done = g_strdup_printf (_ ("Exported “%s”"), name);

  if (g_task_propagate_boolean (G_TASK (answer), &error))
    lag_show_toast (GTK_WIDGET (job->window), done);
  else
    lag_show_error (GTK_WIDGET (job->window), _ ("Could Not Export This Run"), error);
  g_application_release (g_application_get_default ());
}

static void
export_chosen_cb (GtkWidget *widget, const char *path, gpointer user_data)
{
  const Job *asked = user_data;
  Job *job = job_new (widget, 0, path);
  g_autoptr (GTask) task = g_task_new (NULL, NULL, exported_cb, job);

  /* An ending that the user typed wins. None is added: the chooser approved only this name. */
  if (!lag_export_format_from_path (path, &job->format, NULL))
    job->format = asked->format;
  job->recording = lag_recording_ref (asked->recording);
  g_application_hold (g_application_get_default ());
  g_task_set_source_tag (task, export_chosen_cb);
  g_task_set_task_data (task, job, NULL);
  g_task_run_in_thread (task, export_in_thread);
}

static void
export_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  LagRecording *recording =
      lag_run_model_get_final (lag_window_get_shown_model (LAG_WINDOW (widget)))->recording;
  const char *ending = g_variant_get_string (parameter, NULL);
  g_autoptr (GDateTime) started =
      g_date_time_new_from_unix_local (recording->started_unix_ms / 1000);
  g_autofree char *date = g_date_time_format (started, "%Y-%m-%d-%H%M");
  g_autofree char *name =
      g_strdup_printf ("lagsight-%s%s-%s.%s", recording->simulated ? "simulated-" : "",
                       lag_names_get_id (&lag_test_names, recording->test), date, ending);
  Job *asked = job_new (widget, 0, NULL);

  asked->recording = lag_recording_ref (recording);
  lag_export_format_from_path (name, &asked->format, NULL);
  lag_choose_file (widget, _ ("Export"), ending, name, export_chosen_cb, asked,
                   (GDestroyNotify) job_free);
}

static void
verify_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  LagWindow *self = LAG_WINDOW (widget);
  gboolean reopened = adw_leaflet_get_visible_child (self->leaflet) == self->detail;

  lag_verify_dialogs_show (widget, lag_run_model_get_id (lag_window_get_shown_model (self)),
                           reopened ? self->opened_path : NULL);
}

void
lag_window_results_class_init (GtkWidgetClass *widget_class)
{
  gtk_widget_class_install_action (widget_class, "win.open", NULL, open_cb);
  gtk_widget_class_install_action (widget_class, "win.open-run", "x", open_run_cb);
  gtk_widget_class_install_action (widget_class, "win.compare", "(xx)", compare_cb);
  gtk_widget_class_install_action (widget_class, "win.export", "s", export_cb);
  gtk_widget_class_install_action (widget_class, "win.verify", NULL, verify_cb);
}
