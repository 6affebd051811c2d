/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"

#include "measure/lag-series.h"
#include "measure/lag-text.h"

#include <math.h>

double
lag_analysis_end_ms (const LagAnalysis *self, double end_ms)
{
  return isnan (end_ms) ? self->recording->duration_ms : end_ms;
}

void
lag_analysis_take_idle_phase (LagAnalysis *self)
{
  const LagRecording *recording = self->recording;
  const LagPhase *phase = lag_recording_find_phase (recording, LAG_PHASE_IDLE);

  if (phase == NULL)
    return;

  self->result->main_server =
      g_array_index (recording->phases, LagPhase, recording->phases->len - 1).server;
  self->idle_start_ms = phase->start_ms;
  self->idle_end_ms = lag_analysis_end_ms (self, phase->end_ms);
  for (guint i = 0; i < recording->servers->len; i++)
    g_ptr_array_add (self->idle, lag_series_probes (lag_analysis_trace (self, i),
                                                    self->idle_start_ms, self->idle_end_ms));
  self->gateway_idle =
      lag_series_probes (&recording->gateway, self->idle_start_ms, self->idle_end_ms);
  lag_analysis_measure_probes (self, &self->result->idle, self->idle_start_ms, self->idle_end_ms);
}

const char *
lag_analysis_keep (LagAnalysis *self, char *text)
{
  g_ptr_array_add (self->scratch, text);
  return text;
}

const char *
lag_analysis_ms (LagAnalysis *self, double ms)
{
  return lag_analysis_keep (self, lag_text_ms (ms));
}

const char *
lag_analysis_mbps (LagAnalysis *self, double mbps)
{
  return lag_analysis_keep (self, lag_text_mbps (mbps));
}

const char *
lag_analysis_name (const LagAnalysis *self, guint server)
{
  const LagServerRecord *record = lag_recording_get_server (self->recording, server);

  return record->place.city[0] != '\0' || record->host == NULL ? record->place.city : record->host;
}

void
lag_paragraph_add (char **paragraph, const char *format, ...)
{
  g_autofree char *before = *paragraph;
  g_autofree char *sentence = NULL;
  va_list arguments;

  va_start (arguments, format);
  sentence = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  *paragraph =
      before != NULL ? g_strjoin (" ", before, sentence, NULL) : g_steal_pointer (&sentence);
}

void
lag_analysis_note (LagAnalysis *self, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_ptr_array_add (self->result->diagnosis.evidence, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}
