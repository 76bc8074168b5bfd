"""A compiled system gives what the same function gives as plain Python.

Each test runs both ways. The uncompiled run shows that the expected value is Python's own.
"""

import enum
import math
from dataclasses import dataclass

import numpy as np
import pytest

from engine import App, ColumnComponent, Commands, Mesh, Transform, Vec2, Vec3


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


def played(function, *units, then=None):
    """The first unit, its Mesh and the events, as Python and then compiled."""
    for compiled in (False, True):
        app, said = App(), []
        ids = [
            app.world.spawn(Transform((3.0 * k, k, -5.0 * k)), Mesh("cube"), Unit(**each))
            for k, each in enumerate(units or [{}])
        ]
        app.each(function, compiled=compiled)
        app.add_system(
            lambda world, dt, said=said: said.extend(e.what for e in world.events(Said)), phase="late"
        )
        if then:
            then(app)
        else:
            app.step(1)
        yield app.world.get(ids[0], Unit), app.world.get(ids[0], Mesh), said


def test_two_slices_of_a_vector_made_in_a_loop_stay_apart():
    def keep_box(unit: Unit):
        low, high = np.zeros(3), np.zeros(3)
        for k in range(3):
            box = np.array((0.0, 1.0, 2.0, 10.0, 11.0, 12.0)) + k
            low, high = box[:3], box[3:]
        unit.velocity, unit.aim = low, high

    for unit, _, _ in played(keep_box):
        assert (unit.velocity.tolist(), unit.aim.tolist()) == ([2, 3, 4], [12, 13, 14])


def test_a_slice_made_in_a_loop_stays_a_view():
    def level_out(unit: Unit):
        step = unit.velocity.copy()
        front = step[:2]
        for _ in range(2):
            step = step + 1
            front = step[:2]
        front[0] = 100.0
        unit.aim = step

    for unit, _, _ in played(level_out):
        assert unit.aim.tolist() == [100, 0, 5.5]


def test_a_slice_with_a_step_is_a_live_view():
    def move(transform: Transform, unit: Unit):
        ground = transform.position[::2]
        transform.position += unit.velocity
        unit.first = ground

    for unit, _, _ in played(move):
        assert unit.first.tolist() == [1, 3.5]


def test_a_colour_chosen_by_an_if_is_still_the_field():
    def dim(mesh: Mesh, unit: Unit):
        color = mesh.color if unit.on else np.zeros(4)
        color[0] = 0.25

    for _, mesh, _ in played(dim):
        assert mesh.color[0] == 0.25


PIXELS = np.array([[200, 100, 30], [0, 100, 30]], np.uint8)


def test_the_mean_of_a_pixel_does_not_wrap():
    def brightness(unit: Unit):
        unit.amount, unit.count = PIXELS[unit.level].mean(), PIXELS[unit.level].sum()

    for unit, _, _ in played(brightness):
        assert (unit.amount, unit.count) == (110, 330)


def test_argmax_of_a_pixel_with_a_zero():
    def strongest(unit: Unit):
        unit.count = PIXELS[unit.level].argmax()

    for unit, _, _ in played(strongest, {"level": 1}):
        assert unit.count == 1


def test_a_byte_times_a_number_that_it_cannot_hold_raises():
    def height(unit: Unit):
        unit.count = PIXELS[0, 0] * unit.level

    for compiled in (False, True):
        app = App()
        app.world.spawn(Unit(level=700))
        app.each(height, compiled=compiled)
        with pytest.raises(OverflowError):
            app.step(1)


def test_a_matrix_with_a_row_of_whole_numbers_holds_floats():
    def shear(unit: Unit):
        matrix = np.array(((1, 0, 0), (0, unit.amount, 0), (0, 0, 1)))
        matrix[0][1] = 0.75
        unit.aim = matrix @ unit.velocity

    for unit, _, _ in played(shear, {"amount": 2.0}):
        assert unit.aim.tolist() == [-0.5, -4, 3.5]


