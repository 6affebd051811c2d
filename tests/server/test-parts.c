/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <unistd.h>

#include "caller.h"
#include "base/lag-error.h"
#include "server/coordinator/lag-member-list.h"
#include "server/io/lag-body-reader.h"
#include "server/io/lag-http-request.h"
#include "server/extender/lag-ping-clock.h"
#include "server/limits/lag-ticket-book.h"

#define NOON_US (20000 * G_TIME_SPAN_DAY + 12 * G_TIME_SPAN_HOUR)
#define N_TIMERS 300
#define MIB (1024 * 1024)

static LagSource
source_of (const char *text)
{
  g_autoptr (GInetAddress) address = lag_source_parse_address (text);

  return (LagSource){ lag_source_prefix_from_address (address) };
}

static void
test_sources (void)
{
  g_assert_cmpuint (source_of ("192.0.2.1").prefix, ==, source_of ("192.0.2.254").prefix);
  g_assert_cmpuint (source_of ("192.0.2.1").prefix, ==, source_of ("::ffff:192.0.2.9").prefix);
  g_assert_cmpuint (source_of ("192.0.2.1").prefix, !=, source_of ("192.0.3.1").prefix);
  g_assert_cmpuint (source_of ("2001:db8:1::1").prefix, ==, source_of ("2001:db8:1:ff::2").prefix);
  g_assert_cmpuint (source_of ("2001:db8:1::1").prefix, !=, source_of ("2001:db8:2::1").prefix);
  g_assert_cmpuint (source_of ("0.0.1.0").prefix, !=, source_of ("0:0:1::").prefix);
}

static void
test_hourly_allowance (void)
{
  LagServerLimits limits = { .loads_per_source_hour = 30, .loads_per_source = 1 };
  LagAdmission *admission = lag_admission_new (&limits);
  LagSource source = source_of ("192.0.2.1");
  LagSource exempt = { source.prefix, TRUE };

  for (guint i = 0; i < 30; i++)
    g_assert_cmpint (lag_admission_spend (admission, source, LAG_RESOURCE_LOAD, 1), ==, 0);
  lag_admission_take (admission, source, LAG_RESOURCE_LOAD, 1);

  /* A crowd of other sources must not make it forget this one. */
  for (guint64 other = 1; other < 1000; other++)
    g_assert_cmpint (lag_admission_spend (admission, (LagSource){ other }, LAG_RESOURCE_LOAD, 1),
                     ==, 0);

  g_assert_cmpint (lag_admission_get_room (admission, source, LAG_RESOURCE_LOAD).in_source, ==, 0);
  g_assert_cmpint (lag_admission_spend (admission, source, LAG_RESOURCE_LOAD, 1), ==, 120000);
  g_assert_cmpint (lag_admission_spend (admission, exempt, LAG_RESOURCE_LOAD, 1), ==, 0);
  g_assert_cmpint (
      lag_admission_spend (admission, source, LAG_RESOURCE_LOAD, 1 + 2 * G_TIME_SPAN_MINUTE), ==,
      0);
  lag_admission_free (admission);
}

static void
test_budget (void)
{
  LagServerLimits limits = { .daily_bytes = 250, .daily_bytes_per_source = 100 };
  g_autoptr (LagKey) key = lag_key_generate ();
  g_autoptr (LagQuota) quota = lag_quota_new (&limits, key);
  LagQuotaAccount first = { source_of ("192.0.2.1") };
  LagQuotaAccount exempt = { { first.source.prefix, TRUE } };

  g_assert_cmpuint (lag_quota_draw (quota, &first, 70, NOON_US), ==, 70);
  g_assert_cmpint (lag_quota_get_wait_ms (quota, &first, NOON_US), ==, 0);
  g_assert_cmpuint (lag_quota_draw (quota, &first, 70, NOON_US), ==, 30);
  g_assert_cmpint (lag_quota_get_wait_ms (quota, &first, NOON_US), ==, 12 * 3600 * 1000);
  g_assert_cmpuint (lag_quota_draw (quota, &exempt, 1000, NOON_US), ==, 150);
  g_assert_cmpuint (lag_quota_draw (quota, &first, 70, NOON_US + G_TIME_SPAN_DAY), ==, 70);
  g_assert_cmpuint (lag_quota_get_used (quota, NOON_US + G_TIME_SPAN_DAY), ==, 70);
}

