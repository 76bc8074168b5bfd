"""Slices of grids, np.interp, random.choice and tables of records give what they give in plain Python."""

import enum
import math
import textwrap
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pytest

from engine import App, ColumnComponent, Commands, EngineError, Material, Mesh, Random, Vec3, maths
from engine.ecs.storage.pool import Pool


class Element(enum.Enum):
    FIRE = "fire"
    ICE = "ice"
    ACID = "acid"


class Probe(ColumnComponent):
    x: int = 0
    z: int = 0
    name: str = "kind 0"
    element: Element = Element.FIRE
    heading: Vec3 = (1.0, 2.0, 3.0)


@dataclass
class Seen:
    values: object


class Upgrade(NamedTuple):
    cost: int
    title: str
    boost: float = 1.5

    @property
    def value(self):
        return self.boost / self.cost

    def applied(self, damage):
        return damage * self.boost


@dataclass
class Kind:
    name: str
    damage: float
    cooldown: float = 1.0
    element: Element = Element.FIRE
    muzzle: object = (0, 1.5, 0)
    aim: np.ndarray = field(default_factory=lambda: np.array((0.0, 0.0, 1.0)))
    upgrades: object = ()
    resists: dict = field(default_factory=dict)
    tags: tuple = ()
    splash: float | None = None
    pattern: np.ndarray = field(default_factory=lambda: np.ones((2, 7)))
    material: Material = field(default_factory=Material)

    @property
    def rate(self):
        return self.damage / self.cooldown

    def against(self, element):
        return self.damage * self.resists.get(element, 1)


@dataclass
class Boss(Kind):
    rage: int = 3

    def against(self, element):
        return self.rage


def make_kinds(count):
    elements = list(Element)
    return [
        (Boss if number % 7 == 6 else Kind)(
            name=f"kind {number}",
            damage=number if number % 2 else number / 4,
            element=elements[number % 3],
            muzzle=(0, number, 0.5),
            aim=np.array((number, 0.0, 1.0)),
            upgrades=[Upgrade(10 * level + 1, f"level {level}") for level in range(number % 4)],
            resists=dict.fromkeys(elements[: number % 3], 0.5),
            tags=("flying", "armoured")[: number % 3],
            splash=2.0 if number % 5 == 0 else None,
            pattern=np.arange(14.0 * (number % 3 + 1)).reshape(-1, 7),
            material=Material(roughness=number % 4 / 4),
        )
        for number in range(count)
    ]


NOISE = np.random.default_rng(1)
KINDS = make_kinds(200)
GLOBALS = {
    "GRID": NOISE.normal(size=(12, 20)),
    "BIG": NOISE.normal(size=(3, 130, 140)).astype(np.float32),
    "BYTES": NOISE.integers(0, 256, (12, 20), np.uint8),
    "WALLS": NOISE.random((12, 20)) < 0.2,
    "FLOW": NOISE.normal(size=(12, 20, 3)).astype(np.float32),
    "HOLES": np.array([1, 5, math.nan, 9, math.nan, 0, 2, 2]),
    "BLUR": NOISE.random((3, 3)),
    "CURVE": [0, 1.5, 4, 4, 7.25, 11],
    "STEPS": [step / 7 for step in range(40)],
    "SLOTS": 5,
    "KINDS": KINDS,
    "BY_NAME": {kind.name: kind for kind in KINDS},
    "BY_ID": {3 * number: kind for number, kind in enumerate(KINDS)},
    "BY_ELEMENT": dict(zip(Element, KINDS[1:], strict=False)),
    "FEW_UPGRADES": (Upgrade(1, "a"), Upgrade(2, "b", 3)),
    "UPGRADES": [Upgrade(number + 1, f"step {number}") for number in range(100)],
    "WAVES": [KINDS[:2], [], KINDS[5:9]],
}
RULE = """
def rule(probe: Probe, mesh: Mesh, random: Random, commands: Commands):
    x = probe.x
    z = probe.z
{setup}
    commands.emit(Seen(({values},)))
"""


