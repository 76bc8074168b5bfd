"""The `flight` sample: its aircraft, its city, and whole games played from scripts and with real keys."""

from copy import copy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from engine import App, EngineError, Mesh, Transform, camera_view, load_model
from game.flight import game
from game.flight.state import FILES, City, Game, Target
from support import close, ecliptic, place, write

DIVE = 'hold = [{ ticks = [0, 500], keys = ["s"] }, { ticks = [600, 601], keys = ["r"] }]'
"""An input script that flies into the ground until no life is left, and then asks for a new game."""


def start(seed=0, plan=None):
    app = App(seed=seed)
    game.setup(app, plan)
    return app


def aircraft_of(app):
    return app.world.get(app.world.find("aircraft"), Transform)


def play_script(app, script, ticks):
    app.input.play_script(script)
    app.step(ticks)
    return app


@pytest.mark.parametrize("seed", range(4))
def test_left_alone_it_holds_its_line_until_it_hits_the_far_wall(seed):
    app = start(seed)
    world = app.world
    aircraft = world.find("aircraft")
    app.step(100)
    close(place(world, aircraft), (8, 1, 6), 1e-6)
    close(camera_view(world).position, (8, 1.2, 5), 1e-3)  # it began against a wall, and has eased out

    while world.resource(Game).lives == 3:
        app.step()
    assert 290 < app.tick < 300
    assert world.resource(Game).score == 0

    app.step(100)
    close(place(world, aircraft), (8, 1, 2), 0.2)


@pytest.fixture(scope="module", params=[None, "big"])
def city(request):
    """A generated city, and the unit cubes that its floor plan and its heights call for."""
    world = start(3, request.param).world
    lines = (FILES / f"{request.param or 'floorplan'}.txt").read_text().split()
    heights = world.resource(City).heights
    cubes = set()
    for x, line in enumerate(lines):
        for z, cell in enumerate(line):
            if cell == "#":
                cubes |= {(x, y, z) for y in range(heights[x, z])}
    model = load_model(world.get(world.find("city"), Mesh).model)
    return SimpleNamespace(lines=lines, heights=heights, cubes=cubes, model=model)


def test_the_city_has_a_building_on_each_marked_cell(city):
    assert set(city.heights.ravel()) == {0, 1, 2, 3, 5, 10}
    assert (city.heights > 0).sum() == "".join(city.lines).count("#")


def test_the_city_has_exactly_the_faces_that_can_be_seen(city):
    walls = 0
    for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        walls += sum((x + dx, y, z + dz) not in city.cubes for x, y, z in city.cubes)
    roofs_and_streets = len(city.lines) * len(city.lines[0])
    assert city.model.triangle_count == 2 * (roofs_and_streets + walls)


def test_the_citys_faces_enclose_the_volume_of_its_buildings(city):
    geometry = city.model.parts[0][0]
    volume = np.linalg.det(geometry.positions[geometry.indices]).sum() / 6
    close(volume, len(city.cubes), 0.5)


@pytest.fixture(scope="module")
def win(new_folder):
    """The winning script is flown, and then the player asks for the next round."""
    with new_folder() as folder:
        app = start()
        world = app.world
        seen = SimpleNamespace(first_targets=world.count(Target))
        play_script(app, FILES / "win.toml", 1500)
        seen.game = copy(world.resource(Game))
        seen.targets_left = world.query(Target)
        seen.checksum = app.checksum()
        app.advance(0.02)
        seen.best_score = int((folder / "user-data/ecliptic/flight-best.txt").read_text())
        app.input.play_script(None)
        app.input.press("return")
        app.step()
        seen.next_round = world.resource(Game).round
        seen.next_targets = world.count(Target)
    return seen


def test_a_scripted_flight_destroys_every_target_without_a_crash(win):
    assert win.game.status == "won"
    assert win.game.lives == 3
    assert win.targets_left == []


def test_a_scripted_flight_ends_the_same_a_second_time(win):
    assert play_script(start(), FILES / "win.toml", 1500).checksum() == win.checksum


def test_a_scripted_flight_ends_the_same_in_another_process(win):
    assert win.checksum in ecliptic("run", "flight", "--input", FILES / "win.toml", "--ticks", 1500).stdout


def test_a_win_is_kept_as_the_best_score(win):
    assert win.best_score == win.game.score > 100 * win.first_targets


def test_the_next_round_has_more_targets(win):
    assert win.next_round == 2
    assert win.next_targets > win.first_targets


@pytest.fixture(scope="module")
def loss():
    app = play_script(start(), write("dive.toml", DIVE), 600)
    seen = SimpleNamespace(game=copy(app.world.resource(Game)), checksum=app.checksum())
    app.step()
    seen.next_game = app.world.resource(Game)
    return seen


def test_three_crashes_lose_the_game(loss):
    assert loss.game.status == "lost"
    assert loss.game.lives == 0


