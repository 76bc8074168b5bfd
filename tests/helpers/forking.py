"""Running Python programs without paying for the imports each time, which take most of a short one's life.

A program is forked from `fork_server.py`. It is still a process of its own, with its own folder, variables,
streams and exit status, and it shuts down as any Python does. Where a fork would not do, it starts afresh.
"""

import atexit
import itertools
import json
import os
import signal
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

READ_AFTER_IMPORTS = (
    "DISPLAY",
    "ECLIPTIC_CACHE",
    "MESA_",
    "PYGAME_",
    "PYTEST_",
    "PYTHONPATH",
    "SDL_",
    "WAYLAND_DISPLAY",
    "WIN_PD_",
    "XDG_",
    "force_gl_renderer",
)
"""The beginnings of the names of the variables that still take effect in a forked process."""
SERVER_COUNT = 2
"""They take turns, so that two runs in a row hash strings differently, as two fresh Pythons do."""
POLL_SECONDS = 0.005


def startup_variables(variables):
    """Those that Python, the system or a library may read before the fork."""
    return {name: value for name, value in variables.items() if not name.startswith(READ_AFTER_IMPORTS)}


class ForkServer:
    """Our end of one `fork_server.py`."""

    def __init__(self, variables):
        command = [sys.executable, Path(__file__).with_name("fork_server.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, env=variables, text=True, **pipes)
        atexit.register(self._process.communicate)

    def ask(self, **request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


class ForkedProcess:
    """A server's child, with the methods of `subprocess.Popen` that the tests use."""

    def __init__(self, server, **request):
        self._server = server
        self.args = request["arguments"]
        self.pid = server.ask(**request)
        self.returncode = None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._server.ask(status_of=self.pid)
        return self.returncode

    def wait(self, timeout=float("inf")):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(POLL_SECONDS)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


_usual_variables = {}
_turns = itertools.cycle(range(SERVER_COUNT))


def note_usual_variables():
    """The servers start with the variables as they are now, before any test has changed one."""
    _usual_variables.update(os.environ)


@cache
def _server(number):
    return ForkServer(_usual_variables)


def can_fork(variables):
    """Windows has no fork, and macOS's libraries don't survive one."""
    return sys.platform == "linux" and startup_variables(variables) == startup_variables(_usual_variables)


def start(arguments, variables, folder, stdout, stderr):
    """Start a Python file, which is the first argument, with its output going to two paths."""
    arguments = [str(each) for each in arguments]
    if can_fork(variables):
        return ForkedProcess(
            _server(next(_turns)),
            arguments=arguments,
            variables=variables,
            folder=str(folder),
            stdout=str(stdout),
            stderr=str(stderr),
        )
    with open(stdout, "w") as output, open(stderr, "w") as errors:
        return subprocess.Popen(
            [sys.executable, *arguments],
            env=variables,
            cwd=folder,
            stdout=output,
            stderr=errors,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's `&` ignores it
        )


def run(arguments, variables, timeout):
    """Run a Python file to its end, and return what `subprocess.run` would. Ask `can_fork` first."""
    with TemporaryDirectory() as folder:
        stdout = Path(folder, "stdout")
        stderr = Path(folder, "stderr")
        process = start(arguments, variables, Path.cwd(), stdout, stderr)
        try:
            status = process.wait(timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, status, stdout.read_text(), stderr.read_text())
