"""What a run keeps of the trials that were made with other tools."""

import os
import unittest
from pathlib import Path

from harness import INPUTS, ROOT, Case, needs_ocloc, run_file


class Upgrade(Case):
    def tune(self, flags="", **variables):
        [line] = self.xetune(f"tune run.yaml --json {flags}", **variables).json()
        return line

    def lookup(self, flags=""):
        return self.xetune(f"lookup run.yaml --json {flags}").json()[0]

    def age(self, tool, version="older"):
        """Makes every stored record the work of another version of a tool."""
        self.query(
            f"UPDATE toolsets SET tools = json_set(tools, '$.{tool}', '{version}' || id)"
        )

    def timings(self):
        return self.query(
            "SELECT samples_us FROM trials UNION SELECT entrants FROM comparisons"
        )

    def test_unchanged_binaries_are_not_timed_again(self):
        run_file(8, 5)
        first, timed = self.tune(), self.timings()
        for tool in ["lowering", "llvm", "verifier"]:
            with self.subTest(tool):
                self.age(tool)
                self.assertEqual(self.lookup()["stale"], tool != "verifier")
                self.assertEqual(self.tune(), first | {"evaluated": 0, "reused": 5})
                self.assertEqual(self.timings(), timed)
                answer = self.lookup()
                self.assertEqual((answer["stale"], answer["time_us"]), (False, first["time_us"]))
        count = len(self.trials())
        self.tune()
        self.assertEqual(len(self.trials()), count)

    def test_only_a_new_verifier_runs_the_kernels_again(self):
        run_file(8, 2)
        self.tune()
        self.query("UPDATE trials SET verification = 'long ago'")
        self.age("lowering")
        self.assertEqual(self.tune()["verification"], "long ago")
        self.age("verifier")
        self.assertEqual(self.tune()["verification"], "cpu, in full")

    def test_a_changed_binary_or_driver_is_timed_again(self):
        run_file(8, 3)
        self.tune()
        self.age("lowering")
        self.query("UPDATE trials SET binary_hash = 'another' WHERE id = 2")
        line = self.tune()
        self.assertEqual((line["evaluated"], line["reused"]), (1, 2))
        self.age("driver")
        line = self.tune()
        self.assertEqual((line["evaluated"], line["reused"]), (3, 0))

    def test_a_winner_outside_the_run_is_carried_over_too(self):
        run_file(8, 1)
        self.tune("--space '{wg_n: 16}'")
        self.age("lowering")
        self.tune("--space '{wg_n: 32}'")
        old = [t for t in self.trials() if t["config"]["wg_n"] == 16]
        self.assertEqual([t["samples_us"] for t in old], [old[0]["samples_us"]] * 2)
        self.assertFalse(self.lookup()["stale"])

    def test_bench_carries_the_winner_over(self):
        run_file(8, 3)
        first = self.tune()
        self.age("lowering")
        self.xetune("bench --label tonight --samples 1")
        answer = self.lookup()
        self.assertEqual((answer["stale"], answer["time_us"]), (False, first["time_us"]))
        self.assertEqual(self.tune()["evaluated"], 0)

        self.age("lowering", "oldest")
        self.query("UPDATE trials SET binary_hash = 'another'")
        self.xetune("bench --label tomorrow --samples 1")
        self.assertTrue(self.lookup()["stale"])

    @needs_ocloc
    def test_a_failure_that_repeats_starts_no_new_finals(self):
        run_file(8, 6)
        text = Path("run.yaml").read_text().replace(", grf: 128", "")
        Path("run.yaml").write_text(text + "strategy: random\n")
        os.environ.update(XETUNE_OCLOC=str(INPUTS / "ocloc"), FAULT="refuse", XETUNE_CACHE_MB="0")
        first, timed = self.tune(), self.timings()
        self.assertTrue(0 < first["failed"] < 6)
        self.assertEqual(self.tune(VERSION="26.2.0"), first | {"evaluated": 0, "reused": 6})
        self.assertEqual(self.timings(), timed)
        self.assertEqual(self.lookup()["tools"]["ocloc"], "26.2.0")

    def test_an_edited_target_makes_its_estimates_stale(self):
        run_file(8, 4, "model")
        b580 = (ROOT / "configs/targets/b580.yaml").read_text()
        for launch_us, budget in [(4, 4), (40, 1)]:
            Path("own.yaml").write_text(b580.replace("launch_us: 4", f"launch_us: {launch_us}"))
            if launch_us == 40:
                self.assertTrue(self.lookup("--target own.yaml")["stale"])
            self.tune(f"--target own.yaml --budget {budget} --strategy random")
            answer = self.lookup("--target own.yaml")
            self.assertFalse(answer["stale"])
            self.assertGreater(answer["time_us"], launch_us)


unittest.main()
