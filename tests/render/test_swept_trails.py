"""Trails between two points, and switching a trail on and off."""

import math

import numpy as np

from engine import Animator, Mesh, Socket, Trail, Transform, node_matrix
from rigs import arm
from support import calls_in_a_picture, cases, close, stage

PIXELS_PER_METRE = 20


def blade(seconds=1.0, **fields):
    return Trail(seconds, base=(2, 0, 0), tip=(4, 0, 0), **{"color": "red", "end_color": "red", **fields})


def swing(trail, degrees_per_tick):
    """An app in which an entity with this trail turns counter-clockwise from 0, after its first tick."""
    app = stage(height=10)
    entity = app.world.spawn(trail)
    app.step()

    @app.system
    def turn(world, dt):
        world.get(entity, Transform).roll += math.radians(degrees_per_tick)

    return app, entity


def painted(app):
    """The x and y in metres of each red pixel."""
    rows, columns = np.nonzero(app.screenshot()[..., 0] > 127)
    return (columns - 99.5) / PIXELS_PER_METRE, (99.5 - rows) / PIXELS_PER_METRE


def swept_angles(app):
    x, y = painted(app)
    angles = np.degrees(np.arctan2(y, x))
    return angles.min(), angles.max()


def test_a_swing_of_four_ticks_is_a_round_arc():
    app, _ = swing(blade(0.4), 40)
    app.step(4)
    x, y = painted(app)
    radii = np.hypot(x, y)
    close([radii.min(), radii.max()], [2, 4], 0.1)
    # Straight edges would cover 8% less.
    close(len(x) / PIXELS_PER_METRE**2 / (math.radians(160) / 2 * (4**2 - 2**2)), 1, 0.02)


def test_it_covers_its_last_seconds():
    app, _ = swing(blade(0.125), 10)
    app.step(15)
    close(swept_angles(app), [75, 150], 1)


def test_between_ticks_it_ends_where_the_entity_is_drawn():
    app, entity = swing(blade(), 30)
    app.advance(3.5 / 60)
    x, y, _, _ = app.world.drawn_matrix(entity)[0]
    close(swept_angles(app)[1], math.degrees(math.atan2(y, x)), 1)


def test_it_fades_toward_its_tail():
    app, _ = swing(blade(10 / 60, end_color="#ff000000"), 18)
    app.step(10)
    close(app.screenshot()[40, 100, 0], 128, 4)  # halfway along


@cases(
    "trail",
    swept=lambda: blade(emitting=False),
    facing=lambda: Trail(
        1, end_width=0.2, base=(3, 0, 0), tip=(3, 0, 0), color="red", end_color="red", emitting=False
    ),
)
def test_it_is_laid_only_while_it_is_emitting(trail):
    app, entity = swing(trail(), 10)
    for emitting, ticks in (False, 3), (True, 7), (False, 5):
        app.world.get(entity, Trail).emitting = emitting
        app.step(ticks)
    close(swept_angles(app), [30, 100], 1.5)


def test_one_that_never_emits_takes_no_draw_call():
    app, _ = swing(blade(emitting=False), 10)
    app.step(5)
    app.screenshot()
    assert app.stats.draw_calls == 0


def test_a_teleport_cuts_it():
    app, entity = swing(blade(), 10)
    app.step(6)
    app.world.teleport(entity, (0, -1, 0))
    app.step(4)
    x, y = painted(app)
    assert np.degrees(np.arctan2(y + 1, x)).min() > 59


def test_a_restore_brings_it_back():
    app, _ = swing(blade(), 10)
    app.step(6)
    snapshot = app.snapshot()
    before = app.screenshot()
    app.step(6)
    app.restore(snapshot)
    close(app.screenshot(), before)


def test_it_follows_a_socket_on_a_moving_animated_parent():
    app = stage(height=10)
    world = app.world
    figure = world.spawn(Mesh(arm(), visible=False), Animator("Bend", speed=3))
    trail = Trail(1, base=(0, 0, 0), tip=(0, 1, 0), color="red", end_color="red")
    world.spawn(Socket("hand"), trail, parent=figure)
    app.add_system(lambda world, dt: world.get(figure, Transform).move((-6 * dt, 0, 0)))
    app.step(15)
    tip = np.array([0, 1, 0, 1]) @ node_matrix(world, figure, "hand")
    x, y = painted(app)
    close([x.min(), y[x.argmin()]], tip[:2], 0.15)


def test_one_that_is_off_and_faded_costs_next_to_nothing():
    off, entity = swing(blade(0.1), 10)
    off.step(5)
    off.world.get(entity, Trail).emitting = False
    off.step(10)
    bare, _ = swing(Transform(), 10)
    assert calls_in_a_picture(off) < calls_in_a_picture(bare) + 50
