"""Finds the xetune program, and runs it."""

import json
import operator
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PathLike = str | os.PathLike[str]
Progress = Callable[[str], object]

# Where the wheel of scripts/package holds the program and its libraries.
_PREFIX = Path(__file__).resolve().parent / "_prefix"


class Error(Exception):
    """xetune has failed, or its answer is no. The text is its own message."""


class InputError(Error, ValueError):
    """A problem, an option or a file is wrong."""


class MachineError(Error):
    """The machine has failed, as when a driver does or a disk is full."""


class NotInstalled(MachineError):
    """The program or its library cannot be found."""


def program() -> Path:
    """`XETUNE`, else the one that came with this package, else the one on PATH."""
    folders = Path(__file__).resolve().parents
    # The package lies in PREFIX/python, or in PREFIX/lib/python3/dist-packages.
    places = [str(prefix / "bin" / "xetune") for prefix in (_PREFIX, *folders[2:5:2])]
    for place in [os.environ["XETUNE"]] if os.getenv("XETUNE") else [*places, "xetune"]:
        if found := shutil.which(place):
            return Path(found).resolve()
    raise NotInstalled(
        "the xetune program was not found. Install its Debian package or its wheel, or "
        "run scripts/xetune in a checkout and set XETUNE to the path of build/bin/xetune"
    )


def main() -> None:
    """The wheel's `xetune` command, which becomes the program."""
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(_PREFIX / "bin" / "xetune", sys.argv)


def _plain(value: Any) -> Any:
    if isinstance(value, range) and value.step == 1:
        return f"{value.start}..{value.stop - 1}"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    # NumPy's numbers and arrays have this.
    return value.tolist() if hasattr(value, "tolist") else operator.index(value)


def text_of(value: Any) -> str:
    """A value as a flag takes it. JSON is also YAML."""
    try:
        if isinstance(value, os.PathLike | range):
            value = _plain(value)
        if isinstance(value, str):
            return value
        return json.dumps(value, default=_plain, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"a value cannot be given to xetune: {error}") from None


def flags_of(options: Mapping[str, Any]) -> list[str]:
    """A list repeats its flag, and None or False leaves it out."""
    words = []
    for name, values in options.items():
        flag = "--" + name.replace("_", "-")
        for value in values if isinstance(values, list | tuple) else [values]:
            if value is not None and value is not False:
                words += [flag] if value is True else [flag, text_of(value)]
    return words


def _message(log: list[str]) -> str:
    text = "\n".join(log)
    return text.rpartition("xetune: error: ")[2] if "xetune: error: " in text else text


def run(
    words: list[str], progress: Progress | None = None, partial: bool = False
) -> list[Json]:
    """Runs a command, and gives its JSON lines.

    With `partial`, a negative answer that has such lines is no error. Any
    exception, as that of Ctrl-C, lets the program store its trials and end.
    """
    log = []
    with tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                [program(), *words, "--json"],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"xetune cannot be run with these arguments: {error}. "
                "A long list of problems belongs in a run file"
            ) from None
        with child:
            try:
                for line in child.stderr or ():
                    log.append(line.rstrip("\n"))
                    if progress:
                        progress(log[-1])
            except BaseException:
                child.send_signal(signal.SIGINT)
                child.communicate()
                raise
        if child.returncode in (0, 1):
            output.seek(0)
            lines = [json.loads(line) for line in output]
            if child.returncode == 0 or (partial and lines):
                return lines
    kind = {1: Error, 2: InputError}.get(child.returncode, MachineError)
    raise kind(_message(log) or f"xetune ended with status {child.returncode}")
