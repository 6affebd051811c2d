/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-score.h"
#include "measure/lag-text.h"

#include <glib/gi18n.h>
#include <math.h>

/* The one or two sentences that lead every result. */

static void
say (LagAnalysis *self, const char *sentence)
{
  lag_paragraph_add (&self->result->diagnosis.summary, "%s", sentence);
}

static const LagLoad *
worse_load (const LagResult *result)
{
  const LagLoad *down = &result->loads[LAG_DOWN];
  const LagLoad *up = &result->loads[LAG_UP];

  if (result->diagnosis.bloated[LAG_DOWN] != result->diagnosis.bloated[LAG_UP])
    return result->diagnosis.bloated[LAG_UP] ? up : down;
  return !down->measured || (up->measured && lag_load_is_worse (up, down)) ? up : down;
}

static void
say_no_verdict (LagAnalysis *self)
{
  const LagRecording *recording = self->recording;

  if (recording->error != NULL && recording->status != LAG_STATUS_CANCELLED)
    {
      say (self, _ ("The test could not finish."));
      say (self, lag_error_code_explain (lag_error_get_code (recording->error)));
    }
  else if (recording->status == LAG_STATUS_CANCELLED)
    say (self, _ ("The test was stopped before it could tell."));
  else if (recording->status == LAG_STATUS_RUNNING)
    say (self, _ ("No server has answered yet."));
  else
    {
      say (self, recording->test == LAG_TEST_BUFFERBLOAT ? _ ("There is no grade this time.")
                                                         : _ ("There is no verdict this time."));
      if (self->reason != NULL)
        say (self, self->reason);
      else if (recording->data_capped)
        say (self, lag_error_code_explain (LAG_ERROR_DATA_CAP));
      else
        say (self, _ ("Too little was measured."));
    }
}

static void
say_where (LagAnalysis *self)
{
  const LagLoad *load = worse_load (self->result);
  LagDiagnosis *diagnosis = &self->result->diagnosis;

  if (diagnosis->queue == LAG_QUEUE_REMOTE)
    lag_paragraph_add (&diagnosis->summary,
                       _ ("The queue is on the path to %s, not in your own connection."),
                       lag_analysis_name (self, load->server));
  else if (diagnosis->queue == LAG_QUEUE_HOME && self->recording->medium == LAG_MEDIUM_WIRELESS)
    say (self, _ ("The queue is in your Wi-Fi, not in your line."));
  else if (diagnosis->lan)
    say (self, _ ("The queue is in your local network; this test did not use your internet line."));
  else if (diagnosis->queue == LAG_QUEUE_HOME)
    say (self, _ ("The queue is in your home network, between this computer and the router."));
  else if (diagnosis->queue == LAG_QUEUE_ACCESS && !isnan (load->gateway_added_ms))
    say (self, _ ("The queue is in your line, and a setting on your router can usually fix it."));
  else if (diagnosis->queue == LAG_QUEUE_ACCESS)
    say (self, _ ("The queue is in your line or your home network, and a setting on your router "
                  "can usually fix it."));
  else
    say (self,
         _ ("The queue is most often in the line, but this test could not tell where it is."));
}

static void
say_bloat (LagAnalysis *self)
{
  LagDiagnosis *diagnosis = &self->result->diagnosis;
  const LagLoad *load = worse_load (self->result);
  const LagLoad *other = &self->result->loads[load->direction == LAG_DOWN ? LAG_UP : LAG_DOWN];
  const char *added = lag_analysis_ms (self, load->added_ms);
  gboolean down = load->direction == LAG_DOWN;

  if (diagnosis->bloated[other->direction] &&
      (other->queue == LAG_QUEUE_REMOTE) == (load->queue == LAG_QUEUE_REMOTE))
    lag_paragraph_add (&diagnosis->summary,
                       _ ("Delay rises by %s while you download and by %s while you upload."),
                       lag_analysis_ms (self, self->result->loads[LAG_DOWN].added_ms),
                       lag_analysis_ms (self, self->result->loads[LAG_UP].added_ms));
  else if (lag_score_grade (load->added_ms) == LAG_GRADE_B || load->queue == LAG_QUEUE_REMOTE)
    lag_paragraph_add (&diagnosis->summary,
                       down ? _ ("Delay rises by %s while you download.")
                            : _ ("Delay rises by %s while you upload."),
                       added);
  else
    lag_paragraph_add (
        &diagnosis->summary,
        down ? _ ("Delay rises by %s while you download, enough to make calls and games stutter.")
             : _ ("Delay rises by %s while you upload, enough to make calls and games stutter."),
        added);
  say_where (self);
}

