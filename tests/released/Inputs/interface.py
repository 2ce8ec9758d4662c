"""Holds today's program against what a release did.

`interface.py commands FILE` runs each command line of FILE, and checks its exit
code and the keys and types of its first line of JSON. `interface.py records OLD
NEW` checks that each JSON line of OLD is in NEW. Either allows new keys.
"""

import json
import subprocess
import sys
from pathlib import Path

TYPES = {dict: "object", list: "list", str: "text", bool: "flag", type(None): "null"}


def typed_keys(line):
    return {f"{key}:{TYPES.get(type(value), 'number')}" for key, value in line.items()}


def check_commands(path):
    for case in Path(path).read_text().split("\n$ ")[1:]:
        command, expected = case.split("\n", 1)
        _, code, *keys = expected.split()
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        assert done.returncode == int(code), f"{command}\n{done.returncode}: {done.stderr}"
        if keys:
            first = json.loads(done.stdout.splitlines()[0])
            assert typed_keys(first) >= set(keys), f"{command}\n{set(keys) - typed_keys(first)}"
        print("holds:", command)


def check_records(old, new):
    old, new = ([json.loads(line) for line in open(path)] for path in (old, new))
    assert len(old) == len(new) > 0, (len(old), len(new))
    for record in old:
        assert any(record.items() <= other.items() for other in new), record


{"commands": check_commands, "records": check_records}[sys.argv[1]](*sys.argv[2:])
