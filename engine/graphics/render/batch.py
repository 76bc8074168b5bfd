"""A list of draws with its instances on the GPU, and drawing some of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import moderngl

from engine.ecs.world import World
from engine.graphics.render.gpu import Gpu, refill
from engine.graphics.render.programs import UNITS
from engine.graphics.render.recipes import recipe_of
from engine.graphics.render.skins import ListTexture, gpu_skin
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.draw_list import DrawRequest
from engine.graphics.render.sources.gathering import DrawGatherer

Defines = list[tuple[str, object]]
RELAY_UP_TO = 12_000
"""Vertices in a draw up to which shaders/relay.glsl pays on a software renderer."""


class Batch:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._gatherer, self._shelf = gpu, DrawGatherer(), ListTexture(gpu.context)
        self._buffers = [gpu.context.buffer(reserve=4, dynamic=True) for _ in range(2)]
        self.list, self._sent = self._gatherer.list, False

    def gather(self, world: World, request: DrawRequest) -> bool:
        """Returns whether the list was made afresh."""
        changed = self._gatherer.gather(world, request)
        self._sent &= not changed
        return changed

    def shade(self, draws: Sequence[Draw], lit: Defines, unlit: Defines, anisotropy: int) -> None:
        for draw in draws:
            key = draw.key
            is_small = draw.instance_count * len(key.geometry.positions) <= RELAY_UP_TO
            relayed = self._gpu.software and is_small and "VARIED" not in key.defines and key.alpha != "decal"
            own = [
                each
                for each in (unlit if key.material.unlit else lit)
                if each[0] != "OCCLUSION" or key.alpha not in ("blend", "add")
            ]
            self._draw(
                draw,
                "surface",
                own + [(f"ALPHA_{key.alpha.upper()}", 1)] + [("RELAYED", 1)] * relayed,
                {},
                anisotropy,
            )
        self._tidy()

    def measure(self, draws: Sequence[Draw], defines: Defines, uniforms: Mapping[str, Any] = {}) -> None:
        """For a pass that needs only where things are. What blends counts where it is at least half there."""
        if ("ENTITIES", 1) in defines:
            self.list.mark_entities()
            self._send(everything=True)
        for draw in draws:
            key, is_cut = draw.key, draw.key.alpha != "opaque"
            is_plain = not (is_cut or key.material.vertex_shader or key.billboard)
            cut = {} if key.alpha == "mask" else {"alpha_cutoff": 0.5}
            own = draw._replace(
                key=key._replace(
                    welded=is_plain and not key.skinned_part and (key.welded or draw.instance_count > 8)
                )
            )
            self._draw(
                own, "depth", defines + [("ALPHA_MASK", 1)] * is_cut, {**uniforms, **cut}, 1, plain=is_plain
            )
        self._tidy()

    def _draw(
        self,
        draw: Draw,
        shader: str,
        defines: Defines,
        uniforms: Mapping[str, Any],
        anisotropy: int,
        plain: bool = False,
    ) -> None:
        gpu, context, key, recipe = self._gpu, self._gpu.context, draw.key, recipe_of(draw.key.material)
        self._send()
        if key.skinned_part:
            skin = gpu_skin(gpu, key.skinned_part, needs_normals=bool(key.material.vertex_shader))
            mesh, defines = skin.mesh, defines + skin.defines
            self._shelf.use("pose_shelf")
            skin.morph_deltas.use("morph_shelf")
        else:
            mesh = gpu.mesh(key.geometry, key.welded)
        if not plain:
            switches = {
                "FACETED": key.welded,
                "BILLBOARD": key.billboard,
                "VERTEX_COLORS": key.geometry.colors is not None,
            }
            defines = (
                defines
                + recipe.defines
                + [(name, 1) for name in (*key.defines, *filter(switches.get, switches))]
            )
        program = gpu.programs.named(shader, defines, vertex="surface")
        program.set({**recipe.uniforms, "finish": (*recipe.finish, -1 if key.mirrored else 1), **uniforms})
        if not plain and (recipe.maps or recipe.samplers):
            cutoffs = {"opaque": None, "mask": key.material.alpha_cutoff}
            gpu.bind_maps(recipe, program, anisotropy, cutoffs.get(key.alpha, 0.0))
        context.front_face = "cw" if key.mirrored != (key.alpha == "decal") else "ccw"
        both_sides = key.material.double_sided or ("CASTING", 1) in defines
        (context.disable if both_sides else context.enable)(moderngl.CULL_FACE)
        reads_extra = (bool(key.defines) and not (plain and not key.skinned_part)) or (
            "ENTITIES",
            1,
        ) in defines
        mesh.draw(program, self._buffers[: 1 + reads_extra], draw.start, draw.instance_count)
        gpu.draw_calls += 1

    def _send(self, everything: bool = False) -> None:
        own, (placed, extra) = self.list, self._buffers
        if self._sent and not everything:
            return
        refill(placed, own.placed[: own.used])
        runs = [d.run for d in (*own.solid, *own.decals, *own.see_through) if d.key.defines or everything]
        if runs:
            first, end = min(run.start for run in runs), max(run.stop for run in runs)
            extra.orphan(own.extra[:end].nbytes)
            extra.write(own.extra[first:end], own.extra[:first].nbytes)
        self._shelf.fill(own.poses)
        self._sent = True

    def _tidy(self) -> None:
        self._gpu.context.disable(moderngl.CULL_FACE)
        self._gpu.context.clear_samplers(0, 5)
        self._gpu.context.clear_samplers(len(UNITS), len(UNITS) + 8)
