/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "analysis/lag-shaper.h"
#include "report/lag-document.h"
#include "synthetic.h"

#include <gio/gio.h>

/* Runs of the real programs over real TCP in the lab, where the cause was known.
 *
 * The format-1 files are as the command line wrote them, and must never be changed: they stand for
 * the results that users have saved. The others are cut down to the recording, without signatures
 * and stamps, and with pings rounded to 0.1 ms. */

static GBytes *
unpack (const char *name)
{
  g_autofree char *file_name = g_strconcat (name, ".json.gz", NULL);
  g_autofree char *path =
      g_test_build_filename (G_TEST_DIST, "analysis", "recordings", file_name, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autoptr (GFileInputStream) packed = g_file_read (file, NULL, &error);
  g_autoptr (GZlibDecompressor) gzip = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_GZIP);
  g_autoptr (GOutputStream) memory = g_memory_output_stream_new_resizable ();
  g_autoptr (GOutputStream) unpacker = g_converter_output_stream_new (memory, G_CONVERTER (gzip));

  g_assert_no_error (error);
  g_output_stream_splice (unpacker, G_INPUT_STREAM (packed), G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET,
                          NULL, &error);
  g_assert_no_error (error);
  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (memory));
}

static LagResult *
open_result (const char *name)
{
  g_autoptr (GBytes) text = unpack (name);
  g_autoptr (GError) error = NULL;
  g_autoptr (LagRecording) recording =
      lag_document_read (g_bytes_get_data (text, NULL), g_bytes_get_size (text), &error);

  g_assert_no_error (error);
  return lag_result_new (recording);
}

