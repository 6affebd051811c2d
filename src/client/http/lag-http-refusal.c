/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-http-refusal-private.h"

#include <glib/gstdio.h>

#include "client/lag-files.h"
#include "client/transport/lag-status.h"
#include "measure/lag-error.h"
#include "measure/lag-text.h"

#define GROUP "refusal"
#define DEFAULT_WAIT_MS (15 * 60 * 1000)

/* A server that has moved points at itself; a portal points at its sign-in page. A page that has
 * only an IP address is often the user's own router, which a result must not name. */
static void
set_redirect_error (const char *host, guint status, const char *location, GError **error)
{
  g_autoptr (GUri) target = g_uri_parse (location, G_URI_FLAGS_PARSE_RELAXED, NULL);
  g_autofree char *target_host = NULL;

  if (target != NULL)
    target_host = lag_text_clean (g_uri_get_host (target), 255);

  if (target_host != NULL && g_ascii_strcasecmp (target_host, host) == 0 &&
      g_str_equal (g_uri_get_scheme (target), "https"))
    g_set_error (
        error, LAG_ERROR, LAG_ERROR_PROTOCOL,
        "%s redirects to another address (HTTP %u); give the one that a browser ends up at", host,
        status);
  else
    g_set_error (error, LAG_ERROR, LAG_ERROR_CAPTIVE_PORTAL,
                 "A request to %s was redirected to %s (HTTP %u), as by a captive portal", host,
                 target_host != NULL && !g_hostname_is_ip_address (target_host) ? target_host
                                                                                : "another page",
                 status);
}

gboolean
lag_http_refusal_check_status (const char *host,
                               guint status,
                               SoupMessageHeaders *headers,
                               GError **error)
{
  const char *location = soup_message_headers_get_one (headers, "Location");

  if (SOUP_STATUS_IS_SUCCESSFUL (status))
    return TRUE;

  if (SOUP_STATUS_IS_REDIRECTION (status) && location != NULL)
    set_redirect_error (host, status, location, error);
  else
    g_propagate_error (error, lag_status_new_error (status, headers, host));

  return FALSE;
}

gboolean
lag_http_refusal_matches (const GError *error)
{
  LagErrorCode code = lag_error_get_code (error);

  return code == LAG_ERROR_FORBIDDEN || code == LAG_ERROR_RATE_LIMITED ||
         (code == LAG_ERROR_BUSY && lag_error_get_retry_after_ms (error) > 0);
}

/* A file for each server, so that threads and programs never undo each other's notes. */
static char *
dup_path (const char *id)
{
  return lag_files_dup_server_path ("refusals", id);
}

void
lag_http_refusal_remember (const char *id, gboolean thrifty, GError *error)
{
  g_autoptr (GKeyFile) note = g_key_file_new ();
  g_autofree char *path = dup_path (id);
  gint64 wait_ms = lag_error_get_retry_after_ms (error);

  if (!lag_http_refusal_matches (error) || (wait_ms == 0 && !thrifty))
    return;

  if (wait_ms == 0)
    wait_ms = DEFAULT_WAIT_MS;
  lag_error_set_retry_after_ms (error, wait_ms);

  g_key_file_set_string (note, GROUP, "code", lag_error_code_get_name (lag_error_get_code (error)));
  g_key_file_set_int64 (note, GROUP, "since_unix_ms", g_get_real_time () / 1000);
  g_key_file_set_int64 (note, GROUP, "wait_ms", wait_ms);
  lag_files_save_keys (path, note, NULL);
}

gboolean
lag_http_refusal_check_remembered (const char *id, const char *host, GError **error)
{
  g_autoptr (GKeyFile) note = g_key_file_new ();
  g_autofree char *path = dup_path (id);
  g_autofree char *name = NULL;
  LagErrorCode code;
  gint64 since_ms;
  gint64 now_ms = g_get_real_time () / 1000;
  gint64 wait_ms;

  if (!g_key_file_load_from_file (note, path, G_KEY_FILE_NONE, NULL))
    return TRUE;

  name = g_key_file_get_string (note, GROUP, "code", NULL);
  since_ms = g_key_file_get_int64 (note, GROUP, "since_unix_ms", NULL);
  wait_ms = g_key_file_get_int64 (note, GROUP, "wait_ms", NULL);

  /* A note from the future was written under a wrong clock. */
  if (!lag_error_code_from_name (name, &code) || since_ms < 0 || since_ms > now_ms ||
      now_ms - since_ms >= wait_ms)
    {
      g_unlink (path);
      return TRUE;
    }

  wait_ms -= now_ms - since_ms;
  g_set_error (error, LAG_ERROR, (int) code,
               "%s refused an earlier request (%s) and is left alone for another %" G_GINT64_FORMAT
               " s",
               host, name, wait_ms / 1000 + 1);
  if (error != NULL)
    lag_error_set_retry_after_ms (*error, wait_ms);

  return FALSE;
}
