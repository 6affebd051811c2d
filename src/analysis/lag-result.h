/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "analysis/lag-finding.h"
#include "analysis/lag-loss.h"
#include "analysis/lag-path-result.h"
#include "recording/lag-recording.h"

G_BEGIN_DECLS

/* The figures and findings of a recording, finished or not. What was not measured is NAN. */

/* Raise it whenever a rule gives another figure or code for the same recording. */
#define LAG_ANALYSIS_VERSION 7

typedef struct
{
  double distance_km;
  LagSpread idle_ms;
  guint lost_pings;
  LagLoss quiet_loss;
  gboolean lossy; /* More than the others, so on its own path. */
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
  LagLoss loss;
  double loss_percent;
  double large_added_ms; /* For probes of 1,200 bytes. */
  double large_extra_ms; /* Their median less that of the small ones. */
  LagLoss large_loss;    /* Theirs, when it is so heavy that their small number shows it. */
  double one_way_loss_percent[LAG_N_DIRECTIONS];
  double one_way_added_ms[LAG_N_DIRECTIONS];
  double flow_added_ms;  /* Inside the loading flows. */
  double flow_median_ms; /* Their median rise. */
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
  gboolean distance_left_out; /* The server was far away, which is not the line's doing. */
  LagDirection direction;     /* The one that limited it. */
} LagQoo;

typedef struct
{
  double mbps;
  double idle_ms;
  double p90_ms;
  double late_percent;
  double max_p90_ms; /* What the role needs. */
  double needed_mbps;
  gboolean often_late;
  LagMaybe ok;
} LagRoleResult;

typedef struct
{
  LagQueue queue;
  gboolean lan;
  gboolean bloated[LAG_N_DIRECTIONS];
  LagHopSpan span;
} LagDiagnosis;

/* What to do with one direction's shaper. */
typedef enum
{
  LAG_TUNE_NONE,
  LAG_TUNE_FIRST, /* Turn one on. */
  LAG_TUNE_DOWN,
  LAG_TUNE_UP,
  LAG_TUNE_STAY,
  LAG_TUNE_NOT_IN_FORCE,
  LAG_TUNE_FAR_BELOW, /* The speed is far below its rate, without a queue. */
} LagTuning;

typedef struct
{
  LagTuning steps[LAG_N_DIRECTIONS];
  gboolean has_rates; /* New rates are advised. NAN leaves a direction unshaped. */
  double shaper_mbps[LAG_N_DIRECTIONS];
  double expected_mbps[LAG_N_DIRECTIONS];
  double down_mbps;    /* The line's, on which a cable's overhead depends. */
  gboolean unsteady;   /* A fixed rate helps only part of the time. */
  gboolean ack_filter; /* The upload's shaper is to thin out acknowledgements. */
} LagFix;

/* What shows that a line was full, or that it was not. */
typedef enum
{
  LAG_PROOF_NONE,
  LAG_PROOF_QUEUE,
  LAG_PROOF_KNOWN_RATE,    /* The rate against the line's or the shaper's. */
  LAG_PROOF_SECOND_SERVER, /* What another server added. */
  LAG_PROOF_SAME_CEILING,  /* Two servers, one after the other, stopped at the same rate. */
  LAG_PROOF_CPU,
  LAG_PROOF_FLOWS, /* The flows queued, or lost packets, at a steady rate. */
} LagProof;

/* What the delay does when we load nothing. */
typedef struct
{
  double low_ms; /* The lowest and the highest level that the round trip stood at. */
  double high_ms;
  gboolean shifts; /* They are so far apart that neither is the baseline. */
  double awake_ms; /* NAN, unless a quiet link answers more slowly than a busy one. */
  double asleep_ms;
  GArray *stalls;      /* LagSpan: everything was held up, and then came at once. */
  double stall_ms;     /* The typical delay that they added. */
  double period_ms;    /* NAN unless they come regularly. */
  guint most_in_a_row; /* How many stalls the worst of those spans joins. */
} LagBaseline;

