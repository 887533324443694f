// The boxes of what a tree holds, at a motion key.

#include "bvh/build.glsl"
#include "scene/strands.glsl"

const float FARTHEST = 1.0e30;
const float TRANSFORM_ERROR = 1.0e-6;

Box box_around(vec3 point) { return Box(point, point); }
Box box_around(vec4 sphere) {
    return Box(sphere.xyz - max(sphere.w, 0.0), sphere.xyz + max(sphere.w, 0.0));
}

vec3 position_at(Tree tree, uint vertex, uint key) {
    return tree.positions.at[vertex * tree.key_count + key];
}

vec4 sphere_at(Tree tree, uint vertex, uint key) {
    return Vec4Array(tree.positions).at[vertex * tree.key_count + key];
}

Box triangle_box(Tree tree, uint primitive, uint key) {
    uvec3 vertices = tree.indices.at[primitive];
    Box box = empty_box();
    for (uint i = 0u; i < 3u; i++) {
        box = joined(box, box_around(position_at(tree, vertices[i], key)));
    }
    return box;
}

// A piece of hair is traced as straight steps, so the spheres at their ends bound it exactly.
Box strand_box(Tree tree, uint primitive, uint key) {
    if (tree.shape == SHAPE_SPHERE) return box_around(sphere_at(tree, primitive, key));
    uvec4 at = control_vertices(Uvec2Array(tree.indices).at[primitive >> tree.piece_bits].x);
    mat4 controls = mat4(sphere_at(tree, at.x, key), sphere_at(tree, at.y, key),
                         sphere_at(tree, at.z, key), sphere_at(tree, at.w, key));
    mat4 spline = spline_through(controls);
    uint steps = 1u << (tree.step_bits - tree.piece_bits);
    uint first = (primitive & ((1u << tree.piece_bits) - 1u)) * steps;
    Box box = empty_box();
    for (uint index = first; index <= first + steps; index++) {
        float u = float(index) / float(1u << tree.step_bits);
        bool is_straight = tree.shape == SHAPE_CONE;
        vec4 sphere = is_straight ? mix(controls[1], controls[2], u) : spline_at(spline, u);
        box = joined(box, box_around(sphere));
    }
    return box;
}

// Around the children of its mesh's root, which fit a rotated mesh better than the root does.
Box instance_box(Tree tree, uint row) {
    mat3x4 to_world = tree.instances.at[row].to_world;
    mat3x4 magnitudes = mat3x4(abs(to_world[0]), abs(to_world[1]), abs(to_world[2]));
    WideNode root = tree.meshes.at[tree.instances.at[row].mesh].bvh.at[0];
    Box box = empty_box();
    for (uint i = 0u; i < 4u; i++) {
        if (i > 0u && root.children[i] == NONE) break;
        vec3 low = vec3(root.low >> 8u * i & 0xFFu), high = vec3(root.high >> 8u * i & 0xFFu);
        vec3 centre = root.origin + 0.5 * (low + high) * root.cell;
        vec3 extent = 0.5 * (high - low) * root.cell;
        vec3 reach = transform_direction(magnitudes, extent) +
                     TRANSFORM_ERROR * transform_point(magnitudes, abs(centre) + extent);
        centre = transform_point(to_world, centre);
        if (!is_finite(centre) || !is_finite(reach)) return box_around(vec3(0));
        box = joined(box, Box(centre - reach, centre + reach));
    }
    return Box(clamp(box.low, -FARTHEST, FARTHEST), clamp(box.high, -FARTHEST, FARTHEST));
}

// Of any but a triangle.
Box primitive_box(Tree tree, uint primitive, uint key) {
    if (tree.leaves == LEAVES_STRANDS) return strand_box(tree, primitive, key);
    if (tree.leaves == LEAVES_INSTANCES) return instance_box(tree, primitive);
    return Box(position_at(tree, 2u * primitive, key), position_at(tree, 2u * primitive + 1u, key));
}
