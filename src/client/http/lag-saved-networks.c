/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-saved-networks.h"

#include <string.h>

#include "client/lag-files.h"
#include "measure/lag-error.h"
#include "measure/lag-text.h"
#include "wire/lag-address.h"

/* The file has a group for each network and each accepted key. What follows the prefix is a name
 * or an authority, with brackets percent-escaped. Groups and keys that are not known are kept. */
#define FORMAT 1
#define MAIN_GROUP "lagsight"
#define NETWORK_PREFIX "network "
#define SERVER_PREFIX "server "

struct _LagSavedNetworks
{
  char *path;
  GKeyFile *file;
  GPtrArray *networks;
  const char *picked;
};

static void
network_free (LagSavedNetwork *network)
{
  g_free (network->name);
  g_free (network->address);
  g_free (network->origin);
  g_free (network->token);
  g_free (network);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagSavedNetwork, network_free)

static char *
dup_group (const char *prefix, const char *name)
{
  g_autofree char *escaped = g_uri_escape_string (name, " :,()'", TRUE);

  return g_strconcat (prefix, escaped, NULL);
}

/* NULL for a group that is not a network's. */
static char *
dup_network_name (const char *group)
{
  if (!g_str_has_prefix (group, NETWORK_PREFIX))
    return NULL;

  return g_uri_unescape_string (group + strlen (NETWORK_PREFIX), NULL);
}

static char *
dup_unless_blank (const char *text)
{
  g_autofree char *stripped = g_strstrip (g_strdup (text != NULL ? text : ""));

  return *stripped != '\0' ? g_steal_pointer (&stripped) : NULL;
}

static char *
dup_value (GKeyFile *file, const char *group, const char *key)
{
  g_autofree char *value = g_key_file_get_string (file, group, key, NULL);

  return dup_unless_blank (value);
}

static void
set_value (GKeyFile *file, const char *group, const char *key, const char *value)
{
  if (value != NULL)
    g_key_file_set_string (file, group, key, value);
}

static GKeyFile *
read_file (const char *path, GError **error)
{
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) cause = NULL;
  g_autofree char *name = g_filename_display_name (path);

  if (!g_key_file_load_from_file (file, path, G_KEY_FILE_KEEP_COMMENTS, &cause) &&
      !g_error_matches (cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    {
      /* The parser's own message quotes the line, which may hold a token. */
      if (cause->domain == G_KEY_FILE_ERROR)
        g_set_error (error, LAG_ERROR, LAG_ERROR_FORMAT,
                     "%s must hold only [group] and key=value lines, in UTF-8 without a BOM", name);
      else
        g_set_error (error, LAG_ERROR, LAG_ERROR_STORAGE, "Cannot read %s: %s", name,
                     cause->message);
      return NULL;
    }

  if (g_key_file_get_integer (file, MAIN_GROUP, "format", NULL) > FORMAT)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_NEWER_FORMAT, "%s was written by a newer Lagsight",
                   name);
      return NULL;
    }

  return g_steal_pointer (&file);
}

static void
list_network (LagSavedNetworks *self, const char *group, const char *name, char *address)
{
  LagSavedNetwork *network = g_new (LagSavedNetwork, 1);

  network->name = lag_text_clean (name, LAG_NETWORK_NAME_MAX_CHARS);
  network->address = address;
  network->origin = dup_value (self->file, group, "origin");
  network->token = dup_value (self->file, group, "token");
  g_ptr_array_add (self->networks, network);
}

static gboolean
reload (LagSavedNetworks *self, GError **error)
{
  GKeyFile *file = read_file (self->path, error);
  g_autofree char *picked = NULL;
  g_auto (GStrv) groups = NULL;
  const LagSavedNetwork *found = NULL;

  if (file == NULL)
    return FALSE;

  g_clear_pointer (&self->file, g_key_file_unref);
  self->file = file;
  g_ptr_array_set_size (self->networks, 0);
  list_network (self, NETWORK_PREFIX LAG_NETWORK_PUBLIC, LAG_NETWORK_PUBLIC, NULL);
  list_network (self, NETWORK_PREFIX LAG_NETWORK_URNETWORK, LAG_NETWORK_URNETWORK, NULL);

  groups = g_key_file_get_groups (file, NULL);
  for (guint i = 0; groups[i] != NULL; i++)
    {
      g_autofree char *name = dup_network_name (groups[i]);
      g_autofree char *address = dup_value (file, groups[i], "address");

      if (name != NULL && address != NULL && lag_saved_networks_find (self, name) == NULL)
        list_network (self, groups[i], name, g_steal_pointer (&address));
    }

  picked = dup_value (file, MAIN_GROUP, "picked");
  found = picked != NULL ? lag_saved_networks_find (self, picked) : NULL;
  self->picked = found != NULL ? found->name : lag_saved_networks_get_default ();

  return TRUE;
}

