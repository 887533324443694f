"""The previews of materials, worlds and lamps. Blender builds their scenes and renders as F12."""

from __future__ import annotations

from dataclasses import replace

from rt_backend.scene import Denoising, Passes, Scene

# Blender's preview scenes ask for 4096, and it renders two icons for every material in a list.
SAMPLES = 64


def as_preview(scene: Scene) -> Scene:
    sampling, film = replace(scene.sampling, samples=SAMPLES), replace(scene.film, passes=Passes())
    return replace(scene, sampling=sampling, film=film, denoising=Denoising())
