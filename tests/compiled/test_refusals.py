"""A refusal names the function that the user called, on the user's line, and gives a remedy."""

import importlib
import inspect
import re
import runpy
import sys
from pathlib import Path

import pytest

import engine
from engine import EngineError, Transform, World, maths
from engine.ecs.each.codegen.translating import translate
from engine.ecs.each.system import Each
from rules import Ball
from support import write

PROGRAM = """\
import random
import numpy as np
import engine
from engine import Entity, Others, Transform, maths
from engine.plugin import not_compiled
from rules import Ball
@not_compiled("keep the weather in a resource")
def forecast(): return 1
def rule(entity: Entity, transform: Transform, ball: Ball, poses: Others[Transform]):
    point = transform.position
    {call}
"""
PLACE = "game.py:11: in rule, "

LIBRARY = """\
def simplify(value):
    return _hidden(value)
def _hidden(value):
    return open(value)
def apply(function):
    return function()
"""


def refusal_of(world, call, **names):
    """What a rule that makes this call is refused with, or None. It is only translated."""
    path = write("game.py", PROGRAM.format(call=call))
    rule = runpy.run_path(path, {"world": world, **names})["rule"]
    world.register(Transform, Ball)
    try:
        translate(Each(rule, (), (), compiled=True, every=1).trial_run(world))
    except EngineError as error:
        first_line = str(error).splitlines()[0]
        assert PLACE in first_line
        return first_line.partition(PLACE)[2]
    return None


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("engine.raycast(world, point, (0, -1, 0))", "can't call raycast; .*`scenery: Scenery`"),
        ("engine.raycast(point, (0, -1, 0))", "can't call raycast; .*`scenery: Scenery`"),
        ("engine.terrain_height(world, 1, point)", r"can't call terrain_height; .*scenery.height"),
        ("engine.play_sound(world, 'hit.wav')", "can't call play_sound; .*commands.play_sound"),
        ("engine.overlap_sphere(world, point, 2)", "can't call overlap_sphere; .*others.within"),
        ("maths.nearest(point, point, 2)", "can't call nearest; .*others.nearest"),
        ("world.spawn(Ball())", "can't call world.spawn; .*commands.spawn"),
        ("world.get(entity, Ball)", r"can't call world.get; .*others\[entity\]"),
        ("world.set_parent(entity, None)", "can't call world.set_parent; .*Commands"),
        ("world.random.uniform()", "can't call uniform: .*`random: Random`"),
        ("random.choice((1, 2))", "can't call choice: .*`random: Random`"),
        ("np.linalg.inv(point)", "has no np.linalg.inv; use math"),
        ("engine.pick(world)", "can't call pick; do this in a plain system"),
        ("poses.nearest(point, where=lambda pose: pose.entity > 3)", "`entity: Entity`.*exclude="),
        ("forecast()", "can't call forecast; keep the weather in a resource"),
        ("maths.rotate((1, 2), transform.rotation)", "^rotate: expected 3 numbers"),
        ("maths.axis_angle(point, 'far')", r"axis_angle.*'far'"),
        ("poses[entity].turn(point, 1)", "^turn: another entity"),
        ("poses[entity].world_position", r"^world_position: .*others.position\(entity\)"),
    ],
)
def test_a_likely_call_gets_its_own_remedy(world, call, expected):
    assert re.search(expected, refusal_of(world, call))


@pytest.fixture
def library(monkeypatch):
    folder = Path("site-packages").absolute()
    folder.mkdir()
    (folder / "installed.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(folder)
    yield importlib.import_module("installed")
    del sys.modules["installed"]


def test_a_fault_in_an_installed_package_is_reported_under_its_public_name(world, library):
    message = refusal_of(world, "installed.simplify(entity)", installed=library)
    assert re.match("a compiled system can't call simplify with .a whole number.; .*plain system", message)


def test_a_fault_in_a_function_that_a_library_calls_back_stays_the_users(world, library):
    message = refusal_of(world, "installed.apply(lambda: ball.bonce)", installed=library)
    assert message == "Ball has no field 'bonce'; did you mean 'bounce'?"


def public_calls(owner, prefix):
    """A call of each public function of a module or a class, with a likely value for each parameter."""
    values = {"world": "world", "entity": "entity", "component": "Ball", "cls": "Ball", "radius": "1.0"}
    for name in getattr(owner, "__all__", None) or dir(owner):
        function = getattr(owner, name)
        if name.startswith("_") or not inspect.isfunction(function):
            continue
        parameters = inspect.signature(function).parameters.values()
        required = [each.name for each in parameters if each.default is each.empty and each.name != "self"]
        yield name, f"{prefix}.{name}({', '.join(values.get(each, 'point') for each in required)})"


@pytest.mark.parametrize(
    ("owner", "prefix"), [(engine, "engine"), (maths, "maths"), (World, "world"), (Transform, "transform")]
)
def test_no_refusal_names_an_internal_function(world, owner, prefix):
    public_names = {*engine.__all__, *maths.__all__, *dir(World), "is_clear", "play_sound"}
    refused = 0
    for name, call in public_calls(owner, prefix):
        message = refusal_of(world, call)
        if message is None:
            continue
        refused += 1
        assert re.match(rf"(a compiled system can't call (world\.)?)?{name}\b|expected ", message), call
        assert not re.search(r"\b_\w", message), call
        assert set(re.findall(r"\b[a-z]+_\w+", message)) <= {name, *public_names}, call
        assert re.search("; |expected", message), call
    assert refused
