"""Writing pictures: EXR and NPY hold the linear values, and PNG shows them in sRGB."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from .errors import OhaoError
from .files import writing
from .film.mattes import matte_metadata
from .film.passes import chosen_passes
from .scene import Scene

Pictures = Mapping[str, np.ndarray]
"""By the name of the pass, top row first. Only EXR holds more than "Combined"."""


def _layered(pictures: Pictures, scene: Scene) -> dict[str, np.ndarray]:
    """The channels of a multilayer file, named as Blender names them."""
    known = chosen_passes(scene.film.passes)
    return {
        f"{scene.film.layer}.{name}.{channel}": np.ascontiguousarray(picture[..., index])
        for name, picture in pictures.items()
        for index, channel in enumerate(
            known[name].channels if name in known else "RGBA"[: picture.shape[2]]
        )
    }


def _storable(text: str) -> str:
    """EXR ends a name at a zero, and takes only valid UTF-8."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "")


def _write_exr(path: Path, pictures: Pictures, scene: Scene) -> None:
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    channels = {"RGBA": np.ascontiguousarray(pictures["Combined"])}
    if pictures.keys() - {"Combined", "Noisy Image"}:
        header["BlenderMultiChannel"] = "Blender V2.55.1 and newer"
        header |= {key: _storable(text) for key, text in matte_metadata(scene).items()}
        channels = {_storable(name): each for name, each in _layered(pictures, scene).items()}
    try:
        OpenEXR.File(header, channels).write(str(path))
    except RuntimeError as error:
        raise OSError(str(error)) from error


def _write_png(path: Path, pictures: Pictures, scene: Scene) -> None:
    from PIL import Image

    picture, space = pictures["Combined"], scene.color_space
    alpha = picture[..., 3:]
    straight = picture[..., :3] / np.where(alpha > 0, alpha, 1)
    linear = (straight @ np.linalg.inv(space.from_rec709).T).clip(0, 1)
    encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    Image.fromarray((np.dstack([encoded, alpha]) * 255 + 0.5).astype(np.uint8)).save(path)


def _write_npy(path: Path, pictures: Pictures, _scene: Scene) -> None:
    with path.open("wb") as file:
        np.save(file, pictures["Combined"])


_WRITERS = {".exr": _write_exr, ".png": _write_png, ".npy": _write_npy}


def check_writable(path: Path) -> None:
    """Before the render, so that none is wasted."""
    if path.suffix.lower() not in _WRITERS:
        raise OhaoError(f"Cannot write {path}. Its name must end in {', '.join(_WRITERS)}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise OhaoError(f"Cannot write {path}. Choose a file in a folder that you can write to.")


def write_pictures(path: Path, pictures: Pictures, scene: Scene) -> None:
    with writing(path) as partial:
        _WRITERS[path.suffix.lower()](partial, pictures, scene)
