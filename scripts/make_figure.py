"""Builds the samples' rigged figure and its clips. Run it from the repository's root.

It is 1.8 m tall, stands on its origin, and faces -Z. Its shirt is white, for a Mesh's colour to tint.
"""

import numpy as np
from glb import Glb

from engine.maths import pose_matrix, yaw_pitch_roll

SHIRT = (1, 1, 1)
TROUSERS = (0.1, 0.11, 0.15)
FACE = (1, 0.9, 0.75)
DARK = (0.02, 0.02, 0.03)
SIDES = {"l": -1, "r": 1}
JOINTS = {  # the parent, and the place at rest
    "root": (None, (0, 0, 0)),
    "hips": ("root", (0, 0.92, 0)),
    "chest": ("hips", (0, 1.12, 0)),
    "head": ("chest", (0, 1.46, 0)),
    **{
        f"{name}.{side}": (parent.format(side), (sign * x, y, 0))
        for side, sign in SIDES.items()
        for name, parent, x, y in (
            ("arm", "chest", 0.26, 1.39),
            ("forearm", "arm.{}", 0.29, 1.12),
            ("hand", "forearm.{}", 0.3, 0.87),
            ("thigh", "hips", 0.1, 0.88),
            ("shin", "thigh.{}", 0.11, 0.48),
            ("foot", "shin.{}", 0.11, 0.08),
        )
    },
}
NAMES = list(JOINTS)


def tubes(near):
    """Each has a number of sides and its rings, from the top: (x, y, z, half width, half depth, colour of
    the band below, joints)."""
    head = [(0, 1.8, 0, 0.1, 0.11, DARK, "head"), (0, 1.7, 0, 0.17, 0.18, FACE, "head")]
    head += [(0, 1.55, -0.01, 0.155, 0.17, FACE, "head")] * near + [(0, 1.45, -0.01, 0.09, 0.1, FACE, "head")]
    trunk = [(0, 1.47, 0, 0.13, 0.09, SHIRT, "chest")] * near + [(0, 1.39, 0, 0.26, 0.15, SHIRT, "chest")]
    trunk += [(0, 1.1, 0, 0.19, 0.135, SHIRT, "chest hips")] * near + [
        (0, 0.86, 0, 0.22, 0.15, TROUSERS, "hips")
    ]
    yield from ((6 if near else 4, head), (6 if near else 4, trunk))
    for side, sign in SIDES.items():
        arm = [(0.26, 1.44, 0, 0.075, 0.085, SHIRT, "arm"), (0.29, 1.12, 0, 0.07, 0.075, FACE, "arm forearm")]
        arm += [(0.3, 0.8, 0, 0.05, 0.06, FACE, "forearm")]
        leg = [
            (0.1, 0.9, 0, 0.115, 0.14, TROUSERS, "thigh"),
            (0.11, 0.48, 0, 0.09, 0.1, TROUSERS, "thigh shin"),
        ]
        leg += [(0.11, 0.11, 0, 0.07, 0.075, SHIRT, "shin foot")] * near
        leg += [(0.11, 0, -0.06 * near, 0.085, 0.19 if near else 0.1, DARK, "foot")]
        for rings in (arm, leg):
            own = [(sign * x, *rest, " ".join(f"{j}.{side}" for j in js.split())) for x, *rest, js in rings]
            yield 4 if near else 3, own
    for x in (-0.045, 0.045) * near:
        yield 3, [(x, y, -0.15, 0.026, 0.04, DARK, "head") for y in (1.67, 1.61)]


