"""Adaptive subdivision."""

from tools.scene_kit import *


@case(tolerance=0.012)
def adaptive_subdivision():
    stage()
    height = N.TexNoise(N.TexCoord()["Object"], Scale=2.5, Detail=1)
    land = material(N.BsdfDiffuse((0.7, 0.5, 0.3)), Displacement=N.Displacement(height, 0.5, 0.6))
    land.displacement_method = "DISPLACEMENT"
    for kind, rule, at in (
        ("cube", "CATMULL_CLARK", (-1.2, 0, 1.2)),
        ("plane", "SIMPLE", (1.3, -0.5, 0.5)),
    ):
        modify(
            shape(kind, land, at, True),
            "SUBSURF",
            subdivision_type=rule,
            use_adaptive_subdivision=True,
        )
