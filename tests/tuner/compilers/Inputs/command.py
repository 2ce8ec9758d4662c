#!/usr/bin/env python3
"""A user's compiler. Its argument says how it answers."""

import json
import os
import subprocess
import sys
import time

request, mode = json.load(sys.stdin), sys.argv[1]
is_odd_one = request["config"]["k_tile"] == 16
if mode == "hang":
    time.sleep(600)
if mode == "chatter":
    print("compiling...")
if mode == "fail" or (mode == "fail-one" and is_odd_one):
    sys.exit("no luck")

answer = {"xegpu": request["xegpu"]}
if mode == "refuse-one" and is_odd_one:
    answer = {"error": "k_tile is too small"}
elif mode == "wrong":
    answer["launches"] = [dict(launch, arguments=["B", "A", "C"]) for launch in request["launches"]]
elif mode.startswith("spirv"):
    answer = {"spirv": "out.spv", "launches": request["launches"]}
    compile = ["xetune", "compile", "--problem", json.dumps(request["problem"]), "--target", request["target"]]
    compile += ["--config", json.dumps(request["config"]), "--emit"]
    os.chdir(request["folder"])
    subprocess.run([*compile, "spirv", "-o", "out.spv"], stdout=sys.stderr, check=True)
    if mode == "spirv-and-bitcode":
        subprocess.run([*compile, "llvm", "-o", "out.ll"], stdout=sys.stderr, check=True)
        subprocess.run(["llvm-as", "out.ll"], check=True)
        answer["bitcode"] = "out.bc"
json.dump(answer, sys.stdout)
