"""Rounds, targets, crashes, winning and losing."""

import math

import numpy as np

from engine import ContactBegan, Input, Mesh, Transform, World, maths, play_sound, spawn_prefab
from game.flight.effects import explode, sparks
from game.flight.state import FILES, Aircraft, Bullet, City, Game, Target

RESPAWN_SECONDS, POINTS = 1.6, 100


def start_round(world: World, game: Game) -> None:
    """Each round has more targets, less time for each, and livelier ones."""
    city = world.resource(City)
    for entity, _ in (*world.query(Target), *world.query(Bullet)):
        world.despawn(entity)
    streets = np.argwhere(city.heights == 0) + 0.5
    count = max(1, round(math.sqrt(len(streets)) * (0.45 + 0.1 * game.round)))
    crowding = sum(
        np.roll(np.pad(city.heights > 0, 1), (dx, dz), (0, 1)) for dx in (-1, 0, 1) for dz in (-1, 0, 1)
    )
    off_the_straight = np.abs(streets[:, 0] - city.start[0]) > 1.4
    # Open cells first, in a random order. A plan with none gets its targets above the roofs.
    rank = np.asarray(crowding)[1:-1, 1:-1][city.heights == 0] + world.random.random(len(streets)) * 1.5
    chosen = streets[off_the_straight][rank[off_the_straight].argsort(kind="stable")[:count]]
    homes = [(x, world.random.uniform(0.9, 3.2), z) for x, z in chosen.tolist()] or [
        (city.start[0], 12.0, city.start[2])
    ]
    for home in homes:
        spawn_prefab(
            world, FILES / "target.toml", Transform(home), Target(home, world.random.uniform(0, math.tau))
        )
    game.status, game.seconds_left = "flying", 30 + len(homes) * max(8.0, 22.0 - 2 * game.round)
    world.add_resource(game)
    respawn(world)


def respawn(world: World) -> None:
    entity = world.find("aircraft")
    world.add(entity, Aircraft())
    world.get(entity, Mesh).visible = True
    world.teleport(entity, world.resource(City).start, (0, 1, 0, 0))  # a half turn, to face +Z


def bob_targets(world: World, dt: float) -> None:
    sway = min(0.1 * world.resource(Game).round, 0.55)
    for _, (target, pose) in world.query(Target, Transform):
        target.phase += 1.4 * dt
        pose.position[1] = target.home[1] + sway * maths.sin(target.phase)


def judge(world: World, dt: float) -> None:
    """It runs late, so that a contact counts in the tick in which it happens."""
    game, keys, player = world.resource(Game), world.resource(Input), world.find("aircraft")
    craft = world.get(player, Aircraft)
    if keys.pressed("restart") or (game.status == "lost" and keys.pressed("go_on")):
        start_round(world, Game(mouse_steers=game.mouse_steers, in_cockpit=game.in_cockpit))
    elif game.status == "won" and keys.pressed("go_on"):
        game.round, game.lives = game.round + 1, min(game.lives + 1, 5)
        start_round(world, game)
    elif game.status == "flying":
        left = len(world.query(Target)) - settle_contacts(world, game, player)
        game.seconds_left = max(0.0, game.seconds_left - dt)
        if not left:
            game.status, game.score = "won", game.score + 5 * int(game.seconds_left)
            play_sound(world, FILES / "win.wav")
        elif not (game.lives and game.seconds_left):
            game.status = "lost"
        elif craft.down_for > 0:
            craft.down_for -= dt
            if craft.down_for <= 0:
                respawn(world)


def settle_contacts(world: World, game: Game, player: int) -> int:
    """Returns how many targets were destroyed."""
    spent: set[int] = set()
    craft = world.get(player, Aircraft)
    for contact in world.events(ContactBegan):
        for entity, other in ((contact.a, contact.b), (contact.b, contact.a)):
            if entity in spent or not world.exists(entity):
                continue
            place = world.get(entity, Transform).position.copy()
            if world.has(entity, Bullet):
                sparks(world, place)
            elif world.has(entity, Target) and (other == player or world.has(other, Bullet)):
                explode(world, place, "#ff2468")
                game.score += POINTS * game.round
            else:
                if entity == player and craft.down_for <= 0 and not world.has(other, Target):
                    explode(world, place, "#ffa040")
                    craft.down_for, game.lives = RESPAWN_SECONDS, game.lives - 1
                    world.get(player, Mesh).visible = False
                continue
            spent.add(entity)
            world.despawn(entity)
    return sum(world.has(entity, Target) for entity in spent)
