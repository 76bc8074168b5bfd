"""A humanoid rig, posed by where its hands and feet are, so that one clip suits a figure of any build."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np
from lowpoly import ModelWriter, arc

from engine import maths

SIDES = {"l": -1, "r": 1}
FRAMES_A_SECOND = 30
MOST_FRAMES = 40
STILL = (0.0, 0.0, 0.0, 1.0)
DOWN = (0, -1, 0)


class Build(NamedTuple):
    """A figure's proportions, in metres. At rest it faces -Z, with its limbs straight down."""

    leg: float
    arm: float
    back: float
    """From the hips to the shoulders."""
    shoulders: float
    """Half of the distance between them."""
    hips: float
    ankle: float = 0.1

    def joints(self):
        """Each joint's parent, and its offset from that parent."""
        joints = {
            "root": (None, (0, 0, 0)),
            "hips": ("root", (0, self.ankle + self.leg, 0)),
            "chest": ("hips", (0, 0.3 * self.back, 0)),
            "head": ("chest", (0, 0.85 * self.back, 0)),
        }
        for side, sign in SIDES.items():
            joints[f"arm.{side}"] = "chest", (sign * self.shoulders, 0.7 * self.back, 0)
            joints[f"forearm.{side}"] = f"arm.{side}", (0, -self.arm / 2, 0)
            joints[f"hand.{side}"] = f"forearm.{side}", (0, -self.arm / 2, 0)
            joints[f"thigh.{side}"] = "hips", (sign * self.hips, 0, 0)
            joints[f"shin.{side}"] = f"thigh.{side}", (0, -self.leg / 2, 0)
            joints[f"foot.{side}"] = f"shin.{side}", (0, -self.leg / 2, 0)
        return joints

    def place(self, joint):
        parent, offset = self.joints()[joint]
        return np.add(offset, self.place(parent) if parent else 0.0)


@dataclass(frozen=True)
class Pose:
    """Angles are in degrees, and in the figure's space: yaw to the left, pitch upward, and roll."""

    shift: tuple = (0, -0.05, 0)
    """How far the hips are from their rest, in lengths of a leg."""
    hips: tuple = (0, 0, 0)
    chest: tuple = (0, 0, 0)
    head: tuple = (0, 0, 0)
    right: tuple = (-50, -65, 0.9)
    """The yaw and pitch from the shoulder to the hand, and how straight the arm is."""
    left: tuple = (50, -65, 0.9)
    weapon: tuple = (-10, 10, 0)
    """Where the right hand points what it holds."""
    shield: tuple = (50, 0, 0)
    right_foot: tuple = (0.06, 0, 0.12, 0)
    """How far it is from its rest, in lengths of a leg, and its pitch."""
    left_foot: tuple = (-0.06, 0, -0.12, 0)
    tumble: tuple = (0, 0, 0)
    """Turns the whole posed figure about its hips."""

    def but(self, **changes):
        return replace(self, **changes)


def keyed(*keys):
    """A clip through some (seconds, pose), as its length and a function of the time. It never overshoots."""
    times = np.array([time for time, _ in keys])
    spans = np.diff(times)

    def blend(values, time):
        slopes = np.diff(values, axis=0) / spans[:, None]
        products = slopes[:-1] * slopes[1:]
        sums = np.where(products > 0, slopes[:-1] + slopes[1:], np.inf)
        tangents = np.pad(2 * products / sums, ((1, 1), (0, 0)))
        i = min(np.searchsorted(times, time, "right") - 1, len(spans) - 1)
        t = (time - times[i]) / spans[i]
        eased = values[i] + (values[i + 1] - values[i]) * t * t * (3 - 2 * t)
        return eased + spans[i] * t * (1 - t) * (tangents[i] * (1 - t) - tangents[i + 1] * t)

    tracks = [np.array([getattr(pose, field.name) for _, pose in keys], float) for field in fields(Pose)]
    return times[-1], lambda time: Pose(*(blend(track, time) for track in tracks))


def turn(degrees):
    return maths.yaw_pitch_roll(*np.radians(degrees))


def bend(offset, length, pole):
    """The rotations of a limb's two bones, which hang down at rest, that put its end at `offset`."""
    along = maths.normalize(offset)
    half = min(maths.length(offset), 0.995 * length) / 2
    outward = maths.normalize(pole - along * (pole @ along))
    bulge = outward * np.sqrt(length**2 / 4 - half**2)
    upper = arc(DOWN, along * half + bulge)
    return upper, maths.combine(upper, arc(along * half + bulge, along * half - bulge))


