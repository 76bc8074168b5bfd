"""Carrying out moves, and what a blow does. The rules are the same for the hero and the foes."""

import math
from dataclasses import dataclass

import numpy as np

from engine import (
    Agent,
    Animator,
    Character,
    Entity,
    Ragdoll,
    Scenery,
    Transform,
    Vec3,
    World,
    maths,
    node_matrix,
)
from game.crypt import effects
from game.crypt.moves import MOVES, Fighter

CHEST = (0.0, 1.3, 0.0)
FALL_SPEED = 3.0
CORPSES = 1
"""Their collision layer, which the hero walks through."""
LEVEL = (1.0, 0.0, 1.0)
"""It multiplies an offset to drop its height."""


@dataclass
class Asleep:
    """A foe that can neither act nor be hit until a cue wakes it."""

    until: str = ""


@dataclass
class Slain:
    """An event: a blow has taken the last of a Fighter's health."""

    entity: Entity
    direction: Vec3


def start_move(world: World, entity: int, name: str) -> None:
    fighter = world.get(entity, Fighter)
    effects.clear_warning(world, entity)
    fighter.move = name
    fighter.seconds = 0.0
    animator = world.get(entity, Animator)
    animator.play(name, fade=0.08, once=True, restart=True)
    animator.speed = 1.0
    if MOVES[name].sound:
        effects.sound(world, MOVES[name].sound, entity)


def turn_toward(pose: Transform, direction: np.ndarray, share: float = 1.0) -> None:
    x, _, z = direction.tolist()
    if x or z:
        yaw = pose.yaw
        pose.yaw = yaw + share * math.remainder(maths.atan2(-x, -z) - yaw, math.tau)


def carry_out_moves(world: World, dt: float) -> None:
    for entity, (fighter,) in world.query(Fighter, without=[Asleep]):
        if not fighter.move:
            continue
        if 0 < fighter.until_blow <= dt:
            land_blow(world, entity)
        fighter.seconds += dt
        if fighter.seconds >= MOVES[fighter.move].seconds:
            fighter.move = ""


def land_blow(world: World, attacker: int) -> None:
    """Hit everyone on the other side who is in the move's circle, and not behind a wall."""
    move = MOVES[world.get(attacker, Fighter).move]
    pose = world.get(attacker, Transform)
    centre = pose.position + pose.forward * move.ahead
    effects.show_blow(world, attacker, move, centre)
    is_hero = world.has(attacker, Character)
    for victim, (fighter, place) in world.query(Fighter, Transform, without=[Asleep]):
        if world.has(victim, Character) == is_hero or fighter.move == "Roll" or fighter.health <= 0:
            continue
        is_within = maths.distance(place.position, centre) < move.radius + fighter.girth
        if is_within and world.resource(Scenery).is_clear(pose.position + CHEST, place.position + CHEST):
            hurt(world, victim, attacker, maths.normalize((place.position - pose.position) * LEVEL))


def hurt(world: World, victim: int, attacker: int, direction: np.ndarray) -> None:
    ours = world.get(attacker, Fighter)
    theirs = world.get(victim, Fighter)
    move = MOVES[ours.move]
    if ours.power < theirs.toughness:
        effects.show_glancing_blow(world, victim)
        return
    damage = round(move.damage * ours.power * (1 - theirs.armour))
    theirs.health = max(theirs.health - damage, 0)
    if theirs.health == 0:
        effects.clear_warning(world, victim)
        theirs.move = ""
        world.emit(Slain(victim, tuple(direction)))
    elif move.push > theirs.poise:
        start_move(world, victim, "Flinch")
        if world.has(victim, Agent):
            world.get(victim, Agent).velocity = direction * move.push
        else:
            world.get(victim, Character).walk(direction * move.push)
    effects.show_wound(world, victim, damage)


def go_limp(world: World, slain: Slain) -> None:
    """Throw the body back, as a ragdoll."""
    ragdoll = Ragdoll(layer=CORPSES)
    world.add(slain.entity, ragdoll)
    throw = np.add(slain.direction, (0, 0.5, 0)) * FALL_SPEED * ragdoll.mass
    ragdoll.apply_impulse(throw, at=node_matrix(world, slain.entity, "head")[3, :3])
