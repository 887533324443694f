"""The rays of an audit, and the scene's triangles in double precision."""

from __future__ import annotations

import numpy as np

from ..renderer import Renderer
from ..scene import Camera
from ..structs import RAY


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)


class Surfaces:
    def __init__(self, renderer: Renderer) -> None:
        self._table = renderer.instances.table
        self._meshes = {mesh.row: mesh for mesh in renderer.meshes.resident.values()}
        self.sizes = renderer.meshes.table["primitive_count"][self._table["mesh"]].astype(np.int64)
        """The number of triangles of each instance."""
        self.triangle_count = int(self.sizes.sum())

    def corners(self, instances: np.ndarray, primitives: np.ndarray) -> np.ndarray:
        """In world space, (count, 3, 3). NaN where there is no such triangle."""
        corners = np.full((len(instances), 3, 3), np.nan)
        exists = np.flatnonzero(instances < len(self._table))
        exists = exists[primitives[exists] < self.sizes[instances[exists]]]
        mesh_rows = self._table["mesh"][instances[exists]]
        for row in np.unique(mesh_rows):
            chosen, mesh = exists[mesh_rows == row], self._meshes[row]
            to_world = self._table["to_world"][instances[chosen]].astype(np.float64)
            local = mesh.positions[mesh.triangles[primitives[chosen]]]
            corners[chosen] = local @ to_world[:, :, :3].swapaxes(1, 2) + to_world[:, None, :, 3]
        return corners


def _surface_points(surfaces: Surfaces, count: int, random: np.random.Generator) -> np.ndarray:
    """Every instance has the same chance. One point in 16 is right on an edge."""
    if not surfaces.triangle_count:
        return random.normal(size=(count, 3))
    instances = random.integers(len(surfaces.sizes), size=count)
    weights = random.exponential(size=(count, 3))
    weights[::16, 0] = 0
    corners = surfaces.corners(instances, random.integers(surfaces.sizes[instances]))
    return np.einsum("nc,nci->ni", weights / weights.sum(1, keepdims=True), corners)


def choose_rays(surfaces: Surfaces, camera: Camera, count: int) -> np.ndarray:
    """At points of the surfaces: from the camera, along the axes, and from all around."""
    random = np.random.default_rng(0)
    targets = _surface_points(surfaces, count, random)
    eye = camera.transform[:, 3].astype(np.float64)
    kind = random.random((count, 1))
    axes = np.vstack([np.eye(3), -np.eye(3)])[random.integers(6, size=count)]
    directions = np.where(kind < 0.1, axes, unit(random.normal(size=(count, 3))))
    reach = np.linalg.norm(targets - eye, axis=1, keepdims=True).clip(1e-6)
    is_from_eye = kind > 0.7
    directions = np.where(is_from_eye, (targets - eye) / reach, directions)
    reach = np.where(is_from_eye, reach, reach * 10 ** random.uniform(-2, 0, (count, 1)))
    rays = RAY.zeros(count)
    rays["origin"], rays["direction"] = targets - reach * directions, directions
    # A quarter are segments, which may begin or end short of their target.
    ends = np.sort(reach * random.uniform(0, 2, (count, 2)), 1)
    rays["near"], rays["far"] = np.where(random.random((count, 1)) < 0.25, ends, (0, 1e30)).T
    return rays
