/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gstdio.h>

#include "lag-test-runs.h"
#include "measure/lag-stats.h"
#include "store/lag-history.h"

#define N_RUNS 5000

int
main (void)
{
  g_autofree char *folder = g_dir_make_tmp ("lagsight-XXXXXX", NULL);
  g_autofree char *path = g_build_filename (folder, "history.db", NULL);
  g_autoptr (LagHistory) writer = lag_history_open (path, NULL);
  g_autoptr (LagRecording) run = lag_test_run_new (100, 250);
  g_autoptr (GArray) times_ms = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < N_RUNS; i++)
    g_assert_true (lag_history_save (writer, run, NULL, &(gint64){ 0 }, NULL));

  for (guint i = 0; i < 5; i++)
    {
      g_autoptr (GTimer) timer = g_timer_new ();
      g_autoptr (LagHistory) reader = lag_history_open (path, NULL);
      g_autoptr (GPtrArray) runs = lag_history_list (reader, NULL);
      double ms = g_timer_elapsed (timer, NULL) * 1000;

      g_assert_cmpuint (runs->len, ==, N_RUNS);
      g_array_append_val (times_ms, ms);
    }

  g_print ("Opening the history and listing %d runs: %.1f ms, the median of five\n", N_RUNS,
           lag_stats_percentile (times_ms, 50));
  g_remove (path);
  g_rmdir (folder);

  return 0;
}
