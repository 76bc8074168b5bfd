"""What the player does and sees: the camera, the mouse, the trails on the ground, and the score."""

from dataclasses import dataclass

import numpy as np

from engine import (
    Bar,
    ColumnComponent,
    Gizmos,
    Input,
    Mesh,
    Scenery,
    Text,
    Texture,
    Transform,
    Vec3,
    World,
    camera_view,
    maths,
)
from game.colony.models import PILE, TEAM_COLORS
from game.colony.rules import cell_of
from game.colony.state import BLUE, CELLS, FIELD, Colonies, Pile

PANEL = "#0c1018b0"
NEAREST = 14.0
FARTHEST = 230.0
BRUSH_SCENT = 30.0
"""The player's scent is stronger than any trail, so that ants leave theirs for it."""
GLOWS = np.array([(16, 84, 170), (170, 48, 10)], np.float32)
"""The colour of each team's scent."""


class Overlook(ColumnComponent):
    """A camera that looks down on a point of the ground. It looks more steeply from farther away."""

    centre: Vec3 = (0.0, 0.0, 16.0)
    distance: float = 165.0


@dataclass
class Brush:
    """Where the player drew in the last tick, so that a quick stroke has no gaps."""

    last: Vec3 | None = None


def look(transform: Transform, view: Overlook, keys: Input, scenery: Scenery, dt: float) -> None:
    view.distance = min(max(view.distance * maths.pow(0.85, keys.wheel), NEAREST), FARTHEST)
    view.centre += np.array((-keys.axis("turn"), 0.0, -keys.axis("move"))) * view.distance * 0.8 * dt
    view.centre = np.clip(view.centre, -FIELD, FIELD)
    view.centre[1] = scenery.height(view.centre)
    pitch = maths.lerp(0.6, 1.05, view.distance / FARTHEST)
    wanted = view.centre + np.array((0.0, maths.sin(pitch), maths.cos(pitch))) * view.distance
    transform.position = maths.lerp(transform.position, wanted, maths.damping(0.08, dt))
    transform.rotation = maths.slerp(
        transform.rotation, maths.yaw_pitch_roll(0, -pitch, 0), maths.damping(0.08, dt)
    )


def pointed_place(world: World) -> Vec3 | None:
    """The place in the field that is under the mouse."""
    origin, direction = camera_view(world).screen_to_ray(world.resource(Input).mouse_position)
    distance = world.resource(Scenery).raycast(origin, direction, 1000.0)
    if distance > 1000:
        return None
    place = origin + direction * distance
    return place if maths.length(place * (1, 0, 1)) < FIELD else None


def use_mouse(world: World, dt: float) -> None:
    keys = world.resource(Input)
    brush = world.resource(Brush)
    is_drawing = keys.held("mouse left")
    is_feeding = keys.pressed("mouse right")
    place = pointed_place(world) if is_drawing or is_feeding else None
    if place is not None and is_feeding:
        world.spawn(Transform(place), Pile(grows_back=False), Mesh(PILE))
    if place is not None and is_drawing:
        draw_scent(world.resource(Colonies), place if brush.last is None else brush.last, place)
    brush.last = place if is_drawing else None


def draw_scent(colonies: Colonies, start: Vec3, end: Vec3) -> None:
    for point in np.linspace(start, end, int(maths.distance(start, end)) + 2):
        x, z = cell_of(point)
        colonies.scent[BLUE, x - 1 : x + 2, z - 1 : z + 2] = BRUSH_SCENT


def new_trail_texture() -> Texture:
    return Texture(np.zeros((CELLS, CELLS, 3), np.uint8), changing=True, mipmaps=False)


def show_trails(world: World, dt: float) -> None:
    material = world.get(world.find("trails"), Mesh).material
    assert material and isinstance(material.texture, Texture)
    scent = world.resource(Colonies).scent
    brightness = scent / (scent + 2.0)
    pixels = brightness.T @ GLOWS  # by z, x and team; it is only drawn
    material.texture.update(np.minimum(pixels, 255).astype(np.uint8))


def show_score(world: World, dt: float) -> None:
    colonies = world.resource(Colonies)
    show = Gizmos(world).hud
    for team, name in enumerate(("Your colony", "The red colony")):
        figures = {"ants": colonies.ants, "food": colonies.crumbs, "fallen": colonies.losses}
        lines = [name, *(f"{label}\t{by_team[team]:,}" for label, by_team in figures.items())]
        show(
            Text(
                "\n".join(lines),
                17,
                TEAM_COLORS[team],
                PANEL,
                tab=-130,
                anchor="top left" if team == BLUE else "top right",
            )
        )
    share = colonies.ants[BLUE] / max(colonies.ants.sum(), 1)
    show(Bar(share, (300, 10), TEAM_COLORS[0], background=TEAM_COLORS[1], anchor="top"))
