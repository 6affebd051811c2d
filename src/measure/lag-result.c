/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-result.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-score.h"
#include "measure/lag-series.h"

#include <math.h>

static void
warning_clear (gpointer data)
{
  g_free (((LagWarning *) data)->message);
}

static void
add_server (LagResult *self, const LagServerRecord *record)
{
  const LagSpread none = { NAN, NAN, 0 };
  LagServerResult server = {
    .distance_km = lag_place_distance_km (&self->recording->place, &record->place),
    .idle_ms = none,
    .loaded_ms = none,
    .mbps = { none, none },
    .increase_ms = NAN,
    .direction_increase_ms = { NAN, NAN },
    .rpm = NAN,
    .load_start_ms = NAN,
    .load_end_ms = NAN,
  };

  g_array_append_val (self->servers, server);
}

static LagResult *
new_unmeasured (LagRecording *recording)
{
  LagResult *self = g_atomic_rc_box_new0 (LagResult);

  self->recording = lag_recording_ref (recording);
  self->headline = (LagHeadline){ NAN, NAN, { NAN, NAN } };
  self->servers = g_array_new (FALSE, FALSE, sizeof (LagServerResult));
  for (guint i = 0; i < recording->servers->len; i++)
    add_server (self, lag_recording_get_server (recording, i));
  self->warnings = g_array_new (FALSE, FALSE, sizeof (LagWarning));
  g_array_set_clear_func (self->warnings, warning_clear);
  self->diagnosis = (LagDiagnosis){
    .evidence = g_ptr_array_new_with_free_func (g_free),
    .shaper_mbps = { NAN, NAN },
    .expected_mbps = { NAN, NAN },
  };
  self->drift = (LagDrift){ .distance_km = NAN, .last_mile_ms = NAN, .residual_ms = NAN };

  lag_phase_result_init (&self->idle);
  lag_phase_result_init (&self->both);
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      lag_load_init (&self->loads[direction], direction);
      lag_phase_result_init (&self->loaded[direction]);
      self->both_mbps[direction] = NAN;
    }
  self->recovery_ms = NAN;
  for (LagApp app = 0; app < LAG_N_APPS; app++)
    self->qoo[app].score = NAN;
  for (LagRole role = 0; role < LAG_N_ROLES; role++)
    self->roles[role] =
        (LagRoleResult){ .mbps = NAN, .idle_ms = NAN, .p90_ms = NAN, .late_percent = NAN };
  self->outages = g_array_new (FALSE, FALSE, sizeof (LagMark));
  self->spikes = g_array_new (FALSE, FALSE, sizeof (LagMark));
  return self;
}

static gboolean
is_lan_test (const LagResult *self)
{
  const LagRecording *recording = self->recording;

  /* The demo is on loopback, but plays the internet. */
  if (recording->simulated || recording->servers->len == 0)
    return FALSE;
  if (recording->test == LAG_TEST_BUFFERBLOAT || recording->test == LAG_TEST_HOUSEHOLD)
    return lag_recording_get_server (recording, self->main_server)->lan;

  for (guint i = 0; i < recording->servers->len; i++)
    {
      const LagServerRecord *server = lag_recording_get_server (recording, i);

      /* One that never connected has no known address. */
      if (!server->lan && (server->ip_version != 0 || server->trace.pings->len > 0))
        return FALSE;
    }
  for (guint i = 0; i < recording->servers->len; i++)
    if (lag_recording_get_server (recording, i)->lan)
      return TRUE;
  return FALSE;
}

static void
fill_headline (LagResult *self)
{
  LagHeadline *headline = &self->headline;

  for (guint i = 0; i < self->servers->len; i++)
    {
      const LagServerResult *server = lag_result_get_server (self, i);

      headline->idle_ms = fmin (headline->idle_ms, server->idle_ms.p50);
      for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
        headline->mbps[direction] = fmax (headline->mbps[direction], server->mbps[direction].p50);
    }

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      headline->added_ms = fmax (headline->added_ms, self->loads[direction].added_ms);
      if (self->recording->test != LAG_TEST_WORLD)
        headline->mbps[direction] = self->loads[direction].mbps;
    }
}

