"""Image files that have been decoded, so that no other frame or view decodes them again."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from weakref import WeakValueDictionary

from rt_backend.scene import Image, Scene

from .image_files import ImageFile

Loading = Future[Image | None]

_known: WeakValueDictionary[Hashable, Image] = WeakValueDictionary()


def _contents_of(file: ImageFile) -> Hashable:
    """Changes whenever the file does. None if it is missing."""
    if file.packed is not None:
        return hashlib.sha256(file.packed).digest()
    try:
        status = os.stat(file.path)
    except (OSError, ValueError):
        return None
    # A copy can keep another file's modification time, but not its time of change.
    return file.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class DecodedImages:
    """Knows an image while any scene has it, and keeps those of each view layer's last scene."""

    def __init__(self) -> None:
        self._in_use: dict[str, object] = {}

    def load(self, file: ImageFile, settings: Hashable, start: Callable[[], Loading]) -> Loading:
        """Calls `start` unless the file has been decoded with these settings."""
        contents = _contents_of(file)
        if (image := _known.get((contents, settings))) is not None:
            known = Loading()
            known.set_result(image)
            return known

        def remember(loading: Loading) -> None:
            if contents and not loading.exception() and (image := loading.result()):
                _known[contents, settings] = image

        loading = start()
        loading.add_done_callback(remember)
        return loading

    def keep_for(self, scene: Scene) -> None:
        self._in_use[scene.film.layer] = scene.images
