/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-details.h"

#include <glib/gi18n.h>
#include <math.h>
#include "app/lag-figure.h"
#include "app/lag-widgets.h"
#include "app/lag-wording.h"
#include "measure/lag-text.h"

static GtkListBox *
add_list (GtkWidget *box, const char *title)
{
  GtkWidget *list = gtk_list_box_new ();

  gtk_list_box_set_selection_mode (GTK_LIST_BOX (list), GTK_SELECTION_NONE);
  gtk_widget_add_css_class (list, "boxed-list");
  gtk_accessible_update_property (GTK_ACCESSIBLE (list), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
  gtk_box_append (GTK_BOX (box), lag_paragraph_new (title, "heading"));
  gtk_box_append (GTK_BOX (box), list);
  return GTK_LIST_BOX (list);
}

/* Returns the place for its values. */
static LagColumns *
add_term (GtkListBox *list, LagTerm term)
{
  LagColumns *values = g_object_new (LAG_TYPE_COLUMNS, "column-chars", 12, "margin-top", 6, NULL);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 3);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "activatable", FALSE, "child", box, NULL);

  gtk_widget_add_css_class (row, "term");
  gtk_box_append (GTK_BOX (box), lag_paragraph_new (lag_term_get_title (term), NULL));
  gtk_box_append (GTK_BOX (box), lag_paragraph_new (lag_term_get_explanation (term), "subtitle"));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (values));
  gtk_list_box_append (list, row);
  return values;
}

static char *
word_maybe (LagMaybe maybe)
{
  return g_strdup (maybe == LAG_MAYBE_YES ? _ ("Yes") : maybe == LAG_MAYBE_NO ? _ ("No") : NULL);
}

static char *
word_rating (LagRating rating)
{
  return rating != LAG_RATING_NONE ? g_strdup (lag_names_get_title (&lag_rating_names, rating))
                                   : NULL;
}

static void
show (LagFigure *figure, char *value, char *note)
{
  lag_figure_take (figure, value != NULL ? value : lag_wording_whole (NAN), note);
}

static void
show_spread (LagFigure *figure, const LagSpread *spread, char *(*format) (double) )
{
  show (figure, format (spread->p50), lag_wording_p95 (spread, format));
}

static char *
word_unanswered (guint count)
{
  return g_strdup_printf (ngettext ("%u unanswered", "%u unanswered", count), count);
}

static void
show_server (LagFigure *figure, LagTerm term, const LagResult *result, guint index)
{
  const LagServerResult *server = lag_result_get_server (result, index);
  LagSignature signature = lag_recording_get_server (result->recording, index)->signature;

  switch (term)
    {
    case LAG_TERM_IDLE:
      show_spread (figure, &server->idle_ms, lag_text_ms);
      break;
    case LAG_TERM_LOADED:
      show_spread (figure, &server->loaded_ms, lag_text_ms);
      break;
    case LAG_TERM_INCREASE:
      show (figure, lag_text_ms (server->increase_ms),
            lag_wording_pair (server->direction_increase_ms, lag_text_ms));
      break;
    case LAG_TERM_DOWNLOAD:
    case LAG_TERM_UPLOAD:
      show_spread (figure, &server->mbps[term == LAG_TERM_UPLOAD], lag_text_mbps);
      break;
    case LAG_TERM_RPM:
      show (figure, lag_wording_whole (server->rpm), word_rating (server->rating));
      break;
    case LAG_TERM_PINGS:
      show (figure,
            server->loaded_ms.count > 0
                ? g_strdup_printf ("%'u + %'u", server->idle_ms.count, server->loaded_ms.count)
                : lag_wording_whole (server->idle_ms.count),
            word_unanswered (server->lost_pings));
      break;
    case LAG_TERM_VERIFIED:
      show (figure, word_maybe (server->upload_verified), NULL);
      break;
    default:
      show (figure, g_strdup (lag_names_get_title (&lag_signature_names, signature)), NULL);
    }
}

