/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-keystream.h"

#include <openssl/evp.h>
#include <string.h>

#define AES_BLOCK 16

/* Small enough for input and output to stay in the first-level cache together. */
#define STEP_SIZE 8192

struct _LagKeystream
{
  EVP_CIPHER_CTX *cipher;
  guint64 number;
};

static const guint8 zeros[STEP_SIZE];

guint64
lag_keystream_number (int transfer, guint stream)
{
  return (guint64) (transfer + 1) * LAG_WIRE_MAX_STREAMS + stream;
}

LagKeystream *
lag_keystream_new (const guint8 key[LAG_WIRE_SECRET_SIZE], guint64 number)
{
  LagKeystream *self = g_new (LagKeystream, 1);

  self->cipher = EVP_CIPHER_CTX_new ();
  self->number = number;
  if (self->cipher == NULL ||
      !EVP_EncryptInit_ex (self->cipher, EVP_aes_128_ctr (), NULL, key, NULL))
    g_error ("OpenSSL has no AES-128-CTR");

  lag_keystream_seek (self, 0);
  return self;
}

void
lag_keystream_free (LagKeystream *self)
{
  EVP_CIPHER_CTX_free (self->cipher);
  g_free (self);
}

void
lag_keystream_seek (LagKeystream *self, guint64 offset)
{
  const guint64 counter[] = { GUINT64_TO_BE (self->number), GUINT64_TO_BE (offset / AES_BLOCK) };
  guint8 skipped[AES_BLOCK];

  EVP_EncryptInit_ex (self->cipher, NULL, NULL, NULL, (const guint8 *) counter);
  lag_keystream_fill (self, skipped, offset % AES_BLOCK);
}

void
lag_keystream_fill (LagKeystream *self, guint8 *data, gsize size)
{
  for (gsize done = 0; done < size; done += STEP_SIZE)
    {
      int written;

      EVP_EncryptUpdate (self->cipher, data + done, &written, zeros,
                         (int) MIN (size - done, STEP_SIZE));
    }
}

gboolean
lag_keystream_matches (LagKeystream *self, const guint8 *data, gsize size)
{
  guint8 expected[STEP_SIZE];
  gboolean matches = TRUE;

  for (gsize done = 0; done < size; done += STEP_SIZE)
    {
      gsize step = MIN (size - done, STEP_SIZE);

      lag_keystream_fill (self, expected, step);
      matches &= memcmp (expected, data + done, step) == 0;
    }

  return matches;
}
