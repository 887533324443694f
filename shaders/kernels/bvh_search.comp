// Notes each cluster's best neighbour in the list: the one with which it has the smallest box
// (Meister and Bittner 2018).

#include "bvh/merges.glsl"

const uint RADIUS = 8u;
const uint WINDOW = GROUP_SIZE + 2u * RADIUS;

shared Box boxes[WINDOW];
shared uint trees[WINDOW];  // NONE for a cluster that cannot merge

// A cluster this high waits, so that halving could still finish its tree within BVH_HEIGHT.
uint max_height(uint count) {
    if (is_halving != 0u) return NONE;
    uint largest = min(count - BUILD.tree_count + 1u, BUILD.max_tree_size);
    return BVH_HEIGHT - uint(findMSB(largest)) - 2u;
}

void load_window(uint start, uint count) {
    for (uint at = THREAD; at < WINDOW; at += GROUP_SIZE) {
        uint place = start + at - RADIUS;  // wraps around before the list's start
        trees[at] = NONE;
        if (place >= count) continue;
        Cluster cluster = BUILD.clusters.at[LISTED(place)];
        boxes[at] = box_of(cluster);
        if (subtree_of(cluster.root, 0u).height < max_height(count)) trees[at] = cluster.tree;
    }
}

// Ties go by the bits in which the places differ. Both sides agree on that, and equal boxes pair
// up.
uint best_neighbour(uint place) {
    uint own = THREAD + RADIUS, tree = trees[own], best = place, least = NONE;
    if (tree == NONE) return place;
    Box box = boxes[own];
    for (uint at = THREAD; at <= own + RADIUS; at++) {
        if (at == own || trees[at] != tree) continue;
        uint other = place + at - own;
        uint area = is_halving != 0u ? 0u : floatBitsToUint(half_area(joined(box, boxes[at])));
        if (area < least || area == least && (other ^ place) < (best ^ place)) {
            least = area, best = other;
        }
    }
    return best;
}

void main() {
    uint count = LIST_LENGTH;
    Stretch stretch = stretch_of(count);
    for (uint start = stretch.start; start < stretch.end; start += GROUP_SIZE) {
        load_window(start, count);
        barrier();
        uint place = start + THREAD;
        if (place < stretch.end) BUILD.notes.at[place] = best_neighbour(place);
        barrier();
    }
}