class Game:
    """Twelve entities that each report some values. Their x runs from 0 to 11, and their z from -2 to 20."""

    def __init__(self, values, setup="", *, compiled, **names):
        self.app = App(seed=1)
        self.names = {**globals(), "maths": maths, "Commands": Commands, "Random": Random, **GLOBALS, **names}
        exec(RULE.format(values=values, setup=textwrap.indent(setup, "    ")), self.names)
        for x in range(12):
            probe = Probe(x=x, z=2 * x - 2, name=f"kind {9 * x}", element=list(Element)[x % 3])
            self.app.world.spawn(probe, Mesh("cube"))
        self.seen = []
        self.app.each(self.names["rule"], compiled=compiled)
        self.app.add_system(lambda world, dt: self.seen.extend(world.events(Seen)), phase="late")

    def step(self):
        self.seen.clear()
        self.app.step()
        return [event.values for event in self.seen]


def check_agreement(values, setup=""):
    """numpy's repr shows a number's class and all of its digits."""
    with np.printoptions(floatmode="unique"):
        expected = [*map(repr, Game(values, setup, compiled=False).step())]
        assert len(expected) == 12
        assert [*map(repr, Game(values, setup, compiled=True).step())] == expected


@pytest.mark.parametrize("grid", ["GRID", "BYTES", "WALLS", "FLOW"])
def test_a_window_of_a_grid_is_reduced_as_numpy_does(grid):
    check_agreement(
        "w.sum(), w.mean(), w.min(), np.max(w), w.any(), w.all(), w.argmin(), np.argmax(w), "
        "np.count_nonzero(w), w.shape, w.size, len(w), w[-1, 0]",
        f"w = {grid}[max(x - 1, 0) : x + 2, z - 3 : z + 30]",
    )


def test_slices_clamp_and_count_from_the_end():
    check_agreement(
        "GRID[x - 1 : x + 2, z - 1 : z + 2].shape, GRID[x - 1 : x + 2, z - 1 : z + 2].sum(), "
        "GRID[z::-2, x].sum(), GRID[:z:-1, :: x + 1].shape, GRID[..., x][3], BIG[1, x, z - 1 : z + 2].size"
    )


@pytest.mark.parametrize("part", ["BIG", "BIG[:, x:, 1:]", "BIG[:, : 20 + 9 * x]", "BIG[1, :, x]"])
def test_a_long_sum_rounds_as_numpys_does(part):
    check_agreement(f"{part}.sum()")


def test_the_first_nan_is_the_best():
    check_agreement("w.argmax(), w.argmin(), w.max(), w.min()", "w = HOLES[x % 8 :]")


def test_a_slice_can_be_looped_over():
    setup = "total = 0\nfor row in GRID[x : x + 2, z:]:\n    for number in row:\n        total += number"
    check_agreement("total, sum(GRID[x, z:]), max(GRID[:x + 1, 2]), any(WALLS[x, z:]), 7 in BYTES[x:]", setup)


def test_arithmetic_on_a_slice_can_be_reduced():
    check_agreement(
        "(GRID[x:, :z] > 0.5).sum(), (BYTES[x] == 7).any(), (~WALLS[:, x]).all(), (w * BLUR).sum(), "
        "np.where(WALLS[x], -9, GRID[x]).argmax(), abs(w - w[0]).max(), "
        "np.unravel_index(w.argmax(), w.shape)",
        "w = GRID[1:4, x : x + 3]",
    )


def test_a_grid_with_long_rows_can_be_copied_and_converted():
    check_agreement("GRID[:, x:].copy()[3, 1], BYTES.astype(float).max()")


def test_a_short_slice_serves_as_a_vector():
    check_agreement(
        "probe.heading, a + b, maths.length(GRID[x, :3]), FLOW[x, 3] * 2, FLOW[x, 3, ::2], GRID[-2:, x]",
        "probe.heading = GRID[x, x : x + 3] * 2\nprobe.heading += GRID[1:4, x] - GRID[0, x : x + 3]\n"
        "a, b = GRID[0, x : x + 2]",
    )


