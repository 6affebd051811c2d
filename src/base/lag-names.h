/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* The enumerations that appear in files and on command lines, with their words. */

typedef enum
{
  LAG_STATUS_RUNNING,
  LAG_STATUS_COMPLETE,
  LAG_STATUS_PARTIAL,
  LAG_STATUS_CANCELLED,
  LAG_STATUS_FAILED
} LagStatus;

typedef enum
{
  LAG_DOWN,
  LAG_UP,
  LAG_N_DIRECTIONS
} LagDirection;

typedef enum
{
  LAG_MAYBE_UNKNOWN,
  LAG_MAYBE_NO,
  LAG_MAYBE_YES
} LagMaybe;

/* Whose traffic a ping or transfer stands for. Only the household test has roles. */
typedef enum
{
  LAG_ROLE_NONE,
  LAG_ROLE_GAMER,
  LAG_ROLE_CALL,
  LAG_ROLE_STREAM,
  LAG_ROLE_DOWNLOAD,
  LAG_N_ROLES
} LagRole;

typedef enum
{
  LAG_PHASE_IDLE,
  LAG_PHASE_DOWN_WARMUP,
  LAG_PHASE_DOWN,
  LAG_PHASE_UP_WARMUP,
  LAG_PHASE_UP,
  LAG_PHASE_BOTH,
  LAG_PHASE_RECOVERY,
  LAG_PHASE_DOWN_CHECK, /* A second server joins the load, to see whether the line has more room. */
  LAG_PHASE_UP_CHECK,
  LAG_PHASE_DRAIN,      /* A pause between loads while the queue empties. */
  LAG_PHASE_LOAD,       /* One server's download and upload in the world test. */
  LAG_PHASE_HOUSEHOLD,  /* All four roles at once. */
  LAG_PHASE_DOWN_TRIAL, /* The load again, paced at the rate that a shaper would have. */
  LAG_PHASE_UP_TRIAL,
} LagPhaseKind;

static inline gboolean
lag_phase_is_trial (LagPhaseKind kind)
{
  return kind == LAG_PHASE_DOWN_TRIAL || kind == LAG_PHASE_UP_TRIAL;
}

typedef enum
{
  LAG_PING_SERVER, /* Timed by the server, one at a time. */
  LAG_PING_UDP,    /* The others leave on the client's schedule and are timed by it. */
  LAG_PING_WEBSOCKET,
  LAG_PING_HTTP,
  LAG_PING_GATEWAY,
  /* These go beside the kinds above, and never enter a method's figures. */
  LAG_PING_DENSE, /* Small UDP probes between those of LAG_PING_UDP, for loss alone. */
  LAG_PING_LARGE, /* UDP probes of 1,200 bytes each way, on a flow of their own. */
  LAG_PING_ICMP,  /* Echo requests to a server that is not ours. */
  /* The IETF's. A foreign probe is a request on a new connection, after two handshakes. */
  LAG_PING_FOREIGN,
  LAG_PING_FOREIGN_TCP,
  LAG_PING_FOREIGN_TLS, /* For each of the handshake's round trips. */
  LAG_PING_SELF,        /* A request on a connection that carries a load, */
  LAG_PING_SELF_TCP,    /* or TCP's own estimate where HTTP/1.1 can take none. */
  LAG_N_PING_KINDS
} LagPingKind;

typedef enum
{
  LAG_FATE_ANSWERED,
  LAG_FATE_LOST, /* In a direction that is not known. */
  LAG_FATE_LOST_UP,
  LAG_FATE_LOST_DOWN,
  LAG_FATE_RESENT,  /* Answered over TCP, but only after a lost packet was sent again. */
  LAG_FATE_REFUSED, /* The server's host answered with something else, so the line works. */
  LAG_N_FATES
} LagFate;

typedef enum
{
  LAG_MARK_SUSPEND, /* The computer slept: this time is not measured. */
  LAG_MARK_ROUTE_CHANGE,
  LAG_MARK_STUTTER, /* The user said "it just stuttered". */
  LAG_MARK_OUTAGE,  /* Outages and spikes are kept as marks when their pings are rolled up. */
  LAG_MARK_SPIKE,
  LAG_MARK_OWN_LOAD, /* Another of our tests held the line, beside a monitor. */
  LAG_MARK_DROPOUT,  /* A silence too short to be an outage. */
  LAG_MARK_GAP, /* Time that was not measured; at LAG_SITE_REMOTE when the servers refused us. */
} LagMarkKind;

