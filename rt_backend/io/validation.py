"""Checks an untrusted scene, so that no size or index in it is out of bounds on the GPU."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..film.passes import BUILT_IN, MAX_NAMED_PASSES
from ..kernel.structs import BRICK, NONE
from ..scene import (
    MAX_SUBDIVISIONS,
    Attribute,
    Camera,
    Deformation,
    Film,
    Grid,
    Image,
    Mesh,
    Object,
    Output,
    Scene,
    Shutter,
    Strands,
    TiledImage,
    ViewTransform,
)
from .image_metadata import STAMP_FIELDS


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _has_layout(array: np.ndarray, dtype: str, *shape: int | None) -> bool:
    sizes = zip(shape, array.shape, strict=False)
    return (
        array.dtype == dtype and array.ndim == len(shape) and all(a in (None, b) for a, b in sizes)
    )


def _check_attribute(attribute: Attribute, sizes: dict[str, int]) -> None:
    values = attribute.values
    is_shaped = _has_layout(values, "float32", None, None) and 1 <= values.shape[1] <= 4
    _require(
        is_shaped and 0 < sizes.get(attribute.domain, 0) <= len(values), "an attribute does not fit"
    )


def _check_keys(count: int) -> None:
    _require(count >= 3 and count % 2, "motion needs an odd number of keys, and at least 3")


def _check_deformation(motion: Deformation, mesh: Mesh) -> None:
    fits = _has_layout(motion.positions, "float32", None, *mesh.positions.shape)
    if fits and motion.normals is not None:
        shape = mesh.normals.values.shape if mesh.normals else ()
        fits = bool(shape) and _has_layout(motion.normals, "float32", len(motion.positions), *shape)
    _require(fits, "a deformation does not fit its mesh")
    _check_keys(len(motion.positions))


def _check_strands(strands: Strands, mesh: Mesh) -> None:
    vertices, starts = len(mesh.positions), strands.starts
    _require(not len(mesh.triangles) and not mesh.normals, "a mesh has both strands and triangles")
    _require(_has_layout(strands.radii, "float32", vertices), "radii do not fit")
    _require(0 <= strands.subdivisions <= MAX_SUBDIVISIONS, "hair's subdivisions are out of range")
    _require((starts is None) == (strands.shape == "SPHERE"), "strands do not fit their shape")
    if starts is not None:
        fits = _has_layout(starts, "uint32", None) and len(starts) and starts[0] == 0
        fits = fits and starts[-1] == vertices and (starts[1:] >= starts[:-1]).all()
        _require(fits, "strands do not fit their vertices")
    fits = mesh.slots is None or _has_layout(mesh.slots, "uint32", strands.count)
    _require(fits, "slots do not fit")
    for attribute in mesh.attributes.values():
        _check_attribute(attribute, {"MESH": 1, "VERTEX": vertices, "STRAND": strands.count})
    if mesh.motion:
        _check_deformation(mesh.motion, mesh)


def _check_grid(grid: Grid) -> None:
    values, bricks, channels = grid.values, grid.bricks, len(grid.background)
    shape = None, *[BRICK + 1] * 3, channels
    fits = channels in (1, 3) and any(_has_layout(values, each, *shape) for each in ("f2", "f4"))
    fits = fits and _has_layout(bricks, "uint32", None, None, None)
    _require(fits and _has_layout(grid.to_object, "float32", 3, 4), "a grid is malformed")
    _require(np.isfinite(grid.to_object).all() and values.size < 2**32, "a grid is out of range")
    _require(((bricks < len(values)) | (bricks == NONE)).all(), "a grid names a missing brick")


def _check_voxels(mesh: Mesh) -> None:
    for grid in mesh.voxels.grids.values() if mesh.voxels else ():
        _check_grid(grid)
    space = mesh.attributes.get("texture_space")
    _require(not space or space.values.shape == (2, 3), "a texture space is malformed")


def _check_mesh(mesh: Mesh) -> None:
    count = len(mesh.triangles)
    _check_voxels(mesh)
    _require(_has_layout(mesh.positions, "float32", None, 3), "positions are not 3 floats each")
    _require(_has_layout(mesh.triangles, "uint32", None, 3), "triangles are not 3 indices each")
    if mesh.strands:
        _check_strands(mesh.strands, mesh)
    if not count:
        return
    _require(mesh.triangles.max() < len(mesh.positions), "a triangle names a missing vertex")
    _require(mesh.slots is None or _has_layout(mesh.slots, "uint32", count), "slots do not fit")
    sizes = {
        "MESH": 1,
        "VERTEX": len(mesh.positions),
        "TRIANGLE": count,
        "TRIANGLE_CORNER": 3 * count,
        "CORNER": 0,
    }
    if mesh.corners is not None:
        _require(_has_layout(mesh.corners, "uint32", count, 3), "corners do not fit")
        sizes["CORNER"] = int(mesh.corners.max()) + 1
    for attribute in filter(None, (mesh.normals, *mesh.attributes.values())):
        _check_attribute(attribute, sizes)
    _require(not mesh.normals or mesh.normals.values.shape[1] == 3, "normals are not 3 floats each")
    if mesh.motion:
        _check_deformation(mesh.motion, mesh)


def _check_object(each: Object, scene: Scene) -> None:
    has_parts = each.mesh in scene.meshes and set(each.materials) <= scene.materials.keys()
    _require(has_parts and each.materials, f"object {each.name!r} lacks its mesh or a material")
    _require(_has_layout(each.transforms, "float32", None, 3, 4), "transforms are not 3 by 4")
    _require(
        each.random is None or each.random.shape == each.transforms.shape[:1], "random does not fit"
    )
    for rows in each.attributes.values():
        fits = _has_layout(rows, "float32", None, 4) and len(rows) in (1, len(each.transforms))
        _require(fits, "an object's attribute does not fit")
    if each.motion is not None:
        fits = _has_layout(each.motion, "float32", len(each.transforms), None, 3, 4)
        _require(fits, "an object's motion does not fit")
        _check_keys(each.motion.shape[1])


def _check_image(image: Image | TiledImage) -> None:
    if isinstance(image, TiledImage):
        _require(image.tiles, "a tiled image has no tiles")
        for tile in filter(None, image.tiles):
            _check_image(tile)
        return
    pixels = image.pixels
    is_known = pixels.dtype.name in ("uint8", "uint16", "float16", "float32")
    channels = ((1,), (3,), (4,)) if pixels.dtype == np.uint8 else ((1,), (4,))
    _require(is_known and pixels.size and pixels.shape[2:] in channels, "an image is malformed")


def _check_camera(camera: Camera) -> None:
    _require(_has_layout(camera.transform, "float32", 3, 4), "the camera is not 3 by 4")
    _require(not camera.aperture or camera.aperture.ratio > 0, "the aperture has no height")
    _require(
        not camera.aperture or camera.aperture.blades >= 0, "the aperture's blades are negative"
    )
    if camera.motion is not None:
        _require(
            _has_layout(camera.motion, "float32", None, 3, 4), "the camera's motion is not 3 by 4"
        )
        _check_keys(len(camera.motion))


def _check_shutter(shutter: Shutter) -> None:
    is_valid = shutter.curve and np.isfinite(shutter.curve).all() and 0 <= shutter.row_exposure <= 1
    _require(is_valid, "the shutter is malformed")


def _check_film(film: Film) -> None:
    left, bottom, width, height = film.region
    fits = 0 <= left < left + width <= film.width and 0 <= bottom < bottom + height <= film.height
    _require(fits, "the film has no pixels, or its border is outside it")
    _require(film.bake is None, "it is of a bake")
    _require(abs(film.filter_width) < 1e4, "the pixel filter is too wide")
    passes = film.passes
    _require(set(passes.names) <= BUILT_IN.keys(), "it asks for an unknown pass")
    _require(0 < passes.matte_depth <= 16, "the Cryptomatte depth is out of range")
    _require(
        len(passes.aovs) + len(passes.light_groups) <= MAX_NAMED_PASSES, "it has too many passes"
    )


def _check_view_transform(transform: ViewTransform) -> None:
    curves, shaper, profile = transform.curves, transform.shaper, transform.icc_profile
    fits = _has_layout(transform.matrix, "float32", 3, 3) and _has_layout(shaper, "float32", None)
    fits = fits and len(shaper) > 1 and _has_layout(transform.lut, "uint16", *[len(shaper)] * 3, 3)
    fits = fits and (
        curves is None or (_has_layout(curves, "float32", 4, None) and curves.size > 0)
    )
    if (palette := transform.palette) is not None:
        fits = fits and _has_layout(palette, "uint16", None, 3) and palette.size > 0
    fits = fits and (profile is None or _has_layout(profile, "uint8", None))
    _require(fits, "the view transform is malformed")
    is_valid = all(v is None or np.isfinite(v).all() for v in (curves, transform.matrix, shaper))
    is_valid = is_valid and all(0 <= each < 256 for each in transform.cicp or ())
    _require(is_valid and (np.diff(shaper) > 0).all(), "the view transform is out of range")


def _check_output(output: Output) -> None:
    across, up = output.pixels_per_metre
    is_valid = 0 < across < 2**31 and 0 < up < 2**31 and 1e-6 < up / across < 1e6
    _require(is_valid and 0 <= output.dither < np.inf, "an output setting is out of range")
    _require(output.stamp.keys() <= STAMP_FIELDS, "it has an unknown metadata field")
    if output.view_transform:
        _check_view_transform(output.view_transform)


def check_layers_and_views(scenes: Sequence[Scene]) -> None:
    """Raises ValueError unless they can share image files."""
    films = [each.film for each in scenes]
    is_distinct = len({(each.layer, each.view) for each in films}) == len(films)
    _require(is_distinct, "two scenes have the same layer and view")
    sizes = {each.region[2:] if each.crop else (each.width, each.height) for each in films}
    _require(len(sizes) == 1, "it needs one or more scenes, with images of one size")


def check_scene(scene: Scene) -> None:
    """Raises ValueError with the first problem. Its fields must have the right types."""
    _check_film(scene.film)
    _check_output(scene.output)
    counts = [value for name, value in vars(scene.sampling).items() if name != "seed"]
    is_valid = scene.sampling.samples > 0 and all(0 <= each < np.inf for each in counts)
    _require(is_valid, "a sampling setting is out of range")
    _check_camera(scene.camera)
    if scene.shutter:
        _check_shutter(scene.shutter)
    for mesh in scene.meshes.values():
        _check_mesh(mesh)
    for each in scene.objects.values():
        _check_object(each, scene)
    for image in scene.images.values():
        _check_image(image)
    for lamp in scene.lamps.values():
        has_material = lamp.material is None or lamp.material in scene.materials
        _require(
            has_material and lamp.transform.shape == (3, 4), f"lamp {lamp.name!r} is malformed"
        )
        fits = all(_has_layout(rows, "float32", 1, 4) for rows in lamp.attributes.values())
        _require(fits, "a lamp's attribute does not fit")
    for light in filter(None, (scene.world, *scene.lamps.values())):
        _require(0 <= light.max_bounces < 2**32, "a light's Max Bounces is out of range")
    for part in filter(None, (scene.world, *scene.lamps.values(), *scene.objects.values())):
        _require(0 <= part.visibility < 256, "a visibility is out of range")
