/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-metrics.h"

static char *
format_metrics (const LagServerStats *stats)
{
  const struct
  {
    const char *name;
    guint64 value;
    const char *help;
  } metrics[] = {
#define METRIC(field, help) { #field, stats->field, help }
    METRIC (connections, "Open TCP connections."),
    METRIC (sessions, "Open sessions."),
    METRIC (loads, "Loads and leases that are running."),
    METRIC (sessions_total, "Sessions admitted."),
    METRIC (loads_total, "Loads and leases granted."),
    METRIC (refused_connections_total, "Connections refused by a limit or the allow list."),
    METRIC (refused_requests_total, "Requests to the coordinator that were told to wait."),
    METRIC (refused_sessions_total, "Sessions refused for their origin, their ticket or a limit."),
    METRIC (refused_loads_total, "Requests for a load that were told to wait."),
    METRIC (sent_bytes_total, "Download payload handed to the kernel."),
    METRIC (received_bytes_total, "Upload payload received."),
    METRIC (bytes_today, "Load data that counts against the daily budget, since 00:00 UTC."),
    METRIC (members, "Members in the fleet file."),
    METRIC (healthy_members, "Members that are listed to clients."),
#undef METRIC
  };
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (metrics); i++)
    {
      const char *name = metrics[i].name;

      g_string_append_printf (text,
                              "# HELP lagsight_%s %s\n# TYPE lagsight_%s %s\n"
                              "lagsight_%s %" G_GUINT64_FORMAT "\n",
                              name, metrics[i].help, name,
                              g_str_has_suffix (name, "_total") ? "counter" : "gauge", name,
                              metrics[i].value);
    }

  return g_string_free (text, FALSE);
}

static void
answer_healthy_cb (gpointer request)
{
  lag_inbound_reply (request, SOUP_STATUS_OK, "text/plain", "ok\n");
}

void
lag_metrics_serve (LagServer *server, LagInbound *request)
{
  g_autofree char *text = NULL;
  LagServerStats stats;

  if (!g_str_equal (request->method, "GET"))
    lag_inbound_refuse (request, SOUP_STATUS_METHOD_NOT_ALLOWED, "Allow: GET\r\n");
  else if (g_str_equal (request->path, "/healthz"))
    {
      /* The answer comes from the control thread, which shows that both threads are turning. */
      lag_reactor_post (server->control, answer_healthy_cb, request);
    }
  else if (g_str_equal (request->path, "/metrics"))
    {
      lag_server_get_stats (server, &stats);
      text = format_metrics (&stats);
      lag_inbound_reply (request, SOUP_STATUS_OK, "text/plain; version=0.0.4", text);
    }
  else
    lag_inbound_refuse (request, SOUP_STATUS_NOT_FOUND, NULL);
}
