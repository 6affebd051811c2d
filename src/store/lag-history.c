/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "store/lag-history.h"

#include <math.h>

#include "measure/lag-document.h"
#include "measure/lag-text.h"
#include "store/lag-database-private.h"

/* A line's speed is forgotten after this long, since plans change. */
#define LINE_MEMORY_MS ((gint64) 90 * 24 * 3600 * 1000)

struct _LagHistory
{
  GMutex lock;
  sqlite3 *db;
};

LagHistory *
lag_history_open (const char *path, GError **error)
{
  g_autofree char *usual =
      g_build_filename (g_get_user_data_dir (), "lagsight", "history.db", NULL);
  g_autofree char *folder = g_path_get_dirname (path != NULL ? path : usual);
  LagHistory *self;
  sqlite3 *db;

  g_mkdir_with_parents (folder, 0700);
  db = lag_database_open (path != NULL ? path : usual, error);
  if (db == NULL)
    return NULL;

  self = g_new0 (LagHistory, 1);
  g_mutex_init (&self->lock);
  self->db = db;

  return self;
}

void
lag_history_close (LagHistory *self)
{
  sqlite3_close (self->db);
  g_mutex_clear (&self->lock);
  g_free (self);
}

static gboolean
fail_not_found (gint64 id, GError **error)
{
  g_set_error (error, LAG_ERROR, LAG_ERROR_NOT_FOUND, "The history has no run %" G_GINT64_FORMAT,
               id);

  return FALSE;
}

/* Runs a statement that must change the run `id`. */
static gboolean
change_run (LagHistory *self, sqlite3_stmt *statement, gint64 id, GError **error)
{
  return lag_database_finish (statement, error) &&
         (sqlite3_changes (self->db) > 0 || fail_not_found (id, error));
}

/* The speed of the bare line, when this run showed it. A run that was only near a known speed
 * shows nothing new, and keeping it would let the memory creep downwards. */
static double
shown_line_mbps (const LagResult *result, LagDirection direction)
{
  const LagLoad *load = &result->loads[direction];

  if (load->line_full != LAG_MAYBE_YES || load->queue == LAG_QUEUE_REMOTE ||
      !isnan (result->recording->line.shaper_mbps[direction]) ||
      (result->recording->line.line_remembered && load->proof == LAG_PROOF_KNOWN_RATE))
    return (double) NAN;

  return load->mbps;
}

static gboolean
write_summary (LagHistory *self, const LagResult *result, gint64 id, GError **error)
{
  const LagRecording *recording = result->recording;
  const LagHeadline *headline = &result->headline;
  const double *shaper_mbps = recording->line.shaper_mbps;
  gboolean measured =
      recording->status == LAG_STATUS_COMPLETE || recording->status == LAG_STATUS_PARTIAL;
  const char *host = result->main_server < recording->servers->len
                         ? lag_recording_get_server (recording, result->main_server)->host
                         : NULL;
  sqlite3_stmt *update = lag_database_prepare (
      self->db, error,
      "UPDATE runs SET status = ?, lan = ?, counts = ?, network = ?, connection = ?, host = ?,"
      " grade = ?, idle_ms = ?, added_ms = ?, down_mbps = ?, up_mbps = ?, down_added_ms = ?,"
      " up_added_ms = ?, down_shaper_mbps = ?, up_shaper_mbps = ?, down_line_mbps = ?,"
      " up_line_mbps = ? WHERE id = ?",
      "siissssddddddddddi", lag_names_get_id (&lag_status_names, recording->status),
      (gint64) result->diagnosis.lan,
      (gint64) (measured && result->has_verdict && !recording->simulated), recording->network,
      recording->connection, host, lag_names_get_id (&lag_grade_names, result->grade),
      headline->idle_ms, headline->added_ms, headline->mbps[LAG_DOWN], headline->mbps[LAG_UP],
      result->loaded[LAG_DOWN].added_ms, result->loaded[LAG_UP].added_ms, shaper_mbps[LAG_DOWN],
      shaper_mbps[LAG_UP], shown_line_mbps (result, LAG_DOWN), shown_line_mbps (result, LAG_UP),
      id);

  return change_run (self, update, id, error);
}

