"""What the dashboard's browser tests share."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import browser
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait


def xetune(*arguments, exits=0, **options):
    command = [os.environ["XETUNE"], *map(str, arguments)]
    done = subprocess.run(command, check=False, capture_output=True, text=True, **options)
    if done.returncode != exits:
        raise AssertionError(f"{command} exited {done.returncode}: {done.stderr}")
    return done.stdout


def gpu(name="GPU", pci_id="8086:e20b"):
    return {"device": f"opencl:{name}", "device_kind": "gpu", "device_id": pci_id}


def matmul(m, **keys):
    return {"kernel": "matmul", "m": m, "n": 1024, "k": 1024, **keys}


def legal_configs(problem, count):
    listing = xetune("space", "--problem", json.dumps(problem), "--target", "b580",
                     "--sample", count, "--json")  # fmt: skip
    return [json.loads(line)["config"] for line in listing.splitlines()]


def trial(problem, config, time_us, day=0, **keys):
    return {
        "problem": problem,
        "target": "b580",
        **gpu(),
        "config": config,
        "time_us": time_us,
        "verification": "made up",
        "recorded": f"2026-01-{day + 1:02}T00:00:00Z",
        **keys,
    }


def nights(problem, times, first=1, config=None, **keys):
    """One run of bench for each time, under the labels night-1, night-2 and so on."""
    return [
        trial(problem, config or {"grf": 256}, time, day, label=f"night-{day}", **keys)
        for day, time in enumerate(times, first)
    ]


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.driver = browser.start()
        cls.addClassCleanup(cls.driver.quit)
        cls.driver.execute_cdp_cmd(
            "Browser.setDownloadBehavior",
            {"behavior": "allow", "downloadPath": str(cls.folder)},
        )

    @classmethod
    def write_site(cls, name, lines):
        source, database = cls.folder / f"{name}.jsonl", cls.folder / f"{name}.db"
        source.write_text("".join(json.dumps(line) + "\n" for line in lines))
        xetune("db", "import", source, "--db", database)
        xetune("dashboard", "--db", database, "-o", cls.folder / name)
        return (cls.folder / name / "index.html").as_uri()

    def setUp(self):
        browser.emulate(self.driver)

    def tearDown(self):
        log = self.driver.get_log("browser")
        self.assertEqual([entry for entry in log if entry["level"] == "SEVERE"], [])
        self.assertEqual(self.all("img, b, main script"), [])

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def open_site(self, name, lines, view=""):
        browser.visit(self.driver, self.write_site(name, lines) + view)

    def keep_screenshot(self, name, width=1360, scheme="light"):
        shots = Path(os.environ.get("SCREENSHOTS", self.folder))
        shots.mkdir(exist_ok=True)
        browser.screenshot(self.driver, f"{shots}/{name}.png", width, scheme)
        browser.emulate(self.driver)

    def sizes(self):
        return [int(link.text.split()[1][2:]) for link in self.all(".rows .problem a")]

    def navigate(self, action):
        before = self.one("main > *")
        action()
        WebDriverWait(self.driver, 30, 0.02).until(lambda _: self.one("main > *") != before)
        browser.settle(self.driver)

    def follow(self, text):
        self.navigate(self.driver.find_element(By.PARTIAL_LINK_TEXT, text).click)

    def reopen(self):
        browser.visit(self.driver, self.driver.current_url)

    def download(self, name):
        path = self.folder / name
        path.unlink(missing_ok=True)
        self.one("button.csv").click()
        WebDriverWait(self.driver, 30, 0.05).until(
            lambda _: path.exists() and path.stat().st_size
        )
        with path.open(newline="") as file:
            return list(csv.DictReader(file))

    def is_drawn(self, card):
        """Whether the chart has pixels of the data's colour, and not only axes."""
        return self.driver.execute_script(
            """const canvas = arguments[0];
            const {data} = canvas.getContext("2d")
              .getImageData(0, 0, canvas.width, canvas.height);
            let count = 0;
            for (let i = 0; i < data.length; i += 4)
              count += Math.abs(data[i + 2] - data[i]) > 100 && data[i + 3] > 200;
            return count > 50 && canvas.width > 250;""",
            self.one(f"#{card} canvas"),
        )
