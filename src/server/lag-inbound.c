/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-inbound.h"

#define HEAD_END "\r\n\r\n"
#define STATUS_HEAD_TOO_LARGE 431
#define WEBSOCKET_KEY_LENGTH 24

LagInbound *
lag_inbound_new (LagPeer *peer)
{
  LagInbound *self = g_new0 (LagInbound, 1);

  self->peer = peer;
  self->input = g_byte_array_new ();
  self->headers = soup_message_headers_new (SOUP_MESSAGE_HEADERS_REQUEST);

  return self;
}

void
lag_inbound_free (LagInbound *self)
{
  g_clear_pointer (&self->peer, lag_peer_free);
  g_clear_pointer (&self->query, g_hash_table_unref);
  g_clear_pointer (&self->body, g_bytes_unref);
  g_byte_array_unref (self->input);
  soup_message_headers_unref (self->headers);
  g_free (self->method);
  g_free (self->path);
  g_free (self);
}

/* Only text gets as far as libsoup's parser. */
static gboolean
is_text (const guint8 *data, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if (g_ascii_iscntrl (data[i]) && data[i] != '\r' && data[i] != '\n' && data[i] != '\t')
      return FALSE;

  return g_ascii_isalpha (data[0]);
}

static guint
parse_head (LagInbound *self)
{
  g_autofree char *head = g_strndup ((const char *) self->input->data, self->head_size);
  const char *length;
  guint64 body_size = 0;
  guint status;
  char *query;

  if (!is_text (self->input->data, self->head_size))
    return SOUP_STATUS_BAD_REQUEST;

  status = soup_headers_parse_request (head, (int) self->head_size - 2, self->headers,
                                       &self->method, &self->path, NULL);
  if (status != SOUP_STATUS_OK)
    return status;

  query = strchr (self->path, '?');
  if (query != NULL)
    {
      *query++ = '\0';
      self->query = g_uri_parse_params (query, -1, "&", G_URI_PARAMS_NONE, NULL);
    }
  if (self->query == NULL)
    self->query = g_hash_table_new (g_str_hash, g_str_equal);

  length = lag_inbound_get_header (self, "Content-Length");
  if (lag_inbound_get_header (self, "Transfer-Encoding") != NULL ||
      (length != NULL &&
       !g_ascii_string_to_unsigned (length, 10, 0, G_MAXUINT64, &body_size, NULL)))
    return SOUP_STATUS_BAD_REQUEST;
  if (body_size > LAG_INBOUND_MAX_BODY)
    return SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE;

  self->body_size = (gsize) body_size;

  return SOUP_STATUS_OK;
}

guint
lag_inbound_feed (LagInbound *self, const guint8 *data, gsize size)
{
  GByteArray *input = self->input;
  gsize searched = input->len - MIN (input->len, strlen (HEAD_END));

  g_byte_array_append (input, data, (guint) size);

  if (self->head_size == 0)
    {
      const guint8 *end =
          memmem (input->data + searched, MIN (input->len, LAG_INBOUND_MAX_HEAD) - searched,
                  HEAD_END, strlen (HEAD_END));
      guint status;

      /* This refuses a TLS handshake on a plain port at once. */
      if (!g_ascii_isalpha (input->data[0]))
        return SOUP_STATUS_BAD_REQUEST;
      if (end == NULL)
        return input->len < LAG_INBOUND_MAX_HEAD ? SOUP_STATUS_CONTINUE : STATUS_HEAD_TOO_LARGE;

      self->head_size = (gsize) (end - input->data) + strlen (HEAD_END);
      status = parse_head (self);
      if (status != SOUP_STATUS_OK)
        return status;
    }

  if (input->len < self->head_size + self->body_size)
    return SOUP_STATUS_CONTINUE;

  self->body = g_bytes_new (input->data + self->head_size, self->body_size);

  return SOUP_STATUS_OK;
}

/* Repeated headers come joined by commas, which no single value that we accept contains. */
const char *
lag_inbound_get_header (const LagInbound *self, const char *name)
{
  return soup_message_headers_get_list (self->headers, name);
}

