"""Reading FBX, COLLADA, OBJ, DirectX .x, PLY and STL files through Assimp.

Assimp refuses or misreads much that exporters write. So it is given a tidied copy of the file, in a
temporary folder. The modules named for the formats do the tidying.
"""

import re
import struct
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import assimp_py
import numpy as np

from engine.assets.formats.assimp_rigs import READS_RIGS, AssimpObject, read_clips, with_skin
from engine.assets.formats.collada import tidy_collada
from engine.assets.formats.fbx import FbxFile
from engine.assets.formats.obj import tidy_obj
from engine.assets.formats.placeholder import PLACEHOLDER
from engine.assets.formats.ply import tidy_ply
from engine.assets.geometry import Geometry, creased_normals
from engine.assets.material import Image, Material
from engine.assets.nodes import ModelContents, ModelNode, Part
from engine.assets.paths import locate_or_warn
from engine.assets.texture import decode_image
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths import functions
from engine.maths.colors import to_srgb
from engine.maths.vec import Array

_IMPORT_FLAGS = assimp_py.Process_Triangulate | assimp_py.Process_GlobalScale | assimp_py.Process_FlipUVs
_RIGS_NEED_NEWER_PYTHON = (
    "its skins and clips need Python 3.12 or later, with assimp-py 1.2; on this Python, export it as GLB"
)
_RIG_KEYWORDS = (b"<skin", b"<channel", b"SkinWeights")
"""What a COLLADA or .x file contains if it has skins or clips."""
_SIGNS_OF_DAMAGE = (LookupError, ValueError, StopIteration, RecursionError, struct.error, zlib.error)
"""What tidying raises on the way through a damaged file."""
_EMPTY_STL_SOLID = re.compile(rb"^[ \t]*solid\b[^\n]*\n\s*endsolid\b[^\n]*\n?", re.MULTILINE)


def read_with_assimp(data: bytes, path: Path, sources: Sources) -> ModelContents:
    """The contents of a file, from its bytes. Other files that it needs are noted in `sources`."""
    scene, fbx = _import_tidied(data, path, sources)
    materials = _AssimpMaterials(scene, path, fbx)
    parts = []
    for mesh in scene.meshes:
        geometry = _read_geometry(mesh)
        parts.append((geometry, materials.material(mesh.material_index, bool(mesh.colors))))
    tree = _breadth_first(scene.root_node)
    nodes = _read_nodes(tree, parts, keeps_root_name=path.suffix.lower() == ".x")
    if fbx:
        nodes = fbx.without_inherited_scales(nodes)

    if not READS_RIGS:
        has_rig = fbx.has_rig if fbx else any(keyword in data for keyword in _RIG_KEYWORDS)
        return ModelContents(nodes, animation_error=_RIGS_NEED_NEWER_PYTHON if has_rig else "")
    node_indices: dict[str, int] = {}
    for index, (assimp_node, _) in enumerate(tree):
        node_indices.setdefault(assimp_node.name, index)
    for index, (assimp_node, _) in enumerate(tree):
        meshes = [scene.meshes[mesh_index] for mesh_index in assimp_node.mesh_indices]
        nodes[index] = with_skin(nodes[index], meshes, node_indices)
    stated_seconds = fbx.clip_seconds() if fbx else {}
    return ModelContents(nodes, read_clips(scene, node_indices, stated_seconds))


def _import_tidied(data: bytes, path: Path, sources: Sources) -> tuple[AssimpObject, FbxFile | None]:
    """Assimp's scene for a file. An FBX file is returned too, since it holds more than Assimp reports."""
    suffix = path.suffix.lower()
    fbx = None
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"model{suffix}")
        try:
            if suffix == ".fbx":
                fbx = FbxFile(data)
                data = fbx.tidied
            elif suffix == ".obj":
                data = tidy_obj(data, path, sources, Path(folder))
            elif suffix == ".dae":
                data = tidy_collada(data)
            elif suffix == ".ply":
                data = tidy_ply(data.lstrip())
            elif suffix == ".stl" and data.isascii():
                data = _tidy_text_stl(data)
        except _SIGNS_OF_DAMAGE as error:
            raise EngineError(f"this file is damaged, cut short, or not {suffix} ({error})") from None
        copy.write_bytes(data)
        return _import_scene(copy, path.name), fbx


def _tidy_text_stl(data: bytes) -> bytes:
    """The file without its empty solids."""
    require(b"endsolid" in data[-4096:].lower(), "the file is cut short: it has no endsolid")
    data = _EMPTY_STL_SOLID.sub(b"", data).strip()
    require(data, "it holds no triangles")
    return data