/* Reading back afterwards also undoes a change that could not be saved. */
static gboolean
commit (LagSavedNetworks *self, GError **error)
{
  gboolean saved;

  g_key_file_set_integer (self->file, MAIN_GROUP, "format", FORMAT);
  saved = lag_files_save_keys (self->path, self->file, error);

  return reload (self, saved ? error : NULL) && saved;
}

LagSavedNetworks *
lag_saved_networks_load (GError **error)
{
  g_autoptr (LagSavedNetworks) self = g_new0 (LagSavedNetworks, 1);

  self->path = g_build_filename (g_get_user_config_dir (), "lagsight", "networks.ini", NULL);
  self->networks = g_ptr_array_new_with_free_func ((GDestroyNotify) network_free);

  return reload (self, error) ? g_steal_pointer (&self) : NULL;
}

void
lag_saved_networks_free (LagSavedNetworks *self)
{
  g_clear_pointer (&self->file, g_key_file_unref);
  g_ptr_array_unref (self->networks);
  g_free (self->path);
  g_free (self);
}

const GPtrArray *
lag_saved_networks_get_all (LagSavedNetworks *self)
{
  return self->networks;
}

static char *
dup_name_key (const char *name)
{
  g_autofree char *clean = lag_text_clean (name, LAG_NETWORK_NAME_MAX_CHARS);
  g_autofree char *folded = g_utf8_casefold (clean, -1);

  return g_utf8_normalize (folded, -1, G_NORMALIZE_DEFAULT);
}

const LagSavedNetwork *
lag_saved_networks_find (LagSavedNetworks *self, const char *name)
{
  g_autofree char *wanted = dup_name_key (name);

  for (guint i = 0; i < self->networks->len; i++)
    {
      const LagSavedNetwork *network = self->networks->pdata[i];
      g_autofree char *key = dup_name_key (network->name);

      if (g_str_equal (key, wanted))
        return network;
    }

  return NULL;
}

/* `name` may be one that was lent, and that reloading frees. */
static const LagSavedNetwork *
reload_and_find (LagSavedNetworks *self, const char *name, GError **error)
{
  g_autofree char *wanted = lag_text_clean (name, LAG_NETWORK_NAME_MAX_CHARS);
  const LagSavedNetwork *network = NULL;

  if (!reload (self, error))
    return NULL;

  network = lag_saved_networks_find (self, wanted);
  if (network == NULL)
    g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "No network is called \"%s\"", wanted);

  return network;
}

static gboolean
check_header_value (const char *value, const char *what, GError **error)
{
  for (const char *c = value; c != NULL && *c != '\0'; c++)
    if (!g_ascii_isgraph (*c))
      {
        g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE,
                     "%s must be plain ASCII on one line, without spaces", what);
        return FALSE;
      }

  return TRUE;
}

static LagSavedNetwork *
tidy (const LagSavedNetwork *typed, GError **error)
{
  g_autoptr (LagSavedNetwork) network = g_new0 (LagSavedNetwork, 1);
  g_autofree char *name = lag_text_clean (typed->name, LAG_NETWORK_NAME_MAX_CHARS);

  network->name = dup_unless_blank (name);
  network->address = dup_unless_blank (typed->address);
  network->origin = dup_unless_blank (typed->origin);
  network->token = dup_unless_blank (typed->token);

  if (!check_header_value (network->origin, "An origin", error) ||
      !check_header_value (network->token, "An access token", error))
    return NULL;

  return g_steal_pointer (&network);
}

static gboolean
settle_name_and_address (LagSavedNetworks *self,
                         LagSavedNetwork *network,
                         const LagSavedNetwork *old,
                         GError **error)
{
  g_autoptr (LagAddress) address = NULL;
  const LagSavedNetwork *namesake = NULL;

  if (old != NULL && old->address == NULL)
    {
      g_clear_pointer (&network->address, g_free);
      g_free (network->name);
      network->name = g_strdup (old->name);
      return TRUE;
    }

  address = lag_address_parse (network->address != NULL ? network->address : "", error);
  if (address == NULL)
    return FALSE;

  g_free (network->address);
  network->address = lag_address_to_string (address);
  if (network->name == NULL)
    network->name = lag_text_clean (address->host, LAG_NETWORK_NAME_MAX_CHARS);

  namesake = lag_saved_networks_find (self, network->name);
  if (namesake != NULL && namesake != old)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "A network is already called \"%s\"",
                   namesake->name);
      return FALSE;
    }

  return TRUE;
}

