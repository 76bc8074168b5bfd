"""Seeded random functions, and a check that each gives Python's result when it is compiled, or is refused.

To try many:  python tests/helpers/made_up.py FIRST_SEED COUNT
"""

import enum
import math
import re
import warnings
from dataclasses import dataclass

import numpy as np
from grammar import Grammar, try_seeds

from engine import App, ColumnComponent, Commands, EngineError, Mesh, Transform, Vec3, maths


class Probe(ColumnComponent):
    velocity: Vec3 = (0.0, 0.0, 0.0)
    amount: float = 0.0
    count: int = 0
    on: bool = False


@dataclass
class Found:
    what: object


@dataclass(frozen=True)
class Kind:
    speed: float


class Rank(enum.IntEnum):
    LOW = 0
    HIGH = 2


GLOBALS = {
    "PIXELS": np.array([[200, 100, 30], [0, 255, 7], [1, 2, 3]], np.uint8),
    "STEPS": np.array([-300, 5, 32000], np.int16),
    "HEIGHTS": np.array([0.1, 0.2, -0.3, 0.4, 0.5, 0.6], np.float32),
    "COSTS": np.array([[1.0, 4.0, 2.0], [8.0, -1.0, 0.0], [2.0, 2.0, 0.5]]),
    "WAVES": [(5, 0.5), (10, 0.25), (0, 1)],
    "ROUTE": [1, 2.5, True, -4],
    "WALLS": [(0, 7), (1, 2)],
    "KINDS": [Kind(1.0), Kind(3), Kind(-0.5)],
    "RANKS": (Rank.LOW, Rank.HIGH, 7),
    "PRICES": {0: 1, 1: 2.5},
}
START = """\
def made(probe: Probe, mesh: Mesh, transform: Transform, commands: Commands):
    a, b, n = probe.amount, 2, probe.count
    v, w = probe.velocity, transform.position * 2
    p = w[:2]
"""
END = "    commands.emit(Found((a, b, n, v.tolist(), w.tolist(), p.tolist(), v[0], w[0], p[0])))\n"

# In these, X is any number, N a whole one, I an index from 0 to 2, T a test, V a vector of 3 and P one of 2.
# Each has its plain forms, and then its compound ones.
EXPRESSIONS = {
    "X": (
        "a; a; b; b; n; probe.amount; probe.on; 0; 2; -3; 0.0; 0.5; 0.35; -2.5; 1000.0;"
        "True; v[0]; w[-1]; p[1]",
        "N; N; T; V[I]; HEIGHTS[I]; ROUTE[I]; WAVES[I][1]; KINDS[I].speed; RANKS[I];"
        "COSTS[I, I]; PRICES.get(n, 0);"
        "(X + X); (X - X); (X * X); (X / X); (X // X); (X % X); (-X); abs(X); float(X); (X if T else X);"
        "(X or X); (X and X); min(X, X); max(X, X); max(X, 0.0); min(V); sum(V); round(X, 1); round(X, -1);"
        "round(X, I); V.sum(); V.mean(); V.min(); np.max(V); np.max(COSTS);"
        "np.minimum(X, X); np.clip(X, 0, 5); sum((X, 0.1, X, 0.7)); ((N + 9007199254740993) / N);"
        "max(*P, X); [X, *P][I]; {0: X, 1: X, 2: X}[I];"
        "sum(a * X for a in V); sum([X for b in ROUTE if T]); next((X for n in range(I) if T), X);"
        "max((X for a in V for b in P if T), default=X); [X for n in range(3)][I];"
        "len([0 for a in V if T]); any(T for b in V); all([T for n, a in WAVES if T]);"
        "np.abs(X); np.floor(X * 1.5); math.sqrt(abs(X)); math.fabs(X); maths.dot(V, V); divmod(X, 3)[1]",
    ),
    "N": (
        "n; n; probe.count; 0; 1; 3; -2; 700",
        "PIXELS[I][I]; PIXELS[I, I]; STEPS[I]; WAVES[I][0]; (N + N); (N - N); (N * N);"
        "(N // N); (N % N); (N & N);"
        "(N | N); (N ^ N); (N << I); (N >> I); (N ** I); (~N); (-N); abs(N); int(X); round(X); math.floor(X);"
        "round(N, -1); V.argmin(); V.argmax(); int(PIXELS[I].sum()); len({n, N}); max(N, N); (N if T else N)",
    ),
    "I": ("0; 1; 2; probe.count % 3; int(probe.on)", "int(N) % 3"),
    "T": (
        "probe.on; (a > b); (n == 2)",
        "(X < X); (X >= X); (X == X); (X != X); (not X); (T and T); (T or T); (0 < X <= 3); (X in (0, 2, n));"
        "(X in ROUTE); ((N, N) in WALLS); (N in {n, 3}); (V > X).any(); (V == V).all(); ((a, 2) == (2, b))",
    ),
    "V": (
        "v; v; w; w; probe.velocity; transform.position; mesh.color[:3]; mesh.color[1:]; np.zeros(3)",
        "(V + V); (V - X); (V * X); (X * V); (V / X); (-V); V.copy(); V[::-1];"
        "(V if T else V); np.array((X, X, X));"
        "np.array((a, 1.0, X)); COSTS[I].copy(); (PIXELS[I] * 1); np.abs(V);"
        "np.maximum(V, X); np.where(V > X, V, X);"
        "np.clip(V, -1, 2); maths.cross(V, V); V.astype(np.float32); np.array(((1, 0, 0), (0, X, 0)))[1];"
        "np.array((a, b, n, 1.0, X, 5))[::2]; (V + (1, X, 0));"
        "np.array([X for a in V]); sum((V for a in P if T), V)",
    ),
    "P": ("p; v[:2]; w[1:]; w[::2]; mesh.color[2:]", "V[:2]; V[::-2]; (P + P); (P * X); (P if T else P)"),
}
STATEMENTS = (
    "a = X; b = X; a += X; b *= X; n = N; n += 1; a, b = b, a; v = V; w = V; v, w = w, v;"
    "p = P; v += V; w *= X;"
    "v[I] = X; w[I] += X; p[0] = X; p += X; w[:2] = P; w[::-1] = V; probe.amount = X; probe.count = N;"
    "probe.velocity = V; transform.position += V; commands.emit(Found(X)); commands.emit(Found(f'{a} {n}'))"
)
HEADERS = (
    "if T:; if X:; if T:; for k in range(I):; for _ in range(2):; for a in (X, b):; for b in V:;"
    "for n in {probe.count, 3, 8}:; for n, a in WAVES:; for a in reversed(w):; for n, b in enumerate(ROUTE):;"
    "for a in (X for b in V if T):"
)


