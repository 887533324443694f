"""Volume objects and smoke domains: their grids, and a box around those."""

from __future__ import annotations

import tempfile
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rt_backend.scene import Attribute, Grid, Mesh, Voxels
from rt_backend.scene.primitives import box
from rt_backend.scene.voxels import dense_grid, occupied_box, sparse_grid

from ... import compat
from ..depsgraph.names import name_of, property_of
from .attributes import texture_space

_NOTHING = Mesh(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.uint32))
_VELOCITY = "named:velocity"
_SMOKE_WIDTHS = {"density": 1, "flame": 1, "heat": 1, "temperature": 1, "color": 4, "velocity": 3}


class UnreadableVolume(Exception):
    """The message completes a sentence that starts with the object's name."""


class Blur(NamedTuple):
    """How the shutter moves grids along their velocity, in Cycles' terms."""

    seconds: float
    start: float


def blur_of(depsgraph: Any) -> Blur | None:
    render = depsgraph.scene_eval.render
    if depsgraph.mode != "RENDER" or not (
        render.use_motion_blur and depsgraph.view_layer.use_motion_blur
    ):
        return None
    frames = render.motion_blur_shutter
    start = {"START": 0, "CENTER": -0.5, "END": 1 - frames}[render.motion_blur_position]
    return Blur(frames * render.fps_base / render.fps, start)


def smoke_domain(source: Any) -> Any:
    """The domain settings, if the object is a smoke domain."""
    if source.type != "MESH" or not (modifiers := source.modifiers):  # iterating costs more
        return None
    for each in modifiers:
        if each.type == "FLUID" and each.fluid_type == "DOMAIN":
            settings = each.domain_settings
            return settings if settings and settings.domain_type == "GAS" else None
    return None


def empty_volume(in_object_space: bool) -> Mesh:
    """As in Cycles, a volume has no bounds until a material reads a grid."""
    return replace(_NOTHING, voxels=Voxels({}, in_object_space))


def _openvdb() -> Any:
    if (module := compat.bundled(compat.OPENVDB)) is None:
        raise UnreadableVolume("needs a Blender that has the openvdb module")
    return module


def _read_box(source: Any, start: np.ndarray, size: np.ndarray) -> np.ndarray:
    dense = np.empty((*size, *np.shape(source.background)), np.float32)
    source.copyToArray(dense, tuple(start.tolist()))
    return dense.reshape(*size, -1)


def _convert_grid(sources: list[Any], half: bool) -> Grid | None:
    """From one grid, or from a scalar grid for each axis, which all lie where the first does."""
    boxes = [each.evalActiveVoxelBoundingBox() for each in sources if not each.empty()]
    if not boxes or not all(hasattr(each, "copyToArray") for each in sources):
        return None

    def read(start: np.ndarray, size: np.ndarray) -> np.ndarray:
        return np.concatenate([_read_box(each, start, size) for each in sources], -1)

    transform = sources[0].transform
    origin, *ends = np.array([transform.indexToWorld(tuple(v)) for v in np.eye(4, 3, -1)])
    to_object = np.column_stack([*(ends - origin), origin])
    low, high = np.min(boxes, (0, 1)).tolist(), np.max(boxes, (0, 1)).tolist()
    background = np.hstack([each.background for each in sources]).tolist()
    return sparse_grid(read, low, high, to_object, background, half=half)


def _velocity_names(data: Any, channels: dict[str, int]) -> list[str]:
    """Of one vector grid, or of three scalar ones."""
    for name in (property_of(data, "velocity_grid"), "velocity"):
        if name in channels:
            return [name]
    for names in (
        [property_of(data, f"velocity_{axis}_grid") for axis in "xyz"],
        [f"velocity_{axis}" for axis in "xyz"],
    ):
        if all(channels.get(name) == 1 for name in names):
            return names
    return []


def _volume_grids(data: Any, names: dict[str, str]) -> dict[str, Grid | None]:
    """By the keys of `names`. bpy exposes no voxels, so they go through a file."""
    if not data.grids.load():
        raise UnreadableVolume(f"cannot be read ({property_of(data.grids, 'error_message')})")
    channels = {name_of(each): each.channels for each in data.grids}
    parts = {key: [name] for key, name in names.items() if name in channels}
    if _VELOCITY in names and (velocity := _velocity_names(data, channels)):
        parts[_VELOCITY] = velocity
    if not parts:
        return {}
    openvdb, half = _openvdb(), data.render.precision != "FULL"
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "grids.vdb"))
        if not data.grids.save(path):
            raise UnreadableVolume("cannot be copied to the temporary folder")
        try:
            return {
                key: _convert_grid([openvdb.read(path, name) for name in each], half)
                for key, each in parts.items()
            }
        except (TypeError, OSError, KeyError) as error:
            raise UnreadableVolume(f"has a grid that cannot be read ({error})") from None


