"""The rules of `crypt`, each tried in the room where it matters."""

import numpy as np
import pytest

from adventurer import tap, work_menu
from engine import (
    Agent,
    Animator,
    App,
    Bar,
    Environment,
    ItemStack,
    Mesh,
    Ragdoll,
    Transform,
    camera_view,
    current_cutscene,
    find_path,
    node_matrix,
    pick,
)
from game.crypt import FILES
from game.crypt.combat import start_move
from game.crypt.game import setup
from game.crypt.hud import prompt
from game.crypt.items import Pack
from game.crypt.moves import Fighter
from game.crypt.story import Cue, Story, present_goal
from support import ecliptic

ARMOURY = (-18, 0, -54)


@pytest.fixture(scope="module")
def built():
    with App() as app:
        setup(app)
        app.step(2)
        yield app, app.snapshot()


@pytest.fixture
def app(built, tmp_path):
    """A new game."""
    app, start = built
    app.screens.close_all()
    app.restore(start)
    app.languages.current = "en"
    app.saves.folder = tmp_path
    return app


def the(app, name, kind):
    return app.world.get(app.world.find(name), kind)


def cue(app, name, ticks=2):
    app.world.emit(Cue(name))
    app.step(ticks)


def put_hero(app, position):
    app.world.teleport(app.world.find("hero"), position, (0, 0, 0, 1))
    app.step(2)


def face(app, name):
    """Wake a foe, and stand just south of it."""
    cue(app, "gaoler wakes" if name == "gaoler" else "hall")
    place = np.array((-2, 0, -39) if name == "gaoler" else (0, 0, -20))
    app.world.teleport(app.world.find(name), place)
    put_hero(app, place + (0, 0, 1.5))


def swing(app, times):
    clips = []
    for _ in range(times):
        tap(app, "j")
        app.step(19)
        clips.append(the(app, "hero", Animator).clip)
    app.step(3)
    return clips


def test_three_presses_make_a_combo(app):
    assert swing(app, 3) == ["Slash", "Backslash", "Chop"]


def test_a_stick_half_over_runs_at_half_speed(app):
    app.input.press("pad left stick left", 0.5)
    app.step(30)
    app.input.release("pad left stick left")
    assert the(app, "hero", Transform).position[0] == pytest.approx(-5 / 2 / 2, abs=0.1)


def test_a_click_swings_toward_the_pointer(app):
    pixel = camera_view(app.world).world_to_screen((3, 1.6, 0))
    app.input.move_mouse(*np.subtract(pixel, app.input.mouse_position))
    app.step()
    tap(app, "mouse left")
    app.step()
    assert the(app, "hero", Transform).forward == pytest.approx((1, 0, 0), abs=0.02)


def test_a_combo_deals_its_three_blows(app):
    face(app, "risen1")
    swing(app, 3)
    assert the(app, "risen1", Fighter).health == 50 - 10 - 10 - 22


def test_a_blow_knocks_a_skeleton_back(app):
    face(app, "risen1")
    start = the(app, "risen1", Transform).position[2]
    swing(app, 1)
    assert the(app, "risen1", Transform).position[2] < start - 0.15


@pytest.mark.parametrize("name", ["risen1", "gaoler"])
def test_the_slain_fall_as_ragdolls(app, name):
    face(app, name)
    the(app, "hero", Fighter).power = 100
    swing(app, 1)
    app.step(100)
    assert app.world.has(app.world.find(name), Ragdoll)
    assert node_matrix(app.world, app.world.find(name), "hips")[3, 1] < 0.65


@pytest.mark.parametrize(("rolls", "health"), [(False, 100 - 24), (True, 100)])
def test_a_roll_dodges_a_blow(app, rolls, health):
    face(app, "gaoler")
    start_move(app.world, app.world.find("gaoler"), "Spin")
    app.step(55)
    if rolls:
        tap(app, "pad b")
    app.step(10)
    assert the(app, "hero", Fighter).health == health


def test_the_old_sword_does_nothing_to_the_gaoler(app):
    face(app, "gaoler")
    swing(app, 1)
    assert the(app, "gaoler", Fighter).health == 560


def test_the_gaoler_waits_outside_the_small_door(app):
    cue(app, "gaoler wakes")
    put_hero(app, ARMOURY)
    app.world.teleport(app.world.find("gaoler"), (-14, 0, -42))
    app.step(240)
    assert the(app, "gaoler", Agent).blocked
    assert the(app, "gaoler", Transform).position[2] > -46
    assert find_path(app.world, (-14, 0, -42), ARMOURY) is not None


def test_what_is_worn_shows(app):
    app.world.resource(Pack).bag[0] = ItemStack("runeblade")
    work_menu(app, "pad y", "pad right", "pad x", "pad y")
    assert set(the(app, "hero", Mesh).hide) == {"sword", "helmet", "shield"}
    assert app.screens.current is None


def test_a_potion_heals_and_is_used_up(app):
    app.world.resource(Pack).bag[3] = ItemStack("potion")
    the(app, "hero", Fighter).health = 20
    tap(app, "q")
    app.step(2)
    assert (the(app, "hero", Fighter).health, app.world.resource(Pack).count("potion")) == (70, 0)


def test_the_sexton_gives_what_is_asked_for(app):
    cue(app, "hail")
    work_menu(app, "return", "right", "return", "return")
    assert app.world.resource(Pack).count("potion") == 4
    assert present_goal(app.world).cue == "hall"


