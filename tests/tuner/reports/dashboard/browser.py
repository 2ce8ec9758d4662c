"""Headless Chromium, for the dashboard's test and its benchmark."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def program(name: str) -> str:
    path = shutil.which(name)
    if not path:
        raise SystemExit(f"{name} is not on PATH; run scripts/setup --tests")
    return path


def start() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
    emulate(driver)
    return driver


def emulate(
    driver: webdriver.Chrome, width: int = 1360, scheme: str = "light", height: int = 900
) -> None:
    driver.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
    )
    driver.execute_cdp_cmd(
        "Emulation.setEmulatedMedia",
        {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
    )


def settle(driver: webdriver.Chrome) -> float:
    """Waits until the view is painted. Returns the page's age in seconds."""
    WebDriverWait(driver, 60, 0.02).until(
        lambda _: driver.execute_script(
            "return document.querySelector('main').ariaBusy !== 'true'"
        )
    )
    return driver.execute_async_script(
        "requestAnimationFrame(() => requestAnimationFrame("
        "() => arguments[0](performance.now() / 1000)))"
    )


def visit(driver: webdriver.Chrome, url: str) -> float:
    """Loads the page afresh, even if only the fragment differs."""
    driver.get("about:blank")
    driver.get(url)
    return settle(driver)


def screenshot(driver: webdriver.Chrome, path: str, width: int, scheme: str) -> None:
    """Of the whole page."""
    height = driver.execute_script("return document.body.scrollHeight")
    emulate(driver, width, scheme, height)
    settle(driver)
    driver.save_screenshot(path)
