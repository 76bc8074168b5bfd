"""Makes the API reference from the public modules' docstrings. `make_docs.py` writes it to docs/api.md."""

import ast
import dataclasses
import importlib
import importlib.util
import inspect
import re
from functools import cache, cached_property
from typing import NamedTuple

import engine
from engine.ecs.reflect.descriptions import described_names, field_descriptions
from engine.ecs.reflect.fields import fields_of, parameters_of

SECTIONS = {
    "engine": {
        "The App": "app ecs.clock platform errors",
        "Worlds and components": "ecs",
        "Compiled systems": "ecs.each",
        "Input": "ecs.input",
        "Scenes, saves and snapshots": "persistence ecs.transient",
        "Models and materials": "assets",
        "What is drawn": "graphics.components",
        "Cameras": "features.camera graphics.components.camera graphics.components.camera_switching "
        "graphics.components.camera_layout graphics.view",
        "Rendering": "graphics",
        "Movement and players": "features.movement features.controllers",
        "Physics": "features.physics",
        "Rays and overlaps": "ecs.spatial graphics.picking",
        "Terrain": "features.terrain",
        "Tiles": "features.tiles",
        "Splines": "features.splines",
        "Navigation": "features.navigation",
        "Animation": "features.animation",
        "Ragdolls": "features.ragdoll",
        "States and tweens": "app.states features.fade features.tween",
        "Cut-scenes": "features.cutscenes",
        "Sound": "features.audio",
        "Menus and settings": "features.ui app.settings",
        "Languages": "languages app.languages",
        "Online": "features.net",
    },
    "engine.maths": {
        "Maths: vectors and rotations": "maths",
        "Maths: matrices": "maths.matrices maths.coordinates maths.pipeline",
        "Maths: neighbours": "maths.neighbours",
        "Maths: elementary functions": "maths.functions",
    },
    "engine.systems": {"Built-in systems": "ecs features graphics"},
    "engine.plugin": {
        "Plugins: declaring, hooks and state": "app compiler ecs errors",
        "Plugins: fields and classes": "ecs.reflect ecs.introspection ecs.registry ecs.component ecs.storage",
        "Plugins: the hierarchy": "ecs.hierarchy",
        "Plugins: solids, bodies and roles": "ecs.spatial",
        "Plugins: files and models": "assets",
        "Plugins: drawing": "graphics",
        "Plugins: input and sound": "ecs.input ecs.devices.seat platform",
    },
    "engine.kernels": {
        "Kernels": "compiler",
        "Kernels: tables and poses": "ecs",
        "Kernels: maths on tuples": "maths",
    },
}
"""For each public module, its sections. A name goes in the one with the nearest package to its definition."""

MADE_BY_THE_ENGINE = set(
    """
    Clock Columns ColumnComponent Checked Commands Display Draws Hits Input Migration Model Others Particles
    Languages PlayerInput Random RenderFrame Saves Screens Settings Snapshot Stats Ui VertexTrace View
    AnimationChannel AnimationClip Canvas Effects Lines Members ModelNode Piece SkinnedMesh SkinnedPart
    Area SlotsState WidgetState
    Net NetStats TickOutcome
    Skin SoundOutput
    """.split()  # noqa: SIM905
)
"""Classes whose constructors are private."""
PRIVATE_MEMBERS = {"App.runtime"}
"""The engine's own tools use these."""


class Member(NamedTuple):
    heading: str
    text: str


class Entry(NamedTuple):
    section: str
    title: str
    signature: str
    text: str
    members: list[Member]


def public_api():
    """An Entry for each public name, in the order of the page."""
    for public_module, sections in SECTIONS.items():
        names = set(importlib.import_module(public_module).__all__) - {"maths", "systems"}
        in_order = sorted(names, key=lambda name: (name.lower(), name))
        entries = [entry_for(public_module, name) for name in in_order]
        for section in sections:
            yield from (entry for entry in entries if entry.section == section)


def entry_for(public_module, name):
    thing = getattr(importlib.import_module(public_module), name)
    home = defining_module(public_module, name)
    section = section_of(public_module, home)
    title = f"{public_module}.{name}".removeprefix("engine.")
    if inspect.ismodule(thing):
        return Entry(section, title, "", inspect.getdoc(thing), module_members(thing))
    if not is_defined_in(home, name):  # a constant or a type alias
        return Entry(section, title, "", constants_of(home).get(name, ""), [])
    is_class = isinstance(thing, type)
    has_no_signature = (
        name in MADE_BY_THE_ENGINE
        or public_module == "engine.systems"  # they are for `before` and `after`, and not to be called
        or (is_class and (issubclass(thing, Exception) or getattr(thing, "_is_protocol", False)))
    )
    shown_signature = "" if has_no_signature else signature(thing)
    return Entry(
        section, title, shown_signature, own_docstring(thing), class_members(thing) if is_class else []
    )


def section_of(public_module, home):
    matches = [
        (len(package), section)
        for section, packages in SECTIONS[public_module].items()
        for package in packages.split()
        if f"{home}.".startswith(f"engine.{package}.")
    ]
    return max(matches)[1]


