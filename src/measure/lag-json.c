/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-json.h"

#include "measure/lag-error.h"
#include "measure/lag-text.h"

#include <math.h>
#include <string.h>

#define MAX_EXACT_INTEGER 9007199254740992.0

struct _LagJsonWriter
{
  GString *text;
  gboolean indented;
  gboolean first; /* Nothing is in the innermost container yet. */
  gboolean broke; /* The innermost container has a line of its own in it. */
  guint depth;
};

/* The value of the escape \uXXXX at `at`, or -1. */
static int
read_code_unit (const char *at, const char *end)
{
  int unit = 0;

  if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
    return -1;
  for (guint i = 2; i < 6; i++)
    {
      if (!g_ascii_isxdigit (at[i]))
        return -1;
      unit = unit * 16 + g_ascii_xdigit_value (at[i]);
    }
  return unit;
}

/* Returns the closing quote, or NULL. json-glib aborts on half a surrogate pair, and reads octal
 * escapes that can make invalid UTF-8, so neither may reach it. */
static const char *
skip_string (const char *at, const char *end)
{
  for (at++; at < end && *at != '"'; at++)
    {
      int unit;

      if (*at != '\\')
        continue;
      if (at + 1 < end && strchr ("\"\\/bfnrt", at[1]) != NULL)
        {
          at++;
          continue;
        }

      unit = read_code_unit (at, end);
      if (unit < 0 || (unit & 0xfc00) == 0xdc00)
        return NULL;
      if ((unit & 0xfc00) == 0xd800)
        {
          at += 6;
          if ((read_code_unit (at, end) & 0xfc00) != 0xdc00)
            return NULL;
        }
      at += 5;
    }

  return at < end ? at : NULL;
}

/* json-glib recurses without a limit, and accepts comments, single quotes and several roots,
 * behind which nesting could hide. Returns what is wrong, or NULL. */
static const char *
find_fault (const char *text, const char *end, char opening)
{
  guint depth = 0;
  guint n_values = 0;
  gboolean closed = FALSE;

  if (!g_utf8_validate_len (text, (gsize) (end - text), NULL))
    return "it is not UTF-8 text";

  for (const char *at = text; at < end; at++)
    {
      if (g_ascii_isspace (*at))
        continue;
      if (closed)
        return "text follows its end";
      if (depth == 0 && *at != opening)
        return opening == '{' ? "it does not start with {" : "it does not start with [";

      if ((*at == ',' || *at == '[' || *at == '{') && ++n_values > LAG_JSON_MAX_VALUES)
        return "it holds more than " G_STRINGIFY (LAG_JSON_MAX_VALUES) " values";

      if (*at == '"')
        {
          at = skip_string (at, end);
          if (at == NULL)
            return "a string is cut short or wrongly escaped";
        }
      else if (*at == '{' || *at == '[')
        {
          if (++depth > LAG_JSON_MAX_DEPTH)
            return "it is nested more than " G_STRINGIFY (LAG_JSON_MAX_DEPTH) " deep";
        }
      else if (*at == '}' || *at == ']')
        closed = --depth == 0;
      else if (!g_ascii_isalnum (*at) && strchr (",:.+-", *at) == NULL)
        return "it has a stray character";
    }

  if (closed)
    return NULL;
  return depth == 0 ? "it is empty" : "it is cut short";
}

static JsonNode *
parse (const char *text, gsize length, gsize max_bytes, char opening, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  const char *fault = NULL;

  if (length > max_bytes)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_FORMAT,
                   "The JSON is larger than the limit of %" G_GSIZE_FORMAT " bytes", max_bytes);
      return NULL;
    }

  if (length == 0)
    text = "";
  if (length >= 3 && memcmp (text, "\xef\xbb\xbf", 3) == 0)
    {
      text += 3;
      length -= 3;
    }

  fault = find_fault (text, text + length, opening);
  if (fault == NULL && !json_parser_load_from_data (parser, text, (gssize) length, NULL))
    fault = "its syntax is wrong";
  if (fault != NULL)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_FORMAT, "Not valid JSON: %s", fault);
      return NULL;
    }

  return json_node_copy (json_parser_get_root (parser));
}

JsonObject *
lag_json_parse_object (const char *text, gsize length, gsize max_bytes, GError **error)
{
  g_autoptr (JsonNode) root = parse (text, length, max_bytes, '{', error);

  return root != NULL ? json_node_dup_object (root) : NULL;
}

