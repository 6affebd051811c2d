/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-window-private.h"

#include <glib/gi18n.h>
#include "app/lag-history-page.h"
#include "app/lag-network-editor.h"
#include "app/lag-network-menu.h"
#include "app/lag-preferences.h"
#include "app/lag-run-view.h"
#include "app/lag-settings.h"
#include "app/lag-widgets.h"
#include "client/http/lag-saved-networks.h"

G_DEFINE_FINAL_TYPE (LagWindow, lag_window, ADW_TYPE_APPLICATION_WINDOW)

static gboolean
shows_detail (LagWindow *self)
{
  return adw_leaflet_get_visible_child (self->leaflet) == self->detail;
}

/* NULL on the history and on the detail page. */
static LagTestPage *
get_shown_page (LagWindow *self)
{
  GtkWidget *view = adw_view_stack_get_visible_child (self->views);

  return !shows_detail (self) && LAG_IS_TEST_PAGE (view) ? LAG_TEST_PAGE (view) : NULL;
}

LagRunModel *
lag_window_get_shown_model (LagWindow *self)
{
  GtkWidget *detail = adw_bin_get_child (self->detail_bin);
  LagTestPage *page = get_shown_page (self);

  if (page != NULL)
    return lag_test_page_get_model (page);
  return shows_detail (self) && LAG_IS_RUN_VIEW (detail)
             ? lag_run_view_get_model (LAG_RUN_VIEW (detail))
             : NULL;
}

void
lag_window_update_actions (LagWindow *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  LagRunModel *shown;
  gboolean finished, on_test;

  if (self->history == NULL)
    return;

  shown = lag_window_get_shown_model (self);
  finished = shown != NULL && !lag_run_model_is_running (shown);
  on_test = get_shown_page (self) != NULL;

  gtk_widget_action_set_enabled (widget, "win.start", on_test && (shown == NULL || finished));
  gtk_widget_action_set_enabled (widget, "win.new-test", on_test && finished);
  gtk_widget_action_set_enabled (widget, "win.stutter",
                                 self->running != NULL &&
                                     lag_run_model_get_test (self->running) == LAG_TEST_MONITOR);
  gtk_widget_action_set_enabled (widget, "win.export", finished);
  gtk_widget_action_set_enabled (widget, "win.verify", finished);
  gtk_widget_action_set_enabled (widget, "win.back", shows_detail (self));

  for (LagTest test = 0; test < LAG_N_TESTS; test++)
    adw_view_stack_page_set_needs_attention (
        adw_view_stack_get_page (self->views, GTK_WIDGET (self->pages[test])),
        self->running != NULL && lag_run_model_get_test (self->running) == test);
}

static void
show_view (LagWindow *self, const char *name)
{
  adw_view_stack_set_visible_child_name (self->views, name);
  adw_leaflet_set_visible_child (self->leaflet, self->main);
}

void
lag_window_show_test (LagWindow *self, LagTest test)
{
  show_view (self, lag_names_get_id (&lag_test_names, test));
}

void
lag_window_show_detail (LagWindow *self, GtkWidget *view, const char *title, const char *path)
{
  char *copy = g_strdup (path);

  g_free (self->opened_path);
  self->opened_path = copy;
  adw_window_title_set_title (self->detail_title, title);
  adw_bin_set_child (self->detail_bin, view);
  adw_leaflet_set_visible_child (self->leaflet, self->detail);
  gtk_widget_grab_focus (view);
  lag_window_update_actions (self);
}

/* A reopened run is let go once it has slid out of view. */
static void
transition_cb (LagWindow *self)
{
  if (!adw_leaflet_get_child_transition_running (self->leaflet) && !shows_detail (self))
    adw_bin_set_child (self->detail_bin, NULL);
}

static void
view_cb (GtkWidget *widget, const char *action, GVariant *name)
{
  show_view (LAG_WINDOW (widget), g_variant_get_string (name, NULL));
}

static void
back_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  LagWindow *self = LAG_WINDOW (widget);

  adw_leaflet_set_visible_child (self->leaflet, self->main);
}

