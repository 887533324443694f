"""The kernels as other compilers see them: Metal's translator, and Blender 4.2's on Windows."""

import subprocess

import pytest

import rt_backend
from rt_backend.gpu.shaderc import compile_glsl
from rt_backend.gpu.spirv import with_aligned_addresses
from rt_backend.kernel.source import SHADERS
from tests.support import debian
from tests.support.kernels import kernel_name, sources
from tests.support.scenes import ROUTES

pytestmark = pytest.mark.vendors
# As near to MoltenVK's options as the command line goes.
_TO_METAL = (
    "--msl --msl-version 30000 --msl-argument-buffers --msl-argument-buffer-tier 1 "
    "--msl-device-argument-buffer 0"
)


def all_sources(snapshots, route, **options):
    found = {}
    for path in snapshots.values():
        found |= sources(rt_backend.load_all(path)[0], route, **options)
    scene = rt_backend.load(snapshots["core.cornell"])
    return found | sources(scene, route, interactive=True, **options)


def output_of(source, *command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{kernel_name(source)}: {done.stdout[-2000:]}{done.stderr}"
    return done.stdout


def test_every_kernel_translates_to_metal(snapshots, tmp_path):
    translator = debian.program(debian.unpacked(("trixie",), "spirv-cross"), "spirv-cross")
    found, path = all_sources(snapshots, "compute", is_metal=True), tmp_path / "kernel.spv"
    unused = {each.stem for each in SHADERS.glob("kernels/*")} - set(map(kernel_name, found))
    assert unused == {"convolve_cooperative"}  # MoltenVK has no cooperative matrices
    for source, stage in found.items():
        path.write_bytes(compile_glsl(source, stage))
        assert "kernel void" in output_of(source, *translator, path, *_TO_METAL.split())


@pytest.mark.parametrize("route", ROUTES)
def test_the_oldest_compiler_makes_valid_spirv(route, snapshots, tmp_path):
    """Debian 12's glslang 12.0.0 is the nearest at hand to that of November 2022."""
    compiler = debian.program(debian.unpacked(("bookworm",), "glslang-tools"), "glslangValidator")
    target, spirv = ("--target-env", "vulkan1.2"), tmp_path / "kernel.spv"
    for source, stage in all_sources(snapshots, route).items():
        path = tmp_path / f"kernel.{stage}"
        path.write_text(source)
        output_of(source, *compiler, *target, path, "-o", spirv)
        spirv.write_bytes(with_aligned_addresses(spirv.read_bytes()))
        output_of(source, "spirv-val", "--scalar-block-layout", *target, spirv)
