/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "lag-test-runs.h"

#include <math.h>

LagRecording *
lag_test_run_new (double mbps, double added_ms)
{
  const LagPhase phases[] = {
    { LAG_PHASE_IDLE, 0, 0, 8000 },
    { LAG_PHASE_DOWN_WARMUP, 0, 8000, 16000 },
    { LAG_PHASE_DOWN, 0, 16000, 26000 },
  };
  LagRecording *run = lag_recording_new (LAG_TEST_BUFFERBLOAT);
  LagServerRecord *server = lag_recording_add_server (run, "a.example");
  LagTransfer *transfer = lag_recording_add_transfer (run, 0, LAG_DOWN);

  run->status = LAG_STATUS_COMPLETE;
  run->started_unix_ms = g_get_real_time () / 1000;
  run->duration_ms = transfer->end_ms = 26000;
  run->network = g_strdup ("a.example");
  run->connection = g_strdup ("home");
  run->directions[LAG_DOWN] = TRUE;
  run->directions[LAG_UP] = FALSE;
  g_array_append_vals (run->phases, phases, G_N_ELEMENTS (phases));

  transfer->start_ms = 8000;
  transfer->streams = 4;
  for (guint i = 0; i < 72; i++)
    lag_transfer_set_bucket (transfer, i, mbps * 1000 * LAG_BUCKET_MS / 8);
  for (guint ms = 0; ms < 26000; ms += 50)
    lag_trace_add_ping (&server->trace,
                        &(LagPing){ ms, ms < 8000 ? 20 : 20 + added_ms, NAN, LAG_PING_UDP });

  return run;
}
