/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-text.h"

#include "measure/lag-error.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <math.h>
#include <string.h>

#define SHOWN_CHARS 60
#define MIN_RATE_MBPS 0.01
#define MAX_RATE_MBPS 1e6
#define MAX_SIZE_BYTES 1e18
#define MAX_DURATION_MS (366 * 86400e3)

struct _LagPlainLocale
{
  locale_t plain;
  locale_t previous;
};

typedef struct
{
  const char *name;
  double factor;
} Unit;

static gboolean
is_hidden (gunichar c)
{
  /* Joiners are format characters too, but some scripts cannot be spelled without them. */
  return g_unichar_iscntrl (c) ||
         (g_unichar_type (c) == G_UNICODE_FORMAT && c != 0x200c && c != 0x200d);
}

char *
lag_text_clean (const char *text, gsize max_chars)
{
  g_autofree char *valid = NULL;
  GString *clean = NULL;
  gsize n_chars = 0;

  if (text == NULL)
    return NULL;

  valid = g_utf8_make_valid (text, -1);
  clean = g_string_new (NULL);
  for (const char *at = valid; *at != '\0' && n_chars < max_chars; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);
      gboolean space = g_unichar_isspace (c);

      if (space ? clean->len == 0 : is_hidden (c))
        continue;
      g_string_append_unichar (clean, space ? ' ' : c);
      n_chars++;
    }

  return g_strchomp (g_string_free (clean, FALSE));
}

static char *
format_figure (double value, int decimals, const char *unit)
{
  if (!isfinite (value))
    return g_strdup ("–");

  /* Avoids "-0.0". */
  if (fabs (value) < 0.5 * pow (10, -decimals))
    value = 0;
  return g_strdup_printf ("%'.*f %s", decimals, value, unit);
}

char *
lag_text_ms (double ms)
{
  return format_figure (ms, fabs (ms) < 99.95 ? 1 : 0, _ ("ms"));
}

char *
lag_text_mbps (double mbps)
{
  int decimals = fabs (mbps) < 99.95 ? 1 : 0;

  return format_figure (mbps, fabs (mbps) < 0.995 ? 2 : decimals, _ ("Mbit/s"));
}

char *
lag_text_km (double km)
{
  return format_figure (km, 0, _ ("km"));
}

char *
lag_text_percent (double percent)
{
  return format_figure (percent, fabs (percent) < 9.95 ? 1 : 0, "%");
}

char *
lag_text_duration (double ms)
{
  double seconds = round (ms / 1000);
  double minutes = floor (seconds / 60);
  double hours = floor (minutes / 60);

  if (!(ms >= 9950))
    return format_figure (ms / 1000, 1, _ ("s"));
  if (seconds < 60)
    return format_figure (seconds, 0, _ ("s"));
  if (minutes < 60 && fmod (seconds, 60) == 0)
    return format_figure (minutes, 0, _ ("min"));
  if (minutes < 60)
    return g_strdup_printf (_ ("%.0f min %.0f s"), minutes, fmod (seconds, 60));
  if (fmod (minutes, 60) == 0)
    return format_figure (hours, 0, _ ("h"));
  return g_strdup_printf (_ ("%.0f h %.0f min"), hours, fmod (minutes, 60));
}

const char *
lag_text_decimal (char buffer[G_ASCII_DTOSTR_BUF_SIZE], double value, guint decimals)
{
  static const char *const formats[] = { "%.0f", "%.1f", "%.2f", "%.3f", "%.4f",
                                         "%.5f", "%.6f", "%.7f", "%.8f", "%.9f" };
  gsize length;

  if (fabs (value) >= 1e18)
    return g_ascii_formatd (buffer, G_ASCII_DTOSTR_BUF_SIZE, "%.16e", value);

  g_ascii_formatd (buffer, G_ASCII_DTOSTR_BUF_SIZE, formats[MIN (decimals, 9)], value);
  length = strlen (buffer);
  while (decimals > 0 && buffer[length - 1] == '0')
    length--;
  if (buffer[length - 1] == '.')
    length--;
  buffer[length] = '\0';
  if (strcmp (buffer, "-0") == 0)
    g_strlcpy (buffer, "0", G_ASCII_DTOSTR_BUF_SIZE);
  return buffer;
}

static gboolean
refuse (const char *text, const char *expected, GError **error)
{
  g_autofree char *shown = lag_text_clean (text, SHOWN_CHARS);

  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "\"%s\" is not %s", shown, expected);
  return FALSE;
}

