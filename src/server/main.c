/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include <glib/gi18n.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <syslog.h>

#include "measure/lag-error.h"
#include "server/lag-server-private.h"

#define EXIT_USAGE 2

/* Descriptors that connections must leave for event loops, health checks and files. */
#define RESERVED_DESCRIPTORS 192

typedef struct
{
  char *config_path;
  gboolean describe;
  gboolean version;
  GPtrArray *settings; /* Keys and values in turn, kept until the file has been read. */
} Arguments;

static gboolean
option_cb (const char *option, const char *value, gpointer data, GError **error)
{
  Arguments *arguments = data;
  gboolean negated = g_str_has_prefix (option, "--no-");

  if (value == NULL)
    value = negated ? "false" : "true";
  g_ptr_array_add (arguments->settings, g_strdup (option + strlen (negated ? "--no-" : "--")));
  g_ptr_array_add (arguments->settings, g_strdup (value));

  return TRUE;
}

/* Values stay as bytes, so that a city's name survives the C locale of a service or a container. */
static void
add_key_option (GOptionGroup *group, const LagServerKey *key)
{
  g_autofree char *negation = g_strconcat ("no-", key->name, NULL);
  GOptionEntry entries[3] = {
    { key->name, 0, key->argument != NULL ? G_OPTION_FLAG_FILENAME : G_OPTION_FLAG_NO_ARG,
      G_OPTION_ARG_CALLBACK, option_cb, key->help, key->argument },
  };

  if (key->argument == NULL)
    entries[1] =
        (GOptionEntry){ g_intern_string (negation), 0, G_OPTION_FLAG_NO_ARG | G_OPTION_FLAG_HIDDEN,
                        G_OPTION_ARG_CALLBACK, option_cb };
  g_option_group_add_entries (group, entries);
}

static gboolean
parse_arguments (Arguments *arguments, int argc, char **argv, GError **error)
{
  const GOptionEntry entries[] = {
    { "config", 0, 0, G_OPTION_ARG_FILENAME, &arguments->config_path,
      N_ ("Read options from this file first"), "FILE" },
    { "describe", 0, 0, G_OPTION_ARG_NONE, &arguments->describe,
      N_ ("Print this server’s line for a fleet file, and exit") },
    { "version", 0, 0, G_OPTION_ARG_NONE, &arguments->version, N_ ("Print the version") },
    { NULL },
  };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  GOptionGroup *group = g_option_group_new (NULL, NULL, NULL, arguments, NULL);
  const LagServerKey *key;

  g_option_context_set_summary (context, _ ("Serve Lagsight’s latency and speed tests."));
  g_option_context_set_description (
      context, _ ("An option without a value is turned off by its --no- form, such as --no-udp."));
  g_option_context_set_main_group (context, group);
  g_option_group_set_translation_domain (group, GETTEXT_PACKAGE);
  g_option_group_add_entries (group, entries);
  for (guint i = 0; (key = lag_server_config_get_key (i)) != NULL; i++)
    add_key_option (group, key);

  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;
  if (argc > 1)
    g_set_error (error, LAG_ERROR, LAG_ERROR_USAGE, "\"%s\" is not an option", argv[1]);

  return argc <= 1;
}

static LagServerConfig *
create_config (const Arguments *arguments, GError **error)
{
  g_autoptr (LagServerConfig) config = lag_server_config_new ();
  const char *service_dir = g_getenv ("STATE_DIRECTORY");
  const GPtrArray *settings = arguments->settings;

  config->quiet = FALSE;
  config->state_dir = service_dir != NULL
                          ? g_strdup (service_dir)
                          : g_build_filename (g_get_user_state_dir (), "lagsight-server", NULL);

  if (arguments->config_path != NULL &&
      !lag_server_config_load (config, arguments->config_path, error))
    return NULL;
  for (guint i = 0; i < settings->len; i += 2)
    if (!lag_server_config_set (config, settings->pdata[i], settings->pdata[i + 1], error))
      return NULL;

  return lag_server_config_check (config, error) ? g_steal_pointer (&config) : NULL;
}

/* The usual soft limit of 1024 is there for select(), which nothing here uses. */
static void
claim_descriptors (const LagServer *server)
{
  guint connections = server->config->limits.connections;
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) != 0)
    return;

  limit.rlim_cur = limit.rlim_max;
  setrlimit (RLIMIT_NOFILE, &limit);
  if (limit.rlim_max < (rlim_t) connections + RESERVED_DESCRIPTORS)
    lag_server_log (server, LOG_WARNING,
                    "max-connections is %u, but the process may open only %ju files", connections,
                    (uintmax_t) limit.rlim_max);
}

static void
announce (LagServer *server)
{
  g_autofree char *address = lag_server_dup_address (server, NULL);

  lag_server_log (server, LOG_INFO, "lagsight-server " PACKAGE_VERSION " is listening on port %u",
                  lag_server_get_port (server));
  if (lag_server_get_metrics_port (server) != 0)
    lag_server_log (server, LOG_INFO, "/healthz and /metrics are on port %u",
                    lag_server_get_metrics_port (server));

  if (server->config->coordinator)
    g_print (_ ("Give users this address: %s\n"), address);
  else
    g_print (_ ("Give users the coordinator’s address. This member is at %s\n"), address);
}

static void
reload (LagServer *server)
{
  g_autoptr (GError) error = NULL;

  if (lag_server_reload (server, &error))
    lag_server_log (server, LOG_INFO, "Reloaded");
  else
    lag_server_log (server, LOG_WARNING, "Reloaded all but this, which stays as it was: %s",
                    error->message);
}

static gboolean
serve (const LagServerConfig *config, GError **error)
{
  g_autoptr (LagServer) server = NULL;
  sigset_t signals;
  int received;

  /* The threads inherit the mask, so these reach only sigwait(). A write past a file size limit,
   * or to a log that has gone, must fail and not kill. */
  sigemptyset (&signals);
  sigaddset (&signals, SIGHUP);
  sigaddset (&signals, SIGINT);
  sigaddset (&signals, SIGTERM);
  pthread_sigmask (SIG_BLOCK, &signals, NULL);
  signal (SIGPIPE, SIG_IGN);
  signal (SIGXFSZ, SIG_IGN);

  server = lag_server_start (config, error);
  if (server == NULL)
    return FALSE;

  claim_descriptors (server);
  announce (server);
  while (sigwait (&signals, &received) == 0 && received == SIGHUP)
    reload (server);
  lag_server_log (server, LOG_INFO, "Stopping");

  return TRUE;
}

static gboolean
describe (const LagServerConfig *config, GError **error)
{
  g_autofree char *line = lag_server_describe (config, error);

  /* g_print() would turn the UTF-8 into the locale's encoding. */
  if (line != NULL)
    puts (line);

  return line != NULL;
}

static int
run (Arguments *arguments, int argc, char **argv, GError **error)
{
  g_autoptr (LagServerConfig) config = NULL;

  if (!parse_arguments (arguments, argc, argv, error))
    return EXIT_USAGE;
  if (arguments->version)
    {
      g_print ("lagsight-server " PACKAGE_VERSION "\n");
      return EXIT_SUCCESS;
    }

  config = create_config (arguments, error);
  if (config == NULL)
    return EXIT_USAGE;

  return (arguments->describe ? describe : serve) (config, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) settings = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GError) error = NULL;
  Arguments arguments = { .settings = settings };
  int status;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  status = run (&arguments, argc, argv, &error);
  if (error != NULL)
    g_printerr ("lagsight-server: %s\n", error->message);
  g_free (arguments.config_path);

  return status;
}
