"""The regular procedural textures, and Radial Tiling."""

from __future__ import annotations

from ..expr import FLOAT, INT, VEC3, Expr, Function, Library, constant
from ..lower import NodeView, Outputs, handles
from ..operators import add, dot, member, multiply, splat
from .noises import undistorted
from .texture_mapping import texture_vector
from .texture_modes import glsl_constant, mode

_glsl = Library("nodes/patterns.glsl")
_checker = _glsl.function("checker_texture", FLOAT)
_first_if = Function("({0} != 0.0 ? {1} : {2})", VEC3)
_magic = _glsl.function("magic_texture", VEC3)
_radial_tiling = Library("nodes/radial_tiling.glsl").function("radial_tiling", "RadialTile")

_bond = _glsl.function("BrickBond", "BrickBond")
_find_brick = _glsl.function("find_brick", "Brick")
_brick_mortar = _glsl.function("brick_mortar", FLOAT)
_brick_color = _glsl.function("brick_color", VEC3)

_gradient = _glsl.function("gradient_texture", FLOAT)
_GRADIENTS = (
    "LINEAR",
    "QUADRATIC",
    "EASING",
    "DIAGONAL",
    "SPHERICAL",
    "QUADRATIC_SPHERE",
    "RADIAL",
)

_waves = Library("nodes/wave.glsl")
_off_lattice = _glsl.function("scaled_off_lattice", VEC3)
_bend_wave = _waves.function("bend_wave", FLOAT, simplify=undistorted)
_wave_profile = _waves.function("wave_profile", FLOAT)
_length = Function("length({0})", FLOAT)
_RADIANS_PER_UNIT = 20.0
_ACROSS_BANDS = {
    "X": (1.0, 0.0, 0.0),
    "Y": (0.0, 1.0, 0.0),
    "Z": (0.0, 0.0, 1.0),
    "DIAGONAL": (0.5, 0.5, 0.5),
}
_ACROSS_RINGS = {
    "X": (0.0, 1.0, 1.0),
    "Y": (1.0, 0.0, 1.0),
    "Z": (1.0, 1.0, 0.0),
    "SPHERICAL": (1.0, 1.0, 1.0),
}


def _grey(value: Expr) -> Outputs:
    return {"Color": splat(value), "Fac": value}


@handles("ShaderNodeTexChecker")
def _checker_node(node: NodeView) -> Outputs:
    is_odd = _checker(texture_vector(node), node["Scale"])
    return {"Color": _first_if(is_odd, node["Color1"], node["Color2"]), "Fac": is_odd}


@handles("ShaderNodeTexGradient")
def _gradient_node(node: NodeView) -> Outputs:
    kind = glsl_constant(f"GRADIENT_{mode(node, 'gradient_type', _GRADIENTS)}")
    return _grey(_gradient(texture_vector(node), kind))


@handles("ShaderNodeTexWave")
def _wave_node(node: NodeView) -> Outputs:
    point = _off_lattice(texture_vector(node), node["Scale"])
    if mode(node, "wave_type", ("BANDS", "RINGS")) == "BANDS":
        way = dot(point, _ACROSS_BANDS[mode(node, "bands_direction", _ACROSS_BANDS)])
    else:
        way = _length(multiply(point, _ACROSS_RINGS[mode(node, "rings_direction", _ACROSS_RINGS)]))
    phase = _bend_wave(
        add(multiply(way, _RADIANS_PER_UNIT), node["Phase Offset"]),
        node["Distortion"],
        multiply(point, node["Detail Scale"]),
        node["Detail"],
        node["Detail Roughness"],
    )
    profile = glsl_constant(f"WAVE_{mode(node, 'wave_profile', ('SIN', 'SAW', 'TRI'))}")
    return _grey(_wave_profile(phase, profile))


@handles("ShaderNodeTexMagic")
def _magic_node(node: NodeView) -> Outputs:
    depth = constant(INT, node.property("turbulence_depth", 2))
    color = _magic(texture_vector(node), node["Scale"], node["Distortion"], depth)
    return {"Color": color, "Fac": dot(color, (1 / 3, 1 / 3, 1 / 3))}


@handles("ShaderNodeTexBrick")
def _brick_node(node: NodeView) -> Outputs:
    bond = _bond(
        node["Brick Width"],
        node["Row Height"],
        constant(FLOAT, node.property("offset", 0.5)),
        constant(INT, node.property("offset_frequency", 2)),
        constant(FLOAT, node.property("squash", 1)),
        constant(INT, node.property("squash_frequency", 2)),
    )
    brick = _find_brick(multiply(texture_vector(node), node["Scale"]), bond)
    in_mortar = _brick_mortar(brick, node["Mortar Size"], node["Mortar Smooth"])
    colors = node["Color1"], node["Color2"], node["Mortar"]
    return {"Color": _brick_color(brick, node["Bias"], *colors, in_mortar), "Fac": in_mortar}


@handles("ShaderNodeRadialTiling")
def _radial_tiling_node(node: NodeView) -> Outputs:
    is_normalized = bool(node.property("normalize"))
    tile = _radial_tiling(node["Vector"], node["Sides"], node["Roundness"], is_normalized)
    return {
        "Segment Coordinates": member(tile, "coordinates", VEC3),
        "Segment ID": member(tile, "id", FLOAT),
        "Segment Width": member(tile, "width", FLOAT),
        "Segment Rotation": member(tile, "rotation", FLOAT),
    }
