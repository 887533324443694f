"""Hundreds of renders, edits, undos and file loads in one Blender process leak nothing."""

import ctypes
import gc
import os
import threading
from pathlib import Path

import bpy
import numpy as np
import pytest

from rt_backend.gpu.device import Device
from rt_backend.jobs.renderer_cache import wait_until_freed
from tests.support import edit_scenarios
from tests.support.viewports import Window
from tools import scene_kit as kit

pytestmark = pytest.mark.soak
ROUNDS, RENDERS_IN_A_ROUND, WARM_UP = 20, 25, 5
# Between the first and the last rounds after the warm-up. A leak of 0.1 MB a render is over it.
MAX_GROWTH_IN_MEGABYTES = 24
M_TRIM_THRESHOLD = -1  # from malloc.h


def holdings():
    for thread in threading.enumerate():
        if thread.name == "ohao":
            thread.join()
    wait_until_freed()
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    devices = [each for each in gc.get_objects() if isinstance(each, Device) and each.objects]
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "host_megabytes": pages * os.sysconf("SC_PAGE_SIZE") >> 20,
        "devices": len(devices),
        "device_bytes": sum(each.allocated for each in devices),
        "threads": len(os.listdir("/proc/self/task")),
        "files": len(os.listdir("/proc/self/fd")),
    }


def work_for_a_round(editor, path):
    """Ends with what was saved, and with Persistent Data holding a device."""
    bpy.ops.ed.undo_push(message="Start")
    for render in range(RENDERS_IN_A_ROUND - 2):
        editor.work()
        bpy.ops.ed.undo_push(message="Edit")
        if render == RENDERS_IN_A_ROUND // 2:
            bpy.ops.ed.undo()
        bpy.ops.render.render()

    window = Window(32, 24)
    for _ in range(3):
        editor.work()
        window.finish()
    window.close()

    bpy.ops.wm.open_mainfile(filepath=path)
    for kit.scene().render.use_persistent_data in (False, True):
        bpy.ops.render.render()


def test_memory_threads_and_files_stay_flat(empty_scene, monkeypatch, tmp_path):
    monkeypatch.setenv("OHAO_VALIDATE", "0")  # the validation layer has growing state of its own
    # Or each thread's heap keeps up to 64 MB of freed memory, which malloc_trim does not reach.
    assert ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 128 << 10)
    edit_scenarios.build_scene()
    render, cycles = kit.scene().render, kit.scene().cycles
    kit.assign(render, engine="OHAO", resolution_x=32, resolution_y=24, use_persistent_data=True)
    kit.assign(cycles, samples=1, preview_samples=1, use_denoising=True)
    bpy.ops.wm.save_as_mainfile(filepath=(path := str(tmp_path / "day.blend")))

    editor, history = edit_scenarios.SceneEditor(seed=1), []
    for _ in range(ROUNDS):
        work_for_a_round(editor, path)
        history.append(holdings())
        print(history[-1], flush=True)

    settled = {name: [each[name] for each in history[WARM_UP:]] for name in history[0]}
    host = settled.pop("host_megabytes")
    assert np.median(host[-3:]) - np.median(host[:3]) < MAX_GROWTH_IN_MEGABYTES
    assert set(settled["devices"]) == {1}
    for name, values in settled.items():
        assert max(values[-3:]) <= max(values[:3]), name
