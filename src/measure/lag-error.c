/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-error.h"

#include <glib/gi18n.h>

typedef struct
{
  gint64 retry_after_ms;
  char *pinned_address;
} LagErrorPrivate;

static const struct
{
  const char *name;
  const char *explanation;
} codes[LAG_N_ERRORS] = {
#define CODE(id, name, explanation) [LAG_ERROR_##id] = { name, explanation }
  CODE (
      INTERNAL,
      "internal",
      N_("Something went wrong inside Lagsight.")),
      CODE (
          USAGE,
          "usage",
          N_("A setting or an address cannot be used as it is written.")),
          CODE (
              OFFLINE,
              "offline",
              N_("There is no route to the server. Check that you are online.")),
              CODE (
                  DNS,
                  "dns",
                  N_("The server’s name could not be looked up. Check its spelling and your DNS settings.")),
                  CODE (
                      REFUSED,
                      "refused",
                      N_("The connection was refused. Check the address, and that the server is running.")),
                      CODE (
                          TIMEOUT,
                          "timeout",
                          N_("The server did not answer. It may be down, or a firewall may be in the way.")),
                          CODE (
                              FAMILY,
                              "family",
                              N_("The server cannot be reached over the chosen IP version. Try the other one.")),
                              CODE (
                                  CAPTIVE_PORTAL,
                                  "captive_portal",
                                  N_("Something else answered in the server’s place. You may need to sign in to this network in a browser.")),
                                  CODE (
                                      PROXY,
                                      "proxy",
                                      N_("This network seems to work only through a proxy, and measurements have to go direct.")),
                                      CODE (
                                          CERTIFICATE,
                                          "certificate",
                                          N_("The server’s certificate is not valid. On a public network, try signing in with a browser first.")),
                                          CODE (
                                              UNTRUSTED,
                                              "untrusted",
                                              N_("The server signed its own certificate, and its key is not known yet.")),
                                              CODE (
                                                  PIN_MISMATCH,
                                                  "pin_mismatch",
                                                  N_("The server’s key is not the expected one. Ask its operator for the current address.")),
                                                  CODE (
                                                      ORIGIN,
                                                      "origin",
                                                      N_("These servers admit only the origins that their operators list, and Lagsight’s is not one of them.")),
                                                      CODE (
                                                          TOKEN,
                                                          "token",
                                                          N_("The server is private and needs a valid access token.")),
                                                          CODE (
                                                              FORBIDDEN,
                                                              "forbidden",
                                                              N_("The server refuses tests from this connection.")),
                                                              CODE (
                                                                  RATE_LIMITED,
                                                                  "rate_limited",
                                                                  N_("The server has had too many tests from this connection. Try again later.")),
                                                                  CODE (
                                                                      BUSY,
                                                                      "busy",
                                                                      N_("The server is busy with other tests. Try again in a few minutes.")),
                                                                      CODE (
                                                                          BUDGET,
                                                                          "budget",
                                                                          N_("The server has used up today’s data allowance.")),
                                                                          CODE (
                                                                              PROTOCOL,
                                                                              "protocol",
                                                                              N_("The server sent something that Lagsight cannot use.")),
                                                                              CODE (
                                                                                  DROPPED,
                                                                                  "dropped",
                                                                                  N_("The connection to the server was lost.")),
                                                                                  CODE (
                                                                                      RECLAIMED,
                                                                                      "reclaimed",
                                                                                      N_("The server gave this session’s place to someone else.")),
                                                                                      CODE (
                                                                                          NO_SERVERS,
                                                                                          "no_"
                                                                                          "servers",
                                                                                          N_("None of this network’s servers is available.")),
                                                                                          CODE (
                                                                                              UNSUPPORTED,
                                                                                              "unsu"
                                                                                              "ppor"
                                                                                              "ted",
                                                                                              N_("This network cannot run this test. Pick another one.")),
                                                                                              CODE (
                                                                                                  UPLOAD_REJECTED,
                                                                                                  "upload_rejected",
                                                                                                  N_("The server did not accept the upload.")),
                                                                                                  CODE (
                                                                                                      NO_LOAD,
                                                                                                      "no_load",
                                                                                                      N_("The server answered pings, but no data could be transferred.")),
                                                                                                      CODE (
                                                                                                          DATA_CAP,
                                                                                                          "data_cap",
                                                                                                          N_("The test reached your data limit.")),
                                                                                                          CODE (
                                                                                                              ROUTE_CHANGED,
                                                                                                              "route_changed",
                                                                                                              N_("The connection changed during the test. Run it again.")),
                                                                                                              CODE (
                                                                                                                  SIGNATURE,
                                                                                                                  "signature",
                                                                                                                  N_("The result does not match what its servers signed.")),
                                                                                                                  CODE (
                                                                                                                      FORMAT,
                                                                                                                      "format",
                                                                                                                      N_("The file is damaged, or is not of the expected kind.")),
                                                                                                                      CODE (
                                                                                                                          NEWER_FORMAT,
                                                                                                                          "newer_format",
                                                                                                                          N_("This was saved by a newer Lagsight. Update to open it.")),
                                                                                                                          CODE (
                                                                                                                              NOT_FOUND,
                                                                                                                              "not_found",
                                                                                                                              N_("It could not be found.")),
                                                                                                                              CODE (
                                                                                                                                  STORAGE,
                                                                                                                                  "storage",
                                                                                                                                  N_("A file could not be read or written.")),
#undef CODE
                                                                                                                          };

