"""The denoiser's networks in Vulkan: the time of each tiling and layer, against the library's.

Differences are relative, from the library's result on this GPU if it supports that.
"""

import argparse
from contextlib import closing

import numpy as np

from rt_backend.device_scene.context import Context
from rt_backend.errors import OhaoError
from rt_backend.film.denoising import Denoiser, guide_passes
from rt_backend.film.denoising.backend import Gpu
from rt_backend.gpu.device import Device
from rt_backend.integrator.denoising.convolution import PLAIN, Tiling, best_tiling
from rt_backend.integrator.denoising.denoiser import DeviceDenoiser, DeviceImage
from rt_backend.scene import Denoising
from rt_backend.util.profiling import profiled

SETTINGS = {
    "small": Denoising(True, "RGB_ALBEDO", "FAST", "FAST"),
    "base": Denoising(True, "RGB_ALBEDO", "FAST", "BALANCED"),
    "final": Denoising(True),  # three large networks
}
OTHER_TILINGS = Tiling(16, 64, 4), Tiling(16, 64, 8), Tiling(32, 32, 8), Tiling(8, 64, 4)
REPEATS = 3


def noisy_images(width, height):
    random = np.random.default_rng(0)
    albedo = random.random((height // 8 + 1, width // 8 + 1, 4), "f4")
    albedo = albedo.repeat(8, 0).repeat(8, 1)[:height, :width]
    color = albedo * random.standard_exponential((height, width, 1), "f4")
    return {"color": color, "albedo": albedo[..., :3].copy(), "normal": 2 * albedo[::-1, :, :3] - 1}


def by_the_library(device, images, name):
    settings = SETTINGS[name]
    passes = {each: images[role] for role, each in guide_passes(settings).items()}
    with closing(Denoiser(Gpu(device.adapter.properties["vendorID"], device.uuid))) as denoiser:
        denoiser.denoise(images["color"], passes, settings)
        with profiled(name) as profile:
            result = denoiser.denoise(images["color"], passes, settings)
    on_gpu = 1000 * profile.gpu_stages["denoising"]
    print(f"{name}, the library: {on_gpu:.2f} ms on the GPU, {1000 * profile.total:.0f} in all")
    return result


def report(context, denoiser, images, name, expected):
    stream, (height, width, _) = context.stream, expected.shape
    for repeats in 1, REPEATS:  # the first warms up
        with profiled(name) as profile:
            for _ in range(repeats):
                result = denoiser.denoise(images, (width, height), SETTINGS[name])
                stream.submit()
    wall = 1000 * profile.total / REPEATS
    layers = {k.split()[-1]: 1000 * v / REPEATS for k, v in profile.gpu_stages.items()}
    made = stream.download(result, np.dtype("f4"), expected.size).reshape(expected.shape)
    difference = abs(made - expected) / (expected + 1e-3)
    print(
        f"  {denoiser.convolver.tiling}: {sum(layers.values()):.2f} ms on the GPU,"
        f" {wall:.2f} in all, differs by {difference.mean():.2%}"
        f" and at most {difference.max():.1%}\n   ",
        *(f"{layer.replace('_conv', '')} {each:.2f}" for layer, each in layers.items()),
        flush=True,
    )


def fits(tiling, adapter):
    limits = adapter.limits
    return (
        limits["maxComputeSharedMemorySize"] >= max(32 << 10, 1280 * tiling.rows)
        and limits["maxComputeWorkGroupInvocations"] >= tiling.subgroups * limits["subgroupSize"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=1920)
    width = parser.parse_args().width
    device, images = Device(route="compute"), noisy_images(width, width * 9 // 16)
    device.is_timed, adapter = True, device.adapter
    tilings = dict.fromkeys([PLAIN, best_tiling(adapter)])
    if best_tiling(adapter).subgroups:
        tilings |= dict.fromkeys(each for each in OTHER_TILINGS if fits(each, adapter))
    print(f"{adapter.name}, matrices {adapter.matrix_shape}, usually {best_tiling(adapter)}")
    with closing(Context(device)) as context:
        stored = {
            role: DeviceImage(context.stream.store(context.memory, each).address, 0, each.shape[2])
            for role, each in images.items()
        }
        denoisers = [DeviceDenoiser(context, each) for each in tilings]
        for denoiser in denoisers:  # so that all compile at once
            denoiser.prepare(SETTINGS["base"])
        for name in SETTINGS:
            expected = by_the_library(device, images, name)
            for denoiser in denoisers:
                try:
                    report(context, denoiser, stored, name, expected)
                except OhaoError as error:
                    print(f"  {denoiser.convolver.tiling}: {error}")
                denoiser.release()


if __name__ == "__main__":
    main()
