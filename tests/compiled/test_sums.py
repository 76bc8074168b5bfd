"""`+=` and `-=` on other entities and on resources, compiled and not."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pytest

from engine import App, ColumnComponent, Commands, EngineError, Entity, Others, Transform, Vec3

both_ways = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "plain"])


class Unit(ColumnComponent):
    team: int = 0
    health: float = 10.0
    hits: int = 0
    push: Vec3 = (0.0, 0.0, 0.0)
    target: Entity | None = None
    amount: float = 0.0
    is_lit: bool = False

    def hurt(self, amount):
        self.health -= amount


@dataclass
class Team:
    score: int = 0
    stock: list[int] = field(default_factory=lambda: [0, 0], compare=False)
    trail: np.ndarray = field(default_factory=lambda: np.zeros((2, 8)), compare=False)


@dataclass
class Board:
    grid: np.ndarray = field(default_factory=lambda: np.zeros((2, 8, 8)))
    other_grid: np.ndarray = field(default_factory=lambda: np.zeros((2, 8, 8)))
    stock: np.ndarray = field(default_factory=lambda: np.zeros(3))
    counts: list[int] = field(default_factory=lambda: [0, 0, 0])
    rows: list[list[int]] = field(default_factory=lambda: [[0, 0], [0, 0]])
    named: dict[str, int] = field(default_factory=lambda: {"red": 0, "blue": 0})
    teams: list[Team] = field(default_factory=lambda: [Team(), Team()])
    kills: int = 0
    food: float = 0

    def note_kill(self):
        self.kills += 1


@pytest.fixture
def board(world):
    return world.add_resource(Board())


def spawn_units(world, *teams):
    return [world.spawn(Transform((index, 0, 0)), Unit(team)) for index, team in enumerate(teams)]


@both_ways
def test_many_attackers_all_hurt_their_target(app, world, compiled):
    victim = world.spawn(Unit())
    for _ in range(3):
        world.spawn(Unit(target=victim))

    @app.each(compiled=compiled)
    def attack(unit: Unit, units: Others[Unit]):
        if unit.target:
            units[unit.target].health -= 2
            units[unit.target].hits += 1
            units[unit.target].push += (1, 0, 0.5)
            units[unit.target].push[1] -= 0.25
            units[unit.target].hurt(0.5)

    app.step()
    unit = world.get(victim, Unit)
    assert (unit.health, unit.hits, unit.push.tolist()) == (2.5, 3, [3, -0.75, 1.5])


@both_ways
def test_reads_see_the_old_values_and_sums_follow_an_entitys_own_writes(app, world, board, compiled):
    first, second = world.spawn_many(2, Unit())
    world.get(first, Unit).target = second
    world.get(second, Unit).target = first

    @app.each(compiled=compiled)
    def trade(unit: Unit, units: Others[Unit], board: Board):
        units[unit.target].health -= 1
        board.kills += 1
        unit.amount = units[unit.target].health + board.kills
        unit.health = 100

    app.step()
    assert [(unit.amount, unit.health) for _, (unit,) in world.query(Unit)] == [(10, 99), (10, 99)]


@both_ways
def test_a_blast_reaches_each_neighbour_that_a_search_gives(app, world, compiled):
    units = spawn_units(world, 1, 0, 0, 0)

    @app.each(compiled=compiled)
    def blast(transform: Transform, unit: Unit, units: Others[Unit], poses: Others[Transform]):
        if unit.team:
            for entity, position, other in units.within(transform.position, 2.0):
                other.health -= position[0]
                other.push[0] += 1
                poses[entity].position += (0, 1, 0)

    app.step()
    assert [world.get(each, Unit).health for each in units] == [10, 9, 8, 10]
    assert [world.get(each, Unit).push[0] for each in units] == [0, 1, 1, 0]
    assert [world.world_matrix(each)[3, 1] for each in units] == [0, 1, 1, 0]


@both_ways
def test_every_kind_of_number_in_a_resource_takes_sums(app, world, board, compiled):
    spawn_units(world, 0, 1, 1)

    @app.each(compiled=compiled)
    def count(transform: Transform, unit: Unit, board: Board):
        board.grid[unit.team, int(transform.position[0]), -1] += 0.5
        board.stock[unit.team] -= 1
        board.stock += (0, 0, 2)
        board.counts[unit.team] += 1
        board.rows[1][unit.team] += 0.5
        board.named["blue" if unit.team else "red"] += 10
        team = board.teams[unit.team]
        team.score += 2 if unit.team else 7
        board.food += 0.25
        board.note_kill()

    app.step(2)
    assert np.argwhere(board.grid == 1).tolist() == [[0, 0, 7], [1, 1, 7], [1, 2, 7]]
    assert board.grid.sum() == 3
    assert board.stock.tolist() == [-2, -4, 12]
    assert repr((board.counts, board.rows)) == "([2, 4, 0], [[0, 0], [1.0, 2.0]])"
    assert board.named == {"red": 20, "blue": 40}
    assert board.teams == [Team(14), Team(8)]
    assert repr((board.food, board.kills)) == "(1.5, 6)"


@both_ways
def test_the_list_and_the_grid_of_a_chosen_entry_take_sums(app, world, board, compiled):
    spawn_units(world, 0, 1, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.teams[unit.team].stock[1] += 1
        trail = board.teams[unit.team].trail
        trail[0, 3] += 1
        trail[1] -= 1

    app.step()
    assert [team.stock for team in board.teams] == [[0, 1], [0, 2]]
    assert [(team.trail[0, 3], team.trail[1].sum()) for team in board.teams] == [(1, -8), (2, -16)]


@both_ways
@pytest.mark.parametrize("make", [list, lambda grids: dict(enumerate(grids))], ids=["list", "dict"])
def test_a_chosen_grid_and_its_rows_take_sums(app, world, board, compiled, make):
    board.layers = make([np.zeros((2, 8)), np.zeros((2, 8))])
    spawn_units(world, 0, 1, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.layers[unit.team][1] += 1
        board.layers[unit.team] += 2

    app.step()
    assert (board.layers[0].sum(), board.layers[1].sum()) == (40, 80)


@both_ways
def test_sums_that_reach_one_number_in_two_ways_stay_in_order(app, world, board, compiled):
    """Small amounts are lost only if they are added while the large one is there."""
    spawn_units(world, 0, 0)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.teams[0].score += 1e20
        board.teams[unit.team].score += 1.0
        board.teams[0].score -= 1e20
        board.grid[0, 0, 0] += 1e20
        board.other_grid[0, 0, 0] += 1.0
        board.grid[0, 0, 0] -= 1e20

    board.teams[0].score = 0.0
    app.step()
    assert (board.teams[0].score, board.other_grid[0, 0, 0]) == (0, 2)
    board.other_grid = board.grid
    app.step()
    assert board.grid[0, 0, 0] == 0


@both_ways
def test_a_row_that_is_in_a_list_twice_gets_the_sums_of_both_places(app, world, board, compiled):
    board.rows = [[0, 0]] * 2
    spawn_units(world, 0, 1, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.rows[unit.team][1] += 1

    app.step()
    assert board.rows == [[0, 3], [0, 3]]


@both_ways
def test_sums_and_the_edits_of_an_open_columns_block_both_count(app, world, compiled):
    world.despawn(world.spawn_many(4, Unit())[1])

    @app.each(compiled=compiled)
    def hit_all(unit: Unit, units: Others[Unit]):
        for _, _, other in units:
            other.health -= 1

    with world.columns(Unit) as (units,):
        units.health += 100
        app.step()
        assert units.health.tolist() == [108] * 3
        units.health *= 2
    assert [unit.health for _, (unit,) in world.query(Unit)] == [216] * 3


@both_ways
def test_a_sum_adds_no_key_to_a_counter(app, world, board, compiled):
    board.named = Counter({0: 5})
    spawn_units(world, 0, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.named[unit.team] += 1

    with pytest.raises(KeyError, match="entity 2"):
        app.step()


@both_ways
def test_a_list_of_flags_takes_no_sums(app, world, board, compiled):
    board.counts = [True, False]
    spawn_units(world, 0)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.counts[unit.team] += 1

    with pytest.raises(EngineError, match="numbers"):
        app.step()


def mark(grid, x):
    grid[x, 0] += 1


@both_ways
def test_a_grid_takes_sums_through_a_variable_and_a_function(app, world, board, compiled):
    spawn_units(world, 0, 1, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        grid = board.other_grid if unit.team else board.grid
        mark(grid[1], 3)
        grid[0, 2] += 1

    app.step()
    assert (board.grid[1, 3, 0], board.other_grid[1, 3, 0]) == (1, 2)
    assert board.other_grid[0, 2].tolist() == [2] * 8
    assert (board.grid.sum(), board.other_grid.sum()) == (9, 18)


@both_ways
@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int32])
def test_a_narrow_grid_that_is_not_contiguous_takes_sums(app, world, board, compiled, dtype):
    board.grid = np.zeros((8, 6), dtype).T
    spawn_units(world, 0, 1, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.grid[unit.team, 7] += 3

    app.step()
    assert board.grid[:3, 7].tolist() == [3, 6, 0]
    assert board.grid.dtype == dtype


@both_ways
def test_a_total_that_does_not_fit_raises_and_leaves_the_grid(app, world, board, compiled):
    board.grid = np.full((8, 8), 254, np.uint8)
    spawn_units(world, 0, 0)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.grid[0, 0] += 1

    with pytest.raises(OverflowError, match=r"256 doesn't fit in board\.grid.*system count"):
        app.step()
    assert board.grid[0, 0] == 254


def test_floats_are_added_in_id_order_whatever_the_rows_and_the_threads(app, world, board):
    count = 60_000
    world.despawn_many(world.spawn_many(count, Unit())[::2])
    app.step(2)
    amounts = np.random.default_rng(1).normal(size=count) * 1e9
    world.spawn_many(count, Unit.many(amount=amounts))

    @app.each
    def total(unit: Unit, board: Board):
        board.food += unit.amount
        board.grid[0, 0, 0] -= unit.amount

    app.step()
    assert board.food == amounts.cumsum()[-1] == -board.grid[0, 0, 0]


@both_ways
def test_no_sum_is_carried_out_if_an_entity_raises(app, world, board, compiled):
    spawn_units(world, 0, 1)

    @app.each(compiled=compiled)
    def count(unit: Unit, board: Board):
        board.kills += 1
        if unit.team:
            raise KeyError(unit.team)

    with pytest.raises(KeyError):
        app.step()
    assert board.kills == 0


def doubling(unit: Unit, board: Board):
    board.kills *= 2


def setting_a_cell(unit: Unit, board: Board):
    board.grid[0, 0, 0] = board.grid[0, 0, 0] + 1


def adding_by_hand(unit: Unit, units: Others[Unit]):
    for _, _, other in units:
        health = other.health
        health += 1
        other.health = health


def adding_a_float_to_a_count(unit: Unit, units: Others[Unit]):
    for _, _, other in units:
        other.hits += 0.5


def adding_to_a_flag(unit: Unit, units: Others[Unit]):
    for _, _, other in units:
        other.is_lit += 1


def appending(unit: Unit, board: Board):
    board.counts.append(1)


@both_ways
@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (doubling, r"only \+= and -="),
        (setting_a_cell, r"\+= and -="),
        (adding_by_hand, r"read-only.*\+= and -="),
        (adding_a_float_to_a_count, "Unit.hits holds whole numbers"),
        (adding_to_a_flag, "Unit.is_lit doesn't hold numbers"),
        (appending, "plain system"),
    ],
)
def test_any_other_change_is_refused(app, world, board, compiled, rule, message):
    spawn_units(world, 0, 1)
    app.each(rule, compiled=compiled)
    with pytest.raises(EngineError, match=message):
        app.step()


@dataclass
class Report:
    stock: Vec3
    team: Team


@both_ways
def test_what_leaves_the_system_from_a_resource_is_of_its_own_class(app, world, board, compiled):
    spawn_units(world, 0)

    @app.each(compiled=compiled)
    def report(unit: Unit, board: Board, commands: Commands):
        commands.emit(Report(board.stock, board.teams[0]))
        commands.emit(Report(board.stock * 2, board.teams[1]))

    app.step()
    assert [(type(each.stock), type(each.team)) for each in world.events(Report)] == [(np.ndarray, Team)] * 2


def test_sums_go_on_into_the_resource_that_a_restore_brings():
    app = App()
    app.world.add_resource(Board())
    spawn_units(app.world, 0, 1)

    @app.each
    def count(unit: Unit, board: Board):
        board.kills += 1
        board.grid[0, 0, 0] += 1

    app.step()
    snapshot = app.snapshot()
    app.step(3)
    app.restore(snapshot)
    app.step()
    board = app.world.resource(Board)
    assert (board.kills, board.grid[0, 0, 0]) == (4, 4)


@dataclass
class Aliases:
    whole: object = None
    part: object = None


def total_through_aliases(whole, part, compiled):
    app = App()
    app.world.resource(Aliases).whole = whole
    app.world.resource(Aliases).part = part
    for amount in (0.1, 1e16, 0.7, -1e16, 0.3):
        app.world.spawn(Unit(amount=amount))

    @app.each(compiled=compiled)
    def add_both_ways(entity: Entity, unit: Unit, aliases: Aliases):
        if entity % 2 == 0:
            aliases.whole[1][0] += unit.amount
        else:
            aliases.part[0] += unit.amount

    app.step()
    return part[0]


def test_sums_into_an_array_and_its_view_are_the_same_compiled_or_not():
    grids = [np.zeros((2, 8)) for _ in range(2)]
    compiled = total_through_aliases(grids[0], grids[0][1], True)
    assert compiled == total_through_aliases(grids[1], grids[1][1], False)


@both_ways
def test_sums_into_a_list_and_its_row_are_added_in_the_order_of_asking(compiled):
    rows = [[0.0] * 40, [0.0] * 40]
    assert total_through_aliases(rows, rows[1], compiled) == 0.1 + 1e16 + 0.7 - 1e16 + 0.3


@both_ways
def test_a_sum_that_overflows_leaves_every_total_as_it_was(compiled):
    app = App()
    board = app.world.resource(Board)
    board.other_grid = np.array([3, 4], np.uint8)
    first = app.world.spawn(Unit(hits=2**63 - 1))
    second = app.world.spawn(Unit(hits=5, target=first))
    app.world.get(first, Unit).target = second

    @app.each(compiled=compiled)
    def overflow(unit: Unit, units: Others[Unit], board: Board):
        board.stock[0] += 0.5
        board.kills += 1
        board.rows[1][0] += 2
        board.named["red"] += 1
        board.other_grid[1] -= 1
        units[unit.target].health -= 1
        units[unit.target].team += 1
        units[unit.target].hits += 1

    with pytest.raises(OverflowError, match=r"Unit\.hits"):
        app.step()
    units = [app.world.get(entity, Unit) for entity in (first, second)]
    assert [(unit.health, unit.team, unit.hits) for unit in units] == [(10, 0, 2**63 - 1), (10, 0, 5)]
    assert (board.stock[0], board.kills, board.rows[1], board.named["red"]) == (0, 0, [0, 0], 0)
    assert board.other_grid.tolist() == [3, 4]
