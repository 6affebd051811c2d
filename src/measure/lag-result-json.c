/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-schema-private.h"

#include "measure/lag-stats.h"

#include <math.h>

static void
put (LagJsonWriter *writer, const char *name, double value)
{
  lag_json_put_number (writer, name, value, 3);
}

static void
put_name (LagJsonWriter *writer, const char *name, const LagNames *names, guint value)
{
  lag_json_put_string (writer, name, lag_names_get_id (names, value));
}

static void
put_text (LagJsonWriter *writer, const char *name, const char *text)
{
  lag_json_put_string (writer, name, text[0] != '\0' ? text : NULL);
}

/* For counts of which 0 means "not known". */
static void
put_positive (LagJsonWriter *writer, const char *name, guint value)
{
  put (writer, name, value > 0 ? (double) value : (double) NAN);
}

static void
put_span (LagJsonWriter *writer, double start_ms, double end_ms)
{
  put (writer, "start_ms", start_ms);
  put (writer, "end_ms", end_ms);
}

static void
put_directions (LagJsonWriter *writer, const char *name, const double values[LAG_N_DIRECTIONS])
{
  lag_json_begin_object (writer, name);
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    put (writer, lag_names_get_id (&lag_direction_names, direction), values[direction]);
  lag_json_end_object (writer);
}

static void
put_spread (LagJsonWriter *writer, const char *name, const LagSpread *spread)
{
  lag_json_begin_object (writer, name);
  put (writer, "p50", spread->p50);
  put (writer, "p95", spread->p95);
  lag_json_put_int (writer, "count", spread->count);
  lag_json_end_object (writer);
}

/* Opens an object, or writes null and returns FALSE. */
static gboolean
begin_if (LagJsonWriter *writer, const char *name, gboolean measured)
{
  if (measured)
    lag_json_begin_object (writer, name);
  else
    lag_json_put_null (writer, name);
  return measured;
}

static void
write_world_server (const LagServerResult *server, LagJsonWriter *writer)
{
  put_spread (writer, "loaded_ms", &server->loaded_ms);
  put_spread (writer, "download_mbps", &server->mbps[LAG_DOWN]);
  put_spread (writer, "upload_mbps", &server->mbps[LAG_UP]);
  put (writer, "increase_ms", server->increase_ms);
  put (writer, "download_increase_ms", server->direction_increase_ms[LAG_DOWN]);
  put (writer, "upload_increase_ms", server->direction_increase_ms[LAG_UP]);
  put (writer, "rpm", server->rpm);
  put_name (writer, "rating", &lag_rating_names, server->rating);
  lag_json_put_maybe (writer, "upload_verified", server->upload_verified);
  lag_json_put_boolean (writer, "capped", server->capped);
  if (begin_if (writer, "load", !isnan (server->load_start_ms)))
    {
      put_span (writer, server->load_start_ms, server->load_end_ms);
      lag_json_end_object (writer);
    }
}

static void
write_servers (const LagResult *self, LagJsonWriter *writer)
{
  lag_json_begin_array (writer, "servers");
  for (guint i = 0; i < self->servers->len; i++)
    {
      const LagServerRecord *record = lag_recording_get_server (self->recording, i);
      const LagServerResult *server = lag_result_get_server (self, i);

      lag_json_begin_object (writer, NULL);
      lag_json_put_string (writer, "host", record->host);
      put_text (writer, "city", record->place.city);
      put_text (writer, "country", record->place.country);
      lag_json_put_number (writer, "distance_km", server->distance_km, 1);
      lag_json_put_string (writer, "role", record->far ? "far" : "near");
      put_positive (writer, "ip_version", record->ip_version);
      put_spread (writer, "idle_ms", &server->idle_ms);
      lag_json_put_int (writer, "lost_pings", server->lost_pings);
      if (self->recording->test == LAG_TEST_WORLD)
        write_world_server (server, writer);
      put_name (writer, "signature", &lag_signature_names, record->signature);
      lag_json_put_error (writer, "error", record->error);
      lag_json_end_object (writer);
    }
  lag_json_end_array (writer);
}

static void
write_drift (const LagDrift *drift, LagJsonWriter *writer)
{
  if (!begin_if (writer, "drift", drift->place.located))
    return;

  lag_json_put_number (writer, "latitude", drift->place.latitude_deg, 3);
  lag_json_put_number (writer, "longitude", drift->place.longitude_deg, 3);
  lag_json_put_number (writer, "distance_km", drift->distance_km, 1);
  put (writer, "last_mile_ms", drift->last_mile_ms);
  put (writer, "residual_ms", drift->residual_ms);
  lag_json_put_int (writer, "servers", drift->n_servers);
  lag_json_end_object (writer);
}

