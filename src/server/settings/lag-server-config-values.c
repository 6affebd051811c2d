/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/settings/lag-server-config-private.h"

#include "base/lag-error.h"
#include "base/lag-text.h"

#define LEAST_LIKELY_TRAFFIC 1000000

/* One value on its way into a configuration. */
typedef struct
{
  const LagConfigKey *key;
  LagServerConfig *config;
  gpointer field;
  const char *text;
} Value;

static void
append (GStrv *list, char *item)
{
  guint length = *list != NULL ? g_strv_length (*list) : 0;

  *list = g_renew (char *, *list, length + 2);
  (*list)[length] = item;
  (*list)[length + 1] = NULL;
}

G_GNUC_PRINTF (2, 3)
static void
doubt (const Value *value, const char *format, ...)
{
  g_autofree char *reason = NULL;
  va_list arguments;

  va_start (arguments, format);
  reason = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  append (&value->config->doubts, g_strconcat (value->key->about.name, ": ", reason, NULL));
}

/* The number of the word that @text is, or -1. */
static int
find_word (const char *text, const char *const *words)
{
  for (int i = 0; words[i] != NULL; i++)
    if (g_ascii_strcasecmp (text, words[i]) == 0)
      return i;

  return -1;
}

static gboolean
is_digits (const char *text)
{
  return text[strspn (text, G_CSET_DIGITS)] == '\0';
}

/* "~" is the home folder, unless the path is there with a folder of that name: a server that keeps
 * its keys in one must go on finding them. */
static char *
resolve_path (const Value *value, const char *folder)
{
  const char *text = value->text;
  g_autofree char *literal =
      folder != NULL ? g_canonicalize_filename (text, folder) : g_strdup (text);

  if (text[0] != '~' || (text[1] != '/' && text[1] != '\0'))
    {
      if (text[0] == '~' || text[0] == '$')
        doubt (value, "using %s, since only \"~/\" is replaced; write the path in full", literal);
      return g_steal_pointer (&literal);
    }
  if (!g_file_test (literal, G_FILE_TEST_EXISTS))
    return g_build_filename (g_get_home_dir (), text + 1, NULL);

  doubt (value, "using %s, in a folder named \"~\"; move it away to use the home folder", literal);
  return g_steal_pointer (&literal);
}

static gboolean
set_text (const Value *value, GError **error)
{
  if (!value->key->check (value->text, error))
    return FALSE;

  if (value->field == &value->config->metrics_listen && is_digits (value->text))
    doubt (value,
           "%s is open on every address, without a password; write 127.0.0.1:%s for this computer "
           "alone, or :%s to keep it so",
           value->text, value->text, value->text);
  g_free (*(char **) value->field);
  *(char **) value->field = g_strdup (value->text);
  return TRUE;
}

static gboolean
set_list (const Value *value, GError **error)
{
  g_auto (GStrv) items = g_strsplit_set (value->text, ";, \t", -1);

  for (guint i = 0; items[i] != NULL; i++)
    {
      if (items[i][0] == '\0')
        continue;
      if (!value->key->check (items[i], error))
        return FALSE;
      append (value->field, g_strdup (items[i]));
    }

  return TRUE;
}

static gboolean
set_flag (const Value *value, GError **error)
{
  static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1", NULL };
  int word = find_word (value->text, words);

  if (word < 0)
    return lag_config_complain (error, value->text, "true or false");

  *(gboolean *) value->field = word % 2 == 1;
  return TRUE;
}

/* Where 0 turns something off, so do these words. */
static gboolean
means_zero (const Value *value)
{
  static const char *const words[] = { "0", "none", "off", "unlimited", NULL };
  gboolean turns_off = (value->key->kind == LAG_CONFIG_TRAFFIC && value->key->min == 0) ||
                       value->field == &value->config->times.health_ms;
  int word = find_word (value->text, words);

  return word == 0 || (word > 0 && turns_off);
}

static gboolean
read_number (const Value *value, guint64 *number, GError **error)
{
  double ms;

  *number = 0;
  if (means_zero (value))
    return TRUE;
  if (value->key->kind == LAG_CONFIG_COUNT)
    return lag_text_parse_count (value->text, number, error);
  if (value->key->kind != LAG_CONFIG_TIME)
    return lag_text_parse_size (value->text, number, error);
  if (!lag_text_parse_duration (value->text, &ms, error))
    return FALSE;

  *number = (guint64) ms;
  return TRUE;
}

