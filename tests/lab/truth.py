# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What really happened on a link, read from the forwarder's log. Times are Unix milliseconds."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

DIRECTIONS = ("down", "up")


def percentile(values: Sequence[float], percent: float) -> float:
    """The nearest rank."""
    return sorted(values)[max(0, math.ceil(percent * len(values) / 100) - 1)]


@dataclass(frozen=True)
class Window:
    start_ms: float
    end_ms: float


class Truth:
    def __init__(self, log: Path) -> None:
        with log.open() as lines:
            names = next(lines).split()
            rows = (map(int, line.split()) for line in lines)
            self._columns: dict[str, tuple[int, ...]] = dict(zip(names, zip(*rows)))
        times_us = self._columns["unix_us"]
        self._start_ms = times_us[0] / 1000
        self._step_ms = (times_us[1] - times_us[0]) / 1000

    def _index(self, time_ms: float) -> int:
        index = round((time_ms - self._start_ms) / self._step_ms)
        return min(max(index, 0), len(self._columns["unix_us"]) - 1)

    def _gain(self, column: str, window: Window) -> int:
        values = self._columns[column]
        return values[self._index(window.end_ms)] - values[self._index(window.start_ms)]

    def _cross(self, direction: str, sent_ms: float, one_way_ms: float) -> float:
        """When a packet arrives. The forwarder's own lateness is part of the link's delay."""
        queued_ms = sent_ms + (one_way_ms if direction == "down" else 0)
        wait_ms = self._columns[f"{direction}_wait_us"][self._index(queued_ms)] / 1000
        due_ms = sent_ms + one_way_ms + wait_ms
        due_ms += self._columns[f"{direction}_held_us"][self._index(due_ms)] / 1000
        return due_ms + self._columns[f"{direction}_late_us"][self._index(due_ms)] / 1000

    def round_trips_ms(
        self, window: Window, round_trip_ms: float, from_server: bool = False
    ) -> list[float]:
        """What a weightless ping would have met, for every sample in the window."""
        steps = range(int((window.end_ms - window.start_ms) / self._step_ms))
        times_ms = (window.start_ms + step * self._step_ms for step in steps)
        out, back = DIRECTIONS if from_server else reversed(DIRECTIONS)
        one_way_ms = round_trip_ms / 2
        return [
            self._cross(back, self._cross(out, t, one_way_ms), one_way_ms) - t for t in times_ms
        ]

    def backlogs_ms(self, direction: str, window: Window) -> list[float]:
        """The queue alone, without stalls and other delays, for every sample in the window."""
        samples = slice(self._index(window.start_ms), self._index(window.end_ms) + 1)
        return [us / 1000 for us in self._columns[f"{direction}_backlog_us"][samples]]

    def goodput_mbps(self, direction: str, window: Window) -> float:
        bits = 8 * self._gain(f"{direction}_bytes", window)
        return bits / (window.end_ms - window.start_ms) / 1000

    def loss_percent(self, direction: str, window: Window, fate: str = "udp_dropped") -> float:
        """Of the UDP datagrams that entered the link. "udp_overflowed" is the queue's part, and
        "pings_overflowed" the same for ICMP and small TCP segments."""
        offered = self._gain(f"{direction}_{fate.partition('_')[0]}", window)
        return 100 * self._gain(f"{direction}_{fate}", window) / max(1, offered)

    def round_trip_loss_percent(self, window: Window, fate: str = "udp_dropped") -> float:
        down, up = (1 - self.loss_percent(each, window, fate) / 100 for each in DIRECTIONS)
        return 100 * (1 - down * up)

    def load_start_ms(self, direction: str, after_ms: float) -> float:
        """When the first load bytes after this moment were delivered."""
        counts = self._columns[f"{direction}_bytes"]
        index = bisect.bisect_right(counts, counts[self._index(after_ms)])
        return self._start_ms + index * self._step_ms

    def cuts(self) -> list[Window]:
        edges = pairwise((0, *self._columns["cut"], 0))
        times_ms = [self._start_ms + i * self._step_ms for i, (a, b) in enumerate(edges) if a != b]
        return [Window(*pair) for pair in zip(times_ms[::2], times_ms[1::2])]

    def lateness_ms(self) -> float:
        """The 99th percentile of how late the forwarder was, which shows an overloaded machine."""
        return percentile(self._columns["down_late_us"] + self._columns["up_late_us"], 99) / 1000
