/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

G_BEGIN_DECLS

/* How busy this process and this computer have been between two readings. */
typedef struct _LagCpuMeter LagCpuMeter;

LagCpuMeter *lag_cpu_meter_new (void);
void lag_cpu_meter_free (LagCpuMeter *self);

/* Sets `cpu` and `system_cpu` for the span_ms since the reading before; NAN at the first. */
void lag_cpu_meter_read (LagCpuMeter *self, double span_ms, LagHostSample *sample);

G_END_DECLS
