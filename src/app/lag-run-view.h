/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include "app/lag-run-model.h"

G_BEGIN_DECLS

/* One run, live or reopened: its progress or its verdict, warnings, the test's own view, the
 * diagnosis and the expert's figures. It does no work while it is off the screen. */

#define LAG_TYPE_RUN_VIEW (lag_run_view_get_type ())
G_DECLARE_FINAL_TYPE (LagRunView, lag_run_view, LAG, RUN_VIEW, GtkBox)

/* A `reopened` run has no start page to go back to. */
LagRunView *lag_run_view_new (LagRunModel *model, gboolean reopened);

LagRunModel *lag_run_view_get_model (LagRunView *self);

G_END_DECLS