def test_a_slice_of_a_vector_is_a_view_but_arithmetic_on_it_is_not():
    setup = "view = probe.heading[x % 3 :]\ndoubled = view * 2\nprobe.heading[2] = 50"
    check_agreement("view.sum(), doubled.sum()", setup)


def test_lists_and_tuples_are_sliced():
    check_agreement("sum(STEPS[z:]), len((1, 2.5, 3)[x:]), CURVE[1:3], min(STEPS[x:]), CURVE.index(4)")


def test_interp_gives_numpys_numbers():
    check_agreement(
        "np.interp(x, (1, 3.5, 9), [0, 10, 0.1]), np.interp(x, CURVE, GRID[0, :6]), "
        "np.interp(z / 3, STEPS, BIG[0, 0, :40], left=-1, right=7), "
        "np.interp(probe.heading, (0, 7), (x, z)), "
        "np.interp(HOLES[x % 8], (0, 2, 6), (math.inf, math.inf, 1)), np.interp(x, [4], [2])"
    )


def test_searchsorted_gives_numpys_positions():
    check_agreement(
        "np.searchsorted(CURVE, x), np.searchsorted((1, 4, 4.0, 9), x, side='right'), "
        "np.searchsorted(STEPS, HOLES[x % 8]), np.searchsorted(KINDS[x].pattern[0], probe.heading)"
    )


def test_a_slice_combines_with_vectors_and_matrices():
    check_agreement(
        "maths.dot(GRID[x, x : x + 3], probe.heading), BLUR[:, x % 3], "
        "(GRID[1:4, x : x + 3] * np.array(((0, 1, 0), (1, -4, 1), (0, 1, 0)))).sum()"
    )


def test_choice_takes_every_kind_of_option():
    check_agreement(
        "random.choice((1, 2.5)), random.choice(['a', 'b', None]), random.choice(Element), "
        "random.choice(STEPS), random.choice(FLOW[0]), random.choice(((0, 1), (1, 0))), "
        "random.choice(KINDS).damage, random.choice(FEW_UPGRADES), random.choice(range(3, 30, 4)), "
        "random.choice(list(Element)), random.choice((Upgrade(1, 'a'), Upgrade(x, 'b', 2))).boost"
    )


def test_choice_gives_each_option_as_often():
    game = Game("random.choice(Element)", compiled=True)
    drawn = [element for _ in range(100) for (element,) in game.step()]
    assert [drawn.count(element) for element in Element] == pytest.approx([400] * 3, abs=60)


def test_choice_takes_every_kind_of_weights():
    check_agreement(
        "random.choice('abc', weights=(1, 0.5, x)), random.choice(Element, weights=probe.heading), "
        "random.choice(range(6), weights=CURVE), random.choice(range(20), weights=BYTES[x]), "
        "random.choice(UPGRADES, weights=lambda upgrade: upgrade.cost if upgrade.cost > x else 0).title, "
        "random.choice((-1, 2), weights=abs), random.choice(Element, weights=None)"
    )


def test_choice_gives_each_option_as_often_as_its_weight_says():
    game = Game("random.choice(range(4), weights=(1, 0, 6, 3))", compiled=True)
    drawn = [number for _ in range(100) for (number,) in game.step()]
    assert [drawn.count(number) for number in range(4)] == pytest.approx([120, 0, 720, 360], rel=0.2)


def test_a_vectors_length_may_be_a_globals():
    check_agreement(
        "np.zeros(len(FEW_UPGRADES)), np.ones(len(CURVE), dtype=int), np.full((len(BY_ELEMENT),), x), "
        "np.zeros(len(STEPS)), np.zeros(GRID.shape[1]), np.zeros(SLOTS)"
    )


@pytest.mark.parametrize(
    ("length", "changed"),
    [("SLOTS", {"SLOTS": 9}), ("len(FEW_UPGRADES)", {"FEW_UPGRADES": (Upgrade(1, "a"),) * 9})],
)
def test_a_vectors_length_follows_its_global(length, changed):
    game = Game(f"np.ones({length}).sum()", compiled=True)
    game.step()
    game.names.update(changed)
    assert game.step()[0] == (9,)


