"""Rounds, targets, crashes, winning and losing."""

import math
from itertools import product

import numpy as np

from engine import ContactBegan, Input, Mesh, Transform, Vec3, World, maths, play_sound, spawn_prefab
from game.flight.effects import explode, throw_sparks
from game.flight.state import FILES, Aircraft, Bullet, City, Game, Target

RESPAWN_SECONDS = 1.6
POINTS_PER_TARGET = 100
"""In the first round. It is multiplied by the round's number."""
POINTS_PER_SECOND_LEFT = 5
MOST_LIVES = 5


def start_round(world: World, game: Game) -> None:
    """Each round has more targets, less time for each, and livelier ones."""
    for entity, _ in (*world.query(Target), *world.query(Bullet)):
        world.despawn(entity)
    homes = choose_homes(world.resource(City), game.round, world.random)
    for home in homes:
        target = Target(home, phase=world.random.uniform(0, math.tau))
        spawn_prefab(world, FILES / "target.toml", Transform(home), target)
    seconds_per_target = max(8.0, 22.0 - 2 * game.round)
    game.status = "flying"
    game.seconds_left = 30 + len(homes) * seconds_per_target
    world.add_resource(game)
    respawn(world)


def choose_homes(city: City, round_number: int, random: np.random.Generator) -> list[Vec3]:
    """Where the targets float: over the most open cells of street, but not straight ahead of the start."""
    is_street = city.heights == 0
    streets = np.argwhere(is_street) + 0.5
    count = max(1, round(math.sqrt(len(streets)) * (0.45 + 0.1 * round_number)))

    is_building = np.pad(city.heights > 0, 1)
    buildings_around = np.zeros(is_building.shape, int)
    for shift in product((-1, 0, 1), repeat=2):
        buildings_around += np.roll(is_building, shift, (0, 1))
    crowding = buildings_around[1:-1, 1:-1][is_street] + random.random(len(streets)) * 1.5

    start_x, _, start_z = city.start
    is_allowed = np.abs(streets[:, 0] - start_x) > 1.4
    if not is_allowed.any():
        return [(start_x, 12.0, start_z)]  # above the roofs
    most_open = crowding[is_allowed].argsort(kind="stable")[:count]
    return [(x, random.uniform(0.9, 3.2), z) for x, z in streets[is_allowed][most_open].tolist()]


def respawn(world: World) -> None:
    entity = world.find("aircraft")
    world.add(entity, Aircraft())
    world.get(entity, Mesh).visible = True
    world.teleport(entity, world.resource(City).start, (0, 1, 0, 0))  # a half turn, to face +Z


def bob_targets(world: World, dt: float) -> None:
    sway = min(0.1 * world.resource(Game).round, 0.55)
    for _, (target, transform) in world.query(Target, Transform):
        target.phase += 1.4 * dt
        transform.position[1] = target.home[1] + sway * maths.sin(target.phase)


def judge(world: World, dt: float) -> None:
    """Apply the rules. It runs late, so that a contact counts in the tick in which it happens."""
    game = world.resource(Game)
    keys = world.resource(Input)
    if keys.pressed("restart") or (game.status == "lost" and keys.pressed("go_on")):
        start_round(world, Game(mouse_steers=game.mouse_steers, in_cockpit=game.in_cockpit))
    elif game.status == "won" and keys.pressed("go_on"):
        game.round += 1
        game.lives = min(game.lives + 1, MOST_LIVES)
        start_round(world, game)
    elif game.status == "flying":
        play_round(world, game, dt)


def play_round(world: World, game: Game, dt: float) -> None:
    player = world.find("aircraft")
    aircraft = world.get(player, Aircraft)
    targets_left = len(world.query(Target))
    targets_left -= settle_contacts(world, game, player)
    game.seconds_left = max(0.0, game.seconds_left - dt)
    if not targets_left:
        game.status = "won"
        game.score += POINTS_PER_SECOND_LEFT * int(game.seconds_left)
        play_sound(world, FILES / "win.wav")
    elif not game.lives or not game.seconds_left:
        game.status = "lost"
    elif aircraft.down_for > 0:
        aircraft.down_for -= dt
        if aircraft.down_for <= 0:
            respawn(world)


def settle_contacts(world: World, game: Game, player: int) -> int:
    """Deal with this tick's hits and crashes, and return how many targets were destroyed."""
    # A despawn waits until the system ends, so this keeps a second contact from counting.
    destroyed: set[int] = set()
    for contact in world.events(ContactBegan):
        for entity, other in ((contact.a, contact.b), (contact.b, contact.a)):
            if entity in destroyed or not world.exists(entity):
                continue
            position = world.get(entity, Transform).position.copy()
            if world.has(entity, Bullet):
                throw_sparks(world, position)
                destroyed.add(entity)
                world.despawn(entity)
            elif world.has(entity, Target) and (other == player or world.has(other, Bullet)):
                explode(world, position, "#ff2468")
                game.score += POINTS_PER_TARGET * game.round
                destroyed.add(entity)
                world.despawn(entity)
            elif entity == player and not world.has(other, Target):
                crash(world, game, player, position)
    return sum(world.has(entity, Target) for entity in destroyed)


def crash(world: World, game: Game, player: int, position: Vec3) -> None:
    aircraft = world.get(player, Aircraft)
    if aircraft.down_for > 0:
        return
    explode(world, position, "#ffa040")
    aircraft.down_for = RESPAWN_SECONDS
    game.lives -= 1
    world.get(player, Mesh).visible = False
