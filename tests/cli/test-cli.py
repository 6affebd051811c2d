# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""The command line as scripts see it. Usage: test-cli.py LAGSIGHT-CLI [CLASS]"""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CLI = os.path.abspath(sys.argv.pop(1))
RESULT_KEYS = {"format", "test", "started", "simulated", "status", "error", "warnings", "servers",
               "diagnosis", "recording"}


def strict_json(text):
    def refuse(word):
        raise ValueError(f"{word} is not JSON")
    return json.loads(text, parse_constant=refuse)


class Case(unittest.TestCase):
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.env = os.environ | {f"XDG_{name}_HOME": str(self.home)
                                 for name in ("CACHE", "CONFIG", "DATA", "STATE")}

    def cli(self, *args, status=0, **env):
        done = subprocess.run([CLI, *args], env=self.env | env, cwd=self.home, encoding="utf-8",
                              capture_output=True, stdin=subprocess.DEVNULL)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def json(self, *args, **options):
        return strict_json(self.cli(*args, "--json", **options).stdout)

    def closed_port(self):
        held = self.enterContext(socket.socket())
        held.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{held.getsockname()[1]}"

    def interrupt(self, *args):
        """Sends Ctrl-C once the test has reported some progress."""
        with subprocess.Popen([CLI, *args, "--json"], env=self.env, encoding="utf-8",
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate()
        return process.returncode, strict_json(output)

    def comma_locale(self):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", self.home / "de_DE.UTF-8"],
                       check=True)
        return {"LOCPATH": str(self.home), "LC_ALL": "de_DE.UTF-8"}


