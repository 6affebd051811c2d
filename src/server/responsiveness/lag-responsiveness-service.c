/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/responsiveness/lag-responsiveness-service.h"

#include "base/lag-json.h"
#include "wire/lag-protocol.h"

/* A test keeps its slot between one upload and the next, and between its two directions, where our
 * client waits up to 5 s for the queue to drain. */
#define GRACE_US (6 * G_TIME_SPAN_SECOND)

struct _LagResponsivenessService
{
  LagLiveSettings *live;
  LagLimits *limits;
  LagReactor *reactor;
  LagTimer sweep;

  GMutex lock;
  GPtrArray *tests; /* As many as there are load slots, at most. */
};

typedef struct
{
  LagHttpMeter meter;
  LagResponsivenessService *service;
  GInetAddress *client;
  LagQuotaAccount account; /* The quota's lock guards it. */
  gint64 ends_us;
  gint64 stall_us;
  _Atomic gint64 moved_us;

  /* Under the service's lock. */
  guint n_streams;
  gint64 idle_since_us;
} Test;

static gsize
draw (LagLimits *limits, LagQuotaAccount *account, gboolean is_upload, gsize size)
{
  gsize drawn = (gsize) lag_quota_draw (limits->quota, account, size, g_get_real_time ());

  *(is_upload ? &limits->tally.received_bytes : &limits->tally.sent_bytes) += drawn;
  return drawn;
}

static gsize
draw_cb (LagHttpMeter *meter, gboolean is_upload, gsize size, gint64 now_us)
{
  Test *test = (Test *) meter;

  atomic_store_explicit (&test->moved_us, now_us, memory_order_relaxed);
  return draw (test->service->limits, &test->account, is_upload, size);
}

/* One stream can starve for long behind a deep queue, so any of them speaks for all. */
static gint64
get_deadline_cb (LagHttpMeter *meter)
{
  Test *test = (Test *) meter;
  gint64 stalls_us = test->moved_us + test->stall_us;

  return MIN (test->ends_us, stalls_us);
}

static void
free_test_cb (gpointer data)
{
  Test *test = data;

  lag_limits_release_load (test->service->limits, test->account.source);
  g_object_unref (test->client);
  g_free (test);
}

static void
sweep_cb (gpointer data, gint64 now_us)
{
  LagResponsivenessService *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 due_us = LAG_NEVER;

  for (guint i = self->tests->len; i > 0; i--)
    {
      Test *test = self->tests->pdata[i - 1];
      gint64 over_us = MIN (test->idle_since_us + GRACE_US, get_deadline_cb (&test->meter));

      if (test->n_streams == 0 && over_us <= now_us)
        g_ptr_array_remove_index_fast (self->tests, i - 1);
      else if (test->n_streams == 0)
        due_us = MIN (due_us, over_us);
    }

  lag_reactor_set_timer (self->reactor, &self->sweep, due_us);
}

static void
sweep_now_cb (gpointer data)
{
  sweep_cb (data, g_get_monotonic_time ());
}

static void
release_cb (LagHttpMeter *meter)
{
  Test *test = (Test *) meter;
  LagResponsivenessService *self = test->service;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  test->idle_since_us = g_get_monotonic_time ();
  if (--test->n_streams == 0)
    lag_reactor_post (self->reactor, sweep_now_cb, self);
}

static Test *
find_test (const LagResponsivenessService *self, GInetAddress *client, gint64 now_us)
{
  for (guint i = 0; i < self->tests->len; i++)
    {
      Test *test = self->tests->pdata[i];

      if (now_us < test->ends_us && g_inet_address_equal (test->client, client))
        return test;
    }

  return NULL;
}

