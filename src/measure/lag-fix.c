/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-analysis-private.h"
#include "measure/lag-saturation.h"
#include "measure/lag-score.h"
#include "measure/lag-shaper.h"
#include "measure/lag-stats.h"

#include <glib/gi18n.h>
#include <math.h>

/* What to change. A shaper slightly slower than the line moves the queue into the router, which
 * can keep it short. The first rate is a safe guess, and each retest takes one step from it. */

#define FIRST_SHARE 0.9
#define STEP 0.05
#define MIN_STEP 0.03 /* A smaller one is not worth a retest. */
#define WORTH_FIXING_MS 50.0
#define STEADY_RATE 0.6
#define MIN_RATE_WINDOW_MS 2000.0
#define RATE_WINDOW_RTTS 4 /* One lost packet stalls the count for a round trip or two. */

typedef enum
{
  STEP_NONE,
  STEP_FIRST,
  STEP_DOWN,
  STEP_UP,
  STEP_STAY,
  STEP_NOT_IN_FORCE,
  STEP_FAR_BELOW,
  N_STEPS
} Step;

static void
advise (LagAnalysis *self, const char *sentences)
{
  lag_paragraph_add (&self->result->diagnosis.advice, "%s", sentences);
}

/* Three significant digits, which is all that anyone should type into a router. */
static double
tidy (double mbps)
{
  double unit = pow (10, floor (log10 (mbps)) - 2);

  return round (round (mbps / unit) * unit * 1000) / 1000;
}

static gboolean
wants_shaper (const LagAnalysis *self, const LagLoad *load)
{
  return self->result->diagnosis.bloated[load->direction] &&
         (load->queue == LAG_QUEUE_ACCESS ||
          (load->queue == LAG_QUEUE_UNKNOWN && load->line_full == LAG_MAYBE_YES));
}

static Step
step_down (const LagLine *line, const LagLoad *load, double *mbps)
{
  double shaper_mbps = line->shaper_mbps[load->direction];
  double previous_mbps = line->previous_shaper_mbps[load->direction];

  if (load->mbps < LAG_NEAR_RATE * shaper_mbps)
    *mbps = FIRST_SHARE * load->mbps;
  else if (previous_mbps < shaper_mbps && line->previous_added_ms[load->direction] < LAG_BLOAT_MS)
    *mbps = shaper_mbps < previous_mbps * (1 + 2 * MIN_STEP) ? previous_mbps
                                                             : (previous_mbps + shaper_mbps) / 2;
  else
    *mbps = shaper_mbps * (1 - (load->added_ms < WORTH_FIXING_MS ? STEP : 2 * STEP));
  return STEP_DOWN;
}

static Step
step_up (const LagLine *line, const LagLoad *load, double *mbps)
{
  double shaper_mbps = line->shaper_mbps[load->direction];
  double ceiling_mbps = line->line_mbps[load->direction];
  double next_mbps = shaper_mbps * (1 + STEP);

  if (line->previous_shaper_mbps[load->direction] > shaper_mbps &&
      line->previous_added_ms[load->direction] >= LAG_BLOAT_MS)
    {
      ceiling_mbps = fmin (ceiling_mbps, line->previous_shaper_mbps[load->direction]);
      next_mbps = fmin (next_mbps, (shaper_mbps + ceiling_mbps) / 2);
    }

  next_mbps = fmin (next_mbps, ceiling_mbps);
  if (next_mbps < shaper_mbps * (1 + MIN_STEP))
    return STEP_STAY;
  *mbps = next_mbps;
  return STEP_UP;
}

static Step
choose_step (const LagAnalysis *self, const LagLoad *load, double *mbps)
{
  const LagLine *line = &self->recording->line;
  double shaper_mbps = line->shaper_mbps[load->direction];

  *mbps = shaper_mbps;
  if (!load->measured)
    return STEP_NONE;
  if (isnan (shaper_mbps))
    {
      if (!wants_shaper (self, load))
        return STEP_NONE;
      *mbps = FIRST_SHARE * load->mbps;
      return STEP_FIRST;
    }

  if (load->mbps > shaper_mbps * (1 + STEP))
    return STEP_NOT_IN_FORCE;
  if (wants_shaper (self, load))
    return step_down (line, load, mbps);
  if (load->added_ms >= LAG_BLOAT_MS || self->recording->test != LAG_TEST_BUFFERBLOAT)
    return STEP_NONE;
  if (load->mbps < LAG_NEAR_RATE * shaper_mbps)
    return STEP_FAR_BELOW;
  return self->withheld[load->direction] ? STEP_NONE : step_up (line, load, mbps);
}

