"""Two levels of hierarchies of our own, which trace/walk.glsl walks.

Under motion blur a node is stored once for each key, and a ray blends the two around its time.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ...gpu.budget import MemoryCategory
from ...gpu.memory import Pool
from ...kernel.structs import TOP_KEYS
from ...kernel.structs.bvh import BVH_TREE, Leaves
from ..context import Context
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes
from ..geometry.resident import ResidentMesh
from .bvh_builder import BvhBuilder, Hierarchy

_SMALLEST_SIDE = 1e-30


def _set_cubes(trees: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    trees["low"], trees["side"] = low, (high - low).max(-1).clip(_SMALLEST_SIDE)


class SoftwareBvh:
    """The trees of meshes, which any number of top levels share."""

    def __init__(self, context: Context, meshes: Meshes) -> None:
        self._context, self._meshes = context, meshes
        self.memory = Pool(context.device, MemoryCategory.ACCELERATION_STRUCTURES)
        self.bottom: dict[ResidentMesh, Hierarchy] = {}

    @cached_property
    def builder(self) -> BvhBuilder:
        """Asking early lets its kernels compile beside other work."""
        return BvhBuilder(self._context, self.memory)

    def _mesh_trees(self, meshes: list[ResidentMesh]) -> np.ndarray:
        rows, trees = self._meshes.table[[m.row for m in meshes]], BVH_TREE.zeros(len(meshes))
        is_keyed = (rows["key_count"] > 0) & self._meshes.has_motion
        trees["positions"] = np.where(is_keyed, rows["keyed_positions"], rows["positions"])
        trees["key_count"] = np.where(is_keyed, rows["key_count"], 1)
        trees["indices"], trees["leaf_count"] = rows["triangles"], rows["primitive_count"]
        trees["leaves"] = np.where(rows["shape"], Leaves.STRANDS.value, Leaves.TRIANGLES.value)
        for name in ("shape", "step_bits", "piece_bits"):
            trees[name] = rows[name]
        return trees

    def build_meshes(self, meshes: list[ResidentMesh]) -> None:
        if not meshes:
            return
        trees = self._mesh_trees(meshes)
        _set_cubes(trees, *np.stack([each.bounds for each in meshes], 1))
        built = self.builder.build(trees)
        self.bottom.update(zip(meshes, built, strict=True))
        self._meshes.table["bvh"][[m.row for m in meshes]] = [each.nodes.address for each in built]

    def require(self, meshes: Iterable[ResidentMesh]) -> None:
        """Builds those that are missing, and publishes the table of meshes."""
        if new := [each for each in dict.fromkeys(meshes) if each not in self.bottom]:
            self.build_meshes(new)
            self._meshes.publish()

    def refit_meshes(self, meshes: list[ResidentMesh]) -> None:
        """One whose number of keys has changed is built anew."""
        if not meshes:
            return
        trees, built = self._mesh_trees(meshes), [self.bottom[each] for each in meshes]
        fits = trees["key_count"] == [each.key_count for each in built]
        self.builder.refit(trees[fits], [built[index] for index in np.flatnonzero(fits)])
        others = [meshes[index] for index in np.flatnonzero(~fits)]
        for mesh in others:
            self.free_mesh(mesh)
        self.build_meshes(others)

    def free_mesh(self, mesh: ResidentMesh) -> None:
        self._context.stream.release(self.bottom.pop(mesh).nodes)


class TopLevel:
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, bvh: SoftwareBvh
    ) -> None:
        self._context, self._meshes, self._instances, self._bvh = context, meshes, instances, bvh
        self._built: Hierarchy | None = None
        self._size = 0
        self._swept_boxes = context.array()

    def _tree(self) -> np.ndarray:
        """The kernels find the box of an instance themselves, unless the scene has motion blur."""
        tree = BVH_TREE.zeros(1)
        tree["leaf_count"], tree["leaves"], tree["key_count"] = self._size, Leaves.INSTANCES, 1
        tree["instances"] = self._instances.addresses["instances"]
        tree["meshes"] = self._meshes.array.address
        if self._meshes.has_motion:
            boxes = np.stack(self._instances.keyed_boxes(TOP_KEYS), 1, dtype=np.float32)
            tree["leaves"], tree["key_count"] = Leaves.BOXES, TOP_KEYS
            tree["positions"] = self._swept_boxes.write(boxes)
        return tree

    def build(self, rows: np.ndarray, centres: np.ndarray) -> int:
        """Over some rows of the instance table, with these centres. Returns the root's address."""
        stream, self._size = self._context.stream, len(rows)
        stored = stream.store(self._context.working_memory, rows.astype(np.uint32))
        tree = self._tree()
        tree["indices"] = stored.address
        if len(rows):
            axes = np.ascontiguousarray(centres.T)  # rows reduce many times as fast as columns
            _set_cubes(tree, axes.min(1), axes.max(1))
        if self._built:
            stream.release(self._built.nodes)
        (self._built,) = self._bvh.builder.build(tree)
        stream.release(stored)
        return self._built.nodes.address

    def refit(self) -> None:
        assert self._built
        self._bvh.builder.refit(self._tree(), [self._built])
