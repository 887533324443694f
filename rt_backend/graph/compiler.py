"""Compiles a material's node tree to a `Program`: its code, and what the renderer must know."""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from ..scene import ColorSpace, Material
from ..scene.node_tree import Tree
from . import nodes  # noqa: F401  (registers the handlers)
from .closures import (
    NOTHING,
    TRANSPARENT,
    Part,
    Weighted,
    both,
    can_be_transparent,
    weigh,
    without_transparency,
)
from .cutout import Cutout, split_cutout
from .emit import Code, emit
from .expr import FLOAT, Call, Constant, Expr, Resource, calls, constant, equals, walk
from .flatten import AOV, UnusableGraph, flatten
from .image_uses import ImageUses, image_uses
from .lower import CORRUPTION_ERRORS, Lowering, SunDisc, lower
from .nodes.displacement import vertex_offset, with_bump
from .nodes.images import merge_twin_images
from .nodes.rays import tells_shadow_from_bounce
from .nodes.raytrace import attributes_at_hits
from .nodes.spaces import on_lamp
from .nodes.volumes import MEDIA
from .operators import infix
from .optimize import fold_constants, merge_duplicates, take_shortcuts, write_out_values
from .volumes import Volume, compile_volume, in_volume

Target = Literal["MATERIAL", "WORLD", "LIGHT"]
_CORRUPT = "its node tree is damaged, so it renders black"
_MAX_SHARED_PROGRAMS = 256


@dataclass(frozen=True)
class Displacement:
    code: Code
    """Leaves a vertex's offset in the registers."""
    bumps: bool
    """Whether the surface has it as a bump too."""


@dataclass(frozen=True)
class Program:
    code: Code
    closures: tuple[str, ...]
    parts: tuple[Part, ...]
    present_parts: tuple[Part, ...]
    """Those that its present values need. Without specialising, there is code for more."""
    cutout: Cutout
    is_transparent: bool
    """Whether it lets light through in a way that the cutout does not cover."""
    emission: np.ndarray
    """Exact with `emission_is_constant`, and otherwise an estimate."""
    emission_is_constant: bool
    reads_ray_type: bool
    """Whether its emission, transparency or volume may differ for shadow rays and bounces."""
    sun_discs: tuple[SunDisc, ...]
    warnings: tuple[str, ...]
    distant_attributes: set[str]
    """The keys of the attributes that it reads on whatever mesh its rays hit."""
    displacement: Displacement | None
    volume: Volume | None
    is_boundary: bool
    """Whether it has a volume and no surface."""
    image_uses: ImageUses

    def uses(self, feature: str) -> bool:
        """With its present values."""
        return any(part.feature == feature for part in self.present_parts)

    def needs(self, kind: str) -> set[str]:
        """The keys of the images or attributes that it reads."""
        used = [*self.code.resources.values(), self.cutout.image, self.cutout.uv]
        used += self.displacement.code.resources.values() if self.displacement else ()
        used += self.volume.code.resources.values() if self.volume else ()
        return {each.key for each in used if isinstance(each, Resource) and each.kind == kind}


# The converter compiles a material to find its images and attributes, and then the renderer does.
_programs: WeakKeyDictionary[Material, dict[Hashable, Program]] = WeakKeyDictionary()


def compile_material(
    material: Material,
    color_space: ColorSpace,
    target: Target = "MATERIAL",
    *,
    specialise_values: bool = True,
    solid: bool = False,
    aovs: tuple[str, ...] = (),
) -> Program:
    """Without `specialise_values`, the code is the same whatever the values of the sockets.

    `solid` drops transparency. Of the AOV Output nodes, only those named in `aovs` count.
    """
    programs = _programs.setdefault(material, {})
    options = color_space, target, specialise_values, solid, aovs
    if options not in programs:
        try:
            program = _compile(_source_of(material), *options)
        except CORRUPTION_ERRORS:  # such as a socket of the wrong type, in a snapshot
            black = _compile(_source_of(replace(material, tree=Tree())), *options)
            program = replace(black, warnings=(_CORRUPT,))
        owner = f"{target.capitalize()} {material.name!r}"
        warnings = tuple(f"{owner}: {warning}." for warning in program.warnings)
        programs[options] = replace(program, warnings=warnings) if warnings else program
    return programs[options]


@dataclass(frozen=True)
class _Source:
    """Equal for materials that compile alike, such as the default trees of a thousand lamps."""

    material: Material = field(compare=False)
    key: Hashable


def _source_of(material: Material) -> _Source:
    if any(node.group for node in material.tree.nodes.values()):  # too deep to pickle, maybe
        return _Source(material, material)
    compiled_parts = material.tree, material.displacement_method
    return _Source(material, hashlib.sha256(pickle.dumps(compiled_parts)).digest())


