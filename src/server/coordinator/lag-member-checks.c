/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/coordinator/lag-member-checks.h"

#include <libsoup/soup.h>

#include "server/io/lag-http-request.h"
#include "server/io/lag-server-log.h"
#include "server/limits/lag-ticket-book.h"
#include "wire/lag-protocol.h"

#define MAX_CHECKS_AT_ONCE 32
#define CHECK_TIMEOUT_S 5

/* One check without an answer can be a lost packet; two in a row is a dead member. */
#define FAILURES_WHEN_DEAD 2

struct _LagMemberChecks
{
  LagMemberList *list;
  GMutex *lock;
  LagServerSettings *settings;
  LagLimits *limits;
  GThread *thread;
  GMainContext *context;
  GCancellable *stop;

  SoupSession *session;
  GPtrArray *checks; /* Those that are running. */
  guint next_member;
};

typedef struct
{
  LagMemberChecks *owner;
  LagListedMember *entry;
  const char *pin;
  SoupMessage *message;
  GCancellable *cancellable;
  GSource *deadline;
  GInetAddress *address;
} Check;

static gboolean
matches_pin (const Check *check, GTlsCertificate *certificate)
{
  g_autoptr (GByteArray) der = NULL;
  char pin[LAG_PIN_SIZE];

  if (certificate != NULL)
    g_object_get (certificate, "certificate", &der, NULL);

  return der != NULL && lag_pin_from_certificate (der->data, der->len, pin) &&
         g_str_equal (pin, check->pin);
}

static gboolean
accept_certificate_cb (SoupMessage *message,
                       GTlsCertificate *certificate,
                       GTlsCertificateFlags problems,
                       Check *check)
{
  return matches_pin (check, certificate);
}

/* Clients use HTTP/1.1. Over HTTP/2, libsoup 3.2 never ends a request whose member closes the
 * connection just after the handshake, not even when it is cancelled. */
static void
network_event_cb (SoupMessage *message, GSocketClientEvent event, GIOStream *stream)
{
  if (event == G_SOCKET_CLIENT_TLS_HANDSHAKING)
    g_tls_connection_set_advertised_protocols (G_TLS_CONNECTION (stream),
                                               (const char *const[]){ "http/1.1", NULL });
}

static void
got_headers_cb (SoupMessage *message, Check *check)
{
  GSocketAddress *remote = soup_message_get_remote_address (message);

  if (G_IS_INET_SOCKET_ADDRESS (remote))
    g_set_object (&check->address,
                  g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (remote)));
}

/* Returns NULL for a healthy member. The protocol's probe is answered with 400. A member that
 * limits origins, addresses or this source's connections refuses it, but is just as alive. */
static char *
dup_fault (const Check *check, const GError *error)
{
  guint status = soup_message_get_status (check->message);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return g_strdup_printf ("no answer in %d s", CHECK_TIMEOUT_S);
  if (g_error_matches (error, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE) && check->pin[0] != '\0')
    return g_strdup ("its certificate does not match its pin");
  if (error != NULL)
    return g_strdup (error->message);
  if (check->pin[0] != '\0' &&
      !matches_pin (check, soup_message_get_tls_peer_certificate (check->message)))
    return g_strdup ("it answered without the certificate that its pin names");
  if (status != SOUP_STATUS_BAD_REQUEST && status != SOUP_STATUS_FORBIDDEN &&
      status != LAG_HTTP_TOO_MANY_REQUESTS)
    return g_strdup_printf ("it answered with status %u", status);

  return NULL;
}

static void
set_health (LagMemberChecks *self, LagListedMember *entry, LagHealth health, const char *reason)
{
  g_autofree char *host = NULL;

  if (health == entry->health)
    return;

  g_mutex_lock (self->lock);
  entry->health = health;
  g_mutex_unlock (self->lock);

  host = lag_address_dup_authority (entry->member->address);
  if (health == LAG_HEALTH_OK)
    lag_server_log (LOG_NOTICE, "Member %s is listed again", host);
  else
    lag_server_log (LOG_WARNING, "Member %s is no longer listed: %s", host,
                    reason != NULL ? reason : lag_health_explain (health));
}

