"""The instance table: a row for each placed mesh, which is also its custom index."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ...gpu.stream import changed_rows
from ...kernel.structs import INSTANCE, OBJECT, Shape, Visibility
from ...scene import Object
from ...scene.motion_transforms import compose, swept_boxes
from ...scene.transforms import invert, transform_boxes
from ..context import Context
from ..materials import Materials
from ..programs import slot_variants
from .meshes import Meshes
from .motion import InstanceMotion

_CATCHER_RAYS = (Visibility.CAMERA | Visibility.TRANSMISSION | Visibility.CATCHER).value


@dataclass(frozen=True)
class _MaterialSlots:
    """What a list of materials comes to, for all the objects that use it."""

    first_slot: int
    last_slot: int
    is_opaque: bool
    is_traced: bool
    """Not where it only bounds volumes, whose own stages find it."""
    has_local_rays: bool
    """Whether subsurface scattering or a node may trace rays against the instance alone."""
    needs_object_space: bool
    """Whether Cycles would not apply the transform, for subsurface scattering or displacement."""


_OBJECT_SETTINGS = [name for name in OBJECT.dtype.names or () if name != "has_world_normals"]
_MaterialSlotTable = dict[tuple[tuple[str, ...], str], _MaterialSlots]


class Instances:
    def __init__(self, context: Context, meshes: Meshes, materials: Materials) -> None:
        self._context, self._meshes, self._materials = context, meshes, materials
        self.objects: dict[str, Object] = {}
        self.table = INSTANCE.zeros(0)
        self.slots = np.zeros(0, np.uint32)
        self._object_table = OBJECT.zeros(0)
        self._starts = np.zeros(1, int)
        self._slot_table: _MaterialSlotTable = {}
        self._users: dict[tuple[tuple[str, ...], str], Object] = {}
        """One object for each key of that table."""
        self._mesh_rows: dict[str, int] = {}
        self._table, self._objects, self._slots = (context.array() for _ in range(3))
        self.motion = InstanceMotion(context)
        self.is_moving = np.zeros(0, bool)
        """For each row, whether motion blur moves or deforms it."""

    @property
    def addresses(self) -> dict[str, int]:
        """By their names in the frame."""
        arrays = {"instances": self._table, "objects": self._objects, "slots": self._slots}
        return {name: array.address for name, array in arrays.items()}

    @property
    def _moving_groups(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return self.motion.groups if self._meshes.has_motion else []

    def update(
        self, objects: Mapping[str, Object], motion_toggled: bool = False
    ) -> np.ndarray | None:
        """Returns the rows that changed, or None if all rows were laid out afresh."""
        old = self.objects
        same_layout = old.keys() == objects.keys() and all(
            each is old[key] or len(each.transforms) == len(old[key].transforms)
            for key, each in objects.items()
        )
        # The routes keep what moves apart from the rest, and start afresh if that may change.
        same_layout &= not (self._meshes.has_motion or motion_toggled)
        self.objects = {key: objects[key] for key in old} if same_layout else dict(objects)
        references_moved = self._update_references()
        if not same_layout:
            self._starts = np.cumsum([0, *(len(each.transforms) for each in objects.values())])
            self.table, self._object_table = (
                INSTANCE.zeros(self._starts[-1]),
                OBJECT.zeros(len(objects)),
            )
        stale = {
            index: each
            for index, (key, each) in enumerate(self.objects.items())
            if references_moved or not same_layout or each is not old[key]
        }
        changed = self._fill(stale) if stale else np.zeros(0, int)
        self._update_motion()

        self._upload_objects()
        self._slots.patch(self.slots)
        if not same_layout:
            self._table.write(self.table)
            return None
        return self._upload_rows(changed)

    def patch(self, changed: Mapping[str, Object]) -> np.ndarray:
        """For objects with new transforms or visibility. Returns the rows that changed."""
        self.objects.update(changed)
        found = compress(enumerate(self.objects.values()), map(changed.__contains__, self.objects))
        rows = self._fill(dict(found))
        self._upload_objects()
        return self._upload_rows(rows)

    def _upload_objects(self) -> None:
        """Cycles applies the transform of a still mesh that is shown only once. Under an uneven
        scale, that changes how its normals blend.
        """
        firsts, counts = self._starts[:-1], np.diff(self._starts)
        meshes, slots = (self.table[name][firsts] for name in ("mesh", "first_slot"))
        _, kinds = np.unique(meshes.astype(np.int64) << 32 | slots, return_inverse=True)
        users = np.bincount(kinds, counts * (self.table["visibility"][firsts] > 0))[kinds]
        kept = [each.first_slot for each in self._slot_table.values() if each.needs_object_space]
        is_applied = (users == 1) & ~np.isin(slots, kept) & ~self.is_moving[firsts]
        self._object_table["has_world_normals"] = is_applied
        self._objects.patch(self._object_table)

    def _upload_rows(self, changed: np.ndarray) -> np.ndarray:
        self._context.stream.upload_rows(self._table.buffer_range, self.table, changed)
        self._context.work["instance_patches"] += len(changed)
        return changed

    def _update_motion(self) -> None:
        self.motion.update(self.objects.values(), self._starts)
        self.is_moving = np.zeros(len(self.table), bool)
        if self._meshes.has_motion:
            self.is_moving |= self._meshes.table["key_count"][self.table["mesh"]] > 0
            for rows, _ in self.motion.groups:
                self.is_moving[rows] = True

    def has_strands(self, rows: np.ndarray) -> np.ndarray:
        return self._meshes.table["shape"][self.table["mesh"][rows]] > 0

    def with_local_rays(self) -> np.ndarray:
        """The rows whose materials may trace rays against them alone."""
        slots = [each.first_slot for each in self._slot_table.values() if each.has_local_rays]
        return np.flatnonzero(np.isin(self.table["first_slot"], slots))

    def _bounds(self) -> np.ndarray:
        bounds = np.zeros((len(self._meshes.table), 2, 3), np.float32)
        for mesh in self._meshes.resident.values():
            bounds[mesh.row] = mesh.bounds
        return bounds[self.table["mesh"]]

    def world_boxes(self) -> tuple[np.ndarray, np.ndarray]:
        return transform_boxes(self.table["to_world"], self._bounds())

    def keyed_boxes(self, keys: int) -> tuple[np.ndarray, np.ndarray]:
        """Corners of shape (rows, keys, 3), whose blend holds each instance at every time."""
        low, high = (np.repeat(corner[:, None], keys, 1) for corner in self.world_boxes())
        for rows, decomposed in self._moving_groups:
            low[rows], high[rows] = swept_boxes(decomposed, self._bounds()[rows], keys)
        return low, high

    def outline_of_motion(self, rows: np.ndarray) -> np.ndarray:
        """The transforms of some rows as the shutter opens, halfway and as it closes: (3, rows)."""
        transforms = np.stack([self.table["to_world"][rows]] * 3)
        for moving, decomposed in self._moving_groups:
            _, ours, theirs = np.intersect1d(rows, moving, assume_unique=True, return_indices=True)
            transforms[:, ours] = compose(decomposed[theirs, :: decomposed.shape[1] // 2].T)
        return transforms

    def _update_references(self) -> bool:
        """Returns whether objects that have not changed may need other rows all the same."""
        self._users = {(each.materials, each.opacity): each for each in self.objects.values()}
        slot_table, self.slots = self._material_slots()
        mesh_rows = {key: mesh.row for key, mesh in self._meshes.resident.items()}
        moved = slot_table != self._slot_table or mesh_rows != self._mesh_rows
        self._slot_table, self._mesh_rows = slot_table, mesh_rows
        return moved

    def has_current_slots(self) -> bool:
        """Whether the rows still hold after an edit of materials."""
        slot_table, slots = self._material_slots()
        return slot_table == self._slot_table and np.array_equal(slots, self.slots)

    def _material_slots(self) -> tuple[_MaterialSlotTable, np.ndarray]:
        materials, slots, slot_table = self._materials, list[int](), _MaterialSlotTable()
        for (keys, opacity), user in self._users.items():
            variants = slot_variants(user)
            programs = [materials.programs[variant] for variant in variants]
            has_alpha = any(each.cutout.cuts or each.is_transparent for each in programs)
            is_opaque = opacity != "ALPHA" and not has_alpha
            is_traced = not all(each.is_boundary for each in programs)
            has_local_rays = any(
                each.code.traces_rays or each.uses("SUBSURFACE") for each in programs
            )
            slot_table[keys, opacity] = _MaterialSlots(
                len(slots),
                len(slots) + len(keys) - 1,
                is_opaque,
                is_traced,
                has_local_rays,
                any(each.displacement or each.uses("SUBSURFACE") for each in programs),
            )
            slots += [materials.rows[variant] for variant in variants]
        return slot_table, np.array(slots, np.uint32)

    def _traced_by(self, source: Object, material_slots: _MaterialSlots) -> int:
        """The kinds of ray. Most pass what only bounds a volume, without a test."""
        if material_slots.is_traced:
            return source.visibility
        kinds = _CATCHER_RAYS if source.visibility & Visibility.CATCHER.value else 0
        if self._meshes.table["shape"][self._mesh_rows[source.mesh]] & Shape.HAIR.value:
            kinds |= Visibility.SHADOW.value
        return source.visibility & kinds

    def _fill(self, objects: dict[int, Object]) -> np.ndarray:
        indices, sources = np.array(list(objects)), list(objects.values())
        counts = np.diff(self._starts)[indices]
        rows = np.arange(counts.sum()) + np.repeat(
            self._starts[indices] - counts.cumsum() + counts, counts
        )
        slot_table = [self._slot_table[each.materials, each.opacity] for each in sources]
        fresh = INSTANCE.zeros(len(rows))
        for name, values in {
            "mesh": [self._mesh_rows[each.mesh] for each in sources],
            "first_slot": [each.first_slot for each in slot_table],
            "last_slot": [each.last_slot for each in slot_table],
            "is_opaque": [each.is_opaque for each in slot_table],
            "visibility": list(map(self._traced_by, sources, slot_table)),
            "object": indices.tolist(),
        }.items():
            fresh[name] = np.repeat(values, counts)
        fresh["to_world"] = np.concatenate([each.transforms for each in sources])
        fresh["to_object"], determinants = invert(fresh["to_world"])
        fresh["handedness"] = np.sign(determinants)
        fresh["random"] = np.concatenate(
            [
                np.zeros(len(each.transforms)) if each.random is None else each.random
                for each in sources
            ]
        )
        for name in _OBJECT_SETTINGS:
            self._object_table[name][indices] = [getattr(each, name) for each in sources]
        changed = rows[changed_rows(self.table[rows], fresh)]
        self.table[rows] = fresh
        return changed
