/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* Two records in the layouts that vendors use, as mmdb_build() takes them. */
#define MMDB_NESTED_OSLO                                                                           \
  "{'city': <{'names': <{'en': <'Oslo'>}>}>, 'country': <{'iso_code': <'NO'>}>,"                   \
  " 'location': <{'latitude': <59.91>, 'longitude': <10.75>}>}"
#define MMDB_ASN                                                                                   \
  "{'autonomous_system_number': <uint32 64500>,"                                                   \
  " 'autonomous_system_organization': <'Example Net'>}"

/* An IPv4 MaxMind DB in which the /8 that starts with `first_octet` has one record, given as
 * GVariant text. Doubles are stored in single precision when `floats` is set. */
GBytes *mmdb_build (guint8 first_octet, const char *record, gboolean floats);

/* Saves such a file in `folder`, which is made if need be, and returns its path. */
char *mmdb_save (const char *folder, const char *name, GBytes *contents);

G_END_DECLS
