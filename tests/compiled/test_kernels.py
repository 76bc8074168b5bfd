"""Kernels: what they may hold, what they refuse, and when they are compiled again."""

import math
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import pytest

from engine import EngineError, maths
from engine.compiler.runtime import kernel, lowerings, with_width
from engine.compiler.runtime.arrays import BitRows, FloatRows, Floats, Ints, Singles, Vec3Rows
from engine.compiler.runtime.signatures import ArrayType
from engine.compiler.runtime.targets import host_target
from support import write

BODY = np.dtype([("place", "f8", 3), ("mass", "f4"), ("hits", "i4"), ("is_lit", "?")], align=True)
Bodies = Annotated[np.ndarray, ArrayType(BODY, 1)]
WEIGHTS = np.array([0.5, 0.25, 0.125])


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ECLIPTIC_CACHE", str(tmp_path / "cache"))


class Wind(NamedTuple):
    way: tuple[float, float, float]
    strength: float = 2.0


def blow(bodies: Bodies, velocity: Vec3Rows, wind: Wind, dt: float) -> tuple[int, float]:
    lit = 0
    farthest = 0
    stronger = Wind(wind.way, strength=wind.strength + 1)
    for row, body in enumerate(bodies):
        velocity[row] += maths.normalize(np.array(stronger.way)) * (stronger.strength * dt / float(body.mass))
        body.place = body.place + velocity[row] * WEIGHTS
        body.hits += 1
        lit += body.is_lit
        farthest = max(farthest, maths.length(body.place))
    bodies[0] = bodies[-1]
    return lit, farthest


@pytest.mark.parametrize("checks_bounds", ["0", "1"])
def test_vector_arithmetic_on_records_gives_what_plain_python_does(checks_bounds, monkeypatch):
    monkeypatch.setenv("ECLIPTIC_CHECK_BOUNDS", checks_bounds)
    random = np.random.default_rng(0)
    bodies = np.zeros(9, BODY).view(np.recarray)
    bodies.place = random.normal(size=(9, 3))
    bodies.mass = random.uniform(1, 2, 9)
    bodies.is_lit = random.random(9) < 0.5
    velocity = random.normal(size=(9, 3))
    expected_bodies = bodies.copy()
    expected_velocity = velocity.copy()
    wind = Wind((1.0, 2.0, 2.0))
    result = kernel(blow)(bodies, velocity, wind, 0.1)
    assert result == blow(expected_bodies, expected_velocity, wind, 0.1)
    assert bodies.tolist()[0][1:] == expected_bodies.tolist()[0][1:]
    assert np.array_equal(bodies.place, expected_bodies.place)
    assert np.array_equal(velocity, expected_velocity)


def scale(source: Floats, out: Vec3Rows, by: tuple[float, int]) -> None:
    for i in range(len(source)):
        out[i] = source[i] * by[0] + by[1]


compiled_scale = kernel(scale)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("position", "wrong", "message"),
    [
        (0, np.ones(2, np.float32), "source must be a contiguous array of float64"),
        (0, np.ones(2, ">f8"), "source must be"),
        (0, np.ones((2, 1)), "with 1 dimensions"),
        (0, np.ones(4)[::2], "not contiguous"),
        (0, np.zeros(17, np.uint8)[1:].view(float), "source must be"),
        (0, [1.0, 1.0], "source must be"),
        (0, None, "source must be"),
        (1, np.zeros((2, 2)), "in rows of 3"),
        (1, np.zeros((2, 3), order="F"), "not contiguous"),
        (1, read_only(np.zeros((2, 3))), "read-only"),
        (2, (1.0,), "by must be a tuple of 2"),
        (2, [1.0, 1], "by must be a tuple of 2"),
        (2, ("1", 1), r"by\[0\] must be of type float"),
        (2, (1.0, 1.5), r"by\[1\] must be of type int"),
        (2, (1.0, 1 << 64), r"by\[1\] must be of type int"),
    ],
)
def test_a_wrong_argument_is_named_before_anything_is_written(position, wrong, message):
    arguments = [np.ones(2), np.zeros((2, 3)), (2.0, 1)]
    arguments[position] = wrong
    with pytest.raises(TypeError, match=message):
        compiled_scale(*arguments)
    assert not arguments[1].any()


