"""The hero: running, the combo, the roll and drinking."""

import math
from dataclasses import dataclass

import numpy as np

from engine import (
    Animator,
    Character,
    ClipMarker,
    FeetOnGround,
    Input,
    Tiles,
    Trail,
    Transform,
    World,
    camera_view,
    maths,
    tr,
)
from game.crypt import effects
from game.crypt.combat import Asleep, Slain, go_limp, start_move, turn_toward
from game.crypt.foes import Foe
from game.crypt.items import Pack, drink
from game.crypt.moves import COMBO, Fighter
from game.crypt.story import Cue

STAIRS = 1
"""Their place in the kit of level.toml."""
RUN_SPEED = 5.0
ROLL_SPEED = 8.5
LUNGE_SPEED = 3.0
SWING_SECONDS = 0.12
"""The blade is on its way for so long before a blow lands, and after."""
BUFFER_SECONDS = 0.3
"""A press that comes this much too early still counts."""
AIM_RANGE = 3.5
AIM_CONE = 0.3
"""The cosine of the widest angle by which a swing turns toward a foe."""


@dataclass
class Hero:
    buffered: str = ""
    """The action that the player has asked for, and that has yet to start."""
    buffer_seconds: float = 0.0
    """How much longer that is remembered."""


def control_hero(world: World, dt: float) -> None:
    for entity, (hero, fighter, character, pose) in world.query(Hero, Fighter, Character, Transform):
        keys = world.resource(Input)
        stick = np.array((keys.axis("strafe"), 0, -keys.axis("move")))
        stick /= max(math.sqrt(stick[0] * stick[0] + stick[2] * stick[2]), 1)
        buffer_action(hero, keys, dt)
        if hero.buffered and try_action(world, entity, hero.buffered, stick):
            hero.buffered = ""

        if not fighter.move:
            run(world, entity, stick, dt)
        elif fighter.move == "Roll":
            character.walk(pose.forward * ROLL_SPEED)
        elif 0 < fighter.until_blow < SWING_SECONDS:
            character.walk(pose.forward * LUNGE_SPEED)
        else:
            character.walk(character.velocity * (1 - maths.damping(0.06, dt)))


def buffer_action(hero: Hero, keys: Input, dt: float) -> None:
    hero.buffer_seconds -= dt
    if hero.buffer_seconds <= 0:
        hero.buffered = ""
    for action in ("attack", "drink", "roll"):
        if keys.pressed(action):
            hero.buffered = action
            hero.buffer_seconds = BUFFER_SECONDS


def try_action(world: World, entity: int, action: str, stick: np.ndarray) -> bool:
    """Start a move, if the present one allows it. A roll may cut any swing short."""
    fighter = world.get(entity, Fighter)
    pose = world.get(entity, Transform)
    if action == "roll" and fighter.move in ("", *COMBO):
        turn_toward(pose, stick)
        start_move(world, entity, "Roll")
    elif action == "drink" and not fighter.move:
        if drink(world):
            start_move(world, entity, "Drink")
        else:
            reason = tr("Not hurt") if world.resource(Pack).count("potion") else tr("No potions")
            effects.float_text(world, entity, reason, "white")
    elif action == "attack" and not fighter.move:
        turn_toward(pose, aim(world, pose, stick))
        start_move(world, entity, COMBO[0])
    elif action == "attack" and fighter.move in COMBO[:-1] and fighter.until_blow < -SWING_SECONDS:
        turn_toward(pose, aim(world, pose, stick))
        start_move(world, entity, COMBO[COMBO.index(fighter.move) + 1])
    else:
        return False
    return True


def aim(world: World, pose: Transform, stick: np.ndarray) -> np.ndarray:
    """Toward the pointer for a click, and otherwise along the stick. The nearest foe that way draws it."""
    keys = world.resource(Input)
    wanted = maths.normalize(stick) if stick.any() else pose.forward
    if keys.held("mouse left") or keys.released("mouse left"):
        origin, ray = camera_view(world).screen_to_ray(keys.mouse_position)
        pointer = origin + ray * (pose.position[1] - origin[1]) / ray[1]
        wanted = maths.normalize(pointer - pose.position)
    offsets: list[np.ndarray] = [
        place.position - pose.position for _, (_, place) in world.query(Foe, Transform, without=[Asleep])
    ]
    for offset in sorted(offsets, key=lambda offset: float(maths.length(offset))):
        if maths.length(offset) < AIM_RANGE and maths.dot(maths.normalize(offset), wanted) > AIM_CONE:
            return offset
    return wanted


def run(world: World, entity: int, stick: np.ndarray, dt: float) -> None:
    world.get(entity, Character).walk(stick * RUN_SPEED)
    animator = world.get(entity, Animator)
    if stick.any():
        turn_toward(world.get(entity, Transform), stick, maths.damping(0.04, dt))
        animator.play("Run", fade=0.1)
        animator.speed = max(float(maths.length(stick)), 0.5)
    else:
        animator.play("Idle", fade=0.15)
        animator.speed = 1.0


def show_trail_and_steps(world: World, dt: float) -> None:
    """The blade leaves a ribbon while it swings, and the feet are heard."""
    for entity, (_, fighter) in world.query(Hero, Fighter):
        is_swinging = abs(fighter.until_blow) < SWING_SECONDS
        world.get(world.find("hero/blade"), Trail).emitting = is_swinging and world.resource(Pack).is_armed
        if world.events(ClipMarker):
            effects.sound(world, "step", entity, volume=0.25)


def is_on_stairs(world: World, position: np.ndarray) -> bool:
    """A flight belongs to the storey at its foot."""
    for _, (tiles,) in world.query(Tiles):
        x, y, z = tiles.cell_at(position)
        pieces = tiles.pieces_at(x, y, z) + tiles.pieces_at(x, y - 1, z)
        if any(piece == STAIRS for piece, _ in pieces):
            return True
    return False


def mind_the_steps(world: World, dt: float) -> None:
    """All other floors are flat, so the feet need to feel for the ground only on stairs."""
    for entity, (_, pose) in world.query(Hero, Transform):
        if not is_on_stairs(world, pose.position):
            if world.has(entity, FeetOnGround):
                world.remove(entity, FeetOnGround)
        elif not world.has(entity, FeetOnGround):
            world.add(entity, FeetOnGround(("foot.l", "foot.r")))


def die(world: World, dt: float) -> None:
    for slain in world.events(Slain):
        if world.has(slain.entity, Hero):
            world.get(slain.entity, Character).walk((0, 0, 0))
            world.remove(slain.entity, Hero)
            world.state = "dying"
            go_limp(world, slain)
            world.emit(Cue("lost"), after=2.0)