def triangles(near):
    """Rows of position, colour, and two joints that weigh the same."""
    for sides, rings in tubes(near):
        angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        loops = [
            [
                (
                    x + w * np.sin(a),
                    y,
                    z - d * np.cos(a),
                    NAMES.index(js.split()[0]),
                    NAMES.index(js.split()[-1]),
                )
                for a in angles
            ]
            for x, y, z, w, d, _, js in rings
        ]
        bands = [
            (ring[5], face)
            for ring, a, b in zip(rings, loops, loops[1:], strict=False)
            for i in range(sides)
            for face in ((a[i - 1], a[i], b[i]), (a[i - 1], b[i], b[i - 1]))
        ]
        top = loops[0]
        bottom = loops[-1]
        for i in range(2, sides):
            bands += [(rings[0][5], (top[0], top[i], top[i - 1]))]
            bands += [(rings[-1][5], (bottom[0], bottom[i - 1], bottom[i]))] * near
        yield from ((*corner[:3], *color, *corner[3:]) for color, face in bands for corner in face)


def stride(t, swing, knee, lean, elbow, bounce):
    """Each clip gives the (yaw, pitch, roll) of joints, and how far the hips rise, for t from 0 to 1."""
    turns = {"hips": (0.12 * np.sin(2 * np.pi * t), 0, 0), "chest": (-0.28 * np.sin(2 * np.pi * t), -lean, 0)}
    turns["head"] = 0.16 * np.sin(2 * np.pi * t), 0.7 * lean, 0
    for side, sign in SIDES.items():
        a = 2 * np.pi * t + (np.pi if sign < 0 else 0)
        thigh = swing * np.sin(a) + 0.16 * knee
        bend = 0.12 + knee * (0.5 + 0.5 * np.cos(a + 0.6)) ** 2
        turns |= {f"thigh.{side}": (0, thigh, 0), f"shin.{side}": (0, -bend, 0)}
        turns[f"foot.{side}"] = 0, (bend - thigh) * (0.55 - 0.35 * np.cos(a)), 0
        turns[f"arm.{side}"] = 0, -swing * np.sin(a) - 0.2 * elbow, sign * 0.1
        turns[f"forearm.{side}"] = 0, elbow - 0.25 * np.sin(a), 0
    return turns, bounce * np.cos(4 * np.pi * t) - abs(bounce) * 0.8


def idle(t):
    breath = np.sin(4 * np.pi * t)
    turns = {"chest": (0, 0.025 * breath, 0), "head": (0.3 * np.sin(2 * np.pi * t) ** 3, -0.03 * breath, 0)}
    for side, sign in SIDES.items():
        turns |= {f"arm.{side}": (0, 0, sign * (0.08 + 0.02 * breath)), f"forearm.{side}": (0, 0.2, 0)}
    return turns, 0


def curve(t, *values):
    """Through evenly spaced values, easing at each."""
    at = t * (len(values) - 1)
    return np.interp(np.floor(at) + 0.5 - 0.5 * np.cos(at % 1 * np.pi), range(len(values)), values)


def jump(t):
    turns = {"chest": (0, curve(t, -0.3, 0.1, -0.15, -0.1), 0)}
    for side, sign in SIDES.items():
        turns[f"thigh.{side}"] = 0, curve(t, 0.3, 0.4 + 0.6 * sign, 0.7 + 0.4 * sign, 0.3 + 0.2 * sign), 0
        turns[f"shin.{side}"] = 0, curve(t, -0.5, -0.9, -1.4, -0.5), 0
        turns[f"arm.{side}"] = (
            0,
            curve(t, -0.5, 1.4 - 0.8 * sign, 0.8, 0.3),
            sign * curve(t, 0.1, 0.4, 0.9, 1),
        )
        turns[f"forearm.{side}"] = 0, 0.6, 0
    return turns, 0


def wave(t):
    raised = curve(t, 0, 1, 1, 1, 1, 0)
    return {
        "arm.r": (0, 0, 2.3 * raised),
        "forearm.r": (0, 0, raised * (0.5 + 0.5 * np.sin(8 * np.pi * t))),
    }, 0


def strike(t):
    turns = {"chest": (curve(t, 0, -0.5, -0.6, 0.5, 0.3, 0), curve(t, 0, 0.15, 0.2, -0.4, -0.25, 0), 0)}
    turns["arm.r"] = 0, curve(t, 0.3, 2.3, 2.7, 0.7, 0.4, 0.3), 0.2
    turns["forearm.r"] = 0, curve(t, 0.8, 1.1, 1.2, 0, 0.3, 0.8), 0
    return turns | {"arm.l": (0, 0.4, -0.2), "forearm.l": (0, 1.2, 0)}, 0


