/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <string.h>

#include "wire/lag-frame.h"

static LagFrameStatus
read_one (const char *input, gsize size, gboolean masked, gsize max_message)
{
  g_autofree guint8 *copy = g_memdup2 (input, size);
  guint8 *data = copy;
  LagFrameReader reader;
  LagFramePiece piece;
  LagFrameStatus status;

  lag_frame_reader_init (&reader, masked, max_message);
  do
    status = lag_frame_reader_next (&reader, &data, &size, &piece);
  while (status == LAG_FRAME_PIECE);

  return status;
}

/* RFC 6455, sections 1.3 and 5.7. */
static void
test_known_answers (void)
{
  g_autofree char *accept_key = lag_frame_dup_accept_key ("dGhlIHNhbXBsZSBub25jZQ==");
  guint8 frame[] = { 0x81, 0x85, 0x37, 0xfa, 0x21, 0x3d, 0x7f, 0x9f, 0x4d, 0x51, 0x58 };
  guint8 header[LAG_FRAME_MAX_HEADER];
  guint8 *data = frame;
  gsize size = sizeof frame;
  LagFrameReader reader;
  LagFramePiece piece;

  g_assert_cmpstr (accept_key, ==, "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");

  lag_frame_reader_init (&reader, TRUE, 100);
  g_assert_cmpint (lag_frame_reader_next (&reader, &data, &size, &piece), ==, LAG_FRAME_PIECE);
  g_assert_cmpmem (piece.data, piece.size, "Hello", 5);
  g_assert_true (piece.data == frame + 6 && piece.last);

  size = lag_frame_write_header (header, LAG_OPCODE_BINARY, 256, NULL);
  g_assert_cmpmem (header, size, "\x82\x7e\x01\x00", 4);
  size = lag_frame_write_header (header, LAG_OPCODE_BINARY, 65536, NULL);
  g_assert_cmpmem (header, size, "\x82\x7f\0\0\0\0\0\x01\0\0", 10);
}

static void
test_close_code (void)
{
  g_autoptr (GByteArray) frame = g_byte_array_new ();

  lag_frame_append_close (frame, LAG_CLOSE_RECLAIMED, "reclaimed", FALSE);
  g_assert_cmpmem (frame->data, frame->len, "\x88\x0b\x11\x3areclaimed", 13);
  g_assert_cmpuint (
      lag_frame_get_close_code (&(LagFramePiece){ .data = frame->data + 2, .size = 11 }), ==, 4410);
  g_assert_cmpuint (lag_frame_get_close_code (&(LagFramePiece){ .size = 0 }), ==,
                    LAG_CLOSE_NO_CODE);
}

