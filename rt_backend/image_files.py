"""Writing pictures: EXR and NPY hold the linear values, and PNG shows them in sRGB."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from .errors import OhaoError
from .files import replacing
from .scene import ColorSpace


def _write_exr(path: Path, picture: np.ndarray, _space: ColorSpace) -> None:
    import OpenEXR

    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    OpenEXR.File(header, {"RGBA": np.ascontiguousarray(picture)}).write(str(path))


def _write_png(path: Path, picture: np.ndarray, space: ColorSpace) -> None:
    from PIL import Image

    alpha = picture[..., 3:]
    straight = picture[..., :3] / np.where(alpha > 0, alpha, 1)
    linear = (straight @ np.linalg.inv(space.from_rec709).T).clip(0, 1)
    encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    Image.fromarray((np.dstack([encoded, alpha]) * 255 + 0.5).astype(np.uint8)).save(path)


def _write_npy(path: Path, picture: np.ndarray, _space: ColorSpace) -> None:
    with path.open("wb") as file:
        np.save(file, picture)


_WRITERS = {".exr": _write_exr, ".png": _write_png, ".npy": _write_npy}


def check_writable(path: Path) -> None:
    """Before the render, so that none is wasted."""
    if path.suffix.lower() not in _WRITERS:
        raise OhaoError(f"Cannot write {path}. Its name must end in {', '.join(_WRITERS)}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise OhaoError(f"Cannot write {path}. Choose a file in a folder that you can write to.")


def write_picture(path: Path, picture: np.ndarray, space: ColorSpace) -> None:
    try:
        with replacing(path) as partial:
            _WRITERS[path.suffix.lower()](partial, picture, space)
    except (OSError, RuntimeError) as error:
        raise OhaoError(f"Cannot write {path}: {error}. Check the disk's free space.") from error
