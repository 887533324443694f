"""Which objects share a mesh, and which meshes have to be read again."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Set
from typing import Any

from rt_backend.scene import Mesh
from rt_backend.scene.reuse import reuse_if_equal

from .strands import HairStyle
from .types import GeometryType
from .volumes import Blur, UnreadableVolume

_Address = tuple[int, GeometryType]
"""With the type, since an object's hair and its control mesh both go by the object's address."""


class MeshLibrary:
    """Objects share a mesh if Blender gives them the same address.

    An address is valid only during one update. Keys persist, so that the renderer can refit a
    deformed mesh.
    """

    def __init__(self, style: HairStyle, blur: Blur | None, work: Counter[str]) -> None:
        self.meshes: dict[str, Mesh] = {}
        self.problems: dict[str, str] = {}
        """Why a volume has no grids."""
        self._style, self._blur, self._work = style, blur, work
        self._requested: dict[str, set[str]] = {}
        self._types: dict[str, GeometryType] = {}
        self._addresses: dict[str, _Address] = {}
        self._keys: dict[_Address, str] = {}
        self._replaced: dict[str, Mesh] = {}
        self._current: set[str] = set()

    def keep_current(self, keys: Collection[str]) -> None:
        """Marks all other meshes as out of date, to be read again when an object needs them."""
        self._current.intersection_update(keys)

    def key_for(self, source: Any, kind: GeometryType, owner: str, old_key: str | None) -> str:
        """Reads an object's mesh unless it is known. One without faces is not among `meshes`."""
        address = source.data.as_pointer(), kind
        if old_key in self._current and self._addresses[old_key] == address:
            self._keys.setdefault(address, old_key)
            return old_key
        if address not in self._keys:
            key = old_key
            if key is None or key in self._current:
                key = owner
                while key in self._requested:
                    key += "'"
            self._keys[address], self._addresses[key] = key, address
            self._read(key, source, kind)
        return self._keys[address]

    def _read(self, key: str, source: Any, kind: GeometryType) -> None:
        if key in self.meshes:
            self._replaced[key] = self.meshes.pop(key)
        if mesh := kind.read(source, self._style):
            self.meshes[key] = mesh
        self._requested[key], self._types[key] = set(), kind
        self.problems.pop(key, None)
        self._current.add(key)
        self._work["mesh_reads"] += 1

    def add_attributes(self, key: str, source: Any, wanted: Set[str]) -> None:
        if missing := wanted - self._requested[key]:
            self._requested[key] |= missing
            add = self._types[key].add_attributes
            try:
                self.meshes[key] = add(self.meshes[key], source, missing, self._blur)
            except UnreadableVolume as problem:
                self.problems[key] = str(problem)

    def finish(self, used: set[str | None]) -> None:
        """Ends an update."""
        for key in self._requested.keys() - used:
            del self._requested[key], self._types[key], self._addresses[key]
            self.meshes.pop(key, None)
            self.problems.pop(key, None)
            self._current.discard(key)
        for key in self._replaced.keys() & self.meshes.keys():
            self.meshes[key] = reuse_if_equal(self._replaced[key], self.meshes[key])
        self._keys, self._replaced = {}, {}
