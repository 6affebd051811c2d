/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/lag-runner.h"

#include <glib/gi18n.h>
#include <math.h>

#include "client/host/lag-host.h"
#include "client/host/lag-knocker.h"
#include "client/host/lag-proxy.h"
#include "client/http/lag-networks.h"
#include "client/lag-locate.h"
#include "client/lag-memory.h"
#include "client/plans/lag-plan.h"

#define TICK_MS 25

struct _LagRunner
{
  LagOptions *options;
  GCancellable *stop;
  int abandoned; /* Atomic. */
  GThread *thread;
  GSource *wake;

  GMutex lock;
  LagRunState state;

  /* The rest is the thread's own. */
  LagContext *context;
  GAsyncQueue *mail; /* Letter */
  LagNetwork *network;
  GPtrArray *endpoints;
  LagPlan *plan;
  LagHost *host;
  LagKnocker *knocker;
  gboolean over;
};

/* An event on its way from an endpoint's thread, with copies of all that it points to. */
typedef struct
{
  LagEndpoint *endpoint;
  LagEvent event;
  double received_ms;
  GSocketAddress *remote;
  char *report_jws;
} Letter;

static void
letter_free (Letter *letter)
{
  g_clear_error (&letter->event.error);
  g_clear_object (&letter->remote);
  g_free (letter->report_jws);
  g_free (letter);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Letter, letter_free)

/* Runs on ping threads, so it takes no lock that the plan or the window may hold. */
static void
event_cb (LagEndpoint *endpoint, const LagEvent *event, gpointer user_data)
{
  LagRunner *self = user_data;
  Letter *letter = g_new0 (Letter, 1);

  letter->endpoint = endpoint;
  letter->event = *event;
  letter->received_ms = lag_context_now_ms (self->context);
  if (event->error != NULL)
    letter->event.error = g_error_copy (event->error);
  if (event->kind == LAG_EVENT_OPENED)
    g_set_object (&letter->remote, event->opened.remote);
  if (event->kind == LAG_EVENT_REPORT)
    letter->event.report_jws = letter->report_jws = g_strdup (event->report_jws);
  g_async_queue_push (self->mail, letter);
}

static void
knock_cb (LagEndpoint *endpoint, GSocketAddress *remote, gpointer user_data)
{
  LagRunner *self = user_data;

  lag_knocker_send (self->knocker, LAG_KNOCK_TCP, remote, endpoint);
}

static void
set_text (char **field, const char *text)
{
  g_free (*field);
  *field = g_strdup (text);
}

static void
locate (LagRunner *self)
{
  g_auto (LagVisitor) visitor = { 0 };
  LagLocatedBy located_by = lag_locate (self->context, self->network, &visitor, self->stop);
  LagRecording *recording = lag_runner_lock (self)->recording;

  recording->place = visitor.place;
  recording->located_by = located_by;
  recording->asn = visitor.asn;
  set_text (&recording->asn_name, visitor.asn_name);
  lag_runner_unlock (self);
}

static void
make_plan (LagRunner *self, const LagSelection *selection)
{
  gboolean simulated = self->options->simulated;
  g_autofree char *secret = simulated ? NULL : lag_memory_dup_secret ();
  LagRecording *recording = lag_runner_lock (self)->recording;
  LagPlanSetup setup = {
    .options = self->options,
    .recording = recording,
    .thrifty = lag_network_is_thrifty (self->network),
    .knock = simulated ? NULL : knock_cb,
    .user_data = self,
  };

  self->plan = lag_plan_new (&setup);
  self->host = lag_host_new (self->context, recording, secret);
  self->knocker = lag_knocker_new (self->context);
  for (guint i = 0; i < self->endpoints->len; i++)
    {
      const LagCandidate *candidate = g_ptr_array_index (selection->candidates, i);
      LagEndpoint *endpoint = g_ptr_array_index (self->endpoints, i);

      lag_endpoint_set_event_func (endpoint, event_cb, self);
      lag_plan_add_server (self->plan, candidate, endpoint,
                           lag_candidate_is_far (candidate, &recording->place),
                           i >= selection->n_chosen);
    }
  lag_runner_unlock (self);
}

