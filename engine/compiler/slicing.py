"""`container[index]`, where the index may be a slice whose ends are known only at run time."""

from functools import partial

from engine.compiler.array_slices import slice_of_vector
from engine.compiler.operators import container_of, is_matrix
from engine.compiler.phi import for_each_option
from engine.compiler.sequences import slice_of_sequence
from engine.compiler.slices import RunTimeSlice
from engine.compiler.subscripts import item
from engine.compiler.translation import Translation
from engine.compiler.values import CompileError, Tuple, Value, Vector


def item_or_slice(builder: Translation, container: Value, index: Value) -> Value:
    if isinstance(index, RunTimeSlice):
        return for_each_option(builder, container, partial(_sliced, builder, index))
    return item(builder, container, index)


def _sliced(builder: Translation, index: RunTimeSlice, container: Value) -> Value:
    if isinstance(container, Vector):
        return slice_of_vector(container).item(builder, index)
    if is_matrix(container):
        raise CompileError("a slice of a matrix's rows needs constant ends here; loop over the indices")
    if isinstance(container, Tuple) and container_of(container) is not set:
        return slice_of_sequence(builder, container, index)
    return item(builder, container, index)
