"""How a coarse mesh's normals blend under an uneven scale.

Cycles blends them in world space if it can apply the object's transform, and else in object space.
"""

from tools.scene_kit import *


def _bands(normal):
    """Magnifies a small turn."""
    return unit(
        N.VectorMath(N.VectorMath(normal, (12,) * 3, operation="MULTIPLY"), operation="SINE")
    )


NORMAL = _bands(N.NewGeometry()["Normal"])


def _lenses(colors):
    tiles = chart(colors)
    for tile in tiles:
        tile.data = mesh("ico_sphere", tile.data.materials[0], subdivisions=1)
        assign(tile, scale=(0.95, 0.8, 0.25), rotation_euler=(0.3, 0.2, 0.4))
    return tiles


@case(samples=32)
def unevenly_scaled_users():
    _, shared, twin, mirrored, with_hidden_twin, hidden, relinked, other, _ = _lenses([NORMAL] * 9)
    twin.data, hidden.data, other.data = shared.data, with_hidden_twin.data, relinked.data
    mirrored.scale.x *= -1
    hidden.hide_render = True
    relinked.material_slots[0].link = "OBJECT"
    relinked.material_slots[0].material = material(N.Emission(NORMAL, 0.7))


@case(samples=32)
def unevenly_scaled_materials():
    waves = N.TexWave(N.TexCoord()["Object"], 0.6)
    glow = N.Emission(NORMAL)
    displaced = material(glow, Displacement=N.Displacement(waves, Scale=0.02))
    displaced.displacement_method = "DISPLACEMENT"
    _lenses(
        [
            _bands(N.TexCoord()["Normal"]),
            _bands(N.Bump(Height=waves, Distance=0.05)),
            _bands(N.NormalMap(Color=(0.7, 0.4, 0.9))),
            _bands(N.NormalMap(Color=(0.7, 0.4, 0.9), space="OBJECT")),
            _bands(N.NewGeometry()["Tangent"]),
            _bands(N.LayerWeight()["Facing"]),
            material(N.AddShader(glow, N.SubsurfaceScattering((0.1, 0.1, 0.1)))),
            material(glow, Displacement=N.Displacement(waves, Scale=0.02)),
            displaced,
        ]
    )


@case(samples=32)
def unevenly_scaled_terminators():
    """The offset of shadow rays is measured in that space too. The last two share their mesh."""
    stage(lit=False)
    lamp("SUN", 4, (4, 0.5, 2.5), angle=0)
    pillars = [mesh("cylinder", (0.8, 0.8, 0.8), True, vertices=12) for _ in range(3)]
    for k, data in enumerate([*pillars, pillars[-1]]):
        pillar = place(
            data, (1.2 * k - 1.8, 1.2 * k - 1.5, 1.4), scale=(0.5, 0.4, 1.4 + 2 * (k % 2))
        )
        pillar.shadow_terminator_geometry_offset = 1
