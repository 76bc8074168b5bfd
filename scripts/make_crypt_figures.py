"""Builds the figures of `crypt`. Run it from the repository's root."""

from pathlib import Path

import crypt_clips
import numpy as np
from lowpoly import ball, both, box, lathe, loft, plate, rod
from posing import Build, on, on_both, write_figure

FOLDER = Path("assets/crypt/figures")
SKIN = "#eab48c"
LEATHER = "#7a4c2c"
DARK_LEATHER = "#4a3020"
STEEL = "#c4ccd8"
IRON = "#626874"
RUST = "#a07458"
GOLD = "#f0bc48"
BONE = "#e8dfc4"
BLUE = "#3472c4"
RED = "#c03434"
BLACK = "#1c161c"


def pointing(*solids):
    """Lay an upright thing along -Z, as a hand holds it."""
    return [solid.turned(pitch=-np.pi / 2).at(0, -0.03, 0) for solid in solids]


def blade(color, length, width, thickness=0.016):
    def diamond(y, share):
        return np.array([(thickness, 0, 0), (0, 0, width), (-thickness, 0, 0), (0, 0, -width)]) * share + (
            0,
            y,
            0,
        )

    return loft(color, [diamond(0.1, 0.85), diamond(0.8 * length, 1), diamond(length, 0)])


def sword(color, length, width, fittings):
    return pointing(
        blade(color, length, width),
        box(fittings, 0.05, 0.04, 4.6 * width).at(0, 0.1, 0),
        rod(DARK_LEATHER, (0, -0.1, 0), (0, 0.1, 0), 0.02),
        ball(fittings, 0.035, sides=4).at(0, -0.12, 0),
    )


def cape(color, width, top, length):
    rings = (
        (top, 0.7 * width, 0.02, 0.12),
        (top - 0.2, width, 0.02, 0.2),
        (top - length, 1.25 * width, 0.02, 0.3),
    )
    return lathe(color, *rings, sides=6)


def face(eye_height, depth):
    return [
        *both(box(BLACK, 0.032, 0.05, 0.02).at(0.058, eye_height, -depth)),
        lathe(SKIN, (eye_height - 0.06, 0.024), (eye_height, 0.008), sides=4).at(0, 0, -depth).shaded(0.85),
    ]


