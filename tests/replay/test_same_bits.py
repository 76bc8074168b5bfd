"""A game gives the same checksum on every system and processor."""

import ast
import json
import os
import re

import portable
import pytest

from support import ROOT

OLD_PROCESSOR = {
    "ECLIPTIC_CPU": "x86-64-v2",
    "ECLIPTIC_CHECK_BOUNDS": "0",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F,-AVX2,-FMA,-AVX",
    "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Nehalem",
}


@pytest.mark.parametrize("sample", portable.SAMPLES)
def test_a_sample_gives_one_checksum(sample):
    """Under Wine it is held against Linux, and on Linux against a processor with no AVX2 or FMA."""
    on_linux = json.loads(os.environ.get(portable.ON_LINUX, "{}"))
    other = on_linux.get(sample) or portable.checksum(sample, **OLD_PROCESSOR)
    assert portable.checksum(sample) == other


NEVER_IN_A_TICK = re.compile(
    r"engine/(tools|compiler|platform|graphics/(render|text)|features/(audio|ui))/"
    r"|engine/(maths/(functions|linear|pipeline|coordinates)|graphics/components/gizmos)"
    r"|engine/features/(terrain/(baked_paint|chunks|drawing)|animation/bounds)"
    r"|game/(matrices|flight/hud)"
)
"""These only draw, sound or measure, or else their matrices hold only ones and zeros."""
INEXACT = re.compile(
    r"(math|np)\.(a?(rc)?(sin|cos|tan)[h2]?|exp(2|m1)?|log(2|10|1p)?|pow(er)?|cbrt|hypot|dist|erf)"
    r"|np\.(dot|matmul|einsum|inner|linalg\.(det|inv|pinv|solve))"
)


def is_inexact(node):
    match node:
        case ast.Attribute():
            return INEXACT.fullmatch(ast.unparse(node))
        case ast.Call(func=ast.Attribute(value=ast.Attribute(attr="linalg"), attr="norm"), keywords=[]):
            return True  # with no axis, it calls BLAS
        case ast.BinOp(op=ast.MatMult()) | ast.AugAssign(op=ast.MatMult() | ast.Pow()):
            return True
        case ast.BinOp(op=ast.Pow(), left=left, right=right):
            return "2" not in (ast.unparse(left), ast.unparse(right))
    return False


def test_nothing_that_a_tick_depends_on_uses_the_systems_own_rounding():
    """Use `maths.functions` and `maths.linear`."""
    found = []
    for path in (*ROOT.glob("engine/**/*.py"), *ROOT.glob("game/**/*.py")):
        name = path.relative_to(ROOT).as_posix()
        if not NEVER_IN_A_TICK.match(name):
            text = path.read_text("utf-8")
            lines = {node.lineno for node in ast.walk(ast.parse(text)) if is_inexact(node)}
            found += [f"{name}:{line}" for line in lines if "only drawn" not in text.split("\n")[line - 1]]
    assert found == []
