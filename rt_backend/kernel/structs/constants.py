"""Numbers that Python and GLSL share. Every one here is declared in both."""

NONE = 0xFFFFFFFF
LEAF = 0x80000000
GROUP_SIZE = 128
PARTITION_SIZE = 8192  # slots whose paths are sorted among themselves
BVH_HEIGHT = 40
BVH_STACK = 56  # entries that a wide hierarchy may need
WORLD_MATERIAL = 0
NOISE_BLOCK = 8  # samples
NOISE_TILE = 4  # pixels a side
MAX_PREVIEW_RATE = 3  # paths for each pixel, on average
HISTORY_TILE = 16  # the width of the pixels that a group of threads lists for a preview
CHANGE_TILE = 16  # pixels a side, whose change after an edit is summed up
SUBPIXEL_TAPS = 4  # to each side of a pixel's centre
SUBPIXEL_LIGHT_UNIT = 1 << 24
SUBPIXEL_GUIDE_UNIT = 1 << 14
TOP_KEYS = 3  # of a moving hierarchy over instances
SHUTTER_STEPS = 256
BRICK = 8  # voxels a side
WORLD_REACH = 10_000  # as in Cycles, a textured volume without bounds ends here
MASK_SIDE = 64  # cells of an opacity mask
WORLD_REGIONS = 32
MAX_CAUSTIC_VERTICES = 6  # as in Cycles
GUIDING_LOBES = 4
CACHED_SUNS = 8
CACHED_NODES = 32  # of the light tree, from its root
