/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-http-server.h"

#include <string.h>

#include "base/lag-json.h"
#include "client/http/lag-http-refusal.h"
#include "client/http/lag-server-time.h"
#include "client/transport/lag-interception.h"
#include "wire/lag-protocol.h"

#define MEBIBYTE (1024 * 1024)
#define MAX_SHORT_BODY_BYTES 65536
#define WHOAMI_TIMEOUT_MS 2000

/* A lagsight-server that is full or stopping never asks for so long a wait. */
#define LONGEST_BUSY_MS (10 * 60 * 1000)

/* LibreSpeed's are what its own web client asks for, and so what its servers are set up to allow.
 * Cloudflare is reported to answer 429 to other clients than its own from about 10 MB. */
static const gsize max_request_bytes[][LAG_N_DIRECTIONS] = {
  [LAG_HTTP_LIBRESPEED] = { [LAG_DOWN] = 100 * MEBIBYTE, [LAG_UP] = 20000000 },
  [LAG_HTTP_CLOUDFLARE] = { [LAG_DOWN] = 9900000, [LAG_UP] = 9900000 },
  [LAG_HTTP_RESPONSIVENESS] = { [LAG_DOWN] = 0, [LAG_UP] = 100000000 },
};

static void
server_clear (gpointer data)
{
  LagHttpServer *self = data;

  g_free (self->id);
  g_free (self->name);
  g_clear_pointer (&self->small, g_uri_unref);
  g_clear_pointer (&self->large, g_uri_unref);
  g_clear_pointer (&self->upload, g_uri_unref);
  g_clear_pointer (&self->whoami, g_uri_unref);
  g_clear_pointer (&self->admission, g_uri_unref);
  g_free (self->pin);
  g_free (self->origin);
  g_clear_object (&self->remote);
}

LagHttpServer *
lag_http_server_new (LagHttpKind kind, const char *id, const char *origin)
{
  LagHttpServer *self = g_atomic_rc_box_new0 (LagHttpServer);

  self->kind = kind;
  self->id = g_strdup (id);
  self->origin = g_strdup (origin);

  return self;
}

LagHttpServer *
lag_http_server_ref (LagHttpServer *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
lag_http_server_unref (LagHttpServer *self)
{
  g_atomic_rc_box_release_full (self, server_clear);
}

static GUri *
join_url (const char *base, const char *path)
{
  g_autofree char *url = NULL;
  g_autoptr (GUri) uri = NULL;

  if (path == NULL)
    return NULL;

  url = base != NULL ? g_build_path ("/", base, path, NULL) : g_strdup (path);
  uri = g_uri_parse (url, SOUP_HTTP_URI_FLAGS, NULL);
  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0' ||
      !g_strv_contains ((const char *const[]){ "http", "https", NULL }, g_uri_get_scheme (uri)))
    return NULL;

  return g_steal_pointer (&uri);
}

static gboolean
is_same_server (GUri *a, GUri *b)
{
  return a != NULL && b != NULL && g_uri_get_port (a) == g_uri_get_port (b) &&
         g_str_equal (g_uri_get_scheme (a), g_uri_get_scheme (b)) &&
         g_ascii_strcasecmp (g_uri_get_host (a), g_uri_get_host (b)) == 0;
}

gboolean
lag_http_server_set_urls (LagHttpServer *self,
                          const char *base,
                          const char *small,
                          const char *large,
                          const char *upload,
                          const char *whoami)
{
  self->small = join_url (base, small);
  self->large = join_url (base, large);
  self->upload = join_url (base, upload);
  self->whoami = join_url (base, whoami);

  return is_same_server (self->small, self->large) && is_same_server (self->small, self->upload);
}

LagHttpServer *
lag_http_server_new_cloudflare (const char *base, const char *id, const char *origin)
{
  g_autoptr (LagHttpServer) self = lag_http_server_new (LAG_HTTP_CLOUDFLARE, id, origin);

  self->third_party = TRUE;
  if (!lag_http_server_set_urls (self, base, "__down?bytes=0", "__down", "__up", "cdn-cgi/trace"))
    return NULL;

  return g_steal_pointer (&self);
}

/* The draft's name for a URL, or the older one that deployed servers use. */
static const char *
get_url (JsonObject *urls, const char *name, const char *older_name)
{
  const char *url = lag_json_get_string (urls, name);

  return url != NULL ? url : lag_json_get_string (urls, older_name);
}