static gboolean
add_run (LagHistory *self, const LagRecording *recording, gint64 *id, GError **error)
{
  g_autofree char *label = lag_text_clean (recording->label, LAG_LABEL_MAX_CHARS);
  sqlite3_stmt *insert = lag_database_prepare (
      self->db, error,
      "INSERT INTO runs (label, test, started_unix_ms, simulated, status, lan, counts)"
      " VALUES (nullif(?, ''), ?, ?, ?, '', 0, 0)",
      "ssii", label, lag_names_get_id (&lag_test_names, recording->test),
      recording->started_unix_ms, (gint64) recording->simulated);

  if (!lag_database_finish (insert, error))
    return FALSE;

  *id = sqlite3_last_insert_rowid (self->db);
  return TRUE;
}

static GBytes *
pack (LagRecording *recording)
{
  g_autofree char *document = lag_document_write (recording);

  return lag_database_pack (document);
}

static gboolean
add_chunk (LagHistory *self, LagRecording *chunk, gint64 id, GError **error)
{
  g_autoptr (GBytes) json = pack (chunk);
  sqlite3_stmt *insert =
      lag_database_prepare (self->db, error, "INSERT INTO chunks VALUES (?, ?, ?, ?)", "iddb", id,
                            chunk->folded_ms, chunk->duration_ms, json);

  return lag_database_finish (insert, error);
}

/* What is saved of a run still going is what a crash would leave, so it reads as partial. */
static LagRecording *
dup_as_saved (LagRecording *recording)
{
  LagRecording *copy;

  if (recording->status != LAG_STATUS_RUNNING)
    return lag_recording_ref (recording);

  copy = lag_recording_copy (recording);
  copy->status = LAG_STATUS_PARTIAL;
  return copy;
}

gboolean
lag_history_save (LagHistory *self,
                  LagRecording *recording,
                  LagRecording *chunk,
                  gint64 *id,
                  GError **error)
{
  g_autoptr (LagRecording) saved = dup_as_saved (recording);
  g_autoptr (LagResult) result = lag_result_new (saved);
  g_autoptr (GBytes) json = pack (saved);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 run = *id;

  if (lag_database_exec (self->db, "BEGIN IMMEDIATE", error) &&
      (run != 0 || add_run (self, saved, &run, error)) &&
      write_summary (self, result, run, error) &&
      lag_database_finish (lag_database_prepare (self->db, error,
                                                 "REPLACE INTO documents VALUES (?, ?)", "ib", run,
                                                 json),
                           error) &&
      (chunk == NULL || add_chunk (self, chunk, run, error)) &&
      lag_database_exec (self->db, "COMMIT", error))
    {
      *id = run;
      return TRUE;
    }

  lag_database_exec (self->db, "ROLLBACK", NULL);
  return FALSE;
}

static void
summary_free (gpointer data)
{
  LagSummary *summary = data;

  g_free (summary->label);
  g_free (summary->network);
  g_free (summary->connection);
  g_free (summary);
}

static guint
get_named (sqlite3_stmt *row, int column, const LagNames *names)
{
  const char *id = lag_database_get_text (row, column);
  guint value = 0;

  if (id != NULL)
    lag_names_parse (names, id, &value, NULL);

  return value;
}

