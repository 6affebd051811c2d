#!/usr/bin/python3
# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes `lagsight --background` through all that it has to outlast, behind a router, and checks
what it stored. It also prints what the windowless app costs. Usage: watch-life.py BUILD"""

from __future__ import annotations

import json
import os
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from bench import Bench, Programs, at_home
from driver import enter_private_desktop
from link import Fifo, Link, Route
from rig import enter_or_skip
from serving import Process, await_condition

LINK = Link(Fifo(20, 150), Fifo(5, 150), (Route(12), Route(18), Route(25)))
SETTINGS = "[io/github/lagsight/Lagsight]\nwatch=true\nwatch-network='Lab'\n"
# Beyond the line, in the place of the public servers.
PUBLIC = "http://198.51.100.1:1"

# Longer than it takes an incident to settle and to be stored.
STORED_S = 48


class Life:
    def __init__(self, bench: Bench, build: Path) -> None:
        self.bench = bench
        self.home = bench.folder / "app"
        self.failures = 0
        self.write("lagsight/networks.ini",
                   f"[lagsight]\nformat=1\n[network Lab]\naddress={bench.get_address()}\n")
        self.write("glib-2.0/settings/keyfile", SETTINGS)
        self.write("lagsight/schedule", f"[Schedule]\nmonth={time.strftime('%Y%m')}\n"
                   f"next-unix-ms={int(time.time() + 135) * 1000}\n")

        self.calls = bench.folder / "session.log"
        session = Path(__file__).parent.parent / "app/session.py"
        output = bench.enter_context(self.calls.open("w"))
        bench.client.start(sys.executable, session, stdout=output)
        await_condition(self.calls.read_text)
        self.build = build
        self.app = self.log_in()

    def log_in(self) -> subprocess.Popen[str]:
        return self.bench.client.start(
            *at_home(self.home), "GSETTINGS_BACKEND=keyfile",
            f"GSETTINGS_SCHEMA_DIR={self.build}/data", "GTK_A11Y=none",
            f"LAGSIGHT_CLOUDFLARE_URL={PUBLIC}", f"LAGSIGHT_LIBRESPEED_LIST_URL={PUBLIC}",
            self.build / "src/app/lagsight", "--background")

    def write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        with closing(sqlite3.connect(self.home / "lagsight/history.db")) as history:
            return history.execute(sql).fetchall()

    def dropouts(self) -> list[tuple[int, str]]:
        return self.query("SELECT round(length_ms / 1000.0), place FROM watch_incidents"
                          " WHERE kind = 'dropout' ORDER BY start_unix_ms")

    def called(self, method: str) -> list[list[Any]]:
        calls = map(json.loads, self.calls.read_text().splitlines()[1:])
        return [call for call in calls if call[0] == method]

    def expect(self, what: str, seen: object, wanted: object) -> None:
        self.failures += seen != wanted
        print("ok    " if seen == wanted else "FAILED", f"{what}: {seen}", flush=True)

    def cut(self, seconds: float) -> None:
        self.bench.set_cut(True)
        time.sleep(seconds)
        self.bench.set_cut(False)

    def measure_cost(self) -> None:
        process, seconds = Process(self.app.pid), 100
        time.sleep(20)
        cpu_s, moved = process.cpu_s(), sum(self.bench.client.count_bytes().values())
        time.sleep(seconds)
        moved = sum(self.bench.client.count_bytes().values()) - moved
        print(f"Windowless: {(process.cpu_s() - cpu_s) / seconds:.2%} of a core, "
              f"{process.resident_mb():.0f} MB resident of which {process.own_mb():.0f} are "
              f"its own, {moved / seconds * 86400 / 1e6:.0f} MB of traffic a day", flush=True)

    def scheduled_test(self) -> None:
        connection = self.query("SELECT id FROM watch_connections")[0][0]
        self.write("glib-2.0/settings/keyfile", f"{SETTINGS}watch-test-connection='{connection}'\n")
        await_condition(lambda: time.sleep(1) or self.query("SELECT id FROM runs"), 240)
        time.sleep(STORED_S)
        self.expect("the scheduled test", self.query("SELECT label, status FROM runs"),
                    [("scheduled", "complete")])
        self.expect("incidents from its load", self.query(
            "SELECT * FROM watch_incidents WHERE peak_ms > 100 AND length_ms > 2000"), [])

    def dead_server_and_freeze(self) -> None:
        self.bench.stop_server(2)
        time.sleep(10)
        self.app.send_signal(signal.SIGSTOP)
        time.sleep(8)
        self.app.send_signal(signal.SIGCONT)
        time.sleep(STORED_S)
        self.expect("dropouts from a dead server and a frozen process", self.dropouts(), [])
        self.expect("probes lost", self.query("SELECT sum(lost) < 5 FROM watch_hours"), [(1,)])
        self.bench.start_server(2)

    def cuts(self) -> None:
        self.cut(5)
        time.sleep(STORED_S)
        self.expect("notifications after a cut of 5 s", self.called("Notify"), [])
        self.cut(70)
        self.expect("notifications during one of 70 s",
                    [call[4] for call in self.called("Notify")], ["Connection Lost"])
        time.sleep(STORED_S)
        self.expect("both", [(round(length / 5) * 5, place) for length, place in self.dropouts()],
                    [(5, "line"), (70, "line")])

    def other_network(self) -> None:
        """Its router has the same IP address, as half the world's do."""
        self.bench.router.shell("ip link set lan down; ip link set lan address 02:00:00:00:00:99")
        time.sleep(4)
        self.bench.router.shell("ip link set lan up")
        self.bench.client.shell("ip neighbour flush all")
        time.sleep(2 * STORED_S)
        self.expect("connections", self.query("SELECT count(*) FROM watch_connections"), [(2,)])
        self.expect("dropouts, with none from the change", len(self.dropouts()), 2)

    def no_network(self) -> None:
        self.bench.client.shell("ip route del default; ip -6 route del default")
        time.sleep(50)
        self.bench.client.shell("ip route add default via 192.168.1.1")
        back_unix_ms = time.time() * 1000
        time.sleep(2 * STORED_S)
        self.expect("50 s offline, as under 30 s", [each[0] < 30 for each in self.dropouts()[2:]],
                    [True])
        self.expect("watching again", self.query(
            f"SELECT count(*) > 0 FROM watch_minutes WHERE start_unix_ms > {back_unix_ms}"), [(1,)])

    def login_during_outage(self) -> None:
        n_before = len(self.dropouts())
        self.app.terminate()
        self.app.wait(30)
        self.write("glib-2.0/settings/keyfile", SETTINGS.replace("Lab", "public"))
        self.bench.set_cut(True)
        self.app = self.log_in()
        time.sleep(100)
        self.bench.set_cut(False)
        time.sleep(STORED_S)
        self.expect("a cut of 100 s from the login on, to within one try",
                    [(65 <= length <= 115, place) for length, place in self.dropouts()[n_before:]],
                    [(True, "unknown")])


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, \
            Bench(Programs.under(build), LINK, Path(folder)) as bench:
        bench.allow_ping()
        life = Life(bench, build)
        for step in (life.measure_cost, life.scheduled_test, life.dead_server_and_freeze, life.cuts,
                     life.other_network, life.no_network, life.login_during_outage):
            step()
        life.expect("requests to keep the computer awake", life.called("Inhibit"), [])
        life.expect("windows", subprocess.run(["xdotool", "search", "--onlyvisible", "--name", "."],
                                              capture_output=True, text=True).stdout, "")
        life.app.terminate()
        life.expect("exit status", life.app.wait(30), 0)
    return life.failures


if __name__ == "__main__":
    if "LAGSIGHT_TEST_DESKTOP" not in os.environ:
        enter_or_skip()
    enter_private_desktop()
    sys.exit(main())
