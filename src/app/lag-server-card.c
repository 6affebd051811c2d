/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-server-card.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-chart-area.h"
#include "app/lag-figure.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-text.h"

struct _LagServerCard
{
  GtkBox parent_instance;

  GtkLabel *name;
  GtkLabel *distance;
  GtkWidget *verified;
  GtkWidget *signature;
  LagChartArea *chart;
  LagColumns *figures;
  GtkLabel *trouble;

  LagFigure *idle;
  LagFigure *loaded;
  LagFigure *increase;
  LagFigure *speed[LAG_N_DIRECTIONS];
  LagFigure *rpm;
};

G_DEFINE_FINAL_TYPE (LagServerCard, lag_server_card, GTK_TYPE_BOX)

/* An empty note keeps its line, so that a card does not grow when its figures arrive. */
static char *
or_blank (char *note)
{
  return note != NULL ? note : g_strdup ("");
}

static void
show_spread (LagFigure *figure, const LagSpread *spread, char *(*format) (double) )
{
  lag_figure_take (figure, format (spread->p50), or_blank (lag_wording_p95 (spread, format)));
}

static const char *
find_trouble (const LagServerRecord *server, const LagServerResult *figures)
{
  if (server->error != NULL)
    return lag_error_code_explain (lag_error_get_code (server->error));
  if (server->signature == LAG_SIGNATURE_INVALID)
    return _ ("This server’s signature does not match these figures.");
  if (figures->upload_verified == LAG_MAYBE_NO)
    return _ ("The upload did not pass this server’s check.");
  if (figures->capped)
    return _ ("The load reached its data limit early, so it was counted over a shorter time.");
  return NULL;
}

static void
lag_server_card_class_init (LagServerCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-server-card"));
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, name);
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, distance);
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, verified);
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, signature);
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, chart);
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, figures);
  gtk_widget_class_bind_template_child (widget_class, LagServerCard, trouble);
}

static void
explain_mark (GtkWidget *mark, LagTerm term)
{
  lag_widget_explain (mark, lag_term_get_title (term), lag_term_get_explanation (term));
}

static void
lag_server_card_init (LagServerCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  self->idle = lag_figure_add_term (self->figures, LAG_TERM_IDLE);
  self->loaded = lag_figure_add_term (self->figures, LAG_TERM_LOADED);
  self->increase = lag_figure_add_term (self->figures, LAG_TERM_INCREASE);
  self->speed[LAG_DOWN] = lag_figure_add_term (self->figures, LAG_TERM_DOWNLOAD);
  self->speed[LAG_UP] = lag_figure_add_term (self->figures, LAG_TERM_UPLOAD);
  self->rpm = lag_figure_add_term (self->figures, LAG_TERM_RPM);
  explain_mark (self->verified, LAG_TERM_VERIFIED);
  explain_mark (self->signature, LAG_TERM_SIGNED);
}

void
lag_server_card_update (LagServerCard *self, LagResult *result, guint index)
{
  const LagServerRecord *server = lag_recording_get_server (result->recording, index);
  const LagServerResult *figures = lag_result_get_server (result, index);
  const char *rating = figures->rating != LAG_RATING_NONE
                           ? lag_names_get_title (&lag_rating_names, figures->rating)
                           : "";

  lag_label_take (self->name, lag_wording_server (server));
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->name), server->host);
  lag_label_take (self->distance,
                  isnan (figures->distance_km) ? NULL : lag_text_km (figures->distance_km));
  gtk_widget_set_visible (self->verified, figures->upload_verified == LAG_MAYBE_YES);
  gtk_widget_set_visible (self->signature, server->signature == LAG_SIGNATURE_VALID);
  lag_chart_area_set_chart (self->chart, lag_chart_new_server (result, index));

  show_spread (self->idle, &figures->idle_ms, lag_text_ms);
  show_spread (self->loaded, &figures->loaded_ms, lag_text_ms);
  lag_figure_take (self->increase, lag_text_ms (figures->increase_ms),
                   or_blank (lag_wording_pair (figures->direction_increase_ms, lag_wording_whole)));
  for (guint direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    show_spread (self->speed[direction], &figures->mbps[direction], lag_text_mbps);
  lag_figure_take (self->rpm, lag_wording_whole (figures->rpm), g_strdup (rating));
  lag_label_show (self->trouble, find_trouble (server, figures));
}
