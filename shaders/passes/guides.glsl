// Denoising data: the first rough surface, as seen through mirrors and glass.

#include "camera/view.glsl"
#include "passes/albedo.glsl"
#include "passes/record.glsl"

void record_guide_depth(uint path, vec3 throughput, Ray ray, bool is_first) {
    float reach = min(surface.ray_length, ray.far) - ray.near;
    if (is_first && ray.near == 0.0) reach += camera_distance(ray.origin);
    add(path, FIELD_GUIDE_DEPTH, reach * average(throughput));
}

void record_guides(Ray ray, bool is_first) {
    uint path = surface.slot;
    vec3 throughput = read_vec3(path, FIELD_GUIDE_THROUGHPUT);
    if (throughput == vec3(0)) return;
    record_guide_depth(path, throughput, ray, is_first);

    vec3 normal = vec3(0), rough = vec3(0), sharp = vec3(0);
    float roughness = 0.0;
    for (uint i = 0u; i < lobe_count; i++) {
        Split split = lobe_albedo(lobes[i]);
        vec3 albedo = split.reflected + split.refracted;
        float alpha = lobe_alpha(lobes[i]), blur = smoothstep(0.0, 0.15, alpha);
        rough += blur * albedo;
        sharp += (1.0 - blur) * albedo;
        normal += lobes[i].normal * average(albedo);
        roughness += sqrt(alpha) * average(albedo);
    }
    float opaque = average(rough + sharp);
    float shown = smoothstep(0.0, 0.5, safe_divide(average(rough), opaque));
    normal *= safe_divide(shown * average(throughput), opaque + average(surface_transparency));
    add(path, FIELD_GUIDE_NORMAL, transform_direction(frame.camera.to_camera, normal));
    add(path, FIELD_GUIDE_ALBEDO, shown * rough * throughput);
    if (is_first) {
        add(path, FIELD_GUIDE_SPECULAR_ALBEDO, sharp * throughput);
        add(path, FIELD_GUIDE_ROUGHNESS, safe_divide(roughness, opaque) * average(throughput));
    }
    vec3 deferred = (1.0 - shown) * sharp + surface_transparency;
    write(path, FIELD_GUIDE_THROUGHPUT, largest(abs(deferred)) > 1.0e-4 ? throughput * deferred : vec3(0));
}