def test_cumsum_adds_as_numpy_does():
    check_agreement(
        "np.cumsum(probe.heading / 7), np.cumsum(CURVE), np.cumsum((x, z, 3)), np.cumsum(probe.heading > 1), "
        "np.cumsum(FLOW[x, 0])"
    )


def test_linspace_steps_as_numpy_does():
    setup = "total = 0.0\nfor step in np.linspace(-0.1 * z, 0.7, x):\n    total = total * 3 + step"
    check_agreement(
        "total, np.linspace(0, z, 7), np.linspace(1, math.tau, x + 1, endpoint=False)[-1], "
        "np.linspace(z, 1, num=1), (np.linspace(0, 1, SLOTS) * x).sum(), len(np.linspace(0, 1, x))",
        setup,
    )


def test_a_tables_fields_keep_their_classes():
    check_agreement(
        "kind.damage, kind.name, kind.element, kind.muzzle, kind.aim * 2, kind.splash, "
        "kind.pattern[-1].sum(), "
        "kind.rate, kind.against(Element.FIRE), 'flying' in kind.tags, KINDS[3].damage, len(KINDS)",
        "kind = KINDS[z * 3]",
    )


def test_a_dict_of_records_is_keyed_by_a_number_an_enum_or_a_text():
    check_agreement(
        "BY_ID[x * 6].damage, BY_ELEMENT[probe.element].name, BY_NAME[probe.name].damage, z in BY_ID, "
        "BY_ID.get(z) is None, BY_NAME[KINDS[x].name].cooldown, BY_NAME['kind 5'].damage"
    )


def test_tables_nest_and_are_looped_over():
    setup = textwrap.dedent("""
        total = 0
        for upgrade in KINDS[x].upgrades[: z + 3]:
            total += upgrade.applied(2) + upgrade.value
        best = KINDS[0]
        for kind in WAVES[x % 3]:
            if kind.damage > best.damage:
                best = kind
        for element, kind in BY_ELEMENT.items():
            if element is probe.element:
                total += kind.damage
        cost, title, boost = UPGRADES[x]
    """)
    check_agreement("total, best.name, cost, title, UPGRADES[z].value, FEW_UPGRADES[x % 2].applied(z)", setup)


def test_min_and_max_take_a_key_and_a_default():
    check_agreement(
        "min(KINDS, key=lambda kind: abs(kind.damage - z)).name, max(STEPS[:z], default=-1), "
        "max(x, z, key=lambda number: -number), max(range(12), key=lambda row: GRID[row, x])"
    )


def test_an_entrys_texts_and_materials_are_assigned_to_fields():
    setup = "mesh.material = KINDS[x].material\nprobe.name = KINDS[x].name"
    check_agreement("probe.name, mesh.material", setup)


def test_a_tables_texts_are_not_checked_again_in_every_tick(monkeypatch):
    game = Game("x", "probe.name = KINDS[x].name", compiled=True)
    for _ in range(3):
        game.step()
    added = []
    index = Pool.index
    monkeypatch.setattr(Pool, "index", lambda pool, value: added.append(value) or index(pool, value))
    game.step()
    assert added == []


def test_a_ring_of_linked_entries_is_refused():
    ring = [Kind("a", 1), Kind("b", 2)]
    ring[0].muzzle = ring[1]
    ring[1].muzzle = ring[0]
    setup = "kind = KINDS[x % 2]\nfor _ in range(x):\n    kind = kind.muzzle"
    with pytest.raises(EngineError, match="link them by their keys"):
        Game("kind.damage", setup, compiled=True, KINDS=ring).step()


def test_an_event_carries_the_entry_itself():
    assert all(kind is KINDS[x] for x, (kind,) in enumerate(Game("KINDS[x]", compiled=True).step()))


