/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Each target defines this. libFuzzer calls it, and so does replay.c with the seeds. */
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

/* A GLib critical means that a parser passed bad input on, which is a finding too. */
static inline void
fuzz_make_warnings_fatal (void)
{
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

G_END_DECLS
