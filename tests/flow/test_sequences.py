"""Tweens that follow one another, take over from one another, or turn far."""

import math
from dataclasses import dataclass

import pytest

from engine import Agent, App, Collider, Mesh, Transform, bake_navigation, maths, tween
from support import cases, place


@dataclass
class Reached:
    number: int


def turning(app, entity, ticks):
    """Run some ticks, and return the sum of the radians that the entity turns in each."""
    transform = app.world.get(entity, Transform)
    total = 0
    for _ in range(ticks):
        before = transform.rotation.copy()
        app.step()
        total += 2 * math.acos(min(abs(before @ transform.rotation), 1))
    return total


@cases("seconds", control=0.1, between_ticks=0.12, within_a_tick=0.004)
def test_each_tween_of_a_sequence_sends_its_event(app, seconds):
    """Each is delayed by the length of those before it, which is how the manual makes a sequence."""
    world = app.world
    reached = []
    piece = world.spawn(Transform())
    for i in range(3):
        tween(
            world,
            piece,
            Transform,
            position=(i + 1, 0, 0),
            seconds=seconds,
            delay=i * seconds,
            then=Reached(i),
        )
    app.add_system(lambda world, dt: reached.extend(each.number for each in world.events(Reached)))
    app.step(60)
    assert reached == [0, 1, 2]


@cases("field", control="roll", somersault="pitch")
def test_a_tween_of_an_angle_makes_one_smooth_turn(app, field):
    """It doesn't flicker between two poses in every tick once it is past the vertical."""
    acrobat = app.world.spawn(Transform())
    tween(app.world, acrobat, Transform, {field: math.tau}, seconds=1)
    assert turning(app, acrobat, 60) == pytest.approx(math.tau, abs=0.05)


@cases("quarters", control=2, past_half_a_turn=4)
def test_a_sequence_of_quarter_turns_turns_by_so_many_quarters(app, quarters):
    dial = app.world.spawn(Transform())
    for i in range(quarters):
        tween(app.world, dial, Transform, yaw=(i + 1) * math.pi / 2, seconds=0.25, delay=0.25 * i)
    assert turning(app, dial, 70) == pytest.approx(quarters * math.pi / 2, abs=0.05)


def test_a_dial_that_is_turned_click_by_click_goes_on_round(app):
    dial = app.world.spawn(Transform())
    for click in range(1, 7):
        tween(app.world, dial, Transform, yaw=click * math.pi / 2, seconds=0.1)
        assert turning(app, dial, 20) == pytest.approx(math.pi / 2, abs=0.01)


@cases("goal", whole_turns=lambda now: math.tau, from_what_it_reads=lambda now: now + math.tau)
def test_a_spin_can_be_asked_for_again(app, goal):
    top = app.world.spawn(Transform())
    for _ in range(3):
        tween(app.world, top, Transform, yaw=goal(app.world.get(top, Transform).yaw), seconds=0.2)
        assert turning(app, top, 20) == pytest.approx(math.tau, abs=0.01)


def test_a_somersault_with_a_twist_goes_on_through_a_save(app):
    diver = app.world.spawn(Transform())
    tween(app.world, diver, Transform, pitch=math.tau, yaw=math.pi, seconds=1)
    app.step(30)
    app.save_game("dive.save")
    with App() as later:
        later.load_game("dive.save")
        later.step(10)
        expected = maths.yaw_pitch_roll(math.pi * 2 / 3, math.tau * 2 / 3)
        assert abs(later.world.get(diver, Transform).rotation @ expected) == pytest.approx(1)


def test_a_tween_of_no_seconds_stops_one_that_is_still_waiting(app):
    door = app.world.spawn(Transform())
    tween(app.world, door, Transform, position=(0, 3, 0), seconds=0.1, delay=0.5)
    app.step(5)
    tween(app.world, door, Transform, position=(0, 0, 0), seconds=0)
    app.step(60)
    assert place(app.world, door).tolist() == [0, 0, 0]


def test_a_tween_starts_from_where_one_of_no_seconds_has_just_put_it(app):
    door = app.world.spawn(Transform())
    tween(app.world, door, Transform, position=(0, 4, 0), seconds=0)
    tween(app.world, door, Transform, position=(0, 0, 0), seconds=1)
    app.step(15)
    assert place(app.world, door) == pytest.approx((0, 3, 0))


def test_a_tween_of_the_rotation_takes_over_from_one_of_an_angle(app):
    dial = app.world.spawn(Transform())
    tween(app.world, dial, Transform, yaw=3, seconds=2)
    app.step(10)
    tween(app.world, dial, Transform, rotation=(0, 0, 0, 1), seconds=0.1)
    app.step(30)
    assert app.world.get(dial, Transform).yaw == 0


def test_a_field_that_holds_no_number_yet_goes_straight_to_its_goal(app):
    app.world.spawn(Transform(scale=20), Mesh("plane"), Collider())
    bake_navigation(app.world)
    guard = app.world.spawn(Transform(), Agent())
    tween(app.world, guard, Agent, destination=(5, 0, 5), seconds=1)
    app.step(3)
    assert app.world.get(guard, Agent).destination.tolist() == [5, 0, 5]
