"""The rules of the engine's layout that neither ruff nor import-linter can state."""

import ast
import importlib
import re
from collections import defaultdict
from functools import cache

import pytest

from support import ROOT

PUBLIC_MODULES = {"engine", "engine.kernels", "engine.maths", "engine.plugin", "engine.systems"}
PRIVATE_NAMES_OF_LIBRARIES = {
    "ecs/esper_context.py": {"_context_map", "_entity_count"},
    "features/net/transport/quic_link.py": {
        "_buffer",
        "_cc",
        "_close_at",
        "_datagrams_pending",
        "_loss",
        "_pacer",
        "_streams",
    },
    "compiler/runtime/targets.py": {"_core", "_multiarray_umath"},
}
NAMED_TUPLE_MEMBERS = {"_asdict", "_field_defaults", "_fields", "_make", "_replace"}


@cache
def nodes_by_file(folder):
    """Every syntax node of each Python file, by the file's path within the folder."""
    return {
        path.relative_to(ROOT / folder).as_posix(): list(ast.walk(ast.parse(path.read_text("utf-8"))))
        for path in sorted((ROOT / folder).rglob("*.py"))
    }


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def package_of(file):
    """Each feature and each tool is a package of its own."""
    parts = file.split("/")
    return "/".join(parts[:2]) if parts[0] in ("features", "tools") else parts[0]


def engine_imports(folder):
    """The file, the module and the name of each import from the engine."""
    for file, nodes in nodes_by_file(folder).items():
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and not node.level and node.module.split(".")[0] == "engine":
                yield from ((file, node.module, alias.name) for alias in node.names)


def test_no_package_uses_the_private_attributes_of_another():
    defined = defaultdict(set)
    used = []
    for file, nodes in nodes_by_file("engine").items():
        package = package_of(file)
        for node in nodes:
            match node:
                case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                    defined[package].add(name)
                case ast.Assign(targets=[ast.Name(id="__slots__")], value=slots):
                    defined[package].update(ast.literal_eval(slots))
                case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=name, ctx=ast.Store()):
                    defined[package].add(name)
                case ast.Attribute(value=ast.Name(id="self" | "cls")):
                    pass
                case ast.Attribute(attr=name) if is_private(name):
                    used.append((file, name))
    foreign = [
        (file, name)
        for file, name in used
        if name
        not in defined[package_of(file)] | PRIVATE_NAMES_OF_LIBRARIES.get(file, set()) | NAMED_TUPLE_MEMBERS
    ]
    assert len(used) > 50
    assert foreign == []


def test_no_module_imports_a_private_name():
    assert [(file, name) for file, _, name in engine_imports("engine") if is_private(name)] == []


@pytest.mark.parametrize("folder", ["engine/features", "game", "examples"])
def test_only_documented_names_are_imported(folder):
    imports = list(engine_imports(folder))
    undocumented = [
        (file, module, name)
        for file, module, name in imports
        if module not in PUBLIC_MODULES or name not in importlib.import_module(module).__all__
    ]
    assert len(imports) > 50
    assert undocumented == []


def test_no_feature_reaches_the_apps_machinery():
    for file, nodes in nodes_by_file("engine/features").items():
        assert not any(isinstance(node, ast.Attribute) and node.attr == "runtime" for node in nodes), file


def test_no_class_name_means_two_things():
    files_by_name = defaultdict(list)
    for file, nodes in nodes_by_file("engine").items():
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                files_by_name[node.name.lstrip("_")].append(file)
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}


def test_only_reflect_and_the_kernels_signatures_take_annotations_apart():
    readers = [
        path.relative_to(ROOT / "engine").as_posix()
        for path in (ROOT / "engine").rglob("*.py")
        if re.search(r"\b(get_origin|get_type_hints|__annotations__|__metadata__)\b", path.read_text("utf-8"))
    ]
    assert sorted(readers) == [
        "compiler/runtime/signatures.py",
        "ecs/reflect/fields.py",
        "ecs/reflect/shapes.py",
    ]


def test_the_rope_uses_no_private_attribute():
    source = (ROOT / "examples/rope/ecliptic_rope/__init__.py").read_text("utf-8")
    assert not re.search(r"\._[a-z]", source)
