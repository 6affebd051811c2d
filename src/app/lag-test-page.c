/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-test-page.h"

#include <glib/gi18n.h>
#include "app/lag-network-menu.h"
#include "app/lag-run-view.h"
#include "app/lag-settings.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-text.h"

struct _LagTestPage
{
  AdwBin parent_instance;

  GtkStack *stack;
  AdwStatusPage *welcome;
  GtkWidget *start;
  GtkWidget *duration;
  GtkMenuButton *network;
  GtkLabel *network_title;
  GtkWidget *line;
  GtkLabel *line_title;
  GtkMenuButton *demo;
  GtkWidget *offer;
  AdwBin *run;
  AdwStatusPage *failure;
  GtkLabel *reason;
  GtkWidget *retry;
  GtkMenuButton *other_network;
  GtkMenuButton *other_demo;

  LagRunModel *model;
  char *failed_network; /* The title of the picked network when the run failed. */
};

G_DEFINE_FINAL_TYPE (LagTestPage, lag_test_page, ADW_TYPE_BIN)

static guint model_changed_signal;

static const struct
{
  const char *icon_name;
  const char *title;
  const char *description;
} welcomes[LAG_N_TESTS] = {
  [LAG_TEST_WORLD] = { "lag-world-symbolic", N_ ("How Does Your Connection Hold Up?"),
                       N_ ("Measure delay and speed to eight servers, near and far, while the line "
                           "is quiet and while it is busy. It takes about two minutes.") },
  [LAG_TEST_BUFFERBLOAT] = { "lag-bufferbloat-symbolic", N_ ("Find Out Why It Stutters"),
                             N_ ("When a line is busy, data can pile up in a queue and make "
                                 "everything else wait. That is bufferbloat. Get a grade for your "
                                 "line, and the fix, in about a minute.") },
  [LAG_TEST_HOUSEHOLD] = { "lag-household-symbolic", N_ ("Can Everyone Be Online at Once?"),
                           N_ ("Play a game, join a video call, stream in 4K and download a file, "
                               "all at the same time, and see who suffers.") },
  [LAG_TEST_MONITOR] = { "lag-monitor-symbolic", N_ ("Catch It in the Act"),
                         N_ ("Leave this running while you work or play. It sends only small "
                             "pings, and notes every spike and outage, and where it happened.") },
};

/* The focus follows, unless the user is looking at another view. */
static void
switch_to (LagTestPage *self, gpointer state, GtkWidget *focus)
{
  lag_stack_show (self->stack, state);
  if (gtk_widget_get_child_visible (GTK_WIDGET (self)))
    gtk_widget_grab_focus (focus);
}

static gboolean
has_samples (const LagRecording *recording)
{
  for (guint i = 0; i < recording->servers->len; i++)
    {
      const LagTrace *trace = &lag_recording_get_server (recording, i)->trace;

      if (trace->pings->len + trace->rollups->len > 0)
        return TRUE;
    }
  return FALSE;
}

/* A run that measured something before it failed keeps its figures on the screen. */
static void
finished_cb (LagTestPage *self)
{
  const LagRecording *recording = lag_run_model_get_final (self->model)->recording;
  g_autofree char *explanation = NULL;

  if (has_samples (recording))
    return;
  if (recording->error == NULL)
    {
      lag_test_page_set_model (self, NULL);
      return;
    }

  explanation =
      g_markup_escape_text (lag_error_code_explain (lag_error_get_code (recording->error)), -1);
  adw_status_page_set_description (self->failure, explanation);
  gtk_label_set_text (self->reason, recording->error->message);
  g_free (self->failed_network);
  self->failed_network = g_strdup (gtk_label_get_text (self->network_title));
  switch_to (self, self->failure, self->retry);
}

/* The failure was another network's, so the start page, which names the new one, comes back. */
static void
network_changed_cb (LagTestPage *self)
{
  if (gtk_stack_get_visible_child (self->stack) == GTK_WIDGET (self->failure) &&
      !g_str_equal (self->failed_network, gtk_label_get_text (self->network_title)))
    lag_test_page_set_model (self, NULL);
}

static void
line_changed_cb (LagTestPage *self)
{
  g_autoptr (LagOptions) options = lag_settings_dup_options (LAG_TEST_BUFFERBLOAT);
  g_autofree char *rates = lag_wording_pair (options->line.shaper_mbps, lag_text_mbps);

  /* Translators: %s is a download and an upload rate. */
  lag_label_take (self->line_title, rates != NULL
                                        ? g_strdup_printf (_ ("Shaper in force: %s"), rates)
                                        : g_strdup (_ ("Your Line and Router…")));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->line), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_label_get_text (self->line_title), -1);
}

