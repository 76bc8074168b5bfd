"""What small games cost. They use only names that the first releases have, to measure those too.

Frames are drawn in a real window. Run those under Xvfb with GALLIUM_NOOP=1: Mesa then checks each call and
draws nothing, which leaves about what a GPU would.
"""

from importlib import import_module, metadata

from rounds import WINDOW, FrameClock, Stopwatch, time_frames
from timing import timed

import yard

ROLLED_BACK = 8
"""How many ticks a rollback runs again."""
HELD_KEYS = {"matrices": "w", "flight": "space", "rally": "w"}


def set_up_sample(app, name, **options):
    (sample,) = metadata.entry_points(group="ecliptic.samples", name=name)
    sample.load()(app, **options)
    if name in HELD_KEYS:
        app.input.press(HELD_KEYS[name])


def empty_tick():
    from engine import App

    return Stopwatch().time(App().step)


def start_a_brawl(app):
    """The hero of `crypt` swings again and again at four skeletons. Nobody can die."""
    from game.crypt.moves import Fighter
    from game.crypt.story import Cue

    world = app.world
    world.teleport(world.find("hero"), (0, 0, -22))
    world.emit(Cue("risen beaten"))  # which wakes the second wave
    for _, (fighter,) in world.query(Fighter):
        fighter.health = fighter.max_health = 10_000
    app.step(180)

    @app.system(phase="frame")
    def swing(world, dt):
        if world.tick % 15 == 0:
            app.input.press("j")
            app.input.release("j")


def play_sample(app, name, **options):
    """Set a sample up to play by itself, past its menus."""
    set_up_sample(app, name, **options)
    if name == "siege":
        app.step(1200)  # until the first wave is in the field
    if name == "crypt":
        start_a_brawl(app)

    @app.system(phase="frame")
    def play_on(world, dt):
        if app.screens.current:
            app.screens.close_all()
        if name in HELD_KEYS:
            app.input.press(HELD_KEYS[name])


def sample_frame(name):
    from engine import App

    clock = FrameClock()
    app = App(now=clock, quality="high", size=WINDOW)
    play_sample(app, name)
    return time_frames(app, clock)


def driving_frame():
    import driving

    from engine import App, Vehicle

    clock = FrameClock()
    app = App(now=clock, quality="high", size=WINDOW)
    _, player = driving.build(app)
    result = time_frames(app, clock)
    assert app.world.get(player, Vehicle).speed > 10, "the car did not drive"
    return result


def further_car():
    """What each of 30 more cars adds to a tick."""
    import driving

    from engine import App

    results = []
    for cars in (10, 40):
        app = App()
        driving.build(app, cars)
        results.append(Stopwatch().time(app.step))
    few, many = results
    return {name: (many[name] - few[name]) / 30 for name in many}


def terrain_edit():
    """What changing one cell adds to a tick and its picture."""
    import driving
    from numpy import median

    from engine import App, Terrain

    app = App(quality="high")
    land, _ = driving.build(app, cars=0)

    def frame():
        app.step()
        app.screenshot(WINDOW)

    def edit_and_frame():
        terrain = app.world.get(land, Terrain)
        heights = terrain.heights.copy()
        heights[256, 400] += 0.01
        terrain.heights = heights
        frame()

    return {"ms": float(median(timed(edit_and_frame, 1)) - median(timed(frame, 1)))}


def rollback(name):
    """A restore, and then some ticks, each with a snapshot."""
    from engine import App

    app = App()
    if name == "yard":
        yard.build(app, yard.Plan(1.0))
    else:
        set_up_sample(app, name)
    app.step(300)
    start = app.snapshot()

    def roll_back():
        app.restore(start)
        snapshots = []
        for _ in range(ROLLED_BACK):
            app.step()
            snapshots.append(app.snapshot())

    return Stopwatch(scale=0.1).time(roll_back)


def small(side, case):
    """One case's figures. Those whose names end in "frame" need a display."""
    in_yard = getattr(yard, f"in_{side}", None)
    match case.split():
        case ["yard", "tick"]:
            return in_yard(draws=False)
        case ["yard", "frame"]:
            return in_yard(draws=True)
        case ["quarter", "frame"]:
            return in_yard(draws=True, scale=0.25)
        case ["torches", "frame"]:
            return in_yard(draws=True, has_torches=True)
        case ["level", level, what]:
            return import_module("levels").measure(level, what)
        case ["empty", "tick"]:
            return empty_tick()
        case ["driving", "frame"]:
            return driving_frame()
        case [name, "frame"]:
            return sample_frame(name)
        case ["further", "car"]:
            return further_car()
        case ["terrain", "edit"]:
            return terrain_edit()
        case [name, "rollback"]:
            return rollback(name)
        case ["gymnasium", "step"]:
            return import_module("pushing").time_steps(side)
        case ["gymnasium", "pixels"]:
            return import_module("pushing").time_steps(side, pixels=True)
        case ["gymnasium", "arenas"] if side == "ecliptic":
            return import_module("pushing").time_arenas()
    raise ValueError(f"there is no case {case!r}")