static void
lag_error_private_init (LagErrorPrivate *priv)
{
  *priv = (LagErrorPrivate){ 0 };
}

static void
lag_error_private_copy (const LagErrorPrivate *source, LagErrorPrivate *target)
{
  target->retry_after_ms = source->retry_after_ms;
  target->pinned_address = g_strdup (source->pinned_address);
}

static void
lag_error_private_clear (LagErrorPrivate *priv)
{
  g_clear_pointer (&priv->pinned_address, g_free);
}

G_DEFINE_EXTENDED_ERROR (LagError, lag_error)

static gboolean
is_ours (const GError *error)
{
  return error != NULL && error->domain == LAG_ERROR;
}

LagErrorCode
lag_error_get_code (const GError *error)
{
  return is_ours (error) ? (LagErrorCode) error->code : LAG_ERROR_INTERNAL;
}

const char *
lag_error_code_get_name (LagErrorCode code)
{
  g_return_val_if_fail (code < LAG_N_ERRORS, NULL);

  return codes[code].name;
}

gboolean
lag_error_code_from_name (const char *name, LagErrorCode *code)
{
  for (LagErrorCode each = 0; each < LAG_N_ERRORS; each++)
    if (g_strcmp0 (name, codes[each].name) == 0)
      {
        *code = each;
        return TRUE;
      }

  return FALSE;
}

const char *
lag_error_code_explain (LagErrorCode code)
{
  g_return_val_if_fail (code < LAG_N_ERRORS, NULL);

  return _(codes[code].explanation);
}

gint64
lag_error_get_retry_after_ms (const GError *error)
{
  return is_ours (error) ? lag_error_get_private (error)->retry_after_ms : 0;
}

void
lag_error_set_retry_after_ms (GError *error, gint64 retry_after_ms)
{
  if (is_ours (error))
    lag_error_get_private (error)->retry_after_ms = retry_after_ms;
}

const char *
lag_error_get_pinned_address (const GError *error)
{
  return is_ours (error) ? lag_error_get_private (error)->pinned_address : NULL;
}

void
lag_error_set_pinned_address (GError *error, const char *address)
{
  if (!is_ours (error))
    return;

  g_free (lag_error_get_private (error)->pinned_address);
  lag_error_get_private (error)->pinned_address = g_strdup (address);
}
