"""A renderer and a denoiser that can outlive one render, so that the next has less to load."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from ..util.profiling import phase
from ..util.threads import in_background

if TYPE_CHECKING:
    from ..device_scene.plan import RenderPlan
    from ..film.denoising import Denoiser
    from ..integrator.film_denoiser import FilmDenoiser
    from ..integrator.renderer import Renderer
    from ..integrator.route_fallback import RouteFallback
    from ..scene import Scene


_closing: set[Future[None]] = set()


def wait_until_freed() -> None:
    """For the renderers that `stop_keeping` is closing."""
    wait(_closing.copy())


def _close(
    renderer: Renderer | None, opening: Future[Renderer] | None, denoiser: Denoiser | None
) -> None:
    if denoiser:
        denoiser.close()
    if opening and not opening.exception():
        renderer = opening.result()
    if renderer:
        renderer.close()


class Keep(Enum):
    """When a renderer stays open after a render."""

    NEVER = auto()
    IF_MEMORY_ALLOWS = auto()
    """If a denoiser and a compositor fit on the GPU beside it."""
    ALWAYS = auto()


class RendererCache:
    """One thread at a time acquires the renderer. An `interactive` one is always kept."""

    def __init__(
        self, device: str, route: str, *, interactive: bool, keep: Keep = Keep.NEVER
    ) -> None:
        self.choice, self._interactive, self._keep = (device, route), interactive, keep
        self.renderer: Renderer | None = None
        self._denoiser: Denoiser | None = None
        self._film_denoiser: FilmDenoiser | None = None
        self._opening: Future[Renderer] | None = None
        self._fallback: RouteFallback | None = None
        self._lock = threading.RLock()

    def _open(self, closing: set[Future[None]]) -> Renderer:
        # Imported late: without a Vulkan loader this fails, which must be an error of the render.
        from ..integrator.route_fallback import RouteFallback

        wait(closing)  # or their memory would count as taken
        self._fallback = self._fallback or RouteFallback(*self.choice)
        device = in_background(self._fallback.open)
        # All this takes about as long as the driver does.
        from ..integrator.renderer import Renderer
        from ..kernel import closure_tables, source

        closure_tables.load_tables()
        source.read_ahead(lambda: not device.done())
        renderer = Renderer(device.result(), interactive=self._interactive)
        if self._interactive or self._keep is not Keep.NEVER:
            renderer.context.sequence = "viewport" if self._interactive else "animation"
        return renderer

    @contextmanager
    def _if_idle(self) -> Iterator[bool]:
        """Locks unless that would have to wait, as for a cancelled render amid a compile."""
        is_idle = self._lock.acquire(blocking=False)
        try:
            yield is_idle
        finally:
            if is_idle:
                self._lock.release()

    def open_early(self) -> None:
        """Opens the device on another thread. `acquire` or `close` must follow."""
        with self._if_idle() as is_idle:
            if is_idle and not (self.renderer or self._opening):
                self._opening = in_background(partial(self._open, _closing.copy()))

    @contextmanager
    def acquire(self, coming: Scene | None = None) -> Iterator[Renderer]:
        """After an exception, such as a lost device, the next call makes a new renderer."""
        with phase("device"):
            from ..device_scene.programs import compiling_graphs

        with self._lock:
            if self.renderer is None:
                opening, self._opening = self._opening, None
                with (
                    phase("compiling"),
                    compiling_graphs(coming, specialise_values=not self._interactive),
                    phase("device"),
                ):
                    self.renderer = opening.result() if opening else self._open(_closing.copy())
            keep = False
            try:
                assert self._fallback
                with self._fallback.watching(self.renderer):
                    yield self.renderer
                keep = self._interactive or self._keeps(self.renderer)
            finally:
                if not keep:
                    self.close()

    def _keeps(self, renderer: Renderer) -> bool:
        if self._keep is Keep.NEVER or renderer.has_many_kernels:
            return False
        return self._keep is Keep.ALWAYS or renderer.has_spare_memory

    def compile_ahead(self, coming: RenderPlan) -> None:
        """During a render, starts on the kernels of a later one."""
        from ..integrator.stages import compile_stages

        renderer = self.renderer
        if renderer and renderer.scene and not coming.has_kernels_of(renderer.plan):
            compile_stages(renderer.context, renderer.device_scene.route, coming)

    def film_denoiser(self) -> FilmDenoiser:
        """Of the renderer, which must be acquired."""
        from ..integrator.film_denoiser import FilmDenoiser

        assert self.renderer
        self._film_denoiser = self._film_denoiser or FilmDenoiser(self.renderer)
        return self._film_denoiser

    def take_denoiser(self) -> Denoiser | None:
        """The one that was kept, if any. The caller then owns it."""
        with self._lock:
            denoiser, self._denoiser = self._denoiser, None
            return denoiser

    def keep_denoiser(self, denoiser: Denoiser) -> None:
        """For as long as the renderer. One that has failed is closed, so that a new one tries."""
        with self._if_idle() as is_idle:
            if is_idle and self.renderer and not (self._denoiser or denoiser.has_failed):
                self._denoiser = denoiser
                return
        denoiser.close()

    def stop_keeping(self) -> None:
        """Closes on another thread, so that neither a picture nor a cancelled render waits."""
        self._keep = Keep.NEVER
        with self._if_idle() as is_idle:
            if is_idle:
                _closing.add(closing := in_background(self._detached()))
                closing.add_done_callback(_closing.discard)
            else:
                in_background(self.close)

    def close(self) -> None:
        """Waits until no other thread holds the renderer."""
        with self._lock, phase("device"):
            self._detached()()

    def _detached(self) -> Callable[[], None]:
        """Lets go of all that is open, and returns what closes it."""
        close = partial(_close, self.renderer, self._opening, self.take_denoiser())
        self.renderer = self._opening = self._film_denoiser = None
        return close
