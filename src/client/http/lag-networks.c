/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "client/http/lag-networks.h"

#include <glib/gi18n.h>

#include "client/extender/lag-coordinator.h"
#include "client/http/lag-http-network-private.h"
#include "client/http/lag-public-list-private.h"
#include "client/http/lag-recognise-private.h"
#include "client/http/lag-saved-networks.h"
#include "client/http/lag-settings-private.h"
#include "client/lag-blame.h"
#include "measure/lag-text.h"

#define HTTPS_PORT 443

/* A refusal that takes longer than this leaves no time to try another port. */
#define PROMPT_REFUSAL_MS 900

typedef enum
{
  CHOICE_ADDRESS,
  CHOICE_PUBLIC,
  CHOICE_URNETWORK,
} ChoiceKind;

/* What the options and the saved settings say together. */
typedef struct
{
  ChoiceKind kind;
  char *name;
  LagAddress *address; /* NULL for the public servers. */
  char *origin;
  char *token;
} Choice;

static void
choice_clear (Choice *choice)
{
  g_free (choice->name);
  g_clear_pointer (&choice->address, lag_address_free);
  g_free (choice->origin);
  g_free (choice->token);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Choice, choice_clear)

static const LagSavedNetwork *
find_network (LagSavedNetworks *saved, const char *name, GError **error)
{
  const LagSavedNetwork *network = lag_saved_networks_find (saved, name);
  const GPtrArray *all = lag_saved_networks_get_all (saved);
  g_autofree char *clean = lag_text_clean (name, LAG_NETWORK_NAME_MAX_CHARS);
  g_autoptr (GString) names = g_string_new (NULL);

  if (network != NULL)
    return network;

  for (guint i = 0; i < all->len; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? ", " : "",
                            ((LagSavedNetwork *) all->pdata[i])->name);
  g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "No network is called \"%s\"; there are: %s",
               clean, names->str);

  return NULL;
}

static void
recall_pin (LagSavedNetworks *saved, LagAddress *address)
{
  g_autofree char *authority = lag_address_dup_authority (address);
  g_autofree char *pin = saved != NULL ? lag_saved_networks_dup_pin (saved, authority) : NULL;

  if (address->tls && *address->pin == '\0' && pin != NULL)
    lag_pin_parse (pin, address->pin);
}

static gboolean
choose (const LagOptions *options, LagSavedNetworks *saved, Choice *choice, GError **error)
{
  const char *name =
      options->network != NULL ? options->network : lag_saved_networks_get_default ();
  const LagSavedNetwork typed = { .address = options->server };
  const LagSavedNetwork *network =
      options->server != NULL ? &typed : find_network (saved, name, error);
  const char *address = NULL;
  const char *origin = LAG_DEFAULT_ORIGIN;

  if (network == NULL)
    return FALSE;

  address = network->address;
  if (address == NULL)
    choice->kind =
        g_str_equal (network->name, LAG_NETWORK_PUBLIC) ? CHOICE_PUBLIC : CHOICE_URNETWORK;
  if (choice->kind == CHOICE_URNETWORK)
    {
      address = lag_settings_get_url ("LAGSIGHT_URNETWORK_URL", "https://api.bringyour.com");
      origin = *URNETWORK_ORIGIN != '\0' ? URNETWORK_ORIGIN : origin;
    }

  if (network->origin != NULL)
    origin = network->origin;
  choice->origin = g_strdup (options->origin != NULL ? options->origin : origin);
  choice->token = g_strdup (options->access_token != NULL ? options->access_token : network->token);
  choice->name = g_strdup (options->simulated ? "demo" : network->name);
  if (choice->kind == CHOICE_PUBLIC)
    return TRUE;

  choice->address = lag_address_parse (address, error);
  if (choice->address != NULL && choice->name == NULL)
    choice->name = g_strdup (choice->address->host);

  return choice->address != NULL;
}

/* The file holds accepted keys, so only the demo may run without having read it. */
static gboolean
load_and_choose (const LagOptions *options,
                 LagSavedNetworks **saved,
                 Choice *choice,
                 GError **error)
{
  if (!options->simulated)
    *saved = lag_saved_networks_load (error);

  return (options->simulated || *saved != NULL) && choose (options, *saved, choice, error);
}

/* Whether something answered on the web's port. With a pin for our own port, that is some other
 * server, whose key must not be mistaken for a changed one. */
static gboolean
is_more_telling (const GError *web_cause, const LagAddress *first)
{
  LagErrorCode code = lag_error_get_code (web_cause);

  return *first->pin == '\0' && code != LAG_ERROR_REFUSED && code != LAG_ERROR_TIMEOUT;
}

