/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-context.h"

G_BEGIN_DECLS

/* Shakes hands over `tcp` and decides whether to believe the server. `name` is for messages. */
GIOStream *lag_trust_handshake (const LagOptions *options,
                                GIOStream *tcp,
                                GUri *uri,
                                const char *name,
                                const char *pin,
                                GCancellable *cancellable,
                                GError **error);

G_END_DECLS
