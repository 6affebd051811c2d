/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <math.h>

#include "cli/lag-print-result.h"
#include "cli/lag-request.h"
#include "cli/lag-terminal.h"
#include "client/lag-run.h"
#include "geo/lag-geoip.h"
#include "measure/lag-text.h"
#include "store/lag-history.h"

typedef struct
{
  LagRun *run;
  LagHistory *history; /* NULL when it cannot be opened, or is not needed. */
  gboolean save;
  gint64 id;
  gboolean save_failed;
  gboolean finished;
  LagProgress shown;
} Session;

/* A history that cannot be written costs the user no result: it is still printed. */
static void
report_unsaved (Session *session, const GError *error)
{
  g_autofree char *note = g_strdup_printf (_ ("The run is not being saved: %s"), error->message);

  if (!session->save_failed)
    lag_print_note (note);
  session->save_failed = TRUE;
}

static void
save (Session *session, LagRecording *recording, LagRecording *chunk)
{
  g_autoptr (GError) error = NULL;

  if (!session->save || session->history == NULL)
    return;

  if (lag_history_save (session->history, recording, chunk, &session->id, &error))
    session->save_failed = FALSE;
  else
    report_unsaved (session, error);
}

static void
chunk_cb (LagRun *run, LagRecording *chunk, Session *session)
{
  g_autoptr (LagRecording) recording = lag_run_dup_recording (run);

  save (session, recording, chunk);
}

/* A terminal gets one line that changes, and a log gets a line for each new activity. */
static void
changed_cb (LagRun *run, Session *session)
{
  g_autofree char *data = NULL;
  g_autofree char *left = NULL;
  g_autofree char *line = NULL;
  LagProgress progress;

  lag_run_get_progress (run, &progress);
  if (!isatty (STDERR_FILENO))
    {
      if (!g_str_equal (progress.activity, session->shown.activity))
        lag_print_note (progress.activity);
      session->shown = progress;
      return;
    }

  data = g_format_size (progress.data_bytes);
  left = lag_text_duration (progress.remaining_ms);
  if (isnan (progress.fraction) || isnan (progress.remaining_ms))
    line = g_strdup_printf (_ ("%s · %s used"), progress.activity, data);
  else
    line = g_strdup_printf (_ ("%.0f%% · %s · %s left · %s used"), progress.fraction * 100,
                            progress.activity, left, data);
  lag_print_status (line);
}

static void
finished_cb (LagRun *run, Session *session)
{
  session->finished = TRUE;
}

static gboolean
interrupted_cb (gpointer user_data)
{
  Session *session = user_data;

  if (session->run != NULL)
    lag_run_stop (session->run);

  return G_SOURCE_CONTINUE;
}

static gboolean
typed_cb (int fd, GIOCondition condition, gpointer user_data)
{
  Session *session = user_data;
  char line[256];

  if (read (fd, line, sizeof line) <= 0)
    return G_SOURCE_REMOVE;

  lag_run_mark_stutter (session->run);
  lag_print_note (_ ("Stutter marked."));
  return G_SOURCE_CONTINUE;
}

static void
run_to_end (Session *session, const LagOptions *options)
{
  session->run = lag_run_new (options);
  g_signal_connect (session->run, "changed", G_CALLBACK (changed_cb), session);
  g_signal_connect (session->run, "chunk", G_CALLBACK (chunk_cb), session);
  g_signal_connect (session->run, "finished", G_CALLBACK (finished_cb), session);
  if (session->history != NULL && !options->simulated)
    lag_run_set_recall_func (session->run, lag_history_recall, session->history);

  /* A job in the background would be stopped for reading the terminal. */
  if (options->test == LAG_TEST_MONITOR && tcgetpgrp (STDIN_FILENO) == getpgrp ())
    {
      lag_print_note (_ ("Press Enter to mark a stutter, and Ctrl-C to finish."));
      g_unix_fd_add (STDIN_FILENO, G_IO_IN, typed_cb, session);
    }

  lag_run_start (session->run);
  while (!session->finished)
    g_main_context_iteration (NULL, TRUE);
  lag_print_status ("");
}

/* A bad IP database never stops a test, but the user who named one should hear of it. */
static void
inspect_geoip (const char *path)
{
  g_autoptr (GError) error = NULL;
  LagGeoipInfo info;

  if (path != NULL && !lag_geoip_inspect (path, &info, &error))
    {
      g_autofree char *note =
          g_strdup_printf (_ ("Going on without the IP database: %s"), error->message);

      lag_print_note (note);
    }
}

static LagExit
judge (const LagRequest *request, LagRecording *recording)
{
  g_autoptr (LagResult) result = lag_result_new (recording);

  if (recording->status == LAG_STATUS_CANCELLED)
    return recording->test == LAG_TEST_MONITOR ? LAG_EXIT_MEASURED : LAG_EXIT_CANCELLED;
  if (recording->status == LAG_STATUS_FAILED)
    return lag_error_get_code (recording->error) == LAG_ERROR_USAGE ? LAG_EXIT_USAGE
                                                                    : LAG_EXIT_FAILED;
  if (!result->has_verdict)
    return recording->test == LAG_TEST_MONITOR ? LAG_EXIT_MEASURED : LAG_EXIT_NO_VERDICT;
  if (result->grade < request->min_grade || result->headline.added_ms > request->max_added_ms)
    return LAG_EXIT_THRESHOLD;

  return LAG_EXIT_MEASURED;
}

LagExit
lag_command_test (LagCli *cli, GError **error)
{
  g_auto (LagRequest) request = { 0 };
  g_autoptr (LagHistory) history = NULL;
  g_autoptr (LagDemo) demo = NULL;
  g_autoptr (LagRecording) recording = NULL;
  g_autoptr (GError) unsaved = NULL;
  Session session = { 0 };

  if (!lag_request_parse_test (&request, cli, error))
    return LAG_EXIT_USAGE;

  /* These stay until the process ends, so that a second Ctrl-C cannot cut the result short. */
  g_unix_signal_add (SIGINT, interrupted_cb, &session);
  g_unix_signal_add (SIGTERM, interrupted_cb, &session);

  if (request.demo != NULL)
    {
      demo = lag_demo_start (request.demo, error);
      if (demo == NULL)
        return LAG_EXIT_FAILED;
      lag_demo_aim (demo, request.options);
    }

  inspect_geoip (request.options->geoip_file);
  session.save = request.save;
  session.history = history = lag_history_open (NULL, &unsaved);
  if (history == NULL && request.save)
    report_unsaved (&session, unsaved);

  run_to_end (&session, request.options);
  recording = lag_recording_ref (lag_run_get_final (session.run));
  g_clear_object (&session.run);

  save (&session, recording, NULL);
  lag_print_result (recording, cli->json);
  if (recording->error != NULL)
    lag_print_error (recording->error);
  if (session.id != 0 && !session.save_failed)
    {
      g_autofree char *note = g_strdup_printf (_ ("Saved as run %lld."), (long long) session.id);

      lag_print_note (note);
    }

  return judge (&request, recording);
}
