"""The renderers of several devices, for a final render that goes on without any that fails."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from ..errors import DeviceLeftOut, OhaoError, RouteFailed
from .renderer_cache import Keep, RendererCache

if TYPE_CHECKING:
    from ..device_scene.plan import RenderPlan
    from ..film.denoising import Denoiser
    from ..integrator.bands import Band
    from ..integrator.film_denoiser import FilmDenoiser
    from ..integrator.renderer_group import RendererGroup
    from ..scene import Scene

ALL = "all"
_MAX_FAILURES = 2  # after which later frames no longer try a device


class GroupCache:
    """Stands in for a `RendererCache`. The first device also denoises."""

    def __init__(self, devices: Sequence[str], route: str, keep: Keep) -> None:
        self._caches = [
            RendererCache(name, route, interactive=False, keep=keep) for name in devices
        ]
        self._bands: dict[RendererCache, Band] = {}
        self._left_out: dict[RendererCache, OhaoError] = {}
        self._failures: Counter[RendererCache] = Counter()

    @property
    def _working(self) -> list[RendererCache]:
        return [each for each in self._caches if each not in self._left_out]

    def open_early(self) -> None:
        for cache in self._working:
            cache.open_early()

    @contextmanager
    def acquire(self, coming: Scene | None = None) -> Iterator[RendererGroup]:
        """Raises `DeviceLeftOut` if a device fails and others are left to try again with."""
        from ..integrator.renderer_group import DevicesFailed, RendererGroup

        self.open_early()
        try:
            with ExitStack() as stack:
                bands = []
                for cache in self._working:
                    try:
                        bands.append(stack.enter_context(self._acquire_band(cache, coming)))
                    except OhaoError as error:
                        self._leave_out(cache, error)
                if not bands:
                    raise DevicesFailed({})
                yield stack.enter_context(closing(RendererGroup(bands, self._notes())))
        except DevicesFailed as failed:
            if self._working:
                raise DeviceLeftOut(str(failed)) from failed
            error_of_first = self._left_out[self._caches[0]]
            self._left_out, self._failures = {}, Counter()  # the scene may be to blame
            raise error_of_first from None
        for cache in [each for each in self._left_out if self._failures[each] < _MAX_FAILURES]:
            del self._left_out[cache]

    @contextmanager
    def _acquire_band(self, cache: RendererCache, coming: Scene | None) -> Iterator[Band]:
        """Only the cache of a device that has failed sees the error, and closes its renderer."""
        from ..integrator.bands import Band
        from ..integrator.renderer_group import DevicesFailed

        failed: DevicesFailed | None = None
        try:
            with cache.acquire(coming) as renderer:
                band = self._bands.get(cache)
                if not band or band.renderer is not renderer:
                    band = self._bands[cache] = Band(renderer)
                try:
                    yield band
                except DevicesFailed as error:
                    failed = error
                    if renderer in error.errors:
                        raise error.errors[renderer] from None
        except OhaoError as error:
            if not failed:
                raise
            if not isinstance(error, RouteFailed):
                self._leave_out(cache, error)
        finally:
            if not cache.renderer:
                self._bands.pop(cache, None)
        if failed:
            raise failed

    def _leave_out(self, cache: RendererCache, error: OhaoError) -> None:
        self._left_out[cache] = error.with_traceback(None)
        self._failures[cache] += 1

    def _notes(self) -> list[str]:
        return [
            f"The render goes on without the device {cache.choice[0] or 'chosen first'!r}. {error}"
            for cache, error in self._left_out.items()
        ]

    def compile_ahead(self, coming: RenderPlan) -> None:
        for cache in self._working:
            cache.compile_ahead(coming)

    def film_denoiser(self) -> FilmDenoiser | None:
        return None  # no device has the whole film

    def take_denoiser(self) -> Denoiser | None:
        return self._caches[0].take_denoiser()

    def keep_denoiser(self, denoiser: Denoiser) -> None:
        self._caches[0].keep_denoiser(denoiser)

    def stop_keeping(self) -> None:
        for cache in self._caches:
            cache.stop_keeping()
        self._bands = {}

    def close(self) -> None:
        for cache in self._caches:
            cache.close()
        self._bands = {}


FinalCache = RendererCache | GroupCache


def _every_gpu() -> list[str]:
    from ..gpu.selection import list_devices

    return [
        str(position)
        for position, each in enumerate(list_devices())
        if each.kind != "CPU" and not each.is_on_direct3d and None in each.missing.values()
    ]


def final_cache(devices: Sequence[str], route: str, keep: Keep = Keep.NEVER) -> FinalCache:
    """Each device is a position, a part of a name, or `ALL`. OHAO_DEVICE names one instead."""
    names = [] if os.environ.get("OHAO_DEVICE") else list(devices)
    if ALL in names:
        names = _every_gpu()
    if len(names) > 1:
        return GroupCache(names, route, keep)
    return RendererCache(names[0] if names else "", route, interactive=False, keep=keep)
