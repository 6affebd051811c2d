/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/networks/lag-recognise.h"

#include <string.h>

#include "base/lag-json.h"
#include "client/http/lag-http-refusal.h"
#include "client/transport/lag-deadline.h"
#include "client/transport/lag-interception.h"

#define TIMEOUT_MS 9000
#define MAX_REPLY_BYTES (256 * 1024)

typedef struct
{
  LagContext *context;
  const LagAddress *address;
  const char *origin;
  GCancellable *cancellable;
  char *url;  /* The address as given. */
  char *base; /* Its folder, without a slash at the end. */
  LagHttpServer *server;
  GError *error;          /* Ends the search. */
  GError *clue;           /* The most telling of the answers that matched nothing. */
  gboolean genuine;       /* Some answer was not what a portal gives to everything. */
  gboolean fetched;       /* The first request has been made, */
  LagHttpVersion version; /* and has shown what the server speaks. */
} Search;

typedef struct _Guess Guess;

/* `judge` gets a 2xx reply, and returns whether the search is over. */
struct _Guess
{
  const char *folder; /* NULL for the address as given. */
  const char *file;
  gboolean (*judge) (Search *self, const Guess *guess, LagReply *reply);
};

static JsonObject *
parse_reply (LagReply *reply)
{
  return lag_json_parse_object (g_bytes_get_data (reply->body, NULL),
                                g_bytes_get_size (reply->body), MAX_REPLY_BYTES, NULL);
}

static gboolean
judge_coordinator (Search *self, const Guess *guess, LagReply *reply)
{
  g_autoptr (JsonObject) object = parse_reply (reply);

  return lag_json_get_object (object, "info") != NULL ||
         lag_json_get_array (object, "extenders") != NULL;
}

/* The draft's `test_endpoint` is connected to in place of the URLs' host. */
static GSocketAddress *
resolve_test_endpoint (Search *self, const char *host)
{
  guint version = lag_context_get_options (self->context)->ip_version;
  g_autoptr (GResolver) resolver = g_resolver_get_default ();
  g_autolist (GInetAddress) found =
      g_resolver_lookup_by_name (resolver, host, self->cancellable, NULL);

  for (GList *each = found; each != NULL; each = each->next)
    if (version == 0 ||
        (version == 6) == (g_inet_address_get_family (each->data) == G_SOCKET_FAMILY_IPV6))
      return g_inet_socket_address_new (each->data, (guint16) g_uri_get_port (self->server->small));

  return NULL;
}

static gboolean
judge_responsiveness (Search *self, const Guess *guess, LagReply *reply)
{
  g_autoptr (JsonObject) object = parse_reply (reply);
  const char *test_endpoint = lag_json_get_string (object, "test_endpoint");

  if (lag_json_get_object (object, "urls") == NULL)
    return FALSE;

  self->server = lag_http_server_new_responsiveness (object, self->address->host, self->url,
                                                     self->origin, &self->error);
  if (self->server != NULL && test_endpoint != NULL && *test_endpoint != '\0')
    self->server->remote = resolve_test_endpoint (self, test_endpoint);

  return TRUE;
}

static gboolean
is_blank (GBytes *body)
{
  const char *text = g_bytes_get_data (body, NULL);

  for (gsize i = 0; i < g_bytes_get_size (body); i++)
    if (!g_ascii_isspace (text[i]))
      return FALSE;

  return TRUE;
}

/* The PHP backend's files end in .php; those of the Go and Rust ones need not. */
static gboolean
judge_librespeed (Search *self, const Guess *guess, LagReply *reply)
{
  gboolean php = g_str_has_suffix (guess->file, ".php");
  g_autofree char *base = g_strconcat (self->base, guess->folder, NULL);

  if (!is_blank (reply->body))
    return FALSE;

  self->server = lag_http_server_new (LAG_HTTP_LIBRESPEED, self->url, self->origin);

  return lag_http_server_set_urls (self->server, base, guess->file, php ? "garbage.php" : "garbage",
                                   guess->file, php ? "getIP.php" : "getIP");
}

static gboolean
judge_cloudflare (Search *self, const Guess *guess, LagReply *reply)
{
  if (is_blank (reply->body))
    self->server = lag_http_server_new_cloudflare (self->base, self->url, self->origin);

  return self->server != NULL;
}

static const Guess guesses[] = {
  { "/", "my-ip-info", judge_coordinator },        { NULL, NULL, judge_responsiveness },
  { "/", ".well-known/nq", judge_responsiveness }, { "/backend/", "empty.php", judge_librespeed },
  { "/", "empty.php", judge_librespeed },          { "/", "__down?bytes=0", judge_cloudflare },
  { "/backend/", "empty", judge_librespeed },      { "/", "empty", judge_librespeed },
  { "/lag/", "extenders", judge_coordinator },
};

/* People paste the address of a page, or of one of the backend's scripts. */
static gboolean
names_page (const char *path)
{
  return g_regex_match_simple ("^[^?]*\\.(php|html?)(\\?|$)", path, G_REGEX_CASELESS, 0);
}

static char *
dup_base (const char *url, const char *path)
{
  char *base = g_strndup (url, strcspn (url, "?"));

  if (names_page (path) || g_str_has_suffix (base, "/"))
    *strrchr (base, '/') = '\0';

  return base;
}

