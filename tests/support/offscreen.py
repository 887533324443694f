"""Draws an image with the viewport's canvas, on Blender's own Vulkan back end and with no window.

Run as `python -m tests.support.offscreen IN.npy OUT.npy`, since a process cannot stop that again.
"""

import sys

import bpy

# isort: split
import gpu
import numpy as np
from mathutils import Matrix

from ohao_blender.engine.canvas import Canvas
from rt_backend.jobs.viewport import ViewportImage
from rt_backend.scene import Film

MARGIN = 8
BACKGROUND = 0.25, 0.5, 1.0, 1.0


def drawn(image):
    """As a render region, with a margin around it."""
    height, width, _ = image.shape
    size = width + 2 * MARGIN, height + 2 * MARGIN
    film = Film(*size, border=(MARGIN, MARGIN, width, height), crop=False)
    frame, canvas = ViewportImage(None, film, image, 1), Canvas()
    target = gpu.types.GPUOffScreen(*size, format="RGBA16F")
    to_unit = Matrix.Diagonal((2 / size[0], 2 / size[1], 1, 1))
    with target.bind():
        gpu.matrix.load_identity()
        gpu.matrix.load_projection_matrix(Matrix.Translation((-1, -1, 0)) @ to_unit)
        while canvas.frame is not frame:
            gpu.state.active_framebuffer_get().clear(color=BACKGROUND)
            canvas.draw(frame, *size)
    return np.array(target.texture_color.read().to_list(), np.float32)


if __name__ == "__main__":
    bpy.context.preferences.system.gpu_backend = "VULKAN"
    gpu.init()
    assert gpu.platform.backend_type_get() == "VULKAN", gpu.platform.backend_type_get()
    np.save(sys.argv[2], drawn(np.load(sys.argv[1])))
