"""Explosions and sparks."""

import math

from engine import Emitter, Shake, Sound, Transform, Vec3, World, maths, play_sound
from game.flight.state import FILES


def throw_sparks(world: World, position: Vec3, count: int = 10, speed: float = 1.2) -> None:
    sparks = Emitter(
        burst=count,
        once=True,
        spread=speed,
        lifetime=0.4 * math.sqrt(speed),
        gravity=(0, -2, 0),
        drag=1.5,
        size=0.06,
        end_size=0.02,
        color="#fff0b0",
        end_color="#ff602000",
        alpha="add",
    )
    world.spawn(Transform(position), sparks)


def explode(world: World, position: Vec3, color: str) -> None:
    """Sparks, smoke, fire, a flash and a bang. Each camera shakes, and more if it is near."""
    throw_sparks(world, position, count=70, speed=3.5)
    smoke = Emitter(
        burst=12,
        once=True,
        spread=0.7,
        velocity=(0, 0.25, 0),
        lifetime=1.6,
        drag=1.2,
        size=0.25,
        end_size=0.7,
        color="#302838b0",
        end_color="#50486000",
    )
    fire = Emitter(
        burst=22,
        once=True,
        spread=1.6,
        lifetime=0.6,
        drag=4,
        size=0.25,
        end_size=0.55,
        color=color,
        end_color="#c0200000",
        alpha="add",
    )
    flash = Emitter(burst=1, once=True, spread=0, lifetime=0.25, size=1.6, end_size=0.8, alpha="add")
    for emitter in (smoke, fire, flash):
        world.spawn(Transform(position), emitter)
    play_sound(world, Sound(FILES / "explosion.wav", near=3, far=60), position)
    for _, (shake, camera) in world.query(Shake, Transform):
        distance = maths.distance(camera.world_position, position)
        shake.strength = min(1.5, shake.strength + 2 / (1 + distance))
