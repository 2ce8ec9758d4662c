"""The site tells the truth about partial labels, devices, winners and edits."""

import json
import os
import shutil
import unittest
from pathlib import Path

import browser
from pages import PageTest, gpu, legal_configs, matmul, nights, trial, xetune

SLOWED = [100, 101, 99, 100, 150]
STEADY = [100, 101, 99, 100, 100]
SMALL = ["--problem", "{kernel: matmul, m: 16, n: 32, k: 32}", "--budget", 1]
INPUTS = Path(__file__).parents[2] / "history" / "Inputs"


class History(PageTest):
    def show(self, folder):
        xetune("dashboard", "-o", "site", cwd=folder)
        browser.visit(self.driver, (folder / "site" / "index.html").as_uri())

    def needs_opencl(self):
        if '"opencl:' not in xetune("devices", "--json"):
            self.skipTest("no OpenCL runtime; see scripts/setup")

    def test_regressions_stand_under_a_partial_label(self):
        lines = nights(matmul(64), SLOWED) + nights(matmul(128), SLOWED)
        self.open_site("partial", lines + nights(matmul(256), [*STEADY, 100]))
        self.assertEqual(self.one("#alarms h2").text, "2 regressions at night-6")
        self.assertIn("covers 1 of 3 series", self.one(".coverage").text)
        self.assertIn("2026-01-07", self.one(".coverage").text)
        on_screen = ["regressed\nlast timed at night-5"] * 2 + ["unchanged"]
        self.assertEqual(self.texts("td.verdict"), on_screen)
        rows = self.download("xetune.csv")
        in_file = [f"{row['verdict']}\n{row['remarks']}".strip() for row in rows]
        self.assertEqual(in_file, on_screen)
        self.assertEqual(self.texts("td.speed")[2], "5.37 TFLOP/s")
        self.assertAlmostEqual(float(rows[2]["speed"]) / 1e12, 5.37, places=2)
        self.assertEqual(rows[2]["speed_unit"], "FLOP/s")
        self.keep_screenshot("partial")

    def test_a_partial_label_is_not_green(self):
        never_benched = trial(matmul(128), {"grf": 256}, 5)
        self.open_site("died", [*nights(matmul(64), STEADY), never_benched])
        self.assertEqual(self.one("#alarms h2").text, "No known regressions at night-5")
        self.assertIn("covers 1 of 2 series", self.one(".coverage").text)
        self.assertEqual(self.all("#alarms.good"), [])

    def test_each_device_has_its_own_tools(self):
        first, second = gpu("Arc"), gpu("Arc", "8086:e20c")
        lines = nights(matmul(64), [100, 100], tools={"driver": "1"}, **first)
        lines += nights(matmul(64), [100], tools={"driver": "2"}, **second)
        lines += nights(matmul(64), [100], 2, tools={"driver": "3"}, **second)
        lines += nights(matmul(32), [100], tools={"driver": "9"}, **gpu("Gone"))
        self.open_site("devices", lines, "#view=compare")
        self.assertEqual(self.texts("#compare .causes li"), ["driver: 2 → 3"])
        self.assertIn("8086:e20c", self.one("#compare dl div:has(.causes) dt").text)
        self.keep_screenshot("devices")

    def test_a_verdict_belongs_to_its_config(self):
        problem = matmul(256)
        old, new = legal_configs(problem, 2)
        lines = [trial(problem, old, 100), *nights(problem, SLOWED, config=old)]
        lines += [trial(problem, new, 80, 9), trial(problem, {**new, "k_tile": 7}, 1, 10)]
        self.open_site("winners", lines)
        self.assertEqual(self.one("td.time").text, "80 µs\nfrom tuning")
        self.assertEqual(self.one("td.change").text, "–")
        self.assertEqual(self.one("td.verdict").text, "not benched yet\nanother config: regressed")
        self.assertIn("which is not the winner", self.one("#alarms").text)
        self.keep_screenshot("winners")
        self.follow("m=256")
        self.assertNotIn("50.0%", self.one("#summary").text)
        self.assertIn("+50.0%", self.one("#history .other").text)

        self.open_site("winners", nights(problem, [80], 11, config=new))
        self.assertEqual(self.one("#alarms h2").text, "No regressions at night-11")
        self.assertEqual(self.one("td.verdict").text, "new")

    def test_an_open_page_does_not_mix_two_sites(self):
        self.open_site("again", nights(matmul(128), [10, 10]))
        self.write_site("again", nights(matmul(64), [70, 70]))
        self.follow("Compare")
        self.assertIn("Reload", self.one("#error .note").text)
        self.driver.refresh()
        browser.settle(self.driver)
        self.assertEqual(dict(zip(self.sizes(), self.texts("td.to"))), {64: "70 µs", 128: "10 µs"})

    def test_an_edited_kernel_keeps_its_row_and_its_link(self):
        folder = self.folder / "edited"
        shutil.copytree(INPUTS / "kernels", folder)
        source = folder / "double.mlir"
        xetune("tune", "double.yaml", cwd=folder)
        xetune("bench", "--label", "before", cwd=folder)
        self.show(folder)
        self.follow("double.mlir")
        source.write_text(source.read_text().replace("addf", "mulf"))
        xetune("bench", "--label", "after", cwd=folder, exits=1)
        xetune("dashboard", "-o", "site", cwd=folder)
        self.reopen()
        self.assertIn("broken", self.one("#summary").text)
        self.assertIn("the source was edited", self.texts("#summary .causes li"))
        self.keep_screenshot("edited")
        self.follow("Overview")
        self.assertEqual(self.texts("td.verdict"), ["broken"])
        self.follow("Compare")
        self.assertEqual(self.texts("td.outcome"), ["fails"])

    def test_from_a_gpu_and_a_cpu_runtime_to_the_site(self):
        self.needs_opencl()
        folder = self.folder / "stand-in"
        folder.mkdir()
        libraries = Path(os.environ["XETUNE"]).parents[1] / "lib"
        stand_in = {
            **os.environ,
            "LD_LIBRARY_PATH": f"{libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}",
            "LD_PRELOAD": "OpenClStandIn.so",
        }
        tuned = json.loads(xetune("tune", *SMALL, "--json", cwd=folder, env=stand_in))
        xetune("tune", *SMALL, "--device", "opencl", cwd=folder)
        for label in ["first", "second"]:
            bench = ["bench", "--label", label, "--samples", 1]
            benched = json.loads(xetune(*bench, "--json", cwd=folder, env=stand_in))
            self.assertIn("measured on CPU", xetune(*bench, cwd=folder))
        self.assertEqual((benched["hardware"], benched["config"]), ("gpu", tuned["config"]))

        self.show(folder)
        self.assertIn("covers 2 of 2 series", self.one(".coverage").text)
        sources = ["measured", "measured on CPU"]
        self.assertCountEqual(self.texts("td.source"), sources)
        rows = {row["source"]: row for row in self.download("xetune.csv")}
        self.assertCountEqual(rows, sources)
        self.assertEqual(rows["measured"]["device"], "opencl:Stand-in")
        self.assertAlmostEqual(float(rows["measured"]["time_us"]), benched["time_us"], places=2)
        self.assertEqual(rows["measured on CPU"]["share_of_peak"], "")
        self.follow("Compare")
        self.assertCountEqual(self.texts("td.source"), sources)
        rows = self.download("xetune-comparison.csv")
        self.assertCountEqual([row["source"] for row in rows], sources)
        self.one("input[name=q]").send_keys("cpu")
        self.follow("m=16")
        self.assertEqual(self.one("#summary .source").text, "measured on CPU")


if __name__ == "__main__":
    unittest.main()
