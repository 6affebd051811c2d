# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is true of a line, and how a result stands beside that. Nothing here asks what kind of line
it is: each truth follows from the link's settings, the events and the forwarder's log."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bench import Json
from story import Load, Story
from truth import DIRECTIONS

# Between the two values of each pair, a finding may appear and need not.
SOME_QUEUE_MS, SURE_QUEUE_MS = 20, 60
SOME_LOSS_PERCENT, SURE_LOSS_PERCENT = 0.3, 3
SURE_RANDOM_LOSS_PERCENT = 1.5

FILLED_SHARE = 0.75
LEAST_SHARE = 0.6  # Of the slowest rate that a line has, for a shaper.
DROPOUT_TOLERANCE_MS = 1500

# Within these, a line by itself fails no application score.
GOOD_ROUND_TRIP_MS = 50
GOOD_MBPS = {"down": 6, "up": 2}

HARMLESS = {"flow_queueing", "shaper_works", "double_nat", "cgnat"}
HOME_PLACES = {"computer", "wifi", "home", "home_or_line", "unknown"}
LINE_PLACES = {"line", "provider", "home_or_line", "unknown"}


@dataclass
class Expected:
    must: set[str] = field(default_factory=set)
    may: set[str] = field(default_factory=set)  # Includes all that must.
    troubled: bool = False  # Whether all_clear would be false.

    def add(self, code: str, may: object, must: object = False) -> None:
        if may:
            self.may.add(code)
        if may and must:
            self.must.add(code)
            self.troubled |= code not in HARMLESS


@dataclass(frozen=True)
class Verdict:
    """Each list holds a few words for each fault."""

    missed: list[str]
    falsely_named: list[str]
    false_all_clear: list[str]
    harmful_advice: list[str]
    wrong_details: list[str]


def scored(story: Story, direction: str) -> list[Load]:
    return [load for load in story.facts.loads if load.scored and load.direction == direction]


def sure_queue_ms(story: Story, direction: str, loaded: str | None = None) -> float:
    """The queue that stood in one direction for half of every scored load."""
    loads = scored(story, loaded or direction)
    return min((load.queue_p50_ms[direction] for load in loads), default=0)


def top_queue_ms(story: Story, direction: str, loaded: str | None = None) -> float:
    loads = (load for load in story.facts.loads if loaded in (None, load.direction))
    return max((load.queue_p90_ms[direction] for load in loads), default=0)


def random_loss_percent(story: Story) -> float:
    link = story.line.link
    return 100 - (100 - link.down.loss_percent) * (100 - link.up.loss_percent) / 100


def is_filled(story: Story, direction: str) -> bool:
    enough_mbps = FILLED_SHARE * story.line.link.fifo(direction).lasting_mbps
    return any(load.mbps[direction] >= enough_mbps for load in scored(story, direction))


def expect_of_load(story: Story, expected: Expected) -> None:
    link = story.line.link
    graded = story.line.test == "bufferbloat"
    fifos = (link.down, link.up)
    queued = any(top_queue_ms(story, each) >= SOME_QUEUE_MS for each in DIRECTIONS)
    bloated = any(sure_queue_ms(story, each) >= SURE_QUEUE_MS for each in DIRECTIONS)
    acks_bloat = sure_queue_ms(story, "up", "down") >= SURE_QUEUE_MS
    spared = link.flow_queueing or link.priority_bytes
    deep = link.dropping in ("bytes", "slots") and max(f.buffer_ms for f in fifos) >= SURE_QUEUE_MS
    loads = story.facts.loads

    expected.add(
        "bufferbloat", queued and not link.flow_queueing, bloated and not (spared or acks_bloat)
    )
    expected.add(
        "ack_congestion",
        top_queue_ms(story, "up", "down") >= SOME_QUEUE_MS,
        graded and acks_bloat and top_queue_ms(story, "down", "down") < SOME_QUEUE_MS,
    )
    expected.add("small_packet_priority", link.priority_bytes, graded and bloated)
    expected.add("flow_queueing", link.flow_queueing, graded and bloated and not story.line.public)
    expected.add(
        "loaded_loss",
        any(load.overflow_percent >= SOME_LOSS_PERCENT for load in loads)
        or link.dropping == "policer",
        any(load.scored and load.overflow_percent >= SURE_LOSS_PERCENT for load in loads)
        and graded
        and not expected.must - HARMLESS
        and not link.stalls.period_s,
    )
    expected.add("large_packet_loss", "loaded_loss" in expected.may)
    expected.add("burst_allowance", any(fifo.burst_factor for fifo in fifos), graded)
    expected.add("variable_rate", any(fifo.swing_factor for fifo in fifos), graded)
    expected.add("variable_rate", link.stalls.count > 1)
    expected.add("shaper_works", any("--shaper" in each for each in story.line.arguments))

    # A buffer that the test failed to fill is there all the same.
    unfilled = not all(is_filled(story, each) for each in DIRECTIONS)
    expected.add("unmeasured", unfilled)
    expected.add("inconclusive", unfilled or expected.troubled)
    expected.add("slow_line", any(link.fifo(each).mbps < GOOD_MBPS[each] for each in DIRECTIONS))
    expected.add("long_delay", link.routes[0].round_trip_ms >= GOOD_ROUND_TRIP_MS)
    expected.troubled |= deep and unfilled and not link.flow_queueing


