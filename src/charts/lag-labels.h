/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "charts/lag-canvas.h"

G_BEGIN_DECLS

/* Finds a place for a label of the size of *label: as near to `anchor` as possible, inside `bounds`
 * and clear of the LagRect in `taken`, which it then joins. It tries `spacing` away and up to five
 * times that. Returns FALSE when there is no room. */
gboolean
lag_labels_place (GArray *taken, LagRect bounds, LagPoint anchor, double spacing, LagRect *label);

G_END_DECLS
