/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gtk/gtk.h>
#include "app/lag-run-model.h"

G_BEGIN_DECLS

/* Where the queue is, the evidence, and the fix to copy. */

#define LAG_TYPE_DIAGNOSIS_VIEW (lag_diagnosis_view_get_type ())
G_DECLARE_FINAL_TYPE (LagDiagnosisView, lag_diagnosis_view, LAG, DIAGNOSIS_VIEW, GtkBox)

/* For a finished run. */
void lag_diagnosis_view_update (LagDiagnosisView *self, LagRunModel *model);

GtkWidget *lag_diagnosis_view_get_fix (LagDiagnosisView *self);

G_END_DECLS
