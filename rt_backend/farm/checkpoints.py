"""A render's negative on disk, beside the picture that it will become."""

from __future__ import annotations

import glob
import hashlib
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..archives import DAMAGE, Archive, write_archive
from ..errors import OhaoError
from ..negative import Negative
from ..scene import Scene

_DESCRIPTION = "checkpoint.json"
_DIGITS = 12


def checkpoint_path(output: Path, snapshot: Path, scene: Scene) -> Path:
    """Another scene, or other settings, can neither take these samples nor overwrite them."""
    with zipfile.ZipFile(snapshot) as zipped:
        contents = [(each.CRC, each.file_size) for each in zipped.infolist()]
    identity = hashlib.sha256(repr((contents, scene.sampling, scene.denoising)).encode())
    return output.with_name(f"{output.name}.{identity.hexdigest()[:_DIGITS]}.checkpoint")


def remove_checkpoints(output: Path) -> None:
    for path in output.parent.glob(f"{glob.escape(output.name)}.{'[0-9a-f]' * _DIGITS}.checkpoint"):
        with suppress(OSError):
            path.unlink()


def write_checkpoint(path: Path, negative: Negative) -> None:
    names = {"film": list(negative.film), "learned": list(negative.learned)}
    arrays = [negative.taken, *negative.film.values(), *negative.learned.values()]
    write_archive(path, _DESCRIPTION, names, arrays, compress=False)


def read_checkpoint(path: Path, scene: Scene) -> Negative:
    columns, rows = scene.film.region[2:]
    try:
        with zipfile.ZipFile(path) as zipped:
            archive = Archive(zipped, path.stat().st_size)
            names = archive.description(_DESCRIPTION)
            arrays = map(archive.array, range(len(zipped.infolist())))
            taken = next(arrays)
            film, learned = ({k: next(arrays) for k in names[part]} for part in ("film", "learned"))
        fits = (taken.dtype, taken.shape) == (np.int64, (rows,))
        fits &= all(each.shape[:2] == (rows, columns) for each in film.values())
        if not (fits and 0 <= taken.min() <= taken.max() <= scene.sampling.samples):
            raise ValueError("it is of another film")
    except (OSError, *DAMAGE) as error:
        raise OhaoError(
            f"{path} is damaged ({error!s:.200}), so the render starts again."
        ) from error
    return Negative(taken, film, learned)
