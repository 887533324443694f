"""What the kernels that build the software BVH work on. Only they see these."""

from enum import IntEnum

from ..layout import FLOAT, UINT, UVEC2, UVEC3, VEC3, array, declare_enum, struct
from .geometry import INSTANCE, MESH, WIDE_NODE


class Leaves(IntEnum):
    TRIANGLES = 0
    STRANDS = 1
    INSTANCES = 2
    BOXES = 3  # whose low and high corners are the `positions`


BVH_TREE = struct(
    "Tree",
    nodes=array(WIDE_NODE),
    positions=array(VEC3),  # all keys of a vertex are adjacent
    indices=array(UVEC3),  # triangles, segments, or the rows of instances or boxes
    instances=array(INSTANCE),
    meshes=array(MESH),
    low=VEC3,
    side=FLOAT,  # of a cube from `low` that holds the leaves
    leaves=UINT,
    first_leaf=UINT,
    leaf_count=UINT,
    key_count=UINT,
    shape=UINT,
    step_bits=UINT,
    piece_bits=UINT,
)

# A subtree that has no parent yet. Its root is a merge, or a primitive with the bit LEAF.
BVH_CLUSTER = struct("Cluster", low=VEC3, tree=UINT, high=VEC3, root=UINT)

# A binary node, with what it comes to as a wide one. bvh/merges.glsl unpacks `bytes`.
BVH_MERGE = struct("Merge", children=UVEC2, cost=FLOAT, slots=UINT, bytes=UINT)

BVH_ROOT = struct("Root", reference=UINT, slots=UINT, levels=UINT)

# A wide node. Its children's slots start at `next_slot`. A refit has no `merge`.
BVH_VISIT = struct("Visit", tree=UINT, slot=UINT, merge=UINT, next_slot=UINT)

BVH_BUILD = struct(
    "Build",
    trees=array(BVH_TREE),
    clusters=array(BVH_CLUSTER),
    merges=array(BVH_MERGE),
    order=array(UINT),  # two lists of clusters. Each step reads one and writes the other
    notes=array(UINT),  # for each place in the list: its digit, or its best neighbour
    tallies=array(UINT),  # of each work group
    list_lengths=array(UINT),
    roots=array(BVH_ROOT),
    visits=array(BVH_VISIT),  # level by level
    level_sizes=array(UINT),
    tree_count=UINT,
    leaf_count=UINT,
    max_tree_size=UINT,
)


def declare_build() -> str:
    """The GLSL of all these, which follows that of the frame."""
    own = BVH_TREE, BVH_CLUSTER, BVH_MERGE, BVH_ROOT, BVH_VISIT, BVH_BUILD
    types = [each.declaration for item in own for each in (item, array(item))]
    return "\n".join([declare_enum(Leaves), *types])