static void
say_clean (LagAnalysis *self)
{
  const LagResult *result = self->result;
  char **summary = &self->result->diagnosis.summary;
  double added_ms = result->headline.added_ms;
  gboolean down = result->loads[LAG_DOWN].measured;
  gboolean up = result->loads[LAG_UP].measured;

  if (result->diagnosis.lan)
    say (self, _ ("Your local network stays responsive when it is busy."));
  else if (!down || !up)
    say (self, down ? _ ("Your connection stays responsive while you download.")
                    : _ ("Your connection stays responsive while you upload."));
  else if (added_ms < LAG_NOISE_MS)
    say (self,
         _ ("Your connection stays responsive when it is busy, with no added delay to speak of."));
  else
    lag_paragraph_add (
        summary, _ ("Your connection stays responsive when it is busy: delay rises by only %s."),
        lag_analysis_ms (self, added_ms));
}

/* What limits a good verdict, if anything does. */
static void
say_reservation (LagAnalysis *self)
{
  const LagResult *result = self->result;
  gboolean unconfirmed = FALSE;

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    unconfirmed |=
        result->loads[direction].measured && result->loads[direction].line_full != LAG_MAYBE_YES;

  if (self->gateway_unsteady)
    say (self, self->recording->medium == LAG_MEDIUM_WIRELESS
                   ? _ ("Your Wi-Fi is unsteady, though.")
                   : _ ("The link to your router is unsteady, though."));
  else if (result->diagnosis.lan)
    say (self, _ ("This test did not use your internet line."));
  else if (unconfirmed)
    say (self,
         _ ("That holds at the speeds reached here, which may be less than your line can do."));
}

static const char *
describe_household (const LagRoleResult *roles)
{
  gboolean gamer = roles[LAG_ROLE_GAMER].ok == LAG_MAYBE_NO;
  gboolean call = roles[LAG_ROLE_CALL].ok == LAG_MAYBE_NO;
  gboolean stream = roles[LAG_ROLE_STREAM].ok == LAG_MAYBE_NO;

  if (stream && (gamer || call))
    return gamer && call
               ? _ ("With everyone online at once, the game, the call and the video all suffer.")
           : gamer ? _ ("With everyone online at once, the game and the video suffer.")
                   : _ ("With everyone online at once, the call and the video suffer.");
  if (gamer)
    return call ? _ ("With everyone online at once, the game lags and the call stutters.")
                : _ ("With everyone online at once, the game lags.");
  if (call)
    return _ ("With everyone online at once, the call stutters.");
  if (stream)
    return _ ("With everyone online at once, the 4K video cannot keep up.");
  if (roles[LAG_ROLE_DOWNLOAD].ok == LAG_MAYBE_NO)
    return _ ("With everyone online at once, the download struggles.");
  return NULL;
}

static void
say_household (LagAnalysis *self)
{
  const char *trouble = describe_household (self->result->roles);

  if (trouble == NULL)
    {
      say (self, _ ("A game, a call, a 4K video and a download all run well at once."));
      say_reservation (self);
      return;
    }

  say (self, trouble);
  if (self->result->headline.added_ms >= LAG_BLOAT_MS)
    say_where (self);
  else
    say (
        self,
        _ ("The cause is not bufferbloat, but too little speed, packet loss or a distant server."));
}

