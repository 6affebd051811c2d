/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-window-private.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-dialogs.h"
#include "app/lag-settings.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "client/http/lag-geoip-download.h"
#include "client/http/lag-networks.h"
#include "client/http/lag-saved-networks.h"
#include "measure/lag-text.h"
#include "wire/lag-address.h"

/* A run's life in the window: what is asked before it, and what follows it. */

/* The line that the estimate of data assumes, until the user has named their own. */
static const double typical_mbps[LAG_N_DIRECTIONS] = { 100, 20 };

#define NOTIFICATION_ID "finished"
#define PIN_GROUP 8

static void launch (LagWindow *self);

static void
trust_accepted_cb (LagWindow *self, const char *response, GObject *dialog)
{
  const LagRecording *recording =
      lag_run_model_get_final (g_object_get_data (dialog, "model"))->recording;
  g_autoptr (GError) error = NULL;
  g_autoptr (LagSavedNetworks) networks = lag_saved_networks_load (&error);

  if (networks != NULL && lag_saved_networks_remember_pin (
                              networks, lag_error_get_pinned_address (recording->error), &error))
    launch (self);
  else
    lag_show_error (GTK_WIDGET (self), _ ("Could Not Remember the Server"), error);
}

static void
ask_for_trust (LagWindow *self, LagRunModel *model, const char *pinned_address)
{
  g_autoptr (LagAddress) address = lag_address_parse (pinned_address, NULL);
  g_autofree char *authority = lag_address_dup_authority (address);
  g_autofree char *body =
      g_strdup_printf (_ ("%s made its own certificate, so no authority vouches for it. Check that "
                          "this key matches the end of the address that the server prints. "
                          "Lagsight will remember it, and refuse any other."),
                       authority);
  AdwMessageDialog *dialog = lag_ask (GTK_WIDGET (self), _ ("Trust This Server?"), body,
                                      _ ("_Trust"), ADW_RESPONSE_DEFAULT);
  g_autoptr (GString) key = g_string_new (address->pin);
  GtkWidget *label;

  for (gssize at = (gssize) key->len - PIN_GROUP; at > 0; at -= PIN_GROUP)
    g_string_insert_c (key, at, at % (2 * PIN_GROUP) == 0 ? '\n' : ' ');
  label = gtk_label_new (key->str);
  gtk_widget_add_css_class (label, "monospace");
  adw_message_dialog_set_extra_child (dialog, label);

  g_object_set_data_full (G_OBJECT (dialog), "model", g_object_ref (model), g_object_unref);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (trust_accepted_cb), self,
                           G_CONNECT_SWAPPED);
}

static void
notify_of_end (LagWindow *self, const LagResult *result)
{
  const LagRecording *recording = result->recording;
  gboolean failed = recording->status == LAG_STATUS_FAILED;
  g_autofree char *title = LAG_WORDING_JOIN (failed ? _ ("Test Failed") : _ ("Test Finished"),
                                             recording->simulated ? _ ("Simulated") : NULL);
  g_autoptr (GNotification) notification = g_notification_new (title);
  g_autoptr (GString) body =
      g_string_new (failed ? lag_error_code_explain (lag_error_get_code (recording->error))
                           : result->diagnosis.summary);

  /* It may name a server. Some desktops read it as markup, and others would show an escape. */
  g_string_replace (body, "<", "‹", 0);
  g_notification_set_body (notification, body->str);
  g_application_send_notification (g_application_get_default (), NOTIFICATION_ID, notification);
}

static void
refreshed_cb (GObject *source, GAsyncResult *result, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (!lag_geoip_download_finish (result, &error))
    g_message ("The IP database was not refreshed: %s", error->message);
  g_application_release (g_application_get_default ());
}

/* After a test is the one time when the user expects traffic and it disturbs no measurement. */
static void
refresh_ip_databases (LagWindow *self)
{
  if (g_network_monitor_get_network_metered (g_network_monitor_get_default ()))
    return;

  g_clear_object (&self->refreshing);
  self->refreshing = g_cancellable_new ();
  for (LagGeoipVendor vendor = 0; vendor < LAG_N_GEOIP_VENDORS; vendor++)
    if (lag_geoip_vendor_is_due (vendor))
      {
        /* A download that the window's closing cuts short has a file to delete. */
        g_application_hold (g_application_get_default ());
        lag_geoip_download_async (vendor, NULL, NULL, self->refreshing, NULL, refreshed_cb, NULL);
      }
}

