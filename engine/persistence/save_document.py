"""The layout of the JSON document in a save. Its keys and tags are in players' files, so they can't change.

These types say what the engine writes. A damaged file may hold anything, so reading one may raise any of
`archive.DAMAGE_ERRORS`. What is a tuple here is a list once it has been read.
"""

from collections.abc import Mapping, Sequence
from typing import NotRequired, TypeAlias, TypedDict

from engine.ecs.reflect.outlines import Outline

FORMAT = 3

Json: TypeAlias = "bool | int | float | str | Sequence[Json] | Mapping[str, Json] | None"

Packed: TypeAlias = Json
"""A value as `packing.py` writes it: a number, text, a bool or None, or a list that starts with a tag."""

PackedArray: TypeAlias = Json
"""An array. In a save, it is the number of its .npy file."""

PackedTable: TypeAlias = tuple[PackedArray, dict[str, PackedArray], dict[str, list[Packed]]]
"""The entities, columns and pools of a StoredTable."""

PackedTopic: TypeAlias = tuple[str, str]
"""What happened, such as "sent" or "gained", and the name of the class that it happened to."""


class JournalDocument(TypedDict):
    """How far each system has read, and the components that came or went since. See `Journal`."""

    tick: tuple[int, int]
    """The stamps at which the last tick began and ended."""
    changes: list[tuple[str, str, PackedArray, PackedArray]]
    """For each topic, its two names, a stamp for each entity, and the entities."""
    readers: dict[str, tuple[int, int, bool, list[PackedTopic]]]
    """By system, the `since`, `tick`, `has_run` and `asked` of its JournalCursor."""
    unseen: NotRequired[dict[str, int]]
    """By system, its JournalCursor's `first_unseen`, where that isn't 0."""


class SaveDocument(TypedDict, total=False):
    """A save. The messages in a recording are stored in the same way, with `values` in place of a state."""

    # What it is.
    ecliptic: str
    """It is "save". It comes first, since a build recognises saves by their first bytes."""
    format: int
    version: int
    """The game's own version."""
    rate: int
    own_chance: bool
    """Its particles don't draw from `world.random`. See `migrations/shared_chance.py`."""

    # The fields of a WorldState. Classes go by their stored names.
    tick: int
    last_id: int
    entities: PackedArray
    parents: PackedArray
    names: list[tuple[int, str]]
    tables: list[tuple[str, PackedArray, dict[str, PackedArray], dict[str, list[Packed]]]]
    components: list[tuple[str, int, Packed]]
    resources: list[tuple[str, Packed]]
    events: list[tuple[str, Packed]]
    journal: JournalDocument
    random: Mapping[str, Json]
    input: dict[str, Json]
    states: list[tuple[str, Packed]]
    waiting: list[tuple[str, Packed]]
    """The queued input."""
    asleep: list[str]
    """The sleeping plugins. A save without this key had none."""

    shape_files: Packed
    """The path and the checksum of each model and height picture that was in use. It may be absent."""

    values: Packed
    checked: list[str]
    """In a state for another machine, the plugins' states that have a part in the checksum."""
    shared: list[tuple[str, str, Packed]]
    """In a state for another machine, what ticks set outside it: each owner, attribute and value."""

    # What it takes to unpack the above.
    branches: list[Packed]
    """Values that are nested too deep to stand in place."""
    classes: dict[str, Outline]
    """The outline of each of the game's own classes."""
    plugins: dict[str, str]
    """For each class or state that belongs to a plugin, that plugin's name. Earlier saves lack it."""
    landmarks: dict[str, str]
    """The base folders, which only format 2 held."""
    physics: Packed
    """Rapier's snapshot, which format 1 held in place of `states`."""