COSTS = np.array([[1.0, 4.0, 2.0], [8.0, 1.0, 1.0], [2.0, 2.0, 1.0]])


def test_the_max_of_a_table_is_one_number():
    def scaled(unit: Unit):
        unit.aim = COSTS[unit.level] / np.max(COSTS)

    for unit, _, _ in played(scaled):
        assert unit.aim.tolist() == [0.125, 0.5, 0.25]


def test_the_argument_of_sum_is_an_axis():
    def total(unit: Unit):
        unit.amount = unit.velocity.sum(-1)

    for unit, _, _ in played(total):
        assert unit.amount == 2.5


def test_round_to_digits_is_pythons():
    def price(unit: Unit):
        unit.amount = round(unit.amount, 1)

    for unit, _, _ in played(price, {"amount": 0.35}):
        assert unit.amount == 0.3


def test_round_of_a_whole_number_is_whole():
    def score(unit: Unit, commands: Commands):
        commands.emit(Said(f"{round(unit.count, -1)} points"))

    for _, _, said in played(score, {"count": 749}):
        assert said == ["750 points"]


STEPS = [(1, 0), (1, 2)]
WAVES = [(5, 0.5), (10, 0.25)]
WALLS = [(0, 7), (1, 2)]


def test_numbers_in_a_list_of_tuples_are_pythons():
    def axes(unit: Unit):
        across, down = STEPS[unit.level]
        unit.count = (across > 0) + (down > 0)

    for unit, _, _ in played(axes, {"level": 1}):
        assert unit.count == 2


def test_a_whole_number_beside_a_float_in_a_list_stays_whole():
    def wave(unit: Unit, commands: Commands):
        count, _ = WAVES[unit.level]
        commands.emit(Said(f"{count} orcs"))

    for _, _, said in played(wave):
        assert said == ["5 orcs"]


def test_a_cell_can_be_looked_for_in_a_list_of_tuples():
    def blocked(unit: Unit):
        unit.on = (unit.level, unit.count) not in WALLS

    for unit, _, _ in played(blocked, {"count": 7}):
        assert unit.on is False


def test_an_empty_list_is_false_and_a_full_one_true():
    route = [1.0, 2.0, 3.0]

    def follow(unit: Unit):
        if route:
            unit.amount = route[0]

    for unit, _, _ in played(follow):
        assert unit.amount == 1


class Rank(enum.IntEnum):
    LOW = 0
    HIGH = 2


PAY = [(Rank.LOW, 5), (Rank.HIGH, 9)]


def test_an_enum_in_a_list_of_tuples_stays_a_member():
    def promote(unit: Unit, commands: Commands):
        rank, _ = PAY[unit.level]
        commands.emit(Said(rank))

    for _, _, said in played(promote, {"level": 1}):
        assert said[0] is Rank.HIGH


def test_a_set_holds_each_number_once():
    def visit(unit: Unit):
        for lane in {unit.level, 3}:
            unit.count += lane

    for unit, _, _ in played(visit, {"level": 3}):
        assert unit.count == 3


@dataclass
class Weapon:
    damage: float


@dataclass
class Armoury:
    held: Weapon


def test_an_event_gets_the_object_that_a_resource_holds_now():
    def fire(unit: Unit, armoury: Armoury, commands: Commands):
        commands.emit(Said(armoury.held))

    def swap(app):
        app.world.add_resource(Armoury(Weapon(1.0)))
        app.step(1)
        app.world.resource(Armoury).held = Weapon(9.0)
        app.step(1)

    for _, _, said in played(fire, then=swap):
        assert said == [Weapon(1.0), Weapon(9.0)]


def test_a_method_that_is_replaced_is_compiled_again():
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

    for unit, _, _ in played(hurt, then=patch):
        assert unit.amount == 9


