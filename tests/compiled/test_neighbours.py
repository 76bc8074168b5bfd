"""Searches for neighbours, in compiled systems and on arrays, against brute force."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine import App, ColumnComponent, Commands, EngineError, Entity, Others, Random, Transform, maths


class Eye(ColumnComponent):
    sight: float = 1.0
    count: int = 0
    total: int = 0
    nearest: Entity | None = None


def look(transform: Transform, eye: Eye, eyes: Others[Eye]):
    for other, _, _ in eyes.within(transform.position, eye.sight):
        eye.count += 1
        eye.total += other * other
    eye.nearest = eyes.nearest(transform.position, eye.sight)


@st.composite
def clouds(draw):
    """Some points, arranged in ways that are hard on a spatial index, and a radius for each."""
    random = np.random.default_rng(draw(st.integers(0, 99)))
    count = draw(st.sampled_from([1, 2, 8, 9, 65, 600, 1300]))
    points = random.uniform(-6, 6, (count, 3))
    changes = st.sampled_from(["lattice", "clump", "coincident", "stray", "flat", "far"])
    for change in draw(st.lists(changes, unique=True)):
        half = random.random(count) < 0.5
        match change:
            case "lattice":
                points = np.round(points)
            case "clump":
                points[half] *= 1e-5
            case "coincident":
                points[half] = 0
            case "stray":
                points[0] += 1e7
            case "flat":
                points[half, 1] = 0
            case "far":
                points += 1e6
    return points, random.choice([0, 1e-5, 1, math.sqrt(2), 3, 1e8, math.inf], count)


def squared_distances(points, targets):
    """These tell apart some distances whose roots round to the same number."""
    gaps = points[:, None] - targets[None]
    return gaps[..., 0] ** 2 + gaps[..., 1] ** 2 + gaps[..., 2] ** 2


@settings(max_examples=40)
@given(clouds())
def test_a_compiled_search_equals_brute_force(cloud):
    points, radii = cloud
    app = App()
    ids = np.array(app.world.spawn_many(len(points), Transform.many(position=points), Eye.many(sight=radii)))
    app.each(look)
    app.step()

    squares = squared_distances(points, points)
    is_near = np.sqrt(squares) <= radii[:, None]
    np.fill_diagonal(is_near, False)
    nearest_index = np.where(is_near, squares, np.inf).argmin(axis=1)
    nearest = np.where(is_near.any(axis=1), ids[nearest_index], 0)
    with app.world.columns(Eye) as (eyes,):
        assert eyes.count.tolist() == is_near.sum(axis=1).tolist()
        assert eyes.total.tolist() == (is_near @ ids**2).tolist()
        assert eyes.nearest.tolist() == nearest.tolist()


@settings(max_examples=40)
@given(clouds())
def test_pairs_within_equals_brute_force(cloud):
    points, radii = cloud
    is_near = np.sqrt(squared_distances(points, points)) <= radii[0]
    assert np.array_equal(maths.pairs_within(points, radii[0]), np.argwhere(np.triu(is_near, 1)))


@settings(max_examples=40)
@given(clouds())
def test_nearest_equals_brute_force(cloud):
    targets, radii = cloud
    points = np.round(targets[::-1] * 2) / 2
    squares = squared_distances(points, targets)
    has_one_in_reach = np.sqrt(squares.min(axis=1)) <= radii
    expected = np.where(has_one_in_reach, squares.argmin(axis=1), -1)
    assert np.array_equal(maths.nearest(points, targets, radii), expected)


def test_no_points_make_no_pairs():
    assert maths.pairs_within([], 1).shape == (0, 2)


def test_a_point_that_is_not_finite_is_near_nothing():
    assert maths.pairs_within([(0, 0), (np.nan, 0), (0, 1), (np.inf, 0)], math.inf).tolist() == [[0, 2]]


def test_with_no_targets_none_is_nearest():
    assert maths.nearest([(0, 0, 0)], [], 5).tolist() == [-1]


def test_a_single_point_gets_a_single_index():
    assert maths.nearest((0, 0, 0), [(3, 0, 0), (0, 2, 0)], 5) == 1


def test_a_huge_tie_goes_to_the_lowest_index():
    assert maths.nearest(np.zeros((200_000, 3)), np.zeros((200_000, 3)), 1).max() == 0


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(EngineError, match=r"\(N, 3\)"):
        maths.pairs_within(np.zeros((3, 5)), 1)


def test_the_order_of_a_search_survives_a_restore_into_other_rows():
    def mix(transform: Transform, eye: Eye, eyes: Others[Eye]):
        for other, _, _ in eyes.within(transform.position, 3):
            eye.total = (eye.total * 31 + other) % 1_000_003

    played = App()
    fresh = App()
    for app in (played, fresh):
        app.each(mix)
    for _ in range(3):
        positions = np.round(played.world.random.uniform(0, 6, (200, 3)))
        entities = played.world.spawn_many(200, Transform.many(position=positions), Eye())
        played.world.despawn_many(entities[::3])
        played.step()
    fresh.restore(played.snapshot())
    played.step()
    fresh.step()
    assert played.checksum() == fresh.checksum()


class Fighter(ColumnComponent):
    team: int = 0
    sight: float = 3.0
    foe: Entity | None = None

    def is_foe(self, other):
        return other.team != self.team


def find_foe(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    fighter.foe = fighters.nearest(
        transform.position, fighter.sight, where=lambda other: other.team != fighter.team
    )


def foes_found(system, points, teams, *, sight=3.0, compiled=True):
    app = App(seed=1)
    sights = np.full(len(points), sight)
    app.world.spawn_many(len(points), Transform.many(position=points), Fighter.many(team=teams, sight=sights))
    app.each(system, compiled=compiled)
    app.step()
    with app.world.columns(Fighter) as (fighters,):
        return fighters.foe.tolist()


@settings(max_examples=40)
@given(clouds(), st.sampled_from([0.002, 0.1, 0.5]))
def test_a_filtered_search_equals_brute_force(cloud, share):
    points, radii = cloud
    teams = (np.random.default_rng(0).random(len(points)) < share).astype(int)
    squares = squared_distances(points, points)
    counts = (np.sqrt(squares) <= radii[:, None]) & (teams[:, None] != teams[None])
    expected = np.where(counts.any(axis=1), np.where(counts, squares, np.inf).argmin(axis=1) + 1, 0)
    assert foes_found(find_foe, points, teams, sight=radii) == expected.tolist()


def is_in_team_one(other):
    return other.team == 1


def by_a_named_function(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    fighter.foe = fighters.nearest(transform.position, where=is_in_team_one)


def by_a_method(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    fighter.foe = fighters.nearest(transform.position, 9, where=fighter.is_foe)


def by_a_filter_or_none(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    fighter.foe = fighters.nearest(transform.position, where=is_in_team_one if fighter.team else None)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("system", "expected"),
    [
        (find_foe, [3, 3, 2, 0]),
        (by_a_named_function, [3, 3, 4, 3]),
        (by_a_method, [3, 3, 2, 2]),
        (by_a_filter_or_none, [2, 1, 4, 3]),
    ],
)
def test_any_function_can_be_the_filter(system, expected, compiled):
    points = [(0, 0, 0), (1, 0, 0), (3, 0, 0), (7, 0, 0)]
    assert foes_found(system, points, [0, 0, 1, 1], compiled=compiled) == expected


def excluding_a_tuple(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    fighter.foe = fighters.nearest(transform.position, exclude=(2, fighter.foe))


def excluding_with_a_filter(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    fighter.foe = fighters.nearest(transform.position, where=fighter.is_foe, exclude=[2, 3])


def by_three_jumps(entity: Entity, transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
    struck = np.zeros(3, dtype=int)
    here = transform.position.copy()
    for jump in range(3):
        fighter.foe = struck[jump] = fighters.nearest(here, exclude=struck[:jump])
        here = fighters.position(fighter.foe).copy()


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("system", "expected"),
    [
        (excluding_a_tuple, [3, 1, 1, 3]),
        (excluding_with_a_filter, [4, 4, 1, 1]),
        (by_three_jumps, [4, 4, 4, 1]),
    ],
)
def test_nearest_skips_the_excluded(system, expected, compiled):
    points = [(0, 0, 0), (1, 0, 0), (3, 0, 0), (7, 0, 0)]
    assert foes_found(system, points, [0, 0, 1, 1], compiled=compiled) == expected


@pytest.mark.parametrize("compiled", [True, False])
def test_excluding_a_bare_entity_is_refused_with_the_remedy(compiled):
    def rule(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
        fighters.nearest(transform.position, exclude=fighter.foe)

    with pytest.raises(EngineError, match=r"exclude=\(unit.target,\)"):
        foes_found(rule, [(0, 0, 0), (1, 0, 0)], [0, 1], compiled=compiled)


def test_a_filter_with_effects_has_the_same_ones_uncompiled(capsys):
    def fickle(
        transform: Transform, fighter: Fighter, fighters: Others[Fighter], random: Random, commands: Commands
    ):
        def is_wanted(other):
            print(fighter.team, other.team)
            fighter.sight += 1
            if other.team == 7:
                commands.despawn(8)
            return random.uniform() < 1 / fighter.sight

        fighter.foe = fighters.nearest(transform.position, 4, where=is_wanted)

    points = np.round(np.random.default_rng(0).uniform(0, 9, (150, 3)))
    outcomes = []
    for compiled in (True, False):
        foes = foes_found(fickle, points, np.arange(150), compiled=compiled)
        outcomes.append((foes, capsys.readouterr().out))
    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0][0]) == 149


@pytest.mark.parametrize("compiled", [True, False])
def test_a_filter_raises_only_for_another_that_is_in_reach(compiled):
    def divide(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
        fighter.foe = fighters.nearest(transform.position, 3, where=lambda other: 1 / other.team)

    with pytest.raises(ZeroDivisionError, match="for entity 3"):
        foes_found(divide, [(0, 0, 0), (9, 0, 0), (10, 0, 0)], [1, 0, 1], compiled=compiled)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_filter_that_is_no_function_is_refused(compiled):
    def forgetful(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
        fighter.foe = fighters.nearest(transform.position, 3, where=fighter.team == 1)

    with pytest.raises(EngineError, match="where=lambda other"):
        foes_found(forgetful, [(0, 0, 0)], [0], compiled=compiled)


def test_a_huge_tie_among_foes_goes_to_the_lowest_id():
    count = 50_000
    assert foes_found(find_foe, np.zeros((count, 3)), np.arange(count) % 2) == [2, 1] * (count // 2)


@pytest.mark.parametrize("compiled", [True, False])
def test_a_filter_that_always_raises_does_so_only_if_someone_is_in_reach(compiled):
    def refuse(other):
        raise KeyError("asked")

    def ask(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
        fighter.foe = fighters.nearest(transform.position, 3, where=refuse)

    assert foes_found(ask, [(0, 0, 0), (9, 0, 0)], [0, 0], compiled=compiled) == [0, 0]
    with pytest.raises(KeyError, match=r"asked.*for entity 1"):
        foes_found(ask, [(0, 0, 0), (2, 0, 0)], [0, 0], compiled=compiled)


def test_a_filter_that_adds_to_others_adds_the_same_uncompiled():
    def mark(transform: Transform, fighter: Fighter, fighters: Others[Fighter]):
        def is_foe(other):
            other.sight += 1
            return other.team != fighter.team

        fighters.nearest(transform.position, 3, where=is_foe)

    sights = []
    for compiled in (True, False):
        app = App(seed=1)
        points = app.world.random.uniform(0, 9, (150, 3))
        app.world.spawn_many(150, Transform.many(position=points), Fighter.many(team=np.arange(150) % 2))
        app.each(mark, compiled=compiled)
        app.step()
        with app.world.columns(Fighter) as (fighters,):
            sights.append(fighters.sight.tolist())
    assert sights[0] == sights[1]
    assert min(sights[0]) < max(sights[0])


class Runner(ColumnComponent):
    leader: Entity | None = None
    lap: int = 0


def follow_by_id(transform: Transform, runner: Runner, runners: Others[Runner]):
    if runner.leader:
        transform.position = runners.position(runner.leader)
        runner.lap = runners[runner.leader].lap


def follow_and_then_search(transform: Transform, runner: Runner, runners: Others[Runner]):
    follow_by_id(transform, runner, runners)
    runners.nearest(transform.position)


@pytest.mark.parametrize("rule", [follow_by_id, follow_and_then_search])
def test_others_by_id_are_as_they_were_though_the_system_changes_them(app, world, rule):
    runners = [world.spawn(Transform((0, 0, 0)), Runner())]
    for number in range(1, 4):
        runners.append(world.spawn(Transform((number, 0, 0)), Runner(runners[-1], number)))
    app.each(rule)
    app.step()
    assert [world.get(each, Transform).position[0] for each in runners] == [0, 0, 1, 2]
    assert [world.get(each, Runner).lap for each in runners] == [0, 0, 1, 2]


def test_a_position_by_id_is_in_world_space_once_the_entity_has_a_parent(app, world):
    leader = world.spawn(Transform((1, 0, 0)), Runner())
    follower = world.spawn(Runner(leader))

    @app.each
    def measure(runner: Runner, runners: Others[Runner]):
        if runner.leader:
            runner.lap = int(runners.position(runner.leader)[0])

    world.add(follower, Transform())
    app.step()
    assert world.get(follower, Runner).lap == 1
    world.set_parent(leader, world.spawn(Transform((10, 0, 0))))
    app.step()
    assert world.get(follower, Runner).lap == 11
