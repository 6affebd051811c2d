/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "server/io/lag-source.h"

#include <netinet/in.h>

#include "base/lag-error.h"

#define IPV4_SIZE 4
#define IPV6_SIZE 16

typedef struct
{
  const guint8 *bytes;
  gsize size;
} RawAddress;

static RawAddress
unmap (const guint8 *bytes, gsize size)
{
  static const guint8 mapped[IPV6_SIZE - IPV4_SIZE] = { [10] = 0xff, [11] = 0xff };

  if (size == IPV6_SIZE && memcmp (bytes, mapped, sizeof mapped) == 0)
    return (RawAddress){ bytes + sizeof mapped, IPV4_SIZE };

  return (RawAddress){ bytes, size };
}

static RawAddress
raw_from_native (const struct sockaddr_storage *native)
{
  if (native->ss_family == AF_INET)
    return unmap ((const guint8 *) &((const struct sockaddr_in *) native)->sin_addr, IPV4_SIZE);

  return unmap (((const struct sockaddr_in6 *) native)->sin6_addr.s6_addr, IPV6_SIZE);
}

static RawAddress
raw_from_address (GInetAddress *address)
{
  return unmap (g_inet_address_to_bytes (address), g_inet_address_get_native_size (address));
}

static guint64
raw_to_prefix (RawAddress raw)
{
  /* Starting from the size keeps the two families apart. */
  guint64 prefix = raw.size;

  for (gsize i = 0; i < (raw.size == IPV4_SIZE ? 3 : 6); i++)
    prefix = prefix << 8 | raw.bytes[i];

  return prefix;
}

static GInetAddress *
raw_to_address (RawAddress raw)
{
  return g_inet_address_new_from_bytes (raw.bytes, raw.size == IPV4_SIZE ? G_SOCKET_FAMILY_IPV4
                                                                         : G_SOCKET_FAMILY_IPV6);
}

guint64
lag_source_prefix_from_native (const struct sockaddr_storage *native)
{
  return raw_to_prefix (raw_from_native (native));
}

guint64
lag_source_prefix_from_address (GInetAddress *address)
{
  return raw_to_prefix (raw_from_address (address));
}

GInetAddress *
lag_source_address_from_native (const struct sockaddr_storage *native)
{
  return raw_to_address (raw_from_native (native));
}

GInetAddress *
lag_source_parse_address (const char *text)
{
  g_autoptr (GInetAddress) address = g_inet_address_new_from_string (text);

  return address != NULL ? raw_to_address (raw_from_address (address)) : NULL;
}

GInetAddressMask *
lag_source_parse_mask (const char *text, GError **error)
{
  const char *slash = strchr (text, '/');
  /* GLib would take a longer length for 0, which is everyone. */
  gboolean too_long = slash != NULL && g_ascii_strtoull (slash + 1, NULL, 10) > 128;
  GInetAddressMask *mask = too_long ? NULL : g_inet_address_mask_new_from_string (text, NULL);

  if (mask == NULL)
    g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE,
                 "\"%s\" is not a prefix such as 192.0.2.0/24, with every bit after its length 0",
                 text);

  return mask;
}

GPtrArray *
lag_source_parse_masks (GStrv texts, GError **error)
{
  g_autoptr (GPtrArray) masks = g_ptr_array_new_with_free_func (g_object_unref);

  for (guint i = 0; texts != NULL && texts[i] != NULL; i++)
    {
      GInetAddressMask *mask = lag_source_parse_mask (texts[i], error);

      if (mask == NULL)
        return NULL;
      g_ptr_array_add (masks, mask);
    }

  return g_steal_pointer (&masks);
}

gboolean
lag_source_masks_match (GPtrArray *masks, GInetAddress *address)
{
  for (guint i = 0; i < masks->len; i++)
    if (g_inet_address_mask_matches (masks->pdata[i], address))
      return TRUE;

  return FALSE;
}
