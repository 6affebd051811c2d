/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

#include "wire/lag-member.h"

G_BEGIN_DECLS

#define LAG_UUID_SIZE 37
#define LAG_ROSTER_SAMPLE_SIZE 64

/* A fleet's member, and what its health checks have found. */
typedef struct
{
  const LagMember *member;
  char id[LAG_UUID_SIZE];
  guint failures;        /* Health checks in a row. */
  GInetAddress *address; /* Its literal address, or the one it last answered from; nullable. */
} LagRosterEntry;

/* The members that a coordinator hands out. */
typedef struct _LagRoster LagRoster;

/* Takes a reference to @members, an array of LagMember. What @previous (nullable) knew about a
 * member that has not moved is kept. */
LagRoster *lag_roster_new (GPtrArray *members, const LagRoster *previous);
void lag_roster_free (LagRoster *self);

guint lag_roster_get_size (const LagRoster *self);
LagRosterEntry *lag_roster_get (const LagRoster *self, guint index);
LagRosterEntry *lag_roster_find (const LagRoster *self, const char *id);

/* The healthy entries, or the others. Of more than LAG_ROSTER_SAMPLE_SIZE it takes a random member
 * of each country in rounds. The array does not own them. */
GPtrArray *lag_roster_sample (const LagRoster *self, gboolean healthy);

/* One failed check can be a lost packet; two in a row is a dead member. */
gboolean lag_roster_entry_is_healthy (const LagRosterEntry *entry);

/* A UUID that depends only on @text, so that every copy of a coordinator gives the same. */
void lag_roster_derive_id (const char *text, char id[LAG_UUID_SIZE]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagRoster, lag_roster_free)

G_END_DECLS
