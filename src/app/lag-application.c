/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-application.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include "app/lag-archive.h"
#include "app/lag-chart-area.h"
#include "app/lag-columns.h"
#include "app/lag-network-menu.h"
#include "app/lag-window.h"
#include "client/http/lag-geoip-download.h"
#include "geo/lag-cities.h"
#include "geo/lag-land.h"

#define EXIT_USAGE 2

struct _LagApplication
{
  AdwApplication parent_instance;

  const LagDemoProfile *asked_profile; /* From this process's own --demo. */
};

G_DEFINE_FINAL_TYPE (LagApplication, lag_application, ADW_TYPE_APPLICATION)

static LagWindow *
present_window (LagApplication *self)
{
  GList *windows = gtk_application_get_windows (GTK_APPLICATION (self));
  LagWindow *window = windows != NULL ? windows->data : lag_window_new (GTK_APPLICATION (self));

  gtk_window_present (GTK_WINDOW (window));
  return window;
}

static void
add_credit (AdwAboutWindow *about, const char *title, const char *credit, const char *url)
{
  g_autofree char *markup = g_markup_printf_escaped ("<a href=\"%s\">%s</a>", url, credit);

  adw_about_window_add_legal_section (about, title, NULL, GTK_LICENSE_CUSTOM, markup);
}

static void
about_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  AdwAboutWindow *about = g_object_new (
      ADW_TYPE_ABOUT_WINDOW, "transient-for", present_window (user_data), "application-name",
      "Lagsight", "application-icon", APP_ID, "version", PACKAGE_VERSION, "developer-name",
      _ ("The Lagsight authors"), "license-type", GTK_LICENSE_GPL_3_0, "comments",
      _ ("Lagsight shows how a connection behaves when it is busy, where the delay builds up, and "
         "what to change. Its tests follow the methods published by lag.dev and LibreQoS, and it "
         "is affiliated with neither."),
      "translator-credits", _ ("translator-credits"), NULL);

  add_credit (about, _ ("Map"), LAG_LAND_CREDIT, "https://www.naturalearthdata.com/");
  add_credit (about, _ ("Cities"), LAG_CITIES_CREDIT, LAG_CITIES_CREDIT_URL);
  for (LagGeoipVendor vendor = 0; vendor < LAG_N_GEOIP_VENDORS; vendor++)
    {
      const LagGeoipVendorInfo *info = lag_geoip_vendor_get_info (vendor);

      add_credit (about, info->name, info->credit, info->url);
    }
  gtk_window_present (GTK_WINDOW (about));
}

/* Closing the window, rather than quitting outright, lets a running test be saved. */
static gboolean
close_window_cb (gpointer user_data)
{
  GList *windows = gtk_application_get_windows (user_data);

  if (windows != NULL)
    gtk_window_close (windows->data);
  return G_SOURCE_CONTINUE;
}

static void
quit_cb (GSimpleAction *action, GVariant *parameter, gpointer user_data)
{
  close_window_cb (user_data);
}

static void
lag_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = { { "about", about_cb }, { "quit", quit_cb } };
  static const char *const shortcuts[][2] = {
    { "app.quit", "<Control>q" },
    { "window.close", "<Control>w" },
    { "win.preferences::networks", "<Control>comma" },
    { "win.start", "<Control>r" },
    { "win.stop", "<Control>period" },
    { "win.new-test", "<Control>n" },
    { "win.stutter", "<Control>m" },
    { "win.open", "<Control>o" },
    { "win.export::pdf", "<Control>e" },
    { "win.export::json", "<Control>s" },
    { "win.back", "<Alt>Left" },
    { "win.view::world", "<Alt>1" },
    { "win.view::bufferbloat", "<Alt>2" },
    { "win.view::household", "<Alt>3" },
    { "win.view::monitor", "<Alt>4" },
    { "win.view::history", "<Alt>5" },
  };

  G_APPLICATION_CLASS (lag_application_parent_class)->startup (application);

  g_type_ensure (LAG_TYPE_CHART_AREA);
  g_type_ensure (LAG_TYPE_COLUMNS);
  gtk_window_set_default_icon_name (APP_ID);

  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions),
                                   application);
  g_action_map_add_action (G_ACTION_MAP (application),
                           lag_network_menu_get_action (lag_network_menu_get_default ()));
  for (gsize i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    gtk_application_set_accels_for_action (GTK_APPLICATION (application), shortcuts[i][0],
                                           (const char *[]){ shortcuts[i][1], NULL });

  g_unix_signal_add (SIGINT, close_window_cb, application);
  g_unix_signal_add (SIGTERM, close_window_cb, application);
}

