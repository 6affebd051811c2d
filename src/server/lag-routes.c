/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-routes.h"

#include "server/lag-hub.h"
#include "server/lag-origin.h"
#include "server/lag-server-api.h"
#include "wire/lag-encoding.h"

#define MAX_ORIGIN_LENGTH 300
#define MAX_PACE_BYTES_PER_S G_GUINT64_CONSTANT (100000000000)

static gboolean
can_echo (const char *origin)
{
  for (const char *each = origin; *each != '\0'; each++)
    if (!g_ascii_isgraph (*each))
      return FALSE;

  return strlen (origin) <= MAX_ORIGIN_LENGTH;
}

static gboolean
admit_origin (const LagServer *server, LagInbound *request)
{
  const char *origin = lag_inbound_get_header (request, "Origin");
  GStrv origins = server->config->origins;

  if (origins != NULL && !lag_origin_is_listed (origins, origin))
    return FALSE;

  if (origin != NULL && can_echo (origin))
    request->origin = origin;

  return TRUE;
}

static void
serve_session (LagServer *server, LagInbound *request, gboolean origin_admitted)
{
  const char *text = g_hash_table_lookup (request->query, "ticket");
  LagServerTicket ticket;
  gboolean valid = FALSE;
  gint64 wait_ms = 0;
  LagPeer *peer;

  /* A plain request is the protocol's health probe, and costs its source nothing. */
  if (!lag_inbound_wants_websocket (request))
    {
      lag_inbound_refuse (request,
                          origin_admitted ? SOUP_STATUS_BAD_REQUEST : SOUP_STATUS_FORBIDDEN, NULL);
      return;
    }

  if (origin_admitted)
    wait_ms = lag_admission_spend (server->admission, request->peer->source, LAG_RESOURCE_SESSION,
                                   g_get_monotonic_time ());
  if (origin_admitted && wait_ms == 0)
    valid = lag_server_ticket_read (&ticket, text, server->trusted_keys,
                                    g_get_real_time () / LAG_US_PER_MS);

  peer = lag_inbound_accept_websocket (request);
  if (valid)
    lag_hub_post_session (peer, &ticket);
  else if (wait_ms > 0)
    lag_hub_refuse_session (peer, "sessions", wait_ms);
  else
    lag_hub_refuse_session (peer, origin_admitted ? "ticket" : "origin", 0);
}

/* The limit comes before any look at a token, so a source that is over it learns nothing. */
static void
serve_coordinator (LagServer *server, LagInbound *request)
{
  gint64 wait_ms = lag_admission_spend (server->admission, request->peer->source,
                                        LAG_RESOURCE_REQUEST, g_get_monotonic_time ());

  if (wait_ms > 0)
    {
      server->refused[LAG_RESOURCE_REQUEST]++;
      lag_inbound_refuse_for_now (request, LAG_HTTP_TOO_MANY_REQUESTS, wait_ms);
    }
  else
    lag_server_api_serve (server, request);
}

/* Succeeds for a parameter that is absent, too. */
static gboolean
read_optional (const LagInbound *request, const char *name, guint64 max, guint64 *number)
{
  return !g_hash_table_contains (request->query, name) ||
         lag_inbound_get_number (request, name, max, number);
}

static void
serve_stream (LagInbound *request)
{
  LagStreamOrder order = { .request = request,
                           .is_upload = g_str_equal (request->path, LAG_PATH_UP) };
  guint64 transfer = G_MAXUINT64;
  guint64 index;

  if (!lag_base64url_decode_exact (g_hash_table_lookup (request->query, "session"),
                                   order.session_id, sizeof order.session_id) ||
      !lag_inbound_get_number (request, "stream", LAG_WIRE_MAX_STREAMS - 1, &index) ||
      !read_optional (request, "transfer", LAG_WIRE_MAX_TRANSFER, &transfer) ||
      !read_optional (request, "pace", MAX_PACE_BYTES_PER_S, &order.pace_bytes_per_s) ||
      (order.is_upload && !lag_inbound_wants_websocket (request)))
    {
      lag_inbound_refuse (request, SOUP_STATUS_BAD_REQUEST, NULL);
      return;
    }

  order.index = (guint) index;
  order.transfer = transfer == G_MAXUINT64 ? LAG_WIRE_STOCK_TRANSFER : (int) transfer;
  lag_hub_post_stream (&order);
}

static gboolean
is_extender_path (const char *path)
{
  return g_str_equal (path, LAG_PATH_SESSION) || g_str_equal (path, LAG_PATH_DOWN) ||
         g_str_equal (path, LAG_PATH_UP);
}

/* Answers a browser's preflight, or a request with the wrong method. */
static void
serve_other_method (LagInbound *request, const char *method, gboolean origin_admitted)
{
  g_autofree char *headers = NULL;

  if (!g_str_equal (request->method, "OPTIONS"))
    {
      headers = g_strdup_printf ("Allow: %s, OPTIONS\r\n", method);
      lag_inbound_refuse (request, SOUP_STATUS_METHOD_NOT_ALLOWED, headers);
    }
  else if (origin_admitted)
    {
      headers = g_strdup_printf (
          "Access-Control-Allow-Methods: %s\r\nAccess-Control-Max-Age: 600\r\n"
          "Access-Control-Allow-Headers: Authorization, Content-Type, X-Lag-Client\r\n",
          method);
      lag_inbound_refuse (request, SOUP_STATUS_NO_CONTENT, headers);
    }
  else
    lag_inbound_refuse (request, SOUP_STATUS_FORBIDDEN, NULL);
}

void
lag_routes_serve (LagServer *server, LagInbound *request)
{
  gboolean origin_admitted = admit_origin (server, request);
  gboolean is_extender = is_extender_path (request->path);
  const char *method = is_extender ? "GET" : lag_server_api_get_method (request->path);

  if (method == NULL || (!is_extender && !server->config->coordinator))
    lag_inbound_refuse (request, SOUP_STATUS_NOT_FOUND, NULL);
  else if (is_extender && g_bytes_get_size (request->body) > 0)
    lag_inbound_refuse (request, SOUP_STATUS_BAD_REQUEST, NULL);
  else if (!g_str_equal (request->method, method))
    serve_other_method (request, method, origin_admitted);
  else if (!is_extender)
    serve_coordinator (server, request);
  else if (g_str_equal (request->path, LAG_PATH_SESSION))
    serve_session (server, request, origin_admitted);
  else if (!origin_admitted)
    lag_inbound_refuse (request, SOUP_STATUS_FORBIDDEN, NULL);
  else
    serve_stream (request);
}
