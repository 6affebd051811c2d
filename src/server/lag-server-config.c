/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/lag-server-config.h"

#include <glib/gi18n.h>
#include <sys/auxv.h>

#include "measure/lag-error.h"
#include "measure/lag-text.h"
#include "server/lag-origin.h"
#include "server/lag-server-socket.h"
#include "server/lag-source.h"
#include "wire/lag-address.h"
#include "wire/lag-key.h"
#include "wire/lag-protocol.h"

#define MAX_FILE_SIZE (1024 * 1024)
#define MAX_COUNT 100000000
#define MINUTE_MS (60 * 1000)
#define DAY_MS (24 * 60 * MINUTE_MS)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef enum
{
  KIND_TEXT,
  KIND_PATH,
  KIND_LIST,
  KIND_PATH_LIST,
  KIND_FLAG,
  KIND_COUNT,
  KIND_SIZE,
  KIND_TIME,
  KIND_POSITION,
  KIND_CITY,
  KIND_COUNTRY,
} Kind;

typedef struct
{
  LagServerKey about;
  Kind kind;
  gsize offset;
  gboolean (*check) (const char *text, GError **error);
  guint64 min;
  guint64 max;
} Key;

static gboolean
complain (GError **error, const char *text, const char *expected)
{
  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "\"%s\" is not %s", text, expected);

  return FALSE;
}

static gboolean
check_listen (const char *text, GError **error)
{
  g_autoptr (GInetSocketAddress) address = lag_server_socket_parse (text, error);

  return address != NULL;
}

static gboolean
check_host (const char *text, GError **error)
{
  g_autoptr (LagAddress) address = lag_address_parse (text, error);

  return address != NULL;
}

static gboolean
check_key (const char *text, GError **error)
{
  g_autoptr (LagKey) key = lag_key_new_from_hex (text, error);

  return key != NULL;
}

static gboolean
check_prefix (const char *text, GError **error)
{
  g_autoptr (GInetAddressMask) mask = lag_source_parse_mask (text, error);

  return mask != NULL;
}

static gboolean
check_origin (const char *text, GError **error)
{
  g_autofree char *origin = lag_origin_normalize (text);

  return origin != NULL || complain (error, text, "an origin such as https://example.org");
}

#define KEY(name, argument, kind, field, help, ...)                                                \
  {                                                                                                \
    { name, argument, help }, kind, offsetof (LagServerConfig, field), __VA_ARGS__                 \
  }
#define COUNT(name, field, help) KEY (name, "N", KIND_COUNT, limits.field, help, NULL, 1, MAX_COUNT)
#define SIZE(name, field, min, help)                                                               \
  KEY (name, "SIZE", KIND_SIZE, field, help, NULL, min, G_MAXINT64)
#define TIME(name, field, min, help)                                                               \
  KEY (name, "TIME", KIND_TIME, times.field, help, NULL, min, DAY_MS)

