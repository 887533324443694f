"""The weights of Open Image Denoise's networks, from the tensor archives (TZA) in its library.

They are not exported on every system, so they are recognised by their first bytes. Those are the
same from version 2.3 to 2.5. A version with other weights is left to denoise by itself.
"""

from __future__ import annotations

import hashlib
import math
import re
import struct
from functools import cache
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...scene import Denoising
from . import oidn
from .backend import DenoisingError

_MAGIC = b"\xd7\x41\x02\x00"  # with the format's version
_HASHED_BYTES = 4096
_NETWORKS = {  # by the start of their SHA-256
    "0e96a2abb4e69ce7": "alb",
    "e518c93cad8d13ac": "alb_large",
    "b7902e7a3d863d08": "nrm",
    "ab5a4d6559fc5bb8": "nrm_large",
    "c73755e197c4fb5e": "hdr",
    "354459ca3481dd08": "hdr_small",
    "7ef16a3290658f81": "hdr_alb",
    "a9b619f31a4fd50d": "hdr_alb_small",
    "feaf0f5af4df1bf6": "hdr_alb_nrm",
    "d48ae3652ad67553": "hdr_alb_nrm_small",
    "d162c30d3a396be5": "hdr_calb_cnrm",
    "61a0e2de3585570a": "hdr_calb_cnrm_small",
    "687cf8c742a65f19": "hdr_calb_cnrm_large",
}
_FOR_GUIDES = {"albedo": "alb", "normal": "nrm"}
_FOR_COLOR = {"RGB": "hdr", "RGB_ALBEDO": "hdr_alb", "RGB_ALBEDO_NORMAL": "hdr_alb_nrm"}
_SIZES = {"FAST": "_small", "BALANCED": "", "HIGH": "_large"}


class LayerWeights(NamedTuple):
    weights: np.ndarray
    """Float16, by output, input, row and column."""
    biases: np.ndarray


def network_name(role: str, settings: Denoising) -> str:
    """Of the network that the library takes for the image with this role."""
    name = _FOR_GUIDES.get(role) or _FOR_COLOR[settings.input_passes]
    if name == "hdr_alb_nrm" and settings.prefilter != "FAST":
        name = "hdr_calb_cnrm"  # for clean guides
    sized = name + _SIZES[settings.quality]
    return sized if sized in _NETWORKS.values() else name


@cache
def _archives(folder: Path) -> dict[str, tuple[Path, int]]:
    """The file of each network, and where in it the archive starts."""
    found = {}
    for path in sorted({each.resolve() for each in folder.glob("*OpenImageDenoise_core*")}):
        data = path.read_bytes()
        for start in (match.start() for match in re.finditer(_MAGIC, data)):
            digest = hashlib.sha256(data[start : start + _HASHED_BYTES]).hexdigest()
            if name := _NETWORKS.get(digest[:16]):
                found[name] = path, start
    return found


def are_available() -> bool:
    try:
        return len(_archives(oidn.library_folder())) == len(_NETWORKS)
    except (DenoisingError, OSError):
        return False


def _read(file: BufferedReader, fields: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{fields}", file.read(struct.calcsize(f"<{fields}")))


def load(name: str) -> dict[str, LayerWeights]:
    """By layer, in the order in which they run."""
    if not are_available():
        raise DenoisingError("This version of Open Image Denoise has weights that OHAO lacks.")
    path, start = _archives(oidn.library_folder())[name]
    with path.open("rb") as file:
        file.seek(start)
        _, table = _read(file, "IQ")
        file.seek(start)
        data, tensors = file.read(table), {}
        for _ in range(*_read(file, "I")):
            key = file.read(*_read(file, "H")).decode()
            (rank,) = _read(file, "B")
            *shape, _layout, _type, offset = _read(file, f"{rank}I{rank}scQ")
            tensors[key] = np.frombuffer(data, "<f2", math.prod(shape), offset).reshape(shape)
    layers = dict.fromkeys(key.partition(".")[0] for key in tensors)
    return {key: LayerWeights(tensors[f"{key}.weight"], tensors[f"{key}.bias"]) for key in layers}