LagHttpServer *
lag_http_server_new_responsiveness (JsonObject *configuration,
                                    const char *host,
                                    const char *id,
                                    const char *origin,
                                    GError **error)
{
  g_autoptr (LagHttpServer) self = lag_http_server_new (LAG_HTTP_RESPONSIVENESS, id, origin);
  JsonObject *urls = lag_json_get_object (configuration, "urls");

  if (lag_json_get_number (configuration, "version") != 1 &&
      g_strcmp0 (lag_json_get_string (configuration, "version"), "1") != 0)
    g_set_error (error, LAG_ERROR, LAG_ERROR_PROTOCOL,
                 "The responsiveness configuration of %s is not of version 1", host);
  else if (!lag_http_server_set_urls (
               self, NULL, get_url (urls, "small_download_url", "small_https_download_url"),
               get_url (urls, "large_download_url", "large_https_download_url"),
               get_url (urls, "upload_url", "https_upload_url"), NULL))
    g_set_error (error, LAG_ERROR, LAG_ERROR_PROTOCOL,
                 "The responsiveness configuration of %s lacks three URLs on one host", host);
  else
    return g_steal_pointer (&self);

  return NULL;
}

LagHttpServer *
lag_http_server_new_member (const LagAddress *address, const char *origin)
{
  g_autofree char *id = lag_address_dup_url (address, LAG_PATH_NQ_SMALL);
  LagHttpServer *self = lag_http_server_new (LAG_HTTP_RESPONSIVENESS, id, origin);

  self->admission = lag_address_dup_uri (address, LAG_PATH_NQ);
  self->pin = g_strdup (address->pin);
  self->small = lag_address_dup_uri (address, LAG_PATH_NQ_SMALL);
  self->large = lag_address_dup_uri (address, LAG_PATH_NQ_LARGE);
  self->upload = lag_address_dup_uri (address, LAG_PATH_NQ_UPLOAD);

  return self;
}

const char *
lag_http_server_get_host (const LagHttpServer *self)
{
  return g_uri_get_host (self->small);
}

LagTarget
lag_http_server_get_target (const LagHttpServer *self, LagDialUse use, GSocketAddress *remote)
{
  return (LagTarget){ self->small, self->pin, use, remote != NULL ? remote : self->remote,
                      .version = g_atomic_int_get (&self->only_http2) ? LAG_HTTP_2 : LAG_HTTP_1 };
}

gsize
lag_http_server_fit_size (const LagHttpServer *self, LagDirection direction, gsize wanted)
{
  gsize unit = self->kind == LAG_HTTP_LIBRESPEED ? MEBIBYTE : 1;
  gsize most = max_request_bytes[self->kind][direction];

  if (direction == LAG_UP)
    unit = LAG_HTTP_UPLOAD_UNIT_BYTES;
  if (direction == LAG_UP && g_atomic_int_get (&self->small_uploads))
    most = LAG_HTTP_SMALL_UPLOAD_BYTES;
  return MIN (MAX (wanted / unit, 1), most / unit) * unit;
}

#define GET_HEADERS(server)                                                                        \
  {                                                                                                \
    "Origin", (server)->origin, "Accept-Encoding", "identity", "Cache-Control", "no-cache", NULL   \
  }

/* `length` is NULL for a GET. */
static gboolean
send_head (const LagHttpServer *self,
           LagConnection *connection,
           GUri *uri,
           const char *length,
           GCancellable *cancellable,
           GError **error)
{
  const char *const get[] = GET_HEADERS (self);
  const char *const post[] = {
    "Origin", self->origin, "Content-Type", "application/octet-stream", "Content-Length",
    length,   NULL
  };

  return lag_connection_request (connection, length != NULL ? "POST" : "GET", uri,
                                 length != NULL ? post : get, NULL, cancellable, error);
}

gboolean
lag_http_server_send_ping (const LagHttpServer *self,
                           LagConnection *connection,
                           GCancellable *cancellable,
                           GError **error)
{
  return send_head (self, connection, self->small, NULL, cancellable, error);
}

gboolean
lag_http_server_send_ping_aside (const LagHttpServer *self, LagConnection *connection, double tag)
{
  const char *const get[] = GET_HEADERS (self);

  return lag_connection_request_aside (connection, self->small, get, tag);
}

