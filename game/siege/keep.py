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
from game.siege.weapons import shake_camera

GATE_HEALTH = 500.0
HEALING = 6.0
"""Health that the player regains in each second of peace."""
OPENING_DISTANCE = 3.8
"""A gate opens for a player who is this near."""


def announce(world: World, news: str, seconds: float = 6.0) -> None:
    night = world.resource(Night)
    night.news = news
    night.news_until = world.tick + round(seconds * 60)


def side_of(world: World, gate: int) -> str:
    """The side of the keep that a gate is on, from its name, such as `north/gate`."""
    side, _, _ = str(world.name_of(gate)).partition("/")
    return side


def work_gates(world: World, dt: float) -> None:
    """A gate shudders under blows, bursts when its health is gone, and lets the player through."""
    player_position = world.get(world.find("player"), Transform).position
    open_gates = set()
    battered_gates = set()
    for entity, (gate, ward, transform) in world.query(Gate, Ward, Transform):
        if ward.health <= 0:
            open_gates.add(entity)
            if not gate.is_broken:
                break_gate(world, entity)
        elif ward.pressure:
            battered_gates.add(entity)
        elif maths.distance(player_position, transform.world_position) < OPENING_DISTANCE:
            open_gates.add(entity)

    for _, (hinge, joint) in world.query(Hinge, Joint):
        joint.target = hinge.open if hinge.gate in open_gates else 0.0
        if hinge.gate in battered_gates and world.random.random() < 1.5 * dt:
            shudder(world, hinge.gate, leaf=joint.a)


def shudder(world: World, gate: int, leaf: int) -> None:
    position = world.get(gate, Transform).world_position
    inward = maths.normalize(-position)
    world.get(leaf, RigidBody).apply_impulse(inward * 70)
    play_sound(world, Sound(ASSETS / "rally/knock.wav", near=8, pitch=0.5), position)


def break_gate(world: World, gate: int) -> None:
    world.get(gate, Gate).is_broken = True
    world.get(gate, Obstacle).active = False
    world.resource(Plan).is_breached = True

    position = world.get(gate, Transform).world_position
    play_sound(world, Sound(FILES / "crack.wav", near=25), position)
    splinters = Emitter(
        burst=90, radius=1.5, spread=9, gravity=(0, -12, 0), color="#c09060", size=0.25, once=True
    )
    world.spawn(Transform(position + (0, 1.5, 0)), splinters)
    announce(world, f"The {side_of(world, gate)} gate has fallen!")
    shake_camera(world, 1.0)


def mend(world: World) -> None:
    """Make every gate whole, and give the beacon back a quarter of its health."""
    world.resource(Plan).is_breached = False
    for _, (gate, ward, obstacle) in world.query(Gate, Ward, Obstacle):
        gate.is_broken = False
        obstacle.active = True
        ward.most = GATE_HEALTH * world.resource(Arms).oak
        ward.health = ward.most
    beacon = world.get(world.find("beacon"), Ward)
    beacon.health = min(beacon.health + beacon.most / 4, beacon.most)


def keep_watch(world: World, dt: float) -> None:
    """Dim the beacon as it weakens, heal the player, and end the game if either is lost."""
    night = world.resource(Night)
    beacon = world.get(world.find("beacon"), Ward)
    player = world.get(world.find("player"), Ward)

    flame = world.find("beacon/flame")
    brightness = math.sqrt(beacon.health / beacon.most)
    world.get(flame, PointLight).intensity = brightness * world.random.uniform(100, 115)
    world.get(flame, Emitter).rate = 70 * brightness
    if beacon.pressure and world.tick > night.news_until:
        announce(world, "They are at the beacon!", seconds=3)

    if player.pressure:
        shake_camera(world, 0.4)
    elif player.health > 0:
        player.health = min(player.health + HEALING * dt, player.most)
    if beacon.health <= 0 or player.health <= 0:
        night.ending = "You have fallen" if beacon.health else "The beacon is out"
        world.state = "lost"