/* A group that was written by hand need not be spelled as dup_group() would. */
static void
remove_network (LagSavedNetworks *self, const LagSavedNetwork *network)
{
  g_auto (GStrv) groups = g_key_file_get_groups (self->file, NULL);

  for (guint i = 0; groups[i] != NULL; i++)
    {
      g_autofree char *name = dup_network_name (groups[i]);

      if (name != NULL && lag_saved_networks_find (self, name) == network)
        g_key_file_remove_group (self->file, groups[i], NULL);
    }
}

const LagSavedNetwork *
lag_saved_networks_put (LagSavedNetworks *self,
                        const char *old_name,
                        const LagSavedNetwork *network,
                        GError **error)
{
  g_autoptr (LagSavedNetwork) new = tidy (network, error);
  const LagSavedNetwork *old = NULL;
  g_autofree char *group = NULL;

  if (new == NULL)
    return NULL;
  if (old_name != NULL)
    old = reload_and_find (self, old_name, error);
  if (old_name != NULL ? old == NULL : !reload (self, error))
    return NULL;
  if (!settle_name_and_address (self, new, old, error))
    return NULL;

  if (old != NULL)
    remove_network (self, old);
  if (old != NULL && g_str_equal (old->name, self->picked))
    set_value (self->file, MAIN_GROUP, "picked", new->name);

  group = dup_group (NETWORK_PREFIX, new->name);
  set_value (self->file, group, "address", new->address);
  set_value (self->file, group, "origin", new->origin);
  set_value (self->file, group, "token", new->token);

  return commit (self, error) ? lag_saved_networks_find (self, new->name) : NULL;
}

static char *
dup_authority (const LagSavedNetwork *network)
{
  g_autoptr (LagAddress) address =
      network->address != NULL ? lag_address_parse (network->address, NULL) : NULL;

  return address != NULL ? lag_address_dup_authority (address) : NULL;
}

gboolean
lag_saved_networks_remove (LagSavedNetworks *self, const char *name, GError **error)
{
  const LagSavedNetwork *network = reload_and_find (self, name, error);
  g_autofree char *authority = NULL;
  guint users = 0;

  if (network == NULL)
    return FALSE;
  if (network->address == NULL)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "\"%s\" is built in and cannot be removed",
                   network->name);
      return FALSE;
    }

  authority = dup_authority (network);
  for (guint i = 0; i < self->networks->len && authority != NULL; i++)
    {
      g_autofree char *other = dup_authority (self->networks->pdata[i]);

      users += g_strcmp0 (other, authority) == 0;
    }
  if (users == 1)
    {
      g_autofree char *group = dup_group (SERVER_PREFIX, authority);

      g_key_file_remove_group (self->file, group, NULL);
    }
  if (g_str_equal (network->name, self->picked))
    g_key_file_remove_key (self->file, MAIN_GROUP, "picked", NULL);
  remove_network (self, network);

  return commit (self, error);
}

const char *
lag_saved_networks_get_default (void)
{
  return *URNETWORK_ORIGIN != '\0' ? LAG_NETWORK_URNETWORK : LAG_NETWORK_PUBLIC;
}

const char *
lag_saved_networks_get_picked (LagSavedNetworks *self)
{
  return self->picked;
}

gboolean
lag_saved_networks_pick (LagSavedNetworks *self, const char *name, GError **error)
{
  const LagSavedNetwork *network = reload_and_find (self, name, error);

  if (network == NULL)
    return FALSE;

  set_value (self->file, MAIN_GROUP, "picked", network->name);

  return commit (self, error);
}

gboolean
lag_saved_networks_remember_pin (LagSavedNetworks *self, const char *pinned_address, GError **error)
{
  g_autoptr (LagAddress) address = lag_address_parse (pinned_address, error);
  g_autofree char *authority = NULL;
  g_autofree char *group = NULL;

  if (address == NULL || !reload (self, error))
    return FALSE;

  authority = lag_address_dup_authority (address);
  group = dup_group (SERVER_PREFIX, authority);
  set_value (self->file, group, "pin", address->pin);

  return commit (self, error);
}

char *
lag_saved_networks_dup_pin (LagSavedNetworks *self, const char *authority)
{
  g_autofree char *group = dup_group (SERVER_PREFIX, authority);

  return dup_value (self->file, group, "pin");
}