static gboolean
reserve (LagRunner *self, GPtrArray *listed, GError **error)
{
  gboolean remembers = self->options->test == LAG_TEST_WORLD && !self->options->simulated;
  g_auto (GStrv) used_ids = remembers ? lag_memory_dup_used_ids () : NULL;
  g_auto (LagSelection) selection = { 0 };
  LagSelectionRules rules = {
    .test = self->options->test,
    .thrifty = lag_network_is_thrifty (self->network),
    .user = &self->state.recording->place,
    .used_ids = (const char *const *) used_ids,
    .seed = g_random_int (),
  };

  lag_selection_init (&selection, listed, &rules);
  self->endpoints = lag_network_reserve (self->network, selection.candidates, self->stop, error);
  if (self->endpoints == NULL)
    return FALSE;

  if (remembers)
    lag_memory_add_used (&selection);
  make_plan (self, &selection);
  return TRUE;
}

static gboolean
prepare (LagRunner *self, GError **error)
{
  gboolean simulated = self->options->simulated;
  g_autofree char *proxy = simulated ? NULL : lag_proxy_dup_host ();
  g_autoptr (GPtrArray) listed = NULL;

  set_text (&lag_runner_lock (self)->recording->proxy, proxy);
  lag_runner_unlock (self);

  self->network = lag_network_open (self->context, self->stop, error);
  if (self->network == NULL)
    return FALSE;

  set_text (&lag_runner_lock (self)->recording->network, lag_network_get_name (self->network));
  lag_runner_unlock (self);

  listed = lag_network_list (self->network, self->stop, error);
  if (listed == NULL)
    return FALSE;

  locate (self);
  return !g_cancellable_set_error_if_cancelled (self->stop, error) && reserve (self, listed, error);
}

static void
deliver (LagRunner *self)
{
  LagKnock knock;

  for (int n = g_async_queue_length (self->mail); n > 0; n--)
    {
      g_autoptr (Letter) letter = g_async_queue_pop (self->mail);

      lag_plan_handle (self->plan, letter->endpoint, &letter->event, letter->received_ms);
      if (letter->remote != NULL)
        lag_plan_set_lan (self->plan, letter->endpoint,
                          lag_host_is_lan (self->host, letter->remote));
    }

  while (lag_knocker_pop (self->knocker, &knock))
    lag_plan_knocked (self->plan, knock.tag, knock.sent_ms,
                      !isnan (knock.rtt_ms) && !knock.refused);
}

static void
publish (LagRunner *self)
{
  LagRunState *state = &self->state;
  LagRecording *chunk = lag_plan_steal_chunk (self->plan);

  if (chunk != NULL)
    g_queue_push_tail (&state->chunks, chunk);
  lag_plan_get_progress (self->plan, &state->progress);
  state->progress.data_bytes = lag_context_get_spent_bytes (self->context);
  state->recording->data_bytes = state->progress.data_bytes;

  if (state->final == NULL && lag_plan_is_finished (self->plan))
    {
      state->final = lag_recording_copy (state->recording);
      g_source_set_ready_time (self->wake, 0);
    }
}

static gboolean
goes_on_pinging (LagRunner *self)
{
  LagStatus status = self->state.final->status;

  return self->options->test == LAG_TEST_WORLD && self->options->keep_pinging &&
         (status == LAG_STATUS_COMPLETE || status == LAG_STATUS_PARTIAL) &&
         !g_cancellable_is_cancelled (self->stop) && !lag_context_is_exhausted (self->context);
}

static gboolean
tick_cb (gpointer user_data)
{
  LagRunner *self = user_data;
  LagRunState *state = lag_runner_lock (self);
  double now_ms = lag_context_now_ms (self->context);
  LagMark mark;

  /* An interruption comes first, so that what it broke is not held against any server. */
  if (state->final == NULL &&
      lag_host_tick (self->host, now_ms, lag_plan_get_remote (self->plan), &mark))
    lag_plan_interrupt (self->plan, mark.kind, mark.start_ms, mark.end_ms);
  deliver (self);
  if (g_cancellable_is_cancelled (self->stop))
    lag_plan_stop (self->plan);
  if (lag_context_is_exhausted (self->context))
    lag_plan_reach_data_cap (self->plan);

  lag_plan_tick (self->plan, lag_context_now_ms (self->context));
  publish (self);
  self->over =
      g_atomic_int_get (&self->abandoned) || (state->final != NULL && !goes_on_pinging (self));
  lag_runner_unlock (self);
  return G_SOURCE_CONTINUE;
}

