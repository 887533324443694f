"""The scene as plain data: what a converter hands to the renderer, and what a snapshot holds.

Parts refer to each other by key. They never change once made: an edit is a new scene that shares
its untouched parts with the last one, so the renderer finds changes by identity.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..kernel.structs import NONE, BakeFilter, BakeKind, Visibility
from ..util.ids import name_id
from .node_tree import Tree

Color = tuple[float, float, float]
MAX_SUBDIVISIONS = 4
COMPONENTS = BakeKind.DIFFUSE, BakeKind.GLOSSY, BakeKind.TRANSMISSION


@dataclass(frozen=True, eq=False)
class Attribute:
    """Float32 values of shape (count, 1 to 4), one for each element of the domain."""

    domain: Literal["MESH", "VERTEX", "CORNER", "TRIANGLE", "TRIANGLE_CORNER", "STRAND"]
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class Deformation:
    """A mesh's shape at each motion key. See `Shutter` for the keys' times."""

    positions: np.ndarray
    """Float32, (keys, vertices, 3)."""
    normals: np.ndarray | None = None
    """Float32, the values of the mesh's normals at each key. Without them, normals are static."""


@dataclass(frozen=True, eq=False)
class Strands:
    """Hair or points, made from the vertices of a mesh that has no triangles."""

    shape: Literal["RIBBON", "TUBE", "CONE", "SPHERE"]
    """Ribbons and tubes follow splines, and cones join the vertices in straight lines."""
    radii: np.ndarray
    """Float32, (vertices,)."""
    starts: np.ndarray | None = None
    """Uint32: each strand's first vertex, and their end. A sphere is a strand of its own."""
    subdivisions: int = 2
    """How often a ribbon's segments are halved."""

    @property
    def count(self) -> int:
        return len(self.radii) if self.starts is None else len(self.starts) - 1


@dataclass(frozen=True, eq=False)
class Grid:
    """Voxels, in bricks of 8 a side. Each repeats its upper neighbours' first values."""

    to_object: np.ndarray
    """Float32, (3, 4). Values lie at whole coordinates."""
    bricks: np.ndarray
    """Uint32 rows of `values`, (x, y, z). NONE stands for a brick of background."""
    values: np.ndarray
    """Float16 or float32, (bricks, 9, 9, 9, 1 or 3)."""
    background: tuple[float, ...]
    extent: tuple[int, int, int]
    """The upper bound in voxels. Here and at 0, values have faded to the background."""


@dataclass(frozen=True, eq=False)
class Voxels:
    """The voxel grids of a volume, which the mesh bounds."""

    grids: dict[str, Grid]
    """By the keys of attributes."""
    in_object_space: bool = False
    """Whether density is per object-space length, so that a scaled instance looks the same."""
    velocity: str = ""
    """The key of the grid that advects the others for motion blur."""
    drift: tuple[float, float] = (0.0, 0.0)
    """The advection time at shutter open and at shutter close."""


@dataclass(frozen=True, eq=False)
class Mesh:
    positions: np.ndarray
    """Float32, (vertices, 3)."""
    triangles: np.ndarray
    """Uint32 vertex indices, (triangles, 3)."""
    corners: np.ndarray | None = None
    """Uint32 indices into corner attributes, (triangles, 3)."""
    slots: np.ndarray | None = None
    """Uint32 material slot of each triangle or strand. Without it, all use the first."""
    normals: Attribute | None = None
    """Without them, the mesh is flat shaded."""
    attributes: dict[str, Attribute] = field(default_factory=dict)
    motion: Deformation | None = None
    strands: Strands | None = None
    voxels: Voxels | None = None

    def triangle_slots(self, slot_count: int) -> np.ndarray:
        """Each triangle's slot, clamped to the last of `slot_count`."""
        if self.slots is None:
            return np.zeros(len(self.triangles), int)
        return self.slots.clip(0, slot_count - 1)

    @property
    def face_count(self) -> int:
        """The number of triangles, hair segments or points."""
        if self.strands is None:
            return len(self.triangles)
        if self.strands.starts is None:
            return len(self.positions)
        return len(self.positions) - int(np.count_nonzero(np.diff(self.strands.starts)))


