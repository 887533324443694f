"""Measures how fast a device is, and sizes its work so that it answers in a short, steady time."""

from __future__ import annotations

from collections.abc import Iterator

from ..gpu.device import Device

_MAX_SAMPLES_IN_A_BATCH = 64
_MAX_PATHS_IN_A_BATCH = 1 << 31
_RAYS_FOR_A_SLOT = 2  # in one iteration: the path's, and its shadow ray
_MAX_GROWTH = 4


class RenderScheduler:
    """The image does not depend on what it decides."""

    def __init__(self, device: Device) -> None:
        is_gpu = device.adapter.kind != "CPU"
        self.submission_seconds = 0.03 if is_gpu else 0.25
        self._rays_per_second = device.for_one_submission(16_000_000) if is_gpu else 4e4
        self._min_slots = device.for_one_submission(1 << 16) if is_gpu else 1 << 8
        self._rays_for_a_path = 4.0

    def batches(self, pixels: int, samples: range, seconds: float) -> Iterator[range]:
        """Several samples of a pixel are traced side by side, because their rays are so alike."""
        while samples:
            paths = self._rays_per_second * seconds / self._rays_for_a_path
            count = int(min(paths, _MAX_PATHS_IN_A_BATCH) / pixels)
            count = min(max(count, 1), _MAX_SAMPLES_IN_A_BATCH)
            yield samples[:count]
            samples = samples[count:]

    def slots(self, seconds: float) -> int:
        """How many paths may be under way, if one iteration is to fit in that time."""
        return max(int(self._rays_per_second * seconds) // _RAYS_FOR_A_SLOT, self._min_slots)

    def iterations(self, paths: int, seconds: float) -> int:
        """How many fit in that time, with at most so many paths under way."""
        return max(int(self._rays_per_second * seconds) // max(_RAYS_FOR_A_SLOT * paths, 1), 1)

    def observe_submission(self, rays: int, seconds: float) -> None:
        """A short one understates the speed."""
        speed = rays / max(seconds, 1e-6)
        if speed > self._rays_per_second or seconds > 2 * self.submission_seconds:
            self._rays_per_second = min(max(speed, 1e3), _MAX_GROWTH * self._rays_per_second)

    def observe_batch(self, paths: int, rays: int) -> None:
        self._rays_for_a_path = max(rays / paths, 1)
