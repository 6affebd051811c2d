/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* The figures and verdicts of a recording, finished or not. What was not measured is NAN or NULL.
 * Sentences are in the locale of the thread that analysed it. */

#define LAG_RESULT_FORMAT 1
#define LAG_ANALYSIS_VERSION 1

typedef struct
{
  double p50;
  double p95;
  guint count;
} LagSpread;

typedef struct
{
  double distance_km;
  LagSpread idle_ms;
  guint lost_pings;
  /* The rest is for the world test. */
  LagSpread loaded_ms;
  LagSpread mbps[LAG_N_DIRECTIONS];
  double increase_ms;
  double direction_increase_ms[LAG_N_DIRECTIONS];
  double rpm;
  LagRating rating;
  LagMaybe upload_verified;
  gboolean capped;
  double load_start_ms;
  double load_end_ms;
} LagServerResult;

typedef struct
{
  LagPlace place; /* Not located when too few servers have a place and an idle figure. */
  double distance_km;
  double last_mile_ms;
  double residual_ms;
  guint n_servers;
} LagDrift;

/* One phase of the bufferbloat test. */
typedef struct
{
  double start_ms;
  double end_ms;
  double mbps;
  double p10_mbps;
  double p50_mbps;
  double p90_mbps;
  double p5_ms;
  double p50_ms;
  double p90_ms;
  double p95_ms;
  double p99_ms;
  guint rounds;
  guint probes;
  guint filtered_probes;
  guint failed_probes;
  double added_ms; /* The number that the letter comes from. */
  LagGrade grade;
  double jitter_ms;
  double loss_percent;
  double one_way_loss_percent[LAG_N_DIRECTIONS];
  double one_way_added_ms[LAG_N_DIRECTIONS];
  double flow_added_ms; /* Inside the loading flows. */
  double gateway_added_ms;
  double rpm;
  LagRating rating;
  double warmup_mbps; /* After the warm-up's first 4 s. */
  guint tier;         /* From 1, by warmup_mbps; 0 without it. */
  guint block_bytes;
  guint streams;
  char congestion[LAG_CONGESTION_SIZE];
  LagMaybe line_full;
} LagPhaseResult;

typedef enum
{
  LAG_LIMIT_NONE,
  LAG_LIMIT_LATENCY,
  LAG_LIMIT_LOSS,
  LAG_LIMIT_THROUGHPUT
} LagLimit;

typedef struct
{
  double score;
  LagLimit limit;
  gboolean loss_measured;
  char *note; /* What limited it, in a few words. */
} LagQoo;

typedef struct
{
  double mbps;
  double idle_ms;
  double p90_ms;
  double late_percent;
  LagMaybe ok;
  char *verdict;
} LagRoleResult;

typedef struct
{
  const char *code;
  char *message; /* With its evidence, and what to try. */
  gboolean withholds;
} LagWarning;

typedef struct
{
  LagQueue queue;
  gboolean lan;
  gboolean bloated[LAG_N_DIRECTIONS];
  char *summary;       /* One or two plain sentences; NULL while running. */
  GPtrArray *evidence; /* Sentences. */
  char *advice;        /* NULL when nothing needs fixing. */
  /* Set when a shaper is the fix. */
  double shaper_mbps[LAG_N_DIRECTIONS];
  double expected_mbps[LAG_N_DIRECTIONS];
  char *openwrt_commands;
  char *tc_commands;
  char *router_settings;
} LagDiagnosis;

/* What shows that a line was full, or that it was not. */
typedef enum
{
  LAG_PROOF_NONE,
  LAG_PROOF_QUEUE,
  LAG_PROOF_KNOWN_RATE,    /* The rate against the line's or the shaper's. */
  LAG_PROOF_SECOND_SERVER, /* What another server added. */
  LAG_PROOF_SAME_CEILING,  /* Two servers, one after the other, stopped at the same rate. */
  LAG_PROOF_CPU,
} LagProof;

/* The stretch of load that the verdict on one direction rests on. */
typedef struct
{
  gboolean measured; /* Data moved, and pings were answered. */
  guint server;
  LagDirection direction;
  double start_ms;
  double end_ms;
  double mbps;
  double added_ms;
  LagQueue queue; /* Also placed when it is too short to call bloat. */
  double gateway_added_ms;
  double others_added_ms; /* The median over the other servers. */
  guint n_others;
  guint n_sharing; /* The others whose delay rose too. */
  double client_cpu;
  double server_cpu;
  LagMaybe line_full;
  LagProof proof;
  double known_mbps; /* The shaper's rate, or else the line's. */
  double alone_mbps; /* Before a second server found more room; NAN when none did. */
} LagLoad;

/* What a list of runs and a trend need. */
typedef struct
{
  double idle_ms;                /* The lowest idle p50. */
  double added_ms;               /* In the worse direction. */
  double mbps[LAG_N_DIRECTIONS]; /* The highest. */
} LagHeadline;

typedef struct
{
  LagRecording *recording;
  LagHeadline headline;
  gboolean has_verdict; /* FALSE is the honest "cannot tell". */
  GArray *servers;      /* LagServerResult, parallel to the recording's. */
  GArray *warnings;     /* LagWarning */
  LagDiagnosis diagnosis;
  LagLoad loads[LAG_N_DIRECTIONS];

  LagDrift drift; /* world */

  guint main_server; /* The one that was loaded; in the world test and the monitor, the quickest. */
  LagPhaseResult idle;
  LagPhaseResult loaded[LAG_N_DIRECTIONS];
  LagPhaseResult both; /* Its rates are the sum of: */
  double both_mbps[LAG_N_DIRECTIONS];
  double recovery_ms;
  LagGrade grade; /* LAG_GRADE_NONE when withheld. */
  LagQoo qoo[LAG_N_APPS];

  LagRoleResult roles[LAG_N_ROLES]; /* household */

  GArray *outages; /* monitor: LagMark */
  GArray *spikes;  /* monitor: LagMark */
} LagResult;

/* Keeps a reference to the recording, which must not change afterwards. Cheap enough to call
 * four times a second. */
LagResult *lag_result_new (LagRecording *recording);
LagResult *lag_result_ref (LagResult *self);
void lag_result_unref (LagResult *self);

const LagServerResult *lag_result_get_server (const LagResult *self, guint index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagResult, lag_result_unref)

G_END_DECLS
