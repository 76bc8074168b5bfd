"""The elementary functions, against mpmath."""

import math
import zlib

import mpmath
import numpy as np
import pytest

from engine import ColumnComponent, EngineError, maths

COUNT = 1500
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, -3.0, 5e-324, 1.7e308, -1.7e308]
SPECIAL += [math.inf, -math.inf, math.nan]


def between(low, high):
    """Like the others here, it gives a function that draws arguments from a generator."""
    return lambda random: low + (high - low) * random.random(COUNT)


def sizes(low, high, around=0.0, signs=(-1.0, 1.0)):
    """Spread evenly over the powers of two from `low` to `high`."""

    def draw(random):
        size = np.ldexp(1 + random.random(COUNT), random.integers(low, high, COUNT))
        return around + size * random.choice(signs, COUNT)

    return draw


def near_quarter_turns(random):
    hardest = math.ldexp(6381956970095103, 797)  # no float is nearer to a quarter turn
    return np.append(random.integers(1, 1 << 22, COUNT) * (math.pi / 2), hardest)


ANY = sizes(-1074, 1023)
POSITIVE = sizes(-1074, 1023, signs=(1.0,))
SMALL = sizes(-60, 0)
ANGLES = [between(-7, 7), between(-2e6, 2e6), ANY, SMALL, near_quarter_turns]
UNIT = [between(-1, 1), SMALL, sizes(-53, -1, 1.0, (-1.0,))]
GROWING = [between(-2, 2), between(-45, 45), between(-709, 709), SMALL]
ODD = [between(-4, 4), ANY, SMALL]
LOGARITHMS = [between(0.5, 2), POSITIVE, sizes(-52, -1, 1.0)]
UNARY = {
    **dict.fromkeys(("sin", "cos", "tan"), ANGLES),
    **dict.fromkeys(("asin", "acos", "atanh"), UNIT),
    **dict.fromkeys(("atan", "asinh", "cbrt"), ODD),
    **dict.fromkeys(("sinh", "cosh", "tanh", "expm1"), GROWING),
    **dict.fromkeys(("log", "log2", "log10"), LOGARITHMS),
    "exp": [*GROWING, between(-745, -700)],
    "exp2": [between(-2, 2), between(-1074, 1023)],
    "log1p": [between(-1, 2), SMALL, POSITIVE],
    "acosh": [between(1, 4), sizes(-52, 1023, 1.0, (1.0,))],
    "erf": [between(-7, 7), SMALL, sizes(-1074, -50)],
}
BINARY = {
    "atan2": [(between(-4, 4), between(-4, 4)), (ANY, ANY), (sizes(-1074, -1000), sizes(-1074, -1000))],
    "hypot": [(between(-4, 4), between(-4, 4)), (sizes(-1074, 1022), sizes(-1074, 1022))],
    "pow": [
        (between(0, 10), between(-30, 30)),
        (between(0.7, 0.72), between(-1950, 1950)),
        (between(1.4, 1.42), between(-1950, 1950)),
        (POSITIVE, between(-0.9, 0.9)),
        (sizes(-52, -40, 1.0), sizes(30, 48)),
    ],
}
EXACT = {
    "exp2": lambda x: mpmath.mpf(2) ** x,
    "log2": lambda x: mpmath.log(x, 2),
    "cbrt": lambda x: mpmath.sign(x) * mpmath.cbrt(abs(x)),
    "pow": mpmath.power,
}


def arguments_of(name):
    """An array for each argument of a function."""
    random = np.random.default_rng(0)
    draws_by_argument = zip(*BINARY[name], strict=True) if name in BINARY else [UNARY[name]]
    arguments = []
    for draws in draws_by_argument:
        arguments.append(np.concatenate([draw(random) for draw in draws]))
    return arguments


def worst_error(name):
    """In units of the last place."""
    arguments = arguments_of(name)
    exact = EXACT.get(name) or getattr(mpmath, name)
    results = getattr(maths, name)(*arguments).tolist()
    errors = []
    with mpmath.workprec(120):
        for result, *numbers in zip(results, *arguments, strict=True):
            truth = exact(*[mpmath.mpf(float(number)) for number in numbers])
            errors.append(float(abs(result - truth) / math.ulp(float(truth))))
    return np.max(errors)


@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_each_is_within_one_unit_in_the_last_place(name):
    assert worst_error(name) < 1


@pytest.mark.parametrize("name", [*UNARY, *BINARY])
def test_special_values_give_what_c_does(name):
    arguments = np.meshgrid(SPECIAL, SPECIAL) if name in BINARY else [np.array(SPECIAL)]
    reference = np.vectorize(math.erf) if name == "erf" else getattr(np, name)
    with np.errstate(all="ignore"):
        expected = reference(*arguments)
    results = getattr(maths, name)(*arguments)
    np.testing.assert_allclose(results, expected, rtol=1e-15, atol=5e-324)
    is_number = ~np.isnan(expected)
    assert np.array_equal(np.signbit(results[is_number]), np.signbit(expected[is_number]))


def test_the_bits_are_the_same_on_every_machine():
    """The sum changes only if a function's method does, and then so does every game that uses it."""
    results = [getattr(maths, name)(*arguments_of(name)) for name in (*UNARY, *BINARY)]
    assert zlib.crc32(np.concatenate(results).tobytes()) == 2641534404


def test_a_result_that_a_float_can_hold_is_exact():
    assert [maths.pow(10, n) for n in range(23)] == [float(10**n) for n in range(23)]
    assert [maths.log10(10**n) for n in range(16)] == list(range(16))
    assert [maths.log2(maths.exp2(n)) for n in range(-1074, 1024)] == list(range(-1074, 1024))
    assert maths.cbrt(-27) == -3
    assert maths.hypot(3, 4) == 5
    assert maths.pow(9, 0.5) == 3
    assert maths.pow(-2, 3) == -8


def test_a_number_gives_a_float():
    assert type(maths.sin(np.float32(1))) is float


def test_an_array_keeps_its_shape():
    angles = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    expected = [[maths.sin(angle) for angle in row] for row in angles.tolist()]
    assert maths.sin(angles).tolist() == expected


def test_a_number_goes_with_every_item_of_a_list():
    assert maths.pow(2, [1, 2]).tolist() == [2, 4]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_argument_is_not_changed(dtype):
    angles = np.arange(6, dtype=dtype).reshape(2, 3)
    maths.sin(angles)
    assert angles[0, 1] == 1


def test_a_text_is_refused():
    with pytest.raises(EngineError, match="sin takes numbers"):
        maths.sin("1")


class Wave(ColumnComponent):
    phase: float = 0.0
    height: float = 0.0


def test_every_spelling_of_a_function_agrees_in_a_compiled_system(app):
    def ripple(wave: Wave):
        if not math.sin(wave.phase) == maths.sin(wave.phase) == np.sin(wave.phase):
            raise ValueError(wave.phase)
        wave.height = math.cos(wave.phase) + wave.phase**0.3 + maths.exp(np.array((wave.phase, 1.0)))[0]

    phases = np.random.default_rng(0).uniform(0, 9, 2000)
    app.world.spawn_many(len(phases), Wave.many(phase=phases))
    app.each(ripple)
    app.step()
    heights = [wave.height for _, (wave,) in app.world.query(Wave)]
    assert heights == (maths.cos(phases) + maths.pow(phases, 0.3) + maths.exp(phases)).tolist()
