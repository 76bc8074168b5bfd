"""FBX, OBJ, DirectX .x, PLY and STL files, through Assimp."""

import re
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import assimp_py
import numpy as np

from engine.assets.geometry import Geometry, creased_normals
from engine.assets.library import Sources
from engine.assets.material import Material
from engine.assets.model import Node, Part
from engine.assets.obj import tidy_obj
from engine.assets.paths import find_texture
from engine.assets.ply import check_ply
from engine.errors import EngineError, require
from engine.maths.colors import to_srgb

_FLAGS = assimp_py.Process_Triangulate | assimp_py.Process_GlobalScale | assimp_py.Process_FlipUVs
_MAPS = {
    "texture": assimp_py.TextureType_DIFFUSE,
    "normal_map": assimp_py.TextureType_NORMALS,
    "emissive_map": assimp_py.TextureType_EMISSIVE,
}
_EMBEDDED = (
    "Ecliptic can't read textures embedded in FBX; export as GLB, or with the textures beside the file"
)


def read_with_assimp(data: bytes, path: Path, sources: Sources) -> list[Node]:
    suffix = path.suffix.lower()
    if suffix == ".fbx":
        _check_fbx_version(data)
    elif suffix == ".ply":
        check_ply(data)
    elif suffix == ".stl" and data.isascii():
        require(b"endsolid" in data[-4096:].lower(), "the file is cut short: it has no endsolid")
    with tempfile.TemporaryDirectory() as folder:
        file = tidy_obj(data, path, sources, Path(folder)) if suffix == ".obj" else path
        try:
            scene: Any = assimp_py.import_file(str(file), _FLAGS)
        except UnicodeDecodeError:
            raise EngineError(
                "a name in it is not UTF-8; rename its objects and materials, or export as GLB"
            ) from None
        except ValueError:
            raise EngineError("it holds lines or points, or is cut short; export faces only") from None
        except (RuntimeError, MemoryError) as error:
            reason = str(error).replace(str(file), path.name).rpartition("': ")[2]
            raise EngineError(f"this file is damaged, cut short, or not {suffix} ({reason})") from None

    @cache
    def material(index: int, colored: bool) -> Material:
        return _material(scene.materials[index], path, colored, suffix == ".fbx" and b"Content" in data)

    parts: list[Part] = [(_geometry(m), material(m.material_index, bool(m.colors))) for m in scene.meshes]
    nodes: list[Node] = []
    waiting = [(scene.root_node, -1)]
    for node, parent in waiting:
        waiting += [(child, len(nodes)) for child in node.children]
        name = "" if parent < 0 and suffix != ".x" else node.name
        nodes.append(
            Node(name, parent, np.array(node.transformation).T, [parts[i] for i in node.mesh_indices])
        )
    return nodes


def _check_fbx_version(data: bytes) -> None:
    written = re.search(rb"FBXVersion:\s*(\d{4})\b", data[:4096])
    version = int(written[1]) if written else 7400
    if data.startswith(b"Kaydara FBX Binary") and len(data) >= 27:
        version = int.from_bytes(data[23:27], "little")
    require(
        version >= 7100,
        f"FBX {version} is too old to read; export it again as FBX 2011 (7100) or later, or as GLB",
    )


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


def _material(entry: dict[str, Any], path: Path, colored: bool, embeds: bool) -> Material:
    """A texture or vertex colours take the place of the diffuse colour, as in the tools that write them."""
    named = entry.get("TEXTURES", {})
    remedy = {"remedy": _EMBEDDED} if embeds else {}
    maps: dict[str, Any] = {
        name: find_texture(named[k][0], path, **remedy) for name, k in _MAPS.items() if named.get(k)
    }

    def color(key: str, default: float) -> Any:
        value = np.nan_to_num(np.resize(entry.get(key, default), 3)).clip(0, 1)
        return to_srgb(value) if path.suffix.lower() == ".fbx" else value  # FBX colours are linear

    base = (1, 1, 1) if colored or maps.get("texture") else color("COLOR_DIFFUSE", 0.8)
    opacity = float(entry.get("OPACITY", 1))
    return Material(
        (*base, opacity if 0 < opacity < 1 else 1),
        roughness=(2 / (max(0.0, float(entry.get("SHININESS", 0))) + 2)) ** 0.25,
        emissive="white" if maps.get("emissive_map") else color("COLOR_EMISSIVE", 0),
        double_sided=bool(entry.get("TWOSIDED")),
        **maps,
    )
