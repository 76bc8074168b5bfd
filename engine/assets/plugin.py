"""Letting saves hold assets."""

from engine.assets.geometry import Geometry
from engine.assets.material import Material
from engine.assets.model import ModelFile
from engine.assets.texture import RenderTexture, Texture
from engine.ecs.extensions import declare
from engine.ecs.world import World


def install_assets(world: World) -> None:
    declare(world, Geometry, Texture, RenderTexture, Material, ModelFile, component=False)
