"""The whole scene on the GPU, and the order in which its parts are uploaded."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..kernel.closure_tables import load_tables
from ..kernel.structs import Visibility, new_frame
from ..scene import ColorSpace, Scene
from ..scene.diff import SceneDiff
from ..util.ids import IdAllocator
from ..util.profiling import phase
from . import memory_plan
from .bake import BakeBuffers
from .camera import CameraBuffers
from .context import Context
from .cryptomatte import CryptomatteIds
from .geometry.degenerate_transforms import DegenerateTransforms
from .geometry.displacement import Displacer
from .geometry.instances import Instances
from .geometry.meshes import Meshes
from .geometry.object_attributes import ObjectAttributes
from .geometry.opacity_masks import OpacityMasks
from .geometry.precision import needs_self_skipping
from .geometry.shared_arrays import SharedArrays
from .lights.sampling import Lights
from .materials import Materials
from .plan import RenderPlan
from .programs import WORLD
from .routes import open_route
from .texture_detail import View, allowed_reductions
from .textures import Textures
from .volumes.media import Media


class DeviceScene:
    """Each part keeps its own arrays. `frame` gathers their addresses for the kernels."""

    def __init__(self, context: Context, *, allow_refit: bool) -> None:
        self._context = context
        self.camera = CameraBuffers(context)
        self._bake = BakeBuffers(context)
        self.textures = Textures(context)
        self.meshes = meshes = Meshes(context, IdAllocator(), SharedArrays(context))
        self.materials = materials = Materials(context, self.textures, meshes.attribute_ids)
        self.instances = instances = Instances(context, meshes, materials)
        self.route = open_route(context, meshes, instances, allow_refit)
        self.lights = Lights(context, meshes, instances, materials)
        self._media = Media(context, meshes, instances, materials, self.route.software)
        self._displacer = Displacer(context, materials, meshes)
        self._degenerate_transforms = DegenerateTransforms()
        self._object_attributes = ObjectAttributes(context, meshes.attribute_ids)
        self._opacity_masks = OpacityMasks(context, materials, self.textures)
        self._cryptomatte_ids = CryptomatteIds(context)
        self._closure_tables = context.stream.store(context.memory, load_tables())
        self._color_space = ColorSpace()
        self._view: View | None = None

    def sync(
        self, scene: Scene, diff: SceneDiff, plan: RenderPlan, is_preview: bool = False
    ) -> None:
        """After any edit. Each part uploads only what has changed."""
        memory_plan.expect(self._context.device.budget, scene)
        self._color_space = scene.color_space
        self._start_compiles(scene, plan)
        self.camera.update(scene)
        self._sync_textures(scene, plan)
        self.materials.upload(plan.programs)
        if scene.film.passes.mattes or not self._keeps_geometry(diff, plan):
            self._sync_geometry(scene, diff, plan)
        self._bake.update(scene.film.bake, self.instances.objects)
        self._sync_media(scene, plan)
        with phase("lights"):
            self.lights.update_emitters(scene, plan.features, is_preview)
            self.lights.world.update(scene, plan.programs, self.frame())

    def _keeps_geometry(self, diff: SceneDiff, plan: RenderPlan) -> bool:
        """Whether a viewport's edit of materials or lights leaves every instance as it is."""
        return (
            diff.has_same_geometry
            and not (plan.is_specialised or plan.programs.displace or self._displacer.has_displaced)
            and self.instances.has_current_slots()
        )

    def can_patch(self, scene: Scene, diff: SceneDiff, plan: RenderPlan) -> bool:
        """Whether `patch` can make this edit to the scene that `plan` was made for."""
        if self._view and scene.camera is not self._view.camera and plan.programs.bake_the_camera:
            return False
        changed = diff.objects.changed
        return not diff or (
            (diff.moved_only or (diff.toggled_only and self._can_toggle(scene, changed, plan)))
            and scene.shutter is None
            and not plan.programs.displace
            and not any(scene.lamps[key].is_portal for key in diff.lamps.changed)
            and changed <= self._degenerate_transforms.untouched
            and (plan.features.has_self_skipping or not needs_self_skipping(scene, changed))
        )

    @staticmethod
    def _can_toggle(scene: Scene, keys: Iterable[str], plan: RenderPlan) -> bool:
        """Whether the plan holds with those objects and without them."""
        return not (plan.is_specialised or plan.has_catchers) and not any(
            each.casts_caustics or each.receives_caustics or each.visibility & Visibility.CATCHER
            for each in (scene.objects[key] for key in keys)
        )

    def patch(self, scene: Scene, diff: SceneDiff, plan: RenderPlan, is_preview: bool) -> None:
        """After the camera, lamps or objects have moved, or objects were hidden or shown."""
        self.camera.update(scene)
        self._bake.update(scene.film.bake, self.instances.objects)
        if plan.is_specialised and (diff.objects or View.of(scene) != self._view):
            self._sync_textures(scene, plan)
        if changed := {key: scene.objects[key] for key in diff.objects.changed}:
            with phase("structures"):
                self.route.update_instances(self.instances.patch(changed), meshes_changed=False)
            self._sync_media(scene, plan)
        if diff or (self.lights.is_approximate and not is_preview):
            with phase("lights"):
                self.lights.update_emitters(scene, plan.features, is_preview)

    def _start_compiles(self, scene: Scene, plan: RenderPlan) -> None:
        """Of the kernels that run during `sync`, so that they compile beside the uploads."""
        self.lights.world.compile(scene, plan.programs[WORLD])
        if plan.features.has_majorants:
            self._media.majorants.kernel(plan.features)

    def _sync_textures(self, scene: Scene, plan: RenderPlan) -> None:
        """A scene that will be edited has whole images, so that no edit waits for an upload.

        So has a bake, which sees them from no camera.
        """
        self._view = View.of(scene)
        used = plan.programs.needs("image") & scene.images.keys()
        may_reduce = plan.is_specialised and not scene.film.bake
        allowed = allowed_reductions(scene, plan.programs) if may_reduce else {}
        self.textures.update({key: scene.images[key] for key in sorted(used)}, allowed)

    def _sync_geometry(self, scene: Scene, diff: SceneDiff, plan: RenderPlan) -> None:
        with phase("displacement"):
            displaced = self._displacer.apply(scene, plan.features, self.frame())
        objects, meshes = self._degenerate_transforms.resolve(displaced, diff)
        mesh_changes = self.meshes.update(meshes, plan.features.has_motion)
        self._displacer.finish()
        with phase("structures"):
            self.route.update_meshes(mesh_changes)
        self.meshes.publish()
        changed_rows = self.instances.update(objects, mesh_changes.motion_toggled)
        in_order = self.instances.objects.values()
        self._object_attributes.update(in_order)
        if scene.film.passes.mattes:
            self._cryptomatte_ids.update(in_order, self.materials)
        with phase("structures"):
            self.route.update_instances(changed_rows, bool(mesh_changes))
            self.route.prepare_local_rays()
            if plan.is_specialised:
                paths = scene.film.pixel_count * scene.sampling.samples
                self._opacity_masks.update(in_order, meshes, paths)

    @phase("structures")
    def _sync_media(self, scene: Scene, plan: RenderPlan) -> None:
        self._media.update(scene)
        self._media.majorants.bake(plan.features, self.frame())

    def frame(self) -> np.ndarray:
        """The uniform that kernels see, with the path tracer's fields left empty."""
        motion = self.camera.motion.copy()
        motion["tracks"], motion["decomposed"] = self.instances.motion.addresses
        motion["bvh"] = self.route.moving_root
        lights = self.lights.uniforms.copy()
        lights["depend_on_ray_type"] |= self._bake.filters_by_ray_type
        return new_frame(
            camera=self.camera.uniforms,
            bake=self._bake.uniforms,
            motion=motion,
            tlas=self.route.root,
            meshes=self.meshes.array.address,
            **self.instances.addresses,
            object_attributes=self._object_attributes.uniforms,
            uv_attribute=self.meshes.attribute_ids["uv:"],
            masks=self._opacity_masks.uniforms,
            textures=self.textures.array.address,
            materials=self.materials.array.address,
            values=self.materials.values.address,
            tables=self._closure_tables.address,
            lights=lights,
            lamp_attributes=self.lights.attributes.uniforms,
            volumes=self._media.uniforms,
            object_ids=self._cryptomatte_ids.of_objects.address,
            material_ids=self._cryptomatte_ids.of_materials.address,
            luminance=self._color_space.luminance,
            from_rec709=self._color_space.from_rec709,
        )
