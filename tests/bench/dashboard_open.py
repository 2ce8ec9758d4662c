"""Times how long a dashboard's overview takes to open from its files."""

import statistics
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parents[1] / "tuner" / "reports" / "dashboard"))

import browser  # noqa: E402

REPETITIONS = 5


def open_once(url: str) -> tuple[float, int]:
    """From the start of navigation to the paint, in a browser with no cache."""
    with browser.start() as driver:
        seconds = browser.visit(driver, url)
        rows = driver.execute_script("return document.querySelector('tbody').rows.length")
        return seconds, rows


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit("usage: dashboard_open.py SITE")
    url = Path(sys.argv[1], "index.html").resolve().as_uri()
    for view in ["", "#all=1"]:
        times, rows = zip(*(open_once(url + view) for _ in range(REPETITIONS)))
        print(
            f"{rows[0]} rows shown: open in {statistics.median(times):.2f} s "
            f"(median; {min(times):.2f} to {max(times):.2f})"
        )


if __name__ == "__main__":
    main()
