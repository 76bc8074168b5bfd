"""Putting `rally` together."""

from engine import App, Gizmos, Text, Vehicle, World
from game.rally import props
from game.rally.driving import drive, fit_wheels, put_on_road, show_speed
from game.rally.land import FILES, build_land
from game.rally.race import Race, time_laps

PANEL = "#10141ca0"
KEYS = "WASD or the arrows drive. Space is the handbrake, and R puts you back on the road."


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def show_times(world: World, dt: float) -> None:
    race, show, car = world.resource(Race), Gizmos(world).hud, world.get(world.find("car"), Vehicle)
    seconds, times = race.ticks / world.resource(App).clock.rate, race.times
    show(Text(clock(seconds), 36, background=PANEL, anchor="top"))
    lines = [
        f"lap\t{len(times) + 1}",
        *([f"last\t{clock(times[-1])}", f"best\t{clock(min(times))}"] if times else []),
    ]
    show(Text("\n".join(lines), 20, background=PANEL, tab=56))
    show(Text(f"{abs(car.speed) * 3.6:.0f} km/h", 30, background=PANEL, anchor="top right"))
    if times and seconds < 3:
        gain = times[-1] - min(times[:-1], default=times[-1])
        words = f"Best lap  {clock(times[-1])}" if gain <= 0 else f"+{gain:.2f}"
        show(Text(words, 44, "#90f090" if gain <= 0 else "#ffb070", PANEL, anchor="top", offset=(0, 90)))
    elif not times and seconds < 6:
        show(Text(KEYS, 17, background=PANEL, anchor="bottom left"))


def setup(app: App) -> None:
    """A game: race your own ghost over hills, through a gate and across a rope bridge."""
    app.load_scene(FILES / "rally.toml")
    for build in (build_land, props.build_start, props.build_gate, props.build_crates, props.build_bridge):
        build(app.world)
    fit_wheels(app.world)
    put_on_road(app.world)
    app.add_system(drive)
    app.add_system(time_laps, "late")
    app.add_system(show_speed, "late")
    app.add_system(show_times, "frame")
    app.screens.add_pause(keys=["escape", "p", "pad start"])
    app.screens.add_settings()
