"""Turning a name or a path into a Model or a Texture."""

import copy
import os
from dataclasses import replace
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.library import LIBRARY, MAX_ASSET_BYTES
from engine.assets.material import Image
from engine.assets.model import Model, ModelFile, model_of_geometry
from engine.assets.nodes import ModelContents, in_default_pose, with_basis
from engine.assets.paths import locate
from engine.assets.primitives import PRIMITIVES, levels_of_detail
from engine.assets.texture import Texture, decode_image
from engine.ecs.files import read_bytes
from engine.ecs.reflect.kinds import File, FilePath, Kind, file_path
from engine.ecs.watching import Sources
from engine.errors import EngineError, require, suggest
from engine.maths import linear
from engine.maths.coordinates import Axes, conversion_matrix

GLTF = (".gltf", ".glb", ".vrm")
"""The suffixes of the formats that the engine reads itself. Assimp reads the others."""
SUFFIXES = (*GLTF, ".fbx", ".dae", ".obj", ".x", ".ply", ".stl")
NO_ASSIMP = "this format needs assimp-py, which has no wheels past Python 3.14; export the model as .glb"

_DEFAULT_SETTINGS = (ModelFile.axes, ModelFile.unit)
_geometry_models: WeakKeyDictionary[Geometry, Model] = WeakKeyDictionary()


def _checked_source(value: object) -> File | ModelFile | Geometry:
    """What a `model` field stores for `value`: a primitive's name, a FilePath, a ModelFile or a Geometry."""
    if isinstance(value, str) and value.lower() in PRIMITIVES:
        return value.lower()
    if isinstance(value, Model):
        if value.source is not None:
            return value.source
        geometry, _ = value.nodes[0].parts[0]
        return geometry
    if isinstance(value, Geometry | ModelFile):
        return value
    if isinstance(value, str | os.PathLike):
        return _checked_path(value)
    raise EngineError(f"a model is a primitive's name, a path or a Geometry, not {value!r}")


def _checked_path(file: File) -> FilePath:
    """The path, which must have the suffix of a format that can be read."""
    path = file_path(file)
    suffix = _suffix_of(str(path))
    if not suffix:
        raise EngineError(f"no primitive is named {path!r}{suggest(path, PRIMITIVES)}")
    require(suffix in SUFFIXES, f"{path}: can't read {suffix} models; export one of {' '.join(SUFFIXES)}")
    return path


@lru_cache(maxsize=256)
def _suffix_of(path: str) -> str:
    """It takes plain text, since a FilePath would keep its assets alive in the cache."""
    return Path(path).suffix.lower()


_SCHEMA = {"anyOf": [{"enum": list(PRIMITIVES)}, {"type": "string"}]}
MODEL = Kind("model", _checked_source, object, schema=_SCHEMA)
"""The kind of a field that names a model."""
ModelSource: TypeAlias = Annotated[str | os.PathLike[str] | Model, MODEL] | ModelFile | Geometry
"""A field that holds a model: a primitive's name, a file's path, a ModelFile, a Model or a Geometry."""


def load_model(model: ModelSource, *, axes: Axes | None = None, unit: float | None = None) -> Model:
    """A model file, a primitive or a Geometry as a Model. A file is read once, until it changes.

    For a file that doesn't state them, `axes` and `unit` (0.01 for centimetres) say how it was written.
    """
    source = _checked_source(model)
    if isinstance(source, FilePath):
        source = ModelFile(source)
    if not isinstance(source, ModelFile):
        require(axes is None and unit is None, "axes and unit are for model files")
        return resolve_model(source)
    if axes is not None:
        source = replace(source, axes=axes)
    if unit is not None:
        source = replace(source, unit=unit)
    return _file_model(source, check=True)


def resolve_model(source: ModelSource) -> Model:
    """The Model for the value of a `model` field. Unlike `load_model`, it never checks for changed files."""
    if isinstance(source, FilePath):
        model: Model | None = LIBRARY.get_owned(source, _DEFAULT_SETTINGS)
        return model or _file_model(ModelFile(source))
    if isinstance(source, Geometry):
        return _geometry_model(source)
    if isinstance(source, ModelFile):
        return _file_model(source)
    if isinstance(source, Model):
        return source
    if source in PRIMITIVES:
        return _primitive_model(source)
    return _file_model(ModelFile(source))


