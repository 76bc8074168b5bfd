"""A warm launch translates nothing, and still notices every change that matters."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support import python, write

GAME = """
import enum, functools, math, sys
from dataclasses import dataclass
import numpy as np
from engine import *
import helper

class Mood(enum.IntEnum):
    CALM = 1
    CROSS = 2

class Purse(ColumnComponent):
    gold: float = 5
    mood: Mood = Mood.CALM
    label: str = "plain"

    def doubled(self):
        return self.gold * 2

@dataclass
class Rules:
    rate: float = 3
    def taxed(self, gold):
        return gold - 1

@dataclass
class Paid:
    who: Entity
    sum: float
    tip: float = 0.25

PRICES = {Mood.CALM: 10, Mood.CROSS: 20}
STEPS = (1, 2)
TARIFFS = {Mood.CALM: Rules(0), Mood.CROSS: Rules(0.5)}
GRID = np.zeros((9, 9))
chosen = helper.gain

def make(bonus):
    def earn(entity: Entity, purse: Purse, rules: Rules, others: Others[Purse], commands: Commands):
        paid = Paid(entity, chosen(purse.doubled()) + rules.taxed(rules.rate) + bonus)
        purse.gold = paid.sum + paid.tip + PRICES[purse.mood] + Mood.CROSS.value + sum(STEPS)
        purse.gold += (chosen is helper.gain) + others.nearest((0, 0, 0)) + math.sin(0.0)
        tariff = TARIFFS[purse.mood]
        purse.gold += tariff.taxed(1) + tariff.rate + GRID[entity:, :2].sum()
        purse.gold += np.zeros(len(TARIFFS)).sum() + np.zeros(GRID.shape[0]).sum()
        purse.label = "rich"
        commands.emit(paid)
    return earn

app = App()
app.world.add_resource(Rules())
app.each(make(100), compiled=sys.argv[1] == "True")
heard = []
app.add_system(lambda world, dt: heard.extend(world.events(Paid)))
purse = app.world.get(app.world.spawn(Purse(), Transform()), Purse)
app.step(2)
print(purse, heard, all(type(each) is Paid for each in heard))
print("engine.ecs.each.codegen.translating" in sys.modules, "llvmlite" in sys.modules)
"""
HELPER = "def gain(gold, by=1):\n    return gold + by\n\ndef twin(gold, by=1):\n    return gold + by\n"


@pytest.fixture(autouse=True)
def game(tmp_path, monkeypatch):
    monkeypatch.setenv("ECLIPTIC_CACHE", str(tmp_path / "cache"))
    write("main.py", GAME)
    write("helper.py", HELPER)


class Launch(NamedTuple):
    state: str
    has_translated: bool
    has_compiled: bool


def launch(compiled=True):
    output = subprocess.check_output([sys.executable, "-B", "main.py", str(compiled)], text=True)
    state, flags = output.splitlines()
    has_translated, has_compiled = flags.split()
    return Launch(state, has_translated == "True", has_compiled == "True")


def test_a_second_launch_neither_translates_nor_compiles():
    expected = launch(compiled=False).state
    assert launch() == Launch(expected, has_translated=True, has_compiled=True)
    assert launch() == Launch(expected, has_translated=False, has_compiled=False)


@pytest.mark.parametrize(
    ("file", "old", "new", "is_compiled_again"),
    [
        ("helper.py", "gold + by", "gold * 100", True),
        ("helper.py", "by=1", "by=7", False),
        ("main.py", "make(100)", "make(200)", False),
        ("main.py", "make(100)", "make(0.5)", True),
        ("main.py", "self.gold * 2", "self.gold * 3", True),
        ("main.py", "gold - 1", "gold - 2", True),
        ("main.py", "CROSS = 2", "CROSS = 9", True),
        ("main.py", "Mood.CALM: 10, Mood.CROSS: 20", "Mood.CROSS: 10, Mood.CALM: 20", True),
        ("main.py", "STEPS = (1, 2)", "STEPS = (1, 2, 3)", True),
        ("main.py", "tip: float = 0.25", "tip: float = 0.75", False),
        ("main.py", "who: Entity\n    sum: float", "sum: Entity\n    who: float", True),
        ("main.py", "chosen = helper.gain", "chosen = helper.twin", True),
        ("main.py", 'label: str = "plain"', 'label: str = "poor"', False),
    ],
)
def test_an_edit_between_launches_gives_pythons_result(file, old, new, is_compiled_again):
    before = launch()
    write(file, Path(file).read_text().replace(old, new))
    after = launch()
    assert after.state == launch(compiled=False).state
    assert after.has_compiled == is_compiled_again
    if "label" not in old:  # the system overwrites the label's default
        assert after.state != before.state


RULES = """
import sys
from dataclasses import dataclass, field
import numpy as np
from engine import *

class Ant(ColumnComponent):
    team: int = 0
    health: float = 10.0

class Armour(ColumnComponent):
    strength: float = 2.0

class Young: ...

@dataclass
class Tribe:
    stores: list[float]
    score: float = 0.0

@dataclass
class Nest:
    tribes: list[Tribe]
    scent: np.ndarray
    heat: np.ndarray
    named: dict[str, int]

