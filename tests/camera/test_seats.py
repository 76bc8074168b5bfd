"""Online, each machine shows its own player's view, and its ticks don't depend on which player that is."""

import pytest

from engine import (
    App,
    Bar,
    Boom,
    Camera,
    FirstPerson,
    FreeLook,
    Input,
    Mesh,
    Shake,
    ThirdPerson,
    Transform,
    Turntable,
    camera_view,
    pick,
    shown_players,
    switch_camera,
)
from engine.plugin import RawInput
from support import UNLIT, at, cases, close, red_ink

SIZES = ((640, 360), (300, 400))
COLORS = ("#0000ff", "#00ff00")


class Match:
    """Two machines with windows of different sizes. Each tick, both are given both seats' input."""

    def __init__(self, set_up):
        self.apps = [App(size=size, background="black", quality="low") for size in SIZES]
        self.before = [None, None]
        for seat, app in enumerate(self.apps):
            set_up(app)
            RawInput(app.world).own_seat = seat

    def step(self, ticks=1):
        for _ in range(ticks):
            now = [RawInput(app.world).take_seat_input(seat) for seat, app in enumerate(self.apps)]
            for app in self.apps:
                RawInput(app.world).give_seats(now, self.before)
                app.step()
            self.before = now


def walls(app, viewports=((0, 0, 1, 1), (0, 0, 1, 1))):
    """Each player's camera faces a wall of their own colour."""
    for player, viewport in enumerate(viewports):
        wall = Mesh("quad", COLORS[player], material=UNLIT)
        app.world.spawn(Transform((100 * player, 0, 0), scale=60), wall)
        camera = Camera(player=player, viewport=viewport)
        app.world.spawn(Transform((100 * player, 0, 5)), camera, name=f"camera {player}")


@pytest.fixture
def match():
    return Match(walls)


def play(match):
    """The two players move, drag and scroll, each in their own way."""
    for seat, app in enumerate(match.apps):
        app.input.press("wd"[seat])
        app.input.press("mouse left")
        app.input.press("mouse right")
    for _ in range(5):
        match.apps[0].input.move_mouse(7, 2, wheel=1)
        match.apps[1].input.move_mouse(-11, 5)
        match.step()


@cases("viewports", automatic=[(0, 0, 1, 1)] * 2, halves=[(0, 0, 0.5, 1), (0.5, 0, 0.5, 1)])
def test_each_window_is_filled_by_its_own_players_view(viewports):
    match = Match(lambda app: walls(app, viewports))
    for app, size, color in zip(match.apps, SIZES, [(0, 0, 255), (0, 255, 0)], strict=True):
        close(app.screenshot(size).astype(int) - color, 0, 2)


def test_a_shared_inset_shows_on_every_machine(match):
    for app, size in zip(match.apps, SIZES, strict=True):
        app.world.spawn(Transform((0, 500, 5)), Camera(viewport=(0, 0, 0.25, 0.25), order=1))
        picture = app.screenshot(size)
        assert not at(picture, (5, 5)).any()
        assert at(picture, (200, 200)).any()


def test_a_players_inset_moves_with_their_view():
    world = Match(lambda app: walls(app, [(0, 0, 0.5, 1), (0.5, 0, 0.5, 1)])).apps[1].world
    mirror = world.spawn(Camera(player=1, viewport=(0.75, 0, 0.25, 0.25), order=1))
    assert camera_view(world, mirror).rect == (150, 0, 150, 100)


def test_a_player_with_no_camera_watches_the_first(match):
    world = match.apps[1].world
    world.despawn(world.find("camera 1"))
    assert camera_view(world).camera == world.find("camera 0")


def test_each_player_glides_to_a_shared_camera_from_their_own(match):
    for app in match.apps:
        switch_camera(app.world, app.world.spawn(Transform((40, 0, 0)), Camera()), seconds=1)
    match.step(30)
    close([camera_view(app.world).position[0] for app in match.apps], [20, 70], 2)


def test_only_its_player_sees_an_item_and_at_full_scale(match):
    for app in match.apps:
        app.world.spawn(Bar(1, (400, 80), "red", radius=0, player=0))
    assert [red_ink(app, SIZES[0]).sum() for app in match.apps] == [200 * 40, 0]


