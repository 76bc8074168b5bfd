"""From LLVM's assembly language to a function that can be called, by way of a cache on disk.

A file is named for a hash of the very text that it was made from, so nothing can make it stale.
"""

import ctypes
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from llvmlite import binding as llvm

from engine.maths.jit import cache_folder

_SWEEP = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ctypes.c_char_p)
_DIGEST = hashlib.sha256().digest_size
_KEPT = 2000
"""The cache forgets its oldest files once it has more than this."""
_lock = threading.Lock()
_loaded: dict[str, tuple[Any, Callable[..., None]]] = {}


def load(text: str) -> Callable[..., None]:
    """The module's `sweep`. Calling it lets other threads run."""
    key = hashlib.sha256(f"{_processor()} {llvmlite.__version__}\n{text}".encode()).hexdigest()[:32]
    with _lock:
        if key not in _loaded:
            path = cache_folder() / "systems" / key
            code = _cached(path) or _keep(path, _compile(text))
            empty = llvm.parse_assembly("", llvm.create_context())
            engine = llvm.create_mcjit_compiler(empty, _machine())
            engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
            _loaded[key] = engine, _SWEEP(engine.get_function_address("sweep"))
        return _loaded[key][1]


@cache
def _processor() -> tuple[str, str, str]:
    """numba's settings choose it, so that one cache can be made to suit every machine."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.add_symbol("PyMem_RawRealloc", ctypes.cast(ctypes.pythonapi.PyMem_RawRealloc, ctypes.c_void_p).value)
    config: Any = numba.config
    features = llvm.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return llvm.get_process_triple(), config.CPU_NAME or llvm.get_host_cpu_name(), features


def _machine() -> Any:
    triple, name, features = _processor()
    return llvm.Target.from_triple(triple).create_target_machine(name, features, opt=2, jit=True)


def _compile(text: str) -> bytes:
    machine, module = _machine(), llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(2)
    options.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)  # type: ignore[no-any-return]


def _cached(path: Path) -> bytes | None:
    """A file starts with the hash of the rest, so that one cut short is never run."""
    with suppress(OSError):
        data = path.read_bytes()
        if hashlib.sha256(data[_DIGEST:]).digest() == data[:_DIGEST]:
            return data[_DIGEST:]
    return None


def _keep(path: Path, code: bytes) -> bytes:
    with suppress(OSError):  # with nowhere to write, each launch compiles
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(hashlib.sha256(code).digest() + code)
        os.replace(file.name, path)
        if len(files := list(path.parent.iterdir())) > _KEPT:
            for old in sorted(files, key=os.path.getmtime)[: _KEPT // 2]:
                old.unlink()
    return code
