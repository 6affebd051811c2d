/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/extender/lag-extender-service-private.h"

#include "server/extender/lag-bulk.h"
#include "server/extender/lag-session-table.h"
#include "server/extender/lag-udp-echo.h"
#include "server/io/lag-server-log.h"
#include "server/limits/lag-health.h"
#include "wire/lag-encoding.h"

#define WARNING_GAP_US G_TIME_SPAN_HOUR
#define MAX_PACE_BYTES_PER_S G_GUINT64_CONSTANT (100000000000)

static LagRefusal
read_ticket (const LagExtenderService *self,
             LagServerTicket *ticket,
             const char *text,
             const LagServerSettings *settings)
{
  LagClocks now = lag_clocks_read ();
  LagRefusal refusal = lag_server_ticket_read (ticket, text, settings->trusted_keys, now.unix_ms);

  return refusal == LAG_REFUSAL_NONE && lag_server_ticket_predates (ticket, self->started, now)
             ? LAG_REFUSAL_CLOCK
             : refusal;
}

/* A member that is no longer listed gets no clients, and so has no refusals to log. */
static void
warn_of_probe (LagExtenderService *self, LagHealth health)
{
  gint64 now_us = g_get_monotonic_time ();

  if (now_us < self->next_warning_us)
    return;

  self->next_warning_us = now_us + WARNING_GAP_US;
  lag_server_log (LOG_WARNING, "A coordinator's check of this server failed: %s",
                  lag_health_explain (health));
}

/* What would become of a client that came with the ticket in @text. */
static LagHealth
examine (LagExtenderService *self, const LagServerSettings *settings, const char *text)
{
  LagServerTicket ticket;
  LagRefusal refusal = read_ticket (self, &ticket, text, settings);
  LagHealth health;

  if (refusal == LAG_REFUSAL_NONE)
    return lag_health_examine (self->limits, settings);

  health = refusal == LAG_REFUSAL_TRUST   ? LAG_HEALTH_TRUST
           : refusal == LAG_REFUSAL_CLOCK ? LAG_HEALTH_CLOCK
                                          : LAG_HEALTH_KEY;
  warn_of_probe (self, health);
  return health;
}

/* A plain request is the protocol's health probe. It costs its source nothing, and spends no
 * ticket. */
static void
serve_probe (LagExtenderService *self, const LagServerSettings *settings, LagHttpRequest *request)
{
  const char *ticket = lag_http_request_get_header (request, LAG_HEADER_PROBE);
  g_autofree char *header = NULL;

  if (ticket != NULL)
    header = g_strdup_printf (LAG_HEADER_HEALTH ": %s\r\n",
                              lag_health_get_name (examine (self, settings, ticket)));
  lag_http_request_refuse (
      request, request->origin_admitted ? SOUP_STATUS_BAD_REQUEST : SOUP_STATUS_FORBIDDEN, header);
}

static void
serve_session_cb (gpointer data, LagHttpRequest *request)
{
  LagExtenderService *self = data;
  g_autoptr (LagServerSettings) settings = lag_live_settings_acquire (self->live);
  LagServerConnection *connection;
  LagServerTicket ticket;
  LagRefusal refusal;
  gint64 wait_ms = 0;

  if (!lag_http_request_wants_websocket (request))
    {
      serve_probe (self, settings, request);
      return;
    }

  if (self->limits->stopping)
    {
      lag_tally_refuse (&self->limits->tally, LAG_REFUSAL_STOPPING);
      lag_http_request_refuse_for_now (request, SOUP_STATUS_SERVICE_UNAVAILABLE,
                                       settings->config->times.busy_retry_ms);
      return;
    }

  if (!request->origin_admitted)
    refusal = LAG_REFUSAL_ORIGIN;
  else if ((wait_ms = lag_admission_spend (self->limits->admission, request->connection->source,
                                           LAG_RESOURCE_SESSION, g_get_monotonic_time ())) > 0)
    refusal = LAG_REFUSAL_HOURLY_SESSIONS;
  else
    refusal = read_ticket (self, &ticket, g_hash_table_lookup (request->query, "ticket"), settings);

  connection = lag_http_request_accept_websocket (request);
  lag_server_connection_shrink (connection);
  if (refusal == LAG_REFUSAL_NONE)
    lag_session_table_post_session (self, connection, &ticket);
  else
    lag_session_table_refuse_session (self, connection, refusal, wait_ms);
}

