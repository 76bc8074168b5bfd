"""Compiling shaders: includes, variants made from defines, and errors by file and line."""

import os
import re
import struct
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import moderngl

from engine.assets.library import Library
from engine.assets.paths import locate
from engine.ecs.files import PathLike, read_text
from engine.ecs.watching import Sources
from engine.errors import EngineError
from engine.graphics.render.instances import GLSL
from engine.graphics.render.shader_files import SHADERS

Defines: TypeAlias = list[tuple[str, object]]
"""The names and values that choose a shader's variant. `shaders/__init__.py` explains each."""
PackedUniforms: TypeAlias = Sequence[tuple[moderngl.Uniform, bytes]]

_SAMPLERS = (
    "texture_map",  # a material's five maps come first
    "metallic_roughness_map",
    "normal_map",
    "occlusion_map",
    "emissive_map",
    "shadow_map",
    "skybox",
    "pose_list",
    "morph_list",
    "lamp_list",
    "lamp_shadow_map",
    "sky_light_map",
    "panorama",
    "occlusion_picture",
    "scene_depth",
    "probe_list",
)
UNITS = {name: unit for unit, name in enumerate(_SAMPLERS)}
"""The texture unit of each of the engine's samplers. It is the same in every shader."""

_USER_DEFINES = ("USER_VERTEX", "USER_FRAGMENT")
"""The value of each of these is the path of a game's own GLSL."""
_INCLUDE = re.compile(r'\s*#include\s+(?:"(?P<file>[^"]+)"|(?P<define>\w+))')
_LINE_IN_LOG = re.compile(r"\b0[:(](?P<line>\d+)\)?(?:\(\d+\))?\s*:?")
"""For line 12, Mesa, AMD and Apple write "0:12", and NVIDIA writes "0(12)"."""
_MAX_ERRORS_SHOWN = 6


class ShaderProgram:
    """A linked program, with its samplers set to their `UNITS`."""

    def __init__(self, gl: moderngl.Program) -> None:
        self.gl = gl
        self.uniforms: dict[str, moderngl.Uniform] = {}
        for name in gl:
            member = gl[name]
            if isinstance(member, moderngl.Uniform):
                self.uniforms[name] = member
        self.written: dict[moderngl.Uniform, bytes] = dict.fromkeys(self.uniforms.values(), b"")
        """What each uniform will hold once the commands so far have run."""
        self.set(UNITS)
        self.no_vertices = gl.ctx.vertex_array(gl, [])

    def packed(self, values: Mapping[str, object]) -> PackedUniforms:
        """Uniforms by name, as bytes. Those that it lacks are left out: the compiler drops unused ones."""
        packed = []
        for name, value in values.items():
            if name in self.uniforms:
                uniform = self.uniforms[name]
                try:
                    packed.append((uniform, _bytes_of(uniform, value)))
                except (struct.error, TypeError, ValueError, OverflowError) as error:
                    raise EngineError(f"the uniform {name!r} can't take {value!r}: {error}") from None
        return packed

    def set(self, values: Mapping[str, object]) -> None:
        """Set uniforms at once, for code that doesn't draw through the command list."""
        for uniform, data in self.packed(values):
            self.written[uniform] = data
            uniform.write(data)


def _bytes_of(uniform: moderngl.Uniform, value: Any) -> bytes:
    """A game's own value may be anything, so this raises whatever `struct` does."""
    layout: str = uniform.fmt  # type: ignore[attr-defined]
    if uniform.array_length == 1:
        return struct.pack(layout, *value) if uniform.dimension > 1 else struct.pack(layout, value)
    if uniform.dimension > 1 and len(value) == uniform.array_length * uniform.dimension:
        return struct.pack(layout * uniform.array_length, *value)  # A Material keeps its vectors flat.
    if len(value) != uniform.array_length:
        raise ValueError(f"it has {uniform.array_length} items")
    if uniform.dimension > 1:
        return b"".join(struct.pack(layout, *item) for item in value)
    return b"".join(struct.pack(layout, item) for item in value)


class _ShaderLine(NamedTuple):
    """A line of a shader whose includes have been expanded."""

    text: str
    origin: str
    """The file and line that it came from, as "path:number"."""


