/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <gio/gio.h>
#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>

#include "lag-test-runs.h"
#include "measure/lag-document.h"
#include "measure/lag-monitor.h"
#include "store/lag-history.h"

/* The history of the test that is running. */
static char *path;

static LagHistory *
open_history (void)
{
  g_autoptr (GError) error = NULL;
  LagHistory *history = lag_history_open (path, &error);

  g_assert_no_error (error);
  return history;
}

/* Takes the run. */
static gint64
save (LagHistory *history, LagRecording *run)
{
  g_autoptr (GError) error = NULL;
  gint64 id = 0;

  lag_history_save (history, run, NULL, &id, &error);
  g_assert_no_error (error);
  lag_recording_unref (run);
  return id;
}

static void
run_sql (const char *sql)
{
  sqlite3 *db;

  sqlite3_open (path, &db);
  g_assert_cmpint (sqlite3_exec (db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
  sqlite3_close (db);
}

static void
test_round_trip (void)
{
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (LagHistory) other = open_history ();
  g_autoptr (LagRecording) run = lag_test_run_new (100, 250);
  g_autoptr (LagRecording) loaded =
      lag_history_load (other, save (history, lag_recording_ref (run)), NULL);
  g_autoptr (GPtrArray) runs = lag_history_list (other, NULL);
  g_autofree char *written = lag_document_write (run);
  g_autofree char *read = lag_document_write (loaded);
  const LagSummary *summary = runs->pdata[0];

  g_assert_cmpstr (read, ==, written);
  g_assert_cmpint (summary->grade, ==, LAG_GRADE_D);
  g_assert_cmpstr (summary->network, ==, "a.example");
  g_assert_cmpfloat_with_epsilon (summary->headline.added_ms, 250, 0.01);
  g_assert_true (isnan (summary->headline.mbps[LAG_UP]));
}

static void
test_rename_and_delete (void)
{
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (LagRecording) loaded = NULL;
  g_autoptr (GError) error = NULL;
  gint64 id = save (history, lag_test_run_new (100, 0));

  g_assert_true (lag_history_rename (history, id, " '); DROP TABLE runs; --\n", NULL));
  loaded = lag_history_load (history, id, NULL);
  g_assert_cmpstr (loaded->label, ==, "'); DROP TABLE runs; --");

  g_assert_true (lag_history_delete (history, id, NULL));
  g_assert_false (lag_history_delete (history, id, &error));
  g_assert_error (error, LAG_ERROR, LAG_ERROR_NOT_FOUND);
  g_assert_cmpint (save (history, lag_test_run_new (100, 0)), >, id);
}

static void
test_best_is_real (void)
{
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (GPtrArray) runs = NULL;
  LagRecording *simulated = lag_test_run_new (900, 100);
  LagRecording *cancelled = lag_test_run_new (800, 100);
  LagRecording *local = lag_test_run_new (700, 100);

  simulated->simulated = TRUE;
  cancelled->status = LAG_STATUS_CANCELLED;
  lag_recording_get_server (local, 0)->lan = TRUE;
  save (history, simulated);
  save (history, cancelled);
  save (history, local);
  save (history, lag_test_run_new (90, 100));
  save (history, lag_test_run_new (50, 100));

  runs = lag_history_list (history, NULL);
  g_assert_cmpuint (runs->len, ==, 5);
  g_assert_cmpfloat_with_epsilon (lag_history_best (runs, FALSE).mbps[LAG_DOWN], 90, 0.01);
  g_assert_cmpfloat_with_epsilon (lag_history_best (runs, TRUE).mbps[LAG_DOWN], 700, 0.01);
  g_assert_true (isnan (lag_history_best (runs, FALSE).mbps[LAG_UP]));
}

static LagLine
recall (LagHistory *history, const char *connection)
{
  LagLine line;

  lag_line_init (&line);
  lag_history_recall (connection, "a.example", &line, history);
  return line;
}

static void
test_line_memory (void)
{
  g_autoptr (LagHistory) history = open_history ();
  LagRecording *shaped = lag_test_run_new (85, 3);
  LagRecording *near = lag_test_run_new (93, 0);

  /* Flat and without a queue, it may have been a slow server. */
  save (history, lag_test_run_new (20, 0));
  g_assert_false (recall (history, "home").line_remembered);

  save (history, lag_test_run_new (100, 250));
  near->line = recall (history, "home");
  save (history, near);
  shaped->line.shaper_mbps[LAG_DOWN] = 90;
  save (history, shaped);

  g_assert_cmpfloat_with_epsilon (recall (history, "home").line_mbps[LAG_DOWN], 100, 0.01);
  g_assert_cmpfloat (recall (history, "home").previous_shaper_mbps[LAG_DOWN], ==, 90);
  g_assert_cmpfloat_with_epsilon (recall (history, "home").previous_added_ms[LAG_DOWN], 3, 0.01);
  g_assert_true (isnan (recall (history, "phone").line_mbps[LAG_DOWN]));
}

static void
test_monitor_saves_as_it_goes (void)
{
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (LagRecording) run = lag_recording_new (LAG_TEST_MONITOR);
  g_autoptr (LagRecording) loaded = NULL;
  g_autoptr (GPtrArray) chunks = NULL;
  LagTrace *trace = &lag_recording_add_server (run, "a.example")->trace;
  gint64 id = 0;

  for (guint minute = 1; minute <= 3; minute++)
    {
      g_autoptr (LagRecording) chunk = NULL;

      for (guint second = 60 * minute - 60; second < 60 * minute; second++)
        lag_trace_add_ping (trace, &(LagPing){ second * 1000, 20, NAN, LAG_PING_HTTP });
      run->duration_ms = minute * 60000;
      chunk = lag_monitor_fold (run, run->duration_ms);
      g_assert_true (lag_history_save (history, run, chunk, &id, NULL));
    }

  loaded = lag_history_load (history, 1, NULL);
  g_assert_cmpint (loaded->status, ==, LAG_STATUS_PARTIAL);
  g_assert_cmpfloat (loaded->duration_ms, ==, 180000);

  chunks = lag_history_load_chunks (history, id, 70000, 80000, NULL);
  g_assert_cmpuint (chunks->len, ==, 1);
  g_assert_cmpuint (lag_recording_get_server (chunks->pdata[0], 0)->trace.pings->len, ==, 60);
}

static void
test_full_disk (void)
{
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (LagRecording) run = lag_test_run_new (100, 0);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) runs = NULL;
  struct rlimit before;
  guint saved = 0;

  signal (SIGXFSZ, SIG_IGN);
  getrlimit (RLIMIT_FSIZE, &before);
  setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 64000, before.rlim_max });
  while (lag_history_save (history, run, NULL, &(gint64){ 0 }, &error))
    saved++;
  setrlimit (RLIMIT_FSIZE, &before);

  g_assert_error (error, LAG_ERROR, LAG_ERROR_STORAGE);
  g_assert_cmpuint (saved, >, 0);
  runs = lag_history_list (history, NULL);
  g_assert_cmpuint (runs->len, ==, saved);
  for (guint id = 1; id <= saved; id++)
    {
      g_autoptr (LagRecording) loaded = lag_history_load (history, id, NULL);

      g_assert_nonnull (loaded);
    }
  save (history, g_steal_pointer (&run));
}