@cache
def syntax_of(module):
    return ast.parse(inspect.getsource(importlib.import_module(module)))


def defining_module(module, name):
    """Follow the imports of a name to the module where it is written."""
    for node in ast.walk(syntax_of(module)):
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            package = importlib.import_module(module).__package__
            source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            return source if source == module else defining_module(source, name)
    return module


def is_defined_in(module, name):
    """Whether a `def` or a `class` statement makes it, or a call that makes a function."""
    thing = getattr(importlib.import_module(module), name)
    statements = syntax_of(module).body
    return inspect.isfunction(thing) or any(getattr(each, "name", None) == name for each in statements)


def constants_of(module):
    return dict(described_names(syntax_of(module).body))


def own_docstring(thing):
    """A dataclass or a NamedTuple with no docstring is given its signature as one, which doesn't count."""
    text = inspect.getdoc(thing) or ""
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def signature(thing):
    """Names, order and defaults: what a caller depends on."""
    if hasattr(thing, "__columns__"):
        return str(column_signature(thing))
    whole = inspect.signature(thing)
    parameters = [
        each.replace(annotation=each.empty) for each in whole.parameters.values() if each.name != "self"
    ]
    text = str(whole.replace(parameters=parameters, return_annotation=whole.empty))
    text = re.sub(r"Sky\(.*?sun_size=[\d.]+\)", "Sky()", text)
    text = text.replace("<built-in function perf_counter_ns>", "time.perf_counter_ns")
    return re.sub(r"<class '(?:\w+\.)*(\w+)'>", r"\1", text.replace("<factory>", "{}"))


def column_signature(cls):
    parameters = []
    for name in parameters_of(cls):
        field = fields_of(cls)[name]
        kind = (
            inspect.Parameter.KEYWORD_ONLY if field.keyword_only else inspect.Parameter.POSITIONAL_OR_KEYWORD
        )
        parameters.append(inspect.Parameter(name, kind, default=field.default))
    return inspect.Signature(parameters)


def module_members(module):
    members = [Member(name, text) for name, text in constants_of(module.__name__).items()]
    for name, function in vars(module).items():
        if inspect.isfunction(function) and function.__module__ == module.__name__:
            members.append(Member(name + signature(function), own_docstring(function)))
    return [member for member in members if not member.heading.startswith("_")]


def field_names(cls):
    if hasattr(cls, "__columns__"):
        return list(cls.__columns__)
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls)]
    return list(getattr(cls, "_fields", inspect.get_annotations(cls)))


def class_members(cls):
    """Its fields and described attributes, and then its methods and properties."""
    descriptions = field_descriptions(cls)
    members = {name: Member(name, descriptions.get(name, "")) for name in (*field_names(cls), *descriptions)}
    for owner in cls.__mro__:
        is_shared_base = owner is engine.ColumnComponent and cls is not owner
        if is_shared_base or not owner.__module__.startswith("engine."):
            continue
        for name, member in vars(owner).items():
            if name in members or name.startswith("_"):
                continue
            if isinstance(member, property | cached_property):
                members[name] = Member(name, inspect.getdoc(member) or "")
            elif callable(getattr(cls, name)) and not isinstance(member, type):
                method = getattr(cls, name)
                members[name] = Member(name + signature(method), own_docstring(method))
    return [
        member
        for name, member in members.items()
        if not name.startswith("_") and f"{cls.__name__}.{name}" not in PRIVATE_MEMBERS
    ]


def anchor(section):
    return re.sub(r"[^\w -]", "", section.lower()).replace(" ", "-")


def api_page():
    contents = [
        f"| `{module}` | {', '.join(f'[{section}](#{anchor(section)})' for section in sections)} |\n"
        for module, sections in SECTIONS.items()
    ]
    parts = [
        "# API reference\n\nEvery public name, generated from its docstring. A game needs only the first "
        "three modules.\n\n| module | sections |\n| --- | --- |\n" + "".join(contents)
    ]
    section = None
    for entry in public_api():
        if entry.section != section:
            section = entry.section
            parts.append(f"## {section}\n")
        parts.append(f"### {entry.title}\n")
        if entry.signature:
            parts.append(f"`{entry.title}{entry.signature}`\n")
        parts.append(f"{entry.text}\n")
        if entry.members:
            parts.append(
                "".join(f"- `{heading}`: {' '.join(text.split())}\n" for heading, text in entry.members)
            )
    return "\n".join(parts)


def api_lines():
    """Every name and signature, as tests/data/public_api.txt lists them."""
    lines = []
    for entry in public_api():
        lines.append(entry.title + entry.signature)
        lines += [f"{entry.title}.{member.heading}" for member in entry.members]
    return sorted(lines)


def undescribed():
    """The public names and members that have no description."""
    names = []
    for entry in public_api():
        if not entry.text:
            names.append(entry.title)
        names += [f"{entry.title}.{member.heading}" for member in entry.members if not member.text]
    return names
