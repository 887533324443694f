"""Hair, points and particles, in the shapes and with the inputs that basic.py leaves out."""

from tools.scene_kit import *

flat = case(samples=16)
CURVES, POINTS, PARTICLES = N.HairInfo(), N.PointInfo(), N.ParticleInfo()
GEOMETRY, COORDINATES = N.NewGeometry(), N.TexCoord()


def _store(data, name, kind, domain, values):
    field = {"FLOAT": "value", "FLOAT_COLOR": "color"}.get(kind, "vector")
    data.attributes.new(name, kind, domain).data.foreach_set(field, values.astype("f4").ravel())


def _replace(tiles, make):
    """Puts other geometry where the tiles of a chart are."""
    made = []
    for tile in tiles:
        made.append(place(make(tile.active_material), tile.location))
        bpy.data.objects.remove(tile)
    return made


def _locks(surface, radius=0.14):
    random = np.random.default_rng(1)
    points = random.uniform(-0.2, 0.2, (4, 4, 3)) * (1, 1, 3)
    points[..., 0] += np.linspace(-0.6, 0.6, 4)[:, None]
    points[..., 1] += np.linspace(-0.7, 0.7, 4)
    data = strands(points, radius, surface)
    _store(data, "surface_uv_coordinate", "FLOAT2", "CURVE", random.random((4, 2)))
    _store(data, "dye", "FLOAT_COLOR", "POINT", random.random((16, 4)))
    return data


def _hair_inputs(shape):
    scene().cycles_curves.shape = shape
    thickness = N.Math(CURVES["Thickness"], 3, operation="MULTIPLY")
    length = N.Math(CURVES["Length"], 0.4, operation="MULTIPLY")
    directions = [GEOMETRY[name] for name in ("Normal", "True Normal", "Tangent", "Parametric")]
    directions += [CURVES["Tangent Normal"], COORDINATES["Normal"], COORDINATES["Generated"]]
    directions += [N.Attribute(attribute_name="N")["Vector"]]
    colors = [unit(each) for each in directions]
    colors += [N.CombineXYZ(CURVES["Intercept"], CURVES["Random"], length), COORDINATES["UV"]]
    colors += [N.CombineXYZ(thickness, CURVES["Is Strand"], 0), N.Attribute(attribute_name="dye")]
    made = _replace(chart([*colors, *colors[:1] * 4]), _locks)
    made[10].scale, made[12].scale, made[13].scale = (0.7,) * 3, (1.1, 0.7, 2), (-1, 1, 1)
    made[14].data.set_types(type="POLY")
    made[15].data.attributes.remove(made[15].data.attributes["radius"])


@flat
def ribbons():
    _hair_inputs("RIBBONS")


@flat
def tubes():
    _hair_inputs("THICK")


@flat
def cones():
    _hair_inputs("THICK_LINEAR")


@flat
def kinds_of_curves():
    made = _replace(chart([unit(GEOMETRY["Normal"])] * 4), _locks)
    scene().cycles_curves.subdivisions = 1
    made[0].data.set_types(type="BEZIER")
    made[1].data.set_types(type="NURBS")
    made[2].data.attributes.new("cyclic", "BOOLEAN", "CURVE").data[1].value = True
    made[3].data.materials.append(material(N.Emission((1, 0, 0))))
    made[3].data.attributes.new("material_index", "INT", "CURVE").data[2].value = 1
    made[3].data.resize_curves([1], indices=[0])


def _tufts(surfaces, shape="RIBBONS", count=60, radius=0.06):
    scene().cycles_curves.shape = shape
    stage()
    lamp("POINT", 150, (1, 2.5, 3))
    out = np.random.default_rng(2).normal(size=(count, 1, 3)) + np.array([0, 0, 1])
    out /= np.linalg.norm(out, axis=-1, keepdims=True)
    t = np.linspace(0.2, 1, 4)[:, None]
    points = 1.3 * out * t - t * t * (0, 0, 0.4)
    return [
        place(strands(points, radius, surface), at, scale=size)
        for surface, (at, size) in zip(surfaces, spots(len(surfaces)))
    ]


