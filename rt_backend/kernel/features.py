"""What a scene's kernels are compiled for. They have no code for anything else."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class KernelFeatures:
    """GLSL sees each switch and number as a macro: `has_motion` is `HAS_MOTION`.

    A kernel is compiled anew only when one that its source names has changed.
    """

    # Geometry
    has_motion: bool = False
    has_alpha: bool = False
    has_self_skipping: bool = False
    """Whether a ray may skip the triangle that it starts on, in place of an offset."""
    strand_shapes: int = 0
    """The `Shape` bits of all hair and points."""

    # Shading
    has_shadow_shading: bool = False
    """Whether a shadow ray may have to run a material."""
    has_random_walks: bool = False
    has_diffusion_profile: bool = False

    # Lights
    has_lamps: bool = False
    has_shaded_lamps: bool = False
    has_suns: bool = False
    has_emissive_meshes: bool = False
    has_sampled_world: bool = False
    has_sun_discs: bool = False
    has_light_portals: bool = False
    has_light_links: bool = False
    has_shadow_links: bool = False
    has_added_occlusion: bool = False
    has_shadow_caustics: bool = False

    # Volumes
    has_volumes: bool = False
    has_majorants: bool = False
    has_textured_world_volume: bool = False
    has_cubic_grids: bool = False
    has_strand_media: bool = False
    has_volume_motion: bool = False
    has_fournier_forand: bool = False
    max_overlap: int = 1
    """Of media at one point."""
    max_phases: int = 1

    # Camera and film
    has_pixel_jitter: bool = False
    has_subpixels: bool = False

    # Baking
    is_baking: bool = False
    is_unlit_bake: bool = False
    """Whether paths end at the surface that is baked."""
    has_bake_seeds: bool = False

    # Floats in the state of each path
    register_floats: int = 0
    pass_data_floats: int = 0
    accumulated_floats: int = 0
    """The first of the pass data, which the film takes."""

    generated: Mapping[str, str] = field(default_factory=dict)
    """GLSL by the name that includes it: the scene's closures, media and pass data."""

    def macros(self) -> dict[str, int]:
        return {name.upper(): value for name, value in vars(self).items() if name != "generated"}

    def with_graph(self, source: str) -> KernelFeatures:
        """For a kernel that runs a node graph."""
        return replace(self, generated={**self.generated, "generated/graph.glsl": source})