static void
write_probes (const LagPhaseResult *phase, LagJsonWriter *writer)
{
  put_span (writer, phase->start_ms, phase->end_ms);
  put (writer, "p5_ms", phase->p5_ms);
  put (writer, "p50_ms", phase->p50_ms);
  put (writer, "p90_ms", phase->p90_ms);
  put (writer, "p95_ms", phase->p95_ms);
  put (writer, "p99_ms", phase->p99_ms);
  put (writer, "jitter_ms", phase->jitter_ms);
  put (writer, "loss_percent", phase->loss_percent);
  put_directions (writer, "one_way_loss_percent", phase->one_way_loss_percent);
  put (writer, "rpm", phase->rpm);
  put_name (writer, "rating", &lag_rating_names, phase->rating);
  lag_json_put_int (writer, "rounds", phase->rounds);
  lag_json_put_int (writer, "probes", phase->probes);
  lag_json_put_int (writer, "filtered_probes", phase->filtered_probes);
  lag_json_put_int (writer, "failed_probes", phase->failed_probes);
}

static void
write_loaded (const LagPhaseResult *phase, LagJsonWriter *writer)
{
  put (writer, "mbps", phase->mbps);
  put (writer, "added_ms", phase->added_ms);
  put_directions (writer, "one_way_added_ms", phase->one_way_added_ms);
  put (writer, "gateway_added_ms", phase->gateway_added_ms);
  write_probes (phase, writer);
}

static void
write_hosts (const LagResult *self, LagDirection direction, LagJsonWriter *writer)
{
  const LagPhaseResult *phase = &self->loaded[direction];

  lag_json_begin_array (writer, "hosts");
  for (guint i = 0; i < self->recording->transfers->len; i++)
    {
      const LagTransfer *transfer = lag_recording_get_transfer (self->recording, i);
      double bytes = lag_transfer_bytes (transfer, phase->start_ms, phase->end_ms);

      if (transfer->direction != direction || transfer->dropped || bytes <= 0)
        continue;
      lag_json_begin_object (writer, NULL);
      lag_json_put_string (writer, "host",
                           lag_recording_get_server (self->recording, transfer->server)->host);
      lag_json_put_number (writer, "bytes", bytes, 0);
      lag_json_end_object (writer);
    }
  lag_json_end_array (writer);
}

static void
write_direction (const LagResult *self, LagDirection direction, LagJsonWriter *writer)
{
  const LagPhaseResult *phase = &self->loaded[direction];

  if (!begin_if (writer, lag_names_get_id (&lag_direction_names, direction),
                 !isnan (phase->start_ms)))
    return;

  put_name (writer, "grade", &lag_grade_names, phase->grade);
  write_loaded (phase, writer);
  put (writer, "flow_added_ms", phase->flow_added_ms);
  put (writer, "p10_mbps", phase->p10_mbps);
  put (writer, "p50_mbps", phase->p50_mbps);
  put (writer, "p90_mbps", phase->p90_mbps);
  put (writer, "warmup_mbps", phase->warmup_mbps);
  put_positive (writer, "tier", phase->tier);
  put_positive (writer, "streams", phase->streams);
  put_positive (writer, "block_bytes", phase->block_bytes);
  put_text (writer, "congestion", phase->congestion);
  lag_json_put_maybe (writer, "line_full", phase->line_full);
  write_hosts (self, direction, writer);
  lag_json_end_object (writer);
}

static void
write_idle_and_both (const LagResult *self, LagJsonWriter *writer)
{
  if (begin_if (writer, "idle", !isnan (self->idle.start_ms)))
    {
      write_probes (&self->idle, writer);
      lag_json_end_object (writer);
    }
  if (begin_if (writer, "both", !isnan (self->both.start_ms)))
    {
      put (writer, "download_mbps", self->both_mbps[LAG_DOWN]);
      put (writer, "upload_mbps", self->both_mbps[LAG_UP]);
      write_loaded (&self->both, writer);
      lag_json_end_object (writer);
    }
}

static void
write_bufferbloat (const LagResult *self, LagJsonWriter *writer)
{
  static const char *const limits[] = { [LAG_LIMIT_LATENCY] = "latency",
                                        [LAG_LIMIT_LOSS] = "loss",
                                        [LAG_LIMIT_THROUGHPUT] = "throughput" };

  put_name (writer, "grade", &lag_grade_names, self->grade);
  lag_json_begin_object (writer, "qoo");
  for (LagApp app = 0; app < LAG_N_APPS; app++)
    lag_json_put_number (writer, lag_names_get_id (&lag_app_names, app), self->qoo[app].score, 2);
  lag_json_end_object (writer);

  lag_json_begin_object (writer, "qoo_details");
  for (LagApp app = 0; app < LAG_N_APPS; app++)
    if (begin_if (writer, lag_names_get_id (&lag_app_names, app), !isnan (self->qoo[app].score)))
      {
        lag_json_put_string (writer, "limit", limits[self->qoo[app].limit]);
        lag_json_put_boolean (writer, "loss_measured", self->qoo[app].loss_measured);
        lag_json_end_object (writer);
      }
  lag_json_end_object (writer);

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    write_direction (self, direction, writer);
  write_idle_and_both (self, writer);
  put (writer, "recovery_ms", self->recovery_ms);
}

