/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include <sys/socket.h>

#include "caller.h"
#include "program.h"
#include "server/limits/lag-ticket-book.h"
#include "wire/lag-datagram.h"
#include "wire/lag-signed-report.h"

#define STOCK LAG_WIRE_STOCK_TRANSFER
#define BLOCK LAG_WIRE_BLOCK_SIZE
#define MINUTE_MS 60000

static guint64
sum_buckets (const GArray *buckets)
{
  guint64 sum = 0;

  for (guint i = 0; i < buckets->len; i++)
    sum += g_array_index (buckets, guint64, i);

  return sum;
}

static void
assert_refused (const Target *target, const char *ticket, const char *code)
{
  g_autoptr (Caller) caller = present_ticket (target, ticket);

  g_assert_cmpint (caller->hello.type, ==, LAG_MESSAGE_ERROR);
  g_assert_cmpstr (caller->hello.word, ==, code);
  g_assert_cmpuint (caller_await_close (caller), ==, LAG_CLOSE_FORBIDDEN);
}

static void
test_ticket_refusals (void)
{
  g_autoptr (LagKey) trusted = lag_key_generate ();
  g_autoptr (LagKey) stranger = lag_key_generate ();
  gint64 before_ms = g_get_real_time () / 1000 - 1;
  Target target;
  g_autoptr (LagServer) server = start_server (&target, "trust", lag_key_get_hex (trusted), NULL);
  const char *own = lag_server_get_public_key (server);
  gint64 now_ms = g_get_real_time () / 1000;
  g_autofree char *good = lag_server_ticket_issue (trusted, own, now_ms, MINUTE_MS);
  g_autofree char *guest = dup_guest_header (&target, NULL);
  char *bad[] = {
    lag_server_ticket_issue (stranger, own, now_ms, MINUTE_MS),
    lag_server_ticket_issue (trusted, lag_key_get_hex (stranger), now_ms, MINUTE_MS),
    lag_server_ticket_issue (trusted, own, now_ms, -6 * MINUTE_MS),
    lag_server_ticket_issue (trusted, own, before_ms, MINUTE_MS),
    lag_server_ticket_issue (trusted, own, now_ms + 60 * MINUTE_MS, MINUTE_MS),
    g_strdup (g_strchomp (strrchr (guest, ' ') + 1)),
    g_strndup (good, strlen (good) - 3),
    g_strdup (good),
    g_strdup (""),
  };
  g_autoptr (Caller) admitted = NULL;
  char *signature = strrchr (bad[7], '.') + 1;

  *signature = *signature == 'A' ? 'B' : 'A';
  for (gsize i = 0; i < G_N_ELEMENTS (bad); i++)
    {
      assert_refused (&target, bad[i], "ticket");
      g_free (bad[i]);
    }

  admitted = present_ticket (&target, good);
  g_assert_cmpint (admitted->hello.type, ==, LAG_MESSAGE_HELLO);
  assert_refused (&target, good, "reused");
  g_assert_cmpuint (get_stats (server).refused_sessions_total, ==, G_N_ELEMENTS (bad) + 1);
}

static void
test_hello (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_session (&target);
  const LagMessage *first = &session->hello;

  g_assert_cmpint (first->hello.ping_interval_ms, ==, 250);
  g_assert_cmpint (first->hello.download_ms, ==, 5000);
  g_assert_cmpint (first->hello.upload_ms, ==, 5000);
  g_assert_cmpint (first->hello.max_streams, ==, 4);
  g_assert_cmpint (first->hello.max_transfer_streams, ==, 16);
  g_assert_cmpstr (first->hello.public_key, ==, lag_server_get_public_key (server));
  g_assert_true (first->hello.has_udp);
  g_assert_false (first->hello.proxied);
}

static void
test_mute_client (void)
{
  Target target;
  g_autoptr (LagServer) server =
      start_server (&target, "ping-timeout", "50ms", "session-timeout", "200ms", NULL);
  g_autoptr (Caller) session = open_session (&target);
  g_auto (LagMessage) message = { 0 };

  session->mute = TRUE;
  caller_await (session, LAG_MESSAGE_RTT, &message);
  g_assert_true (isnan (message.ms));
  g_assert_cmpuint (caller_await_close (session), ==, LAG_CLOSE_TIMEOUT);
}

