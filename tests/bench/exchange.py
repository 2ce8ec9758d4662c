#!/usr/bin/env python3
"""Memory and CPU time of `db import` and `db export`, for N and for 10 N trials.

    tests/bench/exchange.py [--trials 100000] [--problems one many] [--xetune PROGRAM]

Exits with 1 if one takes 150 MB, or ten times the trials take over twelve times
as long.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

XETUNE = Path(__file__).resolve().parents[2] / "build" / "bin" / "xetune"
FORMATS = ("jsonl", "csv", "t4")
# All trials are of one problem, or each is of its own.
PROBLEMS = ("one", "many")
MAX_MEGABYTES = 150
MAX_RATIO = 12


def write_trials(xetune: Path, path: Path, count: int, one_problem: bool) -> None:
    """Legal configs in a random order, with all that `tune` stores about a trial."""
    problem = "{kernel: matmul, m: 4096, n: 4096, k: 4096}"
    command = [xetune, "space", "--problem", problem, "--target", "b580", "--json"]
    rng = random.Random(count)
    loop = dict(dpas=32, loads=6, prefetches=2, stores=0, spills=0, arithmetic=40)
    with (
        subprocess.Popen([*command, "--sample", str(count)], stdout=subprocess.PIPE) as space,
        path.open("w") as out,
    ):
        for i, line in enumerate(space.stdout):
            sample = json.loads(line)
            times = [round(rng.uniform(1000, 9000), 3) for _ in range(15)]
            trial = {
                "problem": sample["problem"] | ({} if one_problem else {"m": i + 1}),
                "config": sample["config"],
                "target": "b580",
                "device": "opencl:Made-up GPU",
                "device_kind": "gpu",
                "samples_us": times,
                "verification": "in full",
                "binary_hash": f"{rng.getrandbits(128):032x}",
                "binary": dict(spill_bytes=0, private_bytes=0, registers=256, loop=loop),
                "tools": {"xetune": "0.1.0", "llvm": "22.1.8", "driver": "26.27"},
                "recorded": (datetime(2026, 1, 1) + timedelta(seconds=i)).isoformat(),
            }
            print(json.dumps(trial), file=out)


def measure(*command: object) -> tuple[float, float, str]:
    """CPU seconds, peak resident megabytes, and the output."""
    child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(output)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output


def round_trip(xetune: Path, folder: Path, count: int, one_problem: bool) -> Iterator[tuple]:
    """Yields each step's name and cost. What one step exports, the next imports."""
    folder.mkdir()
    file, db = folder / "trials", folder / "trials.db"
    write_trials(xetune, file, count, one_problem)
    for read, written in zip(FORMATS, FORMATS[1:] + FORMATS[:1]):
        *cost, output = measure(xetune, "db", "import", file, "--db", db, "--json")
        if json.loads(output)["added"] != count:
            sys.exit(f"{count} trials as {read} gave {output}")
        yield f"`import`, {read}", *cost
        *cost, _ = measure(xetune, "db", "export", "--db", db, "--format", written, "-o", file)
        yield f"`export`, {written}", *cost
        db.unlink()
    with file.open() as lines:
        if sum(1 for _ in lines) != count:
            sys.exit("the last export lost trials")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100_000)
    parser.add_argument("--xetune", type=Path, default=XETUNE)
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=PROBLEMS)
    args = parser.parse_args()

    print(f"| Problems | Command | {args.trials:,} trials | Memory | Against a tenth |")
    print("|---|---|---|---|---|")
    missed = False
    for problems in args.problems:
        with tempfile.TemporaryDirectory() as folder:
            # A machine's speed drifts, so each step runs on a tenth of the trials
            # just before and just after it runs on all of them.
            runs = [
                round_trip(args.xetune, Path(folder, str(i)), count, problems == "one")
                for i, count in enumerate([args.trials // 10, args.trials, args.trials // 10])
            ]
            for before, (name, seconds, megabytes), after in zip(*runs, strict=True):
                ratio = seconds / mean([before[1], after[1]])
                missed |= megabytes >= MAX_MEGABYTES or ratio > MAX_RATIO
                cells = f"{seconds:.1f} s | {megabytes:.0f} MB | {ratio:.1f} times"
                print(f"| {problems} | {name} | {cells} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
