/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "store/lag-history.h"

G_BEGIN_DECLS

/* A RUN operand: an id, "last", or the path of a JSON result. */

LagRecording *lag_operand_load (const char *run, GError **error);
char *lag_operand_dup_document (const char *run, gsize *length, GError **error);

/* Opens the history and finds a saved run's id. A path is LAG_ERROR_USAGE here. */
LagHistory *lag_operand_open_saved (const char *run, gint64 *id, GError **error);

/* As lag_operand_load(), but a saved monitor has all its raw pings in place of its roll-ups. */
LagRecording *lag_operand_load_raw (const char *run, GError **error);

/* A LABEL, without control characters. One that is too long is LAG_ERROR_USAGE. */
char *lag_operand_dup_label (const char *text, GError **error);

G_END_DECLS
