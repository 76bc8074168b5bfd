"""What a plugin may use, the engine's own features too. docs/plugins.md shows how.

A game needs none of these names. Those for array code are in `engine.kernels`.
"""

from engine.app.driver import TickControl, TickDriver, TickOutcome
from engine.app.hooks import AppHooks, add_hooks, is_replaying, player_changes
from engine.app.peer_codec import PeerCodec
from engine.app.plugins import Plugin
from engine.assets import primitives
from engine.assets.arrays import load_array, read_asset
from engine.assets.geometry import merge_geometries
from engine.assets.loading import MODEL, ModelSource, asset_reloads, resolve_model, resolve_texture
from engine.assets.material import Image
from engine.assets.model import Piece
from engine.assets.nodes import PIVOT, AnimationChannel, AnimationClip, ChannelPath, ModelNode, rest_matrices
from engine.assets.paths import locate
from engine.assets.skinned_mesh import MeshPose, SkinnedMesh, skinned_mesh
from engine.assets.skinning import MorphDeltas, Skin, SkinnedPart
from engine.assets.solid_shapes import SolidShapes, solid_shapes
from engine.assets.texture import TextureArray, open_image
from engine.compiler.runtime import not_compiled
from engine.ecs.changes import ChangeDetector
from engine.ecs.component import sibling_of
from engine.ecs.devices.bindings import Binding
from engine.ecs.devices.interceptor import Interceptor
from engine.ecs.devices.seat import ActionState, SeatInput
from engine.ecs.effect_gate import SpeculationHooks
from engine.ecs.effects import Effects, confirm_ticks, effects, speculating, tick_needing_final_run
from engine.ecs.extensions import (
    Timing,
    add_state,
    declare,
    describe,
    find_resource,
    is_repeating,
    mark_derived,
    on_add,
    on_assets_patched,
    on_remove,
    on_resource_reset,
    on_scene_reload,
    on_scene_save,
    remove_resource,
    service,
    timing,
)
from engine.ecs.guards import ForkGuard
from engine.ecs.hierarchy.interpolation import smoothing_correction
from engine.ecs.hierarchy.placement import (
    drawn_affine_of,
    drawn_positions,
    family_of,
    pin_drawn_poses,
    teleports_of,
    world_affine_of,
)
from engine.ecs.hierarchy.transform import Spatial, parent_affine
from engine.ecs.input.input import expect_bindings
from engine.ecs.input.mouse_look import MouseMode, mouse_turn
from engine.ecs.input.raw import RawInput
from engine.ecs.introspection import classes_in_use, field_kinds, have_component, storable
from engine.ecs.reflect.checks import Checked, check_fields
from engine.ecs.reflect.easing_names import EASINGS, Easing
from engine.ecs.reflect.field_values import FIELD_VALUES, FieldValues
from engine.ecs.reflect.kinds import NUMBER, VEC2, Kind, Scale, numbers_kind, rgba
from engine.ecs.reflect.shapes import immutable
from engine.ecs.registry import stored_name
from engine.ecs.spatial.bodies import (
    Bodies,
    Cylinders,
    Pedestrians,
    add_bodies,
    are_simulated,
    ask_to_walk,
    body_components,
    collider_bounds,
    follow_root_motion,
    have_colliders,
    hold,
    pedestrians,
)
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.spatial.layers import LAYERS, Layer, Layers, layer_set
from engine.ecs.spatial.queries import (
    all_clearings,
    all_heightfields,
    all_shells,
    clear_distance,
    reshaped_ground,
    scenery_triangles,
)
from engine.ecs.spatial.roles import add_movers, components_in_role, declare_role, have_role
from engine.ecs.spatial.solids import (
    FAR,
    Clearing,
    QueryFilter,
    QueryShape,
    Ray,
    Shell,
    Solids,
    StillShapes,
    Triangles,
    add_solids,
)
from engine.ecs.states import enter_state
from engine.ecs.storage.arrays import Layout
from engine.errors import OnlineRefusal, require, require_choice, suggest
from engine.graphics.canvas import Box, Canvas, Fonts, Rgba, anchored
from engine.graphics.canvas_layers import new_canvas, set_hud_font, show_canvas, veil_picture
from engine.graphics.components.batches import EntityBatches, ModelBatch, add_batches
from engine.graphics.components.deformers import add_deformer
from engine.graphics.components.hud import ALIGNS, ANCHORS, Align, Anchor
from engine.graphics.components.mesh import outline_of
from engine.graphics.render.sources.draws import add_draws
from engine.graphics.text.lines import Lines
from engine.graphics.text.styled import shown_text
from engine.platform.sound import SAMPLE_RATE, SoundOutput

