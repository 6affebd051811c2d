/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-run-view.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-details.h"
#include "app/lag-diagnosis-view.h"
#include "app/lag-test-view.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-text.h"

/* Eight cards stay in two rows of four, however wide the window. */
#define WORLD_WIDTH 2000

typedef enum
{
  STEP_AGAIN,
  STEP_GRADE,
  STEP_FIND_FIX,
  STEP_SHOW_FIX,
  STEP_HOUSEHOLD,
  STEP_MONITOR,
  STEP_REPORT,
} Step;

struct _LagRunView
{
  GtkBox parent_instance;

  GtkLabel *activity;
  GtkWidget *simulated;
  GtkLabel *facts;
  GtkWidget *stop;
  GtkWidget *back;
  GtkWidget *share;
  GtkProgressBar *progress;
  GtkScrolledWindow *scroller;
  GtkWidget *content;
  GtkWidget *verdict;
  GtkLabel *summary;
  GtkWidget *next;
  GtkLabel *next_label;
  GtkListBox *warnings;
  GtkWidget *waiting;
  AdwClamp *body;
  GtkWidget *conclusion;
  LagDiagnosisView *diagnosis;
  GtkToggleButton *details_toggle;
  AdwBin *details;

  LagRunModel *model;
  LagTestView *test_view;
  gboolean reopened;
  LagResult *concluded; /* The final result that is on the screen. */
  guint frame_callback;
};

G_DEFINE_FINAL_TYPE (LagRunView, lag_run_view, GTK_TYPE_BOX)

static Step
choose_step (const LagResult *result)
{
  LagQueue queue = result->diagnosis.queue;
  gboolean queued = queue == LAG_QUEUE_HOME || queue == LAG_QUEUE_ACCESS;

  if (!result->has_verdict || result->recording->status == LAG_STATUS_CANCELLED)
    return STEP_AGAIN;

  switch (result->recording->test)
    {
    case LAG_TEST_WORLD:
      return queued ? STEP_FIND_FIX : STEP_GRADE;
    case LAG_TEST_BUFFERBLOAT:
      return result->diagnosis.advice != NULL ? STEP_SHOW_FIX : STEP_HOUSEHOLD;
    case LAG_TEST_HOUSEHOLD:
      return queued ? STEP_FIND_FIX : STEP_MONITOR;
    default:
      return result->spikes->len + result->outages->len > 0 ? STEP_REPORT : STEP_GRADE;
    }
}

static void
run_test (LagRunView *self, LagTest test)
{
  const LagDemoProfile *profile = lag_run_model_get_profile (self->model);

  gtk_widget_activate_action (GTK_WIDGET (self), "win.run", "(ss)",
                              lag_names_get_id (&lag_test_names, test),
                              profile != NULL ? profile->id : "");
}

static void
scroll_to (LagRunView *self, GtkWidget *part)
{
  graphene_rect_t bounds;

  if (gtk_widget_compute_bounds (part, self->content, &bounds))
    gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (self->scroller),
                              (double) bounds.origin.y);
}

static void
next_cb (LagRunView *self)
{
  switch (choose_step (self->concluded))
    {
    case STEP_AGAIN:
      run_test (self, lag_run_model_get_test (self->model));
      break;
    case STEP_GRADE:
    case STEP_FIND_FIX:
      run_test (self, LAG_TEST_BUFFERBLOAT);
      break;
    case STEP_SHOW_FIX:
      gtk_widget_child_focus (lag_diagnosis_view_get_fix (self->diagnosis), GTK_DIR_TAB_FORWARD);
      scroll_to (self, lag_diagnosis_view_get_fix (self->diagnosis));
      break;
    case STEP_HOUSEHOLD:
      run_test (self, LAG_TEST_HOUSEHOLD);
      break;
    case STEP_MONITOR:
      run_test (self, LAG_TEST_MONITOR);
      break;
    case STEP_REPORT:
      gtk_widget_activate_action (GTK_WIDGET (self), "win.export", "s", "pdf");
      break;
    }
}

static void
fill_details (LagRunView *self)
{
  gboolean wanted = self->concluded != NULL && gtk_toggle_button_get_active (self->details_toggle);

  adw_bin_set_child (self->details,
                     wanted ? lag_details_new (lag_run_model_get_result (self->model)) : NULL);
}

static void
details_placed_cb (LagRunView *self, GdkFrameClock *clock)
{
  g_signal_handlers_disconnect_by_func (clock, details_placed_cb, self);
  scroll_to (self, GTK_WIDGET (self->details_toggle));
}