static void
test_each_known_cause_is_named (void)
{
  static const struct
  {
    const char *name, *grade, *queue, *warnings, *evidence;
  } runs[] = {
    { "queue-home", "C", "home", "", "so the queue comes before it" },
    { "queue-access", "D", "access", "", "so the queue is beyond it" },
    { "queue-remote", "C", "remote", "line_unconfirmed", "other servers did not rise" },
    { "slow-server", NULL, "unknown", "not_saturated!", "Downloading at 9.0 Mbit/s" },
    { "slow-server-in-fleet", "F", "access", "", "when a second one joined it" },
    { "shaped", "A", "none", "", "near its known rate" },
    { "worse-upload", "C", "unknown", "line_unconfirmed", "no other server" },
    { "flow-queueing", "A+", "none", "", "own packets waited 299 ms" },
    { "own-traffic", "D", "access", "cross_traffic", "rose too" },
    { "rationed-icmp", "A+", "none", "", "The link was full" },
    { "lingering", "F", "unknown", "", "back to normal in 6.4 s" },
    { "failover", "B", "home", "route_changed", "Downloading at 4.7 Mbit/s" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (runs); i++)
    {
      g_autoptr (LagResult) result = open_result (runs[i].name);

      g_test_message ("%s: %s", runs[i].name, words_of (result)->summary);
      g_assert_cmpstr (lag_names_get_id (&lag_grade_names, result->grade), ==, runs[i].grade);
      g_assert_cmpstr (lag_names_get_id (&lag_queue_names, result->diagnosis.queue), ==,
                       runs[i].queue);
      assert_warnings (result, runs[i].warnings);
      g_assert_true (has_evidence (result, runs[i].evidence));
    }
}

/* Examples of the kinds in tests/lab/kinds.py. A shaper is advised where the line's lasting rate is
 * given, and a little below it. */
static void
test_each_kind_of_line_gets_its_findings (void)
{
  static const struct
  {
    const char *name, *findings;
    double lasting_mbps[LAG_N_DIRECTIONS];
  } lines[] = {
    { "monitor-steady", "all_clear" },
    { "monitor-dropouts", "dropout" },
    { "monitor-loss", "packet_loss@home_or_line" },
    { "monitor-locked-out", "unmeasured" },
    { "monitor-server-stops", "server_trouble@remote unmeasured" },
    { "monitor-stalls", "periodic_spikes@home_or_line" },
    { "monitor-shifting", "shifting_baseline@home_or_line" },
    { "clean", "all_clear" },
    { "udp-limit", "udp_limited" },
    { "short-buffer", "loaded_loss↓ loaded_loss↑" },
    { "plain-shaper", "loaded_loss↓ loaded_loss↑" },
    { "loss-and-bloat", "packet_loss@home_or_line bufferbloat@home_or_line↑", { 0, 10 } },
    { "loss", "packet_loss@home_or_line" },
    { "lossy-witness", "packet_loss@home_or_line bufferbloat@line↑", { 0, 6.69 } },
    { "burst",
      "bufferbloat@home_or_line↓ bufferbloat@home_or_line↑ burst_allowance@home_or_line↓ "
      "burst_allowance@home_or_line↑",
      { 10, 3 } },
    { "thin-uplink", "ack_congestion@home_or_line↑ bufferbloat@home_or_line↑", { 0, 0.4 } },
    { "shifting",
      "shifting_baseline@home_or_line periodic_spikes@home_or_line loaded_loss↓ loaded_loss↑" },
    { "stalls", "periodic_spikes@home_or_line loaded_loss↓ loaded_loss↑" },
    { "radio-sleep",
      "bufferbloat@home_or_line↓ bufferbloat@home_or_line↑ radio_sleep@home_or_line",
      { 15, 5 } },
    { "small-packets-first", "small_packet_priority↑ small_packet_priority↓", { 15, 5 } },
    { "cut-in-load", "dropout@home_or_line loaded_loss↓ loaded_loss↑" },
    { "private-servers", "bufferbloat@line↓ bufferbloat@line↑", { 20, 5 } },
    { "managed-queue", "all_clear" },
    { "flow-queueing", "all_clear flow_queueing↓ flow_queueing↑" },
    { "swinging-rate",
      "bufferbloat@home_or_line↓ bufferbloat@home_or_line↑ variable_rate@home_or_line↓ "
      "variable_rate@home_or_line↑",
      { 5, 2 } },
    { "satellite", "long_delay inconclusive" },
    { "satellite-unfilled", "long_delay" },
    { "dropped-download", "ack_congestion@home_or_line↑ bufferbloat@home_or_line↑", { 0, 0.333 } },
    { "policer", "all_clear" },
    { "world-shifting", "shifting_baseline@home_or_line loaded_loss↓ loaded_loss↑" },
    { "world-short-levels", "shifting_baseline@line" },
    { "large-packet-loss", "large_packet_loss↑" },
    { "public-rest-level", "shifting_baseline" },
    { "public-few-probes", "unmeasured" },
    { "public-monitor-loss", "packet_loss@line" },
    { "public-monitor-shifting", "shifting_baseline@home_or_line delay_spikes@home_or_line" },
    { "public-monitor-stalls", "delay_spikes" },
    { "public-seconds-of-buffer", "bufferbloat@home_or_line↑", { 0, 0.5 } },
    { "public-shifting", "shifting_baseline@home_or_line loaded_loss↓ loaded_loss↑" },
    { "public-swinging-rate",
      "bufferbloat@home_or_line↑ bufferbloat@home_or_line↓ variable_rate@home_or_line↓ "
      "variable_rate@home_or_line↑",
      { 5, 2.02 } },
    { "level-under-load", "shifting_baseline" },
    { "public-step-at-the-end", "shifting_baseline periodic_spikes" },
    { "public-thin-uplink", "ack_congestion@home_or_line↑ bufferbloat@home_or_line↑", { 0, 0.39 } },
    { "public-stalls-at-home", "periodic_spikes@home" },
    { "public-unscored-stalls", "delay_spikes@home_or_line" },
    { "public-long-repair", "bufferbloat@home↓ bufferbloat@home↑ radio_sleep@home" },
    { "public-loss", "packet_loss@line" },
    { "public-growing-trial", "bufferbloat@home_or_line↑" },
    { "burst-within-a-window",
      "bufferbloat@line↓ bufferbloat@line↑ burst_allowance@line↓ burst_allowance@line↑",
      { 8.43, 5.1 } },
    { "world-level-after-load", "shifting_baseline@line" },
    { "world-burst", "bufferbloat@home_or_line↑ bufferbloat@home_or_line↓" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_autofree char *name = g_strconcat ("line-", lines[i].name, NULL);
      g_autoptr (LagResult) result = open_result (name);

      g_test_message ("%s: %s", name, words_of (result)->summary);
      assert_findings (result, lines[i].findings);
      for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        {
          double lasting_mbps = lines[i].lasting_mbps[direction];
          double mbps = result->fix.has_rates ? fmax (result->fix.shaper_mbps[direction], 0) : 0;

          g_assert_cmpfloat (mbps, >=, 0.75 * lasting_mbps);
          g_assert_cmpfloat (mbps, <=, 0.95 * lasting_mbps);
        }
    }
}

static void
test_a_missed_stall_does_not_double_the_period (void)
{
  g_autoptr (LagResult) result = open_result ("line-monitor-missed-stall");
  const LagFinding *finding = lag_result_find (result, "periodic_spikes");

  g_assert_cmpfloat_with_epsilon (lag_values_get (&finding->figures, "period_s"), 12.6, 0.2);
}

static void
test_a_deep_buffer_does_not_read_above_the_line (void)
{
  g_autoptr (LagResult) result = open_result ("deep-buffer");

  /* The link carried 9.63 Mbit/s of payload, and the plain mean of the phase is 10.3. */
  g_assert_cmpfloat_with_epsilon (result->loaded[LAG_DOWN].mbps, 9.63, 0.03 * 9.63);
  g_assert_cmpfloat_with_epsilon (result->loaded[LAG_DOWN].added_ms, 1000, 10);
}

static void
test_a_repair_that_outlasts_the_phase_is_not_a_slow_line (void)
{
  g_autoptr (LagResult) result = open_result ("late-repair");

  /* Behind a 6 s buffer, the last 6 s delivered nothing in order. The link carried 0.481 Mbit/s. */
  g_assert_cmpfloat_with_epsilon (result->loaded[LAG_UP].mbps, 0.481, 0.03 * 0.481);
}

/* Linux 6.1's cake, at 8.48/1.69 and at 2.56/0.352 Mbit/s. Headers alone explain under half of what
 * the slow one costs. */
static void
test_the_forecast_is_what_cake_gives (void)
{
  static const char *const names[] = { "behind-cake", "behind-slow-cake" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autoptr (LagResult) result = open_result (names[i]);

      for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        {
          double shaper_mbps = result->recording->line.shaper_mbps[direction];
          double mbps = result->loaded[direction].mbps;

          g_assert_cmpfloat_with_epsilon (lag_shaper_forecast_mbps (result, direction, shaper_mbps),
                                          mbps, 0.03 * mbps);
        }
    }
}

static void
test_format_1_always_opens (void)
{
  g_autoptr (LagResult) world = open_result ("format-1-world");
  g_autoptr (LagResult) bufferbloat = open_result ("format-1-bufferbloat");
  g_autoptr (LagResult) household = open_result ("format-1-household");
  g_autoptr (LagResult) monitor = open_result ("format-1-monitor");
  const LagServerResult *first = lag_result_get_server (world, 0);

  /* A second's buffer on a 1 Mbit/s uplink, and still no draining ping counts as idle. */
  g_assert_cmpfloat (first->idle_ms.p95, ==, 31.77);
  g_assert_cmpfloat_with_epsilon (first->direction_increase_ms[LAG_UP], 969.718, 0.001);
  g_assert_cmpuint (lag_recording_get_server (world->recording, 0)->reports->len, ==, 1);

  g_assert_cmpuint (bufferbloat->grade, ==, LAG_GRADE_A_PLUS);
  assert_warnings (bufferbloat, "line_unconfirmed");

  g_assert_cmpuint (household->roles[LAG_ROLE_CALL].ok, ==, LAG_MAYBE_NO);
  g_assert_cmpuint (household->roles[LAG_ROLE_STREAM].ok, ==, LAG_MAYBE_YES);

  g_assert_cmpuint (monitor->outages->len, ==, 1);
}

/* Otherwise `verify` would call a genuine file edited. */
static void
test_format_1_never_reads_as_edited (void)
{
  static const char *const released[] = { "world", "bufferbloat", "household", "monitor" };

  for (gsize i = 0; i < G_N_ELEMENTS (released); i++)
    {
      g_autofree char *name = g_strconcat ("format-1-", released[i], NULL);
      g_autoptr (GBytes) text = unpack (name);
      g_autoptr (GError) error = NULL;

      lag_document_check_figures (g_bytes_get_data (text, NULL), g_bytes_get_size (text), NULL,
                                  &error);
      g_assert_no_error (error);
    }
}

/* Three scans by the kernel's simulated radio, at −30 dBm. */
static void
test_real_scans_are_named (void)
{
  g_autoptr (LagResult) result = open_result ("wifi-scans");

  assert_findings (result, "wifi_scan@wifi");
  for (guint i = 0; i < result->spikes->len; i++)
    g_assert_cmpuint (g_array_index (result->spikes, LagMark, i).why.cause, ==, LAG_CULPRIT_SCAN);
  g_assert_null (strstr (words_of (result)->advice, "closer"));
}

/* Its last load is a trial, which leaves nothing to recover from. */
static void
test_recovery_is_from_the_full_load (void)
{
  g_autoptr (LagResult) result = open_result ("line-public-seconds-of-buffer");

  g_assert_cmpfloat_with_epsilon (result->recovery_ms, result->loads[LAG_UP].added_ms, 1000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/recordings/each-known-cause-is-named", test_each_known_cause_is_named);
  g_test_add_func ("/recordings/each-kind-of-line-gets-its-findings",
                   test_each_kind_of_line_gets_its_findings);
  g_test_add_func ("/recordings/a-deep-buffer-does-not-read-above-the-line",
                   test_a_deep_buffer_does_not_read_above_the_line);
  g_test_add_func ("/recordings/a-repair-that-outlasts-the-phase-is-not-a-slow-line",
                   test_a_repair_that_outlasts_the_phase_is_not_a_slow_line);
  g_test_add_func ("/recordings/the-forecast-is-what-cake-gives",
                   test_the_forecast_is_what_cake_gives);
  g_test_add_func ("/recordings/recovery-is-from-the-full-load",
                   test_recovery_is_from_the_full_load);
  g_test_add_func ("/recordings/real-scans-are-named", test_real_scans_are_named);
  g_test_add_func ("/recordings/format-1-always-opens", test_format_1_always_opens);
  g_test_add_func ("/recordings/format-1-never-reads-as-edited",
                   test_format_1_never_reads_as_edited);
  g_test_add_func ("/recordings/missed-stall", test_a_missed_stall_does_not_double_the_period);
  return g_test_run ();
}
