"""The route for cards without ray tracing: hierarchies built here, and walked by a shader."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..context import Context
from ..geometry import bvh
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes, ResidentMesh
from ..gpu.memory import Pool, Span
from .base import Route


def _triangle_boxes(mesh: ResidentMesh) -> tuple[np.ndarray, np.ndarray]:
    a, b, c = (mesh.positions.take(corner, 0) for corner in mesh.triangles.T)
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def _build(mesh: ResidentMesh) -> tuple[bvh.Hierarchy, np.ndarray]:
    boxes = _triangle_boxes(mesh)
    hierarchy = bvh.build(*boxes)
    return hierarchy, bvh.fit(hierarchy, *boxes)


class ComputeRoute(Route):
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, editable: bool
    ) -> None:
        super().__init__(context, meshes, instances, editable)
        self.memory = Pool(context.device)
        self._bottom: dict[ResidentMesh, tuple[bvh.Hierarchy, Span]] = {}
        self._top = bvh.build(np.zeros((0, 3)), np.zeros((0, 3)))
        self._top_nodes = context.table()

    def _build_meshes(self, meshes: list[ResidentMesh]) -> None:
        with ThreadPoolExecutor() as threads:
            for mesh, (hierarchy, nodes) in zip(meshes, threads.map(_build, meshes), strict=True):
                span = self.context.stream.store(self.memory, nodes)
                self._bottom[mesh] = hierarchy, span
                self.meshes.table["bvh"][mesh.row] = span.address

    def _refit_meshes(self, meshes: list[ResidentMesh]) -> None:
        for mesh in meshes:
            hierarchy, span = self._bottom[mesh]
            self.context.stream.upload(span, bvh.fit(hierarchy, *_triangle_boxes(mesh)))

    def _free_mesh(self, mesh: ResidentMesh) -> None:
        self.context.stream.release(self._bottom.pop(mesh)[1])

    def _build_top(self) -> None:
        self._top = bvh.build(*self.instances.world_boxes())
        self._refit_top()

    def _refit_top(self) -> None:
        nodes = bvh.fit(self._top, *self.instances.world_boxes())
        self.context.frame["tlas"] = self._top_nodes.patch(nodes)
