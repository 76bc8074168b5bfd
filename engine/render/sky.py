"""The sky pass: a gradient or a skybox, wherever nothing solid was drawn."""

from dataclasses import astuple
from functools import lru_cache
from typing import Any

import moderngl
import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.texture import Texture
from engine.errors import require
from engine.maths.colors import to_linear
from engine.maths.vec import Array
from engine.render.gpu import GL_SRGB8_ALPHA8, Gpu
from engine.render.programs import UNITS
from engine.render.view_block import ViewBlock
from engine.visuals.environment import Sky, Skybox


def _faces(box: Skybox) -> tuple[Texture, ...]:
    """In OpenGL's order. The shaders negate Z, since a cube map is left-handed."""
    return tuple(map(resolve_texture, (box.right, box.left, box.up, box.down, box.front, box.back)))


@lru_cache(maxsize=1)
def _averages(faces: tuple[Texture, ...]) -> Array:
    means = np.array([to_linear(face.pixels[::4, ::4, :3] / 255).mean(axis=(0, 1)) for face in faces])
    return np.array([means[2], means[[0, 1, 4, 5]].mean(axis=0), means[3]])


def sky_colors(background: Any) -> Array:
    """Linear colours overhead, at the horizon and underfoot."""
    if isinstance(background, Skybox):
        return _averages(_faces(background))
    return to_linear(astuple(background)[:3] if isinstance(background, Sky) else [background] * 3)[:, :3]


class SkyPass:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._faces: tuple[Texture, ...] = ()
        self._cube: moderngl.TextureCube | None = None

    def prepare(self, background: Any, block: ViewBlock) -> None:
        """Bind the skybox, which surfaces reflect too."""
        faces = _faces(background) if isinstance(background, Skybox) else ()
        if faces != self._faces:
            self._cube, self._faces = self._upload(faces) if faces else None, faces
        if self._cube:
            self._cube.use(UNITS["skybox"])
            block.values["skybox_levels"] = np.log2(self._cube.size[0])
            block.defines["SKYBOX"] = 1

    def draw(self, background: Any, block: ViewBlock) -> None:
        if not isinstance(background, Sky | Skybox):
            return
        defines, values = block.only("SKYBOX", "BLOOM"), {}
        if isinstance(background, Sky):
            values = {name: getattr(background, name)[:3] for name in ("zenith", "horizon", "ground")}
            values["sun_size"] = background.sun_size
            defines += [("SUN", 1)] if background.sun_size > 0 and block.defines["SUNS"] else []
        self._gpu.programs.named("sky", defines).cover(**values)
        self._gpu.draw_calls += 1

    def _upload(self, faces: tuple[Texture, ...]) -> moderngl.TextureCube:
        side = len(faces[0].pixels)
        require(
            all(f.pixels.shape[:2] == (side, side) for f in faces),
            "a skybox needs six square images of one size",
        )
        pixels = np.stack([face.pixels for face in faces])
        cube = self._gpu.context.texture_cube((side, side), 4, pixels, internal_format=GL_SRGB8_ALPHA8)
        cube.build_mipmaps()
        return cube
