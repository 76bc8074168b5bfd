"""The gates, the beacon and the player, and what becomes of them."""

import math

from engine import (
    Emitter,
    Joint,
    Obstacle,
    PointLight,
    RigidBody,
    Sound,
    Transform,
    World,
    maths,
    play_sound,
)
from game import ASSETS
from game.siege.state import FILES, Arms, Gate, Hinge, Night, Plan, Ward
from game.siege.weapons import jolt

GATE_HEALTH, HEALING = 500.0, 6.0


def announce(world: World, news: str, seconds: float = 6.0) -> None:
    night = world.resource(Night)
    night.news, night.news_until = news, world.tick + round(seconds * 60)


def side_of(world: World, gate: int) -> str:
    return str(world.name_of(gate)).partition("/")[0]


def work_gates(world: World, dt: float) -> None:
    """A gate shudders under blows, bursts when its health is gone, and lets the player through."""
    player = world.get(world.find("player"), Transform).position
    for entity, (gate, ward, pose) in world.query(Gate, Ward, Transform):
        if ward.health <= 0 and not gate.is_broken:
            gate.is_broken = world.resource(Plan).is_breached = True
            world.get(entity, Obstacle).active = False
            play_sound(world, Sound(FILES / "crack.wav", near=25), pose.world_position)
            world.spawn(Transform(pose.world_position + (0, 1.5, 0)), _splinters())
            announce(world, f"The {side_of(world, entity)} gate has fallen!")
            jolt(world, 1.0)
    for _, (hinge, joint) in world.query(Hinge, Joint):
        ward, place = world.get(hinge.gate, Ward), world.get(hinge.gate, Transform).world_position
        is_welcome = not ward.pressure and maths.distance(player, place) < 3.8
        joint.target = hinge.open if ward.health <= 0 or is_welcome else 0.0
        if ward.pressure and ward.health > 0 and world.random.random() < 1.5 * dt:
            world.get(joint.a, RigidBody).apply_impulse(maths.normalize(-place) * 70)
            play_sound(world, Sound(ASSETS / "rally/knock.wav", near=8, pitch=0.5), place)


def _splinters() -> Emitter:
    return Emitter(burst=90, radius=1.5, spread=9, gravity=(0, -12, 0), color="#c09060", size=0.25, once=True)


def mend(world: World) -> None:
    world.resource(Plan).is_breached = False
    for _, (gate, ward, obstacle) in world.query(Gate, Ward, Obstacle):
        gate.is_broken, obstacle.active = False, True
        ward.health = ward.most = GATE_HEALTH * world.resource(Arms).oak
    beacon = world.get(world.find("beacon"), Ward)
    beacon.health = min(beacon.health + beacon.most / 4, beacon.most)


def keep_watch(world: World, dt: float) -> None:
    beacon, player = (world.get(world.find(name), Ward) for name in ("beacon", "player"))
    flame = world.find("beacon/flame")
    share = beacon.health / beacon.most
    world.get(flame, PointLight).intensity = math.sqrt(share) * world.random.uniform(100, 115)
    world.get(flame, Emitter).rate = 70 * math.sqrt(share)
    if beacon.pressure and world.tick > world.resource(Night).news_until:
        announce(world, "They are at the beacon!", 3)
    if player.pressure:
        jolt(world, 0.4)
    elif player.health > 0:
        player.health = min(player.health + HEALING * dt, player.most)
    if min(beacon.health, player.health) <= 0:
        world.resource(Night).ending = "You have fallen" if beacon.health else "The beacon is out"
        world.state = "lost"