def test_the_key_that_starts_a_talk_also_answers(app):
    put_hero(app, (-2, 1.6, -3))
    app.step(6)
    for _ in range(4):
        tap(app, "e")
        for _ in range(12):
            app.advance(2 / 60)
    assert present_goal(app.world).cue == "hall"
    assert app.world.resource(Pack).worn[2] == ItemStack("shield")


def test_a_key_that_is_held_closes_the_inventory_only_once(app):
    work_menu(app, "i")
    app.input.press("i")
    for _ in range(4):
        app.advance(1 / 60)
    app.input.release("i")
    assert app.screens.current is None


def test_prompts_are_for_the_device_that_last_moved_the_hero(app):
    prompts = []
    for control in ("pad left stick up", "s"):
        app.input.press(control)
        app.step(6)
        app.input.release(control)
        prompts.append(str(prompt(app, "use", "Talk")))
    assert prompts == ["A  Talk", "E  Talk"]


def test_the_foes_that_are_left_are_counted(app):
    face(app, "risen1")
    the(app, "hero", Fighter).power = 100
    swing(app, 1)
    assert app.world.resource(Story).standing.count("risen") == 2


@pytest.mark.parametrize(("place", "shows"), [((-8, 0, -38), True), (ARMOURY, False)])
def test_the_gaolers_bar_shows_unless_he_is_shut_out(app, place, shows):
    cue(app, "gaoler wakes")
    put_hero(app, place)
    app.world.teleport(app.world.find("gaoler"), (-14, 0, -42))
    app.step(150)
    assert the(app, "gaoler", Bar).visible == shows


def test_the_hand_holds_the_lever_as_it_moves(app):
    world = app.world
    put_hero(app, (-16, 0, -58.8))
    cue(app, "lever")
    while the(app, "handle", Transform).pitch < 0.3:
        assert current_cutscene(world)
        app.step()
    hand = node_matrix(world, world.find("hero"), "hand.l")[3, :3]
    assert np.linalg.norm(hand - the(app, "knob", Transform).world_position) < 0.05


def test_skipping_the_kings_scene_starts_the_fight(app):
    put_hero(app, (0, 1.6, -59))
    app.step(12)
    assert current_cutscene(app.world)
    tap(app, "return")
    app.step(15)
    assert not current_cutscene(app.world)
    assert app.world.has(app.world.find("king"), Agent)
    assert the(app, "hero", Transform).position == pytest.approx((0, 1.6, -63), abs=0.1)


def test_after_a_death_the_game_goes_on_from_the_checkpoint(app):
    cue(app, "talked")
    face(app, "gaoler")
    the(app, "hero", Fighter).health = 1
    start_move(app.world, app.world.find("gaoler"), "Spin")
    app.step(200)
    assert app.screens.current == "lost"
    work_menu(app, "return")
    assert (app.world.state, app.screens.current) == ("playing", None)
    assert the(app, "hero", Fighter).health == 100
    assert "gaoler wakes" not in app.world.resource(Story).cues


def test_trying_again_passes_over_a_save_that_is_doomed(app):
    cue(app, "talked")
    face(app, "gaoler")
    the(app, "hero", Fighter).health = 1
    start_move(app.world, app.world.find("gaoler"), "Spin")
    app.step(50)
    app.saves.save("Too late")
    app.step(150)
    work_menu(app, "return")
    assert the(app, "hero", Fighter).health == 100


def test_the_floor_by_a_south_wall_is_in_view(app):
    put_hero(app, (0, 0, -17))
    app.step(30)
    view = camera_view(app.world)
    for point in (-5, 0, -15.7), (-4, 0, -15.7), (4, 0, -15.7):
        assert pick(app.world, view.world_to_screen(point), meshes=True).point[1] < 0.3


def test_playing_again_starts_afresh(app):
    face(app, "risen1")
    swing(app, 1)
    cue(app, "won")
    work_menu(app, "return")
    app.step(70)
    assert (app.world.state, app.world.resource(Story).cues) == ("playing", [])
    assert the(app, "risen1", Fighter).health == 50
    assert find_path(app.world, (0, 0, -16), (0, 0, -28)) is not None


def test_it_is_night_again_in_the_next_game(app):
    night = app.world.resource(Environment).background
    cue(app, "lantern", ticks=330)
    assert app.world.resource(Environment).background != night
    work_menu(app, "return")
    app.step(70)
    assert app.world.resource(Environment).background == night


def test_a_save_in_a_fight_goes_on_alike_in_german(app):
    face(app, "risen1")
    swing(app, 2)
    app.save_game("fight.save")
    swing(app, 4)
    with App() as other:
        setup(other)
        other.languages.current = "de"
        other.load_game("fight.save")
        swing(other, 4)
        assert other.checksum() == app.checksum()


def test_the_goal_is_drawn_in_german(app):
    english = app.screenshot((320, 180))
    app.languages.current = "de"
    assert (app.screenshot((320, 180)) != english)[:25, :110].any()


def test_the_scenes_and_the_catalogue_pass_their_check():
    assert ecliptic("check", FILES / "crypt.toml", "--plugin", "game.crypt.game").returncode == 0


def test_the_feet_find_the_steps(app):
    put_hero(app, (0, 1, -12))
    app.step(30)
    hero = app.world.find("hero")
    front, back = (node_matrix(app.world, hero, foot)[3, 1] for foot in ("foot.l", "foot.r"))
    assert back - front == pytest.approx(0.2, abs=0.03)
