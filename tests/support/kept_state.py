"""Edits parity scenes, and compares all that is kept between frames with a fresh start.

    python -m tests.support.kept_state [--no-images] [SCENE or GROUP or PATTERN ...]

It does so with Persistent Data and without. After each edit the kept conversion must equal a
fresh one exactly. The kept renderer must then give the image and passes of a new one, with the
same kernels and the same random numbers.
"""

import argparse
import fnmatch
import sys
import tempfile
import time
import traceback
from contextlib import closing
from dataclasses import is_dataclass, replace

import bpy
import numpy as np

from ohao_blender.conversion.cache import ConversionCache
from ohao_blender.conversion.converter import Converter
from rt_backend.jobs.final import FinalRender
from rt_backend.jobs.renderer_cache import Keep, RendererCache
from rt_backend.scene.reuse import reuse_equal_parts
from tests.parity.scenes import register_all
from tests.support import generic_edits
from tools import scene_kit as kit

_WIDTH = 16


def cases(patterns=("*",)):
    bpy.utils.expose_bundled_modules()
    register_all()
    return [
        case
        for name, case in kit.CASES.items()
        if not case.bake
        and any(fnmatch.fnmatch(name, p) or name.startswith(p + ".") for p in patterns)
    ]


def differences(kept, fresh, path=""):
    """The paths of the values that differ."""
    if is_dataclass(fresh) and type(kept) is type(fresh):
        kept, fresh = vars(kept), vars(fresh)
    if isinstance(fresh, tuple | list) and type(kept) is type(fresh):
        kept, fresh = dict(enumerate(kept)), dict(enumerate(fresh))
    if isinstance(fresh, dict) and isinstance(kept, dict):
        yield from (f"{path}/{key} is on one side only" for key in kept.keys() ^ fresh.keys())
        for key in kept.keys() & fresh.keys():
            yield from differences(kept[key], fresh[key], f"{path}/{key}")
    elif isinstance(fresh, np.ndarray | float) and type(kept) is type(fresh):
        if not np.array_equal(kept, fresh, equal_nan=True):
            yield path
    elif type(kept) is not type(fresh) or kept != fresh:
        yield path


def visible_contents(scene, model):
    """Without the keys of meshes and images, and the attributes that `model` does not need."""

    def tree_of(tree):
        return {
            name: replace(
                node,
                properties=node.properties
                | {"image": scene.images.get(node.properties.get("image"))},
                group=node.group and tree_of(node.group),
            )
            for name, node in tree.nodes.items()
        }

    def material_of(material):
        return material and replace(material, tree=tree_of(material.tree))

    def object_of(key, source):
        mesh, other = scene.meshes[source.mesh], model.objects.get(key, source)
        needed = model.meshes.get(other.mesh, mesh)
        attributes = {name: mesh.attributes.get(name) for name in needed.attributes}
        corners = None if needed.corners is None else mesh.corners
        return replace(
            source,
            mesh=replace(mesh, attributes=attributes, corners=corners),
            materials=[material_of(scene.materials[each]) for each in source.materials],
            attributes={name: source.attributes.get(name) for name in other.attributes},
        )

    return replace(
        scene,
        objects={key: object_of(key, o) for key, o in scene.objects.items() if o.visibility},
        lamps={
            key: replace(lamp, material=material_of(scene.materials.get(lamp.material)))
            for key, lamp in scene.lamps.items()
        },
        world=scene.world and replace(scene.world, material=material_of(scene.world.material)),
        meshes={},
        materials={},
        images={},
        warnings=(),
    )


class _Engine(bpy.types.RenderEngine):
    """Converts twice where OHAO converts once. Only Persistent Data keeps an engine."""

    bl_idname = bl_label = "KEPT_STATE"
    bl_use_spherical_stereo = bl_use_custom_freestyle = True
    bl_use_shading_nodes_custom = False
    converter = cache = None
    results = []  # noqa: RUF012

    def render(self, depsgraph):
        is_kept = depsgraph.scene.render.use_persistent_data
        if not (is_kept and self.converter):
            self.converter = Converter(interactive=is_kept, cache=self.cache)
        try:
            converters = self.converter, Converter(interactive=is_kept)
            self.results.append([each.convert_final(depsgraph, self) for each in converters])
        except Exception as error:  # which Blender would only print
            self.results.append(error)
        self.end_result(self.begin_result(0, 0, 1, 1))  # Freestyle needs pixels to draw on