/* clang-format off */
static const Key keys[] = {
  KEY ("listen", "ADDR:PORT", KIND_TEXT, listen,
       N_ ("Where to listen, for TCP and UDP"), check_listen),
  KEY ("public-host", "HOST:PORT", KIND_TEXT, public_host,
       N_ ("Where clients reach this server"), check_host),
  KEY ("state-dir", "DIR", KIND_PATH, state_dir,
       N_ ("Where the keys and the day’s byte counts are kept"), NULL),
  KEY ("location", "LAT,LON", KIND_POSITION, place, N_ ("Where this server is"), NULL),
  KEY ("city", "NAME", KIND_CITY, place, N_ ("The name of its city"), NULL),
  KEY ("country", "CC", KIND_COUNTRY, place, N_ ("The two-letter code of its country"), NULL),
  KEY ("geoip", "FILE", KIND_PATH_LIST, geoip,
       N_ ("A MaxMind DB file that locates visitors and members (repeatable)"), NULL),
  KEY ("tls-cert", "FILE", KIND_PATH, tls_cert, N_ ("A certificate chain in PEM format"), NULL),
  KEY ("tls-key", "FILE", KIND_PATH, tls_key, N_ ("That certificate’s private key"), NULL),
  KEY ("fleet", "FILE", KIND_PATH, fleet, N_ ("Coordinate the members that this file lists"), NULL),
  KEY ("trust", "PUBLIC-KEY", KIND_LIST, trust,
       N_ ("Accept this coordinator’s tickets (repeatable)"), check_key),
  KEY ("coordinator", NULL, KIND_FLAG, coordinator, N_ ("Issue tickets"), NULL),
  KEY ("access-token-file", "FILE", KIND_PATH, access_token_file,
       N_ ("Issue tickets only to clients that have the token in this file"), NULL),
  KEY ("allow", "PREFIX", KIND_LIST, allow,
       N_ ("Serve only these addresses (repeatable)"), check_prefix),
  KEY ("origin", "URL", KIND_LIST, origins,
       N_ ("Admit only these origins (repeatable)"), check_origin),
  KEY ("unlimited", "PREFIX", KIND_LIST, unlimited,
       N_ ("Exempt these addresses from the limits per source (repeatable)"), check_prefix),
  KEY ("proxy", "PREFIX", KIND_LIST, proxies,
       N_ ("Believe X-Forwarded-For from these addresses (repeatable)"), check_prefix),
  KEY ("plain-http", NULL, KIND_FLAG, plain_http, N_ ("Leave TLS to a proxy in front"), NULL),
  KEY ("udp", NULL, KIND_FLAG, udp, N_ ("Answer UDP probes"), NULL),
  KEY ("udp-listen", "ADDR:PORT", KIND_TEXT, udp_listen,
       N_ ("Where UDP probes arrive, behind a proxy"), check_listen),
  KEY ("metrics-listen", "ADDR:PORT", KIND_TEXT, metrics_listen,
       N_ ("Where to serve /healthz and /metrics, without TLS"), check_listen),
  KEY ("bulk-threads", "N", KIND_COUNT, bulk_threads,
       N_ ("Threads for load data; 0 is one for each processor"),
       NULL, 0, LAG_SERVER_MAX_BULK_THREADS),
  KEY ("socket-buffer", "SIZE", KIND_SIZE, socket_buffer_bytes,
       N_ ("Each socket’s buffers; 0 leaves them to the kernel"), NULL, 0, 1 << 30),
  KEY ("sample-uploads", NULL, KIND_FLAG, sample_uploads,
       N_ ("Check only one upload message in 16"), NULL),
  COUNT ("max-connections", connections, N_ ("Connections at once")),
  COUNT ("max-connections-per-source", connections_per_source,
         N_ ("Connections at once from one /24 or /48")),
  COUNT ("max-sessions", sessions, N_ ("Sessions at once")),
  COUNT ("max-sessions-per-source", sessions_per_source, N_ ("Sessions at once from one source")),
  COUNT ("max-loads", loads, N_ ("Loads at once")),
  COUNT ("max-loads-per-source", loads_per_source, N_ ("Loads at once for one source")),
  COUNT ("hourly-requests-per-source", requests_per_source_hour,
         N_ ("Requests to the coordinator in an hour from one source")),
  COUNT ("hourly-sessions-per-source", sessions_per_source_hour,
         N_ ("Attempts at a session in an hour from one source")),
  COUNT ("hourly-loads-per-source", loads_per_source_hour, N_ ("Loads in an hour for one source")),
  SIZE ("daily-budget", limits.daily_bytes, 0, N_ ("Load data in a day; 0 is no limit")),
  SIZE ("daily-budget-per-source", limits.daily_bytes_per_source, 0,
        N_ ("Load data in a day for one source; 0 is no limit")),
  SIZE ("stock-load-cap", limits.stock_load_bytes, 1, N_ ("Data each way in one stock load")),
  KEY ("stock-window", "TIME", KIND_TIME, times.stock_window_ms,
       N_ ("The length of each half of a stock load"), NULL, LAG_WIRE_INTERVAL_MS, 8000),
  TIME ("request-timeout", request_ms, 1, N_ ("For the TLS handshake, and again for the request")),
  TIME ("stall-timeout", stall_ms, 1, N_ ("For a load whose client shows no sign of life")),
  TIME ("lease-time", lease_ms, 1, N_ ("For a lease that is not extended")),
  TIME ("ping-timeout", ping_loss_ms, 1, N_ ("For the answer to a ping")),
  TIME ("session-timeout", mute_session_ms, 1, N_ ("For a session that answers no pings")),
  TIME ("reclaim-age", reclaim_ms, 0, N_ ("After which a full server may end an idle session")),
  TIME ("ticket-life", ticket_ms, 1, N_ ("For spending a ticket")),
  TIME ("busy-retry", busy_retry_ms, 1, N_ ("The wait that a busy server suggests")),
  TIME ("health-interval", health_ms, 0, N_ ("Between checks of the members; 0 turns them off")),
};
/* clang-format on */