/* A queue in the user's own link matters more than a deeper one on somebody's path. */
static void
decide_queue (LagResult *self, const gboolean withheld[LAG_N_DIRECTIONS])
{
  LagDiagnosis *diagnosis = &self->diagnosis;
  const LagLoad *worst = NULL;
  gboolean room_left = FALSE;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      const LagLoad *load = &self->loads[direction];

      room_left |= load->line_full == LAG_MAYBE_NO;
      diagnosis->bloated[direction] =
          self->has_verdict && !withheld[direction] && load->added_ms >= LAG_BLOAT_MS;
      if (diagnosis->bloated[direction] && (worst == NULL || lag_load_is_worse (load, worst)))
        worst = load;
    }

  if (worst == NULL)
    diagnosis->queue = self->has_verdict && !room_left ? LAG_QUEUE_NONE : LAG_QUEUE_UNKNOWN;
  else if (diagnosis->lan && worst->queue != LAG_QUEUE_REMOTE)
    diagnosis->queue = LAG_QUEUE_HOME;
  else
    diagnosis->queue = worst->queue;
}

static void
take_idle_figures (LagAnalysis *analysis)
{
  for (guint i = 0; i < analysis->idle->len; i++)
    {
      GArray *idle = g_ptr_array_index (analysis->idle, i);

      lag_analysis_server (analysis, i)->idle_ms = lag_series_spread (idle);
      lag_analysis_server (analysis, i)->lost_pings += lag_series_count_lost (idle);
    }
}

LagResult *
lag_result_new (LagRecording *recording)
{
  LagResult *self = new_unmeasured (recording);
  g_autoptr (GPtrArray) idle = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  g_autoptr (GPtrArray) scratch = g_ptr_array_new_with_free_func (g_free);
  LagAnalysis analysis = {
    .recording = recording,
    .result = self,
    .idle = idle,
    .idle_start_ms = NAN,
    .idle_end_ms = NAN,
    .scratch = scratch,
  };

  if (recording->test == LAG_TEST_WORLD)
    lag_analyse_world (&analysis);
  else if (recording->test == LAG_TEST_MONITOR)
    lag_analyse_monitor (&analysis);
  else
    {
      lag_analysis_take_idle_phase (&analysis);
      take_idle_figures (&analysis);
      if (recording->test == LAG_TEST_BUFFERBLOAT)
        lag_analyse_bufferbloat (&analysis);
      else
        lag_analyse_household (&analysis);
    }
  self->diagnosis.lan = is_lan_test (self);
  fill_headline (self);

  if (recording->status != LAG_STATUS_RUNNING || recording->test == LAG_TEST_MONITOR)
    {
      lag_analysis_warn (&analysis);
      if (recording->test == LAG_TEST_BUFFERBLOAT)
        lag_analysis_grade (&analysis);
      if (recording->test != LAG_TEST_MONITOR)
        decide_queue (self, analysis.withheld);
      lag_analysis_summarise (&analysis);
      lag_analysis_give_evidence (&analysis);
      lag_analysis_advise (&analysis);
    }

  g_clear_pointer (&analysis.gateway_idle, g_array_unref);
  return self;
}

LagResult *
lag_result_ref (LagResult *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
result_clear (gpointer data)
{
  LagResult *self = data;

  lag_recording_unref (self->recording);
  g_array_unref (self->servers);
  g_array_unref (self->warnings);
  g_free (self->diagnosis.summary);
  g_ptr_array_unref (self->diagnosis.evidence);
  g_free (self->diagnosis.advice);
  g_free (self->diagnosis.openwrt_commands);
  g_free (self->diagnosis.tc_commands);
  g_free (self->diagnosis.router_settings);
  for (LagApp app = 0; app < LAG_N_APPS; app++)
    g_free (self->qoo[app].note);
  for (LagRole role = 0; role < LAG_N_ROLES; role++)
    g_free (self->roles[role].verdict);
  g_array_unref (self->outages);
  g_array_unref (self->spikes);
}

void
lag_result_unref (LagResult *self)
{
  g_atomic_rc_box_release_full (self, result_clear);
}

const LagServerResult *
lag_result_get_server (const LagResult *self, guint index)
{
  g_return_val_if_fail (index < self->servers->len, NULL);

  return &g_array_index (self->servers, LagServerResult, index);
}