def expect(story: Story) -> Expected:
    line, link = story.line, story.line.link
    graded, monitor = line.test == "bufferbloat", line.test == "monitor"
    few_probes = monitor and line.public
    loss_percent = random_loss_percent(story)
    expected = Expected(troubled=bool(link.stalls.period_s or link.wake_mbps))

    expected.add("dropout", line.has("cut"), True)
    expected.add("unmeasured", line.has("token", "key", "stop"), not line.has("stop"))
    expected.add("server_trouble", line.has("token", "key", "stop"), line.has("stop"))
    expected.add(
        "packet_loss",
        loss_percent,
        (graded or monitor) and loss_percent >= SURE_RANDOM_LOSS_PERCENT and not few_probes,
    )
    expected.add("unmeasured", few_probes and loss_percent)
    expected.troubled |= few_probes and loss_percent >= SURE_RANDOM_LOSS_PERCENT
    expected.add("udp_limited", link.udp_per_s, graded)
    expected.add("shifting_baseline", link.shifts_ms, graded or monitor)
    expected.add(
        "periodic_spikes", link.stalls.period_s, monitor and not (link.shifts_ms or few_probes)
    )
    expected.add("delay_spikes", link.stalls.period_s and link.stalls.count)
    expected.add("radio_sleep", link.wake_mbps, graded)
    for code in ("double_nat", "cgnat"):
        expected.add(code, link.server_prefix != type(link).server_prefix)
    if not monitor:
        expect_of_load(story, expected)
    return expected


def needs_a_conclusion(story: Story, expected: Expected) -> bool:
    """A line that is good, and was measured, has to be called so."""
    link = story.line.link
    return (
        not expected.troubled
        and link.routes[0].round_trip_ms < GOOD_ROUND_TRIP_MS
        and all(link.fifo(each).mbps >= GOOD_MBPS[each] for each in DIRECTIONS)
    )


def find_false_names(story: Story, expected: Expected, findings: list[Json]) -> Iterator[str]:
    places = HOME_PLACES if story.line.link.gateway == "beyond" else LINE_PLACES
    for finding in findings:
        code, place = finding["code"], finding["place"]
        direction = (finding["direction"] or "").removesuffix("load")
        if code == "all_clear":
            continue
        if code not in expected.may:
            yield code
        elif code == "bufferbloat" and direction in DIRECTIONS and not has_queue(story, direction):
            yield f"{code} in the {direction}load"
        elif place not in {None, *places} and code not in {"server_trouble", "unmeasured"}:
            yield f"{code} at {place}"


def has_queue(story: Story, direction: str) -> bool:
    return top_queue_ms(story, direction) >= SOME_QUEUE_MS


def find_harm(story: Story, result: Json) -> Iterator[str]:
    for direction in DIRECTIONS:
        mbps = look_up(result, f"diagnosis.fix.shaper_mbps.{direction}load")
        lasting_mbps = story.line.link.fifo(direction).lasting_mbps
        if mbps is None:
            continue
        if not has_queue(story, direction):
            yield f"shapes the {direction}load, which has no queue"
        elif story.line.link.gateway == "beyond":
            yield f"shapes the {direction}load, whose queue is before the router"
        elif mbps >= lasting_mbps:
            yield f"shapes the {direction}load to {mbps:g}, and {lasting_mbps:g} lasts"


def look_up(value: Any, path: str) -> Any:
    """None also for a key that this version of Lagsight does not have."""
    for key in path.split("."):
        value = None if value is None else value.get(key)
    return value


def check_near(name: str, measured: float | None, truth: float, tolerance: float) -> Iterator[str]:
    if measured is None or abs(measured - truth) > tolerance:
        yield f"{name} {measured}, not {truth:.1f}"


def check_events(story: Story, result: Json) -> Iterator[str]:
    dropouts = [each for each in result.get("dropouts") or [] if each["place"] != "remote"]
    events = list(zip(story.line.events, story.facts.events))
    cuts = [window for event, window in events if event.what == "cut"]
    if len(dropouts) != len(cuts):
        yield f"{len(dropouts)} dropouts, not {len(cuts)}"
    else:
        # A deep queue goes on delivering after the cut, and holds the answers to earlier pings.
        tolerance_ms = DROPOUT_TOLERANCE_MS + max(top_queue_ms(story, d) for d in DIRECTIONS)
        for dropout, cut in zip(dropouts, cuts):
            yield from check_near("dropout from", dropout["start_ms"], cut.start_ms, tolerance_ms)
            yield from check_near("dropout until", dropout["end_ms"], cut.end_ms, tolerance_ms)
    for event, window in events:
        if event.what in ("token", "key"):
            yield from check_near("measured ms", result.get("measured_ms"), window.start_ms, 3000)


