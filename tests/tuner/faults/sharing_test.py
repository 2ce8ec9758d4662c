"""Several tuners on one database, and on one run's shards."""

import itertools
import json
import os
import time
import unittest
from pathlib import Path

from harness import Case, kill, run_file, wait_for


class OneDatabase(Case):
    def test_four_tuners_and_a_reader(self):
        run_file([8, 16], 3)
        spaces = ["wg_m: 8", "wg_m: 16"], ["wg_n: 16", "wg_n: 32"]
        tuners = []
        for i, space in enumerate(itertools.product(*spaces)):
            text = Path("run.yaml").read_text()
            Path(f"{i}.yaml").write_text(text.replace("sg_m", ", ".join(space) + ", sg_m"))
            tuners.append(self.start(f"tune {i}.yaml --jobs 1 --json"))
        seen = 0
        while not all(tuner.ended() for tuner in tuners):
            count = len(self.trials())
            self.assertGreaterEqual(count, seen)
            seen = count
            self.xetune("lookup run.yaml --json")
            time.sleep(0.5)
        reported = [trial for tuner in tuners for trial in tuner.finish().reported()]
        self.assertEqual(len(reported), 4 * 2 * 3)
        self.assert_holds(reported)

        # Each tuner's best has met the incumbent of its day.
        for series, entrants in itertools.groupby(
            self.query("SELECT series, entrants FROM comparisons ORDER BY 1, recorded"),
            key=lambda row: row[0],
        ):
            incumbent, met = None, set()
            for _, text in entrants:
                configs = [entrant["config"] for entrant in json.loads(text)]
                if incumbent is None or incumbent in configs:
                    incumbent = configs[0]
                    met |= {(config["wg_m"], config["wg_n"]) for config in configs}
            self.assertEqual(len(met), 4, series)


class Shards(Case):
    def merge(self, shards, db="xetune.db", flags="", code=0):
        files = " ".join(f"xetune.shard-{i}-of-3.db" for i in shards)
        return self.xetune(f"db merge {files} --db {db} --json {flags}", code)

    def test_merge_names_what_is_missing_in_any_order(self):
        run_file([8, 16, 24, 32], 2)
        first = self.xetune("tune run.yaml --shard 1/3 --json").json()
        self.assertEqual([line["problem"]["m"] for line in first], [8, 32])
        run = self.start("tune run.yaml --shard 2/3 --budget 1000")
        wait_for(run.reported, "a trial")
        kill(run.pid)
        run.process.wait()

        merged = self.merge([1, 2], flags="--require-all", code=1)
        [line] = merged.json()
        self.assertEqual(line["missing_shards"], ["3/3"])
        self.assertEqual(line["unfinished_shards"], ["2/3"])
        self.assertIn("missing shards: 3/3", merged.stderr())
        self.assert_holds(run.reported())

        for shard in ["2/3", "3/3"]:
            self.xetune(f"tune run.yaml --shard {shard}")
        self.assertEqual(self.merge([3]).json()[0]["unfinished_shards"], ["2/3"])
        self.merge([2], flags="--require-all")
        self.assertEqual(self.merge([1, 2, 3]).json()[0]["added"], 0)
        self.merge([3, 2, 1], "other.db", "--require-all")
        winners = self.xetune("lookup run.yaml --json").json()
        self.assertEqual([line["source"] for line in winners], ["measured"] * 4)
        self.assertEqual(self.xetune("lookup run.yaml --json --db other.db").json(), winners)

        # Other shards start from what was merged.
        again = self.xetune("tune run.yaml --shard 2/2 --json").json()
        self.assertEqual([line["evaluated"] for line in again], [0, 0])

    def test_db_names_the_shards_file(self):
        run_file(8, 1)
        self.assertEqual(self.xetune("tune run.yaml --shard 2/2 --db b.db --json").json(), [])
        self.xetune("tune run.yaml --shard 1/2 --db a.db")
        self.xetune("db merge b.db a.db --require-all")
        self.assertEqual(len(self.trials()), 1)

    def test_bad_shards_are_refused(self):
        run_file(8, 1)
        for shard in ["0/2", "3/2", "1", "a/b", "1/2/3", "1/99999999999999999999"]:
            refused = self.xetune(f"tune run.yaml --shard {shard}", 2)
            self.assertIn("I from 1 to N", refused.stderr())
        self.assertFalse([name for name in os.listdir() if name.endswith(".db")])


unittest.main()