/* The figures open below the end of the page, so it scrolls once they have their place. */
static void
details_toggled_cb (LagRunView *self)
{
  fill_details (self);
  g_signal_connect_object (gtk_widget_get_frame_clock (GTK_WIDGET (self)), "after-paint",
                           G_CALLBACK (details_placed_cb), self, G_CONNECT_SWAPPED);
}

static void
add_warning (LagRunView *self, const LagWarning *warning)
{
  AdwActionRow *row =
      lag_row_new (warning->message, NULL,
                   warning->withholds ? "dialog-warning-symbolic" : "dialog-information-symbolic");
  gboolean about_speed = g_str_equal (warning->code, "line_unconfirmed") ||
                         g_str_equal (warning->code, "not_saturated");

  if (about_speed && lag_run_model_get_profile (self->model) == NULL)
    gtk_actionable_set_detailed_action_name (
        GTK_ACTIONABLE (
            lag_row_add_button (row, "document-edit-symbolic", _ ("Your Line and Router…"))),
        "win.preferences::line");
  gtk_list_box_append (self->warnings, GTK_WIDGET (row));
}

static void
show_warnings (LagRunView *self, const LagResult *result)
{
  const GError *error = result->recording->error;

  lag_list_box_clear (self->warnings);
  if (error != NULL)
    gtk_list_box_append (self->warnings, GTK_WIDGET (lag_row_new (
                                             lag_error_code_explain (lag_error_get_code (error)),
                                             error->message, "dialog-error-symbolic")));

  for (guint i = 0; i < result->warnings->len; i++)
    add_warning (self, &g_array_index (result->warnings, LagWarning, i));
  gtk_widget_set_visible (GTK_WIDGET (self->warnings), error != NULL || result->warnings->len > 0);
}

static void
conclude (LagRunView *self, LagResult *result)
{
  static const char *const steps[] = {
    [STEP_AGAIN] = N_ ("Run Again"),
    [STEP_GRADE] = N_ ("Grade My Line"),
    [STEP_FIND_FIX] = N_ ("Find the Fix"),
    [STEP_SHOW_FIX] = N_ ("Show the Fix"),
    [STEP_HOUSEHOLD] = N_ ("Try a Busy Household"),
    [STEP_MONITOR] = N_ ("Watch for Dropouts"),
    [STEP_REPORT] = N_ ("Export a Report…"),
  };
  const char *step = _ (steps[choose_step (result)]);

  g_clear_pointer (&self->concluded, lag_result_unref);
  self->concluded = lag_result_ref (result);

  gtk_label_set_text (self->next_label, step);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->next), GTK_ACCESSIBLE_PROPERTY_LABEL, step,
                                  -1);
  show_warnings (self, result);
  lag_diagnosis_view_update (self->diagnosis, self->model);
  fill_details (self);
}

static void
show_progress (LagRunView *self, const LagRecording *recording)
{
  LagProgress progress;
  g_autofree char *size = NULL;
  g_autofree char *used = NULL;
  g_autofree char *length = NULL;
  g_autofree char *time = NULL;
  gboolean bounded;

  lag_run_model_get_progress (self->model, &progress);
  bounded = !isnan (progress.remaining_ms);
  size = lag_wording_size (progress.data_bytes);
  /* Translators: %s is an amount of data, such as "120 MB". */
  used = g_strdup_printf (_ ("%s used"), size);
  length = lag_text_duration (
      1000 * ceil ((bounded ? progress.remaining_ms : recording->duration_ms) / 1000));
  /* Translators: %s is a length of time, such as "2 min 5 s". */
  time = g_strdup_printf (bounded ? _ ("%s left") : _ ("%s so far"), length);

  gtk_label_set_text (self->activity, progress.activity);
  lag_label_take (self->facts, LAG_WORDING_JOIN (time, used));
  gtk_progress_bar_set_fraction (self->progress, isnan (progress.fraction) ? 0 : progress.fraction);
}

static void
show_outcome (LagRunView *self, const LagRecording *recording)
{
  g_autofree char *date = lag_wording_date (recording->started_unix_ms);
  g_autofree char *size = lag_wording_size (recording->data_bytes);

  lag_label_take (
      self->activity,
      LAG_WORDING_JOIN (lag_names_get_title (&lag_status_names, recording->status),
                        lag_run_model_is_pinging (self->model) ? _ ("Still pinging") : NULL));
  lag_label_take (self->facts,
                  LAG_WORDING_JOIN (date, lag_wording_network (recording->network), size));
}

