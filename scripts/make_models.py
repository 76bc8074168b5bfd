"""Builds the samples' and the tutorial's models as GLB files. Run it from the repository's root."""

import io

import numpy as np
from glb import Glb
from PIL import Image, ImageDraw

from engine import Geometry, load_model
from engine.maths import pose_matrix, yaw_pitch_roll


def shape(name, position, scale, **angles):
    return load_model(name).parts[0][0].transformed(pose_matrix(position, yaw_pitch_roll(**angles), scale))


def loft(rings):
    """A flat-shaded skin over rings of points, closed at both ends. Its UVs are a view from above."""
    rings = np.array(rings, float)
    rings = np.concatenate([0 * rings[:1] + rings[0].mean(0), rings, 0 * rings[:1] + rings[-1].mean(0)])
    a = rings[:-1]
    b = rings[1:]
    c = np.roll(b, -1, 1)
    d = np.roll(a, -1, 1)
    faces = np.concatenate([np.stack([a, b, c], 2), np.stack([a, c, d], 2)]).reshape(-1, 3, 3)
    faces = faces[
        np.linalg.norm(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0]), axis=1) > 1e-9
    ]
    faces = faces[:, :: 1 if np.linalg.det(faces).sum() > 0 else -1].reshape(-1, 3)
    return Geometry(faces, uvs=faces[:, [0, 2]] / 2 + 0.5)


def hull(*sections):
    """Sections of (z, half width, half height, y)."""
    angles = (np.arange(8) + 0.5) * np.pi / 4
    return loft([[(w * np.cos(a), y + h * np.sin(a), z) for a in angles] for z, w, h, y in sections])


def wing(*stations, upright=False):
    """Stations of (x, y, leading z, trailing z, thickness)."""
    side = np.array((1, 0, 0) if upright else (0, 1, 0))
    return loft(
        [
            [(x, y, a), (x, y, (a + b) / 2) + side * t, (x, y, b), (x, y, (a + b) / 2) - side * t]
            for x, y, a, b, t in stations
        ]
    )


def pair(*pieces):
    return [piece.transformed(np.diag([side, 1, 1, 1])) for piece in pieces for side in (1, -1)]


def paint(rgb, metallic=0.0, roughness=0.6, glow=0.0, picture=None):
    pbr = {"baseColorFactor": [*rgb, 1], "metallicFactor": metallic, "roughnessFactor": roughness}
    strength = {"KHR_materials_emissive_strength": {"emissiveStrength": glow}}
    return {
        "pbrMetallicRoughness": pbr,
        **({"emissiveFactor": rgb, "extensions": strength} if glow else {}),
    }, picture


def write_glb(path, parts, scale=1.0):
    """`parts` maps a node's name to its paint and its pieces."""
    glb = Glb()
    add = glb.add
    view = glb.view
    accessor = glb.accessor
    for name, ((material, picture), pieces) in parts.items():
        starts = np.cumsum([0] + [len(piece.positions) for piece in pieces])
        indices = np.concatenate(
            [p.indices.ravel() + start for p, start in zip(pieces, starts, strict=False)]
        )
        arrays = {"POSITION": [p.positions * scale for p in pieces], "NORMAL": [p.normals for p in pieces]}
        if picture:
            picture.save(png := io.BytesIO(), "PNG", optimize=True)
            source = add("images", {"bufferView": view(png.getvalue()), "mimeType": "image/png"})
            material["pbrMetallicRoughness"]["baseColorTexture"] = {
                "index": add("textures", {"source": source})
            }
            if "emissiveFactor" in material:
                material["emissiveTexture"] = material["pbrMetallicRoughness"]["baseColorTexture"]
            arrays["TEXCOORD_0"] = [p.uvs for p in pieces]
        attributes = {key: accessor(np.concatenate(each).astype("<f4")) for key, each in arrays.items()}
        primitive = {
            "attributes": attributes,
            "indices": accessor(indices.astype("<u4")),
            "material": add("materials", material),
        }
        add("nodes", {"name": name, "mesh": add("meshes", {"primitives": [primitive]})})
    glb.write(path, range(len(parts)), extensionsUsed=["KHR_materials_emissive_strength"])