static gboolean
set_number (const Value *value, GError **error)
{
  const LagConfigKey *key = value->key;
  gboolean is_size = key->kind == LAG_CONFIG_SIZE || key->kind == LAG_CONFIG_TRAFFIC;
  g_autofree char *point = key->kind != LAG_CONFIG_COUNT ? lag_text_dup_doubt (value->text) : NULL;
  guint64 number;

  if (!read_number (value, &number, error))
    return FALSE;
  if (point != NULL)
    doubt (value, "%s", point);

  if (number < key->min || number > key->max)
    {
      const char *unit = is_size ? " bytes" : key->kind == LAG_CONFIG_TIME ? " ms" : "";
      g_autofree char *expected = g_strdup_printf (
          "from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT "%s", key->min, key->max, unit);

      return lag_config_complain (error, value->text, expected);
    }

  if (key->kind == LAG_CONFIG_TRAFFIC && number > 0 && number < LEAST_LIKELY_TRAFFIC &&
      g_ascii_isdigit (value->text[strlen (value->text) - 1]))
    doubt (value, "%s counts in bytes, and is too little for one test; add a unit, such as GB",
           value->text);

  if (is_size)
    *(guint64 *) value->field = number;
  else
    *(guint *) value->field = (guint) number;
  return TRUE;
}

static gboolean
set_place (const Value *value, GError **error)
{
  LagConfigKind kind = value->key->kind;
  const char *text = value->text;
  LagPlace *place = value->field;
  LagPlace before = *place;

  if (kind == LAG_CONFIG_POSITION)
    return lag_place_parse_position (place, text, error);
  if (kind == LAG_CONFIG_COUNTRY &&
      (strlen (text) != 2 || !g_ascii_isalpha (text[0]) || !g_ascii_isalpha (text[1])))
    return lag_config_complain (error, text, "a two-letter country code");

  lag_place_set_names (place, kind == LAG_CONFIG_CITY ? text : before.city,
                       kind == LAG_CONFIG_COUNTRY ? text : before.country);
  return TRUE;
}

static gboolean
set_value (const Value *value, const char *folder, GError **error)
{
  if (value->text[0] == '\0')
    {
      g_set_error_literal (error, LAG_ERROR, LAG_ERROR_USAGE, "it has no value");
      return FALSE;
    }

  if ((value->key->kind == LAG_CONFIG_CITY || lag_config_key_is_path (value->key)) &&
      strstr (value->text, " ;") != NULL)
    doubt (value, "all of \"%s\" is the value; a comment after one begins with #", value->text);

  switch (value->key->kind)
    {
    case LAG_CONFIG_TEXT:
      return set_text (value, error);
    case LAG_CONFIG_PATH:
      g_free (*(char **) value->field);
      *(char **) value->field = resolve_path (value, folder);
      return TRUE;
    case LAG_CONFIG_PATH_LIST:
      append (value->field, resolve_path (value, folder));
      return TRUE;
    case LAG_CONFIG_LIST:
      return set_list (value, error);
    case LAG_CONFIG_FLAG:
      return set_flag (value, error);
    case LAG_CONFIG_COUNT:
    case LAG_CONFIG_SIZE:
    case LAG_CONFIG_TRAFFIC:
    case LAG_CONFIG_TIME:
      return set_number (value, error);
    default:
      return set_place (value, error);
    }
}

gboolean
lag_config_key_set (const LagConfigKey *self,
                    LagServerConfig *config,
                    const char *value,
                    const char *folder,
                    GError **error)
{
  g_autofree char *text = g_strstrip (g_strdup (value));

  if (set_value (&(Value){ self, config, lag_config_key_get_field (self, config), text }, folder,
                 error))
    return TRUE;

  g_prefix_error (error, "%s: ", self->about.name);
  return FALSE;
}

gboolean
lag_server_config_set (LagServerConfig *self, const char *key, const char *value, GError **error)
{
  const LagConfigKey *found = lag_config_key_find (key, error);

  return found != NULL && lag_config_key_set (found, self, value, NULL, error);
}