def test_a_wrong_count_of_arguments_is_refused():
    with pytest.raises(TypeError, match="takes 3 arguments, not 1"):
        compiled_scale(np.ones(2))


def test_an_array_that_is_only_read_may_be_read_only():
    out = np.zeros((2, 3))
    compiled_scale(read_only(np.ones(2)), out, (2.0, 1))
    assert out.tolist() == [[3.0] * 3] * 2


def test_an_int_may_stand_for_a_float_or_be_one_of_numpys():
    out = np.zeros((2, 3))
    compiled_scale(np.ones(2), out, (2, np.int32(1)))
    assert out.tolist() == [[3.0] * 3] * 2


def test_a_call_keeps_no_reference_to_its_arguments():
    arguments = np.ones(2), np.zeros((2, 3)), (2.0, 1)
    counts = [sys.getrefcount(each) for each in arguments]
    for _ in range(10):
        compiled_scale(*arguments)
    assert [sys.getrefcount(each) for each in arguments] == counts


def either(a: Floats, b: Floats, is_first: bool) -> None:
    chosen = a if is_first else b
    chosen[0] = 1.0


def test_an_array_that_is_written_through_another_name_must_be_writeable():
    with pytest.raises(TypeError, match="read-only"):
        kernel(either)(np.zeros(1), read_only(np.zeros(1)), False)


def pick(values: FloatRows, rows: Ints) -> float:
    return with_width(values, 2)[rows[0], 1]


@pytest.mark.parametrize("row", [3, -1])
def test_an_index_out_of_range_names_its_line_when_bounds_are_checked(row, monkeypatch):
    monkeypatch.setenv("ECLIPTIC_CHECK_BOUNDS", "1")
    with pytest.raises(IndexError, match=f"test_kernels.py:{pick.__code__.co_firstlineno + 1}"):
        kernel(pick)(np.zeros((3, 2)), np.array([row], np.int32))


def test_a_wrong_width_raises_even_with_no_bounds_checked(monkeypatch):
    monkeypatch.setenv("ECLIPTIC_CHECK_BOUNDS", "0")
    with pytest.raises(TypeError, match="rows of 2"):
        kernel(pick)(np.zeros((3, 1)), np.zeros(1, np.int32))


def arithmetic(singles: Singles, a: int, b: int) -> tuple[float, float, int, int, float]:
    return singles[0] * singles[0], a / b, a // b, a % b, math.sqrt(-a)


compiled_arithmetic = kernel(arithmetic)


def test_arithmetic_on_float32s_is_in_64_bits():
    square, *_ = compiled_arithmetic(np.array([0.1], np.float32), 7, 0)
    assert square == float(np.float32(0.1)) * float(np.float32(0.1))


def test_arithmetic_never_raises():
    _, quotient, floor, remainder, root = compiled_arithmetic(np.ones(1, np.float32), 7, 0)
    assert (quotient, floor, remainder) == (math.inf, 0, 0)
    assert math.isnan(root)


def test_dividing_a_negative_number_rounds_down():
    _, quotient, floor, remainder, _ = compiled_arithmetic(np.ones(1, np.float32), -7, 2)
    assert (quotient, floor, remainder) == (-3.5, -4, 1)


def largest(rows: BitRows) -> int:
    return max(rows[0, 0], rows[0, 1])


@pytest.mark.parametrize("dtype", [np.uint64, np.uint32, np.uint8])
def test_a_kernel_with_several_signatures_takes_each(dtype):
    assert kernel(largest)(np.array([[3, 200]], dtype)) == 200


def misspelt(bodies: Bodies) -> float:
    return bodies[0].mas