@dataclass(frozen=True)
class Links:
    """An object's or lamp's role in light linking or shadow linking. A list is any string key."""

    own_list: str | None = None
    """As an emitter: the list of objects that it does not light, or that do not shadow it."""
    is_inverted: bool = False
    """Whether that applies to the objects outside the list instead."""
    listed_in: tuple[str, ...] = ()


class _GivesLight:
    light_group: str

    @property
    def light_group_id(self) -> int:
        return name_id(self.light_group)


@dataclass(frozen=True, eq=False)
class Object(_GivesLight):
    """A mesh with materials, placed once or many times."""

    name: str
    mesh: str
    materials: tuple[str, ...]
    """By slot, at least one. Higher slots use the last one."""
    transforms: np.ndarray
    """Float32 object-to-world matrices, (instances, 3, 4)."""
    random: np.ndarray | None = None
    """Float32 in 0..1 for each instance."""
    visibility: int = Visibility.ALL.value
    """The ray types that can hit the object. With none it is hidden, and cheap to show again."""
    opacity: Literal["AUTO", "OPAQUE", "ALPHA"] = "AUTO"
    color: tuple[float, float, float, float] = (1, 1, 1, 1)
    pass_index: int = 0
    terminator_offset: float = 0.1
    shading_offset: float = 0.0
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    """Float32 RGBA: one row for all instances, or one for each."""
    light_links: Links = Links()
    shadow_links: Links = Links()
    motion: np.ndarray | None = None
    """Float32 transforms at each key, (instances, keys, 3, 4)."""
    light_group: str = ""
    holdout: bool = False
    asset: str = ""
    """The name of its topmost parent, if it has one."""
    fast_gi_distance: float = 0.0
    """With 0, that of the scene's sampling."""
    casts_caustics: bool = False
    receives_caustics: bool = False
    """Shadow Caustics need a caster, a receiver, and a lamp or a world that makes them."""

    def take(self, instances: np.ndarray) -> Object:
        """The same object with only some of its instances."""
        random = None if self.random is None else self.random[instances]
        attributes = {k: v[instances] if len(v) > 1 else v for k, v in self.attributes.items()}
        transforms = self.transforms[instances]
        motion = None if self.motion is None else self.motion[instances]
        return replace(
            self, transforms=transforms, random=random, attributes=attributes, motion=motion
        )


@dataclass(frozen=True, eq=False)
class Material:
    name: str
    tree: Tree
    emission_sampling: Literal["NONE", "AUTO", "FRONT", "BACK", "FRONT_BACK"] = "AUTO"
    transparent_shadows: bool = True
    bump_correction: bool = True
    pass_index: int = 0
    displacement_method: Literal["BUMP", "DISPLACEMENT", "BOTH"] = "BUMP"
    cubic_voxels: bool = False


@dataclass(frozen=True, eq=False)
class Image:
    pixels: np.ndarray
    """Uint8, uint16, float16 or float32, (height, width, 1 or 4), bottom row first.

    Uint8 may also have 3 channels, which stand for opaque RGBA.
    """
    srgb: bool = False
    """Whether colour still has the sRGB curve, which is decoded after filtering."""
    premultiplied: bool = True
    """Whether colour is multiplied by alpha, rather than independent of it."""
    implied_alpha: bool = False
    """Whether its one channel stands for opaque RGBA, and so is transparent past a clipped edge."""


@dataclass(frozen=True, eq=False)
class TiledImage:
    tiles: tuple[Image | None, ...]
    """By UDIM number, from 1001. At least one, though it may be missing."""


