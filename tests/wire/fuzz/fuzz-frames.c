/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "fuzz.h"
#include "wire/lag-frame.h"

#define MAX_MESSAGE 1000

/* Returns all that the reader made of the input, when it arrives `step` bytes at a time. */
static GBytes *
read_in_steps (const guint8 *input, gsize size, gboolean masked, gsize step)
{
  GByteArray *log = g_byte_array_new ();
  LagFrameStatus status = LAG_FRAME_NEED_MORE;
  LagFrameReader reader;

  lag_frame_reader_init (&reader, masked, MAX_MESSAGE);
  for (gsize done = 0; done < size && status == LAG_FRAME_NEED_MORE; done += step)
    {
      gsize left = MIN (step, size - done);
      g_autofree guint8 *copy = g_memdup2 (input + done, left);
      guint8 *data = copy;
      LagFramePiece piece;

      while ((status = lag_frame_reader_next_message (&reader, &data, &left, &piece)) ==
             LAG_FRAME_PIECE)
        {
          g_assert_cmpuint (piece.size, <=, MAX_MESSAGE);
          lag_frame_append (log, piece.opcode, piece.data, piece.size, FALSE);
        }
    }

  lag_frame_reader_clear (&reader);
  return g_byte_array_free_to_bytes (g_byte_array_append (log, &(guint8){ status }, 1));
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  fuzz_make_warnings_fatal ();
  for (gboolean masked = FALSE; masked <= TRUE; masked++)
    {
      g_autoptr (GBytes) whole = read_in_steps (data, size, masked, MAX (size, 1));
      g_autoptr (GBytes) split = read_in_steps (data, size, masked, size % 13 + 1);

      g_assert_true (g_bytes_equal (whole, split));
    }

  return 0;
}