static void
test_mute_under_load (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, "ping-timeout", "100ms", "stall-timeout",
                                               "2s", "session-timeout", "5s", NULL);
  g_autoptr (Caller) session = open_leased_session (&target);
  g_autoptr (Caller) stream = open_stream (&target, session, LAG_PATH_DOWN, 0, 0, NULL);

  for (guint i = 0; i < 65; i++)
    {
      g_assert_cmpuint (caller_drain (stream, 4000000), >=, 4000000);
      g_usleep (100000);
    }
  assert_alive (session);
}

static void
test_bad_messages (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_session (&target);
  g_autoptr (Caller) unmasked = open_session (&target);
  g_autoptr (Caller) flood = open_session (&target);
  g_autofree char *large = g_strnfill (LAG_WIRE_MAX_CLIENT_MESSAGE + 1, ' ');
  g_auto (LagMessage) message = { 0 };

  caller_say (session, "{'type':");
  caller_say (session, "{'type':'stop','transfer':'x'}");
  caller_say (session, "{'type':'from-the-future'}");
  caller_send_frame (session, LAG_OPCODE_BINARY, "abc", 3);
  caller_say (session, "{'type':'probe','seq':7}");
  caller_await (session, LAG_MESSAGE_PROBE_ANSWER, &message);
  g_assert_cmpint (message.seq, ==, 7);

  caller_say (session, large);
  g_assert_cmpuint (caller_await_close (session), ==, LAG_CLOSE_TOO_BIG);

  caller_write (unmasked, "\x81\x02{}", 4);
  g_assert_cmpuint (caller_await_close (unmasked), ==, LAG_CLOSE_PROTOCOL);

  for (guint i = 0; i < 50; i++)
    caller_say (flood, "{'type':'report'}");
  g_assert_cmpuint (caller_await_close (flood), ==, 1008);
}

/* Returns the size of a chunked body that ends as it should. */
static guint64
read_chunks (Caller *stream)
{
  guint64 total = 0;

  for (guint64 size = 1; size > 0; total += size)
    {
      char line[16] = "";

      for (gsize i = 0; !g_str_has_suffix (line, "\r\n"); i++)
        {
          g_assert_cmpuint (i, <, sizeof line - 1);
          g_assert_cmpuint (caller_read (stream, (guint8 *) line + i, 1), ==, 1);
        }

      size = g_ascii_strtoull (line, NULL, 16);
      for (guint64 left = size + 2, count; left > 0; left -= count)
        {
          count = caller_read (stream, stream->buffer, MIN (left, sizeof stream->buffer));
          g_assert_cmpuint (count, >, 0);
        }
    }

  return total;
}

static Caller *
begin_stock_upload (const Target *target, Caller *session)
{
  Caller *stream;

  caller_say (session, "{'type':'load','phase':'download'}");
  caller_say (session, "{'type':'load','phase':'upload'}");
  stream = open_stream (target, session, LAG_PATH_UP, STOCK, 3, NULL);
  g_assert_cmpuint (stream->status, ==, 101);

  return stream;
}

static void
test_stock_load (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, "stock-window", "1s", NULL);
  g_autoptr (Caller) session = open_session (&target);
  g_autoptr (Caller) stream = begin_stock_upload (&target, session);
  g_autoptr (Caller) late = NULL;
  g_auto (LagMessage) message = { 0 };
  gint64 closing_bytes;

  caller_upload (stream, session, STOCK, 3, 8, BLOCK);
  g_assert_cmpuint (caller_await_close (stream), ==, LAG_CLOSE_NORMAL);
  do
    caller_await (session, LAG_MESSAGE_UPLOADED, &message);
  while (message.ms < 1000);
  closing_bytes = message.bytes;

  caller_say (session, "{'type':'load','phase':'done'}");
  caller_await (session, LAG_MESSAGE_LOAD_RESULT, &message);
  g_assert_cmpstr (message.word, ==, "complete");
  g_assert_true (message.verified);
  g_assert_cmpuint (message.buckets->len, ==, 4);
  g_assert_cmpuint (sum_buckets (message.buckets), ==, closing_bytes);
  g_assert_cmpuint (closing_bytes, <=, 8 * BLOCK);
  g_assert_cmpuint (get_stats (server).loads, ==, 0);

  caller_say (session, "{'type':'load','phase':'download'}");
  caller_await (session, LAG_MESSAGE_ERROR, &message);
  g_assert_cmpstr (message.word, ==, "busy");
  g_assert_cmpint (message.retry_after_ms, ==, 0);
  late = open_stream (&target, session, LAG_PATH_DOWN, STOCK, 0, NULL);
  g_assert_cmpuint (late->status, ==, 409);
}

