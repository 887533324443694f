"""Nothing that Cycles offers vanishes under OHAO without a reason. `-s` prints the list."""

import bpy

# isort: split
import addon_utils
import pytest

from ohao_blender import ui
from tests.support.controls import everything
from tools.settings_table import why_left_out


def interface_of(engine):
    bpy.ops.wm.read_factory_settings()
    addon_utils.enable("ohao_blender", default_set=True)
    return everything(engine)


@pytest.fixture(scope="module")
def interfaces():
    yield interface_of("CYCLES"), interface_of("OHAO")
    addon_utils.disable("ohao_blender", default_set=True)
    bpy.ops.wm.read_factory_settings()


def test_each_control_that_only_cycles_has_comes_with_a_reason(interfaces):
    cycles, ohao = interfaces
    missing = {each: why_left_out(each[1]) for each in sorted(cycles.controls - ohao.controls)}
    for (editor, name), reasons in missing.items():
        print(f"{editor:12} {name:50} {'. '.join(reasons)}")
    assert len(cycles.controls) > 4000
    assert [each for each, reasons in missing.items() if not reasons] == []


def test_the_comparison_reaches_every_panel_of_both_engines(interfaces):
    cycles, ohao = interfaces
    assert cycles.errors.keys() == ohao.errors.keys()
    assert {each.__name__ for each in ui.panels.CLASSES} <= ohao.drawn
    theirs = {each.__name__ for each in cycles.classes if "CYCLES_" in each.__name__}
    assert theirs - cycles.drawn == {"CYCLES_CAMERA_PT_lens_custom_parameters"}  # of an OSL camera


def test_adaptive_subdivision_is_offered(interfaces):
    """Blender draws Cycles' controls for it in C++, out of the comparison's reach."""
    names = "use_adaptive_subdivision", "adaptive_space", "adaptive_pixel_size"
    assert {("PROPERTIES", f"object.modifiers.{name}") for name in names} <= interfaces[1].controls
