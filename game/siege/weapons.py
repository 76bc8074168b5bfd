"""The crossbow and the firepots."""

import numpy as np

from engine import (
    Commands,
    Emitter,
    Entity,
    Input,
    Material,
    Mesh,
    Others,
    PointLight,
    Shake,
    Sound,
    Trail,
    Transform,
    Vec3,
    World,
    maths,
    play_sound,
    raycast_many,
    tween,
)
from game import ASSETS
from game.siege.state import FILES, SCENERY, Arms, Attacker, Blast, Fire, Shot, Struck, Wound

BOLT_SPEED = 55.0
BOLT_GRAVITY = 2.0
POT_SPEED = 21.0
POT_GRAVITY = 12.0
GLOWING = Material(unlit=True)


def use_arms(world: World, dt: float) -> None:
    """Shoot and throw, as often as the weapons allow."""
    arms = world.resource(Arms)
    keys = world.resource(Input)
    arms.reloading = max(arms.reloading - dt, -dt)  # what is left of a tick counts toward the next shot
    arms.refilling = max(arms.refilling - dt, 0)
    if (keys.held("shoot") or keys.pressed("shoot")) and arms.reloading <= 0:
        arms.reloading += 1 / arms.shots_a_second
        shoot_bolts(world, arms)
    if (keys.held("throw") or keys.pressed("throw")) and not arms.refilling:
        arms.refilling = arms.pot_seconds
        throw_pot(world)


def shoot_bolts(world: World, arms: Arms) -> None:
    """Shoot a fan of bolts, and make the bow recoil."""
    for bolt in range(arms.bolts):
        sideways = (bolt - (arms.bolts - 1) / 2) * 0.035 - 0.005
        shot = Shot(aim(world, (sideways, 0.012, -1)) * BOLT_SPEED, pierce=arms.pierce)
        launch(world, shot, "cube", (0.03, 0.03, 0.6), Trail(seconds=0.1, width=0.02, color="#ffe8b0"))
    play_sound(world, Sound(FILES / "twang.wav", volume=0.5, pitch=world.random.uniform(0.9, 1.1)))
    bow = world.find("player/bow")
    world.get(bow, Transform).position[2] = -0.42
    tween(world, bow, Transform, position=(0.26, -0.27, -0.5), seconds=0.15, ease="out")


def throw_pot(world: World) -> None:
    shot = Shot(aim(world, (0, 0.12, -1)) * POT_SPEED, is_pot=True)
    trail = Trail(seconds=0.4, width=0.06, color="#ff9030", alpha="add")
    launch(world, shot, "sphere", (0.2, 0.2, 0.2), trail)


def aim(world: World, direction: Vec3) -> np.ndarray:
    """Turn a direction from the space of the player's eyes into the world's."""
    eyes = world.get(world.find("player/eyes"), Transform)
    return maths.rotate(direction, eyes.world_rotation)


def launch(world: World, shot: Shot, model: str, size: Vec3, trail: Trail) -> None:
    """Spawn a shot at the player's hand."""
    eyes = world.get(world.find("player/eyes"), Transform)
    hand = eyes.world_position + aim(world, (0.12, -0.14, -0.4))
    mesh = Mesh(model, trail.color, GLOWING, shadows=False)
    world.spawn(Transform(hand, maths.facing(shot.velocity), size), mesh, shot, trail)


def fly(
    entity: Entity,
    transform: Transform,
    shot: Shot,
    crowd: Others[Attacker],
    arms: Arms,
    commands: Commands,
    dt: float,
) -> None:
    """Move a shot. A pot bursts on the first attacker in its way, and a bolt wounds each that it pierces."""
    gravity = POT_GRAVITY if shot.is_pot else BOLT_GRAVITY
    shot.velocity[1] -= gravity * dt
    transform.position += shot.velocity * dt
    victim = crowd.nearest(transform.position - (0.0, 1.05, 0.0), 0.9)  # an attacker's position is its feet
    if victim and shot.is_pot:
        commands.emit(Blast(crowd.position(victim) + (0.0, 0.3, 0.0), arms.blast))
        shot.pierce = 0
    elif victim and victim != shot.last:
        commands.add(victim, Wound)
        commands.emit(Struck(transform.position))
        shot.last = victim
        shot.pierce -= 1
    if shot.pierce <= 0 or maths.length(transform.position) > 120:
        commands.despawn(entity)


def strike_scenery(world: World, dt: float) -> None:
    """Stop the shots that hit a wall or the ground. A pot bursts there."""
    if not world.count(Shot):
        return
    with world.columns(Transform, Shot) as (transforms, shots):
        hits = raycast_many(world, transforms.position, shots.velocity, BOLT_SPEED * dt, layers=[SCENERY])
        # The player leans over the parapet, so shots pass through the nearest part of it.
        feet = world.get(world.find("player"), Transform).position
        is_parapet = (hits.point[:, 1] > 3) & (maths.distance(hits.point, feet) < 1.5)
        is_stopped = (hits.entity != 0) & ~is_parapet
        off_the_surface = hits.point + 0.3 * hits.normal
        for point in off_the_surface[is_stopped & shots.is_pot]:
            world.emit(Blast(point, world.resource(Arms).blast))
        world.despawn_many(shots.entities[is_stopped])


def show_blows(world: World, dt: float) -> None:
    """Make sparks for the first few hits of this tick, and a fire for each blast."""
    for blow in world.events(Struck)[:3]:
        sparks = Emitter(burst=7, lifetime=0.35, spread=4, size=0.14, color="#ffe0a0", alpha="add", once=True)
        world.spawn(Transform(blow.at), sparks)
        play_sound(world, Sound(FILES / "hit.wav", near=15, pitch=world.random.uniform(0.8, 1.2)), blow.at)
    for blast in world.events(Blast):
        start_fire(world, blast)


def start_fire(world: World, blast: Blast) -> None:
    flames = Emitter(
        rate=22 * blast.radius,
        burst=70,
        lifetime=0.7,
        velocity=(0, 2.5, 0),
        spread=1.5,
        radius=0.8 * blast.radius,
        size=1.5,
        color="#ff9030",
        end_color="#c0100000",
        alpha="add",
    )
    light = PointLight("#ff8838", intensity=90, range=3.5 * blast.radius)
    world.spawn(Transform(blast.at), Fire(blast.radius), flames, light)
    play_sound(world, Sound(ASSETS / "flight/explosion.wav", near=12), blast.at)
    distance = maths.distance(world.get(world.find("player"), Transform).position, blast.at)
    shake_camera(world, 4 / max(float(distance), 5))


def shake_camera(world: World, strength: float) -> None:
    shake = world.get(world.find("player/eyes"), Shake)
    shake.strength = max(shake.strength, strength)


def burn_out(entity: Entity, fire: Fire, light: PointLight, commands: Commands, dt: float) -> None:
    fire.seconds -= dt
    light.intensity = 30 * fire.seconds
    if fire.seconds <= 0:
        commands.despawn(entity)
