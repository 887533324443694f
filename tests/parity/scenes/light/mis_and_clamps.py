"""Images that depend on how Cycles samples its lights: by its clamps, or by its MIS weights."""

from tests.parity.scenes.reported.basic import _glazed_room
from tools.scene_kit import *

clamped = case(samples=32)


def _room(clamp=10, size=48, light_tree=True):
    camera((0, -3.8, 0), (0, 0, 0), lens=18)
    room = shape("cube", (0.7, 0.7, 0.7), scale=4)
    shape("cube", (0.7, 0.3, 0.2), (0, 1, -3))
    assign(scene().render, resolution_x=size, resolution_y=size)
    assign(
        scene().cycles, sample_clamp_indirect=clamp, film_exposure=0.1, use_light_tree=light_tree
    )
    return room


def _mixed_lamps(count, seed):
    random = np.random.default_rng(seed)
    for k in range(count):
        at, aim = (tuple(each) for each in random.uniform(-3.5, 3.5, (2, 3)))
        power = 3000 / count * float(10 ** random.uniform(-0.7, 0.7))
        if k % 3 == 0:
            lamp(
                "AREA",
                power / 3,
                at,
                aim,
                size=random.uniform(0.2, 1),
                spread=random.uniform(1.5, 3.14),
            )
        elif k % 3 == 1:
            lamp("SPOT", 4 * power, at, aim, shadow_soft_size=0.1, spot_size=1.4, spot_blend=0.5)
        else:
            lamp("POINT", power, at, shadow_soft_size=0.1, use_soft_falloff=bool(k % 2))


def _glowing_meshes(count, seed):
    random = np.random.default_rng(seed)
    for k in range(count):
        glow = N.Emission(
            tuple(random.uniform(0.3, 1, 3)), 1500 / count * float(10 ** random.uniform(-0.5, 0.5))
        )
        at, turn = random.uniform(-3.3, 3.3, 3), random.uniform(0, 6, 3)
        shape(
            ("plane", "ico_sphere", "cube")[k % 3], glow, tuple(at), rotation=tuple(turn), scale=0.2
        )


@clamped
def four_lamps():
    _room(clamp=3)
    _mixed_lamps(4, 1)


@clamped
def sixty_lamps():
    _room()
    _mixed_lamps(60, 2)


@clamped
def direct_clamp_with_twelve_lamps():
    _room()
    _mixed_lamps(12, 3)
    scene().cycles.sample_clamp_direct = 10


@clamped
def glowing_meshes():
    _room()
    _glowing_meshes(12, 4)


@clamped
def light_tree_off():
    _room(light_tree=False)
    _mixed_lamps(9, 5)
    _glowing_meshes(3, 6)


def _open_room(sky, sun):
    """One wall is missing."""
    room = _room(clamp=2)
    wall = next(face for face in room.data.polygons if face.normal.x > 0.5)
    room.data.materials.append(material(N.BsdfTransparent()))
    wall.material_index = 1
    world(*sky)
    if sun:
        lamp("SUN", sun, (3, -1, 2), angle=0.05)


@clamped
def sun_world_and_lamps():
    _open_room((N.TexEnvironment(image=hdri("courtyard")), 4), sun=30)
    _mixed_lamps(3, 7)


@clamped
def sky_and_lamps():
    _open_room((N.TexSky(sun_elevation=0.5, sun_rotation=1.9), 0.5), sun=0)
    _mixed_lamps(3, 8)


@clamped
def two_suns_and_lamps():
    _open_room(((0.5, 0.6, 1), 2), sun=30)
    lamp("SUN", 10, (3, 2, -1), angle=0.3)
    _mixed_lamps(3, 9)


def _small():
    assign(scene().render, resolution_x=48, resolution_y=48)


@case(samples=128, tolerance=0.01)
def pane_with_sun_and_world():
    _glazed_room(N.TexEnvironment(image=hdri("courtyard")), sun=True)
    _small()


@case(samples=128, tolerance=0.01)
def pane_with_light_tree_off():
    _glazed_room(N.TexSky(sun_disc=False), sun=True, light_tree=False)
    scene().cycles.film_exposure = 0.1
    _small()


@case(samples=64)
def shade_that_casts_no_shadow():
    """Bounces are stopped where shadow rays are not, before a lamp that both could find."""
    _room(clamp=0)
    lamp("AREA", 1500, (0, 0, 3.5), (0, 0, 0), size=5)
    lamp("POINT", 500, (2, 2, -2))
    shape("plane", (0.1, 0.1, 0.1), (0, 0, 3), scale=3, visible_shadow=False)


@case(samples=32)
def fast_gi_under_a_textured_world():
    stage()
    props()
    world(N.TexEnvironment(image=hdri("courtyard")))
    assign(scene().world.light_settings, ao_factor=2, distance=0.5)
    assign(scene().cycles, use_fast_gi=True, ao_bounces_render=1)
    _small()


@case(samples=32)
def ray_depth_of_lamps_and_the_world():
    """A light sample counts one bounce fewer than a bounce that hits the same light."""
    balls([N.BsdfPrincipled((0.8, 0.8, 0.8), 1, rough) for rough in (0, 0.2, 0.5, 1)], lit=False)
    depth = N.LightPath()["Ray Depth"]
    color = N.CombineXYZ(*(N.Math(depth, k, 0.5, operation="COMPARE") for k in (1, 2, 3)))
    world(color, 0.3)
    light = lamp("AREA", 300, (-3, -3, 6), size=4).data
    wire(light, "ShaderNodeOutputLight", Surface=N.Emission(color))
    scene().camera.data.lens = 30


@case(samples=32)
def round_lamps_with_a_spread_under_the_direct_clamp():
    """What the clamp removes depends on which shape around the lit part is sampled."""
    chart([material((0.5, 0.5, 0.5))] * 4)
    scene().cycles.sample_clamp_direct = 1
    shapes = ("DISK", 1, 0.6), ("DISK", 0.5, 1.4), ("ELLIPSE", 1.2, 0.5), ("ELLIPSE", 0.6, 1.3)
    for (x, y), (kind, size, spread) in zip(np.ndindex(2, 2), shapes, strict=True):
        at = 2 * x - 1, 2 * y - 1
        lamp("AREA", 6, (*at, 0.8), (*at, 0), shape=kind, size=size, size_y=0.8, spread=spread)


@clamped
def sun_in_an_image():
    """Cycles' map is finer than the image, so the clamp spares the light between its texels."""
    world(N.TexEnvironment(image=hdri("sunrise")))
    camera((0, 0, 4), (0, 0.01, 0))
    shape("uv_sphere", (0.8, 0.8, 0.8))
    assign(scene().render, resolution_x=32, resolution_y=32)
    scene().cycles.sample_clamp_direct = 3
