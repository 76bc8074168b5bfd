"""The `colony` sample, played for a while with few ants."""

import numpy as np
import pytest

from engine import App, Transform, camera_view, terrain_height
from game.colony import game, rules
from game.colony.state import BLUE, CRUMBS_FOR_AN_EGG, CRUMBS_IN_A_PILE, RED, Ant, Colonies, Pile

COUNT = 400


def new_game(count=COUNT):
    app = App()
    game.setup(app, count)
    return app


@pytest.fixture(scope="module")
def played():
    app = new_game()
    app.step(1500)
    return app.world


def test_the_score_agrees_with_a_count_of_the_ants(played):
    with played.columns(Ant) as (ants,):
        assert played.resource(Colonies).ants.tolist() == np.bincount(ants.team).tolist()


def test_both_colonies_forage_and_fight(played):
    colonies = played.resource(Colonies)
    assert colonies.losses.all()
    assert colonies.scent[BLUE].max() > 0.5 < colonies.scent[RED].max()


def test_no_crumb_is_made_from_nothing(played):
    """Some are lost with the ants that carry them."""
    colonies = played.resource(Colonies)
    with played.columns(Pile) as (piles,), played.columns(Ant) as (ants,):
        replacements = np.count_nonzero(piles.entities > played.find("trails"))  # the last thing set up
        taken = (game.PILES + replacements) * CRUMBS_IN_A_PILE - piles.crumbs.sum()
        hatched = (colonies.ants + colonies.losses - COUNT).sum()
        found = ants.crumbs.sum() + colonies.crumbs.sum() + hatched * CRUMBS_FOR_AN_EGG
        assert ants.crumbs.max() == 1
    assert hatched > 0
    assert 0 <= taken - found <= colonies.losses.sum()


def test_ants_keep_to_the_ground(played):
    with played.columns(Transform, Ant) as (poses, _):
        ground = terrain_height(played, played.find("land"), poses.position)
        assert poses.position[:, 1] == pytest.approx(ground)


def test_the_mouse_draws_scent_and_drops_food_where_it_points():
    app = new_game(1)
    world = app.world
    app.step(60)
    place = np.array((30.0, 0.0, 50.0))
    place[1] = terrain_height(world, world.find("land"), place)
    app.input.move_mouse(*np.subtract(camera_view(world).world_to_screen(place), app.input.mouse_position))
    app.step()
    app.input.press("mouse left")
    app.input.press("mouse right")
    app.step()
    assert world.resource(Colonies).scent[BLUE][rules.cell_of(place)] > 10
    _, (newest, _) = world.query(Transform, Pile)[-1]
    assert newest.position == pytest.approx(place, abs=0.5)


def test_a_saved_game_goes_on_alike(tmp_path):
    app = new_game(100)
    app.step(400)
    app.save_game(tmp_path / "colony.save")
    loaded = new_game(100)
    loaded.load_game(tmp_path / "colony.save")
    for each in (app, loaded):
        each.step(200)
    assert loaded.checksum() == app.checksum()
