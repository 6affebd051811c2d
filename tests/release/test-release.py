# Copyright 2026 The Lagsight authors
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a release stored still opens whole, and what it printed still has every key."""

import csv
import gzip
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLI = sys.argv.pop(1)


def paths(value, prefix=""):
    """Every key of a document, with its place."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield f"{prefix}.{key}"
            yield from paths(member, f"{prefix}.{key}")
    elif isinstance(value, list):
        for member in value:
            yield from paths(member, prefix + "[]")


class AnyRelease:
    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = dict(os.environ)
        for kind in ("data", "config", "state"):
            shutil.copytree(self.samples / kind, self.home / kind)
            self.environment[f"XDG_{kind.upper()}_HOME"] = str(self.home / kind)

    def run_cli(self, *arguments, status=0):
        done = subprocess.run([CLI, *map(str, arguments), "--json"], env=self.environment,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def unpack(self, name, edit=lambda result: None):
        packed = self.samples / f"results/{name}.json.gz"
        result = json.loads(gzip.decompress(packed.read_bytes()))
        edit(result)
        (self.home / "result.json").write_text(json.dumps(result))
        return result, self.home / "result.json"

    def test_the_history_lists_and_opens_every_run(self):
        before = json.loads((self.samples / "history.json").read_text())
        after = self.run_cli("history")
        self.assertLessEqual(set(paths(before)), set(paths(after)))
        for old, new in zip(before["runs"], after["runs"], strict=True):
            for key in ("id", "test", "started", "status", "label", "network", "grade"):
                self.assertEqual(old[key], new[key])
            self.assertEqual(self.run_cli("show", old["id"])["started"], old["started"])

    def test_results_keep_their_keys_and_samples(self):
        for name in self.results:
            with self.subTest(name):
                old, path = self.unpack(name)
                new = self.run_cli("show", path)
                # Advice may rightly have gone, and with it the keys inside the fix.
                kept = {key for key in paths(old) if not key.startswith(".diagnosis.fix.")}
                self.assertLessEqual(kept, set(paths(new)))
                self.assertEqual([server["pings"] for server in old["recording"]["servers"]],
                                 [server["pings"] for server in new["recording"]["servers"]])


class First(AnyRelease, unittest.TestCase):
    samples = HERE
    results = ("world", "bufferbloat", "household", "monitor", "failed")

    def test_the_samples_are_untouched(self):
        for line in (HERE / "SHA256SUMS").read_text().splitlines():
            digest, name = line.split()
            self.assertEqual(hashlib.sha256((HERE / name).read_bytes()).hexdigest(), digest, name)

    def test_the_long_monitor_keeps_every_ping(self):
        self.run_cli("export", 9, self.home / "all.csv")
        with (self.home / "all.csv").open(newline="") as table:
            self.assertEqual(sum(row["type"] == "ping" for row in csv.DictReader(table)), 14050)
        monitor = self.run_cli("show", 9)
        self.assertEqual((len(monitor["outages"]), len(monitor["stutters"])), (1, 1))

    def test_the_saved_networks_are_there(self):
        names = [network["name"] for network in self.run_cli("networks")["networks"]]
        self.assertEqual(names, ["public", "urnetwork", "Büro & Home", "NAS", "LibreSpeed"])

    def test_an_untouched_run_verifies(self):
        for run in (1, 2, 3):
            audit = self.run_cli("verify", run, "--fleet", HERE / "server/fleet")
            self.assertEqual((audit["status"], audit["figures_vouched"]), ("verified", False))

        # Today's rules give another increase for this run than the one that it stored.
        shutil.copy(HERE.parent / "store/schema-1.db", self.home / "data/lagsight/history.db")
        self.assertEqual(self.run_cli("verify", 2)["status"], "verified")

    def test_verify_gives_the_verdict_of_the_samples(self):
        def flatter(result):
            result.update(version="0.1", grade="A+")
            result["diagnosis"]["summary"] = "All is well."

        audit = self.run_cli("verify", self.unpack("bufferbloat", flatter)[1])
        self.assertEqual((audit["grade"], audit["figures_vouched"]), ("D", False))
        self.assertNotEqual(audit["summary"], "All is well.")
        self.assertAlmostEqual(audit["headline"]["added_ms"], 295, delta=1)

    def test_an_edited_sample_fails(self):
        def speed_up(result):
            result["recording"]["servers"][0]["pings"]["rows"][5][1] = 1

        audit = self.run_cli("verify", self.unpack("world", speed_up)[1], status=1)
        self.assertEqual(audit["error"]["code"], "signature")


class Second(AnyRelease, unittest.TestCase):
    samples = HERE / "1.1.0"
    results = ("world", "bufferbloat", "household", "monitor", "rpm")

    def test_what_watch_saw_is_there(self):
        report = self.run_cli("report", self.home / "report.pdf", "--since=2026-12-30",
                              "--until=2027-01-02", "--connection=6ce03b2b71bc2017")
        self.assertEqual((report["dropouts"], report["measured_ms"], report["fault"]),
                         (1, 344983, "beyond_router"))


if __name__ == "__main__":
    unittest.main()
