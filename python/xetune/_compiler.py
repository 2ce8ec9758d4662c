"""Lets a Python function be the compiler, through the protocol of a command."""

import contextlib
import json
import os
import socketserver
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from typing import Any

from ._program import Json

Compiler = Callable[[Json], str | Json]

# The command passes its request on to this process, and prints the answer.
_RELAY = """
import socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
link.sendall(sys.stdin.buffer.read())
link.shutdown(socket.SHUT_WR)
sys.stdout.buffer.write(link.makefile("rb").read())
"""


@contextlib.contextmanager
def serving(compiler: Any) -> Iterator[Any]:
    """Gives the value of `--compiler`, and answers for a function meanwhile.

    The function is called on a thread of its own, for one candidate at a time.
    Its `ValueError` refuses a config. Any other exception ends the run.
    """
    if not callable(compiler):
        yield compiler
        return
    failures: list[BaseException] = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            try:
                answer = self.answer(json.load(self.rfile))
                if not failures:
                    self.wfile.write(json.dumps(answer).encode())
            except BrokenPipeError:
                pass  # The run has stopped waiting.
            except BaseException as error:
                failures.append(error)

        def answer(self, request: Json) -> Any:
            try:
                answer = None if failures else compiler(request)
            except ValueError as error:
                return {"error": str(error)}
            return {"xegpu": answer} if isinstance(answer, str) else answer

    with tempfile.TemporaryDirectory() as folder:
        address = os.path.join(folder, "compiler")
        with socketserver.UnixStreamServer(address, Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            name = getattr(compiler, "__name__", "python").strip("<>")
            try:
                yield {"command": [sys.executable, "-ISc", _RELAY, address], "name": name}
            finally:
                server.shutdown()
                if failures:
                    raise failures[0]
