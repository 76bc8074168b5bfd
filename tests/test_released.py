"""What each release stored, and the code that its manual showed, still work."""

import json
import os
import re
import shutil
import sys
import types
from pathlib import Path
from textwrap import dedent

import pytest

import kept
from engine import App, Environment, Fog
from support import DATA, ROOT, close, python, write

RELEASES = sorted(path for path in (DATA / "formats").iterdir() if path.is_dir())
MANUAL = DATA / "manual-78e503d"
"""The Python, TOML and GLSL blocks of each page of that release's manual, as they were."""
MANUAL_ASSETS = (
    "examples/collector/robot.glb",
    "examples/collector/ding.wav",
    "assets/flight/shot.wav",
    "assets/figure.glb",
)
UPGRADE_STEPS = {
    "plugins": [(r"\bTrail\b", "Breadcrumbs")],
    "rendering": [(r"environment\.filmic, (.*) = True, ", r'environment.tone_mapping, \1 = "filmic", ')],
}
"""By page, the patterns to replace in its Python. Each must be a step that CHANGELOG.md gives."""


def files(pattern):
    found = [path for release in RELEASES for path in sorted(release.glob(pattern))]
    return pytest.mark.parametrize("path", found, ids=lambda path: f"{path.parent.name}-{path.stem}")


def check_places(app, expected):
    places = kept.places(app)
    assert list(places) == list(expected)
    close(list(places.values()), list(expected.values()), 1e-6)


@files("*.save")
def test_a_save_opens_whole_and_plays_on_as_it_did(path):
    app, expected = (
        kept.GAMES[path.stem](),
        json.loads((path.parent / "expected.json").read_text())[path.stem],
    )
    app.load_game(path)
    assert (app.tick, len(app.world)) == (expected["tick"], expected["entities"])
    check_places(app, expected["saved"])
    app.step(30)
    check_places(app, expected["later"])


@files("guards.save")
def test_a_save_keeps_its_enums_references_and_pending_events(path):
    app = kept.guards()
    app.load_game(path)
    app.step(2)
    world = app.world
    captain, recruit = (world.get(world.find(name), kept.Guard) for name in ("captain", "recruit"))
    assert (captain.mood, captain.watching, captain.alert) == (kept.Mood.ANGRY, world.find("thief"), 0.5)
    assert (recruit.mood, recruit.watching) == (kept.Mood.CALM, None)
    assert world.resource(kept.Heard) == kept.Heard(list(range(136)), list(range(137)))
    assert world.resource(Environment).fog == Fog(5, 50)


@files("*.rec")
def test_a_recording_plays_whole_and_ends_where_it_did(path):
    code = f"""
        import json, warnings, kept
        app = kept.GAMES[{path.stem!r}]()
        with warnings.catch_warnings(record=True) as said:
            app.step(ticks := app.replay({str(path)!r}))
        print(json.dumps([ticks, kept.places(app), [str(each.message) for each in said]]))
    """
    output = python(dedent(code), PYTHONPATH=os.pathsep.join([str(ROOT), str(ROOT / "tests/helpers")]))
    ticks, places, said = json.loads(output)
    assert ticks >= 135
    assert len(said) == 1 and "another build" in said[0]
    expected = json.loads(path.with_name("expected.json").read_text())
    if path.stem in expected:
        assert list(places) == list(expected[path.stem]["saved"])
        close(list(places.values()), list(expected[path.stem]["saved"].values()), 1e-6)


@files("*.toml")
def test_a_saved_scene_gives_the_world_that_wrote_it(path):
    def described(world):
        return [(world.name_of(e), world.parent_of(e), repr(world.components(e))) for e in world.entities()]

    app = App()
    app.load_scene(path)
    assert described(app.world) == described(kept.one_of_each().world)


@pytest.mark.parametrize("page", sorted(MANUAL.glob("*.md")), ids=lambda page: page.stem)
def test_the_released_manuals_code_runs_after_the_upgrade_steps(page, monkeypatch):
    for asset in MANUAL_ASSETS:
        shutil.copy(ROOT / asset, ".")
    monkeypatch.setattr(App, "run", lambda app: app.step(30))
    program = types.ModuleType("manual")
    program.__file__ = str(Path("main.py").absolute())
    monkeypatch.setitem(sys.modules, "manual", program)
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "python":
            exec(upgraded(block, page.stem), vars(program))
        else:
            file_name = block.split()[1]  # from the comment on its first line
            write(file_name, block)


def upgraded(code, page_name):
    for pattern, replacement in UPGRADE_STEPS.get(page_name, ()):
        code = re.sub(pattern, replacement, code)
    return code
