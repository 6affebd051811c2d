/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-frame.h"

#include <string.h>

#include "wire/lag-encoding.h"

#define FIN_BIT 0x80
#define RESERVED_BITS 0x70
#define OPCODE_BITS 0x0f
#define MASK_BIT 0x80
#define LENGTH_BITS 0x7f
#define LENGTH_16 126
#define LENGTH_64 127

/* The compiler maps this to whatever vector registers the target has. */
typedef guint32 Lanes __attribute__ ((vector_size (16)));

void
lag_frame_reader_init (LagFrameReader *self, gboolean masked, gsize max_message)
{
  *self = (LagFrameReader){ .masked = masked, .max_message = max_message };
}

void
lag_frame_reader_clear (LagFrameReader *self)
{
  g_clear_pointer (&self->message, g_byte_array_unref);
}

static gboolean
is_control (LagOpcode opcode)
{
  return opcode >= LAG_OPCODE_CLOSE;
}

static gsize
count_length_bytes (const guint8 *header)
{
  switch (header[1] & LENGTH_BITS)
    {
    case LENGTH_16:
      return 2;
    case LENGTH_64:
      return 8;
    default:
      return 0;
    }
}

/* The first two bytes say how long the rest is. */
static gsize
get_wanted_header_size (const LagFrameReader *self)
{
  if (self->header_size < 2)
    return 2;

  return 2 + count_length_bytes (self->header) +
         (self->header[1] & MASK_BIT ? LAG_FRAME_MASK_SIZE : 0);
}

static gboolean
is_allowed (const LagFrameReader *self, LagOpcode opcode, guint64 size)
{
  if ((self->header[0] & RESERVED_BITS) || !(self->header[1] & MASK_BIT) != !self->masked)
    return FALSE;

  switch (opcode)
    {
    case LAG_OPCODE_CONTINUATION:
      return self->message_opcode != LAG_OPCODE_CONTINUATION;
    case LAG_OPCODE_TEXT:
    case LAG_OPCODE_BINARY:
      return self->message_opcode == LAG_OPCODE_CONTINUATION;
    case LAG_OPCODE_CLOSE:
    case LAG_OPCODE_PING:
    case LAG_OPCODE_PONG:
      return (self->header[0] & FIN_BIT) && size <= LAG_FRAME_MAX_CONTROL &&
             !(opcode == LAG_OPCODE_CLOSE && size == 1);
    default:
      return FALSE;
    }
}

static void
begin_frame (LagFrameReader *self)
{
  LagOpcode opcode = self->header[0] & OPCODE_BITS;
  gsize length_bytes = count_length_bytes (self->header);
  guint64 size = length_bytes == 0 ? self->header[1] & LENGTH_BITS : 0;

  for (gsize i = 0; i < length_bytes; i++)
    size = size << 8 | self->header[2 + i];

  if (!is_allowed (self, opcode, size))
    self->failure = LAG_FRAME_MALFORMED;
  else if (!is_control (opcode) && size > self->max_message - self->message_size)
    self->failure = LAG_FRAME_TOO_BIG;
  else if (opcode == LAG_OPCODE_TEXT || opcode == LAG_OPCODE_BINARY)
    self->message_opcode = opcode;

  self->frame_size = (gsize) size;
  self->frame_done = 0;
  self->in_payload = TRUE;
}

static gboolean
read_header (LagFrameReader *self, guint8 **data, gsize *size)
{
  while (self->header_size < get_wanted_header_size (self))
    {
      if (*size == 0)
        return FALSE;

      self->header[self->header_size++] = *(*data)++;
      (*size)--;
    }

  begin_frame (self);
  return TRUE;
}

/* Consumes what there is of the current frame's payload, and says whether that makes a piece. */
static gboolean
read_payload (LagFrameReader *self, guint8 **data, gsize *size, LagFramePiece *piece)
{
  LagOpcode opcode = self->header[0] & OPCODE_BITS;
  gsize taken = MIN (*size, self->frame_size - self->frame_done);
  guint8 *payload = *data;

  if (taken > 0)
    {
      if (self->masked)
        lag_frame_mask (payload, taken, self->header + self->header_size - LAG_FRAME_MASK_SIZE,
                        self->frame_done);
      if (is_control (opcode))
        memcpy (self->control + self->frame_done, payload, taken);

      *data += taken;
      *size -= taken;
      self->frame_done += taken;
    }

  if (self->frame_done == self->frame_size)
    {
      self->in_payload = FALSE;
      self->header_size = 0;
    }

  if (is_control (opcode))
    {
      *piece = (LagFramePiece){ opcode, self->control, self->frame_size, 0, TRUE };
      return !self->in_payload;
    }

  *piece = (LagFramePiece){ self->message_opcode, payload, taken, self->message_size,
                            !self->in_payload && (self->header[0] & FIN_BIT) };
  self->message_size = piece->last ? 0 : self->message_size + taken;
  if (piece->last)
    self->message_opcode = LAG_OPCODE_CONTINUATION;

  return taken > 0 || piece->last;
}

