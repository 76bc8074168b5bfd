"""The steps of a bake, from a level to its grid of probes."""

import math
from collections.abc import Callable

import numpy as np

from engine.assets.probe_grid import FACES, NORMAL_STEPS, OFFSET_STEPS, PLANE_BIAS, PLANES, PROBE, ProbeGrid
from engine.compiler.runtime.threads import in_parallel
from engine.maths.vec import Array
from engine.tools.baking.bounces import bounce, link_rays, smooth
from engine.tools.baking.gaps import with_clutter_last
from engine.tools.baking.level import GridShape, LitLevel
from engine.tools.baking.regions import SCRATCH_WIDTH, fit_regions
from engine.tools.baking.tracing import CHANNELS, DAYLIGHT, ProbeRays, new_stacks, trace_probes
from engine.tools.baking.triangles import MISSED, TriangleTree, triangle_tree

_USUAL_RAYS = 2_000_000
_FEWEST_RAYS_EACH = 384
_MOST_RAYS_EACH = 1024
_MAX_BOUNCES = 40
_NEGLIGIBLE = 0.01
"""Bouncing stops once the last has added less than this share to nearly every probe."""
_BATCHES = 50
_TRACING_SHARE = 0.85
"""About how much of a bake's time goes on rays."""
_OPEN_SKY = 0.25
"""A probe is out of doors if this share of its rays reach the sky."""
_BRIGHTEST = 60_000
"""A float16 can hold this."""


def bake(level: LitLevel, report: Callable[[float], object]) -> ProbeGrid:
    """`report` is often given the share that is done. To stop the bake, it may raise."""
    shape = level.shape
    tree = triangle_tree(level.surfaces)
    homes = _places(shape)
    count = len(homes)
    rays_each = min(max(_USUAL_RAYS // count, _FEWEST_RAYS_EACH), _MOST_RAYS_EACH)
    rays = ProbeRays(
        homes.copy(),
        np.zeros(count, bool),
        np.full((count, rays_each), MISSED, np.int32),
        np.zeros((count, rays_each), np.float32),
        np.zeros((count, FACES, CHANNELS)),
        np.zeros(count),
    )
    stacks = new_stacks(count)
    planes = np.zeros((count, PLANES, 4))

    def survey(first: int, end: int) -> None:
        trace_probes(first, end, shape.spacing, tree, level.lights, rays, stacks)
        fit_regions(
            first, end, shape.spacing, tree, rays, homes, planes, np.empty((rays_each, SCRATCH_WIDTH))
        )

    batch = math.ceil(count / _BATCHES)
    for first in range(0, count, batch):
        report(_TRACING_SHARE * first / count)
        in_parallel(survey, first, min(first + batch, count), weight=20 * rays_each)
    light = _with_bounces(shape, tree, rays, planes, report)
    probes = _records(light, with_clutter_last(shape, tree, planes), rays.sky_shares)
    return ProbeGrid(*shape, probes, level.lights.daylight, level.fingerprint)


def _places(shape: GridShape) -> Array:
    steps = np.indices(shape.counts[::-1]).reshape(3, -1)[::-1].T
    return np.ascontiguousarray(shape.origin + steps * shape.spacing)


def _with_bounces(
    shape: GridShape, tree: TriangleTree, rays: ProbeRays, planes: Array, report: Callable[[float], object]
) -> Array:
    count, rays_each = rays.triangles.shape
    links = np.empty_like(rays.triangles)
    in_parallel(link_rays, 0, count, shape, tree, rays, planes, links, weight=rays_each)
    latest = np.empty_like(rays.light)
    smooth(shape, rays, planes, rays.light, latest)
    total = latest.copy()
    for number in range(1, _MAX_BOUNCES):
        report(1 - (1 - _TRACING_SHARE) / number)
        faces = latest.reshape(-1, CHANNELS)
        latest = np.zeros_like(latest)
        in_parallel(bounce, 0, count, tree, rays, links, faces, latest, weight=rays_each)
        total += latest
        is_changing = latest.sum(axis=1) > _NEGLIGIBLE * total.sum(axis=1)
        if is_changing.mean() < _NEGLIGIBLE:
            break
    return total


def _records(light: Array, planes: Array, sky_shares: Array) -> Array:
    probes = np.zeros(len(light), PROBE)
    probes["planes"] = np.rint(planes * (NORMAL_STEPS, NORMAL_STEPS, NORMAL_STEPS, OFFSET_STEPS)) + PLANE_BIAS
    light = np.nan_to_num(light).clip(0, _BRIGHTEST)
    colors = light[..., :DAYLIGHT]
    probes["peak"] = colors.max(axis=(1, 2))
    peaks = np.maximum(probes["peak"].astype(float), 1e-30)[:, None, None]
    probes["faces"][..., :DAYLIGHT] = np.rint(255 * np.sqrt(colors / peaks).clip(0, 1))
    daylight_shares = light[..., DAYLIGHT:] / np.maximum(colors, 1e-30)
    red, green, blue = np.moveaxis(np.rint(255 * np.sqrt(daylight_shares.clip(0, 1))), -1, 0)
    probes["faces"][..., DAYLIGHT] = green
    by_side_and_axis = np.stack([red, blue], axis=-1).reshape(-1, 2, 3, 2)
    probes["daylight"] = by_side_and_axis.swapaxes(1, 2)
    probes["openness"] = np.rint(16 * (sky_shares / _OPEN_SKY).clip(0, 1)) / 16
    return probes