def test_a_lost_game_ends_the_same_a_second_time(loss):
    assert play_script(start(), write("dive.toml", DIVE), 600).checksum() == loss.checksum


def test_a_lost_game_can_be_restarted(loss):
    assert loss.next_game.status == "flying"
    assert loss.next_game.lives == 3


@pytest.fixture
def looped():
    """An app whose aircraft has flown one loop, and its up and right at each tick of that."""
    app = start()
    pose = aircraft_of(app)
    app.world.teleport(app.world.find("aircraft"), (8, 30, 2))
    app.input.press("w")
    ups = []
    rights = []
    for _ in range(225):
        app.step()
        ups.append(np.array(pose.up))
        rights.append(np.array(pose.right))
    app.input.release("w")
    return SimpleNamespace(app=app, ups=np.array(ups), rights=rights)


def test_a_loop_has_no_gimbal_lock(looped):
    close(looped.rights, [(-1, 0, 0)] * len(looped.rights), 1e-6)
    assert looped.ups[:, 1].min() < -0.999
    assert looped.ups[-1, 1] > 0.99


def test_a_bank_turns(looped):
    looped.app.input.press("a")
    looped.app.step(40)
    pose = aircraft_of(looped.app)
    assert pose.right[1] > 0.7
    assert pose.forward[0] > 0.6


@pytest.fixture
def steered():
    """A quarter of a second after the player chose the mouse and the cockpit, and began to steer."""
    app = start()
    for key in ("m", "c", "pad left stick down"):
        app.input.press(key)
    for _ in range(15):
        app.input.move_mouse(20, 0)
        app.step()
    return app


def test_the_mouse_banks_while_a_pad_climbs(steered):
    assert aircraft_of(steered).right[1] < -0.1
    assert aircraft_of(steered).forward[1] > 0.2


def test_the_camera_blends_into_the_cockpit(steered):
    world = steered.world
    assert 0.3 < np.linalg.norm(camera_view(world).position - aircraft_of(steered).position) < 0.7
    steered.step(16)
    close(camera_view(world).position, place(world, world.find("cockpit")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("###\n#.\n", r"p.txt:2: .*2 cells"),
        ("###\n\n#x#\n", r"p.txt:3: .*'x'"),
        ("", "needs some street"),
        ("." * 201, "at most 200"),
    ],
    ids=["short line", "unknown cell", "empty", "too wide"],
)
def test_a_bad_plan_is_reported_with_its_line(text, words):
    with pytest.raises(EngineError, match=words):
        start(plan=str(write("p.txt", text)))


def test_a_players_own_plan_loads_as_notepad_saves_it():
    Path("p.txt").write_bytes(b"\xef\xbb\xbf######\r\n#....# \r\n#.##.#\r\n#..#.#\r\n######\r\n\r\n")
    app = start(plan="p.txt")
    app.step(10)
    assert app.world.resource(Game).lives == 3
    assert app.world.query(Target)
    close(place(app.world, app.world.find("aircraft")), (1.5, 1, 2.6))


PAUSE_AND_NOTE_CHECKSUM = """
    def prepare(app):
        def pause():
            with open("checksum.txt", "w") as file:
                file.write(app.checksum())
            app.clock.paused = True
        app.hotkey("f5", pause)
    """
LIVE_MOVES = (
    "key Return, keydown space, keydown w, keyup w, keydown a, key c, key p, key p, keyup a, key m,"
    "mousemove_relative 30 5"
)


@pytest.fixture(scope="module", params=["quit", "killed"])
def live(request, new_window):
    """A recorded game that was played with real keys, and its last checksum."""
    with new_window() as window:
        window.play("flight", "--record", "run.rec", "--size", "320x180", code=PAUSE_AND_NOTE_CHECKSUM)
        for move in LIVE_MOVES.split(","):
            window.act(*move.split(), frames=8)
        window.until(lambda state: state["tick"] > 200)
        window.act("key", "F5", frames=4)
        if request.param == "quit":
            window.xdo("key", "--delay", "300", "Escape", "Up", "Return")  # Quit, on the pause screen
            assert window.process.wait(60) == 0
        window.kill()
        checksum = Path("checksum.txt").read_text()
        return SimpleNamespace(recording=window.folder / "run.rec", checksum=checksum)


@pytest.mark.long
def test_a_game_played_with_real_keys_replays_in_another_process(live):
    assert '"space"' in live.recording.read_text()
    assert live.checksum in ecliptic("run", "flight", "--replay", live.recording).stdout


@pytest.mark.long
@pytest.mark.parametrize("frames_a_second", [60, 144])
def test_a_game_played_with_real_keys_replays_at_any_frame_rate(live, frames_a_second):
    app = start()
    ticks = app.replay(live.recording)
    while app.tick < ticks:
        app.advance(1 / frames_a_second)
    assert app.checksum() == live.checksum