def _import_scene(copy: Path, original_name: str) -> AssimpObject:
    try:
        return assimp_py.import_file(str(copy), _IMPORT_FLAGS)
    except UnicodeDecodeError:
        advice = "rename its objects and materials, or export as GLB"
        raise EngineError(f"a name in it is not UTF-8; {advice}") from None
    except ValueError:
        raise EngineError("it holds lines or points, or is cut short; export faces only") from None
    except (RuntimeError, MemoryError) as error:
        reason = str(error).replace(str(copy), original_name).rpartition("': ")[2]
        raise EngineError(f"this file is damaged, cut short, or not {copy.suffix} ({reason})") from None


def _breadth_first(root: AssimpObject) -> list[tuple[AssimpObject, int]]:
    """Each of Assimp's nodes but the placeholder, with its parent's index in this list."""
    tree = [(root, -1)]
    for index, (node, _) in enumerate(tree):  # The list grows as it is walked.
        tree += [(child, index) for child in node.children if child.name != PLACEHOLDER]
    return tree


def _read_nodes(
    tree: list[tuple[AssimpObject, int]], parts: list[Part], *, keeps_root_name: bool
) -> list[ModelNode]:
    """Only in a .x file is the root the author's own. In the others, Assimp makes it and its name up."""
    nodes = []
    for node, parent in tree:
        name = node.name if parent >= 0 or keeps_root_name else ""
        matrix = np.array(node.transformation).T  # Assimp's matrices multiply column vectors.
        nodes.append(ModelNode(name, parent, matrix, [parts[index] for index in node.mesh_indices]))
    return nodes


def _read_geometry(mesh: AssimpObject) -> Geometry:
    def vertex_rows(values: AssimpObject) -> Array:
        numbers: Array = np.nan_to_num(np.asarray(values))
        return numbers.reshape(mesh.num_vertices, -1)

    require(mesh.indices and mesh.num_vertices, "it holds no triangles")
    positions = np.asarray(mesh.vertices).reshape(-1, 3)
    normals = vertex_rows(mesh.normals) if mesh.normals else np.zeros((mesh.num_vertices, 3))
    colors = vertex_rows(mesh.colors[0]).clip(0, 1) if mesh.colors else None
    uvs = None
    if mesh.texcoords:
        # A vertex may have one, two or three of them.
        uvs = np.pad(vertex_rows(mesh.texcoords[0]), ((0, 0), (0, 1)))[:, :2]
    geometry = Geometry(positions, np.asarray(mesh.indices), normals, uvs, colors)
    if normals.any(axis=1).all():
        return geometry
    return creased_normals(geometry)


class _AssimpMaterials:
    """Converts each of a scene's materials, and finds each of its images, once."""

    def __init__(self, scene: AssimpObject, path: Path, fbx: FbxFile | None) -> None:
        self._entries = scene.materials
        self._path = path
        self._fbx = fbx
        self._image = cache(self._find_image)
        self.material = cache(self._convert)

    def _convert(self, index: int, has_vertex_colors: bool) -> Material:
        """A texture or vertex colors replace the diffuse color, as they do in the tools that write them."""
        entry = self._entries[index]
        texture = self._map(entry, assimp_py.TextureType_DIFFUSE)
        normal_map = self._map(entry, assimp_py.TextureType_NORMALS)
        emissive_map = self._map(entry, assimp_py.TextureType_EMISSIVE)
        diffuse = np.ones(3)
        if not has_vertex_colors and not texture:
            diffuse = self._color(entry, "COLOR_DIFFUSE", 0.8)
        opacity = float(entry.get("OPACITY", 1))
        if not 0 < opacity < 1:
            opacity = 1
        shininess = max(0.0, float(entry.get("SHININESS", 0)))
        return Material(
            (*diffuse, opacity),
            texture=texture,
            # This is the usual match between a Blinn-Phong exponent and a microfacet roughness.
            roughness=functions.pow(2 / (shininess + 2), 0.25),
            normal_map=normal_map,
            emissive="white" if emissive_map else self._color(entry, "COLOR_EMISSIVE", 0),
            emissive_map=emissive_map,
            double_sided=bool(entry.get("TWOSIDED")),
        )

    def _color(self, entry: AssimpObject, key: str, default_grey: float) -> Array:
        """One of a material's colors in sRGB. Only FBX stores them as linear light."""
        color: Array = np.nan_to_num(np.resize(entry.get(key, default_grey), 3)).clip(0, 1)
        return to_srgb(color) if self._fbx else color

    def _map(self, entry: AssimpObject, texture_type: int) -> Image | None:
        names = entry.get("TEXTURES", {}).get(texture_type)
        return self._image(names[0]) if names else None

    def _find_image(self, name: str) -> Image | None:
        embedded = self._fbx.embedded_image(name) if self._fbx else None
        if embedded:
            # If it can't be decoded, as a TIFF can't, there may still be a file beside the model.
            with suppress(EngineError):
                return decode_image(embedded, name)
        return locate_or_warn("texture", name, self._path)
