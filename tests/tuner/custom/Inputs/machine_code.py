#!/usr/bin/env python3
"""A compiler that answers with machine code. Its arguments are ocloc and, optionally, a device."""

import json
import pathlib
import subprocess
import sys

request = json.load(sys.stdin)
folder = pathlib.Path(request["folder"])
# The language is OpenCL C, with knobs written as @name.
source = request["source"]
for name, value in request["config"].items():
    source = source.replace(f"@{name}", str(value))
(folder / "in.cl").write_text(source)
device = sys.argv[2] if len(sys.argv) > 2 else request["ocloc_device"]
flags = ["-file", "in.cl", "-device", device, "-output", "out", "-output_no_suffix"]
subprocess.run([sys.argv[1], "compile", *flags], cwd=folder, stdout=sys.stderr, check=True)
print(json.dumps({"zebin": "out.bin"}))