@dataclass(frozen=True, eq=False)
class Lamp(_GivesLight):
    name: str
    kind: Literal["POINT", "SPOT", "AREA", "SUN"]
    transform: np.ndarray
    """Float32 lamp-to-world matrix, (3, 4). Light leaves along -Z."""
    power: Color
    """Watts, or watts a square metre for a sun."""
    material: str | None = None
    """A node tree whose emission multiplies the power."""
    radius: float = 0.0
    soft_falloff: bool = True
    """A disc that faces the shading point, in place of a sphere."""
    size: tuple[float, float] = (1.0, 1.0)
    elliptic: bool = False
    angle: float = 0.0
    """The full angle of a spot's cone, an area lamp's spread or a sun's disc."""
    blend: float = 0.0
    normalize: bool = True
    visibility: int = (Visibility.ALL & ~Visibility.CAMERA).value
    casts_shadows: bool = True
    multiple_importance: bool = True
    max_bounces: int = 1024
    is_portal: bool = False
    """An area lamp that emits nothing, and guides the sampling of the world through an opening."""
    light_links: Links = Links()
    shadow_links: Links = Links()
    color: tuple[float, float, float, float] = (1, 1, 1, 1)
    """Like the next two, for the Object Info node."""
    pass_index: int = 0
    random: float = 0.0
    light_group: str = ""
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    """One row of float32 RGBA each."""
    makes_caustics: bool = False


@dataclass(frozen=True, eq=False)
class World(_GivesLight):
    material: Material
    visibility: int = Visibility.ALL.value
    sampled: bool = True
    map_resolution: int | None = None
    """The width of the importance map. Without it, the world's images decide."""
    casts_shadows: bool = True
    max_bounces: int = 1024
    light_group: str = ""
    makes_caustics: bool = False


@dataclass(frozen=True)
class Aperture:
    radius: float
    focus_distance: float
    blades: int = 0
    """With fewer than three it is round."""
    rotation: float = 0.0
    ratio: float = 1.0
    """Height over width."""


@dataclass(frozen=True)
class Panorama:
    kind: Literal[
        "EQUIRECTANGULAR",
        "EQUIANGULAR_CUBEMAP_FACE",
        "MIRRORBALL",
        "FISHEYE_EQUIDISTANT",
        "FISHEYE_EQUISOLID",
        "FISHEYE_LENS_POLYNOMIAL",
        "CENTRAL_CYLINDRICAL",
    ]
    span: tuple[float, float, float, float] = (-math.pi, -math.pi / 2, math.pi, math.pi / 2)
    """Left, bottom, right and top: angles, heights on a unit cylinder, or a fisheye's sensor."""
    field_of_view: float = math.pi
    focal_length: float = 10.5
    polynomial: tuple[float, float, float, float, float] = (0, 0, 0, 0, 0)
    """From a radius on the sensor to minus the angle off the axis, lowest power first."""


@dataclass(frozen=True)
class Eye:
    """For spherical stereo: an eye whose position turns with the ray's direction."""

    offset: float
    """To the right."""
    convergence: float | None = None
    """How far away the eyes' rays meet. Without it they are parallel."""
    pole_merge: tuple[float, float] | None = None
    """The altitudes between which the offset fades out."""


@dataclass(frozen=True, eq=False)
class Camera:
    transform: np.ndarray
    """Float32 camera-to-world matrix without scale, (3, 4). It looks along -Z."""
    window: tuple[float, float, float, float]
    """Left, bottom, right and top of the whole frame: at distance 1, or in a panorama's 0..1."""
    kind: Literal["PERSPECTIVE", "ORTHOGRAPHIC"] | Panorama = "PERSPECTIVE"
    clip: tuple[float, float] = (0.1, 1000.0)
    aperture: Aperture | None = None
    eye: Eye | None = None
    motion: np.ndarray | None = None
    """Float32 transforms at each key, (keys, 3, 4)."""
    zoom: tuple[float, float] = (1.0, 1.0)
    """What the window is multiplied by at the first key and at the last."""


@dataclass(frozen=True)
class Shutter:
    """Motion blur. Motion has an odd number of keys, evenly spaced from opening to closing.

    In a scene without a shutter, the first and last key are the frames before and after.
    """

    curve: tuple[float, ...] = (1.0, 1.0)
    """The shutter's openness at evenly spaced times."""
    row_exposure: float = 1.0
    """The fraction of the time that each row is exposed. Below 1, the shutter rolls downwards."""


