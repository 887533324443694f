"""The zips and the wheel, installed outside the checkout as a user would."""

import io
import json
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

from tests.system.packages import machines
from tools import package
from tools.settings_table import why_left_out

pytestmark = pytest.mark.packages
ROOT = machines.ROOT


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    package.main(folder, ["linux-x64", "windows-x64"])
    return folder


@pytest.fixture(scope="module")
def wheel(dist):
    [path] = dist.glob(f"ohao-{package.VERSION}-*_x86_64.whl")
    return path


@pytest.fixture(scope="module")
def upgrade(wheel, tmp_path_factory):
    """A zip of the same version, with other code in its back end."""
    folder = tmp_path_factory.mktemp("upgrade")
    files = package.read_archive(wheel)
    files["rt_backend/__init__.py"] += b"MARK = 'new'\n"
    with ZipFile(folder / wheel.name, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    package.write_extension(folder / wheel.name, "linux-x64", folder / "stage", folder / "new.zip")
    return folder / "new.zip"


def zip_for(dist, platform):
    return dist / f"ohao-{package.VERSION}-{platform}.zip"


@pytest.mark.parametrize("platform", ["linux-x64", "windows-x64"])
def test_a_zip_holds_the_whole_back_end_and_every_licence(dist, platform):
    files = package.read_archive(zip_for(dist, platform))
    manifest = tomllib.loads(files["blender_manifest.toml"].decode())
    wheels = [Path(each).name for each in manifest["wheels"]]
    [back_end] = [name for name in wheels if name.startswith("ohao-")]
    inside = package.read_archive(io.BytesIO(files[f"wheels/{back_end}"]))
    listed = subprocess.check_output(["git", "ls-files", "rt_backend", "shaders"], cwd=ROOT)
    sources = {"rt_backend/" + name.removeprefix("rt_backend/") for name in listed.decode().split()}
    licensed = {name.split("/")[1].split("-")[0] for name in files if name.startswith("licenses/")}
    native = {"shaderc", "glslang", "spirv", "libvulkan"} if platform == "linux-x64" else set()
    assert manifest["platforms"] == [platform]
    assert sources <= inside.keys()
    assert any(".so" in name for name in inside) == bool(native)
    assert licensed == {name.split("-")[0] for name in wheels} | native
    [notice] = [data for name, data in inside.items() if name.endswith("-info/licenses/NOTICE")]
    assert notice == files["licenses/ohao/NOTICE"] == (ROOT / "NOTICE").read_bytes()
    assert [name.split("-")[2] for name in wheels if name.startswith("cffi")] == ["cp311", "cp313"]


@pytest.mark.parametrize("version", machines.PYTHON_OF_BPY)
def test_the_linux_zip_installs_renders_and_upgrades(dist, upgrade, version, tmp_path):
    script = Path(__file__).with_name("use_zip.py")
    machines.with_bpy(version).run(tmp_path, "python", script, zip_for(dist, "linux-x64"), upgrade)
    seen = json.loads((tmp_path / "seen.json").read_text())
    np.testing.assert_allclose(seen["ohao"], seen["cycles"], rtol=0.02)
    np.testing.assert_allclose(seen["upgraded"], seen["ohao"], rtol=1e-4)
    assert seen["mark"] == "new"
    assert seen["policy"] == seen["unknown settings"] == []
    assert [name for name in seen["missing controls"] if not why_left_out(name)] == []
    assert f"OHAO {package.VERSION}" in seen["report"]
    [compiler] = {name for name in seen["libraries"] if "libshaderc" in name}
    [loader] = {name for name in seen["libraries"] if "libvulkan.so" in name}
    assert Path(compiler).is_relative_to(tmp_path)
    assert Path(loader).is_relative_to(tmp_path) == (version == "4.2")
    assert any((tmp_path / "blender/extensions/.user/user_default/ohao/cache").iterdir())
    assert not (tmp_path / "cache" / "ohao").exists()


@pytest.mark.parametrize("version", machines.PYTHON_OF_BPY)
def test_an_animation_keeps_its_depsgraph_and_its_pictures(dist, version, tmp_path):
    for name in "tests", "tools":  # but not the checkout's back end
        (tmp_path / name).symlink_to(ROOT / name)
    script = "-m", "tests.support.early_frames", zip_for(dist, "linux-x64")
    machines.with_bpy(version).run(tmp_path, "python", *script)
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["twisting"]["starts"] == [1, 2, 2, 3]
    for each in seen.values():
        assert each["engines"] == 1 and each["difference"] < 1e-5 < 0.01 < each["least change"]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    """Blender's default scene, with the image that the checkout makes of it beside it."""
    folder = tmp_path_factory.mktemp("snapshot")
    save = "import bpy; r = bpy.context.scene.render; r.resolution_percentage = 2; "
    save += "bpy.ops.wm.save_as_mainfile(filepath='cube.blend')"
    for arguments in (
        ["-c", save],
        ["-m", "ohao_blender", "cube.blend", "cube.ohao"],
        ["-m", "rt_backend", *render_command("cube.ohao", "cube.npy")],
    ):
        subprocess.run([sys.executable, *arguments], cwd=folder, check=True)
    return folder / "cube.ohao"


def render_command(source, target):
    return ["render", source, "-o", target, "--samples", "4", "--no-denoise"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_installs_a_working_command(wheel, snapshot, source, tmp_path):
    requirement = wheel if source == "wheel" else f"git+{ROOT.as_uri()}"
    machine = machines.with_package(tmp_path / "venv", requirement)
    for target in ("cube.npy", "cube.png", "cube.exr"):
        machine.run(tmp_path, "ohao", *render_command(snapshot, target))
        assert (tmp_path / target).stat().st_size
    expected = np.load(snapshot.with_suffix(".npy"))
    assert expected[..., :3].std() > 0.01
    np.testing.assert_allclose(np.load(tmp_path / "cube.npy"), expected, atol=1e-4)


def test_the_denoisers_wheel_gives_blenders_clean_image(dist, wheel, snapshot, tmp_path):
    [denoiser] = dist.glob("ohao_denoiser-*.whl")
    command = "render", snapshot, "--samples", "4", "--denoise", "-o"
    machines.with_package(tmp_path / "venv", wheel, denoiser).run(
        tmp_path, "ohao", *command, "a.npy"
    )
    subprocess.run([sys.executable, "-m", "rt_backend", *command, tmp_path / "b.npy"], check=True)
    farm, blender = np.load(tmp_path / "a.npy"), np.load(tmp_path / "b.npy")
    noisy = np.load(snapshot.with_suffix(".npy"))
    assert np.abs(farm - blender).mean() < 0.1 * np.abs(noisy - blender).mean()