def asset_reloads() -> int:
    """A number that rises whenever a file is loaded again. Until then, `resolve_model` keeps its answers."""
    return LIBRARY.version


def resolve_texture(image: Image, *, check: bool = False) -> Texture:
    """The Texture for the value of an image field. With `check`, a file that has changed is read again."""
    if isinstance(image, Texture):
        return image
    path = os.path.abspath(str(image))

    def read(sources: Sources) -> Texture:
        file = locate(path)
        sources.add(file)
        return decode_image(read_bytes(file, MAX_ASSET_BYTES), file)

    return LIBRARY.get(("texture", path), read, check=check, owner=image)


def files_of_model(path: Path) -> list[str]:
    """The model file, and every other that drawing it would read."""
    sources = Sources()
    model = _read_model(ModelFile(path), sources)
    textures: set[str] = set()
    for piece in model.pieces:
        textures.update(value for value in vars(piece.material).values() if isinstance(value, FilePath))
    return [*sources.paths, *sorted(textures)]


def _geometry_model(geometry: Geometry) -> Model:
    model = _geometry_models.get(geometry)
    if model is None:
        # The Model gets a shallow copy. If it held the Geometry itself, that key would never be freed.
        model = model_of_geometry(copy.copy(geometry), None)
        _geometry_models[geometry] = model
    return model


@cache
def _primitive_model(name: str) -> Model:
    return model_of_geometry(PRIMITIVES[name](), name, levels_of_detail(name))


def _file_model(file: ModelFile, *, check: bool = False) -> Model:
    """The Model of a whole file, or of the one node that `file.node` picks."""
    whole = _whole_model(file, check)
    if file.node is None:
        return whole
    path = os.path.abspath(str(file.file))
    require(0 <= file.node < len(whole.nodes), f"{path} has no node {file.node}")
    require(whole.nodes[file.node].parts, f"node {file.node} of {path} holds no triangles")
    return whole._node_model(file.node, replace(file, file=path))


def _whole_model(file: ModelFile, check: bool) -> Model:
    owner = file_path(file.file)
    settings = (file.axes, file.unit)
    model: Model | None = None if check else LIBRARY.get_owned(owner, settings)
    if model is None:
        # Going through `str` makes a new FilePath each time, as the key must not refer to an owner.
        key = replace(file, file=os.path.abspath(str(owner)), node=None)
        model = LIBRARY.get(key, lambda sources: _read_model(key, sources), check=check, owner=owner)
        LIBRARY.own(owner, settings, key)
    return model


def _read_model(file: ModelFile, sources: Sources) -> Model:
    """Read a model from the disk, and note in `sources` each file that it is made from."""
    path = locate(_checked_path(file.file))
    sources.add(path)
    data = read_bytes(path, MAX_ASSET_BYTES)
    try:
        contents = _read_contents(data, path, sources)
        # Components will hold the Model's source, so it too gets a FilePath that is not the key's.
        source: File | ModelFile
        if file == ModelFile(file.file):
            source = copy.copy(file.file)
        else:
            source = replace(file, file=str(file.file))
            scaling = np.diag([file.unit, file.unit, file.unit, 1.0])
            contents = with_basis(contents, linear.matmul(conversion_matrix(file.axes), scaling))
        return Model(in_default_pose(contents), source)
    except EngineError as error:
        raise EngineError(f"{path}: {error}") from None


def _read_contents(data: bytes, path: Path, sources: Sources) -> ModelContents:
    """Parse a file with the reader for its suffix. Readers are imported late, to keep the launch quick."""
    if path.suffix.lower() in GLTF:
        from engine.assets.formats.gltf import read_gltf

        return read_gltf(data, path, sources)
    require(find_spec("assimp_py"), NO_ASSIMP)
    from engine.assets.formats.assimp import read_with_assimp

    return read_with_assimp(data, path, sources)
