/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* Made by glib-compile-resources. Naming it is what pulls the data out of the static library, so
 * a program that asks for no place or outline does not carry it. */
GResource *lag_geo_get_resource (void);

/* The lines of one of the files that data/CREDITS describes. */
GStrv lag_geo_data_dup_lines (const char *name);

G_END_DECLS