static void
add_servers (GtkWidget *box, const LagResult *result)
{
  static const LagTerm terms[] = { LAG_TERM_IDLE,     LAG_TERM_LOADED, LAG_TERM_INCREASE,
                                   LAG_TERM_DOWNLOAD, LAG_TERM_UPLOAD, LAG_TERM_RPM,
                                   LAG_TERM_VERIFIED, LAG_TERM_PINGS,  LAG_TERM_SIGNED };
  GtkListBox *list = add_list (box, _ ("By Server"));

  for (gsize t = 0; t < G_N_ELEMENTS (terms); t++)
    {
      gboolean of_load =
          terms[t] != LAG_TERM_IDLE && terms[t] != LAG_TERM_PINGS && terms[t] != LAG_TERM_SIGNED;
      LagColumns *values;

      if (of_load && result->recording->test != LAG_TEST_WORLD)
        continue;

      values = add_term (list, terms[t]);
      for (guint i = 0; i < result->servers->len; i++)
        {
          g_autofree char *name =
              lag_wording_server (lag_recording_get_server (result->recording, i));

          show_server (lag_figure_add (values, name), terms[t], result, i);
        }
    }
}

static char *
word_speed_spread (const LagPhaseResult *phase)
{
  g_autofree char *slow = lag_text_mbps (phase->p10_mbps);
  g_autofree char *fast = lag_text_mbps (phase->p90_mbps);

  return isnan (phase->p10_mbps) ? NULL : g_strconcat (slow, " – ", fast, NULL);
}

/* The delay that a term stands for, for those that are one plain delay. */
static double
get_delay_ms (LagTerm term, const LagPhaseResult *phase)
{
  const double delays_ms[LAG_N_TERMS] = {
    [LAG_TERM_P5] = phase->p5_ms,
    [LAG_TERM_P50] = phase->p50_ms,
    [LAG_TERM_P90] = phase->p90_ms,
    [LAG_TERM_P95] = phase->p95_ms,
    [LAG_TERM_P99] = phase->p99_ms,
    [LAG_TERM_JITTER] = phase->jitter_ms,
    [LAG_TERM_FLOW_ADDED] = phase->flow_added_ms,
    [LAG_TERM_GATEWAY_ADDED] = phase->gateway_added_ms,
  };

  return delays_ms[term];
}

static void
show_phase (LagFigure *figure, LagTerm term, const LagPhaseResult *phase)
{
  switch (term)
    {
    case LAG_TERM_ADDED:
      show (figure, lag_text_ms (phase->added_ms),
            g_strdup (lag_names_get_id (&lag_grade_names, phase->grade)));
      break;
    case LAG_TERM_SPEED:
      show (figure, lag_text_mbps (phase->mbps), NULL);
      break;
    case LAG_TERM_SPEED_SPREAD:
      show (figure, lag_text_mbps (phase->p50_mbps), word_speed_spread (phase));
      break;
    case LAG_TERM_LOSS:
      show (figure, lag_text_percent (phase->loss_percent), NULL);
      break;
    case LAG_TERM_ONE_WAY_LOSS:
      show (figure, lag_wording_pair (phase->one_way_loss_percent, lag_text_percent), NULL);
      break;
    case LAG_TERM_ONE_WAY_ADDED:
      show (figure, lag_wording_pair (phase->one_way_added_ms, lag_text_ms), NULL);
      break;
    case LAG_TERM_RPM:
      show (figure, lag_wording_whole (phase->rpm), word_rating (phase->rating));
      break;
    case LAG_TERM_ROUNDS:
      show (figure, lag_wording_whole (phase->rounds),
            g_strdup_printf (ngettext ("%u probe", "%u probes", phase->probes), phase->probes));
      break;
    case LAG_TERM_FILTERED:
      show (figure, lag_wording_whole (phase->filtered_probes),
            word_unanswered (phase->failed_probes));
      break;
    case LAG_TERM_STREAMS:
      show (figure, phase->streams > 0 ? lag_wording_whole (phase->streams) : NULL,
            g_strdup (phase->congestion));
      break;
    case LAG_TERM_WARMUP:
      show (figure, lag_text_mbps (phase->warmup_mbps),
            phase->block_bytes > 0 ? lag_wording_size (phase->block_bytes) : NULL);
      break;
    case LAG_TERM_LINE_FULL:
      show (figure, word_maybe (phase->line_full), NULL);
      break;
    default:
      show (figure, lag_text_ms (get_delay_ms (term, phase)), NULL);
    }
}

