"""The form in which snapshots and saves hold a large shape of Rapier's."""

from dataclasses import dataclass

from engine.plugin import immutable


@immutable
@dataclass(frozen=True)
class StoredShape:
    """Snapshots share it, without copying or comparing its bytes."""

    data: bytes