static void
refresh (LagRunView *self)
{
  gboolean running = lag_run_model_is_running (self->model);
  LagResult *result = lag_run_model_get_final (self->model);
  gboolean has_servers = result->servers->len > 0;

  if (running)
    show_progress (self, result->recording);
  else
    show_outcome (self, result->recording);
  if (!running && result != self->concluded)
    conclude (self, result);

  lag_label_show (self->summary, result->diagnosis.summary);
  gtk_widget_set_visible (self->stop, running || lag_run_model_is_pinging (self->model));
  gtk_widget_set_visible (self->back, !running && !self->reopened);
  gtk_widget_set_visible (self->share, !running);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), running);
  gtk_widget_set_visible (self->verdict, !running || result->diagnosis.summary != NULL);
  gtk_widget_set_visible (self->next, !running);
  gtk_widget_set_visible (self->waiting, running && !has_servers);
  gtk_widget_set_visible (GTK_WIDGET (self->body), has_servers);
  gtk_widget_set_visible (self->conclusion, !running);
  if (has_servers)
    lag_test_view_update (self->test_view, self->model);
}

static gboolean
frame_cb (GtkWidget *widget, GdkFrameClock *clock, gpointer user_data)
{
  LagRunView *self = LAG_RUN_VIEW (widget);

  self->frame_callback = 0;
  refresh (self);
  return G_SOURCE_REMOVE;
}

/* The work waits for the next frame, and a window that cannot be seen gets no frames. */
static void
queue_refresh (LagRunView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  if (self->frame_callback == 0 && gtk_widget_get_mapped (widget))
    self->frame_callback = gtk_widget_add_tick_callback (widget, frame_cb, NULL, NULL);
}

static void
lag_run_view_map (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (lag_run_view_parent_class)->map (widget);

  queue_refresh (LAG_RUN_VIEW (widget));
}

/* The scroller takes it, so that the keys scroll and a second Enter stops nothing. */
static gboolean
lag_run_view_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (GTK_WIDGET (LAG_RUN_VIEW (widget)->scroller));
}

static void
lag_run_view_dispose (GObject *object)
{
  LagRunView *self = LAG_RUN_VIEW (object);

  g_clear_pointer (&self->concluded, lag_result_unref);
  g_clear_object (&self->model);

  G_OBJECT_CLASS (lag_run_view_parent_class)->dispose (object);
}

static void
lag_run_view_class_init (LagRunViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = lag_run_view_dispose;
  widget_class->grab_focus = lag_run_view_grab_focus;
  widget_class->map = lag_run_view_map;

  g_type_ensure (LAG_TYPE_DIAGNOSIS_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-run-view"));
  gtk_widget_class_bind_template_child (widget_class, LagRunView, activity);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, simulated);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, facts);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, stop);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, back);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, share);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, progress);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, scroller);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, content);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, verdict);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, summary);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, next);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, next_label);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, warnings);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, waiting);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, body);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, conclusion);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, diagnosis);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, details_toggle);
  gtk_widget_class_bind_template_child (widget_class, LagRunView, details);
  gtk_widget_class_bind_template_callback (widget_class, next_cb);
  gtk_widget_class_bind_template_callback (widget_class, details_toggled_cb);
}

static void
lag_run_view_init (LagRunView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_hide (GTK_WIDGET (self->warnings));
}

LagRunView *
lag_run_view_new (LagRunModel *model, gboolean reopened)
{
  LagRunView *self = g_object_new (LAG_TYPE_RUN_VIEW, NULL);
  LagTest test = lag_run_model_get_test (model);

  self->model = g_object_ref (model);
  self->reopened = reopened;
  self->test_view = lag_test_view_new (test);
  adw_clamp_set_child (self->body, GTK_WIDGET (self->test_view));
  if (test == LAG_TEST_WORLD)
    g_object_set (self->body, "maximum-size", WORLD_WIDTH, "tightening-threshold", WORLD_WIDTH,
                  NULL);
  gtk_widget_set_visible (self->simulated, lag_run_model_get_profile (model) != NULL);

  g_signal_connect_object (model, "changed", G_CALLBACK (queue_refresh), self, G_CONNECT_SWAPPED);
  refresh (self);
  return self;
}

LagRunModel *
lag_run_view_get_model (LagRunView *self)
{
  return self->model;
}