def aircraft():
    livery = Image.new("RGB", (256, 256), "#eef0f4")
    draw = ImageDraw.Draw(livery)
    for x in (18, 238):
        draw.rectangle((x - 20, 0, x + 20, 256), "#f0582c")
    for x in (56, 200):
        draw.rectangle((x - 3, 0, x + 3, 256), "#24406c")
    draw.polygon([(128, 0), (108, 62), (148, 62)], "#f0582c")
    body = hull((-1, 0.01, 0.01, -0.02), (-0.6, 0.11, 0.08, 0), (0, 0.19, 0.13, 0), (0.7, 0.17, 0.11, 0))
    wings = pair(wing((0.1, 0, -0.35, 0.55, 0.05), (0.95, 0.06, 0.25, 0.5, 0.015)))
    fins = pair(wing((0.12, 0.05, 0.3, 0.75, 0.025), (0.32, 0.42, 0.65, 0.85, 0.01), upright=True))
    return {
        "body": (paint((1, 1, 1), glow=0.45, picture=livery), [body, *wings]),
        "fins": (paint((0.85, 0.1, 0.03), glow=0.4), fins),
        "canopy": (
            paint((0.02, 0.06, 0.15), 0.5, 0.2),
            [hull((-0.55, 0.02, 0.01, 0.07), (-0.25, 0.08, 0.08, 0.12), (0.15, 0.04, 0.03, 0.12))],
        ),
        "nozzle": (paint((0.1, 0.1, 0.12), 0.8, 0.4), [hull((0.7, 0.15, 0.1, 0), (0.84, 0.12, 0.085, 0))]),
        "burner": (paint((0.3, 0.7, 1), glow=3), [hull((0.84, 0.09, 0.06, 0), (0.86, 0.07, 0.05, 0))]),
    }


def spaceship():
    random = np.random.default_rng(3)
    plates = Image.new("RGB", (512, 512), "#b8bec8")
    draw = ImageDraw.Draw(plates)
    for x, y, w, h, grey in random.integers((0, 0, 8, 12, 150), (512, 512, 30, 50, 215), (900, 5)).tolist():
        draw.rectangle((x, y, x + w, y + h), (grey, grey + 4, grey + 12), "#7c828e")
    body = hull(
        (-1, 0.03, 0.015, 0),
        (-0.6, 0.14, 0.06, 0),
        (0.1, 0.24, 0.11, 0),
        (0.65, 0.26, 0.12, 0),
        (0.8, 0.18, 0.08, 0),
    )
    tower = hull(
        (0.1, 0.03, 0.02, 0.11), (0.3, 0.09, 0.07, 0.16), (0.55, 0.08, 0.08, 0.17), (0.65, 0.04, 0.03, 0.12)
    )
    wings = pair(wing((0.2, 0, 0, 0.65, 0.04), (0.62, -0.04, 0.38, 0.7, 0.015)))
    pods = [
        shape("capsule", (x, y, 0.55), (0.13, 0.3, 0.13), pitch=np.pi / 2)
        for x, y in ((0.64, -0.04), (-0.64, -0.04))
    ]
    flames = [
        shape("sphere", (x, y, z), (0.1, 0.1, 0.16)) for x, y, z in ((0.64, -0.04, 0.8), (0.08, 0, 0.8))
    ]
    ports = [
        shape("cube", (0.13 + 0.132 * (z + 0.6), 0, z), (0.008, 0.014, 0.026))
        for z in np.arange(-0.55, 0.05, 0.05)
    ]
    fin = wing((0, 0.2, 0.42, 0.62, 0.012), (0, 0.4, 0.62, 0.72, 0.004), upright=True)
    return {
        "hull": (paint((1, 1, 1), 0.25, 0.5, picture=plates), [body, tower, *wings]),
        "pods": (paint((0.7, 0.12, 0.05), 0.2, 0.4), [*pods, fin]),
        "engines": (paint((0.25, 0.6, 1), glow=6), pair(*flames)),
        "windows": (
            paint((1, 0.8, 0.45), glow=3),
            [*pair(*ports), shape("cube", (0, 0.2, 0.29), (0.13, 0.018, 0.04))],
        ),
    }


def rock():
    random = np.random.default_rng(5)
    angles = np.arange(7) * 2 * np.pi / 7
    rings = [
        [(r * np.cos(a), y, r * np.sin(a)) for a in angles]
        for r, y in ((0.5, -0.8), (1, -0.3), (0.95, 0.35), (0.45, 0.8))
    ]
    return {
        "rock": (paint((0.3, 0.27, 0.25), roughness=1), [loft(rings + random.normal(0, 0.11, (4, 7, 3)))])
    }