static void
write_household (const LagResult *self, LagJsonWriter *writer)
{
  lag_json_begin_object (writer, "roles");
  for (LagRole role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    {
      lag_json_begin_object (writer, lag_names_get_id (&lag_role_names, role));
      put (writer, "mbps", self->roles[role].mbps);
      put (writer, "idle_ms", self->roles[role].idle_ms);
      put (writer, "p90_ms", self->roles[role].p90_ms);
      put (writer, "late_percent", self->roles[role].late_percent);
      lag_json_put_maybe (writer, "ok", self->roles[role].ok);
      lag_json_put_string (writer, "verdict", self->roles[role].verdict);
      lag_json_end_object (writer);
    }
  lag_json_end_object (writer);
  write_idle_and_both (self, writer);
}

static void
write_incidents (const LagResult *self,
                 const char *name,
                 GArray *marks,
                 LagMarkKind kind,
                 LagJsonWriter *writer)
{
  lag_json_begin_array (writer, name);
  for (guint i = 0; i < marks->len; i++)
    {
      const LagMark *mark = &g_array_index (marks, LagMark, i);

      if (mark->kind != kind)
        continue;
      lag_json_begin_object (writer, NULL);
      put_span (writer, mark->start_ms, fmax (mark->start_ms, mark->end_ms));
      if (kind == LAG_MARK_SPIKE)
        {
          put (writer, "peak_ms", mark->peak_ms);
          put_name (writer, "place", &lag_queue_names, mark->place);
          lag_json_put_string (writer, "host",
                               mark->place == LAG_QUEUE_REMOTE
                                   ? lag_recording_get_server (self->recording, mark->server)->host
                                   : NULL);
        }
      lag_json_end_object (writer);
    }
  lag_json_end_array (writer);
}

static void
write_fix (const LagDiagnosis *diagnosis, LagJsonWriter *writer)
{
  if (!begin_if (writer, "fix", diagnosis->tc_commands != NULL))
    return;

  put_directions (writer, "shaper_mbps", diagnosis->shaper_mbps);
  put_directions (writer, "expected_mbps", diagnosis->expected_mbps);
  lag_json_put_string (writer, "openwrt", diagnosis->openwrt_commands);
  lag_json_put_string (writer, "tc", diagnosis->tc_commands);
  lag_json_put_string (writer, "settings", diagnosis->router_settings);
  lag_json_end_object (writer);
}

static void
write_diagnosis (const LagResult *self, LagJsonWriter *writer)
{
  const LagDiagnosis *diagnosis = &self->diagnosis;

  lag_json_begin_object (writer, "diagnosis");
  lag_json_put_boolean (writer, "has_verdict", self->has_verdict);
  put_name (writer, "queue", &lag_queue_names, diagnosis->queue);
  lag_json_put_string (writer, "scope", diagnosis->lan ? "lan" : "internet");
  lag_json_begin_array (writer, "directions");
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    if (diagnosis->bloated[direction])
      put_name (writer, NULL, &lag_direction_names, direction);
  lag_json_end_array (writer);
  lag_json_put_string (writer, "summary", diagnosis->summary);
  lag_json_begin_array (writer, "evidence");
  for (guint i = 0; i < diagnosis->evidence->len; i++)
    lag_json_put_string (writer, NULL, g_ptr_array_index (diagnosis->evidence, i));
  lag_json_end_array (writer);
  lag_json_put_string (writer, "advice", diagnosis->advice);
  write_fix (diagnosis, writer);
  lag_json_end_object (writer);

  lag_json_begin_array (writer, "warnings");
  for (guint i = 0; i < self->warnings->len; i++)
    {
      const LagWarning *warning = &g_array_index (self->warnings, LagWarning, i);

      lag_json_begin_object (writer, NULL);
      lag_json_put_string (writer, "code", warning->code);
      lag_json_put_string (writer, "message", warning->message);
      lag_json_put_boolean (writer, "withholds", warning->withholds);
      lag_json_end_object (writer);
    }
  lag_json_end_array (writer);
}

void
lag_result_write (const LagResult *self, LagJsonWriter *writer)
{
  write_diagnosis (self, writer);

  lag_json_begin_object (writer, "headline");
  put (writer, "idle_ms", self->headline.idle_ms);
  put (writer, "added_ms", self->headline.added_ms);
  put (writer, "download_mbps", self->headline.mbps[LAG_DOWN]);
  put (writer, "upload_mbps", self->headline.mbps[LAG_UP]);
  lag_json_end_object (writer);

  if (self->recording->test == LAG_TEST_WORLD)
    write_drift (&self->drift, writer);
  else if (self->recording->test == LAG_TEST_BUFFERBLOAT)
    write_bufferbloat (self, writer);
  else if (self->recording->test == LAG_TEST_HOUSEHOLD)
    write_household (self, writer);
  else
    {
      write_incidents (self, "outages", self->outages, LAG_MARK_OUTAGE, writer);
      write_incidents (self, "spikes", self->spikes, LAG_MARK_SPIKE, writer);
      write_incidents (self, "stutters", self->recording->marks, LAG_MARK_STUTTER, writer);
    }

  write_servers (self, writer);
}
