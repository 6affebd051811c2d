/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-names.h"

#include "measure/lag-recording.h"
#include "measure/lag-text.h"

#include <glib/gi18n.h>

typedef struct
{
  const char *id;
  const char *title; /* NULL when the id is the title in every language. */
} Name;

struct _LagNames
{
  const Name *names;
  guint length;
};

static const Name test_table[] = {
  [LAG_TEST_WORLD] = { "world", N_ ("World") },
  [LAG_TEST_BUFFERBLOAT] = { "bufferbloat", N_ ("Bufferbloat") },
  [LAG_TEST_HOUSEHOLD] = { "household", N_ ("Household") },
  [LAG_TEST_MONITOR] = { "monitor", N_ ("Monitor") },
};
const LagNames lag_test_names = { test_table, G_N_ELEMENTS (test_table) };

static const Name status_table[] = {
  [LAG_STATUS_RUNNING] = { "running", N_ ("Running") },
  [LAG_STATUS_COMPLETE] = { "complete", N_ ("Complete") },
  [LAG_STATUS_PARTIAL] = { "partial", N_ ("Partial") },
  [LAG_STATUS_CANCELLED] = { "cancelled", N_ ("Cancelled") },
  [LAG_STATUS_FAILED] = { "failed", N_ ("Failed") },
};
const LagNames lag_status_names = { status_table, G_N_ELEMENTS (status_table) };

static const Name direction_table[] = {
  [LAG_DOWN] = { "download", N_ ("Download") },
  [LAG_UP] = { "upload", N_ ("Upload") },
};
const LagNames lag_direction_names = { direction_table, G_N_ELEMENTS (direction_table) };

static const Name role_table[] = {
  [LAG_ROLE_NONE] = { NULL, N_ ("No role") },
  [LAG_ROLE_GAMER] = { "gamer", N_ ("Gamer") },
  [LAG_ROLE_CALL] = { "call", N_ ("Video call") },
  [LAG_ROLE_STREAM] = { "stream", N_ ("Video stream") },
  [LAG_ROLE_DOWNLOAD] = { "download", N_ ("Download") },
};
const LagNames lag_role_names = { role_table, G_N_ELEMENTS (role_table) };

static const Name phase_table[] = {
  [LAG_PHASE_IDLE] = { "idle", N_ ("Idle") },
  [LAG_PHASE_DOWN_WARMUP] = { "download_warmup", N_ ("Download warm-up") },
  [LAG_PHASE_DOWN] = { "download", N_ ("Download") },
  [LAG_PHASE_UP_WARMUP] = { "upload_warmup", N_ ("Upload warm-up") },
  [LAG_PHASE_UP] = { "upload", N_ ("Upload") },
  [LAG_PHASE_BOTH] = { "both", N_ ("Both directions") },
  [LAG_PHASE_RECOVERY] = { "recovery", N_ ("Recovery") },
  [LAG_PHASE_DOWN_CHECK] = { "download_check", N_ ("Download check") },
  [LAG_PHASE_UP_CHECK] = { "upload_check", N_ ("Upload check") },
  [LAG_PHASE_DRAIN] = { "drain", N_ ("Pause") },
  [LAG_PHASE_LOAD] = { "load", N_ ("Load") },
  [LAG_PHASE_HOUSEHOLD] = { "household", N_ ("Household") },
};
const LagNames lag_phase_names = { phase_table, G_N_ELEMENTS (phase_table) };

static const Name grade_table[] = {
  [LAG_GRADE_NONE] = { NULL, N_ ("No grade") },
  [LAG_GRADE_F] = { "F", NULL },
  [LAG_GRADE_D] = { "D", NULL },
  [LAG_GRADE_C] = { "C", NULL },
  [LAG_GRADE_B] = { "B", NULL },
  [LAG_GRADE_A] = { "A", NULL },
  [LAG_GRADE_A_PLUS] = { "A+", NULL },
};
const LagNames lag_grade_names = { grade_table, G_N_ELEMENTS (grade_table) };

static const Name app_table[] = {
  [LAG_APP_BROWSING] = { "browsing", N_ ("Web browsing") },
  [LAG_APP_STREAMING] = { "streaming", N_ ("Video streaming") },
  [LAG_APP_CONFERENCING] = { "conferencing", N_ ("Video calls") },
  [LAG_APP_AUDIO] = { "audio", N_ ("Audio calls") },
  [LAG_APP_BACKUP] = { "backup", N_ ("Online backup") },
  [LAG_APP_GAMING] = { "gaming", N_ ("Gaming") },
};
const LagNames lag_app_names = { app_table, G_N_ELEMENTS (app_table) };

static const Name queue_table[] = {
  [LAG_QUEUE_UNKNOWN] = { "unknown", N_ ("Cannot tell") },
  [LAG_QUEUE_NONE] = { "none", N_ ("No queue") },
  [LAG_QUEUE_HOME] = { "home", N_ ("Home network") },
  [LAG_QUEUE_ACCESS] = { "access", N_ ("Your line") },
  [LAG_QUEUE_REMOTE] = { "remote", N_ ("One server’s path") },
};
const LagNames lag_queue_names = { queue_table, G_N_ELEMENTS (queue_table) };

