"""The decorators behind every compiled loop."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

from engine.maths.signatures import signatures_of

F = TypeVar("F", bound=Callable[..., Any])

# Kernels never allocate, so they go without numba's reference counting (`_nrt`).
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


KERNELS: dict[Any, tuple[str, ...]] = {}
"""Each kernel that has been imported, with the public names that lead to it, if only some do."""
DEFERRED: dict[str, tuple[str, ...]] = {}
"""Modules with kernels that are imported only when first needed, with the names that lead to each."""


def cache_folder() -> Path:
    return Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("ecliptic"))


def _kernel_folder() -> str:
    """numba renews a cached kernel only when its own file changes, but kernels also inline the
    helpers of other files. So the files of those helpers name the folder."""
    engine = Path(__file__).parent.parent
    helpers = (
        "maths/jit",
        "maths/vec",
        "maths/quat",
        "maths/affine",
        "maths/simd",
        "maths/point_tree",
        "transform/chain",
        "transform/sweep",
        "animation/keys",
        "animation/tracks",
        "navigation/components",
        "navigation/solver/ground",
        "navigation/solver/floors",
        "navigation/solver/search",
        "navigation/solver/planning",
        "navigation/solver/bodies",
        "navigation/solver/guiding",
    )
    text = b"".join((engine / f"{name}{Path(__file__).suffix}").read_bytes() for name in helpers)
    return str(cache_folder() / f"kernels-{zlib.crc32(text):08x}")


_CACHE = _kernel_folder()


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache file that was cut short, as by a power cut, counts as absent."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # as in a built game's folder, which may be read-only
            super().save_overload(signature, result)


def kernel(function: F, names: tuple[str, ...] = ()) -> F:
    """Compile a loop over arrays when it is first needed, and keep the result on disk.

    Annotate its arrays from `maths.arrays`, so that a window can compile it before the first frame.
    """
    config: Any = numba.config
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    users, config.CACHE_DIR = config.CACHE_DIR, _CACHE
    try:
        with suppress(RuntimeError):  # there is no source file or nowhere to write, so each launch compiles
            compiled._cache = _Cache(function)  # noqa: SLF001
    finally:
        config.CACHE_DIR = users
    KERNELS[compiled] = names
    return cast(F, compiled)


def kernel_for(*names: str) -> Callable[[F], F]:
    """As `kernel`, for one that no game needs unless its world or its code has one of these names."""
    return lambda function: kernel(function, names)


def prepare(compiled: Any) -> None:
    """Compile a kernel now, or load it from the cache."""
    for signature in signatures_of(compiled.py_func):
        compiled.compile(signature)


def is_cached(compiled: Any) -> bool:
    """Whether it is loaded, or has been compiled on this machine."""
    with suppress(Exception):  # as in `_Cache`
        return bool(compiled.overloads or compiled._cache._cache_file._load_index())  # noqa: SLF001
    return False


def address_of(compiled: Any) -> int:
    """Of a kernel that takes numbers and pointers, as a C function."""
    prepare(compiled)
    (result,) = compiled.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_cfunc_wrapper_name))


def inline(function: F) -> F:
    """Let kernels call a small function. Called from Python, it stays plain Python."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


@intrinsic  # type: ignore[untyped-decorator]
def with_width(typing_context: Any, column: Any, width: Any) -> Any:
    """In a kernel, `with_width(column, 3)` is the same 2D array with its true width as a constant.

    The compiler then builds it into each address, which frees a register for each column.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(column)(context, builder, arguments[0])
        array.shape = builder.insert_value(array.shape, arguments[1], 1)
        return array._getvalue()  # noqa: SLF001

    return column(column, numba.intp), build


@inline
def unsigned(index: int) -> Any:
    """An index for which numba need not check whether it counts from the end."""
    return numba.uint64(index)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause of a first launch, once."""

    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("engine."):
            self.said = True
            print(
                "Ecliptic is compiling kernels for their first use. Later launches use the cache.",
                file=sys.stderr,
            )

    def on_end(self, event: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _CompileNotice())
