/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-server-private.h"

#include <syslog.h>
#include <unistd.h>

#include "measure/lag-error.h"
#include "measure/lag-text.h"
#include "server/lag-bulk.h"
#include "server/lag-health.h"
#include "server/lag-hub.h"
#include "server/lag-ledger.h"
#include "server/lag-listener.h"
#include "server/lag-metrics.h"
#include "server/lag-routes.h"
#include "server/lag-udp-echo.h"

#define FREE_PORT_ATTEMPTS 16
#define MAX_LOG_CHARS 1000

void
lag_server_log (const LagServer *self, int priority, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *line = NULL;
  va_list arguments;

  if (self->config->quiet)
    return;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  line = lag_text_clean (message, MAX_LOG_CHARS);

  if (g_log_writer_is_journald (STDERR_FILENO))
    fprintf (stderr, "<%d>%s\n", priority, line);
  else
    fprintf (stderr, "%s%s\n", priority <= LOG_WARNING ? "Warning: " : "", line);
}

/* Everything that a description needs, and no thread or socket. */
static LagServer *
create_server (const LagServerConfig *config, GError **error)
{
  g_autoptr (LagServer) self = g_new0 (LagServer, 1);

  g_mutex_init (&self->lock);
  self->config = lag_server_config_copy (config);
  self->started_unix_ms = g_get_real_time () / LAG_US_PER_MS;

  if (!lag_server_config_check (config, error) ||
      (self->key = lag_identity_load_key (config, error)) == NULL ||
      !lag_server_reload_credentials (self, error))
    return NULL;

  return g_steal_pointer (&self);
}

static gboolean
prepare_policy (LagServer *self, GError **error)
{
  const LagServerConfig *config = self->config;
  gboolean has_budget = config->limits.daily_bytes > 0 || config->limits.daily_bytes_per_source > 0;

  self->admission = lag_admission_new (&config->limits);
  self->quota = lag_quota_new (&config->limits, self->key);

  self->trusted_keys = g_ptr_array_new_with_free_func ((GDestroyNotify) lag_key_unref);
  g_ptr_array_add (self->trusted_keys, lag_key_ref (self->key));
  for (guint i = 0; config->trust != NULL && config->trust[i] != NULL; i++)
    {
      LagKey *key = lag_key_new_from_hex (config->trust[i], error);

      if (key == NULL)
        return FALSE;
      g_ptr_array_add (self->trusted_keys, key);
    }

  return (self->unlimited = lag_source_parse_masks (config->unlimited, error)) != NULL &&
         (self->allowed = lag_source_parse_masks (config->allow, error)) != NULL &&
         (self->proxies = lag_source_parse_masks (config->proxies, error)) != NULL &&
         (!has_budget || config->state_dir == NULL ||
          (self->ledger = lag_ledger_new (self, error)) != NULL);
}

static gboolean
open_udp (LagServer *self, GError **error)
{
  const char *own_place = self->config->udp_listen;
  guint16 port = own_place != NULL ? 0 : self->port;
  int fd = lag_server_socket_open (own_place != NULL ? own_place : self->config->listen, SOCK_DGRAM,
                                   &port, error);

  if (fd >= 0)
    self->udp = lag_udp_echo_new (self, fd);

  return fd >= 0;
}

static gboolean
open_public_sockets (LagServer *self, GError **error)
{
  /* A port that the kernel picked for TCP may be taken for UDP, and then it picks another. */
  for (guint attempt = 1;; attempt++)
    {
      int fd;

      self->port = 0;
      fd = lag_server_socket_open (self->config->listen, SOCK_STREAM, &self->port, error);
      if (fd < 0)
        return FALSE;

      if (!self->config->udp || open_udp (self, attempt == FREE_PORT_ATTEMPTS ? error : NULL))
        {
          self->listener = lag_listener_new (self, fd, FALSE, lag_routes_serve);
          return TRUE;
        }

      close (fd);
      if (attempt == FREE_PORT_ATTEMPTS)
        return FALSE;
    }
}

static gboolean
open_private_socket (LagServer *self, GError **error)
{
  int fd;

  if (self->config->metrics_listen == NULL)
    return TRUE;

  fd = lag_server_socket_open (self->config->metrics_listen, SOCK_STREAM, &self->metrics_port,
                               error);
  if (fd >= 0)
    self->metrics_listener = lag_listener_new (self, fd, TRUE, lag_metrics_serve);

  return fd >= 0;
}

LagServer *
lag_server_start (const LagServerConfig *config, GError **error)
{
  g_autoptr (LagServer) self = create_server (config, error);

  if (self == NULL || !prepare_policy (self, error) ||
      (self->front = lag_reactor_new ("lag-front", error)) == NULL ||
      (self->control = lag_reactor_new ("lag-control", error)) == NULL ||
      (self->bulk = lag_bulk_new (self, error)) == NULL)
    return NULL;

  self->hub = lag_hub_new (self);
  if (!open_public_sockets (self, error) || !open_private_socket (self, error) ||
      !lag_server_reload (self, error) || !lag_bulk_start (self->bulk, error) ||
      !lag_reactor_start (self->control, error) || !lag_reactor_start (self->front, error))
    return NULL;

  return g_steal_pointer (&self);
}

/* Runs the tasks that the stopped threads left behind, and any that those post. */
static void
run_tasks (LagServer *self)
{
  while (lag_reactor_run_tasks (self->control) || lag_bulk_run_tasks (self->bulk) ||
         lag_reactor_run_tasks (self->front))
    continue;
}

