/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#include "config.h"

#include "store/lag-database-private.h"

#include <gio/gio.h>
#include <math.h>

#include "measure/lag-document.h"

#define APPLICATION_ID 0x4C616773 /* "Lags" */
#define BUSY_TIMEOUT_MS 10000

/* A run's summary is apart from its document, so that listing reads no document. Ids are never
 * used twice, since scripts keep them. */
static const char schema[] =
    "CREATE TABLE IF NOT EXISTS runs ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, label TEXT, test TEXT NOT NULL, status TEXT NOT NULL,"
    "  started_unix_ms INTEGER NOT NULL, simulated INTEGER NOT NULL, lan INTEGER NOT NULL,"
    "  counts INTEGER NOT NULL, network TEXT, connection TEXT, host TEXT, grade TEXT,"
    "  idle_ms REAL, added_ms REAL, down_mbps REAL, up_mbps REAL,"
    "  down_added_ms REAL, up_added_ms REAL, down_shaper_mbps REAL, up_shaper_mbps REAL,"
    "  down_line_mbps REAL, up_line_mbps REAL);"
    "CREATE TABLE IF NOT EXISTS documents ("
    "  run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, json BLOB NOT NULL);"
    "CREATE TABLE IF NOT EXISTS chunks ("
    "  run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,"
    "  start_ms REAL NOT NULL, end_ms REAL NOT NULL, json BLOB NOT NULL);"
    "CREATE INDEX IF NOT EXISTS chunks_by_time ON chunks (run, start_ms);"
    "PRAGMA application_id = " G_STRINGIFY (APPLICATION_ID) ";"
                                                            "PRAGMA user_version = " G_STRINGIFY (
                                                                LAG_SCHEMA_VERSION) ";";

static gboolean
fail (sqlite3 *db, GError **error)
{
  int code = sqlite3_errcode (db);
  gboolean damaged = code == SQLITE_NOTADB || code == SQLITE_CORRUPT;
  const char *path = sqlite3_db_filename (db, "main");

  g_set_error (error, LAG_ERROR, damaged ? LAG_ERROR_FORMAT : LAG_ERROR_STORAGE, "%s: %s",
               path != NULL ? path : "The history", sqlite3_errmsg (db));
  return FALSE;
}

gboolean
lag_database_exec (sqlite3 *db, const char *sql, GError **error)
{
  return sqlite3_exec (db, sql, NULL, NULL, NULL) == SQLITE_OK || fail (db, error);
}

sqlite3_stmt *
lag_database_prepare (sqlite3 *db, GError **error, const char *sql, const char *types, ...)
{
  sqlite3_stmt *statement = NULL;
  va_list arguments;

  if (sqlite3_prepare_v2 (db, sql, -1, &statement, NULL) != SQLITE_OK)
    {
      fail (db, error);
      return NULL;
    }

  va_start (arguments, types);
  for (int i = 0; types[i] != '\0'; i++)
    {
      if (types[i] == 'i')
        sqlite3_bind_int64 (statement, i + 1, va_arg (arguments, gint64));
      else if (types[i] == 'd')
        sqlite3_bind_double (statement, i + 1, va_arg (arguments, double));
      else if (types[i] == 's')
        sqlite3_bind_text (statement, i + 1, va_arg (arguments, const char *), -1, SQLITE_STATIC);
      else
        {
          GBytes *bytes = va_arg (arguments, GBytes *);

          sqlite3_bind_blob64 (statement, i + 1, g_bytes_get_data (bytes, NULL),
                               g_bytes_get_size (bytes), SQLITE_STATIC);
        }
    }
  va_end (arguments);

  return statement;
}

gboolean
lag_database_step (sqlite3_stmt *statement, GError **error)
{
  int code = sqlite3_step (statement);

  if (code != SQLITE_ROW && code != SQLITE_DONE)
    return fail (sqlite3_db_handle (statement), error);

  return code == SQLITE_ROW;
}

gboolean
lag_database_finish (sqlite3_stmt *statement, GError **error)
{
  g_autoptr (sqlite3_stmt) owned = statement;

  return owned != NULL &&
         (sqlite3_step (owned) == SQLITE_DONE || fail (sqlite3_db_handle (owned), error));
}

