# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""Drives the real app on a private X server: through AT-SPI, as a screen reader would, and with
key presses. Every step polls for its effect, so nothing depends on how fast the machine is."""

import importlib.util
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, Callable, Iterator, Optional, TypeVar

EXIT_SKIP = 77
PATIENCE_S = 60
POLL_S = 0.1
# The libraries' own leaks, which no suppression can name: GLib's first table of quarks, once it has
# been outgrown, a few strings for each file chooser of GTK, and now and then the render nodes of a
# menu or dialog that was closed at once. Those hang from one root. Lagsight holds none of its own.
QUARK_TABLE_BYTES = 16384
CHOOSER_LEAK_BYTES = 1200
RENDER_NODE_BYTES = 56
MOST_RENDER_TREES = 3
SCREEN = "1400x1000x24"
LEAVES = {"label", "image", "page tab", "scroll bar", "menu item", "text", "spin button"}

Node = Any  # An Atspi.Accessible, which has no type information.
T = TypeVar("T")


def wait_patiently_for_replies() -> None:
    """AT-SPI gives up on a reply after 0.8 s, which a click can take on a busy machine."""
    import pyatspi

    pyatspi.setTimeout(1000 * PATIENCE_S, 1000 * PATIENCE_S)


def enter_private_desktop() -> None:
    """Runs this script again under Xvfb and a session bus of its own, or skips it."""
    if "LAGSIGHT_TEST_DESKTOP" in os.environ:
        # With no window manager, the pointer would give a window the focus and bring up tooltips.
        xdotool("mousemove", "9999", "9999")
        wait_patiently_for_replies()
        return

    missing = [tool for tool in ("xvfb-run", "xauth", "dbus-run-session", "xdotool")
               if shutil.which(tool) is None]
    if importlib.util.find_spec("pyatspi") is None:
        missing.append("pyatspi")
    if missing:
        print("Skipped: the window cannot be driven without", ", ".join(missing))
        sys.exit(EXIT_SKIP)

    with tempfile.TemporaryDirectory(prefix="lagsight-", ignore_cleanup_errors=True) as home:
        environment = os.environ | {
            "LAGSIGHT_TEST_DESKTOP": "1", "HOME": home, "XDG_RUNTIME_DIR": home,
            "GDK_BACKEND": "x11", "GSK_RENDERER": "cairo", "GDK_DEBUG": "gl-disable",
            "ADW_DISABLE_PORTAL": "1", "GIO_USE_NETWORK_MONITOR": "base",
        }
        for inherited in ("AT_SPI_BUS_ADDRESS", "GTK_A11Y", "NO_AT_BRIDGE", "WAYLAND_DISPLAY"):
            environment.pop(inherited, None)
        status = subprocess.call(
            ["xvfb-run", "-n", str(100 + os.getpid() % 900), "-a",
             "-s", f"-screen 0 {SCREEN} -nolisten tcp -noreset",
             "dbus-run-session", "--", sys.executable, "-B", *sys.argv], env=environment)
    sys.exit(status)


def xdotool(*arguments: str) -> str:
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True).stdout


def walk(node: Node) -> Iterator[Node]:
    """Each step is a round trip to the app, so it does not look inside simple controls."""
    yield node
    if node.getRoleName() not in LEAVES:
        for child in node:
            if child is not None:
                yield from walk(child)


def is_focused(node: Node) -> bool:
    import pyatspi

    return bool(node.getState().contains(pyatspi.STATE_FOCUSED))


def holds_render_nodes(leak_report: str) -> bool:
    groups = re.findall(r"Indirect leak of (\d+) byte\(s\) in (\d+) ", leak_report)
    return "cairo_recording_surface_create" in leak_report or any(
        int(size) == int(count) * RENDER_NODE_BYTES and int(count) >= 10 for size, count in groups)


class App:
    """One process of the app, with its files under `home`."""

    def __init__(self, program: str, home: Path, *arguments: str, **variables: str) -> None:
        self.home = home
        self.environment = os.environ | {
            f"XDG_{kind}_HOME": str(home / kind.lower())
            for kind in ("CACHE", "CONFIG", "DATA", "STATE")} | variables
        self.environment["ASAN_OPTIONS"] = f"{os.getenv('ASAN_OPTIONS', '')}:log_path={home}/asan"
        self.choosers_opened = 0
        self.process = subprocess.Popen([program, *arguments], env=self.environment)

    def until(self, what: str, probe: Callable[[], Optional[T]],
              patience_s: float = PATIENCE_S) -> T:
        """The first true answer of `probe`."""
        from gi.repository import GLib

        deadline = time.monotonic() + patience_s
        while time.monotonic() < deadline:
            if self.process.poll() is not None:
                raise AssertionError(f"The app ended with {self.process.returncode} before {what}")
            try:
                if answer := probe():
                    return answer
            except (GLib.Error, IndexError, ValueError):
                pass  # A widget went away while it was being read, or the app was slow to answer.
            time.sleep(POLL_S)
        shown = [f"{node.getRoleName()}: {node.name}" for node in self.nodes()
                 if node.name and not node.name.startswith(("Gtk", "Adw"))]
        raise AssertionError(f"Gave up waiting for {what}. The window has:\n" + "\n".join(shown))

    def nodes(self) -> Iterator[Node]:
        """The topmost window first. Hidden pages of a stack are included."""
        import pyatspi

        for application in pyatspi.Registry.getDesktop(0):
            if application is not None and application.get_process_id() == self.process.pid:
                for window in reversed(list(application)):
                    if window is not None:
                        yield from walk(window)

    def look_for(self, role: str, text: str, interface: str) -> list[Node]:
        """A mnemonic doubles a name, so `text` need only be part of it."""
        found = (node for node in self.nodes() if text in (node.name or "")
                 and node.getRoleName() == role and interface in node.get_interfaces())
        return list(islice(found, 1))

    def find(self, role: str, text: str, interface: str = "Accessible") -> Node:
        return self.until(f"the {role} “{text}”", lambda: self.look_for(role, text, interface))[0]

    def click(self, text: str, role: str = "push button") -> None:
        """A menu button is clicked through the button of the same name inside it. One that is
        replaced between being found and being clicked is looked for again."""
        def try_to_click() -> bool:
            node, = self.look_for(role, text, "Action")
            if node.childCount > 0 and node[0].getRoleName() == role:
                node = node[0]
            node.queryAction().doAction(0)
            return True

        self.until(f"the {role} “{text}”", try_to_click)

    def choose(self, menu: str, item: str) -> None:
        self.click(menu)
        self.click(item, "menu item")

    def fill(self, name: str, text: str, role: str = "text") -> None:
        self.find(role, name).queryEditableText().setTextContents(text)

    def press(self, title: str, *keys: str) -> None:
        """There is no window manager, so the window is given the focus by its title."""
        xdotool("windowfocus", "--sync", self.find_window(title))
        xdotool("key", *keys)

    def find_window(self, title: str) -> str:
        return self.until(f"the window “{title}”", lambda: xdotool(
            "search", "--all", "--onlyvisible", "--pid", str(self.process.pid),
            "--name", f"^{title}$").split())[-1]

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Reads the history, which is empty until the app has made it."""
        path = self.home / "data/lagsight/history.db"
        try:
            with closing(sqlite3.connect(f"file:{path}?mode=rw", uri=True)) as history:
                return history.execute(sql).fetchall()
        except sqlite3.OperationalError:
            return []

    def wait(self) -> int:
        """The exit status, in which the libraries' own leaks do not count."""
        status = self.process.wait(PATIENCE_S)
        log = self.home / f"asan.{self.process.pid}"
        report = log.read_text() if log.exists() else ""
        if total := re.search(r"(\d+) byte\(s\) leaked", report):
            leaked, most = int(total[1]), self.choosers_opened * CHOOSER_LEAK_BYTES
            if holds_render_nodes(report):
                leaked = sum(map(int, re.findall(r"Direct leak of (\d+)", report))) or leaked
                most += MOST_RENDER_TREES * RENDER_NODE_BYTES
            if leaked <= most or 0 <= leaked - QUARK_TABLE_BYTES <= most:
                return 0
        print(report, end="", file=sys.stderr)
        return status

    def end(self) -> int:
        self.process.send_signal(signal.SIGTERM)
        try:
            return self.wait()
        finally:
            self.process.kill()