static void
test_cap (void)
{
  Target target;
  g_autoptr (LagServer) server =
      start_server (&target, "stock-load-cap", "1000000", "stock-window", "8s", NULL);
  g_autoptr (Caller) session = open_session (&target);
  g_autoptr (Caller) down = NULL;
  g_autoptr (Caller) up = NULL;
  g_auto (LagMessage) message = { 0 };

  avoid_midnight ();
  caller_say (session, "{'type':'load','phase':'download'}");
  down = open_stream (&target, session, LAG_PATH_DOWN, STOCK, 0, NULL);
  g_assert_cmpuint (read_chunks (down), ==, 1000000);

  up = begin_stock_upload (&target, session);
  caller_upload (up, session, STOCK, 3, 16, BLOCK);
  caller_await (session, LAG_MESSAGE_LOAD_RESULT, &message);
  g_assert_cmpstr (message.word, ==, "cap");
  g_assert_true (message.verified);
  g_assert_cmpuint (message.buckets->len, <, 32);
  g_assert_cmpuint (get_stats (server).bytes_today, ==, 2000000);
}

static void
assert_mismatch (Caller *session, Caller *stream, LagMessageType result)
{
  g_auto (LagMessage) message = { 0 };

  caller_await (session, result, &message);
  g_assert_cmpstr (message.word, ==, "upload_mismatch");
  g_assert_false (message.verified);
  g_assert_cmpuint (caller_await_close (stream), ==, LAG_CLOSE_MISMATCH);
}

static void
test_wrong_stock_uploads (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, "stock-window", "8s", NULL);

  for (guint fault = 0; fault < 3; fault++)
    {
      g_autoptr (Caller) session = open_session (&target);
      g_autoptr (Caller) stream = begin_stock_upload (&target, session);

      if (fault == 0)
        caller_upload (stream, session, STOCK, 2, 1, BLOCK);
      else if (fault == 1)
        caller_upload (stream, session, STOCK, 3, 2, 100);
      else
        caller_say (stream, "{}");

      assert_mismatch (session, stream, LAG_MESSAGE_LOAD_RESULT);
    }
}

static void
test_sampled_uploads (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, "sample-uploads", "true", NULL);
  g_autoptr (Caller) session = open_leased_session (&target);
  g_autoptr (Caller) honest = open_stream (&target, session, LAG_PATH_UP, 0, 0, NULL);
  g_autoptr (Caller) cheat = open_stream (&target, session, LAG_PATH_UP, 1, 0, NULL);
  g_auto (LagMessage) message = { 0 };
  const guint8 zeros[100] = { 0 };

  caller_upload (honest, session, 0, 0, 500, 1001);
  EVENTUALLY (get_stats (server).received_bytes_total == 500 * 1001);
  caller_say (session, "{'type':'stop','transfer':0}");
  caller_await (session, LAG_MESSAGE_STOPPED, &message);
  g_assert_true (message.verified);

  /* The chance that none of these is looked at is one in 10^14. */
  caller_upload (cheat, session, 1, 0, 1, 100);
  for (guint i = 0; i < 500; i++)
    caller_send_frame (cheat, LAG_OPCODE_BINARY, zeros, sizeof zeros);
  assert_mismatch (session, cheat, LAG_MESSAGE_STOPPED);
}

static void
assert_stream_status (const Target *target,
                      Caller *session,
                      int transfer,
                      guint index,
                      guint status)
{
  g_autoptr (Caller) stream = open_stream (target, session, LAG_PATH_DOWN, transfer, index, NULL);

  g_assert_cmpuint (stream->status, ==, status);
}