static GMenuModel *
new_demo_menu (LagTest test)
{
  GMenu *menu = g_menu_new ();
  gsize n_profiles;
  const LagDemoProfile *profiles = lag_demo_list_profiles (&n_profiles);

  for (gsize i = 0; i < n_profiles; i++)
    {
      g_autoptr (GMenuItem) item =
          g_menu_item_new (lag_demo_profile_get_title (&profiles[i]), NULL);

      g_menu_item_set_action_and_target (item, "win.run", "(ss)",
                                         lag_names_get_id (&lag_test_names, test), profiles[i].id);
      g_menu_append_item (menu, item);
    }
  return G_MENU_MODEL (menu);
}

static void
lag_test_page_dispose (GObject *object)
{
  LagTestPage *self = LAG_TEST_PAGE (object);

  g_clear_object (&self->model);
  g_clear_pointer (&self->failed_network, g_free);

  G_OBJECT_CLASS (lag_test_page_parent_class)->dispose (object);
}

static void
lag_test_page_class_init (LagTestPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = lag_test_page_dispose;

  model_changed_signal = g_signal_new ("model-changed", LAG_TYPE_TEST_PAGE, G_SIGNAL_RUN_LAST, 0,
                                       NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-test-page"));
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, stack);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, welcome);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, start);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, duration);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, network);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, network_title);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, line);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, line_title);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, demo);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, offer);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, run);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, failure);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, reason);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, retry);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, other_network);
  gtk_widget_class_bind_template_child (widget_class, LagTestPage, other_demo);
}

static void
lag_test_page_init (LagTestPage *self)
{
  LagNetworkMenu *networks = lag_network_menu_get_default ();

  gtk_widget_init_template (GTK_WIDGET (self));

  lag_stack_show (self->stack, self->welcome);
  lag_widget_withdraw_when_unseen (GTK_WIDGET (self));
  gtk_menu_button_set_menu_model (self->network, lag_network_menu_get_model (networks));
  gtk_menu_button_set_menu_model (self->other_network, lag_network_menu_get_model (networks));
  g_object_bind_property (networks, "title", self->network_title, "label", G_BINDING_SYNC_CREATE);
  g_signal_connect_object (networks, "notify::title", G_CALLBACK (network_changed_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

LagTestPage *
lag_test_page_new (LagTest test)
{
  LagTestPage *self = g_object_new (LAG_TYPE_TEST_PAGE, NULL);
  g_autoptr (GMenuModel) demos = new_demo_menu (test);

  adw_status_page_set_icon_name (self->welcome,
                                 test == LAG_TEST_WORLD ? APP_ID : welcomes[test].icon_name);
  adw_status_page_set_title (self->welcome, _ (welcomes[test].title));
  adw_status_page_set_description (self->welcome, _ (welcomes[test].description));
  gtk_menu_button_set_menu_model (self->demo, demos);
  gtk_menu_button_set_menu_model (self->other_demo, demos);

  if (test == LAG_TEST_WORLD)
    gtk_widget_show (self->offer);
  else if (test == LAG_TEST_BUFFERBLOAT)
    {
      gtk_widget_show (self->line);
      g_signal_connect_object (lag_settings_get (), "changed", G_CALLBACK (line_changed_cb), self,
                               G_CONNECT_SWAPPED);
      line_changed_cb (self);
    }
  else if (test == LAG_TEST_MONITOR)
    {
      gtk_widget_show (self->duration);
      lag_settings_bind_choice ("monitor-duration", self->duration);
    }
  return self;
}

const char *
lag_test_page_get_icon_name (LagTest test)
{
  return welcomes[test].icon_name;
}

LagRunModel *
lag_test_page_get_model (LagTestPage *self)
{
  return self->model;
}

void
lag_test_page_set_model (LagTestPage *self, LagRunModel *model)
{
  if (self->model != NULL)
    {
      g_signal_handlers_disconnect_by_data (self->model, self);
      lag_run_model_stop (self->model);
    }
  g_set_object (&self->model, model);
  g_signal_emit (self, model_changed_signal, 0);

  if (model == NULL)
    {
      switch_to (self, self->welcome, self->start);
      adw_bin_set_child (self->run, NULL);
      return;
    }

  /* It comes after the window's handler, which enables the buttons that take the focus. */
  g_signal_connect_object (model, "finished", G_CALLBACK (finished_cb), self,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  adw_bin_set_child (self->run, GTK_WIDGET (lag_run_view_new (model, FALSE)));
  switch_to (self, self->run, adw_bin_get_child (self->run));
}
