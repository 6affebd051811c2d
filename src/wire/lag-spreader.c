/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "wire/lag-spreader.h"

#include <math.h>

/* Inside, times are microseconds since the window opened. Doubles hold those exactly. */
#define BUCKET_US (LAG_WIRE_INTERVAL_MS * 1000.0)
#define REACH_US (LAG_SPREADER_REACH_MS * 1000.0)

/* Pieces this close to the first of a group are one arrival that the reads happened to split. */
#define JOIN_US 2000.0

typedef struct
{
  gboolean open;
  guint n_groups;
  double previous_us; /* The last arrival. */
  double group_us;    /* The first arrival of the current group. */
  double span_us;     /* Where the current group's bytes are spread from. */
  double deadline_us; /* Set by the first group after the window; later pieces are discarded. */
  guint64 held;       /* The first group, which waits for the next piece to show the rate. */
} Stream;

struct _LagSpreader
{
  double window_us;
  gint64 origin_us;
  gboolean begun;
  gboolean final;
  guint64 total;
  double newest_us;
  GArray *buckets;
  Stream streams[LAG_WIRE_MAX_STREAMS];
};

LagSpreader *
lag_spreader_new (guint window_ms)
{
  LagSpreader *self = g_new0 (LagSpreader, 1);

  self->window_us = window_ms == LAG_SPREADER_OPEN_ENDED ? HUGE_VAL : window_ms * 1000.0;
  self->buckets = g_array_new (FALSE, TRUE, sizeof (guint64));
  return self;
}

void
lag_spreader_free (LagSpreader *self)
{
  g_array_unref (self->buckets);
  g_free (self);
}

void
lag_spreader_begin (LagSpreader *self, gint64 now_us)
{
  if (self->begun)
    return;

  self->begun = TRUE;
  self->origin_us = now_us;
}

gboolean
lag_spreader_has_begun (const LagSpreader *self)
{
  return self->begun;
}

gint64
lag_spreader_get_origin_us (const LagSpreader *self)
{
  return self->origin_us;
}

/* A thread can read the clock before another one opens the window, hence the floor. */
static double
get_elapsed_us (const LagSpreader *self, gint64 now_us)
{
  return (double) MAX (now_us - self->origin_us, 0);
}

static void
credit (LagSpreader *self, guint index, guint64 size, double arrival_us)
{
  if (size == 0)
    return;

  if (index >= self->buckets->len)
    g_array_set_size (self->buckets, index + 1);

  g_array_index (self->buckets, guint64, index) += size;
  self->total += size;
  self->newest_us = MAX (self->newest_us, arrival_us);
}

static guint64
share_until (double at_us, double from_us, double to_us, guint64 size)
{
  return (guint64) round ((double) size * (at_us - from_us) / (to_us - from_us));
}

/* Shares outside the window are lost, not moved. */
static void
place (LagSpreader *self, double from_us, double to_us, guint64 size)
{
  double low_us = MAX (from_us, 0);
  double end_us = MIN (to_us, self->window_us);

  if (to_us <= from_us)
    {
      if (to_us < self->window_us)
        credit (self, (guint) (to_us / BUCKET_US), size, to_us);
      return;
    }

  for (guint index = (guint) (low_us / BUCKET_US); low_us < end_us; index++)
    {
      double high_us = MIN ((index + 1) * BUCKET_US, end_us);

      credit (self, index,
              share_until (high_us, from_us, to_us, size) -
                  share_until (low_us, from_us, to_us, size),
              to_us);
      low_us = high_us;
    }
}

void
lag_spreader_open_stream (LagSpreader *self, guint stream)
{
  g_return_if_fail (stream < LAG_WIRE_MAX_STREAMS);

  if (!self->streams[stream].open)
    self->streams[stream] = (Stream){ .open = TRUE, .deadline_us = HUGE_VAL };
}

void
lag_spreader_close_stream (LagSpreader *self, guint stream)
{
  Stream *state;

  g_return_if_fail (stream < LAG_WIRE_MAX_STREAMS);

  state = &self->streams[stream];
  if (state->held > 0)
    place (self, MAX (0, state->previous_us - REACH_US), state->previous_us, state->held);

  *state = (Stream){ 0 };
}

