"""Lists the tests that the last run of ctest skipped, and why. Usage: skipped.py BUILD"""

import re
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


def needs(lit_test):
    lines = re.findall(r"(REQUIRES|UNSUPPORTED): (.*)", (TESTS / lit_test).read_text())
    reasons = [f"{'needs' if kind == 'REQUIRES' else 'does not run under'} {what}" for kind, what in lines]
    return "; ".join(reasons) or "its folder needs a tool that is missing"


def skipped(log):
    for suite, output in re.findall(r"^\d+/\d+ Test: (\S+)\n(.*?)^<end of output>", log, re.M | re.S):
        for name in re.findall(r"^UNSUPPORTED: xetune :: (.*) \(\d+ of \d+\)$", output, re.M):
            yield name, needs(name)
        for reason, name in re.findall(r": Skipped\n(.*)\n+\[  SKIPPED \] (\S+)", output):
            yield f"{suite}: {name}", reason
        for name, reason in re.findall(r"^(\w+) .* \.\.\. skipped ['\"](.*)['\"]$", output, re.M):
            yield f"{suite}: {name}", reason
        for reason in re.findall(r"^skipped: (.*)", output, re.M):
            yield suite, reason


found = list(skipped((Path(sys.argv[1]) / "Testing/Temporary/LastTest.log").read_text(errors="replace")))
print("Skipped; `scripts/setup --tests` installs what it can:" if found else "Nothing was skipped.")
for name, reason in found:
    print(f"  {name}: {reason}")
