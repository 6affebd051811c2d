/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/host/lag-host.h"

#include <math.h>
#include "client/host/lag-cpu.h"
#include "client/host/lag-gateway.h"
#include "client/host/lag-route.h"
#include "measure/lag-text.h"

#define SAMPLE_PERIOD_MS 500.0

/* The run's clock goes on during a suspend and the monotonic one does not. A process that was
 * stopped or frozen shows on both, as a long gap between ticks. */
#define SLEEP_MS 250.0
#define FREEZE_MS 4000.0

struct _LagHost
{
  LagContext *context;
  const LagOptions *options;
  LagRecording *recording;
  char *secret;

  double ticked_ms;
  double clock_offset_ms;
  double sampled_ms;
  LagCpuMeter *cpu;

  GInetAddress *server;
  LagRoute route;
  LagInterface interface;
  LagGateway *gateway;
};

static double
get_clock_offset_ms (LagHost *self)
{
  return lag_context_now_ms (self->context) - (double) g_get_monotonic_time () / 1000;
}

LagHost *
lag_host_new (LagContext *context, LagRecording *recording, const char *secret)
{
  LagHost *self = g_new0 (LagHost, 1);

  self->context = lag_context_ref (context);
  self->options = lag_context_get_options (context);
  self->recording = recording;
  self->secret = g_strdup (secret);
  self->ticked_ms = NAN;
  self->clock_offset_ms = get_clock_offset_ms (self);
  self->sampled_ms = -INFINITY;
  self->cpu = lag_cpu_meter_new ();
  return self;
}

void
lag_host_free (LagHost *self)
{
  g_clear_pointer (&self->gateway, lag_gateway_free);
  g_clear_object (&self->server);
  lag_cpu_meter_free (self->cpu);
  lag_context_unref (self->context);
  g_free (self->secret);
  g_free (self);
}

static void
adopt_route (LagHost *self, const LagRoute *route)
{
  static const double intervals_ms[LAG_N_TESTS] = {
    [LAG_TEST_WORLD] = 250,
    [LAG_TEST_BUFFERBLOAT] = 100,
    [LAG_TEST_HOUSEHOLD] = 100,
    [LAG_TEST_MONITOR] = 250,
  };
  g_autoptr (GSocketAddress) gateway = lag_route_dup_gateway (route, LAG_GATEWAY_PORT);
  LagRecording *recording = self->recording;

  self->route = *route;
  lag_interface_read (&self->interface, route->ifindex);
  recording->medium = self->interface.medium;
  g_free (recording->interface);
  recording->interface = lag_text_clean (self->interface.name, IF_NAMESIZE);
  g_free (recording->connection);
  recording->connection = lag_route_dup_id (route, &self->interface, self->secret);

  /* A tunnel's next hop is its far end, which is not the user's router. */
  g_clear_pointer (&self->gateway, lag_gateway_free);
  if (gateway != NULL && self->interface.medium != LAG_MEDIUM_TUNNEL)
    self->gateway = lag_gateway_new (self->context, gateway, intervals_ms[self->options->test]);
}

/* Returns whether the route to the same server has changed. No route at all is an outage. */
static gboolean
follow_route (LagHost *self, GSocketAddress *remote)
{
  GInetAddress *server = g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (remote));
  gboolean same_server = self->server != NULL && g_inet_address_equal (self->server, server);
  LagRoute route;

  g_set_object (&self->server, server);
  if (!lag_route_find (&route, remote, self->options->interface) ||
      lag_route_equal (&route, &self->route))
    return FALSE;

  adopt_route (self, &route);
  return same_server;
}

static void
take_sample (LagHost *self, double now_ms)
{
  LagHostSample sample = { .time_ms = now_ms, .interface_mbps = { NAN, NAN } };
  LagInterface before = self->interface;
  double span_ms = now_ms - self->sampled_ms;

  lag_cpu_meter_read (self->cpu, span_ms, &sample);

  /* Loopback counts every byte both ways, along with all other local traffic. */
  if (self->route.ifindex != 0 && lag_interface_read (&self->interface, self->route.ifindex) &&
      before.medium != LAG_MEDIUM_LOOPBACK && before.name[0] != '\0')
    for (guint i = 0; i < LAG_N_DIRECTIONS; i++)
      if (self->interface.bytes[i] >= before.bytes[i])
        sample.interface_mbps[i] =
            (double) (self->interface.bytes[i] - before.bytes[i]) * 8 / (span_ms * 1000);

  if (isfinite (span_ms))
    g_array_append_val (self->recording->host_samples, sample);
  self->sampled_ms = now_ms;
}

gboolean
lag_host_tick (LagHost *self, double now_ms, GSocketAddress *remote, LagMark *interruption)
{
  double offset_ms = get_clock_offset_ms (self);
  double gap_ms = now_ms - self->ticked_ms;
  gboolean slept =
      (gap_ms > SLEEP_MS && offset_ms > self->clock_offset_ms + SLEEP_MS) || gap_ms > FREEZE_MS;

  *interruption =
      (LagMark){ .kind = LAG_MARK_SUSPEND, .start_ms = self->ticked_ms, .end_ms = now_ms };
  self->clock_offset_ms = offset_ms;
  self->ticked_ms = now_ms;
  if (slept)
    return TRUE;

  if (self->gateway != NULL)
    lag_gateway_tick (self->gateway, now_ms, &self->recording->gateway);
  if (now_ms < self->sampled_ms + SAMPLE_PERIOD_MS)
    return FALSE;

  interruption->kind = LAG_MARK_ROUTE_CHANGE;
  interruption->start_ms = self->sampled_ms;
  take_sample (self, now_ms);
  return remote != NULL && !self->options->simulated && follow_route (self, remote);
}

gboolean
lag_host_is_lan (LagHost *self, GSocketAddress *remote)
{
  LagInterface interface;
  LagRoute route;

  return !self->options->simulated && lag_route_find (&route, remote, self->options->interface) &&
         lag_interface_read (&interface, route.ifindex) &&
         lag_route_is_lan (&route, interface.medium,
                           g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (remote)));
}
