// Denoising data: the first rough surface, as seen through mirrors and glass.

#include "camera/view.glsl"
#include "film/albedo.glsl"
#include "film/motion.glsl"
#include "film/pixels.glsl"

const float SHARP_ALPHA = 0.02;  // a lobe that changes with the view as fast as a mirror

const float FOREGROUND = 0.05;  // of the nearness

// Whether the pixel filter or the lens has taken a preview's path to something before its pixel.
bool is_foreground(uint path) {
    if (IS_NULL(frame.film.surfaces)) return false;
    float center = frame.film.surfaces.at[film_index_of(film_pixel(path))].nearness;
    return nearness_of(camera_depth(surface.position)) > center + FOREGROUND * abs(center);
}

void write_denoising_depth(uint path, vec3 throughput, Ray ray, bool is_first) {
    float reach = min(surface.ray_length, ray.far) - ray.near;
    if (is_first && ray.near == 0.0) reach += camera_distance(ray.origin);
    if (frame.film.guides_follow_reflections == 0u && !is_panoramic()) {
        reach *= transform_direction(frame.camera.to_camera, ray.direction).z;
    }
    add(path, FIELD_DENOISING_DEPTH, reach * average(throughput));
}

void write_denoising_passes(Ray ray, PrevBounce bounce) {
#if WANTS_DENOISING_THROUGHPUT
    uint path = surface.path_index, bounces = depth_of(surface.depths, DEPTH_TOTAL);
    vec3 throughput = read_vec3(path, FIELD_DENOISING_THROUGHPUT);
    bool is_first = bounces == 0u, follows = frame.film.guides_follow_reflections != 0u;
    // Specular motion follows mirrors even if the other denoising passes do not.
    if (throughput == vec3(0) && !read_bool(path, FIELD_IS_MIRRORED)) return;
    if (bounces == 1u && has(surface.path_flags, PATH_FLAG_REFLECTED)) {
        write_reflected_motion(ray.origin, bounce.normal);
    }
    float written = float(is_first || follows);
    write_denoising_depth(path, written * throughput, ray, is_first);

    vec3 normal = vec3(0), rough = vec3(0), sharp = vec3(0);
    float roughness = 0.0, blurred = 0.0, view_dependence = 0.0;
    for (uint i = 0u; i < bsdf.lobe_count; i++) {
        Split split = lobe_albedo(lobes[i]);
        vec3 albedo = split.reflected + split.refracted;
        float alpha = lobe_alpha(lobes[i]), blur = smoothstep(0.0, 0.15, alpha);
        float share = frame.film.guides_weigh_roughness != 0u
                          ? blur
                          : float(has(lobes[i].flags, VISIBILITY_DIFFUSE));
        rough += share * albedo;
        sharp += (1.0 - share) * albedo;
        blurred += blur * average(albedo);
        normal += (is_huang(lobes[i]) ? fiber_frame()[2] : lobes[i].normal) * average(albedo);
        roughness += sqrt(alpha) * average(albedo);
        view_dependence += (1.0 - alpha) * SHARP_ALPHA / max(alpha, SHARP_ALPHA) * average(albedo);
    }
    float opaque = average(rough + sharp);
    float shown = smoothstep(0.0, 0.5, safe_divide(blurred, opaque));
    vec3 deferred = (1.0 - shown) * sharp + bsdf.transparency;
    write(path, FIELD_IS_MIRRORED, float(max_component(abs(deferred)) > 1.0e-4));
    if (!follows) shown = written, deferred = bsdf.transparency;
    normal *= safe_divide(shown * average(throughput), opaque + average(bsdf.transparency));
    add(path, FIELD_DENOISING_NORMAL, transform_direction(frame.camera.to_camera, normal));
    add(path, FIELD_DENOISING_ALBEDO, shown * rough * throughput);
    add(path, FIELD_DENOISING_SURFACE_ALBEDO, shown * rough * throughput);
    if (is_first) {
        add(path, FIELD_DENOISING_SPECULAR_ALBEDO, sharp * throughput);
        add(path, FIELD_DENOISING_ROUGHNESS, safe_divide(roughness, opaque) * average(throughput));
        add(path, FIELD_VIEW_DEPENDENCE,
            safe_divide(view_dependence, opaque) * average(throughput));
        if (WANTS_FOREGROUND && is_foreground(path)) write(path, FIELD_FOREGROUND, 1.0);
    }
    write(path, FIELD_DENOISING_THROUGHPUT,
          max_component(abs(deferred)) > 1.0e-4 ? throughput * deferred : vec3(0));
#endif
}
