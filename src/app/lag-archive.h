/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>
#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* The history, kept off the main thread. Requests run one at a time, in the order they were made.
 * "changed" follows each one that wrote. */

#define LAG_TYPE_ARCHIVE (lag_archive_get_type ())
G_DECLARE_FINAL_TYPE (LagArchive, lag_archive, LAG, ARCHIVE, GObject)

/* Where a run is saved: a counted gint64 from g_atomic_rc_box_new0(), zero until its first save.
 * It is shared with the requests, so that a second save may be made before the first has run. */
typedef gint64 LagRunId;

LagArchive *lag_archive_get_default (void);

/* Waits for the requests that are left, and closes the history. */
void lag_archive_shut_down (void);

/* These three give TRUE, through g_task_propagate_boolean(). */
void lag_archive_save_async (LagArchive *self,
                             LagRecording *recording,
                             LagRecording *chunk,
                             LagRunId *id,
                             GAsyncReadyCallback callback,
                             gpointer user_data);
void lag_archive_rename_async (LagArchive *self,
                               gint64 id,
                               const char *label,
                               GAsyncReadyCallback callback,
                               gpointer user_data);
void lag_archive_delete_async (LagArchive *self,
                               gint64 id,
                               GAsyncReadyCallback callback,
                               gpointer user_data);

/* The rest give what their comments name, through g_task_propagate_pointer(). */

/* A GPtrArray of LagSummary. */
void lag_archive_list_async (LagArchive *self, GAsyncReadyCallback callback, gpointer user_data);

/* The LagAudit of a saved run, or of the file at `path` when that is not NULL. `keys` and
 * `fleet_path` are as for lag_audit_collect_keys(). */
void lag_archive_audit_async (LagArchive *self,
                              LagRunId *id,
                              const char *path,
                              const char *const *keys,
                              const char *fleet_path,
                              GAsyncReadyCallback callback,
                              gpointer user_data);

/* The LagResult of a saved run, or of the file at `path` when that is not NULL. */
void lag_archive_load_async (LagArchive *self,
                             gint64 id,
                             const char *path,
                             GAsyncReadyCallback callback,
                             gpointer user_data);

/* A GPtrArray of a monitor's chunks. */
void lag_archive_load_chunks_async (LagArchive *self,
                                    LagRunId *id,
                                    double start_ms,
                                    double end_ms,
                                    GCancellable *cancellable,
                                    GAsyncReadyCallback callback,
                                    gpointer user_data);

/* A LagRecallFunc. */
void lag_archive_recall (const char *connection, const char *host, LagLine *line, gpointer archive);

G_END_DECLS