static void
assert_refused_untouched (LagErrorCode code)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GBytes) before = g_file_load_bytes (file, NULL, NULL, NULL);
  g_autoptr (GBytes) after = NULL;
  g_autoptr (GError) error = NULL;

  g_assert_null (lag_history_open (path, &error));
  g_assert_error (error, LAG_ERROR, (int) code);
  after = g_file_load_bytes (file, NULL, NULL, NULL);
  g_assert_true (g_bytes_equal (before, after));
}

static void
test_foreign_files (void)
{
  lag_history_close (open_history ());
  run_sql ("PRAGMA user_version = 2");
  assert_refused_untouched (LAG_ERROR_NEWER_FORMAT);
  run_sql ("PRAGMA user_version = 1; PRAGMA application_id = 7");
  assert_refused_untouched (LAG_ERROR_FORMAT);
  g_file_set_contents (path, "This is no database, though it is long enough.", -1, NULL);
  assert_refused_untouched (LAG_ERROR_FORMAT);
}

static void
test_one_damaged_run (void)
{
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (LagRecording) whole = NULL;
  g_autoptr (GError) error = NULL;

  save (history, lag_test_run_new (100, 0));
  save (history, lag_test_run_new (100, 0));
  run_sql ("UPDATE documents SET json = substr(json, 1, 100) WHERE run = 1");

  g_assert_null (lag_history_load (history, 1, &error));
  g_assert_error (error, LAG_ERROR, LAG_ERROR_FORMAT);
  whole = lag_history_load (history, 2, NULL);
  g_assert_nonnull (whole);
}

