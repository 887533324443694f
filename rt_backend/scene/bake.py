"""A bake is a render whose pixels are texels. This makes the scene for one, and its image."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..kernel.structs import NONE, TEXEL, BakeFilter, BakeKind, Visibility
from ..util.arithmetic import ceil_div
from .types import COMPONENTS, Bake, Denoising, Film, Passes, Sampling, Scene, Texels

_ROW_LENGTH = 1024  # of the film for a colour attribute, which comes as one long row
_TEXELS_TO_MEASURE = 4096
_EXPOSED = BakeKind.EMIT, BakeKind.ENVIRONMENT
_SHADOW_CATCHER = "Shadow Catcher"


class BakeFilm:
    """The part of an image that has texels to bake."""

    def __init__(self, texels: Texels) -> None:
        self._shape = texels.points.shape
        if texels.seeds is not None:
            texels = _in_rows(texels)
        self._laid_out_shape, is_covered = texels.points.shape, texels.is_covered
        self._crop = crop = _span(is_covered.any(1)), _span(is_covered.any(0))
        seeds = None if texels.seeds is None else texels.seeds[crop]
        self.texels = Texels(texels.points[crop], texels.differentials[crop], seeds)

    def pasted(self, pixels: np.ndarray) -> np.ndarray:
        """The whole image, from the film's RGBA."""
        if pixels.shape[:2] != self._laid_out_shape:
            part, pixels = pixels, np.zeros((*self._laid_out_shape, 4), np.float32)
            pixels[self._crop] = part
        height, width = self._shape
        return pixels.reshape(-1, 4)[: height * width].reshape(height, width, 4)


def _span(is_covered: np.ndarray) -> slice:
    covered = np.flatnonzero(is_covered)
    return slice(covered[0], covered[-1] + 1) if len(covered) else slice(0)


def _in_rows(texels: Texels) -> Texels:
    assert texels.seeds is not None
    count = texels.points.size
    shape = ceil_div(count, _ROW_LENGTH), _ROW_LENGTH
    points = np.resize(texels.points, shape)
    points["primitive"].flat[count:] = NONE
    differentials = np.resize(texels.differentials, (*shape, 4))
    return Texels(points, differentials, np.resize(texels.seeds, shape))


def texels_of(points: np.ndarray, differentials: np.ndarray, seeds: np.ndarray | None) -> Texels:
    """From floats of shape (height, width, channels), in which integers are stored as bits."""
    points = np.ascontiguousarray(points).view(TEXEL.dtype)[..., 0]
    return Texels(points, differentials, None if seeds is None else seeds.view(np.uint32)[..., 0])


def filters_for(kind: BakeKind, chosen: BakeFilter) -> BakeFilter:
    """What a kind of bake includes, given the contributions that the user has chosen."""
    if kind == BakeKind.COMBINED:
        return chosen
    if kind in COMPONENTS:
        return chosen & (BakeFilter.LIGHT | BakeFilter.COLOR) | BakeFilter[kind.name]
    return BakeFilter.ALL if kind == BakeKind.SHADOW else BakeFilter.EMIT


def passes_for(kind: BakeKind, occlusion_distance: float) -> Passes:
    """As in Cycles, the view layer's passes and its alpha threshold do not apply."""
    names = (_SHADOW_CATCHER,) if kind == BakeKind.SHADOW else ()
    return Passes(names, alpha_threshold=0, occlusion_distance=occlusion_distance)


def _sampling(sampling: Sampling, bake: Bake) -> Sampling:
    if bake.kind == BakeKind.AO:
        return replace(sampling, clamp_direct=0)
    if BakeFilter.INDIRECT in bake.filters:
        return sampling
    return replace(sampling, min_bounces=0, max_bounces=0)


def for_baking(scene: Scene, bake: Bake) -> Scene:
    """The scene's film must have the `passes_for` this bake."""
    kind, objects, (height, width) = bake.kind, scene.objects, bake.texels.points.shape
    film = replace(
        scene.film,
        width=width,
        height=height,
        border=None,
        transparent=kind != BakeKind.ENVIRONMENT,
        exposure=scene.film.exposure if bake.has_light or kind in _EXPOSED else 1.0,
        bake=bake,
    )
    if kind == BakeKind.SHADOW:
        target = objects[bake.object]
        catcher = replace(target, visibility=target.visibility | Visibility.CATCHER.value)
        objects = objects | {bake.object: catcher}
    is_denoised = bake.is_all_light and bake.texels.seeds is None
    needs_world = bake.has_light or kind in (BakeKind.AO, BakeKind.ENVIRONMENT)
    return replace(
        scene,
        film=film,
        sampling=_sampling(scene.sampling, bake),
        denoising=scene.denoising if is_denoised else Denoising(),
        objects=objects,
        lamps=scene.lamps if bake.has_light else {},
        world=scene.world if needs_world else None,
    )


def _has_alpha(bake: Bake) -> bool:
    """As in Cycles, a coloured bake of direct or indirect light alone is opaque, as data is."""
    if not bake.is_component:
        return bake.kind == BakeKind.COMBINED
    is_partial = bake.has_light and BakeFilter.LIGHT not in bake.filters
    return not (is_partial and BakeFilter.COLOR in bake.filters)


def baked_pixels(bake: Bake, passes: Mapping[str, np.ndarray]) -> np.ndarray:
    """RGBA, from the passes of the finished render."""
    if _has_alpha(bake):
        return passes["Combined"]
    color = passes.get(_SHADOW_CATCHER, passes["Combined"])
    pixels = np.ones((*color.shape[:2], 4), np.float32)
    pixels[..., :3] = color[..., :3]
    return pixels


def covered_tiles(film: Film, side: int) -> np.ndarray:
    """For each square of so many pixels a side in the film's region, whether it has any to bake."""
    assert film.bake
    left, bottom, width, height = film.region
    is_covered = film.bake.texels.is_covered[bottom : bottom + height, left : left + width]
    padded = np.pad(is_covered, ((0, -height % side), (0, -width % side)))
    bands = padded.reshape(-1, side, padded.shape[1]).any(1)
    return np.any([bands[:, column::side] for column in range(side)], 0)


def view_of_bake(scene: Scene, max_pixels: int) -> tuple[np.ndarray, float, float]:
    """A viewpoint, a pixel's width there, and its growth for each metre, in place of a camera's.

    Such a pixel is about a texel wide on the object, and wider far from it. The object has no more
    than `max_pixels` of them.
    """
    bake = scene.film.bake
    assert bake
    target, texels = scene.objects[bake.object], bake.texels
    mesh, to_world = scene.meshes[target.mesh], target.transforms[0].astype(np.float64)
    covered = np.flatnonzero(texels.is_covered)
    some = np.unravel_index(covered[:: len(covered) // _TEXELS_TO_MEASURE | 1], texels.points.shape)
    triangles = mesh.triangles.take(texels.points["primitive"][some], 0, mode="clip")
    a, b, c = np.moveaxis(mesh.positions[triangles] @ to_world[:, :3].T + to_world[:, 3], 1, 0)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    if texels.seeds is None:
        du_dx, du_dy, dv_dx, dv_dy = texels.differentials[some].T
        areas *= np.abs(du_dx * dv_dy - du_dy * dv_dx)
    places = np.concatenate([a, b, c])
    width = np.sqrt(np.median(areas) * max(len(covered) / max_pixels, 1))
    radius = max(np.sqrt(places.var(0).sum()), 1e-20)
    return places.mean(0), width / 2, width / 2 / radius
