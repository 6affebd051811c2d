/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/extender/lag-listing.h"
#include "client/http/lag-http-server.h"
#include "fuzz.h"
#include "base/lag-json.h"
#include "wire/lag-protocol.h"

/* The input is tried as a coordinator's reply to every route, and as a responsiveness
 * configuration. */
int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  g_autoptr (LagAddress) coordinator = lag_address_parse ("[fe80::1%lo]:8443", NULL);
  g_autoptr (JsonObject) reply = NULL;
  g_autoptr (LagListing) listing = NULL;
  g_autoptr (LagTicket) ticket = NULL;
  g_autoptr (LagHttpServer) server = NULL;
  g_autoptr (GError) refusal = NULL;
  g_autofree char *token = NULL;
  g_auto (LagVisitor) visitor = { 0 };
  gint64 lifetime_s;

  fuzz_make_warnings_fatal ();
  reply = lag_json_parse_object ((const char *) data, size, size, NULL);
  if (reply == NULL)
    return 0;

  listing = lag_listing_read (reply, coordinator);
  if (listing != NULL)
    g_assert_cmpuint (g_hash_table_size (listing->addresses), ==,
                      listing->candidates->len + listing->unhealthy->len);

  ticket = lag_ticket_read (reply, 0, coordinator);
  if (ticket != NULL)
    {
      g_assert_cmpuint (MAX (ticket->max_ms[LAG_DOWN], ticket->max_ms[LAG_UP]), <=, 8000);
      g_assert_cmpuint (ticket->max_streams, <=, LAG_WIRE_MAX_STREAMS);
    }

  refusal = lag_listing_read_refusal (reply, "coordinator");
  g_assert_true (refusal == NULL || g_utf8_validate (refusal->message, -1, NULL));
  g_assert_cmpint (lag_error_get_retry_after_ms (refusal), >=, 0);

  token = lag_listing_read_guest (reply, 1800000000, &lifetime_s);
  g_assert_cmpint (lifetime_s, >=, 0);
  lag_listing_read_visitor (reply, &visitor);

  server = lag_http_server_new_responsiveness (reply, "host", "https://host/", NULL, NULL);
  if (server != NULL)
    {
      const char *host = lag_http_server_get_host (server);

      g_assert_cmpstr (host, !=, "");
      g_assert_cmpint (g_ascii_strcasecmp (host, g_uri_get_host (server->upload)), ==, 0);
    }
  return 0;
}