/* How a load's rate went over time. */
typedef struct
{
  double lasting_mbps; /* What the line can be relied on for. */
  double peak_mbps;    /* These two are NAN for a steady rate. */
  double burst_ms;     /* How long the peak lasted, when the rate fell once and stayed. */
} LagRateShape;

/* A load that was run again at the rate that a shaper would have. */
typedef struct
{
  double pace_mbps; /* NAN when there was none. */
  double mbps;
  double added_ms;
  gboolean carried;  /* The line kept up with the pace. */
  gboolean confirms; /* The queue went. */
  gboolean flat;     /* The delay stood still, as a path's does and a queue's does not. */
} LagTrial;

/* What made the delay rise during a load. */
typedef enum
{
  LAG_CAUSE_QUEUE,         /* The load's own, or nothing rose. */
  LAG_CAUSE_ACKS,          /* A download's acknowledgements, in the uplink's queue. */
  LAG_CAUSE_LARGE_PACKETS, /* Its own queue, which small packets passed. */
  LAG_CAUSE_SHIFT,         /* The path's delay moved. */
  LAG_CAUSE_STALLS,
  LAG_CAUSE_OTHERS, /* A queue that other traffic built, in either direction. */
} LagCause;

/* The stretch of load that the verdict on one direction rests on. */
typedef struct
{
  gboolean measured; /* Data moved, and pings were answered. */
  guint server;
  LagDirection direction;
  gboolean two_way; /* The other direction was full too, and either may be to blame. */
  double start_ms;
  double end_ms;
  double mbps;
  double added_ms;
  double queue_ms; /* The part of it that was a queue, or more when only large packets met that. */
  LagCause cause;
  LagRateShape shape;
  LagTrial trial;
  LagLoss loss;
  LagQueue queue; /* Also placed when it is too short to call bloat. */
  LagHopSpan span;
  LagSite site; /* Only when the hops had a say in it. */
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
  GArray *findings; /* LagFinding, the most harmful first; none until there is something to say. */
  GArray *warnings; /* LagWarning, at most one for each code. */
  LagDiagnosis diagnosis;
  LagFix fix;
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

  LagBaseline baseline;
  LagLoss quiet_loss;   /* With no load of ours, to the servers that fared alike. */
  gboolean udp_limited; /* TCP did not share that loss. */
  GArray *dropouts;     /* LagMark, outages included. */

  double measured_ms; /* monitor */
  GArray *gaps;       /* monitor: LagMark */
  GArray *outages;    /* monitor: LagMark */
  GArray *spikes;     /* monitor: LagMark */
  GArray *stutters;   /* monitor: LagMark */

  LagPathResult path;
} LagResult;

/* Keeps a reference to the recording, which must not change afterwards. Cheap enough to call
 * four times a second. */
LagResult *lag_result_new (LagRecording *recording);
LagResult *lag_result_ref (LagResult *self);
void lag_result_unref (LagResult *self);

const LagServerResult *lag_result_get_server (const LagResult *self, guint index);

/* The first with a code, or NULL. */
const LagFinding *lag_result_find (const LagResult *self, const char *code);
const LagWarning *lag_result_find_warning (const LagResult *self, const char *code);

/* The rate at which to try a direction's load again, after the phases so far; NAN when there is
 * nothing, or nothing more, to try. */
double lag_result_get_trial_pace_mbps (const LagResult *self, LagDirection direction);

/* What a shaper's cost counts from: the rate after a burst, and otherwise the mean. */
double lag_load_get_usual_mbps (const LagLoad *self);

/* How much of a trial's beginning is left out, while its streams get up to speed. */
double lag_trial_get_ignored_ms (double idle_ms);

/* The probes' figures for the stretch that a direction's load covers. */
const LagPhaseResult *lag_result_get_phase (const LagResult *self, LagDirection direction);

/* Whether the loading flows stood in a queue that the small probes passed. */
gboolean lag_phase_spares_probes (const LagPhaseResult *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagResult, lag_result_unref)

G_END_DECLS
