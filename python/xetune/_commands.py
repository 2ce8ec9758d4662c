"""The program's commands, as functions."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

from . import _lookup
from ._compiler import Compiler, serving
from ._program import InputError, Json, PathLike, Progress, flags_of, run, text_of

Problem = Mapping[str, Any]
Problems = Problem | Iterable[Problem] | PathLike


def _print(line: str) -> None:
    print(line, file=sys.stderr)


def _source(problems: Problems) -> list[str]:
    if isinstance(problems, str | os.PathLike):
        return [os.path.abspath(problems)]
    if isinstance(problems, Iterable) and not isinstance(problems, Mapping):
        problems = list(problems)
    return ["--problem", text_of(problems)]


def lookup(problem: Problem, **options: Any) -> Json:
    """The best known config for one problem. `db` may be a list, yours first."""
    if answer := _lookup.find(problem, options):
        return answer
    answers = run(["lookup", "--problem", text_of(problem), *flags_of(options)])
    if len(answers) != 1:
        raise InputError(f"lookup takes one problem, not {len(answers)}")
    _lookup.remember_target(options, answers[0])
    return answers[0]


def tune(
    problems: Problems,
    *,
    compiler: Compiler | Mapping[str, Any] | PathLike | None = None,
    progress: Progress | None = _print,
    **options: Any,
) -> list[Json]:
    """Tunes problems or a run file, and gives a result for each problem.

    `progress` gets each line of the log. On Ctrl-C the finished trials are
    stored, and the same call goes on from them. A problem for which no config
    passed has `verified` false.
    """
    with serving(compiler) as spec:
        flags = flags_of({**options, "compiler": spec})
        return run(["tune", *_source(problems), *flags], progress, partial=True)


def bundle(
    problems: Problems,
    path: PathLike,
    *,
    compiler: Compiler | Mapping[str, Any] | PathLike | None = None,
    **options: Any,
) -> list[Json]:
    """Writes the best known kernels of the problems to a bundle."""
    with serving(compiler) as spec:
        flags = flags_of({**options, "compiler": spec, "output": path})
        return run(["bundle", *_source(problems), *flags])


def extract(
    path: PathLike, *, progress: Progress | None = _print, **options: Any
) -> list[Json]:
    """The problems of a config.json, a oneDNN log or linalg, as `tune` takes them."""
    problems = []
    for line in run(["extract", os.path.abspath(path), *flags_of(options)], progress):
        extra = {key: line[key] for key in ("size_weights", "onednn_us", "onednn_clock")}
        extra["name"] = line["names"] or None
        given = {key: value for key, value in extra.items() if value is not None}
        problems.append({**line["problem"], "weight": line["weight"], **given})
    return problems


def report(problems: Problems, **options: Any) -> list[Json]:
    """Each problem's time: tuned, by default and at the roofline."""
    return run(["report", *_source(problems), *flags_of(options)])


def trials(db: PathLike = "xetune.db") -> list[Json]:
    """Every trial, as a flat row that `pandas.DataFrame` takes.

    A nested key becomes a column such as `problem.m` or `config.wg_m`.
    """

    def flat(record: Json, prefix: str = "") -> Json:
        row = {}
        for key, value in record.items():
            nested = isinstance(value, dict)
            row.update(flat(value, f"{prefix}{key}.") if nested else {prefix + key: value})
        return row

    return [flat(trial) for trial in run(["db", "list", *flags_of({"db": db})])]
