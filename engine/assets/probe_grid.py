"""A grid of baked light probes, and the .probes file that holds one.

The file is a header, and then the probes' records, a byte of all of them at a time, compressed with zlib.
"""

import math
import os
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engine.assets.library import LIBRARY
from engine.assets.paths import locate
from engine.ecs.files import PathLike, read_bytes
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.watching import Sources
from engine.errors import EngineError, require
from engine.maths.vec import V3, Array

MAX_PROBES = 1 << 17
FACES = 6
"""A probe has the light on a surface that faces +X, +Y, +Z, -X, -Y and -Z."""
PLANES = 5
"""These enclose the empty space around a probe. The last two are for clutter, which light can go round."""
PLANE_BIAS = 128
NORMAL_STEPS = 127
OFFSET_STEPS = 64
"""A plane is four bytes, each less PLANE_BIAS: its normal in NORMAL_STEPS, and its offset in these to a cell.

A point, in cells from the probe's place in the grid, is inside if `dot(normal, point) < offset`.
"""
PROBE = np.dtype(
    [
        ("planes", "u1", (PLANES, 4)),
        # Red, green and blue as square roots of shares of `peak`, and the root of green's share of daylight.
        ("faces", "u1", (FACES, 4)),
        ("peak", "<f2"),
        ("openness", "<f2"),  # From 0 indoors to 1 under an open sky.
        # The square roots of the shares of red and of blue that are daylight, by axis and then by side.
        ("daylight", "u1", (3, 2, 2)),
        ("spare", "u1", 4),
    ]
)
"""A probe is four texels of four words. shaders/probes.glsl reads them."""

_MAGIC = b"ecliptic probes\0"
_FORMAT = 1
_HEADER = struct.Struct("<16sI3I3dd3d16s")
_MAX_FILE_BYTES = 2 * MAX_PROBES * PROBE.itemsize
_MAX_NUMBER = 1e12
_LEAST_SPACING = 1e-3


@dataclass(frozen=True, eq=False)
class ProbeGrid:
    """Probes at even steps along the world's axes."""

    origin: V3
    """Where the first probe is."""
    spacing: float
    counts: tuple[int, int, int]
    """The probes along X, Y and Z."""
    probes: Array
    """Records of PROBE. X changes quickest, and Z slowest."""
    daylight: V3
    """The light of the sky and the suns on level ground, when it was baked."""
    fingerprint: bytes
    """A digest of all that it was baked from."""

    @property
    def nbytes(self) -> int:
        return self.probes.nbytes


def encode_grid(grid: ProbeGrid) -> bytes:
    """The contents of its file."""
    numbers = *grid.counts, *grid.origin, grid.spacing, *grid.daylight
    by_byte = grid.probes.view(np.uint8).reshape(-1, PROBE.itemsize).T
    return _HEADER.pack(_MAGIC, _FORMAT, *numbers, grid.fingerprint) + zlib.compress(by_byte.tobytes(), 9)


def decode_grid(data: bytes, name: object) -> ProbeGrid:
    """The grid in a file's contents. `name` is for error messages."""
    damaged = f"{name}: this is not a whole file of light probes; delete it, and run `ecliptic bake` again"
    require(len(data) > _HEADER.size and data.startswith(_MAGIC), damaged)
    _, version, *numbers, fingerprint = _HEADER.unpack_from(data)
    require(version <= _FORMAT, f"{name}: a later release of Ecliptic baked this; upgrade, or bake it again")
    require(all(abs(number) < _MAX_NUMBER for number in numbers), damaged)
    counts = tuple(numbers[:3])
    origin = tuple(numbers[3:6])
    spacing = numbers[6]
    daylight = tuple(numbers[7:])
    require(min(counts) >= 2 and math.prod(counts) <= MAX_PROBES and spacing >= _LEAST_SPACING, damaged)

    size = math.prod(counts) * PROBE.itemsize
    stream = zlib.decompressobj()
    try:
        body = stream.decompress(data[_HEADER.size :], size + 1)
    except zlib.error:
        raise EngineError(damaged) from None
    require(len(body) == size and stream.eof, damaged)
    by_probe = np.frombuffer(body, np.uint8).reshape(PROBE.itemsize, -1).T
    probes = np.ascontiguousarray(by_probe).view(PROBE).ravel()
    require(np.all(np.isfinite(probes["peak"]) & (probes["peak"] >= 0)), damaged)
    require(np.all((probes["openness"] >= 0) & (probes["openness"] <= 1)), damaged)
    return ProbeGrid(origin, spacing, counts, probes, daylight, fingerprint)


def read_grid(path: Path) -> ProbeGrid:
    return decode_grid(read_bytes(path, _MAX_FILE_BYTES), path)


def load_grid(file: PathLike, *, check: bool = False) -> ProbeGrid:
    """A file's grid, which is read once. With `check`, a file that has changed is read again."""
    if isinstance(file, FilePath) and not check:
        grid: ProbeGrid | None = LIBRARY.get_owned(file, ProbeGrid)
        if grid:
            return grid
    path = os.path.abspath(str(file))

    def read(sources: Sources) -> ProbeGrid:
        located = locate(path)
        sources.add(located)
        return read_grid(located)

    loaded = LIBRARY.get((ProbeGrid, path), read, check=check, owner=file)
    if isinstance(file, FilePath):
        LIBRARY.own(file, ProbeGrid, (ProbeGrid, path))
    return loaded