static void
stopped_pinging_cb (LagWindow *self, LagRunModel *model)
{
  if (lag_run_model_is_running (model) || lag_run_model_is_pinging (model))
    return;

  g_signal_handlers_disconnect_by_func (model, stopped_pinging_cb, self);
  if (self->running == NULL &&
      lag_run_model_get_final (model)->recording->status == LAG_STATUS_COMPLETE)
    refresh_ip_databases (self);
}

static void
finished_cb (LagWindow *self, LagRunModel *model)
{
  const LagResult *result = lag_run_model_get_final (model);
  const GError *error = result->recording->error;
  const char *pinned_address = error != NULL ? lag_error_get_pinned_address (error) : NULL;

  if (self->inhibit_cookie != 0)
    gtk_application_uninhibit (GTK_APPLICATION (g_application_get_default ()),
                               self->inhibit_cookie);
  g_clear_object (&self->running);
  lag_window_update_actions (self);

  if (self->starts_when_stopped)
    launch (self);
  else if (pinned_address != NULL)
    ask_for_trust (self, model, pinned_address);
  else if (!gtk_window_is_active (GTK_WINDOW (self)) &&
           result->recording->status != LAG_STATUS_CANCELLED)
    notify_of_end (self, result);
}

static void
save_failed_cb (LagWindow *self, const GError *error, LagRunModel *model)
{
  /* A monitor would say it again every minute. */
  g_signal_handlers_disconnect_by_func (model, save_failed_cb, self);
  lag_show_error (GTK_WIDGET (self), _ ("Could Not Save This Run"), error);
}

static void
launch (LagWindow *self)
{
  GtkApplication *application = gtk_window_get_application (GTK_WINDOW (self));
  LagTest test = self->asked_options->test;

  /* The new run starts when the old one has let go of the line. */
  self->starts_when_stopped = self->running != NULL;
  if (self->running != NULL)
    {
      lag_run_model_stop (self->running);
      return;
    }

  self->running = lag_run_model_new_live (self->asked_options, self->asked_profile);
  g_cancellable_cancel (self->refreshing);
  if (lag_test_page_get_model (self->pages[LAG_TEST_WORLD]) != NULL)
    lag_run_model_stop (lag_test_page_get_model (self->pages[LAG_TEST_WORLD]));

  lag_window_show_test (self, test);
  lag_test_page_set_model (self->pages[test], self->running);
  g_signal_connect_object (self->running, "finished", G_CALLBACK (finished_cb), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->running, "save-failed", G_CALLBACK (save_failed_cb), self,
                           G_CONNECT_SWAPPED);
  if (self->asked_profile == NULL)
    g_signal_connect_object (self->running, "changed", G_CALLBACK (stopped_pinging_cb), self,
                             G_CONNECT_SWAPPED);

  g_application_withdraw_notification (G_APPLICATION (application), NOTIFICATION_ID);
  self->inhibit_cookie =
      gtk_application_inhibit (application, GTK_WINDOW (self), GTK_APPLICATION_INHIBIT_SUSPEND,
                               _ ("A connection test is running"));
}

/* Consent is to those who are contacted, because one network may use others for another test. */
static GStrv
dup_agreed (void)
{
  return g_settings_get_strv (lag_settings_get (), "agreed-contacts");
}

static gboolean
has_agreed (GStrv contacts)
{
  g_auto (GStrv) agreed = dup_agreed ();

  for (; *contacts != NULL; contacts++)
    if (!g_strv_contains ((const char *const *) agreed, *contacts))
      return FALSE;
  return TRUE;
}

static void
consent_accepted_cb (LagWindow *self, const char *response, GObject *dialog)
{
  GStrv contacts = g_object_get_data (dialog, "contacts");

  if (!has_agreed (contacts))
    {
      g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
      g_auto (GStrv) agreed = dup_agreed ();
      g_auto (GStrv) extended = NULL;

      g_strv_builder_addv (builder, (const char **) agreed);
      g_strv_builder_addv (builder, (const char **) contacts);
      extended = g_strv_builder_end (builder);
      g_settings_set_strv (lag_settings_get (), "agreed-contacts", (const char *const *) extended);
    }
  launch (self);
}

