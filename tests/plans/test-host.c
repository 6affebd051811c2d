/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "client/core/lag-timer-source.h"
#include "client/transport/lag-proxy.h"
#include "lag-script.h"
#include "client/instruments/lag-instruments.h"
#include "client/transport/lag-host-pinger.h"
#include "client/transport/lag-route.h"
#include "config/lag-state.h"

static LagContext *
new_context (gboolean simulated)
{
  g_autoptr (LagOptions) options = lag_options_new (LAG_TEST_BUFFERBLOAT);

  options->simulated = simulated;
  return lag_context_new (options);
}

/* A TCP port on loopback that refuses connections until it is made to listen. */
static GSocket *
bind_port (GSocketAddress **address)
{
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  GSocket *socket = g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, 0, NULL);

  g_assert_true (g_socket_bind (socket, any_port, FALSE, NULL));
  *address = g_socket_get_local_address (socket, NULL);
  return socket;
}

static void
test_host_ping (void)
{
  g_autoptr (LagContext) context = new_context (FALSE);
  g_autoptr (LagHostPinger) pinger = lag_host_pinger_new (context);
  g_autoptr (GSocketAddress) address = NULL;
  g_autoptr (GSocket) socket = bind_port (&address);

  for (gboolean listening = FALSE; listening <= TRUE; listening++)
    {
      LagHostPing ping;

      g_assert_true (!listening || g_socket_listen (socket, NULL));
      g_assert_true (lag_host_pinger_send (pinger, LAG_HOST_PING_TCP, address, socket));
      while (!lag_host_pinger_pop (pinger, &ping))
        g_usleep (1000);
      g_assert_true (ping.tag == socket);
      g_assert_cmpfloat (ping.rtt_ms, >=, 0);
      g_assert_cmpint (ping.refused, ==, !listening);
    }
}

/* Whether or not ICMP sockets are allowed here, some way gets an answer from loopback. */
static void
test_gateway (void)
{
  g_autoptr (LagContext) context = new_context (FALSE);
  g_autoptr (LagRecording) recording = lag_recording_new (LAG_TEST_BUFFERBLOAT);
  LagScene scene = { context, recording, "secret", 100, .route = { 1, { { 127, 0, 0, 1 }, 4 } } };
  g_autoptr (LagInstruments) instruments = lag_instruments_new (&scene);
  GArray *pings = recording->gateway.pings;

  while (pings->len < 3)
    {
      lag_instruments_tick (instruments, lag_context_now_ms (context), NULL);
      g_usleep (10000);
    }

  g_assert_cmpint (g_array_index (pings, LagPing, 0).kind, ==, LAG_PING_GATEWAY);
  g_assert_cmpint (g_array_index (pings, LagPing, 0).fate, ==, LAG_FATE_ANSWERED);
  g_assert_cmpfloat (g_array_index (pings, LagPing, 0).rtt_ms, >=, 0);
}

static void
test_loopback (gconstpointer simulated)
{
  g_autoptr (LagContext) context = new_context (simulated != NULL);
  g_autoptr (LagRecording) recording = lag_recording_new (LAG_TEST_BUFFERBLOAT);
  LagScene scene = { context, recording, "secret", 100 };
  g_autoptr (LagInstruments) instruments = lag_instruments_new (&scene);
  g_autoptr (GSocketAddress) address = g_inet_socket_address_new_from_string ("127.0.0.1", 1);

  for (guint now_ms = 0; now_ms <= 2000; now_ms += 100)
    {
      lag_instruments_tick (instruments, now_ms, address);
      g_assert_false (scene.interrupted);
    }

  g_assert_cmpstr (recording->interface, ==, simulated != NULL ? NULL : "lo");
  g_assert_cmpint (recording->medium, ==,
                   simulated != NULL ? LAG_MEDIUM_UNKNOWN : LAG_MEDIUM_LOOPBACK);
  g_assert_cmpuint (recording->gateway.pings->len, ==, 0);
  g_assert_cmpuint (recording->host_samples->len, ==, 4);
  g_assert_true (
      isnan (g_array_index (recording->host_samples, LagHostSample, 3).interface_mbps[LAG_DOWN]));

  lag_instruments_tick (instruments, 62000, address);
  g_assert_true (scene.interrupted);
  g_assert_cmpint (scene.interruption.kind, ==, LAG_MARK_SUSPEND);
  g_assert_cmpfloat (scene.interruption.start_ms, ==, 2000);
  g_assert_cmpfloat (scene.interruption.end_ms, ==, 62000);
}

