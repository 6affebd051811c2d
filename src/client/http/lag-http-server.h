/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "base/lag-json.h"
#include "client/transport/lag-connection.h"
#include "client/transport/lag-fetch.h"

G_BEGIN_DECLS

/* What the head of a request and of its reply are booked as against the data limit. */
#define LAG_HTTP_EXCHANGE_BYTES 640

/* An upload that fits the 1 MiB that web servers allow by default. */
#define LAG_HTTP_SMALL_UPLOAD_BYTES 1024000

/* LibreSpeed's Rust backend 1.4.0 reads a body in whole KiB, and waits for the rest of the last. */
#define LAG_HTTP_UPLOAD_UNIT_BYTES 1024

typedef enum
{
  LAG_HTTP_LIBRESPEED,
  LAG_HTTP_CLOUDFLARE,
  LAG_HTTP_RESPONSIVENESS,
} LagHttpKind;

/* A plain HTTP server: three URLs and how to ask for them. Filled in once, then shared. */
typedef struct
{
  LagHttpKind kind;
  char *id;   /* The same from run to run; refusals are kept under it. */
  char *name; /* As its list calls it, or NULL. */
  GUri *small;
  GUri *large;
  GUri *upload;
  GUri *whoami; /* Tells the public address; may be NULL. */
  GUri *
      admission; /* Only a lagsight-server has it: its configuration, which tells if it has room. */
  char *pin;
  char *origin;
  gboolean third_party;
  GSocketAddress *remote; /* Where to connect instead of the URLs' host, or NULL. */
  int small_uploads;      /* Atomic, and set later: it has answered 413 to a larger upload. */
  int only_http2;         /* Likewise: it has failed over HTTP/1.1, and answered over HTTP/2. */
} LagHttpServer;

LagHttpServer *lag_http_server_new (LagHttpKind kind, const char *id, const char *origin);
LagHttpServer *lag_http_server_ref (LagHttpServer *self);
void lag_http_server_unref (LagHttpServer *self);

/* Sets the URLs from paths under `base`, or from whole URLs when that is NULL. `whoami` may be
 * NULL. Returns FALSE unless the others are http or https URLs on one host and port. */
gboolean lag_http_server_set_urls (LagHttpServer *self,
                                   const char *base,
                                   const char *small,
                                   const char *large,
                                   const char *upload,
                                   const char *whoami);

LagHttpServer *
lag_http_server_new_cloudflare (const char *base, const char *id, const char *origin);

/* From the draft's configuration, which came from `host`. */
LagHttpServer *lag_http_server_new_responsiveness (JsonObject *configuration,
                                                   const char *host,
                                                   const char *id,
                                                   const char *origin,
                                                   GError **error);

/* The routes of a lagsight-server, which has them only with --responsiveness. */
LagHttpServer *lag_http_server_new_member (const LagAddress *address, const char *origin);

const char *lag_http_server_get_host (const LagHttpServer *self);

/* How to connect to it. `remote` may be NULL. */
LagTarget
lag_http_server_get_target (const LagHttpServer *self, LagDialUse use, GSocketAddress *remote);

/* The size nearest to `wanted` that one request may move, and not above it if that can be helped.
 * 0 means that the server chooses. */
gsize lag_http_server_fit_size (const LagHttpServer *self, LagDirection direction, gsize wanted);

/* Each sends a request's head. An upload's body is for the caller to write. */
gboolean lag_http_server_send_ping (const LagHttpServer *self,
                                    LagConnection *connection,
                                    GCancellable *cancellable,
                                    GError **error);
gboolean lag_http_server_send_load (const LagHttpServer *self,
                                    LagConnection *connection,
                                    LagDirection direction,
                                    gsize size,
                                    GCancellable *cancellable,
                                    GError **error);

/* The same ping beside a load; see lag_connection_request_aside(). */
gboolean
lag_http_server_send_ping_aside (const LagHttpServer *self, LagConnection *connection, double tag);

/* lag_http_refusal_check_status(), with what a lagsight-server means by a status. */
gboolean lag_http_server_check_status (const LagHttpServer *self,
                                       guint status,
                                       SoupMessageHeaders *headers,
                                       GError **error);

/* Blocks until a server that has `admission` has said whether a load could run now. */
gboolean lag_http_server_ask_admission (const LagHttpServer *self,
                                        LagContext *context,
                                        GCancellable *cancellable,
                                        GError **error);

/* A short reply that is being read; start with it zeroed. */
typedef struct
{
  SoupMessageHeaders *headers;
  guint status;
  double arrived_ms;
  gsize body_bytes;
  gboolean is_page; /* The body looks like HTML. */
} LagHttpReply;

void lag_http_reply_clear (LagHttpReply *self);

/* Reads to the end of the body, and fails for a status outside 2xx. On a watched connection, call
 * it again after G_IO_ERROR_WOULD_BLOCK. */
gboolean lag_http_reply_read (LagHttpReply *self,
                              LagContext *context,
                              const LagHttpServer *server,
                              LagConnection *connection,
                              GCancellable *cancellable,
                              GError **error);

/* The round trip of the ping that a whole reply answers, less the time that the server says it
 * took. Fails when a web page came instead. */
gboolean lag_http_reply_time_ping (const LagHttpReply *self,
                                   const LagHttpServer *server,
                                   double sent_ms,
                                   double *rtt_ms,
                                   GError **error);

/* Connects and pings once, blocking. `remote` and `rtt_ms` may be NULL. */
LagConnection *lag_http_server_greet (LagHttpServer *self,
                                      LagContext *context,
                                      GSocketAddress *remote,
                                      double *rtt_ms,
                                      GCancellable *cancellable,
                                      GError **error);

/* The address that the server sees us at, or NULL. */
GInetAddress *lag_http_server_ask_address (const LagHttpServer *self,
                                           LagContext *context,
                                           GCancellable *cancellable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (LagHttpServer, lag_http_server_unref)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (LagHttpReply, lag_http_reply_clear)

G_END_DECLS