static void
note_miss (Search *self, LagReply *reply)
{
  const char *host = self->address->host;
  g_autoptr (GError) miss = NULL;

  if (lag_http_refusal_check_status (host, reply->status, reply->headers, &miss) &&
      lag_interception_is_page (g_bytes_get_data (reply->body, NULL),
                                g_bytes_get_size (reply->body)))
    lag_interception_name_portal (host, &miss);

  /* No portal could have passed for the server in a TLS handshake. */
  self->genuine |= self->address->tls || lag_error_get_code (miss) != LAG_ERROR_CAPTIVE_PORTAL;

  /* Many servers answer 403 for a path that they do not have, so only a wait ends the search. */
  if (lag_error_get_code (miss) == LAG_ERROR_RATE_LIMITED ||
      (lag_http_refusal_matches (miss) && lag_error_get_retry_after_ms (miss) > 0))
    self->error = g_steal_pointer (&miss);
  else if (self->clue == NULL && reply->status != SOUP_STATUS_NOT_FOUND)
    self->clue = g_steal_pointer (&miss);
}

/* HTTP/1.1 comes first, so that a server that speaks both is measured as it always was. */
static LagReply *
fetch (Search *self, LagFetch request, GError **error)
{
  gboolean is_first = !self->fetched;
  g_autoptr (GError) cause = NULL;
  LagReply *reply;

  self->fetched = TRUE;
  request.version = self->version;
  reply = lag_fetch (self->context, &request, self->cancellable, error);
  if (reply != NULL || !is_first || !lag_connection_error_suggests_http2 (*error, request.uri))
    return reply;

  request.version = LAG_HTTP_2;
  reply = lag_fetch (self->context, &request, self->cancellable, &cause);
  if (reply == NULL && lag_error_get_code (cause) != LAG_ERROR_UNTRUSTED)
    return NULL;

  self->version = LAG_HTTP_2;
  g_clear_error (error);
  if (reply == NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return reply;
}

/* Returns whether the search is over. */
static gboolean
try_guess (Search *self, const Guess *guess)
{
  g_autofree char *url = guess->folder != NULL
                             ? g_strconcat (self->base, guess->folder, guess->file, NULL)
                             : g_strdup (self->url);
  g_autoptr (GUri) uri = g_uri_parse (url, SOUP_HTTP_URI_FLAGS, NULL);
  const char *const headers[] = { "Origin", self->origin, NULL };
  const LagFetch request = { .uri = uri,
                             .pin = self->address->pin,
                             .pinnable = self->address,
                             .headers = headers,
                             .max_bytes = MAX_REPLY_BYTES };
  g_autoptr (LagReply) reply = NULL;
  g_autoptr (GError) cause = NULL;

  if (uri == NULL ||
      (guess->folder == NULL && (*self->address->path == '\0' || names_page (self->address->path))))
    return FALSE;

  reply = fetch (self, request, &cause);
  if (reply == NULL)
    {
      g_clear_error (&self->clue);
      *(lag_error_get_code (cause) == LAG_ERROR_PROTOCOL ? &self->clue : &self->error) =
          g_steal_pointer (&cause);
      self->genuine = TRUE;
      return self->error != NULL;
    }

  /* A coordinator wants a bearer token; a password prompt is someone else's. */
  if (reply->status == SOUP_STATUS_UNAUTHORIZED && guess->judge == judge_coordinator)
    {
      const char *scheme = soup_message_headers_get_one (reply->headers, "WWW-Authenticate");

      if (scheme == NULL || g_str_has_prefix (scheme, "Bearer"))
        return TRUE;
    }
  if (SOUP_STATUS_IS_SUCCESSFUL (reply->status) && guess->judge (self, guess, reply))
    return TRUE;

  note_miss (self, reply);
  return self->error != NULL;
}

static void
search (Search *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (guesses); i++)
    if (try_guess (self, &guesses[i]))
      return;

  if (self->clue != NULL && (self->clue->code != LAG_ERROR_CAPTIVE_PORTAL || !self->genuine))
    self->error = g_steal_pointer (&self->clue);
  else
    g_set_error (&self->error, LAG_ERROR, LAG_ERROR_PROTOCOL,
                 "%s is not a Lagsight server, a LibreSpeed backend or a responsiveness server",
                 self->url);
}

gboolean
lag_recognise (LagContext *context,
               const LagAddress *address,
               const char *origin,
               LagHttpServer **server,
               GCancellable *cancellable,
               GError **error)
{
  g_autoptr (LagDeadline) deadline = lag_deadline_new (context, TIMEOUT_MS, cancellable);
  g_autofree char *url = lag_address_dup_url (address, "");
  g_autofree char *base = dup_base (url, address->path);
  Search self = { context, address, origin, lag_deadline_get_cancellable (deadline), url, base };

  if (!lag_http_refusal_check_remembered (url, address->host, error))
    return FALSE;

  search (&self);
  g_clear_error (&self.clue);
  if (self.error != NULL)
    {
      g_clear_pointer (&self.server, lag_http_server_unref);
      lag_deadline_explain (deadline, address->host, &self.error);
      lag_http_refusal_remember (url, FALSE, self.error);
      g_propagate_error (error, self.error);
      return FALSE;
    }

  /* A pin is for one host; a configuration may name another, which then needs a CA. */
  if (self.server != NULL &&
      g_ascii_strcasecmp (lag_http_server_get_host (self.server), address->host) == 0)
    self.server->pin = g_strdup (address->pin);
  if (self.server != NULL)
    self.server->only_http2 = self.version == LAG_HTTP_2;
  *server = self.server;

  return TRUE;
}
