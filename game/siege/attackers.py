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

UP = np.array((0.0, 1.0, 0.0))
FOOT_OF_BEACON = np.array((0.0, 0.0, 2.1))
"""Where attackers gather, relative to the beacon."""
NOTICE_DISTANCE = 5.0
BURN_SECONDS = 3.0
BURN_DAMAGE = 1.3
"""Health lost in each second of burning."""
SAPPER_BLAST_RADIUS = 4.0


def advance(
    transform: Transform,
    attacker: Attacker,
    agent: Agent,
    wards: Others[Ward],
    players: Others[Character],
    plan: Plan,
) -> None:
    """Make for a player who is near, or else for the gate until there is a way to the beacon."""
    here = transform.position
    player = players.nearest(here, NOTICE_DISTANCE)
    if player and abs(players.position(player)[1] - here[1]) < 1:
        agent.target = player
    elif attacker.gate and not plan.is_breached and attacker.kind != Kind.CLIMBER:
        gate = wards.position(attacker.gate)
        agent.target = None
        agent.destination = gate + maths.normalize(gate - plan.beacon) * 1.2
    else:
        agent.target = None
        agent.destination = plan.beacon + FOOT_OF_BEACON

    attacker.is_striking = False
    for _, position, ward in wards.within(here, 3.0):
        if ward.health > 0 and maths.distance(position, here) < ward.reach:
            attacker.is_striking = True


def endure(transform: Transform, ward: Ward, attackers: Others[Attacker], dt: float) -> None:
    """A ward loses health to every attacker within its reach."""
    ward.pressure = 0.0
    for _, _, attacker in attackers.within(transform.world_position, ward.reach):
        ward.pressure += attacker.power
    frailty = 4.0 if ward.reach < 2 else 1.5  # only the player has so short a reach
    ward.health = max(ward.health - ward.pressure * dt * frailty, 0.0)


def catch_fire(
    transform: Transform,
    attacker: Attacker,
    fires: Others[Fire],
    crowd: Others[Attacker],
    arms: Arms,
    random: Random,
    dt: float,
) -> None:
    """Catch fire from the ground or from a burning neighbour, and burn."""
    for _, position, fire in fires.within(transform.position, 7.0):
        if maths.distance(position, transform.position) < fire.radius:
            attacker.heat = BURN_SECONDS
    if attacker.heat <= 0 and random.uniform() < 5 * dt:
        for _, _, other in crowd.within(transform.position, 1.1):
            caught = other.heat * arms.wildfire if other.heat > 0.7 else 0.0
            attacker.heat = max(attacker.heat, caught)
    if attacker.heat > 0:
        attacker.heat -= dt
        attacker.health -= BURN_DAMAGE * dt * (2 if attacker.kind == Kind.BRUTE else 1)


def suffer(entity: Entity, attacker: Attacker, wound: Wound, commands: Commands) -> None:
    """Take the harm of a bolt."""
    attacker.health -= wound.harm
    commands.remove(entity, Wound)


def act(
    entity: Entity,
    transform: Transform,
    attacker: Attacker,
    agent: Agent,
    animator: Animator,
    flames: Emitter,
    commands: Commands,
) -> None:
    """Play the clip that suits what the attacker is doing. One with no health left falls."""
    speed = maths.length(agent.velocity)
    flames.rate = 14.0 if attacker.heat > 0 else 0.0
    if attacker.health <= 0:
        animator.play("Fall", fade=0.1, once=True)
        animator.speed = 1.0
        commands.remove(entity, Agent)
        commands.remove(entity, Attacker)
        commands.add(entity, Fallen)
        if attacker.kind == Kind.SAPPER:
            commands.emit(Blast(transform.position + UP * 0.5, SAPPER_BLAST_RADIUS))
    elif attacker.is_striking or agent.on_link:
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
    fallen: Fallen,
    mesh: Mesh,
    flames: Emitter,
    commands: Commands,
    dt: float,
) -> None:
    """The fallen smoulder, sink into the ground, and are gone."""
    fallen.seconds += dt
    if flames.rate > 0:
        mesh.color = "#302420"
    if fallen.seconds > 1.2:
        flames.rate = 0.0
    if fallen.seconds > 2.5:
        transform.position[1] -= 0.4 * dt
    if fallen.seconds > 3.6:
        commands.despawn(entity)


RULES = (advance, endure, catch_fire, suffer, act, lie)
