"""Writing the world as a scene file, by changing only those lines of it that no longer hold."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.core.files import MAX_TEXT_BYTES, PathLike, read_bytes, read_text, replacing
from engine.core.guards import collection_paused
from engine.core.world import internals
from engine.errors import EngineError, require
from engine.input.bindings import bindings_document
from engine.input.input import Input, feed_of
from engine.plugin import service
from engine.reflect.fields import fields_of, is_built_in
from engine.scene.amend import Amender, Table, key_in
from engine.scene.decode import construct
from engine.scene.encode import Encoder
from engine.scene.entities import EntityTables
from engine.scene.origins import Baseline, Origins
from engine.scene.plan import GONE, Plan
from engine.scene.rewrite import rewritten
from engine.scene.roster import Roster
from engine.scene.settings import SECTIONS, Settings, resource_classes, scene_resources, top_level_fields
from engine.scene.source import FORMAT, Files, Source
from engine.scene.toml import same
from engine.transform.world import World


@collection_paused()
def save_scene(world: World, path: PathLike) -> None:
    target, origins = Path(os.path.abspath(path)), service(world, Origins)
    own = [
        each for each in origins.scenes() if os.path.realpath(str(each[0].file)) == os.path.realpath(target)
    ]
    origin, baseline = own[-1] if own else (None, None)
    target = Path(str(origin.file)) if origin else target
    roster = Roster(world, target, origin)
    loaded, source, before = _as_it_is(world, target, roster)
    names = {
        p.entity: key
        for plan in (roster.base, loaded)
        for key, p in plan.entities.items()
        if not world.exists(p.entity)
    }
    kept = {e: k for e, k in roster.keys.items() if e not in roster.hidden or roster.is_hidden_by(loaded, e)}
    names |= dict.fromkeys(roster.keys, GONE) | kept
    encoder = Encoder(
        target.parent, lambda entity: names.get(entity, GONE), internals(world).registry.current
    )
    amender = Amender(encoder, loaded.decoder(source))

    document = dict(source.document) or {"format": FORMAT}
    _amend_bindings(document, world, loaded.settings, baseline)
    _amend_resources(document, world, loaded.settings, baseline, amender)
    key, old = source.section("entities")
    _put(
        document,
        key,
        EntityTables(world, roster, loaded, amender).amended(old if isinstance(old, dict) else {}),
    )
    text = rewritten(before, source.document, document or {"format": FORMAT})
    written = _read_back(world, target, text, roster)
    if text != before:
        with replacing(target) as file:
            file.write(text.encode())
    if origin:
        written.files.watched.add(target)
        origins.add(world, target, written, replacing=origin)


def _as_it_is(world: World, target: Path, roster: Roster) -> tuple[Plan, Source, str]:
    """What the file gives now, as far as it can be read, and its text with its own line ends."""
    plan = Plan(world, Files(roster.texts), roster.ids(), roster.ids(), lenient=True)
    if not (target.is_file() and read_text(target).strip()):
        return plan, Source(target, "", {}), ""
    source = plan.files.open(target)
    known = {*SECTIONS, *top_level_fields(internals(world).registry)}
    foreign = ", ".join(sorted({key.lower() for key in source.document} - known))
    require(not foreign, f"{target} holds {foreign}, so it is no scene; it was left alone")
    return plan.add_scene(target), source, read_bytes(target, MAX_TEXT_BYTES).decode()


def _read_back(world: World, target: Path, text: str, roster: Roster) -> Plan:
    try:
        size = len(text.encode())
        require(size <= MAX_TEXT_BYTES, f"it is over the limit of {MAX_TEXT_BYTES >> 20} MiB")
        plain = io.StringIO(text.removeprefix("\ufeff"), newline=None).read()
        plan = Plan(world, Files({target: plain}), roster.ids(), {}).add_scene(target)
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
    bound, codes = feed_of(world.resource(Input)).given, baseline.bindings if baseline else {}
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
        if (
            given is None
            and had
            and all(_is_as_it_was(getattr(resource, n, None), v) for n, v in had.items())
        ):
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


def _is_as_it_was(value: Any, was: Any) -> bool:
    if type(value) in (list, dict, set) and type(value) is type(was):
        with suppress(ValueError):  # arrays in it don't compare
            return same(value, was)
    return value is was
