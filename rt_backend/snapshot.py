"""A scene as one file. See docs/snapshots.md."""

from __future__ import annotations

import dataclasses
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from . import scene as scene_module
from .archives import DAMAGE, DTYPES, Archive, write_archive
from .errors import OhaoError
from .field_types import check_fields
from .graph import tree as tree_module
from .graph.tree import Tree
from .limits import check_limits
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


class _Encoder:
    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self.trees: list[Any] = []
        """Each once, after its groups. Written out at every use, nested groups would explode."""
        self._tree_numbers: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, Tree):
            if id(value) not in self._tree_numbers:
                self.trees.append(self._part(value))
                self._tree_numbers[id(value)] = len(self.trees) - 1
            return {"tree": self._tree_numbers[id(value)]}
        if dataclasses.is_dataclass(value):
            return self._part(value)
        if isinstance(value, dict):
            return {"items": {key: self.encode(item) for key, item in value.items()}}
        if isinstance(value, tuple | list):
            return [self.encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    def _array(self, array: np.ndarray) -> Any:
        if array.size <= _INLINE_SIZE:
            return {"dtype": array.dtype.name, "shape": array.shape, "flat": array.ravel().tolist()}
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}

    def _part(self, part: Any) -> Any:
        fields = {f.name: self.encode(getattr(part, f.name)) for f in dataclasses.fields(part)}
        return {"class": type(part).__name__, "fields": fields}


class _Decoder:
    def __init__(self, archive: Archive, trees: list[Any]) -> None:
        self._archive = archive
        self._trees: list[Any] = []
        for each in trees:
            self._trees.append(self.decode(each))

    def decode(self, value: Any) -> Any:
        """Plain values skip the call, since a scene's node trees hold very many."""
        if type(value) is list:
            return tuple([self.decode(v) if type(v) in _NESTED else v for v in value])
        if "class" in value or "items" in value:
            members = value["fields" if "class" in value else "items"].items()
            made = {k: self.decode(v) if type(v) in _NESTED else v for k, v in members}
            if "class" not in value:
                return made
            check_fields(part := _CLASSES[value["class"]](**made))
            return part
        match value:
            case {"dtype": str(dtype), "shape": list(shape), "flat": list(flat)}:
                with np.errstate(over="ignore"):
                    return np.array(flat, DTYPES[dtype]).reshape(shape)
            case {"array": int(index)}:
                return self._archive.array(index)
            case {"tree": int(index)} if type(self._trees[index]) is Tree:
                return self._trees[index]
        raise ValueError("it holds an unknown kind of value")


def save(scene: Scene, path: Path | str) -> None:
    encoder = _Encoder()
    encoded = encoder.encode(scene)
    description = {"format": "ohao", "version": VERSION, "trees": encoder.trees, "scene": encoded}
    write_archive(Path(path), _DESCRIPTION, description, encoder.arrays, compress=True)


def _read(archive: Archive) -> Scene:
    description = archive.description(_DESCRIPTION)
    if description["version"] > VERSION:
        raise OhaoError("It was written by a newer OHAO. Update this one to open it.")
    scene = _Decoder(archive, description.get("trees", [])).decode(description["scene"])
    if type(scene) is not Scene:
        raise ValueError("it holds no scene")
    check_limits(scene)
    check_scene(scene)
    return scene


def load(path: Path | str) -> Scene:
    try:
        with zipfile.ZipFile(path) as zipped:
            return _read(Archive(zipped, Path(path).stat().st_size))
    except OhaoError as error:
        raise OhaoError(f"Cannot open {path}. {error}") from error
    except OSError as error:
        raise OhaoError(
            f"Cannot read {path}: {error.strerror or error}. Check the path."
        ) from error
    except DAMAGE as error:
        raise OhaoError(
            f"{path} is damaged or is not a snapshot ({error!s:.200}). "
            "Export it again with `python -m ohao_blender IN.blend OUT.ohao`."
        ) from error