def test_a_mistake_names_its_line():
    with pytest.raises(EngineError, match=f"py:{misspelt.__code__.co_firstlineno + 1}.*did you mean 'mass'"):
        kernel(misspelt)(np.zeros(1, BODY))


def undefined(x: float) -> float:
    return x * GRAVITY  # noqa: F821


def test_an_undefined_name_names_its_line():
    with pytest.raises(
        EngineError, match=f"py:{undefined.__code__.co_firstlineno + 1}.*'GRAVITY' is not defined"
    ):
        kernel(undefined)(1.0)


def unannotated(values: Floats, gain) -> None: ...
def bare_array(values: np.ndarray, gain: float) -> None: ...
def any_length(values: tuple[float, ...], gain: float) -> None: ...
def unknown_type(values: "Doubles", gain: float) -> None: ...  # noqa: F821


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (unannotated, "'gain' needs an annotation; a kernel takes bool, int, float, arrays such as Floats"),
        (bare_array, "'values' can't be annotated with .*ndarray.*such as Floats"),
        (any_length, r"'values' can't be annotated with tuple\[float, ...\]"),
        (unknown_type, "name 'Doubles' is not defined"),
    ],
)
def test_a_bad_annotation_names_the_function(function, message):
    place = f"test_kernels.py:{function.__code__.co_firstlineno}: in {function.__name__}, "
    with pytest.raises(EngineError, match=place + message):
        kernel(function)(np.ones(2), 2.0)


KERNELS = """
import shapes
from engine.compiler.runtime import kernel
from tuning import GAIN, offset

@kernel
def gained(x: float) -> float:
    return x * GAIN

@kernel
def shifted(x: float) -> float:
    return offset(x)

@kernel
def looked_up(rows: shapes.Rows) -> float:
    return rows[0].b + shapes.TABLE[1] + abs(-1.0)
"""
TUNING = """
from base import BASE
GAIN = BASE * 2
def offset(x, by=1.0):
    return x + by + inner()
def inner():
    return 10.0
"""
SHAPES = """
from typing import Annotated
import numpy as np
from engine.compiler.runtime.signatures import ArrayType
ROW = np.dtype([("a", "f8"), ("b", "f8")], align=True)
Rows = Annotated[np.ndarray, ArrayType(ROW, 1)]
TABLE = np.array([0.0, 100.0])
"""
RUN = """
import numpy as np, shapes, kernels
from engine.compiler.runtime.targets import host_target
every = [kernels.gained, kernels.shifted, kernels.looked_up]
stale = [each.__name__ for each in every if not each.stored(host_target(), False)]
print(*stale, kernels.gained(1), kernels.shifted(1), kernels.looked_up(np.array([(1, 2)], shapes.ROW)))
"""


@pytest.mark.parametrize(
    ("file", "old", "new", "printed"),
    [
        ("kernels.py", "x * GAIN", "x - GAIN", "gained -5.0 12.0 103.0"),
        ("base.py", "3.0", "4.0", "gained 8.0 12.0 103.0"),
        ("tuning.py", "10.0", "20.0", "shifted 6.0 22.0 103.0"),
        ("tuning.py", "by=1.0", "by=2.0", "shifted 6.0 13.0 103.0"),
        ("shapes.py", "100.0", "200.0", "looked_up 6.0 12.0 203.0"),
        ("shapes.py", '("a", "f8"), ("b", "f8")', '("b", "f8"), ("a", "f8")', "looked_up 6.0 12.0 102.0"),
        ("kernels.py", "import shapes", "import shapes\nabs = float", "looked_up 6.0 12.0 101.0"),
        ("tuning.py", "GAIN =", "# A comment moves the lines.\nGAIN =", "6.0 12.0 103.0"),
    ],
)
def test_an_edit_compiles_just_the_kernels_that_depend_on_it(file, old, new, printed, monkeypatch):
    monkeypatch.setenv("ECLIPTIC_CHECK_BOUNDS", "0")
    for name, text in {"kernels": KERNELS, "tuning": TUNING, "shapes": SHAPES, "base": "BASE = 3.0"}.items():
        write(f"{name}.py", text)
    assert run() == "gained shifted looked_up 6.0 12.0 103.0"
    write(file, Path(file).read_text().replace(old, new))
    assert run() == printed


