/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/lag-result.h"

G_BEGIN_DECLS

/* Beyond this round trip TCP speeds up so slowly that a rate which stays flat proves nothing. */
#define LAG_FAR_PATH_MS 400.0

/* The work on one result. Figures come first, from the test's own file; then the warnings, which
 * may withhold the verdict; then the fix, and last the rules, which make the findings. */
typedef struct _LagAnalysis LagAnalysis;

/* A rule adds the findings of its code, if it has any. It may read those of the rules before it. A
 * list of rules ends with an empty one. */
typedef struct
{
  const char *code;
  LagTone tone;
  guint weight;
  void (*apply) (LagAnalysis *self);
} LagRule;

/* One kind of test. */
typedef struct
{
  void (*measure) (LagAnalysis *self);
  void (*conclude) (LagAnalysis *self); /* After the warnings; may be NULL. */
  const LagRule *rules; /* Its own, which come just before the verdict's; may be NULL. */
} LagTestAnalysis;

struct _LagAnalysis
{
  const LagRecording *recording;
  LagResult *result;
  GPtrArray *idle;      /* For each server, the series of its idle pings. */
  GArray *gateway_idle; /* The same for the gateway. */
  double idle_start_ms; /* A span in which we loaded nothing; NAN before there is one. */
  double idle_end_ms;
  GArray
      *quiet; /* LagSpan: all the time in which no load of ours, nor its queue, was in the line. */
  GArray *stalls; /* LagMark: the baseline's, with their causes, where the radio had events. */
  gboolean withheld[LAG_N_DIRECTIONS];
  gboolean suffers; /* Some use fared badly, whatever the added delay. */
  gboolean gateway_unsteady;
  const LagRule *rule; /* The one that is being applied. */
};

static inline gboolean
lag_analysis_has (const LagAnalysis *self, LagTraits traits)
{
  return lag_test_has (self->recording->test, traits);
}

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

/* The median of all traffic on this computer's interface; NAN without samples. */
double lag_analysis_get_interface_mbps (const LagAnalysis *self,
                                        LagDirection direction,
                                        double start_ms,
                                        double end_ms);

/* Fills `idle`, `gateway_idle`, the idle span and main_server from the idle phase of a one-server
 * test. */
void lag_analysis_take_idle_phase (LagAnalysis *self);

/* Adds a finding of the rule that is being applied. The pointer lasts until the next is added. */
LagFinding *lag_analysis_add_finding (LagAnalysis *self, LagSite site, LagDirection direction);

/* Whether any finding so far has this tone or a worse one. */
gboolean lag_analysis_has_found (const LagAnalysis *self, LagTone tone);

/* Fills `quiet` and the result's baseline from the main server's pings. */
void lag_analysis_study_baseline (LagAnalysis *self);

/* Sets the lowest and the highest level that a trace stood at, and returns whether the path shifts
 * between them. */
gboolean lag_analysis_find_levels (const LagAnalysis *self,
                                   const LagTrace *trace,
                                   double *low_ms,
                                   double *high_ms);

/* How far apart those lie; 0 when it kept to one. */
double lag_analysis_measure_shift_ms (const LagAnalysis *self, const LagTrace *trace);

/* A series without the pings that met a stall, unless those are most of it. */
GArray *lag_analysis_dup_calm (const LagAnalysis *self, GArray *series);

/* The round trip that a load's delay is counted from, in place of the idle figure given. */
double lag_analysis_get_baseline_ms (const LagAnalysis *self, guint server, double idle_ms);

/* Sets the queue, cause and loss of a load whose added delay is the given percentile of its pings
 * less `idle_ms`. `phase` may be NULL. */
void lag_analysis_explain_rise (LagAnalysis *self,
                                LagLoad *load,
                                const LagPhaseResult *phase,
                                double percent,
                                double idle_ms);

/* Both are for a load that ran flat out from `since_ms` on. */
void lag_analysis_measure_rate_shape (LagAnalysis *self, LagLoad *load, double since_ms);
void lag_analysis_measure_trial (LagAnalysis *self, LagLoad *load);

void lag_analysis_measure_quiet_loss (LagAnalysis *self);

/* Whether a dropout or a stall fell in a span. */
gboolean lag_analysis_was_disturbed (const LagAnalysis *self, double start_ms, double end_ms);

/* Places what the main server's pings showed by how much of it the gateway and the other servers
 * did. */
LagSite lag_analysis_place (const LagAnalysis *self,
                            double (*measure_ms) (const LagAnalysis *self, const LagTrace *trace));

/* The same for stalls, and for a link that sleeps. */
double lag_analysis_measure_stall_ms (const LagAnalysis *self, const LagTrace *trace);
double lag_analysis_measure_sleep_ms (const LagAnalysis *self, const LagTrace *trace);

/* The part of the graded test's round trip that is the distance to a far server, and not the line's
 * doing. */
double lag_result_get_distance_ms (const LagResult *result);

void lag_load_init (LagLoad *self, LagDirection direction);

/* Bloat in the user's own link comes first, then the longer delay. */
gboolean lag_load_is_worse (const LagLoad *self, const LagLoad *other);

/* Whether enough of its probes were lost to fail a game, beyond what chance explains. */
gboolean lag_load_loses (const LagLoad *load);

void lag_phase_result_init (LagPhaseResult *self);

/* Fills a phase's figures from the main server's probes in a span; the idle phase comes first. */
void lag_analysis_measure_probes (LagAnalysis *self,
                                  LagPhaseResult *phase,
                                  double start_ms,
                                  double end_ms);

/* Whether a delay on the way to a witness is the one that was seen on the way to a server. */
gboolean lag_queue_is_shared (double seen_ms, double witness_ms);
LagQueue lag_queue_decide (double seen_ms, double gateway_ms, guint n_others, guint n_sharing);

/* Whether a brief delay was clearly beyond the router. That is pinged less often, so a part of the
 * delay there does not clear it. */
gboolean lag_queue_spares_gateway (double seen_ms, double gateway_ms);

/* Places a load's queue by how far that percentile rose at the gateway and the other servers. */
void lag_analysis_place_queue (LagAnalysis *self, LagLoad *load, double percent);

/* Where a queue, or anything else that was placed like one, is. Without word from the gateway, the
 * home and the line cannot be told apart. */
LagSite lag_queue_get_site (LagQueue queue, gboolean gateway_heard, LagMedium medium);
LagSite lag_analysis_get_load_site (const LagAnalysis *self, const LagLoad *load);

/* Places the queue more narrowly, where the hops can. */
void lag_analysis_ask_hops (LagAnalysis *self, LagLoad *load);

/* Gives these spikes, the dropouts and the stutters their causes. */
void lag_analysis_explain_incidents (LagAnalysis *self, GArray *spikes);
void lag_analysis_measure_path (LagAnalysis *self);

/* Whether the spikes, whatever their causes, are more than any line has. */
gboolean lag_analysis_has_troublesome_spikes (const LagAnalysis *self);

/* Sets the diagnosis from the loads. */
void lag_analysis_decide_queue (LagAnalysis *self);

/* The goodput at which a load is first tried again. */
double lag_fix_get_first_pace_mbps (const LagResult *result, const LagLoad *load);

/* Three significant digits, which is all that anyone should type into a router. */
double lag_fix_tidy_mbps (double mbps);

void lag_analysis_warn (LagAnalysis *self);
void lag_analysis_plan_fix (LagAnalysis *self);
void lag_analysis_apply_rules (LagAnalysis *self, const LagRule *own);

G_END_DECLS
