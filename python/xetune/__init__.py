"""Tunes, looks up and launches Intel GPU kernels, through an installed xetune.

Problems are dicts with the keys of a run file, and results have the keys of the
program's JSON. Keyword options are its flags: `budget=20` is `--budget 20`.
"""

from ._backend import Backend, backend
from ._bundle import Bundle, Module
from ._commands import bundle, extract, lookup, report, trials, tune
from ._convert import Converted, convert
from ._program import Error, InputError, MachineError, NotInstalled
from ._torch import torch_problems

__all__ = [
    "Backend",
    "Bundle",
    "Converted",
    "Error",
    "InputError",
    "MachineError",
    "Module",
    "NotInstalled",
    "backend",
    "bundle",
    "convert",
    "extract",
    "lookup",
    "report",
    "torch_problems",
    "trials",
    "tune",
]
