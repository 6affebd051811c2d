/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-diagnosis-view.h"

#include <glib/gi18n.h>
#include "app/lag-columns.h"
#include "app/lag-dialogs.h"
#include "app/lag-link-row.h"
#include "app/lag-settings.h"
#include "app/lag-widgets.h"

struct _LagDiagnosisView
{
  GtkBox parent_instance;

  AdwPreferencesGroup *cause;
  LagColumns *places;
  GtkBox *evidence;
  GtkWidget *fix;
  GtkLabel *advice;
  GtkWidget *shaper;
  AdwComboRow *link;
  AdwComboRow *router;
  GtkLabel *commands;
  GtkWidget *promise;
  GtkWidget *retest;
  GtkLabel *retest_label;

  LagRunModel *model;
};

G_DEFINE_FINAL_TYPE (LagDiagnosisView, lag_diagnosis_view, GTK_TYPE_BOX)

static const LagDiagnosis *
get_diagnosis (LagDiagnosisView *self)
{
  return &lag_run_model_get_final (self->model)->diagnosis;
}

static gboolean
is_simulated (LagDiagnosisView *self)
{
  return lag_run_model_get_profile (self->model) != NULL;
}

static const char *
word_direction (const LagDiagnosis *diagnosis)
{
  if (diagnosis->bloated[LAG_DOWN] && diagnosis->bloated[LAG_UP])
    return _ ("Here, in both directions");
  if (diagnosis->bloated[LAG_DOWN])
    return _ ("Here, when downloading");
  return diagnosis->bloated[LAG_UP] ? _ ("Here, when uploading") : _ ("Here");
}

static void
show_places (LagDiagnosisView *self, const LagDiagnosis *diagnosis)
{
  static const struct
  {
    LagQueue queue;
    const char *title;
    const char *icon_name;
  } places[] = {
    { LAG_QUEUE_HOME, N_ ("Wi-Fi or home network"), "network-wireless-symbolic" },
    { LAG_QUEUE_ACCESS, N_ ("Your line"), "network-wired-symbolic" },
    { LAG_QUEUE_REMOTE, N_ ("The path to a server"), "network-server-symbolic" },
  };
  gboolean placed = diagnosis->queue != LAG_QUEUE_UNKNOWN && diagnosis->queue != LAG_QUEUE_NONE;

  adw_preferences_group_set_title (self->cause,
                                   placed ? _ ("Where the Delay Builds Up") : _ ("Evidence"));
  gtk_widget_set_visible (GTK_WIDGET (self->places), placed);
  lag_columns_remove_all (self->places);

  for (gsize i = 0; placed && i < G_N_ELEMENTS (places); i++)
    {
      GtkWidget *tile = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
      GtkWidget *text = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
      gboolean here = places[i].queue == diagnosis->queue;

      gtk_widget_set_valign (text, GTK_ALIGN_CENTER);
      gtk_box_append (GTK_BOX (text),
                      lag_paragraph_new (_ (places[i].title), here ? "heading" : NULL));
      if (here)
        gtk_box_append (GTK_BOX (text), lag_paragraph_new (word_direction (diagnosis), "caption"));
      gtk_box_append (GTK_BOX (tile), gtk_image_new_from_icon_name (places[i].icon_name));
      gtk_box_append (GTK_BOX (tile), text);
      gtk_widget_add_css_class (tile, "place");
      gtk_widget_add_css_class (tile, here ? "warning" : "dim-label");
      gtk_widget_set_parent (tile, GTK_WIDGET (self->places));
    }
}

static void
show_evidence (LagDiagnosisView *self, const GPtrArray *evidence)
{
  lag_box_clear (self->evidence);
  for (guint i = 0; i < evidence->len; i++)
    gtk_box_append (self->evidence, lag_paragraph_new (evidence->pdata[i], NULL));
  gtk_widget_set_visible (GTK_WIDGET (self->cause), evidence->len > 0);
}

