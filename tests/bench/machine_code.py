#!/usr/bin/env python3
"""Counts on `sim` what the default kernels of two xetune programs execute.

    tests/bench/machine_code.py OLD_XETUNE [RUN_FILE...]

The run files are those of configs/ unless some are given, and the code is for the
default target. This build counts both: it takes the older program's machine code
through a compiler command, which is this script again. Each program compiles its
own default config, and this build compiles the older one's too. It exits with 1 if
a default kernel executes over 3% more instructions than before, or spills more.
"""

import json
import math
import os
import pathlib
import subprocess
import sys
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("XETUNE", str(ROOT / "build/bin/xetune"))
MOST_GROWTH = 1.03


def ask(program: str, *words: Any) -> list[Any]:
    arguments = [word if isinstance(word, str) else json.dumps(word) for word in words]
    output = subprocess.run([program, *arguments, "--json"], stdout=subprocess.PIPE, check=True)
    return [json.loads(line) for line in output.stdout.splitlines()]


def answer_request(old: str, problem: str, config: str) -> None:
    zebin = json.load(sys.stdin)["folder"] + "/old.bin"
    words = ["--problem", problem, "--config", config, "--emit", "zebin", "-o", zebin]
    [compiled] = ask(old, "compile", *words)
    print(json.dumps({"zebin": zebin, "launches": compiled["launches"], "grf": json.loads(config)["grf"]}))


def count(problem: Any, config: Any, *flags: Any) -> tuple[int, int]:
    """The instructions that the whole grid executes, and the bytes that a thread spills."""
    [compiled] = ask(PROGRAM, "compile", "--problem", problem, "--config", config, *flags)
    binary = compiled["binary"]
    return sum(launch["instructions"] for launch in binary["counts"]), binary["spill_bytes"]


def compare(old: str, files: list[str]) -> bool:
    ratios, new_spills = [], 0
    print("default  same config  spills  problem")
    for file in files:
        defaults = (ask(program, "space", file, "--top", "1") for program in (old, PROGRAM))
        for before, after in zip(*defaults, strict=True):
            problem, config = before["problem"], before["config"]
            command = [sys.executable, __file__, "--answer", old, json.dumps(problem), json.dumps(config)]
            was, spilled = count(problem, config, "--compiler", {"command": command})
            now, spills = count(after["problem"], after["config"])
            same, _ = count(problem, config)
            ratios.append(now / was)
            new_spills += spills > spilled
            print(f"{now / was:7.3f} {same / was:12.3f} {spills - spilled:+7}  {json.dumps(problem)}", flush=True)
    mean = math.prod(ratios) ** (1 / len(ratios))
    print(f"{len(ratios)} problems: {mean:.3f} in the geometric mean, {max(ratios):.3f} at most")
    return max(ratios) <= MOST_GROWTH and not new_spills


if len(sys.argv) < 2:
    sys.exit(__doc__)
if sys.argv[1] == "--answer":
    answer_request(*sys.argv[2:])
else:
    run_files = sys.argv[2:] or sorted(map(str, ROOT.glob("configs/*.yaml")))
    sys.exit(not compare(os.path.abspath(sys.argv[1]), run_files))