static Test *
add_test (LagResponsivenessService *self, const LagServerConnection *connection, gint64 now_us)
{
  g_autoptr (LagServerSettings) settings = lag_live_settings_acquire (self->live);
  Test *test = g_new0 (Test, 1);

  test->meter = (LagHttpMeter){ draw_cb, get_deadline_cb, release_cb };
  test->service = self;
  test->client = g_object_ref (connection->address);
  test->account.source = connection->source;
  test->ends_us = now_us + settings->config->times.lease_ms * LAG_US_PER_MS;
  test->stall_us = settings->config->times.stall_ms * LAG_US_PER_MS;
  g_ptr_array_add (self->tests, test);
  return test;
}

static LagRefusal
count_refusal (LagResponsivenessService *self, LagRefusal refusal)
{
  lag_tally_refuse (&self->limits->tally, refusal);
  return refusal;
}

/* Whether the client could run a load now. With @meter it does: that is set to its test, which has
 * one stream more. */
static LagRefusal
join_test (LagResponsivenessService *self,
           const LagServerConnection *connection,
           LagHttpMeter **meter,
           gint64 *wait_ms)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gint64 now_us = g_get_monotonic_time ();
  Test *test = find_test (self, connection->address, now_us);
  LagRefusal refusal;

  if (test != NULL && test->n_streams == LAG_RESPONSIVENESS_MAX_STREAMS)
    refusal = count_refusal (self, LAG_REFUSAL_STREAMS);
  else if (test != NULL)
    refusal = lag_limits_check_budget (self->limits, connection->source, wait_ms);
  else if (self->limits->stopping)
    refusal = count_refusal (self, LAG_REFUSAL_STOPPING);
  else if (meter == NULL)
    refusal = lag_limits_check_load (self->limits, connection->source, wait_ms);
  else
    refusal = lag_limits_claim_load (self->limits, connection->source, NULL, wait_ms);
  if (refusal != LAG_REFUSAL_NONE || meter == NULL)
    return refusal;

  if (test == NULL)
    test = add_test (self, connection, now_us);
  test->n_streams++;
  test->moved_us = now_us;
  *meter = &test->meter;
  return LAG_REFUSAL_NONE;
}

/* Returns TRUE if there was a refusal, and the request has been answered with it. */
static gboolean
refuse (LagResponsivenessService *self, LagHttpRequest *request, LagRefusal refusal, gint64 wait_ms)
{
  g_autoptr (LagServerSettings) settings = NULL;
  gboolean is_ours = refusal == LAG_REFUSAL_LOADS || refusal == LAG_REFUSAL_BUDGET ||
                     refusal == LAG_REFUSAL_STOPPING;

  if (refusal == LAG_REFUSAL_NONE)
    return FALSE;

  settings = lag_live_settings_acquire (self->live);
  lag_http_request_refuse_for_now (
      request, is_ours ? SOUP_STATUS_SERVICE_UNAVAILABLE : LAG_HTTP_TOO_MANY_REQUESTS,
      wait_ms > 0 ? wait_ms : settings->config->times.busy_retry_ms);
  return TRUE;
}

/* Only a browser sends an origin, and these clients are programs. */
static gboolean
refuse_origin (LagResponsivenessService *self, LagHttpRequest *request)
{
  if (request->origin_admitted || lag_http_request_get_header (request, "Origin") == NULL)
    return FALSE;

  count_refusal (self, LAG_REFUSAL_ORIGIN);
  lag_http_request_refuse (request, SOUP_STATUS_FORBIDDEN, NULL);
  return TRUE;
}

/* Apple's client and others know only the older name of each URL. */
static char *
format_configuration (const LagAddress *address)
{
  static const char *const urls[][3] = {
    { LAG_PATH_NQ_SMALL, "small_download_url", "small_https_download_url" },
    { LAG_PATH_NQ_LARGE, "large_download_url", "large_https_download_url" },
    { LAG_PATH_NQ_UPLOAD, "upload_url", "https_upload_url" },
  };
  g_autoptr (LagJsonWriter) json = lag_json_writer_new (FALSE);

  lag_json_begin_object (json, NULL);
  lag_json_put_int (json, "version", 1);
  lag_json_begin_object (json, "urls");
  for (gsize i = 0; i < G_N_ELEMENTS (urls); i++)
    {
      g_autofree char *url = lag_address_dup_url (address, urls[i][0]);

      lag_json_put_string (json, urls[i][1], url);
      lag_json_put_string (json, urls[i][2], url);
    }
  lag_json_end_object (json);
  lag_json_end_object (json);
  return lag_json_writer_steal (json);
}

