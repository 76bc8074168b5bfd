"""Everything that happens in `colony`. Each rule is written for one entity, and compiled."""

import math

import numpy as np

from engine import App, Commands, Entity, Mesh, Others, Random, Scenery, Transform, Vec3, maths
from game.colony.models import ACID, ANT_MODELS, LADEN_MODELS, PILE
from game.colony.state import (
    BROOD,
    CASTES,
    CELLS,
    CRUMBS_FOR_AN_EGG,
    FIELD,
    NEST_RADIUS,
    NESTS,
    SPITTER,
    WORKER,
    Acid,
    Ant,
    Colonies,
    Nest,
    Pile,
)

EYES = np.array((0.0, 0.5, 0.0))
LEVEL = np.array((1.0, 0.0, 1.0))
"""A point times this has no height."""
FEELER_ANGLE = 0.55
FEELER_LENGTH = 3.0
FAINTEST_SCENT = 0.02
ACID_SECONDS = 0.7
GRAVITY = 20.0


def cell_of(point: Vec3) -> tuple[int, int]:
    return int(point[0] + CELLS / 2), int(point[2] + CELLS / 2)


def forward(heading: float) -> Vec3:
    return np.array((-maths.sin(heading), 0.0, -maths.cos(heading)))


def heading_to(here: Vec3, there: Vec3) -> float:
    return float(maths.atan2(here[0] - there[0], here[2] - there[2]))


def turn_to_scent(here: Vec3, ant: Ant, colonies: Colonies) -> float:
    """Smell ahead and to each side, and turn to the strongest."""
    best_turn = 0.0
    strongest = FAINTEST_SCENT
    for turn in (0.0, -FEELER_ANGLE, FEELER_ANGLE):
        x, z = cell_of(here + forward(ant.heading + turn) * FEELER_LENGTH)
        scent = float(colonies.scent[ant.team, x, z])
        if scent > strongest:
            best_turn = turn
            strongest = scent
    return best_turn


def choose_foe(transform: Transform, ant: Ant, ants: Others[Ant], scenery: Scenery) -> None:
    here = transform.position
    foe = ants.nearest(here, CASTES[ant.caste].sight, where=lambda other: other.team != ant.team)
    is_seen = foe and not ant.crumbs and scenery.is_clear(here + EYES, ants.position(foe) + EYES)
    ant.target = foe if is_seen else None


def steer(
    transform: Transform, ant: Ant, ants: Others[Ant], piles: Others[Pile], colonies: Colonies, random: Random
) -> None:
    """Go for a foe, for home, for food, or along a trail. Fighters drift toward the other nest."""
    here = transform.position
    caste = CASTES[ant.caste]
    speed = caste.speed
    if ant.target:
        there = ants.position(ant.target)
        ant.heading = heading_to(here, there)
        if maths.distance(here, there) < caste.reach:
            speed = 0.0
    elif ant.crumbs or maths.length(here * LEVEL) > FIELD:
        ant.heading = heading_to(here, NESTS[ant.team])
        ant.heading += turn_to_scent(here, ant, colonies)
    elif ant.caste == WORKER and (pile := piles.nearest(here, 7.0)):
        ant.heading = heading_to(here, piles.position(pile))
    elif ant.caste != WORKER and random.uniform() < 0.03:
        ant.heading = heading_to(here, NESTS[1 - ant.team])
    else:
        ant.heading += turn_to_scent(here, ant, colonies) * 0.6
    ant.heading += random.uniform(-0.35, 0.35)
    ant.velocity = forward(ant.heading) * speed
    transform.rotation = (0.0, maths.sin(ant.heading / 2), 0.0, maths.cos(ant.heading / 2))


def walk(transform: Transform, ant: Ant, scenery: Scenery, colonies: Colonies, dt: float) -> None:
    transform.position += ant.velocity * dt
    transform.position[1] = scenery.height(transform.position)
    if ant.scent > FAINTEST_SCENT:
        x, z = cell_of(transform.position)
        colonies.scent[ant.team, x, z] += ant.scent * dt
        ant.scent *= 1 - 0.12 * dt


