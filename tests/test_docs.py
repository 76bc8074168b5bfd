"""Every code block in the manual runs, and what is generated or promised is current."""

import re
import runpy
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
from babel.messages.frontend import CommandLineInterface
from typer.testing import CliRunner

import api_reference
from engine import App
from engine.tools.cli.main import commands
from support import DATA, ROOT, write

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
LINES_NOT_RUN = {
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
FILES_THAT_PAGES_USE = (
    "examples/collector/robot.glb",
    "examples/collector/ding.wav",
    "assets/flight/shot.wav",
    "assets/figure.glb",
)
MAKE_DOCS = runpy.run_path(str(ROOT / "scripts/make_docs.py"))
for_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks_of(page):
    """The language and the text of each fenced block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def play_briefly(app):
    """Stands in for `App.run`, which would open a window."""
    app.step(30)
    assert app.screenshot((64, 36)).any()


def run_commands(text):
    for line in text.splitlines():
        if line in LINES_NOT_RUN:
            continue
        program, *arguments = shlex.split(line, comments=True)
        if program == "pybabel":
            CommandLineInterface().run([program, "--quiet", *arguments])
            continue
        assert program == "ecliptic", line
        result = CliRunner().invoke(commands, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output


@for_each_page
def test_a_pages_code_blocks_run(page, monkeypatch):
    """Its Python blocks share one module. Its commands find them, without their tests, in main.py."""
    for name in FILES_THAT_PAGES_USE:
        shutil.copy(ROOT / name, ".")
    module = types.ModuleType("manual")
    module.__file__ = str(Path("main.py").absolute())
    monkeypatch.setitem(sys.modules, "manual", module)
    monkeypatch.setattr(App, "run", play_briefly)

    blocks = blocks_of(page)
    program = "\n".join(text for language, text in blocks if language == "python" and "def test_" not in text)
    for language, text in blocks:
        if language in ("toml", "glsl", "po", "ini"):
            name = text.split()[1]  # from the comment on its first line
            write(name, text)
        elif language == "python":
            exec(text, vars(module))
            write("main.py", program)
        elif language == "sh":
            run_commands(text)
        else:
            assert language == "text"


@for_each_page
def test_a_pages_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (page.parent / link).exists(), link


def test_the_api_reference_is_current():
    assert (ROOT / "docs/api.md").read_text("utf-8") == api_reference.api_page()


def test_the_gallery_is_current():
    assert (ROOT / "docs/gallery.md").read_text("utf-8") == MAKE_DOCS["gallery_page"]()


def test_the_public_names_and_signatures_are_the_promised_ones():
    assert api_reference.api_lines() == (DATA / "public_api.txt").read_text("utf-8").splitlines()


def test_every_public_name_and_member_is_described():
    assert api_reference.undescribed() == []
