"""A list of draws with its instances on the GPU, and drawing some of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import moderngl

from engine.ecs.world import World
from engine.graphics.render.gpu import Gpu, refill
from engine.graphics.render.programs import UNITS
from engine.graphics.render.recipes import recipe_of
from engine.graphics.render.skins import Shelf, gpu_skin
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.draw_list import Request
from engine.graphics.render.sources.draws import Draws, gather, list_of

Defines = list[tuple[str, object]]
RELAY_UP_TO = 12_000
"""Vertices in a draw up to which shaders/relay.glsl pays on a software renderer."""


class Batch:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._draws, self._shelf = gpu, Draws(), Shelf(gpu.context)
        self._buffers = [gpu.context.buffer(reserve=4, dynamic=True) for _ in range(2)]
        self.list, self._sent = list_of(self._draws), False

    def gather(self, world: World, request: Request) -> bool:
        """Returns whether the list was made afresh."""
        changed = gather(self._draws, world, request)
        self._sent &= not changed
        return changed

    def shade(self, draws: Sequence[Draw], lit: Defines, unlit: Defines, anisotropy: int) -> None:
        for draw in draws:
            look = draw.look
            is_small = draw.count * len(look.geometry.positions) <= RELAY_UP_TO
            relayed = self._gpu.software and is_small and "VARIED" not in look.uses and look.alpha != "decal"
            own = [
                each
                for each in (unlit if look.material.unlit else lit)
                if each[0] != "OCCLUSION" or look.alpha not in ("blend", "add")
            ]
            self._draw(
                draw,
                "surface",
                own + [(f"ALPHA_{look.alpha.upper()}", 1)] + [("RELAYED", 1)] * relayed,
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
            look, is_cut = draw.look, draw.look.alpha != "opaque"
            is_plain = not (is_cut or look.material.vertex_shader or look.billboard)
            cut = {} if look.alpha == "mask" else {"alpha_cutoff": 0.5}
            own = draw._replace(
                look=look._replace(welded=is_plain and not look.skin and (look.welded or draw.count > 8))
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
        gpu, context, look, recipe = self._gpu, self._gpu.context, draw.look, recipe_of(draw.look.material)
        self._send()
        if look.skin:
            skin = gpu_skin(gpu, look.skin, needs_normals=bool(look.material.vertex_shader))
            mesh, defines = skin.mesh, defines + skin.defines
            self._shelf.use("pose_shelf")
            skin.offsets.use("morph_shelf")
        else:
            mesh = gpu.mesh(look.geometry, look.welded)
        if not plain:
            switches = {
                "FACETED": look.welded,
                "BILLBOARD": look.billboard,
                "VERTEX_COLORS": look.geometry.colors is not None,
            }
            defines = (
                defines
                + recipe.defines
                + [(name, 1) for name in (*look.uses, *filter(switches.get, switches))]
            )
        program = gpu.programs.named(shader, defines, vertex="surface")
        program.set({**recipe.uniforms, "finish": (*recipe.finish, -1 if look.mirrored else 1), **uniforms})
        if not plain and (recipe.maps or recipe.samplers):
            cutoffs = {"opaque": None, "mask": look.material.alpha_cutoff}
            gpu.bind_maps(recipe, program, anisotropy, cutoffs.get(look.alpha, 0.0))
        context.front_face = "cw" if look.mirrored != (look.alpha == "decal") else "ccw"
        both_sides = look.material.double_sided or ("CASTING", 1) in defines
        (context.disable if both_sides else context.enable)(moderngl.CULL_FACE)
        reads_extra = (bool(look.uses) and not (plain and not look.skin)) or ("ENTITIES", 1) in defines
        mesh.draw(program, self._buffers[: 1 + reads_extra], draw.start, draw.count)
        gpu.draw_calls += 1

    def _send(self, everything: bool = False) -> None:
        own, (placed, extra) = self.list, self._buffers
        if self._sent and not everything:
            return
        refill(placed, own.placed[: own.used])
        runs = [d.run for d in (*own.solid, *own.decals, *own.see_through) if d.look.uses or everything]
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
