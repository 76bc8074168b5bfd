"""The crossbow and the firepots."""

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
    World,
    maths,
    play_sound,
    raycast_many,
    tween,
)
from game import ASSETS
from game.siege.state import FILES, SCENERY, Arms, Attacker, Blast, Fire, Shot, Struck, Wound

BOLT_SPEED, POT_SPEED, BOLT_FALL, POT_FALL = 55.0, 21.0, 2.0, 12.0
GLOWING = Material(unlit=True)


def use_arms(world: World, dt: float) -> None:
    arms, keys = world.resource(Arms), world.resource(Input)
    eyes = world.get(world.find("player/eyes"), Transform)
    arms.reloading, arms.refilling = max(arms.reloading - dt, -dt), max(arms.refilling - dt, 0)

    def launch(speed: float, way: tuple[float, float, float], size: object, shot: Shot, trail: Trail) -> None:
        shot.velocity = maths.rotate(way, eyes.world_rotation) * speed
        start = eyes.world_position + maths.rotate((0.12, -0.14, -0.4), eyes.world_rotation)
        pose = Transform(start, maths.facing(shot.velocity), size)
        world.spawn(
            pose, Mesh("sphere" if shot.is_pot else "cube", trail.color, GLOWING, shadows=False), shot, trail
        )

    if (keys.held("shoot") or keys.pressed("shoot")) and arms.reloading <= 0:
        arms.reloading += 1 / arms.shots_a_second
        for n in range(arms.bolts):
            way = (n - (arms.bolts - 1) / 2) * 0.035 - 0.005, 0.012, -1
            launch(
                BOLT_SPEED,
                way,
                (0.03, 0.03, 0.6),
                Shot(pierce=arms.pierce),
                Trail(0.1, 0.02, color="#ffe8b0"),
            )
        play_sound(world, Sound(FILES / "twang.wav", volume=0.5, pitch=world.random.uniform(0.9, 1.1)))
        world.get(world.find("player/bow"), Transform).position[2] = -0.42
        tween(
            world, world.find("player/bow"), Transform, position=(0.26, -0.27, -0.5), seconds=0.15, ease="out"
        )
    if (keys.held("throw") or keys.pressed("throw")) and not arms.refilling:
        arms.refilling = arms.pot_seconds
        launch(
            POT_SPEED, (0, 0.12, -1), 0.2, Shot(is_pot=True), Trail(0.4, 0.06, color="#ff9030", alpha="add")
        )


def fly(
    entity: Entity,
    transform: Transform,
    shot: Shot,
    crowd: Others[Attacker],
    arms: Arms,
    commands: Commands,
    dt: float,
) -> None:
    shot.velocity[1] -= (POT_FALL if shot.is_pot else BOLT_FALL) * dt
    transform.position += shot.velocity * dt
    victim = crowd.nearest(transform.position - (0.0, 1.05, 0.0), 0.9)
    if victim and shot.is_pot:
        commands.emit(Blast(crowd.position(victim) + (0.0, 0.3, 0.0), arms.blast))
        shot.pierce = 0
    elif victim and victim != shot.last:
        commands.add(victim, Wound)
        commands.emit(Struck(transform.position))
        shot.last, shot.pierce = victim, shot.pierce - 1
    if shot.pierce <= 0 or maths.length(transform.position) > 120:
        commands.despawn(entity)


def strike_scenery(world: World, dt: float) -> None:
    if not world.count(Shot):
        return
    with world.columns(Transform, Shot) as (poses, shots):
        hits = raycast_many(world, poses.position, shots.velocity, BOLT_SPEED * dt, layers=[SCENERY])
        feet = world.get(world.find("player"), Transform).position
        is_parapet = (hits.point[:, 1] > 3) & (maths.distance(hits.point, feet) < 1.5)  # which one leans over
        stopped = (hits.entity != 0) & ~is_parapet
        for point in (hits.point + 0.3 * hits.normal)[stopped & shots.is_pot]:
            world.emit(Blast(point, world.resource(Arms).blast))
        world.despawn_many(shots.entities[stopped])


def show_blows(world: World, dt: float) -> None:
    for blow in world.events(Struck)[:3]:
        sparks = Emitter(burst=7, lifetime=0.35, spread=4, size=0.14, color="#ffe0a0", alpha="add", once=True)
        world.spawn(Transform(blow.at), sparks)
        play_sound(world, Sound(FILES / "hit.wav", near=15, pitch=world.random.uniform(0.8, 1.2)), blow.at)
    for blast in world.events(Blast):
        flames = Emitter(rate=22 * blast.radius, burst=70, lifetime=0.7, velocity=(0, 2.5, 0), spread=1.5)
        flames.radius, flames.size, flames.alpha = 0.8 * blast.radius, 1.5, "add"
        flames.color, flames.end_color = "#ff9030", "#c0100000"
        world.spawn(
            Transform(blast.at), Fire(blast.radius), flames, PointLight("#ff8838", 90, 3.5 * blast.radius)
        )
        play_sound(world, Sound(ASSETS / "flight/explosion.wav", near=12), blast.at)
        away = maths.distance(world.get(world.find("player"), Transform).position, blast.at)
        jolt(world, 4 / max(float(away), 5))


def jolt(world: World, strength: float) -> None:
    shake = world.get(world.find("player/eyes"), Shake)
    shake.strength = max(shake.strength, strength)


def burn_out(entity: Entity, fire: Fire, light: PointLight, commands: Commands, dt: float) -> None:
    fire.seconds -= dt
    light.intensity = 30 * fire.seconds
    if fire.seconds <= 0:
        commands.despawn(entity)
