# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""A line as people meet it: a link, a test on it, and what happens meanwhile. Playing one gives
the facts from which expected.py says what is true of it."""

from __future__ import annotations

import json
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from bench import Bench, Programs, Run
from link import Link
from rig import LabError
from truth import DIRECTIONS, Truth, Window, percentile

POLL_S = 0.25
LOADED_SHARE = 0.6


@dataclass(frozen=True)
class Event:
    """A cut of the link, a stop of the last server, or a restart with another token or key."""

    what: Literal["cut", "stop", "token", "key"]
    after_s: float  # From the end of the event before it.
    for_s: float = 0
    load: str | None = None  # With "down" or "up", from the start of that load instead.


@dataclass(frozen=True)
class Line:
    link: Link
    test: str = "bufferbloat"
    arguments: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    pings_allowed: bool = True
    public: bool = False  # To plain HTTP servers, in place of ours.

    def has(self, *events: str) -> bool:
        return any(event.what in events for event in self.events)


@dataclass(frozen=True)
class Load:
    """What the forwarder logged during one phase. Only the phase's times are Lagsight's."""

    direction: str  # "down", "up" or "both"
    scored: bool
    queue_p50_ms: dict[str, float]
    queue_p90_ms: dict[str, float]
    mbps: dict[str, float]
    overflow_percent: float  # Of the probes' round trips.


@dataclass(frozen=True)
class Facts:
    loads: tuple[Load, ...]
    events: tuple[Window, ...]  # When each of the line's happened, in the run's time.
    udp_loss_percent: float
    lateness_ms: float


@dataclass(frozen=True)
class Story:
    kind: str
    line: Line
    facts: Facts

    @staticmethod
    def read(folder: Path) -> Story:
        story: Story = rebuild(Story, json.loads((folder / "truth.json").read_text()))
        return story


def rebuild(hint: Any, value: Any) -> Any:
    """The inverse of asdict(), after a trip through JSON."""
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint)
        return hint(**{key: rebuild(hints[key], each) for key, each in value.items()})
    if get_origin(hint) is tuple:
        return tuple(rebuild(get_args(hint)[0], each) for each in value)
    return value


def await_load(bench: Bench, direction: str, test: subprocess.Popen[str]) -> None:
    assert bench.link is not None
    loaded_bytes = LOADED_SHARE * bench.link.fifo(direction).mbps * 1e6 / 8 * POLL_S
    while test.poll() is None:
        before = bench.client.count_bytes()[direction]
        time.sleep(POLL_S)
        if bench.client.count_bytes()[direction] - before > loaded_bytes:
            return
    raise LabError(f"the {direction}load never began")


def stage(bench: Bench, event: Event, token: Path) -> Window:
    start_ms = time.time() * 1000
    numbers = range(bench.n_servers, 0, -1)
    if event.what == "cut":
        bench.set_cut(True)
        time.sleep(event.for_s)
        bench.set_cut(False)
    elif event.what == "stop":
        bench.stop_server(bench.n_servers)
        time.sleep(event.for_s)
        bench.start_server(bench.n_servers)
    else:
        for number in numbers:
            bench.stop_server(number)
        if event.what == "token":
            token.write_text("another-token-than-the-first\n")
        else:
            shutil.rmtree(bench.state_folder(1))
        for number in numbers:
            bench.start_server(number)
    return Window(start_ms, time.time() * 1000)


def perform(bench: Bench, line: Line) -> tuple[Run, list[Window]]:
    token = bench.folder / "home" / "token"
    arguments = list(line.arguments)
    bench.take_priority()
    if line.pings_allowed:
        bench.allow_ping()
    if line.public:
        bench.stand_in_for_public()
    if line.has("token"):
        token.write_text("the-first-token-of-the-lab\n")
        bench.coordinator_options = [f"--access-token-file={token}"]
        bench.member_options = ["--no-coordinator"]
        arguments.append(f"--token-file={shutil.copy(token, token.with_name('user-token'))}")

    test = bench.begin("result", line.test, *arguments)
    windows = []
    for event in line.events:
        if event.load is not None:
            await_load(bench, event.load, test)
        time.sleep(event.after_s)
        windows.append(stage(bench, event, token))
    return bench.finish("result", test), windows


def read_loads(run: Run, truth: Truth, public: bool) -> Iterator[Load]:
    if run.get("test") == "world":
        spans = [(each["direction"], each) for each in run.get("recording.transfers")]
    else:
        spans = [(each["kind"], each) for each in run.table("recording.phases")]
    for kind, span in spans:
        direction = kind.partition("load")[0]
        if direction not in (*DIRECTIONS, "both") or span["end_ms"] is None:
            continue
        window = run.window(span)
        backlogs = {each: truth.backlogs_ms(each, window) for each in DIRECTIONS}
        yield Load(
            direction,
            kind in ("download", "upload") and not span["dropped"],
            {each: percentile(backlogs[each], 50) for each in DIRECTIONS},
            {each: percentile(backlogs[each], 90) for each in DIRECTIONS},
            {each: truth.goodput_mbps(each, window) for each in DIRECTIONS},
            truth.round_trip_loss_percent(window, f"{'pings' if public else 'udp'}_overflowed"),
        )


def play(kind: str, line: Line, programs: Programs, folder: Path) -> None:
    """Leaves result.json, truth.json and the logs in the folder."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "home").mkdir(parents=True)
    with Bench(programs, line.link, folder) as bench:
        run, windows = perform(bench, line)
    shutil.rmtree(folder / "home")

    truth = Truth(folder / "link.log")
    whole = run.window({"start_ms": 0, "end_ms": run.get("duration_ms")})
    facts = Facts(
        tuple(read_loads(run, truth, line.public)),
        tuple(Window(w.start_ms - whole.start_ms, w.end_ms - whole.start_ms) for w in windows),
        truth.round_trip_loss_percent(whole),
        truth.lateness_ms(),
    )
    (folder / "truth.json").write_text(json.dumps(asdict(Story(kind, line, facts)), indent=1))
    subprocess.run(["gzip", "--fast", folder / "link.log"], check=True)
