"""The shadow pass: cascades of the main directional light, side by side in one depth texture."""

import moderngl
import numpy as np

from engine.maths import affine, quat, vec
from engine.render.culling import Volume, planes_of
from engine.render.draw_list import DrawList
from engine.render.gpu import Gpu
from engine.render.materials import recipe_of
from engine.render.programs import UNITS
from engine.render.view_block import ViewBlock
from engine.transform.world import World
from engine.visuals.quality import Quality

GL_DEPTH_CLAMP = 0x864F
_SPLIT_POWER = 2.2


class ShadowPass:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._target: moderngl.Framebuffer | None = None

    def draw(
        self, world: World, block: ViewBlock, reach: float, quality: Quality, lists: list[DrawList]
    ) -> None:
        """Draw the cascades, and tell the block of them if anything casts a shadow."""
        view, count, size = block.view, quality.shadow_cascades, quality.shadow_size
        reach = min(reach, view.far)
        if not count or reach <= view.near:
            return
        toward = vec.of(block.values["sun_toward"][0, :3])
        facing = quat.looking(vec.mul(toward, -1.0), vec.Y, quat.IDENTITY)
        rotation = affine.to_matrix(affine.compose(vec.ZERO, facing, (1.0, 1.0, 1.0))).T
        block.values["shadow_rotation"] = rotation
        ends = view.near + (reach - view.near) * np.linspace(0, 1, count + 1) ** (
            1 if block.parallel else _SPLIT_POWER
        )
        eye, cleared = view.position @ rotation[:3, :3], False
        for i, casters in enumerate(lists):
            # A sphere keeps its size as the camera turns, and its centre moves by whole texels
            # of the world, so the edges of shadows hold still.
            middle, radius = _enclose(view.projection, ends[i], ends[i + 1])
            radius *= size / (size - 12)  # room for the filter
            texel = 2 * radius / size
            centre = np.round((eye - block.axes[2] * middle @ rotation[:3, :3]) / texel) * texel - eye
            scale = np.array([1, 1, -1]) / radius
            to_cascade = rotation * (*scale, 1)
            to_cascade[3, :3] = -centre * scale
            tile = np.array([0.5 / count, 0.5, 0.5])
            block.values["shadow_scale"][i] = *(scale * tile), texel
            block.values["shadow_offset"][i] = *((1 - centre * scale) * tile + (i / count, 0, 0)), ends[i + 1]
            planes = planes_of(to_cascade)
            planes[2] = 0, 0, 0, 1  # whatever lies toward the light casts too, flattened by the depth clamp
            casters.gather_casters(world, Volume(block.volume.eye, planes, (0.0, float(texel))))
            if casters.solid:
                self._use(count, size, i, clear=not cleared)
                self._draw_casters(casters, tuple(to_cascade.ravel()))
                cleared = True
        if cleared and self._target:
            self._target.depth_attachment.use(UNITS["shadow_map"])  # type: ignore[union-attr]
            block.defines |= {"CASCADES": count, "SOFTNESS": quality.shadow_softness}

    def _use(self, count: int, size: int, cascade: int, *, clear: bool) -> None:
        context = self._gpu.context
        if not self._target or self._target.size != (count * size, size):
            depth = context.depth_texture((count * size, size))
            depth.filter, depth.repeat_x, depth.repeat_y = (moderngl.LINEAR, moderngl.LINEAR), False, False
            self._target = context.framebuffer(depth_attachment=depth)
        self._target.use()
        if clear:
            self._target.clear()
        self._target.viewport = cascade * size, 0, size, size

    def _draw_casters(self, casters: DrawList, to_cascade: tuple[float, ...]) -> None:
        gpu, context = self._gpu, self._gpu.context
        context.enable_only(moderngl.DEPTH_TEST)
        context.enable_direct(GL_DEPTH_CLAMP)
        context.polygon_offset = 1.0, 4.0
        for draw in casters.solid:
            look = draw.look
            recipe, masked = recipe_of(look.material), look.alpha == "mask"
            defines = [*recipe.defines, ("ALPHA_MASK", 1)] if masked or look.material.vertex_shader else []
            mesh, own = casters.shape_of(gpu, look._replace(welded=not defines and draw.count > 8))
            program = gpu.programs.named("shadow", defines + [each for each in own if each[0] != "FACETED"])
            program.set(
                recipe.uniforms | {"to_cascade": to_cascade} | ({} if masked else {"alpha_cutoff": -1})
            )
            if defines:
                recipe.bind_maps(gpu, 1)
            casters.render(mesh, program, draw)
        gpu.draw_calls += len(casters.solid)
        context.polygon_offset = 0.0, 0.0
        context.disable_direct(GL_DEPTH_CLAMP)


def _enclose(projection: vec.Array, near: float, far: float) -> tuple[float, float]:
    """The depth and radius of the smallest sphere around a slice of the frustum."""
    p = projection
    a, b = ((p[3, 3] - p[2, 3] * depth) ** 2 * (p[0, 0] ** -2 + p[1, 1] ** -2) for depth in (near, far))
    middle = min((near + far) / 2 + (b - a) / (2 * (far - near)), far)
    return middle, float(np.sqrt(b + (far - middle) ** 2))
