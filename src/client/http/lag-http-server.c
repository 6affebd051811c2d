/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-http-server-private.h"

#include <string.h>

#include "client/lag-blame.h"
#include "client/http/lag-http-refusal-private.h"
#include "measure/lag-json.h"

#define MEBIBYTE (1024 * 1024)
#define MAX_SHORT_BODY_BYTES 65536
#define WHOAMI_TIMEOUT_MS 2000

/* LibreSpeed's are what its own web client asks for, and so what its servers are set up to allow.
 * Cloudflare refuses downloads of 100 MB, and its own client uploads 50 MB at most. */
static const gsize max_request_bytes[][LAG_N_DIRECTIONS] = {
  [LAG_HTTP_LIBRESPEED] = { [LAG_DOWN] = 100 * MEBIBYTE, [LAG_UP] = 20000000 },
  [LAG_HTTP_CLOUDFLARE] = { [LAG_DOWN] = 90000000, [LAG_UP] = 50000000 },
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

  self->thrifty = TRUE;
  if (!lag_http_server_set_urls (self, base, "__down?bytes=0", "__down", "__up", "cdn-cgi/trace"))
    return NULL;

  return g_steal_pointer (&self);
}

const char *
lag_http_server_get_host (const LagHttpServer *self)
{
  return g_uri_get_host (self->small);
}

gsize
lag_http_server_fit_size (const LagHttpServer *self, LagDirection direction, gsize wanted)
{
  gsize unit = self->kind == LAG_HTTP_LIBRESPEED && direction == LAG_DOWN ? MEBIBYTE : 1;

  if (direction == LAG_UP && g_atomic_int_get (&self->small_uploads))
    wanted = MIN (wanted, LAG_HTTP_SMALL_UPLOAD_BYTES);

  return MIN (MAX (wanted / unit, 1) * unit, max_request_bytes[self->kind][direction]);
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
  const char *const get[] = { "Origin",   self->origin,    "Accept-Encoding",
                              "identity", "Cache-Control", "no-cache",
                              NULL };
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
      !lag_http_refusal_check_status (host, self->status, self->headers, error))
    return FALSE;

  while ((size = lag_connection_read_body (connection, &data, cancellable, error)) > 0)
    {
      if (self->body_bytes == 0)
        self->is_page = lag_blame_is_page (data, (gsize) size);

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

/* Cloudflare's rule: its whole request time if it gives one, else the sum of its parts. */
static double
read_server_time_ms (SoupMessageHeaders *headers)
{
  const char *list = soup_message_headers_get_list (headers, "Server-Timing");
  GSList *metrics = list != NULL ? soup_header_parse_list (list) : NULL;
  double whole_ms = 0;
  double parts_ms = 0;

  for (GSList *each = metrics; each != NULL; each = each->next)
    {
      const char *duration = strstr (each->data, "dur=");
      double ms = duration != NULL ? g_ascii_strtod (duration + strlen ("dur="), NULL) : 0;

      if (g_str_has_prefix (each->data, "cfReq"))
        whole_ms = ms;
      else if (g_str_has_prefix (each->data, "cfSpeed"))
        parts_ms += ms;
    }
  soup_header_free_list (metrics);

  return whole_ms > 0.01 ? whole_ms : parts_ms;
}

gboolean
lag_http_reply_time_ping (const LagHttpReply *self,
                          const LagHttpServer *server,
                          double sent_ms,
                          double *rtt_ms,
                          GError **error)
{
  double server_ms = read_server_time_ms (self->headers);

  if (self->is_page)
    {
      lag_blame_portal (lag_http_server_get_host (server), error);
      return FALSE;
    }

  /* A server cannot have taken longer than the whole exchange. */
  *rtt_ms = self->arrived_ms - sent_ms;
  if (server_ms > 0 && server_ms < *rtt_ms)
    *rtt_ms -= server_ms;

  return TRUE;
}

LagConnection *
lag_http_server_greet (const LagHttpServer *self,
                       LagContext *context,
                       GSocketAddress *remote,
                       double *rtt_ms,
                       GCancellable *cancellable,
                       GError **error)
{
  const LagTarget target = { self->small, self->pin, LAG_DIAL_PING,
                             remote != NULL ? remote : self->remote };
  g_autoptr (LagConnection) connection = lag_connection_open (context, &target, cancellable, error);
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
                             .timeout_ms = WHOAMI_TIMEOUT_MS };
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
