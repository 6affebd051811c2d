/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <math.h>
#include "lag-script.h"
#include "measure/lag-result.h"

static LagScript *
new_monitor (LagAbilities abilities, double duration_ms, LagScriptServer **server)
{
  LagScript *script = lag_script_new (LAG_TEST_MONITOR);

  script->options->duration_ms = duration_ms;
  *server = lag_script_add (script, "a", abilities, 20);
  return script;
}

static void
test_cut (gconstpointer abilities)
{
  for (guint offset_ms = 0; offset_ms < 1000; offset_ms += 350)
    {
      LagScriptServer *server = NULL;
      g_autoptr (LagScript) script = new_monitor (GPOINTER_TO_UINT (abilities), 90000, &server);
      g_autoptr (LagResult) result = NULL;

      script->thrifty = GPOINTER_TO_UINT (abilities) == LAG_SCRIPT_PLAIN;
      script->cut_start_ms = 20000;
      script->cut_end_ms = 55000 + offset_ms;
      lag_script_run (script);

      result = lag_result_new (script->recording);
      g_assert_cmpint (script->recording->status, ==, LAG_STATUS_COMPLETE);
      g_assert_cmpuint (result->outages->len, ==, 1);
      g_assert_cmpfloat_with_epsilon (g_array_index (result->outages, LagMark, 0).start_ms,
                                      script->cut_start_ms, 2000);
      g_assert_cmpfloat_with_epsilon (g_array_index (result->outages, LagMark, 0).end_ms,
                                      script->cut_end_ms, 2000);

      /* Knocks cost no ticket; sessions do. A public server gets only its one probe a second. */
      g_assert_cmpuint (server->n_knocks, >=, script->thrifty ? 0 : 33);
      g_assert_cmpuint (server->n_knocks, <=, script->thrifty ? 0 : 37);
      g_assert_cmpuint (server->n_opens, ==, script->thrifty ? 1 : 2);
    }
}

static void
test_obeys_refusal (void)
{
  LagScriptServer *server = NULL;
  g_autoptr (LagScript) script = new_monitor (LAG_SCRIPT_PLAIN, 200000, &server);
  g_autoptr (LagResult) result = NULL;

  lag_script_run_until (script, 10000);
  lag_script_drop (script, server, LAG_ERROR_RATE_LIMITED, 120000);
  lag_script_run_until (script, 60000);
  lag_plan_interrupt (script->plan, LAG_MARK_ROUTE_CHANGE, 59500, 60000);
  lag_script_run_until (script, 129900);
  g_assert_cmpuint (server->n_opens, ==, 1);
  g_assert_cmpuint (server->n_knocks, ==, 0);

  lag_script_run (script);
  g_assert_true (server->open);
  result = lag_result_new (script->recording);
  g_assert_cmpuint (result->outages->len, ==, 0);
}

static void
test_late_server (void)
{
  LagScriptServer *server = NULL;
  g_autoptr (LagScript) script = new_monitor (LAG_SCRIPT_OURS, 400000, &server);
  LagScriptServer *late = lag_script_add (script, "late", LAG_SCRIPT_OURS, 30);

  late->dead = TRUE;
  lag_script_run_until (script, 300000);
  g_assert_cmpuint (late->n_opens, <, 16);
  g_assert_nonnull (lag_recording_get_server (script->recording, 1)->error);

  late->dead = FALSE;
  lag_script_run (script);
  g_assert_true (late->open);
  g_assert_no_error (lag_recording_get_server (script->recording, 1)->error);
}

static void
test_flat_memory (void)
{
  LagScriptServer *server = NULL;
  g_autoptr (LagScript) script = new_monitor (LAG_SCRIPT_PLAIN, NAN, &server);
  const LagTrace *trace = NULL;
  guint n_pings = 0;

  script->thrifty = TRUE;
  lag_script_run_until (script, 1000);
  lag_plan_handle (script->plan, script->endpoints->pdata[0],
                   &(LagEvent){ .kind = LAG_EVENT_STATUS }, 1000);
  g_assert_cmpuint (lag_recording_get_server (script->recording, 0)->loads->len, ==, 1);
  lag_script_run_until (script, 3 * 3600000);
  lag_plan_stop (script->plan);
  lag_script_run (script);
  g_assert_cmpint (script->recording->status, ==, LAG_STATUS_COMPLETE);

  trace = &lag_recording_get_server (script->recording, 0)->trace;
  g_assert_cmpuint (trace->pings->len, <=, 360);
  g_assert_cmpuint (trace->rollups->len, <, 1000);
  g_assert_cmpuint (script->chunks->len, ==, 180);
  g_assert_cmpuint (lag_recording_get_server (script->recording, 0)->cpu->len, ==, 0);
  g_assert_cmpuint (lag_recording_get_server (script->recording, 0)->loads->len, ==, 0);

  /* Every ping is somewhere, and a public server got one a second. */
  for (guint i = 0; i < script->chunks->len; i++)
    n_pings += lag_recording_get_server (script->chunks->pdata[i], 0)->trace.pings->len;
  g_assert_cmpuint (n_pings + trace->pings->len, ==, 3 * 3600);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/monitor/cut-is-one-outage/extender", GUINT_TO_POINTER (LAG_SCRIPT_OURS),
                        test_cut);
  g_test_add_data_func ("/monitor/cut-is-one-outage/public", GUINT_TO_POINTER (LAG_SCRIPT_PLAIN),
                        test_cut);
  g_test_add_func ("/monitor/obeys-a-refusal", test_obeys_refusal);
  g_test_add_func ("/monitor/backs-off-from-a-dead-server", test_late_server);
  g_test_add_func ("/monitor/hours-in-flat-memory", test_flat_memory);
  return g_test_run ();
}
