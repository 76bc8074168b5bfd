"""`ecliptic run --sync-test` names the system that isn't repeatable."""

from textwrap import dedent

import pytest

from support import ecliptic, write

HEAD = """
import datetime, random, time
from dataclasses import dataclass
from time import time as now
import esper
import numpy as np
from engine import Input, Transform

@dataclass
class Score:
    points: float = 0.0

def innocent(world, dt):
    world.get(world.find("box"), Transform).position[0] += world.random.random()

def plugin(app):
    app.add_system(innocent)
    install(app)
    app.add_system(lambda world, dt: None)
"""
PLAIN = "def install(app):\n    app.add_system(culprit)\n"


def sync_test(code, *options, status=1):
    write("game.py", HEAD + PLAIN + dedent(code))
    write("scene.toml", "[entities.box]\nTransform = {}")
    command = "run", "scene.toml", "--plugin", "game.py", "--ticks", 60, "--sync-test", *options
    done = ecliptic(*command, status=status)
    return done.stderr if status else done.stdout


def scoring(expression):
    return f"def culprit(world, dt):\n    world.resource(Score).points += {expression}\n"


FAULTS = {
    "a global": ("count = [0]\n" + scoring("count.append(1) or len(count)"), "the global `count`"),
    "Python's random": (scoring("random.random()"), "Use `world.random`"),
    "numpy's random": (scoring("np.random.rand()"), "Use `world.random`"),
    "a generator": ("dice = random.Random(1)\n" + scoring("dice.random()"), "the global `dice`"),
    "the second": (scoring("int(now())"), "the computer's clock"),
    "the hour": (scoring("datetime.datetime.now().hour"), "the computer's clock"),
    "the day": (scoring("time.localtime().tm_yday"), "the computer's clock"),
    "a closure": (
        """
        def install(app):
            has_begun = False

            @app.system
            def culprit(world, dt):
                nonlocal has_begun
                if world.tick == 5 and not has_begun:
                    has_begun = True
                    world.resource(Score).points += 1
        """,
        "the closure's variable `has_begun`",
    ),
    "a Processor": (
        """
        class culprit(esper.Processor):
            wait = 0

            def process(self, dt):
                self.wait += 1
                self.world.resource(Score).points += self.wait % 10 == 0

        def install(app):
            processor = culprit()
            processor.world = app.world
            processor.wait = 0
            esper.add_processor(processor)
        """,
        "the attribute `wait` of culprit",
    ),
    "a frame's global": (
        """
        elapsed = 0.0

        def count(world, dt):
            global elapsed
            elapsed += dt

        def culprit(world, dt):
            world.resource(Score).points = elapsed

        def install(app):
            app.add_system(culprit)
            app.add_system(count, "frame")
        """,
        "the global `elapsed`, which the frame system `count`",
    ),
    "a frame's edit": (
        scoring("dt") + "def install(app):\n    app.add_system(culprit, 'frame')",
        "Make the change in a tick system",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_report_has_the_system_the_part_and_the_cause(fault):
    code, cause = FAULTS[fault]
    report = sync_test(code)
    assert "system `culprit` (game.py:" in report.splitlines()[0]
    assert "resource Score" in report
    assert cause in report


ON_AN_EVENT = """
from engine import Text

@dataclass
class Rang:
    pass

def ring(world, dt):
    if world.tick == 3:
        world.emit(Rang())

def culprit(world, dt):
    for _ in world.events(Rang):
        %s

def install(app):
    app.add_system(ring)
    app.add_system(culprit, "frame")
"""


@pytest.mark.parametrize(
    ("deed", "change"),
    [
        ("world.spawn(Text('ding'))", "spawns an entity, before tick 4"),
        ("world.add(world.find('box'), Text('ding'))", "adds Text to an entity"),
        ("world.resource(Score).points += 1", "changes the state"),
    ],
)
def test_what_a_frame_system_does_on_an_event_is_found(deed, change):
    report = sync_test(ON_AN_EVENT % deed)
    assert "the frame system `culprit` (game.py:" in report
    assert change in report
    assert "Make the change in a tick system" in report


def test_the_report_has_the_tick():
    assert "tick 17 " in sync_test(scoring("random.random() * (world.tick == 17)"))


def test_every_player_presses_keys():
    code = scoring("random.random() * any(map(world.resource(Input).player(3).pressed, 'abcdefghij'))")
    assert "`culprit`" in sync_test(code)


def test_every_player_is_present_and_has_a_mouse():
    guest = "world.resource(Input).player(2)"
    assert "`culprit`" in sync_test(scoring(f"random.random() * {guest}.present * {guest}.mouse_motion[0]"))


def test_a_script_takes_the_place_of_random_input():
    write("idle.toml", "hold = []")
    code = scoring("random.random() * any(map(world.resource(Input).held, 'abcdefghij'))")
    assert "sync test passed" in sync_test(code, "--input", "idle.toml", status=0)


def test_a_cache_and_a_stopwatch_are_no_faults():
    code = """
        squares = {}
        timings = []

        def culprit(world, dt):
            timings.append(time.perf_counter())
            world.resource(Score).points += squares.setdefault(world.tick, world.tick**2)
    """
    assert "sync test passed: 60 ticks" in sync_test(code, status=0)


def test_random_keys_write_no_file(tmp_path):
    code = """
        def install(app):
            app.add_system(lambda world, dt: app.save_game("quick.save"))
    """
    sync_test(code, status=0)
    assert not (tmp_path / "quick.save").exists()


def test_a_frame_system_may_write_what_is_only_shown():
    code = """
        from engine import Text

        def show(world, dt):
            world.get(world.find("label"), Text).text = f"tick {world.tick}"

        def culprit(world, dt):
            world.resource(Score).points += 1

        def install(app):
            app.world.spawn(Text(""), name="label")
            app.add_system(culprit)
            app.add_system(show, "frame")
        """
    assert "sync test passed" in sync_test(code, status=0)


PROGRAM = """
from engine import App, Transform
from rules import STEP

app = App("Program", seed=7)
box = app.world.spawn(Transform(), name="box")
calls = []

@app.system
def slide(world, dt):
    calls.append(dt)
    world.get(box, Transform).position[0] += %s

if __name__ == "__main__":
    app.run()
    print("the window was closed")
"""


def run_program(step, *options, status=0):
    write("mine/rules.py", "STEP = 2")
    write("mine/main.py", PROGRAM % step)
    return ecliptic("run", "mine/main.py", "--ticks", 10, *options, status=status)


def test_a_whole_program_runs_with_no_window():
    assert run_program("STEP").stdout.splitlines()[-1].split() == ["box", "20.000", "0.000", "0.000"]


def test_a_program_keeps_its_own_seed_unless_one_is_given():
    own, same, other = (
        run_program("world.random.random()", *seed).stdout for seed in ([], ["--seed", 7], ["--seed", 0])
    )
    assert own == same != other


def test_a_whole_program_passes():
    assert "sync test passed" in run_program("STEP", "--sync-test").stdout


def test_a_whole_program_s_fault_is_named():
    report = run_program("len(calls)", "--sync-test", status=1).stderr
    assert "`slide` (main.py:" in report
    assert "the global `calls`" in report


def test_a_program_that_never_runs_its_app_is_refused():
    write("idle.py", "import engine")
    assert "without calling app.run()" in ecliptic("run", "idle.py", "--ticks", 1, status=2).stderr
