"""The layout of the per-path data that kernels write for the passes.

GLSL has a field's offset as `FIELD_<NAME>`. It is NONE where no pass needs the field, so the code
that writes it is compiled away.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from ..kernel.layout import declare_switch
from ..kernel.structs import NONE, AccumulateMode
from ..util.arithmetic import ceil_div
from ..util.ids import name_id
from . import catchers, media, subpixels
from .passes import (
    BAKED_COLOR,
    BUILT_IN,
    CRYPTOMATTE,
    FOR_PREVIEWS,
    IMAGE,
    SAMPLE_SHARE,
    VARIANCE_SAVED,
    PassBuffer,
)

# State that lasts from one kernel to the next, and is never accumulated.
_SCRATCH_WIDTHS = {
    "has_data_passes": 1,
    "has_occlusion_ray": 1,
    "queued_shadows": 1,
    "has_left_receiver": 1,
    "skips_caustic_lights": 1,
    "skips_filter_glossy": 1,
    "is_at_surface": 1,
    "has_caustic": 1,
    "manifold_step": 1,
    "is_caught": 1,
    "is_mirrored": 1,
    "is_transmitted": 1,
    "shadow_volume_event": 1,
    "denoising_throughput": 3,
    "path_weights": 6,
    "shadow_weights": 6,
    "shadow_source": 2,
}
_BUFFERS = {
    *(buffer for each in (BUILT_IN | FOR_PREVIEWS).values() for buffer in each.buffers),
    *CRYPTOMATTE.values(),
    *catchers.BUFFERS,
    *media.BUFFERS,
    subpixels.PLACE,
    VARIANCE_SAVED,
    BAKED_COLOR,
} - {IMAGE, SAMPLE_SHARE}
_FIELDS = sorted({*(each.field for each in _BUFFERS), *_SCRATCH_WIDTHS})
_FIRST_SAMPLE_FIELDS = {each.field for each in _BUFFERS if each.mode == AccumulateMode.FIRST}
_NAMED_FIELDS = "light_group", "color_aov", "value_aov"


class PathPassData:
    """`places` has the offset of each field, by field and name. Those that are accumulated come
    first. Offsets and sizes count floats.
    """

    def __init__(self, buffers: Iterable[PassBuffer], scratch_fields: Iterable[str]) -> None:
        accumulated = dict(sorted(((each.field, each.name), each.width) for each in buffers))
        scratch = {(field, ""): _SCRATCH_WIDTHS[field] for field in sorted(scratch_fields)}
        self.accumulated_size = sum(accumulated.values())
        self.places: dict[tuple[str, str], int] = {}
        self.size = 0
        for key, width in (accumulated | scratch).items():
            self.places[key] = self.size
            self.size += width

    @property
    def glsl(self) -> str:
        return _glsl(tuple(self.places.items()), self.size)


@lru_cache(maxsize=8)  # a viewport asks for each frame
def _glsl(items: tuple[tuple[tuple[str, str], int], ...], size: int) -> str:
    places = dict(items)
    has_first_sample = any(field in _FIRST_SAMPLE_FIELDS for field, _ in places)
    lines = [
        f"const uint PASS_DATA_VECTORS = {ceil_div(size, 4)}u;",
        declare_switch("HAS_PASS_DATA", size > 0),
        declare_switch("HAS_FIRST_SAMPLE_PASSES", has_first_sample),
    ]
    for field in _FIELDS:
        lines.append(f"#define FIELD_{field.upper()} {places.get((field, ''), NONE)}u")
        lines.append(declare_switch(f"WANTS_{field.upper()}", (field, "") in places))
    for kind in _NAMED_FIELDS:
        named = {name_id(n): place for (field, n), place in places.items() if field == kind}
        cases = "".join(f"id == {key}u ? {place}u : " for key, place in named.items())
        lines.append(f"uint field_of_{kind}(uint id) {{ return {cases}NONE; }}")
    return "\n".join(lines)
