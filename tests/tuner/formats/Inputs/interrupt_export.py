"""Ends exports with each signal, once they have begun to write OUTPUT.

    interrupt_export.py DATABASE OUTPUT
"""

import signal
import subprocess
import sys
import time
from pathlib import Path

database, output = sys.argv[1:]

# Enough suggestions that the export is still under way when it is seen.
rows = "".join(f"{m},64,64,32\n" for m in range(1, 20_001))
subprocess.run(["xetune", "db", "merge", database, "--db", "large"], check=True)
subprocess.run(
    ["xetune", "db", "import", "-", "--db", "large"],
    input="m,n,k,wg_m\n" + rows,
    text=True,
    check=True,
)

for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    # The tests may themselves run with the signal ignored.
    signal.signal(number, signal.SIG_DFL)
    export = subprocess.Popen(["xetune", "db", "export", "--db", "large", "-o", output])
    while not Path(f"{output}.{export.pid}.partial").exists():
        assert export.poll() is None, "the export ended before it was seen"
        time.sleep(0.001)
    export.send_signal(number)
    assert export.wait() == -number
