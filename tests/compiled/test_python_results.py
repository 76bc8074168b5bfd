"""A compiled system gives what the same function gives as plain Python.

Each test runs both ways. The uncompiled run shows that the expected value is Python's own.
"""

import enum
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

from engine import ColumnComponent, Commands, Mesh, Transform, Vec2, Vec3


class Unit(ColumnComponent):
    velocity: Vec3 = (1.0, -2.0, 3.5)
    aim: Vec3 = (0.0, 0.5, -1.0)
    first: Vec2 = (0.0, 0.0)
    second: Vec2 = (0.0, 0.0)
    amount: float = 0.0
    count: int = 0
    level: int = 0
    on: bool = True


@dataclass
class Said:
    what: object


class Outcome(NamedTuple):
    unit: Unit
    mesh: Mesh
    said: list


@pytest.fixture(params=[False, True], ids=["python", "compiled"])
def play(request, app):
    """Runs a system on one entity whose Unit has these fields. `then(app)` takes the place of one step."""

    def play(function, fields=None, *, then=None):
        entity = app.world.spawn(Transform(), Mesh("cube"), Unit(**(fields or {})))
        said = []
        app.each(function, compiled=request.param)
        app.add_system(
            lambda world, dt: said.extend(event.what for event in world.events(Said)), phase="late"
        )
        if then:
            then(app)
        else:
            app.step()
        return Outcome(app.world.get(entity, Unit), app.world.get(entity, Mesh), said)

    return play


def test_two_slices_of_a_vector_made_in_a_loop_stay_apart(play):
    def keep_box(unit: Unit):
        low = np.zeros(3)
        high = np.zeros(3)
        for k in range(3):
            box = np.array((0.0, 1.0, 2.0, 10.0, 11.0, 12.0)) + k
            low = box[:3]
            high = box[3:]
        unit.velocity = low
        unit.aim = high

    unit = play(keep_box).unit
    assert (unit.velocity.tolist(), unit.aim.tolist()) == ([2, 3, 4], [12, 13, 14])


def test_a_slice_made_in_a_loop_stays_a_view(play):
    def level_out(unit: Unit):
        step = unit.velocity.copy()
        front = step[:2]
        for _ in range(2):
            step = step + 1
            front = step[:2]
        front[0] = 100.0
        unit.aim = step

    unit = play(level_out).unit
    assert unit.aim.tolist() == [100, 0, 5.5]


def test_a_slice_with_a_step_is_a_live_view(play):
    def move(transform: Transform, unit: Unit):
        ground = transform.position[::2]
        transform.position += unit.velocity
        unit.first = ground

    unit = play(move).unit
    assert unit.first.tolist() == [1, 3.5]


def test_a_color_chosen_by_an_if_is_still_the_field(play):
    def dim(mesh: Mesh, unit: Unit):
        color = mesh.color if unit.on else np.zeros(4)
        color[0] = 0.25

    mesh = play(dim).mesh
    assert mesh.color[0] == 0.25


PIXELS = np.array([[200, 100, 30], [0, 100, 30]], np.uint8)


def test_the_mean_of_a_pixel_does_not_wrap(play):
    def brightness(unit: Unit):
        unit.amount = PIXELS[unit.level].mean()
        unit.count = PIXELS[unit.level].sum()

    unit = play(brightness).unit
    assert (unit.amount, unit.count) == (110, 330)


def test_argmax_of_a_pixel_with_a_zero(play):
    def strongest(unit: Unit):
        unit.count = PIXELS[unit.level].argmax()

    unit = play(strongest, {"level": 1}).unit
    assert unit.count == 1


def test_a_byte_times_a_number_that_it_cannot_hold_raises(play):
    def height(unit: Unit):
        unit.count = PIXELS[0, 0] * unit.level

    with pytest.raises(OverflowError):
        play(height, {"level": 700})


def test_a_matrix_with_a_row_of_whole_numbers_holds_floats(play):
    def shear(unit: Unit):
        matrix = np.array(((1, 0, 0), (0, unit.amount, 0), (0, 0, 1)))
        matrix[0][1] = 0.75
        unit.aim = matrix @ unit.velocity

    unit = play(shear, {"amount": 2.0}).unit
    assert unit.aim.tolist() == [-0.5, -4, 3.5]


