"""Nodes that read attributes. The converter supplies each key that they ask for."""

from __future__ import annotations

from ..expr import FLOAT, VEC3, Call, Expr, Library, Resource, constant
from ..lower import NodeView, Outputs, handles
from ..operators import POINT, member
from .spaces import CENTER

_glsl = Library("nodes/mesh_attributes.glsl")
uv_map = _glsl.function("uv_map", VEC3)
parametric = _glsl.function("parametric_coordinates", VEC3)
_mesh_attribute = _glsl.function("mesh_attribute", "AttributeValue")
_color_attribute = _glsl.function("color_attribute", "AttributeValue")
read_object_attribute = _glsl.function("object_attribute", "AttributeValue")
generated_coordinates = _glsl.function("generated_coordinates", VEC3)
_first_found = _glsl.function("first_found", "AttributeValue")
_tangent_part = _glsl.function("tangent_part", "AttributeValue")
_default_tangent = _glsl.function("default_tangent", VEC3)
_radial_tangent = _glsl.function("radial_tangent", VEC3)
_surface_tangent = _glsl.function("surface_tangent", VEC3)
READERS = _mesh_attribute, _color_attribute

# Cycles turns the other way around Y.
_AXES = {"X": (1.0, 0.0, 0.0), "Y": (0.0, -1.0, 0.0), "Z": (0.0, 0.0, 1.0)}
# Names under which the Attribute node finds what Cycles computes.
_BUILT_IN = {
    "generated": "generated",
    "N": "normal",
    "pointiness": "pointiness",
    "random_per_island": "island",
}


def mesh_attribute(key: str) -> Call:
    return _mesh_attribute(POINT, Resource("attribute", key))


def object_attribute(key: str) -> Call:
    return read_object_attribute(CENTER, Resource("attribute", key))


def generated() -> Call:
    """What a procedural texture's unlinked Vector means."""
    return generated_coordinates(POINT, Resource("attribute", "generated"))


def default_tangent() -> Call:
    """What a shader's unlinked Tangent means."""
    return _default_tangent(POINT, generated())


def uv(name: str = "") -> Call:
    """Without a name, the map that is active for rendering."""
    return uv_map(POINT, Resource("attribute", f"uv:{name}"))


def inherited(kind: str) -> Call:
    """The "generated" or "uv" coordinates of the instancer, where it placed this instance."""
    return member(object_attribute(f"instancer_{kind}"), "color", VEC3)


def uv_tangent(node: NodeView, kind: str = "tangent") -> Call:
    return _mesh_attribute(CENTER, Resource("attribute", f"{kind}:{node.property('uv_map', '')}"))


def _outputs(value: Expr) -> Outputs:
    color = member(value, "color", VEC3)
    return {
        "Color": color,
        "Vector": color,
        "Fac": member(value, "factor", FLOAT),
        "Alpha": member(value, "alpha", FLOAT),
    }


def geometry_attribute(name: str) -> Outputs:
    """The user's own "uv" or "tangent" comes before the one that Cycles computes."""
    found = mesh_attribute(_BUILT_IN.get(name, f"named:{name}"))
    uv_name, _, part = name.rpartition(".")
    if name == "uv":
        found = _first_found(found, mesh_attribute("uv:"))
    elif part in ("tangent", "tangent_sign"):
        computed = _tangent_part(mesh_attribute(f"tangent:{uv_name}"), float(part != "tangent"))
        found = _first_found(found, computed)
    return _outputs(found)


@handles("ShaderNodeUVMap")
def _uv_map(node: NodeView) -> Call:
    return inherited("uv") if node.property("from_instancer") else uv(node.property("uv_map", ""))


@handles("ShaderNodeVertexColor")
def _vertex_color(node: NodeView) -> Outputs:
    name = node.property("layer_name")
    key = f"named:{name}" if name else "color"
    return _outputs(_color_attribute(POINT, Resource("attribute", key)))


@handles("ShaderNodeAttribute")
def _attribute(node: NodeView) -> Outputs:
    kind, name = node.property("attribute_type"), node.property("attribute_name", "")
    if kind in ("OBJECT", "INSTANCER"):
        return _outputs(object_attribute(f"{kind.lower()}:{name}"))
    if kind == "LIGHT":
        node.warn("reads a light's attribute, which only EEVEE has, and gives zero")
    if kind in ("VIEW_LAYER", "LIGHT"):
        *channels, alpha = node.property("value", (0, 0, 0, 0))
        color, factor = constant(VEC3, channels), constant(FLOAT, sum(channels) / 3)
        return {"Color": color, "Vector": color, "Fac": factor, "Alpha": constant(FLOAT, alpha)}
    return geometry_attribute(name)


@handles("ShaderNodeTangent")
def _tangent(node: NodeView) -> Call:
    if node.property("direction_type") == "UV_MAP":
        return _surface_tangent(POINT, member(uv_tangent(node), "color", VEC3))
    return _radial_tangent(POINT, generated(), _AXES[node.property("axis", "Z")])