def _principled(model, **special):
    def hair(mode, **inputs):
        return N.BsdfHairPrincipled(model=model, parametrization=mode, **inputs)

    return [
        hair("COLOR", Color=(0.8, 0.3, 0.1)),
        hair("ABSORPTION", Absorption_Coefficient=(0.4, 0.1, 0.05), Roughness=0.6, Offset=0.2),
        hair("MELANIN", Melanin=0.3, Tint=(1, 0.6, 1), Random_Color=1, Random_Roughness=0.5),
        hair("MELANIN", Melanin=0.1, IOR=1.3, **special),
    ]


@case()
def chiang():
    _tufts(_principled("CHIANG", Radial_Roughness=0.8), "THICK")


@case()
def huang():
    _tufts(_principled("HUANG", Aspect_Ratio=0.5))


@case()
def streaks():
    def streak(component, color, **inputs):
        return N.BsdfHair(color, component=component, **inputs)

    shine = streak("Reflection", (0.8, 0.7, 0.3), Offset=0.2, RoughnessV=0.4)
    glow = streak("Transmission", (0.8, 0.3, 0.2), RoughnessU=0.3)
    combed = streak("Reflection", (0.3, 0.8, 0.3), Tangent=N.CombineXYZ(1, 0, 0))
    _tufts([shine, glow, N.MixShader(0.5, shine, glow), combed])


@case()
def both_hair_bsdf_components_added():
    def both(**inputs):
        components = options("BsdfHair", "component")
        return N.AddShader(
            *(N.BsdfHair((0.5, 0.4, 0.2), component=each, **inputs) for each in components)
        )

    _tufts(
        [both(), both(RoughnessU=0.4, RoughnessV=0.5), both(RoughnessU=1), both(RoughnessV=0.1)],
        count=120,
    )


@case()
def other_closures_on_hair():
    fading = N.MixShader(CURVES["Intercept"], N.BsdfDiffuse(), N.BsdfTransparent())
    veil = N.BsdfPrincipled((0.2, 0.7, 0.2), Alpha=0.5)
    glowing = N.Emission((1, 0.5, 0.1), 3)
    _tufts([fading, veil, glowing, N.BsdfPrincipled((0.9, 0.7, 0.3), 1, 0.3)], "THICK_LINEAR")


@case()
def hair_closures_on_meshes():
    models = [N.BsdfHairPrincipled((0.8, 0.4, 0.2), model=each) for each in ("CHIANG", "HUANG")]
    balls([*models, *(N.BsdfHair(component=each) for each in options("BsdfHair", "component"))])


def _sprout(emitter, **values):
    settings = modify(emitter, "PARTICLE_SYSTEM").particle_system.settings
    return assign(settings, type="HAIR", count=12, hair_length=0.8, radius_scale=0.15, **values)


@flat
def particle_hair_inputs():
    info = N.CombineXYZ(CURVES["Intercept"], CURVES["Random"], CURVES["Length"])
    paint = N.VertexColor(layer_name="paint")
    colors = [COORDINATES["UV"], COORDINATES["Generated"], paint, *[info] * 6]
    tiles = chart(colors, "ico_sphere")
    settings = [_sprout(assign(tile, scale=(0.5, 0.5, 0.5))) for tile in tiles]
    corners = len(tiles[2].data.loops)
    layer = tiles[2].data.attributes.new("paint", "BYTE_COLOR", "CORNER")
    layer.data.foreach_set("color", np.linspace(0, (1, 0.5, 0.2, 1), corners, dtype="f4").ravel())
    for each in (settings[0], settings[3]):
        assign(each, child_type="INTERPOLATED", rendered_child_count=3, child_length=0.6)
    assign(settings[4], child_type="SIMPLE", rendered_child_count=2, kink="SPIRAL")
    assign(settings[5], shape=-0.7, tip_radius=0.5, use_close_tip=False)
    tiles[6].show_instancer_for_render = False
    tiles[7].data.materials.append(material(N.Emission((0, 0, 1))))
    _sprout(tiles[7], material=2, shape=0.5).count = 5
    at, tiles[8].location = tiles[8].location.copy(), (0, 0, 0.5)
    hairy = collection(tiles[8], linked=False)
    place(None, at, (0, 0, 1), instance_type="COLLECTION", instance_collection=hairy)