def test_an_enum_members_attribute_is_read_afresh():
    class Kind(enum.Enum):
        SCOUT = 1
        TANK = 2

    def drive(unit: Unit):
        unit.amount = Kind.SCOUT.speed

    def tune(app):
        for Kind.SCOUT.speed in (1.0, 5.0):
            app.step(1)

    for unit, _, _ in played(drive, then=tune):
        assert unit.amount == 5


HEIGHTS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], np.float32)


def test_a_float32_stays_one_through_max():
    def wade(unit: Unit):
        unit.on = bool(max(HEIGHTS[unit.level], 0.0) > 0.1)

    for unit, _, _ in played(wade):
        assert unit.on is False


def test_argmin_finds_a_nan_as_numpy_does():
    def pick(unit: Unit):
        unit.count = unit.velocity.argmin()

    def spoil(app):
        for _, (unit,) in app.world.query(Unit):
            unit.velocity[2] = math.nan
        app.step(1)

    for unit, _, _ in played(pick, then=spoil):
        assert unit.count == 2


def test_dividing_by_a_clamped_zero_raises():
    def climb(unit: Unit):
        unit.amount = 1.0 / max(0.0, unit.velocity[1])

    for compiled in (False, True):
        app = App()
        app.world.spawn(Unit())
        app.each(climb, compiled=compiled)
        with pytest.raises(ZeroDivisionError):
            app.step(1)


@dataclass(frozen=True)
class Kind:
    speed: float


KINDS = [Kind(1.0), Kind(3.0)]


def test_a_table_of_dataclasses_is_indexed_by_a_field():
    def look_up(unit: Unit):
        unit.amount = KINDS[unit.level].speed

    for unit, _, _ in played(look_up, {"level": 1}):
        assert unit.amount == 3


def test_a_default_that_is_replaced_is_read_afresh():
    def damage(base=1.0, *, bonus=0.5):
        return base + bonus

    def hurt(unit: Unit):
        unit.amount = damage()

    def tune(app):
        for damage.__defaults__ in ((1.0,), (9.0,)):
            app.step(1)

    for unit, _, _ in played(hurt, then=tune):
        assert unit.amount == 9.5


@pytest.mark.parametrize(
    ("count", "level"), [(2**53 + 1, 3), (-(2**62) - 12345, 2**55 + 3), (7, 2**63 - 1), (0, -(2**60))]
)
def test_large_whole_numbers_are_divided_with_one_rounding(count, level):
    def divide(unit: Unit):
        unit.amount = unit.count / unit.level

    for unit, _, _ in played(divide, {"count": count, "level": level}):
        assert repr(unit.amount) == repr(count / level)


def test_sum_rounds_as_this_python_does():
    def add_up(unit: Unit):
        unit.amount = sum((1, unit.amount, 0.1, 2, -unit.amount, 0.2))

    for unit, _, _ in played(add_up, {"amount": 1e16}):
        assert unit.amount == sum((1, 1e16, 0.1, 2, -1e16, 0.2))


def test_an_f_string_may_have_formats_and_conversions():
    def say(unit: Unit, commands: Commands):
        commands.emit(Said(f"{unit.amount:.2f} {'a'!r:>4} {unit.count:{unit.level}}"))

    for _, _, said in played(say, {"amount": 0.125, "count": 7, "level": 3}):
        assert said == ["0.12  'a'   7"]


def spaced(first, *others, gap=1):
    return first + len(others) * gap


def test_starred_arguments_and_keywords_reach_their_parameters():
    def call(unit: Unit):
        unit.amount = spaced(*unit.velocity, *unit.first, gap=10)

    for unit, _, _ in played(call):
        assert unit.amount == 41


SHADES = np.array([[1, 2, 3]], np.uint8)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_float_that_a_vector_of_bytes_cannot_hold_raises(compiled, app):
    def brighten(unit: Unit):
        shades = SHADES[0].copy()
        shades[2] = unit.amount

    app.world.spawn(Unit(amount=1000.0))
    app.each(brighten, compiled=compiled)
    with pytest.raises(OverflowError, match="1000 out of bounds for uint8"):
        app.step()
