"""The stages of the wavefront, in order. Each has the name of its file in shaders/kernels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..device_scene.context import Context, RayKind
from ..device_scene.plan import RenderPlan
from ..device_scene.routes.base import Route
from ..gpu.pipelines import Kernel
from ..graph.kernel_groups import Place
from ..kernel.structs import QueueId


class Stage(NamedTuple):
    name: str
    queue: QueueId | None = None
    """It has a thread for each item of this queue. Without one, it is a single group."""
    needs: str = ""
    """The one of the `KernelFeatures` without which it is left out."""
    rays: RayKind | None = None
    """With rays to trace, the route decides what kind of shader it is."""
    overlaps_next: bool = False


INIT_FROM_CAMERA = Stage("init_from_camera", QueueId.SLOTS)
INTERSECT_CLOSEST = Stage("intersect_closest", QueueId.PATHS, rays="path", overlaps_next=True)
INTERSECT_SHADOW = Stage("intersect_shadow", QueueId.SHADOWS, rays="shadow")
EVAL_MATERIAL = Stage("eval_material")  # one launch for each graph, on its bin of the sorted hits
SWAP_QUEUES = Stage("swap_queues")

# Every path takes one step. The shadow ray that it queues is traced in the next iteration.
ITERATION = (
    Stage("shade_volume_shadow", QueueId.SHADOWS, needs="has_volumes"),
    INTERSECT_CLOSEST,
    INTERSECT_SHADOW,
    Stage("queue_casters", QueueId.SHADOWS, needs="has_shadow_caustics"),
    Stage("sort_slots", QueueId.SLOTS, overlaps_next=True),
    Stage("sort_count", QueueId.BOTH),
    Stage("sort_offsets"),
    Stage("sort_place", QueueId.BOTH),
    EVAL_MATERIAL,
    Stage("shade_shadow", QueueId.BOTH, needs="has_shadow_shading"),
    Stage("queue_occlusion", QueueId.SHADOWS, needs="has_added_occlusion"),
    Stage("track_volume", QueueId.PATHS, needs="has_volumes"),
    Stage("shade_volume", QueueId.PATHS, needs="has_volumes"),
    Stage("shade_emission", QueueId.PATHS),
    Stage("intersect_manifold", QueueId.PATHS, needs="has_shadow_caustics", rays="node"),
    Stage("shade_surface", QueueId.PATHS),
    Stage("count_subsurface", needs="has_random_walks"),
    Stage("intersect_subsurface", QueueId.WALKS, needs="has_random_walks", rays="node"),
    INIT_FROM_CAMERA,
    SWAP_QUEUES,
    Stage("film_accumulate", QueueId.PIXELS, overlaps_next=True),
    Stage("film_subpixels", QueueId.RESULTS, needs="has_subpixels", overlaps_next=True),
)
_SLOWEST_TO_COMPILE = "track_volume", "shade_volume", "shade_surface"


@dataclass(frozen=True)
class StageKernels:
    by_stage: dict[Stage, Kernel]
    """Of the stages that the scene needs, apart from `EVAL_MATERIAL`."""
    by_graph: tuple[Kernel, ...]


def compile_stages(context: Context, route: Route, plan: RenderPlan) -> StageKernels:
    """Starts the compiles, the slowest first, and does not wait for them."""
    features = plan.features

    def of_stage(stage: Stage) -> Kernel:
        if stage.rays:
            return route.kernel(f"kernels/{stage.name}.glsl", features, stage.rays)
        return context.kernel(stage.name, features)

    def of_graph(place: Place) -> Kernel:
        with_graph = features.with_graph(place.source)
        if place.traces_rays:
            return route.kernel("kernels/eval_material.comp", with_graph, "node")
        return context.kernel(EVAL_MATERIAL.name, with_graph)

    needed = [
        stage
        for stage in ITERATION
        if stage != EVAL_MATERIAL and (not stage.needs or getattr(features, stage.needs))
    ]
    slow = [stage for stage in needed if stage.name in _SLOWEST_TO_COMPILE]
    by_stage = {stage: of_stage(stage) for stage in slow + [each for each in needed if each.rays]}
    places = plan.programs.places.values()
    longest_first = sorted(places, key=lambda place: len(place.source), reverse=True)
    distinct = {place.source: place for place in longest_first}
    kernels = {source: of_graph(place) for source, place in distinct.items()}
    by_stage |= {stage: of_stage(stage) for stage in needed if stage not in by_stage}
    return StageKernels(by_stage, tuple(kernels[place.source] for place in places))
