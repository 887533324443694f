"""A scene as one file: a zip of a JSON description and NumPy arrays. See docs/snapshots.md."""

from __future__ import annotations

import dataclasses
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from . import scene as scene_module
from .errors import OhaoError
from .files import writing
from .graph import tree as tree_module
from .scene import Scene
from .validation import check_scene

VERSION = 1
_DESCRIPTION = "scene.json"
_INLINE_SIZE = 64  # an entry of its own would cost more than such an array
_NESTED = (list, dict)
_CLASSES = {
    name: kind
    for module in (scene_module, tree_module)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and dataclasses.is_dataclass(kind)
}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    AttributeError,
)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        if value.size <= _INLINE_SIZE:
            return {"dtype": value.dtype.name, "shape": value.shape, "flat": value.ravel().tolist()}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if dataclasses.is_dataclass(value):
        fields = {
            f.name: _encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"class": type(value).__name__, "fields": fields}
    if isinstance(value, dict):
        return {"items": {key: _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    """Plain values skip the call, since a scene's node trees hold very many."""
    if type(value) is list:
        return tuple([_decode(v, archive) if type(v) in _NESTED else v for v in value])
    if "class" in value or "items" in value:
        members = value["fields" if "class" in value else "items"].items()
        made = {k: _decode(v, archive) if type(v) in _NESTED else v for k, v in members}
        return _CLASSES[value["class"]](**made) if "class" in value else made
    match value:
        case {"dtype": str(dtype), "shape": shape, "flat": flat}:
            return np.array(flat, dtype).reshape(shape)
        case {"array": int(index)}:
            with archive.open(f"{index}.npy") as entry:
                return np.lib.format.read_array(entry, allow_pickle=False)
    raise ValueError("it holds an unknown kind of value")


def save(scene: Scene, path: Path | str) -> None:
    arrays: list[np.ndarray] = []
    description = {"format": "ohao", "version": VERSION, "scene": _encode(scene, arrays)}
    with (
        writing(Path(path)) as partial,
        zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_DESCRIPTION, json.dumps(description))
        for index, array in enumerate(arrays):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def load(path: Path | str) -> Scene:
    try:
        with zipfile.ZipFile(path) as archive:
            description = json.loads(archive.read(_DESCRIPTION))
            if description["version"] > VERSION:
                raise OhaoError(f"{path} was written by a newer OHAO. Update this one to open it.")
            scene = _decode(description["scene"], archive)
            check_scene(scene)
    except OSError as error:
        raise OhaoError(
            f"Cannot read {path}: {error.strerror or error}. Check the path."
        ) from error
    except _DAMAGE as error:
        raise OhaoError(
            f"{path} is damaged or is not a snapshot ({error}). "
            "Export it again with `python -m ohao_blender IN.blend OUT.ohao`."
        ) from error
    return scene