def hero():
    body = [
        *on(
            "hips",
            lathe(BLUE, (-0.2, 0.235, 0.18), (0.06, 0.18, 0.135), (0.2, 0.165, 0.125)),
            lathe(GOLD, (-0.23, 0.242, 0.187), (-0.19, 0.237, 0.182)),
            lathe(DARK_LEATHER, (0.04, 0.195, 0.15), (0.12, 0.185, 0.142)),
            box(GOLD, 0.08, 0.09, 0.03).at(0, 0.08, -0.15),
            ball(LEATHER, 0.06, 0.07).at(-0.19, -0.01, 0.07),
        ),
        *on(
            "chest",
            lathe(BLUE, (-0.02, 0.165, 0.125), (0.22, 0.225, 0.16), (0.36, 0.22, 0.13), (0.41, 0.1, 0.09)),
            box(LEATHER, 0.06, 0.5, 0.03).turned(roll=0.7).at(0, 0.19, -0.15),
            lathe(RED, (0.35, 0.17, 0.16), (0.42, 0.15, 0.14), (0.46, 0.1)),
            cape(RED, 0.21, top=0.4, length=0.72),
        ),
        *on(
            "head",
            lathe(SKIN, (0, 0.07, 0.07, -0.03), (0.08, 0.125, 0.13), (0.22, 0.135, 0.14), (0.29, 0.09)),
            *face(0.15, 0.135),
        ),
        *on_both(
            "arm",
            lathe("#d8d0bc", (0, 0.068), (-0.3, 0.056), sides=6),
            lathe(STEEL, (0.09, 0.045), (0.04, 0.1), (-0.08, 0.112), sides=6).at(0.015, 0, 0),
        ),
        *on_both("forearm", lathe(LEATHER, (0.03, 0.05), (-0.06, 0.07), (-0.27, 0.048), sides=6)),
        *on_both("hand", ball(DARK_LEATHER, 0.06).at(0, -0.02, 0)),
        *on_both("thigh", lathe("#454058", (0.02, 0.095), (-0.42, 0.072), sides=6)),
        *on_both(
            "shin",
            ball(STEEL, 0.075).at(0, 0, -0.02),
            lathe(LEATHER, (-0.05, 0.092), (-0.13, 0.088), (-0.14, 0.075), (-0.41, 0.06), sides=6),
        ),
        *on_both(
            "foot", lathe(DARK_LEATHER, (-0.1, 0.075, 0.15, -0.05), (-0.04, 0.07, 0.14, -0.05), (0.04, 0.06))
        ),
    ]
    hair = [
        lathe("#a85a24", (0.2, 0.15, 0.155), (0.29, 0.14, 0.15), (0.35, 0.07)),
        lathe("#a85a24", (0.04, 0.11, 0.07, 0.08), (0.22, 0.152, 0.11, 0.05)),
        rod("#a85a24", (0, 0.28, 0.12), (0, 0.1, 0.28), 0.06, 0.02),
    ]
    helmet = [
        lathe(STEEL, (0.19, 0.158, 0.163), (0.29, 0.145, 0.15), (0.39, 0.04)),
        lathe(STEEL, (0.02, 0.16, 0.1, 0.07), (0.2, 0.155, 0.115, 0.045)),
        lathe(GOLD, (0.185, 0.165, 0.17), (0.225, 0.162, 0.167)),
        box(GOLD, 0.03, 0.12, 0.02).at(0, 0.15, -0.165),
        ball(RED, 0.035, 0.09, 0.19).at(0, 0.42, 0.07),
    ]
    outline = np.array([(-0.24, 0.27), (0, 0.32), (0.24, 0.27), (0.22, -0.1), (0, -0.4), (-0.22, -0.1)])
    shield = [
        plate(STEEL, outline, 0.04).at(0, 0, -0.08),
        plate(BLUE, outline * 0.84, 0.06).at(0, 0, -0.08),
        plate(GOLD, [(0, 0.18), (0.11, 0), (0, -0.2), (-0.11, 0)], 0.02).at(0, 0, -0.115),
    ]
    runes = pointing(blade("#58e8ff", 1.12, 0.03, thickness=0.024).glowing())
    parts = {
        "body": body,
        "hair": on("head", *hair),
        "helmet": on("head", *helmet),
        "shield": on("hand.l", *shield),
        "sword": on("hand.r", *sword("#c8c0b4", 0.95, 0.048, IRON)),
        "runeblade": on("hand.r", *sword("#dcf0ff", 1.2, 0.068, GOLD), *runes),
    }
    return Build(leg=0.8, arm=0.58, back=0.52, shoulders=0.26, hips=0.105), parts, crypt_clips.HERO


def long_bone(length, radius):
    return lathe(
        BONE, (0.03, 1.7 * radius), (-0.06, radius), (0.07 - length, radius), (-length, 1.5 * radius), sides=5
    )


