/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "charts/lag-labels.h"

#define N_RINGS 5

static gboolean
is_free (GArray *taken, LagRect bounds, LagRect rect)
{
  if (!lag_rect_contains (bounds, (LagPoint){ rect.x, rect.y }) ||
      !lag_rect_contains (bounds, (LagPoint){ rect.x + rect.width, rect.y + rect.height }))
    return FALSE;

  for (guint i = 0; i < taken->len; i++)
    if (lag_rect_overlaps (rect, g_array_index (taken, LagRect, i)))
      return FALSE;
  return TRUE;
}

gboolean
lag_labels_place (GArray *taken, LagRect bounds, LagPoint anchor, double spacing, LagRect *label)
{
  /* Beside a point reads best, then below or above it, then at its corners. */
  static const LagPoint sides[] = { { 1, 0 },  { -1, 0 },  { 0, 1 }, { 0, -1 },
                                    { 1, -1 }, { -1, -1 }, { 1, 1 }, { -1, 1 } };

  for (guint ring = 1; ring <= N_RINGS; ring++)
    for (guint i = 0; i < G_N_ELEMENTS (sides); i++)
      {
        LagPoint side = sides[i];
        double distance = ring * spacing * (side.x != 0 && side.y != 0 ? 0.75 : 1);

        label->x = anchor.x + side.x * distance + (side.x - 1) * label->width / 2;
        label->y = anchor.y + side.y * distance + (side.y - 1) * label->height / 2;
        if (is_free (taken, bounds, *label))
          {
            g_array_append_val (taken, *label);
            return TRUE;
          }
      }
  return FALSE;
}
