"""Gets Blender's fluid solver to run in the bpy module."""

import atexit
import contextlib
import ctypes
import functools
import io
import sys

import bpy


@functools.cache
def mend_solver():
    """Call it before building a scene, in a process of its own.

    The bpy module makes Mantaflow's Python classes before they have inherited their methods, which
    happens when the first domain is evaluated. So this makes them again after that.
    """
    before = set(bpy.data.objects)
    with contextlib.redirect_stderr(io.StringIO()):
        bpy.ops.mesh.primitive_cube_add()
        bpy.ops.object.quick_smoke()
        bpy.context.view_layer.update()
        bpy.data.batch_remove(set(bpy.data.objects) - before)
        bpy.context.view_layer.update()
    make_module = ctypes.PyDLL(bpy.__spec__.origin).PyInit_manta_main
    make_module.restype = ctypes.py_object
    sys.modules["manta"] = make_module()
    atexit.register(bpy.ops.wm.read_homefile, use_empty=True)  # a live domain aborts the exit
