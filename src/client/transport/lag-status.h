/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <libsoup/soup.h>

G_BEGIN_DECLS

/* The LAG_ERROR for a status that was not the expected one, with the wait that its Retry-After asks
 * for, up to 7 days. `name` is the server's. */
GError *lag_status_new_error (guint status, SoupMessageHeaders *headers, const char *name);

G_END_DECLS