def run(program=RUN):
    """It writes no bytecode, which Python might take as current after a quick edit."""
    return subprocess.check_output([sys.executable, "-Bc", program], text=True).strip()


PLUGIN_KERNELS = """
from __future__ import annotations
from typing import NamedTuple
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Floats
from .physics.forces import drag

class Air(NamedTuple):
    density: float

@kernel
def total_drag(speeds: Floats, air: Air) -> float:
    total = 0.0
    for speed in speeds:
        total += drag(speed) * air.density
    return total
"""
RUN_PLUGIN = """
import sys
import numpy as np
from kites.kernels import Air, total_drag
result = total_drag(np.array([1.0, 2.0]), Air(2.0))
print(result, "compiled" if "llvmlite" in sys.modules else "cached")
"""


@pytest.fixture
def plugin_package():
    """A package outside the engine, with relative imports. Its kernel has been called once."""
    write("kites/__init__.py", "")
    write("kites/kernels.py", PLUGIN_KERNELS)
    write("kites/physics/__init__.py", "")
    write(
        "kites/physics/forces.py", "from ..tuning import DRAG\ndef drag(speed): return DRAG * speed * speed"
    )
    write("kites/tuning.py", "DRAG = 0.5")
    assert run(RUN_PLUGIN) == "5.0 compiled"


def test_a_kernel_in_another_package_is_cached(plugin_package):
    assert run(RUN_PLUGIN) == "5.0 cached"


def test_a_kernel_in_another_package_is_compiled_again_after_an_edit(plugin_package):
    write("kites/tuning.py", "DRAG = 1.5")
    assert run(RUN_PLUGIN) == "15.0 compiled"


def test_a_kernel_is_compiled_again_after_a_module_that_it_used_is_renamed(plugin_package):
    Path("kites/physics/forces.py").rename("kites/physics/air.py")
    write("kites/kernels.py", PLUGIN_KERNELS.replace(".forces", ".air"))
    assert run(RUN_PLUGIN) == "5.0 compiled"


def test_a_kernel_in_a_script_sees_an_edit_to_the_scripts_global():
    for gain in (2.0, 3.0):
        write("script.py", f"GAIN = {gain}\ndef gained(x: float): return x * GAIN")
        gained = runpy.run_path("script.py")["gained"]
        assert kernel(gained)(1.0) == gain


def test_an_edit_to_a_lowering_makes_a_kernel_stale(tmp_path, monkeypatch):
    def launch_with_lowering(source):
        write("own_lowering/__init__.py", source)
        lowerings._checksum_of.cache_clear()

    monkeypatch.setenv("ECLIPTIC_CHECK_BOUNDS", "0")
    monkeypatch.setattr(lowerings, "_packages", list(lowerings._packages))
    launch_with_lowering("REPLACEMENTS = UNCHECKED_REPLACEMENTS = {}")
    monkeypatch.syspath_prepend(tmp_path)
    lowerings.register_lowering("own_lowering")
    compiled = kernel(either)
    compiled.load()
    assert compiled.stored(host_target(), checks_bounds=False)
    launch_with_lowering("REPLACEMENTS = UNCHECKED_REPLACEMENTS = dict()")
    assert not compiled.stored(host_target(), checks_bounds=False)


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_file_that_was_cut_short_is_compiled_again(share, tmp_path):
    assert kernel(largest)(np.array([[1, 2]], np.uint8)) == 2
    (file,) = (tmp_path / "cache").rglob("largest-*")
    whole = file.read_bytes()
    file.write_bytes(whole[: int(share * len(whole))])
    assert kernel(largest)(np.array([[1, 2]], np.uint8)) == 2
    assert len(file.read_bytes()) == len(whole)
