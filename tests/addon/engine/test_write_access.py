"""A view never draws while Blender refuses writes, which a render's thread could make last."""

from unittest.mock import Mock

import bpy
import pytest

from ohao_blender import compat
from ohao_blender.engine import Engine
from tools import scene_kit as kit

pytestmark = pytest.mark.usefixtures("empty_scene")


def may_write():
    try:
        kit.scene().frame_end = 10
    except AttributeError:
        return False
    return True


def as_in_a_draw(action):
    """Blender refuses writes in an operator's poll too, which needs no window."""

    class Polled(bpy.types.Operator):
        bl_idname, bl_label = "wm.polled", "Polled"

        @classmethod
        def poll(cls, _context):
            action()
            return True

    bpy.utils.register_class(Polled)
    try:
        bpy.ops.wm.polled.poll()
    finally:
        bpy.utils.unregister_class(Polled)


def test_writes_are_allowed_while_a_view_draws(monkeypatch):
    def draw():
        seen.append(may_write())
        Engine.view_draw(engine, bpy.context, None)
        seen.append(may_write())

    monkeypatch.setattr(compat, "THREADS_SHARE_WRITE_ACCESS", True)
    seen, engine = [], Mock()
    engine._viewport.draw = lambda *_: seen.append(may_write())
    as_in_a_draw(draw)
    assert seen == [False, True, False] and may_write()
