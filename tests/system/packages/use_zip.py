"""Installs, uses and upgrades the zip, in any bpy: `python use_zip.py ZIP UPGRADE`.

It writes what it saw to seen.json.
"""

import json
import runpy
import sys
from pathlib import Path

import bpy

# isort: split
import addon_utils
import numpy as np

EXTENSION = "bl_ext.user_default.ohao"
SUPPORT = Path(__file__).parents[2] / "support"


def install(path):
    bpy.ops.extensions.package_install_files(
        filepath=path, repo="user_default", enable_on_install=True
    )


def build_scene(scene):
    """The default cube, with a checker, on a floor under one lamp of each kind."""
    tree = bpy.data.materials["Material"].node_tree
    checker = tree.nodes.new("ShaderNodeTexChecker")
    checker.inputs["Color1"].default_value = 0.8, 0.2, 0.1, 1
    tree.links.new(checker.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    bpy.ops.mesh.primitive_plane_add(size=12, location=(0, 0, -1))
    for kind, energy, x in (("SUN", 0.5, 0), ("SPOT", 300, 2), ("AREA", 100, -2)):
        bpy.ops.object.light_add(type=kind, location=(x, -2, 3))
        bpy.context.object.data.energy = energy
    scene.render.resolution_x, scene.render.resolution_y = 48, 32
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.samples = 64
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False


def render(scene, engine):
    """The mean colours of blocks of 16 x 16 pixels."""
    scene.render.engine = engine
    scene.render.filepath = str(Path(f"{len(bpy.data.images)}.exr").resolve())
    bpy.ops.render.render(write_still=True)
    pixels = np.array(bpy.data.images.load(scene.render.filepath).pixels)
    return pixels.reshape(2, 16, 3, 16, 4).mean(axis=(1, 3)).tolist()


def missing_controls():
    controls = runpy.run_path(str(SUPPORT / "controls.py"))
    interfaces = []
    for engine in "CYCLES", "OHAO":
        bpy.ops.wm.read_homefile(use_factory_startup=True)
        interfaces.append(controls["everything"](engine))
    return sorted({name for _, name in interfaces[0].controls - interfaces[1].controls})


def main(first, upgrade):
    scene = bpy.context.scene
    build_scene(scene)
    seen = {"cycles": render(scene, "CYCLES")}
    install(first)
    seen["ohao"] = render(scene, "OHAO")
    seen["policy"] = addon_utils._extensions_warnings_get().get(EXTENSION, [])
    seen["libraries"] = Path("/proc/self/maps").read_text().split()
    ui = sys.modules[EXTENSION].ui
    drawing = runpy.run_path(str(SUPPORT / "drawing.py"))
    seen["unknown settings"] = drawing["tour"](ui)
    seen["report"] = ui.status.bug_report(scene)
    install(upgrade)
    seen["upgraded"] = render(scene, "OHAO")
    seen["mark"] = getattr(sys.modules["rt_backend"], "MARK", None)
    seen["missing controls"] = missing_controls()
    Path("seen.json").write_text(json.dumps(seen))


if __name__ == "__main__":
    main(*sys.argv[1:])
