# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Has every kind of client come to one server and vanish, for an hour, and then looks at what the
server still holds. It fails if that is more descriptors than at the start, or much more memory."""
from __future__ import annotations

import argparse
import os
import random
import signal
import socket
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import http2
from scripted import BINARY, Socket
from serving import HOST, Server, await_condition, find_free_port, serving

VISITORS = 6
SEED = 15
LONGEST_STAY_S = 8
SILENCE_S = 35  # Longer than any of the server's timeouts.
MAX_GROWTH_MB = 3
LOAD_BYTES = 3_000_000
WEB_PORT = int(find_free_port())


class Visitor:
    """One client after another, each of a kind that is drawn by lot."""

    def __init__(self, server: Server, cli: str, home: str, number: int) -> None:
        self.server, self.cli, self.home = server, cli, home
        self.random = random.Random(SEED + number)
        self.visits: Counter[str] = Counter()

    def source(self) -> str:
        return f"127.{self.random.randrange(4)}.{self.random.randrange(250)}.9"

    def vanish(self, connection: socket.socket) -> None:
        """With a reset, a close, or only after a silence."""
        way = self.random.random()
        if way < 0.4:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        threading.Timer(SILENCE_S if way > 0.7 else 0, connection.close).start()

    def run_cli(self, *arguments: str) -> None:
        """It finishes, is killed, or freezes with its sockets open."""
        process = subprocess.Popen([self.cli, *arguments], env=os.environ | {
            f"XDG_{name}_HOME": tempfile.mkdtemp(dir=self.home) for name in ("DATA", "STATE")
        }, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        with suppress(subprocess.TimeoutExpired):
            process.wait(self.random.uniform(0.2, 2 * LONGEST_STAY_S))
        frozen = self.random.random() < 0.2
        process.send_signal(signal.SIGSTOP)
        threading.Timer(SILENCE_S if frozen else 0,
                        lambda: (process.kill(), process.wait())).start()

    def test(self) -> None:
        name = self.random.choice(("bufferbloat", "household", "world", "monitor", "rpm"))
        self.run_cli(name, "--server", self.server.address, "--no-save", "--max-data", "40MB")

    def check(self) -> None:
        self.run_cli("check", self.server.address)

    def http2_load(self) -> None:
        client = http2.Client(HOST, self.server.port, self.random.choice((0, 65535, LOAD_BYTES)),
                              self.source())
        upload = client.head("POST", "/nq/upload")
        client.send(upload, *[http2.Frame(http2.DATA, 0, upload.stream, bytes(16384))] * 50)
        client.get("/nq/large")
        for _ in range(self.random.randrange(50)):
            client.get("/nq/small")
        self.vanish(client.socket)

    def http2_probes(self) -> None:
        for _ in range(10):
            client = http2.Client(HOST, self.server.port, source=self.source())
            client.get(self.random.choice(("/nq/small", "/.well-known/nq", "/lag/v1/down", "/x")))
            client.receive()
            self.vanish(client.socket)

    def http1(self) -> None:
        connection = http2.connect_tls(HOST, self.server.port, "http/1.1", self.source())
        connection.sendall(self.random.choice((
            b"GET /nq/large HTTP/1.1\r\n\r\n",
            b"POST /nq/upload HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffff\r\n"
            + bytes(100_000),
            b"POST /lag/session HTTP/1.1\r\nContent-Length: 9\r\n\r\n{",
            b"GET /lag/v1/session?ticket=x HTTP/1.1\r\nUpgrade: websocket\r\n"
            b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
            b"Sec-WebSocket-Key: AAECAwQFBgcICQoLDA0ODw==\r\n\r\n")))
        self.vanish(connection)

    def browser(self) -> None:
        """It leaves before its first load, or during it."""
        sockets = [page := Socket(WEB_PORT)]
        with suppress(AssertionError, ValueError):  # The server may turn it away, or void its run.
            page.tell("start")
            query = "?visit=" + page.expect("welcome")["visit"]
            sockets.append(lane := Socket(WEB_PORT, "ping" + query))
            lane.repeat(lane.answer)
            if self.random.random() < 0.5:
                page.expect("load")
                sockets += [Socket(WEB_PORT, way + query) for way in ("down", "up")]
                sockets[-1].write(BINARY, bytes(16_000))
        for each in sockets:
            threading.Timer(self.random.choice((0, SILENCE_S)), each.close).start()

    def half_handshake(self) -> None:
        connection = socket.create_connection((HOST, self.server.port))
        connection.sendall(b"\x16\x03\x01\x02\x00\x01"[:self.random.randrange(7)])
        self.vanish(connection)

    def operator(self) -> None:
        os.kill(self.server.pid, signal.SIGHUP)
        self.server.metric("healthy")

    def run(self, until_s: float) -> None:
        kinds: list[Callable[[], None]] = [
            self.test, self.check, self.http2_load, self.http2_probes, self.http1,
            self.browser, self.half_handshake, self.operator]
        while time.monotonic() < until_s:
            kind = self.random.choice(kinds)
            with suppress(ConnectionError, EOFError, ssl.SSLError):
                kind()
            self.visits[kind.__name__] += 1
            time.sleep(self.random.uniform(0, 2))


def visit(server: Server, visitors: list[Visitor], seconds: float) -> None:
    until_s = time.monotonic() + seconds
    threads = [threading.Thread(target=each.run, args=(until_s,)) for each in visitors]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    await_condition(lambda: server.metric("connections") + server.metric("loads") == 0,
                    3 * SILENCE_S)
    time.sleep(SILENCE_S)


def report(when: str, server: Server) -> tuple[int, float]:
    held = server.descriptors(), server.own_mb()
    print(f"| {when} | {held[0]} | {held[1]:.1f} | {server.resident_mb():.1f} |", flush=True)
    return held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("cli")
    parser.add_argument("--minutes", type=float, default=60)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as home, serving(
            args.server, "--responsiveness", "--max-loads", "16", "--daily-budget", "1TB",
            "--daily-budget-per-source", "500GB", "--unlimited", HOST,
            "--web", f"{HOST}:{WEB_PORT}") as server:
        visitors = [Visitor(server, args.cli, home, number) for number in range(VISITORS)]
        print("| When | Descriptors | Own MB | Resident MB |\n|---|---|---|---|")
        time.sleep(1)  # Each thread opens a file as it starts.
        descriptors, _ = report("Before any client", server)
        # The libraries' code is paged in, and their tables are built, when they are first used.
        visit(server, visitors, 60)
        _, warm_mb = report("After a minute of them", server)
        visit(server, visitors, 60 * args.minutes)
        last_descriptors, last_mb = report(f"After {args.minutes:g} minutes more", server)
        print("\nVisits:", dict(sum((each.visits for each in visitors), Counter())))
        print({name: server.metric(f"{name}_total") for name in ("sessions", "loads")})
    return 0 if last_descriptors == descriptors and last_mb < warm_mb + MAX_GROWTH_MB else 1


if __name__ == "__main__":
    sys.exit(main())
