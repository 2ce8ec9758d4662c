#!/usr/bin/env python3
"""What a user waits for, beside what the same took at revision ebb52c2.

    tests/bench/speed.py [CASE...]

The baselines were taken once, on two cores, and are not measured again here.
Each case starts with no database and an empty cache.
"""

import contextlib
import ctypes
import json
import os
import pathlib
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from typing import Any

BUILD = pathlib.Path(__file__).resolve().parents[2] / "build"
PROGRAM = os.environ.setdefault("XETUNE", str(BUILD / "bin/xetune"))
sys.path.insert(0, str(BUILD / "python"))

import xetune  # noqa: E402

LLAMA_8B = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
    "rms_norm_eps": 1e-5,
    "torch_dtype": "bfloat16",
}
LAYERS = [(6144, 4096), (4096, 4096), (28672, 4096), (4096, 14336), (896, 4864)]
ON_MODEL = ["--target", "b580", "--device", "model"]


def show(what: str, now: float, baseline: float, goal: float, unit: str) -> None:
    print(f"{what:52} {now:8.3g} {baseline:8g} {goal:6g}  {unit}", flush=True)


def run(*words: str) -> list[resource.struct_rusage]:
    """What the program and its workers have used. Its output is in `out`."""
    with open("out", "wb") as out:
        child = subprocess.Popen([PROGRAM, *words], stdout=out, stderr=subprocess.DEVNULL)
    usages = []
    with contextlib.suppress(ChildProcessError):
        while True:
            process, status, usage = os.wait4(-1, 0)
            if process == child.pid and status:
                sys.exit(f"xetune {' '.join(words)} has failed")
            usages.append(usage)
    return usages


def seconds(*words: str) -> float:
    return sum(usage.ru_utime + usage.ru_stime for usage in run(*words))


def lookup_seconds(problems: Iterable[dict[str, Any]]) -> float:
    times = []
    for problem in problems:
        start = time.process_time()
        xetune.lookup(problem, target="b580")
        times.append(time.process_time() - start)
    return statistics.median(times)


def extract_llama() -> float:
    pathlib.Path("config.json").write_text(json.dumps(LLAMA_8B))
    spent = seconds("extract", "config.json", "--tokens", "1..8192")
    os.rename("out", "model.yaml")
    return spent


def llama() -> None:
    start = time.monotonic()
    spent = extract_llama() + seconds("tune", "model.yaml", *ON_MODEL)
    report = seconds("report", "model.yaml", "--target", "b580")
    spent += report + seconds("bundle", "model.yaml", "--target", "b580", "-o", "model.xtb")
    what = "Llama-3.1-8B through the README's four commands"
    show(what, (time.monotonic() - start) / 60, 12.5, 3, "min on the clock")
    show("  half of its CPU time", spent / 120, 12.5, 3, "min")
    show("report on it, tuned", report, 6, 0.3, "s")


def report() -> None:
    extract_llama()
    show("report on it, untuned", seconds("report", "model.yaml", "--target", "b580"), 8, 1, "s")


def gather() -> None:
    problem = "{kernel: gather, rows: 100352, cols: 1024, count: 3}"
    spent = seconds("run", "--problem", problem, *ON_MODEL)
    show("Verifying a gather of 3 rows from 100,352 x 1,024", spent, 12, 1, "s")


def vocabulary() -> None:
    problem = "{kernel: matmul, m: 1..512, n: 100352, k: 1024}"
    spent = seconds("tune", "--problem", problem, "--budget", "2", *ON_MODEL)
    show("Tuning m: 1..512, N = 100,352, K = 1,024", spent, 68, 6, "s")


def misses() -> None:
    def layers(*rows: int | str) -> list[dict[str, Any]]:
        return [{"kernel": "matmul", "m": m, "n": n, "k": k} for n, k in LAYERS for m in rows]

    show("A lookup that misses: a range", lookup_seconds(layers("1..8192")), 1.5, 0.1, "s")
    plain = lookup_seconds(layers(1, 24, 200, 1000, 4096))
    show("A lookup that misses: a plain size", 1e3 * plain, 14, 3, "ms")


def hit() -> None:
    problem = {"kernel": "matmul", "m": 256, "n": 256, "k": 256}
    run("tune", "--problem", json.dumps(problem), "--budget", "1", *ON_MODEL)
    show("xetune.lookup in Python, on a hit", 1e3 * lookup_seconds([problem] * 1000), 40, 0.2, "ms")


def memory() -> None:
    problem = "{kernel: matmul, m: 1..1048576, n: 32, k: 32}"
    peak = 1024 * max(usage.ru_maxrss for usage in run("tune", "--problem", problem, *ON_MODEL))
    tensors = 1048576 * 32 * (2 + 4)
    show("Memory of the largest process to tune m: 1..1048576", peak / tensors, 12, 2, "x the tensors")


CASES: list[Callable[[], None]] = [gather, vocabulary, report, misses, hit, memory, llama]
BY_NAME = {case.__name__: case for case in CASES}
if not BY_NAME.keys() >= set(sys.argv[1:]):
    sys.exit(f"usage: speed.py [{' | '.join(BY_NAME)}]...")
# Intel's compiler outlives the worker that started it, and its time must count too.
PR_SET_CHILD_SUBREAPER = 36
ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
print(f"{'CPU time, unless it says otherwise':52} {'now':>8} {'ebb52c2':>8} {'goal':>6}")
for name in sys.argv[1:] or BY_NAME:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["XETUNE_CACHE_DIR"] = f"{folder}/cache"
        BY_NAME[name]()
