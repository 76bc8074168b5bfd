"""What each release stored, and the calls that it offered, still work."""

import ast
import json
import runpy
from textwrap import dedent

import pytest

import kept
from engine import App, Environment, Fog
from support import DATA, ROOT, close, python

RELEASES = sorted(path for path in (DATA / "formats").iterdir() if path.is_dir())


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
    output = python(dedent(code), PYTHONPATH=str(ROOT / "tests/helpers"))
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


def parameters(signature):
    """Those that may be given by position, and those that must be named, each with its default."""
    found = ast.parse(f"def f({signature or ')'}: ...").body[0].args
    ordered = [each.arg for each in (*found.posonlyargs, *found.args)]
    defaults = [None] * (len(ordered) - len(found.defaults)) + [*map(ast.unparse, found.defaults)]
    named = {a.arg: d and ast.unparse(d) for a, d in zip(found.kwonlyargs, found.kw_defaults, strict=True)}
    return list(zip(ordered, defaults, strict=True)), named


@files("public_api.txt")
def test_every_released_call_is_still_offered(path):
    now = {}
    for heading, _, members in runpy.run_path(str(ROOT / "scripts/make_docs.py"))["public_api"]():
        for line in (heading, *(f"{heading.partition('(')[0]}.{name}" for name, _ in members)):
            now[line.partition("(")[0]] = line.partition("(")[2]
    for line in path.read_text().splitlines():
        name, _, signature = line.partition("(")
        (old, old_named), (new, new_named) = parameters(signature), parameters(now[name])
        assert new[: len(old)] == old and old_named.items() <= new_named.items(), line
        added = new[len(old) :] + [pair for pair in new_named.items() if pair[0] not in old_named]
        assert all(default is not None for _, default in added), line
