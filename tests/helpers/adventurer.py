"""Someone to play `crypt`, with the keyboard alone. They follow the goal that the HUD shows."""

import numpy as np

from engine import Transform, current_cutscene, find_path
from game.crypt.combat import Asleep
from game.crypt.foes import Foe
from game.crypt.items import Pack
from game.crypt.moves import MOVES, Fighter
from game.crypt.story import Story, present_goal
from game.crypt.things import InReach

KEYS = ("w", "a", "s", "d")
TICKS_A_DECISION = 5
MINUTE = 3600
"""In ticks."""


def tap(app, key):
    app.input.press(key)
    app.input.release(key)


def work_menu(app, *keys):
    """Screens are shown in frames, so these keys each get a few."""
    for key in keys:
        app.advance(2 / 60)
        tap(app, key)
        app.advance(1 / 60)
    app.advance(2 / 60)


def steer(app, way):
    x, _, z = way
    held = set()
    if abs(z) > 0.4 * abs(x):
        held.add("s" if z > 0 else "w")
    if abs(x) > 0.4 * abs(z):
        held.add("d" if x > 0 else "a")
    for key in KEYS:
        if key in held:
            app.input.press(key)
        else:
            app.input.release(key)


def position_of(world, entity):
    return world.get(entity, Transform).position.copy()


def walk_to(app, here, goal):
    path = find_path(app.world, here, goal)
    corners = (
        [] if path is None else [corner for corner in path if np.linalg.norm((corner - here)[::2]) > 0.2]
    )
    steer(app, (corners[0] if corners else goal) - here)


def is_threatened(world, here):
    for _, (fighter, pose) in world.query(Fighter, Transform, having=[Foe]):
        if 0 < fighter.until_blow < 0.3:
            move = MOVES[fighter.move]
            if np.linalg.norm(pose.position + pose.forward * move.ahead - here) < move.radius + 1:
                return True
    return False


def nearest_foe(world, here, power):
    """Of those that are awake, near and can be hurt."""
    foes = world.query(Fighter, having=[Foe], without=[Asleep])
    places = [position_of(world, entity) for entity, (fighter,) in foes if fighter.toughness <= power]
    return min(places, key=lambda place: np.linalg.norm(place - here), default=None)


def fight_or_go_on(app):
    world = app.world
    hero = world.find("hero")
    here = position_of(world, hero)
    fighter = world.get(hero, Fighter)
    goal = present_goal(world)
    foe = None if goal.marker else nearest_foe(world, here, fighter.power)
    if fighter.health < 50 and world.resource(Pack).count("potion"):
        tap(app, "q")
    if goal.marker:
        marker = world.find("armoury" if goal.marker == "small_door" else goal.marker)
        walk_to(app, here, position_of(world, marker))
        if world.resource(InReach).thing == marker:
            tap(app, "e")
    elif foe is None:
        steer(app, (0, 0, 0))
    else:
        walk_to(app, here, foe)
        if np.linalg.norm(foe - here) < 2.2:
            steer(app, foe - here)
            tap(app, "j")
    if is_threatened(world, here):
        tap(app, "space")


def decide(app, skips=False):
    """Make one decision, and play the ticks until the next."""
    world = app.world
    if world.state in ("talking", "lost"):
        steer(app, (0, 0, 0))
        work_menu(app, "return")
    elif current_cutscene(world):
        steer(app, (0, 0, 0))
        if skips:
            tap(app, "return")
    elif present_goal(world).cue == "wears runeblade":
        steer(app, (0, 0, 0))
        slot = world.resource(Pack).find("runeblade")
        work_menu(app, "i", *["right"] * (slot + 1), "pad x", "i")
    else:
        fight_or_go_on(app)
    app.step(TICKS_A_DECISION)


def play_until(app, cue, skips=False):
    deadline = app.tick + 5 * MINUTE
    while cue not in app.world.resource(Story).cues:
        assert app.tick < deadline, f"stuck at: {present_goal(app.world).text}"
        decide(app, skips)
    steer(app, (0, 0, 0))