JsonArray *
lag_json_parse_array (const char *text, gsize length, gsize max_bytes, GError **error)
{
  g_autoptr (JsonNode) root = parse (text, length, max_bytes, '[', error);

  return root != NULL ? json_node_dup_array (root) : NULL;
}

static JsonNode *
member (JsonObject *object, const char *name)
{
  return object != NULL ? json_object_get_member (object, name) : NULL;
}

static JsonNode *
element (JsonArray *array, guint index)
{
  if (array == NULL || index >= json_array_get_length (array))
    return NULL;
  return json_array_get_element (array, index);
}

static gboolean
holds (JsonNode *node, GType type)
{
  return node != NULL && json_node_get_value_type (node) == type;
}

static double
as_number (JsonNode *node)
{
  if (holds (node, G_TYPE_INT64))
    return (double) json_node_get_int (node);
  if (holds (node, G_TYPE_DOUBLE) && isfinite (json_node_get_double (node)))
    return json_node_get_double (node);
  return NAN;
}

static const char *
as_string (JsonNode *node)
{
  return holds (node, G_TYPE_STRING) ? json_node_get_string (node) : NULL;
}

static JsonObject *
as_object (JsonNode *node)
{
  return holds (node, JSON_TYPE_OBJECT) ? json_node_get_object (node) : NULL;
}

static JsonArray *
as_array (JsonNode *node)
{
  return holds (node, JSON_TYPE_ARRAY) ? json_node_get_array (node) : NULL;
}

const char *
lag_json_get_string (JsonObject *object, const char *name)
{
  return as_string (member (object, name));
}

double
lag_json_get_number (JsonObject *object, const char *name)
{
  return as_number (member (object, name));
}

gboolean
lag_json_get_boolean (JsonObject *object, const char *name, gboolean fallback)
{
  JsonNode *node = member (object, name);

  return holds (node, G_TYPE_BOOLEAN) ? json_node_get_boolean (node) : fallback;
}

JsonObject *
lag_json_get_object (JsonObject *object, const char *name)
{
  return as_object (member (object, name));
}

JsonArray *
lag_json_get_array (JsonObject *object, const char *name)
{
  return as_array (member (object, name));
}

gboolean
lag_json_get_int (JsonObject *object, const char *name, gint64 min, gint64 max, gint64 *value)
{
  JsonNode *node = member (object, name);
  double number = as_number (node);
  gint64 whole;

  if (holds (node, G_TYPE_INT64))
    whole = json_node_get_int (node);
  else if (fabs (number) <= MAX_EXACT_INTEGER && number == floor (number))
    whole = (gint64) number;
  else
    return FALSE;

  if (whole < min || whole > max)
    return FALSE;
  *value = whole;
  return TRUE;
}

double
lag_json_number_at (JsonArray *array, guint index)
{
  return as_number (element (array, index));
}

const char *
lag_json_string_at (JsonArray *array, guint index)
{
  return as_string (element (array, index));
}

JsonObject *
lag_json_object_at (JsonArray *array, guint index)
{
  return as_object (element (array, index));
}

JsonArray *
lag_json_array_at (JsonArray *array, guint index)
{
  return as_array (element (array, index));
}

guint
lag_json_length (JsonArray *array)
{
  return array != NULL ? json_array_get_length (array) : 0;
}

LagJsonWriter *
lag_json_writer_new (gboolean indented)
{
  LagJsonWriter *self = g_new0 (LagJsonWriter, 1);

  self->text = g_string_new (NULL);
  self->indented = indented;
  self->first = TRUE;
  return self;
}

void
lag_json_writer_free (LagJsonWriter *self)
{
  g_string_free (self->text, TRUE);
  g_free (self);
}

char *
lag_json_writer_steal (LagJsonWriter *self)
{
  char *text = g_string_free (self->text, FALSE);

  self->text = g_string_new (NULL);
  self->first = TRUE;
  return text;
}

static void
append_quoted (GString *text, const char *value)
{
  g_autofree char *valid = g_utf8_make_valid (value, -1);

  g_string_append_c (text, '"');
  for (const char *at = valid; *at != '\0'; at++)
    if (*at == '"' || *at == '\\')
      g_string_append_c (g_string_append_c (text, '\\'), *at);
    else if (*at == '\n')
      g_string_append (text, "\\n");
    else if (g_ascii_iscntrl (*at))
      g_string_append_printf (text, "\\u%04x", (guint) *at);
    else
      g_string_append_c (text, *at);
  g_string_append_c (text, '"');
}

