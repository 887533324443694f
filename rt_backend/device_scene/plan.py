"""All that is decided about a render before the GPU is touched."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from ..errors import OhaoError
from ..film.pass_layout import PassLayout, has_catchers
from ..kernel.features import KernelFeatures
from ..kernel.structs import Shape
from ..scene import Bake, Mesh, Object, Scene
from ..scene.reuse import reuse_if_equal
from .geometry.precision import needs_self_skipping
from .programs import WORLD, MaterialVariant, ScenePrograms, slot_variants, surface_variants

_MAX_OVERLAP = 16
_MAX_PHASES = 8  # as in Cycles
# Viewport edits switch these on and off all the time, and must not wait for a compile.
_ALWAYS_ON_FOR_EDITS = (
    *("has_alpha", "has_shadow_shading"),
    *("has_lamps", "has_suns", "has_emissive_meshes", "has_sampled_world"),
)
_OCCLUSION_FIELDS = "queued_shadows", "has_occlusion_ray"
_CAUSTIC_FIELDS = (
    *("has_left_receiver", "skips_caustic_lights", "skips_filter_glossy"),
    *("is_at_surface", "has_caustic", "manifold_step"),
)


class ObjectSurvey(NamedTuple):
    """What a plan takes from the objects and meshes, which is slow to find among thousands."""

    surfaces: set[MaterialVariant]
    has_catchers: bool
    features: KernelFeatures
    """Those that the objects alone decide, or allow."""


@dataclass(frozen=True)
class RenderPlan:
    programs: ScenePrograms
    survey: ObjectSurvey
    has_catchers: bool
    pass_layout: PassLayout
    features: KernelFeatures
    is_specialised: bool
    """Whether it serves this scene alone, rather than its later edits too."""

    def has_kernels_of(self, other: RenderPlan) -> bool:
        places, others = self.programs.places.values(), other.programs.places.values()
        return self.features == other.features and list(places) == list(others)

    def with_passes_of(self, scene: Scene) -> RenderPlan:
        """For a scene with the same contents, which may yet be denoised or baked otherwise."""
        bake = scene.film.bake
        takes_occlusion = bake is None or bake.is_all_light  # it is in no light pass
        features = replace(
            self.features,
            has_pixel_jitter=scene.film.pixel_jitter,
            has_added_occlusion=scene.sampling.added_occlusion > 0 and takes_occlusion,
            **_bake_features(bake),
        )
        catches = has_catchers(scene) if bake else self.has_catchers
        layout = PassLayout(scene, catches, _path_fields(features))
        return replace(self, pass_layout=layout, features=_with_pass_data(features, layout))


def plan_render(
    scene: Scene, *, specialise: bool, survey: ObjectSurvey | None = None
) -> RenderPlan:
    """`survey` is that of a scene with the same objects and meshes."""
    survey = survey or ObjectSurvey(
        surface_variants(scene), has_catchers(scene), _object_features(scene)
    )
    programs = ScenePrograms(scene, survey.surfaces, specialise_values=specialise)
    features = replace(
        survey.features,
        **_shading_features(programs),
        **_light_features(scene, programs, survey.features),
        **_volume_features(scene, programs),
        generated=programs.generated_glsl(),
    )
    if not specialise:
        always_on: dict[str, Any] = dict.fromkeys(_ALWAYS_ON_FOR_EDITS, True)
        features = replace(features, **always_on)
    plan = RenderPlan(programs, survey, survey.has_catchers, PassLayout(), features, specialise)
    return plan.with_passes_of(scene)


def plan_ahead(present: Scene, coming: Scene) -> RenderPlan | None:
    """Of the next frame, if anything comes, goes, fades or starts to move in it."""
    before, after = (
        (set(each.objects), set(each.lamps), _has_motion(each), each.world, each.materials)
        for each in (present, coming)
    )
    if reuse_if_equal(before, after) is before:
        return None
    try:
        return plan_render(coming, specialise=True)
    except OhaoError:  # its own render will report that
        return None


def _has_motion(scene: Scene) -> bool:
    parts = chain[Mesh | Object](scene.meshes.values(), scene.objects.values())
    return scene.shutter is not None and any(each.motion is not None for each in parts)


def _path_fields(features: KernelFeatures) -> list[str]:
    """State that must be zero when a path starts, as its pass data is."""
    return [
        *_OCCLUSION_FIELDS * features.has_added_occlusion,
        *_CAUSTIC_FIELDS * features.has_shadow_caustics,
    ]


def _with_pass_data(features: KernelFeatures, layout: PassLayout) -> KernelFeatures:
    data = layout.pass_data
    return replace(
        features,
        has_subpixels=layout.has_subpixels,
        pass_data_floats=data.size,
        accumulated_floats=data.accumulated_size,
        generated={**features.generated, "generated/fields.glsl": data.glsl},
    )


def _bake_features(bake: Bake | None) -> dict[str, Any]:
    return {
        "is_baking": bake is not None,
        "is_unlit_bake": bake is not None and not bake.has_light,
        "has_bake_seeds": bake is not None and bake.texels.seeds is not None,
    }


def _object_features(scene: Scene) -> KernelFeatures:
    meshes, objects = scene.meshes.values(), scene.objects.values()
    shown = [each for each in objects if each.visibility]
    return KernelFeatures(
        has_motion=_has_motion(scene),
        has_self_skipping=needs_self_skipping(scene),
        strand_shapes=sum({Shape[each.strands.shape].value for each in meshes if each.strands}),
        has_light_links=any(each.light_links.own_list is not None for each in objects),
        has_shadow_links=any(each.shadow_links.own_list is not None for each in objects),
        # As in Cycles, a receiver that also casts does not turn them on.
        has_shadow_caustics=any(each.casts_caustics for each in shown)
        and any(each.receives_caustics and not each.casts_caustics for each in shown),
    )


def _shading_features(programs: ScenePrograms) -> dict[str, Any]:
    every = programs.values()
    return {
        "has_alpha": any(each.cutout.cuts or each.is_transparent for each in every),
        "has_shadow_shading": any(p.is_transparent or not p.emission_is_constant for p in every),
        "has_random_walks": any(each.uses("SUBSURFACE") for each in every),
        "has_diffusion_profile": any(each.uses("BURLEY") for each in every),
        "register_floats": max(each.code.registers for each in every),
    }


def _light_features(
    scene: Scene, programs: ScenePrograms, of_objects: KernelFeatures
) -> dict[str, Any]:
    lamps = scene.lamps.values()
    kinds = {"PORTAL" if each.is_portal else each.kind for each in lamps}
    of_lamps = [each for variant, each in programs.items() if variant.target == "LIGHT"]
    of_surfaces = [each for variant, each in programs.items() if variant.target == "MATERIAL"]
    return {
        "has_lamps": bool(kinds - {"SUN", "PORTAL"}),
        "has_shaded_lamps": any(each.code.kernel for each in of_lamps),
        "has_suns": "SUN" in kinds,
        "has_emissive_meshes": any(each.emission.any() for each in of_surfaces),
        "has_sampled_world": "PORTAL" in kinds or not programs[WORLD].emission_is_constant,
        "has_sun_discs": bool(programs[WORLD].sun_discs),
        "has_light_portals": "PORTAL" in kinds,
        "has_light_links": of_objects.has_light_links
        or any(each.light_links.own_list is not None for each in lamps),
        "has_shadow_links": of_objects.has_shadow_links
        or any(each.shadow_links.own_list is not None for each in lamps),
        "has_shadow_caustics": of_objects.has_shadow_caustics
        and any(each and each.makes_caustics for each in (*lamps, scene.world)),
    }


def _volume_features(scene: Scene, programs: ScenePrograms) -> dict[str, Any]:
    if not (volumes := programs.volumes):
        return {}
    holders = [
        each for each in scene.objects.values() for _ in volumes.keys() & slot_variants(each)
    ]
    media = int(WORLD in volumes) + sum(len(each.transforms) for each in holders)
    overlap = 1 if media <= 1 else 4 if media <= 4 else _MAX_OVERLAP  # so few edits change it
    phases = max(len(each.phases) + each.phases.count("mie") for each in volumes.values())
    voxels = [each.voxels for each in scene.meshes.values() if each.voxels]
    return {
        "has_volumes": True,
        "has_majorants": bool(voxels) or any(each.varies for each in volumes.values()),
        "has_textured_world_volume": WORLD in volumes and volumes[WORLD].varies,
        "has_cubic_grids": any(programs.materials[variant].cubic_voxels for variant in volumes),
        "has_strand_media": any(scene.meshes[each.mesh].strands for each in holders),
        "has_volume_motion": any(each.velocity for each in voxels),
        "has_fournier_forand": any("fournier_forand" in each.phases for each in volumes.values()),
        "max_overlap": overlap,
        "max_phases": min(max(phases * overlap, 1), _MAX_PHASES),
    }
