/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

#define LAG_NETWORK_PUBLIC "public"
#define LAG_NETWORK_URNETWORK "urnetwork"
#define LAG_NETWORK_NAME_MAX_CHARS 64

/* What the user asked of a run. Strings are owned, and NULL for the default. */
typedef struct
{
  LagTest test;
  char *label;

  char *server;  /* An address as it was typed; it wins over `network`. */
  char *network; /* "public", "urnetwork" or a saved name. */
  char *origin;
  char *access_token;
  char *ca_file;
  gboolean simulated; /* `server` is the demo. */

  LagPlace place; /* The user's own choice, when located. */
  char *geoip_file;

  guint ip_version; /* 4, 6, or 0 for either. */
  char *interface;
  char *congestion;
  guint64 max_data_bytes; /* 0 for no limit. */

  gboolean directions[LAG_N_DIRECTIONS];
  gboolean two_way; /* Run the two-way phase even on other people's servers. */
  guint streams;    /* 0 to calibrate. */
  LagLine line;

  double duration_ms;    /* A monitor's; NAN to run until it is stopped. */
  gboolean keep_pinging; /* A world run goes on pinging after its result, until it is stopped. */
} LagOptions;

LagOptions *lag_options_new (LagTest test);
LagOptions *lag_options_copy (const LagOptions *self);
void lag_options_free (LagOptions *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagOptions, lag_options_free)

G_END_DECLS
