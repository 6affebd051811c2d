/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "client/lag-options.h"

G_BEGIN_DECLS

typedef struct
{
  char *name;
  char *address; /* NULL for the two built-in networks. */
  char *origin;  /* NULL for the default. */
  char *token;   /* A private server's access token, or NULL. */
} LagSavedNetwork;

/* The user's networks and the keys they have accepted, in one file that the app and the command
 * line share. Every change reads the file afresh and is saved at once; one that fails changes
 * nothing. Names match whatever their case. Strings that are lent last until the next change. */
typedef struct _LagSavedNetworks LagSavedNetworks;

/* No file is an empty list. Fails with LAG_ERROR_STORAGE, LAG_ERROR_FORMAT or
 * LAG_ERROR_NEWER_FORMAT; such a file is never overwritten. */
LagSavedNetworks *lag_saved_networks_load (GError **error);
void lag_saved_networks_free (LagSavedNetworks *self);

/* LagSavedNetwork: "public", "urnetwork", then the user's own. */
const GPtrArray *lag_saved_networks_get_all (LagSavedNetworks *self);
const LagSavedNetwork *lag_saved_networks_find (LagSavedNetworks *self, const char *name);

/* Adds a network, or with `old_name` changes or renames one. Takes text as it was typed: blank
 * means NULL, and a blank name becomes the host's. A built-in network keeps its name and address.
 * Fails with LAG_ERROR_USAGE for a name in use or a bad address, origin or token. */
const LagSavedNetwork *lag_saved_networks_put (LagSavedNetworks *self,
                                               const char *old_name,
                                               const LagSavedNetwork *network,
                                               GError **error);

gboolean lag_saved_networks_remove (LagSavedNetworks *self, const char *name, GError **error);

/* The network for when none is named: "public", unless the build has an origin for URnetwork. */
const char *lag_saved_networks_get_default (void);

/* The one that the app runs on; the default until another is picked. */
const char *lag_saved_networks_get_picked (LagSavedNetworks *self);
gboolean lag_saved_networks_pick (LagSavedNetworks *self, const char *name, GError **error);

/* Accepts the key in lag_error_get_pinned_address() for that host and port. From then on
 * lag_network_open() uses it for an address that has no pin of its own. Removing the last network
 * at that host and port forgets it. */
gboolean lag_saved_networks_remember_pin (LagSavedNetworks *self,
                                          const char *pinned_address,
                                          GError **error);

/* The accepted pin for a lag_address_dup_authority(), or NULL. */
char *lag_saved_networks_dup_pin (LagSavedNetworks *self, const char *authority);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagSavedNetworks, lag_saved_networks_free)

G_END_DECLS
