"""The routes that use the driver's acceleration structures.

Those know nothing of time, so what motion blur moves is in hierarchies of our own.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ...gpu import acceleration
from ...gpu.acceleration import AccelerationStructure, Builder, Contents
from ...gpu.memory import BufferRange
from ...gpu.pipelines import RAY_STAGES, Kernel
from ...kernel.features import KernelFeatures
from ..context import Context, RayKind
from ..geometry.instances import Instances
from ..geometry.meshes import MeshChanges, Meshes
from ..geometry.resident import ResidentMesh, TriangleMesh
from .base import Route
from .local_tops import LocalTops
from .software_bvh import TopLevel


class QueryRoute(Route):
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, allow_refit: bool
    ) -> None:
        super().__init__(context, meshes, instances, allow_refit)
        self.builder = Builder(context.stream)
        self._bottom: dict[ResidentMesh, AccelerationStructure] = {}
        self._top: AccelerationStructure | None = None
        self._records = context.array()
        self._boxes: list[BufferRange] = []
        """Of the strands that are being built. A finished structure does not need them."""
        self._moving = TopLevel(context, meshes, instances, self.software)
        self._local_tops = LocalTops(context, self.builder, meshes, instances)

    def _contents(self, mesh: ResidentMesh) -> Contents:
        if not isinstance(mesh, TriangleMesh):
            boxes = np.hstack(mesh.boxes(mesh.positions))
            self._boxes.append(self.context.stream.store(self.context.working_memory, boxes))
            return acceleration.boxes(self._boxes[-1], len(boxes), self.allow_refit)
        return acceleration.triangles(
            mesh.position_range,
            len(mesh.positions),
            mesh.index_range,
            mesh.primitive_count,
            self.allow_refit,
        )

    def update_meshes(self, changes: MeshChanges) -> None:
        self._local_tops.release([*changes.removed, *changes.deformed])
        super().update_meshes(changes)
        self.context.stream.release(*self._boxes)
        self._boxes = []

    def prepare_local_rays(self) -> None:
        self._local_tops.update(self._bottom)

    def _build_meshes(self, meshes: list[ResidentMesh]) -> None:
        built = self.builder.build_all([self._contents(mesh) for mesh in meshes])
        self._bottom.update(zip(meshes, built, strict=True))

    def _refit_meshes(self, meshes: list[ResidentMesh]) -> None:
        self.software.refit_meshes([mesh for mesh in meshes if mesh in self.software.bottom])
        if self.allow_refit:
            self.builder.refit(
                [self._bottom[m] for m in meshes], [self._contents(m) for m in meshes]
            )
        else:  # they were built tighter, without room to refit
            for mesh in meshes:
                self.builder.release(self._bottom.pop(mesh))
            self._build_meshes(meshes)

    def _free_mesh(self, mesh: ResidentMesh) -> None:
        self.builder.release(self._bottom.pop(mesh))
        if mesh in self.software.bottom:
            self.software.free_mesh(mesh)

    def _build_moving(self, centres: np.ndarray) -> None:
        rows = np.flatnonzero(self.instances.is_moving)
        used = set(np.unique(self.instances.table["mesh"][rows]).tolist())
        self.software.require(mesh for mesh in self._bottom if mesh.row in used)
        self.moving_root = self._moving.build(rows, centres[rows])

    @cached_property
    def _nothing(self) -> AccelerationStructure:
        """What hidden instances show. With a mask of 0, Mesa would lose other instances."""
        stream, memory = self.context.stream, self.context.memory
        point = stream.store(memory, np.zeros((3, 3), np.float32))
        corners = stream.store(memory, np.arange(3, dtype=np.uint32))
        return self.builder.build(acceleration.triangles(point, 3, corners, 1, refit=False))

    def _upload_records(self) -> Contents:
        rows = np.flatnonzero(~self.instances.is_moving)
        table = self.instances.table[rows] if self.meshes.has_motion else self.instances.table
        addresses = np.zeros(len(self.meshes.table), np.uint64)
        for mesh, structure in self._bottom.items():
            addresses[mesh.row] = structure.address
        masks, structures = table["visibility"], addresses[table["mesh"]]
        if not masks.all():
            structures[masks == 0] = self._nothing.address
        has_boxes = self.instances.has_strands(rows) & (masks > 0)
        records = acceleration.instance_records(
            table["to_world"], rows, masks.clip(1), table["is_opaque"], structures, has_boxes
        )
        self._records.patch(records)
        return acceleration.instances(self._records.buffer_range, len(records))

    def _build_top(self, centres: np.ndarray) -> None:
        if self._top:
            self.builder.release(self._top)
        self._top = self.builder.build(self._upload_records())
        self.root = self._top.address
        if self.meshes.has_motion:
            self._build_moving(centres)

    def _refit_top(self) -> None:
        assert self._top
        self.builder.refit([self._top], [self._upload_records()])


class PipelineRoute(QueryRoute):
    def kernel(self, path: str, features: KernelFeatures, rays: RayKind) -> Kernel:
        context = self.context
        endings = RAY_STAGES[1:] if features.strand_shapes else RAY_STAGES[1:-1]
        paths = [path, *(f"trace/routes/pipeline.{ending}" for ending in endings)]
        sources = [context.source(each, features, rays) for each in paths]
        return context.compiler.ray_tracing(sources, context.stream, context.memory)
