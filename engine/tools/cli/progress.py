"""Showing that a long step is going on."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rich.console import Console
from rich.status import Status

# How often to report.
_SECONDS_ON_A_TERMINAL = 1.0
_SECONDS_IN_A_LOG = 10.0


class StepProgress:
    """Numbers the steps, and says how long the present one has taken and how much it has written."""

    def __init__(self, step_count: int) -> None:
        self._console = Console(stderr=True, highlight=False, markup=False)
        self._step_count = step_count
        self._step_number = 0
        self._began = time.monotonic()
        self._folder: Path | None = None
        self._size_before = 0

    def begin_step(self, step: str, folder: Path | None = None) -> None:
        """`folder` is where the step writes."""
        self._step_number += 1
        self._began = time.monotonic()
        self._size_before = _size_of(folder)
        self._folder = folder
        self._console.print(f"{self._step_number}/{self._step_count} {step}")

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Report from another thread, until the block ends."""
        ended = threading.Event()
        with self._console.status("", spinner="line") as status:
            reporter = threading.Thread(target=self._report, args=(status, ended))
            reporter.start()
            try:
                yield
            finally:
                ended.set()
                reporter.join()

    def _report(self, status: Status, ended: threading.Event) -> None:
        period = _SECONDS_ON_A_TERMINAL if self._console.is_terminal else _SECONDS_IN_A_LOG
        while not ended.wait(period):
            seconds = time.monotonic() - self._began
            line = f"{seconds:.0f} s"
            if self._folder:
                written = max(_size_of(self._folder) - self._size_before, 0)
                line += f", {written / 1e6:.1f} MB written"
            if self._console.is_terminal:
                status.update(line)
            elif seconds >= period / 2:
                self._console.print(f"    {line}")


def _size_of(folder: Path | None) -> int:
    if folder is None:
        return 0
    size = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # It has gone meanwhile.
                size += os.lstat(os.path.join(parent, name)).st_size
    return size
