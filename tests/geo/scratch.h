/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* g_test_init() and g_test_add_*(), with XDG folders that are empty for each test. GLib's own
 * G_TEST_OPTION_ISOLATE_DIRS leaks, which the sanitizer would report. */
void scratch_init (int *argc, char ***argv);
void scratch_add_func (const char *path, GTestFunc func);
void scratch_add_data_func (const char *path, gconstpointer data, GTestDataFunc func);

G_END_DECLS
