"""The skins and clips that Assimp finds."""

from typing import Any

import assimp_py
import numpy as np

from engine.assets.nodes import AnimationChannel, AnimationClip, ModelNode, unique_names
from engine.assets.skinning import Skin, SkinnedPart, reindexed, strongest_influences

READS_RIGS = hasattr(assimp_py, "Bone")
_PATHS: dict[str, Any] = {"position": "translation", "rotation": "rotation", "scaling": "scale"}


def attach_bones(node: ModelNode, meshes: list[Any], places: dict[str, int]) -> None:
    """`meshes` are those that the node's parts were made from."""
    if not any(mesh.bones for mesh in meshes):
        return
    nodes, binds = [places[node.name]], [np.eye(4)]  # a vertex that no bone holds follows the node
    for mesh, (geometry, material) in zip(meshes, node.parts, strict=True):
        vertex, bone, weight = [np.arange(mesh.num_vertices)], [0], [np.zeros(mesh.num_vertices)]
        for each in [each for each in mesh.bones or () if each.num_weights and each.name in places]:
            vertex.append(np.asarray(each.weight_vertex_ids).astype(int))
            weight.append(np.asarray(each.weights))
            bone.append(len(nodes))
            nodes.append(places[each.name])
            binds.append(np.array(each.offset_matrix).T)
        rows = np.concatenate(vertex)
        order = rows.argsort(kind="stable")
        columns = np.arange(len(rows)) - rows[order].searchsorted(rows[order])
        bones, weights = np.zeros((2, mesh.num_vertices, columns.max() + 1))
        bones[rows[order], columns] = np.repeat(bone, [*map(len, vertex)])[order]
        weights[rows[order], columns] = np.concatenate(weight)[order]
        skin = SkinnedPart(geometry, material, *strongest_influences(bones, weights))
        corners = np.asarray(mesh.indices).astype(int)
        is_faceted = not np.array_equal(geometry.indices.ravel(), corners)  # it was given normals
        node.skinned_parts = [*node.skinned_parts, reindexed(skin, geometry, corners) if is_faceted else skin]
    node.skin = Skin(np.array(nodes), np.array(binds))


def read_clips(scene: Any, places: dict[str, int], spans: dict[str, float]) -> dict[str, AnimationClip]:
    """`spans` has the lengths that the file states, which Assimp rounds or cuts at the last key."""
    animations, clips = scene.animations or [], {}
    for name, each in zip(unique_names((a.name for a in animations), "animation_"), animations, strict=True):
        rate, channels = each.ticks_per_second or 25.0, []
        for keys in [keys for keys in each.channels or () if keys.node_name in places]:
            for field, path in _PATHS.items():
                if count := getattr(keys, f"num_{field}_keys"):
                    times = np.asarray(getattr(keys, f"{field}_key_times")) / rate
                    values = np.asarray(getattr(keys, f"{field}_key_values")).reshape(count, -1)
                    order = times.argsort(kind="stable")
                    channels.append(
                        AnimationChannel(places[keys.node_name], path, times[order], values[order])
                    )
        clips[name] = AnimationClip(max(0.0, spans.get(name) or each.duration / rate), channels)
    return clips
