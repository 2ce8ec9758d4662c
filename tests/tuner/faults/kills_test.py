import random
import signal
import time
import unittest
from pathlib import Path

from harness import Case, kill, run_file, wait_for


class Kills(Case):
    def test_fifty_kills_lose_no_trial(self):
        sizes, budget = [8, 16, 24, 32, 40, 48, 56, 64], 8
        run_file(sizes, budget)
        dice = random.Random(1)
        runs = [self.start("tune run.yaml --json")]
        kills = 0
        while kills < 50:
            run = runs[-1]
            # At any moment of starting up, of committing, or after a report.
            moment = dice.choice(["any", "commit", "report"])
            known = len(run.reported())
            if moment == "commit":
                journal = Path("xetune.db-journal")
                wait_for(lambda: journal.exists() or run.ended(), moment, pause=0.001)
            elif moment == "report":
                wait_for(lambda: len(run.reported()) > known or run.ended(), moment)
            if moment != "commit":
                time.sleep(dice.uniform(0, 0.1))

            workers = run.descendants()
            if run.ended():
                # The run was quicker than the kills, so it gets more to do.
                run.finish()
                budget += 4
                run_file(sizes, budget)
            elif workers and dice.random() < 0.4:
                kill(dice.choice(workers))
                kills += 1
                continue
            else:
                kill(run.pid)
                kills += run.finish(0, -signal.SIGKILL).process.returncode != 0
            wait_for(lambda: not run.descendants(), "the workers to end")
            runs.append(self.start("tune run.yaml --json"))

        runs[-1].finish()
        runs.append(self.xetune("tune run.yaml --json"))
        reported = [trial for run in runs for trial in run.reported()]
        self.assertGreater(len(reported), 40)
        self.assert_holds(reported)
        passed = [trial for trial in self.trials() if trial["status"] == "ok"]
        self.assertEqual(len(passed), len(sizes) * budget, "each is done once")

        winners = runs[-1].json()
        self.assertEqual([line["problem"]["m"] for line in winners], sizes)
        self.assertTrue(all(w["verified"] and not w["failed"] for w in winners))
        found = self.xetune("lookup run.yaml --json").json()
        self.assertEqual([f["config"] for f in found], [w["config"] for w in winners])
        compared = self.query("SELECT count(DISTINCT series) FROM comparisons")
        self.assertEqual(compared, [(len(sizes),)])


unittest.main()