static void
show_commands (LagDiagnosisView *self)
{
  const LagDiagnosis *diagnosis = self->model != NULL ? get_diagnosis (self) : NULL;
  guint router = adw_combo_row_get_selected (self->router);

  if (diagnosis != NULL && diagnosis->openwrt_commands != NULL)
    lag_label_take (self->commands,
                    g_strchomp (g_strdup (router == 0   ? diagnosis->openwrt_commands
                                          : router == 1 ? diagnosis->tc_commands
                                                        : diagnosis->router_settings)));
}

static void
link_changed_cb (LagDiagnosisView *self)
{
  LagLink link = adw_combo_row_get_selected (self->link);

  if (self->model == NULL || link == lag_run_model_get_final (self->model)->recording->line.link)
    return;

  if (!is_simulated (self))
    lag_settings_set_link (link);
  lag_run_model_set_link (self->model, link);
}

static void
copy_cb (LagDiagnosisView *self)
{
  GtkWidget *widget = GTK_WIDGET (self);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), gtk_label_get_text (self->commands));
  lag_show_toast (widget, _ ("Settings copied"));
}

static void
retest_cb (LagDiagnosisView *self)
{
  const LagDiagnosis *diagnosis = get_diagnosis (self);
  LagTest test = lag_run_model_get_test (self->model);

  if (diagnosis->openwrt_commands != NULL)
    {
      lag_settings_set_shaper (diagnosis->shaper_mbps);
      test = LAG_TEST_BUFFERBLOAT;
    }
  gtk_widget_activate_action (GTK_WIDGET (self), "win.run", "(ss)",
                              lag_names_get_id (&lag_test_names, test), "");
}

static void
lag_diagnosis_view_dispose (GObject *object)
{
  g_clear_object (&LAG_DIAGNOSIS_VIEW (object)->model);

  G_OBJECT_CLASS (lag_diagnosis_view_parent_class)->dispose (object);
}

static void
lag_diagnosis_view_class_init (LagDiagnosisViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = lag_diagnosis_view_dispose;

  g_type_ensure (LAG_TYPE_LINK_ROW);
  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-diagnosis-view"));
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, cause);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, places);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, evidence);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, fix);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, advice);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, shaper);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, link);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, router);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, commands);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, promise);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, retest);
  gtk_widget_class_bind_template_child (widget_class, LagDiagnosisView, retest_label);
  gtk_widget_class_bind_template_callback (widget_class, link_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, show_commands);
  gtk_widget_class_bind_template_callback (widget_class, copy_cb);
  gtk_widget_class_bind_template_callback (widget_class, retest_cb);
}

static void
lag_diagnosis_view_init (LagDiagnosisView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
lag_diagnosis_view_update (LagDiagnosisView *self, LagRunModel *model)
{
  LagResult *result = lag_run_model_get_final (model);
  const LagDiagnosis *diagnosis = &result->diagnosis;
  gboolean shapes = diagnosis->openwrt_commands != NULL;

  g_set_object (&self->model, model);
  show_places (self, diagnosis);
  show_evidence (self, diagnosis->evidence);

  gtk_widget_set_visible (self->fix, diagnosis->advice != NULL);
  lag_label_show (self->advice, diagnosis->advice);
  gtk_widget_set_visible (self->shaper, shapes);
  adw_combo_row_set_selected (self->link, result->recording->line.link);
  show_commands (self);

  /* The demo's line has no router to change, and its rates must not be taken for the user's. */
  gtk_widget_set_visible (self->promise, shapes && !is_simulated (self));
  gtk_widget_set_visible (self->retest, !is_simulated (self));
  gtk_label_set_text (self->retest_label,
                      shapes ? _ ("Retest With These Rates in Force") : _ ("Retest"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->retest), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_label_get_text (self->retest_label), -1);
}

GtkWidget *
lag_diagnosis_view_get_fix (LagDiagnosisView *self)
{
  return self->fix;
}
