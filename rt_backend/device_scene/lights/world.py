"""What the world is sampled by: a map of its brightness, its suns, and the portals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...graph.compiler import Program
from ...graph.lower import SunDisc
from ...kernel.structs import SUN_DISC, LightFlag, Visibility
from ...scene import Camera, Image, Material, Scene, TiledImage, World
from ..context import Context
from ..programs import WORLD, ScenePrograms
from ..shader_eval import ShaderEval
from .lamps import portal_rows
from .world_map import world_map

_SKY_WIDTH, _PROCEDURAL_WIDTH, _MAX_WIDTH = 512, 1024, 4096
_PROBE_SIZE = 8
# A sun's cone is this much wider than its disc, so that rounding leaves none of it outside.
_MARGIN = 1.005

_Evaluate = Callable[[tuple[int, int], np.ndarray, tuple[float, float]], np.ndarray]
"""`ShaderEval.world`, for one world."""


def map_size(world: World, images: Iterable[Image | TiledImage], is_sky: bool) -> tuple[int, int]:
    """As fine as the world's images, so that a sun of one texel is found."""
    widths = (image.pixels.shape[1] for image in images if isinstance(image, Image))
    finest = max(widths, default=_SKY_WIDTH if is_sky else _PROCEDURAL_WIDTH)
    width = min(max(world.map_resolution or finest, 16), _MAX_WIDTH)
    return width, width // 2


def _sun_disc_rows(discs: Sequence[SunDisc], evaluate: _Evaluate) -> np.ndarray:
    """Each is measured through the whole node tree, which may dim it or hide it."""
    rows = SUN_DISC.zeros(len(discs))
    for row, (direction, radius, _) in zip(rows, discs, strict=True):
        axes = np.linalg.svd(direction[None])[2]
        axes *= np.copysign(1, axes[0] @ direction)
        probe = evaluate((_PROBE_SIZE, _PROBE_SIZE), axes, (2 * radius, 2 * radius))
        cone = 2 * np.sin(_MARGIN * radius / 2) ** 2
        row["direction"], row["cone"] = axes[0], cone
        row["irradiance"] = np.abs(probe).mean() * 8 * cone
    return rows


def _cycles_shares(
    suns: Sequence[SunDisc], discs: np.ndarray, sky_irradiance: float
) -> tuple[float, np.ndarray, float]:
    """The weights that Cycles gives the map and each sun, and its estimate of their irradiance.

    It samples one sun by itself, with constants that were found by trial. More go into its map.
    """
    if len(suns) == 1:
        diameter = 2 * suns[0].radius
        scale = np.interp(np.degrees(diameter), (0.8, 1, 90), (1, 0.8, 0.45))
        sun_irradiance = np.pi * suns[0].radiance * diameter**2 * scale
        return 1, np.array([4.0]), 0.8 * sky_irradiance + 0.2 * sun_irradiance
    parts = np.array([sky_irradiance, *discs["irradiance"] / 4])
    shares = parts / (parts.sum() or 1)
    return shares[0], shares[1:], parts.sum()


def _cut_out(panorama: np.ndarray, discs: np.ndarray) -> np.ndarray:
    height, width = panorama.shape[:2]
    up = ((np.arange(height)[:, None] + 0.5) / height - 0.5) * np.pi
    around = (0.5 - (np.arange(width) + 0.5) / width) * 2 * np.pi
    for direction, cone, *_ in discs.tolist():
        x, y, z = direction / np.linalg.norm(direction.astype(np.float64))
        cosines = np.cos(up) * (x * np.cos(around) + y * np.sin(around)) + z * np.sin(up)
        panorama = np.where(cosines[..., None] > 1 - cone, 0, panorama)
    return panorama


def _is_mapped(scene: Scene, program: Program) -> bool:
    """A world of one colour needs no map: the BSDF's own samples are the best for it."""
    if scene.world is None or program.emission_is_constant:
        return False
    return scene.world.sampled or any(each.is_portal for each in scene.lamps.values())


