"""The route for cards without ray tracing: hierarchies of our own, for everything."""

from __future__ import annotations

import numpy as np

from ..context import Context
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes
from ..geometry.resident import ResidentMesh
from .base import Route
from .software_bvh import TopLevel


class ComputeRoute(Route):
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, allow_refit: bool
    ) -> None:
        super().__init__(context, meshes, instances, allow_refit)
        self._top = TopLevel(context, meshes, instances, self.software)
        self.memory, self.builder = self.software.memory, self.software.builder

    def prepare_local_rays(self) -> None:
        """They walk their mesh's own hierarchy."""

    def _build_meshes(self, meshes: list[ResidentMesh]) -> None:
        self.software.build_meshes(meshes)

    def _refit_meshes(self, meshes: list[ResidentMesh]) -> None:
        if self.allow_refit:
            self.software.refit_meshes(meshes)
        else:
            for mesh in meshes:
                self.software.free_mesh(mesh)
            self.software.build_meshes(meshes)

    def _free_mesh(self, mesh: ResidentMesh) -> None:
        self.software.free_mesh(mesh)

    def _build_top(self, centres: np.ndarray) -> None:
        rows = np.arange(len(self.instances.table))
        self.root = self._top.build(rows, centres)

    def _refit_top(self) -> None:
        self._top.refit()