class ShaderCache:
    """Every shader program of one context. Each is compiled when it is first used."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self.library = Library()
        """Refreshing this compiles again the programs whose files have changed."""
        self._named: dict[Hashable, ShaderProgram] = {}
        """What `named` has returned, since the library was at `_named_version`."""
        self._named_version = 0

    def named(
        self, name: str, defines: Iterable[tuple[str, object]] = (), vertex: str | None = None
    ) -> ShaderProgram:
        """The engine's shader `name`.frag, with `name`.vert or else `vertex`.vert."""
        if self._named_version != self.library.version:
            self._named_version = self.library.version
            self._named = {}
        key = name, frozenset(defines), vertex
        if key not in self._named:
            self._named[key] = self._load_named(*key)
        return self._named[key]

    def _load_named(
        self, name: str, variant: frozenset[tuple[str, object]], vertex: str | None
    ) -> ShaderProgram:
        def load(sources: Sources) -> ShaderProgram:
            vertex_file = SHADERS / f"{vertex or name}.vert"
            return self._link(vertex_file, SHADERS / f"{name}.frag", dict(variant), sources)

        return self.library.get((name, variant, vertex), load)

    def from_files(self, vertex: PathLike, fragment: PathLike) -> ShaderProgram:
        """A game's own pair of shaders."""
        vertex_path = os.path.abspath(vertex)
        fragment_path = os.path.abspath(fragment)

        def load(sources: Sources) -> ShaderProgram:
            return self._link(locate(vertex_path), locate(fragment_path), {}, sources)

        return self.library.get((vertex_path, fragment_path), load)

    def _link(
        self, vertex: Path, fragment: Path, defines: dict[str, object], sources: Sources
    ) -> ShaderProgram:
        vertex_lines = _expand(vertex, defines, sources)
        fragment_lines = _expand(fragment, defines, sources)
        try:
            gl = self._context.program(
                vertex_shader=_join(vertex_lines), fragment_shader=_join(fragment_lines)
            )
            return ShaderProgram(gl)
        except moderngl.Error as error:
            log = str(error)
            errors = _errors_in(log, vertex_lines if "vertex_shader" in log else fragment_lines)
            user_files = [str(defines[name]) for name in _USER_DEFINES if name in defines]
            culprit = " with ".join(user_files) if user_files else fragment
            raise EngineError(f"the shader {culprit} is wrong:\n{errors}") from None


def _join(lines: list[_ShaderLine]) -> str:
    return "\n".join(line.text for line in lines) + "\n"


def _errors_in(log: str, lines: list[_ShaderLine]) -> str:
    """The first errors in a driver's log, with each line number turned into a file and a line."""

    def origin_of(match: re.Match[str]) -> str:
        number = min(int(match["line"]), len(lines))
        return f"{lines[number - 1].origin}:"

    errors = [line for line in log.splitlines() if "error" in line.lower()]
    if not errors:
        errors = [log]
    return "\n".join(_LINE_IN_LOG.sub(origin_of, error, count=1) for error in errors[:_MAX_ERRORS_SHOWN])


def _expand(
    path: Path, defines: dict[str, object], sources: Sources, included_from: tuple[Path, ...] = ()
) -> list[_ShaderLine]:
    """A shader's lines, with the defines after its `#version`, and each `#include` replaced.

    `#include "file"` gives a file. `#include NAME` gives the file that the define NAME holds the path of, or
    nothing if there is no such define. `#include INPUTS` gives the vertex inputs of `instances.py`.
    """
    if path in included_from:
        raise EngineError(f"{path} includes itself")
    sources.add(path)
    file_name = str(path)
    lines = []
    for number, text in enumerate(read_text(path).splitlines(), start=1):
        origin = f"{file_name}:{number}"
        include = _INCLUDE.match(text)
        if not include:
            lines.append(_ShaderLine(text, origin))
        elif include["define"] == "INPUTS":
            lines += [_ShaderLine(declaration, origin) for declaration in GLSL.splitlines()]
        else:
            file = include["file"] or defines.get(include["define"])
            if file:
                lines += _expand(locate(str(file), path.parent), defines, sources, (*included_from, path))
        if text.startswith("#version"):
            lines += [_ShaderLine(directive, origin) for directive in _define_directives(defines)]
    return lines


def _define_directives(defines: dict[str, object]) -> list[str]:
    directives = []
    for name, value in sorted(defines.items()):
        if name in _USER_DEFINES:
            value = 1  # a path is not valid GLSL
        directives.append(f"#define {name} {value}")
    return directives
