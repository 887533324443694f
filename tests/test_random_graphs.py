"""Random graphs of value nodes, against Cycles and against constant folding."""

from math import isqrt

import bpy
import numpy as np
import pytest

from ohao_blender import convert
from rt_backend.graph.flatten import flatten
from rt_backend.graph.lower import Lowering, lower
from rt_backend.graph.passes import fold_constants
from rt_backend.scene import ColorSpace
from tools.node_survey import read_tree

from .expressions import evaluate_in_glsl
from .parity import kit
from .random_graphs import FOLDABLE, TEXTURES, add_node, grow
from .scenes import fresh_picture

GRAPHS, PER_CHART = 300, 25
CELLS = 8
"""Along a tile. Each is one pixel, in which both renderers feed the graph the same numbers."""
TOLERANCE = 5e-4
MOST_OUTLIERS = 3
"""Of a graph's 64 cells: those that rounding puts on different sides of a step."""

charts = pytest.mark.parametrize(
    "seeds",
    [
        pytest.param(range(k, k + PER_CHART), id=str(k), marks=[pytest.mark.slow] if k else [])
        for k in range(0, GRAPHS, PER_CHART)
    ],
)


def showing(seed, source, kinds):
    """A material that emits a random function of `source(tree)`."""
    made = kit.material(kit.N.Emission())
    tree = made.node_tree
    tree.links.new(grow(tree, seed, source(tree), kinds), tree.nodes["Emission"].inputs["Color"])
    return made


def cell_coordinates(tree):
    """Short binary fractions, so that no step rounds."""

    def vector_math(operation, *inputs):
        return add_node(tree, "ShaderNodeVectorMath", *inputs, operation=operation)

    cell = vector_math("FLOOR", vector_math("SCALE", add_node(tree, "ShaderNodeUVMap"), CELLS))
    height = vector_math("DOT_PRODUCT", cell, (5 / 64, -7 / 64, 0))
    spread = vector_math(
        "MULTIPLY_ADD", cell, (19 / 64, 17 / 64, 0), (-0.8125, -0.578125, 0.4140625)
    )
    return vector_math("MULTIPLY_ADD", height, (0, 0, 1), spread)


def by_tile(picture):
    """From a picture with its bottom row first."""
    side = len(picture) // CELLS
    tiles = picture[::-1, :, :3].reshape(side, CELLS, side, CELLS, 3).swapaxes(1, 2)
    return tiles.reshape(side * side, CELLS * CELLS, 3)


def render_with_cycles(path):
    render = kit.assign(kit.scene().render, engine="CYCLES", filepath=str(path))
    kit.assign(render.image_settings, file_format="OPEN_EXR", color_depth="32")
    bpy.ops.render.render(write_still=True)
    image = bpy.data.images.load(str(path))
    return np.reshape(image.pixels[:], (*image.size, 4))


@charts
def test_they_agree_with_cycles(seeds, tmp_path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    for tile in kit.chart([showing(seed, cell_coordinates, FOLDABLE + TEXTURES) for seed in seeds]):
        tile.scale = (1, 1, 1)
    size = isqrt(PER_CHART) * CELLS
    kit.assign(kit.scene().render, resolution_x=size, resolution_y=size)
    kit.assign(kit.scene().cycles, samples=1, use_denoising=False, filter_width=0.01, max_bounces=0)

    scene = convert(bpy.context.evaluated_depsgraph_get())
    assert not scene.warnings
    ours, theirs = (
        by_tile(fresh_picture(scene)),
        by_tile(render_with_cycles(tmp_path / "cycles.exr")),
    )
    assert (np.ptp(theirs, axis=1).max(-1) > 20 * TOLERANCE).mean() > 0.75, "too many are flat"
    is_defined = theirs != 0  # its film zeroes a NaN, such as the Normal node's of a zero vector
    assert is_defined.mean() > 0.9 and np.isfinite(ours).all()
    outliers = (~np.isclose(ours, theirs, 0, TOLERANCE) & is_defined).any(-1).sum(-1)
    assert not [seed for seed, n in zip(seeds, outliers, strict=True) if n > MOST_OUTLIERS]


@charts
def test_folding_agrees_with_the_glsl(context, seeds):
    def expression(seed):
        point = np.random.default_rng(seed).uniform(-1, 1.5, 3)
        made = showing(seed, lambda tree: add_node(tree, "ShaderNodeCombineXYZ", *point), FOLDABLE)
        tree = read_tree(made.node_tree)
        emission = lower(flatten(tree, "MATERIAL"), Lowering("MATERIAL", ColorSpace()))["Surface"]
        return emission.arguments[0]

    expressions = [expression(seed) for seed in seeds]
    folded = [fold_constants(each).value for each in expressions]
    computed = evaluate_in_glsl(context, [expressions], batch=3)[0]
    np.testing.assert_allclose(computed, folded, rtol=0, atol=TOLERANCE)