def fight(
    entity: Entity, ant: Ant, armour: Armour | None, ants: Others[Ant], nest: Nest, commands: Commands
):
    ants[ants.nearest((0, 0, 0))].health -= armour.strength if armour else 1
    nest.tribes[ant.team].stores[1] += 0.1
    nest.tribes[ant.team].score += 0.1
    nest.scent[ant.team, 2:] += 1
    nest.heat[0, 0] -= 0.5
    nest.named["born"] += 1
    commands.spawn(Ant(1 - ant.team), Armour(entity), Young, parent=entity)

app = App()
tribes = [Tribe([0.0, 0.0]), Tribe([1.0, 1.0])]
nest = app.world.add_resource(Nest(tribes, np.zeros((2, 5)), np.zeros((2, 5)), {"born": 0}))
app.each(fight, every=2, compiled=sys.argv[1] == "True")
app.world.spawn_many(20, Ant(), Transform())
app.step(4)
print(nest.named, app.checksum())
print("engine.ecs.each.codegen.translating" in sys.modules, "llvmlite" in sys.modules)
"""


def test_a_second_launch_translates_nothing_for_sums_spawns_turns_or_optional_components():
    write("main.py", RULES)
    first = launch()
    assert first == Launch(launch(compiled=False).state, has_translated=True, has_compiled=True)
    assert launch() == Launch(first.state, has_translated=False, has_compiled=False)


def test_a_fault_names_its_line_in_the_folder_that_the_game_is_in_now(tmp_path):
    write("main.py", GAME.replace("math.sin(0.0)", "1 // (purse.gold - purse.gold)"))
    line = GAME[: GAME.index("math.sin")].count("\n") + 1
    for folder in ("here", "there"):
        for name in ("main.py", "helper.py"):
            write(f"{folder}/{name}", Path(name).read_text())
        done = subprocess.run([sys.executable, "main.py", "True"], cwd=folder, capture_output=True, text=True)
        assert f"at {tmp_path / folder / 'main.py'}:{line})" in done.stderr


def test_files_that_were_cut_short_are_made_again(tmp_path):
    first = launch()
    for file in tmp_path.glob("cache/systems/*/*"):
        file.write_bytes(file.read_bytes()[:100])
    assert launch() == first


def test_a_plain_game_imports_no_compiler_and_no_solver():
    code = """
        import sys
        from engine import App, Mesh
        app = App()
        app.world.spawn(Mesh("cube", color="tomato"))
        app.step()
        print(*sys.modules)
        """
    unneeded = (
        "llvmlite",
        "engine.compiler.translation",
        "engine.compiler.interpreter",
        "engine.compiler.elementary",
        "engine.compiler.kernels",
        "engine.maths.lowering",
        "rapier3d",
        "PIL",
        "pygame",
        "moderngl",
        "platformdirs",
        "engine.persistence.scenes.plan",
        "engine.features.animation.posing",
        "engine.features.navigation.solver",
        "engine.persistence.replay.recording",
        "engine.persistence.replay.capture",
        "engine.persistence.replay.history",
        "engine.persistence.saves.save_format",
    )
    assert [name for name in python(code).split() if name.startswith(unneeded)] == []


SMALL = """
from __future__ import annotations
import enum, sys
from dataclasses import dataclass, field
from typing import NamedTuple
import numpy as np
from engine import *

class Stats(NamedTuple):
    health: float
    pace: float

class Kind(enum.Enum):
    ORC = Stats(10.0, 2.0)

class Rank(enum.Enum):
    LOW = 1
    HIGH = 2
    def __lt__(self, other):
        return self.value < other.value

class Tier(enum.IntEnum):
    LOW = 1
    HIGH = 2
    # no operators

@dataclass
class Weather:
    wind: float = field(default_factory=lambda: app.world.random.uniform(0, 5))

class Level:
    def __init__(self, gravity, following: "Level" | None = None):
        self.gravity = gravity

@dataclass
class Gust:
    strength: float = field(default_factory=lambda: app.world.random.uniform(0, 5))

app = App()
app.world.add_resource(Weather())
level = Level(9.0)
wave = np.sin

def blow(transform: Transform, weather: Weather, commands: Commands):
    transform.position[0] = {formula}
    commands.emit(Gust())

app.each(blow, compiled=sys.argv[1] == "True")
app.world.spawn(Transform())
app.step()
print(app.world.get(1, Transform).position[0].round(9), app.world.random.random())
print("engine.ecs.each.codegen.translating" in sys.modules, "llvmlite" in sys.modules)
"""


@pytest.mark.parametrize(
    ("formula", "old", "new"),
    [
        ("weather.wind + level.gravity", "9.0", "8.0"),
        ("wave(1.0)", "np.sin", "np.cos"),
        ("Kind.ORC.value.health", "health: float\n    pace", "pace: float\n    health"),
        ("Rank.LOW < Rank.HIGH", "self.value < other", "self.value > other"),
        ("Tier.LOW < Tier.HIGH", "# no operators", "def __lt__(self, other): return False"),
    ],
)
def test_the_cache_notices_an_edit_without_running_the_games_code(formula, old, new):
    """If a default's factory were run, it would draw a random number, and the state would show that."""
    original = SMALL.format(formula=formula)
    write("main.py", original)
    before = launch().state
    assert before == launch(compiled=False).state

    write("main.py", original.replace(old, new))
    after = launch().state
    assert after == launch(compiled=False).state
    assert after != before
