/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "store/lag-audit.h"

#include <glib/gi18n.h>

#include "measure/lag-document.h"
#include "wire/lag-member.h"

static char *
describe_server (const LagServerRecord *server, const LagVerification *signer)
{
  if (signer->signature != LAG_SIGNATURE_VALID)
    return g_strdup_printf (_ ("%s signed nothing, so none of its figures is covered."),
                            server->host);

  return g_strdup_printf (
      _ ("%s signed with the key %s. Pings covered: %u of %u. Uploads covered: %u of %u."),
      server->host, signer->public_key, signer->n_signed_pings, signer->n_pings,
      signer->n_signed_uploads, signer->n_uploads);
}

static const char *
describe_cover (LagTest test)
{
  if (test == LAG_TEST_WORLD)
    return _ (
        "The signatures cover the pings counted above, and the speeds of the uploads counted "
        "above. Download speeds are the client’s own word, and so are the times of the "
        "loads, which decide whether a ping counts as idle or loaded. Unsigned probes may move "
        "the increase by direction, but only within the middle half of the signed pings.");

  return _ ("Of the figures, the signatures cover only the bytes of the uploads counted above. "
            "Which stretch of an upload is scored, download speeds, and the probes that latency "
            "and verdicts come from, are the client’s own word.");
}

GStrv
lag_audit_collect_keys (const char *const *trusted, const char *fleet_path, GError **error)
{
  g_autoptr (GStrvBuilder) keys = g_strv_builder_new ();
  g_autoptr (GPtrArray) members = NULL;

  for (; trusted != NULL && *trusted != NULL; trusted++)
    {
      g_autoptr (LagKey) key = lag_key_new_from_hex (*trusted, error);

      if (key == NULL)
        return NULL;
      g_strv_builder_add (keys, lag_key_get_hex (key));
    }

  if (fleet_path != NULL && (members = lag_fleet_load (fleet_path, error)) == NULL)
    return NULL;

  for (guint i = 0; members != NULL && i < members->len; i++)
    g_strv_builder_add (keys, ((const LagMember *) members->pdata[i])->public_key);

  return g_strv_builder_end (keys);
}

LagAudit *
lag_audit_new (const char *document, gsize length, const char *const *trusted_keys, GError **error)
{
  g_autoptr (LagAudit) self = g_new0 (LagAudit, 1);
  gboolean any_signed = FALSE;

  if (trusted_keys != NULL && trusted_keys[0] == NULL)
    trusted_keys = NULL;

  self->servers = g_array_new (FALSE, FALSE, sizeof (LagVerification));
  self->sentences = g_ptr_array_new_with_free_func (g_free);
  self->recording = lag_document_read (document, length, error);
  if (self->recording == NULL)
    return NULL;

  for (guint i = 0; i < self->recording->servers->len; i++)
    {
      const LagServerRecord *server = lag_recording_get_server (self->recording, i);
      LagVerification signer;

      if (!lag_verify_server (self->recording, i, trusted_keys, &signer, error))
        return NULL;

      if (server->signature == LAG_SIGNATURE_VALID && signer.signature != LAG_SIGNATURE_VALID)
        {
          g_set_error (error, LAG_ERROR, LAG_ERROR_SIGNATURE,
                       "%s is marked as signed, but its report is missing", server->host);
          return NULL;
        }

      any_signed |= signer.signature == LAG_SIGNATURE_VALID;
      g_array_append_val (self->servers, signer);
      g_ptr_array_add (self->sentences, describe_server (server, &signer));
    }

  if (!any_signed)
    {
      g_set_error_literal (error, LAG_ERROR, LAG_ERROR_SIGNATURE,
                           "Nothing in this result is signed");
      return NULL;
    }

  if (!lag_document_check_figures (document, length, error))
    return NULL;

  g_ptr_array_add (self->sentences, g_strdup (describe_cover (self->recording->test)));
  if (self->recording->simulated)
    g_ptr_array_add (self->sentences,
                     g_strdup (_ ("Simulated: the signers are the demo’s own servers.")));
  else if (trusted_keys == NULL)
    g_ptr_array_add (self->sentences,
                     g_strdup (_ ("Anyone can make a key, so compare these with the keys that the "
                                  "servers’ operator publishes.")));

  return g_steal_pointer (&self);
}

void
lag_audit_free (LagAudit *self)
{
  g_clear_pointer (&self->recording, lag_recording_unref);
  g_array_unref (self->servers);
  g_ptr_array_unref (self->sentences);
  g_free (self);
}
