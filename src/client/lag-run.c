/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/lag-run.h"

#include <math.h>
#include "client/lag-runner.h"

#define CHANGED_PERIOD_US 250000

struct _LagRun
{
  GObject parent_instance;

  LagRunner *runner;
  GMainContext *main_context;
  GSource *pulse; /* Carries the runner's news to the main context. */
  LagRecallFunc recall;
  gpointer recall_data;
  LagRecording *final;
};

G_DEFINE_FINAL_TYPE (LagRun, lag_run, G_TYPE_OBJECT)

enum
{
  SIGNAL_CHANGED,
  SIGNAL_CHUNK,
  SIGNAL_FINISHED,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

/* The main server is settled once the first phase has begun. */
static void
recall_when_known (LagRun *self)
{
  LagRecording *recording = lag_runner_lock (self->runner)->recording;
  gboolean known = recording->connection != NULL && recording->phases->len > 0;
  g_autofree char *connection = known ? g_strdup (recording->connection) : NULL;
  g_autofree char *host = known ? g_strdup (lag_recording_get_server (recording, 0)->host) : NULL;
  LagLine line = recording->line;

  lag_runner_unlock (self->runner);
  if (!known)
    return;

  self->recall (connection, host, &line, self->recall_data);
  self->recall = NULL;
  lag_runner_lock (self->runner)->recording->line = line;
  lag_runner_unlock (self->runner);
}

static gboolean
pulse_cb (gpointer user_data)
{
  g_autoptr (LagRun) self = g_object_ref (user_data);
  LagRunState *state = NULL;
  LagRecording *final = NULL;
  gboolean ended = FALSE;
  GQueue chunks;

  g_source_set_ready_time (self->pulse, g_get_monotonic_time () + CHANGED_PERIOD_US);
  if (self->recall != NULL)
    recall_when_known (self);

  state = lag_runner_lock (self->runner);
  chunks = state->chunks;
  g_queue_init (&state->chunks);
  final = state->final;
  ended = state->ended;
  lag_runner_unlock (self->runner);

  for (GList *link = chunks.head; link != NULL; link = link->next)
    g_signal_emit (self, signals[SIGNAL_CHUNK], 0, link->data);
  g_queue_clear_full (&chunks, (GDestroyNotify) lag_recording_unref);

  g_signal_emit (self, signals[SIGNAL_CHANGED], 0);
  if (final != self->final)
    {
      self->final = final;
      g_signal_emit (self, signals[SIGNAL_FINISHED], 0);
    }

  return !ended;
}

static gboolean
dispatch_pulse (GSource *source, GSourceFunc callback, gpointer user_data)
{
  return callback (user_data);
}

static void
lag_run_finalize (GObject *object)
{
  LagRun *self = LAG_RUN (object);

  lag_runner_free (self->runner);
  if (self->pulse != NULL)
    g_source_destroy (self->pulse);
  g_clear_pointer (&self->pulse, g_source_unref);
  g_main_context_unref (self->main_context);
  G_OBJECT_CLASS (lag_run_parent_class)->finalize (object);
}

static void
lag_run_class_init (LagRunClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = lag_run_finalize;

  signals[SIGNAL_CHANGED] = g_signal_new ("changed", LAG_TYPE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                          NULL, G_TYPE_NONE, 0);
  signals[SIGNAL_CHUNK] = g_signal_new ("chunk", LAG_TYPE_RUN, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                        NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  signals[SIGNAL_FINISHED] = g_signal_new ("finished", LAG_TYPE_RUN, G_SIGNAL_RUN_LAST, 0, NULL,
                                           NULL, NULL, G_TYPE_NONE, 0);
}

static void
lag_run_init (LagRun *self)
{
  self->main_context = g_main_context_ref_thread_default ();
}

LagRun *
lag_run_new (const LagOptions *options)
{
  LagRun *self = g_object_new (LAG_TYPE_RUN, NULL);

  self->runner = lag_runner_new (options);
  return self;
}

void
lag_run_set_recall_func (LagRun *self, LagRecallFunc func, gpointer user_data)
{
  self->recall = func;
  self->recall_data = user_data;
}

void
lag_run_start (LagRun *self)
{
  static GSourceFuncs funcs = { .dispatch = dispatch_pulse };

  g_return_if_fail (self->pulse == NULL);

  self->pulse = g_source_new (&funcs, sizeof (GSource));
  g_source_set_callback (self->pulse, pulse_cb, self, NULL);
  g_source_set_ready_time (self->pulse, 0);
  g_source_attach (self->pulse, self->main_context);
  lag_runner_start (self->runner, self->pulse);
}

void
lag_run_stop (LagRun *self)
{
  lag_runner_stop (self->runner);
}

void
lag_run_mark_stutter (LagRun *self)
{
  LagRecording *recording = lag_runner_lock (self->runner)->recording;
  LagMark mark = { LAG_MARK_STUTTER, recording->duration_ms, recording->duration_ms, NAN };

  g_array_append_val (recording->marks, mark);
  lag_runner_unlock (self->runner);
}

void
lag_run_get_progress (LagRun *self, LagProgress *progress)
{
  *progress = lag_runner_lock (self->runner)->progress;
  lag_runner_unlock (self->runner);
}

LagRecording *
lag_run_dup_recording (LagRun *self)
{
  LagRecording *copy = lag_recording_copy (lag_runner_lock (self->runner)->recording);

  lag_runner_unlock (self->runner);
  return copy;
}

LagRecording *
lag_run_get_final (LagRun *self)
{
  return self->final;
}

guint64
lag_run_estimate_bytes (LagTest test, double down_mbps, double up_mbps)
{
  double megabits = 0;

  /* Each factor is the seconds for which the test keeps that direction full. A monitor's figure
   * is for one hour of pings to eight servers. */
  if (test == LAG_TEST_WORLD)
    megabits = 40 * (down_mbps + up_mbps);
  else if (test == LAG_TEST_BUFFERBLOAT)
    megabits = 32 * (down_mbps + up_mbps);
  else if (test == LAG_TEST_HOUSEHOLD)
    megabits = 24 * (down_mbps + fmin (up_mbps, 2.756));
  else
    megabits = 35 * 8;
  return (guint64) (fmax (megabits, 0) * 1e6 / 8);
}
