"""Kernels: plain functions over arrays, which run as machine code. docs/architecture.md has their rules."""

import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeVar, cast

import numpy as np

from engine.compiler.runtime import storage
from engine.compiler.runtime.dependencies import Name, digest_of
from engine.compiler.runtime.images import Image, as_function, load_image
from engine.compiler.runtime.signatures import arrays_in, mismatches, signatures_of, takes_pointers
from engine.compiler.runtime.targets import Target, host_target

Function = TypeVar("Function", bound=Callable[..., Any])

_loading = threading.RLock()


class Compiled(NamedTuple):
    images: list[Image]
    """One for each signature."""
    names: list[Name]
    """What it depends on."""


class Kernel:
    """Its code is loaded by its first call, and compiled then only if it has been edited."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__
        self.__doc__ = function.__doc__
        self.name = f"{function.__module__}.{function.__qualname__}"
        self._entry: Any = None
        """A Python function, or the address of a C one."""

    def __repr__(self) -> str:
        return f"<kernel {self.name}>"

    def __call__(self, *arguments: Any) -> Any:
        return (self._entry or self.load())(*arguments)

    def load(self) -> Any:
        with _loading:
            if not self._entry:
                variant = host_target(), _checks_bounds()
                self._entry = self._entry_of(self.stored(*variant) or self._compile(*variant))
        return self._entry

    def stored(self, target: Target, checks_bounds: bool) -> list[Image] | None:
        """None if it has not been compiled since its last edit. Nobody edits a built game."""
        for path in self._paths(target, checks_bounds):
            if contents := storage.read(path):
                digest, names, images = contents
                if storage.IS_BUILT or digest == digest_of(self.__wrapped__, names, with_lines=checks_bounds):
                    return [Image(*each) for each in images]
        return None

    def copy_to(self, folder: Path, target: Target) -> None:
        """For a built game."""
        images = self.stored(target, checks_bounds=False)
        if not images or not storage.write(folder / self.name, (b"", [], [tuple(each) for each in images])):
            raise OSError(f"can't write the machine code of {self.name}")

    def store(self, compiled: Compiled, target: Target, checks_bounds: bool) -> None:
        digest = digest_of(self.__wrapped__, compiled.names, with_lines=checks_bounds)
        contents = digest, compiled.names, [tuple(each) for each in compiled.images]
        for path in self._paths(target, checks_bounds):
            if storage.write(path, contents):
                return

    def _paths(self, target: Target, checks_bounds: bool) -> Iterator[Path]:
        folder = storage.folder_name(target) + ("-checked" if checks_bounds else "")
        if self.name.startswith("engine."):
            yield storage.INSTALLED / folder / self.name
        home = zlib.crc32(os.fsencode(self.__wrapped__.__code__.co_filename))
        yield storage.cache_folder() / "kernels" / folder / f"{self.__name__}-{home:08x}"

    def _compile(self, target: Target, checks_bounds: bool) -> list[Image]:
        from engine.compiler.kernels.compiling import compile_kernel

        if self.name.startswith("engine."):
            print(f"Ecliptic is compiling {self.name}, which is new or has been edited.", file=sys.stderr)
        (compiled,) = compile_kernel(self.__wrapped__, [target], checks_bounds)
        self.store(compiled, target, checks_bounds)
        return compiled.images

    def _entry_of(self, images: list[Image]) -> Any:
        """The code for each signature passes on to the next one any arguments that don't suit it."""
        entry: Any = self._refuse
        for signature, image in reversed(list(zip(signatures_of(self.__wrapped__), images, strict=True))):
            if takes_pointers(signature):
                return load_image(image)
            dtypes = (each.dtype for each in arrays_in(signature))
            entry = as_function(load_image(image), (entry, self._fail, None, np.ndarray, *dtypes))
        return entry

    def _refuse(self, *arguments: Any) -> NoReturn:
        expected = signatures_of(self.__wrapped__)[0].items
        if len(arguments) != len(expected):
            raise TypeError(f"{self.name} takes {len(expected)} arguments, not {len(arguments)}")
        names = self.__wrapped__.__code__.co_varnames
        faults = [
            fault for each in zip(names, expected, arguments, strict=False) for fault in mismatches(*each)
        ]
        raise TypeError(f"in {self.name}, {faults[0] if faults else 'an array that it writes is read-only'}")

    def _fail(self, message: str) -> NoReturn:
        """The compiler starts each message with the name of a built-in exception."""
        name, _, text = message.partition(": ")
        cls = {"IndexError": IndexError, "TypeError": TypeError}.get(name, RuntimeError)
        raise cls(f"in {self.name}, {text}")


def _checks_bounds() -> bool:
    """Whether an index out of range raises, as it does in the tests. Otherwise nothing checks it."""
    return os.environ.get("ECLIPTIC_CHECK_BOUNDS") == "1" and not storage.IS_BUILT


def kernel(function: Function) -> Function:
    """Run a function as machine code. Annotate its arguments with numbers, tuples and `maths.arrays`."""
    return cast(Function, Kernel(function))


def load_now(compiled: Any) -> None:
    compiled.load()


def address_of(compiled: Any) -> int:
    """Of a kernel that takes numbers and pointers, as a C function."""
    return int(compiled.load())