LagFrameStatus
lag_frame_reader_next (LagFrameReader *self, guint8 **data, gsize *size, LagFramePiece *piece)
{
  do
    {
      if (!self->in_payload && !read_header (self, data, size))
        break;
      if (self->failure != LAG_FRAME_NEED_MORE)
        return self->failure;
      if (read_payload (self, data, size, piece))
        return LAG_FRAME_PIECE;
    }
  while (*size > 0);

  return LAG_FRAME_NEED_MORE;
}

LagFrameStatus
lag_frame_reader_next_message (LagFrameReader *self,
                               guint8 **data,
                               gsize *size,
                               LagFramePiece *piece)
{
  LagFrameStatus status;

  /* The message that the last call lent is given back, so that an idle reader holds no memory. */
  if (self->message_size == 0)
    lag_frame_reader_clear (self);

  while ((status = lag_frame_reader_next (self, data, size, piece)) == LAG_FRAME_PIECE)
    {
      if (piece->last && piece->offset == 0)
        break;

      if (self->message == NULL)
        self->message = g_byte_array_new ();
      g_byte_array_append (self->message, piece->data, (guint) piece->size);

      if (piece->last)
        {
          *piece =
              (LagFramePiece){ piece->opcode, self->message->data, self->message->len, 0, TRUE };
          break;
        }
    }

  return status;
}

gsize
lag_frame_write_header (guint8 header[LAG_FRAME_MAX_HEADER],
                        LagOpcode opcode,
                        gsize payload_size,
                        const guint8 *mask)
{
  gsize size = 2;

  header[0] = (guint8) (FIN_BIT | opcode);
  if (payload_size < LENGTH_16)
    header[1] = (guint8) payload_size;
  else
    header[1] = payload_size <= G_MAXUINT16 ? LENGTH_16 : LENGTH_64;

  for (gsize left = count_length_bytes (header); left > 0; left--)
    header[size++] = (guint8) ((guint64) payload_size >> (8 * (left - 1)));

  if (mask == NULL)
    return size;

  header[1] |= MASK_BIT;
  memcpy (header + size, mask, LAG_FRAME_MASK_SIZE);
  return size + LAG_FRAME_MASK_SIZE;
}

void
lag_frame_mask (guint8 *data, gsize size, const guint8 *mask, gsize offset)
{
  guint8 rotated[LAG_FRAME_MASK_SIZE];
  guint32 word;
  gsize done = 0;

  for (gsize i = 0; i < LAG_FRAME_MASK_SIZE; i++)
    rotated[i] = mask[(offset + i) % LAG_FRAME_MASK_SIZE];
  memcpy (&word, rotated, sizeof word);

  for (; size - done >= sizeof (Lanes); done += sizeof (Lanes))
    {
      Lanes lanes;

      memcpy (&lanes, data + done, sizeof lanes);
      lanes ^= word;
      memcpy (data + done, &lanes, sizeof lanes);
    }

  for (; done < size; done++)
    data[done] ^= rotated[done % LAG_FRAME_MASK_SIZE];
}

void
lag_frame_append (GByteArray *out,
                  LagOpcode opcode,
                  gconstpointer payload,
                  gsize size,
                  gboolean masked)
{
  guint8 header[LAG_FRAME_MAX_HEADER];
  guint8 mask[LAG_FRAME_MASK_SIZE];

  if (masked)
    lag_random_bytes (mask, sizeof mask);

  g_byte_array_append (out, header,
                       (guint) lag_frame_write_header (header, opcode, size, masked ? mask : NULL));
  g_byte_array_append (out, payload, (guint) size);

  if (masked)
    lag_frame_mask (out->data + out->len - size, size, mask, 0);
}

void
lag_frame_append_close (GByteArray *out, guint code, const char *reason, gboolean masked)
{
  guint8 payload[LAG_FRAME_MAX_CONTROL] = { (guint8) (code >> 8), (guint8) code };
  gsize size = 2;

  for (; reason != NULL && *reason != '\0' && size < sizeof payload; reason++)
    payload[size++] = (guint8) *reason;

  lag_frame_append (out, LAG_OPCODE_CLOSE, payload, size, masked);
}

guint
lag_frame_get_close_code (const LagFramePiece *piece)
{
  return piece->size < 2 ? LAG_CLOSE_NO_CODE : (guint) (piece->data[0] << 8 | piece->data[1]);
}

char *
lag_frame_dup_accept_key (const char *key)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA1);
  guint8 digest[20];
  gsize size = sizeof digest;

  /* RFC 6455, section 4.2.2. */
  g_checksum_update (checksum, (const guchar *) key, -1);
  g_checksum_update (checksum, (const guchar *) "258EAFA5-E914-47DA-95CA-C5AB0DC85B11", -1);
  g_checksum_get_digest (checksum, digest, &size);

  return g_base64_encode (digest, size);
}
