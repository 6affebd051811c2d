/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "fuzz.h"

/* Every beginning of a seed is an input too, since a peer can stop anywhere. */
#define CUTS_PER_SEED 64

static void
test_seeds (void)
{
  const char *folder =
      g_test_get_filename (G_TEST_DIST, "wire", "fuzz", "seeds", FUZZ_TARGET, NULL);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  guint n_seeds = 0;

  g_assert_nonnull (dir);
  for (const char *name; (name = g_dir_read_name (dir)) != NULL; n_seeds++)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);
      g_autofree char *seed = NULL;
      gsize size;

      g_assert_true (g_file_get_contents (path, &seed, &size, NULL));
      for (gsize cut = 0; cut <= CUTS_PER_SEED; cut++)
        {
          gsize length = size * cut / CUTS_PER_SEED;
          g_autofree guint8 *exact = g_memdup2 (seed, MAX (length, 1));

          g_assert_cmpint (LLVMFuzzerTestOneInput (exact, length), ==, 0);
        }
    }

  g_assert_cmpuint (n_seeds, >, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/fuzz/" FUZZ_TARGET "/seeds", test_seeds);
  return g_test_run ();
}
