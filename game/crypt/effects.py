"""How a fight looks and sounds, and the flicker of the flames. No rule depends on any of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine import (
    Character,
    ColumnComponent,
    Decal,
    Emitter,
    Entity,
    Input,
    Material,
    Mesh,
    PointLight,
    Random,
    Shake,
    Sound,
    Span,
    StyledText,
    Text,
    Transform,
    World,
    play_sound,
    tr,
    tween,
)
from game.crypt import FILES, SOUNDS
from game.crypt.moves import MOVES, Fighter, Move

RING = Material(texture=FILES / "icons/ring.png", unlit=True, alpha="blend")
RING_DEPTH = 1.6
"""A warning is painted on floors that are up to half this far above or below a foe's feet."""
HEAVY_PUSH = 8.0
"""A blow with so much push shakes the room."""


class Flicker(ColumnComponent):
    """Makes a PointLight waver about this intensity."""

    intensity: float = 10.0


@dataclass
class Expired:
    """An event: it is time for this entity to go."""

    entity: Entity


def flicker(flame: Flicker, light: PointLight, random: Random) -> None:
    light.intensity += 0.3 * (flame.intensity * random.uniform(0.7, 1.3) - light.intensity)


def despawn_expired(world: World, dt: float) -> None:
    for event in world.events(Expired):
        world.despawn(event.entity)


def sound(world: World, name: str, source: int, volume: float = 0.8) -> None:
    """Its pitch varies a little, so that it bears repeating."""
    effect = Sound(SOUNDS / f"{name}.ogg", volume=volume, pitch=world.random.uniform(0.9, 1.1), near=14)
    play_sound(world, effect, world.get(source, Transform).position)


def shake(world: World, strength: float) -> None:
    world.get(world.find("camera"), Shake).strength = strength


def flash(world: World, entity: int, color: str, seconds: float = 0.25) -> None:
    world.get(entity, Mesh).glow = color
    tween(world, entity, Mesh, glow="black", seconds=seconds)


def sparks(world: World, entity: int, color: str) -> None:
    spray = Emitter(burst=14, once=True, lifetime=0.4, spread=5, gravity=(0, -9, 0), color=color, alpha="add")
    world.spawn(Transform(world.get(entity, Transform).position + (0, 1.2, 0)), spray)


def one_a_line(texts: Sequence[str | StyledText]) -> StyledText:
    first, *others = texts
    return StyledText([first, *(Span("\n") + text for text in others)])


def float_text(world: World, entity: int, text: str | StyledText, color: str, seconds: float = 0.7) -> None:
    """Words that rise from someone's head, and are gone."""
    label = world.spawn(Transform(world.get(entity, Transform).position))
    world.add(label, Text(text, 24, color, follow=label, lift=(0, 2.2, 0)))
    tween(world, label, Text, lift=(0, 3.4, 0), seconds=seconds, ease="out", then=Expired(label))


def warn(world: World, foe: int) -> None:
    """Mark the floor where a foe's blow will land. The ring fills, and the foe reddens, until it does."""
    fighter = world.get(foe, Fighter)
    move = MOVES[fighter.move]
    size = world.get(foe, Transform).scale[0]
    box = np.array((2 * move.radius, 2 * move.radius, RING_DEPTH))
    place = Transform(np.array((0, 0, -move.ahead)) / size, {"pitch": -np.pi / 2}, box / size)
    fighter.warning = world.spawn(place, _ring(), parent=foe)
    filling = world.spawn(Transform(scale=(0.05, 0.05, 1)), _ring(), parent=fighter.warning)
    tween(world, filling, Transform, scale=1, seconds=move.lands)
    tween(world, foe, Mesh, glow="#902800", seconds=move.lands, ease="in")


def _ring() -> Decal:
    """It follows steps and slopes. The figures are on layer 1, so it stays off their feet."""
    return Decal(color="#ff4020", material=RING, layers=[0])


def clear_warning(world: World, entity: int) -> None:
    fighter = world.get(entity, Fighter)
    if fighter.warning:
        world.despawn(fighter.warning)
        fighter.warning = None
        tween(world, entity, Mesh, glow="black", seconds=0.1)


def show_blow(world: World, attacker: int, move: Move, centre: np.ndarray) -> None:
    clear_warning(world, attacker)
    if not move.sound:
        sound(world, "swish", attacker)
    if move.push >= HEAVY_PUSH:
        dust = Emitter(
            burst=24, once=True, lifetime=0.6, spread=3 * move.radius, drag=4, color="#c0b09880", end_size=1
        )
        world.spawn(Transform(centre), dust)
        sound(world, "slam", attacker, volume=move.damage / 40)
        shake(world, move.damage / 50)


def show_glancing_blow(world: World, victim: int) -> None:
    sound(world, "clang", victim)
    sparks(world, victim, "#c0d8ff")
    float_text(world, victim, tr("Too tough"), "#c0d8ff")


def show_wound(world: World, victim: int, damage: int) -> None:
    if world.has(victim, Character):
        flash(world, victim, "red", seconds=0.4)
        sound(world, "hurt", victim)
        float_text(world, victim, str(damage), "#ff6050")
        shake(world, 0.7)
        world.resource(Input).rumble(0.8)
    else:
        flash(world, victim, "#e0e0e0")
        sound(world, "hit", victim)
        float_text(world, victim, str(damage), "#ffe8a0")
        sparks(world, victim, "#ffd080")
        shake(world, 0.15)
