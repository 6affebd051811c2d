/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <adwaita.h>
#include "client/lag-options.h"

G_BEGIN_DECLS

/* The preferences, and what they mean for a run. */

GSettings *lag_settings_get (void);

/* Everything but the network. */
LagOptions *lag_settings_dup_options (LagTest test);

/* The user's own choice; not located when there is none. Setting NULL removes it. */
LagPlace lag_settings_get_place (void);
void lag_settings_set_place (const LagPlace *place);

/* NULL when the user has picked none. */
char *lag_settings_dup_geoip_file (void);

LagLink lag_settings_get_link (void);
void lag_settings_set_link (LagLink link);

/* A rate that is NAN leaves that direction as it is. */
void lag_settings_set_shaper (const double mbps[LAG_N_DIRECTIONS]);

/* Binds a key that has choices to the "selected" of a widget that lists them in the same order. */
void lag_settings_bind_choice (const char *key, gpointer widget);

G_END_DECLS