static void
record (const Check *check, const GError *error)
{
  LagListedMember *entry = check->entry;
  g_autofree char *fault = dup_fault (check, error);
  const char *said = soup_message_headers_get_one (
      soup_message_get_response_headers (check->message), LAG_HEADER_HEALTH);
  gboolean bad_certificate = g_error_matches (error, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE);

  entry->failures = fault != NULL ? entry->failures + 1 : 0;
  if (entry->failures >= FAILURES_WHEN_DEAD)
    set_health (check->owner, entry,
                bad_certificate ? LAG_HEALTH_CERTIFICATE : LAG_HEALTH_UNREACHABLE, fault);
  if (fault != NULL)
    return;

  g_mutex_lock (check->owner->lock);
  if (check->address != NULL)
    g_set_object (&entry->address, check->address);
  g_mutex_unlock (check->owner->lock);

  /* Release 1.0 and stock extenders say nothing about their health. */
  set_health (check->owner, entry, said != NULL ? lag_health_from_name (said) : LAG_HEALTH_OK,
              NULL);
}

static void
answered_cb (GObject *session, GAsyncResult *result, gpointer data)
{
  Check *check = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GInputStream) body = soup_session_send_finish (SOUP_SESSION (session), result, &error);

  if (!g_cancellable_is_cancelled (check->owner->stop))
    record (check, error);

  /* Closing would otherwise read the whole of a body that may never end. */
  g_cancellable_cancel (check->cancellable);
  if (body != NULL)
    g_input_stream_close (body, check->cancellable, NULL);

  g_ptr_array_remove_fast (check->owner->checks, check);
}

static void
check_free (gpointer data)
{
  Check *check = data;

  g_signal_handlers_disconnect_by_data (check->message, check);
  g_source_destroy (check->deadline);
  g_source_unref (check->deadline);
  g_object_unref (check->message);
  g_object_unref (check->cancellable);
  g_clear_object (&check->address);
  g_free (check);
}

static gboolean
cancel_cb (gpointer cancellable)
{
  g_cancellable_cancel (cancellable);

  return G_SOURCE_REMOVE;
}

static void
begin_check (LagMemberChecks *self, LagListedMember *entry)
{
  g_autofree char *ticket = lag_server_ticket_issue (self->settings->key, entry->member->public_key,
                                                     g_get_real_time () / LAG_US_PER_MS,
                                                     self->settings->config->times.ticket_ms);
  g_autofree char *url = lag_address_dup_url (entry->member->address, LAG_PATH_SESSION);
  SoupMessage *message = soup_message_new (SOUP_METHOD_GET, url);
  Check *check;

  if (message == NULL)
    return;

  check = g_new0 (Check, 1);
  check->owner = self;
  check->entry = entry;
  check->pin = entry->member->address->pin;
  check->message = message;
  check->cancellable = g_cancellable_new ();
  check->deadline = g_timeout_source_new (CHECK_TIMEOUT_S * 1000);
  g_source_set_callback (check->deadline, cancel_cb, check->cancellable, NULL);
  g_source_attach (check->deadline, self->context);
  g_ptr_array_add (self->checks, check);

  soup_message_add_flags (message, SOUP_MESSAGE_NO_REDIRECT | SOUP_MESSAGE_NEW_CONNECTION);
  soup_message_headers_append (soup_message_get_request_headers (message), "Connection", "close");
  soup_message_headers_append (soup_message_get_request_headers (message), LAG_HEADER_PROBE,
                               ticket);
  g_signal_connect (message, "accept-certificate", G_CALLBACK (accept_certificate_cb), check);
  g_signal_connect (message, "network-event", G_CALLBACK (network_event_cb), NULL);
  g_signal_connect (message, "got-headers", G_CALLBACK (got_headers_cb), check);
  soup_session_send_async (self->session, message, G_PRIORITY_DEFAULT, check->cancellable,
                           answered_cb, check);
}