static gpointer
read_summary (sqlite3_stmt *row, GError **error)
{
  LagSummary *summary = g_new0 (LagSummary, 1);

  summary->id = sqlite3_column_int64 (row, 0);
  summary->test = (LagTest) get_named (row, 1, &lag_test_names);
  summary->status = (LagStatus) get_named (row, 2, &lag_status_names);
  summary->grade = (LagGrade) get_named (row, 3, &lag_grade_names);
  summary->started_unix_ms = sqlite3_column_int64 (row, 4);
  summary->simulated = sqlite3_column_int (row, 5);
  summary->lan = sqlite3_column_int (row, 6);
  summary->counts = sqlite3_column_int (row, 7);
  summary->label = lag_text_clean (lag_database_get_text (row, 8), LAG_LABEL_MAX_CHARS);
  summary->network = lag_text_clean (lag_database_get_text (row, 9), LAG_LABEL_MAX_CHARS);
  summary->connection = g_strdup (lag_database_get_text (row, 10));
  summary->headline.idle_ms = lag_database_get_double (row, 11);
  summary->headline.added_ms = lag_database_get_double (row, 12);
  summary->headline.mbps[LAG_DOWN] = lag_database_get_double (row, 13);
  summary->headline.mbps[LAG_UP] = lag_database_get_double (row, 14);

  return summary;
}

/* Takes the statement, which is NULL when it could not be prepared. */
static GPtrArray *
read_rows (sqlite3_stmt *statement,
           gpointer (*read) (sqlite3_stmt *, GError **),
           GDestroyNotify free_func,
           GError **error)
{
  g_autoptr (sqlite3_stmt) row = statement;
  g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (free_func);
  GError *failure = NULL;

  if (row == NULL)
    return NULL;

  while (failure == NULL && lag_database_step (row, &failure))
    {
      gpointer item = read (row, &failure);

      if (item != NULL)
        g_ptr_array_add (items, item);
    }

  if (failure != NULL)
    {
      g_propagate_error (error, failure);
      return NULL;
    }

  return g_steal_pointer (&items);
}

GPtrArray *
lag_history_list (LagHistory *self, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  sqlite3_stmt *select = lag_database_prepare (
      self->db, error,
      "SELECT id, test, status, grade, started_unix_ms, simulated, lan, counts, label, network,"
      " connection, idle_ms, added_ms, down_mbps, up_mbps FROM runs ORDER BY id DESC",
      "");

  return read_rows (select, read_summary, summary_free, error);
}

gboolean
lag_history_find_last (LagHistory *self, gint64 *id, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (sqlite3_stmt) row =
      lag_database_prepare (self->db, error, "SELECT max(id) FROM runs", "");

  if (row == NULL || !lag_database_step (row, error))
    return FALSE;

  *id = sqlite3_column_int64 (row, 0);
  if (*id == 0)
    g_set_error_literal (error, LAG_ERROR, LAG_ERROR_NOT_FOUND, "The history is empty");

  return *id != 0;
}

/* Both readers take a row of a document and a label. */
static gpointer
read_document (sqlite3_stmt *row, GError **error)
{
  return lag_database_unpack (row, 0, error);
}

static gpointer
read_recording (sqlite3_stmt *row, GError **error)
{
  g_autofree char *document = read_document (row, error);
  LagRecording *recording =
      document != NULL ? lag_document_read (document, strlen (document), error) : NULL;

  if (recording != NULL)
    {
      g_free (recording->label);
      recording->label = lag_text_clean (lag_database_get_text (row, 1), LAG_LABEL_MAX_CHARS);
    }

  return recording;
}

static gpointer
read_run (LagHistory *self, gint64 id, gpointer (*read) (sqlite3_stmt *, GError **), GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  sqlite3_stmt *select = lag_database_prepare (
      self->db, error, "SELECT json, label FROM runs JOIN documents ON run = id WHERE id = ?", "i",
      id);
  g_autoptr (GPtrArray) found = read_rows (select, read, NULL, error);

  if (found == NULL || (found->len == 0 && !fail_not_found (id, error)))
    return NULL;

  return g_ptr_array_index (found, 0);
}

char *
lag_history_dup_document (LagHistory *self, gint64 id, GError **error)
{
  return read_run (self, id, read_document, error);
}

