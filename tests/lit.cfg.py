"""Runs the tests that drive programs. CMake passes the two folders."""

import os
import shlex
import subprocess

import lit.formats

build = lit_config.params["build"]
config.name = "xetune"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(build, "lit")

config.environment.update(os.environ)
config.environment["PATH"] = os.pathsep.join(
    [os.path.join(build, "bin"), lit_config.params["llvm"], os.environ["PATH"]]
)
config.environment["XETUNE_CACHE_DIR"] = os.path.join(build, "test-cache")
# lit pastes paths unquoted, even into `rm -rf`, where a space would name another
# folder. Here they get quotes, so a test must keep them out of its own.
config.substitutions += [
    ("%all", "%root/tests/support/holds each"),
    ("%together", "%root/tests/support/holds together"),
    ("%exits", "%root/tests/support/exits"),
    ("%run-doc", "%root/tests/support/run-doc"),
    ("%root", shlex.quote(os.path.dirname(config.test_source_root))),
    ("%build", shlex.quote(build)),
    *((path, f'"{path}"') for path in ("%s", "%S", "%t")),
]

if "ASAN_OPTIONS" in os.environ:
    config.available_features.add("asan")

devices = subprocess.run(
    [os.path.join(build, "bin", "xetune"), "devices", "--json"],
    capture_output=True,
    text=True,
    check=True,
).stdout
data = os.getenv("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
mlir23 = os.path.join(data, "xetune", "mlir23", "mlir-opt")
config.substitutions.append(("%mlir23", shlex.quote(mlir23)))
mlir_main = os.path.join(data, "xetune", "mlir-main", "mlir-opt")
config.substitutions.append(("%mlir-main", shlex.quote(mlir_main)))
python = os.path.join(data, "xetune", "python", "bin", "python")
config.substitutions.append(("%python", shlex.quote(python)))
for feature, present in [
    ("python", os.access(python, os.X_OK)),
    ("mlir23", os.access(mlir23, os.X_OK)),
    ("mlir-main", os.access(mlir_main, os.X_OK)),
    ("ocloc", '"ocloc"' in devices),
    ("opencl", '"opencl:' in devices),
    ("openvino", os.path.isdir(os.path.join(data, "xetune", "openvino"))),
    ("driver", os.path.isdir(os.path.join(data, "xetune", "driver"))),
]:
    if present:
        config.available_features.add(feature)
    else:
        lit_config.note(f"skipping what needs {feature}; see scripts/setup")
