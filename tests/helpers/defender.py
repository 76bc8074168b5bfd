"""Someone to play `siege`, with keys and the mouse alone."""

import math

import numpy as np

from engine import FirstPerson, Transform, find_path
from game.siege.state import Attacker, Night

POSTS = np.array([(0, 4, -17.4), (17.4, 4, 0), (0, 4, 17.4), (-17.4, 4, 0)])
"""Where to stand on each wall."""
INNER_EDGE = (0.85, 1, 0.85)
"""Moves a post to the side of the wall that looks over the yard."""
FAVOURITE_BOONS = ("Twin", "Windlass", "Apprentice", "Big", "Bodkins", "Iron", "Pitch")
KEYS = ("w", "a", "s", "d", "left shift", "mouse left", "mouse right", "1", "2", "3")
TICKS_A_DECISION = 6
"""About as often as a person makes one."""


def keys_to_choose_boon(offered, tick):
    """The key of the best boon, which is held only for every other decision, so that it is pressed anew."""
    if not offered or tick % (2 * TICKS_A_DECISION) >= TICKS_A_DECISION:
        return set()
    ranks = [FAVOURITE_BOONS.index(boon.replace(":", " ").split()[0]) for boon in offered]
    return {str(np.argmin(ranks) + 1)}


def survey(attackers, position):
    """Choose a post from the attackers' positions. Returns it, and a mask of those worth shooting at."""
    from_beacon = abs(attackers[:, ::2]).max(axis=1)
    sides = np.argmax(attackers[:, ::2] @ POSTS[:, ::2].T, axis=1)
    threats = np.exp(-from_beacon / 8)
    worst_side = np.bincount(sides, threats, 4).argmax()
    post = POSTS[worst_side]
    is_target = from_beacon < 17

    have_broken_in = (from_beacon < 14.4).sum() > 0.03 * len(attackers)
    if have_broken_in:
        if (from_beacon < 3).any():  # stand where the beacon hides no one
            post = POSTS[sides[from_beacon.argmin()]]
        post = post * INNER_EDGE
    elif np.linalg.norm(post - position) < 12:
        is_target = sides == worst_side

    is_close = np.linalg.norm(attackers - position, axis=1) < 5
    is_on_our_level = abs(attackers[:, 1] - position[1]) < 1
    return post, is_target | (is_close & is_on_our_level)


def attack(targets, position):
    """Returns the point to aim at, and the buttons to hold."""
    distances = np.linalg.norm(targets - position, axis=1)
    buttons = set()
    if distances.min() < 35:
        buttons.add("mouse left")
    if distances.min() < 16 and len(targets) > 4:
        buttons.add("mouse right")
    return targets[distances.argmin()] + (0, 1.1, 0), buttons


def way_to(world, post, position):
    """The offset to the next corner of the path. None once there, or if there is no path."""
    path = find_path(world, position, post)
    if path is None or np.linalg.norm(post - position) <= 0.2:
        return None
    for corner in path:
        if np.linalg.norm((corner - position)[::2]) > 0.5:
            return corner - position
    return post - position


def keys_to_walk(way, body, post):
    ahead = way @ body.forward
    right = way @ body.right
    keys = set()
    if np.linalg.norm(post - body.position) > 4:
        keys.add("left shift")
    if abs(ahead) > 0.4 * abs(right):
        keys.add("w" if ahead > 0 else "s")
    if abs(right) > 0.4 * abs(ahead):
        keys.add("d" if right > 0 else "a")
    return keys


def look_at(app, point, body, eyes):
    x, y, z = point - eyes.world_position
    left = math.remainder(math.atan2(-x, -z) - body.yaw, math.tau)
    down = eyes.pitch - math.atan2(y, math.hypot(x, z))
    radians_a_pixel = app.world.get(app.world.find("player"), FirstPerson).sensitivity
    app.input.move_mouse(round(-left / radians_a_pixel), round(down / radians_a_pixel))


def defend(app):
    """Make one decision, and play the ticks until the next."""
    world = app.world
    body = world.get(world.find("player"), Transform)
    eyes = world.get(world.find("player/eyes"), Transform)
    with world.columns(Transform, having=[Attacker]) as (poses,):
        attackers = poses.position.copy()

    held = keys_to_choose_boon(world.resource(Night).offered, app.tick)
    aim = eyes.world_position + body.forward
    if len(attackers):
        post, is_target = survey(attackers, body.position)
        way = way_to(world, post, body.position)
        if way is not None:
            held |= keys_to_walk(way, body, post)
            aim = eyes.world_position + way
        if is_target.any():
            aim, buttons = attack(attackers[is_target], body.position)
            held |= buttons

    look_at(app, aim, body, eyes)
    for key in KEYS:
        if key in held:
            app.input.press(key)
        else:
            app.input.release(key)
    app.step(TICKS_A_DECISION)
