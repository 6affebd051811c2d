# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Measures the server and the client on loopback beside their baselines, and prints a table.

docs/performance.md has the method. A missed target is reported and fails nothing.
"""
from __future__ import annotations

import argparse
import json
import math
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

SKIP = 77
BUCKET_S = 0.25
WARM_UP_BUCKETS = 2
IPERF_S = 2
HOLD_S = 3
REST_S = 5
SMALL_CROWD, LARGE_CROWD = 500, 5000

Figures = dict[str, float]


@dataclass
class Process:
    """A process of ours, as /proc shows it."""

    pid: int

    def threads(self) -> list[Path]:
        return list(Path(f"/proc/{self.pid}/task").iterdir())

    def thread_cpu_s(self, name: str) -> float:
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in self.threads()
                   if (thread / "comm").read_text().strip() == name) / 1e9

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_mb(self) -> float:
        pages = int(Path(f"/proc/{self.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def context_switches(self) -> int:
        status = "".join((thread / "status").read_text() for thread in self.threads())
        return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))


@dataclass
class Server(Process):
    address: str
    identity: Path


@contextmanager
def running(command: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def read_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        sys.exit(f"{process.args!r} ended early")
    return line


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=60).stdout


@contextmanager
def serving(program: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as state, running(
            [program, "--listen", "127.0.0.1:0", "--state-dir", state,
             "--unlimited", "127.0.0.0/8"]) as process:
        yield Server(process.pid, read_line(process).split()[-1], Path(state, "identity.pem"))


def run_iperf(direction: str, congestion: str) -> Figures:
    with socket.create_server(("127.0.0.1", 0)) as finder:
        port = str(finder.getsockname()[1])
    with running(["iperf3", "--server", "--bind", "127.0.0.1", "--port", port,
                  "--forceflush"]) as process:
        read_line(process)
        report = json.loads(output_of(
            "iperf3", "--client", "127.0.0.1", "--port", port, "--parallel", "4", "--json",
            "--time", str(IPERF_S), "--congestion", congestion,
            *(["--reverse"] if direction == "down" else [])))
        received = report["end"]["sum_received"]
        return {"gbps": received["bits_per_second"] / 1e9,
                "cpu": Process(process.pid).cpu_s() / (received["bytes"] / 1e9)}


def cipher_s_per_gb() -> float:
    report = subprocess.run(
        ["openssl", "speed", "-mr", "-seconds", "1", "-bytes", "16384", "-evp", "aes-128-gcm"],
        check=True, capture_output=True, text=True).stdout
    return 1e9 / float(report.split(":")[-1])


def measure_load(args: argparse.Namespace, direction: str) -> Figures:
    with serving(args.server) as server:
        before_s = server.cpu_s()
        load: dict[str, Any] = json.loads(output_of(args.load, server.address, direction))
        cpu = (server.cpu_s() - before_s) / (sum(load["buckets"]) / 1e9)
    if direction == "up" and not load["verified"]:
        sys.exit("The upload was not verified")

    steady = load["buckets"][WARM_UP_BUCKETS:]
    gbps = sum(steady) * 8 / (len(steady) * BUCKET_S) / 1e9
    iperf = run_iperf(direction, load["congestion"])
    figures = {"gbps": gbps, "iperf": iperf["gbps"], "ratio": gbps / iperf["gbps"]}
    for kind in ("pings", "probes"):
        idle, loaded = median(load["idle"][kind]), median(load["loaded"][kind])
        figures |= {f"{kind}_idle": idle, f"{kind}_loaded": loaded, f"{kind}_added": loaded - idle}
    if direction == "down":
        floor = iperf["cpu"] + cipher_s_per_gb()
        figures |= {"cpu": cpu, "cpu_floor": floor, "cpu_ratio": cpu / floor}
    return figures


def measure_crowd(args: argparse.Namespace, count: int) -> Figures:
    with serving(args.server) as server:
        port = server.address.partition("#")[0].rpartition(":")[2]
        empty_mb = server.resident_mb()
        with running([args.crowd, port, str(server.identity), str(count)]) as crowd:
            read_line(crowd)
            open_s, before_s = server.thread_cpu_s("lag-front"), server.cpu_s()
            time.sleep(HOLD_S)
            share, full_mb = (server.cpu_s() - before_s) / HOLD_S, server.resident_mb()
            round_trips = sorted(map(float, crowd.communicate("\n")[0].split()))
    return {"mb": full_mb, "grown_mb": full_mb - empty_mb, "cpu": share, "open_s": open_s,
            "p95": round_trips[math.ceil(0.95 * len(round_trips)) - 1]}


def measure_rest(args: argparse.Namespace) -> Figures:
    with serving(args.server) as server:
        time.sleep(0.5)
        before = server.context_switches()
        time.sleep(REST_S)
        return {"mb": server.resident_mb(), "wakes": server.context_switches() - before}


def measure_round(args: argparse.Namespace) -> dict[str, Figures]:
    parts = {direction: measure_load(args, direction) for direction in ("down", "up")}
    small, large = measure_crowd(args, SMALL_CROWD), measure_crowd(args, LARGE_CROWD)
    growth = {key: large[key] / small[key] for key in ("grown_mb", "cpu", "open_s")}
    return parts | {"small": small, "large": large, "growth": growth}


def print_table(samples: dict[str, list[float]]) -> None:
    middle = {key: median(values) for key, values in samples.items()}

    def row(what: str, key: str, at_least: bool, target: float, detail: str = "") -> None:
        met = middle[key] >= target if at_least else middle[key] <= target
        print(f"| {what} | {'≥' if at_least else '≤'} {target:g} | {middle[key]:.2f} | "
              f"{min(samples[key]):.2f} to {max(samples[key]):.2f} | {'yes' if met else 'NO'} | "
              f"{detail.format_map(middle)} |")

    print("| What | Target | Median | Range | Met | Medians behind it |\n|---|---|---|---|---|---|")
    row("Download, times iperf3", "down_ratio", True, 0.25,
        "{down_gbps:.1f} against {down_iperf:.1f} Gbit/s")
    row("Verified upload, times iperf3", "up_ratio", True, 0.19,
        "{up_gbps:.1f} against {up_iperf:.1f} Gbit/s")
    row("Server CPU per GB sent, times iperf3 plus AES-GCM", "down_cpu_ratio", False, 1.4,
        "{down_cpu:.2f} against {down_cpu_floor:.2f} s/GB")
    for direction in ("down", "up"):
        for kind, name in (("pings", "Ping"), ("probes", "UDP probe")):
            key = f"{direction}_{kind}"
            row(f"{name} p50 added by the {direction}load, ms", f"{key}_added", False, 0.5,
                f"{{{key}_loaded:.2f}} against {{{key}_idle:.2f}} ms idle")
    row("5,000 sessions: memory, MB", "large_mb", False, 200)
    row("5,000 sessions: ping p95, ms", "large_p95", False, 5, "{small_p95:.2f} ms with 500")
    row("At rest: memory, MB", "rest_mb", False, 15)
    row(f"At rest: wake-ups in {REST_S} s", "rest_wakes", False, 0)
    for what, key, unit in (("added memory", "grown_mb", "MB"), ("CPU", "cpu", "cores"),
                            ("CPU to admit them", "open_s", "s")):
        row(f"5,000 sessions, times 500: {what}", f"growth_{key}", False, LARGE_CROWD / SMALL_CROWD,
            f"{{large_{key}:.2f}} against {{small_{key}:.2f}} {unit}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for program in ("server", "load", "crowd"):
        parser.add_argument(program)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not (shutil.which("iperf3") and shutil.which("openssl")):
        print("Skipped: the baselines need iperf3 and openssl")
        return SKIP

    samples: dict[str, list[float]] = defaultdict(list)
    for parts in [{"rest": measure_rest(args)}, *(measure_round(args) for _ in range(args.rounds))]:
        for part, figures in parts.items():
            for name, value in figures.items():
                samples[f"{part}_{name}"].append(value)

    print_table(samples)
    print(f"\n{args.rounds} rounds on {os.cpu_count()} processors")
    return 0


if __name__ == "__main__":
    sys.exit(main())
