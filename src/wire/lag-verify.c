/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-verify.h"

#include <math.h>
#include <string.h>

#include "wire/lag-signed-report.h"

/* One step of the 0.01 ms to which both sides round, for a value that fell on a half. */
#define RTT_TOLERANCE_MS 0.0111
#define N_SESSIONS (G_MAXUINT8 + 1)

typedef struct
{
  const LagServerRecord *record;
  gboolean claimed[N_SESSIONS]; /* Sessions that a report has already matched. */
  GPtrArray *uploads;           /* LagTransfer that no report has matched yet. */
  gboolean upload_missing;      /* A signed upload is not in the recording. */
  LagVerification *verification;
} Check;

static gboolean
is_same_ping (const LagPing *ping, const LagSignedPing *signed_ping)
{
  if (ping->stamp_ms != signed_ping->t_ms)
    return FALSE;
  if (isnan (signed_ping->rtt_ms))
    return isnan (ping->rtt_ms) && ping->fate != LAG_FATE_ANSWERED;

  return ping->fate == LAG_FATE_ANSWERED &&
         fabs (ping->rtt_ms - (double) signed_ping->rtt_ms) <= RTT_TOLERANCE_MS;
}

static int
compare_stamps (gconstpointer a, gconstpointer b)
{
  double first = ((const LagPing *) a)->stamp_ms;
  double second = ((const LagPing *) b)->stamp_ms;

  return (first > second) - (first < second);
}

/* The server-timed pings of one session, in the server's order. */
static GArray *
dup_session_pings (const LagTrace *trace, guint session)
{
  GArray *pings = g_array_new (FALSE, FALSE, sizeof (LagPing));

  for (guint i = 0; i < trace->pings->len; i++)
    {
      const LagPing *ping = &g_array_index (trace->pings, LagPing, i);

      if (ping->kind == LAG_PING_SERVER && ping->session == session)
        g_array_append_vals (pings, ping, 1);
    }

  g_array_sort (pings, compare_stamps);
  return pings;
}

/* The session must begin with exactly the signed pings: none changed, left out or slipped in. A
 * monitor alone may lack the oldest ones, which it has rolled up. */
static gboolean
match_session (Check *check, guint session, const GArray *signed_pings)
{
  const LagTrace *trace = &check->record->trace;
  g_autoptr (GArray) pings = dup_session_pings (trace, session);
  guint skipped = 0;

  while (trace->rollups->len > 0 && skipped < signed_pings->len &&
         (pings->len == 0 || g_array_index (signed_pings, LagSignedPing, skipped).t_ms <
                                 g_array_index (pings, LagPing, 0).stamp_ms))
    skipped++;

  if (pings->len < signed_pings->len - skipped || (pings->len == 0 && signed_pings->len > 0))
    return FALSE;

  for (guint i = skipped; i < signed_pings->len; i++)
    if (!is_same_ping (&g_array_index (pings, LagPing, i - skipped),
                       &g_array_index (signed_pings, LagSignedPing, i)))
      return FALSE;

  check->claimed[session] = signed_pings->len > skipped;
  check->verification->n_signed_pings += signed_pings->len - skipped;
  return TRUE;
}

static gboolean
match_pings (Check *check, const GArray *signed_pings)
{
  for (guint session = 0; session < N_SESSIONS; session++)
    if (!check->claimed[session] && match_session (check, session, signed_pings))
      return TRUE;

  return FALSE;
}

/* The client leaves out the buckets after it stopped sending. When that was is its own word. */
static gboolean
is_same_upload (const LagTransfer *transfer, const LagSignedUpload *upload)
{
  const GArray *buckets = transfer->bucket_bytes;

  return buckets->len <= upload->buckets->len &&
         (upload->verified || transfer->verified != LAG_MAYBE_YES) &&
         memcmp (buckets->data, upload->buckets->data, buckets->len * sizeof (guint64)) == 0;
}

static void
match_upload (Check *check, const LagSignedUpload *upload)
{
  for (guint i = 0; i < check->uploads->len; i++)
    {
      const LagTransfer *transfer = g_ptr_array_index (check->uploads, i);

      if (is_same_upload (transfer, upload))
        {
          check->verification->n_signed_uploads += !transfer->dropped;
          g_ptr_array_remove_index (check->uploads, i);
          return;
        }
    }

  check->upload_missing |= upload->buckets->len > 1;
}

/* Returns what is wrong, or NULL. */
static const char *
check_report (Check *check, const LagSignedReport *report, const char *const *trusted_keys)
{
  const char *listed_key = check->record->public_key;
  char *signer = check->verification->public_key;

  if (*signer != '\0' && !g_str_equal (signer, report->public_key))
    return "its reports are signed by different keys";

  g_strlcpy (signer, report->public_key, LAG_KEY_HEX_SIZE);
  if (listed_key != NULL && g_ascii_strcasecmp (listed_key, signer) != 0)
    return "its report is not signed by the key that its coordinator listed";
  if (trusted_keys != NULL && !g_strv_contains (trusted_keys, signer))
    return "its report is not signed by a trusted key";
  if (!match_pings (check, report->pings))
    return "the recorded pings differ from the signed ones";

  for (guint i = 0; i < report->uploads->len; i++)
    match_upload (check, &g_array_index (report->uploads, LagSignedUpload, i));

  return NULL;
}

static gboolean
check_reports (Check *check, const char *const *trusted_keys, GError **error)
{
  const LagVerification *verification = check->verification;
  const GPtrArray *reports = check->record->reports;
  const char *fault = NULL;

  for (guint i = 0; i < reports->len && fault == NULL; i++)
    {
      g_autoptr (LagSignedReport) report = lag_signed_report_open (reports->pdata[i], error);

      if (report == NULL)
        return FALSE;
      fault = check_report (check, report, trusted_keys);
    }

  /* Either alone is harmless: an upload in a session that dropped before it could sign, or one
   * that the run threw away. Together they are one upload that reads differently. */
  if (fault == NULL && check->upload_missing &&
      verification->n_signed_uploads < verification->n_uploads)
    fault = "a recorded upload differs from the signed one";

  if (fault != NULL)
    g_set_error_literal (error, LAG_ERROR, LAG_ERROR_SIGNATURE, fault);

  return fault == NULL;
}

gboolean
lag_verify_server (const LagRecording *recording,
                   guint server,
                   const char *const *trusted_keys,
                   LagVerification *verification,
                   GError **error)
{
  const LagServerRecord *record = lag_recording_get_server (recording, server);
  g_autoptr (GPtrArray) uploads = g_ptr_array_new ();
  Check check = { .record = record, .uploads = uploads, .verification = verification };

  *verification = (LagVerification){ .signature = LAG_SIGNATURE_NONE };

  for (guint i = 0; i < record->trace.pings->len; i++)
    verification->n_pings +=
        g_array_index (record->trace.pings, LagPing, i).kind == LAG_PING_SERVER;

  for (guint i = 0; i < recording->transfers->len; i++)
    {
      LagTransfer *transfer = lag_recording_get_transfer (recording, i);

      if (transfer->server == server && transfer->direction == LAG_UP &&
          transfer->bucket_bytes->len > 0)
        {
          g_ptr_array_add (uploads, transfer);
          verification->n_uploads += !transfer->dropped;
        }
    }

  if (record->reports->len == 0)
    return TRUE;

  if (!check_reports (&check, trusted_keys, error))
    {
      verification->signature = LAG_SIGNATURE_INVALID;
      g_prefix_error (error, "%s: ", record->host);
      return FALSE;
    }

  verification->signature = LAG_SIGNATURE_VALID;
  return TRUE;
}
