/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* A run as a file that is the same in every locale. Any thread may export. */

typedef enum
{
  LAG_EXPORT_JSON,
  LAG_EXPORT_CSV,
  LAG_EXPORT_PNG,
  LAG_EXPORT_SVG,
  LAG_EXPORT_PDF,
  LAG_N_EXPORT_FORMATS
} LagExportFormat;

/* Goes by the ending, in either case. Fails with LAG_ERROR_USAGE. */
gboolean lag_export_format_from_path (const char *path, LagExportFormat *format, GError **error);

/* The file is replaced whole or not at all. Fails with LAG_ERROR_STORAGE. */
gboolean lag_export_write (LagRecording *recording,
                           LagExportFormat format,
                           const char *path,
                           GError **error);

G_END_DECLS
