/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "wire/lag-protocol.h"

G_BEGIN_DECLS

/* WebSocket frames (RFC 6455) for both ends, without extensions. */

#define LAG_FRAME_MAX_HEADER 14
#define LAG_FRAME_MAX_CONTROL 125
#define LAG_FRAME_MASK_SIZE 4

typedef enum
{
  LAG_OPCODE_CONTINUATION = 0,
  LAG_OPCODE_TEXT = 1,
  LAG_OPCODE_BINARY = 2,
  LAG_OPCODE_CLOSE = 8,
  LAG_OPCODE_PING = 9,
  LAG_OPCODE_PONG = 10,
} LagOpcode;

/* Part of a text or binary message, or a whole control frame. `data` is unmasked, and is valid
 * until the next call on the reader or until the caller's buffer changes. */
typedef struct
{
  LagOpcode opcode; /* The message's own, never LAG_OPCODE_CONTINUATION. */
  const guint8 *data;
  gsize size;
  gsize offset;  /* Where in its message the piece lies. */
  gboolean last; /* Whether it completes the message. Only a last piece can be empty. */
} LagFramePiece;

typedef enum
{
  LAG_FRAME_NEED_MORE, /* All input is consumed. */
  LAG_FRAME_PIECE,
  LAG_FRAME_MALFORMED, /* Close with LAG_CLOSE_PROTOCOL. The reader stays in this state. */
  LAG_FRAME_TOO_BIG,   /* Close with LAG_CLOSE_TOO_BIG. The reader stays in this state. */
} LagFrameStatus;

/* Embed it and leave the fields alone. It allocates only in lag_frame_reader_next_message(). */
typedef struct
{
  gsize max_message;
  gsize message_size; /* Payload of the current message handed out so far. */
  gsize frame_size;
  gsize frame_done;
  GByteArray *message;
  LagFrameStatus failure;
  LagOpcode message_opcode; /* LAG_OPCODE_CONTINUATION between messages. */
  gboolean masked;
  gboolean in_payload;
  guint8 header_size;
  guint8 header[LAG_FRAME_MAX_HEADER];
  guint8 control[LAG_FRAME_MAX_CONTROL];
} LagFrameReader;

/* A server reads `masked` frames and a client unmasked ones; the other kind is malformed. */
void lag_frame_reader_init (LagFrameReader *self, gboolean masked, gsize max_message);
void lag_frame_reader_clear (LagFrameReader *self);

/* Takes the next piece out of `*data`, which is unmasked in place, and advances `*data` and
 * `*size`. Call it until it returns something other than LAG_FRAME_PIECE. */
LagFrameStatus
lag_frame_reader_next (LagFrameReader *self, guint8 **data, gsize *size, LagFramePiece *piece);

/* The same, but every piece is a whole message, copied only if it arrived in parts. */
LagFrameStatus lag_frame_reader_next_message (LagFrameReader *self,
                                              guint8 **data,
                                              gsize *size,
                                              LagFramePiece *piece);

/* Writes the header of an unfragmented frame and returns its size. `mask` is NULL for a server. */
gsize lag_frame_write_header (guint8 header[LAG_FRAME_MAX_HEADER],
                              LagOpcode opcode,
                              gsize payload_size,
                              const guint8 *mask);

/* Masks or unmasks `data`, which lies `offset` bytes into its frame's payload. */
void lag_frame_mask (guint8 *data, gsize size, const guint8 *mask, gsize offset);

/* Append a whole frame. A client's is `masked`, with a random key. */
void lag_frame_append (GByteArray *out,
                       LagOpcode opcode,
                       gconstpointer payload,
                       gsize size,
                       gboolean masked);
void lag_frame_append_close (GByteArray *out, guint code, const char *reason, gboolean masked);

/* The code of a Close frame, or LAG_CLOSE_NO_CODE. */
guint lag_frame_get_close_code (const LagFramePiece *piece);

/* The Sec-WebSocket-Accept value that answers a Sec-WebSocket-Key. */
char *lag_frame_dup_accept_key (const char *key);

G_END_DECLS
