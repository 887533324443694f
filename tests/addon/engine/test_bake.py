"""What a bake does beside its picture, which tests/parity compares with Cycles'."""

import bpy
import numpy as np
import pytest

from ohao_blender.engine import bake, shared_state
from ohao_blender.engine.bake import ObjectBaker
from rt_backend.integrator.renderer import Renderer
from rt_backend.integrator.wavefront import Wavefront
from tools import scene_kit as kit

SIDE, SAMPLES = 32, 4
GREEN = [0, 1, 0, 1]


def card(image, at=(0, 0, 0), uv=((0, 0), (1, 1)), surface=None):
    """A selected plane. `uv` has the corners of its island."""
    made = kit.shape("plane", surface or kit.N.Emission(GREEN[:3]), at, name="Card")
    for corner in made.data.uv_layers[0].uv:
        corner.vector = np.add(uv[0], np.subtract(uv[1], uv[0]) * corner.vector)
    nodes = made.active_material.node_tree.nodes
    nodes.active = kit.assign(nodes.new("ShaderNodeTexImage"), image=image)
    bpy.context.view_layer.update()
    for each in kit.scene().objects:
        each.select_set(each.name.startswith("Card"))
    bpy.context.view_layer.objects.active = made
    return made


def two_islands(image):
    """Of 8 x 8 texels, in opposite corners."""
    made = card(image, uv=((0, 0), (0.25, 0.25)))
    kit.modify(made, "ARRAY", count=2, offset_u=0.75, offset_v=0.75)


def baked(image, kind="EMIT", **options):
    bpy.ops.object.bake(type=kind, margin=0, **options)
    return np.reshape(image.pixels, (SIDE, SIDE, 4))


@pytest.fixture
def image(empty_scene):
    kit.scene().render.engine = "OHAO"
    kit.assign(kit.scene().cycles, samples=SAMPLES, use_adaptive_sampling=False)
    made = bpy.data.images.new("Baked", SIDE, SIDE, alpha=True, float_buffer=True)
    made.pixels.foreach_set(np.zeros(4 * SIDE**2, "f4"))
    return made


@pytest.fixture
def paths(monkeypatch):
    """The size of each batch."""
    sizes, trace = [], Wavefront.trace
    monkeypatch.setattr(Wavefront, "trace", lambda *a: sizes.append(a[1].paths) or trace(*a))
    return sizes


@pytest.fixture
def engine(monkeypatch):
    """Records progress and reports. Esc is pressed once there is progress, if `cancels` is set."""

    class Spy:
        def __init__(self):
            self.real, self.fractions, self.reports, self.cancels = None, [], [], False

        def __getattr__(self, name):
            return getattr(self.real, name)

        def update_progress(self, fraction):
            self.fractions.append(fraction)

        def report(self, kinds, message):
            self.reports.append((*kinds, message))

        def test_break(self):
            return self.cancels and any(self.fractions)

    spy, bake_image = Spy(), ObjectBaker.bake_image

    def watched(baker, real, *arguments):
        spy.real = real
        bake_image(baker, spy, *arguments)

    monkeypatch.setattr(ObjectBaker, "bake_image", watched)
    return spy


def test_objects_share_a_device_and_a_loaded_scene(image, monkeypatch):
    monkeypatch.setattr(shared_state, "_IDLE_SECONDS", 600)
    loads, load = [], Renderer.load

    def counted(renderer, *arguments, **options):
        load(renderer, *arguments, **options)
        loads.append((renderer, dict(renderer.context.work)))

    monkeypatch.setattr(Renderer, "load", counted)
    for column in range(4):
        card(image, (3 * column, 0, 0), ((column / 4, 0), (column / 4 + 0.25, 1)))
    assert (baked(image) == GREEN).all()
    assert len(loads) >= 4 and loads[0][1]
    assert loads == [loads[0]] * len(loads)


def test_the_device_is_closed_soon_after_a_bake(image, monkeypatch):
    monkeypatch.setattr(shared_state, "_IDLE_SECONDS", 0)
    card(image)
    assert (baked(image) == GREEN).all()
    for timer in list(shared_state._idle_timers):
        timer.join()
    assert not shared_state._states


def test_texels_between_islands_take_no_samples(image, paths):
    two_islands(image)
    pixels = baked(image)
    assert (pixels[:8, :8] == GREEN).all() and (pixels[24:, 24:] == GREEN).all()
    assert 2 * 8**2 <= sum(paths) / SAMPLES <= 2 * 12**2  # Blender may add a texel around each


def test_a_film_in_tiles_may_have_empty_ones(image, monkeypatch):
    monkeypatch.setattr(Renderer, "max_pixels", lambda *_: 8 * SIDE)
    two_islands(image)
    pixels = baked(image)
    assert (pixels[:8, :8] == GREEN).all() and (pixels[24:, 24:] == GREEN).all()