static void
add_phases (GtkWidget *box, const LagResult *result)
{
  static const LagTerm terms[] = { LAG_TERM_ADDED,        LAG_TERM_P5,
                                   LAG_TERM_P50,          LAG_TERM_P90,
                                   LAG_TERM_P95,          LAG_TERM_P99,
                                   LAG_TERM_JITTER,       LAG_TERM_ONE_WAY_ADDED,
                                   LAG_TERM_FLOW_ADDED,   LAG_TERM_GATEWAY_ADDED,
                                   LAG_TERM_LOSS,         LAG_TERM_ONE_WAY_LOSS,
                                   LAG_TERM_RPM,          LAG_TERM_SPEED,
                                   LAG_TERM_SPEED_SPREAD, LAG_TERM_STREAMS,
                                   LAG_TERM_WARMUP,       LAG_TERM_LINE_FULL,
                                   LAG_TERM_ROUNDS,       LAG_TERM_FILTERED };
  const struct
  {
    LagPhaseKind kind;
    const LagPhaseResult *figures;
  } phases[] = {
    { LAG_PHASE_IDLE, &result->idle },
    { LAG_PHASE_DOWN, &result->loaded[LAG_DOWN] },
    { LAG_PHASE_UP, &result->loaded[LAG_UP] },
    { LAG_PHASE_BOTH, &result->both },
  };
  GtkListBox *list = add_list (box, _ ("By Phase"));

  for (gsize t = 0; t < G_N_ELEMENTS (terms); t++)
    {
      LagColumns *values = add_term (list, terms[t]);

      for (gsize p = 0; p < G_N_ELEMENTS (phases); p++)
        if (lag_recording_find_phase (result->recording, phases[p].kind) != NULL)
          show_phase (
              lag_figure_add (values, lag_names_get_title (&lag_phase_names, phases[p].kind)),
              terms[t], phases[p].figures);
    }

  show (lag_figure_add (add_term (list, LAG_TERM_BOTH_WAYS), NULL),
        lag_wording_pair (result->both_mbps, lag_text_mbps), NULL);
  show (lag_figure_add (add_term (list, LAG_TERM_RECOVERY), NULL),
        lag_text_ms (result->recovery_ms), NULL);
}

static void
add_roles (GtkWidget *box, const LagResult *result)
{
  GtkListBox *list = add_list (box, _ ("By Use"));
  LagColumns *speeds = add_term (list, LAG_TERM_SPEED);
  LagColumns *delays = add_term (list, LAG_TERM_P90);
  LagColumns *late = add_term (list, LAG_TERM_LATE);

  for (guint role = LAG_ROLE_GAMER; role < LAG_N_ROLES; role++)
    {
      const char *title = lag_names_get_title (&lag_role_names, role);
      const LagRoleResult *figures = &result->roles[role];

      show (lag_figure_add (speeds, title), lag_text_mbps (figures->mbps), NULL);
      show (lag_figure_add (delays, title), lag_text_ms (figures->p90_ms), NULL);
      show (lag_figure_add (late, title), lag_text_percent (figures->late_percent), NULL);
    }
}

