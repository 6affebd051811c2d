/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-verify.h"

#include <math.h>
#include <string.h>

#include "wire/lag-protocol.h"
#include "wire/lag-signed-report.h"

/* One step of the 0.01 ms to which both sides round, for a value that fell on a half. */
#define RTT_TOLERANCE_MS 0.0111
#define N_SESSIONS (G_MAXUINT8 + 1)

/* A client's estimate of when the server's clock began creeps later by less than this rate. It
 * jumps earlier when a message comes quicker, but a client leaves a server whose clock runs further
 * ahead than MAX_SKEW and SLACK_MS. */
#define MAX_CREEP 0.001
#define MAX_SKEW 0.01
#define SLACK_MS 1000.0

/* A client keeps five seconds of a stock upload, even from a server with a longer window. */
#define STOCK_BUCKETS 20

typedef struct
{
  const LagServerRecord *record;
  gboolean claimed[N_SESSIONS]; /* Sessions that a report has already matched. */
  GPtrArray *uploads;           /* LagTransfer that hold a final count, and are not matched yet. */
  guint n_unconfirmed;          /* The other uploads, each of which may be a signed one. */
  LagVerification *verification;
} Check;

/* From a session's first signed ping to its last, on the run's clock. */
typedef struct
{
  double start_ms;
  double end_ms;
} Span;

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

/* Whether the times on the run's clock keep the spacing of the server's stamps. */
static gboolean
follows_stamps (const GArray *pings)
{
  const LagPing *first = &g_array_index (pings, LagPing, 0);
  double max_lead_ms = INFINITY;

  /* The first estimate is from `hello`, which had come before any pong left. */
  for (guint i = 0; i < pings->len && isinf (max_lead_ms); i++)
    if (first[i].fate == LAG_FATE_ANSWERED)
      max_lead_ms = first[i].stamp_ms + first[i].rtt_ms + SLACK_MS;

  for (guint i = 1; i < pings->len; i++)
    {
      double step_ms = first[i].stamp_ms - first[i - 1].stamp_ms;
      double elapsed_ms = first[i].stamp_ms - first->stamp_ms;

      if (!(first[i].sent_ms - first[i - 1].sent_ms <= step_ms * (1 + MAX_CREEP) + 0.01 &&
            first[i].sent_ms - first->sent_ms >= elapsed_ms * (1 - MAX_SKEW) - max_lead_ms))
        return FALSE;
    }

  return TRUE;
}

static gboolean
is_within (Span span, double at_ms)
{
  return at_ms > span.start_ms && at_ms < span.end_ms;
}

/* The session must begin with exactly the signed pings: none changed, moved, left out or slipped
 * in, not even as another session's. */
static gboolean
match_session (Check *check, guint session, const GArray *signed_pings, Span *span)
{
  const LagTrace *trace = &check->record->trace;
  g_autoptr (GArray) pings = dup_session_pings (trace, session);

  if (pings->len < signed_pings->len)
    return FALSE;

  for (guint i = 0; i < signed_pings->len; i++)
    if (!is_same_ping (&g_array_index (pings, LagPing, i),
                       &g_array_index (signed_pings, LagSignedPing, i)))
      return FALSE;

  span->start_ms = g_array_index (pings, LagPing, 0).sent_ms;
  span->end_ms = g_array_index (pings, LagPing, signed_pings->len - 1).sent_ms;
  for (guint i = 0; i < trace->pings->len; i++)
    {
      const LagPing *ping = &g_array_index (trace->pings, LagPing, i);

      if (ping->kind == LAG_PING_SERVER && ping->session != session &&
          is_within (*span, ping->sent_ms))
        return FALSE;
    }

  return follows_stamps (pings);
}

static gboolean
match_pings (Check *check, const GArray *signed_pings, Span *span)
{
  for (guint session = 0; session < N_SESSIONS && signed_pings->len > 0; session++)
    if (!check->claimed[session] && match_session (check, session, signed_pings, span))
      {
        check->claimed[session] = TRUE;
        check->verification->n_signed_pings += signed_pings->len;
        return TRUE;
      }

  return signed_pings->len == 0;
}

/* A client leaves out what arrived after it stopped sending. Its `stop` travels in order with its
 * pongs, so no ping can both leave after that and be answered while the server still counts. */