def test_adaptive_sampling_stops_early_between_and_in_islands(image, paths, engine):
    kit.assign(kit.scene().cycles, samples=4096, use_adaptive_sampling=True)
    two_islands(image)
    assert (baked(image)[:8, :8] == GREEN).all()
    assert sum(paths) <= 2 * 12**2 * 64
    assert engine.fractions == sorted(engine.fractions) and engine.fractions[-1] == 1


def test_three_devices_share_a_bake_though_one_has_no_texel(image, engine, monkeypatch):
    monkeypatch.setattr(bake, "devices_and_route", lambda: (("0",) * 3, "auto"))
    kit.assign(kit.scene().cycles, samples=128, use_adaptive_sampling=True)
    two_islands(image)
    pixels = baked(image)
    assert (pixels[:8, :8] == GREEN).all() and (pixels[24:, 24:] == GREEN).all()
    assert not engine.reports


def test_a_cancelled_bake_delivers_nothing(image, engine, paths):
    kit.scene().cycles.samples, engine.cancels = 1 << 20, True
    card(image)
    assert not baked(image)[..., :3].any()
    assert 0 < engine.fractions[-1] < 0.5 and not engine.reports


def test_position_and_uv_hold_at_any_sample_count_and_with_any_material(image):
    card(image, (3, 2, 1))
    y, x = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE
    ones = np.ones_like(x)
    position, uv = np.dstack([2 + 2 * x, 1 + 2 * y, ones, ones]), np.dstack([x, y, ones, ones])
    np.testing.assert_allclose(baked(image, "POSITION"), position, atol=1 / SIDE)
    np.testing.assert_allclose(baked(image, "UV"), uv, atol=0.5 / SIDE)


@pytest.mark.parametrize("kind", ["FONT", "CURVE", "SURFACE", "META"])
def test_objects_that_are_no_meshes_are_baked_from_selected_to_active(image, engine, kind):
    operators = bpy.ops
    if kind == "FONT":
        operators.object.text_add(location=(-0.9, -0.3, 0))
    elif kind == "CURVE":
        operators.curve.primitive_bezier_circle_add(radius=0.5)
        bpy.context.object.data.bevel_depth = 0.1
    elif kind == "SURFACE":
        operators.surface.primitive_nurbs_surface_sphere_add(radius=0.5)
    else:
        operators.object.metaball_add(radius=0.8)
    source = bpy.context.object
    target = card(image, (0, 0, -0.01))
    source.data.materials.append(target.active_material)
    source.select_set(True)
    pixels = baked(image, use_selected_to_active=True, cage_extrusion=1)
    assert not engine.reports
    assert 0.05 < (pixels == GREEN).all(2).mean() < 0.5


def test_an_object_that_is_not_rendered_gets_a_warning(image, engine):
    made = card(image)
    kit.assign(made, instance_type="VERTS", show_instancer_for_render=False)
    kit.place(None, parent=made, name="Child")
    baked(image)
    assert engine.reports == [
        ("WARNING", "OHAO: Object 'Card' is not baked, since no ray can see it.")
    ]


def test_a_failure_is_an_error_of_the_operator(image, monkeypatch):
    monkeypatch.setenv("OHAO_ROUTE", "nonsense")
    card(image)
    with pytest.raises(RuntimeError, match="OHAO: "):
        baked(image)


@pytest.mark.slow
def test_the_corners_of_a_vertex_have_the_same_noise(image):
    kit.shape("cube", None, (0, 0, 1.5))
    made = card(image)
    made.data = kit.mesh("grid", x_subdivisions=8, y_subdivisions=8)
    made.select_set(True)
    bpy.context.view_layer.objects.active = made
    colors = made.data.color_attributes
    colors.active_color = colors.new("Baked", "FLOAT_COLOR", "CORNER")
    bpy.ops.object.bake(type="AO", target="VERTEX_COLORS")
    values = [each.color[0] for each in colors["Baked"].data]
    found = {(each.vertex_index, values[each.index]) for each in made.data.loops}
    assert len(found) == len(made.data.vertices) and len(set(values)) > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "is_denoised"), [("COMBINED", True), ("SHADOW", True), ("DIFFUSE", False)]
)
def test_the_kinds_that_cycles_denoises_are_denoised(image, kind, is_denoised):
    kit.world((1, 1, 1))
    kit.shape("cube", (0, 0, 0), (0, 0, 2))
    card(image, surface=(0.8, 0.8, 0.8))
    noise = []
    for kit.scene().cycles.use_denoising in (False, True):
        noise.append(np.abs(np.diff(baked(image, kind), 2, axis=0)).mean())
    assert noise[1] < noise[0] / 3 if is_denoised else noise[1] == noise[0] > 0
