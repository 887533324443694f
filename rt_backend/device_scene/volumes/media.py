"""The table of media: a row for each volume material of each instance, and one for the world's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...kernel.structs import MEDIUM, NONE, VOLUME_INSTANCE, VOLUMES, Visibility
from ...scene import Object, Scene
from ..context import Context
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes
from ..geometry.resident import ResidentMesh
from ..materials import Materials
from ..programs import WORLD, MaterialVariant, slot_variants
from ..routes.software_bvh import SoftwareBvh, TopLevel
from .grids import ResidentGrids
from .majorants import WORLD_LAYOUT, Layout, MajorantGrids, MajorantKey, layout_over


class _VolumeObject(NamedTuple):
    """An object with media in it."""

    source: Object
    mesh: ResidentMesh
    instances: np.ndarray
    variants: list[MaterialVariant]


class Media:
    def __init__(
        self,
        context: Context,
        meshes: Meshes,
        instances: Instances,
        materials: Materials,
        bvh: SoftwareBvh,
    ) -> None:
        self._meshes = meshes
        self._instances, self._materials = instances, materials
        self._grids = ResidentGrids(context, meshes.shared.pool, meshes.attribute_ids)
        self._bvh, self._boundaries = bvh, TopLevel(context, meshes, instances, bvh)
        self.majorants = MajorantGrids(context, meshes.shared.pool)
        self._table, self._volume_instances = context.array(), context.array()
        self.uniforms = np.zeros((), VOLUMES.dtype)

    def update(self, scene: Scene) -> None:
        """Materials, meshes and instances must be up to date. `majorants.bake` must follow."""
        has_volumes = bool(self._materials.programs.volumes)
        holders = list(self._holders()) if has_volumes else []
        self._grids.update({each.source.mesh: each.mesh.source for each in holders})
        self._bvh.require(each.mesh for each in holders)
        if has_volumes:
            self._publish(holders, scene)

    def _holders(self) -> Iterator[_VolumeObject]:
        first, volumes = 0, self._materials.programs.volumes
        for each in self._instances.objects.values():
            variants = dict.fromkeys(slot_variants(each))
            mesh, count = self._meshes.resident[each.mesh], len(each.transforms)
            if each.visibility and mesh.primitive_count and not volumes.keys().isdisjoint(variants):
                instances = np.arange(first, first + count)
                yield _VolumeObject(
                    each, mesh, instances, [variant for variant in variants if variant in volumes]
                )
            first += count

    def _publish(self, holders: list[_VolumeObject], scene: Scene) -> None:
        instances, parts, start = (
            VOLUME_INSTANCE.zeros(len(self._instances.table)),
            [MEDIUM.zeros(0)],
            0,
        )
        first_owners: dict[MajorantKey, Object] = {}
        for each in holders:
            count = len(each.instances)
            instances["first_medium"][each.instances] = np.arange(start, start + count)
            instances["medium_stride"][each.instances] = count
            instances["medium_count"][each.instances] = len(each.variants)
            for variant in each.variants:
                parts.append(self._in_object(each, variant, start, scene, first_owners))
                start += count
        uniforms = self.uniforms
        uniforms["world"] = start if WORLD in self._materials.programs.volumes else NONE
        if WORLD in self._materials.programs.volumes:
            parts.append(self._in_world(start, scene))
        uniforms["media"] = self._table.patch(np.concatenate(parts, dtype=MEDIUM.dtype))
        uniforms["instances"] = self._volume_instances.patch(instances)
        filled = np.flatnonzero(instances["medium_count"])
        low, high = self._instances.world_boxes()
        uniforms["bvh"] = self._boundaries.build(filled, (low[filled] + high[filled]) / 2)

    def _rows(self, variant: MaterialVariant, count: int) -> np.ndarray:
        rows, materials = MEDIUM.zeros(count), self._materials
        rows["material"], rows["kernel"] = (
            materials.rows[variant],
            materials.programs.volume_case(variant),
        )
        rows["values"], rows["density"] = materials.volume_values[variant], 1
        rows["is_cubic"] = materials.programs.materials[variant].cubic_voxels
        return rows

    def _in_world(self, start: int, scene: Scene) -> np.ndarray:
        rows = self._rows(WORLD, 1)
        rows["instance"], rows["visibility"] = NONE, Visibility.ALL
        if self._materials.programs.volumes[WORLD].varies:
            self._assign_majorants(rows, start, 1, self._majorant_key(WORLD, scene, WORLD_LAYOUT))
        return rows

    def _in_object(
        self,
        holder: _VolumeObject,
        variant: MaterialVariant,
        start: int,
        scene: Scene,
        first_owners: dict[MajorantKey, Object],
    ) -> np.ndarray:
        source, mesh, volume = (
            holder.source,
            holder.mesh.source,
            self._materials.programs.volumes[variant],
        )
        rows, grids = self._rows(variant, len(holder.instances)), []
        rows["instance"], rows["visibility"] = holder.instances, source.visibility
        if voxels := mesh.voxels:
            read = {each.key for each in volume.code.resources.values()}
            grids = [grid for key, grid in voxels.grids.items() if key in read]
            rows["grids"], rows["grid_count"] = self._grids.address(voxels), len(voxels.grids)
            if voxels.in_object_space:
                diagonals = source.transforms[:, :, :3].sum(2)
                rows["density"] = np.sqrt(3) / np.linalg.norm(diagonals, axis=1).clip(1e-20)
            if voxels.velocity:
                rows["velocity"] = self._meshes.attribute_ids[voxels.velocity]
                rows["drift"] = voxels.drift
        if volume.varies or grids:
            copies = 1 if volume.follows_object else len(rows)
            key = self._majorant_key(variant, scene, layout_over(holder.mesh.bounds, grids, copies))
            key = key._replace(mesh=mesh)
            if not volume.follows_object:
                key = key._replace(owner=source)
            elif self._materials.programs.is_specialised:
                # Objects share these cells, which are baked where the first one is. Old ones would
                # do after a move, but a final frame's noise would then depend on the frames before.
                key = key._replace(owner=first_owners.setdefault(key, source))
            self._assign_majorants(rows, start, copies, key)
        return rows

    def _majorant_key(self, variant: MaterialVariant, scene: Scene, layout: Layout) -> MajorantKey:
        programs = self._materials.programs
        graph = self._materials.graph_key(programs.volumes[variant].code, scene)
        return MajorantKey(graph, programs.materials[variant].cubic_voxels, layout)

    def _assign_majorants(
        self, rows: np.ndarray, start: int, copies: int, key: MajorantKey
    ) -> None:
        rows["low"], rows["cell_size"], rows["resolution"], _ = key.layout
        rows["cells"] = self.majorants.reserve(key, start, copies)