def _is_simulated(source: Any, domain: Any) -> bool:
    """Outside its frames, a domain keeps the grids of whichever was shown last."""
    scenes = source.original.users_scene
    frames = range(domain.cache_frame_start, domain.cache_frame_end + 1)
    return not scenes or any(each.frame_current in frames for each in scenes)


def _smoke_grid(source: Any, domain: Any, name: str) -> Grid | None:
    """The values lie at the centres of cells that fill the texture space."""
    is_fine = domain.use_noise and name not in ("velocity", "heat")
    size = np.array(domain.domain_resolution) * (domain.noise_scale if is_fine else 1)
    stored = getattr(domain, f"{name}_grid")
    if not size.all() or len(stored) != size.prod() * _SMOKE_WIDTHS[name]:
        return None
    flat = np.empty(len(stored), np.float32)
    stored.foreach_get(flat)
    values: np.ndarray = flat.reshape(*size[::-1], -1).transpose(2, 1, 0, 3)
    values = values * (np.abs(values).max(-1, keepdims=True) > domain.clipping)
    if name == "color":
        values = values[..., :3] / np.where(values[..., 3:] > 1e-6, values[..., 3:], 1)
    corner, scale = texture_space(source.data).values
    cell = 1 / np.where(scale, scale * size, np.inf)
    return dense_grid(values, np.column_stack([np.diag(cell), corner + cell / 2]))


def _drift(source: Any, blur: Blur | None) -> tuple[float, float]:
    if blur is None or not source.cycles.use_motion_blur:
        return 0, 0
    settings = smoke_domain(source) or source.data
    is_by_second = getattr(settings, "velocity_unit", "SECOND") == "SECOND"
    scale = settings.velocity_scale * (blur.seconds if is_by_second else 1)
    return scale * blur.start, scale * (blur.start + 1)


def _read_grids(source: Any, keys: Collection[str]) -> dict[str, Grid]:
    names = {key: key.removeprefix("named:") for key in sorted(keys) if key.startswith("named:")}
    if domain := smoke_domain(source):
        stored = _SMOKE_WIDTHS if _is_simulated(source, domain) else ()
        grids = {k: _smoke_grid(source, domain, n) for k, n in names.items() if n in stored}
    else:
        grids = _volume_grids(source.data, names)
    return {key: grid for key, grid in grids.items() if grid and len(grid.values)}


def with_grids(mesh: Mesh, source: Any, keys: Collection[str], blur: Blur | None) -> Mesh:
    """With the grids and attributes among `keys`."""
    assert mesh.voxels
    drift = _drift(source, blur)
    wanted = {*keys, _VELOCITY} if any(drift) else set(keys)
    grids = mesh.voxels.grids | _read_grids(source, wanted - mesh.voxels.grids.keys())
    voxels = replace(mesh.voxels, grids=grids)
    # As in Cycles, a Volume's clipping only narrows its bounds. A domain's has emptied its voxels.
    clipping = 0 if smoke_domain(source) else source.data.render.clipping
    boxes = [occupied_box(each, clipping) for each in grids.values()]
    if not any(map(len, boxes)):
        return mesh
    corners = np.concatenate(boxes)
    low, high = corners.min(0), corners.max(0)
    space = texture_space(source.data) if smoke_domain(source) else _own_space(source)
    if any(drift) and _VELOCITY in grids:
        voxels = replace(voxels, velocity=_VELOCITY, drift=drift)
        reach = float(np.abs(grids[_VELOCITY].values).max()) * max(map(abs, drift))
        low, high = low - reach, high + reach
    return replace(
        box(low.tolist(), high.tolist()), voxels=voxels, attributes={"texture_space": space}
    )


def _own_space(source: Any) -> Attribute:
    corners = np.array(source.bound_box, np.float32)
    size = np.ptp(corners, axis=0)
    return Attribute("MESH", np.stack([corners.min(0), 1 / np.where(size, size, np.inf)]))
