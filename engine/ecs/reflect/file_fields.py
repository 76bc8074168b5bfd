"""Which fields of a class may name files."""

from engine.ecs.reflect.field_values import settable_shapes
from engine.ecs.reflect.fields import per_class, shapes_of
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError

_KINDS_WITH_FILES = frozenset({"file", "model", "uniforms"})


def names_files(shape: Shape) -> bool:
    """Whether text in a field of this shape may be taken for a path."""
    if shape.form == "path" or (shape.kind and shape.kind.name in _KINDS_WITH_FILES):
        return True
    return any(map(names_files, shape.parts))


@per_class
def file_fields(cls: type) -> frozenset[str]:
    """The names of those fields, private ones and properties included."""
    try:
        shapes = shapes_of(cls) | settable_shapes(cls)
    except EngineError:  # annotations that can't be resolved name nothing
        return frozenset()
    return frozenset(name for name, shape in shapes.items() if names_files(shape))
