"""Where the wall time of one render goes. OHAO_PROFILE=1 adds GPU times, and prints it."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, get_args

Phase = Literal[
    "conversion",
    "images",
    "device",
    "compiling",
    "uploads",
    "displacement",
    "structures",
    "lights",
    "sampling",
    "read-back",
    "denoising",
    "delivery",
]
_RENDERING: tuple[Phase, ...] = "sampling", "read-back", "denoising"


def is_requested() -> bool:
    return os.environ.get("OHAO_PROFILE") == "1"


def format_duration(seconds: float) -> str:
    minutes, hundredths = divmod(int(100 * seconds), 6000)
    hours, minutes = divmod(minutes, 60)
    text = f"{minutes:02}:{hundredths / 100:05.2f}"
    return f"{hours:02}:{text}" if hours else text


@dataclass
class Profile:
    """In seconds. A phase's time leaves out the phases within it."""

    start: float = field(default_factory=time.perf_counter)
    phases: dict[Phase, float] = field(default_factory=lambda: dict.fromkeys(get_args(Phase), 0.0))
    gpu_stages: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    @property
    def total(self) -> float:
        return time.perf_counter() - self.start

    def metadata(self, layer: str) -> dict[str, str]:
        """The times that Cycles writes into an image file, which farm managers read."""
        total, render = self.total, sum(self.phases[name] for name in _RENDERING)
        times = {"total": total, "render": render, "synchronization": total - render}
        return {
            f"cycles.{layer}.{name}_time": format_duration(each) for name, each in times.items()
        }

    def report(self, title: str) -> str:
        total = self.total
        host = dict[str, float](self.phases.items(), other=total - sum(self.phases.values()))
        gpu = {**self.gpu_stages, "idle": total - sum(self.gpu_stages.values())}
        lines = [f"OHAO profile of {title}: {total:.3f} s"]
        for side, rows in ("host", host), ("GPU", gpu):
            lines += [
                f"  {side:5}{name:22}{seconds:8.3f} s {seconds / total:4.0%}"
                for name, seconds in rows.items()
            ]
        return "\n".join(lines)


# A thread that works for a render must be started in a copy of its owner's context.
_profile: ContextVar[Profile | None] = ContextVar("profile", default=None)
_phase: ContextVar[Phase | None] = ContextVar("phase", default=None)


@contextmanager
def recording(profile: Profile) -> Iterator[Profile]:
    token = _profile.set(profile)
    try:
        yield profile
    finally:
        _profile.reset(token)


@contextmanager
def profiled(title: str, begun: Profile | None = None) -> Iterator[Profile]:
    """Collects the phases of one render."""
    with recording(begun or Profile()) as profile:
        yield profile
    if is_requested():
        print(profile.report(title), flush=True)


@contextmanager
def phase(name: Phase) -> Iterator[None]:
    outer, token, start = _phase.get(), _phase.set(name), time.perf_counter()
    try:
        yield
    finally:
        _phase.reset(token)
        if profile := _profile.get():
            seconds = time.perf_counter() - start
            profile.phases[name] += seconds
            if outer:
                profile.phases[outer] -= seconds


def add_gpu_time(stage: str, seconds: float) -> None:
    if profile := _profile.get():
        profile.gpu_stages[stage] += seconds