def skeleton():
    """The king is one too, with his regalia showing."""
    ribs = [(0.08, 0.125), (0.165, 0.16), (0.25, 0.175)]
    body = [
        *on(
            "hips",
            lathe(BONE, (-0.07, 0.09, 0.06), (0.07, 0.16, 0.1), sides=6),
            rod(BONE, (0, 0.05, 0.03), (0, 0.2, 0.04), 0.032),
            plate("#6c3c48", [(-0.12, 0.03), (0.12, 0.03), (0.08, -0.22), (-0.04, -0.3)], 0.02).at(
                0, 0, -0.11
            ),
        ),
        *on(
            "chest",
            rod(BONE, (0, 0, 0.04), (0, 0.47, 0.02), 0.03),
            lathe(BLACK, (0.07, 0.09, 0.06), (0.33, 0.14, 0.09), sides=6),
            *(lathe(BONE, (y, r, 0.72 * r), (y + 0.045, r + 0.01, 0.75 * r), sides=6) for y, r in ribs),
            lathe(BONE, (0.33, 0.21, 0.1), (0.38, 0.18, 0.06), sides=6),
        ),
        *on(
            "head",
            lathe(BONE, (0.07, 0.085, 0.09, -0.03), (0.13, 0.13, 0.135), (0.25, 0.138, 0.145), (0.32, 0.08)),
            lathe(BONE, (-0.01, 0.06, 0.07, -0.05), (0.045, 0.09, 0.09, -0.04), sides=6).shaded(0.8),
            box(BLACK, 0.025, 0.04, 0.02).at(0, 0.115, -0.13),
            *both(
                box(BLACK, 0.072, 0.07, 0.04).turned(-0.2, roll=0.25).at(0.058, 0.18, -0.122),
                box("#80ffb0", 0.03, 0.03, 0.02).at(0.056, 0.178, -0.143).glowing(),
            ),
        ),
        *on_both("arm", long_bone(0.3, 0.028)),
        *on_both("forearm", long_bone(0.28, 0.024)),
        *on_both("hand", ball(BONE, 0.05, sides=4).at(0, -0.02, 0)),
        *on_both("thigh", long_bone(0.39, 0.034)),
        *on_both("shin", long_bone(0.39, 0.028)),
        *on_both("foot", lathe(BONE, (-0.1, 0.06, 0.12, -0.05), (0.01, 0.03), sides=4)),
    ]
    gear = [
        *on("head", lathe(RUST, (0.23, 0.2), (0.26, 0.15), (0.36, 0.09), (0.38, 0.02)).turned(roll=0.12)),
        *on(
            "hand.l",
            rod(LEATHER, (0, 0, -0.05), (0, 0, -0.09), 0.21, sides=8),
            rod(IRON, (0, 0, -0.09), (0, 0, -0.15), 0.07, 0.03),
        ),
    ]
    points = [
        rod(GOLD, (0, 0.29, -0.135), (0, 0.48, -0.17), 0.04, 0, 4).turned(i * np.pi / 3) for i in range(6)
    ]
    regalia = [
        *on("head", lathe(GOLD, (0.24, 0.148, 0.155), (0.31, 0.155, 0.16)), *points),
        *on(
            "chest",
            cape("#64288c", 0.27, top=0.42, length=1.1),
            lathe("#d8d0e0", (0.33, 0.24, 0.17, 0.02), (0.44, 0.18, 0.13, 0.04)),
        ),
        *on(
            "hips",
            lathe("#64288c", (-0.3, 0.22, 0.16), (0.05, 0.17, 0.115)),
            lathe(GOLD, (0.03, 0.18, 0.125), (0.09, 0.175, 0.12)),
        ),
        *on_both(
            "arm",
            lathe(GOLD, (0.1, 0.05), (0.04, 0.11), (-0.08, 0.125), sides=6).at(0.03, 0, 0),
            rod(BONE, (0.06, 0.05, 0), (0.19, 0.22, 0), 0.04, 0),
        ),
        *on_both("forearm", lathe(IRON, (-0.06, 0.065), (-0.27, 0.045), sides=6)),
        *on_both("shin", lathe(IRON, (0.04, 0.05), (-0.03, 0.08), (-0.38, 0.05), sides=6)),
        *on("hand.r", *sword("#585068", 1.25, 0.085, GOLD)),
        *on("hand.r", *pointing(blade("#80ffb0", 1.15, 0.03, thickness=0.024).glowing())),
    ]
    parts = {
        "body": body,
        "sword": on("hand.r", *sword(RUST, 0.85, 0.055, IRON)),
        "gear": gear,
        "regalia": regalia,
    }
    return Build(leg=0.78, arm=0.6, back=0.5, shoulders=0.22, hips=0.1), parts, crypt_clips.SKELETON


