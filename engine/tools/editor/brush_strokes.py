"""A stroke of a brush. It works on copies of a Terrain's pictures, which the preview shows meanwhile."""

import numpy as np

from engine import Terrain, Texture
from engine.ecs.spatial.heightfield import height_on_grid
from engine.errors import require
from engine.maths.vec import Array
from engine.tools.editor import brushes, terrain_edits
from engine.tools.editor.brushes import BrushDab
from engine.tools.editor.session import EditSession

_LEAST_CHANGE = 1e-4
"""A stroke that moves no height by this many metres is no edit."""


class BrushStroke:
    """What the kinds of stroke share."""

    def __init__(self, session: EditSession, key: str) -> None:
        self._session = session
        self._key = key

    @property
    def _terrain(self) -> Terrain:
        return self._session.world.get(self._session.preview.ids[self._key], Terrain)

    def apply(self, dabs: list[BrushDab]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Commit it as one undo step, unless it has changed nothing."""
        # The preview's Terrain goes back to naming its files.
        self._session.preview.rebuild(self._session.document.current, self._key)
        self._commit()

    def _commit(self) -> None:
        raise NotImplementedError


class HeightStroke(BrushStroke):
    """`brush` is "Raise", "Lower", "Smooth" or "Flatten". `radius` is in the units of the heights."""

    def __init__(self, session: EditSession, key: str, brush: str, radius: float) -> None:
        super().__init__(session, key)
        self._brush = brush
        self._radius = radius
        self._before = terrain_edits.heights_to_brush(self._terrain)
        self._heights = self._before.copy()
        self._level: float | None = None
        """The height at which the stroke began."""

    def apply(self, dabs: list[BrushDab]) -> None:
        for dab in dabs:
            if self._level is None:
                self._level = height_on_grid(self._before, dab.u, dab.v)
            if self._brush == "Smooth":
                brushes.smooth_ground(self._heights, dab)
            elif self._brush == "Flatten":
                brushes.flatten_ground(self._heights, dab, self._level)
            else:
                brushes.raise_ground(
                    self._heights, dab, self._radius if self._brush == "Raise" else -self._radius
                )
        self._terrain.heights = self._heights
        self._terrain.height = 1

    def _commit(self) -> None:
        if not np.allclose(self._heights, self._before, rtol=0, atol=_LEAST_CHANGE):
            terrain_edits.set_heights(self._session, self._key, self._brush, self._heights)


class _BrushedMask:
    """One of a Terrain's masks during a stroke."""

    def __init__(self, pixels: Array) -> None:
        self.before = pixels
        self.exact = pixels.astype(np.float32)
        """Bytes would round a faint dab away."""
        self.texture = Texture(pixels, changing=True)
        self.targets: dict[int, float] = {}
        """What the brush turns each channel toward."""


class PaintStroke(BrushStroke):
    """It lays on one of the paints and rubs off those above it, or with `erases`, rubs off that one."""

    def __init__(self, session: EditSession, key: str, number: int, *, erases: bool) -> None:
        super().__init__(session, key)
        paints = self._terrain.paints
        channel = paints[number].channel if number else None
        require(
            channel or not number,
            f"paint {number} goes wherever its rules say; add a paint to brush on, or give this a channel",
        )
        targets = {} if erases else {paint.channel: 0 for paint in paints[number + 1 :] if paint.channel}
        if channel:
            targets[channel] = 0 if erases else 255
        require(targets or erases, "the first paint is everywhere already; add a paint to brush over it")
        self._masks: dict[str, _BrushedMask] = {}
        for name, target in targets.items():
            field, index = terrain_edits.place_of_channel(name)
            if field not in self._masks:
                self._masks[field] = _BrushedMask(terrain_edits.mask_to_brush(self._terrain, field))
            self._masks[field].targets[index] = target

    def apply(self, dabs: list[BrushDab]) -> None:
        for field, mask in self._masks.items():
            for dab in dabs:
                brushes.paint_mask(mask.exact, dab, mask.targets)
            mask.texture.update(np.rint(mask.exact).astype(np.uint8))
            setattr(self._terrain, field, mask.texture)

    def _commit(self) -> None:
        changed = {
            field: mask.texture.pixels
            for field, mask in self._masks.items()
            if not np.array_equal(mask.texture.pixels, mask.before)
        }
        terrain_edits.set_masks(self._session, self._key, changed)