static void
test_refuses_bad_frames (void)
{
#define STATUS_OF(text, masked) read_one (text, sizeof text - 1, masked, 10)
  g_assert_cmpint (STATUS_OF ("\x81\x00", TRUE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x81\x80wxyz", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\xc1\x00", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x83\x00", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x80\x00", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x01\x00\x81\x00", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x09\x00", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x89\x7e\x00\x7e", FALSE), ==, LAG_FRAME_MALFORMED);
  g_assert_cmpint (STATUS_OF ("\x88\x01x", FALSE), ==, LAG_FRAME_MALFORMED);

  /* The limit holds for a whole message, and is known from the header alone. */
  g_assert_cmpint (STATUS_OF ("\x82\x0a", FALSE), ==, LAG_FRAME_NEED_MORE);
  g_assert_cmpint (STATUS_OF ("\x82\x0b", FALSE), ==, LAG_FRAME_TOO_BIG);
  g_assert_cmpint (STATUS_OF ("\x02\x06xxxxxx\x80\x05", FALSE), ==, LAG_FRAME_TOO_BIG);
  g_assert_cmpint (STATUS_OF ("\x82\x7f\xff\xff\xff\xff\xff\xff\xff\xff", FALSE), ==,
                   LAG_FRAME_TOO_BIG);
#undef STATUS_OF
}

/* Appends a random message in random fragments with pings between them, and notes in `expected`
 * what a reader should make of it. */
static void
append_random_message (GRand *rand, gboolean masked, GByteArray *wire, GByteArray *expected)
{
  static const gsize sizes[] = { 0, 1, 125, 126, 127, 4000, 65535, 65536 };
  LagOpcode opcode = g_rand_boolean (rand) ? LAG_OPCODE_TEXT : LAG_OPCODE_BINARY;
  gsize size = sizes[g_rand_int_range (rand, 0, G_N_ELEMENTS (sizes))];
  g_autofree guint8 *payload = g_malloc (size + 1);
  gsize done = 0;

  for (gsize i = 0; i <= size; i++)
    payload[i] = g_rand_int (rand);

  for (gboolean first = TRUE, last = FALSE; !last; first = FALSE)
    {
      gsize start = wire->len;
      gsize part;

      last = g_rand_boolean (rand);
      part = last ? size - done : (gsize) g_rand_int_range (rand, 0, size - done + 1);
      lag_frame_append (wire, first ? opcode : LAG_OPCODE_CONTINUATION, payload + done, part,
                        masked);
      done += part;

      if (!last)
        {
          wire->data[start] &= 0x7f;
          lag_frame_append (wire, LAG_OPCODE_PING, payload, MIN (part, 125), masked);
          lag_frame_append (expected, LAG_OPCODE_PING, payload, MIN (part, 125), FALSE);
        }
    }

  lag_frame_append (expected, opcode, payload, size, FALSE);
}

static void
test_any_split_gives_the_same_messages (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (6455);

  for (guint round = 0; round < 60; round++)
    {
      g_autoptr (GByteArray) wire = g_byte_array_new ();
      g_autoptr (GByteArray) expected = g_byte_array_new ();
      g_autoptr (GByteArray) seen = g_byte_array_new ();
      LagFrameReader reader;

      for (guint i = 0; i < 5; i++)
        append_random_message (rand, round % 2, wire, expected);

      lag_frame_reader_init (&reader, round % 2, LAG_WIRE_BLOCK_SIZE);
      for (guint8 *data = wire->data; data < wire->data + wire->len;)
        {
          gsize step = g_rand_int_range (rand, 1, g_rand_boolean (rand) ? 8 : 20000);
          gsize size = MIN (step, (gsize) (wire->data + wire->len - data));
          LagFramePiece piece;

          while (lag_frame_reader_next_message (&reader, &data, &size, &piece) == LAG_FRAME_PIECE)
            lag_frame_append (seen, piece.opcode, piece.data, piece.size, FALSE);
          g_assert_cmpuint (size, ==, 0);
        }

      lag_frame_reader_clear (&reader);
      g_assert_cmpmem (seen->data, seen->len, expected->data, expected->len);
    }
}

static void
test_masks_at_any_offset (void)
{
  const guint8 mask[] = { 1, 2, 4, 8 };

  for (gsize offset = 0; offset < 9; offset++)
    for (gsize size = 0; size < 70; size++)
      {
        guint8 data[80] = { 0 };

        lag_frame_mask (data + offset, size, mask, offset);
        for (gsize i = 0; i < sizeof data; i++)
          g_assert_cmpuint (data[i], ==, i >= offset && i < offset + size ? mask[i % 4] : 0);
      }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/frame/known-answers", test_known_answers);
  g_test_add_func ("/frame/close-code", test_close_code);
  g_test_add_func ("/frame/refuses-bad-frames", test_refuses_bad_frames);
  g_test_add_func ("/frame/any-split-gives-the-same-messages",
                   test_any_split_gives_the_same_messages);
  g_test_add_func ("/frame/masks-at-any-offset", test_masks_at_any_offset);
  return g_test_run ();
}