def _cloud(surface, count=12):
    random = np.random.default_rng(4)
    data = bpy.data.pointclouds.new("Points")
    data.resize(count)
    positions = random.uniform(-0.7, 0.7, (count, 3)).astype("f4")
    data.attributes["position"].data.foreach_set("vector", positions.ravel())
    _store(data, "radius", "FLOAT", "POINT", random.uniform(0.1, 0.3, count))
    _store(data, "dye", "FLOAT_COLOR", "POINT", random.random((count, 4)))
    data.materials.append(material(surface))
    return data


@flat
def point_inputs():
    vectors = [GEOMETRY["Normal"], GEOMETRY["Tangent"], COORDINATES["Generated"]]
    colors = [unit(each) for each in (*vectors, COORDINATES["Normal"])]
    colors += [N.VectorMath(POINTS["Position"], operation="FRACTION")]
    colors += [N.CombineXYZ(POINTS["Radius"], POINTS["Random"], CURVES["Random"])]
    colors += [N.Attribute(attribute_name="dye"), colors[0], colors[0]]
    made = _replace(chart(colors), _cloud)
    made[5].scale, made[7].scale = (0.8,) * 3, (1.1, 0.6, 1)
    place(made[8].data, made[8].location, (0, 0, 2), (-0.5, 1, 1))


@case()
def closures_on_points():
    stage()
    surfaces = [N.BsdfGlass(), N.BsdfPrincipled(Alpha=0.5), N.Emission((1, 0.5, 0.2), 3)]
    surfaces += [N.BsdfDiffuse(N.AmbientOcclusion()["Color"])]
    for surface, (at, size) in zip(surfaces, spots(4)):
        place(_cloud(surface), at, scale=size)


@flat
def particle_inputs():
    index = N.Math(PARTICLES["Index"], 0.1, operation="MULTIPLY")
    life = N.Math(PARTICLES["Age"], PARTICLES["Lifetime"], operation="DIVIDE")
    colors = [N.CombineXYZ(index, PARTICLES["Random"], life), PARTICLES["Size"]]
    colors += [unit(PARTICLES[name]) for name in ("Location", "Velocity", "Angular Velocity")]
    for tile in chart([*colors, colors[0]]):
        chip = shape("ico_sphere", tile.active_material, (50, 0, 0))
        tile.show_instancer_for_render = False
        for seed in (1, 2):
            system = modify(tile, "PARTICLE_SYSTEM").particle_system
            assign(system.settings, count=6, frame_end=3, lifetime=5 * seed, factor_random=0.5)
            assign(system.settings, render_type="OBJECT", instance_object=chip, size_random=0.5)
            assign(system.settings, use_rotations=True, angular_velocity_factor=0.7)
            system.seed, system.settings.particle_size = seed, 0.3
    assign(system.settings, child_type="SIMPLE", rendered_child_count=2)
    for frame in range(1, 5):
        scene().frame_set(frame)


def _in_motion():
    tiles = chart([unit(GEOMETRY["Normal"])] * 6, "ico_sphere")
    made = [*_replace(tiles[:3], _locks), *_replace(tiles[3:5], _cloud), tiles[5]]
    _sprout(assign(tiles[5], scale=(0.5, 0.5, 0.5)))
    for frame, x in ((0, -0.5), (2, 0.5)):
        made[0].rotation_euler.z = x
        made[0].keyframe_insert("rotation_euler", frame=frame)
    for each in (made[1], made[3]):
        _store(
            each.data, "velocity", "FLOAT_VECTOR", "POINT", np.eye(len(each.data.points), 3) * 20
        )

    def sway(node, geometry):
        offset = node("ShaderNodeCombineXYZ", {0: node("InputSceneTime")[1]})[0]
        offset = node("ShaderNodeVectorMath", {0: offset, 1: (0.3, 0, 0)}, operation="MULTIPLY")[0]
        return node("SetPosition", {0: geometry, "Offset": offset})[0]

    for each in (made[2], made[4], made[5]):
        geometry_nodes(each, sway)
    made[5].modifiers.move(1, 0)
    scene().frame_set(1)


