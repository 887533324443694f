"""Turns accumulated sums into passes, in NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from ..kernel.structs import AccumulateMode
from ..scene import Scene
from . import subpixels
from .pass_layout import PassLayout, has_catchers
from .passes import IMAGE, SAMPLE_SHARE, Pass, PassBuffer, chosen_passes
from .render_state import COUNTS, LIGHT, Arrays, RenderState


def resolve_passes(
    passes: Iterable[Pass],
    read: Callable[[str], np.ndarray],
    image: Callable[[], np.ndarray],
    exposure: float,
    samples: int,
) -> list[np.ndarray]:
    """`read` returns an array of `RenderState.film` by name, and `image` the film's own RGBA.

    Each is called only for what the passes need, since it may be a download.
    """
    counts = cache(lambda: read(COUNTS))
    scale = cache(lambda: 1 / counts().clip(1).astype(np.float32))

    @cache
    def mean(buffer: PassBuffer) -> np.ndarray:
        if buffer == IMAGE:
            return image()
        if buffer == SAMPLE_SHARE:
            return counts().astype(np.float32) / samples
        sums = read(buffer.key)
        if buffer.mode == AccumulateMode.RANKED:
            sums = sums.copy()
            sums[..., 1::2] *= scale()
        is_mean = buffer.mode == AccumulateMode.SUM and not buffer.is_total
        return sums * scale() if is_mean else sums

    made = [(each.resolve(*map(mean, each.buffers)), each.uses_exposure) for each in passes]
    return [values * exposure if uses_exposure else values for values, uses_exposure in made]


def _image(sums: Arrays, exposure: float) -> np.ndarray:
    """The same as kernels/film_resolve.comp. The fourth channel of the sums is transparency."""
    counts = sums[COUNTS]
    image = sums[LIGHT] / counts.clip(1).astype(np.float32)
    image[..., :3] *= exposure
    image[..., 3:] = (1 - image[..., 3:]).clip(0, 1) * (counts > 0)
    return image


def resolve(state: RenderState, scene: Scene) -> tuple[Arrays, Arrays]:
    """Returns Combined with the film's other passes, and the passes that the denoiser needs."""
    layout, exposure = PassLayout(scene, has_catchers(scene)), scene.film.exposure
    passes = {"Combined": Pass("RGBA", (IMAGE,))} | layout.passes
    if subpixels.LIGHT.key not in state.film:  # short sample ranges have none
        passes = {name: each for name, each in passes.items() if name not in subpixels.PASSES}
    arrays = resolve_passes(
        passes.values(),
        state.film.__getitem__,
        lambda: _image(state.film, exposure),
        exposure,
        scene.sampling.samples,
    )
    made = dict(zip(passes, arrays, strict=True))
    shown = {name: made[name] for name in ("Combined", *chosen_passes(scene.film.passes))}
    return shown, {name: made[name] for name in layout.denoising_passes if name in made}