def fall(t):
    down = min(1, (t / 0.75) ** 2) - 0.05 * np.sin(max(0, t - 0.75) * 4 * np.pi)
    turns = {"hips": (0, 1.55 * down, 0), "head": (0.5 * down, curve(t, 0, -0.5, 0), 0)}
    for side, sign in SIDES.items():
        turns[f"arm.{side}"] = 0, curve(t, 0, 1.3, 0), sign * 1.1 * down
        turns[f"thigh.{side}"] = 0, curve(t, 0, 0.5, 0.1 + 0.1 * sign), sign * 0.2 * down
        turns[f"shin.{side}"] = 0, curve(t, 0, -1.1, -0.2 - 0.2 * sign), 0
    return turns, -0.78 * down


CLIPS = {  # a walk covers 1.5 m in each second, and a run 4.5
    "Idle": (5.0, idle),
    "Walk": (1.0, lambda t: stride(t, 0.42, 0.9, 0.04, 0.35, 0.025)),
    "Run": (0.64, lambda t: stride(t, 0.8, 1.7, 0.25, 1.45, -0.035)),
    "Jump": (0.75, jump),
    "Wave": (1.6, wave),
    "Strike": (0.8, strike),
    "Fall": (0.8, fall),
}


def write_figure(path, near):
    glb = Glb()
    rows = np.array([*triangles(near)])

    def floats(values):
        return glb.accessor(np.array(values, "<f4"))

    for name, (parent, place) in JOINTS.items():
        children = [i for i, (above, _) in enumerate(JOINTS.values()) if above == name]
        offset = np.subtract(place, JOINTS[parent][1] if parent else 0).tolist()
        glb.add("nodes", {"name": name, "translation": offset} | ({"children": children} if children else {}))
    binds = floats([pose_matrix(np.negative(place)) for _, place in JOINTS.values()])
    shared = rows[:, 6] != rows[:, 7]
    attributes = {
        "POSITION": floats(rows[:, :3]),
        "COLOR_0": floats(rows[:, 3:6]),
        "JOINTS_0": glb.accessor(
            np.pad(rows[:, 6:] * np.c_[shared | True, shared], ((0, 0), (0, 2))).astype("u1")
        ),
        "WEIGHTS_0": floats(np.where(shared[:, None], (0.5, 0.5, 0, 0), (1, 0, 0, 0))),
    }
    material = glb.add("materials", {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 1}})
    mesh = glb.add("meshes", {"primitives": [{"attributes": attributes, "material": material}]})
    skin = glb.add("skins", {"joints": list(range(len(JOINTS))), "inverseBindMatrices": binds})
    body = glb.add("nodes", {"name": "body", "mesh": mesh, "skin": skin})
    clips = CLIPS if near else {}
    for name, (seconds, clip) in clips.items():
        phases = np.linspace(0, 1, 33)
        turns, rises = zip(*map(clip, phases), strict=True)
        keyed = {(joint, "rotation"): [yaw_pitch_roll(*each[joint]) for each in turns] for joint in turns[0]}
        if any(rises):
            keyed["hips", "translation"] = np.outer(rises, (0, 1, 0)) + JOINTS["hips"][1]
        times = floats(phases * seconds)
        channels = [
            {"sampler": i, "target": {"node": NAMES.index(j), "path": p}} for i, (j, p) in enumerate(keyed)
        ]
        samplers = [{"input": times, "output": floats(values)} for values in keyed.values()]
        glb.add("animations", {"name": name, "channels": channels, "samplers": samplers})
    glb.write(path, [0, body])


if __name__ == "__main__":
    write_figure("assets/figure.glb", near=True)
    write_figure("assets/figure_far.glb", near=False)
