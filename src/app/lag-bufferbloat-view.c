/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-bufferbloat-view.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-chart-area.h"
#include "app/lag-figure.h"
#include "app/lag-use-card.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-text.h"

struct _LagBufferbloatView
{
  GtkBox parent_instance;

  GtkWidget *grade_panel;
  GtkLabel *grade;
  GtkLabel *grade_title;
  GtkLabel *grade_note;
  LagColumns *figures;
  LagChartArea *timeline;
  GtkWidget *scores_group;
  LagColumns *scores;

  LagFigure *idle;
  LagFigure *speed[LAG_N_DIRECTIONS];
};

static void lag_bufferbloat_view_test_view_init (LagTestViewInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (LagBufferbloatView,
                               lag_bufferbloat_view,
                               GTK_TYPE_BOX,
                               G_IMPLEMENT_INTERFACE (LAG_TYPE_TEST_VIEW,
                                                      lag_bufferbloat_view_test_view_init))

static char *
describe_added (double added_ms)
{
  g_autofree char *added = lag_text_ms (added_ms);

  /* Translators: %s is a delay, such as "120 ms". */
  return isnan (added_ms) ? NULL : g_strdup_printf (_ ("%s of added delay"), added);
}

static const char *
explain_grade (const LagResult *result)
{
  if (result->grade == LAG_GRADE_NONE)
    return _ ("This run does not show enough to grade the line fairly.");
  if (isnan (result->loaded[LAG_UP].added_ms))
    return _ ("This grade is for the download only.");
  if (isnan (result->loaded[LAG_DOWN].added_ms))
    return _ ("This grade is for the upload only.");
  return _ ("The grade, from A+ to F, is for the worse of download and upload.");
}

static void
update_grade (LagBufferbloatView *self, LagResult *result)
{
  gboolean graded = result->grade != LAG_GRADE_NONE;

  gtk_label_set_text (self->grade,
                      graded ? lag_names_get_id (&lag_grade_names, result->grade) : "?");
  lag_widget_set_tone (GTK_WIDGET (self->grade), lag_wording_grade_tone (result->grade));
  lag_label_take (self->grade_title,
                  graded ? describe_added (result->headline.added_ms) : g_strdup (_ ("No grade")));
  lag_label_show (self->grade_note, explain_grade (result));
}

static void
update_scores (LagBufferbloatView *self, LagResult *result)
{
  static const char *const icons[LAG_N_APPS] = {
    [LAG_APP_BROWSING] = "lag-world-symbolic",      [LAG_APP_STREAMING] = "tv-symbolic",
    [LAG_APP_CONFERENCING] = "camera-web-symbolic", [LAG_APP_AUDIO] = "audio-headset-symbolic",
    [LAG_APP_BACKUP] = "drive-harddisk-symbolic",   [LAG_APP_GAMING] = "input-gaming-symbolic",
  };

  lag_columns_remove_all (self->scores);
  for (guint app = 0; app < LAG_N_APPS; app++)
    {
      const LagQoo *qoo = &result->qoo[app];
      g_autofree char *note =
          LAG_WORDING_JOIN (qoo->note, qoo->loss_measured ? NULL : _ ("Loss not measured"));
      LagUseCard *card;

      if (isnan (qoo->score))
        continue;

      card = lag_use_card_add (self->scores, lag_names_get_title (&lag_app_names, app), icons[app]);
      lag_use_card_set_score (card, qoo->score);
      lag_use_card_set_note (card, note);
      gtk_widget_show (self->scores_group);
    }
}

static void
lag_bufferbloat_view_update (LagTestView *view, LagRunModel *model)
{
  LagBufferbloatView *self = LAG_BUFFERBLOAT_VIEW (view);
  LagResult *result = lag_run_model_get_result (model);
  gboolean finished = !lag_run_model_is_running (model);

  lag_chart_area_set_chart (self->timeline, lag_chart_new_timeline (result));
  lag_figure_take (self->idle, lag_text_ms (result->idle.p50_ms), NULL);
  for (guint direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagPhaseResult *phase = &result->loaded[direction];
      char *added = describe_added (phase->added_ms);

      lag_figure_take (self->speed[direction], lag_text_mbps (phase->mbps),
                       added != NULL ? added : g_strdup (""));
    }

  gtk_widget_set_visible (self->grade_panel, finished);
  gtk_widget_hide (self->scores_group);
  if (finished)
    {
      update_grade (self, result);
      update_scores (self, result);
    }
}

static void
lag_bufferbloat_view_test_view_init (LagTestViewInterface *iface)
{
  iface->update = lag_bufferbloat_view_update;
}

static void
lag_bufferbloat_view_class_init (LagBufferbloatViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-bufferbloat-view"));
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, grade_panel);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, grade);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, grade_title);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, grade_note);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, figures);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, timeline);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, scores_group);
  gtk_widget_class_bind_template_child (widget_class, LagBufferbloatView, scores);
}

static void
lag_bufferbloat_view_init (LagBufferbloatView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  lag_widget_explain (self->grade_panel, _ ("Grade"), lag_term_get_explanation (LAG_TERM_ADDED));
  self->idle = lag_figure_add_term (self->figures, LAG_TERM_BASELINE);
  self->speed[LAG_DOWN] = lag_figure_add_term (self->figures, LAG_TERM_DOWNLOAD);
  self->speed[LAG_UP] = lag_figure_add_term (self->figures, LAG_TERM_UPLOAD);
}
