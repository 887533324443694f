"""True displacement: a kernel of the material moves the vertices before anything is built on them.

As in Cycles, a mesh is displaced once, where its first instance stands, and all share the result.
Objects that use different materials on one mesh get a displaced mesh each.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...graph.compiler import Displacement
from ...kernel.features import KernelFeatures
from ...scene import Mesh, Object, Scene
from ...scene.mesh_ops.displaced import displaced
from ...scene.transforms import rank
from ..context import Context
from ..materials import GraphKey, Materials
from ..programs import slot_variants
from ..shader_eval import Graph, ShaderEval
from .instances import Instances
from .meshes import Meshes
from .object_attributes import ObjectAttributes
from .resident import FARTHEST, is_finite
from .vertex_normals import VertexNormals

# Offsets that agree to this share of the largest differ only by the rounding of a transform.
_ROUNDING = 1e-3


@dataclass(frozen=True)
class _DisplacementKey:
    """All that a displaced mesh depends on, apart from its object."""

    source: Mesh
    attributes_read: frozenset[str]
    graphs: tuple[GraphKey | None, ...]
    bumps: tuple[bool, ...]


@dataclass(eq=False)
class _Shape:
    """A mesh under one list of materials."""

    source: Mesh
    key: _DisplacementKey
    displacements: list[Displacement | None]
    """By slot."""
    owner: Object | None = None
    offsets: np.ndarray | None = None
    result: Mesh | None = None

    def move(self, offsets: np.ndarray, vertex_normals: VertexNormals, tolerance: float) -> None:
        """Keeps the last result if it can, so that dragging an object rebuilds nothing."""
        last = self.offsets
        if last is None or np.abs(offsets - last).max() > tolerance * np.abs(offsets).max():
            unbumped = [bool(each and not each.bumps) for each in self.displacements]
            with np.errstate(all="ignore"):
                read = self.key.attributes_read
                self.result = displaced(self.source, offsets, unbumped, read, vertex_normals)
            self.offsets = offsets

    def staged(self) -> Mesh:
        """A flat mesh's vertices move along their own normals, not along those of some face."""
        mesh, read = self.source, self.key.attributes_read
        attributes = {key: each for key, each in mesh.attributes.items() if key in read}
        normals = mesh.normals or mesh.attributes.get("normal")
        return replace(mesh, normals=normals, attributes=attributes, motion=None)


def _first_instance(source: Object, mesh: str) -> Object:
    first = source.take(np.zeros(1, int))
    is_regular = rank(first.transforms)[0] == 3
    transforms = first.transforms if is_regular else np.eye(3, 4, dtype=np.float32)[None]
    return replace(first, mesh=mesh, transforms=transforms, motion=None)


class _StagingTables:
    """Tables of its own, in which kernels find meshes as they are before they move."""

    def __init__(self, context: Context, materials: Materials, meshes: Meshes) -> None:
        self._meshes = Meshes(context, meshes.attribute_ids, meshes.shared)
        self._instances = Instances(context, self._meshes, materials)
        self._attributes = ObjectAttributes(context, meshes.attribute_ids)

    def update(self, shapes: dict[str, _Shape], owners: dict[str, Object]) -> None:
        """Their instances are numbered in the order of `shapes`."""
        objects = {key: _first_instance(owners[key], key) for key in shapes}
        self._meshes.update({key: each.staged() for key, each in shapes.items()})
        self._meshes.publish()
        self._instances.update(objects)
        self._attributes.update(objects.values())

    def frame(self, scene_frame: np.ndarray) -> np.ndarray:
        frame = scene_frame.copy()
        frame["meshes"] = self._meshes.array.address
        frame["object_attributes"] = self._attributes.uniforms
        for name, address in self._instances.addresses.items():
            frame[name] = address
        return frame


