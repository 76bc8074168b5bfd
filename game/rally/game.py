"""Putting `rally` together."""

from engine import App, Gizmos, Text, Vehicle, World
from game.rally import props
from game.rally.driving import drive, fit_wheels, put_on_road, show_speed
from game.rally.race import Race, time_laps
from game.rally.track import FILES

PANEL = "#10141ca0"
KEYS = "WASD or the arrows drive. Space is the handbrake, and R puts you back on the road."


def format_time(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def show_times(world: World, dt: float) -> None:
    """Draw the HUD: the clock, the laps and the speed."""
    show = Gizmos(world).hud
    race = world.resource(Race)
    seconds = race.ticks / world.resource(App).clock.rate
    show(Text(format_time(seconds), 36, background=PANEL, anchor="top"))

    lines = [f"lap\t{len(race.times) + 1}"]
    if race.times:
        lines.append(f"last\t{format_time(race.times[-1])}")
        lines.append(f"best\t{format_time(min(race.times))}")
    show(Text("\n".join(lines), 20, background=PANEL, tab=56))

    speed = abs(world.get(world.find("car"), Vehicle).speed)
    show(Text(f"{speed * 3.6:.0f} km/h", 30, background=PANEL, anchor="top right"))
    if race.times and seconds < 3:
        show(lap_result(race.times))
    elif not race.times and seconds < 6:
        show(Text(KEYS, 17, background=PANEL, anchor="bottom left"))


def lap_result(times: list[float]) -> Text:
    """How the last lap compares with the best before it."""
    *earlier, last = times
    seconds_lost = last - min(earlier, default=last)
    if seconds_lost <= 0:
        return Text(f"Best lap  {format_time(last)}", 44, "#90f090", PANEL, anchor="top", offset=(0, 90))
    return Text(f"+{seconds_lost:.2f}", 44, "#ffb070", PANEL, anchor="top", offset=(0, 90))


def setup(app: App) -> None:
    """A game: race your own ghost over hills, through a gate and across a rope bridge."""
    app.load_scene(FILES / "rally.toml")
    props.build_start(app.world)
    props.build_gate(app.world)
    props.build_crates(app.world)
    props.build_bridge(app.world)
    fit_wheels(app.world)
    put_on_road(app.world)
    app.add_system(drive)
    app.add_system(time_laps, "late")
    app.add_system(show_speed, "late")
    app.add_system(show_times, "frame")
    app.screens.add_pause(keys=["escape", "p", "pad start"])
    app.screens.add_settings()
