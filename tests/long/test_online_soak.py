"""A short run of scripts/soak_online.py."""

import subprocess
import sys

import pytest

from support import ROOT

pytestmark = [pytest.mark.long, pytest.mark.posix]


def test_four_processes_on_a_bad_line_end_with_one_checksum():
    command = [sys.executable, ROOT / "scripts/soak_online.py", "--seconds=20"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)
    assert result.stdout.endswith("one checksum\n"), result.stdout + result.stderr
    assert result.stdout.count(" 0 repairs") == 4