static void
stop_serving (LagServer *self)
{
  lag_reactor_stop (self->front);
  lag_reactor_stop (self->control);
  lag_bulk_stop (self->bulk);

  g_clear_pointer (&self->listener, lag_listener_free);
  g_clear_pointer (&self->metrics_listener, lag_listener_free);
  g_clear_pointer (&self->udp, lag_udp_echo_free);
  run_tasks (self);

  /* A closing session still calls on the hub. */
  lag_hub_free (self->hub);
  self->hub = NULL;
  run_tasks (self);

  while (self->lingering.length > 0)
    lag_peer_free (g_queue_peek_head (&self->lingering));
}

void
lag_server_free (LagServer *self)
{
  if (self->hub != NULL)
    stop_serving (self);

  g_clear_pointer (&self->health, lag_health_free);
  g_clear_pointer (&self->ledger, lag_ledger_free);
  g_clear_pointer (&self->bulk, lag_bulk_free);
  g_clear_pointer (&self->control, lag_reactor_free);
  g_clear_pointer (&self->front, lag_reactor_free);
  g_clear_pointer (&self->admission, lag_admission_free);
  g_clear_pointer (&self->quota, lag_quota_free);
  g_clear_pointer (&self->credentials, lag_credentials_free);
  g_clear_pointer (&self->roster, lag_roster_free);
  g_clear_pointer (&self->geoip, lag_geoip_free);
  g_clear_pointer (&self->trusted_keys, g_ptr_array_unref);
  g_clear_pointer (&self->unlimited, g_ptr_array_unref);
  g_clear_pointer (&self->allowed, g_ptr_array_unref);
  g_clear_pointer (&self->proxies, g_ptr_array_unref);
  g_clear_pointer (&self->key, lag_key_unref);
  g_free (self->access_digest);
  lag_server_config_free (self->config);
  g_mutex_clear (&self->lock);
  g_free (self);
}

guint16
lag_server_get_port (LagServer *self)
{
  return self->port;
}

guint16
lag_server_get_metrics_port (LagServer *self)
{
  return self->metrics_port;
}

const char *
lag_server_get_public_key (LagServer *self)
{
  return lag_key_get_hex (self->key);
}

char *
lag_server_dup_pin (LagServer *self)
{
  if (self->credentials == NULL || self->credentials->pin[0] == '\0')
    return NULL;

  return g_strdup (self->credentials->pin);
}

LagAddress *
lag_server_dup_own_address (LagServer *self, const char *public_host)
{
  const LagServerConfig *config = self->config;
  g_autofree char *guess = NULL;
  g_autofree char *pin = lag_server_dup_pin (self);
  LagAddress *address;

  if (public_host == NULL)
    public_host = config->public_host;
  if (public_host == NULL)
    guess = lag_server_socket_guess_host (config->listen, self->port);
  address = lag_address_parse (public_host != NULL ? public_host : guess, NULL);
  g_return_val_if_fail (address != NULL, NULL);

  /* Without a proxy to add TLS, the address has to say that there is none. */
  if (config->plain_http && !address->has_scheme &&
      (public_host == NULL || config->proxies == NULL))
    {
      address->tls = FALSE;
      address->has_scheme = TRUE;
    }
  if (address->pin[0] == '\0')
    lag_pin_parse (pin, address->pin);

  return address;
}

char *
lag_server_dup_address (LagServer *self, const char *public_host)
{
  g_autoptr (LagAddress) address = lag_server_dup_own_address (self, public_host);

  return lag_address_to_string (address);
}

char *
lag_server_dup_description (LagServer *self, const char *public_host)
{
  g_autoptr (LagAddress) address = lag_server_dup_own_address (self, public_host);
  g_autoptr (LagMember) member = lag_member_new (address, self->key, &self->config->place);

  return lag_member_to_json (member);
}

char *
lag_server_describe (const LagServerConfig *config, GError **error)
{
  g_autoptr (GInetSocketAddress) listen = lag_server_socket_parse (config->listen, error);
  g_autoptr (LagServer) self = listen != NULL ? create_server (config, error) : NULL;

  if (self == NULL)
    return NULL;

  if (config->public_host == NULL && g_inet_socket_address_get_port (listen) == 0)
    {
      g_set_error_literal (
          error, LAG_ERROR, LAG_ERROR_USAGE,
          "listen: port 0 has no address to describe; give a port, or public-host");
      return NULL;
    }

  return lag_server_dup_description (self, NULL);
}

void
lag_server_get_stats (LagServer *self, LagServerStats *stats)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  *stats = (LagServerStats){
    .connections = lag_admission_count (self->admission, LAG_RESOURCE_CONNECTION),
    .sessions = lag_admission_count (self->admission, LAG_RESOURCE_SESSION),
    .loads = lag_admission_count (self->admission, LAG_RESOURCE_LOAD),
    .sessions_total = self->granted[LAG_RESOURCE_SESSION],
    .loads_total = self->granted[LAG_RESOURCE_LOAD],
    .refused_connections_total = self->refused[LAG_RESOURCE_CONNECTION],
    .refused_requests_total = self->refused[LAG_RESOURCE_REQUEST],
    .refused_sessions_total = self->refused[LAG_RESOURCE_SESSION],
    .refused_loads_total = self->refused[LAG_RESOURCE_LOAD],
    .sent_bytes_total = self->sent_bytes,
    .received_bytes_total = self->received_bytes,
    .bytes_today = lag_quota_get_used (self->quota, g_get_real_time ()),
    .members = self->roster != NULL ? lag_roster_get_size (self->roster) : 0,
  };

  for (guint i = 0; i < stats->members; i++)
    if (lag_roster_entry_is_healthy (lag_roster_get (self->roster, i)))
      stats->healthy_members++;
}
