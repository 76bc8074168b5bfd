"""Ecliptic: a 3D game engine built as an entity component system.

Everything public is named here, or in `engine.maths`, `engine.systems`, `engine.plugin` or `engine.kernels`.
"""

import importlib
import os
from typing import TYPE_CHECKING

from engine.ecs.guards import importing

with importing():
    from engine import maths, systems
    from engine.app.app import App
    from engine.app.languages import Languages
    from engine.app.settings import Settings
    from engine.app.standard_plugins import package_of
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
    from engine.ecs.reflect.array_kinds import FloatArray, IntArray
    from engine.ecs.reflect.kinds import Angle, Color, Entity, File, Quat, Vec2, Vec3, Vec4
    from engine.ecs.scenery.scenery import Scenery
    from engine.ecs.spatial.queries import (
        Hits,
        box_cast,
        capsule_cast,
        overlap_box,
        overlap_sphere,
        raycast,
        raycast_many,
        sphere_cast,
    )
    from engine.ecs.spatial.solids import Hit
    from engine.ecs.transient import Transient
    from engine.ecs.world import World
    from engine.errors import EngineError, EngineWarning
    from engine.graphics.components.camera import Camera
    from engine.graphics.components.camera_layout import shown_players
    from engine.graphics.components.camera_switching import switch_camera
    from engine.graphics.components.cutaway import Cutaway
    from engine.graphics.components.daylight import Daylight
    from engine.graphics.components.environment import Environment, Fog, Panorama, Sky, Skybox
    from engine.graphics.components.gizmos import Gizmos
    from engine.graphics.components.hud import Bar, Picture, Text
    from engine.graphics.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
    from engine.graphics.components.mesh import Decal, Mesh, ShaderValues, Sprite, world_bounds
    from engine.graphics.components.particles import Emitter, Particles
    from engine.graphics.components.probes import LightProbes
    from engine.graphics.components.trails import Trail
    from engine.graphics.picking import pick
    from engine.graphics.quality import Quality
    from engine.graphics.render.custom import RenderFrame
    from engine.graphics.render.sources.draws import Draws
    from engine.graphics.render.stats import Stats
    from engine.graphics.text.styled import Span, StyledText
    from engine.graphics.view import View, camera_view
    from engine.languages.phrases import tr
    from engine.persistence.replay.snapshot import Snapshot
    from engine.persistence.saves.migration import Migration
    from engine.persistence.saves.slots import SavedGame, Saves
    from engine.persistence.saves.transient import GameLoaded
    from engine.platform.display import Display

if TYPE_CHECKING:
    from engine.app.states import OnlyIn
    from engine.features.animation import (
        AnimationLayer,
        Animator,
        ClipEnded,
        ClipMarker,
        FeetOnGround,
        JointTurn,
        PoseOverride,
        Reach,
        SkeletonPose,
        Socket,
        node_matrix,
        skeleton_pose,
    )
    from engine.features.audio import Audio, Listener, Sound, play_sound
    from engine.features.camera import Boom, Follow, FreeLook, LookAt, Shake, Turntable
    from engine.features.controllers import FirstPerson, ThirdPerson
    from engine.features.cutscenes import Cutscene, CutsceneEnded, Step, current_cutscene
    from engine.features.fade import fade_to
    from engine.features.movement import Controllable, Orbit
    from engine.features.navigation import (
        Agent,
        Navigation,
        NavigationArea,
        NavigationLink,
        Obstacle,
        bake_navigation,
        draw_navigation,
        find_path,
        is_walk_clear,
        nearest_walkable,
        random_walkable,
    )
    from engine.features.net import Net, NetStats
    from engine.features.physics import (
        Character,
        Collider,
        ContactBegan,
        ContactEnded,
        Joint,
        JointBroke,
        Physics,
        RigidBody,
        Vehicle,
        Wheel,
        draw_colliders,
    )
    from engine.features.ragdoll import Ragdoll, RagdollLimb
    from engine.features.splines import (
        Fence,
        FollowSpline,
        Road,
        Spline,
        spline_direction,
        spline_length,
        spline_nearest,
        spline_point,
    )
    from engine.features.terrain import Scatter, Terrain, TerrainPaint, scatter_matrices, terrain_height
    from engine.features.tiles import TilePiece, Tiles
    from engine.features.tween import skip_tweens, tween
    from engine.features.ui import (
        Area,
        ItemStack,
        ItemType,
        Screens,
        SlotMove,
        SlotsState,
        Theme,
        Ui,
        WidgetState,
    )
    from engine.persistence.scenes.load import spawn_prefab
else:

    def __getattr__(name: str) -> object:
        """Import a feature when one of its names is first asked for, and likewise the reader of scenes."""
        if name not in __all__:
            raise AttributeError(f"module 'engine' has no attribute {name!r}")
        package = "engine.persistence.scenes.load" if name == "spawn_prefab" else package_of(name)
        globals()[name] = getattr(importlib.import_module(package), name)
        return globals()[name]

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
    "Area",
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
    "Cutaway",
    "Cutscene",
    "CutsceneEnded",
    "Daylight",
    "Decal",
    "DirectionalLight",
    "Display",
    "Draws",
    "Emitter",
    "EngineError",
    "EngineWarning",
    "Entity",
    "Environment",
    "FeetOnGround",
    "Fence",
    "File",
    "FirstPerson",
    "FloatArray",
    "Fog",
    "Follow",
    "FollowSpline",
    "FreeLook",
    "GameLoaded",
    "Geometry",
    "Gizmos",
    "Hit",
    "Hits",
    "Input",
    "IntArray",
    "ItemStack",
    "ItemType",
    "Joint",
    "JointBroke",
    "JointTurn",
    "Languages",
    "LightProbes",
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
    "Net",
    "NetStats",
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
    "PoseOverride",
    "Quality",
    "Quat",
    "Ragdoll",
    "RagdollLimb",
    "Random",
    "Reach",
    "RenderFrame",
    "RenderTexture",
    "RigidBody",
    "Road",
    "SavedGame",
    "Saves",
    "Scatter",
    "Scenery",
    "Screens",
    "Settings",
    "ShaderValues",
    "Shake",
    "SkeletonPose",
    "Sky",
    "Skybox",
    "SlotMove",
    "SlotsState",
    "Snapshot",
    "Socket",
    "Sound",
    "Span",
    "Spline",
    "SpotLight",
    "Sprite",
    "Stats",
    "Step",
    "StyledText",
    "Terrain",
    "TerrainPaint",
    "Text",
    "Texture",
    "Theme",
    "ThirdPerson",
    "TilePiece",
    "Tiles",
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
    "WidgetState",
    "World",
    "bake_navigation",
    "box_cast",
    "camera_view",
    "capsule_cast",
    "current_cutscene",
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
    "scatter_matrices",
    "shown_players",
    "skeleton_pose",
    "skip_tweens",
    "spawn_prefab",
    "sphere_cast",
    "spline_direction",
    "spline_length",
    "spline_nearest",
    "spline_point",
    "switch_camera",
    "systems",
    "terrain_height",
    "tr",
    "tween",
    "world_bounds",
]
