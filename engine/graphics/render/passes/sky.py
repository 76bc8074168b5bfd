"""The passes that draw the background, and that let it light the scene."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import TypeAlias

import moderngl
import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.panorama import light_of
from engine.assets.texture import Texture
from engine.errors import require
from engine.graphics.components.environment import Environment, Panorama, Sky, Skybox
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.commands import DrawState
from engine.graphics.render.gpu import GL_SRGB8_ALPHA8
from engine.graphics.render.light_colors import linear_color
from engine.graphics.render.programs import UNITS, PackedUniforms, ShaderProgram
from engine.maths.colors import to_linear
from engine.maths.vec import V3, Array

Background: TypeAlias = tuple[float, ...] | Sky | Skybox | Panorama
SkyColors: TypeAlias = tuple[V3, V3, V3]
"""A background's linear colours overhead, at the horizon and underfoot."""

_BEHIND_SOLIDS = DrawState(tests_depth=True)
_BRIGHTEST = 60_000
"""Light is cut to this, which a float16 can still hold."""


def is_plain_color(background: Background) -> bool:
    return isinstance(background, tuple)


def sky_light_strength(environment: Environment) -> float:
    """The Environment's `sky_light`, as a number."""
    if environment.sky_light != "auto":
        return environment.sky_light
    return 1.0 if isinstance(environment.background, Panorama) else 0.0


def sky_colors(background: Background) -> SkyColors:
    if isinstance(background, Sky):
        return _gradient_light(background.zenith, background.horizon, background.ground)
    if isinstance(background, tuple):
        return _gradient_light(background, background, background)
    if isinstance(background, Skybox):
        zenith, horizon, ground = _skybox_colors(_faces_of(background)).tolist()
    else:
        zenith, horizon, ground = _panorama_colors(background).tolist()
    return tuple(zenith), tuple(horizon), tuple(ground)


@lru_cache(maxsize=4)
def _gradient_light(zenith: Sequence[float], horizon: Sequence[float], ground: Sequence[float]) -> SkyColors:
    return linear_color(*zenith[:3]), linear_color(*horizon[:3]), linear_color(*ground[:3])


def set_sky_light(camera_pass: CameraPass) -> None:
    """Bind the background's textures, which surfaces reflect too, and the light that it gives."""
    if camera_pass.daylight:
        return
    background = camera_pass.environment.background
    strength = sky_light_strength(camera_pass.environment)
    contents_key: Hashable = background
    if isinstance(background, Skybox):
        contents_key = _bind_skybox(camera_pass, background)
    elif isinstance(background, Panorama):
        contents_key = _bind_panorama(camera_pass, background)
        strength *= background.intensity
    if strength > 0:
        _bind_light_map(camera_pass, contents_key)
        camera_pass.block.values["sky_light"] = strength


def set_undrawn_sky_light(camera_pass: CameraPass, shape: tuple[int, int]) -> Array:
    """As `set_sky_light`, with no GPU. Returns the light as a panorama with so many rows and columns."""
    from engine.graphics.render.sky_light import resized

    background = camera_pass.environment.background
    strength = sky_light_strength(camera_pass.environment)
    if strength <= 0 or camera_pass.daylight:
        return np.zeros((*shape, 3))
    light: Array = resized(_as_panorama(background), *shape).astype(float)
    if isinstance(background, Panorama):
        light = np.roll(light, -round(background.yaw / (2 * np.pi) * shape[1]), axis=1)
        strength *= background.intensity
    camera_pass.block.values["sky_light"] = strength
    return light * strength


def _bind_light_map(camera_pass: CameraPass, contents_key: Hashable) -> None:
    from engine.graphics.render.sky_light import LEVELS, prefiltered

    def make_light_map() -> moderngl.Texture:
        panorama = _as_panorama(camera_pass.environment.background)
        return _panorama_texture(camera_pass.gpu.context, prefiltered(panorama))

    light_map = camera_pass.cache.get(("sky light", contents_key), make_light_map)
    camera_pass.commands.bind_texture(UNITS["sky_light_map"], light_map)
    camera_pass.block.defines["SKY_LIGHT"] = LEVELS - 1


def draw_sky(camera_pass: CameraPass) -> None:
    """Draw the background wherever nothing solid is. A plain colour is already there, from the clearing."""
    background = camera_pass.environment.background
    if camera_pass.daylight and not camera_pass.is_overlay:
        from engine.graphics.render.passes.daylight import draw_day_sky

        camera_pass.commands.draw_into(camera_pass.target.scene, camera_pass.rect, _BEHIND_SOLIDS)
        draw_day_sky(camera_pass, camera_pass.daylight)
        return
    if camera_pass.is_overlay or is_plain_color(background):
        return
    block = camera_pass.block
    defines = block.defines_among("SKYBOX", "BLOOM")
    if isinstance(background, Sky):
        if background.sun_size > 0 and any(block.values["sun_color"][0].tolist()):
            defines.append(("SUN", 1))
    elif isinstance(background, Panorama):
        defines.append(("PANORAMA", 1))
        defines += block.defines_among("TONE_MAPPING", "FILMIC")
    program = camera_pass.gpu.programs.named("sky", defines)
    commands = camera_pass.commands
    commands.draw_into(camera_pass.target.scene, camera_pass.rect, _BEHIND_SOLIDS)
    if isinstance(background, Sky):
        look = program, background.zenith, background.horizon, background.ground, background.sun_size
        uniforms = camera_pass.cache.get(look, lambda: _gradient_uniforms(program, background))
        commands.set_packed_uniforms(program, uniforms)
    commands.draw_fullscreen(program)