static GUri *
dup_download_uri (const LagHttpServer *self, gsize size)
{
  const char *query = g_uri_get_query (self->large);
  gboolean in_chunks = self->kind == LAG_HTTP_LIBRESPEED;
  g_autofree char *sized = NULL;

  if (size == 0)
    return g_uri_ref (self->large);

  sized = g_strdup_printf ("%s%s%s=%zu", query != NULL ? query : "", query != NULL ? "&" : "",
                           in_chunks ? "ckSize" : "bytes", in_chunks ? size / MEBIBYTE : size);

  return soup_uri_copy (self->large, SOUP_URI_QUERY, sized, SOUP_URI_NONE);
}

gboolean
lag_http_server_send_load (const LagHttpServer *self,
                           LagConnection *connection,
                           LagDirection direction,
                           gsize size,
                           GCancellable *cancellable,
                           GError **error)
{
  gboolean up = direction == LAG_UP;
  g_autoptr (GUri) uri = up ? g_uri_ref (self->upload) : dup_download_uri (self, size);
  g_autofree char *length = up ? g_strdup_printf ("%zu", size) : NULL;

  return send_head (self, connection, uri, length, cancellable, error);
}

gboolean
lag_http_server_check_status (const LagHttpServer *self,
                              guint status,
                              SoupMessageHeaders *headers,
                              GError **error)
{
  const char *host = lag_http_server_get_host (self);
  g_autoptr (GError) cause = NULL;
  GError *meant = NULL;

  if (lag_http_refusal_check_status (host, status, headers, &cause))
    return TRUE;

  if (self->admission != NULL && status == SOUP_STATUS_NOT_FOUND)
    meant = g_error_new (LAG_ERROR, LAG_ERROR_UNSUPPORTED,
                         "%s does not serve the responsiveness test, which needs --responsiveness "
                         "and no proxy in front",
                         host);
  else if (self->admission != NULL && cause->code == LAG_ERROR_BUSY &&
           lag_error_get_retry_after_ms (cause) > LONGEST_BUSY_MS)
    meant =
        g_error_new (LAG_ERROR, LAG_ERROR_BUDGET, "%s has used up its data budget for today", host);

  lag_error_set_retry_after_ms (meant, lag_error_get_retry_after_ms (cause));
  g_propagate_error (error, meant != NULL ? meant : g_steal_pointer (&cause));
  return FALSE;
}

gboolean
lag_http_server_ask_admission (const LagHttpServer *self,
                               LagContext *context,
                               GCancellable *cancellable,
                               GError **error)
{
  const char *const headers[] = { "Origin", self->origin, NULL };
  const LagFetch request = { .uri = self->admission, .pin = self->pin, .headers = headers };
  g_autoptr (LagReply) reply = lag_fetch (context, &request, cancellable, error);

  return reply != NULL && lag_http_server_check_status (self, reply->status, reply->headers, error);
}

void
lag_http_reply_clear (LagHttpReply *self)
{
  g_clear_pointer (&self->headers, soup_message_headers_unref);
  *self = (LagHttpReply){ 0 };
}

gboolean
lag_http_reply_read (LagHttpReply *self,
                     LagContext *context,
                     const LagHttpServer *server,
                     LagConnection *connection,
                     GCancellable *cancellable,
                     GError **error)
{
  const char *host = lag_http_server_get_host (server);
  guint8 *data = NULL;
  gssize size;

  if (self->headers == NULL)
    {
      self->headers = lag_connection_read_head (connection, &self->status, cancellable, error);
      self->arrived_ms = lag_context_now_ms (context);
    }
  if (self->headers == NULL ||
      !lag_http_server_check_status (server, self->status, self->headers, error))
    return FALSE;

  while ((size = lag_connection_read_body (connection, &data, cancellable, error)) > 0)
    {
      if (self->body_bytes == 0)
        self->is_page = lag_interception_is_page (data, (gsize) size);

      self->body_bytes += (gsize) size;
      if (self->body_bytes > MAX_SHORT_BODY_BYTES)
        {
          g_set_error (error, LAG_ERROR,
                       self->is_page ? LAG_ERROR_CAPTIVE_PORTAL : LAG_ERROR_PROTOCOL,
                       "A long document came from %s in place of a short reply", host);
          return FALSE;
        }
    }

  return size == 0;
}

