"""The state of navigation that is in no component, and how snapshots and saves hold it."""

from dataclasses import replace
from typing import TYPE_CHECKING, NotRequired, TypedDict

import numpy as np

from engine import World
from engine.plugin import find_resource, layer_set, service

from .bake_input import Bake
from .components import Navigation

if TYPE_CHECKING:
    from .solver.surface import Surface

_JOB_NUMBERS = 9
"""The floats in a JOB of `solver/planning.py`, which is not imported until agents need it."""
_FORMAT = 3
_FORMAT_WITHOUT_LAYERS = 2
"""In this format, which has no "format" key, a Bake doesn't hold its layers."""


class Navigator:
    """A world's service for navigation. Only `bake`, `job` and `seen_stamp` are saved."""

    def __init__(self) -> None:
        self.bake: Bake | None = None
        self.job = np.zeros(_JOB_NUMBERS)
        """The search that agents are waiting for, as the numbers of a JOB of `solver/planning.py`."""
        self.seen_stamp = 0
        """The stamp of the surface that the agents last walked on."""
        self.searched_revision = 0
        """The revision of the surface that the job last searched, or 0 if that search must be run again."""
        self.surface: Surface | None = None


class SavedNavigation(TypedDict):
    """A Navigator as snapshots and saves hold it."""

    bake: Bake
    job: list[float]
    seen: int
    format: NotRequired[int]


def save_state(world: World) -> SavedNavigation | None:
    navigator = service(world, Navigator)
    if navigator.bake is None or find_resource(world, Navigation) is None:
        return None
    job = navigator.job.tolist()
    return {"bake": navigator.bake, "job": job, "seen": navigator.seen_stamp, "format": _FORMAT}


def state_for_checksum(world: World) -> list[object] | None:
    """It leaves out the bake, which is large, since the Navigation resource holds the bake's stamp."""
    saved = save_state(world)
    if saved is None:
        return None
    return [saved["job"], saved["seen"]]


def restore_state(world: World, saved: SavedNavigation | None) -> None:
    navigator = service(world, Navigator)
    navigator.searched_revision = 0
    if saved:
        navigator.bake = _saved_bake(saved, find_resource(world, Navigation))
        navigator.seen_stamp = saved["seen"]
        navigator.job[:] = saved["job"]
    else:
        navigator.bake = None
        navigator.seen_stamp = 0
        navigator.job[:] = 0.0


def _saved_bake(saved: SavedNavigation, settings: Navigation | None) -> Bake:
    """A bake that was saved without its layers takes those of the Navigation that was saved with it."""
    bake = saved["bake"]
    lacks_layers = (
        saved.get("format", _FORMAT_WITHOUT_LAYERS) == _FORMAT_WITHOUT_LAYERS and bake.layers is None
    )
    if lacks_layers and settings is not None and settings.layers is not None:
        return replace(bake, layers=layer_set(settings.layers))
    return bake
