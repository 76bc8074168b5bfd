"""Writing the world as a scene file, by changing only those lines of it that no longer hold."""

import copy
import io
import os
from contextlib import suppress
from pathlib import Path

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.files import MAX_TEXT_BYTES, PathLike, read_bytes, read_text, write_text
from engine.ecs.guards import collection_paused
from engine.ecs.input.bindings import bindings_document
from engine.ecs.input.input import Input, source_of
from engine.ecs.reflect.fields import fields_of, is_built_in
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.persistence.scenes.amend import Amender, Table, key_in
from engine.persistence.scenes.decode import construct
from engine.persistence.scenes.derived import Derived
from engine.persistence.scenes.encode import Encoder
from engine.persistence.scenes.entities import EntityTables
from engine.persistence.scenes.merging import merged
from engine.persistence.scenes.origins import Baseline, KnownText, Origin, Origins, is_as_it_was, values_of
from engine.persistence.scenes.plan import GONE, Plan
from engine.persistence.scenes.rewrite import rewritten
from engine.persistence.scenes.roster import Roster
from engine.persistence.scenes.settings import (
    SECTIONS,
    Settings,
    resource_classes,
    scene_resources,
    top_level_fields,
)
from engine.persistence.scenes.source import FORMAT, Files, Source
from engine.persistence.scenes.toml import same


@collection_paused()
def save_scene(world: World, path: PathLike) -> None:
    """Edits that were made to the file since the world last read or wrote it are kept."""
    if internals(world).effects.is_repeating:
        _save_in_memory(world, Path(os.path.abspath(path)))
        return
    origins = service(world, Origins)
    origin, baseline = origins.load_of(path)
    target = Path(str(origin.file)) if origin else Path(os.path.abspath(path))
    on_disk = _text_on_disk(target)
    theirs = _source_of(world, target, on_disk)
    known = origins.text_behind(target)
    is_edited = known is not None and on_disk != "" and known.text != theirs.text
    start = _source_of(world, target, known.text) if known and is_edited else theirs

    roster, ours = _document_of(world, start, origin, baseline)
    try:
        document = merged(_as_loaded(start, known), ours, theirs.document) if known and on_disk else ours
    except EngineError as error:
        raise EngineError(f"{target} was left alone, since {error}; save under another name") from None
    text = rewritten(on_disk, theirs.as_written(), document)
    written = _read_back(world, target, text, roster)
    is_ahead = not same(document, ours)
    if is_ahead:
        written = _read_back(world, target, rewritten(start.text, start.as_written(), ours), roster)
    if text != on_disk:
        write_text(target, text)

    if origin:
        written.files.watched.expect(target, text.encode())
        renewed = origins.baselines[origins.add(world, target, written, replacing=origin)]
        if baseline:
            renewed.inherit_covered(baseline)
        if is_ahead:
            renewed.watched = None  # so that a hot reload brings the file's edits into the world
    origins.note_text(target, written, saved_from=known)


def _save_in_memory(world: World, target: Path) -> None:
    """The file on disk is from a later time or another machine, so it plays no part."""
    origin, baseline = service(world, Origins).load_of(target)
    start = _source_of(world, target, baseline.texts.get(target, "") if baseline else "")
    _, document = _document_of(world, start, origin, baseline)
    internals(world).effects.write_text(target, rewritten(start.text, start.as_written(), document))


def _text_on_disk(target: Path) -> str:
    """With its own line ends and byte-order mark. A blank file counts as none."""
    if not (target.is_file() and read_text(target).strip()):
        return ""
    return read_bytes(target, MAX_TEXT_BYTES).decode()


def _plain(text: str) -> str:
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()


def _source_of(world: World, target: Path, text: str) -> Source:
    if not text:
        return Source(target, "", {})
    source = Files({target: _plain(text)}).open(target)
    allowed = {*SECTIONS, *top_level_fields(internals(world).registry)}
    foreign = ", ".join(sorted({key.lower() for key in source.document} - allowed))
    require(not foreign, f"{target} holds {foreign}, so it is no scene; it was left alone")
    return source


def _as_loaded(source: Source, known: KnownText) -> Table:
    """The document without the entities that the world never had, as after loading an older saved game."""
    heading, tables = source.section("entities")
    if not isinstance(tables, dict) or tables.keys() <= known.keys:
        return source.document
    return source.document | {heading: {key: table for key, table in tables.items() if key in known.keys}}


def _document_of(
    world: World, source: Source, origin: Origin | None, baseline: Baseline | None
) -> tuple[Roster, Table]:
    """The source's document, amended to give the world."""
    derived = Derived(world if origin else None)
    if origin:
        derived.keep(world, derived.entities & set(origin.entities.values()))
    while True:
        roster = Roster(world, source.path, origin, derived.entities)
        mentioned: set[int] = set()
        document = _amended(world, source, roster, baseline, derived, mentioned)
        if mentioned.isdisjoint(derived.entities):
            return roster, document
        derived.keep(world, mentioned & derived.entities)