@dataclass(frozen=True)
class Passes:
    """What is rendered beside Combined."""

    names: tuple[str, ...] = ()
    """Of Cycles' built-in passes, such as "Diffuse Direct"."""
    aovs: tuple[tuple[str, Literal["COLOR", "VALUE"]], ...] = ()
    light_groups: tuple[str, ...] = ()
    mattes: tuple[Literal["Object", "Material", "Asset"], ...] = ()
    matte_depth: int = 6
    alpha_threshold: float = 0.5
    mist: tuple[float, float, float] = (5.0, 25.0, 2.0)
    """Start, depth and falloff exponent."""
    occlusion_distance: float = 10.0
    guides_follow_reflections: bool = True
    """Whether the denoising passes are written after specular bounces, not at the first hit."""
    guides_weigh_roughness: bool = True
    """Whether roughness, not the closure type, splits albedo into diffuse and specular."""


@dataclass(frozen=True, eq=False)
class Texels:
    """Where the pixels of a film are on a mesh. Arrays are (height, width), bottom row first."""

    points: np.ndarray
    """`TEXEL`."""
    differentials: np.ndarray
    """Four float32 each: the change of the first weight to the right and up, then the second's."""
    seeds: np.ndarray | None = None
    """Uint32, for a colour attribute. Texels with the same seed get the same noise."""

    @cached_property
    def is_covered(self) -> np.ndarray:
        return self.points["primitive"] != NONE


@dataclass(frozen=True, eq=False)
class Bake:
    """Paths start on an object, in place of the camera. See scene/bake.py."""

    object: str
    texels: Texels
    kind: BakeKind = BakeKind.COMBINED
    filters: BakeFilter = BakeFilter.ALL
    is_from_camera: bool = False
    """Whether the surface is seen from the camera, rather than along its normal."""

    @property
    def is_all_light(self) -> bool:
        return self.kind in (BakeKind.COMBINED, BakeKind.SHADOW)

    @property
    def is_component(self) -> bool:
        return self.kind in COMPONENTS

    @property
    def has_light(self) -> bool:
        return self.is_all_light or bool(self.filters & BakeFilter.LIGHT)


@dataclass(frozen=True)
class Film:
    width: int
    height: int
    border: tuple[int, int, int, int] | None = None
    """Left, bottom, width and height of the pixels to render."""
    crop: bool = False
    transparent: bool = False
    exposure: float = 1.0
    filter: Literal["BOX", "GAUSSIAN", "BLACKMAN_HARRIS"] = "BLACKMAN_HARRIS"
    filter_width: float = 1.5
    clear_glass: float | None = None
    """The roughness up to which a transparent film shows through glass."""
    layer: str = "ViewLayer"
    passes: Passes = Passes()
    view: str = ""
    """The view's name, if there are several: "left" and "right" in stereo."""
    view_suffix: str = ""
    """Added to the names of the view's image files."""
    bake: Bake | None = None
    pixel_jitter: bool = False
    """Whether runs of samples pass through one point of each pixel, in place of the filter."""

    @property
    def region(self) -> tuple[int, int, int, int]:
        return self.border or (0, 0, self.width, self.height)

    @property
    def pixel_count(self) -> int:
        return self.region[2] * self.region[3]


