/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-names.h"

G_BEGIN_DECLS

/* A shaper's settings as text to copy. Rates are gross, and NAN leaves a direction unshaped. */

/* The share of a shaper's rate that is left for TCP's payload. */
double lag_shaper_efficiency (LagLink link, double down_mbps, guint ip_version);

/* `down_mbps` is the line's download speed, on which a cable's overhead depends. */
char *
lag_shaper_write_openwrt (LagLink link, double down_mbps, const double mbps[LAG_N_DIRECTIONS]);
char *lag_shaper_write_tc (LagLink link, double down_mbps, const double mbps[LAG_N_DIRECTIONS]);

/* A rate to type in, with all its digits and its unit. */
char *lag_shaper_write_rate (double mbps);

/* For other routers, in the user's language. */
char *
lag_shaper_write_settings (LagLink link, double down_mbps, const double mbps[LAG_N_DIRECTIONS]);

G_END_DECLS
