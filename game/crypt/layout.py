"""The floors and walls: pieces of a kit, laid out on a grid from a plan."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine import Collider, Mesh, Transform, World
from game.crypt import FILES

PLAN = (
    "    :::::",  # the throne room
    "    :::::",
    "    :::::",
    "... :::::",
    "...   A  ",  # the armoury, on the left
    "...   ^  ",
    "  d   a  ",
    "  ...... ",  # the gaol
    "  ...... ",
    "  ...... ",
    "      a  ",
    "    .....",  # the hall of tombs
    "    .....",
    "    .....",
    "    .....",
    "      v  ",
    "      A  ",
    "     ::: ",  # the porch
    "     ::: ",
)
"""North, which is -Z, is at the top."""
ORIGIN = (6, 18)
"""The column and the row of the cell at the world's origin."""
CELLS = {
    (column - ORIGIN[0], row - ORIGIN[1]): mark
    for row, line in enumerate(PLAN)
    for column, mark in enumerate(line)
    if mark != " "
}
CELL = (4.0, 1.6, 4.0)
UPSTAIRS = ":A"
STAIRS = {"^": 0, "v": 180}
DOORWAYS = {"a": "arch", "A": "arch", "d": "door"}
"""Each stands on the south edge of its cell."""
EDGES = {0: (0, -1), 90: (-1, 0), 180: (0, 1), 270: (1, 0)}
"""The neighbour that a wall faces, by its turn in degrees."""


class Tile(NamedTuple):
    x: int
    y: int
    z: int
    piece: str
    degrees: int


def tiles() -> Iterator[Tile]:
    """A floor for each cell of the plan, and a wall wherever it has no neighbour."""
    for (x, z), mark in CELLS.items():
        storey = 1 if mark in UPSTAIRS else 0
        if mark in STAIRS:
            yield Tile(x, storey, z, "stairs", STAIRS[mark])
        else:
            yield Tile(x, storey, z, "floor", (x + 2 * z) % 4 * 90)
        if mark in DOORWAYS:
            yield Tile(x, storey, z + 1, DOORWAYS[mark], 0)
        for degrees, (east, south) in EDGES.items():
            if (x + east, z + south) in CELLS:
                continue
            if mark in STAIRS:
                yield Tile(x, -1, z, "wall", degrees)
                yield Tile(x, 1, z, "wall", degrees)
            else:
                has_niche = x % 2 == 0 and z % 2 == 1 and degrees != 180
                yield Tile(x, storey, z, "ossuary" if has_niche else "wall", degrees)


def collider_for(piece: str) -> Collider:
    if piece == "floor":
        return Collider("box", (4, 0.4, 4), (0, -0.2, 0))
    if piece in ("wall", "ossuary"):
        return Collider("box", (4, 3.2, 0.7), (0, 1.6, -2))
    return Collider("mesh")


def lay_out(world: World) -> None:
    for tile in tiles():
        position = (tile.x * CELL[0], tile.y * CELL[1], tile.z * CELL[2])
        world.spawn(
            Transform(position, {"yaw": math.radians(tile.degrees)}),
            Mesh(FILES / "kit" / f"{tile.piece}.glb", shadows=tile.piece != "floor"),
            collider_for(tile.piece),
        )


def is_on_stairs(position: np.ndarray) -> bool:
    return CELLS.get((round(position[0] / CELL[0]), round(position[2] / CELL[2]))) in STAIRS
