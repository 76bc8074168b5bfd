"""Checking that what a file holds could be a world."""

from typing import Any

import numpy as np

from engine.ecs.hierarchy.transform import Transform
from engine.maths.vec import Array
from engine.persistence.replay.sharing import HandleRef
from engine.persistence.replay.snapshot import WorldState


def check_sound(saved: WorldState, handles: list[HandleRef]) -> None:
    """Kernels trust the hierarchy, so a file's must be a true forest of living entities."""

    def known(entities: Any, among: Array = saved.entities) -> bool:
        return bool(np.isin(np.asarray(entities, np.int64), among).all())

    def ascending(ids: Array) -> bool:
        return ids.ndim == 1 and bool((np.diff(ids, prepend=0) > 0).all())

    def having(cls: type) -> Array:
        ids = saved.tables[cls].entities if cls in saved.tables else list(saved.components.get(cls, ()))
        return np.asarray(ids, np.int64)

    ids, linked = saved.entities, saved.parents != 0
    sound = (
        ascending(ids)
        and ids.max(initial=0) <= saved.last_id < 1 << 52
        and saved.tick >= 0
        and saved.parents.shape == ids.shape
        and all(ascending(table.entities) and len(table.entities) for table in saved.tables.values())
        and known(list(saved.names))
        and known([*ids[linked], *saved.parents[linked]], having(Transform))
        and all(known(having(cls)) for cls in (*saved.tables, *saved.components))
        and all(
            isinstance(v, cls) and not hasattr(cls, "__columns__")
            for cls, each in saved.components.items()
            for v in each.values()
        )
        and all(isinstance(value, cls) for cls, value in saved.resources.items())
        and all(known([ref.entity], having(ref.cls)) for ref in handles)
    )
    if sound:  # jump twice as far each round: in a forest, every walk soon leaves by a root
        above = np.append(np.where(linked, ids.searchsorted(saved.parents), len(ids)), len(ids))
        for _ in range(len(ids).bit_length()):
            above = above[above]
        sound = bool((above == len(ids)).all())
    if not sound:
        raise ValueError("its entities don't add up")
