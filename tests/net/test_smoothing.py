"""What a rollback moves glides there, in the picture alone."""

import numpy as np
import pytest
from guessing import Guesser, at_ticks

from engine import App, Camera, DirectionalLight, Mesh, PointLight, Text, Transform, camera_view
from support import close


@pytest.fixture
def guesser():
    return Guesser(App(background="black"))


def shown_x(guesser, entity):
    return guesser.app.world.drawn_matrix(entity)[3, 0]


def mispredict(guesser, action):
    """Play six ticks, and then learn that the second of them did this."""
    at_ticks(guesser, action, corrected=[1])
    guesser.play(6)
    guesser.correct()


def shove(entity, metres=1.0):
    return lambda world: world.get(entity, Transform).move((metres, 0, 0), "world")


def test_it_glides_from_where_it_was_shown_in_about_a_tenth_of_a_second(guesser):
    entity = guesser.app.world.spawn(Transform())
    mispredict(guesser, shove(entity))
    path = []
    for _ in range(10):
        path.append(shown_x(guesser, entity))
        guesser.play(1)
    assert path[0] == 0
    assert 0 <= np.diff(path).min() <= np.diff(path).max() < 0.3
    assert path[2] < 0.6 < 0.95 < path[6] < path[-1] == 1


def test_a_turn_glides_too(guesser):
    world = guesser.app.world
    entity = world.spawn(Transform(rotation={"pitch": 0.7}, scale=(1, 2, 3)))
    before = world.drawn_matrix(entity)
    mispredict(guesser, lambda world: world.get(entity, Transform).turn((0, 1, 0), 1.0, "world"))
    close(world.drawn_matrix(entity), before)
    guesser.play(10)
    close(world.drawn_matrix(entity), world.get(entity, Transform).matrix)


def test_a_second_correction_goes_on_from_where_the_first_had_got_to(guesser):
    world = guesser.app.world
    entity = world.spawn(Transform())
    mispredict(guesser, shove(entity))
    guesser.play(2)
    before = world.drawn_matrix(entity)
    at_ticks(guesser, lambda world: world.get(entity, Transform).move((0, 1, 0)), corrected=[7])
    guesser.roll_back(6)
    close(world.drawn_matrix(entity), before)


def test_rollbacks_that_change_nothing_do_not_prolong_it(guesser):
    entity = guesser.app.world.spawn(Transform())
    mispredict(guesser, shove(entity))
    for _ in range(8):
        guesser.play(1)
        guesser.roll_back()
    assert shown_x(guesser, entity) == 1


def test_an_entity_that_the_rollback_spawns_again_glides(guesser):
    def fire(world):
        world.spawn(Transform((1 if guesser.is_corrected else 0.5, 0, 0)), name="shot")

    at_ticks(guesser, fire, [2], [2])
    guesser.play(6)
    guesser.correct()
    assert shown_x(guesser, guesser.app.world.find("shot")) == 0.5


def test_a_teleport_snaps(guesser):
    entity = guesser.app.world.spawn(Transform())
    mispredict(guesser, lambda world: world.teleport(entity, (1, 0, 0)))
    assert shown_x(guesser, entity) == 1


def test_a_teleport_ends_a_glide(guesser):
    entity = guesser.app.world.spawn(Transform())
    at_ticks(guesser, lambda world: world.teleport(entity, (2, 0, 0)), corrected=[6])
    mispredict(guesser, shove(entity))
    guesser.play(1)
    assert shown_x(guesser, entity) == 2


def test_a_very_large_error_snaps(guesser):
    entity = guesser.app.world.spawn(Transform())
    mispredict(guesser, shove(entity, 30))
    assert shown_x(guesser, entity) == 30


def test_a_new_parent_snaps(guesser):
    world = guesser.app.world
    parent = world.spawn(Transform((1, 0, 0)))
    entity = world.spawn(Transform((2, 0, 0)))
    mispredict(guesser, lambda world: world.set_parent(entity, parent))
    assert shown_x(guesser, entity) == world.get(entity, Transform).world_position[0]


def test_a_tick_sees_the_true_place(guesser):
    camera = guesser.app.world.spawn(Camera())
    seen = []
    at_ticks(guesser, lambda world: seen.append(camera_view(world).position[0]), corrected=[6])
    mispredict(guesser, shove(camera))
    guesser.play(1)
    assert camera_view(guesser.app.world).position[0] < 0.5
    assert seen == [1]


def staged(app):
    """A figure that carries a hat, a lamp and a label, with its shadow on a floor."""
    world = app.world
    world.spawn(Camera(), Transform((0, 4, 6), {"pitch": -0.55}))
    world.spawn(DirectionalLight(shadows=True), Transform(rotation={"pitch": -0.8, "yaw": 0.7}))
    world.spawn(Mesh("cube"), Transform((0, -1, 0), scale=(12, 1, 12)))
    figure = world.spawn(Mesh("cube", color="red"), Transform((-1, 0, 0)))
    world.spawn(Mesh("sphere", color="blue"), Transform((0, 1, 0)), parent=figure)
    world.spawn(PointLight(color="lime"), Transform((0, 0, 1)), parent=figure)
    world.spawn(Text("P2", follow=figure))
    return figure


def test_the_whole_picture_glides_and_no_checksum_knows(guesser):
    app = guesser.app
    figure = staged(app)
    at_ticks(guesser, shove(figure, 2), corrected=[1])
    guesser.play(6)
    guessed = app.screenshot((160, 90)).astype(int)
    guesser.correct()
    assert np.abs(app.screenshot((160, 90)) - guessed).max() <= 1

    plain = App(background="black")
    staged(plain)
    plain.add_system(lambda world, dt: shove(figure, 2)(world), when=lambda world: world.tick == 1)
    plain.step(6)
    assert app.checksum() == plain.checksum()
    guesser.play(10)
    assert np.abs(app.screenshot((160, 90)).astype(int) - plain.screenshot((160, 90))).max() <= 1