static void
test_lan (void)
{
  static const struct
  {
    const char *address;
    LagMedium medium;
    gboolean routed, lan;
  } cases[] = {
    { "192.168.1.5", LAG_MEDIUM_WIRELESS, FALSE, TRUE },
    { "10.1.2.3", LAG_MEDIUM_WIRED, TRUE, FALSE },
    { "10.1.2.3", LAG_MEDIUM_UNKNOWN, FALSE, FALSE },
    { "10.1.2.3", LAG_MEDIUM_TUNNEL, FALSE, FALSE },
    { "100.64.0.9", LAG_MEDIUM_WIRED, TRUE, FALSE },
    { "203.0.113.1", LAG_MEDIUM_WIRED, TRUE, FALSE },
    { "fe80::1", LAG_MEDIUM_WIRED, FALSE, TRUE },
    { "fd00::1", LAG_MEDIUM_WIRED, TRUE, FALSE },
    { "2001:db8::1", LAG_MEDIUM_WIRED, FALSE, TRUE },
    { "2001:db8::1", LAG_MEDIUM_WIRED, TRUE, FALSE },
    { "2001:db8::1", LAG_MEDIUM_UNKNOWN, FALSE, FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GInetAddress) address = g_inet_address_new_from_string (cases[i].address);
      LagRoute route = { .gateway.size = cases[i].routed ? 4 : 0 };

      g_assert_cmpint (lag_route_is_lan (&route, cases[i].medium, address), ==, cases[i].lan);
    }
}

static void
test_connection_id (void)
{
  LagRoute route = { G_MAXINT, { { 192, 0, 2, 1 }, 4 } };
  LagRoute other_route = { G_MAXINT, { { 192, 0, 2, 2 }, 4 } };
  LagInterface interface = { "wlan0" };
  g_autofree char *secret = lag_state_dup_secret ();
  g_autofree char *same_secret = lag_state_dup_secret ();
  g_autofree char *id = lag_route_dup_id (&route, &interface, secret);
  g_autofree char *next_run = lag_route_dup_id (&route, &interface, same_secret);
  g_autofree char *other_router = lag_route_dup_id (&other_route, &interface, secret);
  g_autofree char *other_computer = lag_route_dup_id (&route, &interface, "another secret");

  g_assert_cmpstr (id, ==, next_run);
  g_assert_cmpstr (id, !=, other_router);
  g_assert_cmpstr (id, !=, other_computer);
}

static void
test_temporary_address (void)
{
  LagRoute route = { 2, { { 0xfe, 0x80, [15] = 1 }, 16 }, { { 0x20, 0x01, [15] = 7 }, 16 } };
  LagRoute later = route;

  later.source.bytes[15] = 8;
  g_assert_true (lag_route_equal (&route, &later));
  later.source.bytes[3] = 9;
  g_assert_false (lag_route_equal (&route, &later));
}

static void
test_proxy (void)
{
  static const char *const settings[] = {
    "http://proxy.example:3128/",
    "proxy.example:3128",
    "socks5://me:p@ss/word@proxy.example:3128",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (settings); i++)
    {
      g_autofree char *proxy = NULL;

      g_setenv ("https_proxy", settings[i], TRUE);
      proxy = lag_proxy_dup_host ();
      g_assert_cmpstr (proxy, ==, "proxy.example:3128");
    }
}

static void
test_data_limit (void)
{
  g_autoptr (LagOptions) options = lag_options_new (LAG_TEST_WORLD);
  g_autoptr (LagContext) context = NULL;

  options->max_data_bytes = 1000;
  context = lag_context_new (options);
  g_assert_cmpuint (lag_context_spend (context, 600), ==, 600);
  lag_context_refund (context, 100);
  g_assert_false (lag_context_is_exhausted (context));
  g_assert_cmpuint (lag_context_spend (context, 600), ==, 500);
  g_assert_cmpuint (lag_context_get_spent_bytes (context), ==, 1000);
  g_assert_true (lag_context_is_exhausted (context));
}

/* Ten stalls, each for 60% of its cycle, as when a radio scans. */
static void
test_beat_meets_stalls (void)
{
  for (gint64 cycle_us = 200000; cycle_us <= 320000; cycle_us += 1000)
    for (gint64 start_us = 0; start_us < 1028000; start_us += 7000)
      {
        gint64 longest_us = 0;

        for (gint64 us = lag_beat_find_us (start_us, LAG_BEAT_MS, 0); us < start_us + 10 * cycle_us;
             us = lag_beat_find_us (us, LAG_BEAT_MS, 0))
          longest_us = MAX (longest_us, cycle_us * 6 / 10 - (us - start_us) % cycle_us);
        g_assert_cmpint (longest_us, >=, 20000);
      }

  /* Other people's servers are still pinged at an even rate. */
  for (guint phase_ms = 0; phase_ms < 1000; phase_ms += LAG_BEAT_MS)
    {
      gint64 first_us = lag_beat_find_us (5000000, 1000, phase_ms);

      g_assert_cmpint (lag_beat_find_us (first_us, 1000, phase_ms) - first_us, ==, 1028000);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/host/proxy-is-named-without-password", test_proxy);
  g_test_add_func ("/host/ping-times-open-and-closed-ports", test_host_ping);
  g_test_add_func ("/host/gateway-needs-no-privileges", test_gateway);
  g_test_add_data_func ("/host/loopback-has-no-gateway", NULL, test_loopback);
  g_test_add_data_func ("/host/simulated-run-has-no-route", "simulated", test_loopback);
  g_test_add_func ("/host/no-run-of-stalls-fits-between-the-beats", test_beat_meets_stalls);
  g_test_add_func ("/host/lan-or-not", test_lan);
  g_test_add_func ("/host/connection-id", test_connection_id);
  g_test_add_func ("/host/temporary-address-is-same-route", test_temporary_address);
  g_test_add_func ("/host/data-limit-is-hard", test_data_limit);
  return lag_script_run_tests ();
}
