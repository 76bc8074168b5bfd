"""What a build learns by playing a game: whether it can do without the compiler."""

import pytest

from support import forked_python, write

GAME = """
import enum
from dataclasses import dataclass, field, replace
import numpy as np
from engine import *

class Easy:
    pace = 1.0

class Hard:
    pace = 2.0

def calm(x):
    return x

def wild(x):
    return -x

@dataclass
class Rules:
    speed: float = 2
    mode: str = "easy"
    boost: float | None = None
    wind: Vec3 = field(default_factory=lambda: np.zeros(3))
    stops: list = field(default_factory=lambda: [1.0, 2.0])

level = Easy()
behave = calm
app = App()
rules = app.world.add_resource(Rules())

def add(gain):
    @app.each
    def drift(transform: Transform, rules: Rules):
        transform.position += rules.wind * rules.speed * level.pace * behave(gain) * rules.stops[0]
        if rules.boost is not None and rules.mode == "hard":
            transform.position[1] += rules.boost

def later(world, key, value):
    {later}

add(1)
app.world.spawn(Transform())
"""
REHEARSE = """
import runpy
from pathlib import Path
from engine.tools.launcher.rehearsal import Rehearsal
folder = Path("game").absolute()
rehearsal = Rehearsal(folder)
rehearsal.play(runpy.run_path(str(folder / "main.py"))["app"])
"""


@pytest.mark.parametrize(
    ("later", "warning"),
    [
        ("pass", ""),
        ("rules.speed *= 1.5", ""),
        ("rules.boost = 2", ""),
        ("rules.wind[0] = 1; rules.wind += 1", ""),
        ("world.add_resource(Rules(speed=3.5))", ""),
        ("rules.mode = 'hard'", ""),
        ("rules.mode, rules.boost = 'hard', 2", "drift reads rules.mode"),
        ("world.add_resource(Rules(boost=1, mode='hard'))", "drift reads rules.mode"),
        ("world.add_resource(replace(rules, stops=(1, 0)))", "drift reads rules.stops"),
        ("rules.wind = (1, 0.5, 0)", ""),
        (
            "rules.wind = (1, 0.5, 0); rules.speed = 3",
            "so many numbers that change (rules.wind, rules.speed)",
        ),
        ("rules.stops.clear()", "drift reads rules.stops"),
        ("setattr(rules, key, value)", "drift reads rules.stops"),
        ("global level; level = Hard()", "drift reads level"),
        ("global behave; behave = wild", "drift reads behave"),
        ("add(0.5)", "the system at main.py:33"),
        ("app.each(value)", "the system at main.py:40"),
        ("app.each(value, compiled=False)", ""),
    ],
)
def test_it_says_which_system_may_need_compiling_later(later, warning):
    """`later` is code that the rehearsal never runs. An empty warning means that there must be none."""
    write("game/main.py", GAME.format(later=later))
    printed = forked_python(write("rehearse.py", REHEARSE))
    assert warning in printed
    assert bool(printed) == bool(warning)