/* A test started from a saved run goes to that run's network, so that the two can be compared. */
static void
pick_network_of_reopened_run (LagWindow *self)
{
  LagRunModel *shown = lag_window_get_shown_model (self);
  g_autoptr (LagSavedNetworks) networks = NULL;
  const char *name;

  if (!shows_detail (self) || shown == NULL || self->opened_path != NULL)
    return;

  name = lag_run_model_get_final (shown)->recording->network;
  networks = lag_saved_networks_load (NULL);
  if (name != NULL && networks != NULL && lag_saved_networks_pick (networks, name, NULL))
    lag_network_menu_reload (lag_network_menu_get_default ());
}

static void
run_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const char *test_id, *profile_id;
  const LagDemoProfile *profile = NULL;
  guint test;

  g_variant_get (parameter, "(&s&s)", &test_id, &profile_id);
  if (profile_id[0] != '\0' && (profile = lag_demo_find_profile (profile_id, NULL)) == NULL)
    return;
  if (profile == NULL)
    pick_network_of_reopened_run (LAG_WINDOW (widget));
  if (lag_names_parse (&lag_test_names, test_id, &test, NULL))
    lag_window_run (LAG_WINDOW (widget), test, profile);
}

/* After a demo run this repeats the demo, so that no key press sends unexpected traffic. */
static void
start_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  LagWindow *self = LAG_WINDOW (widget);
  LagRunModel *shown = lag_window_get_shown_model (self);

  for (LagTest test = 0; test < LAG_N_TESTS; test++)
    if (self->pages[test] == get_shown_page (self))
      lag_window_run (self, test, shown != NULL ? lag_run_model_get_profile (shown) : NULL);
}

static void
stop_all (LagWindow *self)
{
  self->starts_when_stopped = FALSE;
  for (LagTest test = 0; test < LAG_N_TESTS; test++)
    if (lag_test_page_get_model (self->pages[test]) != NULL)
      lag_run_model_stop (lag_test_page_get_model (self->pages[test]));
}

static void
stop_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  stop_all (LAG_WINDOW (widget));
}

static void
new_test_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  lag_test_page_set_model (get_shown_page (LAG_WINDOW (widget)), NULL);
}

static void
add_toast (LagWindow *self, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);
  AdwToast *toast = adw_toast_new (markup);

  adw_toast_set_timeout (toast, 3);
  adw_toast_overlay_add_toast (self->toasts, toast);
}

static void
stutter_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  LagWindow *self = LAG_WINDOW (widget);

  lag_run_model_mark_stutter (self->running);
  add_toast (self, _ ("Moment marked"));
}

static void
toast_cb (GtkWidget *widget, const char *action, GVariant *text)
{
  add_toast (LAG_WINDOW (widget), g_variant_get_string (text, NULL));
}

static void
preferences_cb (GtkWidget *widget, const char *action, GVariant *page)
{
  lag_preferences_show (GTK_WINDOW (widget), g_variant_get_string (page, NULL));
}

static void
add_network_cb (GtkWidget *widget, const char *action, GVariant *parameter)
{
  lag_network_editor_show (GTK_WINDOW (widget), NULL);
}

static void
contrast_changed_cb (GtkWidget *window)
{
  if (adw_style_manager_get_high_contrast (adw_style_manager_get_default ()))
    gtk_widget_add_css_class (window, "high-contrast");
  else
    gtk_widget_remove_css_class (window, "high-contrast");
}

/* The window goes at once. A run that it cuts short saves itself before the process ends. */
static gboolean
lag_window_close_request (GtkWindow *window)
{
  LagWindow *self = LAG_WINDOW (window);

  for (LagTest test = 0; test < LAG_N_TESTS; test++)
    if (lag_test_page_get_model (self->pages[test]) != NULL)
      g_signal_handlers_disconnect_by_data (lag_test_page_get_model (self->pages[test]), self);
  stop_all (self);
  g_cancellable_cancel (self->refreshing);

  return GTK_WINDOW_CLASS (lag_window_parent_class)->close_request (window);
}