static const char *
describe_lone_spike (const LagAnalysis *self)
{
  if (self->result->diagnosis.queue == LAG_QUEUE_REMOTE)
    return _ ("There was one delay spike, on one server’s path and not in your connection.");
  if (self->result->diagnosis.queue == LAG_QUEUE_ACCESS)
    return _ ("There was one delay spike, in your line.");
  return self->recording->medium == LAG_MEDIUM_WIRELESS
             ? _ ("There was one delay spike, on your Wi-Fi.")
             : _ ("There was one delay spike, in your home network.");
}

static void
say_spikes (LagAnalysis *self)
{
  LagDiagnosis *diagnosis = &self->result->diagnosis;
  GArray *spikes = self->result->spikes;
  guint n_there = 0;

  for (guint i = 0; i < spikes->len; i++)
    if (g_array_index (spikes, LagMark, i).place == diagnosis->queue)
      n_there++;

  if (diagnosis->queue == LAG_QUEUE_UNKNOWN)
    lag_paragraph_add (
        &diagnosis->summary,
        ngettext ("There was %u delay spike.", "There were %u delay spikes.", spikes->len),
        spikes->len);
  else if (spikes->len == 1)
    say (self, describe_lone_spike (self));
  else if (diagnosis->queue == LAG_QUEUE_REMOTE)
    lag_paragraph_add (
        &diagnosis->summary,
        ngettext ("%u of %u delay spikes was on one server’s path, not in your connection.",
                  "%u of %u delay spikes were on one server’s path, not in your connection.",
                  n_there),
        n_there, spikes->len);
  else if (diagnosis->queue == LAG_QUEUE_ACCESS)
    lag_paragraph_add (&diagnosis->summary,
                       ngettext ("%u of %u delay spikes was in your line.",
                                 "%u of %u delay spikes were in your line.", n_there),
                       n_there, spikes->len);
  else if (self->recording->medium == LAG_MEDIUM_WIRELESS)
    lag_paragraph_add (&diagnosis->summary,
                       ngettext ("%u of %u delay spikes was on your Wi-Fi.",
                                 "%u of %u delay spikes were on your Wi-Fi.", n_there),
                       n_there, spikes->len);
  else
    lag_paragraph_add (&diagnosis->summary,
                       ngettext ("%u of %u delay spikes was in your home network.",
                                 "%u of %u delay spikes were in your home network.", n_there),
                       n_there, spikes->len);
}

static void
say_monitor (LagAnalysis *self)
{
  char **summary = &self->result->diagnosis.summary;
  GArray *outages = self->result->outages;
  double total_ms = 0;

  for (guint i = 0; i < outages->len; i++)
    total_ms +=
        g_array_index (outages, LagMark, i).end_ms - g_array_index (outages, LagMark, i).start_ms;

  if (outages->len > 0)
    lag_paragraph_add (summary,
                       ngettext ("There was %u outage, which lasted %s.",
                                 "There were %u outages, which lasted %s in all.", outages->len),
                       outages->len, lag_analysis_keep (self, lag_text_duration (total_ms)));
  if (self->result->spikes->len > 0)
    say_spikes (self);
  if (*summary == NULL)
    lag_paragraph_add (summary,
                       _ ("The connection was steady, with no outages and no delay spikes in %s."),
                       lag_analysis_keep (self, lag_text_duration (self->recording->duration_ms)));
}

void
lag_analysis_summarise (LagAnalysis *self)
{
  const LagDiagnosis *diagnosis = &self->result->diagnosis;

  if (!self->result->has_verdict)
    say_no_verdict (self);
  else if (self->recording->test == LAG_TEST_MONITOR)
    say_monitor (self);
  else if (self->recording->test == LAG_TEST_HOUSEHOLD)
    say_household (self);
  else if (diagnosis->bloated[LAG_DOWN] || diagnosis->bloated[LAG_UP])
    say_bloat (self);
  else
    {
      say_clean (self);
      say_reservation (self);
    }
}
