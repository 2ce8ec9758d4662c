"""Checks that a module's binaries are those of the winners of a run."""

import json
import pathlib
import re
import sys

winners, trials, module = (pathlib.Path(path).read_text() for path in sys.argv[1:])
won = [(line["problem"], line["config"]) for line in map(json.loads, winners.splitlines())]
timed = {
    trial["binary_hash"]
    for trial in map(json.loads, trials.splitlines())
    if (trial["problem"], trial["config"]) in won
}
embedded = set(re.findall(r'binary_hash = "(\w+)"', module))
if len(timed) != len(won) or embedded != timed:
    sys.exit(f"embedded {embedded}, but the winners are {timed}")
