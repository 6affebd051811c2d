/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-settings-private.h"

const char *
lag_settings_get_url (const char *variable, const char *real_url)
{
  const char *url = g_getenv (variable);

  return url != NULL && *url != '\0' ? url : real_url;
}