@dataclass(frozen=True)
class Sampling:
    """Cycles' sampling and light path settings, with Cycles' meanings and defaults."""

    samples: int = 4096
    seed: int = 0
    max_bounces: int = 12
    diffuse_bounces: int = 4
    glossy_bounces: int = 4
    transmission_bounces: int = 12
    volume_bounces: int = 0
    transparent_bounces: int = 8
    min_bounces: int = 0
    min_transparent_bounces: int = 0
    clamp_direct: float = 0.0
    clamp_indirect: float = 10.0
    filter_glossy: float = 1.0
    reflective_caustics: bool = True
    refractive_caustics: bool = True
    adaptive_threshold: float = 0.0
    """With 0, every pixel gets all samples."""
    adaptive_min_samples: int = 0
    """With 0, the threshold decides."""
    time_limit: float = 0.0
    first_sample: int = 0
    """Renders of ranges that do not overlap can be merged."""
    fast_gi_bounces: int = 0
    """After this many, a ray that hits nothing within the distance gets the world. 0 is off."""
    fast_gi_distance: float = 10.0
    fast_gi_factor: float = 1.0
    light_tree: bool = True
    """Whether Cycles would pick lights by its tree. That decides what the clamps remove."""
    added_occlusion: float = 0.0
    """Fast GI's Add: the white light on diffuse surfaces, from what is open within its distance."""


@dataclass(frozen=True)
class Denoising:
    """Cycles' settings for Open Image Denoise."""

    enabled: bool = False
    input_passes: Literal["RGB", "RGB_ALBEDO", "RGB_ALBEDO_NORMAL"] = "RGB_ALBEDO_NORMAL"
    prefilter: Literal["NONE", "FAST", "ACCURATE"] = "ACCURATE"
    quality: Literal["FAST", "BALANCED", "HIGH"] = "HIGH"
    start_sample: int = 1
    """A viewport shows the noisy image until then."""


@dataclass(frozen=True)
class ColorSpace:
    """The linear space that every colour in the scene is in. The default is Rec. 709."""

    luminance: Color = (0.2126729, 0.7151522, 0.0721750)
    from_rec709: tuple[Color, Color, Color] = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


@dataclass(frozen=True, eq=False)
class ViewTransform:
    """Blender's colour management for a display, baked. Its steps come in this order."""

    curves: np.ndarray | None
    """Float32, (4, points): rising inputs, and the red, green and blue that they become."""
    matrix: np.ndarray
    """Float32, (3, 3): exposure, white balance and the change to the display's primaries."""
    shaper: np.ndarray
    """Float32, (size,): the rising inputs at which the LUT has its entries, on each axis."""
    lut: np.ndarray
    """Uint16 display values, (size, size, size, 3), by red, green and blue."""
    cicp: tuple[int, int, int, int] | None = None
    """The display's code points, of ITU-T H.273."""
    icc_profile: np.ndarray | None = None
    """Uint8, (bytes,)."""
    palette: np.ndarray | None = None
    """Uint16 display values, (entries, 3). With it, the LUT's red chooses one of them."""


@dataclass(frozen=True, eq=False)
class Output:
    """What image files need beside the pixels. It has no effect on the render."""

    view_transform: ViewTransform | None = None
    """For PNG, like the next two. Without it, the display is plain sRGB."""
    color_mode: Literal["RGBA", "RGB", "BW"] = "RGBA"
    dither: float = 0.0
    pixels_per_metre: tuple[float, float] = (72 / 0.0254, 72 / 0.0254)
    """Across and up. They differ if pixels are not square."""
    color_interop_id: str = ""
    """Of the working space. Without it, that is recognised by its matrix."""
    stamp: dict[str, str] = field(default_factory=dict)
    """Blender's metadata. The render fills in Date, RenderTime, Hostname and Memory, if listed."""


@dataclass(frozen=True, eq=False)
class Scene:
    """One view of one view layer."""

    camera: Camera
    film: Film
    sampling: Sampling = field(default_factory=Sampling)
    world: World | None = None
    meshes: dict[str, Mesh] = field(default_factory=dict)
    objects: dict[str, Object] = field(default_factory=dict)
    materials: dict[str, Material] = field(default_factory=dict)
    images: dict[str, Image | TiledImage] = field(default_factory=dict)
    lamps: dict[str, Lamp] = field(default_factory=dict)
    color_space: ColorSpace = field(default_factory=ColorSpace)
    warnings: tuple[str, ...] = ()
    """About what the converter does not support."""
    denoising: Denoising = field(default_factory=Denoising)
    shutter: Shutter | None = None
    output: Output = field(default_factory=Output)
