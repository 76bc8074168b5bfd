"""Each player's own camera and HUD on one screen: splitting it, switching, and cut-scenes."""

import numpy as np
import pytest

from engine import (
    App,
    Bar,
    Camera,
    Cutscene,
    EngineError,
    FirstPerson,
    FreeLook,
    Gizmos,
    Mesh,
    Step,
    Text,
    ThirdPerson,
    Transform,
    camera_view,
    current_cutscene,
    pick,
    shown_players,
    switch_camera,
)
from support import UNLIT, at, cases, close, red_ink

SIZE = (640, 360)
COLORS = ("#0000ff", "#00ff00", "#00ffff", "#ffffff")
BLUE = (0, 0, 255)
GREEN = (0, 255, 0)


@pytest.fixture
def app():
    return App(size=SIZE, background="black", quality="low")


def add_cameras(world, count, **lens):
    """A camera for each player, 100 metres apart, and each in front of a wall of its own colour."""
    cameras = []
    for player in range(count):
        world.spawn(Transform((100 * player, 0, 0), scale=60), Mesh("quad", COLORS[player], material=UNLIT))
        cameras.append(world.spawn(Transform((100 * player, 0, 5)), Camera(player=player, **lens)))
    return cameras


def x_seen_by(world, player):
    return camera_view(world, player=player).position[0]


def red_box(app):
    rows, columns = red_ink(app, SIZE).nonzero()
    return columns.min(), rows.min(), columns.max() + 1 - columns.min(), rows.max() + 1 - rows.min()


@cases(
    "rects",
    one=[(0, 0, 640, 360)],
    two=[(0, 0, 320, 360), (320, 0, 320, 360)],
    three=[(0, 0, 640, 180), (0, 180, 320, 180), (320, 180, 320, 180)],
    four=[(0, 0, 320, 180), (320, 0, 320, 180), (0, 180, 320, 180), (320, 180, 320, 180)],
)
def test_the_players_cameras_split_the_screen(world, rects):
    add_cameras(world, len(rects))
    assert [camera_view(world, player=player).rect for player in range(len(rects))] == rects


def test_each_part_shows_its_players_view(app, world):
    add_cameras(world, 2)
    picture = app.screenshot(SIZE)
    close([at(picture, (100, 180)), at(picture, (500, 180))], [BLUE, GREEN], 2)


def test_a_line_divides_the_parts(app, world):
    add_cameras(world, 2)
    close(app.screenshot(SIZE)[180, 318:322], [BLUE, (0, 0, 0), (0, 0, 0), GREEN], 2)


def test_the_split_closes_when_a_player_leaves(world):
    cameras = add_cameras(world, 3)
    world.despawn(cameras[1])
    assert camera_view(world, player=2).rect == (320, 0, 320, 360)


def test_a_viewport_of_ones_own_is_kept(world):
    world.spawn(Camera(player=0, viewport=(0, 0, 1, 0.5)))
    world.spawn(Camera(player=1, viewport=(0, 0.5, 1, 0.5)))
    assert camera_view(world, player=1).rect == (0, 180, 640, 180)


def test_an_inset_keeps_its_place_in_its_players_view(world):
    add_cameras(world, 2)
    mirror = world.spawn(Camera(player=1, viewport=(0.25, 0, 0.5, 0.25), order=1))
    assert camera_view(world, mirror).rect == (400, 0, 160, 90)


def test_an_overlay_draws_in_its_players_part(app, world):
    add_cameras(world, 2, layers=[0])
    world.spawn(Transform((0, 500, 1)), Camera(player=1, overlay=True, layers=[1]))
    world.spawn(Transform((0, 500, 0), scale=9), Mesh("quad", "red", material=UNLIT, layer=1))
    assert red_box(app) == (321, 0, 319, 360)  # The line between the parts covers one column.


def test_there_is_no_fifth_player():
    with pytest.raises(EngineError, match="players count from 0 to 3"):
        Camera(player=4)