COSTS = np.array([[1.0, 4.0, 2.0], [8.0, 1.0, 1.0], [2.0, 2.0, 1.0]])


def test_the_max_of_a_table_is_one_number(play):
    def scaled(unit: Unit):
        unit.aim = COSTS[unit.level] / np.max(COSTS)

    unit = play(scaled).unit
    assert unit.aim.tolist() == [0.125, 0.5, 0.25]


def test_the_argument_of_sum_is_an_axis(play):
    def total(unit: Unit):
        unit.amount = unit.velocity.sum(-1)

    unit = play(total).unit
    assert unit.amount == 2.5


def test_round_to_digits_is_pythons(play):
    def price(unit: Unit):
        unit.amount = round(unit.amount, 1)

    unit = play(price, {"amount": 0.35}).unit
    assert unit.amount == 0.3


def test_round_of_a_whole_number_is_whole(play):
    def score(unit: Unit, commands: Commands):
        commands.emit(Said(f"{round(unit.count, -1)} points"))

    said = play(score, {"count": 749}).said
    assert said == ["750 points"]


STEPS = [(1, 0), (1, 2)]
WAVES = [(5, 0.5), (10, 0.25)]
WALLS = [(0, 7), (1, 2)]


def test_numbers_in_a_list_of_tuples_are_pythons(play):
    def axes(unit: Unit):
        across, down = STEPS[unit.level]
        unit.count = (across > 0) + (down > 0)

    unit = play(axes, {"level": 1}).unit
    assert unit.count == 2


def test_a_whole_number_beside_a_float_in_a_list_stays_whole(play):
    def wave(unit: Unit, commands: Commands):
        count, _ = WAVES[unit.level]
        commands.emit(Said(f"{count} orcs"))

    said = play(wave).said
    assert said == ["5 orcs"]


def test_a_cell_can_be_looked_for_in_a_list_of_tuples(play):
    def blocked(unit: Unit):
        unit.on = (unit.level, unit.count) not in WALLS

    unit = play(blocked, {"count": 7}).unit
    assert unit.on is False


def test_an_empty_list_is_false_and_a_full_one_true(play):
    route = [1.0, 2.0, 3.0]

    def follow(unit: Unit):
        if route:
            unit.amount = route[0]

    unit = play(follow).unit
    assert unit.amount == 1


class Rank(enum.IntEnum):
    LOW = 0
    HIGH = 2


PAY = [(Rank.LOW, 5), (Rank.HIGH, 9)]


def test_an_enum_in_a_list_of_tuples_stays_a_member(play):
    def promote(unit: Unit, commands: Commands):
        rank, _ = PAY[unit.level]
        commands.emit(Said(rank))

    said = play(promote, {"level": 1}).said
    assert said[0] is Rank.HIGH


def test_a_set_holds_each_number_once(play):
    def visit(unit: Unit):
        for lane in {unit.level, 3}:
            unit.count += lane

    unit = play(visit, {"level": 3}).unit
    assert unit.count == 3


@dataclass
class Weapon:
    damage: float


@dataclass
class Armoury:
    held: Weapon


def test_an_event_gets_the_object_that_a_resource_holds_now(play):
    def fire(unit: Unit, armoury: Armoury, commands: Commands):
        commands.emit(Said(armoury.held))

    def swap(app):
        app.world.add_resource(Armoury(Weapon(1.0)))
        app.step(1)
        app.world.resource(Armoury).held = Weapon(9.0)
        app.step(1)

    said = play(fire, then=swap).said
    assert said == [Weapon(1.0), Weapon(9.0)]


def test_a_method_that_is_replaced_is_compiled_again(play):
    class Rules:
        pass

    rules = Rules()

    def hurt(unit: Unit):
        unit.amount = rules.damage()

    def patch(app):
        Rules.damage = lambda self: 1.0
        app.step(1)
        Rules.damage = lambda self: 9.0
        app.step(1)

    unit = play(hurt, then=patch).unit
    assert unit.amount == 9


def test_an_enum_members_attribute_is_read_afresh(play):
    class Kind(enum.Enum):
        SCOUT = 1
        TANK = 2

    def drive(unit: Unit):
        unit.amount = Kind.SCOUT.speed

    def tune(app):
        for speed in (1.0, 5.0):
            Kind.SCOUT.speed = speed
            app.step(1)

    unit = play(drive, then=tune).unit
    assert unit.amount == 5


