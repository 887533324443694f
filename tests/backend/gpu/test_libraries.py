"""Where each system's libraries and cache are looked for, among files that the test makes."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from rt_backend.gpu import libraries, shaderc
from rt_backend.util import blender_files, disk_cache


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


def on(platform, monkeypatch, *modules, **facts):
    """Only for these modules, since the standard library must still know where it runs."""
    for each in modules:
        monkeypatch.setattr(
            each, "sys", SimpleNamespace(**vars(sys) | facts | {"platform": platform})
        )


@pytest.mark.parametrize(
    ("program", "library"),
    [
        ("blender", "lib/x"),
        ("blender", "blender.shared/x"),
        ("Contents/MacOS/blender", "Contents/Resources/lib/x"),
    ],
)
def test_libraries_of_the_blender_on_the_path(program, library, tmp_path, monkeypatch):
    expected = made(tmp_path / library)
    monkeypatch.setenv("PATH", str(made(tmp_path / program).parent))
    assert [each.resolve() for each in blender_files.in_blender("x")] == [expected]


def test_on_windows_the_running_blender_s_compiler_beats_one_on_the_path(tmp_path, monkeypatch):
    monkeypatch.setattr("ctypes.util.find_library", lambda name: "stray.dll")
    python = str(tmp_path / "4.5/python/bin/python.exe")
    on("win32", monkeypatch, libraries, blender_files, executable=python, modules={"bpy": None})
    assert libraries.shaderc_path() == "stray.dll"
    own = made(tmp_path / "blender.shared/shaderc_shared.dll")
    assert libraries.shaderc_path() == str(own)


def test_a_mac_takes_its_driver_loader_and_compiler_from_the_package(tmp_path, monkeypatch):
    def dlopen(path):
        return os.stat(path) and path

    loader = made(tmp_path / "libvulkan.1.dylib")
    on("darwin", monkeypatch, libraries, disk_cache)
    monkeypatch.setattr(libraries, "_BUNDLED", tmp_path)
    monkeypatch.setattr(os, "environ", {"HOME": "/Users/me"})
    assert libraries.load_vulkan(SimpleNamespace(dlopen=dlopen)) == str(loader)
    assert os.environ["VK_DRIVER_FILES"] == str(tmp_path / "MoltenVK_icd.json")
    assert libraries.shaderc_path() == str(tmp_path / "libshaderc.1.dylib")
    assert disk_cache.folder().as_posix() == "/Users/me/Library/Caches/ohao"


def test_another_compiler_s_output_is_not_reused(tmp_path, monkeypatch):
    monkeypatch.setenv("OHAO_CACHE", str(tmp_path))
    for identity in ("old", "new", "new"):
        monkeypatch.setattr(shaderc, "_compiler_identity", identity.__str__)
        shaderc.compile_glsl("#version 460\nvoid main() {}", "comp")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_closing_the_last_instance_unloads_no_driver():
    """NVIDIA's cannot be loaded more than some dozens of times in one process."""
    script = """
from rt_backend.gpu.instance import Instance
def libraries():
    return {line.split()[-1] for line in open("/proc/self/maps") if ".so" in line}
instance = Instance()
loaded = libraries()
instance.close()
assert loaded == libraries(), loaded - libraries()
"""
    environment = os.environ | {"OHAO_VALIDATE": ""}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
