"""What each player sees over their view: the clock, the laps, the speed, the places and the results."""

import math
from collections.abc import Iterator

from engine import App, Gizmos, Span, StyledText, Text, Vehicle, World, shown_players
from game.rally.cars import COLORS, NAMES, Driver
from game.rally.race import LAPS, Race, standings

PANEL = "#10141ca0"
INK = "#10141c"
PLACES = ("1st", "2nd", "3rd", "4th")
TRIAL_HINT = (
    "WASD or the arrows drive. Space is the handbrake, and R puts you back on the road.\n"
    "Esc opens the menu, for a race with friends."
)
SHARED_KEYS = ("WASD, Space and R", "IJKL, Right Shift and O", "The keypad's 8456, 0 and 9", "TFGH, V and Y")
"""What rally.toml gives those who share a keyboard."""
SPLIT_SCALE = 1.5
"""A split screen halves the HUD, which is then too small to read from a sofa."""


def format_time(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    return f"{minutes}:{hundredths / 100:05.2f}"


def show_hud(world: World, dt: float) -> None:
    show = Gizmos(world).hud
    shown = shown_players(world)
    is_trial = world.resource(Race).is_trial
    for car, (driver, vehicle) in world.query(Driver, Vehicle):
        if driver.player not in shown:
            continue
        speed = Text(f"{abs(vehicle.speed) * 3.6:.0f} km/h", 30, background=PANEL, anchor="top right")
        texts = trial_texts(world, driver) if is_trial else race_texts(world, car, is_shared=len(shown) > 1)
        for text in (speed, *texts):
            text.player = driver.player
            if len(shown) > 1:
                text.size *= SPLIT_SCALE
                text.tab *= SPLIT_SCALE
            show(text)


def trial_texts(world: World, driver: Driver) -> Iterator[Text]:
    seconds = driver.ticks / world.resource(App).clock.rate
    yield Text(format_time(seconds), 36, background=PANEL, anchor="top")
    yield lap_table(f"{driver.laps + 1}", driver.times)
    if driver.times and seconds < 3:
        yield lap_result(driver.times)
    elif not driver.times and seconds < 6:
        yield Text(TRIAL_HINT, 17, background=PANEL, anchor="bottom left")


def race_texts(world: World, car: int, *, is_shared: bool) -> Iterator[Text]:
    race = world.resource(Race)
    driver = world.get(car, Driver)
    order = standings(world)
    color = COLORS[driver.player]
    yield lap_table(f"{min(driver.laps + 1, LAPS)} of {LAPS}", driver.times)
    if race.seconds < 1:
        count = f"{math.ceil(-race.seconds)}" if race.seconds < 0 else "GO"
        yield Text(f" {count} ", 110, background=PANEL, anchor="top", offset=(0, 40))
        keys = f": {SHARED_KEYS[driver.player]}, or a pad" if is_shared else ""
        yield Text(f"You are {NAMES[driver.player]}{keys}", 24, INK, color, anchor="bottom")
        return
    yield Text(PLACES[order.index(driver)], 48, INK, color, anchor="top")
    if driver.finished_in or race.is_over:
        yield results(race, order)
    elif race.ends_at < math.inf:
        left = math.ceil(race.ends_at - race.seconds)
        yield Text(f"{left} s to finish", 30, "#ffb070", PANEL, anchor="top", offset=(0, 120))
    elif driver.laps == LAPS - 1 and driver.ticks < 2 * world.resource(App).clock.rate:
        yield Text("Last lap", 44, "#90f090", PANEL, anchor="top", offset=(0, 120))


def lap_table(lap: str, times: tuple[float, ...]) -> Text:
    lines = [f"lap\t{lap}"]
    if times:
        lines.append(f"last\t{format_time(times[-1])}")
        lines.append(f"best\t{format_time(min(times))}")
    return Text("\n".join(lines), 20, background=PANEL, tab=56)


def lap_result(times: tuple[float, ...]) -> Text:
    """How the last lap compares with the best before it."""
    *earlier, last = times
    seconds_lost = last - min(earlier, default=last)
    if seconds_lost <= 0:
        return Text(f"Best lap  {format_time(last)}", 44, "#90f090", PANEL, anchor="top", offset=(0, 90))
    return Text(f"+{seconds_lost:.2f}", 44, "#ffb070", PANEL, anchor="top", offset=(0, 90))


def results(race: Race, order: list[Driver]) -> Text:
    lines = []
    for place, driver in zip(PLACES, order, strict=False):
        time = format_time(driver.finished_in) if driver.finished_in else f"lap {driver.laps + 1}"
        lines.append(Span(f"{place}\t{NAMES[driver.player]}\t{time}\n", color=COLORS[driver.player]))
    lines.append(Span("Enter or X for a rematch" if race.is_over else "Waiting for the others"))
    return Text(StyledText(lines), 32, background=INK, anchor="center", tab=130)
