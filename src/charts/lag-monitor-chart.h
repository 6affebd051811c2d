/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* Where a spike arose, in a few words. */
char *lag_spike_dup_place (const LagMark *spike, const LagRecording *recording);

G_END_DECLS
