/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>

G_BEGIN_DECLS

#define LAG_TYPE_APPLICATION (lag_application_get_type ())
G_DECLARE_FINAL_TYPE (LagApplication, lag_application, LAG, APPLICATION, AdwApplication)

LagApplication *lag_application_new (void);

G_END_DECLS