/* A bare name means our own port, but a web server's name is typed the same way. */
static gboolean
recognise_on_either_port (LagContext *context,
                          LagSavedNetworks *saved,
                          Choice *choice,
                          LagHttpServer **server,
                          GCancellable *cancellable,
                          GError **error)
{
  g_autoptr (LagAddress) web = lag_address_copy (choice->address);
  g_autoptr (GUri) uri = lag_address_dup_uri (web, "");
  g_autoptr (GError) cause = NULL;
  g_autoptr (GError) web_cause = NULL;
  double start_ms = lag_context_now_ms (context);

  recall_pin (saved, choice->address);
  if (lag_recognise (context, choice->address, choice->origin, server, cancellable, &cause))
    return TRUE;

  if (lag_error_get_code (cause) == LAG_ERROR_REFUSED && !web->has_scheme && !web->has_port &&
      lag_context_now_ms (context) - start_ms < PROMPT_REFUSAL_MS)
    {
      web->port = HTTPS_PORT;
      recall_pin (saved, web);
      if (lag_recognise (context, web, choice->origin, server, cancellable, &web_cause))
        {
          lag_address_free (choice->address);
          choice->address = g_steal_pointer (&web);
          return TRUE;
        }
      if (is_more_telling (web_cause, choice->address))
        {
          g_propagate_prefixed_error (error, g_steal_pointer (&web_cause),
                                      "%s. On port %d: ", cause->message, HTTPS_PORT);
          return FALSE;
        }
    }

  lag_blame_proxy (uri, &cause);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

LagNetwork *
lag_network_open (LagContext *context, GCancellable *cancellable, GError **error)
{
  const LagOptions *options = lag_context_get_options (context);
  g_autoptr (LagSavedNetworks) saved = NULL;
  g_autoptr (LagHttpServer) server = NULL;
  g_auto (Choice) choice = { 0 };

  if (!load_and_choose (options, &saved, &choice, error))
    return NULL;
  if (choice.kind == CHOICE_PUBLIC)
    return lag_http_network_new_public (context, choice.origin);

  if (choice.kind == CHOICE_ADDRESS && !options->simulated &&
      !recognise_on_either_port (context, saved, &choice, &server, cancellable, error))
    return NULL;
  if (server != NULL)
    return lag_http_network_new (context, choice.name, server);

  return lag_coordinator_new (context, choice.name, choice.address, choice.origin, choice.token,
                              choice.kind == CHOICE_URNETWORK);
}

static void
list_public_contacts (LagTest test, GPtrArray *lines)
{
  g_autoptr (LagHttpServer) cloudflare = lag_public_list_dup_cloudflare (LAG_DEFAULT_ORIGIN);
  g_autoptr (GUri) list = g_uri_parse (lag_public_list_get_url (), SOUP_HTTP_URI_FLAGS, NULL);

  if (test != LAG_TEST_WORLD && cloudflare != NULL)
    g_ptr_array_add (lines, g_strdup_printf (_ ("%s, Cloudflare’s speed test"),
                                             lag_http_server_get_host (cloudflare)));
  if (list != NULL && g_uri_get_host (list) != NULL)
    g_ptr_array_add (
        lines, g_strdup_printf (_ ("%s, for LibreSpeed’s list of servers"), g_uri_get_host (list)));

  g_ptr_array_add (
      lines,
      g_strdup (
          test == LAG_TEST_WORLD
              ? _ ("Each sponsored server on that list briefly, and eight of them for the test")
              : _ ("Each sponsored server on that list briefly, three of them for pings, and the "
                   "nearest if Cloudflare fails")));
}

GStrv
lag_network_dup_contacts (const LagOptions *options, GError **error)
{
  g_autoptr (LagSavedNetworks) saved = NULL;
  g_auto (Choice) choice = { 0 };
  GPtrArray *lines = NULL;

  if (!load_and_choose (options, &saved, &choice, error))
    return NULL;

  lines = g_ptr_array_new ();
  if (choice.kind == CHOICE_PUBLIC)
    list_public_contacts (options->test, lines);
  else if (choice.kind == CHOICE_URNETWORK)
    {
      g_ptr_array_add (lines,
                       g_strdup_printf (_ ("%s, URnetwork’s coordinator"), choice.address->host));
      g_ptr_array_add (
          lines, g_strdup (_ ("Up to twelve of its servers, which independent providers run")));
    }
  else
    g_ptr_array_add (lines, g_strdup_printf (_ ("%s, and any test servers that it names"),
                                             choice.address->host));
  g_ptr_array_add (lines, NULL);

  return (GStrv) g_ptr_array_free (lines, FALSE);
}