def fight(
    entity: Entity,
    transform: Transform,
    ant: Ant,
    ants: Others[Ant],
    colonies: Colonies,
    commands: Commands,
    dt: float,
) -> None:
    ant.cooldown -= dt
    if ant.health <= 0:
        colonies.ants[ant.team] -= 1
        colonies.losses[ant.team] += 1
        commands.despawn(entity)
    elif ant.target and ant.cooldown <= 0:
        caste = CASTES[ant.caste]
        gap = ants.position(ant.target) - transform.position
        if maths.length(gap) > caste.reach:
            return
        ant.cooldown = caste.reload
        if ant.caste == SPITTER:
            lob = gap / ACID_SECONDS + (0.0, GRAVITY * ACID_SECONDS / 2, 0.0)
            drop = Transform(transform.position + EYES, scale=0.3)
            commands.spawn(drop, Acid(ant.target, lob, caste.damage), Mesh(ACID[ant.team], shadows=False))
        else:
            ants[ant.target].health -= caste.damage


def fly(
    entity: Entity,
    transform: Transform,
    acid: Acid,
    ants: Others[Ant],
    scenery: Scenery,
    commands: Commands,
    dt: float,
) -> None:
    """Acid hurts its target if it lands near enough."""
    acid.velocity[1] -= GRAVITY * dt
    transform.position += acid.velocity * dt
    if transform.position[1] < scenery.height(transform.position):
        if acid.target and maths.distance(transform.position, ants.position(acid.target)) < 2.5:
            ants[acid.target].health -= acid.damage
        commands.despawn(entity)


def hand_out(
    entity: Entity,
    transform: Transform,
    pile: Pile,
    ants: Others[Ant],
    scenery: Scenery,
    random: Random,
    commands: Commands,
) -> None:
    """The pile chooses who gets each crumb. If the ants chose, several could take the same one."""
    size = 0.6 + math.sqrt(pile.crumbs) / 14
    transform.scale = size
    taker = ants.nearest(
        transform.position, size + 1, where=lambda ant: ant.caste == WORKER and not ant.crumbs
    )
    if taker:
        ants[taker].crumbs += 1
        pile.crumbs -= 1
    if not pile.crumbs:
        commands.despawn(entity)
        if pile.grows_back:
            place = forward(random.uniform(0, math.tau)) * random.uniform(0, FIELD * 0.9)
            place[1] = scenery.height(place)
            commands.spawn(Transform(place), Pile(), Mesh(PILE))


def carry(transform: Transform, ant: Ant, mesh: Mesh, colonies: Colonies) -> None:
    """An ant with food lays a trail, and at the nest it turns round to follow that back."""
    if not ant.crumbs:
        return
    if not ant.scent:
        ant.scent = 1.0
        mesh.model = LADEN_MODELS[ant.team]
    if maths.distance(transform.position * LEVEL, NESTS[ant.team]) < NEST_RADIUS:
        colonies.crumbs[ant.team] += ant.crumbs
        ant.crumbs = 0
        ant.scent = 0.0
        ant.heading += math.pi
        mesh.model = ANT_MODELS[ant.team][WORKER]


def hatch(transform: Transform, nest: Nest, colonies: Colonies, random: Random, commands: Commands) -> None:
    room = colonies.most_ants - colonies.ants[nest.team]
    for _ in range(min(room, colonies.crumbs[nest.team] // CRUMBS_FOR_AN_EGG, 4)):
        caste = random.choice(BROOD)
        ant = Ant(nest.team, caste, CASTES[caste].health, heading=random.uniform(0, math.tau))
        commands.spawn(Transform(transform.position), ant, Mesh(ANT_MODELS[nest.team][caste], shadows=False))
        colonies.ants[nest.team] += 1
        colonies.crumbs[nest.team] -= CRUMBS_FOR_AN_EGG


def add_rules(app: App) -> None:
    """Those that search come before any ant dies or moves, so that one index of the ants serves them all."""
    app.each(choose_foe, every=12)
    app.each(steer, every=6)
    app.each(hand_out)
    app.each(fly)
    app.each(fight)
    app.each(walk)
    app.each(carry, every=6)
    app.each(hatch)
