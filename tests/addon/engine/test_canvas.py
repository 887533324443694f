"""The viewport's drawing, on Blender's Vulkan back end."""

import subprocess
import sys

import numpy as np

from tests.support.offscreen import BACKGROUND, MARGIN


def test_bands_of_an_image_are_blended_into_their_region(tmp_path):
    image = np.random.default_rng(0).random((300, 500, 4), "f4")
    np.save(tmp_path / "image.npy", image)
    files = tmp_path / "image.npy", tmp_path / "drawn.npy"
    subprocess.run([sys.executable, "-m", "tests.support.offscreen", *files], check=True)
    expected = np.pad(image, [(MARGIN, MARGIN)] * 2 + [(0, 0)])
    expected += (1 - expected[..., 3:]) * BACKGROUND
    np.testing.assert_allclose(np.load(files[1]), expected, atol=0.005)