static char *
describe_data (const LagOptions *options)
{
  double mbps[LAG_N_DIRECTIONS];
  guint64 bytes;
  g_autofree char *size = NULL;
  g_autofree char *speed = NULL;

  for (guint direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    mbps[direction] = isnan (options->line.line_mbps[direction])
                          ? typical_mbps[direction]
                          : options->line.line_mbps[direction];
  bytes = lag_run_estimate_bytes (options->test, mbps[LAG_DOWN], mbps[LAG_UP]);
  size = lag_wording_size (bytes);
  speed = lag_text_mbps (mbps[LAG_DOWN]);

  if (options->test == LAG_TEST_MONITOR)
    /* Translators: %s is an amount of data, such as "12 MB". */
    return g_strdup_printf (_ ("The monitor moves about %s an hour."), size);
  /* Translators: An amount of data, such as "600 MB", and a speed, such as "100 Mbit/s". */
  return g_strdup_printf (_ ("This test moves about %s on a line of %s, and more on a faster one."),
                          size, speed);
}

static char *
describe_limit (const LagOptions *options)
{
  g_autofree char *size = lag_wording_size (options->max_data_bytes);

  if (options->max_data_bytes == 0)
    return g_strdup (_ ("You can set a data limit in Preferences."));
  /* Translators: %s is an amount of data, such as "500 MB". */
  return g_strdup_printf (_ ("It stops at your limit of %s."), size);
}

static void
ask_for_consent (LagWindow *self)
{
  const LagOptions *options = self->asked_options;
  gboolean metered;
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) contacts = NULL;
  g_autofree char *data = NULL;
  g_autofree char *limit = NULL;
  g_autofree char *body = NULL;
  AdwMessageDialog *dialog;
  GtkWidget *list;

  if (self->asked_profile != NULL)
    {
      launch (self);
      return;
    }

  contacts = lag_network_dup_contacts (options, &error);
  if (contacts == NULL)
    {
      lag_show_error (GTK_WIDGET (self), _ ("Could Not Start the Test"), error);
      return;
    }

  metered = g_network_monitor_get_network_metered (g_network_monitor_get_default ());
  if (!metered && has_agreed (contacts))
    {
      launch (self);
      return;
    }

  data = describe_data (options);
  limit = describe_limit (options);
  body = g_strconcat (data, " ", limit, NULL);
  dialog = lag_ask (GTK_WIDGET (self),
                    metered ? _ ("Test on a Metered Connection?") : _ ("Before You Start"), body,
                    _ ("_Start Test"), ADW_RESPONSE_SUGGESTED);

  list = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  gtk_box_append (GTK_BOX (list),
                  lag_paragraph_new (_ ("Who is contacted, and sees your IP address"), "heading"));
  for (char **contact = contacts; *contact != NULL; contact++)
    gtk_box_append (GTK_BOX (list), lag_paragraph_new (*contact, NULL));
  gtk_widget_add_css_class (list, "panel");
  adw_message_dialog_set_extra_child (dialog, list);
  g_object_set_data_full (G_OBJECT (dialog), "contacts", g_steal_pointer (&contacts),
                          (GDestroyNotify) g_strfreev);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (consent_accepted_cb), self,
                           G_CONNECT_SWAPPED);
}

void
lag_window_run (LagWindow *self, LagTest test, const LagDemoProfile *profile)
{
  g_autoptr (LagOptions) options = lag_settings_dup_options (test);
  AdwMessageDialog *dialog;

  if (profile == NULL)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (LagSavedNetworks) networks = lag_saved_networks_load (&error);

      if (networks == NULL)
        {
          lag_show_error (GTK_WIDGET (self), _ ("Could Not Start the Test"), error);
          return;
        }
      options->network = g_strdup (lag_saved_networks_get_picked (networks));
    }
  else
    {
      /* These describe the user's own line, which the demo does not touch. */
      options->line.shaper_mbps[LAG_DOWN] = options->line.shaper_mbps[LAG_UP] = NAN;
      options->max_data_bytes = 0;
    }

  g_clear_pointer (&self->asked_options, lag_options_free);
  self->asked_options = g_steal_pointer (&options);
  self->asked_profile = profile;
  if (self->running == NULL)
    {
      ask_for_consent (self);
      return;
    }

  dialog = lag_ask (
      GTK_WIDGET (self), _ ("Stop the Running Test?"),
      _ ("Two tests at once would disturb each other. What has been measured so far is saved."),
      _ ("_Stop and Start"), ADW_RESPONSE_SUGGESTED);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (ask_for_consent), self,
                           G_CONNECT_SWAPPED);
}
