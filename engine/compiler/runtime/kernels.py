"""Kernels: plain functions over arrays, which run as machine code. docs/architecture.md has their rules."""

import os
import sys
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar, cast

import numpy as np

from engine.compiler.runtime import storage
from engine.compiler.runtime.dependencies import GlobalName, digest_of
from engine.compiler.runtime.images import Image, as_python_function, load_image
from engine.compiler.runtime.signatures import (
    KernelFunction,
    arrays_in,
    mismatches,
    signatures_of,
    takes_pointers,
)
from engine.compiler.runtime.targets import CompileTarget, host_target

Function = TypeVar("Function", bound=KernelFunction)
_Entry: TypeAlias = Any
"""A Python function. For a kernel that takes pointers, it is the address of a C function instead."""

_EXCEPTIONS = {"IndexError": IndexError, "TypeError": TypeError}
"""Any other exception that a kernel raises becomes a RuntimeError."""
_loading_lock = threading.RLock()


class CompiledKernel(NamedTuple):
    """A kernel's machine code for one target."""

    images: list[Image]
    """One for each signature."""
    dependencies: list[GlobalName]


class EntryContext(NamedTuple):
    """The Python objects that a kernel's machine code needs.

    The code gets them as the tuple `self`, where the dtype of each array among its arguments follows them.
    """

    on_mismatch: KernelFunction
    """It is called with any arguments that don't suit the signature."""
    on_failure: Callable[[str], NoReturn]
    """It is called with the message when the kernel raises."""
    none: None = None
    ndarray: type = np.ndarray


class Kernel:
    """A function that runs as machine code. Its first call loads the code, and compiles it if it is stale."""

    def __init__(self, function: KernelFunction) -> None:
        self.__wrapped__ = function
        self.__name__ = function.__name__
        self.__doc__ = function.__doc__
        self.name = f"{function.__module__}.{function.__qualname__}"
        self._is_engines_own = self.name.startswith("engine.")
        self._entry: _Entry = None

    def __repr__(self) -> str:
        return f"<kernel {self.name}>"

    def __call__(self, *arguments: object) -> object:
        entry = self._entry or self.load()
        return entry(*arguments)

    def load(self) -> _Entry:
        """Make the kernel ready to call, and return its entry."""
        with _loading_lock:
            if not self._entry:
                target = host_target()
                checks_bounds = _checks_bounds()
                images = self.stored(target, checks_bounds)
                if not images:
                    images = self._compile(target, checks_bounds)
                self._entry = self._entry_of(images)
        return self._entry

    # Its files

    def stored(self, target: CompileTarget, checks_bounds: bool) -> list[Image] | None:
        """Returns None if it has not been compiled since its last edit. A build's engine is never edited."""
        for path in self._paths(target, checks_bounds):
            contents = _read_file(path)
            if contents is None:
                continue
            digest, compiled = contents
            is_fixed = storage.IS_BUILT and self._is_engines_own
            if is_fixed or digest == self._digest(compiled, checks_bounds):
                return compiled.images
        return None

    def store(self, compiled: CompiledKernel, target: CompileTarget, checks_bounds: bool) -> None:
        """Write its code to the first folder that can be written. If none can, each launch compiles it."""
        digest = self._digest(compiled, checks_bounds)
        for path in self._paths(target, checks_bounds):
            if _write_file(path, digest, compiled):
                return

    def copy_to(self, folder: Path, target: CompileTarget) -> None:
        """Copy its stored code into a built game, which needs no digest or dependencies."""
        images = self.stored(target, checks_bounds=False)
        if not images or not _write_file(folder / self.name, b"", CompiledKernel(images, [])):
            raise OSError(f"can't write the machine code of {self.name}")

    def _digest(self, compiled: CompiledKernel, checks_bounds: bool) -> bytes:
        return digest_of(self.__wrapped__, compiled.dependencies, with_lines=checks_bounds)

    def _paths(self, target: CompileTarget, checks_bounds: bool) -> Iterator[Path]:
        """Where its code may be, in order of preference."""
        folder = storage.folder_name(target)
        if checks_bounds:
            folder += "-checked"
        if self._is_engines_own:
            yield storage.INSTALLED / folder / self.name
        source_hash = zlib.crc32(os.fsencode(self.__wrapped__.__code__.co_filename))
        yield storage.cache_folder() / "kernels" / folder / f"{self.__name__}-{source_hash:08x}"

    # Its code

    def _compile(self, target: CompileTarget, checks_bounds: bool) -> list[Image]:
        from engine.compiler.kernels.compiling import compile_kernel

        if self._is_engines_own:
            print(f"Ecliptic is compiling {self.name}, which is new or has been edited.", file=sys.stderr)
        (compiled,) = compile_kernel(self.__wrapped__, [target], checks_bounds)
        self.store(compiled, target, checks_bounds)
        return compiled.images

    def _entry_of(self, images: list[Image]) -> _Entry:
        """Each signature's code passes on to the next any arguments that don't suit it. The last raises."""
        entry: KernelFunction = self._raise_mismatch
        pairs = list(zip(signatures_of(self.__wrapped__), images, strict=True))
        for signature, image in reversed(pairs):
            if takes_pointers(signature):
                return load_image(image)
            context = EntryContext(on_mismatch=entry, on_failure=self._raise_failure)
            dtypes = [array.dtype for array in arrays_in(signature)]
            entry = as_python_function(load_image(image), (*context, *dtypes))
        return entry

    def _raise_mismatch(self, *arguments: object) -> NoReturn:
        types = signatures_of(self.__wrapped__)[0].items
        if len(arguments) != len(types):
            raise TypeError(f"{self.name} takes {len(types)} arguments, not {len(arguments)}")
        names = self.__wrapped__.__code__.co_varnames
        reasons: list[str] = []
        for name, expected, argument in zip(names, types, arguments, strict=False):
            reasons += mismatches(name, expected, argument)
        reason = reasons[0] if reasons else "an array that it writes is read-only"
        raise TypeError(f"in {self.name}, {reason}")

    def _raise_failure(self, message: str) -> NoReturn:
        """The compiler starts each message with the name of an exception's class."""
        class_name, _, text = message.partition(": ")
        cls = _EXCEPTIONS.get(class_name, RuntimeError)
        raise cls(f"in {self.name}, {text}")


def _write_file(path: Path, digest: bytes, compiled: CompiledKernel) -> bool:
    """Returns whether it could. The images go as plain tuples, since `marshal` takes no others."""
    images = [tuple(image) for image in compiled.images]
    return storage.write(path, (digest, compiled.dependencies, images))


def _read_file(path: Path) -> tuple[bytes, CompiledKernel] | None:
    contents = storage.read(path)
    if not contents:
        return None
    digest, dependencies, images = contents
    return digest, CompiledKernel([Image(*fields) for fields in images], dependencies)


def _checks_bounds() -> bool:
    """Whether an index out of range raises, as it does in the tests. Otherwise nothing checks it."""
    return os.environ.get("ECLIPTIC_CHECK_BOUNDS") == "1" and not storage.IS_BUILT


def kernel(function: Function) -> Function:
    """Run a function as machine code. Annotate each argument as a number, a tuple or an array type.

    Its first call compiles it. The code is kept on disk until the function, or anything it uses, is edited.
    """
    return cast(Function, Kernel(function))


def load_now(function: KernelFunction) -> None:
    """Load a kernel's code now, so that its first call is quick."""
    assert isinstance(function, Kernel)
    function.load()


def address_of(function: KernelFunction) -> int:
    """The address of a kernel that takes numbers and pointers, as a C function."""
    assert isinstance(function, Kernel)
    return int(function.load())
