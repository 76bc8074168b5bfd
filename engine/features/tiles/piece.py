"""One piece of a kit."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from engine.plugin import ModelSource, check_fields, immutable


@immutable
@dataclass(frozen=True)
class TilePiece:
    """A model in a kit, with settings of its own. One that needs none can stand there by itself."""

    model: ModelSource
    """What is drawn."""
    _: KW_ONLY
    solid: Literal["fit", "box", "mesh", "none"] = "fit"
    """What a Collider makes of it: its bounding "box", its triangles, or nothing. "fit" takes boxes for a
    floor, a wall or a block that is nearly flat, and triangles for the rest."""
    shadows: bool = True
    """Whether it casts shadows."""

    def __post_init__(self) -> None:
        check_fields(self)