static void
break_line (LagJsonWriter *self)
{
  if (self->indented)
    g_string_append_printf (self->text, "\n%*s", (int) self->depth * 2, "");
  self->broke = TRUE;
}

/* The numbers and words of an array share a line; sentences and all else get their own. */
static void
begin_value (LagJsonWriter *self, const char *name, gboolean own_line)
{
  if (!self->first)
    g_string_append_c (self->text, ',');
  if (self->depth > 0 && (own_line || name != NULL || self->broke))
    break_line (self);
  self->first = FALSE;

  if (name != NULL)
    {
      append_quoted (self->text, name);
      g_string_append (self->text, self->indented ? ": " : ":");
    }
}

static void
begin_container (LagJsonWriter *self, const char *name, char bracket)
{
  begin_value (self, name, TRUE);
  g_string_append_c (self->text, bracket);
  self->depth++;
  self->first = TRUE;
  self->broke = FALSE;
}

static void
end_container (LagJsonWriter *self, char bracket)
{
  g_return_if_fail (self->depth > 0);

  self->depth--;
  if (self->broke)
    break_line (self);
  g_string_append_c (self->text, bracket);
  self->first = FALSE;
  self->broke = TRUE;
}

void
lag_json_begin_object (LagJsonWriter *self, const char *name)
{
  begin_container (self, name, '{');
}

void
lag_json_end_object (LagJsonWriter *self)
{
  end_container (self, '}');
}

void
lag_json_begin_array (LagJsonWriter *self, const char *name)
{
  begin_container (self, name, '[');
}

void
lag_json_end_array (LagJsonWriter *self)
{
  end_container (self, ']');
}

static void
put_literal (LagJsonWriter *self, const char *name, const char *literal)
{
  begin_value (self, name, FALSE);
  g_string_append (self->text, literal);
}

void
lag_json_put_string (LagJsonWriter *self, const char *name, const char *value)
{
  begin_value (self, name, self->first && value != NULL && strchr (value, ' ') != NULL);
  if (value != NULL)
    append_quoted (self->text, value);
  else
    g_string_append (self->text, "null");
}

void
lag_json_put_number (LagJsonWriter *self, const char *name, double value, guint decimals)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  put_literal (self, name, isfinite (value) ? lag_text_decimal (digits, value, decimals) : "null");
}

void
lag_json_put_int (LagJsonWriter *self, const char *name, gint64 value)
{
  begin_value (self, name, FALSE);
  g_string_append_printf (self->text, "%" G_GINT64_FORMAT, value);
}

void
lag_json_put_boolean (LagJsonWriter *self, const char *name, gboolean value)
{
  put_literal (self, name, value ? "true" : "false");
}

void
lag_json_put_null (LagJsonWriter *self, const char *name)
{
  put_literal (self, name, "null");
}

void
lag_json_put_maybe (LagJsonWriter *self, const char *name, LagMaybe value)
{
  if (value == LAG_MAYBE_UNKNOWN)
    lag_json_put_null (self, name);
  else
    lag_json_put_boolean (self, name, value == LAG_MAYBE_YES);
}

void
lag_json_put_error (LagJsonWriter *self, const char *name, const GError *error)
{
  if (error == NULL)
    {
      lag_json_put_null (self, name);
      return;
    }

  lag_json_begin_object (self, name);
  lag_json_put_string (self, "code", lag_error_code_get_name (lag_error_get_code (error)));
  lag_json_put_string (self, "message", error->message);
  lag_json_end_object (self);
}

void
lag_json_put_moment (LagJsonWriter *self, const char *name, gint64 unix_ms)
{
  g_autoptr (GDateTime) moment =
      unix_ms >= 0 ? g_date_time_new_from_unix_utc (unix_ms / 1000) : NULL;
  g_autofree char *seconds = moment != NULL ? g_date_time_format (moment, "%FT%T") : NULL;
  g_autofree char *text =
      seconds != NULL ? g_strdup_printf ("%s.%03dZ", seconds, (int) (unix_ms % 1000)) : NULL;

  lag_json_put_string (self, name, text);
}
