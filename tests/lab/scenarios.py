# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Situations with a known cause, in which the diagnosis or a warning has to name it."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from accuracy import graded, link, with_three_servers
from bench import Bench
from checks import Check, Judge, Kept, Row, near, one_of, throughput, warns, within
from link import Fifo, Link, Route
from rig import Host, LabError
from truth import DIRECTIONS

CUT_S = 35
SHAPER_OVERHEAD_BYTES = 44  # What the advice gives for a fibre line.

ROOMY = with_three_servers(link(Fifo(50, 5), Fifo(20, 5), 10))
BLOATED = with_three_servers(link(Fifo(20, 300), Fifo(5, 300), 10))
DEEP = link(Fifo(10, 500), Fifo(10, 500), 10)
FIFTH = Link(Fifo(50, 500), Fifo(10, 500), (Route(10, 10, 2, buffer_ms=5),))
DOWN_ONLY = "--direction=down"


def bufferbloat(*arguments: str) -> Callable[[Bench], object]:
    return lambda bench: bench.measure("result", "bufferbloat", *arguments)


def placed(queue: str) -> Judge:
    def judge(kept: Kept) -> Iterator[Check]:
        yield one_of("queue", kept.run().get("diagnosis.queue"), [queue])

    return judge


def warned(*codes: str) -> Judge:
    def judge(kept: Kept) -> Iterator[Check]:
        yield warns(kept.run(), *codes)

    return judge


def run_behind_slow_wifi(bench: Bench) -> None:
    bench.access_point.shape("port2", Fifo(20, 200))
    bench.access_point.shape("uplink", Fifo(8, 200))
    bench.measure("result", "bufferbloat")


def run_behind_slow_wifi_with_ping(bench: Bench) -> None:
    bench.allow_ping()
    run_behind_slow_wifi(bench)


def judge_no_verdict(kept: Kept) -> Iterator[Check]:
    yield one_of("exit status", kept.run().exit_status, [3])


def run_advice(bench: Bench) -> None:
    """Measures, sets a shaper with a short queue to the advised rates, and measures again."""
    advised = bench.measure("result", "bufferbloat", "--link=fibre").get(
        "diagnosis.fix.shaper_mbps"
    )
    if advised is None:
        raise LabError("no shaper was advised")
    down, up = advised["download"], advised["upload"]
    bench.router.shape("lan", Fifo(down, 5), SHAPER_OVERHEAD_BYTES)
    bench.router.shape("line", Fifo(up, 5), SHAPER_OVERHEAD_BYTES)
    bench.measure("shaped", "bufferbloat", "--link=fibre", f"--shaper={down}/{up}")


def judge_advice(kept: Kept) -> Iterator[Check]:
    before, after = kept.run(), kept.run("shaped")
    yield one_of("grade when shaped", after.get("grade"), ["A+", "A"])
    yield warns(after)
    for direction in DIRECTIONS:
        promised = before.get(f"diagnosis.fix.expected_mbps.{direction}load")
        measured = after.get(f"{direction}load.mbps")
        yield near(f"{direction} Mbit/s beside the forecast", measured, promised, 0.05 * promised)


def run_cut(bench: Bench) -> None:
    monitor = bench.begin("result", "monitor", f"--duration={CUT_S + 25}s")
    time.sleep(10)
    bench.set_cut(True)
    time.sleep(CUT_S)
    bench.set_cut(False)
    bench.finish("result", monitor)


def judge_cut(kept: Kept) -> Iterator[Check]:
    run = kept.run()
    (truth,) = kept.truth.cuts()
    yield one_of("outages", len(run.get("outages")), [1])
    for outage in map(run.window, run.get("outages")):
        yield within("error of its start, ms", outage.start_ms - truth.start_ms, -2000, 2000)
        yield within("error of its end, ms", outage.end_ms - truth.end_ms, -2000, 2000)


def run_on_bbr_host(*arguments: str) -> Callable[[Bench], object]:
    def perform(bench: Bench) -> object:
        bench.drop_privileges()
        return bench.measure("result", "bufferbloat", DOWN_ONLY, *arguments)

    return perform


def sent_with(*names: str) -> Judge:
    def judge(kept: Kept) -> Iterator[Check]:
        run = kept.run()
        yield one_of("congestion control", run.get("download.congestion"), names)
        yield Check("down added ms", str(run.get("download.added_ms")), "", None)

    return judge


def run_unshaped(test: str) -> Callable[[Bench], object]:
    def perform(bench: Bench) -> object:
        for direction in DIRECTIONS:
            bench.run_iperf(direction, "--time=1")
        return bench.measure("result", test)

    return perform


def run_on_busy_core(bench: Bench) -> None:
    """The command line shares one core with a busy loop."""
    bench.run_iperf("down", "--time=1")
    core = {min(os.sched_getaffinity(0))}
    bench.client_prefix = ["taskset", "--cpu-list", str(*core)]
    os.sched_setaffinity(bench.client.start("sh", "-c", "while :; do :; done").pid, core)
    bench.measure("result", "bufferbloat", DOWN_ONLY)


def judge_keeps_up_or_says_why(kept: Kept) -> Iterator[Check]:
    run = kept.run()
    excused = "cpu_limited" in run.warnings
    for report in sorted(kept.folder.glob("iperf-*.json")):
        direction = report.stem.removeprefix("iperf-")
        theirs = json.loads(report.read_text())["end"]["sum_received"]["bits_per_second"] / 1e6
        ours = run.get(f"headline.{direction}load_mbps") or 0
        yield Check(
            f"{direction} Mbit/s",
            f"{ours:.0f}{', cpu_limited' if excused else ''}",
            f"80% of iperf3's {theirs:.0f}, or cpu_limited",
            ours >= 0.8 * theirs or (ours > 0 and excused),
        )


