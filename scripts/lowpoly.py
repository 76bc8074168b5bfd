"""Flat-shaded solids of one colour each, for the scripts that build the models of `crypt`."""

from dataclasses import dataclass, replace

import numpy as np
from glb import Glb
from PIL import ImageColor

from engine import maths

UNLIT = "KHR_materials_unlit"


@dataclass(frozen=True)
class Solid:
    points: np.ndarray
    faces: np.ndarray
    color: tuple[float, float, float]
    """In linear light."""
    joint: str = ""
    """The joint that carries it, in a figure."""
    glows: bool = False

    def at(self, x, y, z):
        return replace(self, points=self.points + (x, y, z))

    def turned(self, yaw=0.0, pitch=0.0, roll=0.0):
        return replace(self, points=maths.rotate(self.points, maths.yaw_pitch_roll(yaw, pitch, roll)))

    def scaled(self, factor):
        return replace(self, points=self.points * factor)

    def mirrored(self):
        return replace(self, points=self.points * (-1, 1, 1), faces=self.faces[:, ::-1])

    def shaded(self, factor):
        return replace(self, color=tuple(min(part * factor, 1) for part in self.color))

    def glowing(self):
        return replace(self, glows=True)


def loft(color, loops):
    """A skin over loops of equally many points, closed at both ends."""
    sides = len(loops[0])
    points = np.concatenate(loops).astype(float)
    last = len(points) - sides
    faces = []
    for start in range(0, last, sides):
        for side in range(sides):
            a = start + side
            b = start + (side + 1) % sides
            faces += [(a, b, b + sides), (a, b + sides, a + sides)]
    for side in range(2, sides):
        faces += [(0, side, side - 1), (last, last + side - 1, last + side)]
    faces = np.array(faces)
    corners = points[faces]
    areas = maths.length(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    if np.linalg.det(corners).sum() < 0:
        faces = faces[:, ::-1]
    linear = (np.array(ImageColor.getrgb(color)) / 255) ** 2.2
    return Solid(points, faces[areas > 1e-9], tuple(linear))


def lathe(color, *rings, sides=8):
    """An upright solid. A ring is a height, a half width, and perhaps a half depth and a shift along Z."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    unit = np.c_[np.sin(angles), np.zeros(sides), np.cos(angles)] / np.cos(np.pi / sides)

    def loop(y, width, depth=None, z=0.0):
        return unit * (width, 0, width if depth is None else depth) + (0, y, z)

    return loft(color, [loop(*ring) for ring in rings])


def box(color, width, height, depth):
    """It is centred on the origin."""
    return lathe(color, (-height / 2, width / 2, depth / 2), (height / 2, width / 2, depth / 2), sides=4)


def slab(color, width, height, depth, bevel=0.04):
    """A box that stands on the origin, with its top edges cut off."""
    x = width / 2
    z = depth / 2
    return lathe(color, (0, x, z), (height - bevel, x, z), (height, x - bevel, z - bevel), sides=4)


def ball(color, width, height=None, depth=None, sides=6):
    """The sizes are radii."""
    height = height or width
    depth = depth or width
    profile = ((-1, 0.45), (-0.45, 0.95), (0.45, 0.95), (1, 0.45))
    return lathe(color, *((y * height, r * width, r * depth) for y, r in profile), sides=sides)


def rod(color, start, end, radius, end_radius=None, sides=5):
    along = np.subtract(end, start, dtype=float)
    upright = lathe(
        color, (0, radius), (maths.length(along), radius if end_radius is None else end_radius), sides=sides
    )
    return replace(upright, points=maths.rotate(upright.points, arc((0, 1, 0), along)) + start)


def plate(color, outline, thickness):
    """A convex outline in X and Y, made thick along Z."""
    return loft(color, [[(x, y, z) for x, y in outline] for z in (-thickness / 2, thickness / 2)])


def arc(start, end):
    """The least rotation that turns one direction into another."""
    start = maths.normalize(start)
    end = maths.normalize(end)
    rotation = np.append(np.cross(start, end), 1 + start @ end)
    if rotation[3] < 1e-9:
        return np.array((1.0, 0, 0, 0))
    return rotation / np.linalg.norm(rotation)


def both(*solids):
    """The solids, and their mirror images."""
    return [*solids, *(solid.mirrored() for solid in solids)]


def moved(solids, x, y, z, yaw=0.0):
    return [solid.turned(yaw).at(x, y, z) for solid in solids]


class ModelWriter(Glb):
    """A GLB with two materials, one lit and one not, which take their colours from the vertices."""

    def __init__(self):
        super().__init__()
        matte = {"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 1}}
        self.add("materials", matte)
        self.add("materials", matte | {"extensions": {UNLIT: {}}})

    def mesh(self, solids, joints=()):
        """Add a mesh, and return its index. With the names of `joints`, it is skinned."""
        primitives = []
        for material, glows in enumerate((False, True)):
            if chosen := [solid for solid in solids if solid.glows == glows]:
                primitives.append(self._primitive(chosen, joints) | {"material": material})
        return self.add("meshes", {"primitives": primitives})

    def _primitive(self, solids, joints):
        counts = [len(solid.points) for solid in solids]
        starts = np.cumsum([0, *counts])
        faces = np.concatenate([solid.faces + start for solid, start in zip(solids, starts, strict=False)])
        colors = np.repeat([(*solid.color, 1) for solid in solids], counts, axis=0)
        attributes = {
            "POSITION": self.accessor(np.concatenate([solid.points for solid in solids]).astype("<f4")),
            "COLOR_0": self.accessor((colors * 65535).astype("<u2"), normalized=True),
        }
        if joints:
            carriers = np.repeat([(joints.index(solid.joint), 0, 0, 0) for solid in solids], counts, axis=0)
            weights = np.tile((255, 0, 0, 0), (len(carriers), 1))
            attributes["JOINTS_0"] = self.accessor(carriers.astype("u1"))
            attributes["WEIGHTS_0"] = self.accessor(weights.astype("u1"), normalized=True)
        return {"attributes": attributes, "indices": self.accessor(faces.astype("<u2").ravel())}

    def write(self, path, roots):
        super().write(path, roots, extensionsUsed=[UNLIT])


def write_model(path, solids):
    writer = ModelWriter()
    writer.write(path, [writer.add("nodes", {"name": path.stem, "mesh": writer.mesh(solids)})])