def _gradient_uniforms(program: ShaderProgram, sky: Sky) -> PackedUniforms:
    colors = {"zenith": sky.zenith[:3], "horizon": sky.horizon[:3], "ground": sky.ground[:3]}
    return program.packed({**colors, "sun_size": sky.sun_size})


def _bind_skybox(camera_pass: CameraPass, skybox: Skybox) -> Hashable:
    """Returns a key that changes if a face is reloaded."""
    faces = _faces_of(skybox)
    cube = camera_pass.cache.get(("skybox", faces), lambda: _cube_texture(camera_pass.gpu.context, faces))
    camera_pass.commands.bind_texture(UNITS["skybox"], cube)
    camera_pass.block.values["skybox_levels"] = np.log2(cube.size[0])
    camera_pass.block.defines["SKYBOX"] = 1
    return faces


def _bind_panorama(camera_pass: CameraPass, panorama: Panorama) -> Hashable:
    """Returns a key that changes if the file is reloaded."""
    light = light_of(panorama.file)

    def upload() -> tuple[moderngl.Texture, Array]:
        # The array is cached too, so that no other can get its id.
        return _panorama_texture(camera_pass.gpu.context, [light]), light

    texture, _ = camera_pass.cache.get(("panorama", id(light)), upload)
    camera_pass.commands.bind_texture(UNITS["panorama"], texture)
    camera_pass.block.values["panorama_turn"] = np.cos(panorama.yaw), np.sin(panorama.yaw)
    camera_pass.block.values["panorama_intensity"] = panorama.intensity
    return id(light)


def _faces_of(skybox: Skybox) -> tuple[Texture, ...]:
    """The faces in OpenGL's order. The shaders negate Z, since a cube map is left-handed."""
    images = skybox.right, skybox.left, skybox.up, skybox.down, skybox.front, skybox.back
    return tuple(map(resolve_texture, images))


@lru_cache(maxsize=1)
def _skybox_colors(faces: tuple[Texture, ...]) -> Array:
    means = [to_linear(face.pixels[::4, ::4, :3] / 255).mean(axis=(0, 1)) for face in faces]
    right, left, up, down, front, back = means
    return np.array([up, np.mean([right, left, front, back], axis=0), down])


def _panorama_colors(panorama: Panorama) -> Array:
    """The means of three rows: high up, just above the horizon, and low down."""
    light = light_of(panorama.file)
    height, width, _ = light.shape
    rows = [height // 8, height * 15 // 32, height * 7 // 8]
    column_step = max(1, width // 64)
    colors: Array = light[rows, ::column_step].mean(axis=1) * panorama.intensity
    return colors


def _gradient_colors(background: Sky | tuple[float, ...]) -> Array:
    """The sRGB colours at the zenith, the horizon and the ground."""
    if isinstance(background, Sky):
        return np.array([background.zenith[:3], background.horizon[:3], background.ground[:3]])
    return np.array([background[:3]] * 3)


def _as_panorama(background: Background) -> Array:
    """The light from each direction. A gradient's sun is left out, as a directional light stands for it."""
    from engine.graphics.render.sky_light import cube_panorama, gradient_panorama

    if isinstance(background, Panorama):
        return light_of(background.file)
    if isinstance(background, Skybox):
        return cube_panorama(np.stack([face.pixels for face in _faces_of(background)]))
    return gradient_panorama(_gradient_colors(background))


def _panorama_texture(context: moderngl.Context, mipmaps: list[Array]) -> moderngl.Texture:
    """A float16 texture that wraps from its right edge to its left."""
    height, width, _ = mipmaps[0].shape
    limit = context.info["GL_MAX_TEXTURE_SIZE"]
    require(
        max(width, height) <= limit,
        f"a panorama is {width}x{height}, but this GPU takes {limit} pixels a side",
    )
    texture = context.texture((width, height), 4, dtype="f2")
    texture.build_mipmaps(max_level=len(mipmaps) - 1)
    texture.repeat_y = False
    for level, light in enumerate(mipmaps):
        rgb = light.clip(0, _BRIGHTEST).astype("f2")
        rgba = np.pad(rgb, ((0, 0), (0, 0), (0, 1)))
        texture.write(rgba, level=level)
    return texture


def _cube_texture(context: moderngl.Context, faces: tuple[Texture, ...]) -> moderngl.TextureCube:
    side = len(faces[0].pixels)
    are_alike = all(face.pixels.shape[:2] == (side, side) for face in faces)
    require(are_alike, "a skybox needs six square images of one size")
    pixels = np.stack([face.pixels for face in faces])
    cube = context.texture_cube((side, side), 4, pixels, internal_format=GL_SRGB8_ALPHA8)
    cube.build_mipmaps()
    return cube
