"""From LLVM's assembly language to machine code. This is the only module that needs LLVM."""

import threading
from functools import cache
from typing import Any, TypeAlias

from llvmlite import binding as llvm

from engine.compiler.linker import link
from engine.compiler.runtime.images import Image
from engine.compiler.runtime.targets import CompileTarget

_LlvmObject: TypeAlias = Any
"""A module or a target machine of llvmlite, which has no type annotations."""

_ENTRY = "entry"
"""The one symbol that a module exports."""
_OPTIMISATION_LEVEL = 2
_TRIPLE_ENDINGS = {"win32": "pc-windows-msvc-elf", "darwin": "apple-macosx11.0-elf"}
"""Every system's code is written as an ELF object, with that system's calling convention."""
_lock = threading.Lock()


def compile_image(text: str, target: CompileTarget) -> Image:
    """Optimise, assemble and link a module."""
    with _lock:
        machine = _machine_for(target)
        object_file = machine.emit_object(_optimised(text, machine))
        return link(object_file, _ENTRY)


def assembly_of(text: str, target: CompileTarget) -> tuple[str, str]:
    """A module as LLVM has optimised it, and as the processor's assembly language."""
    with _lock:
        machine = _machine_for(target)
        module = _optimised(text, machine)
        return str(module), machine.emit_assembly(module)


@cache
def _machine_for(target: CompileTarget) -> _LlvmObject:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    ending = _TRIPLE_ENDINGS.get(target.system, "unknown-linux-gnu")
    features = ""
    if target.cpu == "wasm32":
        triple = "wasm32-unknown-emscripten"
        cpu = "generic"
        features = "+simd128"
    elif target.cpu == "arm64":
        triple = f"aarch64-{ending}"
        cpu = "apple-m1" if target.system == "darwin" else "generic"
    else:
        triple = f"x86_64-{ending}"
        cpu = target.cpu
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=_OPTIMISATION_LEVEL, reloc="pic", codemodel="small"
    )


def _optimised(text: str, machine: _LlvmObject) -> _LlvmObject:
    """No instruction is marked as fast-math or as fit to fuse, so LLVM keeps the bits of each result."""
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(_OPTIMISATION_LEVEL)
    options.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return module
