"""Image and environment textures."""

from __future__ import annotations

from ...structs import Edge
from ..expr import FLOAT, UINT, VEC3, VEC4, Expr, Library, Resource, constant
from ..lower import NodeView, Outputs, handles
from ..operators import COMPONENTS, POINT, member, rgb
from .mesh_attributes import uv

_glsl = Library("nodes/images.glsl")
image_texel = _glsl.function("image_texel", VEC4)
_equirectangular = _glsl.function("equirectangular", VEC3)
_NEAREST, _STRAIGHT = 1, 8


def _outputs(node: NodeView, coordinates: Expr, edge: Edge) -> Outputs:
    if node.property("image") is None:
        return {"Color": constant(VEC3, (1, 0, 1)), "Alpha": constant(FLOAT, 1)}
    filtering = 2 * edge + _NEAREST * (node.property("interpolation") == "Closest")
    filtering += _STRAIGHT * node.property("alpha_is_linked", False)
    image = Resource("image", node.property("image"))
    texel = image_texel(image, coordinates, constant(UINT, filtering, fixed=True))
    return {"Color": rgb(texel), "Alpha": COMPONENTS[3](texel)}


@handles("ShaderNodeTexImage")
def _image(node: NodeView) -> Outputs:
    return _outputs(node, node.link_or("Vector", uv()), Edge[node.property("extension")])


@handles("ShaderNodeTexEnvironment")
def _environment(node: NodeView) -> Outputs:
    direction = node.link_or("Vector", member(POINT, "position", VEC3))
    return _outputs(node, _equirectangular(direction), Edge.REPEAT)
