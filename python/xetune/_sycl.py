"""xetune/Sycl.h, built against the SYCL that this process has loaded."""

import ctypes
import functools
import hashlib
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ._program import MachineError, NotInstalled, program
from ._runtime import error_for, library

_SOURCE = """
#include <xetune/Sycl.h>

using xetune::SyclModule;

static thread_local std::string lastError;

template <typename Work> static XetuneStatus guarded(const Work &work) {
  try {
    work();
    return XETUNE_OK;
  } catch (const std::exception &error) {
    lastError = error.what();
    auto *own = dynamic_cast<const xetune::SyclError *>(&error);
    return own ? own->status : XETUNE_DRIVER_ERROR;
  }
}

extern "C" {
const char *xetuneSyclError() { return lastError.c_str(); }

XetuneStatus xetuneSyclLoad(const XetuneBundle *bundle, sycl::queue *queue,
                            SyclModule **module, const XetuneModule **inner) {
  return guarded([&] { *inner = (*module = new SyclModule(bundle, *queue))->get(); });
}

XetuneStatus xetuneSyclSubmit(const SyclModule *module, const XetuneKernel *kernel,
                              sycl::queue *queue, const XetuneArguments *arguments) {
  return guarded([&] { module->submitTo(*queue, kernel, *arguments); });
}

void xetuneSyclUnload(SyclModule *module) { delete module; }
}
"""


def _loaded_sycl() -> Path:
    with open("/proc/self/maps") as maps:
        for line in maps:
            path = Path(line.split(maxsplit=5)[-1].rstrip("\n"))
            if path.name.startswith("libsycl.so"):
                return path
    raise NotInstalled("this process has not loaded libsycl, so it has no sycl::queue")


def _build(command: list[str], output: Path) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    # Other processes may build it at the same time.
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        built = subprocess.run(
            [*command, "-o", f"{folder}/built"], input=_SOURCE, capture_output=True, text=True
        )
        if built.returncode:
            raise MachineError(f"{shlex.join(command)} has failed:\n{built.stderr[-2000:]}")
        os.replace(f"{folder}/built", output)


@functools.cache
def bridge() -> ctypes.CDLL:
    """Compiles it once for each SYCL, with the headers that lie beside that library."""
    sycl, ours = _loaded_sycl(), program().parents[1] / "include"
    theirs = sycl.parents[1] / "include"
    headers = [ours / "xetune/Sycl.h", ours / "xetune-c/Runtime.h", theirs / "sycl/sycl.hpp"]
    command = [
        *shlex.split(os.getenv("CXX") or "c++"),
        *"-std=c++17 -O1 -w -shared -fPIC -x c++ - -x none".split(),
        *(f"-I{folder}" for folder in (ours, theirs, theirs / "sycl")),
        *(str(sycl), library()._name, "-ldl"),
    ]
    home = os.getenv("XDG_CACHE_HOME") or Path.home() / ".cache"
    try:
        parts = [command, _SOURCE, sycl.stat().st_mtime_ns, *map(Path.read_bytes, headers)]
        name = f"sycl-{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.so"
        output = Path(os.getenv("XETUNE_CACHE_DIR") or Path(home, "xetune"), name).absolute()
        if not output.exists():
            _build(command, output)
        loaded = ctypes.CDLL(str(output))
    except OSError as error:
        raise MachineError(f"xetune/Sycl.h cannot be built for {sycl}: {error}") from None
    loaded.xetuneSyclError.restype = ctypes.c_char_p
    return loaded


def call(function: str, *arguments: Any) -> None:
    if status := getattr(bridge(), "xetuneSycl" + function)(*arguments):
        raise error_for(status, bridge().xetuneSyclError())