static gboolean
is_rate_unsteady (const LagAnalysis *self, const LagLoad *load)
{
  double step_ms = fmax (MIN_RATE_WINDOW_MS, RATE_WINDOW_RTTS * load->added_ms);
  g_autoptr (GArray) rates =
      lag_stats_rates (self->recording, load->direction, load->start_ms, load->end_ms, step_ms);

  return rates->len >= 3 &&
         lag_stats_percentile (rates, 10) < STEADY_RATE * lag_stats_percentile (rates, 90);
}

static void
state_rates (LagAnalysis *self, const LagLoad *load, Step step)
{
  LagDiagnosis *diagnosis = &self->result->diagnosis;
  const char *rate =
      lag_analysis_keep (self, lag_shaper_write_rate (diagnosis->shaper_mbps[load->direction]));
  const char *expected = lag_analysis_mbps (self, diagnosis->expected_mbps[load->direction]);
  const char *measured = lag_analysis_mbps (self, load->mbps);
  gboolean down = load->direction == LAG_DOWN;

  if (step == STEP_FIRST)
    lag_paragraph_add (
        &diagnosis->advice,
        down ? _ ("Set the download to %s; speed tests will then show about %s instead of %s.")
             : _ ("Set the upload to %s; speed tests will then show about %s instead of %s."),
        rate, expected, measured);
  else if (step == STEP_DOWN)
    lag_paragraph_add (&diagnosis->advice,
                       down ? _ ("Lower the download rate to %s, which leaves about %s.")
                            : _ ("Lower the upload rate to %s, which leaves about %s."),
                       rate, expected);
  else if (step == STEP_UP)
    lag_paragraph_add (&diagnosis->advice,
                       down ? _ ("You can try a download rate of %s.")
                            : _ ("You can try an upload rate of %s."),
                       rate);
}

static void
write_settings (LagAnalysis *self, const double mbps[LAG_N_DIRECTIONS])
{
  LagDiagnosis *diagnosis = &self->result->diagnosis;
  const LagLoad *down = &self->result->loads[LAG_DOWN];
  LagLink link = self->recording->line.link;
  guint ip_version =
      lag_recording_get_server (self->recording, self->result->main_server)->ip_version;
  double down_mbps = fmax (down->mbps, self->recording->line.line_mbps[LAG_DOWN]);

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      diagnosis->shaper_mbps[direction] = tidy (mbps[direction]);
      diagnosis->expected_mbps[direction] =
          diagnosis->shaper_mbps[direction] * lag_shaper_efficiency (link, down_mbps, ip_version);
    }
  diagnosis->openwrt_commands = lag_shaper_write_openwrt (link, down_mbps, diagnosis->shaper_mbps);
  diagnosis->tc_commands = lag_shaper_write_tc (link, down_mbps, diagnosis->shaper_mbps);
  diagnosis->router_settings = lag_shaper_write_settings (link, down_mbps, diagnosis->shaper_mbps);
}

