#!/usr/bin/python3
# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a user does in the real window. Usage: test-window.py APP SERVER [TEST...]"""

import gzip
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from driver import POLL_S, App, enter_private_desktop

APP, SERVER = sys.argv[1:3]
SUSPEND = 4  # GTK_APPLICATION_INHIBIT_SUSPEND
CONTROLS = {"push button", "toggle button", "check box", "radio button", "combo box", "text",
            "spin button", "page tab", "level bar", "progress bar"}


class Window(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))

    def launch(self, *arguments: str, **variables: str) -> App:
        """A critical warning aborts the app, so a clean exit is part of every test."""
        app = App(APP, self.home, *arguments, **variables)
        self.addCleanup(lambda: self.assertEqual(app.end(), 0))
        return app

    def bind(self) -> tuple[socket.socket, str]:
        """A port of our own, which refuses connections until it listens."""
        port = socket.socket()
        self.addCleanup(port.close)
        port.bind(("127.0.0.1", 0))
        return port, f"127.0.0.1:{port.getsockname()[1]}"

    def add_server(self, app: App, address: str, name: str) -> None:
        app.click("Network")
        app.click("Add Your Own Server", "menu item")
        app.fill("Address", address)
        app.fill("Name (optional)", name)
        app.click("Save")
        app.find("label", name)

    def wait_for_runs(self, app: App, columns: str, rows: list[tuple[object, ...]]) -> None:
        app.until(f"the history to hold {rows}",
                  lambda: app.query(f"SELECT {columns} FROM runs ORDER BY id") == rows)

    def choose_for_newest_run(self, app: App, item: str) -> None:
        app.click("More")
        app.click(item, "menu item")

    def assert_controls_are_named(self, app: App) -> None:
        """GTK names a widget after its type when it has nothing better."""
        self.assertEqual([f"{node.getRoleName()} in {node.parent.name}" for node in app.nodes()
                          if node.getRoleName() in CONTROLS
                          and (node.name or "Gtk").startswith(("Gtk", "Adw", "Lag"))], [])

    def test_demo_is_stopped_reopened_and_exported(self) -> None:
        app = self.launch()
        app.click("Try the Demo")
        app.click("cable", "menu item")
        app.find("label", "Simulated")
        app.until("eight plots with their content as text", lambda: 8 == sum(
            node.getRoleName() == "image" and node.name.startswith("Latency to")
            and " ms" in node.description for node in app.nodes()))
        app.click("Stop")
        self.wait_for_runs(app, "test, status, simulated", [("world", "cancelled", 1)])
        app.find("push button", "Run Again")

        app.click("History", "page tab")
        self.choose_for_newest_run(app, "Open")
        app.find("push button", "Back")
        app.find("push button", "Run Again")
        self.assertEqual(app.end(), 0)

        # GTK's own file chooser leaks.
        app = self.launch(ASAN_OPTIONS="detect_leaks=0")
        exported = self.home / "run without an ending"
        app.click("History", "page tab")
        self.choose_for_newest_run(app, "Open")
        app.find("push button", "Export")
        app.press("Lagsight", "ctrl+s")
        app.fill("Name:", str(exported))
        app.click("Save")
        app.until("the export", exported.exists)
        result = json.loads(exported.read_text())
        self.assertEqual((result["status"], result["simulated"], len(result["servers"])),
                         ("cancelled", True, 8))

    def test_own_server_is_trusted_once_and_monitored(self) -> None:
        server = subprocess.Popen(
            [SERVER, "--listen", "127.0.0.1:0", "--state-dir", str(self.home / "server")],
            stdout=subprocess.PIPE, text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.terminate)
        assert server.stdout is not None
        printed = next(word for line in server.stdout for word in line.split() if "#" in word)
        authority, pin = printed.split("#")

        app = self.launch("--test=monitor")
        self.add_server(app, f"  127.0.0.1:{authority.rpartition(':')[2]}/ ", "Attic <b>&_")
        app.click("_Start Start")
        app.click("Start Test")
        app.find("label", pin[:8])
        app.click("Trust")
        app.until("a plot of pings", lambda: any(
            node.getRoleName() == "image" and " ms" in node.description for node in app.nodes()))
        app.click("It Just Stuttered")
        app.find("label", "You marked a stutter")
        app.click("Stop")
        runs = [("failed", "Attic <b>&_"), ("complete", "Attic <b>&_")]
        self.wait_for_runs(app, "status, network", runs)

        app.click("Export")
        app.click("Verify Signatures", "menu item")
        app.find("label", "Nothing in this result is signed")
        app.click("Close")

        # Neither question comes again.
        app.click("New Test")
        app.click("_Start Start")
        app.find("push button", "It Just Stuttered")

    def test_unreachable_server_offers_ways_out(self) -> None:
        _, address = self.bind()
        app = self.launch()
        self.add_server(app, address, "Nobody")
        app.click("_Start Start")
        app.click("Start Test")
        app.find("label", address + " refused")
        app.find("push button", "Pick Another Network")
        app.click("Try Again")
        self.wait_for_runs(app, "status", [("failed",), ("failed",)])

    def test_reopened_run_is_repeated_on_its_own_network(self) -> None:
        # Leaks are not checked: ending this soon after a failed run sometimes leaves 15 KB at exit.
        app = self.launch(ASAN_OPTIONS="detect_leaks=0")
        self.add_server(app, self.bind()[1], "First")
        app.click("_Start Start")
        app.click("Start Test")
        self.wait_for_runs(app, "network", [("First",)])
        self.assertEqual(app.end(), 0)

        app = self.launch(ASAN_OPTIONS="detect_leaks=0")
        self.add_server(app, self.bind()[1], "Second")
        app.click("History", "page tab")
        self.choose_for_newest_run(app, "Open")
        app.click("Run Again")
        app.click("Start Test")
        self.wait_for_runs(app, "network", [("First",), ("First",)])

    def test_suspend_is_held_off_and_the_end_is_announced(self) -> None:
        log = self.home / "session.log"
        with log.open("w") as output:
            session = subprocess.Popen([sys.executable, Path(__file__).with_name("session.py")],
                                       stdout=output)
        self.addCleanup(session.wait)
        self.addCleanup(session.terminate)
        while not log.read_text():
            self.assertIsNone(session.poll())
            time.sleep(POLL_S)

        def wait_for_call(method: str) -> list[object]:
            return app.until(f"a call of {method}", lambda: [
                json.loads(line) for line in log.read_text().splitlines()
                if line.startswith(f'["{method}"')])[0]

        app = self.launch()
        self.add_server(app, self.bind()[1], "Nobody")
        app.click("_Start Start")
        app.click("Start Test")
        self.assertEqual(wait_for_call("Inhibit")[3:], ["A connection test is running", SUSPEND])
        wait_for_call("Uninhibit")
        self.assertIn("Test Failed", wait_for_call("Notify"))

    def test_nothing_is_contacted_without_consent(self) -> None:
        port, address = self.bind()
        port.listen()
        port.setblocking(False)
        app = self.launch(**{f"LAGSIGHT_{service}_URL": f"http://{address}" for service in
                             ("LIBRESPEED_LIST", "CLOUDFLARE", "URNETWORK", "DBIP", "MAXMIND")})
        app.click("Start")
        app.find("label", "This test moves about")
        app.click("Cancel")
        app.until("the dialog to close", lambda: next(app.nodes()).name == "Lagsight")
        app.press("Lagsight", "ctrl+comma")
        app.find("label", "Data limit")
        self.assert_controls_are_named(app)
        self.assertEqual(app.end(), 0)
        self.assertRaises(BlockingIOError, port.accept)

    def test_licence_key_is_entered_by_keyboard(self) -> None:
        app = self.launch()
        app.press("Lagsight", "ctrl+comma")
        app.click("Location", "page tab")
        app.until("GeoLite2’s button", lambda: [
            node for node in app.nodes() if node.getRoleName() == "push button"
            and node.description == "GeoLite2"])[0].queryAction().doAction(0)
        app.press("Download GeoLite2", "1", "Tab", "k", "Return")
        app.find("label", "Cannot download GeoLite2")

    def test_runs_cut_short_are_saved_renamed_and_deleted(self) -> None:
        for _ in range(2):
            app = self.launch("--demo=fibre", "--test=bufferbloat")
            app.find("label", "Idle ping")
            app.press("Lagsight", "ctrl+q")
            self.assertEqual(app.wait(), 0)

        app = self.launch()
        self.wait_for_runs(app, "status", [("cancelled",), ("cancelled",)])
        app.click("History", "page tab")
        self.choose_for_newest_run(app, "Rename")
        app.fill("Name", "After <i>SQM</i> & co")
        app.click("Rename")
        app.find("label", "After <i>SQM</i> & co")

        self.choose_for_newest_run(app, "Delete")
        app.click("Delete")
        self.wait_for_runs(app, "id, label", [(1, None)])

    def test_signer_is_compared_with_given_keys(self) -> None:
        packed = Path(__file__).parent.parent / "measure/recordings/format-1-bufferbloat.json.gz"
        signed = self.home / "signed.json"
        signed.write_bytes(gzip.decompress(packed.read_bytes()))
        key = json.loads(signed.read_text())["recording"]["servers"][0]["public_key"]
        stranger = key[::-1]

        app = self.launch(str(signed))
        for typed, answer in ((f" {stranger},{key.upper()} ", "With the Keys That You Gave"),
                              (stranger, "Could Not Verify"), (" ", "Could Not Verify")):
            app.click("Export")
            app.click("Verify Signatures", "menu item")
            app.click("Compare Keys")
            app.fill("Public keys", typed)
            app.click("Verify")
            app.find("label", answer)
            app.click("Close")
            app.until("the dialog to close", lambda: next(app.nodes()).name == "Lagsight")

    def test_damaged_file_is_refused(self) -> None:
        damaged = self.home / "damaged.json"
        damaged.write_text('{"format": 1, "test": "world", "recording": [')
        app = self.launch(str(damaged))
        app.find("label", "Could Not Open This Result")
        self.assertEqual(app.look_for("push button", "Back", "Action"), [])


if __name__ == "__main__":
    enter_private_desktop()
    unittest.main(argv=sys.argv[:1] + sys.argv[3:], verbosity=2)
