/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "mock.h"

#include <string.h>

#include "client/transport/lag-deadline.h"
#include "wire/lag-frame.h"

#define SLOW_STEP_MS 5
#define TLS_HANDSHAKE 0x16

struct _Mock
{
  GSocketListener *listener;
  GCancellable *cancellable;
  GThread *acceptor;
  GThreadPool *players;
  guint16 port;
  char *url;
  GMutex lock;
  GHashTable *routes; /* A GPtrArray of scripts for each prefix. */
  GString *heard;
  GCancellable *sipped;
};

typedef struct
{
  Mock *mock;
  GInputStream *input;
  GOutputStream *output;
  GString *request;
  LagFrameReader reader;
} Player;

static char *
expand (Mock *self, const char *text)
{
  g_autofree char *port = g_strdup_printf ("%u", self->port);
  GString *expanded = g_string_new (text);

  g_string_replace (expanded, "PORT", port, 0);
  return g_strdelimit (g_string_free (expanded, FALSE), "'", '"');
}

static void
hear (Mock *self, const char *text)
{
  g_mutex_lock (&self->lock);
  g_string_append (self->heard, text);
  g_mutex_unlock (&self->lock);
}

static gboolean
put (Player *player, gconstpointer data, gsize size)
{
  return g_output_stream_write_all (player->output, data, size, NULL, player->mock->cancellable,
                                    NULL);
}

static gboolean
get (Player *player, gpointer data, gsize size)
{
  return g_input_stream_read (player->input, data, size, player->mock->cancellable, NULL) > 0;
}

/* A request's body is JSON, which ends where its braces balance. */
static gboolean
read_request (Player *player)
{
  int depth = 0;
  char byte;

  while (!g_str_has_suffix (player->request->str, "\r\n\r\n") &&
         *player->request->str != TLS_HANDSHAKE && get (player, &byte, 1))
    g_string_append_c (player->request, byte);

  while (g_str_has_prefix (player->request->str, "POST") && get (player, &byte, 1))
    {
      g_string_append_c (player->request, byte);
      depth += (byte == '{') - (byte == '}');
      if (depth == 0)
        break;
    }

  hear (player->mock, player->request->str);
  return player->request->len > 0;
}

static void
await_message (Player *player, const char *wanted)
{
  for (guint8 byte; get (player, &byte, 1);)
    {
      g_autofree char *text = NULL;
      guint8 *data = &byte;
      gsize size = 1;
      LagFramePiece piece;

      if (lag_frame_reader_next_message (&player->reader, &data, &size, &piece) != LAG_FRAME_PIECE)
        continue;

      text = g_strndup ((const char *) piece.data, piece.size);
      hear (player->mock, text);
      if (strstr (text, wanted) != NULL)
        return;
    }
}

static char *
dup_upgrade (const char *request)
{
  const char *field = strstr (request, "Sec-WebSocket-Key: ") + strlen ("Sec-WebSocket-Key: ");
  g_autofree char *key = g_strndup (field, strcspn (field, "\r"));
  g_autofree char *accept_key = lag_frame_dup_accept_key (key);

  return g_strdup_printf ("HTTP/1.1 101 OK\r\nSec-WebSocket-Accept: %s\r\n\r\n", accept_key);
}

static void
play_step (Player *player, const char *step)
{
  GCancellable *cancellable = player->mock->cancellable;
  const char *argument = strchr (step, ' ') != NULL ? strchr (step, ' ') + 1 : "";
  g_autoptr (GByteArray) frame = g_byte_array_new ();
  g_autofree char *text = NULL;
  guint8 block[1024] = { 0 };

  if (g_str_has_prefix (step, "json "))
    text = g_strdup_printf ("HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s", strlen (argument),
                            argument);
  else if (g_str_has_prefix (step, "raw "))
    text = g_strdup (argument);
  else if (g_str_equal (step, "upgrade"))
    text = dup_upgrade (player->request->str);
  else if (g_str_has_prefix (step, "send "))
    lag_frame_append (frame, LAG_OPCODE_TEXT, argument, strlen (argument), FALSE);
  else if (g_str_has_prefix (step, "close "))
    lag_frame_append_close (frame, g_ascii_strtoull (argument, NULL, 10), NULL, FALSE);
  else if (g_str_has_prefix (step, "await "))
    await_message (player, argument);
  else if (g_str_has_prefix (step, "pour "))
    for (guint64 left = g_ascii_strtoull (argument, NULL, 10);
         left > 0 && put (player, block, sizeof block); left--)
      lag_deadline_sleep (SLOW_STEP_MS, cancellable);
  else if (g_str_equal (step, "sip"))
    for (; get (player, block, sizeof block); lag_deadline_sleep (SLOW_STEP_MS, cancellable))
      g_cancellable_cancel (player->mock->sipped);
  else if (g_str_equal (step, "join"))
    lag_deadline_sleep (-1, player->mock->sipped);
  else if (g_str_equal (step, "stay"))
    lag_deadline_sleep (-1, cancellable);
  else
    g_error ("Unknown step: %s", step);

  if (text != NULL)
    put (player, text, strlen (text));
  if (frame->len > 0)
    put (player, frame->data, frame->len);
}

