"""The emissive triangles of every instance, as leaves of the light tree."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...kernel.structs import CYCLES_NODE, EMITTER, LIGHT_NODE, NONE, MaterialFlag
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes
from ..geometry.resident import ResidentMesh
from .tree import Leaves, joined

_FRONT, _BACK = MaterialFlag.SAMPLED_FRONT.value, MaterialFlag.SAMPLED_BACK.value


@dataclass(frozen=True)
class TriangleLights:
    emitters: np.ndarray
    leaves: Leaves
    starts: np.ndarray
    """For each instance, its first emitter and its first rank, or NONE."""
    ranks: np.ndarray
    """For each triangle of a glowing mesh, how many before it are emitters."""


def emissive_instances(instances: Instances, materials: np.ndarray) -> np.ndarray:
    """The rows of those that are shown and have a sampled emitter in any slot. As in Cycles,
    hair and points are only ever found by chance."""
    table = instances.table
    before = np.cumsum([0, *(materials["flags"][instances.slots] & (_FRONT | _BACK) > 0)])
    rows = np.flatnonzero(before[table["last_slot"] + 1] > before[table["first_slot"]])
    return rows[~instances.has_strands(rows) & (table["visibility"][rows] > 0)]


def _leaves(rows: np.ndarray, corners: np.ndarray, materials: np.ndarray) -> Leaves:
    """Of the same triangles, (triangles, 3, 3), in each of the instance rows."""
    to_world = rows["to_world"]
    placed = corners.reshape(-1, 3) @ to_world[:, :, :3].swapaxes(1, 2) + to_world[:, None, :, 3]
    a, b, c = np.moveaxis(placed.reshape(len(rows), -1, 3, 3), 2, 0)
    normals = np.cross((b - a).astype(np.float64), c - a)
    areas = np.linalg.norm(normals, axis=2) / 2
    sides = materials["flags"] & (_FRONT | _BACK)
    facing = rows["handedness"][:, None] * np.where(sides == _BACK, -1, 1)
    leaves = LIGHT_NODE.zeros(areas.size).reshape(areas.shape)
    leaves["low"], leaves["high"] = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    leaves["power"] = areas[..., None] * np.abs(materials["emission"])
    leaves["axis"] = normals * (facing / (2 * areas).clip(1e-300))[..., None]
    leaves["axis"][areas == 0] = 0, 0, 1
    leaves["cos_spread"] = 1
    leaves["two_sided"] = sides == _FRONT | _BACK

    cycles = CYCLES_NODE.zeros(areas.size).reshape(areas.shape)
    cycles["low"], cycles["high"], cycles["lamp"] = leaves["low"], leaves["high"], NONE
    cycles["energy"], cycles["area"] = leaves["power"].mean(2), areas
    edge = (a - b) / np.linalg.norm(a - b, axis=2, keepdims=True).clip(1e-30)
    cycles["axis"] = np.where(leaves["two_sided"][..., None], edge, leaves["axis"])
    cycles["cos_spread"] = leaves["two_sided"] == 0
    return Leaves(leaves.ravel(), cycles.ravel())


def _swept_leaves(
    instances: Instances,
    rows: np.ndarray,
    mesh: ResidentMesh,
    chosen: np.ndarray,
    slot_materials: np.ndarray,
) -> Leaves:
    """Leaves that stand for their triangles throughout the motion blur."""
    table, triangles = instances.table[rows], mesh.indices[chosen]
    if not instances.is_moving[rows].any():
        return _leaves(table, mesh.positions[triangles], slot_materials)
    keyed = mesh.keyed_positions
    shapes = [mesh.positions] * 3 if keyed is None else list(keyed[:: len(keyed) // 2])
    moments = []
    for transforms, positions in zip(instances.outline_of_motion(rows), shapes, strict=True):
        table["to_world"] = transforms
        moments.append(_leaves(table, positions[triangles], slot_materials))
    every, (leaves, cycles) = np.stack([each.nodes for each in moments]), moments[1]
    leaves["low"], leaves["high"] = every["low"].min(0), every["high"].max(0)
    leaves["power"] = every["power"].mean(0)
    leaves["cos_spread"] = (every["axis"] * leaves["axis"]).sum(2).min(0).clip(-1, 1)
    # A triangle that faces elsewhere at some moment must not lose its light to the clamp.
    cycles["low"], cycles["high"] = leaves["low"], leaves["high"]
    cycles["cos_spread"] = np.minimum(cycles["cos_spread"], leaves["cos_spread"])
    return Leaves(leaves, cycles)


def triangle_lights(
    instances: Instances, meshes: Meshes, materials: np.ndarray, first_emitter: int
) -> TriangleLights:
    table, glowing = instances.table, emissive_instances(instances, materials)
    is_any_sampled = bool((materials["flags"][instances.slots] & (_FRONT | _BACK)).any())
    by_row = {mesh.row: mesh for mesh in meshes.resident.values()}
    kinds = table["mesh"][glowing].astype(np.int64) << 32 | table["first_slot"][glowing]
    order = np.argsort(kinds, kind="stable")
    alike = np.split(glowing[order], np.unique(kinds[order], return_index=True)[1])[1:]

    emitters, ranks = [EMITTER.zeros(0)], [np.zeros(0, np.uint32)]
    leaves = [Leaves(LIGHT_NODE.zeros(0), CYCLES_NODE.zeros(0))]
    starts = np.full((len(table) * is_any_sampled, 2), NONE, np.uint32)
    emitter_count, rank_count = first_emitter, 0
    for group in alike:
        first = table[group[0]]
        mesh = by_row[int(first["mesh"])]
        slot_materials = materials[instances.slots[first["first_slot"] : first["last_slot"] + 1]]
        slots = mesh.source.triangle_slots(len(slot_materials))
        glows = (slot_materials["flags"] & (_FRONT | _BACK) > 0)[slots]
        if not len(chosen := np.flatnonzero(glows)):
            continue
        starts[group, 0] = emitter_count + len(chosen) * np.arange(len(group))
        starts[group, 1] = rank_count
        ranks.append((glows.cumsum() - glows).astype(np.uint32))
        emitters.append(EMITTER.zeros(len(group) * len(chosen)))
        emitters[-1]["instance"] = np.repeat(group, len(chosen))
        emitters[-1]["index"] = np.tile(chosen, len(group))
        leaves.append(_swept_leaves(instances, group, mesh, chosen, slot_materials[slots[chosen]]))
        emitter_count += len(emitters[-1])
        rank_count += len(glows)
    return TriangleLights(np.concatenate(emitters), joined(leaves), starts, np.concatenate(ranks))