static gboolean
is_cut_short (guint n_kept, const LagSignedUpload *upload, const GArray *signed_pings)
{
  double stopped_ms = upload->start_ms + (n_kept + 1) * LAG_BUCKET_MS + SLACK_MS;
  guint n_counted = upload->buckets->len;

  /* Of a stock upload, only a last bucket that is not whole is left out. */
  if (upload->transfer == LAG_WIRE_STOCK_TRANSFER)
    return n_kept + 1 < n_counted && n_kept < STOCK_BUCKETS;

  while (n_counted > 0 && g_array_index (upload->buckets, guint64, n_counted - 1) == 0)
    n_counted--;

  for (guint i = 0; i < signed_pings->len; i++)
    {
      const LagSignedPing *ping = &g_array_index (signed_pings, LagSignedPing, i);

      if (ping->t_ms > stopped_ms &&
          ping->t_ms + (double) ping->rtt_ms < upload->start_ms + n_counted * LAG_BUCKET_MS)
        return TRUE;
    }

  return FALSE;
}

static gboolean
is_start_of (const LagTransfer *transfer, const LagSignedUpload *upload)
{
  const GArray *buckets = transfer->bucket_bytes;

  return buckets->len <= upload->buckets->len &&
         transfer->verified == (upload->verified ? LAG_MAYBE_YES : LAG_MAYBE_NO) &&
         memcmp (buckets->data, upload->buckets->data, buckets->len * sizeof (guint64)) == 0;
}

static gboolean
match_upload (Check *check, const LagSignedUpload *upload, const GArray *signed_pings)
{
  for (guint i = 0; i < check->uploads->len; i++)
    {
      const LagTransfer *transfer = g_ptr_array_index (check->uploads, i);
      gboolean whole = !is_cut_short (transfer->bucket_bytes->len, upload, signed_pings);

      /* The client's own data limit ends an upload unknown to the server. Such a one is not
       * covered. */
      if (is_start_of (transfer, upload) && (whole || transfer->capped || transfer->dropped))
        {
          check->verification->n_signed_uploads += whole && !transfer->dropped;
          g_ptr_array_remove_index (check->uploads, i);
          return TRUE;
        }
    }

  return FALSE;
}

/* Every signed upload must be in the recording, and every final count of the session signed. */
static gboolean
match_uploads (Check *check, const LagSignedReport *report, Span span)
{
  for (guint i = 0; i < report->uploads->len; i++)
    {
      const LagSignedUpload *upload = &g_array_index (report->uploads, LagSignedUpload, i);

      if (match_upload (check, upload, report->pings) || upload->buckets->len <= 1)
        continue;
      if (check->n_unconfirmed == 0)
        return FALSE;
      check->n_unconfirmed--;
    }

  for (guint i = 0; i < check->uploads->len; i++)
    if (is_within (span, ((const LagTransfer *) check->uploads->pdata[i])->start_ms))
      return FALSE;

  return TRUE;
}

/* Returns what is wrong, or NULL. */
static const char *
check_report (Check *check, const LagSignedReport *report, const char *const *trusted_keys)
{
  const char *listed_key = check->record->public_key;
  char *signer = check->verification->public_key;
  Span span = { 0 };

  if (*signer != '\0' && !g_str_equal (signer, report->public_key))
    return "its reports are signed by different keys";

  g_strlcpy (signer, report->public_key, LAG_KEY_HEX_SIZE);
  if (listed_key != NULL && g_ascii_strcasecmp (listed_key, signer) != 0)
    return "its report is not signed by the key that its coordinator listed";
  if (trusted_keys != NULL && !g_strv_contains (trusted_keys, signer))
    return "its report is not signed by a trusted key";
  if (!match_pings (check, report->pings, &span))
    return "the recorded pings differ from the signed ones";
  if (!match_uploads (check, report, span))
    return "a recorded upload differs from the signed one";

  return NULL;
}

static gboolean
check_reports (Check *check, const char *const *trusted_keys, GError **error)
{
  const GPtrArray *reports = check->record->reports;
  const char *fault = NULL;

  for (guint i = 0; i < reports->len && fault == NULL; i++)
    {
      g_autoptr (LagSignedReport) report = lag_signed_report_open (reports->pdata[i], error);

      if (report == NULL)
        return FALSE;
      fault = check_report (check, report, trusted_keys);
    }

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

      if (transfer->server != server || transfer->direction != LAG_UP)
        continue;

      /* Until the server's last word on an upload, its buckets are provisional. */
      if (transfer->bucket_bytes->len > 0 && transfer->verified != LAG_MAYBE_UNKNOWN)
        g_ptr_array_add (uploads, transfer);
      else
        check.n_unconfirmed++;
      verification->n_uploads += transfer->bucket_bytes->len > 0 && !transfer->dropped;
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
