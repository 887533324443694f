"""A control mesh as triangles, with its normals, attributes and motion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from ....util.color import from_srgb, to_srgb
from ....util.threads import in_chunks
from ...types import Attribute, Deformation, Mesh
from ..displaced import face_normals
from ..fine_tangents import fine_tangents
from ..tangents import tangents
from ..welding import normalized
from .catmull_clark import Level, limit_patches
from .control_mesh import ControlMesh, face_varying_level, vertex_level
from .dice import Dicing
from .dicing_camera import DicingCamera
from .edge_factors import EdgeFactors
from .patches import LimitSurface, LinearSurface, Patches, Points, Surface
from .polygons import Polygons
from .split import split
from .triangulation import Triangulation

TANGENT_KINDS = "tangent", "undisplaced_tangent"
"""A control mesh holds the UV map under such a key, or else any attribute of the whole mesh."""
_CHUNK = 1 << 15
_MIN_PIXELS = 0.1
_FINE = 1 << 17  # triangles


@dataclass(frozen=True, eq=False)
class DicingSettings:
    rate: float = 1.0
    """Multiplies each mesh's edge length."""
    max_subdivisions: int = 12
    camera: DicingCamera | None = None
    """For the meshes whose edge length is in pixels."""


def _evaluate(
    function: Callable[[Points], Sequence[np.ndarray]], points: Points
) -> list[np.ndarray]:
    """Each of the function's results, as (points, channels)."""
    count = len(points.patches)
    widths = map(len, function(points.part(slice(1))))
    results = [np.empty((count, width), np.float32) for width in widths]

    def fill(chunk: slice) -> None:
        for result, channels in zip(results, function(points.part(chunk)), strict=True):
            for column, values in zip(result[chunk].T, channels, strict=True):
                column[:] = values

    in_chunks(fill, count, _CHUNK)
    return results


