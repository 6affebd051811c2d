# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""The responsiveness test against each kind of server, and other tests against nghttpd, which
speaks nothing but HTTP/2. Each has a slow loopback of its own, which spares the processor and
keeps one's load from starving another's."""

from __future__ import annotations

import functools
import shutil
import subprocess
import sys
from collections.abc import Callable

from cli import Result, User, assert_failed, assert_measured, run_checks
from nghttpd import nghttpd
from rig import SKIP_STATUS, enter_or_skip
from serving import serving
from standin import StandIn

SERVER = sys.argv[2]
INSIDE = "--inside"


def assert_scored(result: Result, http2: bool, tls: bool) -> None:
    assert_measured(result)
    assert result["exit"] in (0, 3), result["exit"]
    score = result["responsiveness"]
    assert abs(score["rpm"] - (score["foreign_rpm"] + score["self_rpm"]) / 2) <= 1, score
    assert score["download_mbps"] > 0 and score["upload_mbps"] > 0, score
    assert score["self_estimated"] != http2 and (score["tls_ms"] is not None) == tls, score


def rpm_scores_nghttpd() -> None:
    with nghttpd(tls=True) as server:
        result = User().run("rpm", f"{server.url}/.well-known/nq", *server.options)

    assert_scored(result, http2=True, tls=True)


def rpm_scores_our_server() -> None:
    with serving(SERVER, "--responsiveness") as server:
        assert_scored(User().run("rpm", "--server", server.address), http2=True, tls=True)


def rpm_says_how_to_turn_our_server_on() -> None:
    with serving(SERVER) as server:
        result = User().run("rpm", "--server", server.address)

    assert_failed(result, "unsupported")
    assert "--responsiveness" in result["error"]["message"] and result["responsiveness"] is None


def rpm_names_a_budget_that_runs_out() -> None:
    with serving(SERVER, "--responsiveness", "--daily-budget=1MB") as server:
        assert_failed(User().run("rpm", "--server", server.address), "budget")


def rpm_on_the_public_network_makes_do_with_http1() -> None:
    url = f"http://127.0.0.1:{StandIn().server_port}"
    user = User(LAGSIGHT_CLOUDFLARE_URL=f"{url}/cloudflare",
                LAGSIGHT_LIBRESPEED_LIST_URL=f"{url}/directory/list")
    result = user.run("rpm", "Public")
    score = result["responsiveness"]

    assert_scored(result, http2=False, tls=False)
    assert score["foreign_probes"] <= 5 * (score["end_ms"] - score["start_ms"]) / 1000 + 1


def household_loads_nghttpd_without_tls() -> None:
    with nghttpd(tls=False) as server:
        result = User().run("household", "--server", server.url, "--max-data=8MB")

    assert result["error"]["code"] == "data_cap", result["error"]
    assert {transfer["direction"] for transfer in result["recording"]["transfers"]
            if any(transfer["bucket_bytes"])} == {"download", "upload"}


def nghttpd_is_believed_only_when_trusted() -> None:
    """A busy machine can take longer to read the system's authorities than a handshake may last."""
    with nghttpd(tls=True) as server, nghttpd(tls=True) as stranger:
        assert_failed(User().ping(server.url, *stranger.options), "untrusted")
        assert_measured(User().ping(server.url, *server.options))


def alone(check: Callable[[], None]) -> Callable[[], None]:
    @functools.wraps(check)
    def run() -> None:
        subprocess.run(["unshare", "--net", sys.executable, *sys.argv, INSIDE, check.__name__],
                       check=True)
    return run


if shutil.which("nghttpd") is None:
    sys.exit(SKIP_STATUS)
if INSIDE in sys.argv:
    subprocess.run("ip link set lo mtu 1500 up && "
                   "tc qdisc add dev lo root tbf rate 15mbit burst 16k latency 100ms",
                   shell=True, check=True)
    globals()[sys.argv[-1]]()
    sys.exit()
enter_or_skip()
run_checks([alone(check) for check in (
    rpm_scores_nghttpd,
    rpm_scores_our_server,
    rpm_says_how_to_turn_our_server_on,
    rpm_names_a_budget_that_runs_out,
    rpm_on_the_public_network_makes_do_with_http1,
    household_loads_nghttpd_without_tls,
    nghttpd_is_believed_only_when_trusted,
)])
