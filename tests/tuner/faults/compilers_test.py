"""Compilers that fail, crash, hang or are killed, and whose fault that is."""

import os
import signal
import time
import unittest
from pathlib import Path

from harness import (
    INPUTS,
    ROOT,
    Case,
    kill,
    lines_of,
    needs_ocloc,
    preloading,
    run_file,
    wait_for,
)


@needs_ocloc
class Compiler(Case):
    def setUp(self):
        super().setUp()
        os.environ.update(XETUNE_OCLOC=str(INPUTS / "ocloc"), XETUNE_CACHE_MB="0")
        run_file(8, 1)

    def evaluated(self, fault, code=1, flags=""):
        run = self.xetune(f"tune run.yaml --json {flags}", code, FAULT=fault)
        return run.json()[0]["evaluated"]

    def statuses(self):
        return [trial["status"] for trial in self.trials()]

    def hung_run(self, flags=""):
        run = self.start(f"tune run.yaml {flags}", FAULT="hang")
        wait_for(lambda: lines_of("started") or run.ended(), "the compiler")
        self.assertGreaterEqual(len(run.descendants()), 2)
        return run

    def test_a_failure_that_spares_a_known_good_kernel_is_the_candidates(self):
        for fault, status, reason in [
            ("refuse", "compile_error", "ocloc: no luck"),
            ("crash", "crash", "ocloc died: Segmentation fault"),
            ("worker-crash", "crash", "the worker died: Segmentation fault"),
        ]:
            with self.subTest(fault):
                self.assertEqual(self.evaluated(fault, flags=f"--db {fault}.db"), 1)
                self.assertEqual(self.evaluated("", flags=f"--db {fault}.db"), 0)
                [trial] = self.trials(f"{fault}.db")
                self.assertEqual(trial["status"], status)
                self.assertIn(reason, trial["reason"])

    def test_a_compiler_that_fails_on_everything_blames_no_candidate(self):
        for fault in ["refuse", "memory", "missing", "crash", "killed", "child-killed"]:
            with self.subTest(fault):
                self.xetune("tune run.yaml", 3, FAULT=fault, ALWAYS="1")
                self.assertEqual(self.trials(), [])
        self.assertEqual(self.evaluated("", 0), 1)

    def test_a_passing_fault_blames_no_candidate(self):
        self.assertEqual(self.evaluated("once", 0), 1)
        # Without a cache, keeping the winner's code takes one more run of the compiler.
        self.assertEqual((len(lines_of("started")), self.statuses()), (2 + 1, ["ok"]))

    def test_being_killed_is_tried_again_on_resume(self):
        for fault in ["killed", "child-killed", "memory", "worker-killed"]:
            self.assertEqual(self.evaluated(fault), 1)
        self.assertEqual(self.evaluated("worker-stopped", flags="--timeout 2"), 1)
        self.assertEqual(self.evaluated("", 0), 1)
        self.assertEqual(self.statuses(), ["killed"] * 5 + ["ok"])
        self.assertEqual(len({str(trial["config"]) for trial in self.trials()}), 1)

    def test_being_killed_breaks_no_winner(self):
        self.evaluated("", 0)
        self.xetune("bench --label tonight", 3, FAULT="killed")
        self.assertEqual(self.query("SELECT count(*) FROM history"), [(0,)])

    def test_a_timeout_stands_until_there_is_more_time(self):
        self.assertEqual(self.evaluated("hang", flags="--timeout 2"), 1)
        self.assertIn("no answer within 2 s", self.trials()[0]["reason"])
        self.assertEqual(self.evaluated("", flags="--timeout 2"), 0)
        self.assertEqual(self.evaluated("", flags="--timeout 1"), 0)
        self.assertEqual(self.evaluated("", 0, "--timeout 60"), 1)
        self.assertEqual(self.statuses(), ["timeout", "ok"])

    def test_retry_tries_each_failure_once_and_nothing_else(self):
        run_file(8, "{candidates: 1, total_seconds: 9999}")
        self.evaluated("refuse")
        self.assertEqual(self.evaluated("refuse", flags="--retry"), 1)
        self.assertEqual(self.evaluated("", 0, "--retry"), 1)
        self.assertEqual(self.evaluated("", 0, "--retry"), 0)
        self.assertEqual(self.statuses(), ["compile_error", "compile_error", "ok"])

    def test_a_die_that_ocloc_does_not_know_is_bad_input(self):
        b580 = (ROOT / "configs/targets/b580.yaml").read_text()
        Path("own.yaml").write_text(b580.replace("bmg-g21", "nonesuch"))
        self.assertIn("ocloc_device", self.xetune("tune run.yaml --target own.yaml", 2).stderr())
        self.assertEqual(self.trials(), [])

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
        run.finish()
        self.assertEqual((len(lines_of("started")), self.statuses()), (1 + 1, ["ok"]))


class BackEnd(Case):
    def test_a_killed_fork_is_tried_again(self):
        run_file(8, 1)
        for name in ["kill-1", "kill-2"]:
            Path(name).touch()
        self.xetune("tune run.yaml", XETUNE_CACHE_MB="0", **preloading("ForkFaults.so"))
        self.assertEqual(list(Path().glob("kill-*")), [])
        self.assertEqual([trial["status"] for trial in self.trials()], ["ok"])


unittest.main()
