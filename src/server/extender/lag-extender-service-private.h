/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "server/extender/lag-extender-service.h"
#include "server/limits/lag-ticket-book.h"

G_BEGIN_DECLS

typedef struct _LagBulk LagBulk;
typedef struct _LagSessionTable LagSessionTable;
typedef struct _LagUdpEcho LagUdpEcho;

struct _LagExtenderService
{
  /* Fixed. */
  LagLiveSettings *live;
  LagLimits *limits;
  LagKey *key;
  LagClocks started;
  LagReactor *front;
  LagReactor *control;
  LagBulk *bulk;

  /* The front thread's. */
  gint64 next_warning_us;

  /* The control thread's. */
  LagServerConfig *config;
  LagSessionTable *session_table;
  LagUdpEcho *udp; /* NULL without a UDP port. */
};

G_END_DECLS
