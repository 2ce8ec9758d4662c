"""A model's layers and ranges, timed on the stand-in GPU: from the report to a kernel."""

import json
import os
import shlex
import unittest

import browser
from pages import PageTest, xetune
from selenium.webdriver.common.keys import Keys

RUN = {
    "problems": [
        {"name": ["q_proj", "down_proj"], "kernel": "matmul", "m": "1..320", "n": 128, "k": 64},
        {"name": "<b>norm</b>", "kernel": "rmsnorm", "shape": [4, 64]},
    ],
    "target": "b580",
    "budget": 3,
    "kernels": 3,
}
# Whether each of the elements' text is on one line.
ARE_WHOLE = """return arguments[0].map(element => {
  const text = document.createRange();
  text.selectNodeContents(element);
  return text.getClientRects().length === 1;
})"""


class Ranges(PageTest):
    @classmethod
    def xetune(cls, *arguments, **settings):
        environment = {**os.environ, "XETUNE_OCLOC": "none", **settings}
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(
            filter(None, [os.environ["STAND_IN"], os.getenv("LD_LIBRARY_PATH")])
        )
        return xetune(*arguments, cwd=cls.folder, env=environment)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.folder / "run.yaml").write_text(json.dumps(RUN))
        cls.xetune("tune", "run.yaml", STAND_IN_MICROSECONDS="40")
        answer = json.loads(cls.xetune("lookup", "run.yaml", "--json").splitlines()[0])
        cls.table, cls.timed = answer["dispatch"], dict(answer["times_us"])
        cls.untimed = next(size for size in range(9, 17) if size not in cls.timed)
        cls.xetune("report", "run.yaml", "--tokens", f"{cls.untimed},320", "-o", "site")

    def visit(self, page="index.html", site="site"):
        browser.visit(self.driver, (self.folder / site).as_uri() + f"/{page}")

    def config_at(self, size):
        return next(each["config"] for each in self.table if each["from"] <= size <= each["to"])

    def assert_copies_the_kernel_at(self, size):
        self.one("button[name=copy-command]").click()
        command = shlex.split(self.driver.execute_script("return String(getSelection())"))
        explained = json.loads(self.xetune("explain", *command[2:], "--json"))
        self.assertEqual(explained["config"], self.config_at(size))
        self.assertEqual(explained["problem"]["at"], {"m": size})
        self.assertIn(explained["layouts"]["C"], self.one("#layout").text)

    def test_a_range_is_one_row_that_its_names_find(self):
        self.visit()
        self.assertEqual(len(self.all(".rows tbody tr")), 2)
        self.one("input[name=q]").send_keys("q_proj")
        [row] = self.texts(".rows tbody tr")
        self.assertIn("down_proj, q_proj: matmul m=1..320", row)
        self.assertIn(f"with times at {len(self.timed)} sizes", row)
        [line] = self.download("xetune.csv")
        self.assertEqual((line["name"], line["time_at"]), ("down_proj, q_proj", "320"))
        self.follow("q_proj")
        self.assertEqual(self.one("h1").text, "down_proj, q_proj")

    def test_a_row_of_the_report_leads_to_its_kernel(self):
        self.visit("report.html")
        self.assertRegex(self.one("#written").text, r"^Written 20\d\d-\d\d-\d\d \d\d:\d\d UTC$")
        self.assertNotRegex(self.one("main").text, r"~|\d us")
        predicted, measured = (row for row in self.all("tbody tr") if "q_proj" in row.text)
        time = "td[data-title=Time]"
        self.assertRegex(measured.find_element("css selector", time).text, r"^\d+ µs$")
        expected = predicted.find_element("css selector", time).text
        self.assertRegex(expected, r"^≈ [\d.]+ µs$")
        self.keep_screenshot("report")

        self.follow("q_proj")
        self.assertIn(f"{expected}\npredicted for m = {self.untimed}", self.one("#summary").text)
        self.assert_copies_the_kernel_at(self.untimed)
        self.follow("Model report")
        self.follow("norm")
        self.assertEqual(self.one("h1").text, "<b>norm</b>")

    def test_the_page_of_a_range_follows_the_chosen_size(self):
        self.visit()
        self.follow("q_proj")
        self.assertGreater(len({json.dumps(each["config"]) for each in self.table}), 1)
        self.assertEqual(len(self.all("#range tbody tr")), len(self.table))
        self.assertEqual(len(self.all("td.timed div .figure.measured")), len(self.timed))
        self.assertEqual({text[0] for text in self.texts("td.predicted")}, {"≈"})
        self.assertTrue(self.is_drawn("range"))
        self.assert_copies_the_kernel_at(320)
        self.keep_screenshot("range")

        self.navigate(self.one("#range td.problem a").click)
        self.assertEqual(self.one("#layout h2").text, "Kernel 1")
        self.assertEqual(set(self.texts("#range .chosen .kernel")), {"1"})
        self.assert_copies_the_kernel_at(1)
        size = self.one("input[name=size]")
        self.navigate(lambda: size.send_keys(Keys.CONTROL, "a", Keys.NULL, "200", Keys.ENTER))
        self.reopen()
        self.assert_copies_the_kernel_at(200)

    def test_names_and_intervals_stay_whole_on_a_phone(self):
        for page in ["report", "range"]:
            browser.emulate(self.driver, 360)
            self.visit("report.html")
            if page == "range":
                self.follow("q_proj")
            whole = self.all(".name, .figure")
            self.assertIn("down_proj", [each.text for each in whole])
            self.assertEqual(set(self.driver.execute_script(ARE_WHOLE, whole)), {True})
            self.assertEqual(
                self.driver.execute_script("return document.documentElement.scrollWidth"),
                self.driver.execute_script("return document.documentElement.clientWidth"),
            )
            self.keep_screenshot(f"{page}-narrow", 360)

    def test_a_later_site_has_the_later_times_and_no_old_report(self):
        self.xetune("db", "merge", "xetune.db", "--db", "later.db")
        self.xetune("report", "run.yaml", "--db", "later.db", "-o", "later")
        for label, time in [("a", "40"), ("b", "90")]:
            self.xetune("bench", "--db", "later.db", "--label", label, STAND_IN_MICROSECONDS=time)
        self.xetune("dashboard", "--db", "later.db", "-o", "later")
        self.assertFalse((self.folder / "later" / "report.html").exists())
        self.visit(site="later")
        self.assertNotIn("Model report", self.one("nav").text)
        self.assertEqual(self.texts("td.verdict .badge"), ["regressed"] * 2)
        self.follow("at m=")
        self.assertRegex(self.one("#summary").text, "(90|180) µs\nfrom bench at b")
        self.assertLessEqual(set(self.texts("td.timed div .figure")), {"90 µs", "180 µs"})

    def test_the_times_of_a_cpu_are_marked_and_predict_nothing(self):
        problem = "{kernel: softmax, shape: [1..40, 64]}"
        self.xetune("tune", "--problem", problem, "--device", "cpu", "--budget", 1, "--db", "cpu.db")
        # The model follows the CPU's kernels, and has no table of its own.
        self.xetune("bench", "--device", "model", "--label", "a", "--db", "cpu.db")
        self.xetune("dashboard", "--db", "cpu.db", "-o", "cpu")
        self.visit(site="cpu")
        self.assertCountEqual(self.texts("td.source"), ["measured on CPU", "estimated"])
        self.visit("index.html#q=cpu", "cpu")
        self.follow("softmax")
        self.assertIn("CPU time", self.texts("#range th"))
        self.assertEqual(self.all("td.timed .figure"), self.all("td.timed .figure.elsewhere"))
        self.assertNotIn("≈", self.one("#range").text)
        self.visit("index.html#q=estimated", "cpu")
        self.navigate(self.one(".rows .problem a").click)
        self.assertIn("no table of this range", self.one("#range").text)


if __name__ == "__main__":
    unittest.main()
