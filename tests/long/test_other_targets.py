"""The kernels compile for systems that these tests can't run on."""

import re

import pytest

from engine.compiler.kernels.compiling import translate_kernel
from engine.compiler.kernels.installing import engine_kernels
from engine.compiler.llvm import assembly_of, compile_image
from engine.compiler.runtime.targets import Target

pytestmark = pytest.mark.long
LOOSE = re.compile(r"\b(fast|contract|reassoc|afn|arcp|nnan|ninf|nsz)\b|llvm\.fm(a|uladd)\.")
FUSED = re.compile(r"^\s+(v?fn?m(add|sub)|fml[as]\b|\S*relaxed_)", re.MULTILINE)
EXACT_IMPORTS = re.compile(r"Py\w+|llvm\.(?!(sin|cos|tan|pow|exp|log)).*|mem(set|cpy|move)|fmod|bzero|")


@pytest.fixture(scope="module")
def texts():
    found = [text for kernel in engine_kernels() for text in translate_kernel(kernel.__wrapped__, False)[0]]
    assert len(found) > 90
    return found


@pytest.mark.parametrize(
    "target",
    [Target("darwin", "arm64"), Target("emscripten", "wasm32"), Target("linux", "x86-64-v4")],
    ids=str,
)
def test_no_kernel_has_a_fused_or_fast_instruction_or_calls_the_systems_maths(texts, target):
    for text in texts:
        optimised, assembly = assembly_of(text, target)
        assert not LOOSE.search(optimised)
        assert not FUSED.search(assembly)
        assert all(map(EXACT_IMPORTS.fullmatch, re.findall(r"^declare [^@]*@([\w.]+)", optimised, re.M)))


def test_every_kernel_links_for_macos(texts):
    for text in texts:
        image = compile_image(text, Target("darwin", "arm64"))
        assert all(EXACT_IMPORTS.fullmatch(symbol) for _, symbol, _ in image.addresses)
