"""Kernels that hang, workers that stall, signals, and a damaged cache."""

import contextlib
import os
import shutil
import signal
import sqlite3
import unittest
from pathlib import Path

from harness import INPUTS, Case, run_file, wait_for


class Tuner(Case):
    def test_a_kernel_that_hangs_is_given_up(self):
        shutil.copy(INPUTS / "count.mlir", ".")
        Path("run.yaml").write_text(
            "problems: {kernel: custom, file: count.mlir, knobs: {step: [0, 1, 2]},"
            " reference: {config: {step: 1}}}\ndevice: cpu\nstrategy: exhaustive\n"
        )
        run = self.xetune("tune run.yaml --timeout 5 --json")
        self.assertEqual(run.descendants(), [])
        self.assertIn(run.json()[0]["config"]["step"], [1, 2])
        statuses = {t["config"]["step"]: t["status"] for t in self.trials()}
        self.assertEqual(statuses, {0: "timeout", 1: "ok", 2: "ok"})
        [again] = self.xetune("tune run.yaml --timeout 5 --json").json()
        self.assertEqual(again["evaluated"], 0)

    def test_a_stall_in_the_finals_unseats_nobody(self):
        run_file(4096, 3)
        self.xetune("tune run.yaml")
        run = self.start("tune run.yaml --budget 4 --timeout 3")
        wait_for(lambda: run.reported() or run.ended(), "the last trial", pause=0.001)
        for worker in run.descendants():
            os.kill(worker, signal.SIGSTOP)
        self.assertEqual(self.query("SELECT count(*) FROM comparisons"), [(1,)])
        run.finish()
        self.assertEqual([trial["status"] for trial in self.trials()], ["ok"] * 4)
        self.assertEqual(self.query("SELECT count(*) FROM comparisons"), [(2,)])

    def test_ctrl_c_ends_a_wait_for_the_database(self):
        run_file(8, 1000)
        run = self.start("tune run.yaml")
        wait_for(run.reported, "a trial")
        with contextlib.closing(sqlite3.connect("xetune.db", timeout=60)) as other:
            other.execute("BEGIN EXCLUSIVE")
            run.process.send_signal(signal.SIGINT)
            # Waiting for the lock in vain would end with 3.
            self.assertIn("interrupted", run.finish(130).stderr())
        wait_for(lambda: not run.descendants(), "the workers to end", seconds=30)
        self.assert_holds(run.reported())

    def test_ctrl_c_reports_the_problems_that_a_shared_budget_began(self):
        run_file(list(range(8, 2000, 8))[::-1], "{total_seconds: 9999}")
        run = self.start("tune run.yaml --json")
        wait_for(run.reported, "a trial")
        run.process.send_signal(signal.SIGTERM)
        lines = run.finish(130).json()
        self.assertEqual(sum(line["evaluated"] for line in lines), len(run.reported()))
        self.assertLess(len(lines), 100)

    def test_a_damaged_cache_entry_is_made_again(self):
        run_file(8, 1)
        os.environ["XETUNE_CACHE_DIR"] = "cache"
        [clean] = self.xetune("run run.yaml --samples 0 --json").json()
        [entry] = Path("cache").glob("llvmcache-*")
        whole = entry.read_bytes()
        half = len(whole) // 2
        flipped = whole[:half] + bytes([whole[half] ^ 1]) + whole[half + 1 :]
        for damaged in [b"", whole[:half], flipped, b"9" * 30 + b":"]:
            entry.write_bytes(damaged)
            [again] = self.xetune("run run.yaml --samples 0 --json").json()
            self.assertEqual(again["binary_hash"], clean["binary_hash"])
            self.assertEqual(entry.read_bytes(), whole)


unittest.main()
