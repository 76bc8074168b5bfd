"""From a name or a path to a Model or a Texture."""

import copy
import os
from dataclasses import replace
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np

from engine.assets import primitives
from engine.assets.geometry import Geometry
from engine.assets.library import LIBRARY, MAX_ASSET_BYTES
from engine.assets.material import Image
from engine.assets.model import Model, ModelFile, model_of_geometry
from engine.assets.nodes import ModelContents, ModelNode, in_default_pose, with_basis
from engine.assets.paths import locate
from engine.assets.primitives import PRIMITIVES
from engine.assets.texture import Texture, decode_image
from engine.ecs.files import read_bytes
from engine.ecs.reflect.kinds import FilePath, Kind, file_path
from engine.ecs.watching import Sources
from engine.errors import EngineError, require, suggest
from engine.maths import linear
from engine.maths.coordinates import Axes, conversion_matrix

GLTF = (".gltf", ".glb", ".vrm")
SUFFIXES = (*GLTF, ".fbx", ".dae", ".obj", ".x", ".ply", ".stl")
NO_ASSIMP = "this format needs assimp-py, which has no wheels past Python 3.14; export the model as .glb"


def _model_name(value: Any) -> Any:
    if isinstance(value, str) and value.lower() in PRIMITIVES:
        return value.lower()
    if isinstance(value, Model):
        return value.source or value.nodes[0].parts[0][0]
    if isinstance(value, Geometry | ModelFile):
        return value
    if not isinstance(value, str | os.PathLike):
        raise EngineError(f"a model is a primitive's name, a path or a Geometry, not {value!r}")
    path = file_path(value)
    suffix = Path(path).suffix.lower()
    if not suffix:
        raise EngineError(f"no primitive is named {path!r}{suggest(path, PRIMITIVES)}")
    require(suffix in SUFFIXES, f"{path}: can't read {suffix} models; export one of {' '.join(SUFFIXES)}")
    return path


MODEL = Kind("model", _model_name, object, schema={"anyOf": [{"enum": list(PRIMITIVES)}, {"type": "string"}]})
ModelSource: TypeAlias = Annotated[str | os.PathLike[str] | Model, MODEL] | ModelFile | Geometry


def load_model(model: ModelSource, *, axes: Axes | None = None, unit: float | None = None) -> Model:
    """A model file, a primitive or a Geometry as a Model. A file is read once, until it changes.

    For a file that doesn't state them, `axes` and `unit` (0.01 for centimetres) say how it was written.
    """
    source = _model_name(model)
    settings: dict[str, Any] = {k: v for k, v in {"axes": axes, "unit": unit}.items() if v is not None}
    if isinstance(source, FilePath | ModelFile):
        file = replace(source if isinstance(source, ModelFile) else ModelFile(source), **settings)
        return _from_file(file, check=True)
    require(not settings, "axes and unit are for model files")
    return resolve_model(source)


def resolve_model(source: Any) -> Model:
    """The Model for the value of a `model` field, without a look at the disk once it is loaded."""
    if isinstance(source, Geometry):
        if "_model" not in vars(source):
            # A twin that shares the arrays, so that no cycle keeps the Geometry alive.
            vars(source)["_model"] = model_of_geometry(copy.copy(source), None)
        return vars(source)["_model"]  # type: ignore[no-any-return]
    if isinstance(source, ModelFile):
        return _from_file(source)
    if source in PRIMITIVES:
        return _primitive(source)
    key = _plain_key(os.path.abspath(source))
    return LIBRARY.get(key, lambda sources: _read(key, sources), owner=source)


@lru_cache(maxsize=256)
def _plain_key(path: str) -> ModelFile:
    return ModelFile(path)


def resolve_texture(image: Image, *, check: bool = False) -> Texture:
    if isinstance(image, Texture):
        return image
    path = os.path.abspath(str(image))

    def read(sources: Sources) -> Texture:
        found = locate(path)
        sources.add(found)
        return decode_image(read_bytes(found, MAX_ASSET_BYTES), found)

    return LIBRARY.get(("texture", path), read, check=check, owner=image)


@cache
def _primitive(name: str) -> Model:
    return model_of_geometry(PRIMITIVES[name](), name, primitives.stand_ins(name))


def _from_file(file: ModelFile, *, check: bool = False) -> Model:
    owner, file = file.file, replace(file, file=os.path.abspath(str(file.file)))
    key = replace(file, file=str(file.file), node=None)
    whole = LIBRARY.get(key, lambda sources: _read(key, sources), check=check, owner=owner)
    if file.node is None:
        return whole
    require(0 <= file.node < len(whole.nodes), f"{file.file} has no node {file.node}")
    cache_key = ("node", file.node)
    if cache_key not in whole.cache:
        node = whole.nodes[file.node]
        require(node.parts, f"node {file.node} of {file.file} holds no triangles")
        alone = ModelNode("", -1, np.eye(4), node.parts, node.instances)
        whole.cache[cache_key] = Model(ModelContents([alone]), file)
    model: Model = whole.cache[cache_key]
    return model


def files_of_model(path: Path) -> list[str]:
    """The model file, and every other that drawing it would read."""
    sources = Sources()
    model = _read(ModelFile(path), sources)
    materials = {piece.material for piece in model.pieces}
    textures = {value for each in materials for value in vars(each).values() if isinstance(value, FilePath)}
    return [*sources.paths, *sorted(textures)]


def _reader_of(suffix: str) -> Any:
    if suffix in GLTF:
        from engine.assets.formats.gltf import read_gltf

        return read_gltf
    require(find_spec("assimp_py"), NO_ASSIMP)
    from engine.assets.formats.assimp import read_with_assimp

    return read_with_assimp


def _read(file: ModelFile, sources: Sources) -> Model:
    path = locate(_model_name(file.file))
    sources.add(path)
    data = read_bytes(path, MAX_ASSET_BYTES)
    try:
        contents = _reader_of(path.suffix.lower())(data, path, sources)
        if file != ModelFile(file.file):
            basis = linear.matmul(conversion_matrix(file.axes), np.diag([file.unit] * 3 + [1.0]))
            contents = with_basis(contents, basis)
        return Model(
            in_default_pose(contents),
            copy.copy(file.file) if file == ModelFile(file.file) else replace(file, file=str(file.file)),
        )
    except EngineError as error:
        raise EngineError(f"{path}: {error}") from None