/* A host behind NAT often cannot reach its own public address, so it looks at itself instead. */
static void
check_own_line (LagMemberChecks *self, LagListedMember *entry)
{
  const LagServerSettings *settings = self->settings;
  const char *pin = entry->member->address->pin;

  /* A proxy shows a certificate of its own. */
  if (pin[0] != '\0' && settings->credentials != NULL && settings->config->proxies == NULL &&
      !g_str_equal (pin, settings->credentials->key_pin))
    set_health (self, entry, LAG_HEALTH_CERTIFICATE, "its certificate does not match its pin");
  else
    set_health (self, entry, lag_health_examine (self->limits, settings), NULL);
}

static void
begin_due_checks (LagMemberChecks *self)
{
  while (self->checks->len < MAX_CHECKS_AT_ONCE &&
         self->next_member < lag_member_list_get_size (self->list))
    {
      LagListedMember *entry = lag_member_list_get (self->list, self->next_member++);

      if (g_str_equal (entry->member->public_key, lag_key_get_hex (self->settings->key)))
        check_own_line (self, entry);
      else
        begin_check (self, entry);
    }
}

static gboolean
next_round_cb (gpointer data)
{
  LagMemberChecks *self = data;

  if (self->checks->len == 0)
    self->next_member = 0;

  return G_SOURCE_CONTINUE;
}

static gpointer
run_thread (gpointer data)
{
  LagMemberChecks *self = data;
  g_autoptr (GSource) rounds = g_timeout_source_new (self->settings->config->times.health_ms);

  g_main_context_push_thread_default (self->context);
  self->session = soup_session_new_with_options (
      "user-agent", "lagsight-server/" PACKAGE_VERSION, "proxy-resolver", NULL, "max-conns",
      MAX_CHECKS_AT_ONCE, "max-conns-per-host", MAX_CHECKS_AT_ONCE, NULL);
  g_source_set_callback (rounds, next_round_cb, self, NULL);
  g_source_attach (rounds, self->context);

  while (!g_cancellable_is_cancelled (self->stop))
    {
      begin_due_checks (self);
      g_main_context_iteration (self->context, TRUE);
    }

  g_source_destroy (rounds);
  for (guint i = 0; i < self->checks->len; i++)
    g_cancellable_cancel (((Check *) self->checks->pdata[i])->cancellable);
  while (self->checks->len > 0)
    g_main_context_iteration (self->context, TRUE);

  soup_session_abort (self->session);
  while (g_main_context_iteration (self->context, FALSE))
    continue;
  g_clear_object (&self->session);
  g_main_context_pop_thread_default (self->context);

  return NULL;
}

LagMemberChecks *
lag_member_checks_new (LagMemberList *list,
                       GMutex *lock,
                       LagServerSettings *settings,
                       LagLimits *limits)
{
  LagMemberChecks *self = g_new0 (LagMemberChecks, 1);

  self->list = list;
  self->lock = lock;
  self->settings = lag_server_settings_ref (settings);
  self->limits = limits;
  self->context = g_main_context_new ();
  self->stop = g_cancellable_new ();
  self->checks = g_ptr_array_new_with_free_func (check_free);
  self->thread = g_thread_new ("lag-health", run_thread, self);

  return self;
}

void
lag_member_checks_free (LagMemberChecks *self)
{
  g_cancellable_cancel (self->stop);
  g_main_context_wakeup (self->context);
  g_thread_join (self->thread);

  g_ptr_array_unref (self->checks);
  g_object_unref (self->stop);
  lag_server_settings_unref (self->settings);
  g_main_context_unref (self->context);
  g_free (self);
}