static void
test_saved_budget (void)
{
  LagServerLimits limits = { .daily_bytes_per_source = 100 };
  g_autoptr (LagKey) key = lag_key_generate ();
  g_autoptr (LagQuota) before = lag_quota_new (&limits, key);
  g_autoptr (LagQuota) after = lag_quota_new (&limits, key);
  g_autoptr (GError) error = NULL;
  g_autofree char *saved = NULL;
  LagQuotaAccount account = { source_of ("192.0.2.1") };
  LagQuotaAccount again = { account.source };

  lag_quota_draw (before, &account, 60, NOON_US);
  saved = lag_quota_serialize (before);
  g_assert_null (strstr (saved, "c00002"));
  g_assert_true (lag_quota_restore (after, saved, NULL));
  g_assert_cmpuint (lag_quota_draw (after, &again, 60, NOON_US), ==, 40);

  lag_quota_draw (after, &again, 1, NOON_US + G_TIME_SPAN_DAY);
  g_assert_cmpuint (again.hash, !=, account.hash);

  g_assert_false (lag_quota_restore (after, "[day]\nnumber=x\n", &error));
  g_assert_error (error, LAG_ERROR, LAG_ERROR_FORMAT);
}

static void
test_full_ticket_book (void)
{
  g_autoptr (LagTicketBook) book = lag_ticket_book_new (2);
  LagServerTicket tickets[] = { { { 1 }, 1001, 900000 },
                                { { 2 }, 1002, 900000 },
                                { { 3 }, 1003, 900000 } };

  for (gsize i = 0; i < G_N_ELEMENTS (tickets); i++)
    {
      g_assert_cmpint (lag_ticket_book_check (book, &tickets[i]), ==, LAG_TICKET_FRESH);
      lag_ticket_book_spend (book, &tickets[i], 2000);
    }

  g_assert_cmpint (lag_ticket_book_check (book, &tickets[0]), ==, LAG_TICKET_TOO_OLD);
  g_assert_cmpint (lag_ticket_book_check (book, &tickets[1]), ==, LAG_TICKET_SPENT);
}

static void
test_clock_set_back (void)
{
  const LagClocks start = { 2000000, 50000 };
  const LagClocks later = { 2060000, 110000 };
  const LagClocks set_back = { 860000, 110000 };

  g_assert_true (lag_server_ticket_predates (&(LagServerTicket){ { 1 }, 1999999 }, start, later));
  g_assert_false (lag_server_ticket_predates (&(LagServerTicket){ { 1 }, 2000000 }, start, later));
  g_assert_false (
      lag_server_ticket_predates (&(LagServerTicket){ { 1 }, 859000 }, start, set_back));
  g_assert_true (lag_server_ticket_predates (&(LagServerTicket){ { 1 }, 799999 }, start, set_back));
}

static void
test_ping_clock (void)
{
  LagPingClock clock = { .loss_us = 5000, .mute_us = 30000 };
  const guint8 *lost = lag_ping_clock_begin (&clock);
  const guint8 *payload;

  g_assert_cmpint (lag_ping_clock_get_due_us (&clock, 250), ==, 5000);
  g_assert_false (lag_ping_clock_take_pong (&clock, lost, 15, 10));

  payload = lag_ping_clock_begin (&clock);
  clock.sent_us = 5000;
  g_assert_true (lag_ping_clock_is_mute (&clock, 30000));
  g_assert_false (lag_ping_clock_take_pong (&clock, lost, 16, 6000));
  g_assert_false (lag_ping_clock_is_mute (&clock, 30000));

  g_assert_true (lag_ping_clock_take_pong (&clock, payload, 16, 6100));
  g_assert_false (lag_ping_clock_take_pong (&clock, payload, 16, 6200));
  g_assert_cmpint (lag_ping_clock_get_due_us (&clock, 250), ==, 5250);
}

static guint
feed_in_pieces (LagHttpRequest *request, const char *text, GRand *random)
{
  guint status = SOUP_STATUS_CONTINUE;

  for (gsize left = strlen (text), size; left > 0 && status == SOUP_STATUS_CONTINUE; left -= size)
    {
      size = g_rand_int_range (random, 1, 9);
      size = MIN (size, left);
      status = lag_http_request_feed (request, (const guint8 *) text, size);
      text += size;
    }

  return status;
}