static void
test_leased_download (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_session (&target);
  g_autoptr (Caller) stream = NULL;
  g_auto (LagMessage) message = { 0 };

  assert_stream_status (&target, session, 5, 0, 409);
  caller_say (session, "{'type':'options','congestion':'reno'}");
  g_assert_true (caller_try_lease (session, &message));
  g_assert_cmpfloat (message.ms, ==, 180000);

  stream = open_stream (&target, session, LAG_PATH_DOWN, 5, 15, NULL);
  g_assert_null (strstr (stream->head, "chunked"));
  g_assert_cmpuint (caller_drain (stream, 2000000), >=, 2000000);
  assert_stream_status (&target, session, 5, 15, 409);
  assert_stream_status (&target, session, 5, 16, 400);
  assert_stream_status (&target, session, 65536, 0, 400);

  do
    caller_await (session, LAG_MESSAGE_STATUS, &message);
  while (message.n_flows == 0);
  g_assert_cmpint (message.loads, ==, 1);
  g_assert_true (isnan (message.cpu) || (message.cpu > 0 && message.cpu <= 1));
  g_assert_cmpint (message.flows[0].transfer, ==, 5);
  g_assert_cmpstr (message.flows[0].congestion, ==, "reno");
  g_assert_cmpfloat (message.flows[0].rtt_ms, >=, 0);

  caller_say (session, "{'type':'stop','transfer':5}");
  caller_await (session, LAG_MESSAGE_STOPPED, &message);
  g_assert_cmpstr (message.word, ==, "complete");
  g_assert_null (message.buckets);
  g_assert_cmpuint (caller_drain (stream, 100000000), <, 100000000);
  assert_stream_status (&target, session, 5, 0, 409);

  caller_say (session, "{'type':'stop','transfer':6}");
  caller_await (session, LAG_MESSAGE_STOPPED, &message);
  g_assert_true (isnan (message.start_ms));

  caller_say (session, "{'type':'release'}");
  EVENTUALLY (get_stats (server).loads == 0);
}

static void
test_pace (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_leased_session (&target);
  gint64 start_us = g_get_monotonic_time ();
  g_autoptr (Caller) stream = open_stream (&target, session, LAG_PATH_DOWN, 0, 0, "&pace=100000");

  g_assert_cmpuint (caller_drain (stream, 51000), >=, 51000);
  g_assert_cmpint (g_get_monotonic_time () - start_us, >=, 490000);
}

/* A client can count a TLS record only when it is whole. */
static void
test_small_first_records (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_leased_session (&target);
  g_autoptr (Caller) stream = open_stream (&target, session, LAG_PATH_DOWN, 0, 0, NULL);

  for (guint i = 0; i < 16; i++)
    g_assert_cmpuint (caller_read (stream, stream->buffer, sizeof stream->buffer), ==, 2048);
}

static void
test_lease_expiry (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, "lease-time", "100ms", NULL);
  g_autoptr (Caller) session = open_leased_session (&target);

  EVENTUALLY (get_stats (server).loads == 0);
  assert_stream_status (&target, session, 0, 0, 409);
}

static void
test_report (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_session (&target);
  g_autoptr (Caller) stream = NULL;
  g_autoptr (GArray) pings = g_array_new (FALSE, FALSE, sizeof (LagSignedPing));
  g_autoptr (GArray) buckets = NULL;
  g_autoptr (LagSignedReport) report = NULL;
  g_auto (LagMessage) message = { 0 };
  const LagSignedUpload *upload;

  caller_say (session, "{'type':'options','report':true,'pingIntervalMs':100}");
  caller_say (session, "{'type':'lease'}");
  while (caller_next_message (session, &message) && message.type != LAG_MESSAGE_SIGNED_REPORT)
    if (message.type == LAG_MESSAGE_RTT)
      g_array_append_vals (pings, &(LagSignedPing){ (guint32) message.t_ms, (float) message.ms },
                           1);
    else if (message.type == LAG_MESSAGE_LEASE_GRANTED)
      {
        stream = open_stream (&target, session, LAG_PATH_UP, 2, 1, NULL);
        caller_upload (stream, session, 2, 1, 40, 5000);
      }
    else if (message.type == LAG_MESSAGE_BUCKETS && message.first + message.buckets->len >= 2)
      caller_say (session, "{'type':'stop','transfer':2}");
    else if (message.type == LAG_MESSAGE_STOPPED)
      {
        buckets = g_array_ref (message.buckets);
        caller_say (session, "{'type':'report'}");
      }

  report = lag_signed_report_open (message.jws, NULL);
  g_assert_nonnull (buckets);
  g_assert_cmpstr (report->public_key, ==, lag_server_get_public_key (server));
  g_assert_cmpuint (pings->len, >, 0);
  g_assert_cmpmem (report->pings->data, report->pings->len * sizeof (LagSignedPing), pings->data,
                   pings->len * sizeof (LagSignedPing));

  g_assert_cmpuint (report->uploads->len, ==, 1);
  upload = &g_array_index (report->uploads, LagSignedUpload, 0);
  g_assert_true (upload->verified);
  g_assert_cmpmem (upload->buckets->data, upload->buckets->len * sizeof (guint64), buckets->data,
                   buckets->len * sizeof (guint64));
}

