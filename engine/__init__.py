"""Ecliptic: a 3D game engine built as an entity component system.

Everything public is named here, or in `engine.maths`, `engine.systems` or `engine.plugin`.
"""

import os
from typing import TYPE_CHECKING, Any

from engine import maths, systems
from engine.animation.animator import AnimationLayer, Animator, ClipEnded, ClipMarker
from engine.animation.queries import node_matrix
from engine.animation.sockets import Socket
from engine.animation.turning import JointTurn
from engine.app.app import App
from engine.assets.geometry import Geometry
from engine.assets.loading import load_model
from engine.assets.material import Material
from engine.assets.model import Model, ModelFile
from engine.assets.texture import RenderTexture, Texture
from engine.audio.sound import Audio, Listener, Sound, play_sound
from engine.camera.boom import Boom
from engine.camera.camera import Camera, switch_camera
from engine.camera.follow import Follow
from engine.camera.free_look import FreeLook
from engine.camera.look_at import LookAt
from engine.camera.picking import pick
from engine.camera.shake import Shake
from engine.camera.turntable import Turntable
from engine.camera.view import View, camera_view
from engine.compiled.commands import Commands
from engine.compiled.others import Others
from engine.compiled.random import Random
from engine.controllers.people import FirstPerson, ThirdPerson
from engine.core.clock import Clock
from engine.core.columns import Columns
from engine.core.component import ColumnComponent
from engine.core.transient import Transient
from engine.errors import EngineError, EngineWarning
from engine.flow.fading import fade_to
from engine.flow.states import OnlyIn
from engine.flow.tweens import tween
from engine.input.input import Input
from engine.input.reading import PlayerInput
from engine.motion.controllable import Controllable
from engine.motion.orbit import Orbit
from engine.navigation.baking import bake_navigation
from engine.navigation.components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from engine.navigation.debug import draw_navigation
from engine.navigation.queries import find_path, is_walk_clear, nearest_walkable, random_walkable
from engine.physics.components import Character, Collider, ContactBegan, ContactEnded, Physics, RigidBody
from engine.physics.debug import draw_colliders
from engine.physics.joint import Joint, JointBroke
from engine.physics.queries import (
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
from engine.physics.vehicle import Vehicle, Wheel
from engine.reflect.kinds import Angle, Color, Entity, File, Quat, Vec2, Vec3, Vec4
from engine.render.custom import RenderFrame
from engine.render.sources.draws import Draws
from engine.render.stats import Stats
from engine.replay.saves.migration import Migration
from engine.replay.saves.trimming import GameLoaded
from engine.replay.slots import SavedGame, Saves
from engine.replay.snapshot import Snapshot
from engine.terrain.relief import terrain_height
from engine.terrain.terrain import Terrain, TerrainPaint
from engine.transform.transform import Transform
from engine.transform.world import World
from engine.ui.ready import Screens
from engine.ui.settings import Settings
from engine.ui.theme import Theme
from engine.ui.widgets import Ui
from engine.visuals.environment import Environment, Fog, Panorama, Sky, Skybox
from engine.visuals.gizmos import Gizmos
from engine.visuals.hud import Bar, Picture, Text
from engine.visuals.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.visuals.mesh import Decal, Mesh, ShaderValues, Sprite, world_bounds
from engine.visuals.particles import Emitter, Particles
from engine.visuals.quality import Quality
from engine.visuals.trails import Trail
from engine.window.display import Display

if TYPE_CHECKING:
    from engine.scene.load import spawn_prefab
else:

    def __getattr__(name: str) -> Any:
        """A game with no scene files doesn't import their reader."""
        if name != "spawn_prefab":
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        from engine.scene.load import spawn_prefab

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
