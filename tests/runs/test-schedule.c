/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>

#include "config/lag-paths.h"
#include "lag-test-watch.h"
#include "runs/lag-schedule.h"
#include "scratch.h"

#define MB G_GUINT64_CONSTANT (1000000)

/* 1 December 2023 */
#define MONTH_UNIX_MS (LAG_TEST_MONDAY_UNIX_MS + 18 * LAG_DAY_MS)

/* Returns the number of tests, and sets the day of the last. */
static guint
play_month (LagSchedule *schedule, guint64 budget_bytes, guint64 cost_bytes, gint64 *last_day)
{
  gboolean hours[24] = { 0 };
  guint64 moved_bytes = 0;
  guint n_tests = 0;
  guint n_hours = 0;

  for (gint64 ms = 0; ms < 31 * LAG_DAY_MS; ms += 2 * LAG_MINUTE_MS)
    if (lag_schedule_is_due (schedule, MONTH_UNIX_MS + ms, budget_bytes))
      {
        guint64 allowed_bytes = lag_schedule_begin (schedule, MONTH_UNIX_MS + ms, budget_bytes);

        lag_schedule_end (schedule, allowed_bytes, MIN (allowed_bytes, cost_bytes), TRUE);
        moved_bytes += MIN (allowed_bytes, cost_bytes);
        n_hours += !hours[ms / LAG_HOUR_MS % 24];
        hours[ms / LAG_HOUR_MS % 24] = TRUE;
        *last_day = ms / LAG_DAY_MS + 1;
        n_tests++;
      }
  g_assert_cmpuint (moved_bytes, <=, budget_bytes);
  g_assert_cmpuint (moved_bytes, ==, schedule->spent_bytes);
  g_assert_cmpuint (n_hours, >=, MIN (n_tests / 3, 20));
  return n_tests;
}

static void
test_budget_lasts_the_month (void)
{
  LagSchedule tight = { 0 }, ample = { 0 }, fast = { 0 };
  gint64 last_day = 0;

  g_random_set_seed (1);
  g_assert_cmpuint (play_month (&tight, 10000 * MB, 600 * MB, &last_day), >=, 14);
  g_assert_cmpint (last_day, >=, 25);
  g_assert_cmpfloat_with_epsilon (play_month (&ample, 200000 * MB, 100 * MB, &last_day), 124, 15);
  g_assert_cmpuint (play_month (&fast, 2000 * MB, 5000 * MB, &last_day), ==, 1);
}

static void
test_crash_is_charged_and_month_renews (void)
{
  LagSchedule before = { 202312, .next_unix_ms = MONTH_UNIX_MS };
  LagSchedule after;

  g_assert_true (lag_schedule_is_due (&before, MONTH_UNIX_MS, 2000 * MB));
  lag_schedule_begin (&before, MONTH_UNIX_MS, 2000 * MB);
  g_assert_true (lag_schedule_save (&before, NULL));
  after = lag_schedule_load ();
  g_assert_false (lag_schedule_can_afford (&after, 2000 * MB));

  /* A time that was slept through does not fall on the moment of waking. */
  g_assert_false (lag_schedule_is_due (&after, MONTH_UNIX_MS + 40 * LAG_DAY_MS, 2000 * MB));
  g_assert_true (lag_schedule_is_due (&after, after.next_unix_ms, 2000 * MB));
}

static gboolean
is_quiet (LagTestLineFunc func, gint64 length_ms, double own_mbps)
{
  g_auto (LagTestLine) line = { 0 };
  g_autoptr (LagResult) result = NULL;

  lag_test_line_init (&line, 0, func);
  lag_digest_free (lag_test_line_run (&line, length_ms));
  for (gint64 ms = 0; ms < length_ms; ms += 1000)
    g_array_append_vals (line.monitor->host_samples,
                         &(LagHostSample){ ms, NAN, NAN, { 0.01, own_mbps } }, 1);
  result = lag_result_new (line.monitor);
  return lag_schedule_is_quiet (result);
}

static double
shared_line (gint64 unix_ms, guint server)
{
  return unix_ms % 10000 < 3000 ? 60 : 0;
}

static void
test_busy_line_is_left_alone (void)
{
  g_assert_true (is_quiet (NULL, 150000, 0.01));
  g_assert_false (is_quiet (NULL, 60000, 0.01));
  g_assert_false (is_quiet (NULL, 150000, 0.08));
  g_assert_false (is_quiet (shared_line, 150000, 0.01));
}

static void
test_released_file (void)
{
  g_autofree char *path = g_build_filename (g_get_user_state_dir (), "lagsight", "schedule", NULL);
  g_autofree char *text = NULL;
  LagSchedule schedule;

  g_assert_true (g_file_get_contents (
      g_test_get_filename (G_TEST_DIST, "release/1.1.0/state/lagsight/schedule", NULL), &text, NULL,
      NULL));
  g_assert_true (lag_paths_save (path, text, strlen (text), NULL));
  schedule = lag_schedule_load ();
  g_assert_cmpint (schedule.month, ==, 202612);
  g_assert_cmpuint (schedule.spent_bytes, ==, 95697112);
}

int
main (int argc, char **argv)
{
  g_setenv ("TZ", "UTC", TRUE);
  scratch_init (&argc, &argv);

  scratch_add_func ("/schedule/budget-lasts-the-month", test_budget_lasts_the_month);
  scratch_add_func ("/schedule/crash-is-charged", test_crash_is_charged_and_month_renews);
  scratch_add_func ("/schedule/busy-line", test_busy_line_is_left_alone);
  scratch_add_func ("/schedule/released-file-is-read", test_released_file);
  return g_test_run ();
}
