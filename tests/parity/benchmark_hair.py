"""The benchmark scene `hair`: a head of 100,000 strands, at 1920x1080.

`python benchmark_hair.py FOLDER` saves it as hair.blend.
"""

import sys

sys.dont_write_bytecode = True

import benchmarks  # noqa: E402
from kit import *  # noqa: E402

STRANDS, POINTS, LOCKS = 100_000, 9, 400


def _roots(count, random):
    """Evenly over the top and the back of a unit sphere."""
    out = random.normal(size=(3 * count, 3))
    out /= np.linalg.norm(out, axis=1, keepdims=True)
    return out[out @ (0, 0.5, 0.85) > -0.1][:count]


def _groom(random):
    """Strands leave the scalp, fall, and gather in wavy locks."""
    roots, guides = _roots(STRANDS, random), _roots(LOCKS, random)
    lock = (roots @ guides.T).argmax(1)
    t = np.linspace(0, 1, POINTS)[:, None]
    gathered = roots[:, None] + 0.7 * t * (guides[lock] - roots)[:, None]
    aside = gathered * (1, 1, 0) / np.linalg.norm(gathered[..., :2], axis=-1, keepdims=True)
    points = gathered + (1 - (1 - t) ** 2) * 0.6 * aside - t * t * (0, 0, 1.7)
    reach = np.linalg.norm(points, axis=-1, keepdims=True)
    points *= np.maximum(1, (1 + 0.25 * np.sqrt(t)) / reach)
    waves = np.sin(9 * t + random.uniform(0, 2 * np.pi, (LOCKS, 1, 3)))[lock]
    return points + t * (0.07 * waves + random.normal(0, 0.015, (STRANDS, 1, 3)))


@benchmarks.benchmark
def hair():
    """Thin ribbons with the Principled Hair BSDF, through which light bounces many times."""
    world(N.TexEnvironment(image=hdri("studio")), 0.7)
    lamp("AREA", 500, (-4, -3, 4), size=2)
    lamp("AREA", 400, (3, 4, 2), size=1)
    shape("plane", (0.3, 0.3, 0.32), (0, 0, -2.2), scale=30)
    shape("uv_sphere", N.BsdfPrincipled((0.7, 0.45, 0.35), 0, 0.5))
    surface = N.BsdfHairPrincipled(
        model="CHIANG", parametrization="MELANIN", Melanin=0.45, Random_Color=0.3
    )
    place(strands(_groom(np.random.default_rng(5)), 0.0012, surface), name="Hair")
    camera((-5.5, 3, 1.2), (0, 0.2, -0.3), lens=40)


if __name__ == "__main__":
    os.makedirs(sys.argv[1], exist_ok=True)
    benchmarks.build("hair")
    path = os.path.abspath(f"{sys.argv[1]}/hair.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path, compress=True)
