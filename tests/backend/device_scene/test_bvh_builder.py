"""The GPU's trees hold each primitive once and tightly, within the stack that the walk has."""

import numpy as np
import pytest

from rt_backend.device_scene.routes import bvh_builder
from rt_backend.kernel.structs import BVH_HEIGHT, BVH_STACK, LEAF, NONE, TRIANGLE_PAIR, WIDE_NODE
from rt_backend.kernel.structs.bvh import BVH_TREE, Leaves
from rt_backend.scene import primitives
from tests.support.glsl import edit_shader

RANDOM = np.random.default_rng(0)


def specks(centres):
    return np.stack([centres - 1e-6 * np.abs(centres), centres + 1e-6 * np.abs(centres)], 1)


BOXES = {
    "none": np.zeros((0, 2, 3)),
    "one": specks(np.ones((1, 3))),
    "two": specks(np.eye(3)[:2]),
    "cloud": specks(RANDOM.normal(size=(1500, 3))),
    "far away": specks(RANDOM.normal(size=(300, 3)) + 1e5),
    "flat": specks(RANDOM.normal(size=(300, 3)) * (1, 1, 0)),
    "ever smaller": specks(0.9 ** np.arange(400)[:, None] * RANDOM.normal(size=(400, 3))),
    "identical": specks(np.ones((700, 3))),
    "nested": 1.05 ** np.arange(600)[:, None, None] * np.outer([-1, 1], [1, 1, 1]),
    "huge": specks(RANDOM.normal(size=(50, 3)) * 1e29),
}


@pytest.fixture(scope="module")
def builder(context):
    return bvh_builder.BvhBuilder(context, context.memory)


def with_keys(points, keys):
    """They spread as time passes. The keys are the second axis from the end."""
    return (points[..., None, :] * (1 + 0.1 * np.arange(keys))[:, None]).astype("f4")


def tree_of(context, positions, triangles=None):
    """Over triangles, or else over `positions` that are (boxes, 2, keys, 3)."""
    indices = np.arange(len(positions), dtype="u4") if triangles is None else triangles
    tree = BVH_TREE.zeros(1)
    tree["leaves"] = Leaves.BOXES if triangles is None else Leaves.TRIANGLES
    tree["leaf_count"], tree["key_count"] = len(indices), positions.shape[-2]
    for name, array in {"positions": positions, "indices": indices}.items():
        tree[name] = context.stream.store(context.memory, array).address
    if positions.size:
        tree["low"], tree["side"] = positions.min(), max(np.ptp(positions), 1e-30)
    return tree


def nodes_of(context, hierarchy):
    count = hierarchy.nodes.size // WIDE_NODE.size
    nodes = context.stream.download(hierarchy.nodes, WIDE_NODE.dtype, count)
    return nodes.reshape(-1, hierarchy.key_count)


def leaves_below(nodes, boxes, index=0):
    """Checks each box on the way. Returns the leaves, and the entries of the stack they need."""
    node, leaves, needs = nodes[index], [], []
    origin, cell = node["origin"].astype("f8"), node["cell"].astype("f8")
    assert (node["children"] == node["children"][0]).all()
    for place, child in enumerate(node["children"][0].tolist()):
        if child != NONE:
            below, need = (
                ([child - LEAF], 0) if child >= LEAF else leaves_below(nodes, boxes, child)
            )
            first, last = (origin + cell * (node[n] >> 8 * place & 255) for n in ("low", "high"))
            least, most = boxes[below, 0].min(0), boxes[below, 1].max(0)
            slack = 1.5 * cell + 4e-6 * np.maximum(-least, most) + 1e-26
            assert ((least - slack <= first) & (first <= least)).all()
            assert ((most <= last) & (last <= most + slack)).all()
            leaves += below
            needs.append(need)
    return leaves, len(needs) - 1 + max(needs, default=1)


def check(context, hierarchy, boxes):
    leaves, need = leaves_below(nodes_of(context, hierarchy), boxes)
    assert sorted(leaves) == list(range(len(boxes)))
    assert need <= BVH_STACK and hierarchy.levels <= BVH_HEIGHT


