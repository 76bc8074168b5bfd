"""The state of navigation that is in no component, and how snapshots and saves hold it."""

from dataclasses import replace
from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np

from engine import World
from engine.kernels import Array
from engine.plugin import find_resource, layer_set, service

from .bake_input import AgentSize, Bake
from .components import Navigation

if TYPE_CHECKING:
    from .solver.surface import Surface

_JOB_NUMBERS = 9
"""The floats in a JOB of `solver/planning.py`, which is not imported until agents need it."""
_FORMAT = 3
_FORMAT_WITHOUT_LAYERS = 2
"""In this format, which has no "format" key, a Bake doesn't hold its layers."""


class Routing:
    """How far the agents of one size have come with finding their routes."""

    def __init__(self) -> None:
        self.job = np.zeros(_JOB_NUMBERS)
        """The search that agents are waiting for, as the numbers of a JOB of `solver/planning.py`."""
        self.seen_stamp = 0
        """The stamp of the surface that the agents last walked on."""
        self.searched_revision = 0
        """The revision of the surface that the job last searched, or 0 if that search must be run again."""
        self.entities: Array = np.zeros(0, np.int64)
        """Who had this size in the last tick, in id order. It is empty for the Navigation's own size."""


class Navigator:
    """A world's service for navigation. The surfaces follow from the rest, and are not saved."""

    def __init__(self) -> None:
        self.bake: Bake | None = None
        self.routing = Routing()
        """For the Navigation's own size."""
        self.other_routings: dict[AgentSize, Routing] = {}
        """For each other size that agents had in the last tick, in order of size."""
        self.surface: Surface | None = None
        """For the Navigation's own size."""
        self.other_surfaces: dict[AgentSize, Surface] = {}
        """For other sizes, with the one that was last used at the end."""


class SavedRouting(TypedDict):
    """The Routing of a size other than the Navigation's own."""

    size: list[float]
    job: list[float]
    seen: int
    entities: Array


class SavedNavigation(TypedDict):
    """A Navigator as snapshots and saves hold it."""

    bake: Bake
    job: list[float]
    seen: int
    format: NotRequired[int]
    other_sizes: NotRequired[list[SavedRouting]]


def save_state(world: World) -> SavedNavigation | None:
    navigator = service(world, Navigator)
    if navigator.bake is None or find_resource(world, Navigation) is None:
        return None
    saved: SavedNavigation = {
        "bake": navigator.bake,
        "job": navigator.routing.job.tolist(),
        "seen": navigator.routing.seen_stamp,
        "format": _FORMAT,
    }
    if navigator.other_routings:
        saved["other_sizes"] = [
            {
                "size": list(size),
                "job": other.job.tolist(),
                "seen": other.seen_stamp,
                "entities": other.entities,
            }
            for size, other in navigator.other_routings.items()
        ]
    return saved


def state_without(world: World, saved: SavedNavigation, transients: Array) -> SavedNavigation:
    """The state for a saved game, which leaves these entities out."""
    if not saved["bake"].transient_count:
        return saved
    return {**saved, "bake": replace(saved["bake"], outlives_transients=True)}


def state_for_checksum(world: World) -> list[object] | None:
    """It leaves out the bake, which is large, since the Navigation resource holds the bake's stamp."""
    saved = save_state(world)
    if saved is None:
        return None
    return [saved["job"], saved["seen"], *saved.get("other_sizes", ())]


def check_state(saved: SavedNavigation) -> None:
    """Refuse a damaged bake. Kernels index its points with its triangles."""
    bake = saved["bake"]
    is_sound = (
        bake.points.shape[1:] == bake.triangles.shape[1:] == (3,)
        and bake.solid.shape == bake.triangles.shape[:1]
        and ((bake.triangles >= 0) & (bake.triangles < len(bake.points))).all()
    )
    if not is_sound:
        raise ValueError("the triangles of its navigation don't add up")


def restore_state(world: World, saved: SavedNavigation | None) -> None:
    navigator = service(world, Navigator)
    navigator.other_routings = {}
    if not saved:
        navigator.bake = None
        navigator.routing = Routing()
        return
    navigator.bake = _saved_bake(saved, find_resource(world, Navigation))
    navigator.routing = _saved_routing(saved)
    for other in saved.get("other_sizes", ()):
        routing = _saved_routing(other)
        routing.entities = other["entities"]
        navigator.other_routings[AgentSize(*other["size"])] = routing


def _saved_routing(saved: SavedNavigation | SavedRouting) -> Routing:
    routing = Routing()
    routing.job[:] = saved["job"]
    routing.seen_stamp = saved["seen"]
    return routing


def _saved_bake(saved: SavedNavigation, settings: Navigation | None) -> Bake:
    """A bake that was saved without its layers takes those of the Navigation that was saved with it."""
    bake = saved["bake"]
    lacks_layers = (
        saved.get("format", _FORMAT_WITHOUT_LAYERS) == _FORMAT_WITHOUT_LAYERS and bake.layers is None
    )
    if lacks_layers and settings is not None and settings.layers is not None:
        return replace(bake, layers=layer_set(settings.layers))
    return bake
