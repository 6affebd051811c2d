/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-world-view.h"

#include <glib/gi18n.h>
#include "app/lag-chart-area.h"
#include "app/lag-figure.h"
#include "app/lag-server-card.h"
#include "app/lag-widgets.h"
#include "measure/lag-text.h"

/* The map is dear to draw and its fit moves slowly. */
#define MAP_INTERVAL_MS 5000

struct _LagWorldView
{
  GtkBox parent_instance;

  LagColumns *cards;
  LagChartArea *legend;
  GtkWidget *drift;
  LagChartArea *map;
  LagColumns *figures;
  GtkWidget *unfitted;

  LagFigure *distance;
  LagFigure *last_mile;
  LagFigure *residual;
  double next_map_ms;
};

static void lag_world_view_test_view_init (LagTestViewInterface *iface);

G_DEFINE_FINAL_TYPE_WITH_CODE (LagWorldView,
                               lag_world_view,
                               GTK_TYPE_BOX,
                               G_IMPLEMENT_INTERFACE (LAG_TYPE_TEST_VIEW,
                                                      lag_world_view_test_view_init))

static void
update_cards (LagWorldView *self, LagResult *result)
{
  GtkWidget *card = gtk_widget_get_first_child (GTK_WIDGET (self->cards));

  for (guint i = 0; i < result->servers->len; i++)
    {
      if (card == NULL)
        {
          card = g_object_new (LAG_TYPE_SERVER_CARD, NULL);
          gtk_widget_set_parent (card, GTK_WIDGET (self->cards));
        }
      lag_server_card_update (LAG_SERVER_CARD (card), result, i);
      gtk_widget_show (card);
      card = gtk_widget_get_next_sibling (card);
    }

  for (; card != NULL; card = gtk_widget_get_next_sibling (card))
    gtk_widget_hide (card);
}

static void
update_map (LagWorldView *self, LagResult *result)
{
  const LagDrift *drift = &result->drift;
  gboolean any_located = FALSE;

  for (guint i = 0; i < result->servers->len; i++)
    any_located |= lag_recording_get_server (result->recording, i)->place.located;

  gtk_widget_set_visible (self->drift, any_located);
  gtk_widget_set_visible (GTK_WIDGET (self->figures), drift->place.located);
  gtk_widget_set_visible (self->unfitted, !drift->place.located);
  lag_chart_area_set_chart (self->map, lag_chart_new_map (result));
  lag_figure_take (self->distance, lag_text_km (drift->distance_km), NULL);
  lag_figure_take (self->last_mile, lag_text_ms (drift->last_mile_ms), NULL);
  lag_figure_take (self->residual, lag_text_ms (drift->residual_ms), NULL);
  self->next_map_ms = result->recording->duration_ms + MAP_INTERVAL_MS;
}

static void
lag_world_view_update (LagTestView *view, LagRunModel *model)
{
  LagWorldView *self = LAG_WORLD_VIEW (view);
  LagResult *result = lag_run_model_get_result (model);
  gboolean live = lag_run_model_is_running (model) || lag_run_model_is_pinging (model);

  update_cards (self, result);
  if (!live || result->recording->duration_ms >= self->next_map_ms)
    update_map (self, result);
}

static void
lag_world_view_test_view_init (LagTestViewInterface *iface)
{
  iface->update = lag_world_view_update;
}

static void
lag_world_view_class_init (LagWorldViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-world-view"));
  gtk_widget_class_bind_template_child (widget_class, LagWorldView, cards);
  gtk_widget_class_bind_template_child (widget_class, LagWorldView, legend);
  gtk_widget_class_bind_template_child (widget_class, LagWorldView, drift);
  gtk_widget_class_bind_template_child (widget_class, LagWorldView, map);
  gtk_widget_class_bind_template_child (widget_class, LagWorldView, figures);
  gtk_widget_class_bind_template_child (widget_class, LagWorldView, unfitted);
}

static void
lag_world_view_init (LagWorldView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  lag_chart_area_set_chart (self->legend, lag_chart_new_server_legend ());
  self->distance = lag_figure_add_term (self->figures, LAG_TERM_DRIFT);
  self->last_mile = lag_figure_add_term (self->figures, LAG_TERM_LAST_MILE);
  self->residual = lag_figure_add_term (self->figures, LAG_TERM_RESIDUAL);
}