static const Name rating_table[] = {
  [LAG_RATING_NONE] = { NULL, N_ ("Not rated") },
  [LAG_RATING_POOR] = { "poor", N_ ("Poor") },
  [LAG_RATING_FAIR] = { "fair", N_ ("Fair") },
  [LAG_RATING_GOOD] = { "good", N_ ("Good") },
  [LAG_RATING_EXCELLENT] = { "excellent", N_ ("Excellent") },
};
const LagNames lag_rating_names = { rating_table, G_N_ELEMENTS (rating_table) };

static const Name signature_table[] = {
  [LAG_SIGNATURE_NONE] = { "none", N_ ("Not signed") },
  [LAG_SIGNATURE_VALID] = { "valid", N_ ("Valid signature") },
  [LAG_SIGNATURE_INVALID] = { "invalid", N_ ("Invalid signature") },
};
const LagNames lag_signature_names = { signature_table, G_N_ELEMENTS (signature_table) };

static const Name medium_table[] = {
  [LAG_MEDIUM_UNKNOWN] = { NULL, N_ ("Unknown") },
  [LAG_MEDIUM_WIRED] = { "wired", N_ ("Wired") },
  [LAG_MEDIUM_WIRELESS] = { "wireless", N_ ("Wi-Fi") },
  [LAG_MEDIUM_TUNNEL] = { "tunnel", N_ ("VPN or tunnel") },
  [LAG_MEDIUM_LOOPBACK] = { "loopback", N_ ("This computer") },
};
const LagNames lag_medium_names = { medium_table, G_N_ELEMENTS (medium_table) };

static const Name link_table[] = {
  [LAG_LINK_UNKNOWN] = { "unknown", N_ ("Not sure") },
  [LAG_LINK_FIBRE] = { "fibre", N_ ("Fibre or Ethernet") },
  [LAG_LINK_CABLE] = { "cable", N_ ("Cable") },
  [LAG_LINK_VDSL_PPPOE] = { "vdsl-pppoe", N_ ("VDSL with PPPoE") },
  [LAG_LINK_VDSL] = { "vdsl", N_ ("VDSL without PPPoE") },
  [LAG_LINK_VDSL_100] = { "vdsl-100", N_ ("VDSL behind a 100 Mbit/s port") },
  [LAG_LINK_ADSL] = { "adsl", N_ ("ADSL") },
  [LAG_LINK_MOBILE] = { "mobile", N_ ("Mobile") },
  [LAG_LINK_SATELLITE] = { "satellite", N_ ("Satellite") },
};
const LagNames lag_link_names = { link_table, G_N_ELEMENTS (link_table) };

static const Name located_by_table[] = {
  [LAG_LOCATED_NOT] = { NULL, N_ ("Not located") },
  [LAG_LOCATED_BY_USER] = { "user", N_ ("Set by you") },
  [LAG_LOCATED_BY_DATABASE] = { "database", N_ ("From the IP database") },
  [LAG_LOCATED_BY_COORDINATOR] = { "coordinator", N_ ("From the coordinator") },
  [LAG_LOCATED_BY_TIME_ZONE] = { "time_zone", N_ ("From the time zone") },
};
const LagNames lag_located_by_names = { located_by_table, G_N_ELEMENTS (located_by_table) };

static const Name ping_kind_table[] = {
  [LAG_PING_SERVER] = { "server", NULL },       [LAG_PING_UDP] = { "udp", NULL },
  [LAG_PING_WEBSOCKET] = { "websocket", NULL }, [LAG_PING_HTTP] = { "http", NULL },
  [LAG_PING_GATEWAY] = { "gateway", NULL },
};
const LagNames lag_ping_kind_names = { ping_kind_table, G_N_ELEMENTS (ping_kind_table) };

static const Name fate_table[] = {
  [LAG_FATE_ANSWERED] = { "answered", NULL },
  [LAG_FATE_LOST] = { "lost", NULL },
  [LAG_FATE_LOST_UP] = { "lost_up", NULL },
  [LAG_FATE_LOST_DOWN] = { "lost_down", NULL },
};
const LagNames lag_fate_names = { fate_table, G_N_ELEMENTS (fate_table) };

static const Name mark_table[] = {
  [LAG_MARK_SUSPEND] = { "suspend", NULL }, [LAG_MARK_ROUTE_CHANGE] = { "route_change", NULL },
  [LAG_MARK_STUTTER] = { "stutter", NULL }, [LAG_MARK_OUTAGE] = { "outage", NULL },
  [LAG_MARK_SPIKE] = { "spike", NULL },
};
const LagNames lag_mark_names = { mark_table, G_N_ELEMENTS (mark_table) };

const char *
lag_names_get_id (const LagNames *self, guint value)
{
  g_return_val_if_fail (value < self->length, NULL);

  return self->names[value].id;
}

const char *
lag_names_get_title (const LagNames *self, guint value)
{
  g_return_val_if_fail (value < self->length, NULL);

  return self->names[value].title != NULL ? _ (self->names[value].title) : self->names[value].id;
}

gboolean
lag_names_parse (const LagNames *self, const char *id, guint *value, GError **error)
{
  g_autofree char *wanted = lag_text_clean (id != NULL ? id : "", 60);
  g_autoptr (GString) choices = g_string_new (NULL);

  for (guint i = 0; i < self->length; i++)
    {
      if (self->names[i].id == NULL)
        continue;
      if (g_ascii_strcasecmp (wanted, self->names[i].id) == 0)
        {
          *value = i;
          return TRUE;
        }
      g_string_append_printf (choices, "%s%s", choices->len > 0 ? ", " : "", self->names[i].id);
    }

  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "\"%s\" is not one of: %s", wanted, choices->str);
  return FALSE;
}
