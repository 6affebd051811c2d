/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-document.h"

#include "measure/lag-stats.h"
#include "measure/lag-text.h"

#include <math.h>
#include <string.h>

#define HEADER                                                                                     \
  "type,time_ms,end_ms,host,city,phase,kind,role,outcome,rtt_ms,min_ms,max_ms,answered,lost,"      \
  "bytes,mbps,test,label,simulated\r\n"

typedef struct
{
  const char *type;
  double time_ms;
  double end_ms;
  const LagServerRecord *server; /* NULL for the gateway and for marks. */
  const char *kind;
  LagRole role;
  const char *outcome;
  double figures[7]; /* From rtt_ms to mbps. */
} Row;

static void
append_text (GString *csv, const char *text)
{
  g_autofree char *clean = lag_text_clean (text != NULL ? text : "", G_MAXSIZE);
  g_autoptr (GString) cell = g_string_new (clean);

  /* A spreadsheet would run a cell that starts with one of these, quoted or not. */
  if (clean[0] != '\0' && strchr ("=+-@", clean[0]) != NULL)
    g_string_prepend_c (cell, '\'');
  g_string_replace (cell, "\"", "\"\"", 0);
  g_string_append_printf (csv, strpbrk (cell->str, "\",;") != NULL ? "\"%s\"," : "%s,", cell->str);
}

static void
append_number (GString *csv, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (isfinite (value))
    g_string_append (csv, lag_text_decimal (digits, value, 3));
  g_string_append_c (csv, ',');
}

static const char *
phase_at (const LagRecording *recording, double time_ms)
{
  for (guint i = recording->phases->len; i > 0; i--)
    {
      const LagPhase *phase = &g_array_index (recording->phases, LagPhase, i - 1);

      if (time_ms >= phase->start_ms && !(time_ms >= phase->end_ms))
        return lag_names_get_id (&lag_phase_names, phase->kind);
    }

  return NULL;
}

static void
append_row (GString *csv, const LagRecording *recording, const Row *row)
{
  append_text (csv, row->type);
  append_number (csv, row->time_ms);
  append_number (csv, row->end_ms);
  append_text (csv, row->server != NULL ? row->server->host : NULL);
  append_text (csv, row->server != NULL ? row->server->place.city : NULL);
  append_text (csv, phase_at (recording, row->time_ms));
  append_text (csv, row->kind);
  append_text (csv, lag_names_get_id (&lag_role_names, row->role));
  append_text (csv, row->outcome);
  for (guint i = 0; i < G_N_ELEMENTS (row->figures); i++)
    append_number (csv, row->figures[i]);
  append_text (csv, lag_names_get_id (&lag_test_names, recording->test));
  append_text (csv, recording->label);
  g_string_append (csv, recording->simulated ? "Simulated\r\n" : "\r\n");
}

static void
append_trace (GString *csv, const LagRecording *recording, const LagServerRecord *server)
{
  const LagTrace *trace = server != NULL ? &server->trace : &recording->gateway;

  for (guint i = 0; i < trace->rollups->len; i++)
    {
      const LagRollup *rollup = &g_array_index (trace->rollups, LagRollup, i);

      append_row (csv, recording,
                  &(Row){ "rollup", rollup->start_ms, rollup->end_ms, server,
                          server != NULL ? NULL : "gateway",
                          .figures = { rollup->p50_ms, rollup->min_ms, rollup->max_ms,
                                       rollup->answered, rollup->lost, NAN, NAN } });
    }

  for (guint i = 0; i < trace->pings->len; i++)
    {
      const LagPing *ping = &g_array_index (trace->pings, LagPing, i);

      append_row (csv, recording,
                  &(Row){ "ping",
                          ping->sent_ms,
                          NAN,
                          server,
                          lag_names_get_id (&lag_ping_kind_names, ping->kind),
                          ping->role,
                          lag_names_get_id (&lag_fate_names, ping->fate),
                          { ping->rtt_ms, NAN, NAN, NAN, NAN, NAN, NAN } });
    }
}

static void
append_transfer (GString *csv, const LagRecording *recording, const LagTransfer *transfer)
{
  for (guint i = 0; i < transfer->bucket_bytes->len; i++)
    {
      guint64 bytes = g_array_index (transfer->bucket_bytes, guint64, i);
      double start_ms = transfer->start_ms + i * LAG_BUCKET_MS;

      append_row (csv, recording,
                  &(Row){ "bucket",
                          start_ms,
                          start_ms + LAG_BUCKET_MS,
                          lag_recording_get_server (recording, transfer->server),
                          lag_names_get_id (&lag_direction_names, transfer->direction),
                          transfer->role,
                          transfer->dropped ? "dropped" : "counted",
                          { NAN, NAN, NAN, NAN, NAN, (double) bytes, lag_bucket_mbps (bytes) } });
    }
}

static void
append_marks (GString *csv, const LagRecording *recording, GArray *marks)
{
  for (guint i = 0; i < marks->len; i++)
    {
      const LagMark *mark = &g_array_index (marks, LagMark, i);
      gboolean is_spike = mark->kind == LAG_MARK_SPIKE;

      /* The result lists these together with the ones that are not folded yet. */
      if (marks == recording->marks && (is_spike || mark->kind == LAG_MARK_OUTAGE))
        continue;
      append_row (
          csv, recording,
          &(Row){ "event", mark->start_ms, mark->end_ms,
                  .kind = lag_names_get_id (&lag_mark_names, mark->kind),
                  .outcome = is_spike ? lag_names_get_id (&lag_queue_names, mark->place) : NULL,
                  .figures = { NAN, NAN, is_spike ? mark->peak_ms : (double) NAN, NAN, NAN, NAN,
                               NAN } });
    }
}

char *
lag_document_write_csv (LagRecording *recording)
{
  g_autoptr (LagResult) result = lag_result_new (recording);
  GString *csv = g_string_new (HEADER);

  for (guint i = 0; i < recording->servers->len; i++)
    append_trace (csv, recording, lag_recording_get_server (recording, i));
  append_trace (csv, recording, NULL);
  for (guint i = 0; i < recording->transfers->len; i++)
    append_transfer (csv, recording, lag_recording_get_transfer (recording, i));
  append_marks (csv, recording, recording->marks);
  append_marks (csv, recording, result->outages);
  append_marks (csv, recording, result->spikes);
  return g_string_free (csv, FALSE);
}