def test_a_switch_changes_only_its_players_view(world):
    add_cameras(world, 2)
    switch_camera(world, world.spawn(Transform((7, 0, 0)), Camera(player=1)))
    assert [x_seen_by(world, 0), x_seen_by(world, 1)] == [0, 7]


def test_a_blend_changes_only_its_players_view(app, world):
    add_cameras(world, 2)
    switch_camera(world, world.spawn(Transform((200, 0, 0)), Camera(player=1)), seconds=1)
    app.step(30)
    close([x_seen_by(world, 0), x_seen_by(world, 1)], [0, 150], 3)


def test_a_shared_camera_takes_the_whole_screen(world):
    add_cameras(world, 2)
    shared = world.spawn(Camera())
    switch_camera(world, shared)
    view = camera_view(world, player=1)
    assert (view.camera, view.rect) == (shared, (0, 0, *SIZE))


def test_after_shared_cameras_each_player_has_the_camera_that_they_had(world):
    first, _ = add_cameras(world, 2)
    chosen = world.spawn(Camera(player=1))
    switch_camera(world, chosen)
    switch_camera(world, world.spawn(Camera()))
    switch_camera(world, world.spawn(Camera()))
    switch_camera(world, first)
    assert [camera_view(world, player=player).camera for player in (0, 1)] == [first, chosen]


def test_every_player_glides_back_from_a_shared_camera(app, world):
    first, _ = add_cameras(world, 2)
    switch_camera(world, world.spawn(Transform((40, 0, 0)), Camera()))
    switch_camera(world, first, seconds=1)
    app.step(30)
    close([x_seen_by(world, 0), x_seen_by(world, 1)], [20, 70], 2)


def test_a_save_keeps_the_cameras_that_a_shared_one_stands_in_for(app, world, tmp_path):
    first, second = add_cameras(world, 2)
    switch_camera(world, world.spawn(Camera()), seconds=1)
    app.save_game(tmp_path / "game.save")
    other = App(size=SIZE)
    other.load_game(tmp_path / "game.save")
    switch_camera(other.world, first)
    assert camera_view(other.world, player=1).camera == second


def test_pick_looks_through_the_view_that_has_the_pixel(world):
    add_cameras(world, 2)
    close(pick(world, (480, 180), meshes=True).point, (100, 0, 0), 1e-6)


def test_pick_for_a_player_never_looks_through_anothers_view(world):
    add_cameras(world, 2)
    assert pick(world, (330, 180), meshes=True, player=0).point[0] < 30


def test_a_rig_reads_its_cameras_player(app, world):
    cameras = [world.spawn(Camera(player=player), FreeLook()) for player in (0, 1)]
    app.input.press("w", player=1)
    app.step(6)
    close([world.get(camera, Transform).position[2] for camera in cameras], [0, -1])


def test_a_rig_reads_the_player_of_a_camera_below_it(app, world):
    pivot = world.spawn(FreeLook())
    world.spawn(Camera(player=1), parent=pivot)
    app.input.press("w", player=1)
    app.step(6)
    close(world.get(pivot, Transform).position, (0, 0, -1))


def test_two_controllers_split_the_screen(app, world):
    world.spawn(FirstPerson())
    walker = world.spawn(Transform((5, 0, 0)), ThirdPerson(player=1))
    app.step()
    view = camera_view(world, player=1)
    assert (view.camera, view.rect) == (world.get(walker, ThirdPerson).camera, (320, 0, 320, 360))


def test_a_controllers_camera_passes_to_its_next_player(app, world):
    walker = FirstPerson()
    world.spawn(walker)
    app.step()
    walker.player = 2
    app.step()
    assert world.get(walker.camera, Camera).player == 2


def test_the_mouse_turns_only_the_first_of_those_who_share_the_keyboard(app, world):
    walkers = [world.spawn(Transform((5 * player, 0, 0)), FirstPerson(player=player)) for player in (0, 1)]
    app.input.assign(0, "keyboard")
    app.input.assign(1, "keyboard")
    app.input.move_mouse(-100, 0)
    app.step()
    close([world.get(walker, Transform).yaw for walker in walkers], [0.25, 0], 1e-6)