def robot():
    """2 m tall about its centre, facing -Z, to fit a capsule."""
    limbs = pair(
        shape("capsule", (0.2, -0.68, 0), (0.26, 0.32, 0.26)),
        shape("capsule", (0.52, -0.1, 0), (0.18, 0.3, 0.18)),
    )
    return {
        "body": (
            paint((0.9, 0.3, 0.05), roughness=0.4),
            [shape("capsule", (0, -0.05, 0), (0.8, 0.48, 0.62))],
        ),
        "head": (
            paint((0.85, 0.87, 0.9), roughness=0.35),
            [shape("sphere", (0, 0.66, 0), (0.72, 0.6, 0.62)), *limbs],
        ),
        "pack": (paint((0.1, 0.12, 0.16), 0.6, 0.4), [shape("cube", (0, 0, 0.34), (0.45, 0.5, 0.2))]),
        "eyes": (paint((0.1, 0.8, 1), glow=2), pair(shape("sphere", (0.14, 0.7, -0.27), 0.13))),
    }


def block(*sections):
    """Sections of (z, half width below, half width above, bottom, top)."""
    return loft([[(a, low, z), (b, top, z), (-b, top, z), (-a, low, z)] for z, a, b, low, top in sections])


def car():
    """About its centre of mass, facing -Z. Its wheels go at (±0.86, -0.2, ±1.25)."""
    body = block(
        (-2.0, 0.7, 0.62, -0.12, 0.16),
        (-1.7, 0.8, 0.76, -0.22, 0.3),
        (-0.75, 0.82, 0.8, -0.22, 0.42),
        (1.7, 0.82, 0.8, -0.22, 0.46),
        (1.92, 0.76, 0.74, -0.08, 0.42),
    )
    glass = block(
        (-0.85, 0.74, 0.72, 0.36, 0.4),
        (-0.2, 0.76, 0.62, 0.4, 0.88),
        (1.1, 0.76, 0.62, 0.4, 0.88),
        (1.7, 0.74, 0.7, 0.4, 0.46),
    )
    arches = pair(*(shape("cube", (0.87, 0.26, z), (0.3, 0.1, 0.95)) for z in (-1.25, 1.25)))
    trim = [
        shape("cube", (0, 0.9, 0.45), (1.26, 0.06, 1.36)),
        shape("cube", (0, 0.84, 1.8), (1.6, 0.05, 0.36), pitch=-0.15),
        shape("cube", (0, 0.365, -1.22), (0.4, 0.012, 0.96), pitch=-0.126),
    ]
    dark = [
        *pair(shape("cube", (0.55, 0.63, 1.78), (0.06, 0.42, 0.2))),
        *(shape("cube", (0, -0.12, z), (1.56, 0.18, 0.16)) for z in (-1.98, 1.92)),
    ]
    return {
        "body": (paint((0.8, 0.05, 0.02), roughness=0.35), [body, *arches]),
        "glass": (paint((0.02, 0.04, 0.08), 0.3, 0.15), [glass]),
        "trim": (paint((0.9, 0.9, 0.86)), trim),
        "bumpers": (paint((0.03, 0.03, 0.035)), dark),
        "lamps": (paint((1, 0.9, 0.6), glow=2), pair(shape("sphere", (0.45, 0.08, -1.98), (0.26, 0.2, 0.1)))),
        "tail": (paint((1, 0.25, 0.02), glow=1), pair(shape("cube", (0.55, 0.27, 1.92), (0.34, 0.12, 0.04)))),
    }


def wheel():
    """0.8 m across, with its axle along X."""
    spokes = [shape("cube", (0, 0, 0), (0.35, 0.52, 0.09), pitch=i * np.pi / 3) for i in range(3)]
    return {
        "tyre": (
            paint((0.02, 0.02, 0.02), 0, 0.9),
            [shape("cylinder", (0, 0, 0), (0.8, 0.32, 0.8), roll=np.pi / 2)],
        ),
        "spokes": (paint((0.9, 0.75, 0.3), roughness=0.4), spokes),
    }


def pine():
    """1 m tall, on its foot."""
    angles = np.arange(7) * np.pi * 2 / 7

    def cone(radius, low, top):
        return loft(
            [[(r * np.cos(a), y, r * np.sin(a)) for a in angles] for r, y in ((radius, low), (0, top))]
        )

    tiers = [cone(0.25 - 0.055 * i, 0.17 + 0.22 * i, 0.6 + 0.2 * i) for i in range(3)]
    return {
        "needles": (paint((0.04, 0.17, 0.06), roughness=1), tiers),
        "trunk": (paint((0.14, 0.08, 0.04), roughness=1), [cone(0.045, -0.1, 0.7)]),
    }


if __name__ == "__main__":
    for build in (car, wheel, pine):
        write_glb(f"assets/rally/{build.__name__}.glb", build())
    write_glb("assets/flight/aircraft.glb", aircraft(), 0.135)
    write_glb("assets/spaceship.glb", spaceship())
    write_glb("assets/rock.glb", rock())
    write_glb("examples/collector/robot.glb", robot())
