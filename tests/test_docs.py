"""Every code block in the manual runs, and what is generated or promised is current."""

import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
from typer.testing import CliRunner

from engine import App
from engine.tools.cli.main import commands
from support import DATA, ROOT, write

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
SET_UP = {
    "scripts/play",
    "scripts/test",
    'python -m pip install ".[test]"',
    'uv pip install ".[test]"',
    "python -m pytest",
    "pytest",
    "python main.py",
    "ecliptic edit level.toml --plugin main.py",
    "ecliptic doctor",
    "ecliptic build mygame -o dist",
    "ecliptic build mygame -o dist --for windows",
}
"""Lines that install, or start tests or a game whose code the page has run already.
scripts/check_installs runs the first kind. The editor, the doctor and builds have tests of their own.
"""
MAKE_DOCS = runpy.run_path(str(ROOT / "scripts/make_docs.py"))


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)


def run_blocks(blocks, monkeypatch):
    def play_briefly(app):
        app.step(30)
        assert app.screenshot((64, 36)).any()

    monkeypatch.setattr(App, "run", play_briefly)
    monkeypatch.setitem(sys.modules, "manual", module := types.ModuleType("manual"))
    module.__file__ = str(Path("main.py").absolute())
    for kind, text in blocks:
        if kind in ("toml", "glsl"):
            write(text.split()[1], text)
        elif kind == "python":
            exec(text, vars(module))
            write(
                "main.py",
                "\n".join(text for kind, text in blocks if kind == "python" and "def test_" not in text),
            )
        elif kind == "sh":
            for words in (
                shlex.split(line, comments=True) for line in text.splitlines() if line not in SET_UP
            ):
                assert words[0] == "ecliptic", words
                result = CliRunner().invoke(commands, words[1:], catch_exceptions=False)
                assert result.exit_code == 0, result.output
        else:
            assert kind == "text"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_code_blocks_run_and_links_lead_somewhere(page, monkeypatch):
    for name in ("robot.glb", "ding.wav"):
        shutil.copy(ROOT / "examples/collector" / name, name)
    shutil.copy(ROOT / "assets/flight/shot.wav", "shot.wav")
    shutil.copy(ROOT / "assets/figure.glb", "figure.glb")
    run_blocks(blocks_of(page), monkeypatch)
    for link in re.findall(
        r"\]\((?!http)([^)#]+)", re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
    ):
        assert (page.parent / link).exists(), link


def test_generated_pages_are_current():
    assert (ROOT / "docs/api.md").read_text() == MAKE_DOCS["api_page"]()
    assert (ROOT / "docs/gallery.md").read_text() == MAKE_DOCS["gallery_page"]()


def test_the_public_names_and_signatures_are_the_promised_ones():
    lines = []
    for heading, _, members in MAKE_DOCS["public_api"]():
        lines += [heading, *(f"{heading.partition('(')[0]}.{name}" for name, _ in members)]
    assert sorted(lines) == sorted((DATA / "public_api.txt").read_text().splitlines())