const LagServerKey *
lag_server_config_get_key (guint index)
{
  return index < G_N_ELEMENTS (keys) ? &keys[index].about : NULL;
}

static gboolean
has_aes_instructions (void)
{
#if defined(__x86_64__) || defined(__i386__)
  return __builtin_cpu_supports ("aes") != 0;
#elif defined(__aarch64__)
  return (getauxval (AT_HWCAP) & HWCAP_AES) != 0;
#else
  return FALSE;
#endif
}

LagServerConfig *
lag_server_config_new (void)
{
  LagServerConfig defaults = {
    .listen = g_strdup (":" G_STRINGIFY (LAG_DEFAULT_PORT)),
    .udp = TRUE,
    .coordinator = TRUE,
    .sample_uploads = !has_aes_instructions (),
    .quiet = TRUE,
    .limits.connections = 8192,
    .limits.connections_per_source = 512,
    .limits.sessions = 6000,
    .limits.sessions_per_source = 128,
    .limits.loads = 4,
    .limits.loads_per_source = 2,
    .limits.requests_per_source_hour = 36000,
    .limits.sessions_per_source_hour = 1200,
    .limits.loads_per_source_hour = 120,
    .limits.stock_load_bytes = G_GUINT64_CONSTANT (1) << 31,
    .times.request_ms = 10000,
    .times.stall_ms = 8000,
    .times.lease_ms = 3 * MINUTE_MS,
    .times.ping_loss_ms = 5000,
    .times.mute_session_ms = 30000,
    .times.reclaim_ms = 15 * MINUTE_MS,
    .times.ticket_ms = 2 * MINUTE_MS,
    .times.stock_window_ms = 5000,
    .times.busy_retry_ms = 5000,
    .times.health_ms = 15000,
  };

  return g_memdup2 (&defaults, sizeof defaults);
}

static gpointer
get_field (LagServerConfig *self, const Key *key)
{
  return (char *) self + key->offset;
}

static gboolean
is_text (const Key *key)
{
  return key->kind == KIND_TEXT || key->kind == KIND_PATH;
}

static gboolean
is_list (const Key *key)
{
  return key->kind == KIND_LIST || key->kind == KIND_PATH_LIST;
}

LagServerConfig *
lag_server_config_copy (const LagServerConfig *self)
{
  LagServerConfig *copy = g_memdup2 (self, sizeof *self);

  for (const Key *key = keys; key < keys + G_N_ELEMENTS (keys); key++)
    {
      gpointer field = get_field (copy, key);

      if (is_text (key))
        *(char **) field = g_strdup (*(char **) field);
      else if (is_list (key))
        *(GStrv *) field = g_strdupv (*(GStrv *) field);
    }

  return copy;
}

void
lag_server_config_free (LagServerConfig *self)
{
  for (const Key *key = keys; key < keys + G_N_ELEMENTS (keys); key++)
    {
      if (is_text (key))
        g_free (*(char **) get_field (self, key));
      else if (is_list (key))
        g_strfreev (*(GStrv *) get_field (self, key));
    }

  g_free (self);
}

static void
append (GStrv *list, const char *item)
{
  guint length = *list != NULL ? g_strv_length (*list) : 0;

  *list = g_renew (char *, *list, length + 2);
  (*list)[length] = g_strdup (item);
  (*list)[length + 1] = NULL;
}

