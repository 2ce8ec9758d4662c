"""Lookups through xetune-c/Lookup.h, which spare a call the start of a program."""

import ctypes
import functools
import json
import os
import weakref
from collections.abc import Mapping
from ctypes import c_char_p, c_size_t, c_void_p
from typing import Any

from ._program import Json, program, text_of

# By the program's names for them. Only it can tell which GPU another name means.
_DEVICES = {"auto": b"gpu", "gpu": b"gpu", "model": b"gpu", "cpu": b"cpu"}
_OPTIONS = {"db", "target", "device", "cache"}

# For each device, the target that the program has chosen when none was given.
_found_targets: dict[str, str] = {}


@functools.cache
def _library(_setting: str | None) -> ctypes.CDLL | None:
    """The program's own, so that the two give the same answers."""
    prefix, name = program().parents[1], "libxetune-lookup.so.0"
    for path in [*prefix.glob(f"lib*/{name}"), *prefix.glob(f"lib/*-linux-*/{name}")]:
        library = ctypes.CDLL(str(path))
        library.xetuneOpen.restype = c_void_p
        library.xetuneFindJson.restype = c_char_p
        return library
    return None


class _Tunings:
    def __init__(self, library: ctypes.CDLL, paths: list[bytes]) -> None:
        array = (c_char_p * len(paths))(*paths)
        self.handle = c_void_p(library.xetuneOpen(array, c_size_t(len(paths))))
        weakref.finalize(self, library.xetuneClose, self.handle)


def _state_of(path: Any) -> tuple[bytes, tuple[int, ...]]:
    """An open database does not notice that its file is made, replaced or removed."""
    name = os.fsencode(os.path.abspath(path))
    try:
        status = os.stat(name)
    except FileNotFoundError:
        return name, ()
    return name, (status.st_dev, status.st_ino, status.st_ctime_ns)


@functools.lru_cache(maxsize=8)
def _open(
    library: ctypes.CDLL, files: tuple[tuple[bytes, tuple[int, ...]], ...], _process: int
) -> _Tunings:
    """SQLite's connections do not survive a fork, so each process has its own."""
    return _Tunings(library, [path for path, _ in files])


def find(problem: Mapping[str, Any], options: Mapping[str, Any]) -> Json | None:
    """The program's answer, or None if it takes the program to answer or to refuse."""
    given = {name: value for name, value in options.items() if value is not None}
    device = text_of(given.get("device", "auto"))
    target = given.get("target", _found_targets.get(device))
    databases = given.get("db", [])
    if not isinstance(databases, list | tuple):
        databases = [databases]
    library = _library(os.getenv("XETUNE"))
    if not (library and target and device in _DEVICES and given.keys() <= _OPTIONS):
        return None
    # The program reads a custom kernel's files.
    if not isinstance(problem, Mapping) or "file" in problem:
        return None
    try:
        files = tuple(_state_of(path) for path in databases or ["xetune.db"])
        words = [text_of(each).encode() for each in (problem, target, given.get("cache", "cold"))]
    except (OSError, TypeError, ValueError):
        return None
    if any(b"\0" in word for word in words):
        return None
    tunings = _open(library, files, os.getpid())
    text = library.xetuneFindJson(tunings.handle, *words[:2], _DEVICES[device], words[2], None)
    return json.loads(text) if text else None


def remember_target(options: Mapping[str, Any], answer: Json) -> None:
    if options.get("target") is None:
        _found_targets[text_of(options.get("device") or "auto")] = answer["target"]
