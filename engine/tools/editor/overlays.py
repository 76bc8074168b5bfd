"""What the editor draws in the scene: the grid, the selection's outlines, wireframes and the handles."""

import math
from typing import TypeAlias

import numpy as np
from slimgui import imgui

from engine import (
    Camera,
    Collider,
    DirectionalLight,
    Environment,
    FirstPerson,
    Gizmos,
    Mesh,
    NavigationArea,
    Obstacle,
    PointLight,
    Sky,
    Sound,
    SpotLight,
    ThirdPerson,
    Transform,
    World,
)
from engine.ecs.spatial.queries import all_heightfields, all_shells
from engine.graphics.components.gizmos import BOX_EDGES
from engine.graphics.components.mesh import box_corners
from engine.graphics.render.passes.sky import sky_colors
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array
from engine.tools.editor import colors
from engine.tools.editor.camera import OrbitCamera
from engine.tools.editor.handles import Handle, TransformHandles
from engine.tools.editor.surfaces import mesh_boxes

Pixel: TypeAlias = tuple[float, float]

_GRID_CELLS = 80
_CELLS_PER_MAJOR_LINE = 10
_DARK_BACKGROUND = 0.05
"""In linear light."""
_BACKDROP_DEPTH = 0.9
"""As a share of the way from the focus to the far plane."""
_MAX_OUTLINES = 300
"""More meshes than this get one box around them all."""
_MAX_DETAILED = 8
"""Only so many of the selected entities, the latest, show their wireframes and ranges."""
_MAX_FRUSTUM_LENGTH = 4
_LIGHT_ARROW_LENGTH = 3


def _unit_ring() -> Array:
    """A circle of diameter 1 about the Y axis."""
    points = np.array([(math.cos(angle), 0, math.sin(angle)) for angle in np.linspace(0, math.tau, 25)]) / 2
    return np.stack([points[:-1], points[1:]], axis=1)


def _unit_cylinder() -> Array:
    bottom = _unit_ring() - (0, 0.5, 0)
    top = _unit_ring() + (0, 0.5, 0)
    four_sides = np.stack([bottom[::6, 0], top[::6, 0]], axis=1)
    return np.concatenate([bottom, top, four_sides])


# Each wireframe fills a cube of side 1, and is an array of lines with the shape (lines, 2, 3).
_BOX: Array = box_corners(np.array([(-0.5, -0.5, -0.5), (0.5, 0.5, 0.5)]))[BOX_EDGES]
_SPHERE: Array = np.concatenate([np.roll(_unit_ring(), shift, axis=2) for shift in range(3)])
_CYLINDER = _unit_cylinder()


def as_pixel(point: Array) -> Pixel:
    """ImGui takes tuples, and not arrays."""
    return float(point[0]), float(point[1])


def grid_color(world: World) -> str:
    """One that shows against the scene's background."""
    background = world.resource(Environment).background
    if not isinstance(background, Sky | tuple):  # a picture, which may not even load
        return colors.GRID
    _, _, below = sky_colors(background)
    return colors.GRID_AT_NIGHT if max(below) < _DARK_BACKGROUND else colors.GRID


def draw_grid(gizmos: Gizmos, camera: OrbitCamera, color: str) -> None:
    """Its cells are a power of ten that suits the distance. It lies just under a floor at zero."""
    if camera.is_orthographic and camera.axis_view:
        _draw_backdrop_grid(gizmos, camera, color)
        return
    cell = _grid_cell(max(camera.distance, abs(camera.position[1])))
    x, _, z = np.round(camera.focus / cell / _CELLS_PER_MAJOR_LINE) * cell * _CELLS_PER_MAJOR_LINE
    y = -camera.distance * 0.004
    size = _GRID_CELLS * cell
    gizmos.grid((x, y, z), size, _GRID_CELLS, f"{color}30")
    gizmos.grid((x, y, z), size, _GRID_CELLS // _CELLS_PER_MAJOR_LINE, f"{color}50")
    gizmos.line((x - size / 2, y, 0), (x + size / 2, y, 0), f"{colors.AXES[0]}b0")
    gizmos.line((0, y, z - size / 2), (0, y, z + size / 2), f"{colors.AXES[2]}b0")


def _grid_cell(distance: float) -> float:
    return float(10.0 ** math.floor(math.log10(distance / 4)))


def _draw_backdrop_grid(gizmos: Gizmos, camera: OrbitCamera, color: str) -> None:
    """For a view along an axis: the grid faces it, behind everything."""
    cell = _grid_cell(camera.distance)
    major_cell = cell * _CELLS_PER_MAJOR_LINE
    right, up, back = camera.axes.round()
    middle = np.round(camera.focus / major_cell) * major_cell - back * camera.setback * _BACKDROP_DEPTH
    offsets = np.arange(-_GRID_CELLS, _GRID_CELLS + 1) * cell
    for along, across in ((right, up), (up, right)):
        ends = np.outer(offsets[[0, -1]], along)
        lines = middle + np.outer(offsets, across)[:, None] + ends
        gizmos.lines(lines, f"{color}30")
        gizmos.lines(lines[::_CELLS_PER_MAJOR_LINE], f"{color}50")
        on_axis = middle - across * (middle @ across)
        gizmos.lines([on_axis + ends], f"{colors.AXES[abs(along).argmax()]}b0")


def draw_outlines(world: World, gizmos: Gizmos, entities: list[int], margin: float) -> None:
    """Draw a box around the mesh of each entity, `margin` metres clear of it."""
    corners = mesh_boxes(world, entities).corners if entities else np.zeros((0, 8, 3))
    if len(corners) > _MAX_OUTLINES:
        corners = box_corners(np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))]))[None]
    # The boxes are made a little larger, so that a cube's own faces don't hide its outline.
    outward = corners - corners.mean(axis=1, keepdims=True)
    corners = corners + outward * 0.004 + np.sign(outward) * margin
    gizmos.lines(corners[:, BOX_EDGES].reshape(-1, 2, 3), colors.SELECTED)