static gboolean
set_list (GStrv *list, const Key *key, const char *text, GError **error)
{
  g_auto (GStrv) items = g_strsplit_set (text, ";, \t", -1);

  for (guint i = 0; items[i] != NULL; i++)
    {
      if (items[i][0] == '\0')
        continue;
      if (!key->check (items[i], error))
        return FALSE;
      append (list, items[i]);
    }

  return TRUE;
}

static gboolean
set_flag (gboolean *flag, const char *text, GError **error)
{
  static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (text, words[i]) == 0)
      {
        *flag = i % 2 == 1;
        return TRUE;
      }

  return complain (error, text, "true or false");
}

static gboolean
set_number (gpointer field, const Key *key, const char *text, GError **error)
{
  const char *unit = key->kind == KIND_SIZE ? " bytes" : key->kind == KIND_TIME ? " ms" : "";
  g_autofree char *expected = NULL;
  guint64 number = 0;
  double ms = 0;

  if (key->kind == KIND_COUNT || g_str_equal (text, "0"))
    {
      if (!g_ascii_string_to_unsigned (text, 10, 0, G_MAXUINT64, &number, NULL))
        return complain (error, text, "a whole number");
    }
  else if (key->kind == KIND_SIZE ? !lag_text_parse_size (text, &number, error)
                                  : !lag_text_parse_duration (text, &ms, error))
    return FALSE;

  if (key->kind == KIND_TIME)
    number = (guint64) MIN (ms, G_MAXUINT);
  if (number < key->min || number > key->max)
    {
      expected = g_strdup_printf ("from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT "%s", key->min,
                                  key->max, unit);
      return complain (error, text, expected);
    }

  if (key->kind == KIND_SIZE)
    *(guint64 *) field = number;
  else
    *(guint *) field = (guint) number;

  return TRUE;
}

static gboolean
set_place (LagPlace *place, Kind kind, const char *text, GError **error)
{
  LagPlace before = *place;

  if (kind == KIND_POSITION)
    return lag_place_parse_position (place, text, error);

  if (kind == KIND_COUNTRY &&
      (strlen (text) != 2 || !g_ascii_isalpha (text[0]) || !g_ascii_isalpha (text[1])))
    return complain (error, text, "a two-letter country code");

  lag_place_set_names (place, kind == KIND_CITY ? text : before.city,
                       kind == KIND_COUNTRY ? text : before.country);

  return TRUE;
}

static gboolean
set_value (gpointer field, const Key *key, const char *text, GError **error)
{
  if (text[0] == '\0')
    {
      g_set_error_literal (error, LAG_ERROR, LAG_ERROR_USAGE, "it has no value");
      return FALSE;
    }

  switch (key->kind)
    {
    case KIND_TEXT:
    case KIND_PATH:
      if (key->check != NULL && !key->check (text, error))
        return FALSE;
      g_free (*(char **) field);
      *(char **) field = g_strdup (text);
      return TRUE;
    case KIND_PATH_LIST:
      append (field, text);
      return TRUE;
    case KIND_LIST:
      return set_list (field, key, text, error);
    case KIND_FLAG:
      return set_flag (field, text, error);
    case KIND_COUNT:
    case KIND_SIZE:
    case KIND_TIME:
      return set_number (field, key, text, error);
    default:
      return set_place (field, key->kind, text, error);
    }
}

static const Key *
find_key (const char *name, GError **error)
{
  g_autofree char *normal = g_strdelimit (g_ascii_strdown (name, -1), "_", '-');

  for (gsize i = 0; i < G_N_ELEMENTS (keys); i++)
    if (g_str_equal (normal, keys[i].about.name))
      return &keys[i];

  complain (error, name, "a key; lagsight-server --help lists them");

  return NULL;
}

/* A relative path counts from @folder, unless that is NULL. */
static gboolean
set_key (LagServerConfig *self,
         const Key *key,
         const char *value,
         const char *folder,
         GError **error)
{
  g_autofree char *text = g_strstrip (g_strdup (value));
  g_autofree char *path = NULL;

  if ((key->kind == KIND_PATH || key->kind == KIND_PATH_LIST) && folder != NULL && text[0] != '\0')
    path = g_canonicalize_filename (text, folder);

  if (set_value (get_field (self, key), key, path != NULL ? path : text, error))
    return TRUE;

  g_prefix_error (error, "%s: ", key->about.name);

  return FALSE;
}