class _Tessellator:
    def __init__(self, mesh: ControlMesh, settings: DicingSettings) -> None:
        self._mesh, self._polygons = mesh, Polygons(mesh.face_sizes, mesh.corner_vertices)
        self._patches = Patches(self._polygons)
        surface = self._smooth(mesh.positions)
        length, view = mesh.edge_length * settings.rate, None
        if mesh.to_world is not None and (camera := settings.camera):
            length, view = max(length, _MIN_PIXELS), (camera, camera.from_object(mesh.to_world))
        factors = EdgeFactors(self._patches, surface, length, settings.max_subdivisions, view)
        self._dicing = Dicing(*split(factors))
        self._positions, self._normals = self._shape(surface, mesh.normals)
        self._triangulation = Triangulation(self._dicing, self._positions)

    @cached_property
    def _level(self) -> Level:
        return vertex_level(self._mesh, self._polygons, self._mesh.positions.T)

    def _linear(self, values: np.ndarray, domain: str = "VERTEX") -> Surface:
        at_corners = values[self._polygons.vertices] if domain == "VERTEX" else values
        return LinearSurface(self._patches, at_corners.T)

    def _smooth(self, values: np.ndarray) -> Surface:
        """Of the vertices, by the mesh's own scheme."""
        if self._mesh.is_linear:
            return self._linear(values)
        level = replace(self._level, values=values.T.astype(np.float64))
        return LimitSurface(self._patches, limit_patches(level))

    def _values(self, surface: Surface, domain: str) -> np.ndarray:
        points = self._dicing.vertex_points if domain == "VERTEX" else self._dicing.corner_points
        return _evaluate(lambda part: [surface(part)], points)[0]

    def _directions(self, normals: Attribute) -> Attribute:
        surface = self._linear(normals.values, normals.domain)
        values = self._values(lambda part: normalized(surface(part)), normals.domain)
        return Attribute(normals.domain, values)

    def _on_triangles(self, of_faces: np.ndarray) -> np.ndarray:
        return self._triangulation.on_triangles(of_faces[self._patches.faces])

    def _of_faces(self, of_triangles: np.ndarray) -> np.ndarray:
        starts = self._polygons.face_starts
        return of_triangles[starts - 2 * np.arange(len(starts))]

    def _shape(self, surface: Surface, normals: Attribute | None) -> tuple[np.ndarray, Attribute]:
        """Positions and smooth normals. A linear surface interpolates those that it is given."""
        if isinstance(surface, LimitSurface):
            positions, values = _evaluate(surface.with_normals, self._dicing.vertex_points)
            return positions, Attribute("VERTEX", values)
        assert normals
        return self._values(surface, "VERTEX"), self._directions(normals)

    def _with_flat_faces(self, positions: np.ndarray, normals: Attribute) -> Attribute | None:
        flat_faces, triangles = self._mesh.flat_faces, self._triangulation.triangles
        if flat_faces is None or normals.domain == "CORNER":
            return normals
        if flat_faces.all():
            return None
        is_flat, values = self._on_triangles(flat_faces), normals.values[triangles]
        values[is_flat] = face_normals(positions, triangles[is_flat])[:, None]
        return Attribute("TRIANGLE_CORNER", values.reshape(-1, 3))

    def _interpolated(self, key: str, attribute: Attribute) -> Attribute:
        mesh, domain, values = self._mesh, attribute.domain, attribute.values
        if domain == "MESH":
            return attribute
        if domain == "TRIANGLE":
            return Attribute(domain, self._on_triangles(self._of_faces(values)))
        if key in mesh.byte_colors:
            encoded = np.column_stack([to_srgb(values[:, :3]), values[:, 3]])
            values = self._values(self._linear(encoded, domain), domain)
            values[:, :3] = from_srgb(values[:, :3])
            return Attribute(domain, values)
        if key in mesh.uv_maps and not mesh.is_linear and mesh.uv_smoothing != "NONE":
            level = face_varying_level(mesh, self._level, values)
            surface: Surface = LimitSurface(self._patches, limit_patches(level))
        else:
            surface = self._smooth(values) if key == "generated" else self._linear(values, domain)
        return Attribute(domain, self._values(surface, domain))

    def _motion(self, motion: Deformation, middle: Mesh) -> Deformation:
        positions, normals, own = [], [], self._mesh.normals
        for key, points in enumerate(motion.positions):
            moved, turned = middle.positions, middle.normals
            if not np.array_equal(points, self._mesh.positions):
                keyed = (
                    own and motion.normals is not None and replace(own, values=motion.normals[key])
                )
                moved, smooth = self._shape(self._smooth(points), keyed or own)
                turned = self._with_flat_faces(moved, smooth)
            positions.append(moved)
            normals += [turned.values] if turned else []
        return Deformation(np.array(positions), np.array(normals) if normals else None)

    def _attributes(self) -> dict[str, Attribute]:
        """With UV maps in place of tangents. A map that has several keys is evaluated once."""
        found: dict[str, Attribute] = {}
        maps: dict[bytes, Attribute] = {}
        for key, each in self._mesh.attributes.items():
            if key == "normal":
                is_known = self._normals.domain == "VERTEX"
                found[key] = self._normals if is_known else self._directions(each)
            elif key in self._mesh.uv_maps:
                content = each.values.tobytes()
                found[key] = maps[content] = maps.get(content) or self._interpolated(key, each)
            else:
                found[key] = self._interpolated(key, each)
        return found

    def tessellated(self) -> Mesh:
        mesh, triangulation, attributes = self._mesh, self._triangulation, self._attributes()
        domains = {each.domain for each in (self._normals, *attributes.values())}
        result = Mesh(
            self._positions,
            triangulation.triangles,
            triangulation.corners if "CORNER" in domains else None,
            None if mesh.slots is None else self._on_triangles(self._of_faces(mesh.slots)),
            self._with_flat_faces(self._positions, self._normals),
        )
        compute = cache(partial(fine_tangents if result.face_count > _FINE else tangents, result))
        for key, uv in attributes.items():
            if key.partition(":")[0] in TANGENT_KINDS:
                attributes[key] = compute(None if uv.domain == "MESH" else uv)
        motion = mesh.motion and self._motion(mesh.motion, result)
        return replace(result, attributes=attributes, motion=motion)


def tessellate(mesh: ControlMesh, settings: DicingSettings) -> Mesh:
    """A linear mesh must have normals, on its vertices or corners, even where it is flat."""
    with np.errstate(all="ignore"):
        return _Tessellator(mesh, settings).tessellated()
