"""Many frames on this computer. While one is sampled, the next is read and the last is written.

If the next needs other kernels, they start to compile too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING

from ..errors import OhaoError
from ..io.snapshot import Snapshot
from ..jobs.status import Status
from ..scene import Scene
from .frames import Finish, FrameCache, FrameTask, Watch, render_snapshot

if TYPE_CHECKING:
    from ..device_scene.plan import RenderPlan


def _raise(error: BaseException) -> list[str]:
    raise error


def render_sequence(
    frames: Sequence[FrameTask],
    run: Callable[[Callable[[Watch], Finish]], Finish],
    end: Callable[[FrameTask, Finish], None],
) -> None:
    """`run` calls each frame's render. `end` gets the results in order, on another thread.

    The result of a frame that has failed raises its error.
    """
    reads: dict[int, Future[Snapshot]] = {}

    def start_reading(index: int) -> Future[Snapshot] | None:
        """Unless that has been started, or there is no such frame."""
        if index == len(frames) or index in reads:
            return None
        reads[index] = reader.submit(frames[index].read, known=cache.arrays)
        return reads[index]

    def render(index: int, watch: Watch) -> Finish:
        plans: list[RenderPlan] = []

        def plan_next(scene: Scene, coming: Future[Snapshot]) -> None:
            from ..device_scene.plan import plan_ahead  # late, so that the device opens sooner

            if not coming.exception() and (plan := plan_ahead(scene, coming.result().scenes[0])):
                plans.append(plan)

        def read_ahead(scene: Scene, status: Status) -> None:
            # Only now has the renderer let go of the last scene.
            if coming := start_reading(index + 1):
                reader.submit(plan_next, scene, coming)
            if plans:
                cache.renderer_cache(frames[index].devices).compile_ahead(plans.pop())
            watch(scene, status)

        start_reading(index)
        return render_snapshot(frames[index], reads.pop(index).result(), read_ahead, cache)

    with (
        ThreadPoolExecutor(1, "ohao-write") as writer,
        closing(FrameCache()) as cache,
        ThreadPoolExecutor(1, "ohao-read") as reader,
    ):
        ending: list[Future[None]] = []
        for index, frame in enumerate(frames):
            try:
                finish = run(partial(render, index))
            except (OhaoError, MemoryError) as error:
                finish = partial(_raise, error)
            if ending:
                ending.pop().result()
            ending.append(writer.submit(end, frame, finish))
    if ending:
        ending.pop().result()
