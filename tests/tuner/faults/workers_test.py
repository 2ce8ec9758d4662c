"""Compilers and kernels that crash and hang, signals, and a damaged cache."""

import contextlib
import os
import shutil
import signal
import sqlite3
import time
import unittest
from pathlib import Path

from harness import INPUTS, Case, kill, lines_of, run_file, wait_for


class Compiler(Case):
    def setUp(self):
        super().setUp()
        os.environ["XETUNE_OCLOC"] = str(INPUTS / "ocloc")
        run_file(8, 1)

    def evaluated(self, fault=""):
        return self.xetune("tune run.yaml --json", 1, FAULT=fault).json()[0]["evaluated"]

    def hung_run(self, flags=""):
        run = self.start(f"tune run.yaml {flags}", FAULT="hang")
        wait_for(lambda: lines_of("started") or run.ended(), "the compiler")
        self.assertGreaterEqual(len(run.descendants()), 2)
        return run

    def test_a_crash_is_the_candidates_fault(self):
        self.assertEqual(self.evaluated("crash"), 1)
        self.assertEqual(len(lines_of("started")), 2)
        self.assertEqual(self.evaluated(), 0)
        [trial] = self.trials()
        self.assertEqual(trial["status"], "crash")
        self.assertIn("ocloc died: Segmentation fault", trial["reason"])

    def test_being_killed_is_tried_again_on_resume(self):
        for fault in ["killed", "worker-killed", ""]:
            self.assertEqual(self.evaluated(fault), 1)
        self.assertEqual(self.evaluated(), 0)
        trials = self.trials()
        self.assertEqual(
            [trial["status"] for trial in trials], ["crash", "crash", "compile_error"]
        )
        self.assertEqual(trials[0]["config"], trials[2]["config"])

    def test_ctrl_c_leaves_nothing(self):
        run = self.hung_run()
        os.killpg(run.pid, signal.SIGINT)
        self.assertIn("new/reused/failed", run.finish(130).stdout())
        wait_for(lambda: not run.descendants(), "the compiler to end", seconds=30)
        self.assertEqual(os.listdir("tmp"), [])
        self.assertEqual(self.trials(), [])

    def test_a_killed_tuner_leaves_nothing(self):
        run = self.hung_run()
        kill(run.pid)
        wait_for(lambda: not run.descendants(), "the compiler to end", seconds=30)
        self.assertEqual(os.listdir("tmp"), [])

    def test_a_suspended_run_blames_no_candidate(self):
        run = self.hung_run("--timeout 15")
        os.kill(run.pid, signal.SIGSTOP)
        time.sleep(16)
        os.kill(run.pid, signal.SIGCONT)
        Path("released").touch()
        run.finish(1)
        self.assertEqual([t["status"] for t in self.trials()], ["compile_error"])


class Tuner(Case):
    def test_a_kernel_that_hangs_is_given_up_once(self):
        shutil.copy(INPUTS / "count.mlir", ".")
        Path("run.yaml").write_text(
            "problems: {kernel: custom, file: count.mlir, knobs: {step: [0, 1, 2]},"
            " reference: {config: {step: 1}}}\ndevice: cpu\nstrategy: exhaustive\n"
        )
        run = self.xetune("tune run.yaml --timeout 10 --json")
        self.assertEqual(run.descendants(), [])
        self.assertIn(run.json()[0]["config"]["step"], [1, 2])
        statuses = {t["config"]["step"]: t["status"] for t in self.trials()}
        self.assertEqual(statuses, {0: "timeout", 1: "ok", 2: "ok"})
        self.assertEqual(self.xetune("tune run.yaml --json").json()[0]["evaluated"], 0)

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