double
lag_database_get_double (sqlite3_stmt *statement, int column)
{
  if (sqlite3_column_type (statement, column) == SQLITE_NULL)
    return (double) NAN;

  return sqlite3_column_double (statement, column);
}

const char *
lag_database_get_text (sqlite3_stmt *statement, int column)
{
  return (const char *) sqlite3_column_text (statement, column);
}

static GInputStream *
convert (GConverter *converter, gconstpointer data, gsize size)
{
  g_autoptr (GInputStream) source = g_memory_input_stream_new_from_data (data, (gssize) size, NULL);

  return g_converter_input_stream_new (source, converter);
}

GBytes *
lag_database_pack (const char *text)
{
  g_autoptr (GZlibCompressor) zlib = g_zlib_compressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB, 3);
  g_autoptr (GInputStream) input = convert (G_CONVERTER (zlib), text, strlen (text));
  g_autoptr (GOutputStream) output = g_memory_output_stream_new_resizable ();

  g_output_stream_splice (output, input, G_OUTPUT_STREAM_SPLICE_CLOSE_TARGET, NULL, NULL);

  return g_memory_output_stream_steal_as_bytes (G_MEMORY_OUTPUT_STREAM (output));
}

char *
lag_database_unpack (sqlite3_stmt *statement, int column, GError **error)
{
  g_autoptr (GZlibDecompressor) zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  gconstpointer blob = sqlite3_column_blob (statement, column);
  g_autoptr (GInputStream) input =
      convert (G_CONVERTER (zlib), blob, (gsize) sqlite3_column_bytes (statement, column));
  g_autoptr (GString) text = g_string_new (NULL);
  char block[16384];
  gssize size;

  while ((size = g_input_stream_read (input, block, sizeof block, NULL, NULL)) > 0 &&
         text->len <= LAG_DOCUMENT_MAX_BYTES)
    g_string_append_len (text, block, size);

  if (size != 0)
    {
      g_set_error_literal (error, LAG_ERROR, LAG_ERROR_FORMAT, "The saved run is damaged");
      return NULL;
    }

  return g_string_free (g_steal_pointer (&text), FALSE);
}

/* Sets *empty for a file that has no schema yet. */
static gboolean
check_schema (sqlite3 *db, const char *path, gboolean *empty, GError **error)
{
  g_autoptr (sqlite3_stmt) row = lag_database_prepare (
      db, error,
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
      " FROM pragma_application_id, pragma_user_version",
      "");

  if (row == NULL || !lag_database_step (row, error))
    return FALSE;

  *empty = sqlite3_column_int (row, 2) == 0;
  if (!*empty && sqlite3_column_int (row, 0) != APPLICATION_ID)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_FORMAT, "%s is not a Lagsight history", path);
      return FALSE;
    }

  if (sqlite3_column_int (row, 1) > LAG_SCHEMA_VERSION)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_NEWER_FORMAT,
                   "%s has schema version %d, and this Lagsight knows up to %d", path,
                   sqlite3_column_int (row, 1), LAG_SCHEMA_VERSION);
      return FALSE;
    }

  return TRUE;
}

sqlite3 *
lag_database_open (const char *path, GError **error)
{
  g_autoptr (sqlite3) db = NULL;
  gboolean empty;

  if (sqlite3_open (path, &db) != SQLITE_OK)
    {
      g_set_error (error, LAG_ERROR, LAG_ERROR_STORAGE, "%s: %s", path, sqlite3_errmsg (db));
      return NULL;
    }

  sqlite3_busy_timeout (db, BUSY_TIMEOUT_MS);
  if (!check_schema (db, path, &empty, error) ||
      !lag_database_exec (db, "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON", error))
    return NULL;

  if (empty && !(lag_database_exec (db, "BEGIN IMMEDIATE", error) &&
                 lag_database_exec (db, schema, error) && lag_database_exec (db, "COMMIT", error)))
    return NULL;

  return g_steal_pointer (&db);
}
