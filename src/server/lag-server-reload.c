/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-server-private.h"

#include "measure/lag-error.h"
#include "server/lag-health.h"
#include "server/lag-server-api.h"

#define MAX_TOKEN_LENGTH 1024

static void
set_members (LagServer *self, GPtrArray *members)
{
  LagRoster *previous;

  g_mutex_lock (&self->lock);
  previous = self->roster;
  self->roster = lag_roster_new (members, previous);
  g_mutex_unlock (&self->lock);

  g_clear_pointer (&previous, lag_roster_free);
  if (self->health == NULL && self->config->times.health_ms > 0)
    self->health = lag_health_new (self);
}

gboolean
lag_server_set_fleet (LagServer *self, const char *text, GError **error)
{
  g_autoptr (GPtrArray) members = lag_fleet_parse (text, strlen (text), error);

  if (members != NULL)
    set_members (self, members);

  return members != NULL;
}

static gboolean
reload_fleet (LagServer *self, GError **error)
{
  g_autoptr (GPtrArray) members = NULL;

  if (self->config->fleet == NULL)
    return TRUE;

  members = lag_fleet_load (self->config->fleet, error);
  if (members != NULL)
    set_members (self, members);

  return members != NULL;
}

/* Puts @fresh in the field, and returns what was there for the caller to free. */
static gpointer
exchange (LagServer *self, gpointer field, gpointer fresh)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  gpointer previous;

  memcpy (&previous, field, sizeof previous);
  memcpy (field, &fresh, sizeof fresh);

  return previous;
}

gboolean
lag_server_reload_credentials (LagServer *self, GError **error)
{
  g_autoptr (LagCredentials) credentials = NULL;

  if (self->config->plain_http || (self->credentials != NULL && self->config->tls_cert == NULL))
    return TRUE;

  credentials = lag_credentials_load (self->config, error);
  if (credentials == NULL)
    return FALSE;

  /* Open connections hold references of their own to the old context. */
  credentials = exchange (self, &self->credentials, credentials);

  return TRUE;
}

static gboolean
reload_geoip (LagServer *self, GError **error)
{
  g_autoptr (LagGeoip) geoip = lag_geoip_new ();
  GStrv paths = self->config->geoip;

  for (guint i = 0; paths != NULL && paths[i] != NULL; i++)
    if (!lag_geoip_add_file (geoip, paths[i], error))
      return FALSE;

  geoip = exchange (self, &self->geoip, geoip);

  return TRUE;
}

static gboolean
is_token (const char *text)
{
  gsize length = 0;

  while (g_ascii_isgraph (text[length]))
    length++;

  return text[length] == '\0' && length > 0 && length <= MAX_TOKEN_LENGTH;
}

static gboolean
reload_access_token (LagServer *self, GError **error)
{
  const char *path = self->config->access_token_file;
  g_autofree char *text = NULL;
  const char *token;

  if (path == NULL)
    return TRUE;
  if (!g_file_get_contents (path, &text, NULL, error))
    return FALSE;

  token = g_strstrip (text + (g_str_has_prefix (text, "\xef\xbb\xbf") ? 3 : 0));
  if (!is_token (token))
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_FORMAT,
                   "%s must hold one word of at most %d ASCII characters", path, MAX_TOKEN_LENGTH);
      return FALSE;
    }

  g_free (
      exchange (self, &self->access_digest, lag_server_api_digest_access_token (self->key, token)));

  return TRUE;
}

gboolean
lag_server_reload (LagServer *self, GError **error)
{
  static const struct
  {
    const char *prefix;
    gboolean (*reload) (LagServer *self, GError **error);
  } parts[] = {
    { "", lag_server_reload_credentials },
    { "geoip: ", reload_geoip },
    { "access-token-file: ", reload_access_token },
    { "fleet: ", reload_fleet },
  };
  g_autoptr (GString) faults = g_string_new (NULL);
  LagErrorCode code = LAG_ERROR_INTERNAL;

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      g_autoptr (GError) fault = NULL;

      if (parts[i].reload (self, &fault))
        continue;

      code = fault->domain == G_FILE_ERROR ? LAG_ERROR_STORAGE : lag_error_get_code (fault);
      g_string_append_printf (faults, "%s%s%s", faults->len > 0 ? "; " : "", parts[i].prefix,
                              fault->message);
    }

  if (faults->len > 0)
    g_set_error_literal (error, LAG_ERROR, (int) code, faults->str);

  return faults->len == 0;
}
