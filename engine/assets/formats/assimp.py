"""FBX, COLLADA, OBJ, DirectX .x, PLY and STL files, through Assimp."""

import re
import struct
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from engine.assets.formats.assimp_rigs import READS_RIGS, attach_bones, read_clips
from engine.assets.formats.collada import tidy_collada
from engine.assets.formats.fbx import Fbx, image_key
from engine.assets.formats.obj import tidy_obj
from engine.assets.formats.ply import tidy_ply
from engine.assets.geometry import Geometry, creased_normals
from engine.assets.material import Image, Material
from engine.assets.nodes import PROP, ModelContents, ModelNode
from engine.assets.paths import find_texture
from engine.assets.texture import decode_image
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths import functions
from engine.maths.colors import to_srgb

_FLAGS = assimp_py.Process_Triangulate | assimp_py.Process_GlobalScale | assimp_py.Process_FlipUVs
_MAPS = {
    "texture": assimp_py.TextureType_DIFFUSE,
    "normal_map": assimp_py.TextureType_NORMALS,
    "emissive_map": assimp_py.TextureType_EMISSIVE,
}
_UNREAD = (
    "its skins and clips need Python 3.12 or later, with assimp-py 1.2; on this Python, export it as GLB"
)
_EMPTY_SOLID = re.compile(rb"^[ \t]*solid\b[^\n]*\n\s*endsolid\b[^\n]*\n?", re.MULTILINE)


def read_with_assimp(data: bytes, path: Path, sources: Sources) -> ModelContents:
    suffix = path.suffix.lower()
    with tempfile.TemporaryDirectory() as folder:
        try:
            fbx = Fbx(data) if suffix == ".fbx" else None
            file = Path(folder, f"model{suffix}")
            if suffix == ".obj":
                tidy_obj(data, path, sources, Path(folder))
            else:
                file.write_bytes(fbx.tidy if fbx else _tidy(data, suffix))
        except (LookupError, ValueError, StopIteration, RecursionError, struct.error, zlib.error) as error:
            raise EngineError(f"this file is damaged, cut short, or not {suffix} ({error})") from None
        scene = _import(file, path.name)

    @cache
    def image(name: str) -> Image | None:
        if fbx and image_key(name) in fbx.images:
            with suppress(EngineError):  # such as a TIFF, for which there may be a file beside it
                return decode_image(fbx.images[image_key(name)], name)
        return find_texture(name, path)

    @cache
    def material(index: int, colored: bool) -> Material:
        return _material(scene.materials[index], image, colored, linear=bool(fbx))

    parts = [(_geometry(m), material(m.material_index, bool(m.colors))) for m in scene.meshes]
    nodes: list[ModelNode] = []
    waiting = [(scene.root_node, -1)]
    for node, parent in waiting:
        waiting += [(child, len(nodes)) for child in node.children if child.name != PROP]
        name = "" if parent < 0 and suffix != ".x" else node.name
        nodes.append(
            ModelNode(name, parent, np.array(node.transformation).T, [parts[i] for i in node.mesh_indices])
        )
    if fbx:
        fbx.undo_scales(nodes)
    if not READS_RIGS:
        moves = fbx.moves if fbx else b"<skin" in data or b"<channel" in data or b"SkinWeights" in data
        return ModelContents(nodes, animation_error=_UNREAD * moves)
    places = {node.name: index for index, (node, _) in reversed([*enumerate(waiting)])}
    for node, (own, _) in zip(nodes, waiting, strict=True):
        attach_bones(node, [scene.meshes[i] for i in own.mesh_indices], places)
    return ModelContents(nodes, read_clips(scene, places, fbx.spans() if fbx else {}))


def _tidy(data: bytes, suffix: str) -> bytes:
    if suffix == ".ply":
        return tidy_ply(data.lstrip())
    if suffix == ".stl" and data.isascii():
        require(b"endsolid" in data[-4096:].lower(), "the file is cut short: it has no endsolid")
        require(data := _EMPTY_SOLID.sub(b"", data).strip(), "it holds no triangles")
    return tidy_collada(data) if suffix == ".dae" else data


def _import(file: Path, name: str) -> Any:
    try:
        return assimp_py.import_file(str(file), _FLAGS)
    except UnicodeDecodeError:
        raise EngineError(
            "a name in it is not UTF-8; rename its objects and materials, or export as GLB"
        ) from None
    except ValueError:
        raise EngineError("it holds lines or points, or is cut short; export faces only") from None
    except (RuntimeError, MemoryError) as error:
        reason = str(error).replace(str(file), name).rpartition("': ")[2]
        raise EngineError(f"this file is damaged, cut short, or not {file.suffix} ({reason})") from None


def _geometry(mesh: Any) -> Geometry:
    def column(values: Any) -> Any:
        return np.nan_to_num(np.asarray(values)).reshape(mesh.num_vertices, -1)

    require(mesh.indices and mesh.num_vertices, "it holds no triangles")
    uvs = column(mesh.texcoords[0]) if mesh.texcoords else None
    normals = column(mesh.normals) if mesh.normals else np.zeros((mesh.num_vertices, 3))
    geometry = Geometry(
        np.asarray(mesh.vertices).reshape(-1, 3),
        np.asarray(mesh.indices),
        normals,
        None if uvs is None else np.pad(uvs, ((0, 0), (0, 1)))[:, :2],
        column(mesh.colors[0]).clip(0, 1) if mesh.colors else None,
    )
    return geometry if normals.any(axis=1).all() else creased_normals(geometry)


def _material(entry: dict[str, Any], image: Callable[[str], Any], colored: bool, *, linear: bool) -> Material:
    """A texture or vertex colours take the place of the diffuse colour, as in the tools that write them."""
    named = entry.get("TEXTURES", {})
    maps = {name: image(named[k][0]) for name, k in _MAPS.items() if named.get(k)}

    def color(key: str, default: float) -> Any:
        value = np.nan_to_num(np.resize(entry.get(key, default), 3)).clip(0, 1)
        return to_srgb(value) if linear else value

    base = (1, 1, 1) if colored or maps.get("texture") else color("COLOR_DIFFUSE", 0.8)
    opacity = float(entry.get("OPACITY", 1))
    return Material(
        (*base, opacity if 0 < opacity < 1 else 1),
        roughness=functions.pow(2 / (max(0.0, float(entry.get("SHININESS", 0))) + 2), 0.25),
        emissive="white" if maps.get("emissive_map") else color("COLOR_EMISSIVE", 0),
        double_sided=bool(entry.get("TWOSIDED")),
        **maps,
    )