def solve(build, pose):
    """Each joint's rotation in its parent's space, and the position of the hips."""
    joints = build.joints()
    hips = build.place("hips") + np.multiply(pose.shift, build.leg)
    turns = {"root": STILL, "hips": turn(pose.hips), "chest": turn(pose.chest), "head": turn(pose.head)}
    limbs = {"r": (pose.right, pose.weapon, pose.right_foot), "l": (pose.left, pose.shield, pose.left_foot)}
    for side, ((yaw, pitch, straightness), grip, foot) in limbs.items():
        to_hand = maths.rotate((0, 0, -straightness * build.arm), turn((yaw, pitch, 0)))
        elbow = maths.rotate((0.6 * SIDES[side], -0.5, 0.7), turns["chest"])
        turns[f"arm.{side}"], turns[f"forearm.{side}"] = bend(to_hand, build.arm, elbow)
        turns[f"hand.{side}"] = turn(grip)

        hip = hips + maths.rotate(joints[f"thigh.{side}"][1], turns["hips"])
        ankle = build.place(f"foot.{side}") + np.multiply(foot[:3], build.leg)
        knee = np.array((0.15 * SIDES[side], 0.3, -1))
        turns[f"thigh.{side}"], turns[f"shin.{side}"] = bend(ankle - hip, build.leg, knee)
        turns[f"foot.{side}"] = turn((0, foot[3], 0))

    local = {}
    for joint, (parent, _) in joints.items():
        if parent:
            local[joint] = maths.combine(turns[joint], np.multiply(turns[parent], (-1, -1, -1, 1)))
    local["hips"] = maths.combine(local["hips"], turn(pose.tumble))
    return local, hips


def on(joint, *solids):
    """Solids that a joint carries. Their origin is the joint."""
    return [replace(solid, joint=joint) for solid in solids]


def on_both(joint, *solids):
    """The same for a joint of the right side, and mirrored for the left."""
    return on(f"{joint}.r", *solids) + on(f"{joint}.l", *(solid.mirrored() for solid in solids))


def write_figure(path, build, parts, clips):
    """Each of `parts` becomes a node, which a Mesh can hide."""
    writer = ModelWriter()
    joints = build.joints()
    names = list(joints)
    for name, (_, offset) in joints.items():
        node = {"name": name, "translation": offset}
        if children := [names.index(child) for child, (parent, _) in joints.items() if parent == name]:
            node["children"] = children
        writer.add("nodes", node)
    binds = np.array([maths.pose_matrix(-build.place(name)) for name in names], "<f4")
    skin = writer.add(
        "skins", {"joints": list(range(len(names))), "inverseBindMatrices": writer.accessor(binds)}
    )
    roots = [0]
    for name, solids in parts.items():
        mesh = writer.mesh([solid.at(*build.place(solid.joint)) for solid in solids], names)
        roots.append(writer.add("nodes", {"name": name, "mesh": mesh, "skin": skin}))
    for name, (seconds, pose_at) in clips.items():
        times = np.linspace(0, seconds, min(round(seconds * FRAMES_A_SECOND), MOST_FRAMES) + 1)
        _add_clip(writer, name, names, times, [solve(build, pose_at(time)) for time in times])
    writer.write(path, roots)


def _add_clip(writer, name, joints, times, frames):
    tracks = {(joint, "rotation"): [turns[joint] for turns, _ in frames] for joint in joints[1:]}
    tracks["hips", "translation"] = [hips for _, hips in frames]
    clock = writer.accessor(times.astype("<f4"))
    samplers = []
    channels = []
    for (joint, path), values in tracks.items():
        channels.append({"sampler": len(samplers), "target": {"node": joints.index(joint), "path": path}})
        samplers.append({"input": clock, "output": _add_track(writer, path, np.array(values))})
    writer.add("animations", {"name": name, "channels": channels, "samplers": samplers})


def _add_track(writer, path, values):
    """Rotations are stored in 16 bits, which halves the file."""
    if path == "rotation":
        return writer.accessor(np.round(values * 32767).astype("<i2"), normalized=True)
    return writer.accessor(values.astype("<f4"))
