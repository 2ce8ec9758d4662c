"""Several GPUs, and lost ones, behind the stand-in for Level Zero."""

import collections
import os
import time
import unittest
from pathlib import Path

from harness import BUILD, Case, lines_of, run_file, wait_for

Launch = collections.namedtuple("Launch", "stack process lanes")


def launches():
    return [Launch(*map(int, line.split())) for line in lines_of("launches")]


class Gpus(Case):
    def start(self, arguments, **variables):
        stand_in = {
            "LD_LIBRARY_PATH": str(BUILD / "lib" / "ze-stand-in"),
            "XETUNE_CACHE_DIR": "cache",
            "STAND_IN_STACKS": "2",
            "STAND_IN_LAUNCHES": "launches",
            "STAND_IN_HOLD": "hold",
            "STAND_IN_GONE": "gone",
        }
        return super().start(arguments, **stand_in | variables)

    def run_file(self, sizes, candidates):
        """With one tile size, a launch's lanes tell its problem."""
        run_file(sizes, candidates, "auto")
        text = Path("run.yaml").read_text()
        Path("run.yaml").write_text(text.replace("sg_m", "wg_m: 8, wg_n: 16, sg_m"))

    def test_each_problem_stays_on_one_gpu(self):
        self.run_file([8, 16], 2)
        run = self.xetune("tune run.yaml --json")
        self.assertIn("among ze:0, ze:1", run.stderr())
        self.assertEqual([line["verified"] for line in run.json()], [True, True])
        used = {(launch.lanes, launch.stack) for launch in launches()}
        self.assertEqual(sorted(lanes for lanes, _ in used), [32, 64])
        self.assertEqual(sorted(stack for _, stack in used), [0, 1])
        self.assertEqual(self.query("SELECT count(*) FROM comparisons"), [(2,)])

    def test_a_lost_gpu_is_held_against_no_candidate(self):
        self.run_file([8, 16], "{candidates: 1, total_seconds: 9999}")
        Path("gone").write_text("0")
        stopped = self.xetune("tune run.yaml --device ze:0", 3)
        self.assertIn("ze:0 cannot run any kernel", stopped.stderr())
        self.assertEqual(self.trials(), [])

        run = self.xetune("tune run.yaml --json")
        self.assertIn("going on without ze:0", run.stderr())
        self.assertEqual([(r["verified"], r["failed"]) for r in run.json()], [(True, 0)] * 2)

    def test_a_finalist_that_loses_a_healthy_gpu_does_not_win(self):
        self.run_file(8, 1)
        self.xetune("tune run.yaml")
        self.query("DELETE FROM comparisons")
        os.mkdir("always")
        self.xetune("tune run.yaml", 3, STAND_IN_LOSE="always")
        self.assertEqual(self.xetune("lookup run.yaml --json").json()[0]["source"], "measured")

        variables = {"STAND_IN_LOSE": "always", "STAND_IN_ONLY": "-128-GRF-"}
        [line] = self.xetune("tune run.yaml --json", 1, **variables).json()
        self.assertEqual((line["config"], line["failed"]), (None, 1))
        self.assertEqual(self.xetune("lookup run.yaml --json").json()[0]["source"], "default")

    def test_tuners_take_turns_on_a_gpu_but_not_across_gpus(self):
        self.run_file(8, 1)
        Path("hold").write_text("0")
        first = self.start("run run.yaml --samples 1 --device ze:0")
        wait_for(lambda: launches() or first.ended(), "the first launch")
        second = self.start("run run.yaml --samples 1 --device ze:0")
        self.xetune("run run.yaml --samples 1 --device ze:1")
        # The second began earlier than this one, and has no more to do.
        time.sleep(2)
        self.assertEqual([launch.stack for launch in launches()].count(0), 1)
        os.remove("hold")
        first.finish()
        second.finish()
        self.assertEqual(len({launch.process for launch in launches()}), 3)

    def test_selftest_holds_times_against_the_peak(self):
        selftest = "devices --selftest --quick --kernel matmul --device ze:1"
        [line] = self.xetune(f"{selftest} --json").json()
        self.assertEqual((line["verified"], line["target"]), (True, "b580"))
        self.assertTrue(0 < line["fraction_of_peak"] < 1)

        Path("gone").write_text("1")
        report = self.xetune(selftest, 3).stdout()
        for text in ["Stand-in", "llvm: ", "machine_error", "xetune run --device", "0 of 1"]:
            self.assertIn(text, report)


unittest.main()
