"""OHAO's path tracer. It needs no Blender.

The names here are its public API. Vulkan is loaded only when a device is needed.
"""

from .errors import OhaoError
from .pictures import render, render_passes
from .scene import Scene
from .snapshot import load, save

__all__ = ["OhaoError", "Scene", "load", "render", "render_passes", "save"]