def _amended(
    world: World,
    source: Source,
    roster: Roster,
    baseline: Baseline | None,
    derived: Derived,
    mentioned: set[int],
) -> Table:
    """It adds each entity that the document refers to, to `mentioned`."""
    loaded = Plan(world, Files(roster.texts), roster.ids(), roster.ids(), lenient=True)
    if source.text:
        loaded.files.opened[source.path] = source
        loaded.add_scene(source.path)
    names = roster.names_for_references(loaded)

    def name_of(entity: int) -> str:
        mentioned.add(entity)
        return names.get(entity, GONE)

    encoder = Encoder(source.folder, name_of, internals(world).registry.current)
    amender = Amender(encoder, loaded.decoder(source))
    document = dict(source.document) or {"format": FORMAT}
    _amend_bindings(document, world, loaded.settings, baseline)
    _amend_resources(document, world, loaded.settings, baseline, amender)
    heading, old = source.section("entities")
    tables = EntityTables(world, roster, loaded, amender, derived)
    _put(document, heading, tables.amended(old if isinstance(old, dict) else {}))
    return document or {"format": FORMAT}


def _read_back(world: World, target: Path, text: str, roster: Roster) -> Plan:
    try:
        size = len(text.encode())
        require(size <= MAX_TEXT_BYTES, f"it is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
        plan = Plan(world, Files({target: _plain(text)}), roster.ids(), roster.outside).add_scene(target)
        plan.report.raise_any()
    except (EngineError, UnicodeEncodeError) as error:
        raise EngineError(f"can't save {target}, since it could not be loaded again: {error}") from None
    return plan


def _put(document: Table, key: str, table: Table) -> None:
    """An empty table is written only where the author had one."""
    if table or document.get(key) == {}:
        document[key] = table
    else:
        document.pop(key, None)


def _amend_bindings(document: Table, world: World, loaded: Settings, baseline: Baseline | None) -> None:
    """Those that the game's code made before it loaded the file stay out of it."""
    bound = source_of(world.resource(Input)).given
    codes = baseline.bindings if baseline else {}
    if baseline:
        bound = baseline.uncovered(Input, bound)
    for section, wanted in bindings_document(bound).items():
        heading, new = key_in(document, section), {}
        old = document[heading] if isinstance(document.get(heading), dict) else {}
        for name, value in wanted.items():
            key = key_in(old, name)
            if key in old or name in loaded.bindings or codes.get(name) != bound[name]:
                new[key] = old[key] if key in old and loaded.bindings.get(name) == bound[name] else value
        _put(document, heading, new)


def _amend_resources(
    document: Table, world: World, loaded: Settings, baseline: Baseline | None, amender: Amender
) -> None:
    """So do the values that its code had given resources."""
    registry, heading = internals(world).registry, key_in(document, "resources")
    old = document[heading] if isinstance(document.get(heading), dict) else {}
    classes = resource_classes(registry)
    tables: Table = {}
    for key, raw in old.items():
        cls = classes.get(key_in(classes, key))
        tables |= {key: raw} if baseline and cls and cls not in scene_resources(world) else {}
    for cls, resource in scene_resources(world).items():
        given, at_top = loaded.resources.get(cls), registry.traits(cls).scene_settings
        had = baseline.resources.get(cls, {}) if baseline else {}
        if baseline and cls in baseline.covered:
            values = baseline.uncovered(cls, values_of(resource))
            if not values:  # another scene brought the whole resource
                continue
            resource = copy.copy(resource)
            for name, value in values.items():
                object.__setattr__(resource, name, value)
        if given is None and had and all(is_as_it_was(getattr(resource, n, None), v) for n, v in had.items()):
            continue
        inherited: Table = {}
        for name in had.keys() - (given or {}).keys():
            with suppress(EngineError):
                inherited |= amender.encoder.table(cls, {name: had[name]})
        made = construct(cls, given) if given else None
        gives = inherited | amender.encoder.table(cls, {name: getattr(made, name) for name in given or ()})
        key = key_in(old, cls.__name__)
        if at_top:
            tables |= {key: old[key]} if key in old else {}
            raw = {k: document.pop(k) for k in [*document] if key_in(fields_of(cls), k) in fields_of(cls)}
            inner = old[key] if isinstance(old.get(key), dict) else {}
            new = amender.fields(raw | inner, resource, gives, inherited)
            document |= {k: v for k, v in new.items() if k in raw or k not in inner}
            tables |= {key: {k: v for k, v in new.items() if k in inner}} if key in old else {}
            continue
        new = amender.fields(old[key] if given is not None else {}, resource, gives, inherited)
        if new or key in old or getattr(cls, "__always_saved__", False) or not (baseline or is_built_in(cls)):
            tables[key] = new
    _put(document, heading, tables)
