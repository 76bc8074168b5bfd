"""Compiled and uncompiled runs give the same bits."""

import math
import re
import textwrap

import made_up
import made_up_rules
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rules
from engine import Transform, maths
from rules import Ball, Burst, Hop
from support import DATA, close, ecliptic, write


def played(function, seed, *, compiled, count=40):
    """Every entity's components and every event, as texts, after four ticks of a system."""
    app = rules.populated(seed, count)
    events = []
    app.each(function, compiled=compiled)
    app.add_system(lambda world, dt: events.extend(map(repr, world.events(Burst) + world.events(Hop))))
    before = app.checksum()
    app.step(4)
    assert app.checksum() != before
    components = [repr(app.world.components(entity)) for entity in app.world.entities()]
    without_addresses = [re.sub(r"0x\w+", "", text) for text in components]
    return without_addresses, events


@pytest.mark.parametrize("function", rules.ALL)
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_both_ways_agree(function, seed):
    assert played(function, seed, compiled=True) == played(function, seed, compiled=False)


# These strategies write the source of a random function, from expressions up to statements.
NUMBERS = st.sampled_from(
    ["a", "b", "n", "v[0]", "v[n % 3]", "ball.bounce", "ball.hits", "2", "-3", "0.5", "0"]
)
FLOATS = st.recursive(
    NUMBERS,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
        st.builds("({} {} (1.5 + abs({})))".format, inner, st.sampled_from(["/", "//", "%"]), inner),
        st.builds(
            "({} if {} {} {} else {})".format, inner, inner, st.sampled_from(["<", "==", ">="]), inner, inner
        ),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max", "math.copysign"]), inner, inner),
        st.builds("{}({})".format, st.sampled_from(["-", "abs", "float", "math.floor", "round"]), inner),
        st.builds("maths.dot(v, w * {})".format, inner),
    ),
    max_leaves=5,
)
VECTORS = st.one_of(
    st.sampled_from(["v", "w", "ball.velocity", "transform.position", "w.copy()", "maths.cross(v, w)", "-v"]),
    st.builds(
        "({} {} {})".format, st.sampled_from(["v", "w", "ball.velocity"]), st.sampled_from("+-*"), FLOATS
    ),
    st.builds("np.array((float({}), 1.0, a))".format, FLOATS),
)
ASSIGNMENTS = st.one_of(
    st.builds(
        "{} {} ({}) % 9.5".format,
        st.sampled_from(["a", "b", "v[1]", "w[n % 3]", "ball.bounce"]),
        st.sampled_from(["=", "+=", "-="]),
        FLOATS,
    ),
    st.builds(
        "{} {} {}".format,
        st.sampled_from(["v", "w", "ball.velocity", "transform.position"]),
        st.sampled_from(["=", "+=", "-="]),
        VECTORS,
    ),
    st.sampled_from(["v, w = w, v", "n += 1", "v %= 3.0", "w %= 3.0"]),
)


def block(header, statements):
    return header + "\n" + textwrap.indent("\n".join(statements), "    ")


STATEMENTS = st.recursive(
    ASSIGNMENTS,
    lambda inner: st.builds(
        block,
        st.builds("if {} > {}:".format, FLOATS, FLOATS)
        | st.sampled_from(["for _ in range(n % 3):", "for a in (0.5, b):"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=5,
)


@settings(max_examples=40)
@given(st.lists(STATEMENTS, min_size=2, max_size=6))
def test_made_up_functions_agree(statements):
    start = "a, b, n, v, w = ball.bounce, 1.5, ball.hits, ball.velocity, transform.position * 2"
    end = "ball.spot, ball.velocity, transform.position = (a, b + n), (v + w) % 5, transform.position % 5"
    names = {"Ball": Ball, "Transform": Transform, "np": np, "math": math, "maths": maths}
    exec(block("def made(transform: Transform, ball: Ball):", [start, *statements, end]), names)
    made = names["made"]
    assert played(made, 1, compiled=True, count=12) == played(made, 1, compiled=False, count=12)


@pytest.mark.parametrize("first", range(0, 80, 20))
def test_made_up_functions_of_every_kind_give_pythons_result_or_are_refused(first):
    verdicts = [made_up.verdict(made_up.source_of(seed)) for seed in range(first, first + 20)]
    assert [each for each in verdicts if each not in ("same", "both raise", "refused")] == []
    assert verdicts.count("same") >= 15


@pytest.mark.parametrize("number", range(7))
def test_a_made_up_function_that_once_differed_gives_pythons_result(number):
    body = (DATA / "once_differed.txt").read_text().split("\n\n")[number]
    assert made_up.verdict(f"{made_up.START}{body}\n{made_up.END}") == "same"


@pytest.mark.parametrize("seed", range(10))
def test_a_made_up_rule_leaves_pythons_world_on_any_number_of_threads(seed):
    assert made_up_rules.verdict(made_up_rules.trial_of(seed)) == "same"


def test_a_fall_matches_its_formula(app, world):
    ball = world.spawn(Transform((0, 100, 0)), Ball((2, 0, 0)))
    app.each(rules.fall)
    app.step(60)
    close(world.get(ball, Transform).position, (2, 100 - 9.81 * 61 / 120, 0))


def test_angles_agree_but_for_the_last_bits():
    def steer(transform: Transform, ball: Ball):
        transform.yaw += math.sin(ball.bounce)
        ball.spot = transform.pitch, transform.roll + math.hypot(ball.bounce, 2)

    spots = []
    for compiled in (True, False):
        app = rules.populated()
        app.each(steer, compiled=compiled)
        app.step(3)
        spots.append([ball.spot for _, (ball,) in app.world.query(Ball)])
    close(*spots, 1e-12)


@pytest.mark.long
def test_the_thread_count_changes_nothing(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", rules.__file__.removesuffix("rules.py"))
    write("empty.toml", "[entities]")
    write(
        "many.py",
        """
from rules import *
def plugin(app):
    places = app.world.random.uniform(0, 70, (45_000, 3))
    app.world.spawn_many(45_000, Transform.many(position=places), Ball())
    app.world.add_resource(Rules())
    for rule in (chance, fall, neighbours, orders):
        app.each(rule)
""",
    )
    checksums = []
    for threads in ("1", "5"):
        run = ecliptic("run", "empty.toml", "--plugin", "many.py", "--ticks", "2", ECLIPTIC_THREADS=threads)
        checksums.append(next(line for line in run.stdout.splitlines() if "checksum" in line))
    assert checksums[0] == checksums[1]
