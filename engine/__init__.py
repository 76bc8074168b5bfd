"""Ecliptic: a 3D game engine built as an entity component system.

Everything public is named here, or in `engine.maths`, `engine.systems` or `engine.plugin`.
"""

import os
from typing import TYPE_CHECKING, Any

from engine import maths, systems
from engine.app.app import App
from engine.assets.geometry import Geometry
from engine.assets.loading import load_model
from engine.assets.material import Material
from engine.assets.model import Model, ModelFile
from engine.assets.texture import RenderTexture, Texture
from engine.ecs.clock import Clock
from engine.ecs.columns import Columns
from engine.ecs.component import ColumnComponent
from engine.ecs.each.commands import Commands
from engine.ecs.each.others import Others
from engine.ecs.each.random import Random
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.input import Input
from engine.ecs.input.reading import PlayerInput
from engine.ecs.reflect.kinds import Angle, Color, Entity, File, Quat, Vec2, Vec3, Vec4
from engine.ecs.transient import Transient
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning
from engine.features.animation.animator import AnimationLayer, Animator, ClipEnded, ClipMarker
from engine.features.animation.queries import node_matrix
from engine.features.animation.sockets import Socket
from engine.features.animation.turning import JointTurn
from engine.features.audio.sound import Audio, Listener, Sound, play_sound
from engine.features.camera.boom import Boom
from engine.features.camera.follow import Follow
from engine.features.camera.free_look import FreeLook
from engine.features.camera.look_at import LookAt
from engine.features.camera.picking import pick
from engine.features.camera.shake import Shake
from engine.features.camera.turntable import Turntable
from engine.features.controllers.people import FirstPerson, ThirdPerson
from engine.features.movement.controllable import Controllable
from engine.features.movement.orbit import Orbit
from engine.features.navigation.baker import bake_navigation
from engine.features.navigation.components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from engine.features.navigation.debug import draw_navigation
from engine.features.navigation.queries import find_path, is_walk_clear, nearest_walkable, random_walkable
from engine.features.physics.components import (
    Character,
    Collider,
    ContactBegan,
    ContactEnded,
    Physics,
    RigidBody,
)
from engine.features.physics.debug import draw_colliders
from engine.features.physics.joint import Joint, JointBroke
from engine.features.physics.queries import (
    Hit,
    Hits,
    box_cast,
    capsule_cast,
    overlap_box,
    overlap_sphere,
    raycast,
    raycast_many,
    sphere_cast,
)
from engine.features.physics.vehicle import Vehicle, Wheel
from engine.features.states.fading import fade_to
from engine.features.states.states import OnlyIn
from engine.features.terrain.heightfield import terrain_height
from engine.features.terrain.terrain import Terrain, TerrainPaint
from engine.features.tween.tweens import tween
from engine.features.ui.settings import Settings
from engine.features.ui.standard_screens import Screens
from engine.features.ui.theme import Theme
from engine.features.ui.widgets import Ui
from engine.graphics.components.camera import Camera, switch_camera
from engine.graphics.components.environment import Environment, Fog, Panorama, Sky, Skybox
from engine.graphics.components.gizmos import Gizmos
from engine.graphics.components.hud import Bar, Picture, Text
from engine.graphics.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.graphics.components.mesh import Decal, Mesh, ShaderValues, Sprite, world_bounds
from engine.graphics.components.particles import Emitter, Particles
from engine.graphics.components.trails import Trail
from engine.graphics.quality import Quality
from engine.graphics.render.custom import RenderFrame
from engine.graphics.render.sources.draws import Draws
from engine.graphics.render.stats import Stats
from engine.graphics.view import View, camera_view
from engine.persistence.replay.slots import SavedGame, Saves
from engine.persistence.replay.snapshot import Snapshot
from engine.persistence.saves.migration import Migration
from engine.persistence.saves.transient import GameLoaded
from engine.platform.display import Display

if TYPE_CHECKING:
    from engine.persistence.scenes.load import spawn_prefab
else:

    def __getattr__(name: str) -> Any:
        """A game with no scene files doesn't import their reader."""
        if name != "spawn_prefab":
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        from engine.persistence.scenes.load import spawn_prefab

        return spawn_prefab

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # pygame is imported later, if at all

__all__ = [
    "Agent",
    "AmbientLight",
    "Angle",
    "AnimationLayer",
    "Animator",
    "App",
    "Audio",
    "Bar",
    "Boom",
    "Camera",
    "Character",
    "ClipEnded",
    "ClipMarker",
    "Clock",
    "Collider",
    "Color",
    "ColumnComponent",
    "Columns",
    "Commands",
    "ContactBegan",
    "ContactEnded",
    "Controllable",
    "Decal",
    "DirectionalLight",
    "Display",
    "Draws",
    "Emitter",
    "EngineError",
    "EngineWarning",
    "Entity",
    "Environment",
    "File",
    "FirstPerson",
    "Fog",
    "Follow",
    "FreeLook",
    "GameLoaded",
    "Geometry",
    "Gizmos",
    "Hit",
    "Hits",
    "Input",
    "Joint",
    "JointBroke",
    "JointTurn",
    "Listener",
    "LookAt",
    "Material",
    "Mesh",
    "Migration",
    "Model",
    "ModelFile",
    "Navigation",
    "NavigationArea",
    "NavigationLink",
    "Obstacle",
    "OnlyIn",
    "Orbit",
    "Others",
    "Panorama",
    "Particles",
    "Physics",
    "Picture",
    "PlayerInput",
    "PointLight",
    "Quality",
    "Quat",
    "Random",
    "RenderFrame",
    "RenderTexture",
    "RigidBody",
    "SavedGame",
    "Saves",
    "Screens",
    "Settings",
    "ShaderValues",
    "Shake",
    "Sky",
    "Skybox",
    "Snapshot",
    "Socket",
    "Sound",
    "SpotLight",
    "Sprite",
    "Stats",
    "Terrain",
    "TerrainPaint",
    "Text",
    "Texture",
    "Theme",
    "ThirdPerson",
    "Trail",
    "Transform",
    "Transient",
    "Turntable",
    "Ui",
    "Vec2",
    "Vec3",
    "Vec4",
    "Vehicle",
    "View",
    "Wheel",
    "World",
    "bake_navigation",
    "box_cast",
    "camera_view",
    "capsule_cast",
    "draw_colliders",
    "draw_navigation",
    "fade_to",
    "find_path",
    "is_walk_clear",
    "load_model",
    "maths",
    "nearest_walkable",
    "node_matrix",
    "overlap_box",
    "overlap_sphere",
    "pick",
    "play_sound",
    "random_walkable",
    "raycast",
    "raycast_many",
    "spawn_prefab",
    "sphere_cast",
    "switch_camera",
    "systems",
    "terrain_height",
    "tween",
    "world_bounds",
]