static void
advise_shaper (LagAnalysis *self)
{
  const LagLoad *loads = self->result->loads;
  LagLink link = self->recording->line.link;
  gboolean unsteady = link == LAG_LINK_MOBILE || link == LAG_LINK_SATELLITE;
  gboolean far_below = FALSE;
  gboolean any[N_STEPS] = { FALSE };
  Step steps[LAG_N_DIRECTIONS];
  double mbps[LAG_N_DIRECTIONS];

  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    {
      steps[direction] = choose_step (self, &loads[direction], &mbps[direction]);
      any[steps[direction]] = TRUE;
      unsteady |=
          wants_shaper (self, &loads[direction]) && is_rate_unsteady (self, &loads[direction]);
      far_below |=
          steps[direction] != STEP_NONE &&
          loads[direction].mbps < LAG_NEAR_RATE * self->recording->line.shaper_mbps[direction];
    }

  if (any[STEP_NOT_IN_FORCE])
    advise (
        self,
        _ ("The test ran faster than your shaper allows, so the shaper is not in force. Check that "
           "it is on the interface that faces the modem, and that hardware offloading is off."));
  if (far_below)
    advise (self, _ ("The speed is far below your shaper’s rate. Unless the server or the line is "
                     "slow today, the router’s processor cannot keep up: try fq_codel instead of "
                     "cake, turn on packet steering, or use a faster router."));

  if (any[STEP_FIRST] && self->result->headline.added_ms < WORTH_FIXING_MS)
    advise (self, _ ("This is mild, so a fix is optional."));
  if (any[STEP_FIRST] && self->result->diagnosis.queue == LAG_QUEUE_UNKNOWN)
    advise (self, _ ("If another server shows the same delay, the queue is in your line: turn on "
                     "smart queue management (SQM) on your router."));
  else if (any[STEP_FIRST])
    advise (
        self,
        _ ("Turn on smart queue management (SQM) on your router. A faster plan is not the cure."));
  else if (any[STEP_DOWN])
    advise (self, _ ("The queue still builds outside your shaper."));
  else if ((any[STEP_UP] || any[STEP_STAY]) && self->result->diagnosis.advice == NULL)
    advise (self, any[STEP_UP]
                      ? _ ("Your shaper works, and there may be room to win back some speed.")
                      : _ ("Your shaper is set well. Leave it as it is."));

  if (!any[STEP_FIRST] && !any[STEP_DOWN] && !any[STEP_UP])
    return;

  write_settings (self, mbps);
  for (LagDirection direction = 0; direction < LAG_N_DIRECTIONS; direction++)
    state_rates (self, &loads[direction], steps[direction]);
  if (unsteady && !any[STEP_UP])
    advise (self, _ ("This line’s speed varies, so a fixed rate helps only part of the time. On "
                     "OpenWrt, cake-autorate adjusts it as the line changes."));
  advise (self,
          _ ("After a change, enter the rates in Lagsight and run the bufferbloat test again."));
}

static void
advise_home (LagAnalysis *self)
{
  advise (self, self->recording->medium == LAG_MEDIUM_WIRELESS
                    ? _ ("Move closer to the access point, use its 5 GHz band or plug in a cable, "
                         "then retest. A shaper on the line would not help with this.")
                    : _ ("Look for a slow link between this computer and the router, such as a "
                         "repeater, a powerline adapter or a bad cable, then retest. A shaper on "
                         "the line would not help with this."));
}

static void
advise_monitor (LagAnalysis *self)
{
  LagQueue queue = self->result->diagnosis.queue;

  if (queue == LAG_QUEUE_HOME)
    advise_home (self);
  else if (queue == LAG_QUEUE_ACCESS && !self->result->diagnosis.lan)
    advise (self, _ ("Spikes to most servers at once usually mean that the line was busy. Run the "
                     "bufferbloat test to see whether a shaper would help."));
  if (self->result->outages->len > 0 && self->result->has_verdict && !self->result->diagnosis.lan)
    advise (
        self,
        _ ("If outages go on over a cable too, export the report and send it to your provider."));
}

void
lag_analysis_advise (LagAnalysis *self)
{
  const LagDiagnosis *diagnosis = &self->result->diagnosis;

  if (self->recording->test == LAG_TEST_MONITOR)
    {
      advise_monitor (self);
      return;
    }

  if (diagnosis->queue == LAG_QUEUE_HOME || self->gateway_unsteady)
    advise_home (self);
  if (diagnosis->lan)
    return;

  /* The household's traffic is paced, so it does not show how fast the line is. */
  if (self->recording->test != LAG_TEST_HOUSEHOLD)
    advise_shaper (self);
  else if (wants_shaper (self, &self->result->loads[LAG_DOWN]) ||
           wants_shaper (self, &self->result->loads[LAG_UP]))
    advise (self, _ ("Run the bufferbloat test, which works out the settings for your router."));

  if (diagnosis->advice == NULL && diagnosis->queue == LAG_QUEUE_UNKNOWN &&
      (diagnosis->bloated[LAG_DOWN] || diagnosis->bloated[LAG_UP]))
    advise (self, _ ("Test against another server before you change anything."));
}
