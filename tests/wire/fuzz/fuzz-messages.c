/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <string.h>

#include "fuzz.h"
#include "wire/lag-message.h"

typedef gboolean (*Parse) (LagMessage *self, const guint8 *text, gsize size, GError **error);

/* Whatever is accepted can be written, and is then accepted as the same kind of message. */
static void
check (Parse parse, const guint8 *data, gsize size)
{
  g_auto (LagMessage) message = { 0 };
  g_auto (LagMessage) again = { 0 };
  g_autofree char *json = NULL;

  if (!parse (&message, data, size, NULL) || message.type == LAG_MESSAGE_UNKNOWN)
    return;

  json = lag_message_to_json (&message);
  g_assert_true (parse (&again, (const guint8 *) json, strlen (json), NULL));
  g_assert_cmpint (again.type, ==, message.type);
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  fuzz_make_warnings_fatal ();
  check (lag_message_parse_from_client, data, size);
  check (lag_message_parse_from_server, data, size);
  return 0;
}
