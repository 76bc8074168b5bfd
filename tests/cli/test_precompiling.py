"""What a build learns by playing a game: whether it can do without the compiler."""

from pathlib import Path

import pytest

from engine.tools.launcher.protocol import PrecompileReport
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
PRECOMPILE = """
import runpy
from pathlib import Path
from engine.tools.launcher.precompiling import Precompiler
folder = Path("game").absolute()
precompiler = Precompiler(folder)
report = precompiler.play(runpy.run_path(str(folder / "main.py"))["app"])
for sentence in report.notes + report.uncompiled + report.may_change:
    print(sentence)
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
    """`later` is code that the build never runs. An empty warning means that there must be none."""
    write("game/main.py", GAME.format(later=later))
    printed = forked_python(write("precompile.py", PRECOMPILE))
    assert warning in printed
    assert bool(printed) == bool(warning)


LATER_LEVEL = """
import warnings
from main import app
from engine import Collider, Controllable, EngineWarning, RigidBody, Transform
from engine.ecs.each.codegen import code_cache
code_cache.find_spec = lambda name: None  # It finds no compiler, as in a build that has none.
warnings.simplefilter("error", EngineWarning)  # A system that runs as plain Python warns.
app.add_plugin("movement")
app.add_plugin("physics")
app.world.spawn(Transform(), Controllable())
app.step(2)
app.world.spawn(Transform(), Controllable(), Collider(), RigidBody())
app.step(2)
"""


@pytest.mark.parametrize("arguments", ["", "plugins=[]"])
def test_it_compiles_the_systems_of_a_plugin_that_wakes_only_later(arguments):
    write("game/main.py", f"from engine import App\napp = App({arguments})")
    variables = {"ECLIPTIC_CACHE": str(Path("cache").absolute())}
    assert forked_python(write("precompile.py", PRECOMPILE), **variables) == ""
    assert any(Path("cache/systems").rglob("*"))
    forked_python(write("game/later.py", LATER_LEVEL), **variables)


SUMS = """
from dataclasses import dataclass, field
import numpy as np
from engine import *

@dataclass
class Score:
    food: float = 0
    kills: int = 0
    scent: np.ndarray = field(default_factory=lambda: np.zeros((8, 8)))
    shares: list[float] = field(default_factory=lambda: [0, 0])

app = App()
score = app.world.add_resource(Score())

@app.each
def gather(transform: Transform, score: Score, commands: Commands):
    score.kills += 1
    score.scent[0, 0] += 1
    {target} += 0.5
    commands.spawn(Mesh("sphere"))
"""
LATER_SUMS = """
import warnings
from main import app, score
from engine import EngineWarning, Transform
from engine.ecs.each.codegen import code_cache
code_cache.find_spec = lambda name: None
warnings.simplefilter("error", EngineWarning)
app.world.spawn(Transform())
app.step(2)
print(score.food)
"""


def test_a_number_that_sums_turn_into_a_float_needs_no_compiler_later():
    write("game/main.py", SUMS.format(target="score.food"))
    variables = {"ECLIPTIC_CACHE": str(Path("cache").absolute())}
    assert forked_python(write("precompile.py", PRECOMPILE), **variables) == ""
    assert forked_python(write("game/later.py", LATER_SUMS), **variables).strip() == "1.5"


def test_a_list_that_takes_sums_may_need_compiling_later():
    write("game/main.py", SUMS.format(target="score.shares[0]"))
    assert "gather reads score.shares" in forked_python(write("precompile.py", PRECOMPILE))


def test_a_report_is_found_among_what_the_game_prints():
    report = PrecompileReport(may_change=["drift reads rules.mode"])
    assert PrecompileReport.from_text(f"note: hello{report.to_text()}\ngoodbye\n") == report


def test_a_game_that_exits_before_its_report_counts_as_uncompiled():
    assert PrecompileReport.from_text("goodbye\n").uncompiled