static void
lag_application_shutdown (GApplication *application)
{
  lag_archive_shut_down ();

  G_APPLICATION_CLASS (lag_application_parent_class)->shutdown (application);
}

static void
lag_application_activate (GApplication *application)
{
  present_window (LAG_APPLICATION (application));
}

static gboolean
parse_demo_cb (const char *option, const char *value, gpointer data, GError **error)
{
  LagApplication *self = LAG_APPLICATION (g_application_get_default ());

  self->asked_profile = lag_demo_find_profile (value, error);
  return self->asked_profile != NULL;
}

static int
lag_application_handle_local_options (GApplication *application, GVariantDict *options)
{
  LagApplication *self = LAG_APPLICATION (application);
  g_autoptr (GError) error = NULL;
  const char *test_id;
  guint test;

  if (g_variant_dict_contains (options, "version"))
    {
      g_print ("lagsight %s\n", PACKAGE_VERSION);
      return EXIT_SUCCESS;
    }
  if (g_variant_dict_lookup (options, "test", "&s", &test_id) &&
      !lag_names_parse (&lag_test_names, test_id, &test, &error))
    {
      g_printerr ("%s\n", error->message);
      return EXIT_USAGE;
    }

  /* An option whose value is optional does not reach the first instance by itself. */
  if (self->asked_profile != NULL)
    g_variant_dict_insert (options, "demo", "s", self->asked_profile->id);
  return -1;
}

static int
lag_application_command_line (GApplication *application, GApplicationCommandLine *command_line)
{
  GVariantDict *options = g_application_command_line_get_options_dict (command_line);
  int n_arguments;
  g_auto (GStrv) arguments = g_application_command_line_get_arguments (command_line, &n_arguments);
  const LagDemoProfile *profile = NULL;
  guint test = LAG_TEST_WORLD;
  LagWindow *window;
  const char *id;

  if (n_arguments > 2)
    {
      g_application_command_line_printerr (command_line, "%s\n",
                                           _ ("Only one result file can be opened at a time."));
      return EXIT_USAGE;
    }

  window = present_window (LAG_APPLICATION (application));
  if (g_variant_dict_lookup (options, "test", "&s", &id) &&
      lag_names_parse (&lag_test_names, id, &test, NULL))
    lag_window_show_test (window, test);
  if (g_variant_dict_lookup (options, "demo", "&s", &id) &&
      (profile = lag_demo_find_profile (id, NULL)) != NULL)
    lag_window_run (window, test, profile);
  if (n_arguments == 2)
    {
      g_autoptr (GFile) file =
          g_application_command_line_create_file_for_arg (command_line, arguments[1]);

      lag_window_open_file (window, g_file_peek_path (file) != NULL ? g_file_peek_path (file)
                                                                    : arguments[1]);
    }
  return EXIT_SUCCESS;
}

static void
lag_application_class_init (LagApplicationClass *klass)
{
  GApplicationClass *application_class = G_APPLICATION_CLASS (klass);

  application_class->startup = lag_application_startup;
  application_class->shutdown = lag_application_shutdown;
  application_class->activate = lag_application_activate;
  application_class->handle_local_options = lag_application_handle_local_options;
  application_class->command_line = lag_application_command_line;
}

static void
lag_application_init (LagApplication *self)
{
  const GOptionEntry entries[] = {
    { "demo", 0, G_OPTION_FLAG_OPTIONAL_ARG, G_OPTION_ARG_CALLBACK, parse_demo_cb,
      _ ("Start a test on a simulated line"), _ ("PROFILE") },
    { "test", 0, 0, G_OPTION_ARG_STRING, NULL, _ ("Open on the view of this test"),
      "world|bufferbloat|household|monitor" },
    { "version", 0, 0, G_OPTION_ARG_NONE, NULL, _ ("Print the version"), NULL },
    G_OPTION_ENTRY_NULL,
  };

  g_application_add_main_option_entries (G_APPLICATION (self), entries);
  g_application_set_option_context_parameter_string (G_APPLICATION (self), _ ("[RESULT.json]"));
}

LagApplication *
lag_application_new (void)
{
  return g_object_new (LAG_TYPE_APPLICATION, "application-id", APP_ID, "flags",
                       G_APPLICATION_HANDLES_COMMAND_LINE, NULL);
}
