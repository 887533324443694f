"""Many frames on this computer. While one is sampled, the next is read and the last is written.

If the next has new kinds of object, their kernels start to compile too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial

from ..errors import OhaoError
from ..io.snapshot import Snapshot
from ..jobs.status import Status
from ..scene import Scene
from .frames import Finish, FrameCache, FrameTask, Watch, render_snapshot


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

    def start_reading(index: int) -> None:
        if index < len(frames) and index not in reads:
            reads[index] = reader.submit(frames[index].read, known=cache.arrays)

    def render(index: int, watch: Watch) -> Finish:
        has_looked_ahead = False

        def read_ahead(scene: Scene, status: Status) -> None:
            nonlocal has_looked_ahead
            start_reading(index + 1)  # only now has the renderer let go of the last scene
            coming = reads.get(index + 1)
            if coming and coming.done() and not (has_looked_ahead or coming.exception()):
                has_looked_ahead = True
                cache.renderer_cache(frames[index].devices).compile_ahead(coming.result().scenes[0])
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
