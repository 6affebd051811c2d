/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>

G_BEGIN_DECLS

/* A plain HTTP server on loopback that plays scripts. By default it is a coordinator that lists
 * itself as its only extender.
 *
 * A script is steps separated by "|", in which ' stands for " and PORT for the port:
 *
 *   json TEXT    answer 200 with this body       upgrade      accept the WebSocket
 *   raw TEXT     write these bytes               send TEXT    send a text message
 *   await TEXT   read up to a message with this  close CODE   send a Close frame
 *   pour COUNT   write this many KiB, slowly     sip          read slowly until the end
 *   stay         read nothing from now on        join         wait until a "sip" has had data
 *
 * The connection closes after the last step. */
typedef struct _Mock Mock;

Mock *mock_new (void);
void mock_free (Mock *self);

guint16 mock_get_port (Mock *self);
const char *mock_get_url (Mock *self);

/* Requests whose first line begins with `prefix` play these scripts in turn, and then repeat the
 * last. It replaces what was set for that prefix. */
void mock_on (Mock *self, const char *prefix, const char *script, ...) G_GNUC_NULL_TERMINATED;

/* How often this text has been in a request or in an awaited socket's messages. */
guint mock_count (Mock *self, const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Mock, mock_free)

G_END_DECLS
