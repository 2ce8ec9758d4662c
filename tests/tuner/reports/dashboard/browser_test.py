"""Drives the dashboard in headless Chromium, and leaves screenshots of it."""

import functools
import http.server
import itertools
import json
import random
import threading
import unittest

import browser
from pages import PageTest, xetune
from selenium.webdriver.support.select import Select

MARKUP = '</script><img src=x onerror="document.title=1">'
FORMULA = '=1+1,"x"'
LABELS = [f"night-{day}" for day in range(1, 19)] + [FORMULA, MARKUP]
GPU = {"device": "opencl:<b>made up</b>", "device_kind": "gpu"}


def series(m, device):
    problem = {"kernel": "matmul", "m": m, "n": 1024, "k": 1024}
    return {"problem": problem, "target": "b580", **device}


def history(base, config, time_at):
    for day, label in enumerate(LABELS):
        time = time_at(day)
        failure = {"status": "wrong_result", "reason": MARKUP}
        yield {
            **base,
            **({"time_us": time} if time else failure),
            "config": config,
            "label": label,
            "recorded": f"2026-01-{day + 1:02}T00:00:00Z",
            "tools": {"llvm": "22.1" if day < 14 else MARKUP},
        }


def records():
    """One problem that was tuned and got slower, and three with only a history."""
    noise = random.Random(1)
    tuned = series(1024, GPU)
    listing = xetune("space", "--problem", json.dumps(tuned["problem"]),
                     "--target", "b580", "--sample", 40, "--json")  # fmt: skip
    configs = [json.loads(line) for line in listing.splitlines()]
    for second, entry in enumerate(configs):
        # Whatever the model makes of this sample, one knob has a clear effect.
        entry["estimate_us"] *= (entry["config"]["k_tile"] / 16) ** 2
        passed = {"time_us": entry["estimate_us"], "verification": "made up"}
        yield {
            **tuned,
            **({"status": "crash", "reason": MARKUP} if second < 3 else passed),
            "config": entry["config"],
            "recorded": f"2025-12-01T00:00:{second:02}Z",
        }
    best = min(configs[3:], key=lambda entry: entry["estimate_us"])
    yield from history(
        tuned,
        best["config"],
        lambda day: best["estimate_us"] * noise.gauss(1.2 if day >= 14 else 1, 0.01),
    )
    partial = {"wg_m": 64}
    yield from history(series(512, {"device": "model"}), partial, lambda day: 30)
    yield from history(
        series(256, {"device": "cpu"}), partial, lambda day: noise.gauss(9000, 90)
    )
    yield from history(series(128, GPU), partial, lambda day: day < 19 and 20)


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Dashboard(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.url = cls.write_site("site", records())

    def setUp(self):
        super().setUp()
        browser.visit(self.driver, self.url)

    def test_regressions_come_first(self):
        self.assertEqual(self.one("#alarms h2").text, f"2 regressions at {MARKUP}")
        self.assertIn("since night-15", self.one("#alarms").text)
        self.assertIn(f"wrong_result: {MARKUP}", self.one("#alarms").text)
        self.assertEqual(self.sizes(), [128, 1024, 256, 512])
        self.assertEqual(len(self.all(".sparkline path")), 4)

    def test_estimates_and_cpu_times_are_marked(self):
        rows = dict(zip(self.sizes(), (row.text for row in self.all(".rows tbody tr"))))
        self.assertIn("≈ 30 µs", rows[512])
        self.assertIn("≈ 35.8 TFLOP/s", rows[512])
        self.assertIn("≈ 38% memory", rows[512])
        self.assertNotIn("≈", rows[1024])
        self.assertIn("measured on CPU", rows[256])
        self.assertNotIn("compute", rows[256])

    def test_a_link_keeps_the_filter_and_the_order(self):
        Select(self.one("select[name=device]")).select_by_visible_text(GPU["device"])
        self.one("th button[name=problem]").click()
        self.one("th button[name=problem]").click()
        self.reopen()
        self.assertEqual(self.sizes(), [1024, 128])
        self.one("input[name=q]").send_keys("m=128")
        self.assertEqual(self.sizes(), [128])
        self.follow("m=128")
        self.assertIn("m=128", self.one("h1").text)
        self.navigate(self.driver.back)
        self.assertEqual(self.sizes(), [128])

    def test_a_problem_has_its_charts(self):
        self.follow("m=1024")
        for card in ["history", "progress", "effects", "roofline"]:
            self.assertTrue(self.is_drawn(card), card)
        self.assertIn("night-15", self.one(".steps").text)
        self.assertIn(f"3 crash {MARKUP}", self.one("#failures").text)
        self.assertEqual(len(self.all("#layout svg")), 4)

        Select(self.one("select[name=x]")).select_by_visible_text("k_tile")
        Select(self.one("select[name=y]")).select_by_visible_text("sg_m")
        self.reopen()
        self.assertEqual(self.one(".heat th").text, "sg_m ↓ k_tile →")
        self.assertTrue(self.all(".heat .best"))

    def test_a_history_alone_makes_a_page(self):
        self.follow("m=256")
        self.assertTrue(self.is_drawn("history"))
        self.assertIn("partial", self.one("#layout").text)

    def test_trials_alone_make_a_site(self):
        trials = (line for line in records() if "label" not in line)
        browser.visit(self.driver, self.write_site("trials", trials))
        self.assertEqual(self.one("#alarms h2").text, "No history yet")
        self.follow("m=1024")
        self.assertTrue(self.is_drawn("progress"))
        self.follow("Compare")
        self.assertIn("needs two labels", self.one("#compare").text)

    def test_a_long_table_is_sorted_whole_and_shown_on_request(self):
        cpu = {"device": "cpu"}
        lines = (next(history(series(m, cpu), {"wg_m": 8}, lambda _: 5)) for m in range(1, 121))
        browser.visit(self.driver, self.write_site("long", lines) + "#sort=-problem")
        self.assertIn("m=120", self.one(".rows .problem").text)
        self.assertEqual(len(self.all(".rows .problem")), 100)
        self.one(".more").click()
        self.assertEqual(len(self.all(".rows .problem")), 120)
        self.reopen()
        self.assertEqual(len(self.all(".rows .problem")), 120)

    def test_any_two_labels_are_compared(self):
        self.follow("Compare")

        def outcomes():
            return [cell.text for cell in self.all("td.outcome")]

        self.assertEqual(outcomes(), ["fails"] + ["about the same"] * 3)
        menu = Select(self.one("select[name=from]"))
        self.navigate(lambda: menu.select_by_value("night-2"))
        self.reopen()
        self.assertEqual(outcomes(), ["fails", "slower"] + ["about the same"] * 2)
        self.assertIn(f"llvm: 22.1 → {MARKUP}", self.one("#compare").text)

    def test_csv_cells_stay_text(self):
        self.one("input[name=q]").send_keys("model")
        [row] = self.download("xetune.csv")
        self.assertEqual((row["source"], row["label"]), ("estimated", MARKUP))
        self.follow("Compare")
        rows = self.download("xetune-comparison.csv")
        self.assertEqual({row["from"] for row in rows}, {"'" + FORMULA})
        cells = ["+1", "-1", "@a", "\t=1", " =1", -1]
        self.assertEqual(
            self.driver.execute_script("return arguments[0].map(csvCell)", cells),
            [f'"\'{cell}"' for cell in cells[:-1]] + ["-1"],
        )

    def test_a_stale_link_says_so(self):
        for view in ["view=problem&id=gone", "view=compare&from=gone"]:
            browser.visit(self.driver, f"{self.url}#{view}")
            self.assertIn("This dashboard has no", self.one("#error").text)

    def test_a_server_needs_nothing_else(self):
        handler = functools.partial(QuietHandler, directory=self.folder)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            site = f"http://127.0.0.1:{server.server_port}/site/"
            browser.visit(self.driver, site)
            self.follow("m=1024")
            server.shutdown()
        self.assertTrue(self.is_drawn("history"))
        loaded = self.driver.execute_script(
            "return performance.getEntriesByType('resource').map(r => r.name)"
        )
        self.assertEqual({url.startswith(site) for url in loaded}, {True})

    def test_every_view_fits_wide_and_narrow_in_light_and_dark(self):
        views = {"overview": self.url, "compare": self.url + "#view=compare"}
        views["problem"] = self.all("#alarms a")[1].get_attribute("href")
        looks = [(1360, "light"), (380, "dark")]
        for (name, url), (width, scheme) in itertools.product(views.items(), looks):
            browser.emulate(self.driver, width, scheme)
            browser.visit(self.driver, url)
            overflow, background = self.driver.execute_script(
                "const page = document.documentElement;"
                "return [page.scrollWidth - page.clientWidth,"
                " getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]]"
            )
            self.assertEqual(overflow, 0, name)
            self.assertEqual(int(background) < 128, scheme == "dark")
            self.keep_screenshot(f"{name}-{scheme}", width, scheme)


if __name__ == "__main__":
    unittest.main()