def judge_both_delays(kept: Kept) -> Iterator[Check]:
    run = kept.run()
    yield within("probes' added ms", run.get("download.added_ms"), 0, 30)
    yield within("flows' added ms", run.get("download.flow_added_ms"), 150, 330)


def run_beside_download(own: bool) -> Callable[[Bench], object]:
    """A download at half the line's rate, on this computer or on one that it cannot see."""

    def perform(bench: Bench) -> object:
        host = bench.client if own else Host(bench)
        if not own:
            bench.join_home(host, 3)
        bench.start_iperf(
            host,
            "--reverse",
            "--congestion=cubic",
            "--bitrate=10M",
            "--time=0",
            stdout=subprocess.DEVNULL,
        )
        return bench.measure("result", "bufferbloat", DOWN_ONLY)

    return perform


def run_with_rationed_icmp(bench: Bench) -> None:
    bench.allow_ping()
    bench.router.shell(
        "nft 'add table ip lab; add chain ip lab out { type filter hook output priority 0; };"
        "add rule ip lab out meta l4proto icmp limit rate over 1/second burst 1 packets drop'"
    )
    bench.measure("result", "bufferbloat", DOWN_ONLY, "--line=50/20")


def judge_lingering(kept: Kept) -> Iterator[Check]:
    run = kept.run()
    phase = run.get("upload")
    yield throughput("up Mbit/s", phase["mbps"], kept.truth.goodput_mbps("up", run.window(phase)))
    yield within("recovery ms", run.get("recovery_ms"), 4000, 8000)


def run_failover(bench: Bench) -> None:
    """The default route moves to a second, slower uplink in the middle of the download."""
    bench.client.connect("eth1", bench.router, "spare")
    bench.router.shell("ip address add 192.168.2.1/24 dev spare")
    bench.router.shape("spare", Fifo(5, 50))
    bench.client.shell("ip address add 192.168.2.2/24 dev eth1")
    test = bench.begin("result", "bufferbloat", DOWN_ONLY)
    time.sleep(24)
    bench.client.shell("ip route replace default via 192.168.2.1")
    bench.finish("result", test)


def judge_failover(kept: Kept) -> Iterator[Check]:
    run = kept.run()
    named = [*run.warnings, run.get("error.code")]
    yield one_of("names the change of route", "route_changed" in named, [True])
    if run.get("grade") is not None:
        yield within("down Mbit/s, all on the new uplink", run.get("download.mbps"), 4.4, 5)


IPERF = ("iperf3",)

ROWS = (
    Row("queue.home", ROOMY, run_behind_slow_wifi_with_ping, (placed("home"),)),
    Row("queue.home-without-ping", ROOMY, run_behind_slow_wifi, (placed("home"),)),
    Row("queue.access", BLOATED, bufferbloat(), (placed("access"), graded("D"))),
    Row(
        "queue.remote",
        replace(ROOMY, routes=(Route(10, 10, 4, 200), *ROOMY.routes[1:])),
        bufferbloat(),
        (placed("remote"),),
    ),
    Row("queue.none", ROOMY, bufferbloat(), (placed("none"), graded("A+", "A"), warned())),
    Row("fifth.fleet", with_three_servers(FIFTH), bufferbloat(), (graded("C", "D", "F"),)),
    Row("fifth.line", FIFTH, bufferbloat("--line=50/10"), (graded(None), judge_no_verdict)),
    Row("fifth.alone", FIFTH, bufferbloat(DOWN_ONLY), (warned("line_unconfirmed"),), 35),
    Row(
        "advice",
        link(Fifo(50, 300), Fifo(10, 300), 10),
        run_advice,
        (graded("D"), judge_advice),
        150,
    ),
    Row("cut", BLOATED, run_cut, (judge_cut,), 62),
    Row(
        "sender.default",
        DEEP,
        run_on_bbr_host(),
        (sent_with("cubic", "reno"), graded("D", "F")),
        35,
    ),
    Row("sender.bbr", DEEP, run_on_bbr_host("--congestion=bbr"), (sent_with("bbr"),), 35),
    *(
        Row(f"speed.{name}", None, perform, (judge_keeps_up_or_says_why,), tools=IPERF)
        for name, perform in (
            ("world", run_unshaped("world")),
            ("bufferbloat", run_unshaped("bufferbloat")),
            ("busy-core", run_on_busy_core),
        )
    ),
    Row("worse-direction", link(Fifo(20, 10), Fifo(20, 100), 10), bufferbloat(), (graded("C"),)),
    Row(
        "flow-queueing",
        replace(BLOATED, flow_queueing=True),
        bufferbloat(DOWN_ONLY),
        (judge_both_delays,),
        35,
    ),
    Row("traffic.own", BLOATED, run_beside_download(True), (warned("cross_traffic"),), 35, IPERF),
    Row(
        "traffic.neighbour",
        BLOATED,
        run_beside_download(False),
        (warned("unsteady_baseline"),),
        35,
        IPERF,
    ),
    Row("rationed-icmp", ROOMY, run_with_rationed_icmp, (placed("none"), warned()), 35, ("nft",)),
    Row(
        "lingering",
        link(Fifo(10, 20), Fifo(0.512, 6000), 10),
        bufferbloat("--direction=up"),
        (graded("F"), judge_lingering),
        50,
    ),
    Row("failover", link(Fifo(20, 50), Fifo(20, 50), 10), run_failover, (judge_failover,), 50),
)