def check_loss(story: Story, result: Json, figures: Json) -> Iterator[str]:
    truth = random_loss_percent(story)
    if story.line.test == "monitor":
        yield from check_near("loss %", result.get("loss_percent"), truth, max(1, truth / 2))
        if result["spikes"]:
            yield f"{len(result['spikes'])} spikes made of resends"
        return
    measured = figures.get("loss_percent", look_up(result, "idle.loss_percent"))
    yield from check_near("loss %", measured, truth, max(1, truth / 3))
    if look_up(result, "idle.loss_interval_percent") is None:
        yield "no interval for the loss"


def check_fix(story: Story, expected: Expected, result: Json) -> Iterator[str]:
    fix = look_up(result, "diagnosis.fix")
    if story.line.test == "world" and fix is not None:
        yield "world gives rates"
    if "ack_congestion" in expected.must and "ack-filter" not in (look_up(fix, "tc") or ""):
        yield "no ack-filter"
    curable = story.line.test == "bufferbloat" and story.line.link.gateway != "beyond"
    if curable and "bufferbloat" in expected.must and "packet_loss" not in expected.may:
        for direction in DIRECTIONS:
            mbps = look_up(fix, f"shaper_mbps.{direction}load")
            fifo = story.line.link.fifo(direction)
            if mbps is None and sure_queue_ms(story, direction) >= SURE_QUEUE_MS:
                yield f"no rate for the {direction}load"
            elif mbps is not None and mbps < LEAST_SHARE * fifo.mbps / max(1, fifo.swing_factor):
                yield f"{mbps:g} Mbit/s for the {direction}load gives away too much"


def check_details(story: Story, expected: Expected, result: Json) -> Iterator[str]:
    link = story.line.link
    findings = {each["code"]: each for each in reversed(result["diagnosis"]["findings"])}
    named = expected.must & findings.keys()
    yield from check_events(story, result)
    yield from check_fix(story, expected, result)

    for code in named & {"packet_loss", "loaded_loss"}:
        if result["diagnosis"]["findings"][0]["code"] != code:
            yield f"{code} is not the headline"
    if "packet_loss" in named:
        yield from check_loss(story, result, findings["packet_loss"]["figures"])
    if "periodic_spikes" in named:
        spikes, period_s = findings["periodic_spikes"], link.stalls.period_s
        yield from check_near("period", spikes["figures"].get("period_s"), period_s, period_s / 10)
        if link.gateway == "silent" and spikes["place"] in ("line", "provider"):
            yield "spikes placed without a gateway"
    if "bufferbloat" in named and link.gateway == "before":
        up_queues = sure_queue_ms(story, "up") >= SURE_QUEUE_MS
        witnessed = len(link.routes) > 1 or (up_queues and link.down.mbps >= 2 * link.up.mbps)
        if witnessed and findings["bufferbloat"]["place"] != "line":
            yield f"the queue is placed at {findings['bufferbloat']['place']}"
    if "udp_limited" in named and top_queue_ms(story, "down") < SOME_QUEUE_MS:
        yield from (f"{use} scores 0" for use in ("browsing", "backup") if not result["qoo"][use])
    if "radio_sleep" in named and "bufferbloat" in expected.must & findings.keys():
        queue_ms = max(load.queue_p90_ms[d] for d in DIRECTIONS for load in scored(story, d))
        added_ms = findings["bufferbloat"]["figures"].get(
            "added_ms", look_up(result, "headline.added_ms")
        )
        yield from check_near("added ms", added_ms, queue_ms, 0.15 * queue_ms)
    if "small_packet_priority" in named:
        for direction in DIRECTIONS:
            for load in scored(story, direction)[-1:]:
                queue_ms = load.queue_p90_ms[direction]
                large_ms = look_up(result, f"{direction}load.large_added_ms")
                yield from check_near("large added ms", large_ms, queue_ms, 10 + 0.15 * queue_ms)
    if link.dropping in ("codel", "pie"):
        for direction in DIRECTIONS:
            if story.line.public and direction == "down":
                continue  # Only the sender sees a flow's own round trip.
            if is_filled(story, direction) and not look_up(result, f"{direction}load.line_full"):
                yield f"the {direction}load is not called full"


def judge(story: Story, result: Json) -> Verdict:
    """A result without findings has named nothing, and only its advice can be wrong besides."""
    expected = expect(story)
    findings = look_up(result, "diagnosis.findings")
    codes = {finding["code"] for finding in findings or []}
    if "large_packet_loss" in codes:
        codes.add("loaded_loss")  # The forwarder counts datagrams of any size.
    silent = not codes and needs_a_conclusion(story, expected)
    return Verdict(
        missed=sorted(expected.must - codes) or (["all_clear"] if silent else []),
        falsely_named=list(find_false_names(story, expected, findings or [])),
        false_all_clear=["all_clear"] if expected.troubled and "all_clear" in codes else [],
        harmful_advice=list(find_harm(story, result)),
        wrong_details=[] if findings is None else list(check_details(story, expected, result)),
    )