def _conversions():
    """The kept one and a fresh one, for each view layer."""
    _Engine.results.clear()
    bpy.ops.render.render()
    assert _Engine.results
    for each in _Engine.results:
        if isinstance(each, Exception):
            raise each
    return _Engine.results


def _load(renderer_cache, scene):
    with renderer_cache.acquire(scene) as renderer:
        renderer.load(reuse_equal_parts(renderer.scene, scene))


def _image_differences(renderer_cache, scene):
    new = RendererCache(*renderer_cache.choice, interactive=False)
    kept, fresh = (FinalRender(scene, each).result().passes for each in (renderer_cache, new))
    for name, image in fresh.items():
        if not np.allclose(kept[name], image, atol=1e-4, rtol=1e-3, equal_nan=True):
            yield f"the {name} pass differs by up to {np.abs(kept[name] - image).max():.3g}"


def _build(case, persistent_data):
    """Returns the edit, if the case has one."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.preferences.addon_enable(module="ohao_blender")
    kit.assign(kit.scene().render, resolution_x=96, resolution_y=96)
    edit = case.build()
    render = kit.scene().render
    if render.use_motion_blur:  # each visit to a subframe would move a live simulation on
        bpy.ops.ptcache.bake_all()
    render.resolution_percentage = max(100 * _WIDTH // render.resolution_x, 1)
    kit.assign(render, engine=_Engine.bl_idname, use_persistent_data=persistent_data)
    kit.assign(render, use_compositing=False, use_sequencer=False)
    kit.assign(kit.scene().cycles, samples=1, use_denoising=False, use_adaptive_sampling=False)
    return edit


def faults_of(case, *, persistent_data, images=True):
    """Each names the edit after which it was found. The first such edit ends the search."""
    bpy.utils.register_class(_Engine)
    _Engine.cache = None if persistent_data else ConversionCache()
    try:
        with closing(
            RendererCache("", "auto", interactive=False, keep=Keep.ALWAYS)
        ) as renderer_cache:
            own_edit = _build(case, persistent_data)
            for edit in [_nothing, *filter(callable, [own_edit]), *generic_edits.EDITS]:
                edit()
                faults = []
                for kept, fresh in _conversions():
                    faults += differences(*(visible_contents(x, fresh) for x in (kept, fresh)))
                    if images and edit in generic_edits.RENDERED:
                        faults += _image_differences(renderer_cache, kept)
                    elif images:
                        _load(renderer_cache, kept)
                if faults:
                    return [f"after {edit.__name__}: {each}" for each in faults]
        return []
    finally:
        kit.scene().render.use_persistent_data = False  # frees the engine
        bpy.utils.unregister_class(_Engine)


def _nothing():
    pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="scenes, groups or patterns")
    parser.add_argument("--no-images", action="store_true", help="compare conversions only")
    args = parser.parse_args()
    chosen, passed = cases(args.names), 0
    with tempfile.TemporaryDirectory() as folder:
        for case in chosen:
            start, faults = time.monotonic(), []
            for mode, is_on in ("with", True), ("without", False):
                tempfile.tempdir = tempfile.mkdtemp(dir=folder)  # for the scene's files
                try:
                    found = faults_of(case, persistent_data=is_on, images=not args.no_images)
                except Exception:
                    found = [traceback.format_exc(-4)]
                faults += [f"{mode} Persistent Data, {each}" for each in found]
            passed += not faults
            verdict, took = "FAIL" if faults else "ok  ", time.monotonic() - start
            print(f"{verdict} {case.name:48} {took:5.1f}s", *faults[:4], sep="\n    ", flush=True)
    print(f"{passed} of {len(chosen)} scenes equal a fresh start after every edit")
    return int(not chosen or passed < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