def source_of(seed):
    """The text of a random function named `made`."""
    return START + Grammar(EXPRESSIONS, STATEMENTS, HEADERS).body(seed, 2, 4) + END


def outcome(function, compiled):
    """The events and the components as text, or else the error."""
    with App() as app, warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # numpy's, of overflow and division by zero
        results = []
        for k in range(4):
            probe = Probe((1.5 - k, -2.0, 0.25 * k), 0.35 + 1.3 * k, 2 * k + 1, k % 2 == 1)
            app.world.spawn(Transform((3.0 * k, 1, -0.7 * k)), Mesh(color=(0.1, 0.5, 0.25 * k)), probe)
        app.each(function, compiled=compiled)
        app.add_system(lambda world, dt: results.extend(each.what for each in world.events(Found)), "late")
        try:
            app.step()
        except Exception as error:
            return error
        for _, (probe, mesh, transform) in app.world.query(Probe, Mesh, Transform):
            results.append((probe.amount, probe.count, probe.velocity.tolist(), mesh.color.tolist()))
            results.append(transform.position.tolist())
        return repr(results)


def verdict(source):
    """Returns "same", "both raise" or "refused", or else several lines that say what is wrong."""
    names = {"np": np, "math": math, "maths": maths, **GLOBALS}
    names |= {cls.__name__: cls for cls in (Probe, Mesh, Transform, Commands, Found)}
    exec(compile(source, "made.py", "exec"), names)
    expected = outcome(names["made"], compiled=False)
    actual = outcome(names["made"], compiled=True)
    if isinstance(actual, str):
        return "same" if actual == expected else f"{source}Python:   {expected!r}\ncompiled: {actual}"
    if isinstance(actual, EngineError) and str(actual) == str(expected):
        return "both raise"
    message = " ".join([str(actual), *getattr(actual, "__notes__", ())])
    if not re.search(r"made\.py:\d", message):
        return f"{source}names no line: {actual!r}"
    if isinstance(expected, Exception):
        return "both raise"
    if isinstance(actual, EngineError) or "64 bits" in message or "negative power" in message:
        return "refused"
    return f"{source}Python:   {expected}\ncompiled: {actual!r}"


if __name__ == "__main__":
    try_seeds(lambda seed: verdict(source_of(seed)))