/* The file is as the command line wrote it, and must never be changed: it stands for the histories
 * that users have. */
static void
test_schema_1_always_opens (void)
{
  g_autoptr (GFile) released =
      g_file_new_for_path (g_test_get_filename (G_TEST_DIST, "store", "schema-1.db", NULL));
  g_autoptr (GFile) copy = g_file_new_for_path (path);
  gboolean copied =
      g_file_copy (released, copy, G_FILE_COPY_TARGET_DEFAULT_PERMS, NULL, NULL, NULL, NULL);
  g_autoptr (LagHistory) history = open_history ();
  g_autoptr (GPtrArray) runs = lag_history_list (history, NULL);
  g_autoptr (LagRecording) monitor = lag_history_load (history, 1, NULL);
  g_autoptr (LagRecording) graded = lag_history_load (history, 2, NULL);
  g_autoptr (GPtrArray) chunks = lag_history_load_chunks (history, 1, 1000, 2000, NULL);

  g_assert_true (copied);
  g_assert_cmpuint (runs->len, ==, 2);
  g_assert_cmpint (((const LagSummary *) runs->pdata[0])->grade, ==, LAG_GRADE_D);
  g_assert_true (graded->simulated);
  g_assert_cmpstr (monitor->label, ==, "Büro");
  g_assert_cmpuint (lag_recording_get_server (chunks->pdata[0], 0)->trace.pings->len, ==, 239);
  g_assert_cmpint (save (history, lag_test_run_new (100, 250)), ==, 3);
}

static void
run_in_new_folder (gconstpointer test)
{
  g_autofree char *folder = g_dir_make_tmp ("lagsight-XXXXXX", NULL);

  path = g_build_filename (folder, "history.db", NULL);
  ((GTestFunc) test) ();
  g_remove (path);
  g_rmdir (folder);
  g_clear_pointer (&path, g_free);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/history/round-trip", test_round_trip, run_in_new_folder);
  g_test_add_data_func ("/history/rename-and-delete", test_rename_and_delete, run_in_new_folder);
  g_test_add_data_func ("/history/best-is-real", test_best_is_real, run_in_new_folder);
  g_test_add_data_func ("/history/line-memory", test_line_memory, run_in_new_folder);
  g_test_add_data_func ("/history/monitor-saves-as-it-goes", test_monitor_saves_as_it_goes,
                        run_in_new_folder);
  g_test_add_data_func ("/history/full-disk", test_full_disk, run_in_new_folder);
  g_test_add_data_func ("/history/foreign-files", test_foreign_files, run_in_new_folder);
  g_test_add_data_func ("/history/one-damaged-run", test_one_damaged_run, run_in_new_folder);
  g_test_add_data_func ("/history/schema-1-always-opens", test_schema_1_always_opens,
                        run_in_new_folder);

  return g_test_run ();
}