gboolean
lag_server_config_set (LagServerConfig *self, const char *key, const char *value, GError **error)
{
  const Key *found = find_key (key, error);

  return found != NULL && set_key (self, found, value, NULL, error);
}

static char *
unquote (char *value)
{
  gsize length = strlen (g_strstrip (value));

  if (length < 2 || value[0] != value[length - 1] || strchr ("\"'", value[0]) == NULL)
    return value;

  value[length - 1] = '\0';

  return value + 1;
}

/* GKeyFile would keep only the last of a repeated key, and has no line numbers. */
static gboolean
load_line (LagServerConfig *self, char *line, const char *folder, gboolean *seen, GError **error)
{
  char *equals = strchr (g_strstrip (line), '=');
  const Key *key;

  if (line[0] == '\0' || line[0] == '#' || line[0] == ';' ||
      g_ascii_strcasecmp (line, "[server]") == 0)
    return TRUE;
  if (equals == NULL)
    return complain (error, line, "KEY=VALUE, a comment or [server]");

  *equals = '\0';
  key = find_key (g_strchomp (line), error);
  if (key == NULL)
    return FALSE;

  if (seen[key - keys] && !is_list (key))
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "%s: it is set twice", key->about.name);
      return FALSE;
    }
  seen[key - keys] = TRUE;

  return set_key (self, key, unquote (equals + 1), folder, error);
}

static char *
read_text (const char *path, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, &cause);
  const char *text = file != NULL ? g_mapped_file_get_contents (file) : NULL;
  gsize size = file != NULL ? g_mapped_file_get_length (file) : 0;

  if (file == NULL)
    g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "config: %s", cause->message);
  else if (size > MAX_FILE_SIZE || (size > 0 && !g_utf8_validate_len (text, size, NULL)))
    g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "%s is not UTF-8 text of at most 1 MiB", path);
  else
    return size > 0 ? g_strndup (text, size) : g_strdup ("");

  return NULL;
}

gboolean
lag_server_config_load (LagServerConfig *self, const char *path, GError **error)
{
  g_autofree char *text = read_text (path, error);
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autofree char *folder = g_path_get_dirname (absolute);
  g_auto (GStrv) lines = NULL;
  gboolean seen[G_N_ELEMENTS (keys)] = { FALSE };

  if (text == NULL)
    return FALSE;

  lines = g_regex_split_simple (
      "\r\n|\r|\n",
      text + (g_str_has_prefix (text, BYTE_ORDER_MARK) ? strlen (BYTE_ORDER_MARK) : 0), 0, 0);
  for (guint i = 0; lines[i] != NULL; i++)
    if (!load_line (self, lines[i], folder, seen, error))
      {
        g_prefix_error (error, "%s, line %u: ", path, i + 1);
        return FALSE;
      }

  return TRUE;
}

gboolean
lag_server_config_check (const LagServerConfig *self, GError **error)
{
  const char *fault = NULL;

  if ((self->tls_cert == NULL) != (self->tls_key == NULL))
    fault = "tls-cert and tls-key go together";
  else if (self->plain_http && self->tls_cert != NULL)
    fault = "tls-cert has no use with plain-http";
  else if (!self->udp && self->udp_listen != NULL)
    fault = "udp-listen has no use when udp is false";
  else if (!self->coordinator && self->trust == NULL)
    fault = "coordinator is false and no key is in trust, so nobody could get in";
  else if (!self->coordinator && (self->fleet != NULL || self->access_token_file != NULL))
    fault = "fleet and access-token-file have no use when coordinator is false";
  else if (self->times.stock_window_ms % LAG_WIRE_INTERVAL_MS != 0)
    fault = "stock-window is not a multiple of 250 ms";

  if (fault != NULL)
    g_set_error_literal (error, LAG_ERROR, LAG_ERROR_USAGE, fault);

  return fault == NULL;
}
