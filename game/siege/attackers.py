"""How each attacker behaves. All of these are compiled."""

import numpy as np

from engine import (
    Agent,
    Animator,
    Character,
    Commands,
    Emitter,
    Entity,
    Mesh,
    Others,
    Random,
    Transform,
    maths,
)
from game.siege.state import Arms, Attacker, Blast, Fallen, Fire, Kind, Plan, Ward, Wound

UP, FOOT = np.array((0.0, 1.0, 0.0)), np.array((0.0, 0.0, 2.1))
NOTICE, FULL_HEAT, BURN, SAPPERS_BLAST = 5.0, 3.0, 1.3, 4.0


def advance(
    transform: Transform,
    own: Attacker,
    agent: Agent,
    wards: Others[Ward],
    players: Others[Character],
    plan: Plan,
) -> None:
    """Make for a player who is near, or else for the gate until there is a way to the beacon."""
    here = transform.position
    player = players.nearest(here, NOTICE)
    if player and abs(players.position(player)[1] - here[1]) < 1:
        agent.target = player
    elif own.gate and not plan.is_breached and own.kind != Kind.CLIMBER:
        gate = wards.position(own.gate)
        agent.target, agent.destination = None, gate + maths.normalize(gate - plan.beacon) * 1.2
    else:
        agent.target, agent.destination = None, plan.beacon + FOOT
    own.is_striking = False
    for _, place, ward in wards.within(here, 3.0):
        own.is_striking = own.is_striking or (ward.health > 0 and maths.distance(place, here) < ward.reach)


def endure(transform: Transform, ward: Ward, attackers: Others[Attacker], dt: float) -> None:
    ward.pressure = 0.0
    for _, _, theirs in attackers.within(transform.world_position, ward.reach):
        ward.pressure += theirs.power
    ward.health = max(ward.health - ward.pressure * dt * (4.0 if ward.reach < 2 else 1.5), 0.0)


def catch_fire(
    transform: Transform,
    own: Attacker,
    fires: Others[Fire],
    crowd: Others[Attacker],
    arms: Arms,
    random: Random,
    dt: float,
) -> None:
    for _, place, fire in fires.within(transform.position, 7.0):
        if maths.distance(place, transform.position) < fire.radius:
            own.heat = FULL_HEAT
    if own.heat <= 0 and random.uniform() < 5 * dt:
        for _, _, theirs in crowd.within(transform.position, 1.1):
            own.heat = max(own.heat, theirs.heat * arms.wildfire if theirs.heat > 0.7 else 0.0)
    if own.heat > 0:
        own.heat -= dt
        own.health -= BURN * dt * (2 if own.kind == Kind.BRUTE else 1)


def suffer(entity: Entity, own: Attacker, wound: Wound, commands: Commands) -> None:
    own.health -= wound.harm
    commands.remove(entity, Wound)


def act(
    entity: Entity,
    transform: Transform,
    own: Attacker,
    agent: Agent,
    animator: Animator,
    flames: Emitter,
    commands: Commands,
) -> None:
    speed, flames.rate = maths.length(agent.velocity), 14.0 if own.heat > 0 else 0.0
    if own.health <= 0:
        animator.play("Fall", fade=0.1, once=True)
        animator.speed = 1.0
        commands.remove(entity, Agent)
        commands.remove(entity, Attacker)
        commands.add(entity, Fallen)
        if own.kind == Kind.SAPPER:
            commands.emit(Blast(transform.position + UP * 0.5, SAPPERS_BLAST))
    elif own.is_striking or agent.on_link:
        animator.play("Strike", fade=0.15)
        animator.speed = 1.0
    elif speed > 1.2:
        animator.play("Run", fade=0.2)
        animator.speed = 0.35 + speed / 6 / transform.scale[1]
    elif speed < 0.7:
        animator.play("Wave", fade=0.3)
        animator.speed = 1.0


def lie(
    entity: Entity,
    transform: Transform,
    own: Fallen,
    mesh: Mesh,
    flames: Emitter,
    commands: Commands,
    dt: float,
) -> None:
    own.seconds += dt
    if flames.rate > 0:
        mesh.color = "#302420"
    if own.seconds > 1.2:
        flames.rate = 0.0
    if own.seconds > 2.5:
        transform.position[1] -= 0.4 * dt
    if own.seconds > 3.6:
        commands.despawn(entity)


RULES = advance, endure, catch_fire, suffer, act, lie
