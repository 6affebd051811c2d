/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-result.h"

G_BEGIN_DECLS

/* The work on one result. Figures come first, from the file for the test; then the warnings, which
 * may withhold the verdict; then the sentences, and last the fix. */
typedef struct
{
  const LagRecording *recording;
  LagResult *result;
  GPtrArray *idle;      /* For each server, the series of its idle pings. */
  GArray *gateway_idle; /* The same for the gateway. */
  double idle_start_ms; /* A span in which we loaded nothing; NAN before there is one. */
  double idle_end_ms;
  gboolean withheld[LAG_N_DIRECTIONS];
  const char *reason; /* Why, in one sentence. */
  gboolean gateway_unsteady;
  GPtrArray *scratch; /* Strings that live as long as the analysis. */
} LagAnalysis;

static inline LagServerResult *
lag_analysis_server (LagAnalysis *self, guint index)
{
  return &g_array_index (self->result->servers, LagServerResult, index);
}

static inline const LagTrace *
lag_analysis_trace (const LagAnalysis *self, guint server)
{
  return &lag_recording_get_server (self->recording, server)->trace;
}

/* The end of a phase or transfer, or the present while it runs. */
double lag_analysis_end_ms (const LagAnalysis *self, double end_ms);

/* Fills `idle`, `gateway_idle`, the idle span and main_server from the idle phase of a one-server
 * test. */
void lag_analysis_take_idle_phase (LagAnalysis *self);

/* Figures and names for sentences. The analysis owns the text. */
const char *lag_analysis_keep (LagAnalysis *self, char *text);
const char *lag_analysis_ms (LagAnalysis *self, double ms);
const char *lag_analysis_mbps (LagAnalysis *self, double mbps);
const char *lag_analysis_name (const LagAnalysis *self, guint server);

/* Each adds a sentence: to a paragraph that may be NULL so far, and to the evidence. */
void lag_paragraph_add (char **paragraph, const char *format, ...) G_GNUC_PRINTF (2, 3);
void lag_analysis_note (LagAnalysis *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

void lag_load_init (LagLoad *self, LagDirection direction);

/* Bloat in the user's own link comes first, then the longer delay. */
gboolean lag_load_is_worse (const LagLoad *self, const LagLoad *other);

void lag_phase_result_init (LagPhaseResult *self);

/* Fills a phase's figures from the main server's probes in a span; the idle phase comes first. */
void lag_analysis_measure_probes (LagAnalysis *self,
                                  LagPhaseResult *phase,
                                  double start_ms,
                                  double end_ms);

/* Whether a delay on the way to a witness is the one that was seen on the way to a server. */
gboolean lag_queue_is_shared (double seen_ms, double witness_ms);
LagQueue lag_queue_decide (double seen_ms, double gateway_ms, guint n_others, guint n_sharing);

/* Places a load's queue by how far that percentile rose at the gateway and the other servers. */
void lag_analysis_place_queue (LagAnalysis *self, LagLoad *load, double percent);

void lag_analyse_world (LagAnalysis *self);
void lag_analyse_bufferbloat (LagAnalysis *self);
void lag_analyse_household (LagAnalysis *self);
void lag_analyse_monitor (LagAnalysis *self);

void lag_analysis_warn (LagAnalysis *self);
void lag_analysis_grade (LagAnalysis *self);
void lag_analysis_summarise (LagAnalysis *self);
void lag_analysis_give_evidence (LagAnalysis *self);
void lag_analysis_advise (LagAnalysis *self);

G_END_DECLS
