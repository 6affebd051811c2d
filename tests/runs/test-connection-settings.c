/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "config/lag-connection-settings.h"
#include "config/lag-paths.h"
#include "scratch.h"

static LagLine
read_line (const char *connection, LagLineParts parts)
{
  g_autoptr (GError) error = NULL;
  LagLine line;

  lag_line_init (&line);
  lag_connection_settings_read_line (connection, parts, &line, &error);
  g_assert_no_error (error);
  return line;
}

static void
write_file (const char *text)
{
  g_autofree char *path =
      g_build_filename (g_get_user_config_dir (), "lagsight", "connections.ini", NULL);

  g_assert_true (lag_paths_save (path, text, strlen (text), NULL));
}

static void
test_each_connection_has_its_own (void)
{
  LagLine line = { .line_mbps = { 100, 2.555 },
                   .shaper_mbps = { 90, NAN },
                   .link = LAG_LINK_CABLE };

  g_assert_true (lag_connection_settings_write_line ("home", LAG_LINE_ALL, &line, NULL));
  g_assert_true (lag_connection_settings_write_line ("caf]\n[e", LAG_LINE_LINK, &line, NULL));

  g_assert_cmpfloat (read_line ("home", LAG_LINE_ALL).line_mbps[LAG_UP], ==, 2.555);
  g_assert_cmpfloat (read_line ("home", LAG_LINE_ALL).shaper_mbps[LAG_DOWN], ==, 90);
  g_assert_true (isnan (read_line ("home", LAG_LINE_ALL).shaper_mbps[LAG_UP]));
  g_assert_true (isnan (read_line ("home", LAG_LINE_SPEEDS).shaper_mbps[LAG_DOWN]));
  g_assert_true (isnan (read_line ("caf]\n[e", LAG_LINE_ALL).line_mbps[LAG_DOWN]));
  g_assert_cmpint (read_line ("caf]\n[e", LAG_LINE_ALL).link, ==, LAG_LINK_CABLE);
  g_assert_cmpint (read_line ("phone", LAG_LINE_ALL).link, ==, LAG_LINK_UNKNOWN);
}

static void
test_edited_file_is_read_and_other_keys_stay (void)
{
  g_autoptr (LagConnectionSettings) settings = NULL;
  g_autofree char *router = NULL;

  write_file ("\r\n[connection home]\r\nrouter=openwrt\r\n line-download = 16,5 "
              "\r\nlink=Fiber\r\nshaper-upload=2\r\n");
  g_assert_cmpfloat (read_line ("home", LAG_LINE_ALL).line_mbps[LAG_DOWN], ==, 16.5);
  g_assert_cmpint (read_line ("home", LAG_LINE_ALL).link, ==, LAG_LINK_FIBRE);

  g_assert_true (
      lag_connection_settings_write_line ("home", LAG_LINE_SHAPER, &(LagLine){ 0 }, NULL));
  g_assert_true (isnan (read_line ("home", LAG_LINE_ALL).shaper_mbps[LAG_UP]));
  settings = lag_connection_settings_load ("home", NULL);
  router = lag_connection_settings_dup (settings, "router");
  g_assert_cmpstr (router, ==, "openwrt");
}

static void
test_bad_file_is_named_and_not_overwritten (void)
{
  g_autoptr (GError) error = NULL;
  LagLine line = { .line_mbps = { 1, 1 } };

  write_file ("[connection home]\nline-download=50\nline-upload=fast\n");
  g_assert_false (lag_connection_settings_read_line ("home", LAG_LINE_ALL, &line, &error));
  g_assert_error (error, LAG_ERROR, LAG_ERROR_FORMAT);
  g_assert_nonnull (strstr (error->message, "line-upload"));
  g_assert_cmpfloat (line.line_mbps[LAG_DOWN], ==, 1);

  write_file ("no settings at all");
  g_assert_false (lag_connection_settings_write_line ("home", LAG_LINE_ALL, &line, NULL));
}

static void
test_released_file (void)
{
  g_autofree char *text = NULL;
  LagLine line;

  g_assert_true (g_file_get_contents (
      g_test_get_filename (G_TEST_DIST, "release/1.1.0/config/lagsight/connections.ini", NULL),
      &text, NULL, NULL));
  write_file (text);
  line = read_line ("6ce03b2b71bc2017", LAG_LINE_ALL);
  g_assert_true (line.line_mbps[LAG_DOWN] == 20 && line.line_mbps[LAG_UP] == 5);
  g_assert_cmpint (line.link, ==, LAG_LINK_CABLE);
}

int
main (int argc, char **argv)
{
  scratch_init (&argc, &argv);

  scratch_add_func ("/connection-settings/each-connection-has-its-own",
                    test_each_connection_has_its_own);
  scratch_add_func ("/connection-settings/edited-file-is-read-and-other-keys-stay",
                    test_edited_file_is_read_and_other_keys_stay);
  scratch_add_func ("/connection-settings/bad-file-is-named-and-not-overwritten",
                    test_bad_file_is_named_and_not_overwritten);
  scratch_add_func ("/connection-settings/released-file-is-read", test_released_file);
  return g_test_run ();
}