class Usage(Case):
    def test_wrong_usage_names_the_cause_and_is_still_json(self):
        for args, cause in [
            (["dance"], "dance"),
            (["world", "--frobnicate"], "--frobnicate"),
            (["world", "--demo", "extra"], "extra"),
            (["world", "--demo=pigeon"], "cable"),
            (["world", "--demo", "--server", "localhost"], "only one"),
            (["world", "--demo", "-4", "-6"], "not both"),
            (["world", "--server", "localhost:99999"], "--server"),
            (["world", "--demo", "--location", "91,0"], "--location"),
            (["world", "--demo", "--max-data", "lots"], "--max-data"),
            (["world", "--demo", "--label", "x" * 201], "200"),
            (["world", "--demo", "--token-file", "absent"], "--token-file"),
            (["world", "--demo", "--duration", "5s"], "--duration"),
            (["bufferbloat", "--demo", "--streams", "17"], "--streams"),
            (["bufferbloat", "--demo", "--streams", "2.5"], "whole"),
            (["bufferbloat", "--demo", "--line", "100"], "--line"),
            (["bufferbloat", "--demo", "--min-grade", "E"], "A+"),
            (["bufferbloat", "--demo", "--direction", "left"], "down, up or both"),
            (["monitor", "--demo", "--duration", "soon"], "--duration"),
            (["show"], "RUN"),
            (["export", "last", "run.doc"], "pdf"),
            (["delete", "run.json"], "id"),
            (["rename", "last", "x" * 201], "200"),
        ]:
            with self.subTest(args):
                document = self.json(*args, status=2)
                self.assertEqual((document["status"], document["error"]["code"]),
                                 ("failed", "usage"))
                self.assertIn(cause, document["error"]["message"])

    def test_a_closed_port_fails_with_a_whole_result(self):
        document = self.json("bufferbloat", "--server", self.closed_port(), status=1)
        self.assertLessEqual(RESULT_KEYS, document.keys())
        self.assertEqual(document["error"]["code"], "refused")
        self.assertIsNone(document["grade"])
        self.assertIsNone(document["download"])

    def test_ctrl_c_gives_json_and_a_saved_run(self):
        status, document = self.interrupt("world", "--demo")
        self.assertEqual((status, document["status"]), (130, "cancelled"))
        self.assertEqual([run["status"] for run in self.json("history")["runs"]], ["cancelled"])

    def test_ctrl_c_is_how_a_monitor_ends(self):
        status, document = self.interrupt("monitor", "--demo", "--no-save")
        self.assertEqual((status, document["test"]), (0, "monitor"))
        self.assertEqual(self.json("history")["runs"], [])

    def test_a_terminated_check_still_gives_json(self):
        silent = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        with subprocess.Popen([CLI, "check", f"127.0.0.1:{silent.getsockname()[1]}", "--json"],
                              env=self.env, encoding="utf-8", stdout=subprocess.PIPE) as process:
            self.enterContext(silent.accept()[0])
            process.terminate()
            output, _ = process.communicate()
        self.assertEqual((process.returncode, strict_json(output)["status"]), (130, "failed"))

    def test_one_log_of_both_streams_keeps_their_order(self):
        log = subprocess.run([CLI, "world", "--server", self.closed_port()], env=self.env,
                             encoding="utf-8", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(log.stdout.splitlines()[-1], "Saved as run 1.")

    def test_labels_stay_text_and_runs_can_be_edited(self):
        self.cli("world", "--server", self.closed_port(), "--label", "Küche\x1b[2J'); --",
                 status=1, LC_ALL="C")
        listing = self.cli("history", LC_ALL="C").stdout
        self.assertIn("Küche", listing)
        self.assertNotIn("\x1b", listing)
        self.cli("rename", " LAST ", "--", "-3 dB")
        self.assertEqual(self.json("show", "1")["label"], "-3 dB")
        self.assertEqual(self.json("verify", "1", status=1)["error"]["code"], "signature")
        self.cli("delete", "1")
        self.assertEqual(self.json("show", "1", status=1)["error"]["code"], "not_found")

    def test_damaged_and_endless_files_are_refused(self):
        (self.home / "cut.json").write_text('{"format": 1, "test": "wor')
        (self.home / "deep.json").write_text("[" * 100000)
        for path in ("cut.json", "deep.json", "/dev/zero"):
            self.assertEqual(self.json("show", path, status=1)["error"]["code"], "format")

    def test_a_newer_history_costs_no_result(self):
        self.cli("history")
        path = self.home / "lagsight" / "history.db"
        with sqlite3.connect(path) as db:
            db.execute("PRAGMA user_version = 2")
        before = path.read_bytes()
        done = self.cli("monitor", "--demo", "--duration", "1s", "--json")
        self.assertEqual(strict_json(done.stdout)["test"], "monitor")
        self.assertIn("not being saved", done.stderr)
        self.assertEqual(self.json("history", status=1)["error"]["code"], "newer_format")
        self.assertEqual(path.read_bytes(), before)


class World(Case):
    def test_a_run_is_signed_and_an_edit_shows(self):
        server = self.enterContext(subprocess.Popen(
            [os.environ["LAGSIGHT_SERVER"], "--listen", "127.0.0.1:0", "--state-dir", self.home],
            env=self.env, encoding="utf-8", stdout=subprocess.PIPE))
        self.addCleanup(server.terminate)
        address = next(word for line in server.stdout for word in line.split() if "#" in word)
        self.assertEqual(self.json("check", address)["members"][0]["udp"], True)

        result = self.json("world", "--server", address)
        self.assertLessEqual(RESULT_KEYS | {"drift"}, result.keys())
        (figures,) = result["servers"]
        self.assertEqual((result["status"], figures["signature"], figures["upload_verified"]),
                         ("complete", "valid", True))
        self.assertGreater(figures["download_mbps"]["p50"], 0)
        self.assertIn("signed", self.cli("show", "last").stdout)

        (signer,) = self.json("verify", "last")["servers"]
        self.assertEqual(signer["signed_pings"], signer["pings"])
        self.cli("verify", "last", "--trust", signer["public_key"].upper())
        self.cli("verify", "last", "--trust", "ab" * 32, status=1)

        path = self.home / "copy.json"
        path.write_bytes(b"\xef\xbb\xbf" + json.dumps(result, indent=1).replace("\n", "\r\n").encode())
        self.cli("verify", path)
        figures["upload_mbps"]["p50"] += 1
        path.write_text(json.dumps(result))
        self.assertEqual(self.json("verify", path, status=1)["error"]["code"], "signature")


class Bufferbloat(Case):
    def test_a_bloated_line_misses_its_threshold_in_any_locale(self):
        german = self.comma_locale()
        result = self.json("bufferbloat", "--demo=dsl", "--direction", "up", "--min-grade", " a ",
                           "--max-added-ms", "2.5", status=4, **german)
        self.assertTrue(result["simulated"])
        self.assertIn(result["grade"], ("C", "D", "F"))
        self.assertIsNone(result["download"])
        self.assertEqual(self.json("show", "last"), result)
        self.assertIn("Simulated", self.cli("show", "last").stdout)
        self.assertIsNone(self.json("history")["best"]["idle_ms"])

        for ending, start in [("json", b"{"), ("csv", b""), ("png", b"\x89PNG"), ("svg", b"<?xml"),
                              ("PDF", b"%PDF")]:
            self.cli("export", "last", f"run.{ending}", **german)
            self.assertTrue((self.home / f"run.{ending}").read_bytes().startswith(start))
        self.cli("export", "run.json", "plain.csv")
        self.assertEqual((self.home / "plain.csv").read_text(), (self.home / "run.csv").read_text())

        change = self.json("compare", "1", "run.json", **german)["differences"]["upload_added_ms"]
        self.assertEqual((change["after"], change["beyond_noise"]), (change["before"], False))


class Household(Case):
    def test_every_role_gets_a_verdict(self):
        result = self.json("household", "--demo=dsl")
        self.assertEqual(result["roles"].keys(), {"gamer", "call", "stream", "download"})
        for role in result["roles"].values():
            self.assertGreater(role["p90_ms"], 0)
        self.assertIs(result["roles"]["stream"]["ok"], False)


if __name__ == "__main__":
    unittest.main()