def draw_details(world: World, gizmos: Gizmos, selected: list[int]) -> None:
    """Draw the wireframes of the selection, and how far its cameras, lights and sounds reach."""
    for entity in selected[-_MAX_DETAILED:]:
        if not world.has(entity, Transform):
            continue
        transform = world.get(entity, Transform)
        position = transform.world_position
        draw_wireframes(world, gizmos, entity)
        if world.has(entity, Camera):
            gizmos.frustum(entity, colors.CAMERA, min(world.get(entity, Camera).far, _MAX_FRUSTUM_LENGTH))
        if world.has(entity, PointLight):
            gizmos.sphere(position, world.get(entity, PointLight).range, f"{colors.LIGHT}60")
        if world.has(entity, DirectionalLight) or world.has(entity, SpotLight):
            forward = -pose_matrix(rotation=transform.world_rotation)[2, :3]
            gizmos.arrow(position, position + forward * _LIGHT_ARROW_LENGTH, colors.LIGHT)
        if world.has(entity, Sound):
            gizmos.sphere(position, world.get(entity, Sound).near, f"{colors.SOUND}80")


def draw_wireframes(world: World, gizmos: Gizmos, entity: int) -> None:
    """Draw an entity's invisible volumes: a player's body, a collider, an obstacle or a navigation area."""
    matrix = world.world_matrix(entity)
    components = world.components(entity)
    has_mesh = world.has(entity, Mesh)

    def draw(local_lines: Array, color: str) -> None:
        gizmos.lines(local_lines @ matrix[:3, :3] + matrix[3, :3], color)

    for component in components:
        if isinstance(component, FirstPerson | ThirdPerson) and not has_mesh:
            draw(_player_wireframe(component.radius, component.height), colors.SOLID)
            return
    for component in components:
        if isinstance(component, Obstacle | NavigationArea):
            draw(_BOX * component.size + component.center, colors.NAVIGATION)
        elif isinstance(component, Collider):
            has_shape = has_mesh or entity in all_heightfields(world) or entity in all_shells(world)
            wireframe = _collider_wireframe(component, has_shape)
            if wireframe is not None:
                draw(wireframe * component.size + component.center, colors.SOLID)


def _player_wireframe(radius: float, height: float) -> Array:
    """A cylinder that stands on the origin, and a line ahead from its eyes."""
    body = _CYLINDER * (2 * radius, height, 2 * radius) + (0, height / 2, 0)
    eye_height = height - 0.15
    gaze = np.array([[(0, eye_height, 0), (0, eye_height, -1)]])
    return np.concatenate([body, gaze])


def _collider_wireframe(collider: Collider, has_shape: bool) -> Array | None:
    """None for a collider that takes its shape from a model, or from a Terrain, a Road or the like."""
    if collider.shape == "sphere":
        return _SPHERE
    if collider.shape in ("capsule", "cylinder", "cone"):
        return _CYLINDER
    if collider.shape == "box" or not (has_shape or collider.model):
        return _BOX
    return None


def draw_label(canvas: imgui.DrawList, corner: Array, text: str) -> None:
    """Draw text on a dark plate, from its top left corner."""
    padding = 3
    far_corner = corner + imgui.calc_text_size(text)
    background = colors.packed("black", 0.7)
    canvas.add_rect_filled(as_pixel(corner - padding), as_pixel(far_corner + padding), background)
    canvas.add_text(as_pixel(corner), colors.packed("white"), text)


def draw_handles(canvas: imgui.DrawList, handles: TransformHandles, active: Handle | None) -> None:
    """`active` is the handle that is being dragged, or that the pointer is over."""
    for handle in handles.shown:
        is_active = active is not None and handle.is_same_as(active)
        color = colors.HOVERED if is_active else _color_of(handle)
        points = [as_pixel(point) for point in handle.outline.tolist()]
        canvas.add_polyline(points, colors.packed("black", 0.35), imgui.DrawFlags.NONE, 5)
        canvas.add_polyline(points, colors.packed(color), imgui.DrawFlags.NONE, 3 if is_active else 2.5)
        if handle.kind == "arrow":
            _draw_arrowhead(canvas, handle.outline, colors.packed(color))
        elif handle.kind == "axis_scale":
            tip = handle.outline[-1]
            canvas.add_rect_filled(as_pixel(tip - 5), as_pixel(tip + 5), colors.packed(color))
        elif handle.kind in ("plane", "uniform_scale"):
            canvas.add_quad_filled(points[0], points[1], points[2], points[3], colors.packed(color, 0.45))


def _color_of(handle: Handle) -> str:
    return "white" if handle.kind == "uniform_scale" else colors.AXES[handle.axis]


def _draw_arrowhead(canvas: imgui.DrawList, shaft: Array, color: int) -> None:
    start, end = shaft
    along = (end - start) / max(np.linalg.norm(end - start), 1e-6)
    across = along[::-1] * (5.5, -5.5)
    base = end - along * 6
    canvas.add_triangle_filled(
        as_pixel(end + along * 9), as_pixel(base + across), as_pixel(base - across), color
    )
