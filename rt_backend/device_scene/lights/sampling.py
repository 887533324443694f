"""Keeps the GPU's light tables in step with the scene."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import compress
from operator import is_not
from typing import NamedTuple

import numpy as np

from ...kernel.features import KernelFeatures
from ...kernel.structs import (
    EMITTER,
    LIGHTS,
    NONE,
    WORLD_MATERIAL,
    CausticRole,
    LightKind,
    MaterialFlag,
    Visibility,
)
from ...scene import Lamp, Mesh, Object, Scene, World
from ..context import Context
from ..geometry.instances import Instances
from ..geometry.meshes import Meshes
from ..geometry.object_attributes import ObjectAttributes
from ..materials import Materials
from ..programs import MaterialVariant
from .lamps import cone_of_suns, lamp_leaves, lamp_objects, lamp_rows
from .linking import LinkTable
from .tree import LightTree, build_tree, joined, refit_tree
from .triangles import emissive_instances, triangle_lights
from .world import WorldLight

_LIGHT_PATHS = Visibility.ALL.value & ~(Visibility.CAMERA | Visibility.RAYCAST).value
_FEW_OBJECTS = 16  # whose proper tree is built about as soon as a preview's


class _LightTreeKey(NamedTuple):
    """All that the light tree depends on. Arrays are held as their bytes."""

    lamps: list[Lamp]
    links: list[object]
    meshes: dict[int, Mesh]
    """By their rows."""
    instances: list[bytes]
    materials: list[bytes]


def _caustic_roles(objects: Iterable[Object]) -> np.ndarray:
    caster, receiver = CausticRole.CASTER.value, CausticRole.RECEIVER.value
    roles = (caster * each.casts_caustics | receiver * each.receives_caustics for each in objects)
    return np.fromiter(roles, np.uint32)


class Lights:
    def __init__(
        self, context: Context, meshes: Meshes, instances: Instances, materials: Materials
    ) -> None:
        self._context, self._meshes, self._instances = context, meshes, instances
        self._materials = materials
        names = ["lamps", "lamp_objects", "emitters", "nodes", "cycles_nodes", "instances", "ranks"]
        names += ["links", "link_table", "linked_powers", "caustic_roles"]
        self._arrays = {name: context.array() for name in names}
        self._uniforms = np.zeros((), LIGHTS.dtype)
        self.attributes = ObjectAttributes(context, meshes.attribute_ids)
        self.world = WorldLight(context)
        self.is_approximate = False
        """Whether the last update was a preview's, which may have left something undone."""
        self._key: _LightTreeKey | None = None
        self._layout: list[bytes] = []
        self._is_preview = False
        self._tree: LightTree | None = None
        """Only while it may be refitted."""
        self._lamp_sources: tuple[object, list[Lamp]] = None, []

    @property
    def uniforms(self) -> np.ndarray:
        uniforms = self._uniforms.copy()
        uniforms[list(self.world.fields)] = tuple(self.world.fields.values())
        return uniforms

    def _write(self, name: str, array: np.ndarray) -> None:
        self._uniforms[name] = self._arrays[name].write(array)

    def _depend_on_ray_type(self, scene: Scene) -> bool:
        """Whether a shadow ray and a bounce along one line may find different light."""
        lights: list[Lamp | World] = [
            each for each in scene.lamps.values() if each.multiple_importance
        ]
        lights += [scene.world] if scene.world else []
        parts: list[Object | Lamp | World] = [*scene.objects.values(), *lights]
        return (
            not {each.visibility & _LIGHT_PATHS for each in parts} <= {0, _LIGHT_PATHS}
            or any(not each.casts_shadows or each.max_bounces < Lamp.max_bounces for each in lights)
            or any(
                program.reads_ray_type
                or (
                    (program.is_transparent or program.cutout.cuts)
                    and not self._materials.programs.materials[variant].transparent_shadows
                )
                for variant, program in self._materials.programs.items()
            )
        )

    def update_emitters(self, scene: Scene, features: KernelFeatures, is_preview: bool) -> None:
        """A preview keeps the tree where it can: refitted to the lamps, and with emissive objects
        as they were. That adds noise, and the clamps act slightly otherwise.
        """
        if features.has_shadow_caustics:
            self._write("caustic_roles", _caustic_roles(self._instances.objects.values()))
        has_links = features.has_light_links or features.has_shadow_links
        lamps = [each for each in scene.lamps.values() if not each.is_portal]
        objects = list(self._instances.objects.values()) if has_links else None
        key = self._tree_key(lamps, objects)
        self.is_approximate = is_preview and self._adapt(key)
        if self.is_approximate:
            return
        self._uniforms["depend_on_ray_type"] = (
            features.has_shadow_links
            or features.has_shadow_caustics
            or self._depend_on_ray_type(scene)
        )
        if key != self._key or (self._is_preview and not is_preview):
            self._build(lamps, objects, is_preview)
            self._key, self._layout = key, self._tree_layout()
        self.is_approximate = self._is_preview

    def _tree_layout(self) -> list[bytes]:
        """What must stay as it is for the kernels to find each emitter in the tree."""
        table, materials = self._instances.table, self._materials
        of_lamps = [materials.rows[each] for each in materials.programs if each.target == "LIGHT"]
        arrays = table["mesh"], table["first_slot"], self._instances.slots
        return [
            each.tobytes()
            for each in (*arrays, materials.table["flags"], materials.table[of_lamps])
        ]

    def _adapt(self, key: _LightTreeKey) -> bool:
        """Lets the tree serve a preview. Returns False, having done nothing, if it cannot."""
        last = self._key
        if not last or (last.links, len(last.lamps)) != (key.links, len(key.lamps)):
            return False
        if self._layout != self._tree_layout() or self._meshes_in(last.meshes) != last.meshes:
            return False
        return last.lamps == key.lamps or self._refit(last, key.lamps)

    def _meshes_in(self, rows: Container[int]) -> dict[int, Mesh]:
        resident = self._meshes.resident.values()
        return {each.row: each.source for each in resident if each.row in rows}

    def _tree_key(self, lamps: list[Lamp], objects: list[Object] | None) -> _LightTreeKey:
        instances, materials = self._instances, self._materials.table
        rows = emissive_instances(instances, materials)
        placed = [rows, instances.table[rows], instances.slots] if len(rows) else []
        if instances.is_moving[rows].any():
            placed.append(instances.outline_of_motion(rows))
        emitting = np.flatnonzero(materials["flags"] & MaterialFlag.EMITS.value)
        emitting = emitting[emitting != WORLD_MATERIAL]
        emission = emitting, materials["emission"][emitting], materials["flags"][emitting]
        return _LightTreeKey(
            lamps,
            [(each.light_links, each.shadow_links) for each in objects or ()],
            self._meshes_in(set(instances.table["mesh"][rows].tolist())),
            [each.tobytes() for each in placed],
            [each.tobytes() for each in emission],
        )

    def _lamp_rows(self, lamps: list[Lamp]) -> tuple[np.ndarray, list[Lamp], np.ndarray]:
        """With their lamps, and a guess at what each one's material will multiply it by."""
        colors, materials = np.ones((len(lamps), 3)), np.full(len(lamps), NONE)
        for index, lamp in enumerate(lamps):
            if lamp.material:
                variant = MaterialVariant(lamp.material, "LIGHT")
                colors[index] = (program := self._materials.programs[variant]).emission
                if not program.emission_is_constant:
                    materials[index] = self._materials.rows[variant]
        is_shaded = materials[:, None] != NONE
        rows, sources = lamp_rows(lamps, np.where(is_shaded, 1, colors))
        rows["material"] = materials[sources]
        guesses = np.where(is_shaded, np.abs(colors), 1)[sources]
        rows["energy"] *= guesses.mean(1)
        return rows, [lamps[index] for index in sources], guesses

    def _refit(self, last: _LightTreeKey, lamps: list[Lamp]) -> bool:
        """To lamps that have changed. Returns False, having done nothing, if that will not do."""
        if not (tree := self._tree):
            return False
        is_new = list(map(is_not, last.lamps, lamps))
        before = dict(zip(compress(lamps, is_new), compress(last.lamps, is_new), strict=True))
        rows, edited, guesses = self._lamp_rows(list(before))
        all_rows, shining, all_guesses = self._lamps
        numbers = {lamp: index for index, lamp in enumerate(shining)}
        indices = np.array([numbers.get(before[each], -1) for each in edited], int)
        suns, is_sun = int(self._uniforms["sun_count"]), rows["kind"] == LightKind.SUN
        has_places = (indices >= 0).all() and np.array_equal(indices < suns, is_sun)
        if len(edited) < len(before) or not has_places or (rows["material"] != NONE).any():
            return False
        leaves = lamp_leaves(rows, int(is_sun.sum()), guesses)
        changed = refit_tree(tree, indices[~is_sun] - suns, leaves)
        all_rows[indices], all_guesses[indices] = rows, guesses
        for index, lamp in zip(indices.tolist(), edited, strict=True):
            shining[index] = lamp
        for name, array, patched in (
            ("lamps", all_rows, np.sort(indices)),
            ("nodes", tree.nodes, changed),
            ("cycles_nodes", tree.cycles_nodes, np.append(changed, len(tree.nodes))),
        ):
            self._context.stream.upload_rows(self._arrays[name].buffer_range, array, patched)
        if is_sun.any():
            self._uniforms["cone_of_suns"] = cone_of_suns(all_rows[:suns])
        self._key, self._is_preview = last._replace(lamps=lamps), True
        self._lamp_sources = self._materials.programs, lamps
        self._context.work["light_refits"] += 1
        return True

    def _build(self, lamps: list[Lamp], objects: list[Object] | None, is_preview: bool) -> None:
        """`objects` are given only where there is linking."""
        programs, (last_programs, last_lamps) = self._materials.programs, self._lamp_sources
        if programs is not last_programs or lamps != last_lamps:
            self._lamps, self._lamp_sources = self._lamp_rows(lamps), (programs, lamps)
        rows, lamps, guesses = self._lamps
        rows = rows.copy()
        suns = int(np.count_nonzero(rows["kind"] == LightKind.SUN))
        local = EMITTER.zeros(len(rows) - suns)
        local["instance"], local["index"] = NONE, np.arange(suns, len(rows))
        triangles = triangle_lights(
            self._instances, self._meshes, self._materials.table, len(local)
        )
        emitters = np.concatenate([local, triangles.emitters])
        leaves = joined([lamp_leaves(rows, suns, guesses), triangles.leaves])
        instances = emitters["instance"].astype(np.int64)
        firsts = np.flatnonzero((instances == NONE) | (np.diff(instances, prepend=-1) != 0))

        subsets = []
        if objects is not None:
            links = LinkTable([*objects, *lamps])
            for name in ("receivers", "blockers"):
                rows[name] = links.rows[name][len(objects) :]
            owners = self._instances.table["object"][triangles.emitters["instance"]]
            rules = np.concatenate([rows["receivers"][suns:], links.rows["receivers"][owners]])
            subsets = list(links.lights_of_each_set(rules))
            self._write("links", links.rows)
            self._write("link_table", links.verdicts)

        self._is_preview = is_preview and len(firsts) > _FEW_OBJECTS
        tree = build_tree(leaves, np.diff(firsts, append=len(emitters)), subsets, self._is_preview)
        emitters["node"] = tree.places
        is_edited = not programs.is_specialised
        self._tree = tree if is_edited and objects is None and len(firsts) > _FEW_OBJECTS else None
        self._write("lamps", rows)
        shaded = lamps if (rows["material"] != NONE).any() else []
        self._write("lamp_objects", lamp_objects(shaded))
        self.attributes.update(shaded)
        self._write("emitters", emitters)
        for name in ("nodes", "cycles_nodes", "linked_powers"):
            self._write(name, getattr(tree, name))
        self._write("instances", triangles.starts)
        self._write("ranks", triangles.ranks)
        self._uniforms["sun_count"], self._uniforms["emitter_count"] = suns, len(emitters)
        self._uniforms["node_count"], self._uniforms["lamp_count"] = len(tree.nodes), len(rows)
        self._uniforms["emissive_area"] = leaves.cycles["area"].sum(dtype=np.float64)
        if suns:
            self._uniforms["cone_of_suns"] = cone_of_suns(rows[:suns])
        self._context.work["light_builds"] += 1
