"""Writing the world as a scene file, by changing only those lines of it that no longer hold."""

import io
import os
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.files import MAX_TEXT_BYTES, PathLike, read_bytes, read_text, write_text
from engine.ecs.guards import collection_paused
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.scenes.baseline import SceneBaseline
from engine.persistence.scenes.classes import SceneClasses
from engine.persistence.scenes.derived import DerivedState
from engine.persistence.scenes.encode import Encoder
from engine.persistence.scenes.entity_keys import GONE
from engine.persistence.scenes.entity_tables import EntityTables
from engine.persistence.scenes.merge import merge_documents
from engine.persistence.scenes.origins import FileVersion, Origin, OriginTracker
from engine.persistence.scenes.plan import ScenePlan
from engine.persistence.scenes.rewrite import rewritten
from engine.persistence.scenes.scene_file import FORMAT, SceneFile, SceneFiles
from engine.persistence.scenes.selection import EntitiesToSave
from engine.persistence.scenes.settings_tables import SettingsTables, set_section
from engine.persistence.scenes.syntax import BYTE_ORDER_MARK
from engine.persistence.scenes.toml import TomlTable, same_value, table_or_empty
from engine.persistence.scenes.update import FieldUpdater


@collection_paused()
def save_scene(world: World, path: PathLike) -> None:
    """Write the world to a file. Edits that were made to it since the world last read or wrote it are kept.

    As in any three-way merge, `base` is the file as the world knew it, `theirs` is the file as it is now,
    and `ours` is the base's document, updated to give the world.
    """
    if not internals(world).effects.may_last():
        _save_in_memory(world, Path(os.path.abspath(path)))
        return
    tracker = service(world, OriginTracker)
    origin, baseline = tracker.latest_load(path)
    target = Path(str(origin.file)) if origin else Path(os.path.abspath(path))
    text_on_disk = _text_on_disk(target)
    theirs = _parse_scene(world, target, text_on_disk)
    base_version = tracker.base_version(target)
    base = theirs
    if base_version and text_on_disk and base_version.text != theirs.text:
        base = _parse_scene(world, target, base_version.text)

    to_save, ours = _document_for_world(world, base, origin, baseline)
    document = ours
    if base_version and text_on_disk:
        document = _merged_with_edits(base, base_version, ours, theirs)
    text = rewritten(text_on_disk, theirs.as_written(), document)
    plan = _read_back(world, target, text, to_save)
    has_unloaded_edits = not same_value(document, ours)
    if has_unloaded_edits:  # what is remembered must describe the world, which doesn't have those edits
        plan = _read_back(world, target, rewritten(base.text, base.as_written(), ours), to_save)
    if text != text_on_disk:
        write_text(target, text)

    if origin:
        plan.files.watched.expect(target, text.encode())
        new_origin = tracker.add(world, target, plan, replacing=origin)
        new_baseline = tracker.baselines[new_origin]
        if baseline:
            new_baseline.inherit_foreign_changes(baseline)
        if has_unloaded_edits:
            new_baseline.watched = None  # so that a hot reload brings the file's edits into the world
    tracker.note_version(target, plan, saved_from=base_version)


def _save_in_memory(world: World, target: Path) -> None:
    """In a replay or a rewind, the file on disk is from a later time or another machine, so it is ignored."""
    origin, baseline = service(world, OriginTracker).latest_load(target)
    base_text = baseline.texts.get(target, "") if baseline else ""
    base = _parse_scene(world, target, base_text)
    _, document = _document_for_world(world, base, origin, baseline)
    internals(world).effects.write_text(target, rewritten(base.text, base.as_written(), document))


def _text_on_disk(target: Path) -> str:
    """The file's text, with its own line ends and byte-order mark. A blank file counts as none."""
    if not (target.is_file() and read_text(target).strip()):
        return ""
    return read_bytes(target, MAX_TEXT_BYTES).decode()


def _as_read(text: str) -> str:
    """The text as `read_text` would give it: with plain line ends, and no byte-order mark."""
    return io.StringIO(text.removeprefix(BYTE_ORDER_MARK), newline=None).read()