HEIGHTS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], np.float32)


def test_a_float32_stays_one_through_max(play):
    def wade(unit: Unit):
        unit.on = bool(max(HEIGHTS[unit.level], 0.0) > 0.1)

    unit = play(wade).unit
    assert unit.on is False


def test_argmin_finds_a_nan_as_numpy_does(play):
    def pick(unit: Unit):
        unit.count = unit.velocity.argmin()

    def spoil(app):
        for _, (unit,) in app.world.query(Unit):
            unit.velocity[2] = math.nan
        app.step(1)

    unit = play(pick, then=spoil).unit
    assert unit.count == 2


def test_dividing_by_a_clamped_zero_raises(play):
    def climb(unit: Unit):
        unit.amount = 1.0 / max(0.0, unit.velocity[1])

    with pytest.raises(ZeroDivisionError):
        play(climb)


@dataclass(frozen=True)
class Kind:
    speed: float


KINDS = [Kind(1.0), Kind(3.0)]


def test_a_table_of_dataclasses_is_indexed_by_a_field(play):
    def look_up(unit: Unit):
        unit.amount = KINDS[unit.level].speed

    unit = play(look_up, {"level": 1}).unit
    assert unit.amount == 3


def test_a_default_that_is_replaced_is_read_afresh(play):
    def damage(base=1.0, *, bonus=0.5):
        return base + bonus

    def hurt(unit: Unit):
        unit.amount = damage()

    def tune(app):
        for base in (1.0, 9.0):
            damage.__defaults__ = (base,)
            app.step(1)

    unit = play(hurt, then=tune).unit
    assert unit.amount == 9.5


@pytest.mark.parametrize(
    ("count", "level"), [(2**53 + 1, 3), (-(2**62) - 12345, 2**55 + 3), (7, 2**63 - 1), (0, -(2**60))]
)
def test_large_whole_numbers_are_divided_with_one_rounding(play, count, level):
    def divide(unit: Unit):
        unit.amount = unit.count / unit.level

    unit = play(divide, {"count": count, "level": level}).unit
    assert repr(unit.amount) == repr(count / level)


def test_sum_rounds_as_this_python_does(play):
    def add_up(unit: Unit):
        unit.amount = sum((1, unit.amount, 0.1, 2, -unit.amount, 0.2))

    unit = play(add_up, {"amount": 1e16}).unit
    assert unit.amount == sum((1, 1e16, 0.1, 2, -1e16, 0.2))


def test_an_f_string_may_have_formats_and_conversions(play):
    def say(unit: Unit, commands: Commands):
        commands.emit(Said(f"{unit.amount:.2f} {'a'!r:>4} {unit.count:{unit.level}}"))

    said = play(say, {"amount": 0.125, "count": 7, "level": 3}).said
    assert said == ["0.12  'a'   7"]


def spaced(first, *others, gap=1):
    return first + len(others) * gap


def test_starred_arguments_and_keywords_reach_their_parameters(play):
    def call(unit: Unit):
        unit.amount = spaced(*unit.velocity, *unit.first, gap=10)

    unit = play(call).unit
    assert unit.amount == 41


SHADES = np.array([[1, 2, 3]], np.uint8)


def test_a_float_that_a_vector_of_bytes_cannot_hold_raises(play):
    def brighten(unit: Unit):
        shades = SHADES[0].copy()
        shades[2] = unit.amount

    with pytest.raises(OverflowError, match="1000 out of bounds for uint8"):
        play(brighten, {"amount": 1000.0})


def test_a_tuple_that_holds_a_nan_equals_itself(play):
    def compare(unit: Unit, commands: Commands):
        pair = (unit.amount * math.inf, 1.0)
        alias = pair
        commands.emit(Said((pair == alias, pair != alias, pair in (alias,))))

    assert play(compare).said == [(True, False, True)]


def test_two_tuples_that_hold_different_nans_are_unequal(play):
    def compare(unit: Unit):
        unit.on = (unit.amount * math.inf, 1.0) == (unit.amount * math.inf, 1.0)

    assert play(compare).unit.on is False