def test_to_hud_puts_a_players_item_on_a_pixel_of_their_part(app, world):
    add_cameras(world, 4)
    offset = app.input.player(3).to_hud((500, 300))
    world.spawn(Bar(1, (400, 80), "red", radius=0, offset=offset, player=3))
    assert red_box(app) == (500, 300, 100, 20)


def test_from_hud_undoes_to_hud_in_a_split_screen(app, world):
    add_cameras(world, 4)
    controls = app.input.player(3)
    close(controls.from_hud(controls.to_hud((500, 300))), (500, 300))


def test_shown_players_are_those_with_cameras(world):
    world.spawn(Camera(player=2))
    world.spawn(Camera(player=0))
    assert shown_players(world) == [0, 2]


def test_with_one_camera_shown_players_are_those_present(app, world):
    app.input.assign(0, "keyboard")
    app.input.assign(3, "keyboard")
    app.step()
    assert shown_players(world) == [0, 3]


def test_a_tick_cannot_ask_who_is_shown(app):
    app.add_system(lambda world, dt: shown_players(world))
    with pytest.raises(EngineError, match="frame system"):
        app.step()


def test_a_players_item_is_anchored_and_scaled_in_their_part(app, world):
    add_cameras(world, 4)
    world.spawn(Bar(1, (400, 80), "red", radius=0, player=3))
    assert red_box(app) == (324, 184, 100, 20)  # The margin of 16 and the size are a quarter.


def test_an_item_moves_when_the_split_changes(app, world):
    cameras = add_cameras(world, 2)
    world.spawn(Bar(1, (400, 80), "red", radius=0, player=1))
    app.screenshot(SIZE)
    world.despawn(cameras[0])
    assert red_box(app) == (8, 8, 200, 40)


def test_a_loose_item_is_cut_to_its_players_part(app, world):
    add_cameras(world, 2)
    bar = Bar(1, (9000, 9000), "red", anchor="center", player=1)
    app.add_system(lambda world, dt: Gizmos(world).hud(bar), "frame")
    assert red_box(app) == (320, 0, 320, 360)


def test_the_same_words_have_each_their_own_scale(app, world):
    add_cameras(world, 2)
    world.spawn(Text("MMMM", 200, "black", anchor="bottom"))
    label = world.spawn(Text("MMMM", 200, "red", player=1))
    _, _, own_width, _ = red_box(app)
    world.get(label, Text).player = None
    _, _, shared_width, _ = red_box(app)
    close(own_width / shared_width, 0.5, 0.03)


def test_the_item_of_an_absent_player_is_hidden(app, world):
    add_cameras(world, 2)
    world.spawn(Bar(color="red", player=2))
    assert not red_ink(app, SIZE).any()


def test_a_players_label_shows_only_in_their_view(app, world):
    for player in (0, 1):
        world.spawn(Transform((0, 0, 5)), Camera(player=player))
    world.spawn(Bar(1, (400, 80), "red", radius=0, follow=world.spawn(Transform()), player=1))
    assert red_box(app) == (430, 160, 100, 20)


def test_a_players_cutscene_leaves_the_others_playing(world):
    cutscene = Cutscene([Step(wait=1)], player=1)
    world.spawn(cutscene)
    assert [current_cutscene(world, player) for player in (0, 1)] == [None, cutscene]


def test_skipping_a_players_cutscene_veils_only_their_part(app, world):
    add_cameras(world, 2)
    cutscene = Cutscene([Step(wait=1)], player=1)
    world.spawn(cutscene)
    cutscene.skip()
    is_lit = np.any(app.screenshot(SIZE)[..., :3], axis=2)
    assert is_lit[:, :319].all()
    assert not is_lit[:, 320:].any()


def test_a_cutscene_takes_every_view_and_gives_each_back(app, world):
    first, second = add_cameras(world, 2)
    shot = world.spawn(Camera(active=False))
    world.spawn(Cutscene([Step(camera=shot), Step(wait=0.1), Step(camera=first)]))
    app.step(2)
    during = camera_view(world, player=1).camera
    app.step(10)
    assert (during, camera_view(world, player=1).camera) == (shot, second)
