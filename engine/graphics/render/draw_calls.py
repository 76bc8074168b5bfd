"""What is prepared once for a draw, and then kept: its program, uniforms, textures and inputs."""

from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakValueDictionary, ref

import moderngl

from engine.assets.loading import resolve_texture
from engine.assets.texture import RenderTexture, Texture, TextureArray
from engine.graphics.render.commands import CommandList
from engine.graphics.render.gpu import Gpu, GpuMesh
from engine.graphics.render.instances import EXTRA_LOCATIONS, PLACED_LOCATIONS
from engine.graphics.render.material_binding import MAPS, MaterialBinding, binding_of
from engine.graphics.render.programs import UNITS, Defines, PackedUniforms, ShaderProgram
from engine.graphics.render.skins import GpuSkin, gpu_skin, sectioned_mesh
from engine.graphics.render.sources.draw_key import Draw, DrawKey, needs_only_positions

_BLENDED_CUTOFF = 0.5
"""In a depth pass, something blended counts where its alpha is at least this."""
_FIRST_USER_UNIT = len(UNITS)
"""The textures of a game's own shader go on the units after the engine's."""
_SEEN_BY_UNLIT = ("LOG_DEPTH", "FOG", "BLOOM", "CUTAWAY")


class DrawStyle(NamedTuple):
    """How a pass draws."""

    shader: str
    """It is "surface" to shade, and "depth" if only where things are is wanted."""
    defines: tuple[tuple[str, object], ...]
    anisotropy: int = 1


class InstanceBuffers(NamedTuple):
    """The two kinds of row that `instances.py` describes."""

    placed: moderngl.Buffer
    extra: moderngl.Buffer


class _LiveTexture(NamedTuple):
    """One whose copy on the GPU may be replaced, and so is looked up for each draw."""

    unit: int
    texture: Texture
    is_color: bool


class DrawSetup:
    """All that is set for a draw but its vertices and instances. Draws that are alike in that share one."""

    def __init__(self, gpu: Gpu, program: ShaderProgram, culls_backs: bool, front_face: str) -> None:
        self._gpu = gpu
        self.program = program
        self._culls_backs = culls_backs
        self._front_face = front_face
        self.uniforms: PackedUniforms = ()
        self.sampler: moderngl.Sampler | None = None
        self.morph_list: moderngl.Texture | None = None
        self._textures: list[tuple[int, moderngl.Texture | moderngl.TextureArray]] = []
        self._live_textures: list[_LiveTexture] = []

    def add_texture(self, unit: int, texture: Texture, is_color: bool, cutoff: float | None = None) -> None:
        if isinstance(texture, TextureArray):
            self._textures.append((unit, self._gpu.texture_array(texture)))
        elif texture.changing or isinstance(texture, RenderTexture):
            self._live_textures.append(_LiveTexture(unit, texture, is_color))
        else:
            self._textures.append((unit, self._gpu.texture(texture, is_color, cutoff)))

    def bind(self, commands: CommandList) -> None:
        commands.set_faces(self._culls_backs, self._front_face)
        if self.uniforms:
            commands.set_packed_uniforms(self.program, self.uniforms)
        for unit, copy in self._textures:
            commands.bind_texture(unit, copy, self.sampler)
        for unit, texture, is_color in self._live_textures:
            commands.bind_texture(unit, self._gpu.texture(texture, is_color), self.sampler)
        if self.morph_list:
            commands.bind_texture(UNITS["morph_list"], self.morph_list)


class DrawCall:
    """One DrawKey in one style. It must not refer to the key, with which it is freed."""

    def __init__(self, setup: DrawSetup, mesh: GpuMesh, buffers: InstanceBuffers, reads_extra: bool) -> None:
        self.setup = setup
        self._mesh = mesh
        self._buffers = buffers
        self._reads_extra = reads_extra
        # A key may be drawn for several volumes, each time from other instances. These are by volume.
        self._vertex_arrays: dict[int, moderngl.VertexArray] = {}
        self._starts: dict[int, int] = {}

    def draw(self, commands: CommandList, draw: Draw) -> None:
        """Its setup must be bound."""
        volume = draw.volume
        if volume not in self._starts or self._starts[volume] != draw.start:
            self._point_at(commands, volume, draw.start)
        commands.draw(self._vertex_arrays[volume], self._mesh.index_count, draw.instance_count)

    def _point_at(self, commands: CommandList, volume: int, start: int) -> None:
        if volume not in self._vertex_arrays:
            self._vertex_arrays[volume] = self._mesh.vertex_array(self.setup.program)
        vertex_array = self._vertex_arrays[volume]
        commands.point_inputs(vertex_array, PLACED_LOCATIONS, self._buffers.placed, start)
        if self._reads_extra:
            commands.point_inputs(vertex_array, EXTRA_LOCATIONS, self._buffers.extra, start)
        self._starts[volume] = start


class _CallsBySerial(dict[int, DrawCall]):
    """Calls by their keys' serials, each for as long as its key lives.

    It is read for every draw, and a WeakKeyDictionary would run Python each time.
    """

    def __init__(self) -> None:
        self._keys: dict[int, ref[DrawKey]] = {}

    def keep(self, key: DrawKey, call: DrawCall) -> None:
        serial = key.serial
        owner = ref(self)  # A cycle would delay the freeing of the calls' GPU objects.

        def forget(_: object) -> None:
            calls = owner()
            if calls is not None:
                del calls[serial], calls._keys[serial]

        self._keys[serial] = ref(key, forget)
        self[serial] = call


