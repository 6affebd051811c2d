/* Copyright 2026 The Lagsight authors
 * SPDX-License-Identifier: GPL-3.0-or-later */

#pragma once

#include "measure/lag-recording.h"

/* A finished graded test of the download alone, started now on the connection "home", with 20 ms
 * of idle latency. */
LagRecording *lag_test_run_new (double mbps, double added_ms);