gboolean
lag_inbound_get_number (const LagInbound *self, const char *name, guint64 max, guint64 *number)
{
  const char *text = g_hash_table_lookup (self->query, name);

  return text != NULL && g_ascii_string_to_unsigned (text, 10, 0, max, number, NULL);
}

gboolean
lag_inbound_wants_websocket (const LagInbound *self)
{
  const char *key = lag_inbound_get_header (self, "Sec-WebSocket-Key");

  /* RFC 6455, 4.1: a client sends nothing more until it has the answer. */
  return self->input->len == self->head_size && key != NULL &&
         strlen (key) == WEBSOCKET_KEY_LENGTH &&
         soup_message_headers_header_contains (self->headers, "Upgrade", "websocket") &&
         soup_message_headers_header_contains (self->headers, "Connection", "upgrade") &&
         g_strcmp0 (lag_inbound_get_header (self, "Sec-WebSocket-Version"), "13") == 0;
}

static GString *
begin_head (const LagInbound *self, guint status)
{
  GString *head = g_string_new (NULL);

  /* libsoup 3.2 has no phrase for 429 or 431. */
  const char *phrase = status == LAG_HTTP_TOO_MANY_REQUESTS ? "Too Many Requests"
                       : status == STATUS_HEAD_TOO_LARGE    ? "Request Header Fields Too Large"
                                                            : soup_status_get_phrase (status);

  g_string_printf (head, "HTTP/1.1 %u %s\r\nCache-Control: no-store\r\n", status, phrase);
  if (status == SOUP_STATUS_SWITCHING_PROTOCOLS)
    return head;

  g_string_append (head, "Vary: Origin\r\nConnection: close\r\n");
  if (self->origin != NULL)
    g_string_append_printf (head, "Access-Control-Allow-Origin: %s\r\nTiming-Allow-Origin: %s\r\n",
                            self->origin, self->origin);

  return head;
}

/* Frees the request and @answer, and hands back the connection. */
static LagPeer *
send_answer (LagInbound *self, GString *answer)
{
  LagPeer *peer = g_steal_pointer (&self->peer);

  lag_peer_write (peer, answer->str, answer->len);
  g_string_free (answer, TRUE);
  lag_inbound_free (self);

  return peer;
}

void
lag_inbound_refuse (LagInbound *self, guint status, const char *headers)
{
  GString *answer = begin_head (self, status);

  g_string_append_printf (answer, "%s%s\r\n", headers != NULL ? headers : "",
                          status != SOUP_STATUS_NO_CONTENT ? "Content-Length: 0\r\n" : "");
  lag_peer_close (send_answer (self, answer));
}

void
lag_inbound_refuse_for_now (LagInbound *self, guint status, gint64 wait_ms)
{
  g_autofree char *retry =
      g_strdup_printf ("Retry-After: %" G_GINT64_FORMAT "\r\n", (wait_ms + 999) / 1000);

  lag_inbound_refuse (self, status, retry);
}

void
lag_inbound_reply (LagInbound *self, guint status, const char *content_type, const char *body)
{
  GString *answer = begin_head (self, status);

  g_string_append_printf (answer,
                          "Content-Type: %s\r\nX-Content-Type-Options: nosniff\r\n"
                          "Content-Length: %zu\r\n\r\n%s",
                          content_type, strlen (body), body);
  lag_peer_close (send_answer (self, answer));
}

LagPeer *
lag_inbound_accept_websocket (LagInbound *self)
{
  GString *answer = begin_head (self, SOUP_STATUS_SWITCHING_PROTOCOLS);
  g_autofree char *accept_key =
      lag_frame_dup_accept_key (lag_inbound_get_header (self, "Sec-WebSocket-Key"));

  g_string_append_printf (
      answer, "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
      accept_key);

  return send_answer (self, answer);
}

LagPeer *
lag_inbound_accept_download (LagInbound *self, gboolean chunked)
{
  GString *answer = begin_head (self, SOUP_STATUS_OK);

  /* nginx would otherwise read ahead of the client, into a file. */
  g_string_append_printf (answer, "Content-Type: application/octet-stream\r\n%s%s\r\n",
                          self->peer->proxied ? "X-Accel-Buffering: no\r\n" : "",
                          chunked ? "Transfer-Encoding: chunked\r\n" : "");

  return send_answer (self, answer);
}
