"""A tree of boxes, packed along a Hilbert curve, and the step that takes a ray down it.

Each box is a little larger than its item. So rounding can't hide an item, whichever tree it is in.
"""

from typing import NamedTuple

import numpy as np

from engine.ecs.scenery.rays import SceneryRay
from engine.ecs.scenery.records import LANES, NODE, Record
from engine.maths import point_tree
from engine.maths.vec import V3, Array

STACK_SIZE = 128
"""Room for the children that wait in a tree of solids and in a tree of triangles, at their deepest."""
EMPTY_BOX = (np.inf, np.inf, np.inf, -np.inf, -np.inf, -np.inf)

_HIGH = 3
"""A box is its low corner, and then from this index its high one."""
_MARGIN = 1e-5
_LEAST_SPEED = 1e-30


def node_count(item_count: int) -> int:
    """How many nodes a tree of so many items has."""
    return sum(_level_sizes(item_count))


def _level_sizes(item_count: int) -> list[int]:
    """From the leaves to the root."""
    sizes = [max(1, -(-item_count // LANES))]
    while sizes[-1] > 1:
        sizes.append(-(-sizes[-1] // LANES))
    return sizes


def build_tree(boxes: Array, items: Array, root: int = 0) -> Array:
    """The nodes for some items' boxes, of the shape (N, 6). The first node is to have the index `root`."""
    if len(items) > LANES:
        order = point_tree.build(boxes[:, :_HIGH] + boxes[:, _HIGH:]).order
        boxes = boxes[order]
        items = items[order]
    boxes = np.hstack([boxes[:, :_HIGH] - _MARGIN, boxes[:, _HIGH:] + _MARGIN])
    children = ~items
    nodes = np.zeros(node_count(len(items)), NODE)
    end = len(nodes)
    for size in _level_sizes(len(items)):
        level = nodes[end - size : end]
        end -= size
        lanes = np.empty((size * LANES, 2 * _HIGH))
        lanes[: len(boxes)] = boxes
        lanes[len(boxes) :] = EMPTY_BOX
        lane_children = np.zeros(size * LANES, np.int32)
        lane_children[: len(children)] = children
        level["bounds"] = lanes.reshape(size, LANES, -1).swapaxes(1, 2)
        level["children"] = lane_children.reshape(size, LANES)

        by_lane = lanes.reshape(size, LANES, -1).swapaxes(0, 1).copy()
        boxes = np.hstack([by_lane.min(axis=0)[:, :_HIGH], by_lane.max(axis=0)[:, _HIGH:]])
        children = np.arange(size) + root + end
    return nodes


# The rest is for kernels.


class BoxRay(NamedTuple):
    """A ray, ready to be tested against many boxes."""

    origin: V3
    slowness: V3
    """The distance in which it goes 1 along each axis."""
    backward: tuple[int, int, int]
    """For each axis, `_HIGH` if it meets the high side first, and otherwise 0."""
    start: float


def box_ray(ray: SceneryRay) -> BoxRay:
    x = _slowness(ray.direction[0])
    y = _slowness(ray.direction[1])
    z = _slowness(ray.direction[2])
    return BoxRay(ray.origin, (x, y, z), (_HIGH * (x < 0), _HIGH * (y < 0), _HIGH * (z < 0)), ray.start)


def _slowness(speed: float) -> float:
    """It is finite, so that multiplying it by 0 gives no NaN."""
    return 1.0 / (speed if abs(speed) > _LEAST_SPEED else _LEAST_SPEED)


def push_children(node: Record, ray: BoxRay, end: float, stack: Array, depth: int) -> int:
    """Push the children whose boxes a ray meets by the distance `end`. Returns the stack's new depth.

    It has no branches, since none could be predicted.
    """
    for lane in range(LANES):
        enter = ray.start
        leave = end
        for axis in range(3):
            near = node.bounds[axis + ray.backward[axis], lane]
            far = node.bounds[axis + _HIGH - ray.backward[axis], lane]
            enter = max(enter, (near - ray.origin[axis]) * ray.slowness[axis])
            leave = min(leave, (far - ray.origin[axis]) * ray.slowness[axis])
        stack[depth] = node.children[lane]
        depth += enter <= leave
    return depth
