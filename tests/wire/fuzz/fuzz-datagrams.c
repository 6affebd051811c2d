/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "fuzz.h"
#include "wire/lag-datagram.h"

/* The input is a run of datagrams to one session. No answer may vouch for a probe that never came.
 */
int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (GHashTable) arrived = g_hash_table_new (NULL, NULL);
  LagDatagramHistory history = { 0 };

  fuzz_make_warnings_fatal ();
  for (gsize done = 0; done < size; done += LAG_DATAGRAM_SIZE)
    {
      guint8 written[LAG_DATAGRAM_SIZE];
      LagDatagram datagram;

      if (!lag_datagram_parse (&datagram, data + done, MIN (size - done, LAG_DATAGRAM_SIZE)))
        continue;

      lag_datagram_write (&datagram, written);
      g_assert_cmpmem (written, sizeof written, data + done, LAG_DATAGRAM_SIZE);

      g_hash_table_add (arrived, GUINT_TO_POINTER (datagram.seq));
      lag_datagram_answer (&datagram, &history, done);
      for (guint32 back = 0; back <= LAG_DATAGRAM_HISTORY + 1; back++)
        {
          guint32 seq = datagram.seq - back;
          gboolean seen;

          if (lag_datagram_tells_of (&datagram, seq, &seen) && seen)
            g_assert_true (g_hash_table_contains (arrived, GUINT_TO_POINTER (seq)));
        }
    }

  return 0;
}
