"""The rules: who is in the race, the countdown, laps, places and the rematch.

Nothing here knows whether the players share a screen or are online.
"""

import math
from dataclasses import dataclass, field

from engine import (
    Input,
    Sound,
    Transform,
    World,
    maths,
    play_sound,
    spline_length,
    spline_nearest,
    spline_point,
)
from game import ASSETS
from game.rally.cars import LANES, Driver, despawn_car, put_on_road, spawn_car
from game.rally.ghost import Ghost, forget_ghost, run_ghost
from game.rally.props import stack_crates
from game.rally.track import FILES

MOST_PLAYERS = 4
LAPS = 3
COUNTDOWN = 3
"""In seconds."""
TIME_TO_FINISH = 20
"""The seconds that the others have once the winner is home."""
REACH = 25
"""A place counts only if it is within so many metres, both ahead and of the car. That stops short cuts."""


@dataclass
class Race:
    """The race in progress."""

    is_trial: bool = True
    """Whether it is one player's time trial, which has no countdown and no end."""
    seconds: float = 0.0
    """Below 0 in the countdown."""
    ends_at: float = math.inf
    absent: dict[int, Driver] = field(default_factory=dict)
    """The players who have left, and may come back to where they were."""

    @property
    def is_over(self) -> bool:
        return self.seconds >= self.ends_at


@dataclass
class Restart:
    """What the menu sends to begin again, with whoever is present."""


@dataclass
class LeftMatch:
    """Sent by a guest whose match has ended. It counts only from player 0.

    It may wait in a pause until that machine has joined again, and must not then restart the others' race.
    """


def standings(world: World) -> list[Driver]:
    """The drivers who are present, from the first place to the last."""
    drivers = [driver for _, (driver,) in world.query(Driver)]
    return sorted(drivers, key=lambda driver: (driver.finished_in or math.inf, -driver.laps, -driver.metres))


def start_race(world: World, players: list[int]) -> None:
    """Put these players on the grid, and take everyone else off the track."""
    is_trial = len(players) == 1
    world.add_resource(Race(is_trial, seconds=0.0 if is_trial else -COUNTDOWN))
    forget_ghost(world)
    stack_crates(world)
    drivers = {player: Driver(player, lane=0.0 if is_trial else LANES[player]) for player in players}
    for car, (earlier,) in world.query(Driver):
        if earlier.player in drivers:
            world.add(car, drivers.pop(earlier.player))
            put_on_road(world, car)
        else:
            despawn_car(world, car)
    for driver in drivers.values():
        spawn_car(world, driver)


def admit_players(world: World, dt: float) -> None:
    """Start a race when one is asked for, or a time trial gets company. Later, players may come and go."""
    race = world.resource(Race)
    keys = world.resource(Input)
    present = [player for player in range(MOST_PLAYERS) if keys.player(player).present]
    cars = {driver.player: car for car, (driver,) in world.query(Driver)}
    has_changed = set(present) != cars.keys()
    is_rematch = race.is_over and any(keys.player(player).pressed("rematch") for player in present)
    has_left_match = bool(keys.player(0).sent(LeftMatch))
    is_asked_for = is_rematch or has_left_match or world.events(Restart)
    if is_asked_for or (has_changed and (race.is_trial or race.seconds < 0)):
        start_race(world, present)
    elif has_changed:
        for player, car in cars.items():
            if player not in present:
                race.absent[player] = world.get(car, Driver)
                despawn_car(world, car)
        for player in present:
            if player not in cars:
                is_back = player in race.absent
                spawn_car(world, race.absent.pop(player) if is_back else late_starter(world, player))


def late_starter(world: World, player: int) -> Driver:
    """One who joins a race that is under way starts just behind the last car."""
    driver = Driver(player, LANES[player])
    racing = [other for other in standings(world) if not other.finished_in]
    if racing:
        driver.laps = racing[-1].laps
        driver.metres += racing[-1].metres
        driver.joined_mid_lap = driver.metres > 0
    return driver


def run_clock(world: World, dt: float) -> None:
    """Beep through the countdown, and end the race when everyone is home."""
    race = world.resource(Race)
    before = race.seconds
    race.seconds += dt
    second = math.floor(race.seconds)
    if before < 0 and (before == -COUNTDOWN or second > before):
        play_sound(world, Sound(FILES / "beep.wav", volume=0.5, pitch=1 if second < 0 else 2))
    if all(driver.finished_in for _, (driver,) in world.query(Driver)):
        race.ends_at = min(race.ends_at, race.seconds)


def time_laps(world: World, dt: float) -> None:
    race = world.resource(Race)
    track = world.find("track")
    lap_length = spline_length(world, track)
    for car, (driver, pose) in world.query(Driver, Transform):
        if driver.finished_in or race.is_over:
            continue
        nearest = spline_nearest(world, track, pose.position, between=(driver.metres, driver.metres + REACH))
        driver.astray = float(maths.distance(spline_point(world, track, nearest), pose.position))
        if driver.astray < REACH:
            driver.metres = nearest
        if driver.metres >= lap_length:
            driver.metres -= lap_length
            finish_lap(world, car, driver.ticks * dt)
        if driver.metres >= 0:
            if race.is_trial:
                run_ghost(world, pose, driver.ticks)
            driver.ticks += 1


def finish_lap(world: World, car: int, seconds: float) -> None:
    race = world.resource(Race)
    driver = world.get(car, Driver)
    if all(other.laps <= driver.laps for other in standings(world)):
        stack_crates(world)
    is_best = seconds < min(driver.times, default=math.inf)
    if not driver.joined_mid_lap:
        driver.times += (seconds,)
    driver.joined_mid_lap = False
    driver.laps += 1
    driver.ticks = 0
    if race.is_trial:
        world.resource(Ghost).end_lap(is_best=is_best)
    elif driver.laps == LAPS:
        driver.finished_in = race.seconds
        race.ends_at = min(race.ends_at, race.seconds + TIME_TO_FINISH)
    if driver.finished_in or (race.is_trial and is_best):
        fanfare = Sound(ASSETS / "flight/win.wav", volume=0.5, near=10, doppler=0)
        play_sound(world, fanfare, world.get(car, Transform).position)