static char *
take_script (Mock *self, const char *request)
{
  char *script = NULL;
  GHashTableIter iter;
  const char *prefix;
  GPtrArray *scripts;

  g_mutex_lock (&self->lock);
  g_hash_table_iter_init (&iter, self->routes);
  while (script == NULL &&
         g_hash_table_iter_next (&iter, (gpointer *) &prefix, (gpointer *) &scripts))
    if (g_str_has_prefix (request, prefix))
      script =
          scripts->len > 1 ? g_ptr_array_steal_index (scripts, 0) : g_strdup (scripts->pdata[0]);
  g_mutex_unlock (&self->lock);

  return script != NULL ? script : g_strdup ("raw HTTP/1.1 404 Not Found\r\n\r\n");
}

static void
play (gpointer data, gpointer user_data)
{
  g_autoptr (GIOStream) stream = data;
  g_autoptr (GString) request = g_string_new (NULL);
  Player player = { user_data, g_io_stream_get_input_stream (stream),
                    g_io_stream_get_output_stream (stream), request };
  g_autofree char *script = NULL;
  g_auto (GStrv) steps = NULL;

  if (!read_request (&player))
    return;

  script = take_script (player.mock, request->str);
  steps = g_strsplit (script, "|", -1);
  lag_frame_reader_init (&player.reader, TRUE, LAG_WIRE_MAX_CLIENT_MESSAGE);
  for (char **step = steps; *step != NULL; step++)
    play_step (&player, *step);
  lag_frame_reader_clear (&player.reader);
}

static gpointer
accept_thread (gpointer data)
{
  Mock *self = data;
  GSocketConnection *connection;

  while ((connection = g_socket_listener_accept (self->listener, NULL, self->cancellable, NULL)) !=
         NULL)
    g_thread_pool_push (self->players, connection, NULL);

  return NULL;
}

Mock *
mock_new (void)
{
  Mock *self = g_new0 (Mock, 1);
  g_autoptr (GSocketAddress) any_port = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;

  self->listener = g_socket_listener_new ();
  g_assert_true (g_socket_listener_add_address (self->listener, any_port, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &bound, NULL));
  self->port = g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));
  self->url = expand (self, "http://127.0.0.1:PORT");
  self->cancellable = g_cancellable_new ();
  self->sipped = g_cancellable_new ();
  self->routes =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);
  self->heard = g_string_new (NULL);
  g_mutex_init (&self->lock);

  mock_on (self, "POST /lag/session",
           "json {'by_client_jwt':'guest-1','expires_at':'2100-01-01T00:00:00Z'}", NULL);
  mock_on (self, "GET /lag/extenders",
           "json {'extenders':[{'extender_id':'a','host':'127.0.0.1:PORT'}]}", NULL);
  mock_on (
      self, "POST /lag/track",
      "json {'track_id':'t','tickets':[{'position':0,'ticket':'a.b.c','host':'127.0.0.1:PORT'}]}",
      NULL);
  mock_on (self, "OPTIONS", "raw HTTP/1.1 204 No Content\r\n\r\n", NULL);

  self->players = g_thread_pool_new (play, self, -1, FALSE, NULL);
  self->acceptor = g_thread_new ("mock", accept_thread, self);
  return self;
}

void
mock_free (Mock *self)
{
  g_cancellable_cancel (self->cancellable);
  g_cancellable_cancel (self->sipped);
  g_thread_join (self->acceptor);
  g_thread_pool_free (self->players, FALSE, TRUE);
  g_socket_listener_close (self->listener);
  g_object_unref (self->listener);
  g_object_unref (self->cancellable);
  g_object_unref (self->sipped);
  g_hash_table_unref (self->routes);
  g_string_free (self->heard, TRUE);
  g_mutex_clear (&self->lock);
  g_free (self->url);
  g_free (self);
}

guint16
mock_get_port (Mock *self)
{
  return self->port;
}

const char *
mock_get_url (Mock *self)
{
  return self->url;
}

void
mock_on (Mock *self, const char *prefix, const char *script, ...)
{
  GPtrArray *scripts = g_ptr_array_new_with_free_func (g_free);
  va_list more;

  va_start (more, script);
  for (; script != NULL; script = va_arg (more, const char *))
    g_ptr_array_add (scripts, expand (self, script));
  va_end (more);

  g_mutex_lock (&self->lock);
  g_hash_table_insert (self->routes, (gpointer) prefix, scripts);
  g_mutex_unlock (&self->lock);
}

guint
mock_count (Mock *self, const char *text)
{
  g_autofree char *wanted = expand (self, text);
  guint count = 0;

  g_mutex_lock (&self->lock);
  for (const char *found = self->heard->str; (found = strstr (found, wanted)) != NULL; found++)
    count++;
  g_mutex_unlock (&self->lock);

  return count;
}
