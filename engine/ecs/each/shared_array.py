"""How an uncompiled `each` function sees an array of a resource, or a vector of another entity."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.ecs.each.summands import Summand, Sums, is_loading_to_update, refuse_change, refuse_unless_summed
from engine.ecs.each.sums import Destination
from engine.maths.vec import Array


class _ArrayOrigin(NamedTuple):
    """Where the sums into a SharedArray go."""

    sums: Sums | None
    destination: Destination
    cells: Callable[[], Array]
    """Gives the flat index in the destination of each of the array's numbers."""
    name: str


class SharedArray(np.ndarray[Any, Any]):
    """A read-only view that knows which numbers it shows. Whatever is computed from it is a plain array."""

    _origin: _ArrayOrigin | None = None

    @staticmethod
    def of(
        array: Array, sums: Sums | None, destination: Destination, cells: Callable[[], Array], name: str
    ) -> "SharedArray":
        view = array.view(SharedArray)
        view.flags.writeable = False
        view._origin = _ArrayOrigin(sums, destination, cells, name)
        return view

    def summand(self, key: Any) -> Summand:
        sums, destination, cells, name = self._origin or refuse_change(self)
        return Summand(sums or refuse_change(self), destination, cells()[key], name, self.dtype)

    def __getitem__(self, key: Any) -> Any:
        value = np.asarray(self)[key]
        if self._origin is None:
            return value
        if is_loading_to_update():
            return self.summand(key)
        if not isinstance(value, np.ndarray) or value.flags.writeable:  # it is a number, or a copy
            return value
        sums, destination, cells, name = self._origin
        return SharedArray.of(value, sums, destination, lambda: cells()[key], name)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.flags.writeable:  # one of numpy's functions has made this copy
            super().__setitem__(key, value)
        else:
            refuse_unless_summed(self, key, value)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __array_wrap__(self, array: Any, context: object = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def copy(self, order: Any = "C") -> Any:
        return np.asarray(self).copy(order)

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        return np.asarray(self).astype(*arguments, **keywords)

    def __repr__(self) -> str:
        return repr(np.asarray(self))
