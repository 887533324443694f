"""What a final render converts and renders with."""

from __future__ import annotations

from rt_backend.jobs.group_cache import final_cache
from rt_backend.jobs.renderer_cache import Keep

from ..conversion.converter import Converter
from ..preferences import devices_and_route
from .lifetime import close_with
from .shared_state import state_for


class Session:
    """With Persistent Data, one serves many frames."""

    def __init__(self, is_persistent: bool, is_preview: bool) -> None:
        self.choice = devices, route = devices_and_route()
        self.is_persistent, self._conversion_cache = is_persistent, None
        if is_persistent or is_preview:
            keep = Keep.ALWAYS if is_persistent else Keep.NEVER
            self.renderer_cache = final_cache(devices[:1] if is_preview else devices, route, keep)
            close_with(self, self.renderer_cache.close)
        else:
            self.renderer_cache, self._conversion_cache = state_for(devices, route)
        self.renew_converter()

    def renew_converter(self) -> None:
        self.converter = Converter(interactive=self.is_persistent, cache=self._conversion_cache)