LagRecording *
lag_history_load (LagHistory *self, gint64 id, GError **error)
{
  return read_run (self, id, read_recording, error);
}

GPtrArray *
lag_history_load_chunks (LagHistory *self,
                         gint64 id,
                         double start_ms,
                         double end_ms,
                         GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  sqlite3_stmt *select = lag_database_prepare (
      self->db, error,
      "SELECT json, NULL FROM chunks WHERE run = ? AND end_ms >= ? AND start_ms <= ?"
      " ORDER BY start_ms",
      "idd", id, start_ms, end_ms);

  return read_rows (select, read_recording, (GDestroyNotify) lag_recording_unref, error);
}

gboolean
lag_history_rename (LagHistory *self, gint64 id, const char *label, GError **error)
{
  g_autofree char *clean = lag_text_clean (label, LAG_LABEL_MAX_CHARS);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  sqlite3_stmt *update = lag_database_prepare (
      self->db, error, "UPDATE runs SET label = nullif(?, '') WHERE id = ?", "si", clean, id);

  return change_run (self, update, id, error);
}

gboolean
lag_history_delete (LagHistory *self, gint64 id, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return change_run (
      self, lag_database_prepare (self->db, error, "DELETE FROM runs WHERE id = ?", "i", id), id,
      error);
}

void
lag_history_recall (const char *connection, const char *host, LagLine *line, gpointer history)
{
  LagHistory *self = history;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (sqlite3_stmt) speed = lag_database_prepare (
      self->db, NULL,
      "WITH recent AS (SELECT * FROM runs WHERE connection = ? AND counts AND NOT lan"
      "                AND started_unix_ms > ?)"
      "SELECT (SELECT down_line_mbps FROM recent WHERE down_line_mbps ORDER BY id DESC),"
      "       (SELECT up_line_mbps FROM recent WHERE up_line_mbps ORDER BY id DESC)",
      "si", connection, g_get_real_time () / 1000 - LINE_MEMORY_MS);
  g_autoptr (sqlite3_stmt) previous = lag_database_prepare (
      self->db, NULL,
      "SELECT down_shaper_mbps, up_shaper_mbps, down_added_ms, up_added_ms FROM runs"
      " WHERE connection = ? AND host = ? AND counts AND grade NOT NULL ORDER BY id DESC LIMIT 1",
      "ss", connection, host);

  if (isnan (line->line_mbps[LAG_DOWN]) && isnan (line->line_mbps[LAG_UP]) && speed != NULL &&
      lag_database_step (speed, NULL))
    for (int direction = 0; direction < LAG_N_DIRECTIONS; direction++)
      {
        line->line_mbps[direction] = lag_database_get_double (speed, direction);
        line->line_remembered |= !isnan (line->line_mbps[direction]);
      }

  if (previous != NULL && lag_database_step (previous, NULL))
    for (int direction = 0; direction < LAG_N_DIRECTIONS; direction++)
      {
        line->previous_shaper_mbps[direction] = lag_database_get_double (previous, direction);
        line->previous_added_ms[direction] =
            lag_database_get_double (previous, LAG_N_DIRECTIONS + direction);
      }
}

LagHeadline
lag_history_best (GPtrArray *summaries, gboolean lan)
{
  LagHeadline best = { (double) NAN, (double) NAN, { (double) NAN, (double) NAN } };

  for (guint i = 0; i < summaries->len; i++)
    {
      const LagSummary *summary = g_ptr_array_index (summaries, i);

      if (!summary->counts || summary->lan != lan)
        continue;

      best.idle_ms = fmin (best.idle_ms, summary->headline.idle_ms);
      best.added_ms = fmin (best.added_ms, summary->headline.added_ms);
      for (int direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        best.mbps[direction] = fmax (best.mbps[direction], summary->headline.mbps[direction]);
    }

  return best;
}
