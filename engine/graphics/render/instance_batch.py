"""Issuing the draw calls for meshes, sprites and decals."""

from collections.abc import Mapping, Sequence

import moderngl

from engine.ecs.world import World
from engine.graphics.render.gpu import Gpu, GpuMesh, refill
from engine.graphics.render.material_binding import binding_of
from engine.graphics.render.programs import Defines
from engine.graphics.render.skins import ListTexture, gpu_skin
from engine.graphics.render.sources.draw_key import Draw, DrawKey
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.sources.gathering import DrawGatherer

MAX_RELAYED_VERTICES = 12_000
"""On a software renderer, shaders/relay.glsl speeds up a draw that has at most this many vertices."""
_MIN_WELDED_INSTANCES = 9
"""A depth pass makes a copy of a mesh that has only its distinct positions, if it draws this many."""
_BLENDED_CUTOFF = 0.5
"""In a depth pass, something blended counts where its alpha is at least this."""


class InstanceBatch:
    """What one camera, shadow cascade or lamp sees: a list of draws, and their instances on the GPU.

    It is kept between pictures, so that the instances of a still scene are neither gathered nor sent again.
    """

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._gatherer = DrawGatherer()
        self.draw_list = self._gatherer.list
        # `instances.py` says what the two kinds of row hold.
        self._placed_buffer = gpu.dynamic_buffer()
        self._extra_buffer = gpu.dynamic_buffer()
        self._poses = ListTexture(gpu.context)
        self._is_uploaded = False

    def gather(self, world: World, request: DrawRequest) -> bool:
        """Bring the list up to date, and return whether it had to be made afresh."""
        changed = self._gatherer.gather(world, request)
        if changed:
            self._is_uploaded = False
        return changed

    def shade(self, draws: Sequence[Draw], lit: Defines, unlit: Defines, anisotropy: int) -> None:
        """Draw some of the list in colour. `lit` and `unlit` are the view's defines for those materials."""
        for draw in draws:
            key = draw.key
            defines = [*(unlit if key.material.unlit else lit), (f"ALPHA_{key.alpha.upper()}", 1)]
            if key.alpha in ("blend", "add") and ("OCCLUSION", 1) in defines:
                defines.remove(("OCCLUSION", 1))  # it was worked out for the solid things behind
            if self._gpu.software and _suits_relaying(draw):
                defines.append(("RELAYED", 1))
            self._draw(draw, "surface", defines, {}, anisotropy, positions_only=False)
        self._reset_state()

    def draw_depth(
        self, draws: Sequence[Draw], defines: Defines, uniforms: Mapping[str, object] = {}
    ) -> None:
        """Draw some of the list with shaders/depth.frag, for a pass that needs only where things are."""
        if ("ENTITIES", 1) in defines:
            self.draw_list.mark_entities()
            self._upload(all_extra_rows=True)
        for draw in draws:
            key = draw.key
            draw_defines = [*defines]
            draw_uniforms = {**uniforms}
            has_holes = key.alpha != "opaque"
            if has_holes:
                draw_defines.append(("ALPHA_MASK", 1))
            if key.alpha != "mask":
                draw_uniforms["alpha_cutoff"] = _BLENDED_CUTOFF
            positions_only = not (has_holes or key.material.vertex_shader or key.billboard)
            welded = (
                positions_only
                and not key.skinned_part
                and (key.welded or draw.instance_count >= _MIN_WELDED_INSTANCES)
            )
            if welded != key.welded:
                draw = draw._replace(key=key._replace(welded=welded))
            self._draw(
                draw, "depth", draw_defines, draw_uniforms, anisotropy=1, positions_only=positions_only
            )
        self._reset_state()

    def _draw(
        self,
        draw: Draw,
        shader: str,
        defines: Defines,
        uniforms: Mapping[str, object],
        anisotropy: int,
        positions_only: bool,
    ) -> None:
        """Make one draw call. It adds the draw's own defines to `defines`.

        With `positions_only`, the material's textures and defines are left out, so many share one shader.
        """
        gpu = self._gpu
        key = draw.key
        binding = binding_of(key.material)
        if not self._is_uploaded:
            self._upload(all_extra_rows=False)
        mesh = self._bind_mesh(key, defines)
        if not positions_only:
            defines += binding.defines
            defines += _defines_of(key)

        program = gpu.programs.named(shader, defines, vertex="surface")
        normal_sign = -1 if key.mirrored else 1
        program.set({**binding.uniforms, "finish": (*binding.finish, normal_sign), **uniforms})
        if not positions_only and (binding.maps or binding.samplers):
            gpu.bind_textures(binding, program, anisotropy, _texture_cutoff(key))

        is_decal = key.alpha == "decal"  # the inside of its box is drawn, which shows even from within
        gpu.context.front_face = "cw" if key.mirrored != is_decal else "ccw"
        if key.material.double_sided or ("CASTING", 1) in defines:
            gpu.context.disable(moderngl.CULL_FACE)
        else:
            gpu.context.enable(moderngl.CULL_FACE)

        needs_extra = bool(key.defines) and (bool(key.skinned_part) or not positions_only)
        extra_buffer = self._extra_buffer if needs_extra or ("ENTITIES", 1) in defines else None
        mesh.draw(program, self._placed_buffer, extra_buffer, draw.start, draw.instance_count)
        gpu.draw_calls += 1

    def _bind_mesh(self, key: DrawKey, defines: Defines) -> GpuMesh:
        """The vertices to draw. For a skin, this binds its poses and morphs too, and adds its defines."""
        if not key.skinned_part:
            return self._gpu.mesh(key.geometry, key.welded)
        skin = gpu_skin(self._gpu, key.skinned_part, needs_normals=bool(key.material.vertex_shader))
        self._poses.use("pose_list")
        skin.morph_deltas.use("morph_list")
        defines += skin.defines
        return skin.mesh

    def _upload(self, all_extra_rows: bool) -> None:
        """Send the instances to the GPU. Unless all are wanted, extra rows go only where a draw has them."""
        draw_list = self.draw_list
        refill(self._placed_buffer, draw_list.placed[: draw_list.used])
        draws = (*draw_list.solid, *draw_list.decals, *draw_list.see_through)
        runs = [draw.run for draw in draws if all_extra_rows or draw.key.defines]
        if runs:
            first = min(run.start for run in runs)
            end = max(run.stop for run in runs)
            self._extra_buffer.orphan(draw_list.extra[:end].nbytes)
            self._extra_buffer.write(draw_list.extra[first:end], offset=draw_list.extra[:first].nbytes)
        self._poses.fill(draw_list.poses)
        self._is_uploaded = True

    def _reset_state(self) -> None:
        """Undo what `_draw` set, which the other passes don't expect."""
        self._gpu.context.disable(moderngl.CULL_FACE)
        self._gpu.unbind_samplers()


def _suits_relaying(draw: Draw) -> bool:
    key = draw.key
    is_small = draw.instance_count * len(key.geometry.positions) <= MAX_RELAYED_VERTICES
    return is_small and "VARIED" not in key.defines and key.alpha != "decal"


def _defines_of(key: DrawKey) -> Defines:
    """The defines that come from a draw's geometry and instances, and not from its material."""
    defines: Defines = [(name, 1) for name in key.defines]
    if key.welded:
        defines.append(("FACETED", 1))
    if key.billboard:
        defines.append(("BILLBOARD", 1))
    if key.geometry.colors is not None:
        defines.append(("VERTEX_COLORS", 1))
    return defines


def _texture_cutoff(key: DrawKey) -> float | None:
    """How the alpha of the material's main texture is used, as `Gpu.texture` takes it."""
    if key.alpha == "opaque":
        return None
    if key.alpha == "mask":
        return key.material.alpha_cutoff
    return 0.0
