"""The volume shaders, which all come down to one closure, and Volume Info."""

from __future__ import annotations

import math

import numpy as np

from ..closures import Closure
from ..expr import FLOAT, SHADER, VEC3, Expr, Function, Operand, constant
from ..lower import NodeView, Outputs, handles
from ..operators import add, lerp, multiply, subtract
from .colors import not_negative
from .mesh_attributes import geometry_attribute, mesh_attribute
from .scalar_math import OPERATIONS
from .spectra import blackbody

_COEFFICIENTS = dict.fromkeys(("absorption", "scattering", "emission"), VEC3)
at_random_voxel = Function("{0}", "AttributeValue")
"""Marks an attribute that a volume does not interpolate."""
_SHAPE = dict.fromkeys(("first", "second"), FLOAT)
# On a surface they do nothing, so the shading kernel does not know them.
MEDIA = {
    phase: Closure(phase, SHADER, name=phase, parameters=_COEFFICIENTS | _SHAPE)
    for phase in ("draine", "fournier_forand", "mie")
}
"""By phase function. `add_<name>` in volumes/phases.glsl takes the last two parameters."""

_NONE = (0.0, 0.0, 0.0)
# Stefan and Boltzmann's constant, for radiance in the megawatts that Cycles takes here.
_RADIANCE_AT_ONE_KELVIN = 5.670373e-8 * 1e-6 / math.pi

_root = Function("sqrt(max({0}, 0.0))", VEC3, fold=lambda x: np.sqrt(np.fmax(x, 0)))
_color_or_white = Function("({0}.is_found ? {0}.color : vec3(1))", VEC3)
_factor_or_one = Function("({0}.is_found ? max({0}.factor, 0.0) : 1.0)", FLOAT)


def _positive(value: Expr) -> Expr:
    return OPERATIONS["MAXIMUM"](value, 0.0)


def _medium(phase: str, first: Operand = 0.0, second: Operand = 0.0, **given: Expr) -> Expr:
    coefficients = {name: given.get(name, _NONE) for name in _COEFFICIENTS}
    return MEDIA[phase].of(first=first, second=second, **coefficients)


def _with_phase(node: NodeView, **coefficients: Expr) -> Expr:
    match node.property("phase", "HENYEY_GREENSTEIN"):
        case "HENYEY_GREENSTEIN":
            return _medium("draine", node["Anisotropy"], 0.0, **coefficients)
        case "DRAINE":
            return _medium("draine", node["Anisotropy"], node["Alpha"], **coefficients)
        case "RAYLEIGH":
            return _medium("draine", 0.0, 1.0, **coefficients)
        case "MIE":
            return _medium("mie", node["Diameter"], 0.0, **coefficients)
    return _medium("fournier_forand", node["IOR"], node["Backscatter"], **coefficients)


@handles("ShaderNodeVolumeAbsorption")
def _absorption(node: NodeView) -> Expr:
    taken = multiply(subtract(1.0, node["Color"]), _positive(node["Density"]))
    return _medium("draine", absorption=taken)


@handles("ShaderNodeVolumeScatter")
def _scatter(node: NodeView) -> Expr:
    return _with_phase(node, scattering=multiply(node["Color"], _positive(node["Density"])))


@handles("ShaderNodeVolumeCoefficients")
def _coefficients(node: NodeView) -> Expr:
    return _with_phase(
        node,
        absorption=node["Absorption Coefficients"],
        scattering=node["Scatter Coefficients"],
        emission=node["Emission Coefficients"],
    )


def _times_grid(node: NodeView, key: str, value: Expr) -> Expr:
    """An input, times the grid that another input names, if the object has that."""
    if not (name := node.known(f"{key} Attribute")):
        return value
    found = _color_or_white if value.type == VEC3 else _factor_or_one
    grid = mesh_attribute(f"named:{name}")
    # Cycles reads all three at a random voxel. That changes the mean of only the fire, whose glow
    # is far from linear in its temperature.
    return multiply(value, found(at_random_voxel(grid) if key == "Temperature" else grid))


def _fire(node: NodeView) -> Expr:
    kelvin = _times_grid(node, "Temperature", _positive(node["Temperature"]))
    square, amount = multiply(kelvin, kelvin), node["Blackbody Intensity"]
    strength = _positive(lerp(constant(FLOAT, 1, fixed=True), multiply(square, square), amount))
    is_lit = multiply(OPERATIONS["GREATER_THAN"](amount, 0.0), _RADIANCE_AT_ONE_KELVIN)
    color = multiply(node["Blackbody Tint"], blackbody(node, kelvin))
    return multiply(color, multiply(strength, is_lit))


@handles("ShaderNodeVolumePrincipled")
def _principled(node: NodeView) -> Expr:
    density = _times_grid(node, "Density", _positive(node["Density"]))
    color = _times_grid(node, "Color", node["Color"])
    unscattered = not_negative(subtract(1.0, color))
    absorbed = multiply(unscattered, not_negative(subtract(1.0, _root(node["Absorption Color"]))))
    glow = multiply(node["Emission Color"], _positive(node["Emission Strength"]))
    return _medium(
        "draine",
        node["Anisotropy"],
        absorption=multiply(absorbed, density),
        scattering=multiply(color, density),
        emission=add(glow, _fire(node)),
    )


@handles("ShaderNodeVolumeInfo")
def _volume_info(node: NodeView) -> Outputs:
    return {
        key: geometry_attribute(key.lower())["Color" if key == "Color" else "Fac"]
        for key in ("Color", "Density", "Flame", "Temperature")
    }
