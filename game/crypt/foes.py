"""The dead and their gaoler: how they wake, hunt and fall. The prefabs hold their numbers."""

import math
from dataclasses import dataclass, field

import numpy as np

from engine import (
    Agent,
    Animator,
    Bar,
    Collider,
    RigidBody,
    Scenery,
    Text,
    Transform,
    World,
    maths,
)
from game.crypt import effects
from game.crypt.combat import CHEST, Asleep, Slain, go_limp, start_move, turn_toward
from game.crypt.moves import MOVES, Fighter
from game.crypt.story import Cue, Story

MAX_ATTACKERS = 2
"""The others wait their turn, so that a crowd stays readable."""
COMMITTED_SECONDS = 0.45
"""A foe stops turning this long before its blow lands, which is the time to get out of the way."""
REST_SECONDS = (0.3, 1.2)
CORPSE_SECONDS = 5.0
NEAR_METRES = 6.0
STRIDE_SPEED = 2.4
STRIDE_HEIGHT = 1.8
"""The clip "Run" was made for a figure of this speed and height."""
WALKING_SPEED = 0.6
"""A slower foe is shown standing."""


@dataclass
class Foe:
    band: str = ""
    """When the last of a band falls, the cue is "BAND beaten"."""
    attacks: tuple[str, ...] = ("Hack",)
    wakes_with: str = "Rise"
    speed: float = 2.8
    height: float = 1.8
    rallies: list[float] = field(default_factory=list)
    """At each of these shares of its health it roars, and the cue is "rally N", with N counting down."""
    rest: float = field(default=0.0, init=False)
    """Seconds until it may attack again."""


def wake(world: World, dt: float) -> None:
    for cue in world.events(Cue):
        for entity, (asleep, foe, fighter) in world.query(Asleep, Foe, Fighter):
            if asleep.until == cue.name:
                world.remove(entity, Asleep)
                world.add(entity, Agent(foe.speed, radius=fighter.girth, height=foe.height, turn_speed=0))
                start_move(world, entity, foe.wakes_with)


def hunt(world: World, dt: float) -> None:
    """Close in on the hero, and attack when there is a turn to be had."""
    foes = world.query(Foe, Fighter, Agent, Transform)
    prey = world.get(world.find("hero"), Transform).position
    is_fighting = world.state == "playing"
    attackers = sum(fighter.warning is not None for _, (_, fighter, _, _) in foes)
    for entity, (foe, fighter, agent, pose) in foes:
        offset = prey - pose.position
        if fighter.move or not is_fighting:
            agent.stop()
            if fighter.warning and fighter.until_blow > COMMITTED_SECONDS:
                turn_toward(pose, offset, maths.damping(0.1, dt))
            elif not fighter.move:
                world.get(entity, Animator).play("Idle", fade=0.2)
            continue

        foe.rest -= dt
        if foe.rallies and fighter.health < foe.rallies[0] * fighter.max_health:
            world.emit(Cue(f"rally {len(foe.rallies)}"))
            foe.rallies = foe.rallies[1:]
            start_move(world, entity, "Roar")
        elif foe.rest <= 0 and attackers < MAX_ATTACKERS and try_to_attack(world, entity, offset):
            attackers += 1
        else:
            chase(world, entity, offset, dt)


def try_to_attack(world: World, entity: int, offset: np.ndarray) -> bool:
    foe = world.get(entity, Foe)
    distance = maths.length(offset)
    in_range = [name for name in foe.attacks if distance < MOVES[name].ahead + 0.8 * MOVES[name].radius]
    if not in_range:
        return False
    eyes = world.get(entity, Transform).position + CHEST
    if not world.resource(Scenery).is_clear(eyes, eyes + offset):
        return False
    start_move(world, entity, in_range[world.random.integers(len(in_range))])
    effects.warn(world, entity)
    foe.rest = world.random.uniform(*REST_SECONDS)
    return True


def chase(world: World, entity: int, offset: np.ndarray, dt: float) -> None:
    """The Agent finds the way. One that is too big for a door waits outside it."""
    agent = world.get(entity, Agent)
    animator = world.get(entity, Animator)
    pose = world.get(entity, Transform)
    agent.target = world.find("hero")
    agent.reach = agent.radius + 1.0
    speed = float(maths.length(agent.velocity))
    if speed > WALKING_SPEED:
        turn_toward(pose, agent.velocity, maths.damping(0.08, dt))
        animator.play("Run", fade=0.2)
        animator.speed = speed / STRIDE_SPEED * math.sqrt(STRIDE_HEIGHT / agent.height)
    else:
        turn_toward(pose, offset, maths.damping(0.15, dt))
        animator.play("Idle", fade=0.2)
        animator.speed = 1.0


def show_health(world: World, dt: float) -> None:
    """A common foe's bar shows once it is hurt. A boss's bar and name show unless it is left behind."""
    for entity, (fighter, bar) in world.query(Fighter, Bar, having=[Agent]):
        bar.value = fighter.health / fighter.max_health
        if bar.follow:
            bar.visible = bar.value < 1
        else:
            is_coming = world.state == "playing" and not world.get(entity, Agent).blocked
            bar.visible = is_coming or is_near_hero(world, entity)
            world.get(entity, Text).visible = bar.visible


def is_near_hero(world: World, entity: int) -> bool:
    hero = world.get(world.find("hero"), Transform)
    return bool(maths.distance(world.get(entity, Transform).position, hero.position) < NEAR_METRES)


def count_foes(world: World) -> None:
    world.resource(Story).standing = sorted(foe.band for _, (foe,) in world.query(Foe))


def fall(world: World, dt: float) -> None:
    """A slain foe is thrown back as a ragdoll."""
    for slain in world.events(Slain):
        if not world.has(slain.entity, Foe):
            continue
        band = world.get(slain.entity, Foe).band
        for kind in (Foe, Fighter, Agent, Bar, Text, Collider, RigidBody):
            if world.has(slain.entity, kind):
                world.remove(slain.entity, kind)
        go_limp(world, slain)
        effects.sound(world, "rattle", slain.entity)
        world.emit(effects.Expired(slain.entity), after=CORPSE_SECONDS)
        count_foes(world)
        if band not in world.resource(Story).standing:
            world.emit(Cue(f"{band} beaten"))


def fall_with_the_king(world: World, dt: float) -> None:
    """The king's court falls with him."""
    if Cue("king beaten") in world.events(Cue):
        for entity, _ in world.query(Foe):
            effects.clear_warning(world, entity)
            world.emit(Slain(entity, (0, 0, 0)))
