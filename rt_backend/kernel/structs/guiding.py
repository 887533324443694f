"""What a render learns in cells of space: which lights are visible, and where light comes from."""

from ..layout import FLOAT, UINT, UVEC4, VEC3, array, struct

HASH_GRID = struct(
    "HashGrid",
    keys=array(UINT),
    claims=array(UINT),
    ages=array(UINT),  # how many renders have started since a training path was in the cell
    viewpoint=VEC3,
    cell_width=FLOAT,  # at the viewpoint
    cell_spread=FLOAT,  # what it grows by with each metre
    cell_count=UINT,  # 0 in a render too short to learn
    is_training=UINT,
)

VISIBILITY_CACHE = struct(
    "VisibilityCache",
    shadow_counts=array(UINT),
    occlusions=array(FLOAT),
    entry_count=UINT,  # of a cell. 0 without a choice of lights
    portals_entry=UINT,  # the world's regions have the entries before it
    sun_discs_entry=UINT,
    first_sun_entry=UINT,
    first_node_entry=UINT,
)

# Four von Mises-Fisher lobes, each packed into one word of both members.
GUIDING_MIXTURE = struct("GuidingMixture", axes=UVEC4, shapes=UVEC4)

# The light that the rays of one lobe have found. The sums are in 64-bit fixed point.
LOBE_STATISTICS = struct("LobeStatistics", low=UVEC4, high=UVEC4, brightest=UINT, ray_count=UINT)

GUIDING_FIELD = struct(
    "GuidingField",
    mixtures=array(GUIDING_MIXTURE),
    radiances=array(FLOAT),  # the mean that a cell's rays find
    statistics=array(LOBE_STATISTICS),  # of a cell's lobes, and then of the light beside them
)

# A path's last rough bounce, whose cell learns from the light that the path finds.
TRAINING_VERTEX = struct(
    "TrainingVertex",
    lobe=UINT,  # in `statistics`, or NONE
    direction=UINT,
    scale=FLOAT,  # from the path's contribution to radiance at the vertex
)
