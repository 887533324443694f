"""Blender scenes for tests, built with the parity suite's kit."""

import importlib
import sys
from pathlib import Path

import bpy

import ohao_blender

_PARITY = Path(__file__).parent / "parity"
sys.path += [str(_PARITY), str(_PARITY / "scenes")]
kit = importlib.import_module("kit")
volume_from = importlib.import_module("voxels").volume_from


def converted():
    """The present scene, at a tiny size."""
    kit.assign(kit.scene().render, resolution_x=8, resolution_y=8)
    kit.assign(kit.scene().cycles, samples=1, use_denoising=False)
    return ohao_blender.convert(bpy.context.evaluated_depsgraph_get())