static void
follow_plan (LagRunner *self, GMainContext *main_context)
{
  g_autoptr (GSource) timer = g_timeout_source_new (TICK_MS);

  g_source_set_callback (timer, tick_cb, self, NULL);
  g_source_attach (timer, main_context);
  tick_cb (self);
  while (!self->over)
    g_main_context_iteration (main_context, TRUE);
  g_source_destroy (timer);

  for (guint i = 0; i < self->endpoints->len; i++)
    lag_endpoint_set_event_func (g_ptr_array_index (self->endpoints, i), NULL, NULL);
  g_clear_pointer (&self->plan, lag_plan_free);
  g_clear_pointer (&self->host, lag_host_free);
  g_clear_pointer (&self->knocker, lag_knocker_free);
  g_clear_pointer (&self->endpoints, g_ptr_array_unref);
}

static void
give_up (LagRunner *self, const GError *error)
{
  LagRunState *state = lag_runner_lock (self);
  gboolean stopped = g_cancellable_is_cancelled (self->stop);

  state->recording->status = stopped ? LAG_STATUS_CANCELLED : LAG_STATUS_FAILED;
  state->recording->error = stopped ? NULL : g_error_copy (error);
  state->recording->duration_ms = lag_context_now_ms (self->context);
  state->final = lag_recording_copy (state->recording);
  lag_runner_unlock (self);
}

static gpointer
run_thread (gpointer user_data)
{
  LagRunner *self = user_data;
  g_autoptr (GMainContext) main_context = g_main_context_new ();
  g_autoptr (GError) error = NULL;

  g_main_context_push_thread_default (main_context);
  if (prepare (self, &error))
    follow_plan (self, main_context);
  else
    give_up (self, error);
  g_clear_object (&self->network);
  g_main_context_pop_thread_default (main_context);

  lag_runner_lock (self)->ended = TRUE;
  lag_runner_unlock (self);
  g_source_set_ready_time (self->wake, 0);
  return NULL;
}

LagRunner *
lag_runner_new (const LagOptions *options)
{
  LagRunner *self = g_new0 (LagRunner, 1);
  LagRecording *recording = lag_recording_new (options->test);

  recording->simulated = options->simulated;
  recording->label = g_strdup (options->label);
  recording->network = g_strdup (options->simulated ? "demo" : options->network);
  recording->line = options->line;
  if (options->test == LAG_TEST_BUFFERBLOAT)
    memcpy (recording->directions, options->directions, sizeof recording->directions);

  self->options = lag_options_copy (options);
  self->stop = g_cancellable_new ();
  self->mail = g_async_queue_new_full ((GDestroyNotify) letter_free);
  g_mutex_init (&self->lock);
  self->state.recording = recording;
  self->state.progress = (LagProgress){ .fraction = NAN, .remaining_ms = NAN };
  g_strlcpy (self->state.progress.activity, _ ("Looking for servers"),
             sizeof self->state.progress.activity);
  return self;
}

void
lag_runner_start (LagRunner *self, GSource *wake)
{
  self->wake = wake;
  self->context = lag_context_new (self->options);
  self->state.recording->started_unix_ms = g_get_real_time () / 1000;
  self->thread = g_thread_new ("lag-run", run_thread, self);
}

void
lag_runner_stop (LagRunner *self)
{
  g_cancellable_cancel (self->stop);
}

void
lag_runner_free (LagRunner *self)
{
  g_atomic_int_set (&self->abandoned, TRUE);
  lag_runner_stop (self);
  g_clear_pointer (&self->thread, g_thread_join);

  g_queue_clear_full (&self->state.chunks, (GDestroyNotify) lag_recording_unref);
  g_clear_pointer (&self->state.final, lag_recording_unref);
  lag_recording_unref (self->state.recording);
  g_mutex_clear (&self->lock);
  g_async_queue_unref (self->mail);
  g_clear_pointer (&self->context, lag_context_unref);
  g_object_unref (self->stop);
  lag_options_free (self->options);
  g_free (self);
}

LagRunState *
lag_runner_lock (LagRunner *self)
{
  g_mutex_lock (&self->lock);
  return &self->state;
}

void
lag_runner_unlock (LagRunner *self)
{
  g_mutex_unlock (&self->lock);
}