def test_each_machine_shows_its_own_player(match):
    assert [shown_players(app.world) for app in match.apps] == [[0], [1]]


def test_a_frame_asks_about_this_machines_player(match):
    close(pick(match.apps[1].world, (150, 200), meshes=True).point, (100, 0, 0), 1e-6)


def answers_in_a_tick(match, ask):
    answers = []
    for app in match.apps:
        app.add_system(lambda world, dt: answers.append(ask(world)))
    match.step()
    return answers


@cases("player, size", nobody=(None, SIZES[0]), first=(0, SIZES[0]), second=(1, SIZES[1]))
def test_a_tick_sees_the_window_of_the_player_that_it_asks_about(match, player, size):
    assert (
        answers_in_a_tick(match, lambda world: camera_view(world, player=player).rect) == [(0, 0, *size)] * 2
    )


def test_a_tick_sees_a_camera_in_the_window_of_its_player(match):
    rects = answers_in_a_tick(match, lambda world: camera_view(world, world.find("camera 1")).rect)
    assert rects == [(0, 0, *SIZES[1])] * 2


def test_a_tick_picks_under_the_pointer_of_the_player_that_it_asks_about(match):
    x, y = RawInput(match.apps[1].world).pointer
    match.apps[1].input.move_mouse(150 - x, 200 - y)
    close(
        answers_in_a_tick(match, lambda world: pick(world, meshes=True, player=1).point),
        [(100, 0, 0)] * 2,
        1e-6,
    )


def test_to_hud_in_a_tick_goes_by_its_players_window(match):
    offsets = answers_in_a_tick(match, lambda world: world.resource(Input).player(1).to_hud((150, 0)))
    close(offsets, [(640 - 16, -16)] * 2)


def rigs(app):
    """Each player has one of every rig, and a marker that a tick puts under their pointer."""
    world = app.world
    walls(app)
    for player in (0, 1):
        target = world.spawn(Transform((10 * player, 0, 0)), Mesh("cube"))
        world.spawn(Camera(player=player), FreeLook(), Shake(1), name=f"free {player}")
        world.spawn(Camera(player=player), Turntable(target))
        world.spawn(Camera(player=player), Boom(target, zoom=(1, 9)))
        world.spawn(Transform((20, 0, 10 * player)), FirstPerson(player=player))
        world.spawn(Transform((30, 0, 10 * player)), ThirdPerson(player=player))
        world.spawn(Transform(), name=f"marker {player}")
    app.add_system(place_markers)


def place_markers(world, dt):
    for player in (0, 1):
        pointer = world.resource(Input).player(player).mouse_position
        _, direction = camera_view(world, player=player).screen_to_ray(pointer)
        world.get(world.find(f"marker {player}"), Transform).position = direction


def test_machines_with_other_seats_and_windows_agree():
    match = Match(rigs)
    play(match)
    assert match.apps[0].checksum() == match.apps[1].checksum()


def test_a_machine_with_no_seat_replays_the_same_ticks():
    match = Match(rigs)
    replay = App(size=(500, 100), background="black", quality="low")
    rigs(replay)
    match.apps[1].input.move_mouse(30, 40)
    match.step()
    RawInput(replay.world).give_seats(match.before, [None, None])
    replay.step()
    markers = [app.world.get(app.world.find("marker 1"), Transform) for app in (replay, match.apps[0])]
    close(markers[0].position, markers[1].position, 0)


def test_each_rig_turns_by_its_own_players_mouse():
    match = Match(lambda app: [app.world.spawn(Camera(player=player), FreeLook()) for player in (0, 1)])
    play(match)
    for app in match.apps:
        yaws = [transform.yaw for _, (transform, _) in app.world.query(Transform, FreeLook)]
        close(yaws, [-35 * 0.005, 55 * 0.005], 1e-6)


def test_a_rig_captures_only_its_own_players_mouse():
    match = Match(lambda app: app.world.spawn(Camera(player=1), FreeLook(mouse="captured")))
    match.step()
    assert [RawInput(app.world).game_captures_mouse for app in match.apps] == [False, True]