__all__ = [
    "ALIGNS",
    "ANCHORS",
    "EASINGS",
    "FAR",
    "FIELD_VALUES",
    "LAYERS",
    "MODEL",
    "NUMBER",
    "PIVOT",
    "SAMPLE_RATE",
    "VEC2",
    "ActionState",
    "Align",
    "Anchor",
    "AnimationChannel",
    "AnimationClip",
    "AppHooks",
    "Binding",
    "Bodies",
    "Box",
    "Canvas",
    "ChangeDetector",
    "ChannelPath",
    "Checked",
    "Clearing",
    "Cylinders",
    "Easing",
    "Effects",
    "EntityBatches",
    "FieldValues",
    "Fonts",
    "ForkGuard",
    "Heightfield",
    "Image",
    "Interceptor",
    "Kind",
    "Layer",
    "Layers",
    "Layout",
    "Lines",
    "MeshPose",
    "ModelBatch",
    "ModelNode",
    "ModelSource",
    "MorphDeltas",
    "MouseMode",
    "OnlineRefusal",
    "Pedestrians",
    "PeerCodec",
    "Piece",
    "Plugin",
    "QueryFilter",
    "QueryShape",
    "RawInput",
    "Ray",
    "Rgba",
    "Scale",
    "SeatInput",
    "Shell",
    "Skin",
    "SkinnedMesh",
    "SkinnedPart",
    "SolidShapes",
    "Solids",
    "SoundOutput",
    "Spatial",
    "SpeculationHooks",
    "StillShapes",
    "TextureArray",
    "TickControl",
    "TickDriver",
    "TickOutcome",
    "Timing",
    "Triangles",
    "add_batches",
    "add_bodies",
    "add_deformer",
    "add_draws",
    "add_hooks",
    "add_movers",
    "add_solids",
    "add_state",
    "all_clearings",
    "all_heightfields",
    "all_shells",
    "anchored",
    "are_simulated",
    "ask_to_walk",
    "asset_reloads",
    "body_components",
    "check_fields",
    "classes_in_use",
    "clear_distance",
    "collider_bounds",
    "components_in_role",
    "confirm_ticks",
    "declare",
    "declare_role",
    "describe",
    "drawn_affine_of",
    "drawn_positions",
    "effects",
    "enter_state",
    "expect_bindings",
    "family_of",
    "field_kinds",
    "find_resource",
    "follow_root_motion",
    "have_colliders",
    "have_component",
    "have_role",
    "hold",
    "immutable",
    "is_repeating",
    "is_replaying",
    "layer_set",
    "load_array",
    "locate",
    "mark_derived",
    "merge_geometries",
    "mouse_turn",
    "new_canvas",
    "not_compiled",
    "numbers_kind",
    "on_add",
    "on_assets_patched",
    "on_remove",
    "on_resource_reset",
    "on_scene_reload",
    "on_scene_save",
    "open_image",
    "outline_of",
    "parent_affine",
    "pedestrians",
    "pin_drawn_poses",
    "player_changes",
    "primitives",
    "read_asset",
    "remove_resource",
    "require",
    "require_choice",
    "reshaped_ground",
    "resolve_model",
    "resolve_texture",
    "rest_matrices",
    "rgba",
    "scenery_triangles",
    "service",
    "set_hud_font",
    "show_canvas",
    "shown_text",
    "sibling_of",
    "skinned_mesh",
    "smoothing_correction",
    "solid_shapes",
    "speculating",
    "storable",
    "stored_name",
    "suggest",
    "teleports_of",
    "tick_needing_final_run",
    "timing",
    "veil_picture",
    "world_affine_of",
]
