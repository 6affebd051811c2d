/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "measure/lag-text.h"

#include "measure/lag-error.h"

#include <math.h>
#include <string.h>

#define SHOWN_CHARS 60
#define MIN_RATE_MBPS 0.01
#define MAX_RATE_MBPS 1e6
#define MAX_SIZE_BYTES 1e18
#define MAX_DURATION_MS (366 * 86400e3)

typedef struct
{
  const char *name;
  double factor;
} Unit;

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
