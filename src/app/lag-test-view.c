/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "app/lag-test-view.h"

#include "app/lag-bufferbloat-view.h"
#include "app/lag-household-view.h"
#include "app/lag-monitor-view.h"
#include "app/lag-world-view.h"

G_DEFINE_INTERFACE (LagTestView, lag_test_view, GTK_TYPE_WIDGET)

static void
lag_test_view_default_init (LagTestViewInterface *iface)
{
}

LagTestView *
lag_test_view_new (LagTest test)
{
  static GType (*const get_type[LAG_N_TESTS]) (void) = {
    [LAG_TEST_WORLD] = lag_world_view_get_type,
    [LAG_TEST_BUFFERBLOAT] = lag_bufferbloat_view_get_type,
    [LAG_TEST_HOUSEHOLD] = lag_household_view_get_type,
    [LAG_TEST_MONITOR] = lag_monitor_view_get_type,
  };

  return g_object_new (get_type[test](), NULL);
}

void
lag_test_view_update (LagTestView *self, LagRunModel *model)
{
  LAG_TEST_VIEW_GET_IFACE (self)->update (self, model);
}
