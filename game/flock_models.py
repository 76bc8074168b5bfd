"""The shapes of the `flock` sample: two birds, and the hills."""

import math

import numpy as np

from engine import Geometry, maths


def mirrored(
    half: list[tuple[float, float, float]],
    triangles: list[tuple[int, int, int]],
    colors: list[str] | None = None,
) -> Geometry:
    """Both sides of a bird, from its right side."""
    right_points = np.array(half)
    left_points = right_points * (-1, 1, 1)
    right_triangles = np.array(triangles)
    left_triangles = right_triangles[:, ::-1] + len(right_points)  # reversed, to face the same way
    return Geometry(
        np.vstack([right_points, left_points]),
        np.vstack([right_triangles, left_triangles]),
        colors=colors + colors if colors else None,
    )


def starling_model() -> Geometry:
    beak = (0, 0, -0.16)
    wrist = (0.2, 0.13, -0.12)
    wing_tip = (0.46, 0.22, 0.12)
    tail = (0, 0, 0.2)
    wing_root = (0.06, 0.03, 0.02)
    return mirrored([beak, wrist, wing_tip, tail, wing_root], [(0, 4, 1), (1, 4, 2), (0, 3, 4)])


def hawk_model() -> Geometry:
    outline = [
        ((0, 0.02, -0.5), "#f0d8b0"),  # beak
        ((0.09, 0, -0.3), "#a06a40"),
        ((0.55, 0.17, -0.36), "#8a5430"),  # wrist
        ((1.2, 0.33, -0.1), "#2c1a14"),  # the three longest feathers
        ((1.0, 0.28, -0.05), "#6a4028"),
        ((1.14, 0.31, 0.08), "#2c1a14"),
        ((0.9, 0.25, 0.07), "#6a4028"),
        ((0.98, 0.26, 0.22), "#2c1a14"),
        ((0.5, 0.13, 0.2), "#d0a070"),
        ((0.1, 0, 0.2), "#b07848"),
        ((0.24, 0, 0.66), "#d86a30"),  # tail
        ((0, 0.01, 0.74), "#e07838"),
        ((0, 0.12, -0.1), "#70442a"),  # back
    ]
    body = [(0, 12, 1), (1, 12, 9), (9, 12, 11), (9, 11, 10)]
    wing = [(1, 9, 8), (1, 8, 2), (2, 8, 6), (2, 6, 4), (2, 4, 3), (4, 6, 5), (6, 8, 7)]
    points = [point for point, _ in outline]
    colors = [color for _, color in outline]
    return mirrored(points, body + wing, colors).faceted()


def hills_model(random: np.random.Generator, distance: float, height: float) -> Geometry:
    """A ring of skyline, which dips where the sun sets."""
    segments = 360
    sunset_angle = 4.39
    angles = np.linspace(0, math.tau, segments + 1)
    frequencies = np.array([3, 5, 9, 14, 23, 41, 67])
    phases = random.uniform(0, math.tau, len(frequencies))
    waves = maths.sin(angles[:, None] * frequencies + phases) / maths.pow(frequencies, 0.9)
    dip = 1 - 0.75 * maths.exp(-(((angles - sunset_angle) / 0.35) ** 2))
    heights = height * (0.75 + 0.6 * waves.sum(axis=1)) * dip

    feet = np.column_stack([maths.cos(angles), np.zeros_like(angles), maths.sin(angles)]) * distance
    peaks = feet + heights[:, None] * (0.0, 1.0, 0.0)
    foot = np.arange(segments)
    peak = foot + len(feet)
    quads = np.column_stack([foot, foot + 1, peak, foot + 1, peak + 1, peak])
    return Geometry(np.vstack([feet, peaks]), quads.reshape(-1, 3))