@lru_cache(_MAX_SHARED_PROGRAMS)
def _compile(
    source: _Source,
    color_space: ColorSpace,
    target: Target,
    specialise_values: bool,
    solid: bool,
    aovs: tuple[str, ...],
) -> Program:
    material, lowering = source.material, Lowering(target, color_space)
    root = _simplified(both(*_outputs(material, lowering, aovs)), specialise_values)
    root, written = calls(root, both) or (NOTHING, NOTHING)
    if solid or target != "MATERIAL":
        root = without_transparency(root) if solid else root
        cutout = Cutout()
    else:
        cutout, root = split_cutout(root)
    root = both(root, written)
    closures = [
        Weighted(each.closure, each.arguments, fold_constants(each.weight))
        for each in weigh(root, constant(FLOAT, 1))
        if each.closure not in MEDIA.values()
    ]
    code = emit(closures)
    emitters = [each for each in closures if _emits(each)]
    on_light_paths = [each.weight for each in emitters]
    on_light_paths += [each.arguments["emission"] for each in emitters]
    on_light_paths += [root] if can_be_transparent(root) else []
    volume = (
        _volume(material, lowering, specialise_values) if "Volume" in lowering.outputs else None
    )
    return Program(
        code=code,
        closures=tuple(each.closure.name for each in closures),
        parts=tuple(part for each in closures for part in _parts(each, specialise_values)),
        present_parts=tuple(part for each in closures for part in _parts(each, True)),
        cutout=cutout,
        is_transparent=can_be_transparent(root),
        emission=sum(
            (_estimate(each.weight) * _estimate(each.arguments["emission"]) for each in emitters),
            np.zeros(3),
        ),
        emission_is_constant=all(map(_has_constant_emission, emitters)),
        reads_ray_type=any(map(tells_shadow_from_bounce, walk(on_light_paths)))
        or bool(volume and volume.reads_ray_type),
        sun_discs=tuple(lowering.sun_discs),
        warnings=tuple(lowering.warnings),
        distant_attributes=attributes_at_hits(root) if code.traces_rays else set(),
        displacement=_displacement(
            material, Lowering(target, color_space, may_trace=False), specialise_values
        ),
        volume=volume,
        is_boundary=target == "MATERIAL" and lowering.outputs & {"Surface", "Volume"} == {"Volume"},
        image_uses=image_uses(closures) if specialise_values else ImageUses(),
    )


def _simplified(root: Expr, specialise_values: bool) -> Expr:
    if not specialise_values:
        return merge_twin_images(merge_duplicates(fold_constants(root), by_value=False))
    merged = merge_duplicates(take_shortcuts(root), by_value=True)
    return write_out_values(merge_twin_images(merged))


def _displacement(
    material: Material, lowering: Lowering, specialise_values: bool
) -> Displacement | None:
    """Lowered anew, as nodes cannot trace rays until the vertices have been displaced."""
    if material.displacement_method == "BUMP":
        return None
    try:
        flat = flatten(material.tree, lowering.target)
        offset = lower(flat, lowering).linked.get("Displacement") if flat else None
    except UnusableGraph:
        return None
    if offset is None:
        return None
    code = emit([], (_simplified(vertex_offset(offset), specialise_values),))
    return Displacement(code, material.displacement_method == "BOTH")


def _volume(material: Material, surface: Lowering, specialise_values: bool) -> Volume:
    """Lowered anew, as there is no surface inside for nodes to bump, or to trace from."""
    lowering = Lowering("VOLUME", surface.color_space, may_trace=False)
    output = lower(flatten(material.tree, surface.target), lowering)
    return compile_volume(_simplified(in_volume(output["Volume"]), specialise_values))


def _outputs(material: Material, lowering: Lowering, aovs: tuple[str, ...]) -> tuple[Expr, Expr]:
    """The surface, and the AOVs."""
    try:
        flat = flatten(material.tree, lowering.target, aovs)
        if not flat:
            return NOTHING, NOTHING
        output = lower(flat, lowering)
    except UnusableGraph as reason:
        lowering.warnings.append(f"{reason}, so it renders black")
        return NOTHING, NOTHING
    lowering.outputs = set(output.linked)
    is_filled = "Volume" in output.linked and lowering.target == "MATERIAL"
    surface = output.link_or("Surface", TRANSPARENT((1.0, 1.0, 1.0)) if is_filled else NOTHING)
    displacement = output.linked.get("Displacement")
    if displacement and material.displacement_method != "DISPLACEMENT":
        surface = with_bump(surface, displacement, material.displacement_method == "BOTH")
    if lowering.target == "LIGHT":
        return on_lamp(surface), NOTHING
    written = reduce(both, (v for k, v in output.linked.items() if k.startswith(AOV)), NOTHING)
    return surface, written


def _parts(each: Weighted, specialise_values: bool) -> list[Part]:
    return [
        part
        for part in each.closure.parts
        if not specialise_values or not any(equals(each.arguments[name], 0) for name in part.when)
    ]


def _emits(each: Weighted) -> bool:
    emission = each.arguments.get("emission")
    return emission is not None and bool((_estimate(each.weight) * _estimate(emission)).any())


def _has_constant_emission(each: Weighted) -> bool:
    inputs = each.weight, each.arguments["emission"]
    is_bare = all(equals(each.arguments[name], 0) for name in each.closure.dimmed_by)
    return is_bare and all(isinstance(expr, Constant) for expr in inputs)


def _estimate(root: Expr) -> np.ndarray:
    """The product of an expression's constant factors."""
    estimates: dict[Expr, np.ndarray] = {}
    for expr in walk([root]):
        estimates[expr] = expr.value if isinstance(expr, Constant) else np.ones(())
        if isinstance(expr, Call) and expr.function is infix("*", expr.type):
            estimates[expr] = estimates[expr.arguments[0]] * estimates[expr.arguments[1]]
    return estimates[root]