static void
send_probe (int fd, const Caller *session, guint32 seq, guint8 token_flip, gsize size)
{
  LagDatagram probe = { .seq = seq };
  guint8 data[2 * LAG_DATAGRAM_SIZE] = { 0 };

  memcpy (probe.token, session->hello.hello.udp_token, sizeof probe.token);
  probe.token[15] ^= token_flip;
  lag_datagram_write (&probe, data);
  g_assert_cmpint (send (fd, data, size, 0), ==, size);
}

static void
test_udp (void)
{
  Target target;
  g_autoptr (LagServer) server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_session (&target);
  int own = connect_socket (&target, SOCK_DGRAM);
  int stranger = connect_socket (&(Target){ target.port, .from = "127.0.9.1" }, SOCK_DGRAM);
  guint8 data[2 * LAG_DATAGRAM_SIZE];
  LagDatagram answer;
  gboolean arrived;

  send_probe (stranger, session, 0, 0, LAG_DATAGRAM_SIZE);
  send_probe (own, session, 1, 1, LAG_DATAGRAM_SIZE);
  send_probe (own, session, 2, 0, LAG_DATAGRAM_SIZE - 1);
  send_probe (own, session, 3, 0, LAG_DATAGRAM_SIZE + 1);
  send_probe (own, session, 4, 0, LAG_DATAGRAM_SIZE);
  send_probe (own, session, 5, 0, LAG_DATAGRAM_SIZE);

  for (guint32 seq = 4; seq <= 5; seq++)
    {
      g_assert_cmpint (recv (own, data, sizeof data, 0), ==, LAG_DATAGRAM_SIZE);
      g_assert_true (lag_datagram_parse (&answer, data, LAG_DATAGRAM_SIZE));
      g_assert_cmpuint (answer.seq, ==, seq);
    }

  g_assert_true (lag_datagram_tells_of (&answer, 4, &arrived) && arrived);
  g_assert_true (lag_datagram_tells_of (&answer, 0, &arrived) && !arrived);
  g_assert_cmpint (recv (stranger, data, sizeof data, MSG_DONTWAIT), ==, -1);
  close (own);
  close (stranger);
}

static void
test_stop_under_load (void)
{
  Target target;
  LagServer *server = start_server (&target, NULL);
  g_autoptr (Caller) session = open_leased_session (&target);
  g_autoptr (Caller) down = open_stream (&target, session, LAG_PATH_DOWN, 0, 0, NULL);
  g_autoptr (Caller) up = open_stream (&target, session, LAG_PATH_UP, 1, 0, NULL);
  g_autoptr (Caller) silent = caller_connect (&target);

  session->mute = TRUE;
  lag_server_free (server);
  g_assert_cmpuint (caller_await_close (session), ==, LAG_CLOSE_GOING_AWAY);
  g_assert_cmpuint (caller_drain (down, 100000000), <, 100000000);
  g_assert_cmpuint (caller_drain (up, 1), ==, 0);
  g_assert_cmpuint (caller_drain (silent, 1), ==, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/session/only-a-fresh-ticket-of-its-own-admits", test_ticket_refusals);
  g_test_add_func ("/session/hello-keeps-the-stock-values", test_hello);
  g_test_add_func ("/session/mute-client-loses-pings-then-its-place", test_mute_client);
  g_test_add_func ("/session/a-moving-load-stands-for-pongs", test_mute_under_load);
  g_test_add_func ("/session/bad-messages-are-dropped-or-closed", test_bad_messages);
  g_test_add_func ("/session/report-holds-what-was-sent", test_report);
  g_test_add_func ("/session/stopping-closes-everything", test_stop_under_load);
  g_test_add_func ("/stock/load-runs-once", test_stock_load);
  g_test_add_func ("/stock/cap-shortens-both-windows", test_cap);
  g_test_add_func ("/stock/wrong-upload-is-a-mismatch", test_wrong_stock_uploads);
  g_test_add_func ("/lease/sampling-passes-the-honest-only", test_sampled_uploads);
  g_test_add_func ("/lease/download-runs-until-stopped", test_leased_download);
  g_test_add_func ("/lease/pace-is-never-exceeded", test_pace);
  g_test_add_func ("/lease/records-begin-small", test_small_first_records);
  g_test_add_func ("/lease/ends-unless-extended", test_lease_expiry);
  g_test_add_func ("/udp/only-the-session-is-answered", test_udp);

  return g_test_run ();
}
