import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from engine import App, EngineError, Mesh, Transform, camera_view, load_model
from game.flight import game
from game.flight.state import FILES, City, Game, Target
from support import close, ecliptic, place, write


def start(seed=0, plan=None):
    app = App(seed=seed)
    game.setup(app, plan)
    return app, app.world, app.world.find("aircraft")


@pytest.mark.parametrize("seed", range(4))
def test_left_alone_it_holds_its_line_and_hits_the_far_wall(seed):
    app, world, aircraft = start(seed)
    app.step(100)
    close(place(world, aircraft), (8, 1, 6), 1e-6)
    close(camera_view(world).position, (8, 1.2, 5), 1e-3)  # it began against a wall, and has eased out
    while world.resource(Game).lives == 3:
        app.step()
    assert 290 < app.tick < 300
    assert world.resource(Game).score == 0
    app.step(100)
    close(place(world, aircraft), (8, 1, 2), 0.2)


@pytest.mark.parametrize("plan", [None, "big"])
def test_the_city_has_exactly_the_faces_that_can_be_seen(plan):
    _, world, _ = start(3, plan)
    lines, heights = (FILES / f"{plan or 'floorplan'}.txt").read_text().split(), world.resource(City).heights
    blocks = {
        (x, y, z)
        for x, line in enumerate(lines)
        for z, cell in enumerate(line)
        if cell == "#"
        for y in range(heights[x, z])
    }
    walls = sum(
        (x + dx, y, z + dz) not in blocks
        for x, y, z in blocks
        for dx, dz in ((1, 0), (-1, 0), (0, 1), (0, -1))
    )
    assert set(heights.ravel()) == {0, 1, 2, 3, 5, 10}
    assert (heights > 0).sum() == "".join(lines).count("#")
    city = load_model(world.get(world.find("city"), Mesh).model)
    assert city.triangle_count == 2 * (len(lines) * len(lines[0]) + walls)
    close(np.linalg.det(city.parts[0][0].positions[city.parts[0][0].indices]).sum() / 6, len(blocks), 0.5)


def test_a_scripted_flight_destroys_every_target_and_wins_the_same_way_every_time():
    sums = set()
    for _ in range(2):
        app, world, _ = start()
        targets = len(world.query(Target))
        app.input.play_script(FILES / "win.toml")
        app.step(1500)
        assert (world.resource(Game).status, world.query(Target), world.resource(Game).lives) == (
            "won",
            [],
            3,
        )
        sums.add(app.checksum())
    assert len(sums) == 1
    assert sums.pop() in ecliptic("run", "flight", "--input", FILES / "win.toml", "--ticks", 1500).stdout
    app.advance(0.02)
    best = Path(os.environ["XDG_DATA_HOME"], "ecliptic/flight-best.txt")
    assert int(best.read_text()) == world.resource(Game).score > 100 * targets
    app.input.play_script(None)
    app.input.press("return")
    app.step()
    assert world.resource(Game).round == 2
    assert len(world.query(Target)) > targets


def test_a_scripted_flight_loses_and_restarts():
    sums = set()
    for _ in range(2):
        app, world, _ = start()
        app.input.play_script(
            write(
                "dive.toml",
                'hold = [{ ticks = [0, 500], keys = ["s"] }, { ticks = [600, 601], keys = ["r"] }]',
            )
        )
        app.step(600)
        assert (world.resource(Game).status, world.resource(Game).lives) == ("lost", 0)
        sums.add(app.checksum())
    app.step()
    assert (len(sums), world.resource(Game).status, world.resource(Game).lives) == (1, "flying", 3)


def test_a_loop_has_no_gimbal_lock_and_a_bank_turns():
    app, world, aircraft = start()
    pose, ups = world.get(aircraft, Transform), []
    world.teleport(aircraft, (8, 30, 2))
    app.input.press("w")
    for _ in range(225):
        app.step()
        ups.append(pose.up[1])
        close(pose.right, (-1, 0, 0), 1e-6)
    assert min(ups) < -0.999 < 0.99 < ups[-1]
    app.input.release("w")
    app.input.press("a")
    app.step(40)
    assert pose.right[1] > 0.7 and pose.forward[0] > 0.6


def test_the_mouse_and_a_pad_steer_and_the_cameras_blend():
    app, world, aircraft = start()
    for key in ("m", "c", "pad left stick down"):
        app.input.press(key)
    for _ in range(15):
        app.input.move_mouse(20, 0)
        app.step()
    pose = world.get(aircraft, Transform)
    assert pose.right[1] < -0.1 and pose.forward[1] > 0.2
    assert 0.3 < np.linalg.norm(camera_view(world).position - pose.position) < 0.7
    app.step(16)
    close(camera_view(world).position, place(world, world.find("cockpit")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("###\n#.\n", r"p.txt:2: .*2 cells"),
        ("###\n\n#x#\n", r"p.txt:3: .*'x'"),
        ("", "needs some street"),
        ("." * 201, "at most 200"),
    ],
)
def test_a_bad_plan_is_reported_with_its_line(text, words):
    with pytest.raises(EngineError, match=words):
        start(plan=str(write("p.txt", text)))


def test_a_players_own_plan_as_notepad_saves_it():
    Path("p.txt").write_bytes(b"\xef\xbb\xbf######\r\n#....# \r\n#.##.#\r\n#..#.#\r\n######\r\n\r\n")
    app, world, aircraft = start(plan="p.txt")
    app.step(10)
    assert world.resource(Game).lives == 3 and world.query(Target)
    close(place(world, aircraft), (1.5, 1, 2.6))


@pytest.mark.parametrize("ending", ["escape", "kill"])
@pytest.mark.long
def test_a_game_played_with_real_keys_replays_to_the_same_checksum(window, ending):
    code = (
        "def prepare(app):\n    app.hotkey('f5', lambda: (open('sum.txt', "
        "'w').write(app.checksum()), setattr(app.clock, 'paused', True)))"
    )
    window.play("flight", "--record", "run.rec", "--size", "320x180", code=code)
    for step in (
        "key Return",
        "keydown space",
        "keydown w",
        "keyup w",
        "keydown a",
        "key c",
        "key p",
        "key p",
        "keyup a",
        "key m",
        "mousemove_relative 30 5",
    ):
        window.xdo(*step.split())
        window.frames(8)
    window.until(lambda state: state["tick"] > 200)
    window.xdo("key", "F5")
    window.frames(4)
    if ending == "escape":
        window.xdo("key", "--delay", "300", "Escape", "Up", "Return")  # Quit, on the pause screen
        assert window.process.wait(60) == 0
    window.kill()
    live = Path("sum.txt").read_text()
    assert '"space"' in Path("run.rec").read_text()
    assert live in ecliptic("run", "flight", "--replay", "run.rec").stdout
    for seconds in (1 / 60, 1 / 144):
        app, _, _ = start()
        ticks = app.replay("run.rec")
        while app.tick < ticks:
            app.advance(seconds)
        assert app.checksum() == live


def test_results_are_the_same_at_any_thread_count():
    code = (
        "import engine, game.swarm as s; a = engine.App(); s.setup(a, 90_000); a.step(5); "
        "w = a.world; print(a.checksum(), "
        "hash(tuple(w.world_matrices(w.entities()[5:]).ravel())))"
    )
    assert (
        len(
            {
                subprocess.check_output(
                    [sys.executable, "-c", code], env=os.environ | {"ECLIPTIC_THREADS": n}
                )
                for n in "124"
            }
        )
        == 1
    )