class DrawCalls:
    """The calls of one style, for one camera's instances.

    A draw of many instances is done a little differently from one of few, so a key may have a call for each.
    """

    def __init__(self, gpu: Gpu, style: DrawStyle, buffers: InstanceBuffers) -> None:
        self._gpu = gpu
        self._style = style
        self._buffers = buffers
        self.for_few = _CallsBySerial()
        self.for_many = _CallsBySerial()
        self._setups: WeakValueDictionary[Hashable, DrawSetup] = WeakValueDictionary()

    def prepare(self, key: DrawKey, for_many: bool) -> DrawCall:
        """Make a key's call, and keep it."""
        is_shaded = self._style.shader == "surface"
        positions_only = not is_shaded and needs_only_positions(key.material, key.alpha) and not key.billboard
        defines = self._shading_defines(key, for_many) if is_shaded else self._depth_defines(key)
        if ("CUTAWAY", 1) in defines and _is_effect(key):
            defines.remove(("CUTAWAY", 1))
        skin = None
        if key.skinned_part:
            needs_normals = bool(key.material.vertex_shader)
            skin = gpu_skin(self._gpu, key.skinned_part, key.sections, needs_normals)
            mesh = skin.mesh
            defines += skin.defines
        elif key.sections:
            mesh = sectioned_mesh(self._gpu, key.geometry, key.sections)
        elif is_shaded:
            mesh = self._gpu.mesh(key.geometry, key.welded)
        else:  # A copy that has only the distinct positions is worth making for many instances.
            mesh = self._gpu.mesh(key.geometry, welded=positions_only and (key.welded or for_many))
        if not positions_only:  # Otherwise the material is left out, so that many share one shader.
            defines += _defines_of(key, is_shaded)
        elif key.sections:
            defines.append(("HIDING", 1))

        reads_extra = bool(key.defines) and (bool(skin or key.sections) or not positions_only)
        setup = self._setup(key, defines, skin, positions_only)
        call = DrawCall(setup, mesh, self._buffers, reads_extra or ("ENTITIES", 1) in defines)
        calls = self.for_many if for_many else self.for_few
        calls.keep(key, call)
        return call

    def _shading_defines(self, key: DrawKey, for_many: bool) -> Defines:
        defines = [*self._style.defines]
        if key.material.unlit:
            defines = [("SUNS", 0), *[define for define in defines if define[0] in _SEEN_BY_UNLIT]]
        defines.append((f"ALPHA_{key.alpha.upper()}", 1))
        if key.alpha == "decal" and key.material.alpha == "add":
            defines.append(("ALPHA_ADD", 1))
        if key.alpha in ("blend", "add") and ("OCCLUSION", 1) in defines:
            defines.remove(("OCCLUSION", 1))  # it was worked out for the solid things behind
        suits_relaying = not for_many and "VARIED" not in key.defines and key.alpha != "decal"
        if self._gpu.software and suits_relaying:
            defines.append(("RELAYED", 1))
        return defines

    def _depth_defines(self, key: DrawKey) -> Defines:
        defines = [*self._style.defines]
        if key.alpha != "opaque":
            defines.append(("ALPHA_MASK", 1))
        return defines

    def _setup(self, key: DrawKey, defines: Defines, skin: GpuSkin | None, positions_only: bool) -> DrawSetup:
        is_decal = key.alpha == "decal"  # the inside of its box is drawn, which shows even from within
        front_face = "cw" if key.mirrored != is_decal else "ccw"
        culls_backs = not key.material.double_sided and ("CASTING", 1) not in defines
        morph_list = skin.morph_deltas.texture if skin else None
        material = None if positions_only else key.material
        likeness = frozenset(defines), material, key.alpha, front_face, culls_backs, id(morph_list)
        setup = self._setups.get(likeness)
        if setup is None:
            if material:
                defines = defines + binding_of(material).defines
            program = self._gpu.programs.named(self._style.shader, defines, vertex="surface")
            setup = DrawSetup(self._gpu, program, culls_backs, front_face)
            setup.morph_list = morph_list
            if material:
                self._add_material(setup, key, binding_of(material))
            self._setups[likeness] = setup
        return setup

    def _add_material(self, setup: DrawSetup, key: DrawKey, binding: MaterialBinding) -> None:
        normal_sign = -1 if key.mirrored else 1
        uniforms = {**binding.uniforms, "finish": (*binding.finish, normal_sign)}
        if self._style.shader == "depth" and key.alpha != "mask":
            uniforms["alpha_cutoff"] = _BLENDED_CUTOFF
        for field, image in binding.maps.items():
            name, is_color = MAPS[field]
            cutoff = _texture_cutoff(key) if field == "texture" else None
            setup.add_texture(UNITS[name], resolve_texture(image), is_color, cutoff)
        for unit, (name, image) in enumerate(binding.samplers.items(), _FIRST_USER_UNIT):
            setup.add_texture(unit, resolve_texture(image), is_color=False)
            uniforms[name] = unit
        setup.uniforms = setup.program.packed(uniforms)
        if binding.maps or binding.samplers:
            setup.sampler = self._gpu.sampler(binding, self._style.anisotropy)


def _is_effect(key: DrawKey) -> bool:
    """Whether it is such a thing as a particle, a trail or a decal, which a Cutaway leaves alone."""
    return key.alpha in ("add", "decal") or (key.alpha == "blend" and key.material.unlit)


def _defines_of(key: DrawKey, is_shaded: bool) -> Defines:
    """The defines that come from a draw's geometry and instances, and not from its material."""
    defines: Defines = [(name, 1) for name in key.defines]
    if key.welded and is_shaded:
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
