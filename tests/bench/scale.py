#!/usr/bin/env python3
"""Memory over many candidates, time over many problems, and Ctrl-C's delay.

    tests/bench/scale.py [--candidates 2000] [--problems 20] [--device cpu]

Exits with 1 if one of them misses its target.
"""

import argparse
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

XETUNE = Path(__file__).resolve().parents[2] / "build" / "bin" / "xetune"


def start(folder: str, sizes: list[int], budget: int, device: str) -> subprocess.Popen:
    problem = f"{{kernel: matmul, m: {sizes}, n: 64, k: 64}}"
    flags = f"--budget {budget} --device {device} --cache warm --verbose"
    return subprocess.Popen(
        [XETUNE, "tune", "--problem", problem, "--db", f"{folder}/x.db", *flags.split()]
        + ["--space", "{sg_m: [8, 16], sg_n: 16, k_tile: [16, 32]}"],
        env=os.environ | {"XETUNE_CACHE_DIR": folder, "XETUNE_OCLOC": "none"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def family(pid: int) -> list[int]:
    children = "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *map(int, children.split())]


def megabytes(pid: int) -> float:
    """Its own pages, without the libraries that all share."""
    resident, shared = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
    return (resident - shared) * resource.getpagesize() / 1e6


def memory_is_flat(candidates: int, device: str) -> bool:
    """Workers grow and are replaced, so it compares the peaks of the quarters."""
    samples = []
    with tempfile.TemporaryDirectory() as folder:
        tuner = start(folder, [64], candidates, device)
        for line in tuner.stderr:
            if ": trial " in line:
                try:
                    sizes = [megabytes(pid) for pid in family(tuner.pid)]
                except (FileNotFoundError, ProcessLookupError):
                    continue
                samples.append((sizes[0], sum(sizes)))
        assert tuner.wait() == 0 and len(samples) > 0.9 * candidates
    print("candidates  tuner MB  with workers MB")
    step, peaks = len(samples) // 4, []
    for i in range(4):
        own, whole = map(max, zip(*samples[i * step : (i + 1) * step]))
        print(f"{(i + 1) * candidates // 4:10}  {own:8.1f}  {whole:15.1f}")
        peaks.append((own, whole))
    own, whole = (last / first for first, last in zip(peaks[0], peaks[-1]))
    print(f"last/first  {own:8.2f}  {whole:15.2f}")
    return whole < 1.1


def cpu_seconds(sizes: list[int], device: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        tuner = start(folder, sizes, 2, device)
        tuner.communicate()
        assert tuner.returncode == 0
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_is_linear(problems: int, device: str) -> bool:
    """A problem's cost depends on its size, so the short runs are tenths of the long one."""
    sizes = list(range(256 - 5 * problems, 256 + 5 * problems))
    tenths = [cpu_seconds(sizes[i : i + problems], device) for i in range(0, len(sizes), problems)]
    few, many = sum(tenths) / len(tenths), cpu_seconds(sizes, device)
    print(f"{problems} problems: {few:.1f} CPU s (from {min(tenths):.1f} to {max(tenths):.1f})")
    print(f"{10 * problems} problems: {many:.1f} CPU s ({many / few:.1f}x)")
    return many < 11 * few


def ctrl_c_is_quick(device: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        tuner = start(folder, [64], 1000, device)
        next(line for line in tuner.stderr if ": trial " in line)
        sent = time.monotonic()
        tuner.send_signal(signal.SIGINT)
        tuner.communicate()
        delay = time.monotonic() - sent
    print(f"Ctrl-C: {delay:.2f} s")
    return delay < 2


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--candidates", type=int, default=2000)
parser.add_argument("--problems", type=int, default=20, choices=range(1, 51), metavar="N")
parser.add_argument("--device", default="cpu")
options = parser.parse_args()
results = [
    ctrl_c_is_quick(options.device),
    time_is_linear(options.problems, options.device),
    memory_is_flat(options.candidates, options.device),
]
sys.exit(0 if all(results) else 1)
