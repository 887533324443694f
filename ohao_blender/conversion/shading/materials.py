"""The shaders that a scene uses, and the images that they read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any, NamedTuple

import bpy

from rt_backend.graph.compiler import Target, compile_material
from rt_backend.scene import ColorSpace, Image, Material, Passes, TiledImage, World
from rt_backend.scene.reuse import reuse_if_equal

from ... import compat
from ..depsgraph.bulk import key_of
from ..depsgraph.material_slots import slot_materials
from ..depsgraph.names import property_of
from ..depsgraph.updates import Changes
from ..settings.render import image_limit, world_visibility
from .attribute_request import AttributeRequest
from .decoded_images import DecodedImages
from .images import ImageLibrary, block_of
from .shaders import default_volume, follows_scene, has_plain_emission, read_shader
from .trees import TreeReader

_NO_MATERIAL, _NO_VOLUME = "default", "default volume"
_NO_REQUEST = AttributeRequest(set(), set(), False)


class _Needs(NamedTuple):
    request: AttributeRequest
    images: set[str]
    warnings: tuple[str, ...]


class MaterialLibrary:
    """Converts each shader once, and again when it is edited."""

    def __init__(
        self, color_space: ColorSpace, passes: Passes, interactive: bool, work: Counter[str]
    ) -> None:
        self._aovs = tuple(name for name, _ in passes.aovs)
        self.color_space, self._interactive, self._work = color_space, interactive, work
        self.materials: dict[str, Material] = {}
        self.images: dict[str, Image | TiledImage] = {}
        self.warnings: list[str] = []
        self._needs: dict[str, _Needs] = {}
        self._image_warnings: dict[str, list[str]] = {}
        self._absent_images: set[str] = set()
        self._following_scene: set[str] = set()
        self._is_plain: dict[str, bool] = {}
        """Of each light, as `has_plain_emission` last found it."""
        self._world: World | None = None
        self._is_settled = False

    @contextmanager
    def reading(
        self, depsgraph: Any, changes: Changes, decoded: DecodedImages
    ) -> Iterator[dict[str, AttributeRequest]]:
        """Spans an update. Images load at its end at the latest, when all that are used are known.

        Yields the requests of the edited materials that need more from their objects than before,
        and of the lights whose lamps gain or lose a material.
        """
        frame = depsgraph.scene_eval.frame_current
        self._loader = ImageLibrary(frame, image_limit(depsgraph), decoded)
        self._trees = TreeReader(self._loader, depsgraph)
        self._override = depsgraph.view_layer_eval.material_override
        self._read_ahead: dict[str, tuple[Material, Target]] | None = None
        blocks = changes.images | self._returned_images(depsgraph, changes)
        repainted = {key for key in self._image_warnings if block_of(key) in blocks}
        with closing(self._loader):
            yield self._read_edits(depsgraph, changes, repainted)
            if repainted or not self._is_settled:
                self._load_images(repainted)
                of_materials = (each.warnings for each in self._needs.values())
                self.warnings = list(chain(*self._image_warnings.values(), *of_materials))
                self._is_settled = True
        del self._loader, self._trees, self._override, self._read_ahead

    def _read_edits(
        self, depsgraph: Any, changes: Changes, repainted: set[str]
    ) -> dict[str, AttributeRequest]:
        requests = {
            key: _NO_REQUEST
            for key, each in changes.shaders.items()
            if key in self._is_plain and has_plain_emission(each) != self._is_plain[key]
        }
        for key, source in self._edited(depsgraph, changes, repainted).items():
            before = self._needs[key].request
            self._add(key, *read_shader(source, self._trees))
            if (request := self._needs[key].request).exceeds(before):
                requests[key] = request
        return requests

    def _returned_images(self, depsgraph: Any, changes: Changes) -> set[str]:
        """Images back in the depsgraph, which drops hidden objects' images and their edits."""
        if not (changes.membership_changed and self._image_warnings):
            return set()
        present = {key_of(each) for each in depsgraph.ids if type(each) is bpy.types.Image}
        returned = self._absent_images & present
        self._absent_images = set(map(block_of, self._image_warnings)) - present
        return returned

    def read_ahead(self, depsgraph: Any) -> None:
        """Before the depsgraph leaves the frame, reads every shader that objects may use."""
        shaders = bpy.types.Material | bpy.types.Light
        blocks = {key_of(each): each for each in depsgraph.ids if isinstance(each, shaders)}
        for key, each in blocks.items():
            if isinstance(each, bpy.types.Light):
                self._is_plain[key] = has_plain_emission(each)
        self._read_ahead = {
            key: read_shader(each, self._trees)
            for key, each in blocks.items()
            if key not in self.materials and not self._is_plain.get(key)
        }

    def _edited(self, depsgraph: Any, changes: Changes, repainted: set[str]) -> dict[str, Any]:
        edited = {key: each for key, each in changes.shaders.items() if key in self.materials}
        readers = set(self._following_scene if changes.membership_changed else ())
        if repainted:  # data-blocks of one file share an image, and only one's users are listed
            readers |= {key for key, each in self._needs.items() if repainted & each.images}
        if unlisted := readers - edited.keys():
            edited |= {key: each for each in depsgraph.ids if (key := key_of(each)) in unlisted}
        return edited

    def _load_images(self, repainted: set[str]) -> None:
        loader = self._loader
        wanted = {key for each in self._needs.values() for key in each.images}
        # An image that only hidden objects use is not read again until they are shown.
        stale = (wanted - self._image_warnings.keys()) | (wanted & repainted & loader.keys())
        loaded = loader.load(stale)
        self._image_warnings = {key: self._image_warnings.get(key, []) for key in sorted(wanted)}
        self._image_warnings |= {key: loader.warnings(key) for key in stale}
        fresh = {key: reuse_if_equal(self.images.get(key), image) for key, image in loaded.items()}
        self.images = {
            k: self.images[k] for k in sorted(self.images.keys() & wanted - stale)
        } | fresh

    def _add(self, key: str, material: Material, target: Target) -> None:
        self._work["shader_reads"] += 1
        if reuse_if_equal(self.materials.get(key), material) is not material:
            return
        program = compile_material(
            material,
            self.color_space,
            target,
            specialise_values=not self._interactive,
            aovs=self._aovs,
        )
        displaces = program.displacement is not None
        request = AttributeRequest(
            program.needs("attribute"), program.distant_attributes, displaces
        )
        needs = _Needs(request, program.needs("image"), program.warnings)
        self._loader.start(needs.images - self._image_warnings.keys())
        if follows_scene(material.tree):
            self._following_scene.add(key)
        self._is_settled &= needs == self._needs.get(key)
        self.materials[key], self._needs[key] = material, needs

    def _key_for(self, source: Any) -> str:
        key = key_of(source) if source else _NO_MATERIAL
        if key not in self.materials:
            known = self._read_ahead.get(key) if self._read_ahead else None
            self._add(key, *known or read_shader(source, self._trees))
        return key

    def used_by(self, source: Any, *, has_surface: bool) -> tuple[str, ...]:
        slots = [self._override] if self._override else slot_materials(source)
        if not has_surface and not any(slots[:1]):
            if _NO_VOLUME not in self.materials:
                self._add(_NO_VOLUME, default_volume(), "MATERIAL")
            return (_NO_VOLUME,)
        return tuple(map(self._key_for, slots or [None]))

    def requests_of(self, keys: Iterable[str]) -> list[AttributeRequest]:
        return [self._needs[key].request for key in keys]

    def lamp(self, light: Any) -> str | None:
        """None if its nodes change nothing, which saves reading and compiling most lamps' trees."""
        key = key_of(light)
        if self._read_ahead is None or key not in self._is_plain:
            self._is_plain[key] = has_plain_emission(light)
        return None if self._is_plain[key] else self._key_for(light)

    def world(self, source: Any) -> World | None:
        if source is None:
            return None
        method = source.cycles.sampling_method
        resolution = source.cycles.sample_map_resolution if method == "MANUAL" else None
        material = self.materials[self._key_for(source)]
        world = World(
            material,
            world_visibility(source),
            method != "NONE",
            resolution,
            compat.world_casts_shadows(source.cycles),
            source.cycles.max_bounces,
            property_of(source, "lightgroup"),
            source.cycles.is_caustics_light,
        )
        if not self._world or vars(world) != vars(self._world):
            self._world = world
        return self._world

    def keep_only(self, used: set[str], world: World | None) -> None:
        for key in self.materials.keys() - used:
            if not world or self.materials[key] is not world.material:
                del self.materials[key], self._needs[key]
                self._following_scene.discard(key)
                self._is_settled = False
