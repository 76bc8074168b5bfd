"""Letting saves hold assets."""

from engine.assets.geometry import Geometry
from engine.assets.material import Material
from engine.assets.model import ModelFile
from engine.assets.texture import RenderTexture, Texture
from engine.ecs.extensions import Host, declare


def install(app: Host) -> None:
    declare(app.world, Geometry, Texture, RenderTexture, Material, ModelFile, component=False)
