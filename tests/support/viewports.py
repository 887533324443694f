"""A rendered viewport in the bpy module, which has 3D views but never draws them."""

import time
from types import SimpleNamespace

import bpy
from mathutils import Matrix

from ohao_blender.engine.viewport import Viewport

_PATIENCE_SECONDS = 600


class _Engine:
    """The methods that a viewport calls. Python cannot make a real engine."""

    caption, is_preview = "", False

    def tag_redraw(self):
        pass

    def update_stats(self, _stats, info):
        self.caption = info


def _view_from(camera, width, height):
    """Blender works out a real view's matrices only as it draws."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return SimpleNamespace(
        view_matrix=camera.matrix_world.inverted(),
        window_matrix=camera.calc_matrix_camera(depsgraph, x=width, y=height),
        view_perspective="PERSP",
        is_perspective=True,
        pause_render=False,
    )


class Window:
    """Calls a viewport as Blender would: after each update of the depsgraph, and to draw."""

    def __init__(self, width, height, screen="Layout", clock=time.perf_counter):
        self.area = next(a for a in bpy.data.screens[screen].areas if a.type == "VIEW_3D")
        self.space = self.area.spaces.active
        self.view = _view_from(bpy.context.scene.camera, width, height)
        self.region = SimpleNamespace(width=width, height=height)
        self.context = SimpleNamespace(
            space_data=self.space,
            region_data=self.view,
            region=self.region,
            scene=bpy.context.scene,
            preferences=bpy.context.preferences,
        )
        self.engine = _Engine()
        self.viewport = Viewport(self.engine, self.context, bpy.context.evaluated_depsgraph_get())
        self.clock, self.update_seconds = clock, 0.0
        self.update()
        bpy.app.handlers.depsgraph_update_post.append(self._on_update)
        bpy.app.handlers.frame_change_post.append(self._on_update)

    def _on_update(self, _scene, depsgraph):
        if depsgraph.mode == "VIEWPORT":
            start = self.clock()
            self.viewport.update(self.context, depsgraph)
            self.update_seconds += self.clock() - start

    def update(self):
        """As after a change to the view's own settings."""
        self.viewport.update(self.context, bpy.context.evaluated_depsgraph_get())

    def orbit(self, angle):
        self.view.view_matrix @= Matrix.Rotation(angle, 4, "Z")

    def draw(self):
        self.viewport.draw(self.context, bpy.context.evaluated_depsgraph_get())

    def follow(self):
        self.viewport.follow(self.context, bpy.context.evaluated_depsgraph_get())

    def wait_for(self, is_ready):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not is_ready(status := self.viewport.viewport_render.status):
            assert time.monotonic() < deadline
            time.sleep(0.002)
        return status

    def finish(self):
        """The status once the view has all its samples."""
        bpy.context.view_layer.update()
        while self.viewport.shared.converter.deferred_checks:
            self.update()
        self.follow()
        assert self.viewport.scene, self.viewport.caption()
        status = self.wait_for(lambda status: status.finished is self.viewport.scene)
        if status.error:
            raise status.error
        return status

    def close(self):
        for handlers in (
            bpy.app.handlers.depsgraph_update_post,
            bpy.app.handlers.frame_change_post,
        ):
            handlers.remove(self._on_update)
        thread, is_last = self.viewport.shared.thread, len(self.viewport.shared.views) == 1
        del self.viewport
        if is_last:
            thread.join(_PATIENCE_SECONDS)
            assert not thread.is_alive()
