"""Prints problems of plain sizes for the lines of `xetune bundle --json`: both
ends of each interval, and a seeded size inside it."""

import json
import random
import sys

draw = random.Random(1)


def at(value, sizes):
    """Gives a range the next of `sizes`, or without one, a size of its own."""
    if isinstance(value, list):
        return [at(item, sizes) for item in value]
    if not isinstance(value, str) or ".." not in value:
        return value
    return sizes.pop() if sizes else draw.randint(*map(int, value.split("..")))


problems = []
for line in map(json.loads, sys.stdin):
    for entry in line["dispatch"] or [{"from": 1, "to": 1}]:
        ends = entry["from"], entry["to"]
        for size in sorted({*ends, draw.randint(*ends)}):
            sizes = [size]
            keys = sorted(line["problem"].items(), key=lambda key: key[0] == "batch")
            problems.append({key: at(value, sizes) for key, value in keys})
print(json.dumps(problems))
