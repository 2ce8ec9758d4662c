"""Writes the files that a page's code blocks add or change into the current folder."""

import re
import sys
from pathlib import Path

page, root = Path(sys.argv[1]).read_text(), Path(sys.argv[2])
files = dict(re.findall(r"^```cpp\n// (\S+)\n(.*?)^```", page, re.M | re.S))
for name, changes in re.findall(r"^--- (\S+)\n((?:[ +].*\n)+)", page, re.M):
    files[name] = (root / name).read_text()
    for before, added in re.findall(r"^ (.*\n)\+(.*\n)", changes, re.M):
        if files[name].count(before) != 1:
            sys.exit(f"{name} does not have the line {before!r} once")
        files[name] = files[name].replace(before, before + added)
for name, text in files.items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