/* Succeeds for a parameter that is absent, too. */
static gboolean
read_optional (const LagHttpRequest *request, const char *name, guint64 max, guint64 *number)
{
  return !g_hash_table_contains (request->query, name) ||
         lag_http_request_get_number (request, name, max, number);
}

static void
serve_stream_cb (gpointer data, LagHttpRequest *request)
{
  LagStreamOrder order = { .request = request,
                           .is_upload = g_str_equal (request->path, LAG_PATH_UP) };
  guint64 transfer = G_MAXUINT64;
  guint64 index;

  if (!request->origin_admitted)
    lag_http_request_refuse (request, SOUP_STATUS_FORBIDDEN, NULL);
  else if (!lag_base64url_decode_exact (g_hash_table_lookup (request->query, "session"),
                                        order.session_id, sizeof order.session_id) ||
           !lag_http_request_get_number (request, "stream", LAG_WIRE_MAX_STREAMS - 1, &index) ||
           !read_optional (request, "transfer", LAG_WIRE_MAX_TRANSFER, &transfer) ||
           !read_optional (request, "pace", MAX_PACE_BYTES_PER_S, &order.pace_bytes_per_s) ||
           (order.is_upload && !lag_http_request_wants_websocket (request)))
    lag_http_request_refuse (request, SOUP_STATUS_BAD_REQUEST, NULL);
  else
    {
      order.index = (guint) index;
      order.transfer = transfer == G_MAXUINT64 ? LAG_WIRE_STOCK_TRANSFER : (int) transfer;
      lag_session_table_post_stream (data, &order);
    }
}

const LagHttpRoute lag_extender_routes[] = {
  { LAG_PATH_SESSION, "GET", serve_session_cb },
  { LAG_PATH_DOWN, "GET", serve_stream_cb, LAG_ROUTE_NEEDS_HTTP1 },
  { LAG_PATH_UP, "GET", serve_stream_cb, LAG_ROUTE_NEEDS_HTTP1 },
  { NULL },
};

static void
configure_cb (gpointer data)
{
  LagExtenderService *self = data;
  g_autoptr (LagServerSettings) settings = lag_live_settings_acquire (self->live);

  g_clear_pointer (&self->config, lag_server_config_free);
  self->config = lag_server_config_copy (settings->config);
}

void
lag_extender_service_configure (LagExtenderService *self)
{
  lag_reactor_post (self->control, configure_cb, self);
}

static void
dismiss_idle_cb (gpointer data)
{
  lag_session_table_dismiss_idle (((LagExtenderService *) data)->session_table,
                                  g_get_monotonic_time ());
}

void
lag_extender_service_dismiss_idle (LagExtenderService *self)
{
  lag_reactor_post (self->control, dismiss_idle_cb, self);
}

LagRefusal
lag_extender_service_claim_session (LagExtenderService *self, LagSource source)
{
  return lag_session_table_claim_session (self->session_table, source);
}

LagExtenderService *
lag_extender_service_new (LagLiveSettings *live,
                          LagLimits *limits,
                          LagReactor *front,
                          LagReactor *control,
                          LagWorkers *workers,
                          int udp_fd)
{
  g_autoptr (LagServerSettings) settings = lag_live_settings_acquire (live);
  LagExtenderService *self = g_new0 (LagExtenderService, 1);

  self->live = live;
  self->limits = limits;
  self->key = lag_key_ref (settings->key);
  self->started = lag_clocks_read ();
  self->front = front;
  self->control = control;
  self->bulk = lag_bulk_new (workers, control);
  self->config = lag_server_config_copy (settings->config);
  self->session_table = lag_session_table_new (self);
  if (udp_fd >= 0)
    self->udp = lag_udp_echo_new (self, udp_fd);
  return self;
}

void
lag_extender_service_close (LagExtenderService *self)
{
  g_clear_pointer (&self->udp, lag_udp_echo_free);

  /* A closing session still calls on the table. */
  lag_session_table_free (self->session_table);
  self->session_table = NULL;
}

void
lag_extender_service_free (LagExtenderService *self)
{
  lag_bulk_free (self->bulk);
  lag_server_config_free (self->config);
  lag_key_unref (self->key);
  g_free (self);
}