static void
test_request_heads (void)
{
  g_autofree char *padding = g_strnfill (LAG_HTTP_REQUEST_MAX_HEAD, 'a');
  g_autofree char *huge = g_strconcat ("GET / HTTP/1.1\r\nX: ", padding, "\r\n\r\n", NULL);
  g_autoptr (GRand) random = g_rand_new_with_seed (7);
  const struct
  {
    const char *text;
    guint status;
  } cases[] = {
    { "GET /a?b=1&c=%41 HTTP/1.1\r\nHost: x\r\n\r\n", 200 },
    { "GET /a?%zz&& HTTP/1.0\r\n\r\n", 200 },
    { "POST / HTTP/1.1\r\ncontent-length: 2\r\n\r\n{}", 200 },
    { "POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\n{}", 100 },
    { "POST / HTTP/1.1\r\nContent-Length: 8193\r\n\r\n", 200 },
    { "POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400 },
    { "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", 400 },
    { "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", 200 },
    { "POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", 400 },
    { "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nContent-Length: 0\r\n\r\n", 400 },
    { "GET / HTTP/1.1\r\nX: \x01\r\n\r\n", 400 },
    { "GET /\r\n\r\n", 400 },
    { "\x16\x03\x01", 400 },
    { huge, 431 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (LagHttpRequest) whole = lag_http_request_new (NULL);
      g_autoptr (LagHttpRequest) pieces = lag_http_request_new (NULL);
      const char *text = cases[i].text;

      g_assert_cmpuint (lag_http_request_feed (whole, (const guint8 *) text, strlen (text)), ==,
                        cases[i].status);
      g_assert_cmpuint (feed_in_pieces (pieces, text, random), ==, cases[i].status);
    }
}

static void
test_chunks (void)
{
  static const struct
  {
    const char *text;
    LagBodyState state;
  } cases[] = {
    { "0\r\n\r\n", LAG_BODY_WHOLE },
    { "A;name=f\r\n0\r\n\r\n01234\r\n0\r\nTrailer: 1\r\n\r\n", LAG_BODY_WHOLE },
    { "5\r\n0\r\n\r\n", LAG_BODY_DATA_END },
    { "ffffffffffffffff\r\nx", LAG_BODY_DATA },
    { "10000000000000000\r\n", LAG_BODY_MALFORMED },
    { "1\r\nxy\r\n", LAG_BODY_MALFORMED },
    { "-1\r\n", LAG_BODY_MALFORMED },
    { "\r\n", LAG_BODY_MALFORMED },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      LagBodyReader reader;

      lag_body_reader_init (&reader, TRUE, 0);
      lag_body_reader_feed (&reader, (const guint8 *) cases[i].text, strlen (cases[i].text));
      g_assert_cmpint (reader.state, ==, cases[i].state);
    }
}

static void
test_large_fleet (void)
{
  g_autoptr (GPtrArray) members = g_ptr_array_new_with_free_func ((GDestroyNotify) lag_member_free);
  g_autoptr (LagAddress) address = lag_address_parse ("member.example", NULL);
  g_autoptr (LagMemberList) member_list = NULL;
  g_autoptr (GPtrArray) sample = NULL;
  guint abroad = 0;

  for (guint i = 0; i < 200; i++)
    {
      g_autoptr (LagKey) key = lag_key_generate ();
      LagPlace place = { 0 };

      lag_place_set_names (&place, NULL, i < 195 ? "DE" : "NZ");
      g_ptr_array_add (members, lag_member_new (address, key, &place));
    }

  member_list = lag_member_list_new (members, NULL);
  sample = lag_member_list_sample (member_list, TRUE);
  for (guint i = 0; i < sample->len; i++)
    abroad += g_str_equal (((LagListedMember *) sample->pdata[i])->member->place.country, "NZ");

  g_assert_cmpuint (sample->len, ==, 64);
  g_assert_cmpuint (abroad, ==, 5);
}

static GAsyncQueue *fired;

static void
fired_cb (gpointer timer, gint64 now_us)
{
  g_async_queue_push (fired, timer);
}

static void
test_timer_order (void)
{

  g_autoptr (GRand) random = g_rand_new_with_seed (11);
  LagReactor *reactor = lag_reactor_new ("test", NULL);
  static LagTimer timers[N_TIMERS];
  gint64 due_us[N_TIMERS];
  gint64 last_us = 0;
  guint n_set = 0;

  /* All lie in the past. Each is set, moved and unset several times. */
  for (guint turn = 0; turn < 5 * N_TIMERS; turn++)
    {
      guint i = turn < N_TIMERS ? turn : (guint) g_rand_int_range (random, 0, N_TIMERS);

      timers[i].fire = fired_cb;
      timers[i].data = &timers[i];
      due_us[i] =
          g_rand_int_range (random, 0, 4) == 0 ? LAG_NEVER : g_rand_int_range (random, 1, 1000);
      lag_reactor_set_timer (reactor, &timers[i], due_us[i]);
    }
  for (guint i = 0; i < N_TIMERS; i++)
    n_set += due_us[i] != LAG_NEVER;

  fired = g_async_queue_new ();
  g_assert_true (lag_reactor_start (reactor, NULL));
  for (; n_set > 0; n_set--)
    {
      const LagTimer *timer = g_async_queue_timeout_pop (fired, PATIENCE_US);

      g_assert_nonnull (timer);
      g_assert_cmpint (due_us[timer - timers], >=, last_us);
      last_us = due_us[timer - timers];
    }

  lag_reactor_stop (reactor);
  lag_reactor_free (reactor);
  g_assert_cmpint (last_us, <, LAG_NEVER);
  g_assert_cmpint (g_async_queue_length (fired), ==, 0);
  g_async_queue_unref (fired);
}

/* Writes @size bytes to a new connection whose client never reads, and returns whether it was kept.
 */
static gboolean
pile_up (LagConnectionPool *pool, gsize size, GPtrArray *connections, GArray *clients)
{
  g_autoptr (GInetAddress) address = lag_source_parse_address ("192.0.2.1");
  g_autofree guint8 *output = g_malloc0 (size);
  LagServerConnection *connection;
  int fds[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds));
  while (write (fds[0], output, size) > 0)
    continue;

  connection = lag_server_connection_new (pool, fds[0], address, source_of ("192.0.2.1"), NULL);
  g_ptr_array_add (connections, connection);
  g_array_append_val (clients, fds[1]);
  lag_server_connection_write (connection, output, size);
  lag_server_connection_flush (connection);

  return lag_server_connection_read (connection, output, size) == 0;
}

static void
test_unread_output (void)
{
  LagConnectionPool pool = { 0 };
  GPtrArray *connections =
      g_ptr_array_new_with_free_func ((GDestroyNotify) lag_server_connection_free);
  g_autoptr (GArray) clients = g_array_new (FALSE, FALSE, sizeof (int));

  g_assert_false (pile_up (&pool, 2 * MIB, connections, clients));
  for (guint i = 0; i < 64; i++)
    g_assert_true (pile_up (&pool, MIB, connections, clients));
  g_assert_false (pile_up (&pool, MIB, connections, clients));

  /* A client that is only a little behind is spared, and the room comes back. */
  g_assert_true (pile_up (&pool, 16384, connections, clients));
  g_ptr_array_set_size (connections, 0);
  g_assert_true (pile_up (&pool, MIB, connections, clients));

  g_ptr_array_unref (connections);
  g_assert_cmpuint (pool.backlog_bytes, ==, 0);
  for (guint i = 0; i < clients->len; i++)
    close (g_array_index (clients, int, i));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);

  g_test_add_func ("/limits/a-source-is-a-24-or-a-48", test_sources);
  g_test_add_func ("/limits/hourly-allowance-refills", test_hourly_allowance);
  g_test_add_func ("/limits/unread-output-is-bounded-overall", test_unread_output);
  g_test_add_func ("/budget/ends-and-returns-at-midnight", test_budget);
  g_test_add_func ("/budget/is-saved-as-daily-hashes", test_saved_budget);
  g_test_add_func ("/tickets/forgetting-allows-no-replay", test_full_ticket_book);
  g_test_add_func ("/tickets/a-clock-set-back-shuts-nobody-out", test_clock_set_back);
  g_test_add_func ("/pings/late-pong-is-life-but-no-sample", test_ping_clock);
  g_test_add_func ("/requests/parse-alike-in-any-pieces", test_request_heads);
  g_test_add_func ("/requests/a-chunked-body-ends-where-it-says", test_chunks);
  g_test_add_func ("/members/sample-covers-small-countries", test_large_fleet);
  g_test_add_func ("/reactor/timers-fire-in-order", test_timer_order);

  return g_test_run ();
}
