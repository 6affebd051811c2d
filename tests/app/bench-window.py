#!/usr/bin/python3
# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the window costs. Usage: bench-window.py APP [MINUTES OF MONITORING]

The demo's servers and simulated line run inside the app, so the window's own cost is that of the
main thread, which analyses and draws. Bytes written by that thread are nearly all X11 requests."""

import os
import re
import sys
import time
from pathlib import Path

from driver import App, enter_private_desktop, xdotool

SETTLE_S = 12
PLOTS_S = 60
HIDDEN_S = 15


def read_number(path: str, key: str) -> int:
    match = re.search(rf"^{key}:\s*(\d+)", Path(path).read_text(), re.MULTILINE)
    assert match is not None
    return int(match[1])


def read_cpu_s(folder: str) -> float:
    fields = Path(folder, "stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def report_cost(app: App, title: str, length_s: float) -> None:
    process = f"/proc/{app.process.pid}"
    thread = f"{process}/task/{app.process.pid}"

    def read() -> list[float]:
        return [100 * read_cpu_s(thread), 100 * read_cpu_s(process),
                read_number(f"{thread}/io", "wchar")]

    before = read()
    time.sleep(length_s)
    window, whole, written = [(new - old) / length_s for old, new in zip(before, read())]
    print(f"{title:<24}{window:5.1f}% of a core, {written:7.0f} B/s written"
          f" ({whole:.1f}% with the client and the demo)", flush=True)


def measure_cpu(program: str, home: Path) -> None:
    app = App(program, home, "--demo")
    window = app.find_window("Lagsight")
    time.sleep(SETTLE_S)
    report_cost(app, "Eight live plots", PLOTS_S)

    xdotool("windowunmap", "--sync", window)
    time.sleep(1)
    report_cost(app, "Window hidden", HIDDEN_S)

    xdotool("windowmap", "--sync", window)
    app.press("Lagsight", "alt+3")
    time.sleep(3)
    report_cost(app, "Another view shown", HIDDEN_S)
    assert app.end() == 0


def measure_memory(program: str, home: Path, minutes: int) -> None:
    app = App(program, home, "--demo", "--test=monitor")
    for minute in range(1, minutes + 1):
        time.sleep(60)
        resident_kb = read_number(f"/proc/{app.process.pid}/status", "VmRSS")
        print(f"Monitor, minute {minute:<8}{resident_kb / 1000:5.1f} MB resident", flush=True)
    assert app.end() == 0


if __name__ == "__main__":
    enter_private_desktop()
    measure_cpu(sys.argv[1], Path.home())
    measure_memory(sys.argv[1], Path.home(), int(sys.argv[2]) if len(sys.argv) > 2 else 10)
