"""The kernels compile for systems that these tests can't run on."""

import re

import pytest

from engine.compiler.kernels.compiling import translate_kernel
from engine.compiler.kernels.installing import engine_kernels
from engine.compiler.llvm import assembly_of, compile_image
from engine.compiler.runtime.targets import CompileTarget

pytestmark = pytest.mark.long

MACOS = CompileTarget("darwin", "arm64")
TARGETS = [MACOS, CompileTarget("emscripten", "wasm32"), CompileTarget("linux", "x86-64-v4")]
DECLARED_FUNCTION = re.compile(r"^declare [^@]*@([\w.]+)", re.MULTILINE)
FAST_MATH = re.compile(r"\b(fast|contract|reassoc|afn|arcp|nnan|ninf|nsz)\b|llvm\.fm(a|uladd)\.")
FUSED_INSTRUCTION = re.compile(r"^\s+(v?fn?m(add|sub)|fml[as]\b|\S*relaxed_)", re.MULTILINE)
EXACT_IMPORTS = re.compile(r"Py\w+|llvm\.(?!(sin|cos|tan|pow|exp|log)).*|mem(set|cpy|move)|fmod|bzero|")
"""What a kernel may call, since it gives the same bits everywhere. The empty name is the image itself."""


@pytest.fixture(scope="module")
def modules():
    """The text of every signature of every kernel."""
    texts = []
    for kernel in engine_kernels():
        kernel_texts, _ = translate_kernel(kernel.__wrapped__, checks_bounds=False)
        texts += kernel_texts
    assert len(texts) > 90
    return texts


@pytest.fixture(scope="module", params=TARGETS, ids=str)
def compiled(request, modules):
    """Each module as LLVM has optimised it, and as assembly language."""
    return [assembly_of(text, request.param) for text in modules]


def test_no_kernel_uses_fast_math(compiled):
    for optimised, _ in compiled:
        assert not FAST_MATH.search(optimised)


def test_no_kernel_has_a_fused_instruction(compiled):
    for _, assembly in compiled:
        assert not FUSED_INSTRUCTION.search(assembly)


def test_no_kernel_calls_the_systems_maths(compiled):
    for optimised, _ in compiled:
        for name in DECLARED_FUNCTION.findall(optimised):
            assert EXACT_IMPORTS.fullmatch(name)


def test_every_kernel_links_for_macos(modules):
    for text in modules:
        image = compile_image(text, MACOS)
        for _, symbol, _ in image.addresses:
            assert EXACT_IMPORTS.fullmatch(symbol)
