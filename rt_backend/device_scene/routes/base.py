"""What the routes share: deciding when to build and when to refit."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ...gpu.pipelines import Kernel
from ...kernel.features import KernelFeatures
from ..context import Context, RayKind
from ..geometry.instances import Instances
from ..geometry.meshes import MeshChanges, Meshes
from ..geometry.resident import ResidentMesh
from .software_bvh import SoftwareBvh

# A refit leaves a moved instance in its old branch, whose boxes then grow by about the square of
# the distance. Past this sum, in squared scene diagonals, a rebuild traces faster.
_MAX_DECAY = 2.0


class Route(ABC):
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, allow_refit: bool
    ) -> None:
        self.context, self.meshes, self.instances = context, meshes, instances
        self.allow_refit = allow_refit
        self.software = SoftwareBvh(context, meshes)
        self.root = self.moving_root = 0
        """The addresses of the top level, and of a second one for what motion blur moves."""
        self._built_positions: np.ndarray | None = None
        self._built_diagonal = 0.0

    def kernel(self, path: str, features: KernelFeatures, rays: RayKind) -> Kernel:
        """Starts to compile a shader that traces rays."""
        return self.context.compiler.compute(self.context.source(path, features, rays))

    def update_meshes(self, changes: MeshChanges) -> None:
        for mesh in changes.removed:
            self._free_mesh(mesh)
        self._build_meshes(changes.added)
        self._refit_meshes(changes.deformed)
        self.context.work["blas_builds"] += len(changes.added)
        self.context.work["blas_refits"] += len(changes.deformed)

    def update_instances(self, changed: np.ndarray | None, meshes_changed: bool) -> None:
        """`changed` is the rows that did, or None if their number or order did."""
        if changed is None or self._has_decayed():
            low, high = self.instances.world_boxes()
            self._build_top((low + high) / 2)
            self._built_positions = self._positions().copy()
            self._built_diagonal = (
                float(np.linalg.norm(high.max(0) - low.min(0))) if len(low) else 0
            )
            self.context.work["tlas_builds"] += 1
        elif len(changed) or meshes_changed:
            self._refit_top()
            self.context.work["tlas_refits"] += 1

    def _positions(self) -> np.ndarray:
        return self.instances.table["to_world"][:, :, 3]

    def _has_decayed(self) -> bool:
        if self._built_positions is None:
            return True
        drift = np.square(self._positions() - self._built_positions, dtype=np.float64).sum()
        return bool(drift > _MAX_DECAY * self._built_diagonal**2)

    @abstractmethod
    def prepare_local_rays(self) -> None:
        """After an edit of meshes, instances or materials, for rays that see one instance alone."""

    @abstractmethod
    def _build_meshes(self, meshes: list[ResidentMesh]) -> None: ...

    @abstractmethod
    def _refit_meshes(self, meshes: list[ResidentMesh]) -> None: ...

    @abstractmethod
    def _free_mesh(self, mesh: ResidentMesh) -> None: ...

    @abstractmethod
    def _build_top(self, centres: np.ndarray) -> None:
        """`centres` are those of the instances' boxes."""

    @abstractmethod
    def _refit_top(self) -> None: ...