static void
add_drift (GtkWidget *box, const LagDrift *drift)
{
  GtkListBox *list = add_list (box, _ ("Where Your Pings Place You"));

  show (lag_figure_add (add_term (list, LAG_TERM_DRIFT), NULL), lag_text_km (drift->distance_km),
        NULL);
  show (lag_figure_add (add_term (list, LAG_TERM_LAST_MILE), NULL),
        lag_text_ms (drift->last_mile_ms), NULL);
  show (lag_figure_add (add_term (list, LAG_TERM_RESIDUAL), NULL), lag_text_ms (drift->residual_ms),
        NULL);
}

static void
add_events (GtkWidget *box, const LagResult *result)
{
  GtkListBox *list = add_list (box, _ ("What Happened"));

  show (lag_figure_add (add_term (list, LAG_TERM_SPIKES), NULL),
        lag_wording_whole (result->spikes->len), NULL);
  show (lag_figure_add (add_term (list, LAG_TERM_OUTAGES), NULL),
        lag_wording_whole (result->outages->len), NULL);
}

/* Frees the value. */
static void
add_fact (GtkListBox *list, const char *title, char *value)
{
  if (value != NULL)
    gtk_list_box_append (list, GTK_WIDGET (lag_row_new (title, value, NULL)));
  g_free (value);
}

static char *
word_server (const LagServerRecord *server)
{
  g_autofree char *version =
      server->ip_version != 0 ? g_strdup_printf ("IPv%u", server->ip_version) : NULL;

  return LAG_WORDING_JOIN (server->host, version,
                           server->error != NULL ? server->error->message : NULL);
}

static void
add_conditions (GtkWidget *box, const LagRecording *recording)
{
  GtkListBox *list = add_list (box, _ ("Conditions"));
  g_autofree char *place = lag_wording_place (&recording->place);
  g_autofree char *asn = recording->asn != 0 ? g_strdup_printf ("AS%u", recording->asn) : NULL;
  const char *medium = recording->medium != LAG_MEDIUM_UNKNOWN
                           ? lag_names_get_title (&lag_medium_names, recording->medium)
                           : NULL;
  const char *located_by = recording->located_by != LAG_LOCATED_NOT && !recording->simulated
                               ? lag_names_get_title (&lag_located_by_names, recording->located_by)
                               : NULL;

  add_fact (list, _ ("Duration"), lag_text_duration (recording->duration_ms));
  add_fact (list, _ ("Data used"), lag_wording_size (recording->data_bytes));
  add_fact (list, _ ("Location"), LAG_WORDING_JOIN (place, located_by));
  add_fact (list, _ ("Provider"), LAG_WORDING_JOIN (recording->asn_name, asn));
  add_fact (list, _ ("Network interface"), LAG_WORDING_JOIN (recording->interface, medium));
  add_fact (list, _ ("Proxy that was bypassed"), g_strdup (recording->proxy));
  add_fact (list,
            recording->line.line_remembered ? _ ("Line speed in earlier runs") : _ ("Line speed"),
            lag_wording_pair (recording->line.line_mbps, lag_text_mbps));
  add_fact (list, _ ("Shaper rates in force"),
            lag_wording_pair (recording->line.shaper_mbps, lag_text_mbps));

  for (guint i = 0; i < recording->servers->len; i++)
    {
      const LagServerRecord *server = lag_recording_get_server (recording, i);
      g_autofree char *name = lag_wording_server (server);

      add_fact (list, name, word_server (server));
    }
}

GtkWidget *
lag_details_new (const LagResult *result)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 12);
  LagTest test = result->recording->test;

  gtk_widget_add_css_class (box, "details");
  if (test == LAG_TEST_BUFFERBLOAT)
    add_phases (box, result);
  else if (test == LAG_TEST_HOUSEHOLD)
    add_roles (box, result);
  else if (test == LAG_TEST_MONITOR)
    add_events (box, result);
  if (result->servers->len > 0)
    add_servers (box, result);
  if (result->drift.place.located)
    add_drift (box, &result->drift);
  add_conditions (box, result->recording);
  return box;
}