@case(samples=32)
def motion_blur():
    _in_motion()
    assign(scene().render, use_motion_blur=True, motion_blur_shutter=1)


PASSES = ("Vector", "Normal", "UV", "Glossy Color", "Glossy Direct", "Transmission Direct")


@case(samples=64, passes=PASSES[:1])
def vector_pass():
    _in_motion()
    # One hit gives a pixel its whole vector, so a filter's tails would be all noise.
    scene().cycles.filter_width = 0.01
    bpy.context.view_layer.use_pass_vector = True


@case(samples=32, passes=PASSES[1:], tolerance=0.01)
def passes():
    models = [_principled(each)[0] for each in ("CHIANG", "HUANG")]
    _tufts([*models, *(N.BsdfHair(component=each) for each in options("BsdfHair", "component"))])
    for name in PASSES[1:]:
        setattr(bpy.context.view_layer, f"use_pass_{name.lower().replace(' ', '_')}", True)


@case(samples=32, passes=("Normal", "Denoising Normal", "Glossy Direct"), tolerance=0.008)
def huang_on_particle_hair():
    """It has no normals to orient a flat fibre by, and nor has the mesh that it grows on."""
    for emitter in balls([N.BsdfHairPrincipled((0.7, 0.5, 0.4), model="HUANG")] * 2, "ico_sphere"):
        assign(_sprout(emitter), count=60, radius_scale=0.08)
    emitter.rotation_euler = 1, 0.4, 0
    layer = assign(bpy.context.view_layer, use_pass_normal=True, use_pass_glossy_direct=True)
    layer.cycles.denoising_store_passes = True


@case(samples=16)
def subsurface_on_hair():
    """As when particle hair takes the skin's material. No light comes out again."""
    methods = options("BsdfPrincipled", "subsurface_method")
    _tufts([N.BsdfPrincipled(Subsurface_Weight=0.7, subsurface_method=each) for each in methods])


@flat
def huang_lobes_under_a_sun():
    """A light sample finds less of the residual lobe than a bounce does, and none without TRT."""
    names = "R_lobe", "TT_lobe", "TRT_lobe"
    choices = [*({name: float(name == on) for name in names} for on in names), {}]
    hairs = [N.BsdfHairPrincipled((0.7, 0.5, 0.4), model="HUANG", **each) for each in choices]
    _replace(chart([material(each) for each in hairs]), _locks)
    lamp("SUN", 6, (1, 0.5, 3), angle=0.01)
    scene().cycles.max_bounces = 0


@flat
def edits():
    tiles = chart([unit(GEOMETRY["Normal"])] * 6, "ico_sphere")
    combed, hidden = _replace(tiles[:2], _locks)
    (cloud,) = _replace(tiles[2:3], _cloud)
    for tile in tiles[3:]:
        tile.scale = 0.5, 0.5, 0.5
    settings, _ = _sprout(tiles[3]), _sprout(tiles[4])

    def edit():
        combed.data.points[1].position.x += 0.5
        cloud.data.attributes["radius"].data[0].value = 0.5
        for each in (combed, cloud):
            each.data.update_tag()
        hidden.hide_render, settings.root_radius = True, 2
        tiles[4].modifiers.clear()
        _sprout(tiles[5])

    return edit


@case(samples=32)
def points_in_fog():
    """What scatters back to a point finds it there, although it came from it."""
    stage(lit=False)
    world((0, 0, 0), Volume=N.VolumeScatter(Density=0.1))
    lamp("POINT", 600, (-2, -2, 3))
    place(_cloud(N.BsdfDiffuse((1, 1, 1)), 2), (0, 0, 1.5), scale=4)


@case(samples=16, tolerance=0.01)  # heterogeneous: see volumes.py
def media_in_points_and_hair():
    stage()
    ink = material(Volume=N.VolumeAbsorption((0.9, 0.3, 0.2), 1))
    mist = material(N.BsdfGlass(IOR=1.1), Volume=N.VolumeScatter((0.2, 0.9, 0.3), N.TexNoise()))
    scene().cycles_curves.shape = "THICK"
    made = [_cloud(ink), _cloud(mist), _locks(ink), _locks(mist)]
    for data, (at, size) in zip(made, spots(4)):
        place(data, at, scale=size)
