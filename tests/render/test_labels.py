"""The order of HUD items, and those that follow an entity: shrinking, and hiding behind walls."""

import numpy as np
import pytest

from engine import Bar, Camera, Mesh, Text, Transform
from support import cases, red_ink, stage

SIZE = (320, 180)
BAR = (160, 80)
"""At that size, it is 40 by 20 pixels."""


def add_bar(app, position, color="red", **settings):
    entity = app.world.spawn(Transform(position))
    app.world.add(entity, Bar(size=BAR, color=color, radius=0, follow=entity, **settings))
    return entity


def red_pixels(app):
    return red_ink(app, SIZE).sum()


def add_wall(app, position=(0, 0, 2), scale=(2, 2, 0.1), **settings):
    return app.world.spawn(Transform(position, scale=scale), Mesh("cube", "blue"), **settings)


def test_a_bar_can_have_square_corners():
    app = stage()
    add_bar(app, (0, 0, 0))
    assert red_pixels(app) == 40 * 20


def test_a_higher_order_draws_over_a_later_entity():
    app = stage()
    red = Bar(size=BAR, color="red", radius=0)
    app.world.spawn(red)
    app.world.spawn(Bar(size=BAR, color="blue", radius=0))
    assert red_pixels(app) == 0
    red.order = 1
    assert red_pixels(app) == 40 * 20


@cases("order, pixels", same=(0, 40 * 20), higher=(1, 0))
def test_the_nearer_follower_is_on_top_unless_the_other_has_a_higher_order(order, pixels):
    app = stage()
    add_bar(app, (0, 0, 0))
    add_bar(app, (0, 0, -5), "blue", order=order)
    assert red_pixels(app) == pixels


@cases("z, pixels", nearer=(2, 40 * 20), twice_as_far=(-5, 20 * 10))
def test_a_bar_shrinks_past_its_distance(z, pixels):
    app = stage()
    add_bar(app, (0, 0, z), shrink_beyond=5)
    assert red_pixels(app) == pixels


def test_text_at_half_its_size_has_a_quarter_of_the_ink():
    def ink(z):
        app = stage()
        entity = app.world.spawn(Transform((0, 0, z)))
        app.world.spawn(Text("Goblin", 90, "#7f0000", follow=entity, shrink_beyond=5))
        return app.screenshot(SIZE)[..., 0].sum(dtype=float)

    assert ink(-5) == pytest.approx(ink(0) / 4, rel=0.05)


@cases("quality", no_msaa="low", msaa="medium")
def test_a_bar_hides_while_a_wall_is_in_front(quality):
    app = stage(quality=quality)
    add_bar(app, (0, 0, 0), occluded_opacity=0)
    wall = add_wall(app)
    assert red_pixels(app) == 0
    app.world.get(wall, Transform).position = (0, 0, -1)
    assert red_pixels(app) == 40 * 20


def test_a_covered_bar_fades_as_a_whole():
    app = stage()
    add_bar(app, (0, 0, 0), occluded_opacity=0.5, background="#00000000")
    add_wall(app, scale=(0.2, 0.2, 0.1))
    reds = app.screenshot(SIZE)[70:80, 140:180, 0]
    assert np.abs(reds - 127.5).max() < 2


def test_other_items_show_through_walls():
    app = stage()
    add_bar(app, (0, 0, 0))
    add_bar(app, (0, 0, 1), "lime", occluded_opacity=0)
    add_wall(app)
    assert red_pixels(app) == 40 * 20


def test_an_entitys_own_mesh_and_its_childrens_do_not_hide_its_bar():
    app = stage()
    entity = add_bar(app, (0, 0, 0), occluded_opacity=0)
    app.world.add(entity, Mesh("cube", "blue"))
    assert red_pixels(app) == 40 * 20
    add_wall(app, parent=app.world.spawn(Transform(), parent=entity))
    assert red_pixels(app) == 40 * 20


def test_each_half_of_a_split_screen_has_its_own_walls():
    app = stage(viewport=(0, 0, 0.5, 1))
    app.world.spawn(Transform((0, 0, 1.5)), Camera(viewport=(0.5, 0, 0.5, 1)))
    add_bar(app, (0, 0, 0), occluded_opacity=0)
    add_wall(app)
    ink = red_ink(app, SIZE)
    assert not ink[:, :160].any()
    assert ink[:, 160:].sum() == 40 * 20


def test_a_thousand_bars_that_hide_and_shrink_take_no_more_draws_than_one():
    app = stage()
    add_wall(app)
    draws = []
    for count in 1, 999:
        for number in range(count):
            add_bar(app, (number / 500, 0, -number / 50), occluded_opacity=0, shrink_beyond=5)
        app.screenshot(SIZE)
        draws.append(app.stats.draw_calls)
    assert draws[0] == draws[1]
