/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* Prints a finished run, as JSON or for people. */
void lag_print_result (LagRecording *recording, gboolean json);

/* A moment in the user's time zone, to the second. */
char *lag_format_moment (gint64 unix_ms);

G_END_DECLS
