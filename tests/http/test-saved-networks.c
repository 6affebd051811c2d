/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gstdio.h>

#include "client/http/lag-saved-networks.h"
#include "measure/lag-error.h"
#include "scratch.h"

#define PIN "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static char *
dup_path (void)
{
  return g_build_filename (g_get_user_config_dir (), "lagsight", "networks.ini", NULL);
}

static const LagSavedNetwork *
put (LagSavedNetworks *saved,
     const char *old_name,
     const char *name,
     const char *address,
     const char *token)
{
  const LagSavedNetwork network = { (char *) name, (char *) address, NULL, (char *) token };
  g_autoptr (GError) error = NULL;
  const LagSavedNetwork *stored = lag_saved_networks_put (saved, old_name, &network, &error);

  if (stored == NULL)
    g_assert_error (error, LAG_ERROR, LAG_ERROR_USAGE);

  return stored;
}

static void
test_two_programs_share_the_list (void)
{
  g_autoptr (LagSavedNetworks) first = lag_saved_networks_load (NULL);
  g_autoptr (LagSavedNetworks) second = lag_saved_networks_load (NULL);
  g_autofree char *path = dup_path ();
  GStatBuf status;

  put (first, NULL, " Büro [2]\n", " [FE80::1%eth-0]:9000/ ", " secret\n");
  put (second, NULL, "", "HTTP://Speed.Example/", NULL);

  g_assert_cmpuint (lag_saved_networks_get_all (second)->len, ==, 4);
  g_assert_cmpstr (lag_saved_networks_find (second, "BÜRO [2]")->address, ==,
                   "[fe80::1%eth-0]:9000");
  g_assert_cmpstr (lag_saved_networks_find (second, "büro [2]")->token, ==, "secret");
  g_assert_cmpstr (lag_saved_networks_find (second, "speed.example")->address, ==,
                   "http://speed.example");
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpint (status.st_mode & 0077, ==, 0);
}

static void
test_bad_entries_change_nothing (void)
{
  g_autoptr (LagSavedNetworks) saved = lag_saved_networks_load (NULL);

  put (saved, NULL, "Home", "home.example", NULL);
  g_assert_null (put (saved, NULL, "home", "other.example", NULL));
  g_assert_null (put (saved, NULL, "Public", "other.example", NULL));
  g_assert_null (put (saved, "Home", "Home", "not an address", NULL));
  g_assert_null (put (saved, "Home", "Home", NULL, NULL));
  g_assert_null (put (saved, "Home", "Home", "other.example", "a\r\nb"));
  g_assert_null (put (saved, "Away", "Away", "other.example", NULL));
  g_assert_false (lag_saved_networks_remove (saved, "public", NULL));

  g_assert_cmpuint (lag_saved_networks_get_all (saved)->len, ==, 3);
  g_assert_cmpstr (lag_saved_networks_find (saved, "Home")->address, ==, "home.example:8443");
}

static void
test_pick_and_pin_follow_their_network (void)
{
  g_autoptr (LagSavedNetworks) saved = lag_saved_networks_load (NULL);
  g_autofree char *pin = NULL;

  g_assert_true (
      lag_saved_networks_pick (saved, put (saved, NULL, "Home", "::1", NULL)->name, NULL));
  g_assert_true (lag_saved_networks_remember_pin (saved, "[::1]#" PIN, NULL));
  put (saved, lag_saved_networks_get_picked (saved), "Attic", "::1", NULL);
  pin = lag_saved_networks_dup_pin (saved, "[::1]:8443");
  g_assert_cmpstr (pin, ==, PIN);
  g_assert_cmpstr (lag_saved_networks_get_picked (saved), ==, "Attic");

  g_assert_true (lag_saved_networks_remove (saved, "attic", NULL));
  g_assert_null (lag_saved_networks_dup_pin (saved, "[::1]:8443"));
  g_assert_cmpstr (lag_saved_networks_get_picked (saved), ==, lag_saved_networks_get_default ());
}

static void
test_hand_written_network_can_be_removed (void)
{
  g_autoptr (LagSavedNetworks) saved = lag_saved_networks_load (NULL);
  g_autofree char *path = dup_path ();

  put (saved, NULL, "Home", "home.example", NULL);
  g_file_set_contents (path,
                       "[network Mum & Dad]\naddress=a.example\n"
                       "[network Office/VPN]\naddress=b.example\n",
                       -1, NULL);

  g_assert_true (lag_saved_networks_remove (saved, "Mum & Dad", NULL));
  g_assert_cmpstr (put (saved, "Office/VPN", "Office/VPN", "c.example", NULL)->address, ==,
                   "c.example:8443");
  g_assert_cmpuint (lag_saved_networks_get_all (saved)->len, ==, 3);
}

static void
test_unreadable_file_is_kept (void)
{
  static const struct
  {
    const char *text;
    LagErrorCode code;
  } files[] = {
    { "[lagsight]\r\nformat = 2\r\n", LAG_ERROR_NEWER_FORMAT },
    { "[network Home]\nnonsense\n", LAG_ERROR_FORMAT },
  };
  g_autoptr (LagSavedNetworks) saved = lag_saved_networks_load (NULL);
  g_autofree char *path = dup_path ();

  put (saved, NULL, "Home", "home.example", NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *after = NULL;

      g_file_set_contents (path, files[i].text, -1, NULL);
      g_assert_false (lag_saved_networks_pick (saved, "public", &error));
      g_assert_error (error, LAG_ERROR, (int) files[i].code);
      g_file_get_contents (path, &after, NULL, NULL);
      g_assert_cmpstr (after, ==, files[i].text);
    }
}

int
main (int argc, char **argv)
{
  scratch_init (&argc, &argv);
  scratch_add_func ("/saved-networks/two-programs-share-the-list",
                    test_two_programs_share_the_list);
  scratch_add_func ("/saved-networks/bad-entries-change-nothing", test_bad_entries_change_nothing);
  scratch_add_func ("/saved-networks/pick-and-pin-follow-their-network",
                    test_pick_and_pin_follow_their_network);
  scratch_add_func ("/saved-networks/hand-written-network-can-be-removed",
                    test_hand_written_network_can_be_removed);
  scratch_add_func ("/saved-networks/unreadable-file-is-kept", test_unreadable_file_is_kept);

  return g_test_run ();
}