@pytest.mark.parametrize("name", BOXES)
def test_each_box_is_held_once_and_tightly(context, builder, name):
    boxes = with_keys(BOXES[name], 1)
    check(context, *builder.build(tree_of(context, boxes)), boxes)


@pytest.mark.parametrize("batch_leaves", [2000, 1 << 20])
def test_trees_are_built_and_refitted_together(context, builder, batch_leaves, monkeypatch):
    monkeypatch.setattr(bvh_builder, "_BATCH_LEAVES", batch_leaves)
    sets = [each[:200] for each in BOXES.values()] + [BOXES["cloud"][k : k + 3] for k in range(150)]
    before = [with_keys(each, 1 + 2 * (k % 2)) for k, each in enumerate(sets)]
    after = [each[::-1, ..., ::-1].copy() for each in before]
    built = builder.build(np.concatenate([tree_of(context, each) for each in before]))
    for hierarchy, boxes in zip(built, before, strict=True):
        check(context, hierarchy, boxes)
    submissions = context.stream.submissions
    builder.refit(np.concatenate([tree_of(context, each) for each in after]), built)
    assert context.stream.submissions - submissions <= 1
    for hierarchy, boxes in zip(built, after, strict=True):
        check(context, hierarchy, boxes)


def test_nodes_stay_narrow_where_the_stack_would_overflow(context, builder, monkeypatch):
    boxes = with_keys(BOXES["ever smaller"], 1)
    tree = tree_of(context, boxes)
    assert leaves_below(nodes_of(context, *builder.build(tree)), boxes)[1] > BVH_HEIGHT
    edit_shader(monkeypatch, "kernels/bvh_merge.comp", "BVH_STACK", "BVH_HEIGHT")
    built = bvh_builder.BvhBuilder(context, context.memory).build(tree)
    leaves, need = leaves_below(nodes_of(context, *built), boxes)
    assert len(leaves) == len(boxes) and need <= BVH_HEIGHT


def test_a_tree_is_the_same_every_time(context, builder):
    tree = tree_of(context, with_keys(np.round(BOXES["cloud"]), 1))
    first, second = (nodes_of(context, *builder.build(tree)) for _ in range(2))
    assert first.tobytes() == second.tobytes()


def test_neighbours_end_up_together(context, builder):
    cells = RANDOM.permutation(np.indices((32, 32, 1)).reshape(3, -1).T)
    boxes = with_keys(np.stack([cells, cells + np.array([1, 1, 0])], 1), 1)
    nodes = nodes_of(context, *builder.build(tree_of(context, boxes)))[:, 0]
    area = (255 * nodes["cell"][:, :2]).prod(1).sum()
    assert area < 1.2 * 5 * len(cells), "a quadtree covers the square five times"


@pytest.mark.parametrize("keys", [1, 3])
def test_leaves_hold_the_mesh_s_own_vertices(context, builder, keys):
    mesh = primitives.ball(12)
    triangles = np.concatenate([mesh.triangles, [[0, 0, 0], [0, 0, 5], [5, 9, 9]]]).astype("u4")
    positions = with_keys(mesh.positions, keys)
    nodes = nodes_of(context, *builder.build(tree_of(context, positions, triangles)))
    pairs = nodes.view(TRIANGLE_PAIR.dtype)
    vertices = np.stack([pairs[name] for name in "abcd"], 1)
    slots, _ = leaves_below(nodes, np.stack([vertices.min(1), vertices.max(1)], 1))
    found = []
    for pair, own in zip(pairs[slots, -1], vertices[slots], strict=True):
        orders = (pair["corners"] >> np.arange(0, 8, 2) & 3).clip(max=2).reshape(2, 2)
        for name, stored, order in zip(
            ("first", "second"), (own[:3], own[[3, 1, 2]]), orders, strict=True
        ):
            if (triangle := pair[name]) != NONE:
                corners = positions[triangles[triangle]]
                np.testing.assert_array_equal(stored[order], corners[1:])
                np.testing.assert_array_equal(np.sort(stored, 0), np.sort(corners, 0))
                found.append(triangle)
    assert sorted(found) == list(range(len(triangles)))
    assert len(slots) < 0.7 * len(triangles)
