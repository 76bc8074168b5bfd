"""Compiling shaders: includes, variants, errors by file and line, and reloading."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import moderngl

from engine.assets.library import Library
from engine.assets.paths import locate
from engine.ecs.files import PathLike, read_text
from engine.ecs.watching import Sources
from engine.errors import EngineError
from engine.graphics.render.instances import GLSL
from engine.graphics.render.shader_files import SHADERS

Defines = Iterable[tuple[str, object]]
_INCLUDE = re.compile(r'\s*#include\s+(?:"([^"]+)"|(\w+))')
_LOG_LINE = re.compile(r"\b0[:(](\d+)\)?(?:\(\d+\))?\s*:?")  # Mesa, AMD and Apple write 0:12; NVIDIA, 0(12)
_UNITS = (
    "texture_map",
    "metallic_roughness_map",
    "normal_map",
    "occlusion_map",
    "emissive_map",
    "shadow_map",
    "skybox",
    "pose_shelf",
    "morph_shelf",
    "lamp_shelf",
    "lamp_shadow_map",
    "sky_light_map",
    "panorama",
    "occlusion_picture",
    "scene_depth",
)
UNITS = {name: unit for unit, name in enumerate(_UNITS)}


def built_in(name: str) -> Path:
    return SHADERS / name


class Program:
    """A linked program. Setting a uniform that the compiler dropped is harmless."""

    def __init__(self, gl: moderngl.Program) -> None:
        self.gl = gl
        self.uniforms: dict[str, Any] = {n: gl[n] for n in gl if isinstance(gl[n], moderngl.Uniform)}
        self.set(UNITS)
        self.bare = gl.ctx.vertex_array(gl, [])
        """For shaders that make up their vertices from gl_VertexID."""

    def set(self, values: Mapping[str, Any]) -> None:
        for name in values.keys() & self.uniforms.keys():
            try:
                self.uniforms[name].value = values[name]
            except Exception as error:  # moderngl passes on whatever `struct` raises
                raise EngineError(f"the uniform {name!r} can't take {values[name]!r}: {error}") from None

    def cover(self, **values: Any) -> None:
        """Draw the full-screen triangle."""
        self.set(values)
        self.bare.render(vertices=3)


class Programs:
    """Every program of one context, compiled when first used."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self.library = Library()

    def named(self, name: str, defines: Defines = (), vertex: str | None = None) -> Program:
        """The shader pair of a built-in pass."""
        key = (name, frozenset(defines), vertex)
        return self.library.get(
            key,
            lambda sources: self._link(
                built_in(f"{vertex or name}.vert"), built_in(f"{name}.frag"), dict(key[1]), sources
            ),
        )

    def from_files(self, vertex: PathLike, fragment: PathLike) -> Program:
        paths = os.path.abspath(vertex), os.path.abspath(fragment)
        return self.library.get(
            paths, lambda sources: self._link(locate(paths[0]), locate(paths[1]), {}, sources)
        )

    def _link(self, vertex: Path, fragment: Path, defines: dict[str, object], sources: Sources) -> Program:
        stages = {
            "vertex": _expand(vertex, defines, sources),
            "fragment": _expand(fragment, defines, sources),
        }
        try:
            texts = ["\n".join(text for text, _ in lines) + "\n" for lines in stages.values()]
            return Program(self._context.program(vertex_shader=texts[0], fragment_shader=texts[1]))
        except moderngl.Error as error:
            log = str(error)
            lines = stages["vertex" if "vertex_shader" in log else "fragment"]
            faults = [line for line in log.splitlines() if "error" in line.lower()] or [log]
            placed = [
                _LOG_LINE.sub(lambda m: f"{lines[min(int(m[1]), len(lines)) - 1][1]}:", f, 1) for f in faults
            ]
            own = [str(defines[name]) for name in ("USER_VERTEX", "USER_FRAGMENT") if name in defines]
            raise EngineError(
                f"the shader {' with '.join(own) or fragment} is wrong:\n" + "\n".join(placed[:6])
            ) from None


def _expand(
    path: Path, defines: dict[str, object], sources: Sources, inside: tuple[Path, ...] = ()
) -> list[tuple[str, str]]:
    """Each line of a shader and of what it includes, with the file and line that it came from."""
    if path in inside:
        raise EngineError(f"{path} includes itself")
    sources.add(path)
    lines = []
    for number, text in enumerate(read_text(path).splitlines(), 1):
        place = f"{path}:{number}"
        include = _INCLUDE.match(text)
        if not include:
            lines.append((text, place))
        elif include[2] == "INPUTS":
            lines += [(line, place) for line in GLSL.splitlines()]
        elif name := include[1] or defines.get(include[2]):
            lines += _expand(locate(str(name), path.parent), defines, sources, (*inside, path))
        if text.startswith("#version"):
            lines += [
                (f"#define {k} {1 if k.startswith('USER_') else v}", place)
                for k, v in sorted(defines.items())
            ]
    return lines
