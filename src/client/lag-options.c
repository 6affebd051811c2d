/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/lag-options.h"

#include <math.h>

static const glong string_offsets[] = {
  G_STRUCT_OFFSET (LagOptions, label),        G_STRUCT_OFFSET (LagOptions, server),
  G_STRUCT_OFFSET (LagOptions, network),      G_STRUCT_OFFSET (LagOptions, origin),
  G_STRUCT_OFFSET (LagOptions, access_token), G_STRUCT_OFFSET (LagOptions, ca_file),
  G_STRUCT_OFFSET (LagOptions, geoip_file),   G_STRUCT_OFFSET (LagOptions, interface),
  G_STRUCT_OFFSET (LagOptions, congestion),
};

LagOptions *
lag_options_new (LagTest test)
{
  LagOptions *self = g_new0 (LagOptions, 1);

  self->test = test;
  self->directions[LAG_DOWN] = TRUE;
  self->directions[LAG_UP] = TRUE;
  self->duration_ms = NAN;
  lag_line_init (&self->line);
  return self;
}

LagOptions *
lag_options_copy (const LagOptions *self)
{
  LagOptions *copy = g_memdup2 (self, sizeof *self);

  for (gsize i = 0; i < G_N_ELEMENTS (string_offsets); i++)
    {
      char **string = G_STRUCT_MEMBER_P (copy, string_offsets[i]);

      *string = g_strdup (*string);
    }
  return copy;
}

void
lag_options_free (LagOptions *self)
{
  if (self == NULL)
    return;

  for (gsize i = 0; i < G_N_ELEMENTS (string_offsets); i++)
    g_free (G_STRUCT_MEMBER (char *, self, string_offsets[i]));
  g_free (self);
}
