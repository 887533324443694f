"""A renderer's film as the denoiser takes it, without a read-back."""

from __future__ import annotations

from collections.abc import Callable

from ...film import subpixels
from ...film.denoising import guide_passes, weights
from ...film.passes import BUILT_IN, FOR_PREVIEWS
from ...gpu.memory import BufferRange
from ..renderer import Renderer
from .denoiser import DeviceImage, suits_network


def can_denoise_film(renderer: Renderer) -> bool:
    """Not where the host puts the image or its guides together, as for shadow catchers."""
    plan = renderer.plan
    plain = BUILT_IN | FOR_PREVIEWS | subpixels.PASSES
    is_plain = all(each is plain.get(n) for n, each in plan.pass_layout.denoising_passes.items())
    has_network = suits_network(renderer.device) and weights.are_available()
    return has_network and is_plain and not plan.has_catchers


def pass_on_device(renderer: Renderer, name: str) -> DeviceImage:
    """Of a denoising pass that is the mean of one buffer."""
    buffers = renderer.path_tracer.buffers
    (sums,) = renderer.plan.pass_layout.denoising_passes[name].buffers
    return DeviceImage(buffers.address_of(sums), int(buffers.uniforms["counts"]), sums.width)


def denoise_film(
    renderer: Renderer, is_cancelled: Callable[[], bool], flips: int = 1
) -> BufferRange:
    """Laid out like `Renderer.image`."""
    assert renderer.scene
    buffers, settings = renderer.path_tracer.buffers, renderer.scene.denoising
    buffers.resolve_image()
    images = {role: pass_on_device(renderer, name) for role, name in guide_passes(settings).items()}
    images["color"] = DeviceImage(int(buffers.uniforms["image"]))
    return renderer.denoiser.denoise(
        images, renderer.scene.film.region[2:], settings, is_cancelled, flips
    )