static void
begin_group (LagSpreader *self, Stream *state, double at_us, gsize size)
{
  if (state->held > 0)
    {
      double length_us = (double) state->held * (at_us - state->previous_us) / (double) size;

      place (self, state->previous_us - MIN (length_us, REACH_US), state->previous_us, state->held);
      state->held = 0;
    }

  state->n_groups++;
  state->group_us = at_us;
  state->span_us = MAX (at_us - REACH_US, state->previous_us);
  if (at_us >= self->window_us && isinf (state->deadline_us))
    state->deadline_us = at_us + JOIN_US;
}

gboolean
lag_spreader_add (LagSpreader *self, guint stream, gint64 now_us, gsize size)
{
  Stream *state;
  double at_us;

  g_return_val_if_fail (stream < LAG_WIRE_MAX_STREAMS, FALSE);

  lag_spreader_begin (self, now_us);
  at_us = get_elapsed_us (self, now_us);
  if (at_us > self->window_us + REACH_US)
    lag_spreader_finish (self);
  if (self->final)
    return FALSE;

  lag_spreader_open_stream (self, stream);
  state = &self->streams[stream];
  if (at_us > state->deadline_us)
    return FALSE;
  if (size == 0)
    return TRUE;

  if (state->n_groups == 0 || at_us > state->group_us + JOIN_US)
    begin_group (self, state, at_us, size);

  if (state->n_groups == 1)
    state->held += size;
  else
    place (self, state->span_us, at_us, size);

  state->previous_us = at_us;
  return TRUE;
}

gboolean
lag_spreader_poll_final (LagSpreader *self, gint64 now_us)
{
  double at_us = get_elapsed_us (self, now_us);

  if (self->final || !self->begun || at_us < self->window_us)
    return self->final;

  if (at_us < self->window_us + REACH_US)
    for (guint i = 0; i < LAG_WIRE_MAX_STREAMS; i++)
      if (self->streams[i].open && at_us <= self->streams[i].deadline_us)
        return FALSE;

  lag_spreader_finish (self);
  return TRUE;
}

void
lag_spreader_finish (LagSpreader *self)
{
  for (guint i = 0; i < LAG_WIRE_MAX_STREAMS; i++)
    lag_spreader_close_stream (self, i);

  self->final = TRUE;
}

guint
lag_spreader_count_settled (const LagSpreader *self, gint64 now_us)
{
  double horizon_us = get_elapsed_us (self, now_us);

  if (!self->begun)
    return 0;

  if (!self->final)
    horizon_us -= REACH_US + JOIN_US;

  for (guint i = 0; i < LAG_WIRE_MAX_STREAMS; i++)
    if (self->streams[i].held > 0)
      horizon_us = MIN (horizon_us, self->streams[i].previous_us - REACH_US);

  if (horizon_us >= self->window_us)
    return (guint) ceil (self->window_us / BUCKET_US);

  return (guint) (MAX (horizon_us, 0) / BUCKET_US);
}

guint
lag_spreader_get_n_buckets (const LagSpreader *self)
{
  return self->buckets->len;
}

guint64
lag_spreader_get_bucket (const LagSpreader *self, guint index)
{
  return index < self->buckets->len ? g_array_index (self->buckets, guint64, index) : 0;
}

GArray *
lag_spreader_dup_buckets (const LagSpreader *self, guint first, guint count)
{
  GArray *copy = g_array_sized_new (FALSE, FALSE, sizeof (guint64), count);

  for (guint i = 0; i < count; i++)
    {
      guint64 size = lag_spreader_get_bucket (self, first + i);

      g_array_append_val (copy, size);
    }

  return copy;
}

guint64
lag_spreader_get_total (const LagSpreader *self)
{
  return self->total;
}

double
lag_spreader_get_newest_ms (const LagSpreader *self)
{
  return self->newest_us / 1000;
}
