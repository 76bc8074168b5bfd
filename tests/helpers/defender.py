"""Someone to play `siege`, with keys and the mouse alone."""

import math

import numpy as np

from engine import FirstPerson, Transform, find_path
from game.siege.state import Attacker, Night

POSTS = np.array([(0, 4, -17.4), (17.4, 4, 0), (0, 4, 17.4), (-17.4, 4, 0)])
LIKED = ("Twin", "Windlass", "Apprentice", "Big", "Bodkins", "Iron", "Pitch")


def defend(app, *, throws=True):
    """One decision, and the six ticks until the next: about as often as a person makes one."""
    world, keys, night = app.world, app.input, app.world.resource(Night)
    body, eyes = (world.get(world.find(name), Transform) for name in ("player", "player/eyes"))
    with world.columns(Transform, having=[Attacker]) as (poses,):
        places = poses.position.copy()
    held, aim = set(), eyes.world_position + body.forward
    if night.offered:
        ranks = [LIKED.index(boon.replace(":", " ").split()[0]) for boon in night.offered]
        held = {str(np.argmin(ranks) + 1)} if app.tick % 12 < 6 else set()
    if len(places):
        out = abs(places[:, ::2]).max(axis=1)
        threat = np.exp(-out / 8)
        sides = np.argmax(places[:, ::2] @ POSTS[:, ::2].T, axis=1)
        side = np.bincount(sides, threat, 4).argmax()
        is_inside = (out < 14.4).sum() > 0.03 * len(out)
        post = POSTS[side] * ((0.85, 1, 0.85) if is_inside else 1)
        seen = (
            (out < 17)
            if is_inside
            else (sides == side)
            if np.linalg.norm(post - body.position) < 12
            else out < 17
        )
        near = np.linalg.norm(places - body.position, axis=1)
        if is_inside and (out < 3).any():  # from where the beacon hides no one
            post = POSTS[sides[out.argmin()]] * (0.85, 1, 0.85)
        seen |= (near < 5) & (abs(places[:, 1] - body.position[1]) < 1)
        if seen.any():
            gap = near[seen].min()
            aim = places[seen][near[seen].argmin()] + (0, 1.1, 0)
            held |= {"mouse left"} if gap < 35 else set()
            held |= {"mouse right"} if throws and gap < 16 and seen.sum() > 4 else set()
        path = find_path(world, body.position, post)
        if path is not None and np.linalg.norm(post - body.position) > 0.2:
            way = (
                next((p for p in path if np.linalg.norm((p - body.position)[::2]) > 0.5), post)
                - body.position
            )
            ahead, right = way @ body.forward, way @ body.right
            held |= {"left shift"} if np.linalg.norm(post - body.position) > 4 else set()
            held |= {"w" if ahead > 0 else "s"} if abs(ahead) > 0.4 * abs(right) else set()
            held |= {"d" if right > 0 else "a"} if abs(right) > 0.4 * abs(ahead) else set()
            aim = aim if seen.any() else eyes.world_position + way
    x, y, z = aim - eyes.world_position
    left = math.remainder(math.atan2(-x, -z) - body.yaw, math.tau)
    step = world.get(world.find("player"), FirstPerson).sensitivity
    keys.move_mouse(round(-left / step), round((eyes.pitch - math.atan2(y, math.hypot(x, z))) / step))
    for key in ("w", "a", "s", "d", "left shift", "mouse left", "mouse right", "1", "2", "3"):
        (keys.press if key in held else keys.release)(key)
    app.step(6)