gboolean
lag_http_reply_time_ping (const LagHttpReply *self,
                          const LagHttpServer *server,
                          double sent_ms,
                          double *rtt_ms,
                          GError **error)
{
  double server_ms = lag_server_time_read_ms (self->headers);

  if (self->is_page)
    {
      lag_interception_name_portal (lag_http_server_get_host (server), error);
      return FALSE;
    }

  /* A server cannot have taken longer than the whole exchange. */
  *rtt_ms = self->arrived_ms - sent_ms;
  if (server_ms > 0 && server_ms < *rtt_ms)
    *rtt_ms -= server_ms;

  return TRUE;
}

static LagConnection *
greet (const LagHttpServer *self,
       LagContext *context,
       const LagTarget *target,
       double *rtt_ms,
       GCancellable *cancellable,
       GError **error)
{
  g_autoptr (LagConnection) connection = lag_connection_open (context, target, cancellable, error);
  g_auto (LagHttpReply) reply = { 0 };
  double sent_ms = lag_context_now_ms (context);
  double unwanted_ms;

  if (connection == NULL)
    return NULL;

  lag_context_spend (context, LAG_HTTP_EXCHANGE_BYTES);
  if (!lag_http_server_send_ping (self, connection, cancellable, error) ||
      !lag_http_reply_read (&reply, context, self, connection, cancellable, error) ||
      !lag_http_reply_time_ping (&reply, self, sent_ms, rtt_ms != NULL ? rtt_ms : &unwanted_ms,
                                 error))
    return NULL;

  return g_steal_pointer (&connection);
}

/* A configuration may come over HTTP/1.1 and name a host that does not speak it. The first
 * greeting, which has no address yet, finds that out. */
LagConnection *
lag_http_server_greet (LagHttpServer *self,
                       LagContext *context,
                       GSocketAddress *remote,
                       double *rtt_ms,
                       GCancellable *cancellable,
                       GError **error)
{
  LagTarget target = lag_http_server_get_target (self, LAG_DIAL_PING, remote);
  g_autoptr (GError) cause = NULL;
  LagConnection *connection = greet (self, context, &target, rtt_ms, cancellable, &cause);

  if (connection == NULL && remote == NULL && self->kind == LAG_HTTP_RESPONSIVENESS &&
      target.version == LAG_HTTP_1 && lag_connection_error_suggests_http2 (cause, self->small))
    {
      target.version = LAG_HTTP_2;
      connection = greet (self, context, &target, rtt_ms, cancellable, NULL);
      if (connection != NULL && lag_connection_get_handshake (connection)->http2)
        g_atomic_int_set (&self->only_http2, TRUE);
    }

  if (connection == NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return connection;
}

GInetAddress *
lag_http_server_ask_address (const LagHttpServer *self,
                             LagContext *context,
                             GCancellable *cancellable)
{
  const char *const headers[] = { "Origin", self->origin, NULL };
  const LagFetch request = { .uri = self->whoami,
                             .pin = self->pin,
                             .headers = headers,
                             .max_bytes = MAX_SHORT_BODY_BYTES,
                             .timeout_ms = WHOAMI_TIMEOUT_MS,
                             .version =
                                 lag_http_server_get_target (self, LAG_DIAL_PING, NULL).version };
  g_autoptr (LagReply) reply =
      self->whoami != NULL ? lag_fetch (context, &request, cancellable, NULL) : NULL;
  g_autoptr (JsonObject) object = NULL;
  g_autofree char *body = NULL;
  g_autofree char *address = NULL;
  const char *text = NULL;

  if (reply == NULL || reply->status != SOUP_STATUS_OK)
    return NULL;

  /* Cloudflare has a line "ip=ADDRESS". LibreSpeed has "ADDRESS - provider", bare or in JSON. */
  body = g_strdup_printf ("\n%.*s", (int) g_bytes_get_size (reply->body),
                          (const char *) g_bytes_get_data (reply->body, NULL));
  object = lag_json_parse_object (body, strlen (body), MAX_SHORT_BODY_BYTES, NULL);
  text = lag_json_get_string (object, "processedString");
  if (text == NULL)
    text = strstr (body, "\nip=") != NULL ? strstr (body, "\nip=") + strlen ("\nip=") : body + 1;

  address = g_strndup (text, strcspn (text, " \r\n"));

  return g_inet_address_new_from_string (address);
}
