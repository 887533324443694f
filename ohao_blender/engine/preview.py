"""The previews of materials, worlds and lamps. Blender builds their scenes and renders as F12."""

from __future__ import annotations

from dataclasses import replace

from rt_backend.scene import Scene

# Blender's preview scenes ask for 4096, and it renders two icons for every material in a list.
SAMPLES = 64


def as_preview(scene: Scene) -> Scene:
    return replace(scene, sampling=replace(scene.sampling, samples=SAMPLES))