def test_edits_to_a_table_are_seen_in_the_next_tick():
    kinds = make_kinds(3)
    game = Game("KINDS[-1 - x % 2].damage, KINDS[-1 - x % 2].name", compiled=True, KINDS=kinds)
    game.step()
    kinds[2].damage = 7.5
    assert game.step()[0] == (7.5, "kind 2")
    kinds.append(Kind("new", np.float32(2)))
    assert game.step()[:2] == [(2, "new"), (7.5, "kind 2")]


@dataclass
class Team:
    score: float = 0.0


@dataclass
class League:
    teams: list = field(default_factory=lambda: [Team(), Team(), Team()])
    scent: np.ndarray = field(default_factory=lambda: np.zeros((12, 20)))
    kinds: list = field(default_factory=lambda: make_kinds(20))


@pytest.mark.parametrize("compiled", [False, True])
def test_sums_reach_slices_and_the_entries_of_a_resources_table(app, compiled):
    def mark(probe: Probe, league: League):
        league.teams[probe.x % 2].score += league.kinds[probe.x].damage
        league.teams[0].score += 100
        league.scent[probe.x : probe.x + 2, 5:7] += 1
        league.scent[:3, probe.x] += probe.heading

    league = League()
    app.world.add_resource(league)
    for x in (0, 1, 3):
        app.world.spawn(Probe(x=x))
    app.each(mark, compiled=compiled)
    app.step()
    assert [team.score for team in league.teams] == [300, 4, 0]
    assert league.scent[:, 5].tolist() == [1, 2, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0]
    assert league.scent[:4, 3].tolist() == [1, 2, 3, 0]


def test_a_property_that_fails_for_an_unused_entry_does_no_harm():
    kinds = [Kind("arrow", 6, 2), Kind("wall", 0, 0)]
    game = Game("KINDS[x // 12 + OFFSET].rate", compiled=True, KINDS=kinds, OFFSET=0)
    assert game.step()[0] == (3,)
    game.names["OFFSET"] = 1
    with pytest.raises(ZeroDivisionError):
        game.step()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    ("values", "exception"),
    [
        ("GRID[x - 1 : x + 2].max()", ValueError),
        ("(GRID[x : x + 3, :3] * BLUR).sum()", ValueError),
        ("np.interp(x, CURVE, STEPS)", ValueError),
        ("random.choice(())", IndexError),
        ("random.choice(WAVES[x % 3])", IndexError),
        ("random.choice(BY_ID)", EngineError),
        ("random.choice(Element, weights=(1, 2))", ValueError),
        ("random.choice(Element, weights=(1, 2, z))", ValueError),
        ("random.choice(Element, weights=(0, 0, x))", IndexError),
        ("random.choice(Element, weights=3)", EngineError),
        ("KINDS[x].upgrades[0]", IndexError),
        ("np.linspace(0, 1, z)[0]", ValueError),
        ("BY_ID[x]", KeyError),
        ("KINDS[x].rage", AttributeError),
    ],
)
def test_a_mistake_raises_what_it_does_in_python(values, exception, compiled):
    with pytest.raises(exception):
        Game(values, compiled=compiled).step()


@pytest.mark.parametrize(
    ("setup", "remedy"),
    [
        ("x = KINDS[x].damag", "did you mean 'damage'"),
        ("x = GRID[x][GRID[x] > 0].sum()", r"mask can't index a slice of GRID.*np.where"),
        ("x = np.zeros(x + 1).sum()", r"length can't vary.*values\[:count\]"),
        ("x = np.arange(x).sum()", "no np.arange; use range"),
        ("KINDS[x].damage = 1", r"KINDS\[...\] is read-only"),
        ("x = MIXED[x % 2].damage", r"MIXED\[...\].damage differs .* int and str"),
    ],
)
def test_a_refusal_names_the_grid_or_the_table(setup, remedy):
    with pytest.raises(EngineError, match=remedy):
        Game("x", setup, compiled=True, MIXED=[Kind("a", 1), Kind("b", "lots")]).step()
