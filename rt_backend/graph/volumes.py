"""Compiles a Volume output. It runs at every collision, so it is a function, not a kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .closures import EMISSION, weigh
from .emit import Code
from .expr import (
    FLOAT,
    VEC3,
    Call,
    Expr,
    Library,
    Resource,
    calls,
    constant,
    reads_camera,
    rewrite,
    walk,
)
from .nodes import mesh_attributes
from .nodes.geometry import object_info
from .nodes.mesh_attributes import parametric, uv_map
from .nodes.rays import reads_ray_alone, tells_shadow_from_bounce
from .nodes.spaces import FROM_WORLD, POSITION, transform_point
from .nodes.volumes import MEDIA, at_random_voxel
from .operators import POINT
from .optimize import fold_constants
from .writer import Writer

_glsl = Library("volumes/grids.glsl")
_grid = _glsl.function("grid_attribute", "AttributeValue")
_random_voxel = Library("volumes/random_voxels.glsl").function("random_voxel", "AttributeValue")
_coordinates = _glsl.function("volume_coordinates", VEC3)
_SIGNATURE = (
    "ShadingPoint point, uint values, float density, bool with_phases, inout Coefficients sum"
)


@dataclass(frozen=True)
class Volume:
    code: Code
    """Its `kernel` is the body of a function."""
    files: frozenset[str]
    phases: tuple[str, ...]
    varies: bool
    """Whether it is heterogeneous even in an object without grids."""
    follows_object: bool
    """Whether it is the same in each instance of an object, wherever that stands."""
    reads_ray_type: bool


def in_volume(root: Expr) -> Expr:
    """There are no triangles inside, so attributes are grids."""

    def translate(expr: Expr) -> Expr:
        if not isinstance(expr, Call):
            return expr
        if expr.function is mesh_attributes.generated_coordinates:
            return _coordinates(POINT, Resource("attribute", "texture_space"))
        if expr.function in (uv_map, parametric):
            return constant(VEC3, (0, 0, 0), fixed=True)
        if expr.function is at_random_voxel and (arguments := calls(expr.arguments[0], _grid)):
            return _random_voxel(*arguments)
        return _grid(*expr.arguments) if expr.function in mesh_attributes.READERS else expr

    return rewrite(root, translate)


def _is_in_object_space(call: Call) -> bool:
    def same(a: Expr, b: Call) -> bool:
        return calls(a, b.function) is not None

    if arguments := calls(call, transform_point):
        return same(arguments[0], FROM_WORLD["OBJECT"]) and same(arguments[1], POSITION)
    return call.function in (_grid, _random_voxel, _coordinates)


def _reads_point(roots: Sequence[Expr], is_harmless: Callable[[Call], bool]) -> bool:
    return POINT in walk(roots, lambda call: () if is_harmless(call) else call.arguments)


def _is_homogeneous(call: Call) -> bool:
    """Whether it is the same all along a ray, in an object without grids."""
    of_object = call.function in (mesh_attributes.read_object_attribute, object_info)
    return of_object or call.function in (_grid, _random_voxel) or reads_ray_alone(call)


def compile_volume(root: Expr) -> Volume:
    """Takes a shader that has been through `in_volume`."""
    closures = [
        each
        for each in weigh(root, constant(FLOAT, 1))
        if each.closure is EMISSION or each.closure in MEDIA.values()
    ]
    weights = [fold_constants(each.weight) for each in closures]
    inputs = [*weights, *(argument for each in closures for argument in each.arguments.values())]
    writer = Writer()
    writer.compute(inputs)
    for each, weight in zip(closures, weights, strict=True):
        share = f"density * {writer.operand(weight)}"
        given = {name: writer.operand(value) for name, value in each.arguments.items()}
        amounts = [given.get(name, "vec3(0)") for name in ("absorption", "scattering", "emission")]
        writer.lines.append(f"add_medium(sum, {share}, {', '.join(amounts)});")
        if each.closure is not EMISSION:
            shape = [given["first"], given["second"]][: 1 if each.closure.name == "mie" else 2]
            call = (
                f"add_{each.closure.name}(phase_weight({share}, {amounts[1]}), {', '.join(shape)})"
            )
            writer.lines.append(f"if (with_phases) {call};")
    writer.append_tables()
    body = "".join(f"    {line}\n" for line in writer.lines)
    words = np.array(writer.words, np.uint32)
    return Volume(
        Code(body, words, writer.resources, 0, 0, reads_camera=reads_camera(inputs)),
        frozenset(writer.files),
        tuple(each.closure.name for each in closures if each.closure is not EMISSION),
        varies=_reads_point(inputs, _is_homogeneous),
        follows_object=not _reads_point(
            inputs, lambda call: _is_in_object_space(call) or reads_ray_alone(call)
        ),
        reads_ray_type=any(map(tells_shadow_from_bounce, walk(inputs))),
    )


def volume_dispatch(bodies: Sequence[str], files: set[str]) -> str:
    """The GLSL of `run_medium`, whose first argument picks one of the `bodies`."""
    cases = "".join(f"case {index}u: {{\n{body}return; }}\n" for index, body in enumerate(bodies))
    includes = "".join(f'#include "{file}"\n' for file in sorted(files))
    return (
        f"{includes}void run_medium(uint kernel, {_SIGNATURE}) {{ switch (kernel) {{\n{cases}}} }}"
    )
