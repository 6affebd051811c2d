/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "charts/lag-axis.h"

static gboolean
is_round (double step)
{
  double mantissa = step / pow (10, floor (log10 (step) + 1e-9));

  return fabs (mantissa - 1) < 1e-6 || fabs (mantissa - 2) < 1e-6 || fabs (mantissa - 5) < 1e-6 ||
         (fabs (mantissa - 2.5) < 1e-6 && step >= 25);
}

static void
test_scales_are_round_and_tight (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (7);

  for (guint i = 0; i < 5000; i++)
    {
      double highest = pow (10, g_rand_double_range (rand, -1, 6));
      guint max_steps = g_rand_int_range (rand, 1, 8);
      LagScale scale = lag_scale_fit (highest, max_steps);

      g_assert_true (is_round (scale.step));
      g_assert_cmpuint (scale.n_steps, <=, max_steps);
      g_assert_cmpfloat (lag_scale_get_top (scale), >=, highest * (1 - 1e-8));
      g_assert_cmpfloat (lag_scale_get_top (scale) - scale.step, <, highest);
    }
}

static void
test_labels_have_the_decimals_of_their_step (void)
{
  g_autofree char *zero = lag_scale_dup_label (lag_scale_fit (0.25, 5), 0);
  g_autofree char *small = lag_scale_dup_label (lag_scale_fit (0.25, 5), 3);
  g_autofree char *large = lag_scale_dup_label (lag_scale_fit (930, 4), 3);

  g_assert_cmpstr (zero, ==, "0");
  g_assert_cmpstr (small, ==, "0.15");
  g_assert_cmpstr (large, ==, "750");
}

static void
assert_ticks (LagTimeAxis axis, double max_ticks, const char *expected)
{
  g_autoptr (GArray) ticks = lag_time_axis_list_ticks (&axis, max_ticks);
  g_autoptr (GString) labels = g_string_new (NULL);

  for (guint i = 0; i < ticks->len; i++)
    g_string_append_printf (labels, "%s|", g_array_index (ticks, LagTick, i).label);
  g_assert_cmpstr (labels->str, ==, expected);
}

static void
test_elapsed_time_has_units (void)
{
  assert_ticks ((LagTimeAxis){ 12300, 72300 }, 4, "15 s|30 s|45 s|60 s|");
  assert_ticks ((LagTimeAxis){ 0, 900000 }, 4, "0 min|5 min|10 min|15 min|");
}

/* The zone is half an hour off UTC, and puts its clocks forward on 8 March 2026 at 02:00. */
static void
test_clock_ticks_are_round_in_local_time (void)
{
  const gint64 noon_unix_ms = G_GINT64_CONSTANT (1772897400000);
  const double hour_ms = 3600000;

  assert_ticks ((LagTimeAxis){ 7000, 67000, TRUE, noon_unix_ms }, 2, "12:00:30|12:01:00|");
  assert_ticks ((LagTimeAxis){ 0, 24 * hour_ms, TRUE, noon_unix_ms }, 4,
                "12:00|18:00|8 Mar|06:00|12:00|");
  assert_ticks ((LagTimeAxis){ 0, 72 * hour_ms, TRUE, noon_unix_ms }, 3, "8 Mar|9 Mar|10 Mar|");
}

int
main (int argc, char **argv)
{
  g_setenv ("TZ", "NST3:30NDT,M3.2.0,M11.1.0", TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/axis/scales-are-round-and-tight", test_scales_are_round_and_tight);
  g_test_add_func ("/axis/labels-have-decimals", test_labels_have_the_decimals_of_their_step);
  g_test_add_func ("/axis/elapsed-time-has-units", test_elapsed_time_has_units);
  g_test_add_func ("/axis/clock-ticks-are-round", test_clock_ticks_are_round_in_local_time);
  return g_test_run ();
}
