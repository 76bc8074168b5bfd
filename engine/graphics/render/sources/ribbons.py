"""Gizmos' lines, and trails."""

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.material import Material
from engine.ecs.base_world import column_table, internals
from engine.ecs.extensions import service
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import Table, members
from engine.graphics.components.camera import Camera
from engine.graphics.components.gizmos import BOX_EDGES, Sketches
from engine.graphics.components.trails import POINTS, Trail
from engine.graphics.render.sources.draws import Draws, list_of
from engine.graphics.view import camera_view, frustum_corners
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array

_STRIP = (np.arange(POINTS - 1)[:, None] * 2 + (0, 1, 2, 1, 3, 2)).reshape(-1, 3)


def draw_gizmos(draws: Draws) -> None:
    sketches, request = service(draws.world, Sketches), list_of(draws).request
    if draws.for_shadows or not request.sees(0):
        return
    list_of(draws).lines += sketches.tick.lines + sketches.frame.lines
    for camera, far, color in sketches.tick.frusta + sketches.frame.frusta:
        if camera != request.camera and draws.world.has(camera, Camera):
            seen = camera_view(draws.world, camera)
            draws.lines((frustum_corners(seen, seen.near, far or seen.far) + seen.position)[BOX_EDGES], color)


def draw_trails(draws: Draws) -> None:
    if draws.for_shadows or not column_table(draws.world, Trail).count:
        return
    (table, _, rows, slots), inside = members(draws.world, Trail), internals(draws.world)
    heads = column_table(draws.world, Transform)["drawn"][rows, 9:]
    for code, alpha in enumerate(table.pools["alpha"].values):
        if (among := (table["alpha"][slots] == code) & (table["_jumps"][slots] >= 0)).any():
            ribbons = _ribbons(table, slots[among], heads[among], draws.eye, (1 - inside.alpha) / inside.rate)
            draws.mesh(
                ribbons, pose_matrix(draws.eye), material=Material(unlit=True, double_sided=True, alpha=alpha)
            )


def _ribbons(table: Table, slots: Array, heads: Array, eye: Array, lag: float) -> Geometry:
    """Relative to the eye. Points that the frame has yet to reach are at the head."""
    points = table["_points"][slots].reshape(-1, POINTS, 4)
    ages = points[..., 3:] - lag
    places = np.where((ages > 0) & (np.arange(POINTS) > 0)[:, None], points[..., :3], heads[:, None]) - eye
    shares = (ages / table["seconds"][slots, None, None].clip(1e-9)).clip(0)
    before, earlier = (np.concatenate([each[:, :1], each[:, :-1]], axis=1) for each in (places, shares))
    kept = ((1 - earlier) / (shares - earlier).clip(1e-9)).clip(0, 1)  # the tail ends exactly at its age
    places, shares = np.where(shares > 1, before + (places - before) * kept, places), shares.clip(0, 1)
    across = np.cross(np.gradient(places, axis=1), places)
    across *= (earlier < 1) / np.linalg.norm(across, axis=2, keepdims=True).clip(1e-30)

    def aged(name: str) -> Array:
        new, old = (table[each][slots].reshape(len(slots), 1, -1) for each in (name, f"end_{name}"))
        return new + (old - new) * shares  # type: ignore[no-any-return]

    corners = np.stack(
        [places - across * aged("width") / 2, places + across * aged("width") / 2], axis=2
    ).reshape(-1, 3)
    triangles = (_STRIP + 2 * POINTS * np.arange(len(slots))[:, None, None])[
        (earlier[:, 1:, 0] < 1).repeat(2, axis=1)
    ]
    return Geometry(
        np.nan_to_num(corners),
        triangles,
        0 * corners,
        None,
        aged("color").clip(0, 1).repeat(2, axis=1).reshape(-1, 4),
    )