/* This is where a client can best be told to come back later. */
static void
configuration_cb (gpointer data, LagHttpRequest *request)
{
  LagResponsivenessService *self = data;
  g_autoptr (LagAddress) address = lag_http_request_dup_own_address (request);
  g_autofree char *text = NULL;
  LagRefusal refusal;
  gint64 wait_ms;

  if (refuse_origin (self, request))
    return;

  wait_ms = lag_limits_spend_request (self->limits, request->connection->source);
  refusal = wait_ms > 0 ? LAG_REFUSAL_HOURLY_REQUESTS
                        : join_test (self, request->connection, NULL, &wait_ms);
  if (refuse (self, request, refusal, wait_ms))
    return;

  if (address == NULL)
    {
      lag_http_request_refuse (request, SOUP_STATUS_BAD_REQUEST, NULL);
      return;
    }

  text = format_configuration (address);
  lag_http_request_reply (request, SOUP_STATUS_OK, "application/json", text);
}

static void
small_cb (gpointer data, LagHttpRequest *request)
{
  LagResponsivenessService *self = data;
  LagQuotaAccount account = { request->connection->source };
  LagRefusal refusal = LAG_REFUSAL_NONE;
  gint64 wait_ms = 0;

  if (refuse_origin (self, request))
    return;

  if (draw (self->limits, &account, FALSE, 1) == 0)
    refusal = lag_limits_check_budget (self->limits, account.source, &wait_ms);
  if (!refuse (self, request, refusal, wait_ms))
    lag_http_request_reply (request, SOUP_STATUS_OK, "application/octet-stream", "x");
}

static void
load_cb (gpointer data, LagHttpRequest *request)
{
  LagResponsivenessService *self = data;
  LagHttpMeter *meter = NULL;
  LagRefusal refusal;
  gint64 wait_ms = 0;

  if (refuse_origin (self, request))
    return;

  refusal = join_test (self, request->connection, &meter, &wait_ms);
  if (refuse (self, request, refusal, wait_ms))
    return;

  if (g_str_equal (request->path, LAG_PATH_NQ_LARGE))
    lag_http_request_send_filler (request, meter);
  else
    lag_http_request_discard_body (request, meter);
}

const LagHttpRoute lag_responsiveness_routes[] = {
  { LAG_PATH_NQ, "GET", configuration_cb, LAG_ROUTE_TAKES_HEAD },
  { LAG_PATH_NQ_SMALL, "GET", small_cb, LAG_ROUTE_TAKES_HEAD },
  { LAG_PATH_NQ_LARGE, "GET", load_cb },
  { LAG_PATH_NQ_UPLOAD, "POST", load_cb, LAG_ROUTE_TAKES_ANY_BODY },
  { NULL },
};

LagResponsivenessService *
lag_responsiveness_service_new (LagLiveSettings *live, LagLimits *limits, LagReactor *reactor)
{
  LagResponsivenessService *self = g_new0 (LagResponsivenessService, 1);

  self->live = live;
  self->limits = limits;
  self->reactor = reactor;
  self->sweep = (LagTimer){ sweep_cb, self };
  g_mutex_init (&self->lock);
  self->tests = g_ptr_array_new_with_free_func (free_test_cb);
  return self;
}

void
lag_responsiveness_service_free (LagResponsivenessService *self)
{
  lag_reactor_set_timer (self->reactor, &self->sweep, LAG_NEVER);
  g_ptr_array_unref (self->tests);
  g_mutex_clear (&self->lock);
  g_free (self);
}
