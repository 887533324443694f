"""Turns a depsgraph into a scene, and each of its later states into an edit of that scene."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import bpy

from rt_backend.kernel.structs import BakeKind
from rt_backend.scene import Denoising, Passes, Scene
from rt_backend.scene.bake import passes_for

from .cache import ConversionCache
from .depsgraph.deferred_checks import DeferredChecks
from .depsgraph.names import name_of
from .depsgraph.updates import Changes, read_changes
from .motion import with_camera_motion, with_motion
from .motion.camera import CameraKeys
from .motion.interval import Interval, Timeline
from .objects.culling import culled
from .objects.dicing import Dicer
from .objects.groups import GroupConverter
from .objects.sync import ObjectSync
from .settings import render
from .settings.camera import bake_camera, scene_camera
from .settings.layers import layer_overrides, layer_passes, layer_world
from .settings.output import output
from .settings.view import view_of
from .settings.working_space import working_space
from .shading.decoded_images import DecodedImages
from .shading.materials import MaterialLibrary

_NO_WORLD_REACH = Passes().occlusion_distance


def convert(depsgraph: bpy.types.Depsgraph) -> Scene:
    """The whole scene as the back end takes it. This needs no GPU."""
    scene = Converter(interactive=False).convert_final(depsgraph, None)
    return replace(scene, output=output(depsgraph.scene_eval))


def for_active_view(scene: Scene, depsgraph: Any, engine: Any) -> Scene:
    """The same scene with the camera of the engine's active view."""
    camera = scene_camera(depsgraph.scene_eval, scene.film.width / scene.film.height, [], engine)
    return with_camera_motion(replace(scene, camera=camera), depsgraph, engine)


class Converter:
    """Holds no Blender data between updates, because Blender may free it at any time.

    An `interactive` converter must see every update of its depsgraph, and is unusable after an
    exception. Any other serves one update only, and records nothing to detect changes with.
    """

    def __init__(self, *, interactive: bool, cache: ConversionCache | None = None) -> None:
        self._interactive = interactive
        self._decoded_images = cache.images if cache else DecodedImages()
        self._parts = cache.parts if cache else None
        self._last_setup: tuple[Any, ...] = ()
        self._frame = 0.0
        self.deferred_checks = DeferredChecks()
        """While any are pending, a viewport must go on updating."""
        self.work: Counter[str] = Counter()
        """Counts "walks" of all instances, "visits" to an object, "mesh_reads", "shader_reads"."""
        self._dicer = Dicer(self.work)

    def convert_final(self, depsgraph: Any, engine: Any) -> Scene:
        """An update for a final render, with motion. May change the frame, and restores it."""
        if (interval := Interval.of(depsgraph)) is None:
            scene = self.update(depsgraph, engine=engine)
        else:
            with Timeline(interval, depsgraph, engine) as timeline:
                camera = CameraKeys(depsgraph, engine, interval)
                scene = self.update(depsgraph, engine=engine, timeline=timeline)
                scene = with_motion(scene, timeline, camera, self._object_sync.rows())
        return self._dicer.apply(self._finished(scene, depsgraph), depsgraph, is_navigable=False)

    def convert_for_bake(self, depsgraph: Any, kind: BakeKind) -> Scene:
        """Without motion, and with each mesh's triangles as Blender numbers them."""
        return self._finished(self.update(depsgraph, bake=kind), depsgraph)

    def _finished(self, scene: Scene, depsgraph: Any) -> Scene:
        self._decoded_images.keep_for(scene)
        cullables = self._object_sync.cullables()
        return culled(scene, cullables, depsgraph.scene_eval) if cullables else scene

    def update(
        self,
        depsgraph: Any,
        *,
        engine: Any = None,
        viewport: Any = None,
        timeline: Timeline | None = None,
        bake: BakeKind | None = None,
    ) -> Scene:
        """The scene shares every part that has not changed with the last one.

        `viewport` is the context of a 3D view, which then decides what is seen and from where.
        As in Cycles, objects are read in the middle of a `timeline`, and all else at the frame.
        """
        source, warnings = depsgraph.scene_eval, list[str]()
        render.cycles_settings(source)  # raises a helpful error if the Cycles add-on is off
        if viewport:
            camera, film = view_of(viewport, depsgraph)
        elif bake is not None:
            world = depsgraph.view_layer.world_override or source.world
            passes = passes_for(bake, world.light_settings.distance if world else _NO_WORLD_REACH)
            film = replace(render.film(source), layer=name_of(depsgraph.view_layer), passes=passes)
            camera = bake_camera(source, film.width / film.height, warnings)
        else:
            layer = depsgraph.view_layer
            passes = layer_passes(source, layer)
            film = replace(render.film(source, engine), layer=name_of(layer), passes=passes)
            camera = scene_camera(source, film.width / film.height, warnings, engine)
        changes = self._changes(depsgraph, film.passes, bake)
        if viewport:
            self.deferred_checks.throttle(depsgraph, changes)
        materials, groups, placement = self._materials, self._groups, self._object_sync.placement
        sampling = render.sampling(
            source, depsgraph.view_layer, is_viewport=bool(viewport), is_bake=bake is not None
        )
        denoising = render.denoising(source, depsgraph.view_layer, is_viewport=bool(viewport))
        if viewport and film.passes.names:  # such a pass is shown as it is
            denoising = Denoising()
        with materials.reading(depsgraph, changes, self._decoded_images) as requests:
            world = materials.world(layer_world(depsgraph))
            if timeline and timeline.interval.offset:
                materials.read_ahead(depsgraph)
                timeline.go_to(0)
                changes.membership_changed = True
            self._object_sync.update(depsgraph, changes, requests, viewport and viewport.space_data)
            materials.keep_only(placement.used_materials(), world)
        scene = Scene(
            camera,
            film,
            sampling,
            world,
            dict(groups.meshes.meshes),
            placement.objects,
            dict(materials.materials),
            materials.images,
            placement.lamps,
            materials.color_space,
            tuple(dict.fromkeys([*warnings, *groups.warnings.values(), *materials.warnings])),
            denoising,
        )
        # A final render dices later, when its control meshes have their motion.
        return self._dicer.apply(scene, depsgraph, is_navigable=True) if viewport else scene

    def _changes(self, depsgraph: Any, passes: Passes, bake: BakeKind | None) -> Changes:
        """Starts afresh after a change that the depsgraph's list of updates does not cover."""
        scene, color_space = depsgraph.scene, working_space()
        setup: tuple[Any, ...]
        setup = (hash(depsgraph), scene.session_uid, name_of(depsgraph.view_layer), color_space)
        overrides = layer_overrides(depsgraph)
        if bake is not None:
            overrides = overrides._replace(switched_off=overrides.switched_off - {"use_solid"})
        pass_attributes = {"uv:"} if "UV" in passes.names or bake == BakeKind.UV else set()
        setup += (render.image_limit(depsgraph), passes.aovs, pass_attributes, overrides)
        last_frame, self._frame = self._frame, depsgraph.scene_eval.frame_current_final
        if setup != self._last_setup:
            self._last_setup = setup
            self._materials = MaterialLibrary(color_space, passes, self._interactive, self.work)
            self._groups = GroupConverter(
                self._materials,
                overrides,
                pass_attributes,
                self.work,
                is_viewport=depsgraph.mode == "VIEWPORT",
                is_bake=bake is not None,
            )
            self._object_sync = ObjectSync(self._groups, self._interactive, self.work, self._parts)
            return Changes()
        return read_changes(depsgraph, is_new_frame=self._frame != last_frame)
