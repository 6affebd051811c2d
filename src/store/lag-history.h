/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-summary.h"

G_BEGIN_DECLS

/* The saved runs, in one SQLite file that the app and the command line share. Any thread may use
 * it. Errors are LAG_ERROR_STORAGE, LAG_ERROR_FORMAT, LAG_ERROR_NEWER_FORMAT and
 * LAG_ERROR_NOT_FOUND. */
typedef struct _LagHistory LagHistory;

#define LAG_LABEL_MAX_CHARS 200

/* `path` is NULL for the user's own history. */
LagHistory *lag_history_open (const char *path, GError **error);
void lag_history_close (LagHistory *self);

/* Adds a run when *id is 0, and sets it; otherwise replaces that run and keeps its label. A
 * monitor is saved again and again as it goes, each time with the chunk that it has just shed,
 * and reads as partial until its last save. `chunk` may be NULL. */
gboolean lag_history_save (LagHistory *self,
                           LagRecording *recording,
                           LagRecording *chunk,
                           gint64 *id,
                           GError **error);

/* LagSummary, newest first. */
GPtrArray *lag_history_list (LagHistory *self, GError **error);

/* The id of the newest run. */
gboolean lag_history_find_last (LagHistory *self, gint64 *id, GError **error);

char *lag_history_dup_document (LagHistory *self, gint64 id, GError **error);
LagRecording *lag_history_load (LagHistory *self, gint64 id, GError **error);

/* A monitor's chunks that touch a span, for lag_monitor_unfold(). */
GPtrArray *lag_history_load_chunks (LagHistory *self,
                                    gint64 id,
                                    double start_ms,
                                    double end_ms,
                                    GError **error);

gboolean lag_history_rename (LagHistory *self, gint64 id, const char *label, GError **error);
gboolean lag_history_delete (LagHistory *self, gint64 id, GError **error);

/* Fills in what `line` lacks from earlier runs; it has the shape of a LagRecallFunc. */
void lag_history_recall (const char *connection, const char *host, LagLine *line, gpointer history);

/* "Best overall" among the summaries that count, on the LAN or beyond it. */
LagHeadline lag_history_best (GPtrArray *summaries, gboolean lan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagHistory, lag_history_close)

G_END_DECLS
