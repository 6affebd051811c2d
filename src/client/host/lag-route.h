/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include <gio/gio.h>
#include <net/if.h>
#include "measure/lag-names.h"

G_BEGIN_DECLS

/* What the kernel's tables say about the way to a server. Nothing here sends a packet. */

typedef struct
{
  guint8 bytes[16];
  guint8 size; /* 4 or 16; 0 for none. */
} LagRawAddress;

typedef struct
{
  guint ifindex;
  LagRawAddress gateway; /* None when the server is on the link. */
  LagRawAddress source;
} LagRoute;

typedef struct
{
  char name[IF_NAMESIZE];
  LagMedium medium;
  guint64 bytes[LAG_N_DIRECTIONS];
} LagInterface;

/* `interface` is the one that sockets are bound to, or NULL. FALSE when there is no route. */
gboolean lag_route_find (LagRoute *self, GSocketAddress *remote, const char *interface);

/* A new temporary IPv6 address is the same way out. */
gboolean lag_route_equal (const LagRoute *self, const LagRoute *other);

/* The next hop at the given port, or NULL. */
GSocketAddress *lag_route_dup_gateway (const LagRoute *self, guint16 port);

/* An id for the way out, from the interface and the router's hardware address. It is keyed with
 * `secret`, so that neither can be recovered from it by trying them all. */
char *lag_route_dup_id (const LagRoute *self, const LagInterface *interface, const char *secret);

gboolean lag_interface_read (LagInterface *self, guint ifindex);

/* Whether a server at this address, reached this way, is on the user's own network. */
gboolean lag_route_is_lan (const LagRoute *self, LagMedium medium, GInetAddress *address);

G_END_DECLS
