"""The rules of the engine's layout that neither ruff nor import-linter can state."""

import ast
import re
from collections import defaultdict

from support import ROOT

LIBRARIES = {
    "ecs/esper_context.py": {"_context_map", "_entity_count"},
    "compiler/runtime/targets.py": {"_core", "_multiarray_umath"},
}
NAMED_TUPLES = {"_asdict", "_field_defaults", "_fields", "_replace"}


def private(name):
    return name.startswith("_") and not name.endswith("__")


def test_no_package_uses_the_private_names_of_another():
    defined, used = defaultdict(set), []
    for path in (ROOT / "engine").rglob("*.py"):
        name = path.relative_to(ROOT / "engine").as_posix()
        package = name.partition("/")[0]
        for node in ast.walk(ast.parse(path.read_text())):
            match node:
                case ast.FunctionDef(name=own) | ast.AnnAssign(target=ast.Name(id=own)):
                    defined[package].add(own)
                case ast.Assign(targets=[ast.Name(id="__slots__")], value=slots):
                    defined[package].update(ast.literal_eval(slots))
                case ast.Attribute(value=ast.Name(id="self" | "cls"), attr=own, ctx=ast.Store()):
                    defined[package].add(own)
                case ast.Attribute(value=ast.Name(id="self" | "cls")):
                    pass
                case ast.Attribute(attr=attribute) if private(attribute):
                    used.append((name, package, attribute))
                case ast.ImportFrom(module=module, names=names) if module.startswith("engine"):
                    assert not any(private(each.name) for each in names), name
    allowed = {
        name: defined[package] | LIBRARIES.get(name, set()) | NAMED_TUPLES for name, package, _ in used
    }
    assert len(used) > 50
    assert [(name, attribute) for name, _, attribute in used if attribute not in allowed[name]] == []


def test_only_reflect_and_the_kernels_signatures_take_annotations_apart():
    readers = [
        path.relative_to(ROOT / "engine").as_posix()
        for path in (ROOT / "engine").rglob("*.py")
        if re.search(r"\b(get_origin|get_type_hints|__annotations__|__metadata__)\b", path.read_text())
    ]
    assert sorted(readers) == [
        "compiler/runtime/signatures.py",
        "ecs/reflect/fields.py",
        "ecs/reflect/shapes.py",
    ]


def test_the_rope_uses_public_names_alone():
    source = (ROOT / "examples/rope/ecliptic_rope/__init__.py").read_text()
    assert set(re.findall(r"^(?:from|import) (engine\S*)", source, re.M)) == {"engine", "engine.plugin"}
    assert not re.search(r"\._[a-z]", source)
