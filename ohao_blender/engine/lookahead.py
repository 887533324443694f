"""Starts an animation's next frame before Blender asks, so that the GPU works while it saves one.

That frame is converted again in its turn, and what was started counts only if the two are equal.
"""

from __future__ import annotations

import sys
from typing import Any

import bpy

from rt_backend.jobs.background import Job
from rt_backend.jobs.status import Status
from rt_backend.scene import Scene
from rt_backend.scene.reuse import reuse_equal_parts, reuse_if_equal
from rt_backend.util.profiling import Profile, recording

from . import between_frames
from .between_frames import Handover, StartedFrame
from .session import Session

_SAMPLING_FOR_A_CONVERSION = 2  # in time, since Blender also has to go there and back
_HEAD_START_SECONDS = 0.05  # Python runs one thread at a time, and the GPU waits for this one
_SWITCH_SECONDS = 2e-4  # each call to Vulkan lets another thread run, by default for 5 ms


class Lookahead:
    """Serves one call of the engine, and does nothing unless its animation is undisturbed."""

    def __init__(self, engine: Any, depsgraph: Any, session: Session) -> None:
        self._engine, self._depsgraph, self._session = engine, depsgraph, session
        self._last = last = between_frames.take_over(engine)
        self.is_undisturbed = bool(last) or between_frames.is_undisturbed(engine, depsgraph.scene)
        self._started = last.started if last else None
        self.profile = self._started.profile if self._started else Profile()
        self._present: Scene | None = None
        """While the next frame is still to be looked at."""
        self._coming: Scene | None = None
        self._newest = self._started.job if self._started else None
        self._switch_seconds = sys.getswitchinterval()

    def job_for(self, scene: Scene) -> Job:
        """The one that was started, if it renders this."""
        if (started := self._started) and reuse_if_equal(started.scene, scene) is started.scene:
            self._started, scene, job = None, started.scene, started.job
        else:
            self._cancel()
            job = self._job(scene)
        self._present = scene if self._pays() and not scene.film.view else None
        return job

    def _job(self, scene: Scene) -> Job:
        self._newest = Job(scene, self._session.renderer_cache, previews=not bpy.app.background)
        return self._newest

    def give_way(self) -> None:
        """To the frame that is being rendered, which may be the next."""
        if self._newest:
            self._newest.give_way()

    def __enter__(self) -> Lookahead:
        if self._last:
            sys.setswitchinterval(_SWITCH_SECONDS)
        return self

    def __exit__(self, *_: object) -> None:
        if self._last:
            sys.setswitchinterval(self._switch_seconds)
        self._cancel()

    def _cancel(self) -> None:
        """What was started, unless that has been taken."""
        if self._started:
            self._started.job.cancel()

    def _pays(self) -> bool:
        """Never in a first frame, which may be the only one."""
        source, phases = self._depsgraph.scene, self.profile.phases
        if not self._last or source.frame_current + source.frame_step > source.frame_end:
            return False
        converting = phases["conversion"] + phases["images"]
        return self._last.sampling > _SAMPLING_FOR_A_CONVERSION * converting

    def follow(self, job: Job, status: Status) -> None:
        """Converts the next frame while this one is sampled, and starts it once this is done."""
        if self._present and status.has_spare_memory:  # or a compositor might not fit beside it
            present, self._present = self._present, None
            if coming := self._convert_next():
                self._coming = reuse_equal_parts(present, coming)
                job.compile_ahead(self._coming)
        if status.is_done and self.is_undisturbed:
            between_frames.hand_over(Handover(self.profile.phases["sampling"], self._start()))

    def _convert_next(self) -> Scene | None:
        source, session = self._depsgraph.scene, self._session
        frame, subframe = source.frame_current, source.frame_subframe
        if not session.is_persistent:
            session.renew_converter()
        self._engine.frame_set(frame + source.frame_step, subframe=subframe)
        try:
            with recording(Profile()):
                return session.converter.convert_final(self._depsgraph, self._engine)
        except Exception:  # that frame will report it
            session.renew_converter()
            return None
        finally:
            self._engine.frame_set(frame, subframe=subframe)

    def _start(self) -> StartedFrame | None:
        if not self._coming:
            return None
        with recording(Profile()) as profile:
            job = self._job(self._coming)
        job.wait_until_sampling(_HEAD_START_SECONDS)
        return StartedFrame(self._coming, job, profile)
