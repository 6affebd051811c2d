/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-history-row.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-test-page.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-text.h"

struct _LagHistoryItem
{
  GObject parent_instance;

  LagSummary summary;
};

G_DEFINE_FINAL_TYPE (LagHistoryItem, lag_history_item, G_TYPE_OBJECT)

static void
lag_history_item_finalize (GObject *object)
{
  LagHistoryItem *self = LAG_HISTORY_ITEM (object);

  g_free (self->summary.label);
  g_free (self->summary.network);

  G_OBJECT_CLASS (lag_history_item_parent_class)->finalize (object);
}

static void
lag_history_item_class_init (LagHistoryItemClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = lag_history_item_finalize;
}

static void
lag_history_item_init (LagHistoryItem *self)
{
}

LagHistoryItem *
lag_history_item_new (const LagSummary *summary)
{
  LagHistoryItem *self = g_object_new (LAG_TYPE_HISTORY_ITEM, NULL);

  self->summary = *summary;
  self->summary.label = g_strdup (summary->label);
  self->summary.network = g_strdup (summary->network);
  self->summary.connection = NULL;
  return self;
}

const LagSummary *
lag_history_item_get_summary (LagHistoryItem *self)
{
  return &self->summary;
}

struct _LagHistoryRow
{
  GtkBox parent_instance;

  GtkImage *icon;
  GtkLabel *grade;
  GtkLabel *title;
  GtkWidget *simulated;
  GtkLabel *facts;
  GtkLabel *figures;
  GtkMenuButton *more;

  gint64 id;
};

G_DEFINE_FINAL_TYPE (LagHistoryRow, lag_history_row, GTK_TYPE_BOX)

/* The list keeps some two hundred rows ready, so a menu is made only when it is opened. */
static void
create_menu_cb (GtkMenuButton *button, gpointer user_data)
{
  static const char *const entries[][2] = {
    { N_ ("_Open"), "win.open-run" },
    { N_ ("_Rename…"), "history.rename" },
    { N_ ("_Compare With…"), "history.compare" },
    { N_ ("_Delete…"), "history.delete" },
  };
  LagHistoryRow *self = user_data;
  g_autoptr (GMenu) menu = g_menu_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (entries); i++)
    {
      g_autoptr (GMenuItem) item = g_menu_item_new (_ (entries[i][0]), NULL);

      g_menu_item_set_action_and_target (item, entries[i][1], "x", self->id);
      g_menu_append_item (menu, item);
    }
  gtk_menu_button_set_menu_model (button, G_MENU_MODEL (menu));
}

static char *
word_figures (const LagHeadline *headline)
{
  g_autofree char *idle_ms = lag_text_ms (headline->idle_ms);
  g_autofree char *added_ms = lag_text_ms (headline->added_ms);
  /* Translators: %s is a delay, such as "12 ms". */
  g_autofree char *idle = g_strdup_printf (_ ("%s idle"), idle_ms);
  /* Translators: %s is a delay, such as "120 ms". */
  g_autofree char *added = g_strdup_printf (_ ("%s added"), added_ms);
  g_autofree char *speeds = lag_wording_pair (headline->mbps, lag_text_mbps);

  return LAG_WORDING_JOIN (isnan (headline->idle_ms) ? NULL : idle,
                           isnan (headline->added_ms) ? NULL : added, speeds);
}

static void
lag_history_row_class_init (LagHistoryRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-history-row"));
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, icon);
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, grade);
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, title);
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, simulated);
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, facts);
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, figures);
  gtk_widget_class_bind_template_child (widget_class, LagHistoryRow, more);
}

static void
lag_history_row_init (LagHistoryRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_create_popup_func (self->more, create_menu_cb, self, NULL);
}

void
lag_history_row_set_item (LagHistoryRow *self, LagHistoryItem *item)
{
  const LagSummary *summary = &item->summary;
  const char *test = lag_names_get_title (&lag_test_names, summary->test);
  const char *status = summary->status != LAG_STATUS_COMPLETE
                           ? lag_names_get_title (&lag_status_names, summary->status)
                           : NULL;
  g_autofree char *date = lag_wording_date (summary->started_unix_ms);
  g_autofree char *name = NULL;

  self->id = summary->id;
  gtk_image_set_from_icon_name (self->icon, lag_test_page_get_icon_name (summary->test));
  gtk_widget_set_visible (GTK_WIDGET (self->icon), summary->grade == LAG_GRADE_NONE);
  lag_label_show (self->grade, lag_names_get_id (&lag_grade_names, summary->grade));
  lag_widget_set_tone (gtk_widget_get_parent (GTK_WIDGET (self->grade)),
                       lag_wording_grade_tone (summary->grade));
  gtk_label_set_text (self->title, summary->label != NULL ? summary->label : test);
  gtk_widget_set_visible (self->simulated, summary->simulated);
  lag_label_take (self->facts, LAG_WORDING_JOIN (date, summary->label != NULL ? test : NULL, status,
                                                 lag_wording_network (summary->network)));
  lag_label_take (self->figures, word_figures (&summary->headline));

  name = LAG_WORDING_JOIN (gtk_label_get_text (self->title),
                           summary->simulated ? _ ("Simulated") : NULL,
                           gtk_label_get_text (self->facts), gtk_label_get_text (self->figures));
  gtk_accessible_update_property (GTK_ACCESSIBLE (gtk_widget_get_parent (GTK_WIDGET (self))),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}
