"""The background, and the light that it gives."""

from dataclasses import astuple
from functools import lru_cache
from typing import Any

import moderngl
import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.panorama import light_of
from engine.assets.texture import Texture
from engine.errors import require
from engine.graphics.components.environment import Environment, Panorama, Sky, Skybox
from engine.graphics.render.gpu import GL_SRGB8_ALPHA8
from engine.graphics.render.programs import UNITS
from engine.graphics.render.shot import CameraPass
from engine.graphics.render.sky_light import HEIGHT, LEVELS, directions, prefiltered
from engine.maths.colors import to_linear
from engine.maths.vec import Array


def _faces(box: Skybox) -> tuple[Texture, ...]:
    """In OpenGL's order. The shaders negate Z, since a cube map is left-handed."""
    return tuple(map(resolve_texture, (box.right, box.left, box.up, box.down, box.front, box.back)))


@lru_cache(maxsize=1)
def _averages(faces: tuple[Texture, ...]) -> Array:
    means = np.array([to_linear(face.pixels[::4, ::4, :3] / 255).mean(axis=(0, 1)) for face in faces])
    return np.array([means[2], means[[0, 1, 4, 5]].mean(axis=0), means[3]])


def sky_light_of(environment: Environment) -> float:
    if environment.sky_light != "auto":
        return environment.sky_light
    return 1.0 if isinstance(environment.background, Panorama) else 0.0


def sky_colors(background: Any) -> Array:
    """Linear colours overhead, at the horizon and underfoot."""
    if isinstance(background, Skybox):
        return _averages(_faces(background))
    if isinstance(background, Panorama):
        light = light_of(background.file)
        rows = light[
            [len(light) // 8, len(light) * 15 // 32, len(light) * 7 // 8], :: max(1, light.shape[1] // 64)
        ]
        return rows.mean(axis=1) * background.intensity  # type: ignore[no-any-return]
    return to_linear(astuple(background)[:3] if isinstance(background, Sky) else [background] * 3)[:, :3]


def set_sky_light(shot: CameraPass) -> None:
    """Bind the background's pictures, which surfaces reflect too."""
    background, block, context = shot.environment.background, shot.block, shot.gpu.context
    strength, source = sky_light_of(shot.environment), background
    block.values["sky_turn"] = 1, 0, 1, 0
    if isinstance(background, Skybox):
        source = _faces(background)
        cube = shot.store.get(("skybox", source), lambda: _cube_of(context, source))
        cube.use(UNITS["skybox"])
        block.values["skybox_levels"], block.defines["SKYBOX"] = np.log2(cube.size[0]), 1
    elif isinstance(background, Panorama):
        light = light_of(background.file)
        source, strength = id(light), strength * background.intensity
        shot.store.get(("panorama", source), lambda: (_wrapped(context, [light]), light))[0].use(
            UNITS["panorama"]
        )
        block.values["sky_turn"] = np.cos(background.yaw), np.sin(background.yaw), background.intensity, 0
    if strength > 0:
        shot.store.get(("sky light", source), lambda: _wrapped(context, prefiltered(_light(background)))).use(
            UNITS["sky_light_map"]
        )
        block.values["sky_light"], block.defines["SKY_LIGHT"] = strength, LEVELS - 1


def draw_sky(shot: CameraPass) -> None:
    """Wherever nothing solid was drawn."""
    background, block = shot.environment.background, shot.block
    if shot.is_overlay or not isinstance(background, Sky | Skybox | Panorama):
        return
    defines, values = block.only("SKYBOX", "BLOOM"), {}
    if isinstance(background, Sky):
        values = {name: getattr(background, name)[:3] for name in ("zenith", "horizon", "ground")}
        values["sun_size"] = background.sun_size
        defines += [("SUN", 1)] if background.sun_size > 0 and block.values["sun_color"][0].any() else []
    elif isinstance(background, Panorama):
        defines += [("PANORAMA", 1), *block.only("TONE_MAPPING", "FILMIC")]
    shot.gpu.state(shot.target.scene, moderngl.DEPTH_TEST, write_depth=False)
    shot.gpu.programs.named("sky", defines).cover(**values)
    shot.gpu.draw_calls += 1


def _light(background: Any) -> Array:
    """As a picture of latitudes and longitudes. A gradient's sun is left to the light that it stands for."""
    if isinstance(background, Panorama):
        return light_of(background.file)
    if isinstance(background, Skybox):
        x, y, z = (ways := directions(HEIGHT, 2 * HEIGHT) * (1, 1, -1)).transpose(2, 0, 1)
        axis, size = np.abs(ways).argmax(axis=2), np.abs(ways).max(axis=2)
        face = 2 * axis + (np.choose(axis, (x, y, z)) < 0)
        pixels = np.stack([each.pixels for each in _faces(background)])
        u, v = np.choose(face, (-z, z, x, x, x, -x)), np.choose(face, (-y, -y, z, -z, -y, -y))
        column, row = (((each / size + 1) / 2 * (pixels.shape[1] - 1e-6)).astype(int) for each in (u, v))
        return to_linear(pixels[face, row, column, :3] / 255)
    zenith, horizon, ground = np.array(
        astuple(background)[:3] if isinstance(background, Sky) else [background] * 3
    )[:, :3]
    up = directions(HEIGHT, 1)[..., 1:2]
    low = (1 - np.abs(up)) ** 4
    return to_linear(
        np.where(up > 0, zenith + (horizon - zenith) * low, ground + (horizon - ground) * low * low)
    )


def _wrapped(context: moderngl.Context, levels: list[Array]) -> moderngl.Texture:
    size, most = levels[0].shape[1::-1], context.info["GL_MAX_TEXTURE_SIZE"]
    require(max(size) <= most, f"a panorama is {size[0]}x{size[1]}, but this GPU takes {most} pixels a side")
    texture = context.texture(size, 4, dtype="f2")
    texture.build_mipmaps(max_level=len(levels) - 1)
    texture.repeat_y = False
    for level, light in enumerate(levels):
        texture.write(np.pad(light.clip(0, 60_000).astype("f2"), ((0, 0), (0, 0), (0, 1))), level=level)
    return texture


def _cube_of(context: moderngl.Context, faces: Any) -> moderngl.TextureCube:
    side = len(faces[0].pixels)
    require(
        all(f.pixels.shape[:2] == (side, side) for f in faces), "a skybox needs six square images of one size"
    )
    cube = context.texture_cube(
        (side, side), 4, np.stack([f.pixels for f in faces]), internal_format=GL_SRGB8_ALPHA8
    )
    cube.build_mipmaps()
    return cube
