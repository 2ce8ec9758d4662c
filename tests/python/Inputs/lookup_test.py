"""xetune.lookup answers as the program does, without starting it."""

import os
import shutil
import unittest
from typing import Any
from unittest import mock

import xetune
from xetune._program import flags_of, run, text_of

GEMM = {"kernel": "matmul", "m": 32, "n": 32, "k": 32}
ROWS = {"kernel": "softmax", "shape": [range(1, 41), 64]}


def in_process(problem: dict[str, Any], **options: Any) -> dict[str, Any]:
    with mock.patch("subprocess.Popen", side_effect=AssertionError("a program was started")):
        return xetune.lookup(problem, **options)


class LookupTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        xetune.tune([GEMM, ROWS], target="b580", device="model", budget=1, progress=None)

    def test_answers_are_the_programs(self) -> None:
        problems = [GEMM, ROWS, {**GEMM, "m": 40}, {**ROWS, "shape": [20, 64]}]
        choices: list[dict[str, Any]] = [{}, {"device": "cpu"}, {"db": ["no.db", "xetune.db"]}]
        for problem in problems:
            for options in choices:
                flags = flags_of({"problem": text_of(problem), "target": "b580", **options})
                own = in_process(problem, target="b580", **options)
                self.assertEqual([own], run(["lookup", *flags]))

    def test_the_program_finds_the_target_once(self) -> None:
        self.assertEqual(xetune.lookup(GEMM), in_process(GEMM))

    def test_a_database_may_come_and_go(self) -> None:
        def source() -> str:
            return str(in_process(GEMM, target="b580", db="later.db")["source"])

        self.assertEqual(source(), "default")
        shutil.copyfile("xetune.db", "later.db")
        self.assertEqual(source(), "estimated")
        os.remove("later.db")
        self.assertEqual(source(), "default")

    def test_the_program_explains_what_is_wrong(self) -> None:
        with open("broken.db", "w") as broken:
            broken.write("problems: []\n")
        with self.assertRaisesRegex(xetune.InputError, "broken.db"):
            xetune.lookup(GEMM, target="b580", db="broken.db")
        with self.assertRaisesRegex(xetune.InputError, "one problem, not 2"):
            xetune.lookup({**GEMM, "m": [1, 2]}, target="b580")
        with self.assertRaises(xetune.InputError):
            xetune.lookup(GEMM, target="b580\0x")


unittest.main()