/* Reads a plain decimal and one of the units, or gives NAN. Hexadecimal, "inf" and exponents are
 * not what people mean, so the digits are picked out before strtod sees them. */
static double
read_quantity (const char *text, const Unit *units, gsize n_units)
{
  g_autofree char *clean = lag_text_clean (text, G_MAXSIZE);
  gsize length = strspn (clean, "+-.0123456789");
  g_autofree char *digits = g_strndup (clean, length);
  const char *unit = g_strchug (clean + length);
  char *end = NULL;
  double number = g_ascii_strtod (digits, &end);

  if (length == 0 || *end != '\0')
    return NAN;
  for (gsize i = 0; i < n_units; i++)
    if (g_ascii_strcasecmp (unit, units[i].name) == 0)
      return number * units[i].factor;
  return NAN;
}

gboolean
lag_text_parse_number (const char *text, double min, double max, double *value, GError **error)
{
  double number = read_quantity (text, &(Unit){ "", 1 }, 1);

  if (!(number >= min && number <= max))
    {
      char low[G_ASCII_DTOSTR_BUF_SIZE];
      char high[G_ASCII_DTOSTR_BUF_SIZE];
      g_autofree char *expected = g_strdup_printf (
          "a number from %s to %s%s", lag_text_decimal (low, min, 6),
          lag_text_decimal (high, max, 6), strchr (text, ',') ? " with a decimal point" : "");

      return refuse (text, expected, error);
    }

  *value = number;
  return TRUE;
}

gboolean
lag_text_parse_size (const char *text, guint64 *bytes, GError **error)
{
  static const Unit units[] = {
    { "", 1 },         { "B", 1 },    { "k", 1e3 },      { "kB", 1e3 },     { "KiB", 0x1p10 },
    { "M", 1e6 },      { "MB", 1e6 }, { "MiB", 0x1p20 }, { "G", 1e9 },      { "GB", 1e9 },
    { "GiB", 0x1p30 }, { "T", 1e12 }, { "TB", 1e12 },    { "TiB", 0x1p40 },
  };
  double size = read_quantity (text, units, G_N_ELEMENTS (units));

  if (!(size >= 1 && size <= MAX_SIZE_BYTES))
    return refuse (text, "a size such as 500MB or 2GiB", error);

  *bytes = (guint64) round (size);
  return TRUE;
}

gboolean
lag_text_parse_duration (const char *text, double *ms, GError **error)
{
  static const Unit units[] = {
    { "", 1e3 },   { "ms", 1 },     { "s", 1e3 },    { "sec", 1e3 },
    { "m", 60e3 }, { "min", 60e3 }, { "h", 3600e3 }, { "d", 86400e3 },
  };
  double duration_ms = read_quantity (text, units, G_N_ELEMENTS (units));

  if (!(duration_ms >= 1 && duration_ms <= MAX_DURATION_MS))
    return refuse (text, "a duration such as 90s, 15m or 24h, of a year at most", error);

  *ms = duration_ms;
  return TRUE;
}

gboolean
lag_text_parse_rates (const char *text, double *down_mbps, double *up_mbps, GError **error)
{
  static const Unit units[] = {
    { "", 1 },       { "M", 1 },      { "Mbit", 1 },    { "Mbps", 1 },    { "G", 1e3 },
    { "Gbit", 1e3 }, { "Gbps", 1e3 }, { "kbit", 1e-3 }, { "kbps", 1e-3 },
  };
  g_auto (GStrv) parts = g_strsplit (text, "/", 3);
  double mbps[2] = { NAN, NAN };

  for (guint i = 0; i < 2 && g_strv_length (parts) == 2; i++)
    mbps[i] = read_quantity (parts[i], units, G_N_ELEMENTS (units));
  for (guint i = 0; i < 2; i++)
    if (!(mbps[i] >= MIN_RATE_MBPS && mbps[i] <= MAX_RATE_MBPS))
      return refuse (text, "a download and an upload rate in Mbit/s, such as 100/20 or 16/2.5",
                     error);

  *down_mbps = mbps[0];
  *up_mbps = mbps[1];
  return TRUE;
}

LagPlainLocale *
lag_plain_locale_enter (void)
{
  LagPlainLocale *self = g_new (LagPlainLocale, 1);

  self->plain = newlocale (LC_ALL_MASK, "C", (locale_t) 0);
  self->previous = uselocale (self->plain);
  return self;
}

void
lag_plain_locale_leave (LagPlainLocale *self)
{
  uselocale (self->previous);
  freelocale (self->plain);
  g_free (self);
}