typedef enum
{
  LAG_GRADE_NONE,
  LAG_GRADE_F,
  LAG_GRADE_D,
  LAG_GRADE_C,
  LAG_GRADE_B,
  LAG_GRADE_A,
  LAG_GRADE_A_PLUS
} LagGrade;

typedef enum
{
  LAG_APP_BROWSING,
  LAG_APP_STREAMING,
  LAG_APP_CONFERENCING,
  LAG_APP_AUDIO,
  LAG_APP_BACKUP,
  LAG_APP_GAMING,
  LAG_N_APPS
} LagApp;

typedef enum
{
  LAG_QUEUE_UNKNOWN,
  LAG_QUEUE_NONE,
  LAG_QUEUE_HOME,
  LAG_QUEUE_ACCESS,
  LAG_QUEUE_REMOTE
} LagQueue;

/* Where a fault is, as narrowly as the evidence goes. In files it is a `place`. */
typedef enum
{
  LAG_SITE_UNKNOWN,
  LAG_SITE_COMPUTER,
  LAG_SITE_WIFI,
  LAG_SITE_HOME, /* Between this computer and the router. */
  LAG_SITE_LINE, /* Beyond the router, on the way to every server. */
  LAG_SITE_PROVIDER,
  LAG_SITE_REMOTE, /* One server, or the path to it alone. */
  LAG_SITE_HOME_OR_LINE,
  LAG_N_SITES
} LagSite;

typedef enum
{
  LAG_RATING_NONE,
  LAG_RATING_POOR,
  LAG_RATING_FAIR,
  LAG_RATING_GOOD,
  LAG_RATING_EXCELLENT
} LagRating;

typedef enum
{
  LAG_SIGNATURE_NONE,
  LAG_SIGNATURE_VALID,
  LAG_SIGNATURE_INVALID
} LagSignature;

typedef enum
{
  LAG_MEDIUM_UNKNOWN,
  LAG_MEDIUM_WIRED,
  LAG_MEDIUM_WIRELESS,
  LAG_MEDIUM_TUNNEL,
  LAG_MEDIUM_LOOPBACK
} LagMedium;

/* The kind of line, which decides a shaper's overhead. */
typedef enum
{
  LAG_LINK_UNKNOWN,
  LAG_LINK_FIBRE,
  LAG_LINK_CABLE,
  LAG_LINK_VDSL_PPPOE,
  LAG_LINK_VDSL,
  LAG_LINK_VDSL_100,
  LAG_LINK_ADSL,
  LAG_LINK_MOBILE,
  LAG_LINK_SATELLITE,
  LAG_N_LINKS
} LagLink;

typedef enum
{
  LAG_LOCATED_NOT,
  LAG_LOCATED_BY_USER,
  LAG_LOCATED_BY_DATABASE,
  LAG_LOCATED_BY_COORDINATOR,
  LAG_LOCATED_BY_TIME_ZONE,
  LAG_LOCATED_BY_DEMO
} LagLocatedBy;

typedef struct
{
  const char *id;
  const char *title; /* NULL when the id is the title in every language. */
} LagName;

/* One enumeration's words: a table, indexed by value, whose rows begin with a LagName. */
typedef struct
{
  gconstpointer rows;
  gsize row_size;
  guint length;
} LagNames;

#define LAG_NAMES(table)                                                                           \
  {                                                                                                \
    table, sizeof (table)[0], G_N_ELEMENTS (table)                                                 \
  }

extern const LagNames lag_status_names, lag_direction_names, lag_role_names, lag_phase_names,
    lag_grade_names, lag_app_names, lag_queue_names, lag_site_names, lag_rating_names,
    lag_signature_names, lag_medium_names, lag_link_names, lag_located_by_names,
    lag_ping_kind_names, lag_fate_names, lag_mark_names;

/* The word in files, or NULL for a value that is written as null. */
const char *lag_names_get_id (const LagNames *self, guint value);

/* The translated title, such as "Video calls". */
const char *lag_names_get_title (const LagNames *self, guint value);

/* Ignores case and outer spaces. Fails with LAG_ERROR_USAGE and a message that lists the ids. */
gboolean lag_names_parse (const LagNames *self, const char *id, guint *value, GError **error);

G_END_DECLS
