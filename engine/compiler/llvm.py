"""From LLVM's assembly language to machine code. This is the only module that needs LLVM."""

import threading
from functools import cache
from typing import Any

from llvmlite import binding as llvm

from engine.compiler.linker import link
from engine.compiler.runtime.images import Image
from engine.compiler.runtime.targets import Target

ENTRY = "entry"
"""The one symbol that a module exports."""
_lock = threading.Lock()


def compile_image(text: str, target: Target) -> Image:
    with _lock:
        machine = _machine_for(target)
        return link(machine.emit_object(_optimised(text, machine)), ENTRY)


def assembly_of(text: str, target: Target) -> tuple[str, str]:
    """A module as LLVM has optimised it, and as the processor's assembly language."""
    with _lock:
        machine = _machine_for(target)
        module = _optimised(text, machine)
        return str(module), machine.emit_assembly(module)


@cache
def _machine_for(target: Target) -> Any:
    """Every system's code is written as an ELF object, with that system's way of calling."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    system = {"win32": "pc-windows-msvc-elf", "darwin": "apple-macosx11.0-elf"}.get(target.system)
    system = system or "unknown-linux-gnu"
    if target.cpu == "wasm32":
        triple = "wasm32-unknown-emscripten"
        cpu = "generic"
    elif target.cpu == "arm64":
        triple = f"aarch64-{system}"
        cpu = "apple-m1" if target.system == "darwin" else "generic"
    else:
        triple = f"x86_64-{system}"
        cpu = target.cpu
    features = "+simd128" if target.cpu == "wasm32" else ""
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=2, reloc="pic", codemodel="small"
    )


def _optimised(text: str, machine: Any) -> Any:
    """No instruction is marked as fast or as fit to fuse, so LLVM keeps each result's bits."""
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple = machine.triple
    module.data_layout = str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(2)
    options.slp_vectorization = True
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return module