def _parse_scene(world: World, target: Path, text: str) -> SceneFile:
    """Raises if the text is some other kind of TOML, which a save would destroy."""
    if not text:
        return SceneFile(target, "", {})
    file = SceneFiles({target: _as_read(text)}).open(target)
    classes = SceneClasses(internals(world).registry)
    unknown = set()
    for key in file.document:
        try:
            classes.top_level_name(key)
        except EngineError:
            unknown.add(key.lower())
    listed = ", ".join(sorted(unknown))
    require(not listed, f"{target} holds {listed}, so it is no scene; it was left alone")
    return file


def _merged_with_edits(
    base: SceneFile, base_version: FileVersion, ours: TomlTable, theirs: SceneFile
) -> TomlTable:
    """Entities that the world never had, as after loading an older saved game, count as the file's edits."""
    base_document = base.document
    heading, tables = base.section("entities")
    if isinstance(tables, dict) and not tables.keys() <= base_version.entity_keys:
        known_tables = {key: table for key, table in tables.items() if key in base_version.entity_keys}
        base_document = {**base_document, heading: known_tables}
    try:
        return merge_documents(base_document, ours, theirs.document)
    except EngineError as error:
        raise EngineError(f"{theirs.path} was left alone, since {error}; save under another name") from None


def _document_for_world(
    world: World, base: SceneFile, origin: Origin | None, baseline: SceneBaseline | None
) -> tuple[EntitiesToSave, TomlTable]:
    """The file's document, updated to give the world.

    Only a file that is loaded leaves out what is derived. It still holds a derived entity that it had
    before, or that anything in it refers to. Such an entity may refer to more, hence the loop.
    """
    derived = DerivedState()
    if origin:
        derived = DerivedState(world)
        derived.include_in_save(world, derived.entities & set(origin.entities.values()))
    while True:
        to_save = EntitiesToSave(world, base.path, origin, derived.entities)
        document, referenced = _updated_document(world, base, to_save, baseline, derived)
        if referenced.isdisjoint(derived.entities):
            return to_save, document
        derived.include_in_save(world, referenced & derived.entities)


def _updated_document(
    world: World,
    base: SceneFile,
    to_save: EntitiesToSave,
    baseline: SceneBaseline | None,
    derived: DerivedState,
) -> tuple[TomlTable, set[int]]:
    """Returns the document, and the entities that its fields refer to."""
    ids = to_save.ids()
    files = SceneFiles(to_save.prefab_texts)
    loaded = ScenePlan(world, files, existing_ids=ids, outside_ids=ids, lenient=True)
    if base.text:
        files.opened[base.path] = base  # so that the plan reads the base, and not the disk
        loaded.add_scene(base.path)
    names = to_save.names_for_references(loaded)
    referenced = set()

    def name_of(entity: int) -> str:
        referenced.add(entity)
        return names.get(entity, GONE)

    encoder = Encoder(base.folder, name_of, internals(world).registry.current)
    updater = FieldUpdater(encoder, loaded.decoder(base))
    document: TomlTable = dict(base.document) or {"format": FORMAT}
    settings = SettingsTables(world, loaded, baseline, updater)
    settings.update_bindings(document)
    settings.update_resources(document)
    heading, old_tables = base.section("entities")
    entities = EntityTables(world, to_save, loaded, updater, derived)
    set_section(document, heading, entities.updated(table_or_empty(old_tables)))
    if not document:  # an empty file would not load
        document["format"] = FORMAT
    return document, referenced


def _read_back(world: World, target: Path, text: str, to_save: EntitiesToSave) -> ScenePlan:
    """Plan the text as a load would, and raise if that fails."""
    try:
        size = len(text.encode())
        require(size <= MAX_TEXT_BYTES, f"it is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
        files = SceneFiles({target: _as_read(text)})
        plan = ScenePlan(world, files, to_save.ids(), to_save.outside_ids).add_scene(target)
        plan.report.raise_if_any()
    except (EngineError, UnicodeEncodeError) as error:
        raise EngineError(f"can't save {target}, since it could not be loaded again: {error}") from None
    return plan
