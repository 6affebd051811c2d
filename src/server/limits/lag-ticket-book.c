/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/limits/lag-ticket-book.h"

#include <openssl/crypto.h>

#include "base/lag-json.h"
#include "wire/lag-encoding.h"
#include "wire/lag-jws.h"

#define CLOCK_SKEW_MS (5 * 60 * 1000)

/* A ticket is read on one thread, and spent later on another. */
#define KEPT_AFTER_EXPIRY_MS 60000

#define MAX_TICKET_LENGTH 1024
#define MAX_TIME_MS (G_GINT64_CONSTANT (1) << 52)

struct _LagTicketBook
{
  gint64 oldest_known_ms;
  guint capacity;
  GHashTable *ids;
  GQueue spent; /* Of LagServerTicket, oldest first. */
};

char *
lag_server_ticket_issue (const LagKey *coordinator,
                         const char *member_key,
                         gint64 now_ms,
                         gint64 life_ms)
{
  g_autoptr (LagJsonWriter) json = lag_json_writer_new (FALSE);
  g_autofree char *id_text = NULL;
  g_autofree char *payload = NULL;
  guint8 id[LAG_WIRE_SECRET_SIZE];

  lag_random_bytes (id, sizeof id);
  id_text = lag_base64url_encode (id, sizeof id);

  lag_json_begin_object (json, NULL);
  lag_json_put_string (json, "jti", id_text);
  lag_json_put_string (json, "iss", lag_key_get_hex (coordinator));
  lag_json_put_string (json, "aud", member_key);
  lag_json_put_int (json, "issuedMs", now_ms);
  lag_json_put_int (json, "expiresMs", now_ms + life_ms);
  lag_json_end_object (json);
  payload = lag_json_writer_steal (json);

  return lag_jws_sign (coordinator, LAG_JWS_TYPE_TICKET, payload);
}

static const LagKey *
find_key (GPtrArray *keys, const char *hex)
{
  for (guint i = 0; i < keys->len; i++)
    if (g_str_equal (hex, lag_key_get_hex (keys->pdata[i])))
      return keys->pdata[i];

  return NULL;
}

LagRefusal
lag_server_ticket_read (LagServerTicket *self,
                        const char *text,
                        GPtrArray *trusted_keys,
                        gint64 now_ms)
{
  const LagKey *own = trusted_keys->pdata[0];
  g_autoptr (JsonObject) claimed =
      text != NULL && strlen (text) <= MAX_TICKET_LENGTH ? lag_jws_peek (text) : NULL;
  const char *issuer_hex = lag_json_get_string (claimed, "iss");
  g_autoptr (JsonObject) claims = NULL;
  const LagKey *issuer;

  if (issuer_hex == NULL)
    return LAG_REFUSAL_TICKET;

  /* The issuer only picks the key, so that a bad ticket costs one verification. */
  issuer = find_key (trusted_keys, issuer_hex);
  if (issuer == NULL)
    return LAG_REFUSAL_TRUST;

  claims = lag_jws_verify (text, issuer, LAG_JWS_TYPE_TICKET, NULL);
  if (g_strcmp0 (lag_json_get_string (claims, "aud"), lag_key_get_hex (own)) != 0 ||
      !lag_base64url_decode_exact (lag_json_get_string (claims, "jti"), self->id,
                                   sizeof self->id) ||
      !lag_json_get_int (claims, "issuedMs", 0, MAX_TIME_MS, &self->issued_ms) ||
      !lag_json_get_int (claims, "expiresMs", 0, MAX_TIME_MS, &self->expires_ms))
    return LAG_REFUSAL_TICKET;

  if (issuer != own)
    self->expires_ms += CLOCK_SKEW_MS;
  return self->issued_ms <= now_ms + CLOCK_SKEW_MS && now_ms < self->expires_ms ? LAG_REFUSAL_NONE
                                                                                : LAG_REFUSAL_CLOCK;
}

LagClocks
lag_clocks_read (void)
{
  return (LagClocks){ g_get_real_time () / 1000, g_get_monotonic_time () / 1000 };
}

gboolean
lag_server_ticket_predates (const LagServerTicket *self, LagClocks start, LagClocks now)
{
  return self->issued_ms <
         MIN (start.unix_ms, now.unix_ms - (now.monotonic_ms - start.monotonic_ms));
}

guint
lag_secret_hash (gconstpointer secret)
{
  guint hash;

  memcpy (&hash, secret, sizeof hash);

  return hash;
}

gboolean
lag_secret_equal (gconstpointer secret, gconstpointer other)
{
  return CRYPTO_memcmp (secret, other, LAG_WIRE_SECRET_SIZE) == 0;
}

LagTicketBook *
lag_ticket_book_new (guint capacity)
{
  LagTicketBook *self = g_new0 (LagTicketBook, 1);

  self->capacity = capacity;
  self->ids = g_hash_table_new (lag_secret_hash, lag_secret_equal);

  return self;
}

void
lag_ticket_book_free (LagTicketBook *self)
{
  g_hash_table_unref (self->ids);
  g_queue_clear_full (&self->spent, g_free);
  g_free (self);
}

LagTicketStanding
lag_ticket_book_check (const LagTicketBook *self, const LagServerTicket *ticket)
{
  if (g_hash_table_contains (self->ids, ticket->id))
    return LAG_TICKET_SPENT;

  return ticket->issued_ms < self->oldest_known_ms ? LAG_TICKET_TOO_OLD : LAG_TICKET_FRESH;
}

void
lag_ticket_book_spend (LagTicketBook *self, const LagServerTicket *ticket, gint64 now_ms)
{
  LagServerTicket *copy = g_memdup2 (ticket, sizeof *ticket);
  LagServerTicket *oldest;

  while (
      (oldest = g_queue_peek_head (&self->spent)) != NULL &&
      (oldest->expires_ms + KEPT_AFTER_EXPIRY_MS <= now_ms || self->spent.length >= self->capacity))
    {
      if (oldest->expires_ms + KEPT_AFTER_EXPIRY_MS > now_ms)
        self->oldest_known_ms = MAX (self->oldest_known_ms, oldest->issued_ms + 1);
      g_hash_table_remove (self->ids, oldest->id);
      g_free (g_queue_pop_head (&self->spent));
    }

  g_queue_push_tail (&self->spent, copy);
  g_hash_table_add (self->ids, copy->id);
}
