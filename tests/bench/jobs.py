"""How much faster 16 jobs tune 20 problems than one does, on the Level Zero stand-in.

Its compiler waits 500 ms, and its timer 10 ms. A first run puts the lowering in
the cache, so that this machine's few cores do not set the pace.
"""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
import time

BUILD = pathlib.Path(__file__).resolve().parents[2] / "build"
PROBLEMS = "{kernel: matmul, m: [16, 32, 48, 64, 80], n: [32, 48, 64, 80], k: 32}"


def tune(folder: str, jobs: int, driver: int, delays: dict[str, str]) -> tuple[float, list[str]]:
    """Another driver's native code is not in the cache."""
    settings = {
        "LD_LIBRARY_PATH": str(BUILD / "lib/ze-stand-in"),
        "XETUNE_CACHE_DIR": f"{folder}/cache",
        "XETUNE_OCLOC": "none",
        "STAND_IN_BUILD": str(driver),
        "STAND_IN_SPREAD": "2000",
    }
    flags = f"--device ze --cache warm --json --budget {sys.argv[1]} --jobs {jobs} --db {driver}.db"
    command = [str(BUILD / "bin/xetune"), "tune", "--problem", PROBLEMS, *flags.split()]
    start = time.monotonic()
    lines = subprocess.check_output(command, cwd=folder, env=os.environ | settings | delays, stderr=subprocess.DEVNULL)
    winners = [str([each["problem"], each["config"]]) for each in map(json.loads, lines.splitlines())]
    return time.monotonic() - start, sorted(winners)


if len(sys.argv) != 2:
    sys.exit("usage: jobs.py BUDGET")
with tempfile.TemporaryDirectory() as temporary:
    tune(temporary, 4, 40000, {})
    slow = {"STAND_IN_COMPILE_MS": "500", "STAND_IN_TIME_MS": "10"}
    many, theirs = tune(temporary, 16, 40001, slow)
    print(f"16 jobs: {many:.1f} s", flush=True)
    one, its = tune(temporary, 1, 40002, slow)
    print(f"one job: {one:.1f} s, {one / many:.1f} times as long, with {'the same' if its == theirs else 'other'} winners")
