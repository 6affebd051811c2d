/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/limits/lag-tally.h"
#include "wire/lag-key.h"
#include "wire/lag-protocol.h"

G_BEGIN_DECLS

/* A coordinator's signed permission to open one session on one server. Times are Unix time. */
typedef struct
{
  guint8 id[LAG_WIRE_SECRET_SIZE];
  gint64 issued_ms;
  gint64 expires_ms; /* As read, it includes the allowance for another host's clock. */
} LagServerTicket;

char *lag_server_ticket_issue (const LagKey *coordinator,
                               const char *member_key,
                               gint64 now_ms,
                               gint64 life_ms);

/* LAG_REFUSAL_NONE if one of @trusted_keys signed the ticket for the first of them, which is the
 * server's own, and it has not expired. */
LagRefusal lag_server_ticket_read (LagServerTicket *self,
                                   const char *text,
                                   GPtrArray *trusted_keys,
                                   gint64 now_ms);

typedef struct
{
  gint64 unix_ms;
  gint64 monotonic_ms;
} LagClocks;

LagClocks lag_clocks_read (void);

/* Whether it was issued before the server started, and so may have been spent on an earlier one. A
 * clock that was fast at the start, and has been set back since, shuts nobody out. */
gboolean lag_server_ticket_predates (const LagServerTicket *self, LagClocks start, LagClocks now);

/* The tickets that were spent since the start. It cannot vouch for one as old as any that it had to
 * forget. */
typedef struct _LagTicketBook LagTicketBook;

typedef enum
{
  LAG_TICKET_FRESH,
  LAG_TICKET_SPENT,
  LAG_TICKET_TOO_OLD,
} LagTicketStanding;

LagTicketBook *lag_ticket_book_new (guint capacity);
void lag_ticket_book_free (LagTicketBook *self);

LagTicketStanding lag_ticket_book_check (const LagTicketBook *self, const LagServerTicket *ticket);
void lag_ticket_book_spend (LagTicketBook *self, const LagServerTicket *ticket, gint64 now_ms);

/* For tables whose keys are LAG_WIRE_SECRET_SIZE random bytes. */
guint lag_secret_hash (gconstpointer secret);
gboolean lag_secret_equal (gconstpointer secret, gconstpointer other);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagTicketBook, lag_ticket_book_free)

G_END_DECLS
