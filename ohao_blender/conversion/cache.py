"""What the converters of one animation or bake pass on to each other."""

from __future__ import annotations

from dataclasses import dataclass, field

from .objects.placement import PartCache
from .shading.decoded_images import DecodedImages


@dataclass(frozen=True)
class ConversionCache:
    """Each entry is recognised by its contents, so none can be stale."""

    images: DecodedImages = field(default_factory=DecodedImages)
    parts: PartCache = field(default_factory=dict)
