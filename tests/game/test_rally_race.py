"""`rally` for several players, at one machine and online."""

import numpy as np
import pytest

from driver import keys_for
from engine import App, EngineError, Transform, Vehicle, shown_players, spline_length
from game.rally import game
from game.rally.cars import Driver, put_on_road
from game.rally.race import Race, standings
from support import place, write

COUNTDOWN_TICKS = 181
PAD = {
    "w": "pad right trigger",
    "s": "pad left trigger",
    "a": "pad left stick left",
    "d": "pad left stick right",
}


def cars(world):
    return {driver.player: car for car, (driver,) in world.query(Driver)}


def driver_of(world, player):
    return world.get(cars(world)[player], Driver)


def order(world):
    return [driver.player for driver in standings(world)]


def start(app, players):
    """A race that has just begun."""
    game.setup(app, players)
    app.world.resource(Race).seconds = -0.01
    app.step(2)


def move_to(world, player, metres, laps=0):
    driver = driver_of(world, player)
    driver.metres = metres
    driver.laps = laps
    put_on_road(world, cars(world)[player])


def cross_the_line(app, player, laps):
    """Drive over it from two metres away, with so many laps done."""
    move_to(app.world, player, spline_length(app.world, app.world.find("track")) - 2, laps)
    app.input.press("pad right trigger", player=player)
    app.step(60)
    app.input.release("pad right trigger", player=player)


def test_nobody_moves_until_the_countdown_ends(app, world):
    game.setup(app, 2)
    app.input.press("w")
    app.step(COUNTDOWN_TICKS - 5)
    assert driver_of(world, 0).metres == pytest.approx(-6, abs=0.2)
    app.step(90)
    assert driver_of(world, 0).metres > -2


@pytest.mark.parametrize(("player", "key"), [(0, "w"), (1, "i"), (2, "[8]"), (3, "t")])
def test_each_player_has_their_own_keys(app, world, player, key):
    start(app, 4)
    for sharer in range(4):
        app.input.press(key, player=sharer)
    app.step()
    throttles = [world.get(car, Vehicle).throttle for car in cars(world).values()]
    assert throttles == np.eye(4)[player].tolist()


def test_a_reset_moves_only_that_players_car(app, world):
    start(app, 2)
    homes = {player: place(world, car) for player, car in cars(world).items()}
    for player, car in cars(world).items():
        world.teleport(car, homes[player] + (0, 30, 0))
    app.input.press("pad y", player=1)
    app.step()
    assert place(world, cars(world)[0])[1] > homes[0][1] + 25
    assert np.linalg.norm(place(world, cars(world)[1]) - homes[1]) < 1


def test_one_car_pushes_another(app, world):
    start(app, 2)
    driver_of(world, 1).lane = driver_of(world, 0).lane
    move_to(world, 1, 2)
    app.input.press("w")
    app.step(120)
    assert driver_of(world, 1).metres > 2.3
    assert driver_of(world, 0).metres < driver_of(world, 1).metres - 3


def test_places_go_by_laps_and_then_by_metres(app, world):
    start(app, 3)
    move_to(world, 0, 50)
    move_to(world, 1, 20, laps=1)
    move_to(world, 2, 70)
    app.step()
    assert order(world) == [1, 2, 0]


def test_the_race_ends_when_everyone_is_home(app, world):
    start(app, 2)
    cross_the_line(app, 1, laps=2)
    assert not world.resource(Race).is_over
    cross_the_line(app, 0, laps=2)
    assert world.resource(Race).is_over
    assert order(world) == [1, 0]


def test_the_others_have_twenty_seconds_after_the_winner(app, world):
    start(app, 2)
    cross_the_line(app, 1, laps=2)
    assert world.resource(Race).ends_at == pytest.approx(driver_of(world, 1).finished_in + 20)


@pytest.mark.parametrize("is_over", [False, True])
def test_any_player_may_ask_for_a_rematch_once_it_is_over(app, world, is_over):
    start(app, 2)
    move_to(world, 0, 50, laps=1)
    if is_over:
        world.resource(Race).ends_at = 0
    app.input.press("pad x", player=1)
    app.step()
    assert (world.resource(Race).seconds < 0) == is_over
    assert driver_of(world, 0).laps == (0 if is_over else 1)


def test_a_player_who_leaves_comes_back_to_where_they_were(app, world):
    start(app, 2)
    entities = len(world)
    move_to(world, 1, 50, laps=1)
    app.input.assign(1)
    app.step(2)
    assert shown_players(world) == order(world) == [0]
    app.input.assign(1, "keyboard")
    app.step(2)
    assert driver_of(world, 1).laps == 1
    assert driver_of(world, 1).metres == pytest.approx(50, abs=0.5)
    assert len(world) == entities


def test_a_late_player_starts_behind_the_last_car(app, world):
    start(app, 2)
    move_to(world, 0, 70, laps=2)
    move_to(world, 1, 50, laps=1)
    app.input.assign(2, "keyboard")
    app.step(2)
    assert order(world) == [0, 1, 2]
    assert 4 < np.linalg.norm(place(world, cars(world)[2]) - place(world, cars(world)[1])) < 12


def test_the_part_of_a_lap_that_a_late_player_drives_is_no_lap_time(app, world):
    start(app, 2)
    move_to(world, 0, 70)
    move_to(world, 1, 50)
    app.input.assign(2, "keyboard")
    app.step(2)
    cross_the_line(app, 2, laps=0)
    assert driver_of(world, 2).laps == 1
    assert driver_of(world, 2).times == ()


def press_in_menu(app, *keys):
    for key in keys:
        app.input.press(key)
        app.advance(1 / 60)
        app.input.release(key)
        app.advance(1 / 60)


def test_the_menu_turns_the_time_trial_into_a_race_and_back(app, world):
    game.setup(app)
    press_in_menu(app, "escape", "down", "down", "right")
    assert shown_players(world) == [0, 1]
    assert not world.resource(Race).is_trial
    press_in_menu(app, "left")
    assert shown_players(world) == [0]
    assert world.resource(Race).is_trial


def test_a_race_that_was_chosen_in_the_menu_replays(tmp_path):
    with App() as app:
        game.setup(app)
        app.record(tmp_path / "race.rec")
        press_in_menu(app, "escape", "down", "down", "right", "escape")
        app.step(10)
        ticks = app.tick
        expected = app.checksum()
    with App() as app:
        game.setup(app)
        app.replay(tmp_path / "race.rec")
        app.step(ticks)
        assert app.checksum() == expected


def test_an_input_script_leaves_every_player_in_the_race(app, world):
    game.setup(app, 3)
    app.input.play_script(write("keys.toml", 'hold = [{ ticks = [0, 9], keys = ["w"] }]'))
    app.step(5)
    assert sorted(order(world)) == [0, 1, 2]


def test_five_players_are_refused(app):
    with pytest.raises(EngineError, match="1 to 4 players, not 5"):
        game.setup(app, 5)


@pytest.mark.long
def test_two_who_follow_the_road_both_finish_a_lap(app, world):
    start(app, 2)
    move_to(world, 0, -6, laps=2)
    move_to(world, 1, -6, laps=2)
    while not world.resource(Race).is_over:
        for _, (driver, pose, vehicle) in world.query(Driver, Transform, Vehicle):
            pace = 1 - 0.1 * driver.player
            keys = keys_for(world, driver.metres, pose.position, pose.forward, vehicle.speed, pace)
            for key, is_down in keys.items():
                app.input.press(PAD[key], float(is_down), player=driver.player)
        app.step()
        assert app.tick < 4000
    assert all(25 < driver.finished_in < 50 for driver in standings(world))
