# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs lagsight-server on loopback, and looks at it from outside."""
from __future__ import annotations

import http.client
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

SKIP = 77
HOST = "127.0.0.1"
PATIENCE_S = 30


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

    def own_mb(self) -> float:
        """Without the pages of mapped files, such as the libraries' code."""
        resident, shared = map(int, Path(f"/proc/{self.pid}/statm").read_text().split()[1:3])
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE") / 1e6

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def context_switches(self) -> int:
        status = "".join((thread / "status").read_text() for thread in self.threads())
        return sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))


@dataclass
class Server(Process):
    address: str
    port: int
    metrics_port: int
    identity: Path

    def url(self, path: str) -> str:
        return f"https://{HOST}:{self.port}{path}"

    def metric(self, name: str) -> int:
        with closing(http.client.HTTPConnection(HOST, self.metrics_port)) as connection:
            connection.request("GET", "/metrics")
            text = connection.getresponse().read().decode()
        return int(text.partition(f"\nlagsight_{name} ")[2].split()[0])


@contextmanager
def running(command: Sequence[str],
            stderr: int = subprocess.DEVNULL) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr,
                          text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def find_free_port() -> str:
    with socket.create_server((HOST, 0)) as finder:
        return str(finder.getsockname()[1])


def read_line(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    line: str = process.stdout.readline()
    if not line:
        sys.exit(f"{process.args!r} ended early")
    return line


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True,
                          timeout=4 * PATIENCE_S).stdout


def await_condition(condition: Callable[[], object], patience_s: float = PATIENCE_S) -> None:
    deadline = time.monotonic() + patience_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)


@contextmanager
def serving(program: str, *options: str) -> Iterator[Server]:
    """Fails at the end unless the server stops cleanly, which under ASan means with no leak."""
    with tempfile.TemporaryDirectory() as state, tempfile.TemporaryFile("w+") as log:
        with running([program, "--listen", f"{HOST}:0", "--metrics-listen", f"{HOST}:0",
                      "--state-dir", state, "--stop-timeout", "0", *options],
                     log.fileno()) as process:
            address = read_line(process).split()[-1]
            ports = re.findall(r"on port (\d+)", os.pread(log.fileno(), 4096, 0).decode())
            yield Server(process.pid, address, *map(int, ports), Path(state, "identity.pem"))
            process.terminate()
            if process.wait() != 0:
                log.seek(0)
                raise RuntimeError(log.read())
