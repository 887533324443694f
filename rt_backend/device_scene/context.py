"""An open device, with what every part of a renderer needs to use it."""

from __future__ import annotations

from collections import Counter
from typing import Literal

import numpy as np

from ..gpu.bindings import Bindings
from ..gpu.budget import MemoryCategory
from ..gpu.device import Device
from ..gpu.memory import Pool
from ..gpu.pipelines import Compiler, ComputeKernel
from ..gpu.stream import DeviceArray, Stream
from ..kernel.features import KernelFeatures
from ..kernel.source import assemble
from ..kernel.structs import FRAME

RayKind = Literal["path", "shadow", "node"]
"""What a kernel traces: a path's next ray, its shadow ray, or the rays of a shader node."""
SequenceKind = Literal["animation", "viewport"]

_UNIFORM_ALIGNMENT = 256
_NO_FEATURES = KernelFeatures()


class Context:
    """Owns the device: closing it frees everything that was made through it."""

    def __init__(self, device: Device) -> None:
        self.device = device
        try:
            self.stream = Stream(device)
            self.memory = Pool(device, MemoryCategory.ACCELERATION_STRUCTURES)
            self.working_memory = Pool(device, MemoryCategory.WORK)
            self._uniforms = self.memory.allocate(FRAME.size, _UNIFORM_ALIGNMENT)
            self.bindings = Bindings(device, self._uniforms)
            self.compiler = Compiler(device, self.bindings)
        except BaseException:
            device.close()
            raise
        self.work: Counter[str] = Counter()
        """How often each kind of work has been done, such as "tlas_refits"."""
        self.sequence: SequenceKind | None = None
        """If set, a render may start from what the last one learned, which changes its noise."""

    def array(self) -> DeviceArray:
        return DeviceArray(self.stream, self.memory)

    def source(
        self, name: str, features: KernelFeatures = _NO_FEATURES, rays: RayKind | None = None
    ) -> str:
        adapter = self.device.adapter
        is_ray_generation = bool(rays) and self.device.route == "pipeline"
        macros = features.macros() | {
            "IS_RAY_GENERATION": is_ray_generation,
            # A ray tracing pipeline may regroup its threads at any ray, and need not reconverge.
            "HAS_SUBGROUP_BALLOT": adapter.has_subgroup_ballot and not is_ray_generation,
            "IS_METAL": adapter.is_metal,
            "SHADOW_RAYS": rays == "shadow",
            "NODE_RAYS": rays == "node",
        }
        route = {"generated/route.glsl": f'#include "trace/routes/{self.device.route}.glsl"'}
        return assemble(name, macros, {**features.generated, **route})

    def kernel(self, name: str, features: KernelFeatures = _NO_FEATURES) -> ComputeKernel:
        """Starts to compile kernels/NAME.comp."""
        return self.compiler.compute(self.source(f"kernels/{name}.comp", features))

    def bind_frame(self, frame: np.ndarray) -> None:
        """The kernels that are launched from now on see this as `frame`."""
        self.stream.upload(self._uniforms, frame)

    def close(self) -> None:
        try:
            self.compiler.close()
            self.stream.close()
        finally:
            self.device.close()
