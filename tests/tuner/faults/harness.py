"""Starts xetune as a user would, and looks at what it leaves behind."""

import contextlib
import json
import os
import re
import shlex
import signal
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

BUILD = Path(os.environ["BUILD"])
INPUTS = Path(__file__).resolve().parent / "Inputs"
ROOT = INPUTS.parents[3]
XETUNE = str(BUILD / "bin" / "xetune")

needs_ocloc = unittest.skipUnless(
    b'"ocloc"' in subprocess.check_output([XETUNE, "devices", "--json"]),
    "there is no ocloc; see scripts/setup",
)


def preloading(library):
    """LD_PRELOAD would split a whole path at a space."""
    folders = filter(None, [str(BUILD / "lib"), os.getenv("LD_LIBRARY_PATH")])
    return {"LD_PRELOAD": library, "LD_LIBRARY_PATH": ":".join(folders)}


def wait_for(condition, what, seconds=600, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(pause)
    return result


def lines_of(path):
    """The whole lines of a file that may be growing, or not be there yet."""
    return Path(path).read_text().split("\n")[:-1] if Path(path).exists() else []


def run_file(sizes, candidates, device="cpu"):
    """Writes run.yaml, with a small matmul for each `m` in `sizes`."""
    Path("run.yaml").write_text(
        f"problems: {{kernel: matmul, m: {sizes}, n: 32, k: 32}}\n"
        "space: {sg_m: 8, sg_n: 16, k_tile: 16, split_k: 1, grf: 128}\n"
        f"budget: {candidates}\ndevice: {device}\ncache: warm\ntarget: b580\n"
    )


class Running:
    """xetune in a session of its own, by which its descendants are found."""

    def __init__(self, arguments, variables):
        self.out, self.err = (tempfile.mkstemp(dir=".")[1] for _ in range(2))
        with open(self.out, "w") as out, open(self.err, "w") as err:
            self.process = subprocess.Popen(
                [XETUNE, *shlex.split(re.sub("^tune ", "tune --verbose ", arguments))],
                stdout=out,
                stderr=err,
                env=os.environ | variables,
                start_new_session=True,
            )
        self.pid = self.process.pid

    def ended(self):
        return self.process.poll() is not None

    def descendants(self):
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                state, _, _, session = stat.read_text().rsplit(")")[-1].split()[:4]
                pid = int(stat.parent.name)
                if int(session) == self.pid != pid and state not in "ZX":
                    found.append(pid)
        return found

    def stdout(self):
        return Path(self.out).read_text()

    def stderr(self):
        return Path(self.err).read_text()

    def json(self):
        return [json.loads(line) for line in lines_of(self.out)]

    def reported(self):
        """The `m` and the time as printed, of each trial that passed."""
        found = re.findall(r"m=(\d+) .*: trial \d+: (.*) measured\n", self.stderr())
        return [(int(m), time_text) for m, time_text in found]

    def finish(self, *codes):
        code = self.process.wait(timeout=900)
        assert code in (codes or (0,)), f"exit {code}:\n{self.stderr()}"
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()


def as_printed(time_us):
    if time_us < 1e3:
        return f"{time_us:.1f} us"
    return f"{time_us / 1e3:.2f} ms" if time_us < 1e6 else f"{time_us / 1e6:.2f} s"


def kill(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


class Case(unittest.TestCase):
    """Each test works in a new folder, whose name needs quoting."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="it's a $test ")
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        os.mkdir("tmp")
        self.enterContext(mock.patch.dict(os.environ))
        os.environ.update(
            TMPDIR=os.path.abspath("tmp"),
            XETUNE_OCLOC="none",
            XETUNE_CACHE_DIR=str(BUILD / "test-cache"),
        )

    def start(self, arguments, **variables):
        running = Running(arguments, variables)
        self.addCleanup(running.stop)
        return running

    def xetune(self, arguments, code=0, **variables):
        return self.start(arguments, **variables).finish(code)

    def trials(self, db="xetune.db"):
        return self.xetune(f"db list --json --db {db}").json()

    def query(self, sql, db="xetune.db"):
        with contextlib.closing(sqlite3.connect(db, timeout=60)) as connection:
            with connection:
                return connection.execute(sql).fetchall()

    def assert_holds(self, reported, db="xetune.db"):
        """The database is intact, and has each of the trials that were printed."""
        stored = [
            (trial["problem"]["m"], as_printed(trial["time_us"]))
            for trial in self.trials(db)
            if trial["status"] == "ok"
        ]
        self.assertEqual(self.query("PRAGMA integrity_check", db), [("ok",)])
        for trial in reported:
            self.assertIn(trial, stored)
            stored.remove(trial)