def gaoler():
    hide = "#869c78"
    spikes = [
        rod(STEEL, (0, y, 0.15), (0, y, 0.36), 0.06, 0, 4).turned(i * np.pi / 2 + y * 3)
        for y in (1.15, 1.42)
        for i in range(4)
    ]
    club = pointing(
        lathe(LEATHER, (-0.25, 0.06), (0.5, 0.08), (1.4, 0.22), (1.6, 0.14), sides=6),
        lathe(IRON, (1.22, 0.21), (1.34, 0.23), sides=6),
        *spikes,
    )
    body = [
        *on(
            "hips",
            ball(hide, 0.55, 0.45, 0.5, sides=8).at(0, 0.35, -0.06),
            lathe(DARK_LEATHER, (-0.35, 0.55, 0.44), (0.1, 0.5, 0.43, -0.03)),
            lathe(IRON, (0.02, 0.54, 0.49, -0.04), (0.17, 0.56, 0.52, -0.05)),
            box(GOLD, 0.22, 0.2, 0.06).at(0, 0.09, -0.57),
        ),
        *on(
            "chest",
            lathe(hide, (0.1, 0.48, 0.4), (0.5, 0.68, 0.46), (0.8, 0.6, 0.4, 0.06), (0.98, 0.25, 0.22, 0.08)),
            *both(
                lathe(
                    LEATHER,
                    (0.1, 0.06, 0.43),
                    (0.5, 0.06, 0.49),
                    (0.82, 0.06, 0.42, 0.06),
                    (0.96, 0.06, 0.2, 0.06),
                    sides=4,
                ).at(0.33, 0, 0)
            ),
        ),
        *on(
            "head",
            lathe("#8c2c2c", (-0.1, 0.3, 0.28, -0.14), (0.25, 0.23, 0.24, -0.18), (0.52, 0.02, 0.02, -0.05)),
            ball(hide, 0.21, 0.11, 0.16).at(0, -0.02, -0.36),
            *both(
                box("#ffd040", 0.085, 0.045, 0.03).turned(roll=0.3).at(0.09, 0.19, -0.42).glowing(),
                rod(BONE, (0.12, 0.02, -0.47), (0.16, 0.17, -0.52), 0.035, 0),
            ),
        ),
        *on_both(
            "arm",
            lathe(hide, (0.1, 0.18), (-0.2, 0.23), (-0.62, 0.15), sides=6),
            lathe(IRON, (0.24, 0.1), (0.14, 0.26), (-0.08, 0.29), sides=6).at(0.04, 0, 0),
            rod(STEEL, (0.12, 0.15, 0), (0.3, 0.45, 0), 0.08, 0),
        ),
        *on_both(
            "forearm",
            lathe(hide, (0.06, 0.13), (-0.15, 0.2), (-0.55, 0.13), sides=6),
            lathe(IRON, (-0.32, 0.2), (-0.5, 0.175), sides=6),
        ),
        *on_both("hand", ball(hide, 0.18).at(0, -0.04, 0)),
        *on_both("thigh", lathe(hide, (0, 0.24), (-0.52, 0.18), sides=6)),
        *on_both("shin", lathe(DARK_LEATHER, (0.06, 0.17), (-0.08, 0.21), (-0.5, 0.15), sides=6)),
        *on_both("foot", lathe(hide, (-0.14, 0.19, 0.3, -0.1), (-0.03, 0.17, 0.27, -0.09), (0.06, 0.13))),
        *on("hand.r", *club),
    ]
    build = Build(leg=1.0, arm=1.2, back=1.05, shoulders=0.74, hips=0.28, ankle=0.14)
    return build, {"body": body}, crypt_clips.GAOLER


def sexton():
    robe = "#5c7450"
    body = [
        *on(
            "hips",
            lathe(robe, (-0.74, 0.33, 0.3), (-0.1, 0.24, 0.2), (0.2, 0.2, 0.17)),
            lathe("#d0b880", (0.03, 0.232, 0.196), (0.08, 0.226, 0.19)),
        ),
        *on(
            "chest",
            lathe(robe, (0, 0.2, 0.17), (0.34, 0.21, 0.16)),
            lathe(LEATHER, (0.2, 0.31, 0.22), (0.38, 0.25, 0.18), (0.46, 0.1)),
        ),
        *on(
            "head",
            lathe(SKIN, (0, 0.08), (0.08, 0.125, 0.13), (0.22, 0.135, 0.14), (0.29, 0.09)),
            lathe(
                "#eeeae0", (-0.25, 0.01, 0.01, -0.2), (-0.02, 0.11, 0.07, -0.14), (0.09, 0.13, 0.08, -0.07)
            ),
            lathe(DARK_LEATHER, (0.23, 0.25), (0.26, 0.15), (0.42, 0.11)).turned(pitch=0.2).at(0, 0, -0.04),
            *face(0.15, 0.135),
        ),
        *on_both("arm", lathe(robe, (0, 0.07), (-0.3, 0.07), sides=6)),
        *on_both("forearm", lathe(robe, (0.03, 0.06), (-0.24, 0.09), sides=6)),
        *on_both("hand", ball(SKIN, 0.055)),
        *on_both("foot", ball(DARK_LEATHER, 0.07, 0.05, 0.14).at(0, -0.05, -0.1)),
        *on(
            "hand.r",
            rod(LEATHER, (0, -0.75, 0), (0, 0.42, 0), 0.022),
            box(LEATHER, 0.16, 0.035, 0.035).at(0, 0.43, 0),
            plate(STEEL, [(-0.11, -0.72), (0.11, -0.72), (0.1, -0.95), (0, -1.05), (-0.1, -0.95)], 0.02),
        ),
    ]
    return Build(leg=0.74, arm=0.56, back=0.5, shoulders=0.24, hips=0.1), {"body": body}, crypt_clips.SEXTON


if __name__ == "__main__":
    for figure in (hero, skeleton, gaoler, sexton):
        write_figure(FOLDER / f"{figure.__name__}.glb", *figure())
