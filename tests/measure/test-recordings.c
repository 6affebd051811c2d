/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-document.h"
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
      g_test_build_filename (G_TEST_DIST, "measure", "recordings", file_name, NULL);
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

      g_test_message ("%s: %s", runs[i].name, result->diagnosis.summary);
      g_assert_cmpstr (lag_names_get_id (&lag_grade_names, result->grade), ==, runs[i].grade);
      g_assert_cmpstr (lag_names_get_id (&lag_queue_names, result->diagnosis.queue), ==,
                       runs[i].queue);
      assert_warnings (result, runs[i].warnings);
      g_assert_true (has_evidence (result, runs[i].evidence));
    }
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

  g_assert_cmpstr (monitor->diagnosis.summary, ==, "There was 1 outage, which lasted 35 s.");
}

/* Otherwise `verify` would call a genuine file edited. A sentence may change only together with
 * the project's version. */
static void
test_format_1_never_reads_as_edited (void)
{
  for (LagTest test = 0; test < LAG_N_TESTS; test++)
    {
      g_autofree char *name =
          g_strconcat ("format-1-", lag_names_get_id (&lag_test_names, test), NULL);
      g_autoptr (GBytes) text = unpack (name);
      g_autoptr (GError) error = NULL;

      lag_document_check_figures (g_bytes_get_data (text, NULL), g_bytes_get_size (text), &error);
      g_assert_no_error (error);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/recordings/each-known-cause-is-named", test_each_known_cause_is_named);
  g_test_add_func ("/recordings/a-deep-buffer-does-not-read-above-the-line",
                   test_a_deep_buffer_does_not_read_above_the_line);
  g_test_add_func ("/recordings/a-repair-that-outlasts-the-phase-is-not-a-slow-line",
                   test_a_repair_that_outlasts_the_phase_is_not_a_slow_line);
  g_test_add_func ("/recordings/format-1-always-opens", test_format_1_always_opens);
  g_test_add_func ("/recordings/format-1-never-reads-as-edited",
                   test_format_1_never_reads_as_edited);

  return g_test_run ();
}
