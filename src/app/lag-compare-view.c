/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-compare-view.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-chart-area.h"
#include "app/lag-figure.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-compare.h"
#include "measure/lag-text.h"

struct _LagCompareView
{
  AdwBin parent_instance;

  GtkWidget *simulated;
  GtkLabel *summary;
  LagColumns *runs;
  LagChartArea *chart;
  LagColumns *differences;
};

G_DEFINE_FINAL_TYPE (LagCompareView, lag_compare_view, ADW_TYPE_BIN)

static void
add_run (LagCompareView *self, const char *title, const LagResult *result)
{
  const LagRecording *recording = result->recording;
  g_autofree char *date = lag_wording_date (recording->started_unix_ms);
  g_autofree char *shaper = lag_wording_pair (recording->line.shaper_mbps, lag_text_mbps);
  g_autofree char *rates =
      shaper != NULL ? g_strdup_printf (_ ("Shaper in force: %s"), shaper) : NULL;

  lag_figure_take (lag_figure_add (self->runs, title),
                   LAG_WORDING_JOIN (recording->label != NULL ? recording->label : date,
                                     lag_names_get_id (&lag_grade_names, result->grade)),
                   LAG_WORDING_JOIN (recording->label != NULL ? date : NULL,
                                     lag_wording_network (recording->network), rates));
}

static void
add_difference (LagCompareView *self, const LagDifference *difference)
{
  char *(*format) (double) = difference->is_rate ? lag_text_mbps : lag_text_ms;
  g_autofree char *before = format (difference->before);
  g_autofree char *after = format (difference->after);
  g_autofree char *noise = format (difference->noise);
  char *note;

  if (isnan (difference->before) && isnan (difference->after))
    return;

  if (difference->beyond_noise == LAG_MAYBE_YES)
    /* Translators: In these two, %s is a delay or a speed. */
    note = g_strdup_printf (_ ("Beyond the noise of ±%s"), noise);
  else if (difference->beyond_noise == LAG_MAYBE_NO)
    note = g_strdup_printf (_ ("Within the noise of ±%s"), noise);
  else
    note = g_strdup (_ ("Too few samples to tell"));
  lag_figure_take (lag_figure_add (self->differences, difference->title),
                   g_strconcat (before, " → ", after, NULL), note);
}

static void
lag_compare_view_class_init (LagCompareViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-compare-view"));
  gtk_widget_class_bind_template_child (widget_class, LagCompareView, simulated);
  gtk_widget_class_bind_template_child (widget_class, LagCompareView, summary);
  gtk_widget_class_bind_template_child (widget_class, LagCompareView, runs);
  gtk_widget_class_bind_template_child (widget_class, LagCompareView, chart);
  gtk_widget_class_bind_template_child (widget_class, LagCompareView, differences);
}

static void
lag_compare_view_init (LagCompareView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

LagCompareView *
lag_compare_view_new (LagResult *before, LagResult *after, GError **error)
{
  g_autoptr (LagComparison) comparison = lag_comparison_new (before, after, error);
  LagCompareView *self;

  if (comparison == NULL)
    return NULL;

  self = g_object_new (LAG_TYPE_COMPARE_VIEW, NULL);
  gtk_widget_set_visible (self->simulated, before->recording->simulated);
  lag_label_show (self->summary, comparison->summary);
  add_run (self, _ ("Before"), before);
  add_run (self, _ ("After"), after);
  lag_chart_area_set_chart (self->chart, lag_chart_new_comparison (before, after));
  for (guint i = 0; i < comparison->differences->len; i++)
    add_difference (self, &g_array_index (comparison->differences, LagDifference, i));
  return self;
}
