/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-preferences.h"

#include <net/if.h>
#include "app/lag-geoip-group.h"
#include "app/lag-link-row.h"
#include "app/lag-location-group.h"
#include "app/lag-networks-group.h"
#include "app/lag-settings.h"
#include "app/lag-widgets.h"

#define MAX_RATE_MBPS 100000

struct _LagPreferences
{
  AdwPreferencesWindow parent_instance;

  GtkSpinButton *data_limit;
  AdwComboRow *ip_version;
  AdwComboRow *interface;
  GtkStringList *interfaces;
  AdwComboRow *link;
  GtkSpinButton *line_download;
  GtkSpinButton *line_upload;
  GtkSpinButton *shaper_download;
  GtkSpinButton *shaper_upload;
  AdwComboRow *direction;
  GtkSpinButton *streams;
  AdwComboRow *congestion;
};

G_DEFINE_FINAL_TYPE (LagPreferences, lag_preferences, ADW_TYPE_PREFERENCES_WINDOW)

static void
interface_changed_cb (LagPreferences *self)
{
  guint selected = adw_combo_row_get_selected (self->interface);

  g_settings_set_string (lag_settings_get (), "interface",
                         selected > 0 ? gtk_string_list_get_string (self->interfaces, selected)
                                      : "");
}

/* The chosen one is listed even while it is unplugged. */
static void
list_interfaces (LagPreferences *self)
{
  g_autofree char *chosen = g_settings_get_string (lag_settings_get (), "interface");
  struct if_nameindex *all = if_nameindex ();

  if (chosen[0] != '\0')
    {
      gtk_string_list_append (self->interfaces, chosen);
      adw_combo_row_set_selected (self->interface, 1);
    }
  for (const struct if_nameindex *entry = all; entry != NULL && entry->if_name != NULL; entry++)
    if (!g_str_equal (entry->if_name, chosen) && g_utf8_validate (entry->if_name, -1, NULL))
      gtk_string_list_append (self->interfaces, entry->if_name);

  g_clear_pointer (&all, if_freenameindex);
  g_signal_connect_swapped (self->interface, "notify::selected", G_CALLBACK (interface_changed_cb),
                            self);
}

static void
link_changed_cb (AdwComboRow *row)
{
  lag_settings_set_link (adw_combo_row_get_selected (row));
}

static void
bind_number (const char *key, GtkSpinButton *button)
{
  g_settings_bind (lag_settings_get (), key, button, "value", G_SETTINGS_BIND_DEFAULT);
}

static void
bind_rate (const char *key, GtkSpinButton *button)
{
  gtk_spin_button_configure (button, gtk_adjustment_new (0, 0, MAX_RATE_MBPS, 1, 10, 0), 1, 1);
  gtk_widget_set_valign (GTK_WIDGET (button), GTK_ALIGN_CENTER);
  bind_number (key, button);
}

static void
lag_preferences_class_init (LagPreferencesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (LAG_TYPE_GEOIP_GROUP);
  g_type_ensure (LAG_TYPE_LINK_ROW);
  g_type_ensure (LAG_TYPE_LOCATION_GROUP);
  g_type_ensure (LAG_TYPE_NETWORKS_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class, LAG_UI ("lag-preferences"));
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, data_limit);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, ip_version);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, interface);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, interfaces);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, link);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, line_download);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, line_upload);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, shaper_download);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, shaper_upload);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, direction);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, streams);
  gtk_widget_class_bind_template_child (widget_class, LagPreferences, congestion);
}

static void
lag_preferences_init (LagPreferences *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));

  bind_number ("data-limit", self->data_limit);
  bind_number ("streams", self->streams);
  bind_rate ("line-download", self->line_download);
  bind_rate ("line-upload", self->line_upload);
  bind_rate ("shaper-download", self->shaper_download);
  bind_rate ("shaper-upload", self->shaper_upload);
  lag_settings_bind_choice ("ip-version", self->ip_version);
  lag_settings_bind_choice ("direction", self->direction);
  lag_settings_bind_choice ("congestion", self->congestion);
  list_interfaces (self);

  adw_combo_row_set_selected (self->link, lag_settings_get_link ());
  g_signal_connect (self->link, "notify::selected", G_CALLBACK (link_changed_cb), NULL);
}

void
lag_preferences_show (GtkWindow *parent, const char *page)
{
  AdwPreferencesWindow *window = g_object_new (LAG_TYPE_PREFERENCES, "transient-for", parent, NULL);

  adw_preferences_window_set_visible_page_name (window, page);
  gtk_window_present (GTK_WINDOW (window));
}