class _WorldMapKey(NamedTuple):
    """All that the map depends on."""

    material: Material
    images: list[Image | TiledImage]
    size: tuple[int, int]
    camera: Camera | None


class WorldLight:
    def __init__(self, context: Context) -> None:
        self._context, self._shader_eval = context, ShaderEval(context)
        self._discs, self._portals = context.array(), context.array()
        self._map_arrays = {name: context.array() for name in ("regions", "cdf", "texels")}
        self._key: _WorldMapKey | None = None
        self._map_fields: dict[str, Any] = {}
        self.fields: dict[str, Any] = {"portal_count": 0}
        """Its part of the `Lights` struct."""

    def compile(self, scene: Scene, program: Program) -> None:
        if _is_mapped(scene, program):
            self._shader_eval.world_kernel(program)

    def update(self, scene: Scene, programs: ScenePrograms, frame: np.ndarray) -> None:
        """`frame` must hold the scene's materials, images and camera."""
        program = programs[WORLD]
        world, strength = scene.world, np.abs(program.emission).mean()
        portals = portal_rows([each for each in scene.lamps.values() if each.is_portal])
        fields: dict[str, Any] = {"portals": self._portals.patch(portals)}
        fields |= {"portal_count": len(portals), "world_visibility": Visibility.ALL}
        if world:
            for name in ("light_group_id", "visibility", "casts_shadows", "max_bounces"):
                fields[f"world_{name}"] = getattr(world, name)
        if world and _is_mapped(scene, program):
            fields |= self._map(world, scene, programs, frame)
        else:
            irradiance = np.pi * strength if len(portals) else 0
            fields["world_irradiance"] = fields["world_energy"] = irradiance
            fields["world_map_weight"] = 1
        fields["world_map_weight"] *= bool(world and world.sampled)
        if world and world.makes_caustics and world.sampled and fields["world_energy"]:
            fields["world_visibility"] |= LightFlag.MAKES_CAUSTICS.value
        fields["world_energy"] *= strength  # Cycles counts the strength twice
        for name, array in self._map_arrays.items():
            fields[f"world_{name}"] = array.address  # never null: Mesa reads ahead of an empty loop
        self.fields = fields

    def _map(
        self, world: World, scene: Scene, programs: ScenePrograms, frame: np.ndarray
    ) -> dict[str, Any]:
        program = programs[WORLD]
        images = [scene.images[key] for key in sorted(program.needs("image") & scene.images.keys())]
        camera = scene.camera if programs.follows_camera(program.code) else None
        size = map_size(world, images, bool(program.sun_discs))
        key = _WorldMapKey(world.material, images, size, camera)
        if key != self._key:
            self._key = None
            evaluate = partial(self._shader_eval.world, program, frame)
            self._map_fields = self._build_map(key.size, program.sun_discs, evaluate)
            self._key = key
        # Cycles' own choice is never coarse, unless it samples the sun of one sky apart.
        is_as_ours = world.map_resolution or len(program.sun_discs) == 1
        return self._map_fields | {"cycles_map_width": size[0] if is_as_ours else _MAX_WIDTH}

    def _build_map(
        self, size: tuple[int, int], suns: Sequence[SunDisc], evaluate: _Evaluate
    ) -> dict[str, Any]:
        discs = _sun_disc_rows(suns, evaluate)
        made = world_map(_cut_out(evaluate(size, np.eye(3), (2 * np.pi, np.pi)), discs))
        map_weight, discs["weight"], energy = _cycles_shares(suns, discs, made.irradiance)
        for name, array in self._map_arrays.items():
            array.write(getattr(made, name))
        self._context.work["world_maps"] += 1
        return {
            "world_size": size,
            "region_count": len(made.regions),
            "world_irradiance": made.irradiance,
            "world_energy": energy,
            "world_map_weight": map_weight,
            "sun_discs": self._discs.write(discs),
            "sun_disc_count": len(discs),
        }
