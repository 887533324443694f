"""Frames that are rendered in a row prepare for each other."""

from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import rt_backend
from rt_backend.farm import frames, sequence
from rt_backend.jobs.renderer_cache import RendererCache
from rt_backend.scene import Sampling
from tests.support import scenes


class AtOnce(ThreadPoolExecutor):
    """So that no frame is over before the next has been read."""

    def submit(self, *arguments, **options):
        wait([future := super().submit(*arguments, **options)])
        return future


def test_the_next_frames_kernels_start_to_compile_during_this_one(tmp_path, monkeypatch):
    first = replace(scenes.tiles(), sampling=Sampling(64))
    tasks = [frames.FrameTask(tmp_path / f"{k}.ohao", tmp_path / f"{k}.npy") for k in range(3)]
    lit = replace(first, lamps=scenes.balls().lamps)
    for task, scene in zip(tasks, (first, first, lit), strict=True):
        rt_backend.save(scene, task.snapshot)
    told = []
    monkeypatch.setattr(RendererCache, "compile_ahead", lambda _, plan: told.append(plan))
    monkeypatch.setattr(sequence, "ThreadPoolExecutor", AtOnce)
    sequence.render_sequence(
        tasks, lambda render: render(lambda *_: None), lambda _, finish: finish()
    )
    assert [each.features.has_suns for each in told] == [True]
    assert all(each.output.exists() for each in tasks)
