/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "wire/lag-protocol.h"

G_BEGIN_DECLS

/* Credits received bytes to 250 ms buckets as if each piece had come evenly since its stream's
 * previous one, so that a slow line shows no empty buckets and a burst no spike.
 *
 * Times are microseconds on any one clock, and streams count from 0 to LAG_WIRE_MAX_STREAMS - 1.
 * Threads that share a spreader must hold a lock of their own. */
typedef struct _LagSpreader LagSpreader;

#define LAG_SPREADER_REACH_MS 1000
#define LAG_SPREADER_OPEN_ENDED 0

LagSpreader *lag_spreader_new (guint window_ms);
void lag_spreader_free (LagSpreader *self);

/* The window opens at the first piece, or here if that is earlier. Later calls do nothing. */
void lag_spreader_begin (LagSpreader *self, gint64 now_us);
gboolean lag_spreader_has_begun (const LagSpreader *self);
gint64 lag_spreader_get_origin_us (const LagSpreader *self);

/* An open stream holds back the window's end even while it is silent. A piece opens its stream
 * too, and a stream that is opened after it was closed starts afresh. */
void lag_spreader_open_stream (LagSpreader *self, guint stream);
void lag_spreader_close_stream (LagSpreader *self, guint stream);

/* Returns FALSE if the piece came too late and was discarded. */
gboolean lag_spreader_add (LagSpreader *self, guint stream, gint64 now_us, gsize size);

/* Whether a fixed window has become final by now, so that nothing can be added to it. */
gboolean lag_spreader_poll_final (LagSpreader *self, gint64 now_us);

/* Makes the window final at once. */
void lag_spreader_finish (LagSpreader *self);

/* How many leading buckets have ended by now and are out of reach of any later piece. */
guint lag_spreader_count_settled (const LagSpreader *self, gint64 now_us);

/* One more than the last bucket with any bytes. Buckets beyond it read as 0. */
guint lag_spreader_get_n_buckets (const LagSpreader *self);
guint64 lag_spreader_get_bucket (const LagSpreader *self, guint index);

/* `count` buckets from `first` on, as a new array of guint64. */
GArray *lag_spreader_dup_buckets (const LagSpreader *self, guint first, guint count);

/* The sum of all buckets, and when in the window the newest piece in that sum arrived. */
guint64 lag_spreader_get_total (const LagSpreader *self);
double lag_spreader_get_newest_ms (const LagSpreader *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagSpreader, lag_spreader_free)

G_END_DECLS
