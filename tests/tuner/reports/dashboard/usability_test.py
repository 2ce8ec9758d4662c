"""The site's filter, keyboard use and legibility."""

import json
import shlex
import unittest

import browser
from pages import PageTest, legal_configs, matmul, nights, trial, xetune
from selenium.webdriver.common.keys import Keys

SOFTMAX = {"kernel": "softmax", "shape": [512, 4096]}
CPU = {"device": "cpu", "device_kind": "cpu", "device_id": "made up"}


class Usability(PageTest):
    def focused(self):
        return self.driver.switch_to.active_element

    def scrolled(self):
        return self.driver.execute_script("return scrollY")

    def test_the_filter_finds_what_was_meant(self):
        lines = nights(matmul(128), [100, 200]) + nights(matmul(1280, dtype="bf16"), [9, 9])
        lines += nights(matmul(2048, n=4096, k=4096), [9, 9], **CPU)
        cases = {
            "2048x4096x4096": [2048],
            "2048 × 4096": [2048],
            "gpu": [128, 1280],
            "CPU": [2048],
            "regressed": [128],
            "m=128": [128],
            "m = 128": [128],
            "m: 1280, n: 1024": [1280],
            "m=12": [],
            "128": [128],
            "f16": [128, 2048],
            "bf16 gpu": [1280],
            "matm": [128, 1280, 2048],
        }
        url = self.write_site("filter", lines)
        for view in ["overview", "compare"]:
            browser.visit(self.driver, f"{url}#view={view}")
            for text, sizes in cases.items():
                self.one("input[name=q]").send_keys(Keys.CONTROL, "a", Keys.NULL, text)
                self.assertCountEqual(self.sizes(), sizes, (view, text))

    def test_arrow_keys_go_through_the_labels(self):
        self.open_site("keys", nights(matmul(64), [9] * 5), "#view=compare")
        self.driver.execute_script("arguments[0].focus()", self.one("select[name=from]"))
        for label in ["night-3", "night-2"]:
            self.navigate(lambda: self.focused().send_keys(Keys.ARROW_DOWN))
            self.assertEqual(self.focused().get_attribute("value"), label)

    def test_focus_and_place_outlive_show_all_and_back(self):
        self.open_site("long", [line for m in range(1, 121) for line in nights(matmul(m), [9])])
        self.one(".more").send_keys(Keys.ENTER)
        self.assertIn("m=101 ", self.focused().text)
        self.focused().send_keys(Keys.TAB)
        self.assertIn("m=102 ", self.focused().text)

        place = self.scrolled()
        self.assertGreater(place, 1000)
        self.navigate(lambda: self.focused().send_keys(Keys.ENTER))
        self.assertEqual(self.scrolled(), 0)
        self.navigate(self.driver.back)
        self.assertEqual(self.scrolled(), place)
        self.assertIn("m=102 ", self.focused().text)

        self.one("input[name=q]").send_keys("m=17")
        self.assertEqual(self.sizes(), [17])
        self.navigate(self.driver.back)
        self.assertEqual(len(self.all(".rows .problem")), 120)
        self.assertEqual(self.focused().get_attribute("name"), "q")
        self.navigate(self.driver.forward)
        self.assertEqual(self.sizes(), [17])

    def test_speeds_are_sorted_within_their_unit(self):
        lines = nights(matmul(64), [1000]) + nights(matmul(128), [10])
        lines += nights(SOFTMAX, [20]) + nights({**SOFTMAX, "shape": [8, 4096]}, [20])
        self.open_site("speeds", lines, "#sort=-speed")
        speeds = ["26.8 TFLOP/s", "134 GFLOP/s", "419 GB/s", "6.55 GB/s"]
        self.assertEqual(self.texts("td.speed"), speeds)

    def test_long_labels_are_cut_where_they_are_alike(self):
        self.open_site("labels", nights(matmul(64), [9]))
        for pattern in ["nightly-main-2026-01-{}", "{}-nightly-main-linux", "nightly-main-linux-{}-x86-release"]:
            labels = [pattern.format(day) for day in range(10, 14)]
            short = self.driver.execute_script("return shortenLabels(arguments[0])", labels)
            for day, label in enumerate(short, 10):
                self.assertIn(str(day), label)
                self.assertLessEqual(len(label), 18)

    def test_a_problem_can_be_read_and_run_again(self):
        configs = legal_configs(SOFTMAX, 8)
        lines = [trial(SOFTMAX, config, 20 + i) for i, config in enumerate(configs)]
        self.open_site("softmax", lines + nights(SOFTMAX, [21], config=configs[0]))
        self.assertRegex(self.one("#written").text, r"Written 20\d\d-\d\d-\d\d")
        self.follow("softmax")
        self.assertIn("21 µs\nfrom bench at night-1, 2026-01-02", self.one("#summary").text)
        self.assertIn("Too few trials", self.one("#effects").text)
        self.assertGreater(min(min(svg.size.values()) for svg in self.all("#layout svg")), 14)

        self.one("button[name=copy-command]").click()
        command = shlex.split(self.driver.execute_script("return String(getSelection())"))
        self.assertEqual(command[:2], ["xetune", "run"])
        explained = json.loads(xetune("explain", *command[2:], "--json"))
        self.assertEqual(explained["config"], configs[0])
        self.keep_screenshot("softmax")


if __name__ == "__main__":
    unittest.main()
