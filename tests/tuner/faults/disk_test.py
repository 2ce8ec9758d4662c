"""Disks that really fill up: small file systems in this test's own namespace."""

import contextlib
import os
import subprocess
import unittest
from pathlib import Path

from harness import INPUTS, Case, needs_ocloc, run_file


class FullDisk(Case):
    def setUp(self):
        super().setUp()
        os.mkdir("disk")
        self.disk = os.path.abspath("disk")
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", "disk"], check=True)
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.disk], check=True)

    def fill(self, leave=0):
        with contextlib.suppress(OSError), open("disk/ballast", "wb") as ballast:
            ballast.write(bytes(2 << 20))
        os.truncate("disk/ballast", os.path.getsize("disk/ballast") - leave)

    def test_under_the_database(self):
        run_file([8, 16], 2)
        tune = "tune run.yaml --json --db disk/x.db"
        reported = self.xetune(f"{tune} --budget 1").reported()
        self.fill()
        stopped = self.xetune(tune, 3)
        self.assertIn("disk is full", stopped.stderr())
        self.assert_holds(reported + stopped.reported(), "disk/x.db")
        self.xetune("lookup run.yaml --db disk/x.db")

        os.remove("disk/ballast")
        resumed = self.xetune(tune).json()
        counts = [(r["reused"], r["evaluated"], r["failed"]) for r in resumed]
        self.assertEqual(counts, [(1, 1, 0)] * 2)

    def test_under_the_temporary_files_from_the_start(self):
        run_file(8, 1)
        del os.environ["XETUNE_OCLOC"]
        self.xetune("tune run.yaml --db fills-the-cache.db")
        self.fill()
        stopped = self.xetune("tune run.yaml", 3, TMPDIR=self.disk)
        self.assertIn("No space left on device", stopped.stderr())
        self.assertFalse(os.path.exists("xetune.db"))

    @needs_ocloc
    def test_under_the_compiler(self):
        run_file(8, 1)
        variables = {"XETUNE_OCLOC": str(INPUTS / "ocloc"), "FAULT": "write", "XETUNE_CACHE_MB": "0"}
        stopped = self.xetune("tune run.yaml", 3, TMPDIR=self.disk, **variables)
        self.assertIn("No space left on device", stopped.stderr())
        self.assertTrue(os.path.exists("started"), "the compiler itself failed")
        self.assertEqual(self.trials(), [])

    def test_under_a_report(self):
        run_file(8, 1, "model")
        self.xetune("tune run.yaml")
        self.xetune("bench --label first")
        os.symlink("disk/linked.md", "link.md")
        Path("disk/linked.md").write_text("old")
        commands = [
            "report run.yaml --markdown disk/report.md",
            "report run.yaml --markdown link.md",
            "report run.yaml -o disk/site",
            "dashboard -o disk/site",
            "regress --markdown disk/regress.md",
            "bench --label second --benchmark-out disk/benchmark.json",
            "compile run.yaml -o disk/kernel.spv",
            "run run.yaml --output C=disk/c.npy",
            "bundle run.yaml -o disk/run.xtb",
        ]
        for command in commands:
            self.xetune(command)
        self.fill()

        def files():
            return {path: path.is_file() and path.read_bytes() for path in Path("disk").rglob("*")}

        before = files()
        for command in commands:
            with self.subTest(command):
                self.assertIn("No space left on device", self.xetune(command, 3).stderr())
                self.assertTrue(files() == before)
        self.assertTrue(os.path.islink("link.md"))

    def test_under_the_cache(self):
        run_file(8, 2)
        self.fill(leave=4096)
        [line] = self.xetune("tune run.yaml --json", XETUNE_CACHE_DIR=self.disk).json()
        self.assertEqual((line["evaluated"], line["failed"]), (2, 0))


unittest.main()