static void
lag_window_dispose (GObject *object)
{
  LagWindow *self = LAG_WINDOW (object);

  self->history = NULL;
  g_clear_object (&self->refreshing);
  g_clear_object (&self->running);
  g_clear_pointer (&self->asked_options, lag_options_free);
  g_clear_pointer (&self->opened_path, g_free);

  G_OBJECT_CLASS (lag_window_parent_class)->dispose (object);
}

static void
lag_window_class_init (LagWindowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = lag_window_dispose;
  GTK_WINDOW_CLASS (klass)->close_request = lag_window_close_request;

  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-window"));
  gtk_widget_class_bind_template_child (widget_class, LagWindow, toasts);
  gtk_widget_class_bind_template_child (widget_class, LagWindow, leaflet);
  gtk_widget_class_bind_template_child (widget_class, LagWindow, main);
  gtk_widget_class_bind_template_child (widget_class, LagWindow, views);
  gtk_widget_class_bind_template_child (widget_class, LagWindow, detail);
  gtk_widget_class_bind_template_child (widget_class, LagWindow, detail_title);
  gtk_widget_class_bind_template_child (widget_class, LagWindow, detail_bin);
  gtk_widget_class_bind_template_callback (widget_class, lag_window_update_actions);
  gtk_widget_class_bind_template_callback (widget_class, transition_cb);

  gtk_widget_class_install_action (widget_class, "win.view", "s", view_cb);
  gtk_widget_class_install_action (widget_class, "win.back", NULL, back_cb);
  gtk_widget_class_install_action (widget_class, "win.run", "(ss)", run_cb);
  gtk_widget_class_install_action (widget_class, "win.start", NULL, start_cb);
  gtk_widget_class_install_action (widget_class, "win.stop", NULL, stop_cb);
  gtk_widget_class_install_action (widget_class, "win.new-test", NULL, new_test_cb);
  gtk_widget_class_install_action (widget_class, "win.stutter", NULL, stutter_cb);
  gtk_widget_class_install_action (widget_class, "win.toast", "s", toast_cb);
  gtk_widget_class_install_action (widget_class, "win.preferences", "s", preferences_cb);
  gtk_widget_class_install_action (widget_class, "win.add-network", NULL, add_network_cb);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "win.back", NULL);
  lag_window_results_class_init (widget_class);
}

static void
lag_window_init (LagWindow *self)
{
  GSettings *settings = lag_settings_get ();
  GtkWidget *history;

  gtk_widget_init_template (GTK_WIDGET (self));

  for (LagTest test = 0; test < LAG_N_TESTS; test++)
    {
      self->pages[test] = lag_test_page_new (test);
      g_signal_connect_object (self->pages[test], "model-changed",
                               G_CALLBACK (lag_window_update_actions), self, G_CONNECT_SWAPPED);
      adw_view_stack_add_titled_with_icon (
          self->views, GTK_WIDGET (self->pages[test]), lag_names_get_id (&lag_test_names, test),
          lag_names_get_title (&lag_test_names, test), lag_test_page_get_icon_name (test));
    }
  history = g_object_new (LAG_TYPE_HISTORY_PAGE, NULL);
  adw_view_stack_add_titled_with_icon (self->views, history, "history", _ ("History"),
                                       "lag-history-symbolic");

  lag_widget_withdraw_when_unseen (self->main);
  lag_widget_withdraw_when_unseen (self->detail);

  /* From here until dispose the views are whole, and actions follow them. */
  self->history = history;
  lag_test_page_set_model (self->pages[LAG_TEST_WORLD], NULL);

  g_signal_connect_object (adw_style_manager_get_default (), "notify::high-contrast",
                           G_CALLBACK (contrast_changed_cb), self, G_CONNECT_SWAPPED);
  contrast_changed_cb (GTK_WIDGET (self));

  g_settings_bind (settings, "window-width", self, "default-width", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind (settings, "window-height", self, "default-height", G_SETTINGS_BIND_DEFAULT);
  g_settings_bind (settings, "window-maximized", self, "maximized", G_SETTINGS_BIND_DEFAULT);
}

LagWindow *
lag_window_new (GtkApplication *application)
{
  return g_object_new (LAG_TYPE_WINDOW, "application", application, NULL);
}