class Displacer:
    def __init__(self, context: Context, materials: Materials, meshes: Meshes) -> None:
        self._context, self._materials, self._meshes = context, materials, meshes
        self._is_staged = False
        self._shader_eval = ShaderEval(context)
        self._vertex_normals = VertexNormals(context, meshes.shared)
        self._shapes: dict[str, _Shape] = {}
        self._redirected: dict[Object, Object] = {}

    @cached_property
    def _staging(self) -> _StagingTables:
        return _StagingTables(self._context, self._materials, self._meshes)

    @property
    def has_displaced(self) -> bool:
        return bool(self._shapes)

    def apply(self, scene: Scene, features: KernelFeatures, frame: np.ndarray) -> Scene:
        """The scene with displaced meshes. `frame` must hold its materials, images and camera."""
        movers = {
            variant.key for variant, each in self._materials.programs.items() if each.displacement
        }
        if not movers:
            self._shapes, self._redirected = {}, {}
            return scene
        objects = {
            key: each
            for key, each in scene.objects.items()
            if not movers.isdisjoint(each.materials)
            and len(each.transforms)
            and len(scene.meshes[each.mesh].triangles)
        }
        owners: dict[str, Object] = {}
        for each in sorted(objects.values(), key=lambda each: not each.visibility):
            owners.setdefault(_shape_key(each), each)
        self._shapes = {key: self._shape(key, owner, scene) for key, owner in owners.items()}
        stale = {key: each for key, each in self._shapes.items() if each.owner is not owners[key]}
        if stale:
            self._displace(stale, owners, features, frame)
        self._redirected = {
            each: self._redirected.get(each) or replace(each, mesh=_shape_key(each))
            for each in objects.values()
        }
        return replace(
            scene,
            objects=scene.objects | {key: self._redirected[each] for key, each in objects.items()},
            meshes=scene.meshes
            | {k: each.result or each.source for k, each in self._shapes.items()},
        )

    def finish(self) -> None:
        """Once the displaced meshes are on the GPU, where they take over the arrays they share."""
        if self._is_staged:
            self._staging.update({}, {})
            self._is_staged = False

    def _shape(self, key: str, owner: Object, scene: Scene) -> _Shape:
        """The last one, unless an edit has reached it."""
        materials, source = self._materials, scene.meshes[owner.mesh]
        programs = [materials.programs[variant] for variant in slot_variants(owner)]
        displacements = [each.displacement for each in programs]
        inputs = _DisplacementKey(
            source,
            frozenset(name for each in programs for name in each.needs("attribute")),
            tuple(materials.graph_key(d.code, scene) if d else None for d in displacements),
            tuple(bool(each and each.bumps) for each in displacements),
        )
        last = self._shapes.get(key)
        return last if last and last.key == inputs else _Shape(source, inputs, displacements)

    def _displace(
        self,
        shapes: dict[str, _Shape],
        owners: dict[str, Object],
        features: KernelFeatures,
        scene_frame: np.ndarray,
    ) -> None:
        self._shader_eval.corner_kernel()  # so that they all compile side by side
        self._vertex_normals.kernel()
        for shape in shapes.values():
            for each in filter(None, shape.displacements):
                self._shader_eval.displacement_kernel(each.code, features)
        self._staging.update(shapes, owners)
        self._is_staged = True
        frame = self._staging.frame(scene_frame)
        # A final frame must not depend on the frames before it.
        tolerance = 0 if self._materials.programs.is_specialised else _ROUNDING
        for instance, (key, shape) in enumerate(shapes.items()):
            offsets = self._offsets(shape, owners[key], instance, features, frame)
            shape.move(offsets, self._vertex_normals, tolerance)
            shape.owner = owners[key]
            self._context.work["displacements"] += 1

    def _offsets(
        self,
        shape: _Shape,
        owner: Object,
        instance: int,
        features: KernelFeatures,
        frame: np.ndarray,
    ) -> np.ndarray:
        materials, shader_eval = self._materials, self._shader_eval
        graphs = {
            materials.rows[variant]: Graph(
                shader_eval.displacement_kernel(each.code, features), materials.words(each.code)
            )
            for variant, each in zip(slot_variants(owner), shape.displacements, strict=True)
            if each
        }
        offsets = shader_eval.offsets(graphs, frame, shape.source, instance)
        if not is_finite(offsets):
            offsets[~(np.abs(offsets) < FARTHEST)] = 0
        return offsets


def _shape_key(source: Object) -> str:
    return "\0".join([source.mesh, "displaced", *source.materials])
