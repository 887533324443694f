"""The Principled BSDF."""

from __future__ import annotations

from ...kernel.structs import WalkMethod
from ..closures import Part, closure, with_alpha
from ..expr import FLOAT, VEC3, Expr, Function
from ..lower import NodeView, handles
from ..operators import multiply, saturate
from .diffuse import normal_of
from .microfacets import ANISOTROPIC, ANISOTROPY, FILM, THIN_FILM, anisotropic, film, uses
from .subsurface import walk_method

_as_float = Function("float({0})", FLOAT, fold=float)
_WHITE = (1.0, 1.0, 1.0)
# The parameters that are a socket as it is, and their value in a Blender that lacks the socket.
_SOCKETS: dict[str, tuple[str, float | tuple[float, ...]]] = {
    "color": ("Base Color", _WHITE),
    "metal": ("Metallic", 0.0),
    "roughness": ("Roughness", 0.5),
    "ior": ("IOR", 1.5),
    "thin_wall": ("Thin Wall", 0.0),
    "diffuse_roughness": ("Diffuse Roughness", 0.0),
    "subsurface": ("Subsurface Weight", 0.0),
    "subsurface_ior": ("Subsurface IOR", 1.4),
    "subsurface_anisotropy": ("Subsurface Anisotropy", 0.0),
    "specular_level": ("Specular IOR Level", 0.5),
    "specular_tint": ("Specular Tint", _WHITE),
    "transmission": ("Transmission Weight", 0.0),
    "dispersion": ("Transmission Dispersion Scale", 0.0),
    "abbe_number": ("Transmission Dispersion Abbe Number", 20.0),
    "coat": ("Coat Weight", 0.0),
    "coat_roughness": ("Coat Roughness", 0.03),
    "coat_ior": ("Coat IOR", 1.5),
    "coat_tint": ("Coat Tint", _WHITE),
    "sheen": ("Sheen Weight", 0.0),
    "sheen_roughness": ("Sheen Roughness", 0.5),
    "sheen_tint": ("Sheen Tint", _WHITE),
}

PRINCIPLED = closure(
    "principled",
    "closures/principled.glsl",
    {name: VEC3 if default == _WHITE else FLOAT for name, (_, default) in _SOCKETS.items()}
    | {"emission": VEC3, "normal": VEC3, "coat_normal": VEC3, "multiscatter": FLOAT}
    | {"subsurface_radius": VEC3, "subsurface_method": FLOAT, "burley": FLOAT}
    | {**ANISOTROPIC, **FILM},
    (
        Part("SHEEN", 1, when=("sheen",)),
        Part("COAT", 1, when=("coat",)),
        Part("METAL", 1, when=("metal",)),
        Part("REFRACTION", 1, when=("transmission",)),
        Part("DISPERSION", when=("transmission", "dispersion")),
        Part("THIN_GLASS", 1, when=("transmission", "thin_wall")),
        Part("MICROFACET", 1),
        ANISOTROPY,
        THIN_FILM,
        Part("DIFFUSE", 1),
        Part("DIFFUSE_ROUGHNESS", when=("diffuse_roughness",)),
        Part("SUBSURFACE", 2, when=("subsurface",)),
        Part("BURLEY", when=("subsurface", "burley")),
        Part("TRANSLUCENCY", 1, when=("subsurface", "thin_wall")),
    ),
    dimmed_by=("sheen", "coat"),
    clear_when=("transmission", "thin_wall"),
)


@handles("ShaderNodeBsdfPrincipled")
def _principled(node: NodeView) -> Expr:
    sockets = {name: node.get(*socket) for name, socket in _SOCKETS.items()}
    sockets["thin_wall"] = _as_float(sockets["thin_wall"])
    method = walk_method(node, "subsurface_method")
    surface = PRINCIPLED.of(
        emission=multiply(node["Emission Color"], node["Emission Strength"]),
        normal=normal_of(node),
        coat_normal=normal_of(node, "Coat Normal"),
        multiscatter=uses(node, "MULTI_GGX"),
        subsurface_radius=multiply(
            node.get("Subsurface Radius", _WHITE), node.get("Subsurface Scale", 0.0)
        ),
        subsurface_method=method,
        burley=float(method == WalkMethod.BURLEY),
        **sockets,
        **anisotropic(node, "Anisotropic", "Anisotropic Rotation") | film(node),
    )
    return with_alpha(surface, saturate(node["Alpha"]))
