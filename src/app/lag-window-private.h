/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "app/lag-test-page.h"
#include "app/lag-window.h"

G_BEGIN_DECLS

struct _LagWindow
{
  AdwApplicationWindow parent_instance;

  AdwToastOverlay *toasts;
  AdwLeaflet *leaflet;
  GtkWidget *main;
  AdwViewStack *views;
  GtkWidget *history;
  GtkWidget *detail;
  AdwWindowTitle *detail_title;
  AdwBin *detail_bin;

  LagTestPage *pages[LAG_N_TESTS];
  char *opened_path; /* The file that the detail page shows, if it shows one. */

  LagRunModel *running; /* Tests would disturb each other, so there is at most one. */
  guint inhibit_cookie;
  GCancellable *refreshing; /* The IP databases, between tests. */

  /* The test that waits for the user's answer. */
  LagOptions *asked_options;
  const LagDemoProfile *asked_profile;
  gboolean starts_when_stopped;
};

/* lag-window.c */
void lag_window_update_actions (LagWindow *self);
void lag_window_show_detail (LagWindow *self, GtkWidget *view, const char *title, const char *path);

/* The run on the screen, or NULL. */
LagRunModel *lag_window_get_shown_model (LagWindow *self);

/* lag-window-results.c */
void lag_window_results_class_init (GtkWidgetClass *widget_class);

G_END_DECLS
