"""A Transform's ancestors in compiled code, which its world-space properties and methods need.

Transform reaches its ancestors through three functions. They can't be compiled, so these replace them.
"""

from operator import attrgetter

from engine.compiler.code import Reg
from engine.compiler.phi import present
from engine.compiler.translation import Replacements, Translation
from engine.compiler.values import CompileError, Maybe, Number, Value
from engine.ecs.each.codegen.components import ComponentValue
from engine.ecs.each.component_proxy import NO_HIERARCHY
from engine.ecs.hierarchy.transform import Transform, entity_affine, parent_affine, parent_row
from engine.maths import affine, vec
from engine.maths.affine import Affine

# These four are ordinary Python, and are compiled into the system.


def _world_affine(transform: Transform) -> Affine:
    """As `_affine_through_ancestors`, but a Transform with no parent never enters the loop."""
    local = affine.combine(affine.IDENTITY, _local_affine(transform))
    return local if _parent_of(transform) is None else _affine_through_ancestors(transform)


def _affine_through_ancestors(transform: Transform | None) -> Affine:
    """The same as `ancestors.world_affine`, bit for bit."""
    total = affine.IDENTITY
    while transform is not None:
        total = affine.combine(total, _local_affine(transform))
        transform = _parent_of(transform)
    return total


def _local_affine(transform: Transform) -> Affine:
    x, y, z, w = transform.rotation.tolist()
    return affine.compose(vec.of(transform.position), (x, y, z, w), vec.of(transform.scale))


def _parent_of(transform: Transform) -> Transform | None:
    """The parent's Transform. This is never called, since the compiler puts `_write_parent` in its place."""
    raise AssertionError("this exists only in compiled code")


# The rest write code.


def _live_transform(value: Value) -> ComponentValue:
    """A snapshot for Others holds no hierarchy, so this refuses a Transform from one."""
    if not isinstance(value, ComponentValue) or value.storage.is_snapshot:
        raise CompileError(NO_HIERARCHY)
    return value


def _load_parent_row(builder: Translation, transform: ComponentValue) -> Reg:
    """The parent's row, or 0. A Transform's slot is its row."""
    transform.storage.reads_parents = True
    parent_of_row = builder.inputs.word("parents", "ptr", attrgetter("store.rows.tree.parent"))
    return builder.load_index(parent_of_row, transform.slot)


def _write_parent_row(builder: Translation, value: Value) -> Value:
    return Number(_load_parent_row(builder, _live_transform(value)), int)


def _write_parent(builder: Translation, value: Value) -> Value:
    transform = _live_transform(present(builder, value))
    row = _load_parent_row(builder, transform)
    return Maybe(builder.op("icmp ne", row, 0), ComponentValue(row, transform.storage))


def _write_parent_affine(builder: Translation, value: Value) -> Value:
    return builder.run(_affine_through_ancestors, _write_parent(builder, value))


def _write_world_affine(builder: Translation, value: Value) -> Value:
    return builder.run(_world_affine, value)


HIERARCHY_REPLACEMENTS: Replacements = {
    parent_row: _write_parent_row,
    parent_affine: _write_parent_affine,
    entity_affine: _write_world_affine,
    _parent_of: _write_parent,
}
